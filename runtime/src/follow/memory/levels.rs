//! Finds the history of an address.
//!
//! At a *level*, there is a history for each `1 << level` bytes. Each level has a plane, so that an
//! access finds its history from its own size.

use super::plane::Plane;
use super::range::{GRANULE, GRANULES_PER_PAGE, PAGE, Range};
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

/// The history that starts at `address`.
///
/// # Safety
/// `origin` is that of its page at `level`.
#[inline(always)]
#[expect(clippy::transmute_ptr_to_ref)]
unsafe fn at(origin: *const Shadow, level: usize, address: usize) -> &'static Shadow {
    let shadow = (origin as usize).wrapping_add(address << (SHADOW_BITS - level as u32));
    // SAFETY: the page has a history for each of its addresses, for good. Unoptimised, `add` and
    // `&*` would check the pointer.
    unsafe { transmute(shadow as *const Shadow) }
}

/// The history that starts at `address` at `level`, if there is one and it takes no search.
#[inline(always)]
pub(super) fn shadow_at_hand(level: usize, address: usize) -> Option<&'static Shadow> {
    match SHADOWS[level].at_hand(address, 1 << level) {
        // SAFETY: the plane has returned it, and so the address is aligned.
        Some(origin) => Some(unsafe { at(origin, level, address) }),
        None => None,
    }
}

/// The history of `address` at `level`.
#[inline(always)]
pub(super) fn shadow(level: usize, address: usize) -> &'static Shadow {
    let origin = SHADOWS[level].origin(address, 1 << (SHADOW_BITS - level as u32));
    // SAFETY: the plane has returned it.
    unsafe { at(origin, level, address >> level << level) }
}

/// The histories of `range` at `level`. It lies in one page, and is aligned to that level.
#[inline(always)]
pub(super) fn shadows(level: usize, range: Range) -> &'static [Shadow] {
    let first = shadow(level, range.start).address() as *const Shadow;
    // SAFETY: a page's histories are one array, which stays for good.
    unsafe { std::slice::from_raw_parts(first, range.first(PAGE).len() >> level) }
}

/// The histories at [`WHOLE_LEVEL`] of the page that starts at `base`.
#[inline(always)]
#[expect(clippy::transmute_ptr_to_ref)]
pub(super) fn whole_page(base: usize) -> &'static [Shadow; GRANULES_PER_PAGE] {
    let first = shadow(WHOLE_LEVEL, base).address();
    // SAFETY: the page has that many, for good.
    unsafe { transmute(first as *const [Shadow; GRANULES_PER_PAGE]) }
}
