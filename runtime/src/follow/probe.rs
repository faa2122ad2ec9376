//! Questions about the type of a place, which the compiler answers.
//!
//! A probe holds the place's address, and dereferences to a probe of the next *rank*. Each
//! question is a method of several ranks, for ever more general types, and the compiler picks the
//! first that applies. A question's last rank takes any type, so generated code always compiles.
//!
//! The unsafe methods require that the place is valid, unless they only use its address.

#![allow(clippy::missing_safety_doc)]

use super::at::At;
use super::gate::{Bypass, Gate};
use super::home::{Home, Housed};
use super::memory::{Range, has_held, is_repeat_of, lives};
use super::part::Part;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::ops::Deref;
use std::ptr::NonNull;

/// The address of a place of type `T`.
#[repr(transparent)]
pub struct Probe<T: ?Sized, const RANK: u8>(pub(super) *const T);

/// The probe of the first rank.
#[inline(always)]
pub fn probe<T: ?Sized>(place: *const T) -> Probe<T, 0> {
    Probe(place)
}

macro_rules! ranks {
    ($($rank:literal => $next:literal),*) => {$(
        impl<T: ?Sized> Deref for Probe<T, $rank> {
            type Target = Probe<T, $next>;

            #[inline(always)]
            fn deref(&self) -> &Self::Target {
                // SAFETY: both are transparent wrappers of the same pointer.
                unsafe { &*(self as *const Self as *const Self::Target) }
            }
        }
    )*};
}

ranks!(0 => 1, 1 => 2, 2 => 3, 3 => 4);

