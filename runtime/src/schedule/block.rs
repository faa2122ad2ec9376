//! The one place where a thread may block.

use super::deadlock;
use crate::execution::{Current, LockMode, Op, Spin, Thread};
use crate::report::Site;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    Lock {
        id: u64,
        mode: LockMode,
        /// Whether it also waits for the writers that are waiting.
        behind_writers: bool,
        /// Whether it is to replace the thread's own upgradable hold.
        upgrades: bool,
    },
    /// The initialiser that holds the lock with this id.
    Once(u64),
    /// The end of the thread with this id.
    Thread(u64),
    /// The threads of the scope with this id.
    Scope(u64),
    Condvar,
    Barrier,
    Send,
    Receive,
    Park,
    Signal,
    Sleep,
    /// The other side of an `effect` or an `info`.
    Handshake,
}

impl Target {
    /// Whether it is known which threads can end this wait.
    pub fn has_owner(self) -> bool {
        matches!(self, Self::Lock { .. } | Self::Once(_)) || self.is_join()
    }

    pub fn is_join(self) -> bool {
        matches!(self, Self::Thread(_) | Self::Scope(_))
    }

    /// What a thread that waits for this is doing, in a report's words.
    pub fn action(self) -> &'static str {
        match self {
            Self::Lock {
                mode: LockMode::Exclusive,
                ..
            } => "waits for this lock",
            Self::Lock { .. } => "waits to read this lock",
            Self::Once(_) => "waits for this to be initialised",
            Self::Thread(_) => "waits to join a thread",
            Self::Scope(_) => "waits for the threads of this scope",
            Self::Condvar => "waits for a notification",
            Self::Barrier => "waits at this barrier",
            Self::Send => "waits to send",
            Self::Receive => "waits for a message",
            Self::Park => "is parked",
            Self::Signal => "waits to be woken",
            Self::Sleep => "sleeps",
            Self::Handshake => "waits for an effect or an info",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    pub target: Target,
    pub site: Site,
    /// In the time of [`Thread::now`].
    pub deadline: Option<Duration>,
}

impl Wait {
    pub fn forever(target: Target, site: Site) -> Self {
        let deadline = None;
        Self {
            target,
            site,
            deadline,
        }
    }

    pub fn until(target: Target, site: Site, deadline: Duration) -> Self {
        Self {
            deadline: Some(deadline),
            ..Self::forever(target, site)
        }
    }
}

/// Why a wait ended without what it was for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interrupted {
    TimedOut,
    /// The test has failed. The caller tidies up, then calls [`Current::abandon_wait`].
    Failed,
}

/// The threads that wait for a change of the state that this is part of.
#[derive(Default)]
#[expect(clippy::box_collection, reason = "most primitives never have a waiter")]
pub(crate) struct Waiters(Option<Box<VecDeque<Arc<Thread>>>>);

/// Threads to wake once the state is unlocked, so that they do not find it locked.
#[must_use]
#[derive(Default)]
pub(crate) enum Woken {
    #[default]
    None,
    One(Arc<Thread>),
    Many(Vec<Arc<Thread>>),
}

impl Woken {
    /// Wakes them, and says how many they are.
    #[inline(always)]
    pub fn wake(self) -> usize {
        let threads = match &self {
            Self::None => return 0,
            Self::One(thread) => std::slice::from_ref(thread),
            Self::Many(threads) => threads,
        };
        threads.iter().for_each(|thread| thread.wake());
        threads.len()
    }
}

impl Waiters {
    pub const fn new() -> Self {
        Self(None)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        match &self.0 {
            Some(queue) => queue.is_empty(),
            None => true,
        }
    }

    pub fn push(&mut self, thread: &Current) {
        thread.queued.store(true, Relaxed);
        self.0.get_or_insert_default().push_back(thread.share());
    }

    /// Takes the thread out, and says whether it was in.
    pub fn remove(&mut self, thread: &Thread) -> bool {
        let was_queued = thread.queued.load(Relaxed);
        if let (true, Some(queue)) = (was_queued, &mut self.0) {
            thread.queued.store(false, Relaxed);
            queue.retain(|other| !std::ptr::eq(&**other, thread));
        }
        was_queued
    }

    fn pop(&mut self) -> Option<Arc<Thread>> {
        let thread = self.0.as_mut()?.pop_front()?;
        thread.queued.store(false, Relaxed);
        Some(thread)
    }

    #[inline(always)]
    pub fn take_one(&mut self) -> Woken {
        if self.is_empty() {
            return Woken::None;
        }
        self.pop().map_or(Woken::None, Woken::One)
    }

    #[inline(always)]
    pub fn take_all(&mut self) -> Woken {
        if self.is_empty() {
            return Woken::None;
        }
        Woken::Many(std::iter::from_fn(|| self.pop()).collect())
    }
}

impl Current {
    /// Whether `wait` is to end now, and why.
    pub fn interruption(&self, wait: &Wait) -> Option<Interrupted> {
        if self.is_stopped() {
            return Some(Interrupted::Failed);
        }
        let is_late = wait.deadline.is_some_and(|deadline| self.now() >= deadline);
        is_late.then_some(Interrupted::TimedOut)
    }

    /// Blocks until `attempt` succeeds on `state`. Whoever may have let it succeed wakes the
    /// `waiters`. This never unwinds.
    pub fn block_on<S, R>(
        &mut self,
        wait: &Wait,
        state: &Spin<S>,
        waiters: impl Fn(&mut S) -> &mut Waiters,
        mut attempt: impl FnMut(&mut Self, &mut S) -> Option<R>,
    ) -> Result<R, Interrupted> {
        let rounds = self.rounds_before_sleep(wait.target);
        let (mut round, mut deadlocked) = (0, false);
        loop {
            let mut guard = state.lock();
            waiters(&mut guard).remove(self);
            if deadlocked {
                return Err(Interrupted::Failed);
            } else if let Some(result) = attempt(self, &mut guard) {
                return Ok(result);
            } else if let Some(interruption) = self.interruption(wait) {
                return Err(interruption);
            } else if round < rounds {
                drop(guard);
                self.dawdle(round);
                round += 1;
                continue;
            }
            waiters(&mut guard).push(self);
            drop(guard);
            match deadlock::enter(self, wait) {
                Ok(_registered) => _ = self.doze(wait),
                Err(finding) => {
                    self.defer(*finding);
                    deadlocked = true;
                }
            }
        }
    }

    /// Goes on with a wait that cannot be given up, in a thread that cannot unwind although its
    /// test has failed. It is `stuck` unless it waits for threads that will unwind.
    pub fn poll_on<S, R>(
        &mut self,
        state: &Spin<S>,
        stuck: bool,
        mut attempt: impl FnMut(&mut Self, &mut S) -> Option<R>,
    ) -> R {
        loop {
            if let Some(result) = attempt(self, &mut state.lock()) {
                return result;
            }
            self.step(Op::Yield, 0, None);
            std::thread::sleep(Duration::from_micros(100));
            self.linger(stuck);
        }
    }
}
