//! The state of each granule, which says where its histories are.
//!
//! | State | The granule |
//! | --- | --- |
//! | [`UNUSED`] | Has no history |
//! | 1 to [`WHOLE`] | Has a history for each 1, 2, 4 or 8 bytes: one less is its level |
//! | [`FREED`] | Lies in a block that is in quarantine |
//! | [`CELL`] | Lies just before the value of a cell whose history is kept by address |
//! | [`CHANGING`] | Is having its history copied, by the holder of its page's lock |
//! | [`TAIL`] | Lies in a run, and has the history of the run's head |
//! | Above that | Is the head of a run, with this many tails more than [`TAIL`] |
//!
//! Code compares states, so this is also their numeric order.
//!
//! A state changes under its page's lock, unless its variable's life starts or ends. Within a life,
//! a level comes back only through a *union*, which the page counts.

use super::levels::WHOLE_LEVEL;
use super::plane::Plane;
use super::range::{GRANULES_PER_PAGE, LINE, PAGE, number};
use crate::execution::{Spin, SpinGuard};
use std::sync::atomic::Ordering::Acquire;
use std::sync::atomic::{AtomicU8, AtomicU64};

pub(super) const UNUSED: u8 = 0;
pub(super) const WHOLE: u8 = WHOLE_LEVEL as u8 + 1;
pub(super) const FREED: u8 = 5;
pub(super) const CELL: u8 = 6;
pub(super) const CHANGING: u8 = 7;
pub(super) const TAIL: u8 = 8;

pub(super) struct Page {
    pub states: [AtomicU8; GRANULES_PER_PAGE],
    /// 1 for the lines that may have a granule in another state than [`UNUSED`].
    used: [AtomicU8; PAGE / LINE],
    /// For each line, how many more writes are to make no run, since one there had to be undone.
    reluctance: [AtomicU8; PAGE / LINE],
    /// For each line, how many more unions are to be forgone, since one may have been undone.
    aversion: [AtomicU8; PAGE / LINE],
    /// It grows before and after a granule that has several histories gets one again.
    pub unions: AtomicU64,
}

// SAFETY: zeros are unused granules.
pub(super) static PAGES: Plane<Page> = unsafe { Plane::new() };

impl Page {
    #[inline(always)]
    pub fn state(&self, address: usize) -> &AtomicU8 {
        &self.states[number(address)]
    }

    #[inline(always)]
    pub fn used(&self, address: usize) -> &AtomicU8 {
        &self.used[address % PAGE / LINE]
    }

    #[inline(always)]
    pub fn reluctance(&self, address: usize) -> &AtomicU8 {
        &self.reluctance[address % PAGE / LINE]
    }

    #[inline(always)]
    pub fn aversion(&self, address: usize) -> &AtomicU8 {
        &self.aversion[address % PAGE / LINE]
    }
}

/// A lock with its cache lines to itself.
#[repr(align(128))]
pub(super) struct Stripe(pub Spin<()>);

/// Takes the lock of the page of `address`. A thread holds one at a time.
#[inline(always)]
pub(super) fn lock_page(address: usize) -> SpinGuard<'static, ()> {
    /// A prime number keeps apart the threads that go through equal shares of an array.
    static LOCKS: [Stripe; 61] = [const { Stripe(Spin::new(())) }; _];
    LOCKS[address / PAGE % 61].0.lock()
}

/// The state of the granule of `address`.
#[inline(always)]
pub(super) fn state_of(address: usize) -> &'static AtomicU8 {
    PAGES.get(address).state(address)
}

/// Whether the granule of `address` is [`FREED`].
#[inline(always)]
pub(crate) fn is_freed(address: usize) -> bool {
    match PAGES.find(address) {
        Some(page) => page.state(address).load(Acquire) == FREED,
        None => false,
    }
}
