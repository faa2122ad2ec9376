//! When a thread leases a page, and when it shares one.

use super::{FREE, Page, Tenant};
use crate::execution::bias::VARIABLES;
use crate::execution::patience::Patience;
use crate::execution::{Current, barrier};
use crate::shadow::Word;
use std::sync::atomic::Ordering::Relaxed;

/// How many of other threads' accesses a thread follows in one epoch before that counts as taking
/// memory over, and not as sharing a few variables.
const TAKE_OVER: u32 = 16;

/// A thread's own side of its leases.
pub(crate) struct Tenancy {
    tenant: Option<&'static Tenant>,
    patience: Patience,
    /// The epoch in which it last followed another thread's access, and how many it did then.
    followed: (u64, u32),
}

impl Tenancy {
    pub fn new(is_eager: bool) -> Self {
        Self {
            tenant: None,
            patience: Patience::new(is_eager),
            followed: (0, 0),
        }
    }

    /// Gives up every lease, as the thread is to end.
    pub fn give_up(&mut self) {
        if let Some(tenant) = self.tenant.take() {
            tenant.leave();
        }
    }

    #[cold]
    #[inline(never)]
    fn lease(&mut self, page: Page) {
        if !barrier::is_available() {
            self.patience.restart();
        } else if let Err(saved) = self.tenant.get_or_insert_with(Tenant::new).lease(page) {
            self.patience.note_revocation(saved);
        }
    }

    #[inline(always)]
    fn follow_another(&mut self, epoch: u64) {
        let (known, count) = self.followed;
        let count = if known == epoch { count } else { 0 };
        if count < TAKE_OVER {
            self.followed = (epoch, count + 1);
            self.patience.restart();
        }
    }
}

impl Current {
    /// What the thread is as a tenant, if it has ever had a lease.
    #[inline(always)]
    pub fn tenant(&mut self) -> Option<&'static Tenant> {
        self.own().tenancy.tenant
    }

    /// Notes that the thread has had to lock the history at `address`, to follow the access `last`.
    /// Says whether the thread is one to lease pages.
    #[inline(always)]
    pub fn note_locking(&mut self, address: usize, last: Word) -> bool {
        let (follows_another, epoch) = (self.follows_another(last), self.epoch_bits());
        let tenancy = &mut self.own().tenancy;
        if follows_another {
            tenancy.follow_another(epoch);
        }
        let (has_earned, page) = (tenancy.patience.runs_out(), Page::of(address));
        let state = page.state().load(Relaxed);
        if state == FREE && has_earned {
            tenancy.lease(page);
        } else if (state != FREE || tenancy.patience.is_strained()) && !last.is_none() {
            // The page is not to be had, or leases have not lasted, so a bias will have to do.
            let is_own = self.note_use::<VARIABLES>(last.bits());
            if is_own && state == FREE && self.is_biased::<VARIABLES>() {
                self.execution.shared_pages.claim(page);
            }
        }
        has_earned
    }

    #[inline(always)]
    pub(super) fn follows_another(&mut self, last: Word) -> bool {
        !last.is_none() && !Word::same_owner(last.bits(), self.epoch_bits())
    }
}
