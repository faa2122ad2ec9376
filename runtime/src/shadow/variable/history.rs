//! What is done to a history under its lock.

use super::{Access, Shadow};
use crate::execution::{
    Backoff, Conflict, Conflicts, Current, Event, SKIPS_LOCKS, Tenant, keep_others_out,
};
use crate::order::AccessKind::{self, Read, Write};
use crate::shadow::Word;
use crate::shadow::accesses::Accesses;
use crate::shadow::set::Set;
use crate::shadow::word::{ADDRESS, POINTER};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

/// A [`Shadow`], locked.
pub(super) struct History<'a> {
    shadow: &'a Shadow,
    pub write: u64,
    pub reads: std::mem::ManuallyDrop<Accesses>,
}

impl Drop for History<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `reads` is not used again.
        let reads = unsafe { std::mem::ManuallyDrop::take(&mut self.reads) };
        self.shadow.reads.store(reads.into_bits(), Release);
    }
}

impl History<'_> {
    /// The last write, or failing that whether there has been a read.
    fn version(&self) -> u64 {
        let write = self.shadow.write.load(Relaxed);
        write.max(u64::from(!self.reads.is_empty()))
    }

    /// Records an access if all that conflict with it happen before it, and says whether they do.
    #[inline(always)]
    fn admit(&mut self, thread: &mut Current, kind: AccessKind, word: Word) -> bool {
        let is_ordered = self.write & POINTER == 0
            && thread.covers(Word::from_bits(self.write))
            && (!kind.writes() || self.reads.supersede(thread, word));
        if is_ordered {
            self.record(thread, kind, word);
        }
        is_ordered
    }

    #[inline(always)]
    fn record(&mut self, thread: &mut Current, kind: AccessKind, word: Word) {
        if kind.writes() {
            self.shadow.write.store(word.bits(), Relaxed);
        } else {
            self.reads.add(thread, word);
        }
    }
}

impl Shadow {
    /// Takes the lock if it still holds `bits`, for a thread that may be the tenant `own`.
    #[inline(always)]
    fn try_take(&self, bits: u64, own: Option<&Tenant>) -> bool {
        let mark = busy();
        if Word::same_owner(bits, Word::BUSY)
            || matches!(
                self.reads.compare_exchange(bits, mark, SeqCst, Relaxed),
                Err(_bits)
            )
        {
            return false;
        } else if !SKIPS_LOCKS || bits >= Word::NOBODY {
            // Only a history that ends in one access is changed without its lock.
            return true;
        }
        keep_others_out(self.address(), &self.reads, Word::from_bits(bits), own);
        self.reads.load(Relaxed) == mark
    }

