//! What is kept under an atomic's lock.

use crate::execution::{Conflict, Conflicts, Current};
use crate::order::AccessKind::{self, AtomicRead, AtomicWrite, Read, Write};
use crate::order::{SyncClock, releases};
use crate::report::Site;
use crate::shadow::Word;
use crate::shadow::accesses::Accesses;
use std::sync::atomic::Ordering::{self, Relaxed};

/// What a store uses comes first. The rest keeps that off the next atomic's cache line.
#[repr(C)]
pub(super) struct State {
    pub last_store: Word,
    pub stores: Accesses,
    pub last_order: Ordering,
    /// Whether the last write was a store, which left nothing of an earlier release sequence.
    pub is_replaced: bool,
    /// Whether the value's address is out, so that it may change without the lock.
    pub exposed: bool,
    /// Whether there has been a plain access.
    pub has_plain: bool,
    /// What watchers know it by, once they have seen it.
    pub version: u32,
    pub loads: Accesses,
    pub sequence: SyncClock,
    pub plain_write: Word,
    pub plain_reads: Accesses,
}

impl State {
    #[inline(always)]
    pub const fn after(plain_write: Word) -> Self {
        Self {
            last_store: Word::NONE,
            stores: Accesses::new(),
            sequence: SyncClock::new(),
            last_order: Relaxed,
            is_replaced: false,
            exposed: false,
            has_plain: !plain_write.is_none(),
            version: 0,
            loads: Accesses::new(),
            plain_write,
            plain_reads: Accesses::new(),
        }
    }

    /// Whether an atomic access might race with a plain one.
    #[inline(always)]
    pub fn is_suspect(&self, thread: &mut Current, writes: bool) -> bool {
        self.has_plain
            && (!thread.covers(self.plain_write) || (writes && !self.plain_reads.is_empty()))
    }

    pub fn conflicts(&self, thread: &mut Current, kind: AccessKind) -> Conflicts {
        let (word, mut found) = (self.plain_write, Conflicts::new());
        if !thread.covers(word) {
            found.push(Conflict { word, kind: Write });
        }
        let kept = [
            (&self.plain_reads, Read),
            (&self.stores, AtomicWrite),
            (&self.loads, AtomicRead),
        ];
        for (accesses, earlier) in kept {
            if kind.conflicts_with(earlier) {
                accesses.conflicts(thread, earlier, &mut found);
            }
        }
        found
    }

    #[inline(always)]
    pub fn note_load(&self, thread: &mut Current, order: Ordering, site: Site) {
        if !self.last_store.is_none() {
            let orders = [self.last_order, order];
            thread.loaded(self.last_store, orders, &self.sequence, site);
        }
    }

    #[inline(always)]
    pub fn note_store(&mut self, thread: &mut Current, word: Word, order: Ordering) {
        if releases(order) {
            thread.sync_epoch();
        } else {
            thread.own().atomics.expects_repeat = self.was_just_written(thread);
            thread.mark_signal();
        }
        (self.last_store, self.last_order) = (word, order);
    }

    /// Whether the last write was the thread's own, in this epoch. It was relaxed, then, and
    /// another relaxed one changes the value and no more.
    #[inline(always)]
    pub fn was_just_written(&self, thread: &mut Current) -> bool {
        Word::is_in(self.last_store.bits(), thread.shortcut())
    }
}
