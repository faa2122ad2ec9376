//! Which locks have been waited for under which, and the cycles among them.
//!
//! A cycle could deadlock if all its threads can be there at once: no two of them hold one lock in
//! modes that exclude each other. That is what lets a common lock make an inversion safe.

use crate::execution::Held;
use crate::shadow::Word;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A thread that held some locks and was ready to wait for another.
pub(super) struct Nesting {
    /// Sorted by lock.
    pub held: Vec<Held>,
    pub wanted: Held,
    /// Whether it would pass a waiting writer.
    pub barges: bool,
    pub mark: Word,
}

impl Nesting {
    #[inline]
    fn hold_on(&self, lock: u64) -> Option<Held> {
        let index = self.held.binary_search_by_key(&lock, |it| it.lock).ok()?;
        Some(self.held[index])
    }

    #[inline]
    fn excludes(&self, other: &Self) -> bool {
        let clashes = |ours: &Held| {
            let theirs = other.hold_on(ours.lock);
            theirs.is_some_and(|theirs| theirs.mode.excludes(ours.mode))
        };
        self.held.iter().any(clashes)
    }

    /// All that decides which cycles it can be in.
    #[inline]
    fn key(&self) -> Vec<u64> {
        let holds = self.held.iter().chain([&self.wanted]);
        let numbers = holds.flat_map(|it| [it.lock, it.mode as u64]);
        numbers.chain([self.barges.into()]).collect()
    }
}

/// Each nesting with its hold on the lock that the next one wants.
pub(super) type Cycle<'a> = Vec<(&'a Nesting, Held)>;

#[derive(Default)]
pub(super) struct Graph {
    known: FxHashSet<Vec<u64>>,
    /// By the lock that they want.
    nestings: FxHashMap<u64, Vec<Nesting>>,
    /// Every held lock ranks above the wanted one, which shows at little cost that there is no
    /// cycle. Once there is one, harmless or not, no ranks can do that.
    ranks: FxHashMap<u64, i64>,
    has_cycle: bool,
    /// The locks that a thread was ready to wait for exclusively, holding up their readers.
    written: FxHashSet<u64>,
}

impl Graph {
    /// Returns a cycle that the nesting closes.
    #[inline]
    pub fn add(&mut self, nesting: Nesting) -> Option<Cycle<'_>> {
        if !self.known.insert(nesting.key()) {
            return None;
        }
        self.has_cycle = self.has_cycle || !self.rank(&nesting);
        let lock = nesting.wanted.lock;
        self.nestings.entry(lock).or_default().push(nesting);
        self.cycle_from(self.nestings[&lock].last()?)
    }

    /// Notes that `lock` has a writer, and says whether that is news.
    #[inline]
    pub fn add_writer(&mut self, lock: u64) -> bool {
        self.written.insert(lock)
    }

    /// Any cycle in which `lock` is wanted.
    #[inline]
    pub fn cycle_through(&self, lock: u64) -> Option<Cycle<'_>> {
        let mut nestings = self.nestings.get(&lock)?.iter();
        nestings.find_map(|nesting| self.cycle_from(nesting))
    }

    /// Raises the held locks above the wanted one, and says whether that was possible.
    #[inline]
    fn rank(&mut self, new: &Nesting) -> bool {
        let Self {
            ranks, nestings, ..
        } = self;
        let lowest = new.held.iter().filter_map(|it| ranks.get(&it.lock)).min();
        let below = lowest.map_or(0, |lowest| lowest - 1);
        ranks.entry(new.wanted.lock).or_insert(below);
        // In the order of their old ranks, each lock has to be passed on only once.
        let (mut raised, mut seen) = (BinaryHeap::new(), FxHashSet::default());
        let mut next = std::slice::from_ref(new);
        loop {
            for nesting in next {
                let least = ranks[&nesting.wanted.lock] + 1;
                for held in &nesting.held {
                    let rank = ranks.entry(held.lock).or_insert(least);
                    if *rank < least && seen.insert(held.lock) {
                        raised.push(Reverse((*rank, held.lock)));
                    }
                    *rank = least.max(*rank);
                }
            }
            match raised.pop() {
                None => return true,
                Some(Reverse((_, lock))) if lock == new.wanted.lock => return false,
                Some(Reverse((_, lock))) => next = nestings.get(&lock).map_or(&[], Vec::as_slice),
            }
        }
    }

    #[inline]
    fn blocks(&self, hold: Held, waiter: &Nesting) -> bool {
        hold.mode.excludes(waiter.wanted.mode)
            || (!waiter.barges && self.written.contains(&hold.lock))
    }

    /// A shortest cycle through `start`, found by following who could wait for whom.
    #[inline]
    fn cycle_from<'a>(&'a self, start: &'a Nesting) -> Option<Cycle<'a>> {
        if !self.has_cycle {
            return None;
        }
        // Each with the index of the one that it waits for, and that one's hold.
        let mut reached: Vec<(&Nesting, Option<(usize, Held)>)> = vec![(start, None)];
        let mut seen = FxHashSet::from_iter([std::ptr::from_ref(start)]);
        let mut index = 0;
        while let Some(&(holder, _)) = reached.get(index) {
            let mut path = Vec::new();
            let mut link = reached[index].1;
            while let Some((before, hold)) = link {
                path.insert(0, (reached[before].0, hold));
                link = reached[before].1;
            }
            let closing = holder.hold_on(start.wanted.lock);
            if let Some(hold) = closing.filter(|&hold| self.blocks(hold, start)) {
                path.push((holder, hold));
                return Some(path);
            }
            for &hold in &holder.held {
                for waiter in self.nestings.get(&hold.lock).into_iter().flatten() {
                    if self.blocks(hold, waiter)
                        && !waiter.excludes(holder)
                        && !path.iter().any(|(other, _)| waiter.excludes(other))
                        && seen.insert(waiter)
                    {
                        reached.push((waiter, Some((index, hold))));
                    }
                }
            }
            index += 1;
        }
        None
    }
}
