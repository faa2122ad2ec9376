use crate::execution::{Current, Op, Spawn, Spin, Token};
use crate::report::Site;
use crate::schedule::{Interrupted, Target, Wait};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;

/// A tracked [`std::thread::Thread`].
#[derive(Clone)]
pub struct Thread {
    pub(super) inner: std::thread::Thread,
    pub(super) token: Arc<Spin<Token>>,
}

/// A handle of the running thread.
#[must_use]
pub fn current() -> Thread {
    Thread {
        inner: std::thread::current(),
        token: Current::get().token().clone(),
    }
}

impl Thread {
    /// The handle of `spawn`, which will run on `inner`.
    pub(crate) fn of(inner: std::thread::Thread, spawn: &Spawn) -> Self {
        let token = spawn.thread().token().clone();
        Self { inner, token }
    }

    /// The thread's identifier.
    #[must_use]
    pub fn id(&self) -> ThreadId {
        self.inner.id()
    }

    /// The thread's name.
    #[must_use]
    pub fn name(&self) -> Option<&str> {
        self.inner.name()
    }

    /// Gives the thread its token. This happens before the [`park`] that takes it.
    #[track_caller]
    pub fn unpark(&self) {
        let mut thread = Current::enter(Op::Notify, Arc::as_ptr(&self.token), Location::caller());
        let mut token = self.token.lock();
        let woken = token.give(&mut thread);
        // The thread may be in std's `park`, called by code that is not tracked.
        self.inner.unpark();
        drop(token);
        woken.wake();
    }
}

impl fmt::Debug for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

/// Blocks until the thread's token is there, and takes it. As std's, it may return without.
#[track_caller]
pub fn park() {
    park_within(None, Location::caller());
}

/// As [`park`], for at most `timeout`.
#[track_caller]
pub fn park_timeout(timeout: Duration) {
    park_within(Some(timeout), Location::caller());
}

fn park_within(timeout: Option<Duration>, site: Site) {
    let token = Current::get().token().clone();
    let mut thread = Current::enter(Op::Wait, Arc::as_ptr(&token), site);
    let deadline = timeout.map(|timeout| thread.deadline(timeout));
    let wait = Wait {
        target: Target::Park,
        site,
        deadline,
    };
    loop {
        let mut state = token.lock();
        if std::mem::take(&mut state.available) {
            thread.acquire(&std::mem::take(&mut state.unparks));
            // Takes std's token too, which `unpark` gave along with this one.
            return std::thread::park_timeout(Duration::ZERO);
        }
        match thread.interruption(&wait) {
            Some(Interrupted::TimedOut) => return,
            Some(Interrupted::Failed) => {
                drop(state);
                return thread.abandon_wait();
            }
            None => state.waiters.push(&thread),
        }
        drop(state);
        let was_woken = thread.doze(&wait);
        let mut state = token.lock();
        state.waiters.remove(&thread);
        // Then it was an `unpark` through an untracked handle, which the caller must hear of.
        if !was_woken && !state.available {
            return;
        }
    }
}
