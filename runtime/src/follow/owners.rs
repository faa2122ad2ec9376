//! Wrappers of the calls that allocate and hand over memory. Each returns its first argument.

use super::at::At;
use super::memory::lives::{self, Lender};
use super::memory::{Block, Range};
use super::operands::Count;
use crate::shadow::Shadow;
use std::alloc::Layout;
use std::mem::{MaybeUninit, needs_drop};

/// The result of `Box::new`.
#[inline(always)]
pub fn fresh<T: ?Sized>(new: Box<T>) -> Box<T> {
    lives::erase(Range::of::<T>(&new));
    new
}

/// The result of `vec!` or `Vec::with_capacity`. Its spare room is made [`blank`] for a type
/// with a destructor, such as `UnsafeCell`: for all types that would commit too much memory.
pub fn fresh_vec<T>(mut new: Vec<T>) -> Vec<T> {
    if needs_drop::<T>() {
        let spare = new.spare_capacity_mut();
        // SAFETY: any bytes are a valid `MaybeUninit`.
        unsafe { spare.as_mut_ptr().write_bytes(0, spare.len()) };
    }
    let range = Range::new(new.as_ptr(), new.capacity().wrapping_mul(size_of::<T>()));
    lives::erase(range);
    lives::renew(range, At::NOWHERE);
    new
}

/// The result of `MaybeUninit::uninit`. A program may take uninitialised memory for a cell of
/// `MaybeUninit`, but a tracked cell needs an empty history, which is zeros.
#[inline(always)]
pub const fn blank<T>(new: MaybeUninit<T>) -> MaybeUninit<T> {
    if size_of::<T>() >= size_of::<Shadow>() && align_of::<T>() >= align_of::<Shadow>() {
        MaybeUninit::zeroed()
    } else {
        new
    }
}

/// The argument of `Box::into_raw`, or of a `Box::leak` whose result becomes a raw pointer.
#[inline(always)]
pub fn boxed<T: ?Sized>(value: Box<T>, at: &'static At) -> Box<T> {
    lives::allocate(Range::of::<T>(&value), true, at);
    value
}

/// Takes the place of a call of `new`, which is `Box::new`, whose result is [`boxed`] at once.
/// That is named so that its type arguments apply.
#[inline(always)]
pub fn recycled<T>(_new: impl FnOnce(T) -> Box<T>, value: T) -> Box<T> {
    // A block that ends within a granule would keep the mark of its free there.
    let block: *mut T = if const { size_of::<T>() > 0 && align_of::<T>() >= align_of::<u64>() }
        && let Some(block) = Block::reuse(const { Layout::new::<T>() })
    {
        block.cast()
    } else {
        Box::into_raw(Box::<T>::new_uninit()).cast()
    };
    // Unoptimised, each place that moves the value takes its size in stack, so there is only one.
    // SAFETY: the block is the global allocator's, has the layout of a `T`, and is ours.
    unsafe {
        block.write(value);
        Box::from_raw(block)
    }
}

/// The result of `alloc` or one of its kin, of whose bytes the first `kept` have values. See
/// [`blank`] for the others.
///
/// # Safety
/// It is null, or points to `size` bytes.
pub unsafe fn allocated(pointer: *mut u8, kept: usize, size: &Count, at: &'static At) -> *mut u8 {
    if !pointer.is_null() {
        let (range, kept) = (Range::new(pointer, size.get()), kept.min(size.get()));
        // SAFETY: the caller's promise.
        unsafe { pointer.add(kept).write_bytes(0, size.get() - kept) };
        lives::allocate(range, false, at);
    }
    pointer
}

/// The first argument of `realloc`, `Vec::from_raw_parts` or another call that may free it.
#[inline(always)]
pub fn returned<T>(pointer: *mut T) -> *mut T {
    lives::give_back(pointer.addr());
    pointer
}

/// The result of `into_raw` or `as_ptr` on an `Arc` or an `Rc`.
///
/// # Safety
/// It points to a value.
#[inline(always)]
pub unsafe fn shared<T: ?Sized>(pointer: *const T, at: &'static At) -> *const T {
    // SAFETY: the caller's promise.
    lives::borrow(Range::of(unsafe { &*pointer }), Lender::Shared, at);
    pointer
}

/// A variable that has just been given its value, and owns `ranges`.
#[inline(always)]
pub fn declared(ranges: [Range; 2], at: &'static At) {
    for range in ranges {
        if !range.is_empty() {
            lives::renew(range, at);
        }
    }
}
