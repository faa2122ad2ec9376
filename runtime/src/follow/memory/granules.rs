//! The state and the histories of each eight bytes.
//!
//! A granule has one history, or one for each 4, 2 or 1 of its bytes, as its accesses require.
//! Its state says which of these [`levels`] that is. Its histories at the others are empty.

use super::levels::{self, WHOLE_LEVEL, shadow};
use super::plane::Plane;
use super::range::{GRANULE, GRANULES_PER_PAGE, LINE, PAGE, Range};
use crate::order::AccessKind;
use crate::shadow::{Shadow, Word};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

// The states. From 1 to 4, one less is the level: the logarithm of the bytes for each history.
const UNUSED: u8 = 0;
pub(super) const WHOLE: u8 = WHOLE_LEVEL as u8 + 1;
/// It lies in a block that is in quarantine.
pub(super) const FREED: u8 = 5;
/// It lies just before the value of a cell whose history is kept here.
pub(super) const CELL: u8 = 6;
const CHANGING: u8 = 7;

struct Page {
    states: [AtomicU8; GRANULES_PER_PAGE],
    /// 1 for the lines that may have a granule in another state than [`UNUSED`].
    used: [AtomicU8; PAGE / LINE],
}

impl Page {
    #[inline(always)]
    fn state(&self, address: usize) -> &AtomicU8 {
        &self.states[address % PAGE / GRANULE]
    }

    #[inline(always)]
    fn used(&self, address: usize) -> &AtomicU8 {
        &self.used[address % PAGE / LINE]
    }
}

// SAFETY: zeros are unused granules.
static PAGES: Plane<Page> = unsafe { Plane::new() };

/// The state of the granule of `address`.
#[inline(always)]
pub(super) fn state_of(address: usize) -> &'static AtomicU8 {
    PAGES.get(address).state(address)
}

/// The states of the whole granules of `range` in its first page, and their histories in the state
/// [`WHOLE`]. The range starts a granule.
#[inline(always)]
pub(super) fn run_of(range: Range) -> (&'static [AtomicU8], &'static [Shadow]) {
    let (first, count) = (
        range.start % PAGE / GRANULE,
        range.first(PAGE).len() / GRANULE,
    );
    (
        &PAGES.get(range.start).states[first..][..count],
        &levels::whole_page(range.start)[first..][..count],
    )
}

/// Readies the granule of `address` for an access at `level`. Says whether that is its level now.
#[cold]
pub(super) fn settle_at(level: usize, address: usize) -> bool {
    let piece = Piece::of(Range::new(address as *const u8, 1 << level));
    usize::from(piece.settle()) == level + 1
}

/// Undoes an access to `shadow`. Its granule was split meanwhile, perhaps without that access.
#[cold]
pub(super) fn abandon(shadow: &Shadow) {
    shadow.set(Shadow::new());
}

