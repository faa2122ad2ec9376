//! To and from std's handles and raw pointers. The clocks survive the round trip.

use super::counts::{self, Counts, Shared};
use super::strong::address_of;
use super::{Arc, Weak};
use std::ffi::{CStr, OsStr};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::sync::{Arc as StdArc, Weak as StdWeak};

/// The counts that are listed for `address`; new ones, if there are none.
#[inline]
fn counts_at(address: usize) -> Shared {
    let counts = counts::by_address(address)
        .entry(address)
        .or_default()
        .clone();
    counts.lock().is_listed = true;
    counts
}

impl<T: ?Sized> Arc<T> {
    /// std's handle of the same allocation, for an API that needs one, such as `Waker::from`.
    /// It releases as a drop does. What std's handles do is not seen.
    pub fn into_std(this: Self) -> StdArc<T> {
        counts::list(this.address(), &this.counts);
        StdArc::clone(&this.inner)
    }

    /// Lends std's handle of the same allocation. What its clones do is not seen.
    pub fn as_std(this: &Self) -> &StdArc<T> {
        counts::list(this.address(), &this.counts);
        &this.inner
    }

    /// A tracked handle of the allocation that `inner` is a handle of.
    pub fn from_std(inner: StdArc<T>) -> Self {
        let counts = counts_at(address_of(&inner));
        Self::join(inner, &counts, counts.lock())
    }

    /// The value's address.
    #[must_use]
    pub fn as_ptr(this: &Self) -> *const T {
        counts::list(this.address(), &this.counts);
        StdArc::as_ptr(&this.inner)
    }

    /// Gives the handle up as a pointer, which [`from_raw`](Self::from_raw) turns back.
    #[must_use = "losing the pointer leaks the value"]
    pub fn into_raw(this: Self) -> *const T {
        Self::as_ptr(&ManuallyDrop::new(this))
    }

    /// Takes back the handle that `pointer` stands for.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::from_raw`], with a pointer from this type's `into_raw` or `as_ptr`.
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller's promise.
        let inner = unsafe { StdArc::from_raw(pointer) };
        let counts = counts_at(pointer.addr());
        let state = counts.lock();
        if state.strong == 0 {
            // No tracked handle is counted, so the pointer stood for one of std's.
            return Self::join(inner, &counts, state);
        }
        // SAFETY: the handle has been counted all along, and shares the others' counts.
        Self::first(inner, unsafe { std::ptr::read(&counts) })
    }

    /// Adds a strong handle, as a pointer.
    ///
    /// # Safety
    /// As for [`from_raw`](Self::from_raw), except that the pointer is not used up.
    #[track_caller]
    pub unsafe fn increment_strong_count(pointer: *const T) {
        // SAFETY: the caller's promise.
        let this = ManuallyDrop::new(unsafe { Self::from_raw(pointer) });
        std::mem::forget(Self::clone(&this));
    }

    /// Drops the handle that `pointer` stands for.
    ///
    /// # Safety
    /// As for [`from_raw`](Self::from_raw).
    pub unsafe fn decrement_strong_count(pointer: *const T) {
        // SAFETY: the caller's promise.
        drop(unsafe { Self::from_raw(pointer) });
    }
}

impl<T: ?Sized> Weak<T> {
    /// std's weak handle of the same allocation. It releases as a drop does.
    pub fn into_std(self) -> StdWeak<T> {
        self.as_ptr();
        self.inner
    }

    /// A tracked weak handle of the allocation that `inner` is a handle of.
    pub fn from_std(inner: StdWeak<T>) -> Self {
        let address = inner.as_ptr().addr();
        let counts = match inner.strong_count() {
            0 => counts::by_address(address).get(&address).cloned(),
            _ => Some(counts_at(address)),
        };
        Self::from_parts(inner, counts)
    }

    /// The value's address.
    pub fn as_ptr(&self) -> *const T {
        self.share
            .0
            .as_ref()
            .inspect(|counts| counts::list(self.address(), counts));
        self.inner.as_ptr()
    }

    /// Gives the handle up as a pointer, which [`from_raw`](Self::from_raw) turns back.
    #[must_use = "losing the pointer leaks the allocation"]
    pub fn into_raw(mut self) -> *const T {
        self.as_ptr();
        self.share.0 = None;
        self.inner.into_raw()
    }

    /// Takes back the handle that `pointer` stands for.
    ///
    /// # Safety
    /// As for [`std::sync::Weak::from_raw`].
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller's promise.
        Self::from_std(unsafe { StdWeak::from_raw(pointer) })
    }
}

/// The handle that `coerce`, which is `|arc| arc as _`, makes of `arc`.
pub fn unsize<T: ?Sized, U: ?Sized>(
    arc: Arc<T>,
    coerce: impl FnOnce(StdArc<T>) -> StdArc<U>,
) -> Arc<U> {
    let coerced = coerce(StdArc::clone(&arc.inner));
    assert_eq!(address_of(&coerced), arc.address(), "not a coercion");
    // SAFETY: it is a handle of the same allocation. `arc` keeps that alive while the extra count
    // goes, and then the copy takes its place.
    unsafe {
        let copy = std::ptr::read(&coerced);
        drop(coerced);
        arc.map(|inner| {
            std::mem::forget(inner);
            copy
        })
    }
}

/// As [`unsize`], for a weak handle.
pub fn unsize_weak<T: ?Sized, U: ?Sized>(
    weak: Weak<T>,
    coerce: impl FnOnce(StdWeak<T>) -> StdWeak<U>,
) -> Weak<U> {
    let address = weak.address();
    let Weak { share, inner } = weak;
    let weak = Weak {
        share,
        inner: coerce(inner),
    };
    assert_eq!(weak.address(), address, "not a coercion");
    weak
}

/// The values that [`Arc::make_mut`] can clone: the same as for std's.
pub trait CloneIntoArc {
    #[doc(hidden)]
    fn make_mut(inner: &mut StdArc<Self>);

    /// Leaves `arc` as the only handle of its value.
    #[doc(hidden)]
    fn unshare(arc: &mut Arc<Self>) {
        let mut counts = arc.counts.lock();
        if counts.strong == 1 && StdArc::strong_count(&arc.inner) == 1 && !counts.is_listed {
            // Only tracked weak handles are left. With upgrades locked out, std moves the value.
            crate::execution::Current::get().acquire(&counts.drops);
            (counts.strong, counts.is_gone) = (0, true);
            Self::make_mut(&mut arc.inner);
            drop(counts);
            *arc.counts = Counts::of_one();
        } else {
            drop(counts);
            let mut inner = StdArc::clone(&arc.inner);
            Self::make_mut(&mut inner);
            *arc = Arc::first(inner, Counts::of_one());
        }
    }
}

macro_rules! clone_into_arc {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> CloneIntoArc for $type {
            fn make_mut(inner: &mut StdArc<Self>) {
                StdArc::make_mut(inner);
            }
        }
    )*};
}

clone_into_arc!([T: Clone] T, [T: Clone] [T], [] str, [] CStr, [] OsStr, [] Path);
