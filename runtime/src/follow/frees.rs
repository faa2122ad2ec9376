//! Wrappers of the calls that free memory, which get its block into quarantine.
//!
//! A box gives its block to the allocator when it is dropped, and no code of ours runs then. So
//! what can be done depends on what the attribute sees of the box.
//!
//! | The box is | Wrapper | Its block |
//! | --- | --- | --- |
//! | Dropped | [`dropped`] | Is kept back, once the value has been dropped in place |
//! | Only read | [`only_read`] | Is kept back, and a copy is read, unless a destructor could tell |
//! | Used in another way | [`used`] | Is asked of the allocator again, once the box may be gone |
//! | Passed on | [`passed_on`] | Is forgotten |
//!
//! Unoptimised, what is inlined keeps its room in the frame, and destructors recurse through these
//! frames. So what returns before the value is dropped is inlined only where it is optimised.

use super::at::At;
use super::memory::{Block, Range, lives};
use crate::execution::Current;
use std::alloc::{Layout, alloc, dealloc};
use std::mem::{MaybeUninit, needs_drop, replace, transmute_copy};
use std::ptr::null_mut;

/// How many blocks of a size an allocator may hand out before the latest that it was given.
const CACHED_BLOCKS: usize = 8;

/// The free of a box's block. It is dropped after the box, and then completes the free.
pub struct Free(State);

enum State {
    Idle,
    /// The block is ours.
    KeptBack(Block),
    /// The block is the box's, or the allocator's by now.
    Released(Block, Spares),
}

/// Blocks that are taken, or null, to leave room in the allocator's cache of their layout: for the
/// box's block, and for one that its value may own.
type Spares = [*mut u8; 2];

// SAFETY: any thread may deallocate the spares.
unsafe impl Send for Free {}
// SAFETY: nothing is done through a shared reference.
unsafe impl Sync for Free {}

impl Free {
    /// One that has no box yet.
    #[inline(always)]
    pub fn idle() -> Self {
        Self(State::Idle)
    }

    /// The argument of a `drop` of the variable that was given its box.
    #[inline(always)]
    pub fn dropping<T: ?Sized>(&mut self, value: Box<T>) -> Self {
        match self.0 {
            State::Released(block, spares)
                if block.range() == Range::of::<T>(&value)
                    && block.layout.align() == align_of_val::<T>(&value) =>
            {
                self.0 = State::Idle;
                // SAFETY: the spares were this free's.
                unsafe { give_back(&spares, block.layout) };
                keep_back(value, block)
            }
            _ => {
                drop(value);
                replace(self, Self::idle())
            }
        }
    }
}

impl Drop for Free {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: a block that is kept back or has been recovered is ours, and so are the spares.
        unsafe {
            match self.0 {
                State::Idle => {}
                State::KeptBack(block) => block.quarantine(),
                State::Released(block, spares) => {
                    if let Some(start) = recover(block, CACHED_BLOCKS) {
                        Block { start, ..block }.quarantine();
                    }
                    give_back(&spares, block.layout);
                }
            }
        }
    }
}

/// Allocates until it is given `block`, which shows that its box is gone.
fn recover(block: Block, attempts: usize) -> Option<*mut u8> {
    let given = another(block.layout);
    if given == block.start {
        return Some(given);
    }
    let found = (attempts > 0).then(|| recover(block, attempts - 1));
    // SAFETY: it has just been allocated.
    unsafe { give_back(&[given], block.layout) };
    found?
}

/// A new block with the layout of a [`Block`], or null.
#[inline(always)]
fn another(layout: Layout) -> *mut u8 {
    // The optimiser takes an allocation that goes unused to differ from every address.
    // SAFETY: a block is not empty.
    std::hint::black_box(unsafe { alloc(layout) })
}

/// # Safety
/// The caller owns the blocks, which [`another`] has returned for this `layout`.
unsafe fn give_back(blocks: &[*mut u8], layout: Layout) {
    for &block in blocks {
        if !block.is_null() {
            // SAFETY: the caller's promise.
            unsafe { dealloc(block, layout) }
        }
    }
}

