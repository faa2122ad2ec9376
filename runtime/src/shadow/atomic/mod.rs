//! An atomic's release sequence and history, which change in one step with its value.
//!
//! Every change happens under one spin lock, and leaves a new stamp unless it is to the value
//! alone. A thread that has loaded a stamp in its current epoch has nothing more to learn or record
//! from it, so its next loads take no lock and write nothing.

mod cache;
mod state;

pub(crate) use cache::AtomicCache;

use super::accesses::Accesses;
use super::{Access, Word};
use crate::execution::{Current, Event, Label, Op, Spin, SpinGuard};
use crate::order::AccessKind::{self, AtomicRead, AtomicWrite};
use crate::order::{SyncClock, acquires};
use crate::report::Site;
use cache::ACQUIRED;
use state::State;
use std::sync::atomic::Ordering::{self, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// One of std's atomics.
pub(crate) trait Primitive {
    type Value: Copy;
    const LABEL: &'static Label;

    /// An acquire load.
    fn get(&self) -> Self::Value;
    /// A release store.
    fn set(&self, value: Self::Value);
    /// A compare-and-swap; whether it succeeded.
    fn replace(&self, old: Self::Value, new: Self::Value) -> bool;
}

#[repr(C)]
pub(crate) struct AtomicShadow {
    /// It changes under the lock, and before the value does.
    stamp: AtomicU64,
    state: Spin<State>,
}

/// The ordering that the detector goes by.
#[inline(always)]
fn heeded(thread: &mut Current, order: Ordering) -> Ordering {
    if thread.own().muted { Relaxed } else { order }
}

impl AtomicShadow {
    pub const fn new() -> Self {
        Self::after(Word::NONE)
    }

    /// For an atomic whose creation at `site` is a plain write.
    #[inline]
    pub fn written(site: Site) -> Self {
        Self::after(Current::get().word(site))
    }

    #[inline(always)]
    const fn after(plain_write: Word) -> Self {
        Self {
            stamp: AtomicU64::new(0),
            state: Spin::new(State::after(plain_write)),
        }
    }

    #[inline(always)]
    fn address(&self) -> usize {
        self as *const Self as usize
    }

    #[inline(always)]
    fn restamp(&self, thread: &mut Current) {
        self.stamp.store(thread.unique(), Relaxed);
    }

    /// Reports the races of an access of `kind`. It lets go of the lock to do so.
    #[cold]
    fn check<'a>(
        &'a self,
        state: SpinGuard<'a, State>,
        thread: &mut Current,
        access: Access<'_>,
    ) -> SpinGuard<'a, State> {
        let conflicts = state.conflicts(thread, access.kind);
        if conflicts.is_empty() {
            return state;
        }
        drop(state);
        thread.race(&conflicts, access, self.address());
        self.state.lock()
    }

    /// Ends an operation: tells the watchers, unlocks, and raises what they found.
    #[inline(always)]
    fn finish(&self, state: SpinGuard<'_, State>, thread: &mut Current, access: Access<'_>) {
        if thread.is_watched() {
            self.finish_watched(state, &mut thread.aside(), access);
        }
    }

    #[cold]
    fn finish_watched(
        &self,
        mut state: SpinGuard<'_, State>,
        thread: &mut Current,
        access: Access<'_>,
    ) {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        if state.version == 0 {
            state.version = NEXT.fetch_add(1, Relaxed);
        }
        let versions = [state.version.into(); 2];
        thread.observe(Event::Access(self.address(), access, versions));
        drop(state);
        thread.raise_pending();
    }

    #[inline(always)]
    pub fn load<P: Primitive>(&self, real: &P, order: Ordering, site: Site) -> P::Value {
        let mut thread = Current::enter(Op::Load(order), self, site);
        // The stamp was current before this load, so if it still is, it belongs to this value.
        let value = real.get();
        let (stamp, seen) = *thread.own().atomics.seen(self);
        let seen = if acquires(order) {
            seen
        } else {
            seen | ACQUIRED
        };
        if stamp == self.stamp.load(Relaxed) && seen == thread.shortcut() | ACQUIRED {
            return value;
        }
        self.load_slow(real, order, site)
    }

    #[inline(never)]
    fn load_slow<P: Primitive>(&self, real: &P, order: Ordering, site: Site) -> P::Value {
        let thread = &mut Current::get();
        let (word, access) = (thread.word(site), Access::new(AtomicRead, site, P::LABEL));
        let mut state = self.state.lock_as(thread);
        if state.is_suspect(thread, false) {
            state = self.check(state, &mut thread.aside(), access);
        }
        let value = real.get();
        self.record_load(&mut state, thread, word, order, site);
        self.finish(state, thread, access);
        value
    }

    #[inline(always)]
    fn record_load(
        &self,
        state: &mut State,
        thread: &mut Current,
        word: Word,
        order: Ordering,
        site: Site,
    ) {
        let order = heeded(thread, order);
        thread.own().clock.load(&state.sequence, order);
        state.note_load(thread, order, site);
        state.loads.add(thread, word);
        if self.stamp.load(Relaxed) == 0 {
            self.restamp(thread);
        }
        let seen = thread.epoch_bits() | if acquires(order) { ACQUIRED } else { 0 };
        *thread.own().atomics.seen(self) = (self.stamp.load(Relaxed), seen);
    }

    #[inline]
    pub fn store<P: Primitive>(&self, real: &P, value: P::Value, order: Ordering, site: Site) {
        let thread = &mut Current::enter(Op::Store(order), self, site);
        if matches!(order, Relaxed) && thread.own().atomics.expects_repeat {
            let state = self.state.lock_as(thread);
            if state.was_just_written(thread) && state.is_replaced {
                return real.set(value);
            }
        }
        self.store_slow(thread.aside(), real, value, order, site);
    }

    #[inline(never)]
    fn store_slow<P: Primitive>(
        &self,
        mut thread: Current,
        real: &P,
        value: P::Value,
        order: Ordering,
        site: Site,
    ) {
        let thread = &mut thread;
        let word = thread.word(site);
        let access = Access {
            reads: false,
            ..Access::new(AtomicWrite, site, P::LABEL)
        };
        let order = heeded(thread, order);
        let mut state = self.state.lock_as(thread);
        if state.is_suspect(thread, true) {
            state = self.check(state, &mut thread.aside(), access);
        }
        self.restamp(thread);
        real.set(value);
        state.stores.add(thread, word);
        thread.own().clock.store(&mut state.sequence, order);
        state.is_replaced = true;
        state.note_store(thread, word, order);
        self.finish(state, thread, access);
    }

    /// Replaces the value by what `change` makes of it, or, if that is `None`, only loads it.
    /// Returns the old value, as `Ok` if it was replaced.
    #[inline(always)]
    pub fn modify<P: Primitive>(
        &self,
        real: &P,
        orders: (Ordering, Ordering),
        site: Site,
        change: impl Fn(P::Value) -> Option<P::Value> + Copy,
    ) -> Result<P::Value, P::Value> {
        let thread = &mut Current::enter(Op::Modify(orders.0, orders.1), self, site);
        if let Relaxed = orders.0
            && thread.own().atomics.expects_repeat
        {
            let guard = self.state.lock_as(thread);
            let state: &State = &guard;
            if state.was_just_written(thread)
                && !state.exposed
                && let old = real.get()
                && let Some(new) = change(old)
            {
                real.set(new);
                return Ok(old);
            }
        }
        self.modify_slow(thread.aside(), real, orders, site, change)
    }

    #[inline(never)]
    fn modify_slow<P: Primitive>(
        &self,
        mut thread: Current,
        real: &P,
        (success, failure): (Ordering, Ordering),
        site: Site,
        change: impl Fn(P::Value) -> Option<P::Value>,
    ) -> Result<P::Value, P::Value> {
        let thread = &mut thread;
        let word = thread.word(site);
        let mut state = self.state.lock_as(thread);
        if state.is_suspect(thread, true) {
            let kind = change(real.get()).map_or(AtomicRead, |_| AtomicWrite);
            state = self.check(
                state,
                &mut thread.aside(),
                Access::new(kind, site, P::LABEL),
            );
        }
        let old = loop {
            let old = real.get();
            let Some(new) = change(old) else {
                self.record_load(&mut state, thread, word, failure, site);
                self.finish(state, thread, Access::new(AtomicRead, site, P::LABEL));
                return Err(old);
            };
            self.restamp(thread);
            if !state.exposed {
                real.set(new);
                break old;
            } else if real.replace(old, new) {
                break old;
            }
        };
        let order = heeded(thread, success);
        thread.own().clock.load(&state.sequence, order);
        state.note_load(thread, order, site);
        state.stores.add(thread, word);
        thread
            .own()
            .clock
            .continue_sequence(&mut state.sequence, order);
        state.is_replaced = false;
        state.note_store(thread, word, order);
        self.finish(state, thread, Access::new(AtomicWrite, site, P::LABEL));
        Ok(old)
    }

    /// Checks and records a plain read or write of the atomic's value.
    pub fn plain(&self, kind: AccessKind, site: Site, label: &Label) {
        let thread = &mut Current::enter(Op::Plain, self, site);
        let (word, access) = (thread.word(site), Access::new(kind, site, label));
        let mut state = self.check(self.state.lock(), thread, access);
        // A thread that has loaded the old stamp must look at the history again.
        self.restamp(thread);
        state.has_plain = true;
        if kind.writes() {
            (state.plain_write, state.plain_reads) = (word, Accesses::new());
            (state.loads, state.stores) = (Accesses::new(), Accesses::new());
            state.sequence = SyncClock::new();
            state.last_store = Word::NONE;
        } else {
            state.plain_reads.add(thread, word);
        }
        self.finish(state, thread, access);
    }

    /// Notes that the value may from now on be changed through its address.
    pub fn expose(&self) {
        self.state.lock().exposed = true;
    }
}
