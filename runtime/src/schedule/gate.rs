//! Where a thread waits for its turn.
//!
//! Waking a sleeping thread on an idle core costs about twenty times as much as a hand-off to one
//! that is yielding. So a thread yields for a while before it sleeps, unless the machine is busy:
//! there a yield gives a whole time slice away.

use once_cell::race::OnceBox;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// How long a thread yields before it sleeps. That outlasts most turns of an unoptimised build.
const YIELDING: Duration = Duration::from_micros(500);
/// A yield that takes longer than this has gone to somebody else's work.
const SLOW_YIELD: Duration = Duration::from_micros(700);
/// After a slow yield nobody yields for this many times as long, which bounds the share lost.
const PENALTY: u32 = 30;
const LONGEST_PENALTY: Duration = Duration::from_millis(300);

/// Until when nobody yields, in microseconds of [`uptime`].
static BUSY_UNTIL: AtomicU64 = AtomicU64::new(0);

const CLOSED: u8 = 0;
/// Closed, and its thread needs a notification.
const ASLEEP: u8 = 1;
const OPEN: u8 = 2;
const PASSED: u8 = 3;

/// Closed at first. It does not use std's `park`, whose token belongs to the user.
#[derive(Default)]
pub(crate) struct Gate {
    state: AtomicU8,
    lock: Mutex<()>,
    condvar: Condvar,
}

fn uptime() -> Duration {
    static START: OnceBox<Instant> = OnceBox::new();
    START.get_or_init(|| Box::new(Instant::now())).elapsed()
}

impl Gate {
    pub fn close(&self) {
        self.state.store(CLOSED, SeqCst);
    }

    pub fn open(&self) {
        if self.state.swap(OPEN, SeqCst) == ASLEEP {
            drop(self.lock.lock());
            self.condvar.notify_one();
        }
    }

    /// Whether the thread has gone through, and so is in the user's code.
    pub fn is_passed(&self) -> bool {
        self.state.load(SeqCst) == PASSED
    }

    /// Returns once the gate is open.
    pub fn pass(&self) {
        if !self.opens_soon() {
            let guard = self.lock.lock().expect("nothing panics under it");
            let _ = self.state.compare_exchange(CLOSED, ASLEEP, SeqCst, SeqCst);
            let is_shut = |_: &mut ()| self.state.load(SeqCst) != OPEN;
            drop(self.condvar.wait_while(guard, is_shut));
        }
        self.state.store(PASSED, Relaxed);
    }

    fn opens_soon(&self) -> bool {
        let start = uptime();
        let mut now = start;
        while self.state.load(Acquire) != OPEN {
            if now - start > YIELDING || (now.as_micros() as u64) < BUSY_UNTIL.load(Relaxed) {
                return false;
            }
            let before = now;
            std::thread::yield_now();
            now = uptime();
            if now - before > SLOW_YIELD {
                let until = now + ((now - before) * PENALTY).min(LONGEST_PENALTY);
                BUSY_UNTIL.store(until.as_micros() as u64, Relaxed);
            }
        }
        true
    }
}
