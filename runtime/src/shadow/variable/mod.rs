//! The history of a plain variable: its last write, and the reads since.

mod copy;
mod extension;
mod heat;
mod history;
mod sweep;

pub(crate) use extension::Extension;
pub(crate) use heat::Heat;
pub(crate) use sweep::Sweep;

use super::Word;
use super::set::Set;
use super::word::POINTER;
use crate::execution::{Current, Label, Op, SKIPS_LOCKS, Shortcuts, shortcuts};
use crate::order::AccessKind::{self, Read, Write};
use crate::report::Site;
use std::hint::cold_path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// An access that is about to happen.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub kind: AccessKind,
    /// Whether it looks at the value; a write may not.
    pub reads: bool,
    pub site: Site,
    pub label: &'a Label,
}

impl<'a> Access<'a> {
    /// An access that looks at the value, for all that is known.
    #[inline(always)]
    pub fn new(kind: AccessKind, site: Site, label: &'a Label) -> Self {
        Self {
            kind,
            reads: true,
            site,
            label,
        }
    }
}

/// A variable's history, in 16 bytes.
///
/// A repeat of an access in the same epoch adds nothing, and costs a load and a comparison. Any
/// other takes `reads` as a lock, which is its one locked instruction; or none, by the thread's lease
/// or its bias.
#[derive(Default)]
pub(crate) struct Shadow {
    /// A [`Word`]; or, for good, [`POINTER`] with a `Box<Box<dyn Extension>>`.
    write: AtomicU64,
    /// The bits of an `Accesses`: the reads since the write, or else the write again. With an
    /// extension, [`Word::NOBODY`]. While it is locked, [`Word::BUSY`] and a mark of the holder.
    reads: AtomicU64,
}

impl Shadow {
    pub const fn new() -> Self {
        Self {
            write: AtomicU64::new(0),
            reads: AtomicU64::new(0),
        }
    }

    /// The history of a variable that `word` has written.
    #[inline(always)]
    pub fn written(word: Word) -> Self {
        Self {
            write: AtomicU64::new(word.bits()),
            reads: AtomicU64::new(word.bits()),
        }
    }

    /// Whether the running thread has already made such an access in its current epoch. A write
    /// stands for a read too.
    #[inline(always)]
    pub fn is_repeat(&self, kind: AccessKind) -> bool {
        self.is_repeat_by(shortcuts(), kind)
    }

    /// As [`is_repeat`](Self::is_repeat), for a caller that has the thread's `shortcuts`.
    #[inline(always)]
    pub fn is_repeat_by(&self, shortcuts: &Shortcuts, kind: AccessKind) -> bool {
        let epoch = shortcuts.epoch();
        if kind.writes() {
            return Word::is_in(self.write.load(Relaxed), epoch);
        }
        let reads = self.reads.load(Acquire);
        shortcuts.has_read(epoch, reads) || self.is_reader(shortcuts, epoch, reads)
    }

    /// Whether `reads` are a set with a read in `epoch`.
    #[inline(always)]
    fn is_reader(&self, shortcuts: &Shortcuts, epoch: u64, reads: u64) -> bool {
        // SAFETY: these are the bits of an `Accesses`, or no pointer.
        let Some(set) = (unsafe { Set::from_bits(reads) }) else {
            return false;
        };
        // Nothing keeps the table from becoming another variable's, hence the second look.
        let is_member =
            Word::is_in(set.entry(epoch).load(Acquire), epoch) && self.reads.load(Relaxed) == reads;
        if is_member {
            shortcuts.keep_set(reads ^ epoch);
        }
        is_member
    }

    /// Checks a plain read and records it. On a race it unwinds, unless the thread must go on.
    #[inline(always)]
    pub fn read(&self, site: Site, label: &Label) {
        let shortcuts = shortcuts();
        let (epoch, reads) = (shortcuts.epoch(), self.reads.load(Acquire));
        if !shortcuts.has_read(epoch, reads) {
            cold_path();
            let is_swept = SKIPS_LOCKS && self.sweep(&shortcuts.sweep, epoch, false, site, reads);
            if !is_swept && !self.is_reader(shortcuts, epoch, reads) {
                cold_path();
                self.access_slow::<false>(site, label, Current::known());
            }
        }
    }