/// The block at `start`, which the running thread frees `at` this line.
#[inline]
fn block(start: *const u8, layout: Layout, at: &'static At) -> Block {
    Block {
        start: start.cast_mut(),
        layout,
        free: Current::get().word(at.site),
        allocation: lives::allocation(start.addr()),
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn block_of<T: ?Sized>(value: &T, at: &'static At) -> Block {
    block((&raw const *value).cast(), Layout::for_value(value), at)
}

/// Drops the value of a box, but keeps its `block`.
#[inline(always)]
fn keep_back<T: ?Sized>(value: Box<T>, block: Block) -> Free {
    let value = Box::into_raw(value);
    let start = value.cast();
    let free = Free(State::KeptBack(Block { start, ..block }));
    // SAFETY: the value was the box's, and nothing else will drop it.
    unsafe { value.drop_in_place() };
    free
}

/// The argument of `Box::from_raw`.
///
/// # Safety
/// As for that function.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn freeing<T: ?Sized>(pointer: *mut T, at: &'static At) -> *mut T {
    // SAFETY: the caller's promise. Only the size is taken.
    lives::check_free(Range::of(unsafe { &*pointer }), at);
    pointer
}

/// A box that is dropped at once. The result is dropped in its place.
#[inline(always)]
#[must_use = "write `drop(..)` to drop the box"]
pub fn dropped<T: ?Sized>(value: Box<T>, at: &'static At) -> Free {
    if size_of_val::<T>(&value) == 0 {
        drop(value);
        return Free::idle();
    }
    let block = block_of::<T>(&value, at);
    keep_back(value, block)
}

/// A box whose contents are neither borrowed, nor read once they may have changed.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn only_read<T: ?Sized>(free: &mut Free, value: Box<T>, at: &'static At) -> Box<T> {
    let can_copy = const { !needs_drop::<T>() && size_of::<*mut T>() == size_of::<*mut u8>() };
    if !can_copy || size_of_val::<T>(&value) == 0 {
        return used(free, value, at);
    }
    let block = block_of::<T>(&value, at);
    let start = Box::into_raw(value).cast::<u8>();
    *free = Free(State::KeptBack(Block { start, ..block }));
    // SAFETY: the new block has the layout of a `T`, to which a pointer is an address alone.
    unsafe {
        let copy = alloc(block.layout);
        if copy.is_null() {
            std::alloc::handle_alloc_error(block.layout);
        }
        copy_block(start, copy, block.layout);
        Box::from_raw(transmute_copy(&copy))
    }
}

/// An optimiser sees through a few words that are copied one by one, and then needs no new block.
///
/// # Safety
/// They are different blocks of this `layout`.
#[inline(always)]
unsafe fn copy_block(from: *const u8, to: *mut u8, layout: Layout) {
    type Word = MaybeUninit<*const u8>;
    let words = layout.size() / size_of::<Word>();
    // SAFETY: the caller's promise. A size is a multiple of its type's alignment.
    unsafe {
        if !cfg!(debug_assertions) && layout.align() >= size_of::<Word>() && words <= 16 {
            (0..words).for_each(|it| *to.cast::<Word>().add(it) = *from.cast::<Word>().add(it));
        } else {
            to.copy_from_nonoverlapping(from, layout.size());
        }
    }
}

/// A box that is likely to be dropped before `free` is.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn used<T: ?Sized>(free: &mut Free, value: Box<T>, at: &'static At) -> Box<T> {
    if size_of_val::<T>(&value) > 0 {
        let block = block_of::<T>(&value, at);
        let for_value = if needs_drop::<T>() {
            another(block.layout)
        } else {
            null_mut()
        };
        *free = Free(State::Released(block, [for_value, another(block.layout)]));
    }
    passed_on(value)
}

/// A box that may be dropped anywhere.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn passed_on<T: ?Sized>(value: Box<T>) -> Box<T> {
    lives::disown(Range::of::<T>(&value));
    value
}

/// Takes the place of a call of std's `dealloc`, which is named so that its import stays in use.
///
/// # Safety
/// As for that function.
pub unsafe fn deallocate(
    _: unsafe fn(*mut u8, Layout),
    start: *mut u8,
    layout: Layout,
    at: &'static At,
) {
    lives::check_free(Range::new(start, layout.size()), at);
    // SAFETY: the caller's promise.
    unsafe { block(start, layout, at).quarantine() }
}
