//! Fixed priorities, of which the highest runs. They differ in what has one.

use super::{Candidate, LEAST_RANK, Strategy};
use crate::schedule::numbering::Numbering;
use fastrand::Rng;

/// The low bits of a rank, which order the threads that share a priority.
const TIES: u32 = 16;
/// First priorities are at least this, and those of the demoted count down from it.
const FLOOR: u64 = 1 << 32;

pub(super) struct Priorities {
    /// Names what has the candidate's priority.
    bearer: fn(&Candidate) -> u64,
    /// Its first priority, given a random number.
    first: fn(&Candidate, u32) -> u32,
    bearers: Numbering,
    /// By bearer. One that has yet to be drawn is 0.
    priorities: Vec<u64>,
    lowest: u64,
}

impl Priorities {
    pub fn new(bearer: fn(&Candidate) -> u64, first: fn(&Candidate, u32) -> u32) -> Self {
        Self {
            bearer,
            first,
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
        let (first, lot) = (self.first, random.u64(..));
        let priority = self.of(candidate);
        if *priority == 0 {
            *priority = FLOOR + first(candidate, (lot >> 32) as u32) as u64;
        }
        *priority << TIES | lot & ((1 << TIES) - 1)
    }

    fn demote(&mut self, candidate: &Candidate) {
        self.lowest = (self.lowest - 1).max(LEAST_RANK >> TIES);
        *self.of(candidate) = self.lowest;
    }
}
