//! A set of concurrent accesses, in which a thread finds its own without a lock.
//!
//! It is a table with an entry for each value of a slot's low bits, made large enough that no two
//! members collide. A freed table is only ever reused as another of its size, so one that is
//! freed under a reader can still be read; and under other bits, so that bits name one set for good.

use super::Word;
use super::word::{ADDRESS, POINTER, SLOT_SHIFT};
use crate::execution::Spin;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

const LEAST_ENTRIES: usize = 4;

/// The free tables, by the logarithm of their size.
static POOL: [Spin<Vec<Set>>; 15] = [const { Spin::new(Vec::new()) }; 15];

/// The bits of a set that are its entries' address, or are always 0.
const PLACE: u64 = (ADDRESS | Word::UNMATCHED) & !7;

/// [`POINTER`], the entries' address, and in the other bits how often the table has been reused.
/// Before the entries lie the count of shares and the mask of the index. Only the holder of the
/// only share changes them.
#[derive(Clone, Copy)]
pub(super) struct Set(u64);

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

    /// A set of `words`, whose slots differ. The caller has its only share.
    pub fn of(words: &[Word]) -> Self {
        let mut len = words.len().next_power_of_two().max(LEAST_ENTRIES);
        loop {
            let set = Self::empty(len);
            let place = |word: &Word| {
                let entry = set.entry(word.bits());
                let is_free = entry.load(Relaxed) == 0;
                entry.store(word.bits(), Release);
                is_free
            };
            if words.iter().all(place) {
                return set;
            }
            set.give_up(1);
            len *= 2;
        }
    }

    fn empty(len: usize) -> Self {
        let pooled = POOL[len.ilog2() as usize].lock().pop();
        let set = pooled.unwrap_or_else(|| {
            let header = [0, len as u64 - 1].into_iter();
            let table = header.chain(std::iter::repeat_n(0, len));
            let table = Vec::from_iter(table.map(AtomicU64::new)).leak();
            let entries = table.as_ptr().wrapping_add(2).expose_provenance() as u64;
            assert!(entries <= ADDRESS, "addresses have at most 48 bits");
            Self(POINTER | entries)
        });
        set.entries().iter().for_each(|it| it.store(0, Release));
        set.shares().store(1, Relaxed);
        set
    }

    /// The address that is `offset` bytes from the first entry.
    #[inline(always)]
    fn at(self, offset: i64) -> *const AtomicU64 {
        ((self.0 & PLACE) as i64 + offset) as usize as *const AtomicU64
    }

    #[inline(always)]
    fn mask(self) -> u64 {
        // SAFETY: it is the table's second element, and never changes.
        unsafe { *(self.at(-8) as *const u64) }
    }

    fn entries(self) -> &'static [AtomicU64] {
        // SAFETY: the table has that many entries, and is never deallocated.
        unsafe { std::slice::from_raw_parts(self.at(0), self.mask() as usize + 1) }
    }

    #[inline(always)]
    fn shares(self) -> &'static AtomicU64 {
        // SAFETY: the count is the table's first element.
        unsafe { &*self.at(-16) }
    }

    /// The entry for the slot of `bits`, which are an access or an epoch.
    #[inline(always)]
    pub fn entry(self, bits: u64) -> &'static AtomicU64 {
        let index = bits >> SLOT_SHIFT & self.mask();
        // SAFETY: the mask keeps the index within the table, which is never deallocated.
        unsafe { &*self.at((index << 3) as i64) }
    }

    pub fn words(self) -> impl Iterator<Item = Word> {
        let words = self.entries().iter();
        let words = words.map(|entry| Word::from_bits(entry.load(Relaxed)));
        words.filter(|word| !word.is_none())
    }

    /// Whether the caller's share is the only one.
    #[inline(always)]
    pub fn is_unshared(self) -> bool {
        self.shares().load(Acquire) == 1
    }

    /// Gives a holder of a share `count` more.
    pub fn share(self, count: u64) {
        self.shares().fetch_add(count, Relaxed);
    }

    /// Gives up `count` of the caller's shares.
    pub fn give_up(self, count: u64) {
        if self.shares().fetch_sub(count, AcqRel) == count {
            let pool = &POOL[self.entries().len().ilog2() as usize];
            pool.lock().extend(self.successor());
        }
    }

    /// The bits for the table's next use, unless it has had all 2^17.
    fn successor(self) -> Option<Self> {
        let uses = (self.0 | PLACE).checked_add(1)? & !PLACE;
        Some(Self(uses | self.0 & PLACE))
    }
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
        assert!(uses.iter().all(|it| it.at(0) == first.at(0)));
    }
}
