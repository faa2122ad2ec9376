use super::poison::{Poison, WasUnwinding, exclusive_guard, poisoning_lock, show_value};
use super::raw_lock::{RawLock, Request};
use crate::execution::{Class, Label, LockMode};
use crate::order::AccessKind::{Read, Write};
use crate::shadow::Guarded;
use std::cell::UnsafeCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::{LockResult, TryLockError, TryLockResult};

/// A tracked [`std::sync::RwLock`]. A write unlock happens before every later lock, and a read
/// unlock before later write locks only.
#[repr(C)]
pub struct RwLock<T: ?Sized> {
    shadow: Guarded,
    raw: RawLock,
    poison: Poison,
    data: UnsafeCell<T>,
}

// SAFETY: the lock gives `&mut T` to one thread, or `&T` to many.
unsafe impl<T: ?Sized + Send + Sync> Sync for RwLock<T> {}

poisoning_lock!(RwLock, try_read);

exclusive_guard! {
    /// A tracked [`std::sync::RwLockWriteGuard`]. `Deref` reads the value, and `DerefMut` writes it.
    RwLockWriteGuard of RwLock
}

/// A tracked [`std::sync::RwLockReadGuard`]. `Deref` reads the value.
#[must_use = "if unused, the lock is released at once"]
#[clippy::has_significant_drop]
pub struct RwLockReadGuard<'a, T: ?Sized + 'a> {
    /// The lock's parts are named one by one, so that the guard is covariant.
    data: NonNull<T>,
    raw: &'a RawLock,
    shadow: &'a Guarded,
}

// SAFETY: the guard gives out only `&T`.
unsafe impl<T: ?Sized + Sync> Sync for RwLockReadGuard<'_, T> {}

impl<T: ?Sized> RwLock<T> {
    const LOCKED: fmt::Arguments<'static> = format_args!("<locked>");

    /// Blocks until it shares the lock.
    #[inline]
    #[track_caller]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        self.raw.lock(LockMode::Shared, Location::caller());
        self.poison.result(RwLockReadGuard::new(self))
    }

    /// Shares the lock if no writer has it or waits for it. A failure orders nothing.
    #[track_caller]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        match self
            .raw
            .try_lock(Request::new(LockMode::Shared, Location::caller()))
        {
            true => Ok(self.poison.result(RwLockReadGuard::new(self))?),
            false => Err(TryLockError::WouldBlock),
        }
    }

    /// Blocks until it has the lock to itself.
    #[inline]
    #[track_caller]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        self.raw.lock(LockMode::Exclusive, Location::caller());
        RwLockWriteGuard::new(self)
    }

    /// Takes the lock if it is free. A failure orders nothing.
    #[track_caller]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        match self
            .raw
            .try_lock(Request::new(LockMode::Exclusive, Location::caller()))
        {
            true => Ok(RwLockWriteGuard::new(self)?),
            false => Err(TryLockError::WouldBlock),
        }
    }
}

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    /// Turns the write lock into a read lock, with no writer in between. It releases the write.
    #[track_caller]
    pub fn downgrade(guard: Self) -> RwLockReadGuard<'a, T> {
        let guard = std::mem::ManuallyDrop::new(guard);
        let lock = guard.lock;
        lock.poison.leave(guard.was_unwinding);
        lock.raw
            .downgrade(LockMode::Exclusive, LockMode::Shared, Location::caller());
        RwLockReadGuard::new(lock)
    }
}

impl<'a, T: ?Sized> RwLockReadGuard<'a, T> {
    /// The running thread has just come to share `lock`.
    #[inline(always)]
    fn new(lock: &'a RwLock<T>) -> Self {
        Self {
            // SAFETY: the pointer comes from a reference.
            data: unsafe { NonNull::new_unchecked(lock.data.get()) },
            raw: &lock.raw,
            shadow: &lock.shadow,
        }
    }
}

impl<T: ?Sized> Deref for RwLockReadGuard<'_, T> {
    type Target = T;

    #[inline(always)]
    #[track_caller]
    fn deref(&self) -> &T {
        self.shadow
            .access(Read, Location::caller(), RwLock::<T>::LABEL);
        // SAFETY: the guard shares the lock.
        unsafe { self.data.as_ref() }
    }
}

impl<T: ?Sized> Drop for RwLockReadGuard<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.raw.unlock(LockMode::Shared);
    }
}

show_value!(RwLockReadGuard);
