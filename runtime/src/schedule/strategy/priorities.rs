//! Fixed random priorities, of which the highest runs. They differ in what has one.

use super::{Candidate, LEAST_RANK, Strategy};
use crate::schedule::numbering::Numbering;
use fastrand::Rng;

/// The low bits of a rank, which order the threads that share a priority.
const TIES: u32 = 16;
/// Random priorities are at least this, and those of the demoted count down from it.
const FLOOR: u64 = 1 << 32;

pub(super) struct Priorities {
    /// Names what has the candidate's priority.
    bearer: fn(&Candidate) -> u64,
    bearers: Numbering,
    /// By bearer. One that has yet to be drawn is 0.
    priorities: Vec<u64>,
    lowest: u64,
}

impl Priorities {
    pub fn new(bearer: fn(&Candidate) -> u64) -> Self {
        Self {
            bearer,
            bearers: Numbering::default(),
            priorities: Vec::new(),
            lowest: FLOOR,
        }
    }

    fn of(&mut self, candidate: &Candidate) -> &mut u64 {
        let index = self.bearers.number((self.bearer)(candidate));
        if index == self.priorities.len() {
            self.priorities.push(0);
        }
        &mut self.priorities[index]
    }
}

impl Strategy for Priorities {
    fn rank(&mut self, candidate: &Candidate, random: &mut Rng) -> u64 {
        let (priority, lot) = (self.of(candidate), random.u64(..));
        if *priority == 0 {
            *priority = FLOOR + (lot >> (TIES + 2));
        }
        *priority << TIES | lot & ((1 << TIES) - 1)
    }

    fn demote(&mut self, candidate: &Candidate) {
        self.lowest = (self.lowest - 1).max(LEAST_RANK >> TIES);
        *self.of(candidate) = self.lowest;
    }
}
