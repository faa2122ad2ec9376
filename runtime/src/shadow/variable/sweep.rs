//! First accesses that take no lock, mostly since the thread has leased the page. A loop over a
//! table makes one after another, so what the last one needed is kept for the next.

use super::Shadow;
use crate::execution::{Current, Tenant};
use crate::report::{Site, address_of};
use crate::shadow::Word;
use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The slots whose accesses a sweep can follow.
const SLOTS: usize = 16;

/// What a thread keeps of its latest accesses under a lease.
pub(crate) struct Sweep {
    /// The [`key`] of the last read, and of the last write; or 0.
    keys: [Cell<u64>; 2],
    words: [Cell<Word>; 2],
    /// The last read and the last write that were no part of it.
    tried: [Cell<Word>; 2],
    /// There is one wherever there is a key.
    tenant: Cell<Option<&'static Tenant>>,
    /// For each slot, a word of it up to which the thread is known to cover all; or none.
    covered: [Cell<Word>; SLOTS],
}

/// An `epoch` that is to match no access gives a key that no access had.
#[inline(always)]
fn key(site: Site, epoch: u64) -> u64 {
    epoch.wrapping_add(address_of(site) as u64)
}

impl Sweep {
    pub const fn new() -> Self {
        Self {
            keys: [const { Cell::new(0) }; _],
            tried: [const { Cell::new(Word::NONE) }; _],
            words: [const { Cell::new(Word::NONE) }; _],
            tenant: Cell::new(None),
            covered: [const { Cell::new(Word::NONE) }; _],
        }
    }

    /// Ends it, because the thread's accesses need other words from now on.
    #[inline(always)]
    pub fn interrupt(&self) {
        self.keys[0].set(0);
        self.keys[1].set(0);
    }

    /// Forgets what another thread knew.
    pub fn forget(&self) {
        self.covered.iter().for_each(|it| it.set(Word::NONE));
    }

    /// Notes that the thread covers the epoch of `word`.
    #[inline(always)]
    pub(super) fn cover(&self, word: Word) {
        if (word.slot() as usize) < SLOTS {
            self.covered(word).update(|it| it.max(word.last_of_epoch()));
        }
    }

    /// Whether `word` is one access that the thread is known to cover, or none.
    #[inline(always)]
    fn covers(&self, word: Word) -> bool {
        word <= self.covered(word).get()
    }

    #[inline(always)]
    fn covered(&self, word: Word) -> &Cell<Word> {
        &self.covered[word.slot() as usize % SLOTS]
    }
}

impl Shadow {
    /// Records an access that is like the thread's last of its kind, and says whether this is one.
    /// The caller has loaded the `epoch` of the thread's shortcuts, and the history's `reads`.
    #[inline(always)]
    pub(super) fn sweep(
        &self,
        sweep: &Sweep,
        epoch: u64,
        writes: bool,
        site: Site,
        reads: u64,
    ) -> bool {
        let (kind, last) = (writes as usize, Word::from_bits(reads));
        if sweep.keys[kind].get() != key(site, epoch) || !sweep.covers(last) {
            return false;
        }
        // SAFETY: the key has matched.
        let tenant = unsafe { sweep.tenant.get().unwrap_unchecked() };
        self.overwrite_leased(tenant, writes, &sweep.words[kind])
    }

    /// Overwrites the history if `tenant` has leased its page, and says whether it has.
    #[inline(always)]
    fn overwrite_leased(&self, tenant: &Tenant, writes: bool, word: &Cell<Word>) -> bool {
        tenant.enter(
            self.address(),
            #[inline(always)]
            || self.overwrite(writes, word.get()),
        )
    }

    /// Records an access without the lock if it can, and says whether it did.
    #[inline(always)]
    pub(super) fn pass_unlocked(&self, thread: &mut Current, writes: bool, site: Site) -> bool {
        let (shortcuts, reads) = (thread.shortcuts(), self.reads.load(Acquire));
        self.sweep(&shortcuts.sweep, shortcuts.epoch(), writes, site, reads)
            || (thread.ready_word(site))
                .is_some_and(|it| self.record_unlocked(thread, writes, site, it))
    }

    /// Records the access `word` without the lock if it can, and says whether it did. The site gets
    /// no more stacks.
    #[inline(always)]
    pub(super) fn record_unlocked(
        &self,
        thread: &mut Current,
        writes: bool,
        site: Site,
        word: Word,
    ) -> bool {
        if let Some(tenant) = thread.tenant().filter(|it| it.holds(self.address())) {
            self.start_sweep(thread, tenant, writes, site, word)
        } else if let Some(exit) = thread.enter_shared(self.address(), &self.reads) {
            // The thread's own access was the last, so there is nothing to check.
            self.overwrite(writes, word);
            exit.store(0, Release);
            true
        } else {
            false
        }
    }

    /// Records the access `word` if the history ends in one access that is known to happen before
    /// it, and the page is still leased. Says whether it did.
    #[inline(always)]
    fn start_sweep(
        &self,
        thread: &mut Current,
        tenant: &'static Tenant,
        writes: bool,
        site: Site,
        word: Word,
    ) -> bool {
        let (sweep, last) = (&thread.shortcuts().sweep, self.reads.load(Acquire));
        let is_recorded = (Word::same_owner(last, word.bits())
            || sweep.covers(Word::from_bits(last)))
            && self.overwrite_leased(tenant, writes, &Cell::new(word));
        // Under a lock each access has a word of its own, and there is no sweep to start.
        let kind = writes as usize;
        if is_recorded && sweep.tried[kind].replace(word) == word {
            sweep.keys[kind].set(key(site, word.epoch_bits()));
            sweep.words[kind].set(word);
            sweep.tenant.set(Some(tenant));
            sweep.cover(word);
        }
        is_recorded
    }
}
