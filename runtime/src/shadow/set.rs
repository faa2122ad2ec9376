//! A set of concurrent accesses, in which a thread finds its own without a lock.
//!
//! It is a table with an entry for each value of a slot's low bits, made large enough that no two
//! members collide. A freed table is only ever reused as another of its shape, so one that is
//! freed under a reader can still be read; and under other bits, so that bits name one set for good.
//!
//! A *spread* set is for a variable that threads keep reading in new epochs. Each entry has a
//! cache line, and is a lock under which its thread [renews](Set::renew) it, perhaps by its bias.

use super::Word;
use super::word::{ADDRESS, POINTER, SLOT_SHIFT};
use crate::execution::{Backoff, Current, SKIPS_LOCKS, Spin, VARIABLES, keep_owner_out, spend};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicI32, AtomicU64};

const LEAST_ENTRIES: usize = 4;

/// The bytes from one entry to the next.
const PACKED: u32 = 8;
const SPREAD: u32 = 64;

/// The entries that the process may still allocate for spread sets: 4 MiB at first.
static SPREAD_BUDGET: AtomicI32 = AtomicI32::new(1 << 16);

/// The bits of a set that are its header's address, or are always 0.
const PLACE: u64 = (ADDRESS | Word::UNMATCHED) & !7;

/// [`POINTER`], the address of a table's [`Shape`], and in the other bits how often the table has
/// been reused. The count of shares lies before that, and the entries after it. Only the holder of
/// the only share changes them, and a spread set never has another.
#[derive(Clone, Copy)]
pub(super) struct Set(u64);

#[derive(Clone, Copy)]
#[repr(C)]
struct Shape {
    mask: u32,
    stride: u32,
}

impl Shape {
    /// The free tables of this shape.
    fn pool(self) -> &'static Spin<Vec<Set>> {
        static POOLS: [[Spin<Vec<Set>>; 15]; 2] =
            [const { [const { Spin::new(Vec::new()) }; _] }; _];
        &POOLS[usize::from(self.stride == SPREAD)][self.mask.count_ones() as usize]
    }

    /// A table that nobody has a share in, unless it would exceed the budget.
    fn table(self) -> Option<Set> {
        if let Some(set) = self.pool().lock().pop() {
            return Some(set);
        }
        let len = self.mask + 1;
        if self.stride == SPREAD && !spend(&SPREAD_BUDGET, len as i32) {
            return None;
        }
        let table = vec![0u64; 2 + (len * self.stride / 8) as usize].leak();
        let header = table.as_mut_ptr().wrapping_add(1);
        // SAFETY: that element is there, and has a shape's size.
        unsafe { header.cast::<Self>().write(self) };
        let address = header.expose_provenance() as u64;
        assert!(address <= ADDRESS, "addresses have at most 48 bits");
        Some(Set(POINTER | address))
    }
}

impl Set {
    /// # Safety
    /// If `bits` are marked as a pointer, they came from [`bits`](Self::bits).
    #[inline(always)]
    pub unsafe fn from_bits(bits: u64) -> Option<Self> {
        if bits & POINTER != 0 {
            Some(Self(bits))
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0
    }

    /// A set of `words`, whose slots differ. The caller has its only share. It is spread if it
    /// `is_hot` and the budget allows.
    pub fn of(words: &[Word], is_hot: bool) -> Self {
        let mut shape = Shape {
            mask: words.len().next_power_of_two().max(LEAST_ENTRIES) as u32 - 1,
            stride: if is_hot { SPREAD } else { PACKED },
        };
        loop {
            let Some(set) = shape.table() else {
                shape.stride = PACKED;
                continue;
            };
            set.shares().store(1, Relaxed);
            for index in 0..=shape.mask {
                set.put(set.at(index), Word::NONE);
            }
            let place = |word: &Word| set.put(set.entry(word.bits()), *word).is_none();
            if words.iter().all(place) {
                return set;
            }
            set.give_up(1);
            shape.mask = 2 * shape.mask + 1;
        }
    }

    #[inline(always)]
    fn shape(self) -> Shape {
        // SAFETY: it never changes, and the table is never deallocated.
        unsafe { *((self.0 & PLACE) as usize as *const Shape) }
    }

    #[inline(always)]
    fn shares(self) -> &'static AtomicU64 {
        // SAFETY: the count is the table's first element.
        unsafe { &*(((self.0 & PLACE) - 8) as usize as *const AtomicU64) }
    }

