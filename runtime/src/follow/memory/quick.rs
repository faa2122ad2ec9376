//! The accesses that need little: repeats, and those that the histories fit as they are.

use super::access::{AHEAD, SWEPT, WIDE, begin_wide_read, prefetch};
use super::levels::{WHOLE_LEVEL, shadow_at_hand};
use super::range::{GRANULE, PAGE, Range};
use super::sighting::Sighting;
use super::states::{PAGES, WHOLE};
use super::{granules, runs};
use crate::execution::{Current, Op};
use crate::order::AccessKind;
use crate::report::Site;
use crate::shadow::Word;

/// Whether the running thread is known to have made this access in its current epoch.
// An optimiser knows the length. Without one, this much code is better kept in one place.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn is_repeat(range: Range, kind: AccessKind) -> bool {
    let level = match range.len() {
        len @ (1 | 2 | 4) => len / 2,
        8 | 16 | 24 | 32 => 3,
        len => return len == 0,
    };
    let mut address = range.start;
    while address < range.end {
        if !is_repeat_at(level, address, kind) {
            return false;
        }
        address += GRANULE;
    }
    true
}

/// As [`is_repeat`], for a `T` at `address`.
#[inline(always)]
pub(crate) fn is_repeat_of<T, const WRITES: bool>(address: usize) -> bool {
    let kind = const {
        if WRITES {
            AccessKind::Write
        } else {
            AccessKind::Read
        }
    };
    if const { matches!(size_of::<T>(), 1 | 2 | 4 | 8) } {
        is_repeat_at(
            const { size_of::<T>().trailing_zeros() as usize },
            address,
            kind,
        )
    } else {
        is_repeat(Range::new(address as *const T, size_of::<T>()), kind)
    }
}

/// Looks at the one history that starts at `address` at `level`.
#[inline(always)]
fn is_repeat_at(level: usize, address: usize, kind: AccessKind) -> bool {
    match shadow_at_hand(level, address) {
        Some(shadow) => shadow.is_repeat(kind),
        None => false,
    }
}

/// Records an access that the histories fit as they are, and that there is nothing to tell about.
/// Says whether this is one.
#[inline(always)]
pub(crate) fn passes(address: usize, len: usize, kind: AccessKind, site: Site) -> bool {
    match len {
        8 => passes_at::<3>(address, kind, site),
        4 => passes_at::<2>(address, kind, site),
        2 => passes_at::<1>(address, kind, site),
        1 => passes_at::<0>(address, kind, site),
        _ => passes_parts(address, len, kind, site),
    }
}

#[inline(never)]
fn passes_at<const LEVEL: usize>(address: usize, kind: AccessKind, site: Site) -> bool {
    let Some(shadow) = shadow_at_hand(LEVEL, address) else {
        return false;
    };
    // Memory is mostly handed over in runs, whose histories are in another processor's cache.
    prefetch(shadow.address() + AHEAD);
    let page = PAGES.get(address);
    let mut seen = Sighting::of(page, address);
    if seen.state != const { LEVEL as u8 + 1 } {
        granules::settle_at(LEVEL, address);
        seen = Sighting::of(page, address);
        if seen.state != const { LEVEL as u8 + 1 } {
            return false;
        }
    }
    let thread = &mut Current::enter(Op::Plain, address as *const u8, site);
    let mut word = Word::NONE;
    shadow.pass(thread, kind, site, &mut word) & seen.holds(LEVEL, address)
}

/// As [`passes`], for any length. It leaves to [`run`](super::access::run) the long accesses that
/// may simplify the histories: those that have several in one page, apart from their ends.
#[inline(never)]
fn passes_parts(start: usize, len: usize, kind: AccessKind, site: Site) -> bool {
    let thread = &mut Current::enter(Op::Plain, start as *const u8, site);
    let (mut address, end, mut word) = (start, start.wrapping_add(len), Word::NONE);
    let (mut reading, mut is_wide, mut inner_page) = (None, len >= WIDE && !kind.writes(), !0);
    while address < end {
        let seen = Sighting::of(PAGES.get(address), address);
        let (level, size) = match seen.state {
            1..WHOLE => (seen.state as usize - 1, 1 << (seen.state - 1)),
            state => (WHOLE_LEVEL, runs::len_of(state) * GRANULE),
        };
        if size == 0 || size > end - address {
            return false;
        } else if len >= SWEPT && address & (GRANULE - 1) == 0 && end - address >= GRANULE {
            if inner_page == address / PAGE {
                return false;
            }
            inner_page = address / PAGE;
        }
        let Some(shadow) = shadow_at_hand(level, address) else {
            return false;
        };
        if !shadow.is_repeat_by(thread.shortcuts(), kind) {
            // No cell starts within a run. One may have begun in what has been passed over.
            if is_wide && size < len {
                (reading, is_wide) = (Some(begin_wide_read(thread)), false);
                if address != start {
                    (address, inner_page) = (start, !0);
                    continue;
                }
            }
            prefetch(shadow.address() + AHEAD + 4 * size);
            if !(shadow.pass(thread, kind, site, &mut word) & seen.holds(level, address)) {
                return false;
            }
        }
        address += size;
    }
    drop(reading);
    true
}
