//! How many schedules are enough.

use super::numbering::Numbering;
use std::time::{Duration, Instant};

/// A run is stale after this many schedules with no new interleaving, and as many again as it took
/// to find the latest.
const STALE: usize = 100;
/// Where new ones keep turning up, a run ends after this many schedules,
const MOST_SCHEDULES: usize = 500;
/// or, if they are long, after this many steps in all.
const MOST_STEPS: u64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Quota {
    Exactly(usize),
    /// Until new interleavings stop turning up, or sooner by either bound.
    UntilStale {
        schedules: Option<usize>,
        time: Option<Duration>,
    },
}

/// What a run has done so far.
pub(super) struct Tally {
    pub schedules: usize,
    steps: u64,
    began: Instant,
    /// Tells the current schedule's interleaving from others.
    fingerprint: u64,
    seen: Numbering,
    /// The number of the latest schedule that was unlike all before it.
    latest_new: usize,
}

impl Tally {
    pub fn new() -> Self {
        Self {
            schedules: 0,
            steps: 0,
            began: Instant::now(),
            fingerprint: 0,
            seen: Numbering::default(),
            latest_new: 0,
        }
    }

    pub fn add_execution(&mut self, fingerprint: u64, steps: u64) {
        self.fingerprint = self.fingerprint.rotate_left(1) ^ fingerprint;
        self.steps += steps;
    }

    pub fn end_schedule(&mut self, quota: &Quota) {
        self.schedules += 1;
        let fingerprint = std::mem::take(&mut self.fingerprint);
        let known = self.seen.count();
        if quota.total().is_none() && self.seen.number(fingerprint) == known {
            self.latest_new = self.schedules;
        }
    }
}

impl Quota {
    /// The number of schedules, if that is known beforehand.
    pub(super) fn total(&self) -> Option<usize> {
        match *self {
            Self::Exactly(count) => Some(count),
            Self::UntilStale { .. } => None,
        }
    }

    /// Unless schedules `may_differ`, one has shown all that there is.
    pub(super) fn is_met(&self, tally: &Tally, may_differ: bool) -> bool {
        match *self {
            Self::Exactly(count) => tally.schedules >= count,
            Self::UntilStale { schedules, time } => {
                let most = MOST_SCHEDULES.min(STALE + 2 * tally.latest_new);
                !may_differ
                    || tally.schedules >= schedules.map_or(most, |bound| bound.min(most))
                    || (tally.steps >= MOST_STEPS && tally.schedules >= STALE)
                    || time.is_some_and(|limit| tally.began.elapsed() >= limit)
            }
        }
    }
}
