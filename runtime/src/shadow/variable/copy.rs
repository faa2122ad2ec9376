//! Gives the parts of a variable the history that it had as a whole.

use super::Shadow;
use crate::shadow::Word;
use crate::shadow::accesses::Accesses;

impl Shadow {
    /// Gives each of `others` this history, as [`restart`](Self::restart) would: the caller has
    /// them to itself. There is no extension.
    pub fn copy_to(&self, mut others: &[Self]) {
        let history = self.lock();
        while let [other, rest @ ..] = others {
            let reads = Accesses::clone(&history.reads).into_bits();
            other.restart(Word::from_bits(history.write));
            other.overwrite(false, Word::from_bits(reads));
            others = rest;
        }
    }
}
