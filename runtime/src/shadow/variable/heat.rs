//! Finding the variables that a thread reads beside others in epoch after epoch, as it does under
//! a read lock or through an `Arc`. Their sets are spread, so that readers do not contend.

use super::Shadow;
use crate::execution::Current;
use crate::shadow::Word;
use crate::shadow::set::Set;

/// How many such reads make a variable hot.
const HOT: u8 = 8;

/// The counts of a thread's latest such variables, each with a part of its address. A prime
/// number of lines keeps the elements of any array apart.
pub(crate) struct Heat([(u8, u8); 251]);

impl Heat {
    pub fn new() -> Self {
        Self([(0, 0); _])
    }

    /// Counts a read of the variable at `address`, and says whether that makes it hot.
    #[inline(always)]
    fn rises(&mut self, address: usize) -> bool {
        let (index, len) = (address / 8, self.0.len());
        let ((known, count), tag) = (&mut self.0[index % len], (index / len) as u8);
        *count = if *known == tag { (*count + 1) % HOT } else { 1 };
        *known = tag;
        *count == 0
    }
}

impl Shadow {
    /// Records the read `word` without the lock, if `set` is spread and has the thread's earlier
    /// read, and says whether it did. That one was checked against the same write.
    #[inline(always)]
    pub(super) fn read_again(&self, thread: &mut Current, set: Set, word: Word) -> bool {
        let Some(old) = set.earlier(word) else {
            return false;
        };
        if set.is_spread() {
            return set.renew(thread, old, word, &self.reads);
        }
        if thread.own().heat.rises(self.address()) || thread.is_eager() {
            self.spread();
        }
        false
    }

    #[cold]
    fn spread(&self) {
        self.lock().reads.spread();
    }
}
