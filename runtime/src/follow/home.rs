//! What a pointer points into.

use super::at::At;
use super::memory::{Range, cells, lives};
use super::part::Part;
use crate::cell::UnsafeCell;
use crate::execution::Label;
use crate::shadow::{AtomicShadow, Shadow};
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;

/// Who keeps the history of a [`Home`].
#[derive(Clone, Copy)]
pub(super) enum Keeper {
    /// It is kept by address.
    Memory,
    /// As `Memory`, for a static.
    Static,
    /// As `Memory`, for the buffer of the `Box` or `Vec` that lies there.
    Owner(Range),
    Cell(*const Shadow),
    /// A `Cell` or a `RefCell`, which has one history for all of it.
    SafeCell(*const Shadow),
    Atomic(*const AtomicShadow, &'static Label),
    /// It is in a cell of std's own.
    Nobody,
}

/// A variable that pointers are made into. It is used only while that variable is borrowed.
#[derive(Clone, Copy)]
pub struct Home {
    pub(super) range: Range,
    pub(super) keeper: Keeper,
}

/// A type with a method such as `get` or `as_ptr`.
pub trait Housed {
    /// What that method's pointer points into.
    fn home(&self) -> Home;

    /// Whether it is a cell that the thread has read whole, or if `WRITES` written, in this epoch.
    #[inline(always)]
    fn is_repeat<const WRITES: bool>(&self) -> bool {
        false
    }
}

impl Home {
    pub(super) const NONE: Self = Self::of(Range::EMPTY);

    /// Ordinary memory.
    #[inline(always)]
    pub const fn of(range: Range) -> Self {
        Self {
            range,
            keeper: Keeper::Memory,
        }
    }

    /// A `static mut`.
    #[inline(always)]
    pub const fn of_static(range: Range) -> Self {
        Self {
            range,
            keeper: Keeper::Static,
        }
    }

    #[inline(always)]
    pub(crate) fn of_cell<T: ?Sized>(value: &std::cell::UnsafeCell<T>, shadow: &Shadow) -> Self {
        Self {
            range: Range::of(value),
            keeper: Keeper::Cell(shadow),
        }
    }

    #[inline(always)]
    pub(crate) fn of_atomic<T>(value: &T, shadow: &AtomicShadow, label: &'static Label) -> Self {
        Self {
            range: Range::of(value),
            keeper: Keeper::Atomic(shadow, label),
        }
    }

    #[inline(always)]
    pub(crate) fn of_safe_cell<T: ?Sized>(value: &T, shadow: &Shadow) -> Self {
        Self {
            range: Range::of(value),
            keeper: Keeper::SafeCell(shadow),
        }
    }

    /// Whether its history is kept by address, and an access to it has no claim to make.
    #[inline(always)]
    pub fn is_claimed(&self) -> bool {
        match self.keeper {
            Keeper::Memory => true,
            Keeper::Static => lives::is_settled_static(self.range),
            // SAFETY: the cell is borrowed.
            Keeper::Cell(shadow) => cells::is_spread(unsafe { &*shadow }, self.range.start),
            _ => false,
        }
    }

    /// If this is a cell, a pointer to its value is about to be made and kept.
    #[inline(always)]
    pub fn lend(self, at: &'static At) {
        match self.keeper {
            // SAFETY: the cell is borrowed.
            Keeper::Cell(shadow) => cells::spread(unsafe { &*shadow }, self.range, at),
            Keeper::Nobody => at.warn_of_std_cell(),
            _ => {}
        }
    }

    /// A raw pointer into this is about to be made, from a place in `owner`.
    #[inline(always)]
    pub fn expose(self, owner: &Part, lender: lives::Lender, at: &'static At) {
        match self.keeper {
            _ if self.range.is_empty() => {}
            Keeper::Cell(_) => self.lend(at),
            Keeper::Memory if owner.is_followed() => owner.hold(self.range),
            _ => lives::borrow(self.range, lender, at),
        }
    }
}

/// The argument of `UnsafeCell::get`.
#[inline(always)]
pub fn lend<'a, T: ?Sized>(cell: &'a UnsafeCell<T>, at: &'static At) -> &'a UnsafeCell<T> {
    cell.home().lend(at);
    cell
}

/// The argument of `UnsafeCell::raw_get`.
///
/// # Safety
/// It points to a cell, or to zeros in the place of one.
#[inline(always)]
pub unsafe fn lend_raw<T: ?Sized>(
    cell: *const UnsafeCell<T>,
    at: &'static At,
) -> *const UnsafeCell<T> {
    // SAFETY: the caller's promise. The value is not looked at.
    unsafe { cell.as_ref() }.inspect(|cell| cell.home().lend(at));
    cell
}

macro_rules! housed {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $range:expr;)*) => {$(
        impl<$($generics)*> Housed for $type {
            #[inline(always)]
            fn home(&self) -> Home {
                let $this = self;
                Home::of($range)
            }
        }
    )*};
}

housed! {
    [T] [T] => |it| Range::of(it);
    [T, const N: usize] [T; N] => |it| Range::of(it);
    [T] MaybeUninit<T> => |it| Range::of(it);
    [] str => |it| Range::of(it);
    [] CStr => |it| Range::of(it.to_bytes_with_nul());
    [] CString => |it| Range::of(it.to_bytes_with_nul());
    [T] Vec<T> => |it| Range::new(it.as_ptr(), it.capacity().wrapping_mul(size_of::<T>()));
    [] String => |it| Range::new(it.as_ptr(), it.capacity());
}

impl<T: ?Sized> Housed for std::cell::UnsafeCell<T> {
    fn home(&self) -> Home {
        Home {
            range: Range::of(self),
            keeper: Keeper::Nobody,
        }
    }
}
