//! Memory for the planes, which the program's own allocator is not to see.

use super::range::PAGE;
use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};

/// The bytes that are reserved at a time. An allocator might clear fewer, and so commit them.
const REGION: usize = 64 << 20;
/// Pieces for different threads' pages should not share a cache line.
const CACHE_LINE: usize = 64;

/// What is left of the latest region.
pub(super) struct Arena {
    next: usize,
    end: usize,
}

impl Arena {
    pub const EMPTY: Self = Self { next: 0, end: 0 };

    /// Zeros that are never freed, of a `size` that is far smaller than a region's.
    pub fn take(&mut self, size: usize, align: usize) -> *mut u8 {
        let align = size.min(CACHE_LINE).next_power_of_two().max(align);
        if self.end - self.next < size + align {
            self.next = reserve(Layout::new::<[u8; REGION]>()).expose_provenance();
            self.end = self.next + REGION;
        }
        let start = self.next.next_multiple_of(align);
        self.next = start + size;
        // A history is read before it is written. If that mapped the system's page of zeros, the
        // write would have to interrupt every processor to replace it.
        let mut address = start;
        while address < self.next {
            // SAFETY: it lies in the piece, which nobody else has yet.
            unsafe { std::ptr::with_exposed_provenance_mut::<u8>(address).write_volatile(0) };
            address = (address | (PAGE - 1)) + 1;
        }
        std::ptr::with_exposed_provenance_mut(start)
    }
}

/// Zeros that are never freed. The system commits each page when it is first written.
pub(super) fn reserve(layout: Layout) -> *mut u8 {
    // SAFETY: the layout is not empty.
    let start = unsafe { System.alloc_zeroed(layout) };
    if start.is_null() {
        handle_alloc_error(layout);
    }
    start
}
