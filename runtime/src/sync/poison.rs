//! Poisoning, as std does it.

use crate::execution::Current;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LockResult, PoisonError};

pub(super) struct Poison(AtomicBool);

/// Whether the thread was already unwinding when it took a lock.
#[derive(Clone, Copy)]
pub(super) struct WasUnwinding(bool);

impl WasUnwinding {
    #[inline(always)]
    pub fn now() -> Self {
        Self(std::thread::panicking())
    }

    /// Whether the user's own panic has begun since. Unwinding because of a finding poisons
    /// nothing, or one failed test would fail every other that shares a static with it.
    #[inline(always)]
    pub fn has_panicked(self) -> bool {
        !self.0 && std::thread::panicking() && !Current::get().is_stopped()
    }
}

impl Poison {
    pub const fn new() -> Self {
        Self(AtomicBool::new(false))
    }

    #[inline(always)]
    pub fn get(&self) -> bool {
        self.0.load(Relaxed)
    }

    pub fn clear(&self) {
        self.0.store(false, Relaxed);
    }

    /// To be called before unlocking.
    #[inline(always)]
    pub fn leave(&self, was: WasUnwinding) {
        if was.has_panicked() {
            self.0.store(true, Relaxed);
        }
    }

    #[inline(always)]
    pub fn result<T>(&self, value: T) -> LockResult<T> {
        if self.get() {
            Err(PoisonError::new(value))
        } else {
            Ok(value)
        }
    }
}

/// The parts of a `Mutex` and an `RwLock` that are the same, given the fields `poison` and `data`.
macro_rules! poisoning_lock {
    ($lock:ident, $try:ident) => {
        impl<T> $lock<T> {
            /// Makes an unlocked one.
            pub const fn new(value: T) -> Self {
                Self {
                    raw: RawLock::new(),
                    shadow: Guarded::new(),
                    poison: Poison::new(),
                    data: UnsafeCell::new(value),
                }
            }

            /// Takes the value out; as an error, if the lock is poisoned.
            pub fn into_inner(self) -> LockResult<T> {
                self.poison.result(self.data.into_inner())
            }
        }

        impl<T: ?Sized> $lock<T> {
            const LABEL: &'static Label = &Label::of::<Self>(Class::Guarded);

            /// Whether a thread has panicked while it held the lock exclusively.
            pub fn is_poisoned(&self) -> bool {
                self.poison.get()
            }

            /// Forgets that the lock is poisoned.
            pub fn clear_poison(&self) {
                self.poison.clear();
            }

            /// The value, which needs no locking; as an error, if the lock is poisoned.
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                self.poison.result(self.data.get_mut())
            }
        }

        impl<T: ?Sized> std::panic::UnwindSafe for $lock<T> {}
        impl<T: ?Sized> std::panic::RefUnwindSafe for $lock<T> {}

        impl<T> From<T> for $lock<T> {
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: Default> Default for $lock<T> {
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T: ?Sized + fmt::Debug> fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut out = f.debug_struct(stringify!($lock));
                match self.$try() {
                    Ok(guard) => out.field("data", &&*guard),
                    Err(TryLockError::Poisoned(error)) => out.field("data", &&**error.get_ref()),
                    Err(TryLockError::WouldBlock) => out.field("data", &Self::LOCKED),
                };
                out.field("poisoned", &self.poison.get())
                    .finish_non_exhaustive()
            }
        }
    };
}

/// `Debug` and `Display` for a guard, which show its value.
macro_rules! show_value {
    ($guard:ident) => {
        impl<T: ?Sized + fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&**self, f)
            }
        }

        impl<T: ?Sized + fmt::Display> fmt::Display for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&**self, f)
            }
        }
    };
}

/// The guard of an exclusive hold on `$lock`.
macro_rules! exclusive_guard {
    ($(#[$doc:meta])* $guard:ident of $lock:ident) => {
        $(#[$doc])*
        #[must_use = "if unused, the lock is released at once"]
        #[clippy::has_significant_drop]
        pub struct $guard<'a, T: ?Sized + 'a> {
            pub(super) lock: &'a $lock<T>,
            was_unwinding: WasUnwinding,
            not_send: PhantomData<*const ()>,
        }

        // SAFETY: a shared guard gives out only `&T`.
        unsafe impl<T: ?Sized + Sync> Sync for $guard<'_, T> {}

        impl<'a, T: ?Sized> $guard<'a, T> {
            /// The running thread has just locked `lock` exclusively.
            #[inline(always)]
            pub(super) fn new(lock: &'a $lock<T>) -> LockResult<Self> {
                let (was_unwinding, not_send) = (WasUnwinding::now(), PhantomData);
                lock.poison.result(Self { lock, was_unwinding, not_send })
            }
        }

        impl<T: ?Sized> Deref for $guard<'_, T> {
            type Target = T;

            #[inline(always)]
            #[track_caller]
            fn deref(&self) -> &T {
                self.lock.shadow.access(Read, Location::caller(), $lock::<T>::LABEL);
                // SAFETY: the guard holds the lock.
                unsafe { &*self.lock.data.get() }
            }
        }

        impl<T: ?Sized> DerefMut for $guard<'_, T> {
            #[inline(always)]
            #[track_caller]
            fn deref_mut(&mut self) -> &mut T {
                self.lock.shadow.access(Write, Location::caller(), $lock::<T>::LABEL);
                // SAFETY: the guard holds the lock exclusively, and is borrowed mutably.
                unsafe { &mut *self.lock.data.get() }
            }
        }

        impl<T: ?Sized> Drop for $guard<'_, T> {
            #[inline(always)]
            fn drop(&mut self) {
                self.lock.poison.leave(self.was_unwinding);
                self.lock.raw.unlock(LockMode::Exclusive);
            }
        }

        show_value!($guard);
    };
}

pub(super) use {exclusive_guard, poisoning_lock, show_value};