    #[inline(always)]
    fn at(self, index: u32) -> &'static AtomicU64 {
        let Shape { mask, stride } = self.shape();
        let offset = ((index & mask) + 1) * stride;
        // SAFETY: the mask keeps the index within the table.
        unsafe { &*(((self.0 & PLACE) + offset as u64) as usize as *const AtomicU64) }
    }

    /// The entry for the slot of `bits`, which are an access or an epoch.
    #[inline(always)]
    pub fn entry(self, bits: u64) -> &'static AtomicU64 {
        self.at((bits >> SLOT_SHIFT) as u32)
    }

    #[inline(always)]
    pub fn is_spread(self) -> bool {
        self.shape().stride == SPREAD
    }

    /// What `entry` holds, once no thread has its lock.
    #[inline(always)]
    fn peek(entry: &AtomicU64) -> Word {
        let mut backoff = Backoff::new();
        loop {
            match entry.load(SeqCst) {
                Word::BUSY => backoff.wait(),
                bits => return Word::from_bits(bits),
            }
        }
    }

    /// What one of the set's entries holds. The caller has locked the set's home, so that stays.
    #[inline(always)]
    pub fn get(self, entry: &AtomicU64) -> Word {
        let word = Self::peek(entry);
        if !SKIPS_LOCKS || !self.is_spread() || word.is_none() {
            return word;
        }
        keep_owner_out::<VARIABLES>(entry, word.bits());
        Self::peek(entry)
    }

    /// Stores `word` in one of the set's entries, and returns what was there. No thread is in it by
    /// its bias.
    #[inline(always)]
    pub fn put(self, entry: &AtomicU64, word: Word) -> Word {
        loop {
            let old = Self::peek(entry);
            if !self.is_spread() {
                entry.store(word.bits(), Release);
                return old;
            } else if old == word || replace(entry, old.bits(), word.bits()) {
                return old;
            }
        }
    }

    /// Replaces the running thread's access `old` by `word`, if this spread set is still in `home`.
    /// Says whether it did.
    ///
    /// The caller needs no share. Whoever takes the set out of `home` looks at its entries next,
    /// so either that waits for this one, or this sees that it has been taken.
    #[inline(always)]
    pub fn renew(self, thread: &mut Current, old: Word, word: Word, home: &AtomicU64) -> bool {
        let entry = self.entry(word.bits());
        if SKIPS_LOCKS && let Some(exit) = thread.enter_biased::<VARIABLES>(entry) {
            // The entry may have been given to another thread while the home was locked.
            let is_home = home.load(Acquire) == self.0 && entry.load(Relaxed) == old.bits();
            if is_home {
                entry.store(word.bits(), Relaxed);
            }
            exit.store(0, Release);
            return is_home;
        } else if !replace(entry, old.bits(), Word::BUSY) {
            return false;
        }
        let is_home = home.load(SeqCst) == self.0;
        entry.store(if is_home { word } else { old }.bits(), Release);
        if SKIPS_LOCKS {
            thread.note_use::<VARIABLES>(old.bits());
        }
        is_home
    }

    /// The access in the slot of `word`, if there is one.
    #[inline(always)]
    pub fn earlier(self, word: Word) -> Option<Word> {
        match self.entry(word.bits()).load(Relaxed) {
            old if old != 0 && Word::same_owner(old, word.bits()) => Some(Word::from_bits(old)),
            _ => None,
        }
    }

    /// Waits for the threads that are renewing their entries. The caller has locked the set's home.
    pub fn await_renewals(self) {
        if self.is_spread() {
            (0..=self.shape().mask).for_each(|index| _ = self.get(self.at(index)));
        }
    }

    pub fn words(self) -> impl Iterator<Item = Word> {
        let words = (0..self.shape().mask + 1).map(move |index| self.get(self.at(index)));
        words.filter(|word| !word.is_none())
    }

    /// Whether the caller's share is the only one.
    #[inline(always)]
    pub fn is_unshared(self) -> bool {
        self.shares().load(Acquire) == 1
    }

    /// Gives a holder of a share `count` more.
    pub fn share(self, count: u64) {
        debug_assert!(!self.is_spread());
        self.shares().fetch_add(count, Relaxed);
    }

    /// Gives up `count` of the caller's shares.
    pub fn give_up(self, count: u64) {
        if self.shares().fetch_sub(count, AcqRel) == count {
            self.shape().pool().lock().extend(self.successor());
        }
    }

    /// The bits for the table's next use, unless it has had all 2^17.
    fn successor(self) -> Option<Self> {
        let uses = (self.0 | PLACE).checked_add(1)? & !PLACE;
        Some(Self(uses | self.0 & PLACE))
    }
}

#[inline(always)]
fn replace(entry: &AtomicU64, old: u64, new: u64) -> bool {
    matches!(entry.compare_exchange(old, new, SeqCst, Relaxed), Ok(_old))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_never_has_the_same_bits_twice() {
        let first = Set(POINTER | 0x7f12_3456_7890);
        let uses = Vec::from_iter(std::iter::successors(Some(first), |it| it.successor()));
        assert_eq!(uses.len(), 1 << 17);
        assert!(uses.is_sorted_by(|a, b| a.0 < b.0));
        assert!(uses.iter().all(|it| it.0 & PLACE == first.0 & PLACE));
    }
}
