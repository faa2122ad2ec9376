use crate::leaks;
use racewatch::sync::Arc as Tracked;
use std::borrow::Borrow;
use std::fmt;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::pin::Pin;

/// A checked [`std::sync::Arc`]. One that outlives its iteration fails the model.
pub struct Arc<T: ?Sized>(Tracked<T>);

impl<T> Arc<T> {
    /// Moves `value` into a new allocation.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::counted(Tracked::new(value))
    }

    /// As [`new`](Self::new), pinned.
    #[track_caller]
    pub fn pin(value: T) -> Pin<Self> {
        // SAFETY: the value is moved out only through a handle that is not pinned.
        unsafe { Pin::new_unchecked(Self::new(value)) }
    }

    /// The value, if this is its only handle.
    #[track_caller]
    pub fn try_unwrap(this: Self) -> Result<T, Self> {
        let address = &raw const *this;
        let value = Tracked::try_unwrap(this.into_tracked()).map_err(Self)?;
        leaks::remove_owner(address);
        Ok(value)
    }
}

impl<T: ?Sized> Arc<T> {
    #[track_caller]
    fn counted(inner: Tracked<T>) -> Self {
        leaks::add_owner("Arc", &raw const *inner);
        Self(inner)
    }

    /// The handle, which stays counted.
    fn into_tracked(self) -> Tracked<T> {
        // SAFETY: `self` is not used again.
        unsafe { std::ptr::read(&ManuallyDrop::new(self).0) }
    }

    /// Takes over one of std's handles, which is the way to an `Arc<dyn Trait>`.
    #[track_caller]
    pub fn from_std(inner: std::sync::Arc<T>) -> Self {
        Self::counted(Tracked::from_std(inner))
    }

    /// The number of handles. As with std's, reading it orders nothing.
    #[track_caller]
    pub fn strong_count(this: &Self) -> usize {
        Tracked::strong_count(&this.0)
    }

    /// The value, if this is its only handle.
    #[track_caller]
    pub fn get_mut(this: &mut Self) -> Option<&mut T> {
        Tracked::get_mut(&mut this.0)
    }

    /// Whether the two are handles of one allocation.
    pub fn ptr_eq(this: &Self, other: &Self) -> bool {
        Tracked::ptr_eq(&this.0, &other.0)
    }

    /// The value's address.
    pub fn as_ptr(this: &Self) -> *const T {
        Tracked::as_ptr(&this.0)
    }

    /// Gives the handle up as a pointer.
    pub fn into_raw(this: Self) -> *const T {
        Tracked::into_raw(this.into_tracked())
    }

    /// Takes back the handle that `pointer` stands for.
    ///
    /// # Safety
    /// As for [`std::sync::Arc::from_raw`], with a pointer from this type.
    pub unsafe fn from_raw(pointer: *const T) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Tracked::from_raw(pointer) })
    }

    /// Adds a handle, as a pointer.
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

impl<T: ?Sized> Clone for Arc<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self::counted(self.0.clone())
    }
}

impl<T: ?Sized> Drop for Arc<T> {
    fn drop(&mut self) {
        leaks::remove_owner(&raw const *self.0);
    }
}

impl<T: ?Sized> Deref for Arc<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> AsRef<T> for Arc<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: ?Sized> Borrow<T> for Arc<T> {
    fn borrow(&self) -> &T {
        self
    }
}

made_from_value!(Arc);

impl<T: ?Sized + fmt::Debug> fmt::Debug for Arc<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