/// A question, and its answer for each rank and type. `$place` is the place's address.
macro_rules! question {
    (
        $(#[$doc:meta])* fn $name:ident $parameters:tt -> $output:ty;
        $($rank:literal [$($generics:tt)*] $type:ty => |$place:ident| $answer:expr;)*
    ) => {
        question!(@each [$(#[$doc])*] $name $parameters
            $([$output; $rank [$($generics)*] $type, $place, $answer])*);
    };
    (
        $(#[$doc:meta])* fn $name:ident $parameters:tt;
        $($rank:literal [$($generics:tt)*] $type:ty => $output:ty |$place:ident| $answer:expr;)*
    ) => {
        question!(@each [$(#[$doc])*] $name $parameters
            $([$output; $rank [$($generics)*] $type, $place, $answer])*);
    };
    (@each $docs:tt $name:ident $parameters:tt $($case:tt)*) => {
        $(question!(@one $docs $name $parameters $case);)*
    };
    (
        @one [$(#[$doc:meta])*] $name:ident ($($parameter:ident: $kind:ty),*)
        [$output:ty; $rank:literal [$($generics:tt)*] $type:ty, $place:ident, $answer:expr]
    ) => {
        impl<$($generics)*> Probe<$type, $rank> {
            $(#[$doc])*
            #[inline(always)]
            #[allow(unused_variables, unsafe_op_in_unsafe_fn, clippy::unused_unit)]
            pub unsafe fn $name(&self, $($parameter: $kind),*) -> $output {
                let $place = self.0;
                $answer
            }
        }
    };
}

question! {
    /// The memory of the place.
    fn range() -> Range;
    0 [T] T => |place| Range::new(place, size_of::<T>());
    1 [T] [T] => |place| Range::new(place, place.len().wrapping_mul(size_of::<T>()));
    2 [T: ?Sized] T => |place| place.as_ref().map_or(Range::EMPTY, Range::of);
}

question! {
    /// The memory of a place that is valid, without asking whether its type has a size.
    fn borrowed_range() -> Range;
    0 [T: ?Sized] T => |place| Range::of(&*place);
}

/// The probe of a place that is not to be evaluated. Generated code passes `None`.
#[inline(always)]
pub fn kind_of<T: ?Sized>(_: Option<*const T>) -> Probe<PhantomData<T>, 0> {
    Probe(&PhantomData)
}

question! {
    /// Whether it is a raw pointer.
    fn is_raw() -> bool;
    0 [T: ?Sized] PhantomData<*mut T> => |place| true;
    1 [T: ?Sized] PhantomData<*const T> => |place| true;
    2 [T: ?Sized] T => |place| false;
}

/// A raw pointer or a `NonNull`, or a reference to one.
pub trait Pointer {
    /// What it points to.
    type Target: ?Sized;

    /// The raw pointer.
    fn raw(&self) -> *const Self::Target;
}

macro_rules! pointer {
    ($($type:ty => |$this:ident| $raw:expr;)*) => {$(
        impl<T: ?Sized> Pointer for $type {
            type Target = T;

            #[inline(always)]
            fn raw(&self) -> *const T {
                let $this = self;
                $raw
            }
        }
    )*};
}

pointer! {
    *const T => |it| *it;
    *mut T => |it| *it;
    NonNull<T> => |it| it.as_ptr();
    &*const T => |it| **it;
    &*mut T => |it| **it;
    &NonNull<T> => |it| it.as_ptr();
    &mut NonNull<T> => |it| it.as_ptr();
}

question! {
    /// Whether it is a [`Pointer`].
    fn is_pointer() -> bool;
    0 [P: Pointer] P => |place| true;
    1 [T: ?Sized] T => |place| false;
}

question! {
    /// What it points to, if it is a [`Pointer`]. The place may be unaligned.
    fn pointee(at: &'static At) -> Part;
    0 [P: Pointer<Target: Sized>] P => |place|
        Part::of(probe(place.read_unaligned().raw()).range(), at);
    1 [P: Pointer] P => |place| Part::of(probe(place.read_unaligned().raw()).range(), at);
    2 [T: ?Sized] T => |place| Part::NONE;
}

question! {
    /// What a pointer from its `get` or `as_ptr` points into.
    fn home() -> Home;
    0 [T: ?Sized + Housed] T => |place| (*place).home();
    1 [T: Deref<Target: Housed>] T => |place| (**place).home();
    2 [T: Deref<Target: Deref<Target: Housed>>] T => |place| (***place).home();
    3 [T: Deref<Target: Deref<Target: Deref<Target: Housed>>>] T => |place| (****place).home();
    4 [T: ?Sized] T => |place| Home::NONE;
}

/// A type that holds, in itself, what its `as_ptr` points to.
pub trait Inline {}

impl<T> Inline for [T] {}
impl<T, const N: usize> Inline for [T; N] {}
impl<T> Inline for MaybeUninit<T> {}
impl<T: ?Sized + Inline> Inline for ManuallyDrop<T> {}

question! {
    /// Whether it is [`Inline`].
    fn is_inline() -> bool;
    0 [T: ?Sized + Inline] T => |place| true;
    1 [T: ?Sized] T => |place| false;
}

question! {
    /// The buffer that it owns.
    fn owned() -> Range;
    0 [T] Vec<T> => |place| (*place).home().range;
    0 [T: ?Sized] Box<T> => |place| Range::of::<T>(&*place);
    0 [] String => |place| (*place).home().range;
    1 [T: ?Sized] T => |place| Range::EMPTY;
}

question! {
    /// The memory that starts afresh with a new variable. A pointer's is not worth the time.
    fn belongings() -> [Range; 2];
    0 [P: Pointer] P => |place| [Range::EMPTY; 2];
    1 [T: ?Sized] &T => |place| [Range::EMPTY; 2];
    1 [T: ?Sized] &mut T => |place| [Range::EMPTY; 2];
    1 [T] Vec<T> => |place| [probe(place).range(), probe(place).owned()];
    1 [T: ?Sized] Box<T> => |place| [probe(place).range(), probe(place).owned()];
    2 [T] T => |place| [probe(place).range(), Range::EMPTY];
}

question! {
    /// Takes `part` into the target, if the place is a box.
    fn unbox(part: &mut Part) -> bool;
    0 [T: ?Sized] Box<T> => |place| { part.check_alive(); part.enter(probe(place).owned()); true };
    1 [T: Deref] T => |place| { part.check_alive(); false };
    2 [T: ?Sized] T => |place| false;
}

question! {
    /// Takes `part` to where the elements are. Says whether indexing is std's own.
    fn elements(part: &mut Part) -> bool;
    0 [T] [T] => |place| true;
    0 [T, const N: usize] [T; N] => |place| true;
    0 [T] Vec<T> => |place| { part.enter(probe(place).owned()); true };
    0 [T] Box<[T]> => |place| probe(place).unbox(part);
    0 [T, const N: usize] Box<[T; N]> => |place| probe(place).unbox(part);
    1 [T: ?Sized] T => |place| part.stop();
}

question! {
    /// Keeps of `part` what `len` reads.
    fn length(part: &mut Part) -> ();
    0 [T] [T] => |place| *part = Part::NONE;
    0 [T, const N: usize] [T; N] => |place| *part = Part::NONE;
    0 [T] Vec<T> => |place| { part.keep_head(); part.stop(); };
    0 [T] Box<[T]> => |place| { part.keep_head(); part.stop(); };
    1 [T: ?Sized] T => |place| ();
}

/// A type whose shared borrows touch nothing that a plain access of a part of it could.
pub trait Opaque {}

impl<T: ?Sized> Opaque for crate::cell::UnsafeCell<T> {}
impl<T: ?Sized> Opaque for crate::cell::Cell<T> {}
impl<T: ?Sized> Opaque for crate::cell::RefCell<T> {}
impl<T: ?Sized> Opaque for crate::sync::Mutex<T> {}
impl<T: ?Sized> Opaque for crate::sync::RwLock<T> {}

question! {
    /// The place is about to be borrowed. Keeps of `part` what stands for it, and returns what it
    /// owns besides.
    fn borrowed(part: &mut Part) -> Range;
    0 [T: ?Sized + Opaque] T => |place| { part.keep_head(); Range::EMPTY };
    1 [T] Vec<T> => |place|
        Range::new((*place).as_ptr(), (*place).len().wrapping_mul(size_of::<T>()));
    1 [T: ?Sized] Box<T> => |place| { part.check_alive(); probe(place).owned() };
    2 [T: ?Sized] T => |place| Range::EMPTY;
}

question! {
    /// If it is a reference, a raw pointer is about to be made from it.
    fn referent(at: &'static At) -> ();
    0 [T: ?Sized] &T => |place| lives::borrow(Range::of::<T>(*place), lives::Lender::Shared, at);
    0 [T: ?Sized] &mut T => |place|
        lives::borrow(Range::of::<T>(*place), lives::Lender::Exclusive, at);
    1 [T: ?Sized] T => |place| ();
}

question! {
    /// A copy of an index, for a check.
    fn copy();
    0 [T: Copy] T => T |place| *place;
    1 [T] T => T |place| duplicate(place);
}

/// # Safety
/// The place is valid, and using its value twice does no harm.
pub(super) unsafe fn duplicate<T>(place: *const T) -> T {
    let advice = "racewatch cannot evaluate this index twice: borrow the element in a `let` first";
    assert!(!needs_drop::<T>(), "{advice}");
    // SAFETY: the caller's promise.
    unsafe { place.read_unaligned() }
}

question! {
    /// Whether it can be indexed with no effect, and no read that is yet to be checked.
    fn has_plain_index() -> bool;
    0 [T] [T] => |place| true;
    0 [T, const N: usize] [T; N] => |place| true;
    0 [T] Vec<T> => |place| is_repeat_of::<usize, false>(place as usize);
    0 [T] Box<[T]> => |place| is_repeat_of::<usize, false>(place as usize);
    1 [T: ?Sized] T => |place| false;
}

question! {
    /// Whether an access to an element has no claim to make.
    fn has_claimed_elements() -> bool;
    0 [T] [T] => |place| true;
    0 [T, const N: usize] [T; N] => |place| true;
    0 [T] Vec<T> => |place| has_held(probe(place).owned(), place as usize);
    0 [T] Box<[T]> => |place| has_held(probe(place).owned(), place as usize);
    1 [T: ?Sized] T => |place| false;
}

question! {
    /// Whether its fields surely lie in it, and not behind a `Deref`.
    fn has_plain_fields() -> bool;
    0 [T: ?Sized + Deref] T => |place| false;
    1 [T: ?Sized] T => |place| true;
}

question! {
    /// A stand-in for the pointer, which lies in memory that is followed.
    fn inner_gate(check: Option<(Part, Range)>);
    0 [T: ?Sized] *const T => Gate<*const T> |place| probe(place).gate(check);
    1 [T: ?Sized] *mut T => Gate<*mut T> |place| probe(place).gate(check);
    2 [P] P => Gate<Bypass<P>> |place| Gate { passage: Bypass(place.cast_mut()), check };
}

question! {
    /// A stand-in for the pointer, which makes the `check`.
    fn gate(check: Option<(Part, Range)>);
    0 [T: ?Sized] *const T => Gate<*const T> |place| Gate { passage: *place, check };
    1 [T: ?Sized] *mut T => Gate<*mut T> |place| Gate { passage: *place, check };
    2 [P: ?Sized] P => Bypass<P> |place| Bypass(place.cast_mut());
}

/// Asks a variable, and not its address, whether it is a raw pointer.
pub trait Raw: Sized {
    /// It is.
    #[inline(always)]
    fn __racewatch_is_raw(self) -> bool {
        true
    }
}

impl<T: ?Sized> Raw for *const T {}
impl<T: ?Sized> Raw for *mut T {}

/// The counterpart of [`Raw`], which needs a borrow and so comes second.
pub trait Safe {
    /// It is not.
    #[inline(always)]
    fn __racewatch_is_raw(&self) -> bool {
        false
    }
}

impl<T: ?Sized> Safe for T {}
