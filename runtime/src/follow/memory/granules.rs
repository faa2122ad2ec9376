//! The histories of each eight bytes.
//!
//! A granule has one history, or one for each 4, 2 or 1 of its bytes, as its accesses require.
//! Its state says which of these levels that is. Its histories at the others are empty.

use super::levels::{self, WHOLE_LEVEL, shadow};
use super::range::{GRANULE, LINE, PAGE, Range, number};
use super::runs::{self, Stretch};
use super::states::{CELL, CHANGING, FREED, PAGES, UNUSED, WHOLE, lock_page, state_of};
use crate::order::AccessKind;
use crate::shadow::{Shadow, Word};
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

/// Readies the granule of `address` for an access at `level`.
#[cold]
pub(super) fn settle_at(level: usize, address: usize) {
    Piece::of(Range::new(address as *const u8, 1 << level)).settle();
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

    /// Whether it is a whole granule that may have one history, alone or with others.
    #[inline(always)]
    pub fn is_for_sweeping(self) -> bool {
        self.range.len() == GRANULE && matches!(self.state(), UNUSED | WHOLE | CHANGING..)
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
            let state = self.loose_state();
            if state > WHOLE || (state != UNUSED && state <= wanted) {
                return state;
            }
            let _page = lock_page(self.range.start);
            if self.state() != state {
                continue;
            } else if state == UNUSED {
                self.state.store(wanted, Release);
                self.mark_used();
            } else {
                self.split(state, wanted);
            }
            return wanted;
        }
    }

    /// Its state, once it is in no run and is not changing.
    #[inline(always)]
    pub fn loose_state(self) -> u8 {
        loop {
            match self.state() {
                CHANGING.. => runs::loosen_around(self.range.start),
                state => return state,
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
        self.state.swap(CHANGING, SeqCst);
        let (granule, count) = (Self::at(self.range.start), 1 << (old - new));
        let mut fine = granule.shadows(new);
        // An access that saw this level before a union may be at its histories still.
        let page = PAGES.get(self.range.start);
        let in_use = page.unions.load(Acquire) != 0;
        if in_use {
            page.aversion(self.range.start).store(u8::MAX, Relaxed);
        }
        for coarse in granule.shadows(old) {
            coarse.copy_to(&fine[..count], in_use);
            fine = &fine[count..];
            coarse.set(Shadow::new());
        }
        self.state.store(new, Release);
    }

    /// Its histories in `state`.
    #[inline(always)]
    pub fn shadows(self, state: u8) -> &'static [Shadow] {
        match state {
            1..=WHOLE => levels::shadows(state as usize - 1, self.range),
            _ => &[],
        }
    }

    /// Whether a long write should [`unite`](Self::unite) its granule.
    #[inline(always)]
    pub fn is_worth_uniting(self) -> bool {
        let aversion = PAGES.get(self.range.start).aversion(self.range.start);
        let left = aversion.load(Relaxed);
        if left > 0 {
            aversion.store(left - 1, Relaxed);
        }
        left == 0
    }

    /// Gives a whole granule one history, since the running thread has just written each of those
    /// that it has in `state`, as `word`.
    #[cold]
    pub fn unite(self, state: u8, word: Word) {
        let address = self.range.start;
        let (_page, unions) = (lock_page(address), &PAGES.get(address).unions);
        if self.state() == state {
            let count = unions.load(Acquire);
            unions.store(count + 1, Release);
            shadow(WHOLE_LEVEL, address).set(Shadow::written(word));
            self.state.store(WHOLE, Release);
            unions.store(count + 2, Release);
            for shadow in self.shadows(state) {
                shadow.set(Shadow::new());
            }
        }
    }

    /// Empties a whole granule's histories, and puts it in the state [`CELL`]. Returns whether it
    /// had been used.
    pub fn become_cell(self) -> bool {
        loop {
            let old = self.loose_state();
            let _page = lock_page(self.range.start);
            if self.state() == old {
                self.state.swap(CELL, SeqCst);
                self.mark_used();
                self.empty(old);
                return old != UNUSED;
            }
        }
    }

    /// Empties its histories in the state `old`, which its granule has left.
    #[inline(never)]
    fn empty(self, old: u8) {
        for shadow in self.shadows(old) {
            shadow.restart(Word::NONE);
        }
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
        match self.loose_state() {
            UNUSED => {}
            1..=WHOLE if self.range.len() < GRANULE => {
                for shadow in self.shadows(self.settle()) {
                    shadow.set(Shadow::new());
                }
            }
            _ => reset(self.range.granules(), UNUSED, Word::NONE),
        }
    }
}

/// Puts a [small](Range::is_small) range, which no other thread may use now, in the state `new`. If
/// that is [`WHOLE`], the write `word` becomes all its history; otherwise there is no word.
#[inline(always)]
pub(super) fn reset_small(range: Range, new: u8, word: Word) {
    let Stretch { page, shadows, .. } = Stretch::of(range);
    let (mut index, last) = (number(range.start), number(range.end - 1));
    if new != UNUSED {
        page.used(range.start).store(1, Release);
        page.used(range.end - 1).store(1, Release);
    }
    while index <= last {
        let (state, shadow) = (&page.states[index], &shadows[index]);
        let old = state.load(Acquire);
        if !matches!(old, UNUSED | WHOLE | FREED) {
            return reset_parts(range, new, word);
        }
        // The state comes first: whoever finds a history emptied must find the new state too.
        if old != new {
            state.store(new, Release);
        }
        if old == WHOLE || new == WHOLE {
            shadow.restart(word);
        }
        index += 1;
    }
}

/// As [`reset_small`], for granules that may be in any state.
#[inline(never)]
fn reset_parts(range: Range, new: u8, word: Word) {
    let mut address = range.start;
    while address < range.end {
        let piece = Piece::at(address);
        let old = piece.state();
        if old >= CHANGING {
            Stretch::of(range.from(address)).loosen();
            continue;
        }
        if old != new {
            piece.state.store(new, Release);
        }
        piece.empty(old);
        if new == WHOLE {
            shadow(WHOLE_LEVEL, address).restart(word);
        }
        address += GRANULE;
    }
}

#[inline(never)]
fn reset(mut granules: Range, new: u8, word: Word) {
    while granules.start < granules.end {
        let line = granules.first(LINE);
        reset_small(line, new, word);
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
    match range.is_small() {
        true => reset_small(range, UNUSED, Word::NONE),
        false => reset(range.granules(), UNUSED, Word::NONE),
    }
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
        reset(whole, UNUSED, Word::NONE);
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
            for shadow in piece.shadows(piece.settle()) {
                shadow.set(history.clone());
            }
        }
    }
}
