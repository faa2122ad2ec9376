//! The accesses of one kind that no later one is known to follow, in 64 bits.
//!
//! Nearly always that is one [`Word`]. Concurrent accesses need a [`Set`], and variables that are
//! read together come to have equal sets, so they share one: a table that many threads read
//! costs no more memory than one that a single thread reads.

use super::Word;
use super::set::Set;
use super::word::POINTER;
use crate::execution::{Conflict, Conflicts, Current, Spin};
use crate::hash::scatter;
use crate::order::AccessKind;
use smallvec::SmallVec;

/// Nothing, one [`Word`], or one share in a [`Set`].
#[derive(Default)]
pub(super) struct Accesses(u64);

/// Gives up `count` shares in the set that `bits` may be, which are those of an [`Accesses`].
#[inline(always)]
fn give_up(bits: u64, count: u64) {
    // SAFETY: this module marks nothing else as a pointer.
    if let Some(set) = unsafe { Set::from_bits(bits) } {
        set.give_up(count);
    }
}

impl Drop for Accesses {
    #[inline(always)]
    fn drop(&mut self) {
        give_up(self.0, 1);
    }
}

impl Clone for Accesses {
    fn clone(&self) -> Self {
        match self.set() {
            Some(set) if set.is_spread() => return self.copy(false),
            Some(set) => set.share(1),
            None => {}
        }
        Self(self.0)
    }
}

impl Accesses {
    #[inline(always)]
    pub const fn new() -> Self {
        Self(0)
    }

    #[inline(always)]
    pub fn one(word: Word) -> Self {
        Self(word.bits())
    }

