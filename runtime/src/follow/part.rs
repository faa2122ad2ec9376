//! The memory that one place expression covers.

use super::at::At;
use super::home::{Home, Keeper};
use super::memory::{self, Range, cells, lives};
use super::operands::Count;
use crate::execution::{Current, Label, Op};
use crate::order::AccessKind::{self, Read, Write};
use crate::shadow::Access;
use std::hint::cold_path;

/// What is known of a place, as generated code follows it from left to right.
#[derive(Clone, Copy)]
pub struct Part {
    range: Range,
    home: Home,
    at: &'static At,
    /// Whether `range` is the place so far, and not only something that leads to it.
    is_exact: bool,
}

impl Part {
    /// A place that is not followed.
    pub const NONE: Self = Self {
        range: Range::EMPTY,
        home: Home::NONE,
        at: At::NOWHERE,
        is_exact: false,
    };

    /// The target of a raw pointer.
    #[inline(always)]
    pub fn of(range: Range, at: &'static At) -> Self {
        Self {
            range,
            home: Home::NONE,
            at,
            is_exact: true,
        }
    }

    /// A `static mut`.
    #[inline(always)]
    pub fn of_static(range: Range, at: &'static At) -> Self {
        Self {
            range,
            home: Home::of_static(range),
            at,
            is_exact: true,
        }
    }

    /// Notes that the pointer may have come from `home` just now.
    #[inline(always)]
    pub fn within(&mut self, home: Home) {
        if home.range.contains(self.range) {
            self.home = home;
        }
    }

    /// Goes on to the field or element at `range`. Says whether that lies in the place so far.
    #[inline(always)]
    pub fn narrow(&mut self, range: Range) -> bool {
        self.is_exact = self.range.contains(range);
        if self.is_exact {
            self.range = range;
        }
        self.is_exact
    }

    /// Goes on into `buffer`, which the place so far owns.
    #[inline(always)]
    pub(super) fn enter(&mut self, buffer: Range) {
        let owner = self.range;
        self.read_head();
        self.home = Home {
            range: buffer,
            keeper: Keeper::Owner(owner),
        };
        self.range = buffer;
    }

    /// The rest of the place is reached by code that is not followed. Returns false.
    #[inline(always)]
    pub fn stop(&mut self) -> bool {
        self.is_exact = false;
        false
    }

    /// Whether all of the place so far has been followed.
    #[inline(always)]
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    #[inline(always)]
    pub(super) fn is_followed(&self) -> bool {
        self.range.start != 0
    }

    /// The place has histories of its own, so its first word can stand for the rest.
    #[inline(always)]
    pub(super) fn keep_head(&mut self) {
        if self.range.len() > size_of::<u64>() {
            self.range.end = self.range.start + size_of::<u64>();
        }
    }

    /// Makes it the first of `count` elements.
    #[inline(always)]
    pub fn repeat(&mut self, count: &Count) {
        self.range.end = self
            .range
            .start
            .saturating_add(self.range.len().saturating_mul(count.get()));
    }

    /// The address of the place is taken. Returns whether it is in memory that is not followed.
    #[inline(always)]
    pub fn expose(&self) -> bool {
        if self.is_exact {
            self.claim();
        }
        !self.is_exact
    }

    /// A pointer is made into `buffer`, which this place owns.
    pub(super) fn hold(&self, buffer: Range) {
        self.claim();
        lives::hold(buffer, self.range, self.at);
    }

    /// A pointer in the place is about to be followed. It is garbage if the place has been freed.
    #[inline(always)]
    pub fn check_alive(&self) {
        if self.is_followed() && memory::is_freed(self.range.start) {
            self.read_head();
        }
    }

    /// Checks a use of an owner that leaves its buffer alone.
    #[inline(always)]
    pub fn read_head(&self) {
        let mut head = *self;
        head.keep_head();
        // Unlike a plain read, this has the owner claimed, for the buffer's claim to refer to.
        if !head.is_known_repeat(Read) {
            head.check_slow(Read);
        }
    }

