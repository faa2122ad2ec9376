//! A thread's record: how it is made, becomes the running one, and leaves its execution.

use super::bias::Credits;
use super::context::Contexts;
use super::current::stamp_block;
use super::held::Holds;
use super::lease::Tenancy;
use super::local::{Shortcut, install, no_shortcuts};
use super::slots::{self, OutOfSlots};
use super::stack::Extent;
use super::thread::{Origin, Own, attention};
use super::{Current, Execution, Identity, Spin, Thread, Token};
use crate::order::{Clock, ThreadClock};
use crate::shadow::{AtomicCache, Heat, Word};
use std::cell::UnsafeCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};

/// Makes the record of a thread that starts after `known`.
pub(super) fn create(
    execution: &Arc<Execution>,
    known: Clock,
    origin: Origin,
    name: Option<String>,
    token: Arc<Spin<Token>>,
) -> Result<Arc<Thread>, OutOfSlots> {
    let settings = &execution.settings;
    let mut state = execution.state.lock();
    let identity = Arc::new(Identity {
        id: stamp_block(),
        number: state.started,
        name,
        origin,
        execution: Arc::downgrade(execution),
        checked: execution.checked,
        host: AtomicU64::new(0),
    });
    let epoch = slots::claim(&known, &identity)?;
    let watched = !settings.watchers.is_empty() || settings.keeps_steps;
    let is_eager = settings.ticks_per_slot.is_some();
    let scheduled = settings.scheduler.is_some() && !state.ended && !identity.is_task();
    let reasons = [
        (attention::STOP, state.stopped_at.is_some()),
        (attention::SCHEDULED, scheduled),
        (attention::NUDGE, !scheduled && identity.number > 0),
        (attention::WATCHED, watched),
    ];
    let reasons = reasons.map(|(reason, holds)| if holds { reason } else { 0 });
    let thread = Arc::new(Thread {
        shortcut: Spin::new(Shortcut::Kept(Word::epoch_bits_of(epoch))),
        attention: AtomicU32::new(reasons.iter().sum()),
        own: UnsafeCell::new(Own {
            clock: ThreadClock::new(epoch, known),
            epoch_bits: Word::epoch_bits_of(epoch),
            fast_mask: 0,
            shortcuts: no_shortcuts(),
            credits: Credits::new(epoch.slot, is_eager),
            tenancy: Tenancy::new(is_eager),
            time_limit: 0,
            stamp: identity.id,
            muted: false,
            watched: !settings.watchers.is_empty(),
            is_ending: false,
            is_sheltered: false,
            holds: Holds::default(),
            borrows: Vec::new(),
            contexts: Contexts::new(),
            sets: Default::default(),
            heat: Heat::new(),
            atomics: AtomicCache::new(),
            links: Default::default(),
            nudges: Default::default(),
            abstinence: 0,
            scope: None,
            pending: None,
            lingering: None,
        }),
        identity,
        execution: execution.clone(),
        parker: Default::default(),
        token,
        queued: AtomicBool::new(false),
        pass: Default::default(),
        last_step: Spin::default(),
    });
    state.threads.push(thread.clone());
    state.started = state.started.checked_add(1).unwrap_or(1);
    drop(state);
    if let Some(scheduler) = thread.scheduler() {
        scheduler.add(&thread);
    }
    Ok(thread)
}

/// Makes `thread` the running thread, whose user code is called from the frame of `entry`.
/// Returns the record that it replaces.
pub(super) fn start(thread: Arc<Thread>, entry: usize) -> Option<Arc<Thread>> {
    let outer = install(Some(thread.clone()));
    thread.identity.host.store(super::host(), Relaxed);
    let mut current = Current::get();
    current.own().contexts.extent = Extent::below(entry);
    current.set_time_limit();
    if current.is_watched() || thread.execution.settings.keep_going {
        current.forgo_shortcuts();
    }
    if let Some(scheduler) = thread.scheduler() {
        scheduler.start(&mut current);
    }
    outer
}

/// Takes a thread out of its execution.
pub(super) fn retire(thread: &Thread, own: &mut Own) {
    own.credits.give_up();
    own.tenancy.give_up();
    slots::vacate(&own.clock);
    let mut state = thread.execution.state.lock();
    state.done.join(own.clock.now());
    state.has_accessed |= own.contexts.has_accessed;
    state.threads.retain(|it| !std::ptr::eq(&**it, thread));
}

pub(super) fn thread_name() -> Option<String> {
    std::thread::current().name().map(str::to_owned)
}

/// Makes a record for the calling thread, to take the place of any that it has.
pub(super) fn create_here(execution: &Arc<Execution>, known: Clock, origin: Origin) -> Arc<Thread> {
    let token = Current::known().map(|outer| outer.token.clone());
    let thread = create(
        execution,
        known,
        origin,
        thread_name(),
        token.unwrap_or_default(),
    );
    thread.unwrap_or_else(|error| super::stop::quit(&error))
}

/// What the calling thread was, while it runs as another. Its locks go along, since it is the
/// operating system's thread that holds them.
pub(super) struct Suspended(Option<Arc<Thread>>);

impl Suspended {
    /// As [`start`].
    pub fn start(thread: Arc<Thread>, entry: usize) -> Self {
        let held = Current::known().map(|mut outer| std::mem::take(&mut outer.own().holds));
        let outer = start(thread, entry);
        Current::get().own().holds = held.unwrap_or_default();
        Self(outer)
    }

    /// Makes the thread what it was. If that was nothing, returns the locks that it still holds.
    pub fn resume(&mut self) -> Option<Holds> {
        let mut inner = Current::get();
        let is_holding = !inner.held().is_empty();
        let held = std::mem::take(&mut inner.own().holds);
        install(self.0.take());
        let Some(mut outer) = Current::known() else {
            return is_holding.then_some(held);
        };
        outer.own().holds = held;
        None
    }
}