    /// As [`read`](Self::read), for a write.
    #[inline(always)]
    pub fn write(&self, site: Site, label: &Label) {
        let shortcuts = shortcuts();
        let epoch = shortcuts.epoch();
        if !Word::is_in(self.write.load(Relaxed), epoch) {
            cold_path();
            let sweep = &shortcuts.sweep;
            if !(SKIPS_LOCKS && self.sweep(sweep, epoch, true, site, self.reads.load(Acquire))) {
                cold_path();
                self.access_slow::<true>(site, label, Current::known());
            }
        }
    }

    /// This makes no call but the last, and so needs no frame. The caller finds the thread:
    /// only in a test's own crate does the compiler take that to need no call.
    #[inline(never)]
    fn access_slow<const WRITES: bool>(&self, site: Site, label: &Label, known: Option<Current>) {
        if let Some(mut thread) = known
            && let Some(word) = thread.ready_word(site)
        {
            if !WRITES && self.reads.load(Relaxed) & POINTER != 0 {
                self.read_beside(site, label, thread, word);
            } else if !(SKIPS_LOCKS && self.record_unlocked(&mut thread, WRITES, site, word)) {
                self.access_locking::<WRITES>(site, label, thread, word);
            }
        } else {
            self.access_attended(site, label, kind_of(WRITES));
        }
    }

    /// A read of a variable that has just had a set of readers.
    #[inline(never)]
    fn read_beside(&self, site: Site, label: &Label, mut thread: Current, word: Word) {
        let reads = self.reads.load(Acquire);
        if !self.admit_beside(&mut thread, Read, word, reads) {
            self.refused(&mut thread.aside(), Access::new(Read, site, label), word);
        }
    }

    #[inline(never)]
    fn access_locking<const WRITES: bool>(
        &self,
        site: Site,
        label: &Label,
        mut thread: Current,
        word: Word,
    ) {
        let kind = kind_of(WRITES);
        if !self.admit(&mut thread, kind, word) {
            self.refused(&mut thread.aside(), Access::new(kind, site, label), word);
        }
    }

    #[cold]
    #[inline(never)]
    fn access_attended(&self, site: Site, label: &Label, kind: AccessKind) {
        let thread = &mut Current::enter(Op::Plain, self, site);
        self.access(thread, Access::new(kind, site, label));
    }

    /// Records an access unless it races, within an operation that `thread` has entered, and says
    /// whether it did. No watcher hears of it. It makes the `word` if it needs one and has none.
    #[inline(always)]
    pub fn pass(
        &self,
        thread: &mut Current,
        kind: AccessKind,
        site: Site,
        word: &mut Word,
    ) -> bool {
        if SKIPS_LOCKS && self.pass_unlocked(thread, kind.writes(), site) {
            return true;
        }
        let word = thread.word_once(site, word);
        self.admit(thread, kind, word)
    }

    /// Checks and records an access, within an operation that `thread` has entered.
    #[inline(always)]
    pub fn access(&self, thread: &mut Current, access: Access<'_>) {
        let word = thread.word(access.site);
        if thread.is_watched() {
            self.access_watched(&mut thread.aside(), access, word);
        } else if !self.admit(thread, access.kind, word) {
            self.refused(&mut thread.aside(), access, word);
        }
    }

    /// Records an access that all recorded ones happen before, none of them in a set.
    #[inline(always)]
    fn overwrite(&self, writes: bool, word: Word) {
        if writes {
            self.write.store(word.bits(), Relaxed);
        }
        self.reads.store(word.bits(), Release);
    }

    /// Replaces the history by the write `word`, or by nothing. There is no extension.
    ///
    /// It takes no lock unless it must free a set. So it may lose an access that is made
    /// meanwhile, and is for memory that the caller has to itself.
    #[inline(always)]
    pub fn restart(&self, word: Word) {
        match self.reads.load(Relaxed) & POINTER {
            0 => self.overwrite(true, word),
            _ => self.set(Self::written(word)),
        }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self as *const Self as usize
    }
}

#[inline(always)]
const fn kind_of(writes: bool) -> AccessKind {
    if writes { Write } else { Read }
}