    /// A shared borrow of this place, which owns `buffer`, reads that too. Until a buffer is held,
    /// the owner's last word keeps such reads for it, if that is not also the first.
    #[inline(always)]
    pub fn read_owned(&self, buffer: Range) {
        if buffer.start != buffer.end
            && (self.range.len() == size_of::<usize>() || lives::is_held(buffer))
        {
            let mut part = *self;
            part.enter(buffer);
            part.read();
        }
    }

    /// Checks a read of the place.
    #[inline(always)]
    pub fn read(&self) {
        self.check(Read);
    }

    /// Checks a write of the place.
    #[inline(always)]
    pub fn write(&self) {
        self.check(Write);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(&self, kind: AccessKind) {
        if let Keeper::Cell(shadow) = self.home.keeper
            && self.range.start == self.home.range.start
            && self.range.end == self.home.range.end
        {
            // SAFETY: the cell is borrowed.
            let shadow = unsafe { &*shadow };
            if shadow.is_repeat(kind) {
                return;
            } else if shadow.extension().is_none() {
                return match kind {
                    Write => shadow.write(self.at.site, &self.at.label),
                    _ => shadow.read(self.at.site, &self.at.label),
                };
            }
        }
        if !self.is_known_repeat(kind) {
            self.check_slow(kind);
        }
    }

    #[inline(always)]
    fn is_known_repeat(&self, kind: AccessKind) -> bool {
        let is_by_address = match self.home.keeper {
            // SAFETY: the cell is borrowed.
            Keeper::Cell(shadow) => unsafe { &*shadow }.extension().is_some(),
            Keeper::Atomic(..) | Keeper::SafeCell(_) => false,
            _ => true,
        };
        is_by_address && memory::is_repeat(self.range, kind)
    }

    /// No call is lent the part, so that it can stay in registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check_slow(&self, kind: AccessKind) {
        cold_path();
        match self.home.keeper {
            keeper @ (Keeper::Atomic(..) | Keeper::SafeCell(_) | Keeper::Nobody) => {
                return check_elsewhere(keeper, kind, self.at);
            }
            _ => self.claim(),
        }
        memory::check(self.range, kind, self.at);
    }

    /// Has the home claimed.
    #[inline(always)]
    fn claim(&self) {
        let Home { range, keeper } = self.home;
        match keeper {
            Keeper::Static => lives::settle_static(range, self.at),
            Keeper::Owner(owner) => lives::hold(range, owner, self.at),
            // SAFETY: the cell is borrowed.
            Keeper::Cell(shadow) => cells::spread(unsafe { &*shadow }, range, self.at),
            _ => {}
        }
    }

    /// A method is about to be called on this place, which may be a cell of `home`.
    #[inline(always)]
    pub fn call(&mut self, home: Home, at: &'static At) -> Home {
        if let Keeper::Cell(shadow) | Keeper::SafeCell(shadow) = home.keeper {
            at.name(shadow);
            self.keep_head();
        }
        self.read();
        home
    }
}

/// Checks an access to a variable that has no history by address.
#[cold]
fn check_elsewhere(keeper: Keeper, kind: AccessKind, at: &'static At) {
    let At { site, label } = at;
    match keeper {
        Keeper::Atomic(shadow, unnamed) => {
            let label = Label {
                name: label.name,
                ..*unnamed
            };
            // SAFETY: the atomic is borrowed.
            unsafe { &*shadow }.plain(kind, site, &label);
        }
        Keeper::SafeCell(shadow) => {
            // SAFETY: the cell is borrowed.
            let shadow = unsafe { &*shadow };
            let thread = &mut Current::enter(Op::Plain, shadow, site);
            shadow.access(thread, Access::new(kind, site, label));
        }
        _ => at.warn_of_std_cell(),
    }
}