    /// # Safety
    /// `bits` came from [`into_bits`](Self::into_bits), or are 0 or a word, and are used once.
    #[inline(always)]
    pub unsafe fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub fn into_bits(self) -> u64 {
        let bits = self.0;
        std::mem::forget(self);
        bits
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    fn set(&self) -> Option<Set> {
        // SAFETY: this module marks nothing else as a pointer.
        unsafe { Set::from_bits(self.0) }
    }

    pub fn words(&self) -> impl Iterator<Item = Word> {
        let one = (self.0 & POINTER == 0 && self.0 != 0).then_some(Word::from_bits(self.0));
        self.set().into_iter().flat_map(Set::words).chain(one)
    }

    /// Adds those that do not happen before `thread`, as accesses of `kind`.
    pub fn conflicts(&self, thread: &mut Current, kind: AccessKind, found: &mut Conflicts) {
        let unordered = self.words().filter(|&word| !thread.covers(word));
        found.extend(unordered.map(|word| Conflict { word, kind }));
    }

    /// Adds the thread's access `word`. It stands for any that happen before it: whatever would
    /// race with those races with it too.
    #[inline(always)]
    pub fn add(&mut self, thread: &mut Current, word: Word) {
        if self.0 & POINTER == 0 && thread.covers(Word::from_bits(self.0)) {
            self.0 = word.bits();
        } else if !self.repeat(thread, word.bits()) {
            self.add_concurrent(&mut thread.aside(), word);
        }
    }

    fn add_concurrent(&mut self, thread: &mut Current, word: Word) {
        if let Some(set) = self.set()
            && set.is_unshared()
        {
            let entry = set.entry(word.bits());
            if thread.covers(set.get(entry)) {
                set.put(entry, word);
                return;
            }
        }
        self.rebuild_with(thread, word);
    }

    #[cold]
    fn rebuild_with(&mut self, thread: &mut Current, word: Word) {
        let unordered = self.words().filter(|&it| !thread.covers(it));
        let words: SmallVec<[Word; 16]> = unordered.chain([word]).collect();
        let new = match words.len() {
            1 => word.bits(),
            _ => Set::of(&words, false).bits(),
        };
        self.change_to(thread, word.bits(), Self(new));
    }

    /// Becomes `other`, once no thread is renewing one of these.
    #[inline]
    pub fn replace(&mut self, other: Self) {
        if let Some(set) = self.set() {
            set.await_renewals();
        }
        *self = other;
    }

    /// Spreads the set, if there is one.
    pub fn spread(&mut self) {
        if self.set().is_some_and(|set| !set.is_spread()) {
            *self = self.copy(true);
        }
    }

    #[cold]
    fn copy(&self, is_hot: bool) -> Self {
        Self(Set::of(&self.words().collect::<SmallVec<[Word; 16]>>(), is_hot).bits())
    }

    /// Replaces the accesses by `word` if they all happen before `thread`, and says whether they do.
    #[inline(always)]
    pub fn supersede(&mut self, thread: &mut Current, word: Word) -> bool {
        let is_ordered = match self.0 & POINTER {
            0 => thread.covers(Word::from_bits(self.0)),
            _ => self.clear_set_if_ordered(&mut thread.aside()),
        };
        if is_ordered {
            self.0 = word.bits();
        }
        is_ordered
    }

    fn clear_set_if_ordered(&mut self, thread: &mut Current) -> bool {
        if !self.repeat(thread, CLEAR) {
            if !self.words().all(|word| thread.covers(word)) {
                return false;
            }
            self.change_to(thread, CLEAR, Self::new());
        }
        true
    }

    /// An equal set that another thread has lately made, or else this. Variables that the same
    /// threads have read then share a set, in whatever order they came.
    fn usual(self) -> Self {
        static LATEST: [Spin<Accesses>; 1 << LINE_BITS] = [const { Spin::new(Accesses(0)) }; _];
        let Some(set) = self.set() else {
            return self;
        };
        let mut latest = LATEST[line(set.words().fold(0, |sum, it| sum ^ it.bits()))].lock();
        if !latest.set().is_some_and(|it| it.words().eq(set.words())) {
            *latest = self;
        }
        latest.clone()
    }

    /// Makes `change` as the thread last made it to an equal value, if it remembers that.
    #[inline(always)]
    fn repeat(&mut self, thread: &mut Current, change: u64) -> bool {
        let Some(lines) = &mut thread.own().sets.0 else {
            return false;
        };
        let known = &mut lines[line(self.0 ^ change)].change;
        let is_known = known.old == self.0 && known.change == change && known.uses_left > 0;
        if is_known {
            known.uses_left -= 1;
            self.0 = known.new;
        }
        is_known
    }

    /// Makes `change`. The second time running, the thread remembers it: that shares the sets,
    /// whereas a lone hot variable should keep its own and change it in place.
    fn change_to(&mut self, thread: &mut Current, change: u64, new: Self) {
        let key = self.0 ^ change;
        let lines = thread.own().sets.0.get_or_insert_with(|| {
            let lines = std::array::from_fn(|_| Line::default());
            Box::new(lines)
        });
        let line = &mut lines[line(key)];
        // Another variable has the value too, so that the change is not this one's come round again.
        let may_recur = self.set().is_none_or(|set| !set.is_unshared());
        if !may_recur || std::mem::replace(&mut line.tried, key) != key {
            *self = new;
            return;
        }
        let new = new.usual();
        new.set().inspect(|set| set.share(USES));
        line.change = Change {
            new: new.0,
            old: std::mem::replace(self, new).into_bits(),
            change,
            uses_left: USES,
        };
    }
}

const LINE_BITS: u32 = 6;

/// The change that empties a set; any other is the word that is added.
const CLEAR: u64 = 0;

/// The shares that a remembered change takes in advance, so that using it touches no counter.
const USES: u64 = 1 << 32;

#[inline(always)]
fn line(key: u64) -> usize {
    (scatter(key) >> (64 - LINE_BITS)) as usize
}

/// The changes to sets that a thread remembers.
#[derive(Default)]
pub(crate) struct SetCache(Option<Box<[Line; 1 << LINE_BITS]>>);

#[derive(Default)]
struct Line {
    change: Change,
    /// The change that was last made without being remembered.
    tried: u64,
}

/// `change` turns `old` into `new`. This holds `uses_left` shares in `new`, and in `old` one for
/// each use and one more.
#[derive(Default)]
struct Change {
    old: u64,
    change: u64,
    new: u64,
    uses_left: u64,
}

impl Drop for Change {
    fn drop(&mut self) {
        give_up(self.old, USES - self.uses_left + 1);
        if self.uses_left > 0 {
            give_up(self.new, self.uses_left);
        }
    }
}

impl SetCache {
    /// Lets go of every set.
    pub fn clear(&mut self) {
        self.0 = None;
    }
}
