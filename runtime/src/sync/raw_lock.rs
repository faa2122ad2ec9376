//! The lock under every mutex and reader-writer lock.
//!
//! It does not wrap std's, because a thread that waits there cannot be woken when its test fails,
//! nor be seen to wait by a scheduler. Like std's on Linux, it lets no reader pass a waiting writer.

use crate::execution::LockMode::{self, Exclusive, Shared, Upgradable};
use crate::execution::{Current, Event, Gap, Held, Op, Spin, SpinGuard};
use crate::order::SyncClock;
use crate::report::Site;
use crate::schedule::{Interrupted, Target, Wait, Waiters, Woken};
use std::time::Duration;

pub(crate) struct RawLock(Spin<State>);

#[repr(C)]
struct State {
    /// Given at the first lock.
    id: u64,
    /// Holders that share it, an upgradable one included.
    readers: u32,
    waiting_writers: u16,
    written: bool,
    upgradable: bool,
    waiters: Waiters,
    /// The shared unlocks, which only exclusive locks acquire. Present once a reader has come.
    reads: Option<Box<SyncClock>>,
    /// The exclusive unlocks, which every later lock acquires.
    writes: SyncClock,
}

/// How a thread asks for a lock.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub mode: LockMode,
    pub site: Site,
    /// Whether a reader may pass waiting writers, as a recursive one must.
    pub barges: bool,
    /// Whether it replaces the thread's upgradable hold.
    pub upgrades: bool,
}

/// Who has a lock, at one moment.
#[cfg(feature = "parking_lot")]
pub(crate) struct Occupancy {
    pub is_locked: bool,
    pub is_written: bool,
    /// Whether a thread sleeps until it is unlocked.
    pub is_awaited: bool,
}

impl Request {
    #[inline(always)]
    pub fn new(mode: LockMode, site: Site) -> Self {
        Self {
            mode,
            site,
            barges: false,
            upgrades: false,
        }
    }
}

impl State {
    #[inline(always)]
    fn admits(&self, request: Request) -> bool {
        !self.written
            && match request.mode {
                Exclusive => self.readers == request.upgrades as u32,
                Shared => self.waiting_writers == 0 || request.barges,
                Upgradable => self.waiting_writers == 0 && !self.upgradable,
            }
    }

    #[inline(always)]
    fn try_take(&mut self, thread: &mut Current, request: Request) -> bool {
        let is_admitted = self.admits(request);
        if is_admitted {
            if request.upgrades {
                thread.unhold(self.id);
                self.leave(Upgradable);
            }
            self.take(thread, request.mode, request.site);
        }
        is_admitted
    }

    #[inline(always)]
    fn take(&mut self, thread: &mut Current, mode: LockMode, site: Site) {
        if self.id == 0 {
            self.id = thread.unique();
        }
        let silent = thread.own().muted;
        if !silent {
            thread.acquire(&self.writes);
        }
        if let Exclusive = mode {
            self.written = true;
            if let (Some(reads), false) = (&self.reads, silent) {
                thread.acquire(reads);
            }
        } else {
            self.readers += 1;
            self.upgradable |= matches!(mode, Upgradable);
            thread.heard(self.reads().last(), Gap::ReadLocks, site);
        }
        thread.hold(Held {
            lock: self.id,
            mode,
            site,
            silent,
        });
    }

    #[inline(always)]
    fn reads(&mut self) -> &mut SyncClock {
        match &mut self.reads {
            Some(reads) => reads,
            none => first_reads(none),
        }
    }

    #[inline(always)]
    fn leave(&mut self, mode: LockMode) {
        match mode {
            Exclusive => self.written = false,
            Shared => self.readers -= 1,
            Upgradable => (self.readers, self.upgradable) = (self.readers - 1, false),
        }
    }

    /// Ends the thread's hold in `mode`, and returns it.
    #[inline(always)]
    fn give_up(&mut self, thread: &mut Current, mode: LockMode) -> Option<Held> {
        self.leave(mode);
        let held = thread.unhold(self.id);
        if !matches!(held, Some(Held { silent: true, .. })) {
            thread.release(match mode {
                Exclusive => &mut self.writes,
                Shared | Upgradable => self.reads(),
            });
        }
        held
    }
}

#[cold]
fn first_reads(reads: &mut Option<Box<SyncClock>>) -> &mut SyncClock {
    reads.insert(Box::default())
}

/// Wakes those who may get in, now that a hold in the mode `left` has ended. Among writers alone,
/// one is enough.
#[cold]
fn wake_next(mut state: SpinGuard<'_, State>, left: LockMode) {
    let woken = match (&state.reads, left) {
        (None, _) => state.waiters.take_one(),
        (Some(_), Shared) if state.readers > state.upgradable as u32 => Woken::None,
        (Some(_), _) => state.waiters.take_all(),
    };
    drop(state);
    woken.wake();
}

impl RawLock {
    pub const fn new() -> Self {
        Self(Spin::new(State {
            id: 0,
            readers: 0,
            waiting_writers: 0,
            written: false,
            upgradable: false,
            writes: SyncClock::new(),
            reads: None,
            waiters: Waiters::new(),
        }))
    }

