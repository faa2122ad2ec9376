//! The schedule's one kind of hash table.

use crate::hash::scatter;

/// Gives keys the numbers 0, 1, 2 and so on, in the order in which they first come, so that what is
/// known of each can be kept in a `Vec`. Unlike a `HashMap`, it is compiled once, and is cheap in
/// an unoptimised build.
#[derive(Default)]
pub(super) struct Numbering {
    /// Open addressing, at most half full. Each has a key and its number plus one, or is zero.
    slots: Box<[(u64, usize)]>,
    count: usize,
}

/// A hash of two numbers, which depends on their order.
#[inline(always)]
pub(super) fn mix(a: u64, b: u64) -> u64 {
    scatter(a.rotate_left(23) ^ b)
}

impl Numbering {
    /// The slot that has `key`, or else the free one that would.
    #[inline(always)]
    fn slot(&self, key: u64) -> usize {
        let mask = self.slots.len() - 1;
        let mut index = (scatter(key ^ key >> 32) >> 32) as usize & mask;
        while self.slots[index].1 != 0 && self.slots[index].0 != key {
            index = (index + 1) & mask;
        }
        index
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn contains(&self, key: u64) -> bool {
        self.count > 0 && self.slots[self.slot(key)].1 != 0
    }

    /// The number of `key`. That of a new one is what [`count`](Self::count) was.
    pub fn number(&mut self, key: u64) -> usize {
        if 2 * self.count >= self.slots.len() {
            self.grow();
        }
        let slot = &mut self.slots[self.slot(key)];
        if slot.1 == 0 {
            self.count += 1;
            *slot = (key, self.count);
        }
        slot.1 - 1
    }

    #[cold]
    fn grow(&mut self) {
        let slots = vec![(0, 0); (4 * self.count).max(16)].into();
        for (key, number) in std::mem::replace(&mut self.slots, slots) {
            if number != 0 {
                self.slots[self.slot(key)] = (key, number);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_keep_their_numbers_as_it_grows() {
        let (mut numbering, key) = (Numbering::default(), |it: usize| {
            (it as u64) << (it % 3 * 24)
        });
        for count in 0..1000 {
            assert!(!numbering.contains(key(count)));
            assert_eq!(numbering.number(key(count)), count);
            assert!(numbering.contains(key(count / 2)));
            assert_eq!(numbering.number(key(count / 2)), count / 2);
        }
    }
}
