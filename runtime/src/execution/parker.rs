//! Putting a thread to sleep and waking it, in a free run or under a scheduler.

use super::{Current, Spin, Thread};
use crate::order::SyncClock;
use crate::schedule::{Target, Wait, Waiters, Woken};
use once_cell::race::OnceBox;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

/// A thread that waits for less than this is not at rest.
const SHORT_WAIT: Duration = Duration::from_secs(1);

/// The state behind a thread's `park` and `unpark`.
#[derive(Default)]
pub(crate) struct Token {
    pub available: bool,
    /// Every unpark since the token was last taken.
    pub unparks: SyncClock,
    pub waiters: Waiters,
}

impl Token {
    /// Gives the token, and returns those that wait for it.
    pub fn give(&mut self, thread: &mut Current) -> Woken {
        thread.release(&mut self.unparks);
        self.available = true;
        self.waiters.take_all()
    }
}

/// The runtime's own wake-up flag. It is apart from std's token, which belongs to the user.
#[derive(Default)]
pub(super) struct Parker {
    state: Mutex<State>,
    condvar: Condvar,
    /// Odd while the thread rests and nobody has woken it.
    naps: AtomicU64,
}

#[derive(Default)]
struct State {
    woken: bool,
    /// The thread, while it is in std's `park`.
    in_std_park: Option<std::thread::Thread>,
}

impl Parker {
    fn end_nap(&self) {
        self.naps.store((self.naps.load(SeqCst) + 1) & !1, SeqCst);
    }

    /// The number of the thread's current rest, if it is at rest.
    pub fn nap(&self) -> Option<u64> {
        Some(self.naps.load(SeqCst)).filter(|naps| naps % 2 == 1)
    }

    /// Waits for `unpark`. With `in_std`, std's `unpark` ends the wait too, so that the user's
    /// `park` can be ended through an untracked handle. Says whether our own `unpark` came.
    fn park(&self, timeout: Option<Duration>, in_std: bool) -> bool {
        let mut state = self.state.lock();
        if !state.woken {
            if timeout.is_none_or(|timeout| timeout > SHORT_WAIT) {
                self.naps.fetch_or(1, SeqCst);
            }
            if in_std {
                state.in_std_park = Some(std::thread::current());
                parking_lot::MutexGuard::unlocked(&mut state, || {
                    timeout.map_or_else(std::thread::park, std::thread::park_timeout);
                });
                state.in_std_park = None;
            } else if let Some(timeout) = timeout {
                self.condvar.wait_for(&mut state, timeout);
            } else {
                self.condvar.wait(&mut state);
            }
            self.end_nap();
        }
        std::mem::take(&mut state.woken)
    }

    fn unpark(&self) {
        let mut state = self.state.lock();
        state.woken = true;
        self.end_nap();
        if let Some(thread) = &state.in_std_park {
            thread.unpark();
        }
        drop(state);
        self.condvar.notify_one();
    }
}

impl Thread {
    /// Ends the thread's current or next [`doze`](Current::doze).
    pub fn wake(&self) {
        match self.scheduler() {
            Some(scheduler) => scheduler.wake(self),
            None => self.parker.unpark(),
        }
    }

    /// The time in which this thread's deadlines are given.
    pub fn now(&self) -> Duration {
        static START: OnceBox<Instant> = OnceBox::new();
        match &self.execution.settings.scheduler {
            Some(scheduler) => scheduler.now(),
            None => START.get_or_init(|| Box::new(Instant::now())).elapsed(),
        }
    }

    /// The deadline that is `timeout` from now.
    pub fn deadline(&self, timeout: Duration) -> Duration {
        self.now().saturating_add(timeout)
    }

    pub fn token(&self) -> &Arc<Spin<Token>> {
        &self.token
    }
}

impl Current {
    /// Sleeps until it is woken or the deadline comes. It may also return early. Returns false
    /// if something other than the runtime may have ended the sleep.
    pub fn doze(&mut self, wait: &Wait) -> bool {
        match Self::get().scheduler() {
            Some(scheduler) => {
                scheduler.block(self, wait);
                true
            }
            None => {
                let timeout = wait.deadline.map(|at| at.saturating_sub(self.now()));
                self.parker.park(timeout, wait.target == Target::Park)
            }
        }
    }
}
