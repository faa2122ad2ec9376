//! The claims: which variable an address belongs to, as far as is known.
//!
//! A claim is kept at its first granule. Claims may nest, and the innermost counts. Threads that
//! change the claims of one granule at once would be racing for its memory, so there is no lock.

use super::granules::{PAGE, mark, marked, mask};
use super::plane::Plane;
use super::range::{GRANULE, Range};
use crate::follow::at::At;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

/// How memory came to be claimed, which says how its end is noticed and what the token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenure {
    /// A pointer was made from a reference, in the token's epoch. The end is not noticed.
    Borrowed,
    /// It is the buffer of a `Box` or a `Vec` in claimed memory, which the token identifies.
    Held,
    /// A static, which has no end.
    Static,
    /// The program frees it by hand. The token is the word of the allocation.
    Manual,
    /// A cell's value, which the token identifies. The cell gives it up when dropped.
    Cell,
    /// A pointer was made from a reference to this part of another claim, which is not
    /// [`Borrowed`](Self::Borrowed). It ends with that, and has its token.
    Lent,
}

const TENURES: [Tenure; 6] = {
    use Tenure::*;
    [Borrowed, Held, Static, Manual, Cell, Lent]
};

#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub range: Range,
    pub tenure: Tenure,
    pub token: u64,
    pub at: &'static At,
}

struct Record {
    /// The bytes from the granule's start to the claim's end, above three bits of tenure; or 0.
    extent: AtomicU64,
    token: AtomicU64,
    at: AtomicPtr<At>,
}

struct Page {
    /// The granules that may have a record.
    starts: AtomicU64,
    /// The start of the latest claim that reached into this page from an earlier one.
    reaching: AtomicUsize,
}

// SAFETY: zeros are no record.
static RECORDS: Plane<Record> = unsafe { Plane::new() };
// SAFETY: zeros are an empty page.
static PAGES: Plane<Page> = unsafe { Plane::new() };

impl Claim {
    /// The claim that starts in the granule of `address`. Its start is that of the granule.
    #[inline(always)]
    pub fn starting_at(address: usize) -> Option<Self> {
        let record = RECORDS.find(address / GRANULE)?;
        let (extent, start) = (record.extent.load(Acquire), address / GRANULE * GRANULE);
        (extent != 0).then(|| Self {
            range: Range {
                start,
                end: start + (extent >> 3) as usize,
            },
            tenure: TENURES[extent as usize & 7],
            token: record.token.load(Relaxed),
            // SAFETY: a `&'static At` is stored before any extent, and nothing else ever is.
            at: unsafe { &*record.at.load(Relaxed) },
        })
    }

    /// The innermost claim that covers `address`.
    pub fn covering(address: usize) -> Option<Self> {
        const DEEPEST_NESTING: usize = 6;
        let covers = |start| Self::starting_at(start).filter(|claim| address < claim.range.end);
        let mut last = address;
        for _ in 0..DEEPEST_NESTING {
            let (page, start) = (PAGES.find(last / PAGE)?, last / PAGE * PAGE);
            let mut starts = page.starts.load(Acquire)
                & mask(Range {
                    start,
                    end: last + 1,
                });
            while let Some(bit) = starts.checked_ilog2() {
                match covers(start + bit as usize * GRANULE) {
                    None => starts ^= 1 << bit,
                    found => return found,
                }
            }
            last = Some(page.reaching.load(Acquire)).filter(|&it| it != 0)?;
        }
        None
    }

    /// The claim that starts before this one and holds it.
    pub fn outer(self) -> Option<Self> {
        Self::covering(self.range.start - 1).filter(|it| it.range.contains(self.range))
    }

    /// The claims that start in the granules of `range`, in order.
    pub fn all_in(range: Range) -> impl Iterator<Item = Self> {
        let starts = range.pieces(PAGE).flat_map(|page| {
            let starts = PAGES
                .find(page.start / PAGE)
                .map_or(0, |it| it.starts.load(Acquire));
            marked(page.start, starts & mask(page))
        });
        starts.filter_map(Self::starting_at)
    }

    pub fn record(self) {
        let Range { start, end } = self.range;
        let record = RECORDS.get(start / GRANULE);
        record.token.store(self.token, Relaxed);
        record
            .at
            .store(std::ptr::from_ref(self.at).cast_mut(), Relaxed);
        let extent = (end - start / GRANULE * GRANULE) as u64;
        record
            .extent
            .store(extent << 3 | self.tenure as u64, Release);
        mark(&PAGES.get(start / PAGE).starts, start);
    }

    /// Makes it the claim that is found from the pages that start in `part` of it.
    pub fn reach(self, part: Range) {
        for page in part.start.max(self.range.start + 1).div_ceil(PAGE)..part.end.div_ceil(PAGE) {
            PAGES.get(page).reaching.store(self.range.start, Release);
        }
    }

    pub fn dissolve(self) {
        RECORDS
            .get(self.range.start / GRANULE)
            .extent
            .store(0, Release);
    }
}
