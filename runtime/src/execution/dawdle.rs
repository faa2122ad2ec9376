//! Waiting a little without sleeping, since a sleep and its wake-up cost microseconds.

use super::Current;
use crate::schedule::Target;
use std::time::{Duration, Instant};

/// Rounds of busy waiting. Each is twice as long as the last.
const SPINS: u32 = 2;
/// Further rounds, which let another thread run. They pay where the wait is for that thread's next
/// step. For a lock they would only bring more threads to wait for it.
const YIELDS: u32 = 8;

/// A yield that takes longer has given away a time slice, where a sleeper would have been woken.
const SLOW_YIELD: Duration = Duration::from_micros(500);
/// How many waits go without yields after that.
const ABSTINENCE: u32 = 256;

impl Current {
    /// How often to [`dawdle`](Self::dawdle) in a wait for `target` that begins now.
    pub fn rounds_before_sleep(&mut self, target: Target) -> u32 {
        let is_scheduled = self.scheduler().is_some();
        let abstinence = &mut self.own().abstinence;
        *abstinence = abstinence.saturating_sub(1);
        match target {
            _ if is_scheduled => 0,
            Target::Lock { .. } | Target::Once(_) => SPINS,
            Target::Send | Target::Receive | Target::Barrier | Target::Condvar => SPINS + YIELDS,
            Target::Thread(_) | Target::Scope(_) => SPINS + 1,
            Target::Park | Target::Signal | Target::Sleep | Target::Handshake => 0,
        }
    }

    /// Waits for the `round`th time.
    pub fn dawdle(&mut self, round: u32) {
        if round < SPINS {
            (0..16 << round).for_each(|_| std::hint::spin_loop());
        } else if self.own().abstinence == 0 {
            let start = Instant::now();
            std::thread::yield_now();
            if start.elapsed() > SLOW_YIELD {
                self.own().abstinence = ABSTINENCE;
            }
        }
    }
}
