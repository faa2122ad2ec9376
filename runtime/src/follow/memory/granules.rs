//! The state and the histories of each eight bytes.
//!
//! A granule has one history, or one for each 4, 2 or 1 of its bytes, as its accesses require.
//! Each of these *levels* has a plane, so that an access finds its history from its own size. The
//! histories of a granule's other levels are empty.

use super::plane::Plane;
use super::range::{GRANULE, Range};
use crate::order::AccessKind;
use crate::shadow::{Shadow, Word};
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};

/// The bytes whose granules share a bitmap.
pub(super) const PAGE: usize = 64 * GRANULE;

// The states. From 1 to 4, one less is the level: the logarithm of the bytes for each history.
const UNUSED: u8 = 0;
const WHOLE: u8 = 4;
/// It lies in a block that is in quarantine.
pub(super) const FREED: u8 = 5;
/// It lies just before the value of a cell whose history is kept here.
pub(super) const CELL: u8 = 6;
const CHANGING: u8 = 7;

// SAFETY: zeros are an empty history.
pub(super) static SHADOWS: [Plane<Shadow>; 4] = [const { unsafe { Plane::new() } }; 4];
// SAFETY: zero is a number.
static STATES: Plane<AtomicU8> = unsafe { Plane::new() };
/// For each page, the granules that may be in another state than [`UNUSED`].
// SAFETY: zero is a number.
static USED: Plane<AtomicU64> = unsafe { Plane::new() };

/// The bits of a page's bitmap for the granules of `range`, which lies in one page.
#[inline(always)]
pub(super) fn mask(range: Range) -> u64 {
    let (first, last) = (range.start / GRANULE % 64, (range.end - 1) / GRANULE % 64);
    (!0 << first) & (!0 >> (63 - last))
}

/// The addresses of the granules that `bits` stand for in the page of `address`.
pub(super) fn marked(address: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then(|| bits.trailing_zeros())?;
        bits &= bits - 1;
        Some(address / PAGE * PAGE + bit as usize * GRANULE)
    })
}

/// Sets the bit of the granule at `address` in its page's `bitmap`.
#[inline(always)]
pub(super) fn mark(bitmap: &AtomicU64, address: usize) {
    let bit = 1 << (address / GRANULE % 64);
    if bitmap.load(Relaxed) & bit == 0 {
        bitmap.fetch_or(bit, SeqCst);
    }
}

/// Some or all of the bytes of one granule.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub range: Range,
    state: &'static AtomicU8,
}

impl Piece {
    /// The first piece of `range`.
    #[inline(always)]
    pub fn of(range: Range) -> Self {
        Self {
            range: range.first(GRANULE),
            state: STATES.get(range.start / GRANULE),
        }
    }

    /// The whole granule at `address`.
    #[inline(always)]
    pub fn at(address: usize) -> Self {
        let start = address / GRANULE * GRANULE;
        Self::of(Range {
            start,
            end: start + GRANULE,
        })
    }

    #[inline(always)]
    pub fn state(self) -> u8 {
        self.state.load(SeqCst)
    }

    /// Gives the piece histories of its own unless it is [`FREED`] or [`CELL`]. Returns its state.
    #[inline(always)]
    pub fn settle(self) -> u8 {
        let wanted = (self.range.start | self.range.end | GRANULE).trailing_zeros() as u8 + 1;
        match self.state() {
            state if state != UNUSED && state <= wanted => state,
            _ => self.settle_slow(wanted),
        }
    }

    fn settle_slow(self, wanted: u8) -> u8 {
        loop {
            let state = self.state();
            if matches!(state, FREED | CELL) || (state != UNUSED && state <= wanted) {
                return state;
            }
            let next = if state == UNUSED { wanted } else { CHANGING };
            if state == CHANGING
                || self
                    .state
                    .compare_exchange(state, next, SeqCst, SeqCst)
                    .is_err()
            {
                std::thread::yield_now();
            } else if state == UNUSED {
                mark(USED.get(self.range.start / PAGE), self.range.start);
            } else {
                self.split(state, wanted);
            }
        }
    }

    #[cold]
    fn split(self, old: u8, new: u8) {
        for range in Self::at(self.range.start).range.pieces(1 << (old - 1)) {
            let piece = Self { range, ..self };
            for coarse in piece.shadows(old) {
                piece.shadows(new).for_each(|fine| fine.set(coarse.clone()));
                coarse.set(Shadow::new());
            }
        }
        self.state.store(new, Release);
    }

    /// Its histories in `state`.
    #[inline(always)]
    pub fn shadows(self, state: u8) -> impl Iterator<Item = &'static Shadow> {
        let level = usize::from(state.wrapping_sub(1)) % 4;
        let end = if matches!(state, 1..=4) {
            self.range.end >> level
        } else {
            0
        };
        (self.range.start >> level..end).map(move |index| SHADOWS[level].get(index))
    }

    /// Empties a whole granule's histories, and puts it in the state `new`. Returns the old one.
    pub fn reset(self, new: u8) -> u8 {
        let old = self.state.swap(new, SeqCst);
        self.leave(old, new);
        old
    }

    /// As [`reset`](Self::reset), for a granule that no other thread may use now.
    #[inline(always)]
    pub fn reset_alone(self, new: u8) {
        let old = self.state.load(Relaxed);
        self.state.store(new, Release);
        self.leave(old, new);
    }

    #[inline(always)]
    fn leave(self, old: u8, new: u8) {
        self.shadows(old).for_each(|it| it.restart(Word::NONE));
        if old == UNUSED && new != UNUSED {
            mark(USED.get(self.range.start / PAGE), self.range.start);
        }
    }

    /// Makes the write `word` all the history of a piece that no other thread may use now.
    #[inline(always)]
    pub fn start_with(self, word: Word) {
        if self.range.len() == GRANULE && self.state() == UNUSED {
            self.reset_alone(WHOLE);
        }
        self.shadows(self.settle()).for_each(|it| it.restart(word));
    }

    /// Undoes an access in the state `old`. The granule was split meanwhile, perhaps without it.
    #[cold]
    pub fn abandon(self, old: u8) {
        self.shadows(old).for_each(|it| it.set(Shadow::new()));
    }

    /// Empties its histories.
    pub fn forget(self) {
        match self.state() {
            UNUSED => {}
            1..=4 if self.range.len() < GRANULE => {
                self.shadows(self.settle())
                    .for_each(|shadow| shadow.set(Shadow::new()));
            }
            FREED | CELL => self.state.store(UNUSED, Release),
            _ => Self::at(self.range.start).reset_alone(UNUSED),
        }
    }
}

/// Empties the histories of `range`.
pub(super) fn forget(range: Range) {
    for page in range.pieces(PAGE) {
        let Some(used) = USED.find(page.start / PAGE) else {
            continue;
        };
        let bits = used.load(Relaxed) & mask(page);
        for address in marked(page.start, bits) {
            Piece::of(page.from(address.max(page.start))).forget();
        }
        if bits != 0 && page.len() == PAGE {
            used.store(0, Relaxed);
        }
    }
}

/// Gives all of `range`, which has no history, a copy of `history`.
pub(super) fn fill(range: Range, history: &Shadow) {
    if history.latest(AccessKind::Write).next().is_some() {
        for piece in range.pieces(GRANULE).map(Piece::of) {
            piece
                .shadows(piece.settle())
                .for_each(|shadow| shadow.set(history.clone()));
        }
    }
}
