//! Checks and records accesses to ranges of memory.

use super::claims::Claim;
use super::granules::Piece;
use super::levels::WHOLE_LEVEL;
use super::quick::passes;
use super::range::{GRANULE, Range};
use super::recent;
use super::runs::{self, SHORTEST, Stretch};
use super::sighting::{Sighting, abandon};
use super::states::{CELL, CHANGING, FREED, PAGES, Stripe, TAIL, UNUSED, WHOLE, lock_page};
use super::verdict::{self, Deed};
use crate::execution::{Current, Op, Spin, SpinGuard};
use crate::follow::at::At;
use crate::order::AccessKind;
use crate::shadow::{Access, Word};

/// A read of this many bytes may span a cell.
pub(super) const WIDE: usize = 2 * GRANULE + 1;
/// An access to this many bytes is worth a [`sweep`], and makes runs.
pub(super) const SWEPT: usize = SHORTEST * GRANULE;
/// An access to this many bytes is worth remembering as a whole.
const LONG: usize = 64 * GRANULE;

/// How far on, in bytes of histories, a new access fetches.
pub(super) const AHEAD: usize = 512;

/// A thread holds one of these during a wide read.
static WIDE_READS: [Stripe; 8] = [const { Stripe(Spin::new(())) }; 8];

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

/// The read lasts as long as the guard.
pub(super) fn begin_wide_read(thread: &mut Current) -> SpinGuard<'static, ()> {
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
        stretch.join(thread.word_once(site, word));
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
    let is_swept = range.len() >= SWEPT;
    let simplifies = kind.writes() && !deed.frees && is_swept;
    let (mut rest, mut word, mut is_judged) = (range, Word::NONE, false);
    'granules: while !rest.is_empty() {
        let piece = Piece::of(rest);
        if is_swept && piece.is_for_sweeping() {
            let end = sweep(rest, thread, deed, &mut word);
            if end > rest.start {
                rest.start = end;
                continue;
            }
        }
        if is_swept && piece.state() >= TAIL {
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
        let (level, mut shadows) = (usize::from(state) - 1, piece.shadows(state));
        while let [shadow, others @ ..] = shadows {
            if !shadow.is_repeat(kind) && !shadow.pass(thread, kind, site, &mut word) {
                // A panic hook may run tracked code.
                drop(reading.take());
                is_judged = is_judged || verdict::race(thread, shadow, piece.range.start, deed);
                // The history may have lost the conflict, and the next try must not be a repeat.
                // Under the lock it cannot become a run's, whose other granules would get this too.
                let page = lock_page(rest.start);
                if !seen.is_current() {
                    drop(page);
                    abandon(level, rest.start);
                    continue 'granules;
                }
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
                && (thread.is_eager() || piece.is_worth_uniting())
            {
                piece.unite(state, thread.word_once(site, &mut word));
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
pub(super) fn prefetch(address: usize) {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    // SAFETY: every x86-64 processor has SSE, and the hint never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_ET0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_ET0>(address as *const i8);
    }
    let _ = address;
}
