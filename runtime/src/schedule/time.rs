//! A schedule's own time, which costs none of the user's.
//!
//! It jumps to the next deadline when no thread can run. It may also jump while some can, as it
//! does when a loaded machine stalls them; that is what shows a `sleep` that stands in for
//! synchronisation. Stalls are bounded, so that a time-out which guards against a hang never
//! ends because of one.

use super::weight::Weight;
use super::{Target, Wait};
use crate::execution::Op;
use crate::report::Site;
use std::time::Duration;

/// What one tracked step takes.
const STEP: Duration = Duration::from_micros(1);
/// The stalls of a whole execution.
const STALLS: Duration = Duration::from_secs(1);
/// A time-out at least this long is taken for a guard against a hang.
const GUARD: Duration = Duration::from_millis(100);
/// After steps of this weight in which nothing has changed, the threads are taken to be spinning
/// until the next deadline: the first figure for a sleep or a short time-out, the second for a guard.
const LULLS: [u32; 2] = [10_000, 500_000];

#[derive(Clone, Copy)]
pub(super) struct Timer {
    pub thread: u32,
    pub site: Site,
    pub deadline: Duration,
    /// For a guard, the time that no stall may pass.
    shield: Option<Duration>,
}

impl Timer {
    pub fn is_guard(&self) -> bool {
        self.shield.is_some()
    }
}

#[derive(Default)]
pub(super) struct Time {
    /// The time of the latest jump.
    jumped_to: Duration,
    /// Since then.
    steps: u64,
    stalled: Duration,
    /// The weight of the steps since one that changed something, by each measure of [`LULLS`].
    lulls: [u32; 2],
    /// The latest deadline comes first.
    timers: Vec<Timer>,
}

impl Time {
    pub fn now(&self) -> Duration {
        let since = Duration::from_micros(self.steps * STEP.as_micros() as u64);
        self.jumped_to.saturating_add(since)
    }

    fn jump_to(&mut self, time: Duration) {
        (self.jumped_to, self.steps) = (self.now().max(time), 0);
    }

    /// Counts a step that is taken so many `times`.
    pub fn tick(&mut self, op: Op, weight: Weight, times: u32) {
        self.steps += times as u64;
        // A spin loop's `yield_now` is as common as a worker's.
        let added = times * if weight.amount < 8 { weight.amount } else { 8 };
        let [short, long] = self.lulls;
        let (short, long) = (short.saturating_add(added), long.saturating_add(added));
        self.lulls = match op {
            Op::Store(_) | Op::Send | Op::Notify | Op::Spawn => [0, 0],
            Op::Access(kind) if kind.writes() => [0, 0],
            // These may be work or spinning, and a guard gets the benefit of the doubt.
            Op::Modify(..) => [short, 0],
            _ if !weight.is_idle => [short, self.lulls[1]],
            _ => [short, long],
        };
    }

    /// Whether the threads seem to do nothing but wait for the next deadline.
    pub fn is_only_awaited(&self) -> bool {
        let measure = self.next().map(|timer| usize::from(timer.is_guard()));
        measure.is_some_and(|it| self.lulls[it] > LULLS[it])
    }

    pub fn set(&mut self, thread: u32, wait: &Wait, deadline: Duration) {
        let length = deadline.saturating_sub(self.now());
        // The step that began the wait may have been counted since the deadline was set.
        let is_guard = wait.target != Target::Sleep && length >= GUARD - 10 * STEP;
        let timer = Timer {
            thread,
            site: wait.site,
            deadline,
            shield: is_guard.then(|| self.now() + length / 4),
        };
        let index = self.timers.partition_point(|it| it.deadline > deadline);
        self.timers.insert(index, timer);
        self.lulls[1] = 0;
    }

    pub fn cancel(&mut self, thread: u32) {
        self.timers.retain(|timer| timer.thread != thread);
    }

    pub fn next(&self) -> Option<&Timer> {
        self.timers.last()
    }

    /// A thread whose deadline has come.
    pub fn expired(&self) -> Option<u32> {
        match self.timers.last() {
            Some(timer) if timer.deadline <= self.now() => Some(timer.thread),
            _ => None,
        }
    }

    /// How far time may jump while threads could run.
    pub fn horizon(&self) -> Duration {
        let limit = self
            .now()
            .saturating_add(STALLS.saturating_sub(self.stalled));
        let shields = self.timers.iter().filter_map(|timer| timer.shield);
        shields.fold(limit, Duration::min)
    }

    pub fn stall_until(&mut self, deadline: Duration) {
        self.stalled += deadline.saturating_sub(self.now());
        self.jump_to(deadline);
    }

    pub fn jump_to_next(&mut self) {
        self.lulls = [0, 0];
        if let Some(timer) = self.timers.last() {
            self.jump_to(timer.deadline);
        }
    }
}
