//! Locks without poison. Any thread's panic fails the model anyway, and a destructor that then
//! unwrapped a poisoned lock would abort the process.

use racewatch::sync::{self, MutexGuard, RwLockReadGuard, RwLockWriteGuard};
use std::sync::{LockResult, TryLockError, TryLockResult};

#[inline(always)]
pub(super) fn cured<T>(result: LockResult<T>) -> LockResult<T> {
    match result {
        Err(poison) => Ok(poison.into_inner()),
        result => result,
    }
}

fn cured_attempt<T>(result: TryLockResult<T>) -> TryLockResult<T> {
    match result {
        Err(TryLockError::Poisoned(poison)) => Ok(poison.into_inner()),
        result => result,
    }
}

macro_rules! lock {
    ($name:ident { $($lock:ident, $attempt:ident -> $guard:ident;)* }) => {
        #[doc = concat!("A checked [`std::sync::", stringify!($name), "`] that is never poisoned.")]
        #[derive(Debug)]
        pub struct $name<T: ?Sized>(sync::$name<T>);

        impl<T> $name<T> {
            /// Makes an unlocked one.
            pub fn new(value: T) -> Self {
                Self(sync::$name::new(value))
            }

            /// Takes the value out.
            pub fn into_inner(self) -> LockResult<T> {
                cured(self.0.into_inner())
            }
        }

        impl<T: ?Sized> $name<T> {
            /// The value, which needs no locking.
            pub fn get_mut(&mut self) -> LockResult<&mut T> {
                cured(self.0.get_mut())
            }
            $(
                /// Blocks until it has the lock.
                #[inline(always)]
                #[track_caller]
                pub fn $lock(&self) -> LockResult<$guard<'_, T>> {
                    cured(self.0.$lock())
                }

                /// Takes the lock if it can at once.
                #[track_caller]
                pub fn $attempt(&self) -> TryLockResult<$guard<'_, T>> {
                    cured_attempt(self.0.$attempt())
                }
            )*
        }

        made_from_value!($name);
    };
}

lock!(Mutex {
    lock, try_lock -> MutexGuard;
});

lock!(RwLock {
    read, try_read -> RwLockReadGuard;
    write, try_write -> RwLockWriteGuard;
});
