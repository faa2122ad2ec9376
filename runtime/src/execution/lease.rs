//! Exclusion without a locked instruction, for the histories in a page that one thread works on.
//!
//! A thread that keeps locking histories which nobody contends for *leases* their pages. It then
//! changes one by announcing its address with a plain store. Any other thread locks the history as
//! usual, and then looks the page up. If it is leased, that thread ends all the tenant's leases and
//! runs the [`barrier`]: then the tenant either is seen inside, and is waited for, or will see that
//! its lease has ended.

use super::patience::Patience;
use super::{Backoff, Current, Spin, barrier};
use crate::shadow::Word;
use crate::zeroed::Zeroed;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, compiler_fence, fence};

const PAGE_BITS: u32 = 12;

/// How many of other threads' accesses a thread follows in one epoch before that counts as taking
/// memory over, and not as sharing a few variables.
const TAKE_OVER: u32 = 16;

/// The tenant of each page, or null. Pages that lie 4 GiB apart are leased as one.
// SAFETY: zeros are null pointers.
static LEASES: Zeroed<[AtomicPtr<Tenant>; 1 << (32 - PAGE_BITS)]> = unsafe { Zeroed::new() };

/// Marks a lease that has been ended, while its tenant may still be inside.
const ENDED: usize = 1;

/// Marks a page in which two threads have had histories of their own. It is not leased again while
/// its last tenant lives, or they would take it from each other.
const SHARED: usize = 2;

/// The tenants that no thread is.
static SPARE: Spin<Vec<&'static Tenant>> = Spin::new(Vec::new());

#[inline(always)]
fn page_of(address: usize) -> u32 {
    address as u32 >> PAGE_BITS
}

#[inline(always)]
fn lease(page: u32) -> &'static AtomicPtr<Tenant> {
    &LEASES.get()[page as usize]
}

/// What other threads see of a thread that has leases.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Tenant {
    /// The address of the history that it is changing, or 0.
    inside: AtomicUsize,
    /// The locked instructions that it has been spared since its last revocation.
    saved: AtomicU64,
    pages: Spin<Pages>,
}

/// The pages that a tenant keeps from others. Their leases change under its lock only.
#[derive(Default)]
struct Pages {
    leased: Vec<u32>,
    shared: Vec<u32>,
}

impl Tenant {
    /// Whether it has the lease of the page at `address`, for now.
    #[inline(always)]
    pub fn holds(&self, address: usize) -> bool {
        ptr::eq(lease(page_of(address)).load(Relaxed), self)
    }

    /// Runs `change` on the history at `address` if its page is leased, and says whether it is.
    /// Nobody else has then changed that history since the thread last saw it unlocked.
    #[inline(always)]
    pub fn enter(&self, address: usize, change: impl FnOnce()) -> bool {
        self.inside.store(address, Release);
        // A revocation turns this into a real fence.
        compiler_fence(SeqCst);
        let is_leased = self.holds(address);
        if is_leased {
            change();
            self.saved.store(self.saved.load(Relaxed) + 1, Relaxed);
        }
        self.inside.store(0, Release);
        is_leased
    }

    fn name(&self) -> *mut Self {
        ptr::from_ref(self).cast_mut()
    }

    /// Ends every lease, unless that of `wanted` has gone meanwhile.
    fn evict(&self, wanted: u32, is_shared: bool) {
        let mut pages = self.pages.lock();
        if tenant_of(lease(wanted).load(Acquire)) != self.name() {
            return;
        }
        let ended = self.name().map_addr(|address| address | ENDED);
        (pages.leased.iter()).for_each(|&it| lease(it).store(ended, Relaxed));
        barrier::run();
        let (mut backoff, mut occupied) = (Backoff::new(), self.occupied());
        while occupied == Some(wanted) {
            backoff.wait();
            occupied = self.occupied();
        }
        if is_shared {
            lease(wanted).store(ptr::without_provenance_mut(SHARED), Release);
            pages.shared.push(wanted);
            pages.leased.retain(|&it| it != wanted);
        }
        // A tenant that was preempted inside is waited for only by those who want that page.
        vacate(&mut pages.leased, occupied);
    }

    fn occupied(&self) -> Option<u32> {
        let address = self.inside.load(Acquire);
        (address != 0).then(|| page_of(address))
    }
}

fn tenant_of(lease: *mut Tenant) -> *mut Tenant {
    lease.map_addr(|address| address & !ENDED)
}

