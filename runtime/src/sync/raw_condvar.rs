//! The wait queue under every condvar. It orders nothing: only its mutex does.

use super::raw_lock::RawLock;
use crate::execution::{Current, Gap, LockMode, Op, Spin};
use crate::order::Epoch;
use crate::report::Site;
use crate::schedule::{Interrupted, Target, Wait, Waiters, Woken};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub(crate) struct RawCondvar(Spin<State>);

struct State {
    waiters: Waiters,
    /// The latest notification that woke a thread.
    notified: Epoch,
}

impl RawCondvar {
    pub const fn new() -> Self {
        Self(Spin::new(State {
            waiters: Waiters::new(),
            notified: Epoch::NONE,
        }))
    }

    /// Begins a wait. This may unwind, so the caller still has its guard.
    pub fn enter(&self, site: Site) -> Current {
        Current::enter(Op::Wait, self, site)
    }

    /// Unlocks `lock`, waits, locks it again, and says whether the time ran out. If this unwinds,
    /// `lock` is not held.
    pub fn wait(
        &self,
        thread: &mut Current,
        lock: &RawLock,
        deadline: Option<Duration>,
        site: Site,
    ) -> bool {
        let wait = Wait {
            target: Target::Condvar,
            site,
            deadline,
        };
        self.0.lock().waiters.push(thread);
        let held = lock.unlock_in(thread, LockMode::Exclusive);
        for round in 0..thread.rounds_before_sleep(wait.target) {
            if thread.queued.load(Relaxed) {
                thread.dawdle(round);
            }
        }
        let outcome = loop {
            let mut state = self.0.lock();
            if !thread.queued.load(Relaxed) {
                break Ok(state.notified);
            } else if let Some(interruption) = thread.interruption(&wait) {
                state.waiters.remove(thread);
                break Err(interruption);
            }
            drop(state);
            thread.doze(&wait);
        };
        if outcome == Err(Interrupted::Failed) {
            thread.abandon_wait();
        }
        // It is the same critical section to the user, so it keeps its site.
        lock.lock(LockMode::Exclusive, held.map_or(site, |held| held.site));
        outcome
            .inspect(|&from| thread.heard(from, Gap::Notify, site))
            .is_err()
    }

    /// Wakes the threads that `choose` takes, and says how many they are.
    #[inline]
    pub fn notify(&self, choose: fn(&mut Waiters) -> Woken, site: Site) -> usize {
        let thread = &mut Current::enter(Op::Notify, self, site);
        let mut state = self.0.lock();
        if state.waiters.is_empty() {
            return 0;
        }
        let woken = choose(&mut state.waiters);
        state.notified = thread.epoch();
        drop(state);
        thread.mark_signal();
        woken.wake()
    }
}
