//! The state machine under `Once`, `OnceLock` and `LazyLock`.

use super::poison::WasUnwinding;
use crate::execution::{Current, Held, LockMode, Op, Spin};
use crate::order::SyncClock;
use crate::report::Site;
use crate::schedule::{Target, Wait, Waiters};
use once_cell::race::OnceBox;

pub(crate) struct RawOnce {
    /// The end of the initialiser. It never changes, so it is read without a lock.
    complete: OnceBox<SyncClock>,
    state: Spin<State>,
}

struct State {
    /// Stands for it as a lock that the initialiser holds, so that deadlocks are found.
    id: u64,
    running: bool,
    poisoned: bool,
    /// The ends of the attempts that panicked.
    attempts: SyncClock,
    waiters: Waiters,
}

/// What a caller finds when it no longer has to wait.
enum Turn {
    Complete,
    Run { poisoned: bool },
    Refused,
}

/// A running initialiser. Dropping it ends the attempt.
struct Attempt<'a> {
    once: &'a RawOnce,
    was_unwinding: WasUnwinding,
    succeeded: bool,
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        let thread = &mut Current::enter_dropping(Op::Unlock, self.once);
        let mut state = self.once.state.lock();
        thread.unhold(state.id);
        thread.release(&mut state.attempts);
        state.running = false;
        state.poisoned = !self.succeeded && (state.poisoned || self.was_unwinding.has_panicked());
        if self.succeeded {
            let clock = std::mem::take(&mut state.attempts);
            self.once.complete.get_or_init(|| Box::new(clock));
        }
        let woken = state.waiters.take_all();
        drop(state);
        woken.wake();
    }
}

impl RawOnce {
    pub const fn new() -> Self {
        Self {
            complete: OnceBox::new(),
            state: Spin::new(State {
                id: 0,
                running: false,
                poisoned: false,
                attempts: SyncClock::new(),
                waiters: Waiters::new(),
            }),
        }
    }

    /// One that was complete from its creation, which orders nothing.
    #[inline]
    pub fn completed() -> Self {
        let once = Self::new();
        once.complete.get_or_init(Box::default);
        once
    }

    /// Whether it is complete. If so, the initialiser happens before the caller.
    #[inline]
    pub fn is_completed(&self, site: Site) -> bool {
        self.acquire(&mut Current::enter(Op::Poll, self, site))
    }

    /// Whether an initialiser is running, and whether one has panicked. This orders nothing.
    #[cfg(feature = "parking_lot")]
    pub fn progress(&self) -> (bool, bool) {
        let state = self.state.lock();
        (state.running, state.poisoned)
    }

    #[inline(always)]
    fn acquire(&self, thread: &mut Current) -> bool {
        self.complete
            .get()
            .inspect(|clock| thread.acquire(clock))
            .is_some()
    }

    /// Waits until it is complete or, if the caller `runs` an initialiser, until it may.
    fn turn(&self, runs: bool, ignores_poison: bool, site: Site) -> Turn {
        let thread = &mut Current::enter(Op::Wait, self, site);
        let attempt = |thread: &mut Current, state: &mut State| {
            if self.acquire(thread) {
                Some(Turn::Complete)
            } else if state.running {
                None
            } else if state.poisoned && !ignores_poison {
                thread.acquire(&state.attempts);
                Some(Turn::Refused)
            } else if runs {
                state.running = true;
                thread.acquire(&state.attempts);
                thread.hold(Held {
                    lock: state.id,
                    mode: LockMode::Exclusive,
                    site,
                    silent: true,
                });
                Some(Turn::Run {
                    poisoned: state.poisoned,
                })
            } else {
                None
            }
        };
        let mut state = self.state.lock();
        if state.id == 0 {
            state.id = thread.unique();
        }
        let wait = Wait::forever(Target::Once(state.id), site);
        drop(state);
        let turn = thread.block_on(&wait, &self.state, |it| &mut it.waiters, attempt);
        turn.unwrap_or_else(|_| {
            thread.abandon_wait();
            thread.poll_on(&self.state, true, attempt)
        })
    }

    /// Runs `initialise` unless that has been done, telling it whether an attempt has panicked.
    /// Returns false, having done nothing, if one has and that is not to be ignored.
    #[inline]
    pub fn call(&self, ignores_poison: bool, site: Site, initialise: impl FnOnce(bool)) -> bool {
        if self.is_completed(site) {
            return true;
        }
        match self.turn(true, ignores_poison, site) {
            Turn::Complete => true,
            Turn::Refused => false,
            Turn::Run { poisoned } => {
                let was_unwinding = WasUnwinding::now();
                let mut attempt = Attempt {
                    once: self,
                    was_unwinding,
                    succeeded: false,
                };
                initialise(poisoned);
                attempt.succeeded = true;
                true
            }
        }
    }

    /// Waits until it is complete. Returns false as [`call`](Self::call) does.
    pub fn wait(&self, ignores_poison: bool, site: Site) -> bool {
        matches!(self.turn(false, ignores_poison, site), Turn::Complete)
    }
}
