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
use std::sync::{LockResult, TryLockError, TryLockResult};

/// A tracked [`std::sync::Mutex`]. An unlock happens before the next lock.
#[repr(C)]
pub struct Mutex<T: ?Sized> {
    shadow: Guarded,
    pub(super) raw: RawLock,
    poison: Poison,
    data: UnsafeCell<T>,
}

// SAFETY: the lock gives the value to one thread at a time.
unsafe impl<T: ?Sized + Send> Sync for Mutex<T> {}

poisoning_lock!(Mutex, try_lock);

exclusive_guard! {
    /// A tracked [`std::sync::MutexGuard`]. `Deref` reads the value, and `DerefMut` writes it.
    MutexGuard of Mutex
}

impl<T: ?Sized> Mutex<T> {
    const LOCKED: &'static str = "<locked>";

    /// Blocks until it has the lock.
    #[inline]
    #[track_caller]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        self.raw.lock(LockMode::Exclusive, Location::caller());
        MutexGuard::new(self)
    }

    /// Takes the lock if it is free. A failure orders nothing.
    #[track_caller]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        match self
            .raw
            .try_lock(Request::new(LockMode::Exclusive, Location::caller()))
        {
            true => Ok(MutexGuard::new(self)?),
            false => Err(TryLockError::WouldBlock),
        }
    }
}

impl<T: ?Sized> MutexGuard<'_, T> {
    /// The value for a condvar's condition, which gets `&mut` but counts as a read: or else every
    /// waiter would seem to make updates that can be lost.
    #[track_caller]
    pub(super) fn for_condition(guard: &mut Self) -> &mut T {
        let lock = guard.lock;
        lock.shadow
            .access(Read, Location::caller(), Mutex::<T>::LABEL);
        // SAFETY: the guard holds the lock, and is borrowed mutably.
        unsafe { &mut *lock.data.get() }
    }
}
