//! Exclusion without a locked instruction, for the histories in a page that one thread works on.
//!
//! A thread that keeps locking histories which nobody contends for *leases* their pages. It then
//! changes one by announcing its address with a plain store. Any other thread locks the history as
//! usual, and then looks the page up. If it is leased, that thread ends all the tenant's leases and
//! runs the [`barrier`](super::barrier): then the tenant either is seen inside, and is waited for,
//! or will see that its lease has ended.
//!
//! Threads whose own histories lie side by side would take a page from each other again and again.
//! It becomes *shared* instead, and there each thread's [`bias`](super::bias) serves for the
//! histories that it used last.

mod shared;
mod tenancy;
mod tenant;

pub(super) use shared::SharedPages;
pub(super) use tenancy::Tenancy;
pub(crate) use tenant::Tenant;

use super::Current;
use super::bias::{VARIABLES, keep_owner_out};
use crate::shadow::Word;
use crate::zeroed::Zeroed;
use std::sync::atomic::Ordering::{Release, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize};

const PAGE_BITS: u32 = 12;

/// The state of each page. Pages that lie 4 GiB apart have one.
///
/// | State                                      | Meaning                                          |
/// | ------------------------------------------ | ------------------------------------------------ |
/// | [`FREE`]                                   | Every thread locks its histories                 |
/// | A [`Tenant`]'s address                     | It is leased                                     |
/// | That with [`ENDED`]                        | It was, and the tenant may still be inside       |
/// | A [`SharedPages`]' address with [`SHARED`] | That execution's threads use their biases in it  |
// SAFETY: zeros are valid atomics.
static STATES: Zeroed<[AtomicUsize; 1 << (32 - PAGE_BITS)]> = unsafe { Zeroed::new() };

const FREE: usize = 0;
const ENDED: usize = 1;
const SHARED: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Page(u32);

impl Page {
    #[inline(always)]
    fn of(address: usize) -> Self {
        Self(address as u32 >> PAGE_BITS)
    }

    #[inline(always)]
    fn state(self) -> &'static AtomicUsize {
        &STATES.get()[self.0 as usize]
    }

    /// Gives a free page the `state`, and says whether it was free.
    fn claim(self, state: usize) -> bool {
        let was_free = (self.state().compare_exchange(FREE, state, SeqCst, SeqCst)).is_ok();
        // Whoever found the page free has already locked its history, and is now seen to have.
        std::sync::atomic::fence(SeqCst);
        was_free
    }

    fn free(self) {
        self.state().store(FREE, Release);
    }
}

/// Completes the taking of the `lock` of the history at `address`, which ends in `last`, by a
/// thread that may be the tenant `own`. A thread that was inside may have written over the lock.
#[inline(always)]
pub(crate) fn keep_others_out(address: usize, lock: &AtomicU64, last: Word, own: Option<&Tenant>) {
    let page = Page::of(address);
    let state = page.state().load(SeqCst);
    if state != FREE && own.is_none_or(|own| own.name() != state) {
        intrude(page, state, lock, last, own);
    }
}

#[cold]
#[inline(never)]
fn intrude(page: Page, state: usize, lock: &AtomicU64, last: Word, own: Option<&Tenant>) {
    if state & SHARED != 0 {
        return keep_owner_out::<VARIABLES>(lock, last.bits());
    }
    // SAFETY: the state is a tenant's.
    let tenant = unsafe { Tenant::named_in(state) };
    let is_own = own.is_some_and(|own| own.name() == tenant.name());
    let mut thread = Current::known().filter(|_| !is_own);
    let neighbour = thread.take_if(|thread| !thread.follows_another(last));
    tenant.evict(
        page,
        neighbour.as_ref().map(|it| &it.execution.shared_pages),
    );
}
