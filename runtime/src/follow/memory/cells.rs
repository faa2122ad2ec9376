//! Cells whose history is *spread* over the addresses of their value, because parts of that are
//! used by themselves, or a pointer to it is kept.

use super::access::{await_wide_reads, check_access};
use super::claims::{Claim, Tenure};
use super::granules::{self, Piece};
use super::lives;
use super::range::{GRANULE, Range};
use crate::execution::{Current, Spin};
use crate::follow::at::At;
use crate::shadow::{Access, Extension, Shadow};

// A cell's claim starts one granule before its value, where no box or outer cell can start.
const _: () = assert!(size_of::<Shadow>() >= 2 * GRANULE && align_of::<Shadow>() >= GRANULE);

struct Spread {
    /// That of its claim, which no other cell ever has.
    token: u64,
    /// From the cell's shadow to its value.
    offset: usize,
    len: usize,
    at: &'static At,
    /// Where the value was last seen. A cell may move, and its history does not: whoever moves it
    /// is ordered after all its accesses.
    start: Spin<usize>,
}

/// Spreads the history `shadow` of a cell over its `value`, unless that has been done.
#[inline(never)]
pub(crate) fn spread(shadow: &Shadow, value: Range, at: &'static At) {
    if value.is_empty() {
        return;
    }
    let extension = match shadow.extension() {
        Some(extension) => extension,
        None => extend(shadow, value, at),
    };
    Spread::of(extension).follow(value.start);
}

/// Whether [`spread`] has nothing left to do.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn is_spread(shadow: &Shadow, value: usize) -> bool {
    match shadow.extension() {
        Some(extension) => Spread::of(extension).is_claimed_at(value),
        None => false,
    }
}

#[cold]
fn extend<'a>(shadow: &'a Shadow, value: Range, at: &'static At) -> &'a dyn Extension {
    let token = Current::get().unique();
    shadow.extend(|history| {
        let spread = Box::new(Spread {
            token,
            offset: value.start - shadow.address(),
            len: value.len(),
            at,
            start: Spin::new(value.start),
        });
        spread.claim(value.start);
        granules::fill(value, &history);
        spread
    })
}

impl Spread {
    #[inline(always)]
    fn of(extension: &dyn Extension) -> &Self {
        // SAFETY: this module makes the only kind of extension.
        unsafe { &*(extension as *const dyn Extension as *const Self) }
    }

    #[inline(always)]
    fn is_claimed_at(&self, start: usize) -> bool {
        Claim::is_cell_at(start - GRANULE, self.token)
    }

    /// The range of its claim, if its value is at `start`.
    fn claimed(&self, start: usize) -> Range {
        Range {
            start: start - GRANULE,
            end: start + self.len,
        }
    }

    fn claim(&self, start: usize) {
        let range = self.claimed(start);
        let (claim, value) = (
            Claim {
                range,
                tenure: Tenure::Cell,
                token: self.token,
                at: self.at,
            },
            range.from(start),
        );
        Claim { token: 0, ..claim }.record();
        // From here on reads of what holds the cell skip its value. Those that did not are undone.
        if Piece::at(range.start).become_cell() {
            await_wide_reads();
        }
        lives::begin_within(claim, value);
    }

    /// Claims the value's memory at `start`, if the cell has moved there.
    #[inline(always)]
    fn follow(&self, start: usize) {
        if !self.is_claimed_at(start) {
            self.move_to(start);
        }
    }

    #[cold]
    fn move_to(&self, start: usize) {
        let mut known = self.start.lock();
        if !self.is_claimed_at(start) {
            self.give_up(std::mem::replace(&mut known, start));
            self.claim(start);
        }
    }

    fn give_up(&self, start: usize) {
        if self.is_claimed_at(start) {
            lives::erase(self.claimed(start));
        }
    }
}

impl Extension for Spread {
    fn access(&self, address: usize, access: Access<'_>) {
        let start = address + self.offset;
        self.follow(start);
        check_access(
            Range {
                start,
                end: start + self.len,
            },
            access,
        );
    }
}

impl Drop for Spread {
    fn drop(&mut self) {
        self.give_up(*self.start.lock());
    }
}
