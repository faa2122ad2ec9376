//! The claims: which variable an address belongs to, as far as is known.
//!
//! A claim is kept at its first granule. Claims may nest, and the innermost counts. Threads that
//! change the claims of one granule at once would be racing for its memory, so there is no lock.

use super::plane::Plane;
use super::range::{GRANULE, GRANULES_PER_PAGE, LINE, PAGE, Range, number};
use super::sorts::Sort;
use crate::execution::Current;
use crate::follow::at::At;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU64, AtomicUsize};

/// How memory came to be claimed, which says how its end is noticed and what the token is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenure {
    /// A pointer was made from a reference, in the token's epoch. The end is not noticed.
    Borrowed,
    /// It is the buffer of a `Box` or a `Vec` in claimed memory, which the token identifies.
    Held,
    /// A static, which has no end. The token is its address, as another may share its granule.
    Static,
    /// The program frees it by hand. The token is 0 until it is [`identified`](Claim::identified).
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

/// A granule's *head* is one of these, or else the number of the [`Sort`] of a claim that is
/// [`Tenure::Manual`] and has no token. Those are the most numerous, and need no record.
const NO_CLAIM: u8 = 0;
const RECORDED: u8 = 1;
const _: () = assert!(RECORDED < Sort::FIRST);

struct Page {
    heads: [AtomicU8; GRANULES_PER_PAGE],
    /// For each line, a bit for each granule that may have a claim.
    starts: [AtomicU64; PAGE / LINE],
}

// SAFETY: zeros are no claims.
static PAGES: Plane<Page> = unsafe { Plane::new() };
// SAFETY: zeros are no records.
static RECORDS: Plane<[Record; GRANULES_PER_PAGE]> = unsafe { Plane::new() };
/// The start of the latest claim that reached into a page from an earlier one.
// SAFETY: zero is a number.
static REACHING: Plane<AtomicUsize> = unsafe { Plane::new() };

impl Page {
    #[inline(always)]
    fn head(&self, address: usize) -> &AtomicU8 {
        &self.heads[number(address)]
    }

    #[inline(always)]
    fn starts(&self, address: usize) -> &AtomicU64 {
        &self.starts[address % PAGE / LINE]
    }

    #[inline(always)]
    fn set_head(&self, address: usize, head: u8) {
        self.head(address).store(head, Release);
        let (starts, bit) = (self.starts(address), 1 << (address % LINE / GRANULE));
        if starts.load(Acquire) & bit == 0 {
            starts.fetch_or(bit, Release);
        }
    }

    /// The claim that starts in the granule at `start`.
    #[inline(always)]
    fn claim(&self, start: usize) -> Option<Claim> {
        match self.head(start).load(Acquire) {
            NO_CLAIM => None,
            RECORDED => record_at(start).claim(start),
            sort => {
                let Sort { at, len } = Sort::numbered(sort);
                Some(Claim::manual(
                    Range {
                        start,
                        end: start + len,
                    },
                    at,
                ))
            }
        }
    }

    #[inline(always)]
    fn dissolve(&self, start: usize) {
        let head = self.head(start);
        if head.load(Acquire) == RECORDED {
            record_at(start).extent.store(0, Release);
        }
        head.store(NO_CLAIM, Release);
    }

    /// The last claim that starts in this page, not after `last`, and goes on past `address`.
    fn last_covering(&self, last: usize, address: usize) -> Option<Claim> {
        let (mut line, mut mask) = (last & !(LINE - 1), !0 >> (63 - last % LINE / GRANULE));
        loop {
            let mut starts = self.starts(line).load(Acquire) & mask;
            while starts != 0 {
                let bit = 63 - starts.leading_zeros() as usize;
                match self.claim(line + bit * GRANULE) {
                    Some(claim) if address < claim.range.end => return Some(claim),
                    _ => starts ^= 1 << bit,
                }
            }
            if line & (PAGE - 1) == 0 {
                return None;
            }
            (line, mask) = (line - LINE, !0);
        }
    }
}

/// The first granule of `range` at which a claim starts, with its page.
#[inline(always)]
fn first_start(mut range: Range) -> Option<(&'static Page, usize)> {
    while range.start < range.end {
        let Some(page) = PAGES.find(range.start) else {
            range.start = range.first(PAGE).end;
            continue;
        };
        let (mut start, end) = (range.start & !(GRANULE - 1), range.first(LINE).end);
        if page.starts(start).load(Acquire) != 0 {
            while start < end {
                if page.head(start).load(Acquire) != NO_CLAIM {
                    return Some((page, start));
                }
                start += GRANULE;
            }
        }
        range.start = end;
    }
    None
}

#[inline(always)]
fn record_at(address: usize) -> &'static Record {
    &RECORDS.get(address)[number(address)]
}

