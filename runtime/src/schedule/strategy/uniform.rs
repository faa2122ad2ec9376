//! Every thread is as likely as any other, at every choice.

use super::{Candidate, Move, Strategy};

pub(super) struct Uniform;

impl Strategy for Uniform {
    fn shake(&mut self, _step: &Move, ready: &mut [Candidate]) {
        for candidate in ready {
            candidate.rank = None;
        }
    }
}
