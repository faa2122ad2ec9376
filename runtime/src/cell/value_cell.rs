use super::history::History;
use crate::execution::{Class, Label};
use crate::follow::{Home, Housed};
use crate::order::AccessKind::{self, Read, Write};
use std::fmt;
use std::panic::Location;

/// A tracked [`std::cell::Cell`]. It can race only behind a wrong `unsafe impl Sync`.
#[derive(Default)]
pub struct Cell<T: ?Sized> {
    history: History,
    inner: std::cell::Cell<T>,
}

impl<T: ?Sized> Cell<T> {
    const LABEL: &'static Label = &Label::of::<Self>(Class::Cell);

    /// Checks an access, and returns the cell to make it on.
    #[inline(always)]
    #[track_caller]
    fn checked(&self, kind: AccessKind) -> &std::cell::Cell<T> {
        self.history.check(kind, Location::caller(), Self::LABEL);
        &self.inner
    }

    /// The value's address.
    #[inline(always)]
    pub const fn as_ptr(&self) -> *mut T {
        self.inner.as_ptr()
    }

    /// The value, mutably. This is no access.
    pub const fn get_mut(&mut self) -> &mut T {
        self.inner.get_mut()
    }
}

impl<T> Cell<T> {
    /// Makes a cell that holds `value`.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self {
            history: History::new(),
            inner: std::cell::Cell::new(value),
        }
    }

    /// Takes the value out. This is no access.
    pub fn into_inner(self) -> T {
        self.inner.into_inner()
    }

    /// Reads the value.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.checked(Read).get()
    }

    /// Writes `value`.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, value: T) {
        self.checked(Write).set(value);
    }

    /// Writes `value`, and returns the old one.
    #[inline(always)]
    #[track_caller]
    pub fn replace(&self, value: T) -> T {
        self.checked(Write).replace(value)
    }

    /// Writes the default value, and returns the old one.
    #[inline(always)]
    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    /// Writes what `change` makes of the value.
    #[inline(always)]
    #[track_caller]
    pub fn update(&self, change: impl FnOnce(T) -> T)
    where
        T: Copy,
    {
        self.checked(Write).update(change);
    }

    /// Writes both cells, each with the other's value.
    #[track_caller]
    pub fn swap(&self, other: &Self) {
        self.checked(Write).swap(other.checked(Write));
    }
}

impl<T: ?Sized> Housed for Cell<T> {
    #[inline(always)]
    fn home(&self) -> Home {
        self.history.home(&self.inner)
    }
}

impl<T: Copy> Clone for Cell<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

impl<T> From<T> for Cell<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Cell<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.checked(Read).fmt(f)
    }
}

/// Compares two cells as the values that `$value` gets from them.
#[doc(hidden)]
#[macro_export]
macro_rules! __compare_values {
    ($cell:ident<T: [$($bound:tt)*]>, |$this:ident| $value:expr) => {
        impl<T: $($bound)* + PartialEq> PartialEq for $cell<T> {
            #[track_caller]
            fn eq(&self, other: &Self) -> bool {
                *{ let $this = self; $value } == *{ let $this = other; $value }
            }
        }

        impl<T: $($bound)* + Eq> Eq for $cell<T> {}

        impl<T: $($bound)* + PartialOrd> PartialOrd for $cell<T> {
            #[track_caller]
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                PartialOrd::partial_cmp(
                    &*{ let $this = self; $value },
                    &*{ let $this = other; $value },
                )
            }
        }

        impl<T: $($bound)* + Ord> Ord for $cell<T> {
            #[track_caller]
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                Ord::cmp(&*{ let $this = self; $value }, &*{ let $this = other; $value })
            }
        }
    };
}

pub use __compare_values as compare_values;

compare_values!(Cell<T: [Copy]>, |cell| cell.checked(Read));
