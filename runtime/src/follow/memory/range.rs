//! Ranges of addresses.

/// The bytes that share a state, and at best a history.
pub(super) const GRANULE: usize = 8;
/// The bytes whose granules a search can skip together.
pub(super) const LINE: usize = 64 * GRANULE;
/// The bytes whose histories are found together.
pub(super) const PAGE: usize = 4096;
pub(super) const GRANULES_PER_PAGE: usize = PAGE / GRANULE;

/// The number in its page of the granule of `address`.
#[inline(always)]
pub(super) const fn number(address: usize) -> usize {
    address % PAGE / GRANULE
}

/// The addresses from `start` on, up to `end`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Range {
    /// No memory.
    pub const EMPTY: Self = Self { start: 0, end: 0 };

    #[inline(always)]
    pub(crate) fn new<T: ?Sized>(start: *const T, len: usize) -> Self {
        let start = start as *const () as usize;
        Self {
            start,
            end: start.wrapping_add(len),
        }
    }

    #[inline(always)]
    pub(crate) fn of<T: ?Sized>(value: &T) -> Self {
        Self::new(value, size_of_val(value))
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.end.wrapping_sub(self.start)
    }

    #[inline(always)]
    pub(crate) fn is_empty(self) -> bool {
        self.start >= self.end
    }

    #[inline(always)]
    pub(crate) fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Whether it is at most a line's worth of whole granules in one page, as most boxes are.
    #[inline(always)]
    pub(super) fn is_small(self) -> bool {
        (self.start | self.end) & (GRANULE - 1) == 0
            && self.len().wrapping_sub(1) < LINE
            && (self.start ^ (self.end - 1)) < PAGE
    }

    /// The granules that it touches.
    #[inline(always)]
    pub(super) fn granules(self) -> Self {
        Self {
            start: self.start & !(GRANULE - 1),
            end: (self.end + GRANULE - 1) & !(GRANULE - 1),
        }
    }

    /// The granule of `address`.
    #[inline(always)]
    pub(super) fn granule(address: usize) -> Self {
        let start = address & !(GRANULE - 1);
        Self {
            start,
            end: start + GRANULE,
        }
    }

    /// Its whole granules, with what lies before and after them.
    #[inline(always)]
    pub(super) fn split(self) -> [Self; 3] {
        let start = if self.start & (GRANULE - 1) == 0 {
            self.start
        } else {
            self.first(GRANULE).end
        };
        let end = start + (self.end - start) / GRANULE * GRANULE;
        [
            Self { end: start, ..self },
            Self { start, end },
            self.from(end),
        ]
    }

    /// What is left of it from `start` on.
    #[inline(always)]
    pub(super) fn from(self, start: usize) -> Self {
        Self { start, ..self }
    }

    /// Its part of the aligned block of `size` bytes in which it starts.
    #[inline(always)]
    pub(super) fn first(self, size: usize) -> Self {
        let end = (self.start | (size - 1)) + 1;
        Self {
            start: self.start,
            end: if end < self.end { end } else { self.end },
        }
    }

    /// Its parts of the aligned blocks of `size` bytes.
    pub(super) fn pieces(mut self, size: usize) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let piece = (!self.is_empty()).then(|| self.first(size))?;
            self.start = piece.end;
            Some(piece)
        })
    }
}
