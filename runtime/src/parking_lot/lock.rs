//! What the raw locks have in common: the runtime's lock, fitted to the way that lock_api calls.

use super::caller::{Caller, is_lock_api};
use crate::execution::LockMode::{self, Exclusive};
use crate::execution::{Current, Label, Op};
use crate::order::AccessKind::{Read, Write};
use crate::report::Site;
use crate::shadow::Guarded;
use crate::sync::raw_condvar::RawCondvar;
use crate::sync::raw_lock::{Occupancy, RawLock, Request};
use ::parking_lot::lock_api;
use std::panic::Location;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Guards are `Send` exactly if parking_lot's are, as its feature `send_guard` decides.
pub(super) type GuardMarker = <::parking_lot::RawMutex as lock_api::RawMutex>::GuardMarker;

trait Marker {
    const IS_SEND: bool;
}

impl Marker for lock_api::GuardSend {
    const IS_SEND: bool = true;
}

impl Marker for lock_api::GuardNoSend {
    const IS_SEND: bool = false;
}

/// How often a fair unlock gives way before it takes its waiter to have gone.
const HAND_OVER_ROUNDS: u32 = 20_000;

/// The time from now to `deadline`.
pub(super) fn until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

/// A request from the caller's line.
#[inline(always)]
#[track_caller]
pub(super) fn ask(mode: LockMode) -> Request {
    Request::new(mode, Location::caller())
}

pub(super) struct Lock {
    raw: RawLock,
    shadow: Guarded,
    /// Changes whenever the lock is taken.
    turn: AtomicU32,
}

impl Lock {
    pub const fn new() -> Self {
        Self {
            raw: RawLock::new(),
            shadow: Guarded::new(),
            turn: AtomicU32::new(0),
        }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self as *const Self as usize
    }

    #[inline(always)]
    pub fn lock(&self, request: Request, label: &Label) {
        if is_lock_api(request.site) {
            return self.lock_for_noted(request, label);
        }
        self.take(request, label);
    }

    #[inline(always)]
    fn take(&self, request: Request, label: &Label) {
        self.raw.lock_within(request, None);
        self.taken(request, label);
    }

    /// `request`, from the user's line if it has come from one of lock_api's.
    #[inline(always)]
    fn for_user(&self, mut request: Request) -> Request {
        if is_lock_api(request.site) {
            request.site = Caller::recall(self.address(), request.site).site;
        }
        request
    }

    fn lock_for_noted(&self, request: Request, label: &Label) {
        let Caller { site, has_guard } = Caller::recall(self.address(), request.site);
        let request = Request { site, ..request };
        if has_guard {
            self.lock_again(request, label);
        } else {
            self.take(request, label);
        }
    }

    /// Locks for a guard that exists already. Unwinding would leave it usable without the lock.
    fn lock_again(&self, request: Request, label: &Label) {
        Current::without_unwinding(|| self.take(request, label));
    }

    /// Takes the lock if it is free, or comes free within `timeout`.
    #[inline]
    pub fn try_lock(&self, request: Request, timeout: Option<Duration>, label: &Label) -> bool {
        let request = self.for_user(request);
        let is_taken = match timeout {
            Some(_) => self.raw.lock_within(request, timeout),
            None => self.raw.try_lock(request),
        };
        if is_taken {
            self.taken(request, label);
        }
        is_taken
    }

    #[inline(always)]
    fn taken(&self, request: Request, label: &Label) {
        self.turn
            .store(self.turn.load(Relaxed).wrapping_add(1), Relaxed);
        let mut thread = Current::get();
        thread.note_access();
        if thread.is_watched() {
            self.access(request, label);
        }
        disown();
    }

    /// lock_api's guards reach the value unseen, so the hold itself counts as the access.
    #[cold]
    fn access(&self, request: Request, label: &Label) {
        let make = |kind| self.shadow.record(kind, request.site, label);
        self.raw.keep_or_undo(request, || {
            // A writer may well look first, and must not be taken to overwrite blindly.
            make(Read);
            if request.mode == Exclusive {
                make(Write);
            }
        });
    }

    /// The line is the user's if this is no guard's destructor, and then a relock may follow.
    #[inline(always)]
    #[track_caller]
    pub fn unlock(&self, mode: LockMode) {
        let (site, has_guard) = (Location::caller(), true);
        if !is_lock_api(site) {
            Caller { site, has_guard }.note(self.address());
        }
        self.raw.unlock(mode);
    }

    /// Unlocks, and lets a thread that was waiting get in before this one goes on.
    #[track_caller]
    pub fn unlock_fair(&self, mode: LockMode) {
        let (is_awaited, turn) = (self.raw.occupancy().is_awaited, self.turn.load(Relaxed));
        self.unlock(mode);
        let mut thread = Current::get();
        for round in 0..if is_awaited { HAND_OVER_ROUNDS } else { 0 } {
            let is_over = self.turn.load(Relaxed) != turn || self.raw.occupancy().is_locked;
            if is_over || thread.is_stopped() {
                break;
            } else if thread.scheduler().is_some() {
                thread.step(Op::Yield, 0, None);
            } else if round < 64 {
                std::thread::yield_now();
            } else {
                std::thread::sleep(Duration::from_micros(20));
            }
        }
    }

    /// Lets waiting threads have the lock, and takes it again.
    #[track_caller]
    pub fn bump(&self, mode: LockMode, label: &Label) {
        let request = self.for_user(ask(mode));
        self.unlock_fair(mode);
        self.lock_again(request, label);
        // The guard is whole again, so a loop of bumps can be stopped here.
        if !is_lock_api(Location::caller()) {
            Current::get().abandon_wait();
        }
    }

    #[track_caller]
    pub fn downgrade(&self, from: LockMode, to: LockMode) {
        self.raw.downgrade(from, to, Location::caller());
        disown();
    }

    /// Who has the lock. Finding out orders nothing.
    #[track_caller]
    pub fn poll(&self) -> Occupancy {
        Current::enter(Op::Poll, &self.raw, Location::caller());
        self.raw.occupancy()
    }

    /// Waits on `condvar`, and says whether the time ran out. It holds the lock however it ends.
    pub fn wait(
        &self,
        condvar: &RawCondvar,
        deadline: Option<Duration>,
        site: Site,
        label: &Label,
    ) -> bool {
        let thread = &mut condvar.enter(site);
        let timed_out = Current::without_unwinding(|| {
            let timed_out = condvar.wait(thread, &self.raw, deadline, site);
            self.taken(Request::new(Exclusive, site), label);
            timed_out
        });
        thread.abandon_wait();
        timed_out
    }
}

/// Forgets which thread has the lock just taken, if its guard may move to another. Otherwise a
/// thread that waits for a lock which it has sent away would seem to wait for itself.
#[inline(always)]
fn disown() {
    if GuardMarker::IS_SEND {
        let mut thread = Current::get();
        if let Some(&held) = thread.held().last() {
            thread.unhold(held.lock);
        }
    }
}
