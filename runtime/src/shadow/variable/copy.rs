//! Gives the parts of a variable the history that it had as a whole.

use super::Shadow;
use crate::shadow::Word;
use crate::shadow::accesses::Accesses;

impl Shadow {
    /// Gives each of `others` this history. Unless they are `in_use`, it does so without their
    /// locks, as [`restart`](Self::restart) would. There is no extension.
    pub fn copy_to(&self, mut others: &[Self], in_use: bool) {
        let history = self.lock();
        while let [other, rest @ ..] = others {
            let copy = Self::new();
            let target = if in_use { &copy } else { other };
            let reads = Accesses::clone(&history.reads).into_bits();
            target.restart(Word::from_bits(history.write));
            target.overwrite(false, Word::from_bits(reads));
            if in_use {
                other.set(copy);
            }
            others = rest;
        }
    }
}