/// Frees all `pages` but the `occupied` one.
fn vacate(pages: &mut Vec<u32>, occupied: Option<u32>) {
    pages.retain(|&page| {
        if occupied != Some(page) {
            lease(page).store(ptr::null_mut(), Release);
        }
        occupied == Some(page)
    });
}

/// Completes the locking of the history at `address`, which ends in `last`, by a thread that may
/// be the tenant `own`. A tenant that was inside may have written over the lock.
#[inline(always)]
pub(crate) fn keep_tenant_out(address: usize, last: Word, own: Option<&Tenant>) {
    let lease = lease(page_of(address)).load(SeqCst);
    if lease.addr() > SHARED && !own.is_some_and(|own| ptr::eq(own, lease)) {
        evict(lease, address, last);
    }
}

#[cold]
#[inline(never)]
fn evict(lease: *mut Tenant, address: usize, last: Word) {
    let is_shared = Current::known().is_some_and(|mut thread| !thread.follows_another(last));
    // SAFETY: tenants are never freed.
    unsafe { &*tenant_of(lease) }.evict(page_of(address), is_shared);
}

/// A thread's own side of its leases.
pub(super) struct Tenancy {
    tenant: Option<&'static Tenant>,
    /// A page that it has leased since its last revocation. While that lease lasts, all do.
    witness: Option<u32>,
    patience: Patience,
    /// The epoch in which it last followed another thread's access, and how many it did then.
    followed: (u64, u32),
}

impl Tenancy {
    pub fn new(is_eager: bool) -> Self {
        Self {
            tenant: None,
            witness: None,
            patience: Patience::new(is_eager),
            followed: (0, 0),
        }
    }

    /// Gives up every lease, as the thread is to end.
    pub fn give_up(&mut self) {
        if let Some(tenant) = self.tenant.take() {
            let mut pages = tenant.pages.lock();
            vacate(&mut pages.leased, None);
            vacate(&mut pages.shared, None);
            drop(pages);
            tenant.saved.store(0, Relaxed);
            SPARE.lock().push(tenant);
        }
    }

    #[cold]
    #[inline(never)]
    fn take(&mut self, page: u32) {
        if !barrier::is_available() {
            return self.patience.restart();
        }
        let spare = || SPARE.lock().pop();
        let new = || spare().unwrap_or_else(|| Box::leak(Box::default()));
        let tenant = *self.tenant.get_or_insert_with(new);
        let mut pages = tenant.pages.lock();
        let is_lost = |&mut page: &mut u32| lease(page).load(Relaxed) != tenant.name();
        if self.witness.take_if(is_lost).is_some() {
            vacate(&mut pages.leased, None);
            return self.patience.note_revocation(tenant.saved.swap(0, Relaxed));
        }
        let taken = lease(page).compare_exchange(ptr::null_mut(), tenant.name(), SeqCst, Relaxed);
        if taken.is_ok() {
            // Whoever found the page free has already locked its history, and is seen to have.
            fence(SeqCst);
            pages.leased.push(page);
            self.witness = Some(page);
        }
    }
}

impl Current {
    /// What the thread is as a tenant, if it has ever had a lease.
    #[inline(always)]
    pub fn tenant(&mut self) -> Option<&'static Tenant> {
        self.own().tenancy.tenant
    }

    /// Notes that a lease would have spared the thread a lock on the history at `address`, whose
    /// last access was `last`. Says whether the thread is one to lease pages.
    #[inline(always)]
    pub fn note_locking(&mut self, address: usize, last: Word) -> bool {
        let (follows_another, page) = (self.follows_another(last), page_of(address));
        let own = self.own();
        let (epoch, tenancy) = (own.epoch_bits, &mut own.tenancy);
        if follows_another {
            let (known, count) = tenancy.followed;
            let count = if known == epoch { count } else { 0 };
            if count < TAKE_OVER {
                tenancy.followed = (epoch, count + 1);
                tenancy.patience.restart();
            }
        }
        let has_earned = tenancy.patience.runs_out();
        if has_earned && lease(page).load(Relaxed).is_null() {
            tenancy.take(page);
        }
        has_earned
    }

    #[inline(always)]
    fn follows_another(&mut self, last: Word) -> bool {
        !last.is_none() && !Word::same_owner(last.bits(), self.epoch_bits())
    }
}
