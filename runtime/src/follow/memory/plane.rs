//! Sparse tables with an item for each page of addresses.

use super::arena::{self, Arena};
use super::range::PAGE;
use crate::zeroed::Zeroed;
use parking_lot::Mutex;
use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::transmute;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

const ENTRIES: usize = 1 << 18;

/// Finds a page's items by the low bits of its number. They start as zeros, and are never freed.
pub(super) struct Plane<T>(Zeroed<Table>, PhantomData<T>);

// SAFETY: an entry's pointer is written once, before its end. The items are only shared.
unsafe impl<T: Sync> Sync for Plane<T> {}

/// An entry is an element of each array.
struct Table {
    /// The end of the page. 0 is that of the last, which no program has.
    ends: [AtomicUsize; ENTRIES],
    items: [UnsafeCell<*mut u8>; ENTRIES],
    /// The pages whose entry here was taken.
    overflow: AtomicPtr<Table>,
}

// In an unoptimised build, `&*` would check the pointer at every use.
#[expect(clippy::transmute_ptr_to_ref)]
impl<T> Plane<T> {
    /// # Safety
    /// All zeros must be a valid `T`.
    pub const unsafe fn new() -> Self {
        // SAFETY: zeros are an empty table.
        Self(unsafe { Zeroed::new() }, PhantomData)
    }

    /// The [`origin`](Self::origin) for `address`, unless that takes a search or `address` is not a
    /// multiple of `align`.
    #[inline(always)]
    pub fn at_hand(&self, address: usize, align: usize) -> Option<*const T> {
        let (table, entry) = (self.0.get(), address / PAGE % ENTRIES);
        let end = table.ends[entry].load(Acquire);
        if end.wrapping_sub(address).wrapping_sub(align) & !(PAGE - align) != 0 {
            return None;
        }
        // SAFETY: the end shows that the pointer has been written. The cell is transparent.
        Some(unsafe { *(&raw const table.items[entry] as *const *const T) })
    }

    /// The item for the page of `address`, if it has been used.
    #[inline(always)]
    pub fn find(&self, address: usize) -> Option<&T> {
        let item = match self.at_hand(address, 1) {
            Some(item) => item,
            None => self.0.get().search(address) as *const T,
        };
        // SAFETY: it is null, or points to an item, which stays for good.
        unsafe { transmute(item) }
    }

    /// The item for the page of `address`.
    #[inline(always)]
    pub fn get(&self, address: usize) -> &T {
        // SAFETY: it points to an item, which stays for good.
        unsafe { transmute(self.origin(address, 0)) }
    }

    /// Where the items for the page of `address` are counted from: those of an address lie `scale`
    /// times that address further on. A plane has one scale, and with 0 a page has one item.
    #[inline(always)]
    pub fn origin(&self, address: usize, scale: usize) -> *const T {
        match self.at_hand(address, 1) {
            Some(origin) => origin,
            None => self
                .0
                .get()
                .search_or_add(address, const { Layout::new::<T>() }, scale)
                as *const T,
        }
    }
}

impl Table {
    #[cold]
    fn search(&self, address: usize) -> *const u8 {
        let entry = address / PAGE % ENTRIES;
        match self.ends[entry].load(Acquire) {
            0 => null(),
            // SAFETY: the end shows that the pointer has been written.
            end if end == end_of_page(address) => unsafe { *self.items[entry].get() },
            _ => self.overflow().map_or(null(), |it| it.search(address)),
        }
    }

    #[cold]
    fn search_or_add(&self, address: usize, item: Layout, scale: usize) -> *const u8 {
        match self.search(address) {
            origin if origin.is_null() => self.add(address, item, scale),
            origin => origin,
        }
    }

    fn add(&self, address: usize, item: Layout, scale: usize) -> *const u8 {
        /// Page faults are slow, so there are several. Pages that share an entry share an arena,
        /// whose lock makes changes to that entry take turns.
        static ARENAS: [Mutex<Arena>; 8] = [const { Mutex::new(Arena::EMPTY) }; 8];
        let (entry, end, mut table) = (address / PAGE % ENTRIES, end_of_page(address), self);
        // Allocators give each thread a range of its own, whose start has many trailing zeros.
        let mut arena = ARENAS[((entry >> 14) ^ (entry >> 9)) % ARENAS.len()].lock();
        loop {
            // SAFETY: nobody reads the pointer of an entry with no end.
            unsafe {
                if table.ends[entry].load(Acquire) == 0 {
                    let items = arena.take(item.size().max(scale * PAGE), item.align());
                    *table.items[entry].get() =
                        items.wrapping_sub((address & !(PAGE - 1)).wrapping_mul(scale));
                    table.ends[entry].store(end, Release);
                }
                if table.ends[entry].load(Acquire) == end {
                    return *table.items[entry].get();
                }
            }
            if table.overflow().is_none() {
                // If another arena's holder comes first, only addresses are wasted.
                let new = arena::reserve(Layout::new::<Self>()).cast();
                let _ = (table.overflow).compare_exchange(null_mut(), new, Release, Acquire);
            }
            table = table.overflow().expect("it has been added");
        }
    }

    fn overflow(&self) -> Option<&Self> {
        // SAFETY: zeros are an empty table, and a table stays for good.
        unsafe { self.overflow.load(Acquire).as_ref() }
    }
}

fn end_of_page(address: usize) -> usize {
    (address | (PAGE - 1)).wrapping_add(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_that_share_an_entry_have_items_of_their_own() {
        // SAFETY: zero is a number.
        static PLANE: Plane<AtomicUsize> = unsafe { Plane::new() };
        let addresses = [0, 1, 2].map(|it| it * ENTRIES * PAGE + 8);
        for address in addresses {
            assert!(PLANE.find(address).is_none());
            assert_eq!(PLANE.get(address).swap(address, Release), 0);
        }
        let found = addresses.map(|it| PLANE.find(it + 1).map(|it| it.load(Acquire)));
        assert_eq!(found, addresses.map(Some));
        assert!(PLANE.at_hand(8, 8).is_some() && PLANE.at_hand(12, 8).is_none());
    }
}
