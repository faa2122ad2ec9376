//! A safe tracked variable.

use crate::execution::{Class, Current, Label};
use crate::order::AccessKind::{self, Read, Write};
use crate::shadow::{Access, Borrowed, Value};
use std::fmt;
use std::panic::{Location, RefUnwindSafe};
use std::ptr::NonNull;

/// A variable that any thread may read and write, with no synchronisation of its own. Accesses
/// that nothing else orders are reported as a race; they never really overlap.
///
/// ```
/// use racewatch::{Checker, Kind, Shared, thread};
///
/// let outcome = Checker::new().run(|| {
///     let total = Shared::named("total", 0);
///     thread::scope(|scope| {
///         scope.spawn(|| total.set(1));
///         scope.spawn(|| total.set(2));
///     });
/// });
/// assert_eq!(outcome.findings()[0].kind(), Kind::DataRace);
/// ```
pub struct Shared<T> {
    borrowed: Borrowed,
    /// The start of a `&'static str`, whose length is `borrowed.spare`.
    name: Option<NonNull<u8>>,
    value: Value<T>,
}

// SAFETY: `borrowed` gives `&mut T` to one thread, or `&T` to many.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}
// SAFETY: the name is a `&'static str`.
unsafe impl<T: Send> Send for Shared<T> {}
impl<T> RefUnwindSafe for Shared<T> {}

/// The accessors of a type that has `value`, [`Borrowed`]'s `is_repeat`, `enter` and `pass`, and
/// `access`, which lends the value's address to a closure.
macro_rules! accessors {
    () => {
        /// Reads the value.
        #[inline(always)]
        #[track_caller]
        pub fn get(&self) -> T
        where
            T: Clone,
        {
            if Value::<T>::is_scalar() && self.is_repeat(Read) {
                // SAFETY: it is a scalar.
                return unsafe { self.value().load() };
            }
            std::hint::cold_path();
            self.get_slow()
        }

        #[inline(never)]
        #[track_caller]
        fn get_slow(&self) -> T
        where
            T: Clone,
        {
            self.enter(Read);
            if Value::<T>::is_scalar() && self.pass(Read) {
                // SAFETY: it is a scalar.
                return unsafe { self.value().load() };
            }
            // SAFETY: the borrow keeps writers out.
            self.access(Read, true, |value| unsafe { (*value).clone() })
        }

        /// Writes `value`.
        #[inline(always)]
        #[track_caller]
        pub fn set(&self, value: T) {
            if Value::<T>::is_scalar() && self.is_repeat(Write) {
                // SAFETY: it is a scalar.
                return unsafe { self.value().store(&value) };
            }
            std::hint::cold_path();
            self.set_slow(value);
        }

        #[inline(never)]
        #[track_caller]
        fn set_slow(&self, value: T) {
            self.enter(Write);
            if Value::<T>::is_scalar() && self.pass(Write) {
                // SAFETY: it is a scalar.
                return unsafe { self.value().store(&value) };
            }
            // SAFETY: the borrow is exclusive.
            drop(self.access(Write, false, |old| unsafe { old.replace(value) }));
        }

        /// Reads the value, for as long as `read` runs.
        #[inline(always)]
        #[track_caller]
        pub fn with<R>(&self, read: impl FnOnce(&T) -> R) -> R {
            self.enter(Read);
            // SAFETY: the borrow keeps writers out.
            self.access(Read, true, |value| read(unsafe { &*value }))
        }

        /// Reads and writes the value, for as long as `change` runs.
        #[inline(always)]
        #[track_caller]
        pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
            self.enter(Write);
            // SAFETY: the borrow is exclusive.
            self.access(Write, true, |value| change(unsafe { &mut *value }))
        }
    };
}
pub(crate) use accessors;

impl<T> Shared<T> {
    /// Makes a variable that reports call by its type.
    pub const fn new(value: T) -> Self {
        Self {
            borrowed: Borrowed::new(),
            name: None,
            value: Value::new(value),
        }
    }

    /// Makes a variable that reports call `name`.
    pub const fn named(name: &'static str, value: T) -> Self {
        let mut this = Self::new(value);
        this.name = NonNull::new(name.as_ptr().cast_mut());
        this.borrowed.spare = name.floor_char_boundary(u32::MAX as usize) as u32;
        this
    }

    accessors!();

    /// Takes the value out. Like a drop, this is no access.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }

    #[inline(always)]
    fn value(&self) -> &Value<T> {
        &self.value
    }

    #[inline(always)]
    fn is_repeat(&self, kind: AccessKind) -> bool {
        self.borrowed.is_repeat(kind)
    }

    fn name(&self) -> Option<&'static str> {
        let bytes =
            std::ptr::slice_from_raw_parts(self.name?.as_ptr(), self.borrowed.spare as usize);
        // SAFETY: these are the parts of a `&'static str`.
        Some(unsafe { str::from_utf8_unchecked(&*bytes) })
    }

    #[inline(always)]
    #[track_caller]
    fn enter(&self, kind: AccessKind) {
        self.borrowed.enter(kind, Location::caller());
    }

    #[inline(always)]
    #[track_caller]
    fn pass(&self, kind: AccessKind) -> bool {
        self.borrowed.pass(kind, Location::caller())
    }

    #[inline]
    #[track_caller]
    fn access<R>(&self, kind: AccessKind, reads: bool, body: impl FnOnce(*mut T) -> R) -> R {
        let label = &Label {
            name: self.name(),
            ..Label::of::<Self>(Class::Shared)
        };
        let access = Access {
            kind,
            reads,
            site: Location::caller(),
            label,
        };
        let check = |thread: &mut Current| {
            if !self.borrowed.shadow.is_repeat(kind) {
                self.borrowed.shadow.access(thread, access);
            }
        };
        self.borrowed
            .run(access, check, || self.value.lend(kind.writes(), body))
    }
}

impl<T: Default> Default for Shared<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

/// Showing the value is a read.
impl<T: fmt::Debug> fmt::Debug for Shared<T> {
    #[track_caller]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.with(|value| f.debug_tuple("Shared").field(value).finish())
    }
}
