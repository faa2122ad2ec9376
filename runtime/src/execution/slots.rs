//! The process's slots, and the order between executions.
//!
//! Slots are shared by all executions, because statics are. An execution starts after all that
//! have ended. Once every live one has started after an epoch, that epoch moves to the *floor*,
//! which everybody covers; so one test with many threads does not lengthen later tests' clocks.

use super::{Current, Identity};
use crate::order::{Clock, Epoch, Slot, ThreadClock, Time};
use crate::shadow::Word;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// How many of a slot's past threads a report can still name. Older ones keep their spawn site.
const HISTORY: usize = 32;

/// A slot with less time than this left is not given out again.
const LEAST_TIME_LEFT: Time = 1024;

static FLOOR: [AtomicI32; Word::SLOTS + 1] = [const { AtomicI32::new(0) }; Word::SLOTS + 1];

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    slots: Vec::new(),
    ended: Clock::new(),
    live: Vec::new(),
    adopted: Clock::new(),
});

struct Registry {
    slots: Vec<SlotState>,
    /// All that ended executions did, less the floor.
    ended: Clock,
    /// The live executions, oldest first, each with `ended` as it was at its start.
    live: Vec<(u64, Clock)>,
    /// All that adopted threads knew when they ended.
    adopted: Clock,
}

#[derive(Default)]
struct SlotState {
    taken: bool,
    /// The last time that any of its threads recorded.
    used: Time,
    /// The last time that any of its threads reached.
    reached: Time,
    /// Its latest threads, each with its first time.
    history: VecDeque<(Time, Arc<Identity>)>,
}

/// Every slot belongs to a live thread, or to one that the new thread is not ordered after.
#[derive(Debug)]
pub(crate) struct OutOfSlots;

impl std::fmt::Display for OutOfSlots {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "racewatch follows at most {} threads at once, counting those that have ended but \
             that nothing has waited for; join threads as they finish",
            Word::SLOTS
        )
    }
}

impl std::error::Error for OutOfSlots {}

#[inline(always)]
fn below_floor(epoch: Epoch) -> bool {
    epoch.time <= FLOOR[epoch.slot as usize % FLOOR.len()].load(Relaxed)
}

/// Whether `epoch` happens before the owner of `clock`.
#[inline(always)]
pub(super) fn covers(clock: &ThreadClock, epoch: Epoch) -> bool {
    clock.now().covers(epoch) || below_floor(epoch)
}

fn lowest_free(slots: &[SlotState], known: &Clock) -> Option<usize> {
    (0..).zip(slots).position(|(slot, state)| {
        let time = state.used;
        !state.taken && (known.covers(Epoch { slot, time }) || below_floor(Epoch { slot, time }))
    })
}

/// Whether a thread that starts after `known` can have a slot that exists already.
pub(super) fn has_room(known: &Clock) -> bool {
    lowest_free(&REGISTRY.lock().slots, known).is_some()
}

/// The first epoch of a thread that starts after `known`, in the lowest slot that it can have.
pub(super) fn claim(known: &Clock, identity: &Arc<Identity>) -> Result<Epoch, OutOfSlots> {
    let slots = &mut REGISTRY.lock().slots;
    let slot = lowest_free(slots, known).unwrap_or(slots.len());
    if slot == Word::SLOTS {
        return Err(OutOfSlots);
    } else if slot == slots.len() {
        slots.push(SlotState::default());
    }
    let state = &mut slots[slot];
    let time = state.reached + 1;
    state.taken = true;
    if state.history.len() == HISTORY {
        state.history.pop_front();
    }
    state.history.push_back((time, identity.clone()));
    let slot = slot as Slot;
    Ok(Epoch { slot, time })
}

/// Gives back the slot of `clock`.
pub(super) fn vacate(clock: &ThreadClock) {
    let Epoch { slot, time } = clock.epoch();
    let state = &mut REGISTRY.lock().slots[slot as usize];
    state.used = state.used.max(clock.last_used().time);
    state.reached = time;
    state.taken = time > Word::LAST_TIME - LEAST_TIME_LEFT;
}

/// The thread that was in `epoch`, if that is still known.
pub(super) fn identity(epoch: Epoch) -> Option<Arc<Identity>> {
    let registry = REGISTRY.lock();
    let history = &registry.slots.get(epoch.slot as usize)?.history;
    let (_, identity) = history.iter().rfind(|(start, _)| *start <= epoch.time)?;
    Some(identity.clone())
}

/// What an execution that starts now is ordered after. One with an `id` counts as live.
pub(super) fn begin_execution(id: Option<u64>) -> Clock {
    let mut registry = REGISTRY.lock();
    let known = registry.ended.clone();
    registry.live.extend(id.map(|id| (id, known.clone())));
    known
}

/// Orders `done` before every execution that starts from now on.
pub(super) fn end_execution(id: u64, done: &Clock) {
    let registry = &mut *REGISTRY.lock();
    registry.ended.join(done);
    registry.live.retain(|(live, _)| *live != id);
    let oldest = registry.live.first();
    for epoch in oldest.map_or(&registry.ended, |(_, known)| known).epochs() {
        let floor = &FLOOR[epoch.slot as usize];
        floor.store(floor.load(Relaxed).max(epoch.time), Relaxed);
    }
    let above_floor = registry.ended.epochs().filter(|&it| !below_floor(it));
    registry.ended = above_floor.collect();
}

/// Keeps the clock of an adopted thread that ends. Thread-locals that are older than its record
/// are destroyed after it, and their destructors must be ordered after the thread's own work.
pub(super) fn keep_last_words(clock: &Clock) {
    REGISTRY.lock().adopted.join(clock);
}

/// A clock that covers every one given to [`keep_last_words`].
pub(super) fn last_words() -> Clock {
    REGISTRY.lock().adopted.clone()
}

impl Current {
    /// Sets the time at which the thread leaves the slot that it has just taken.
    pub(super) fn set_time_limit(&mut self) {
        let ticks = self.execution.settings.ticks_per_slot.unwrap_or(Time::MAX);
        let own = self.own();
        let limit = own.clock.epoch().time.saturating_add(ticks);
        own.time_limit = limit.min(Word::LAST_TIME);
    }

    /// Goes on in another slot, because time in this one would overflow.
    #[cold]
    pub(super) fn change_slot(&mut self) {
        // An object that it is inside keeps the slot's name until the next operation.
        if !self.own().credits.give_up() {
            return;
        }
        let identity = self.identity.clone();
        let clock = &mut self.own().clock;
        let epoch = claim(clock.now(), &identity).unwrap_or_else(|error| super::stop::quit(&error));
        vacate(clock);
        clock.move_to(epoch);
        self.set_time_limit();
        self.reset_credits();
    }
}
