//! Large statics that start as zeros.

use std::cell::UnsafeCell;
use std::mem::{MaybeUninit, transmute};

/// A `T` that the compiler cannot see into. It would check each element, in every user's build.
#[repr(transparent)]
pub(crate) struct Zeroed<T>(UnsafeCell<MaybeUninit<T>>);

// SAFETY: the value is only shared.
unsafe impl<T: Sync> Sync for Zeroed<T> {}

impl<T> Zeroed<T> {
    /// # Safety
    /// All zeros must be a valid `T`.
    pub const unsafe fn new() -> Self {
        Self(UnsafeCell::new(MaybeUninit::zeroed()))
    }

    #[inline(always)]
    #[expect(
        clippy::transmute_ptr_to_ref,
        reason = "unoptimised, `&*` checks the pointer"
    )]
    pub fn get(&self) -> &T {
        // SAFETY: the wrappers are transparent, and the value is valid.
        unsafe { transmute(self as *const Self as *const T) }
    }
}