/// Whether the granule of `address` is [`FREED`].
#[inline(always)]
pub(crate) fn is_freed(address: usize) -> bool {
    match PAGES.find(address) {
        Some(page) => page.state(address).load(Acquire) == FREED,
        None => false,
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
            state: state_of(range.start),
        }
    }

    /// The whole granule at `address`.
    #[inline(always)]
    pub fn at(address: usize) -> Self {
        Self::of(Range::granule(address))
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
                self.mark_used();
                return wanted;
            } else {
                self.split(state, wanted);
            }
        }
    }

    #[inline(always)]
    fn mark_used(self) {
        let address = self.range.start;
        PAGES.get(address).used(address).store(1, Release);
    }

    #[cold]
    fn split(self, old: u8, new: u8) {
        for range in self.range.granules().pieces(1 << (old - 1)) {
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
    pub fn shadows(self, state: u8) -> Shadows {
        match state {
            1..=WHOLE => Shadows {
                rest: self.range,
                level: state as usize - 1,
            },
            _ => Shadows {
                rest: Range::EMPTY,
                level: 0,
            },
        }
    }

    /// Empties a whole granule's histories, and puts it in the state [`CELL`]. Returns whether it
    /// had been used.
    pub fn become_cell(self) -> bool {
        let old = self.state.swap(CELL, SeqCst);
        self.mark_used();
        self.empty(old);
        old != UNUSED
    }

    /// Empties its histories in the state `old`, which its granule has left.
    #[inline(never)]
    fn empty(self, old: u8) {
        self.shadows(old).for_each(|it| it.restart(Word::NONE));
    }

    /// Makes the write `word` all the history of a piece that no other thread may use now.
    #[inline(never)]
    pub fn start_with(self, word: Word) {
        for shadow in self.shadows(self.settle()) {
            shadow.restart(word);
        }
    }

    /// Empties its histories.
    #[inline(never)]
    pub fn forget(self) {
        match self.state() {
            UNUSED => {}
            1..=WHOLE if self.range.len() < GRANULE => {
                self.shadows(self.settle())
                    .for_each(|shadow| shadow.set(Shadow::new()));
            }
            _ => reset(self.range.granules(), UNUSED, Word::NONE),
        }
    }
}

/// The histories of a piece.
pub(super) struct Shadows {
    rest: Range,
    level: usize,
}

impl Iterator for Shadows {
    type Item = &'static Shadow;

    #[inline(always)]
    fn next(&mut self) -> Option<&'static Shadow> {
        let address = self.rest.start;
        if address >= self.rest.end {
            return None;
        }
        self.rest.start += 1 << self.level;
        Some(shadow(self.level, address))
    }
}

/// Puts whole granules of one line, which no other thread may use now, in the state `new`. If that
/// is [`WHOLE`], the write `word` becomes all their history; otherwise there is no word.
#[inline(always)]
fn reset_line(page: &Page, line: Range, new: u8, word: Word) {
    let mut address = line.start;
    if new != UNUSED {
        page.used(address).store(1, Release);
    }
    while address < line.end {
        let state = page.state(address);
        let old = state.load(Acquire);
        // The state comes first: whoever finds a history emptied must find the new state too.
        if old != new {
            state.store(new, Release);
        }
        if old != UNUSED && old < WHOLE {
            Piece::at(address).empty(old);
        }
        if old == WHOLE || new == WHOLE {
            shadow(WHOLE_LEVEL, address).restart(word);
        }
        address += GRANULE;
    }
}

#[inline(always)]
fn reset(mut granules: Range, new: u8, word: Word) {
    while granules.start < granules.end {
        let line = granules.first(LINE);
        reset_line(PAGES.get(line.start), line, new, word);
        granules.start = line.end;
    }
}

/// Empties the histories of the granules that `range` touches, and makes them [`FREED`].
#[inline(always)]
pub(super) fn mark_freed(range: Range) {
    reset(range.granules(), FREED, Word::NONE);
}

/// Undoes [`mark_freed`].
#[inline(always)]
pub(super) fn unmark_freed(range: Range) {
    reset(range.granules(), UNUSED, Word::NONE);
}

/// Makes the write `word` all the history of `range`, which starts a granule and holds no cell.
#[inline(always)]
pub(super) fn start_with(range: Range, word: Word) {
    let [_, whole, tail] = range.split();
    reset(whole, WHOLE, word);
    if tail.start < tail.end {
        Piece::of(tail).start_with(word);
    }
}

/// Empties the histories of `range`.
pub(super) fn forget(mut range: Range) {
    while range.start < range.end {
        let Some(page) = PAGES.find(range.start) else {
            range.start = range.first(PAGE).end;
            continue;
        };
        let line = range.first(LINE);
        range.start = line.end;
        if page.used(line.start).load(Acquire) == 0 {
            continue;
        } else if line.len() == LINE {
            page.used(line.start).swap(0, SeqCst);
        }
        let [head, whole, tail] = line.split();
        reset_line(page, whole, UNUSED, Word::NONE);
        if head.start < head.end {
            Piece::of(head).forget();
        }
        if tail.start < tail.end {
            Piece::of(tail).forget();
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
