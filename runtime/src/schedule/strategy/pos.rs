//! Partial-order sampling (Yuan, Yang and Gu, CAV 2018).
//!
//! Each step has a random priority, and the highest runs. The steps that conflict with it then
//! draw again, so that samples spread over the orders that differ in effect.

use super::{Candidate, Move, Strategy};
use crate::schedule::conflicts::conflict;

pub(super) struct Pos;

impl Strategy for Pos {
    fn shake(&mut self, step: &Move, ready: &mut [Candidate]) {
        for other in ready {
            if other.step.object == step.object && conflict(other.step.op, step.op) {
                other.rank = None;
            }
        }
    }
}
