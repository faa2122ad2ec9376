//! What other threads see of a thread that has leases.

use super::{ENDED, Page, SharedPages};
use crate::execution::{Backoff, Spin, barrier};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, AtomicUsize, compiler_fence};

/// The tenants that no thread is.
static SPARE: Spin<Vec<&'static Tenant>> = Spin::new(Vec::new());

/// It is never freed, but may become another thread's.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Tenant {
    /// The address of the history that it is changing, or 0.
    inside: AtomicUsize,
    /// The locked instructions that it has been spared since its last eviction.
    saved: AtomicU64,
    /// The pages whose states name it. Those change under this lock only, and all end together.
    leases: Spin<Leases>,
}

#[derive(Default)]
struct Leases {
    pages: Vec<Page>,
    /// Whether they have been ended, and the tenant has yet to learn that.
    are_ended: bool,
}

impl Leases {
    /// Frees all pages but the `occupied` one.
    fn vacate(&mut self, occupied: Option<Page>) {
        let left = self
            .pages
            .extract_if(.., |&mut page| occupied != Some(page));
        left.for_each(Page::free);
    }
}

impl Tenant {
    pub(super) fn new() -> &'static Self {
        let spare = SPARE.lock().pop();
        let tenant = spare.unwrap_or_else(|| Box::leak(Box::default()));
        std::ptr::from_ref(tenant).expose_provenance();
        tenant
    }

    /// # Safety
    /// `state` is that of a page that is leased, or was.
    pub(super) unsafe fn named_in(state: usize) -> &'static Self {
        // SAFETY: tenants are never freed.
        unsafe { &*std::ptr::with_exposed_provenance(state & !ENDED) }
    }

    #[inline(always)]
    pub(super) fn name(&self) -> usize {
        self as *const Self as usize
    }

    /// Whether it has the lease of the page at `address`, for now.
    #[inline(always)]
    pub fn holds(&self, address: usize) -> bool {
        Page::of(address).state().load(Relaxed) == self.name()
    }

    /// Runs `change` on the history at `address` if its page is leased, and says whether it is.
    /// Nobody else has then changed that history since the thread last saw it unlocked.
    #[inline(always)]
    pub fn enter(&self, address: usize, change: impl FnOnce()) -> bool {
        self.inside.store(address, Release);
        // An eviction turns this into a real fence.
        compiler_fence(SeqCst);
        let is_leased = self.holds(address);
        if is_leased {
            change();
            self.saved.store(self.saved.load(Relaxed) + 1, Relaxed);
        }
        self.inside.store(0, Release);
        is_leased
    }

    /// Leases `page` if it is free. After an eviction it does not, and says what had been saved.
    pub(super) fn lease(&self, page: Page) -> Result<(), u64> {
        let mut leases = self.leases.lock();
        if leases.are_ended {
            return Err(self.start_over(&mut leases));
        } else if page.claim(self.name()) {
            leases.pages.push(page);
        }
        Ok(())
    }

    /// Gives up every lease, and being this tenant.
    pub(super) fn leave(&'static self) {
        self.start_over(&mut self.leases.lock());
        SPARE.lock().push(self);
    }

    /// Frees every page, on the tenant's own thread. Returns what they have saved.
    fn start_over(&self, leases: &mut Leases) -> u64 {
        leases.vacate(None);
        leases.are_ended = false;
        self.saved.swap(0, Relaxed)
    }

    /// Ends every lease, unless that of `wanted` has gone meanwhile. That page becomes one of
    /// `shared`, or else free.
    pub(super) fn evict(&self, wanted: Page, shared: Option<&SharedPages>) {
        let mut leases = self.leases.lock();
        if wanted.state().load(Acquire) & !ENDED != self.name() {
            return;
        }
        leases.are_ended = true;
        for page in &leases.pages {
            page.state().store(self.name() | ENDED, Relaxed);
        }
        barrier::run();
        let (mut backoff, mut occupied) = (Backoff::new(), self.occupied());
        while occupied == Some(wanted) {
            backoff.wait();
            occupied = self.occupied();
        }
        if let Some(shared) = shared {
            shared.take_over(wanted);
            leases.pages.retain(|&page| page != wanted);
        }
        // A tenant that was preempted inside is waited for only by those who want that page.
        leases.vacate(occupied);
    }

    fn occupied(&self) -> Option<Page> {
        let address = self.inside.load(Acquire);
        (address != 0).then(|| Page::of(address))
    }
}
