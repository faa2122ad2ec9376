//! Neighbouring granules that share one history, because they are accessed together.
//!
//! A *run* lies in one page, and its history is that of its first granule, the *head*. Only an
//! access to all of it is recorded there. For any other, the run is cut first.
//!
//! What a tail's own history holds is out of date, but true: nothing, or an access to that granule
//! in its variable's present life. So a repeat that is found there is one. A thread that has yet to
//! see a [`join`](Stretch::join) races with the write that made it, and finds that write there.

use super::levels;
use super::range::{GRANULE, GRANULES_PER_PAGE, LINE, PAGE, Range};
use super::states::{CHANGING, PAGES, Page, TAIL, UNUSED, WHOLE, lock_page};
use crate::shadow::{Shadow, Word};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

/// The granules of the shortest access that makes runs. A shorter one finds its repeats inline.
pub(super) const SHORTEST: usize = 5;
/// The granules of the longest run.
const LONGEST: usize = (u8::MAX - TAIL) as usize + 1;

/// The bytes that leave a run together when one of them is used alone. The others may be next.
const LOOSENED: usize = 8 * GRANULE;
/// Memory that is written whole and then used in parts is joined once in this many writes.
const RELUCTANCE: u8 = 32;

/// The state of the first of `len` granules that have one history.
#[inline(always)]
const fn head(len: usize) -> u8 {
    match len {
        1 => WHOLE,
        _ => TAIL + (len - 1) as u8,
    }
}

/// The inverse of [`head`], or else 0.
#[inline(always)]
pub(super) const fn len_of(state: u8) -> usize {
    match state {
        WHOLE => 1,
        ..=TAIL => 0,
        _ => (state - TAIL) as usize + 1,
    }
}

/// Takes the granule of `address` out of its run, for a use of it alone.
#[cold]
pub(super) fn loosen_around(address: usize) {
    let start = address & !(LOOSENED - 1);
    let stretch = Stretch::of(Range::new(start as *const u8, LOOSENED));
    stretch.loosen();
    stretch.page.reluctance(start).store(RELUCTANCE, Relaxed);
}

/// Granules of one page, by their numbers there, with the states and whole histories of all of it.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub start: usize,
    pub end: usize,
    pub page: &'static Page,
    pub shadows: &'static [Shadow; GRANULES_PER_PAGE],
    base: usize,
}

impl Stretch {
    /// The whole granules of `range` in its first page. The range starts a granule.
    #[inline(always)]
    pub fn of(range: Range) -> Self {
        let base = range.start & !(PAGE - 1);
        let end = (range.end - base) / GRANULE;
        Self {
            start: (range.start - base) / GRANULE,
            end: if end < GRANULES_PER_PAGE {
                end
            } else {
                GRANULES_PER_PAGE
            },
            page: PAGES.get(base),
            shadows: levels::whole_page(base),
            base,
        }
    }

    /// The address of the page's granule `index`.
    #[inline(always)]
    pub fn address(&self, index: usize) -> usize {
        self.base + index * GRANULE
    }

    #[inline(always)]
    fn state(&self, index: usize) -> u8 {
        match index {
            GRANULES_PER_PAGE.. => UNUSED,
            _ => self.page.states[index].load(Acquire),
        }
    }

    /// Tries to have a run start with the granule `index`, and end within the stretch.
    #[cold]
    pub fn fit(&self, index: usize) {
        let _page = lock_page(self.base);
        match self.state(index) {
            UNUSED => self.begin(index),
            TAIL => self.cut(index, index, index),
            state if index + len_of(state) > self.end => self.cut(index, self.end, self.end),
            _ => {}
        }
    }

    /// Makes a run of the unused granules from `start` on.
    fn begin(&self, start: usize) {
        let mut end = start + 1;
        while end < self.end && end - start < LONGEST && self.state(end) == UNUSED {
            end += 1;
        }
        self.mark(start, end);
        let mut line = self.address(start) & !(LINE - 1);
        while line < self.address(end) {
            self.page.used(line).store(1, Release);
            line += LINE;
        }
    }

    fn mark(&self, start: usize, end: usize) {
        let mut index = end - 1;
        while index > start {
            self.page.states[index].store(TAIL, Release);
            index -= 1;
        }
        self.page.states[start].store(head(end - start), Release);
    }

    /// Whether a write that found this many `histories` in it should [`join`](Self::join) them.
    #[inline(always)]
    pub fn is_worth_joining(&self, histories: usize, is_eager: bool) -> bool {
        let len = self.end - self.start;
        if histories * LONGEST < len + LONGEST {
            return false;
        }
        let reluctance = self.page.reluctance(self.address(self.start));
        let writes = reluctance.load(Relaxed);
        let is_worth = writes == 0 || 2 * histories <= len || is_eager;
        if !is_worth {
            reluctance.store(writes - 1, Relaxed);
        }
        is_worth
    }

    /// Makes it as few runs as can be. The running thread has just written all of it, as `word`.
    #[cold]
    pub fn join(&self, word: Word) {
        let _page = lock_page(self.base);
        // A thread that races with the write may have changed them since.
        let mut index = self.start;
        while index < self.end {
            match len_of(self.state(index)) {
                0 => return,
                len => index += len,
            }
        }
        let mut start = self.start;
        while start < self.end && index == self.end {
            let end = self.end.min(start + LONGEST);
            self.shadows[start].set(Shadow::written(word));
            self.mark(start, end);
            start = end;
        }
    }

    /// Takes each of its granules out of its run, if it is in one.
    #[cold]
    pub fn loosen(&self) {
        let (_page, mut index) = (lock_page(self.base), self.start);
        while index < self.end {
            if self.state(index) >= TAIL {
                self.cut(index, index, self.end);
            }
            index += 1;
        }
    }

    /// Cuts the run of the granule `member` before each of its granules from `from` to `to`.
    ///
    /// The head's state is the last to settle, and a granule's history is ready before its state
    /// is. So the start or end of a life, which takes no lock, waits for this or finds it done.
    fn cut(&self, member: usize, from: usize, to: usize) {
        let (mut start, mut end) = (member, member + 1);
        while start > 0 && end - start < LONGEST && self.state(start) == TAIL {
            start -= 1;
        }
        while end - start < LONGEST && self.state(end) == TAIL {
            end += 1;
        }
        // A life that starts or ends while its memory is in use can take the head from a run.
        if self.state(start) <= TAIL {
            start += usize::from(start < member && self.state(start) != TAIL);
            self.shadows[start].restart(Word::NONE);
        }
        self.page.states[start].swap(CHANGING, SeqCst);
        let (first, mut index) = (from.max(start + 1), to.min(end - 1));
        let parts = self.shadows.get(first..=index).unwrap_or_default();
        self.shadows[start].copy_to(parts, false);
        while index >= first {
            self.page.states[index].store(head(end - index), Release);
            (end, index) = (index, index - 1);
        }
        self.page.states[start].store(head(end - start), Release);
    }
}