    #[inline(always)]
    pub fn lock(&self, mode: LockMode, site: Site) {
        self.lock_within(Request::new(mode, site), None);
    }

    /// Takes the lock, unless `timeout` passes first, and says whether it did.
    #[inline(always)]
    pub fn lock_within(&self, request: Request, timeout: Option<Duration>) -> bool {
        let thread = &mut Current::enter(Op::Lock(request.mode), self, request.site);
        let is_taken = self.0.lock_as(thread).try_take(thread, request);
        if is_taken && !thread.is_watched() {
            return true;
        }
        self.lock_slow(request, timeout, is_taken)
    }

    #[cold]
    fn lock_slow(&self, request: Request, timeout: Option<Duration>, is_taken: bool) -> bool {
        let thread = &mut Current::get();
        let is_taken = is_taken || self.wait(thread, request, timeout);
        if thread.is_watched() && is_taken {
            if timeout.is_none() {
                let barges = request.barges;
                thread.observe(Event::Awaited { barges });
            }
            self.keep_or_undo(request, || thread.raise_pending());
        }
        is_taken
    }

    #[inline]
    pub fn try_lock(&self, request: Request) -> bool {
        let thread = &mut Current::enter(Op::TryLock(request.mode), self, request.site);
        let mut state = self.0.lock_as(thread);
        let is_taken = state.try_take(thread, request);
        if !is_taken {
            thread.heard(state.writes.last(), Gap::FailedTryLock, request.site);
        }
        drop(state);
        if thread.is_watched() && is_taken {
            self.keep_or_undo(request, || thread.raise_pending());
        }
        is_taken
    }

    /// Runs `check` on a lock just taken. No guard stands for the hold yet, so if the thread
    /// unwinds, this gives it back.
    #[cold]
    pub fn keep_or_undo(&self, request: Request, check: impl FnOnce()) {
        struct Undo<'a>(&'a RawLock, Request);
        impl Drop for Undo<'_> {
            fn drop(&mut self) {
                match self.1.upgrades {
                    true => self.0.downgrade(Exclusive, Upgradable, self.1.site),
                    false => self.0.unlock(self.1.mode),
                }
            }
        }
        let undo = Undo(self, request);
        check();
        std::mem::forget(undo);
    }

    #[cfg(feature = "parking_lot")]
    pub fn occupancy(&self) -> Occupancy {
        let state = self.0.lock();
        Occupancy {
            is_locked: state.written || state.readers > 0,
            is_written: state.written,
            is_awaited: !state.waiters.is_empty(),
        }
    }

    fn wait(&self, thread: &mut Current, request: Request, timeout: Option<Duration>) -> bool {
        let mut state = self.0.lock();
        if request.mode != Exclusive {
            state.reads();
        }
        // Only readers look at the count, so a mutex need not keep it.
        let is_counted = request.mode == Exclusive && state.reads.is_some();
        state.waiting_writers += u16::from(is_counted);
        let target = Target::Lock {
            id: state.id,
            mode: request.mode,
            behind_writers: request.mode != Exclusive && !request.barges,
            upgrades: request.upgrades,
        };
        drop(state);
        let deadline = timeout.map(|timeout| thread.deadline(timeout));
        let wait = Wait {
            target,
            site: request.site,
            deadline,
        };
        let attempt =
            |thread: &mut Current, state: &mut State| state.try_take(thread, request).then_some(());
        let outcome = thread.block_on(&wait, &self.0, |state| &mut state.waiters, attempt);
        if is_counted {
            let mut state = self.0.lock();
            state.waiting_writers -= 1;
            let woken = outcome.map_or_else(|_| state.waiters.take_all(), |()| Woken::None);
            drop(state);
            woken.wake();
        }
        if outcome == Err(Interrupted::Failed) {
            thread.abandon_wait();
            if timeout.is_none() {
                thread.poll_on(&self.0, true, attempt);
                return true;
            }
        }
        outcome.is_ok()
    }

    /// Gives up a hold in `mode`. It never unwinds.
    #[inline(always)]
    pub fn unlock(&self, mode: LockMode) {
        self.unlock_in(&mut Current::enter_dropping(Op::Unlock, self), mode);
    }

    /// As [`unlock`](Self::unlock), as a part of another operation. Returns the hold.
    #[inline(always)]
    pub fn unlock_in(&self, thread: &mut Current, mode: LockMode) -> Option<Held> {
        let mut state = self.0.lock_as(thread);
        let held = state.give_up(thread, mode);
        if !state.waiters.is_empty() {
            wake_next(state, mode);
        }
        held
    }

    /// Turns a hold in mode `from` into one in the weaker mode `to`, releasing as an unlock does.
    pub fn downgrade(&self, from: LockMode, to: LockMode, site: Site) {
        let thread = &mut Current::enter_dropping(Op::Unlock, self);
        let mut state = self.0.lock();
        let held = state.give_up(thread, from);
        thread.own().muted = held.is_some_and(|held| held.silent);
        state.take(thread, to, held.map_or(site, |held| held.site));
        let woken = state.waiters.take_all();
        drop(state);
        woken.wake();
    }
}
