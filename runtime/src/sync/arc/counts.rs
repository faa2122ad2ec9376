//! The tracked handles of one allocation, and the clock that their drops release to.
//!
//! The tracked `Arc`s of an allocation share *one* of std's strong counts, and count themselves
//! here. A count and its clock so change in one step, at the price of one locked instruction.

use crate::execution::{Current, Gap, Op, Spin};
use crate::order::SyncClock;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(super) type Shared = Arc<Spin<Counts>>;

#[derive(Default)]
#[repr(C)]
pub(super) struct Counts {
    /// The tracked `Arc`s, those that are raw pointers for now included.
    pub strong: usize,
    /// Whether the value has been dropped or moved out, or is about to be.
    pub is_gone: bool,
    /// Whether it is in [`by_address`].
    pub is_listed: bool,
    /// The drops of strong and weak handles.
    pub drops: SyncClock,
}

impl Counts {
    /// Counts for an allocation that has one tracked `Arc`.
    pub fn of_one() -> Shared {
        Arc::new(Spin::new(Self {
            strong: 1,
            ..Self::default()
        }))
    }

    /// A relaxed look at the counts, which only a later acquire fence acquires through.
    #[inline(always)]
    pub fn glance(&self, thread: &mut Current) {
        // If the last drop was the thread's own, it had a look then.
        let clock = &mut thread.own().clock;
        if !clock.is_current_in(&self.drops) {
            clock.load(&self.drops, Relaxed);
        }
    }

    /// The drop of a handle.
    #[inline(always)]
    pub fn release(&mut self, thread: &mut Current) {
        self.glance(thread);
        thread.own().clock.release_parting(&mut self.drops);
        thread.sync_epoch();
    }
}

/// The counts of the values whose address has been given out, to be found again from it.
///
/// An entry goes when a tracked handle drops the value. If one of std's does, it stays until the
/// address is reused, where it can only order more than it should.
///
/// This locks the part of the table that is for `address`.
pub(super) fn by_address(address: usize) -> MutexGuard<'static, FxHashMap<usize, Shared>> {
    static PARTS: [Mutex<FxHashMap<usize, Shared>>; 61] =
        [const { Mutex::new(FxHashMap::with_hasher(FxBuildHasher)) }; _];
    PARTS[address % PARTS.len()].lock()
}

/// Makes `counts` findable from `address`.
#[inline]
pub(super) fn list(address: usize, counts: &Shared) {
    let was_listed = {
        let counts = counts.lock();
        counts.is_listed || counts.is_gone
    };
    if !was_listed {
        by_address(address).insert(address, counts.clone());
        counts.lock().is_listed = true;
    }
}

/// Undoes [`list`], before the allocation is freed.
pub(super) fn unlist(address: usize, counts: &Spin<Counts>) {
    let mut part = by_address(address);
    if part
        .get(&address)
        .is_some_and(|it| std::ptr::eq(&**it, counts))
    {
        part.remove(&address);
    }
}

/// Reads a count, as a relaxed load does.
#[track_caller]
pub(super) fn read(counts: &Spin<Counts>, count: impl FnOnce(&Counts) -> usize) -> usize {
    let site = std::panic::Location::caller();
    let thread = &mut Current::enter(Op::Poll, counts, site);
    let counts = counts.lock();
    counts.glance(thread);
    thread.heard(counts.drops.last(), Gap::ArcCount, site);
    count(&counts)
}