    /// The lock has been taken, and held `bits`.
    #[inline(always)]
    fn locked(&self, bits: u64) -> History<'_> {
        // SAFETY: taking the lock moves the accesses out, and unlocking puts them back.
        let reads = unsafe { Accesses::from_bits(bits) };
        History {
            shadow: self,
            write: self.write.load(Relaxed),
            reads: std::mem::ManuallyDrop::new(reads),
        }
    }

    #[inline(never)]
    pub(super) fn lock(&self) -> History<'_> {
        let own = Current::known().and_then(|mut thread| thread.tenant());
        let mut backoff = Backoff::new();
        loop {
            let bits = self.reads.load(Relaxed);
            if self.try_take(bits, own) {
                return self.locked(bits);
            }
            backoff.wait();
        }
    }

    /// Records the access `word` unless it races, and says whether it did record it.
    #[inline(always)]
    pub fn admit(&self, thread: &mut Current, kind: AccessKind, word: Word) -> bool {
        let bits = self.reads.load(Relaxed);
        // One access happens after all that went before it, unless it was recorded despite a race.
        let last = Word::from_bits(bits);
        if bits >= Word::NOBODY || thread.sees_every_access() || !thread.covers(last) {
            return self.admit_aside(&mut thread.aside(), kind, word, bits);
        } else if !self.try_take(bits, thread.tenant()) {
            return self.admit_contended(&mut thread.aside(), kind, word);
        }
        self.overwrite(kind.writes(), word);
        if SKIPS_LOCKS && thread.note_locking(self.address(), last) {
            thread.shortcuts().sweep.cover(last);
        }
        true
    }

    #[inline(never)]
    fn admit_aside(&self, thread: &mut Current, kind: AccessKind, word: Word, bits: u64) -> bool {
        self.admit_beside(thread, kind, word, bits)
    }

    /// As [`admit`](Self::admit), where `word` cannot simply take the place of the reads `bits`.
    #[inline(always)]
    pub(super) fn admit_beside(
        &self,
        thread: &mut Current,
        kind: AccessKind,
        word: Word,
        bits: u64,
    ) -> bool {
        // SAFETY: these are the bits of an `Accesses`, or no pointer.
        if let Some(set) = unsafe { Set::from_bits(bits) }
            && !(kind.writes() || thread.sees_every_access())
            && self.read_again(thread, set, word)
        {
            true
        } else if self.try_take(bits, thread.tenant()) {
            self.locked(bits).admit(thread, kind, word)
        } else {
            self.admit_contended(thread, kind, word)
        }
    }

    #[cold]
    fn admit_contended(&self, thread: &mut Current, kind: AccessKind, word: Word) -> bool {
        self.lock().admit(thread, kind, word)
    }

    #[cold]
    pub(super) fn access_watched(&self, thread: &mut Current, access: Access<'_>, word: Word) {
        let mut history = self.lock();
        let before = history.version();
        if !history.admit(thread, access.kind, word) {
            drop(history);
            self.refused(thread, access, word);
            history = self.lock();
        }
        let versions = [before, history.version()];
        thread.observe(Event::Access(self.address(), access, versions));
        drop(history);
        thread.raise_pending();
    }

    #[cold]
    pub(super) fn refused(&self, thread: &mut Current, access: Access<'_>, word: Word) {
        if let Some(extension) = self.extension() {
            return extension.access(self.address(), access);
        }
        let conflicts = self.conflicts(thread, access.kind);
        thread.race(&conflicts, access, self.address());
        self.force(thread, access.kind, word);
    }

    /// The recorded accesses that conflict with one of `kind`: reads first, as they are later.
    pub fn latest(&self, kind: AccessKind) -> impl Iterator<Item = Conflict> + use<> {
        let history = self.lock();
        let is_read = |word: &Word| word.bits() != history.write && word.bits() != Word::NOBODY;
        let reads = history.reads.words().filter(is_read);
        let reads = reads.map(|word| Conflict { word, kind: Read });
        let word = Word::from_bits(history.write);
        let write = (!word.is_none() && history.write & POINTER == 0)
            .then_some(Conflict { word, kind: Write });
        let conflicting = reads.chain(write).filter(|it| kind.conflicts_with(it.kind));
        conflicting.collect::<Conflicts>().into_iter()
    }

    /// The recorded accesses that one of `kind` by `thread` would race with: the write first.
    pub fn conflicts(&self, thread: &mut Current, kind: AccessKind) -> Conflicts {
        let mut found: Conflicts = self
            .latest(kind)
            .filter(|it| !thread.covers(it.word))
            .collect();
        if found.last().is_some_and(|it| it.kind == Write) {
            found.rotate_right(1);
        }
        found
    }

    /// Records an access although it races, because the thread goes on.
    pub fn force(&self, thread: &mut Current, kind: AccessKind, word: Word) {
        let mut history = self.lock();
        if history.write & POINTER == 0 {
            if kind.writes() {
                history.reads.replace(Accesses::one(word));
            }
            history.record(thread, kind, word);
        }
    }

    /// Replaces the history by `other`. Neither has an extension.
    pub fn set(&self, mut other: Self) {
        let mut history = self.lock();
        self.write.store(*other.write.get_mut(), Relaxed);
        // SAFETY: the bits are taken out of `other`, which owned them.
        let reads = unsafe { Accesses::from_bits(std::mem::take(other.reads.get_mut())) };
        history.reads.replace(reads);
    }
}

/// What a taken lock holds. An address on the stack tells this thread's from another's.
#[inline(always)]
fn busy() -> u64 {
    let local = std::mem::MaybeUninit::<u8>::uninit();
    Word::BUSY | (&raw const local as usize as u64 & ADDRESS)
}

impl Clone for Shadow {
    /// The same history for another variable. That of an extension is left out.
    fn clone(&self) -> Self {
        let history = self.lock();
        if history.write & POINTER != 0 {
            return Self::new();
        }
        Self {
            write: AtomicU64::new(history.write),
            reads: AtomicU64::new(Accesses::clone(&history.reads).into_bits()),
        }
    }
}
