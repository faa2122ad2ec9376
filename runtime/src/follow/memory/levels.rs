//! Finds the history of an address.
//!
//! At a *level*, there is a history for each `1 << level` bytes. Each level has a plane, so that an
//! access finds its history from its own size.

use super::plane::Plane;
use super::range::{GRANULE, GRANULES_PER_PAGE, PAGE};
use crate::shadow::Shadow;
use std::mem::transmute;

/// The level at which a granule has one history.
pub(super) const WHOLE_LEVEL: usize = GRANULE.ilog2() as usize;

const SHADOW_BITS: u32 = size_of::<Shadow>().ilog2();
const _: () = assert!(size_of::<Shadow>().is_power_of_two());

/// At each level, a page has `PAGE >> level` histories.
static SHADOWS: [Plane<Shadow>; WHOLE_LEVEL + 1] =
    // SAFETY: zeros are an empty history.
    [const { unsafe { Plane::new() } }; WHOLE_LEVEL + 1];

/// The history at `offset` in a page.
///
/// # Safety
/// `first` is that page's first history at `level`.
#[inline(always)]
#[expect(clippy::transmute_ptr_to_ref)]
unsafe fn nth(first: *const Shadow, level: usize, offset: usize) -> &'static Shadow {
    // SAFETY: the page has a history for each of its addresses, for good. Unoptimised, `add` and
    // `&*` would check the pointer.
    unsafe { transmute((first as usize + (offset >> level << SHADOW_BITS)) as *const Shadow) }
}

/// The history that starts at `address` at `level`, if there is one and it takes no search.
#[inline(always)]
pub(super) fn shadow_at_hand(level: usize, address: usize) -> Option<&'static Shadow> {
    match SHADOWS[level].at_hand(address, 1 << level) {
        // SAFETY: the plane has returned both.
        Some((first, offset)) => Some(unsafe { nth(first, level, offset) }),
        None => None,
    }
}

/// The history of `address` at `level`.
#[inline(always)]
pub(super) fn shadow(level: usize, address: usize) -> &'static Shadow {
    let first = SHADOWS[level].first_of(address, PAGE >> level);
    // SAFETY: the plane has returned it.
    unsafe { nth(first, level, address % PAGE) }
}

/// The histories of the page of `address` at [`WHOLE_LEVEL`].
#[inline(always)]
pub(super) fn whole_page(address: usize) -> &'static [Shadow; GRANULES_PER_PAGE] {
    // SAFETY: the page has that many, for good.
    unsafe {
        &*SHADOWS[WHOLE_LEVEL]
            .first_of(address, GRANULES_PER_PAGE)
            .cast()
    }
}