impl Record {
    #[inline(always)]
    fn claim(&self, start: usize) -> Option<Claim> {
        match self.extent.load(Acquire) {
            0 => None,
            extent => Some(Claim {
                range: Range {
                    start,
                    end: start + (extent >> 3) as usize,
                },
                tenure: TENURES[extent as usize & 7],
                token: self.token.load(Acquire),
                // SAFETY: a `&'static At` is stored before any extent, and nothing else ever is.
                at: unsafe { &*self.at.load(Relaxed) },
            }),
        }
    }
}

impl Claim {
    #[inline(always)]
    pub fn manual(range: Range, at: &'static At) -> Self {
        Self {
            range,
            tenure: Tenure::Manual,
            token: 0,
            at,
        }
    }

    /// The claim that starts in the granule of `address`. Its start is that of the granule.
    #[inline(always)]
    pub fn starting_at(address: usize) -> Option<Self> {
        match PAGES.find(address) {
            Some(page) => page.claim(address & !(GRANULE - 1)),
            None => None,
        }
    }

    /// Whether the claim of the cell that has this `token` starts in the granule of `address`.
    #[inline(always)]
    pub fn is_cell_at(address: usize, token: u64) -> bool {
        let Some(records) = RECORDS.find(address) else {
            return false;
        };
        let record = &records[number(address)];
        record.extent.load(Acquire) & 7 == Tenure::Cell as u64
            && record.token.load(Acquire) == token
    }

    /// The innermost claim that covers `address`.
    pub fn covering(address: usize) -> Option<Self> {
        const DEEPEST_NESTING: usize = 6;
        let mut last = address;
        for _ in 0..DEEPEST_NESTING {
            if let Some(page) = PAGES.find(last)
                && let Some(claim) = page.last_covering(last, address)
            {
                return Some(claim);
            }
            last = Some(REACHING.find(last)?.load(Acquire)).filter(|&it| it != 0)?;
        }
        None
    }

    /// The claim that starts before this one and holds it.
    pub fn outer(self) -> Option<Self> {
        Self::covering(self.range.start - 1).filter(|it| it.range.contains(self.range))
    }

    /// The first claim that starts in a granule of `range`.
    pub fn first_in(mut range: Range) -> Option<Self> {
        while let Some((page, start)) = first_start(range) {
            match page.claim(start) {
                None => range.start = start + GRANULE,
                found => return found,
            }
        }
        None
    }

    /// Dissolves the claims that start in the granules of `range`.
    pub fn dissolve_in(mut range: Range) {
        while let Some((page, start)) = first_start(range) {
            page.dissolve(start);
            range.start = start + GRANULE;
        }
    }

    /// Dissolves the claims in a [small](Range::is_small) range, and if there is a `sort`, records
    /// one of that. It says false, having perhaps dissolved some, if any of them has a record.
    #[inline(always)]
    pub fn replace_small(range: Range, sort: Option<u8>) -> bool {
        let page = PAGES.get(range.start);
        let (mut index, last) = (number(range.start), number(range.end - 1));
        while index <= last {
            match page.heads[index].load(Acquire) {
                NO_CLAIM => {}
                RECORDED => return false,
                _ => page.heads[index].store(NO_CLAIM, Release),
            }
            index += 1;
        }
        if let Some(sort) = sort {
            page.set_head(range.start, sort);
        }
        true
    }

    /// The same claim, with a token that tells it from all others that its address has had.
    pub fn identified(self) -> Self {
        static IDENTIFYING: Mutex<()> = Mutex::new(());
        if self.tenure != Tenure::Manual || self.token != 0 {
            return self;
        }
        let _one_at_a_time = IDENTIFYING.lock();
        match Self::starting_at(self.range.start) {
            Some(claim) if claim.tenure == Tenure::Manual && claim.token == 0 => {
                let token = Current::get().unique();
                let claim = Self { token, ..claim };
                claim.record();
                claim
            }
            claim => claim.unwrap_or(self),
        }
    }

    /// Records a new claim of manual memory, at whose first granule there is no other.
    pub fn record_as(self, sort: Option<u8>) {
        match sort {
            Some(sort) => PAGES.get(self.range.start).set_head(self.range.start, sort),
            None => self.record(),
        }
    }

    pub fn record(self) {
        let Range { start, end } = self.range;
        let (record, extent) = (record_at(start), (end - (start & !(GRANULE - 1))) as u64);
        record.token.store(self.token, Release);
        record.at.store(self.at as *const At as *mut At, Relaxed);
        (record.extent).store(extent << 3 | self.tenure as u64, Release);
        PAGES.get(start).set_head(start, RECORDED);
    }

    /// Makes it the claim that is found from the pages that start in `part` of it.
    #[inline(always)]
    pub fn reach(self, part: Range) {
        let before = if part.start > self.range.start {
            part.start - 1
        } else {
            self.range.start
        };
        let mut page = (before | (PAGE - 1)) + 1;
        while page < part.end {
            REACHING.get(page).store(self.range.start, Release);
            page += PAGE;
        }
    }

    pub fn dissolve(self) {
        PAGES.get(self.range.start).dissolve(self.range.start);
    }
}
