//! Checks and records accesses to ranges of memory.

use super::claims::Claim;
use super::granules::{self, Piece, Sighting};
use super::levels::{self, WHOLE_LEVEL, shadow_at_hand};
use super::range::{GRANULE, PAGE, Range};
use super::recent;
use super::runs::{self, SHORTEST, Stretch};
use super::states::{CELL, CHANGING, FREED, PAGES, Stripe, TAIL, UNUSED, WHOLE};
use super::verdict::{self, Deed};
use crate::execution::{Current, Op, Spin, SpinGuard};
use crate::follow::at::At;
use crate::order::AccessKind;
use crate::report::Site;
use crate::shadow::{Access, Word};

/// A read of this many bytes may span a cell.
const WIDE: usize = 2 * GRANULE + 1;
/// This many bytes are worth a [`sweep`].
const SWEPT: usize = SHORTEST * GRANULE;
/// An access to this many bytes is worth remembering as a whole.
const LONG: usize = 64 * GRANULE;

/// How far on, in bytes of histories, a new access fetches.
const AHEAD: usize = 512;

/// A thread holds one of these during a wide read.
static WIDE_READS: [Stripe; 8] = [const { Stripe(Spin::new(())) }; 8];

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

/// Checks an access to `range` and records it. On a race it unwinds, unless the thread must go on.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn check(range: Range, kind: AccessKind, at: &'static At) {
    if !passes(range.start, range.len(), kind, at.site) {
        check_access(range, Access::new(kind, at.site, &at.label));
    }
}

/// As [`check`].
#[cold]
pub(super) fn check_access(range: Range, access: Access<'_>) {
    run(Deed {
        access,
        range,
        frees: false,
    });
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

/// As [`passes`], for any length. It leaves to [`run`] the long accesses that may simplify the
/// histories: those with two of a granule or more in one page.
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

fn begin_wide_read(thread: &mut Current) -> SpinGuard<'static, ()> {
    let stripe = &WIDE_READS[thread.epoch().slot as usize % WIDE_READS.len()];
    stripe.0.lock()
}

/// Records an access to the granules at the start of `range`, within one page, for as long as
/// they are used whole and there is nothing to tell. Returns where it stopped.
#[inline(never)]
fn sweep(
    range: Range,
    thread: &mut Current,
    Deed { access, frees, .. }: Deed<'_>,
    word: &mut Word,
) -> usize {
    let (mut stretch, Access { kind, site, .. }) = (Stretch::of(range), access);
    let (mut index, mut histories) = (stretch.start, 0);
    while index < stretch.end {
        let (address, shadow) = (stretch.address(index), &stretch.shadows[index]);
        let seen = Sighting::of(stretch.page, address);
        let len = runs::len_of(seen.state);
        if len == 0 || index + len > stretch.end {
            if seen.state != UNUSED && seen.state < CHANGING {
                break;
            }
            stretch.fit(index);
            continue;
        }
        prefetch(shadow.address() + AHEAD);
        let has_passed = shadow.is_repeat(kind) || shadow.pass(thread, kind, site, word);
        if !(seen.holds(WHOLE_LEVEL, address) && has_passed) {
            break;
        }
        (index, histories) = (index + len, histories + 1);
    }
    stretch.end = index;
    if kind.writes() && !frees && stretch.is_worth_joining(histories, thread.is_eager()) {
        stretch.join(if word.is_none() {
            thread.word(site)
        } else {
            *word
        });
    }
    stretch.address(index)
}

/// Checks and records any access, granule by granule.
pub(super) fn run(deed: Deed<'_>) {
    let (range, Access { kind, site, .. }) = (deed.range, deed.access);
    let thread = &mut Current::enter(Op::Plain, range.start as *const u8, site);
    if range.len() >= LONG && !deed.frees && recent::repeats_long_access(range, kind.writes()) {
        return;
    }
    let mut reading = (range.len() >= WIDE && !kind.writes()).then(|| begin_wide_read(thread));
    let simplifies = kind.writes() && !deed.frees && range.len() >= SWEPT;
    let (mut rest, mut word, mut is_judged) = (range, Word::NONE, false);
    while !rest.is_empty() {
        let piece = Piece::of(rest);
        if range.len() >= SWEPT && piece.is_for_sweeping() {
            let end = sweep(rest, thread, deed, &mut word);
            if end > rest.start {
                rest.start = end;
                continue;
            }
        }
        if range.len() >= SWEPT && piece.state() >= TAIL {
            // The end of a long access is no sign that its neighbours will be used alone.
            Stretch::of(Range::granule(rest.start)).loosen();
        }
        let state = piece.settle();
        let seen = Sighting::of(PAGES.get(rest.start), rest.start);
        if seen.state != state {
            continue;
        }
        if state == FREED {
            drop(reading.take());
            is_judged = is_judged || verdict::use_after_free(thread, piece.range.start, deed);
            if !is_judged {
                piece.forget();
                continue;
            }
        } else if state == CELL && !kind.writes() {
            // A shared borrow of what holds a cell does not read the cell's value.
            let cell = Claim::starting_at(piece.range.start);
            rest.start = cell.map_or(0, |cell| cell.range.end).max(piece.range.end);
            continue;
        }
        if state > WHOLE {
            rest.start = piece.range.end;
            continue;
        }
        let level = usize::from(state) - 1;
        let mut shadows = levels::shadows(level, piece.range);
        while let [shadow, others @ ..] = shadows {
            if !shadow.is_repeat(kind) && !shadow.pass(thread, kind, site, &mut word) {
                // A panic hook may run tracked code.
                drop(reading.take());
                is_judged = is_judged || verdict::race(thread, shadow, piece.range.start, deed);
                shadow.force(thread, kind, word);
            }
            shadows = others;
        }
        if seen.holds(level, rest.start) {
            rest.start = piece.range.end;
            // Where divided granules lie together, their bytes are likely to be used singly again.
            if simplifies
                && state < WHOLE
                && piece.range.len() == GRANULE
                && Piece::of(rest).is_for_sweeping()
            {
                piece.unite(
                    state,
                    if word.is_none() {
                        thread.word(site)
                    } else {
                        word
                    },
                );
            }
        }
    }
}

/// Waits for the wide reads that are under way.
pub(super) fn await_wide_reads() {
    WIDE_READS.iter().for_each(|stripe| drop(stripe.0.lock()));
}

/// Asks for the cache line of `address`.
#[inline(always)]
fn prefetch(address: usize) {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    // SAFETY: every x86-64 processor has SSE, and the hint never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_ET0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_ET0>(address as *const i8);
    }
    let _ = address;
}
