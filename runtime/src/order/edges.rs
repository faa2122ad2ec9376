//! The happens-before edges: what acquiring, releasing, atomics and fences do to clocks.
//!
//! One invariant pays for every shortcut: a thread publishes its whole clock and then ticks. So
//! whoever covers the epoch of a release already knows all that this release published.

use super::news::News;
use super::{Clock, Epoch, Slot, Time};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Release, SeqCst};

/// Whether a load or fence with this ordering acquires. `SeqCst` adds no edge to `AcqRel`.
#[inline(always)]
pub const fn acquires(order: Ordering) -> bool {
    matches!(order, Acquire | AcqRel | SeqCst)
}

/// Whether a store or fence with this ordering releases.
#[inline(always)]
pub const fn releases(order: Ordering) -> bool {
    matches!(order, Release | AcqRel | SeqCst)
}

/// What has been released to one sync point: a lock, a message, an atomic's release sequence.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct SyncClock {
    /// The latest release, which is included whole.
    pub(super) last: Epoch,
    /// Whether it may hold more than `last` published.
    pub(super) mixed: bool,
    pub(super) clock: Clock,
    /// If `clock` is long, the news of the last release that replaced it. They count as part of it.
    pub(super) news: News,
}

impl SyncClock {
    /// A sync point that nothing has been released to.
    pub const fn new() -> Self {
        Self {
            clock: Clock::new(),
            last: Epoch::NONE,
            mixed: false,
            news: News::NONE,
        }
    }

    /// The epoch of the latest release.
    #[inline(always)]
    pub fn last(&self) -> Epoch {
        self.last
    }

    /// The latest time of `slot` that was released.
    #[inline]
    pub fn get(&self, slot: Slot) -> Time {
        self.clock.get(slot).max(self.news.get(slot))
    }

    #[inline(always)]
    pub(super) fn add_to(&self, clock: &mut Clock) {
        clock.join(&self.clock);
        if self.clock.is_long() {
            self.news.file(clock, &News::NONE);
        }
    }
}

/// What one thread knows.
#[derive(Clone, Debug)]
pub struct ThreadClock {
    pub(super) epoch: Epoch,
    /// All that happens before the thread's next step.
    pub(super) now: Clock,
    /// What relaxed loads have seen, and an acquire fence would add to `now`.
    pending: Clock,
    has_pending: bool,
    /// `now` at the last release fence: what a relaxed store publishes.
    fenced: Option<Clock>,
    /// The thread's own time when `now` last learned of another thread.
    learned_at: Time,
    /// The thread's own time when something last relied on its epoch.
    used_at: Time,
    pub(super) news: News,
    /// The thread's own time from which it lists news.
    pub(super) lists_from: Time,
}

impl ThreadClock {
    /// A thread that starts in `epoch`, ordered after `known`.
    pub fn new(epoch: Epoch, mut known: Clock) -> Self {
        known.include(epoch);
        Self {
            epoch,
            now: known,
            pending: Clock::new(),
            has_pending: false,
            fenced: None,
            learned_at: epoch.time,
            used_at: 0,
            news: News::since(epoch),
            lists_from: 0,
        }
    }

    /// The thread's current epoch.
    #[inline(always)]
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// All that happens before the thread's next step.
    #[inline(always)]
    pub fn now(&self) -> &Clock {
        &self.now
    }

    /// Whether an access made in `epoch` happens before the thread's next step.
    #[inline(always)]
    pub fn covers(&self, epoch: Epoch) -> bool {
        epoch.slot == self.epoch.slot || self.now.covers(epoch)
    }

    /// Starts a new epoch, so that what was published does not cover what comes next.
    #[inline(always)]
    pub fn tick(&mut self) {
        self.epoch.time += 1;
        self.now.advance_to(self.epoch);
    }

    /// As [`tick`](Self::tick), after others have come to cover the epoch without its clock.
    pub fn start_over(&mut self) {
        self.tick();
        self.note_learning();
    }

    /// Notes that the current epoch is being recorded somewhere.
    #[inline(always)]
    pub fn mark_used(&mut self) {
        self.used_at = self.epoch.time;
    }

    /// The last epoch that was recorded. A thread that covers it can carry on in this thread's
    /// slot: to take the two for one thread then orders nothing that was not ordered.
    pub fn last_used(&self) -> Epoch {
        Epoch {
            slot: self.epoch.slot,
            time: self.used_at,
        }
    }

    /// Carries on in another slot, knowing all that it knew.
    pub fn move_to(&mut self, epoch: Epoch) {
        self.now.include(epoch);
        (self.epoch, self.learned_at, self.used_at) = (epoch, epoch.time, 0);
        (self.news, self.lists_from) = (News::since(epoch), 0);
    }

    /// Orders all of `clock` before this thread.
    #[inline]
    pub fn learn(&mut self, clock: &Clock) {
        self.now.join(clock);
        self.note_learning();
    }

    /// Notes that any component may have changed.
    #[inline(always)]
    pub(super) fn note_learning(&mut self) {
        (self.learned_at, self.news) = (self.epoch.time, News::since(self.epoch));
    }

    /// Orders all of `other` so far before this thread: a fork of this thread, or a join of
    /// `other`.
    pub fn follow(&mut self, other: &mut Self) {
        self.learn(&other.now);
        other.tick();
    }

    /// Orders every release in `sync` before this thread.
    #[inline(always)]
    pub fn acquire(&mut self, sync: &SyncClock) {
        if !self.knows(sync) {
            if sync.clock.is_long() {
                self.acquire_tail(sync);
            }
            self.now.join_head(&sync.clock);
            self.learned_at = self.epoch.time;
        }
    }

    /// Makes this thread's past all that `sync` holds.
    #[inline(always)]
    pub fn release_replacing(&mut self, sync: &mut SyncClock) {
        if !sync.mixed && self.is_current_in(sync) {
            sync.clock.advance_to(self.epoch);
        } else if self.now.is_long() || sync.clock.is_long() {
            self.replace_long(sync);
        } else {
            sync.clock.assign_head(&self.now);
        }
        (sync.last, sync.mixed) = (self.epoch, false);
        self.mark_used();
        self.tick();
    }

    /// Adds this thread's past to what `sync` holds.
    #[inline(always)]
    pub fn release(&mut self, sync: &mut SyncClock) {
        if self.knows(sync) {
            self.release_replacing(sync);
        } else {
            self.release_parting(sync);
        }
    }

    /// As [`release`](Self::release), for the last things that a thread does. No acquirer will
    /// skip its join on the strength of this epoch, so it does not count as used.
    #[inline(always)]
    pub fn release_parting(&mut self, sync: &mut SyncClock) {
        if self.is_current_in(sync) {
            sync.clock.advance_to(self.epoch);
        } else {
            sync.clock.join(&self.now);
        }
        (sync.last, sync.mixed) = (self.epoch, true);
        self.tick();
    }

    /// An atomic load. A relaxed one acquires nothing until an acquire fence follows it.
    #[inline(always)]
    pub fn load(&mut self, sync: &SyncClock, order: Ordering) {
        if acquires(order) {
            self.acquire(sync);
        } else if !self.knows(sync) {
            sync.add_to(&mut self.pending);
            self.has_pending = true;
        }
    }

    /// An atomic store. It ends the release sequence, even this thread's own.
    #[inline(always)]
    pub fn store(&mut self, sync: &mut SyncClock, order: Ordering) {
        if releases(order) {
            self.release_replacing(sync);
        } else {
            if sync.mixed || sync.last.time != 0 {
                sync.clock.clear();
                (sync.last, sync.mixed, sync.news) = (Epoch::NONE, false, News::NONE);
            }
            self.publish_fenced(sync);
        }
    }

    /// The write of a read-modify-write, after its [`load`](Self::load). It continues the
    /// release sequence, even if relaxed.
    #[inline(always)]
    pub fn continue_sequence(&mut self, sync: &mut SyncClock, order: Ordering) {
        if releases(order) {
            self.release(sync);
        } else {
            self.publish_fenced(sync);
        }
    }

    /// A fence acquires through the loads before it, and releases through the stores after it.
    pub fn fence(&mut self, order: Ordering) {
        if acquires(order) && self.has_pending {
            self.now.join(&self.pending);
            self.has_pending = false;
            self.note_learning();
        }
        if releases(order) {
            self.fenced.get_or_insert_default().assign(&self.now);
            self.tick();
        }
    }

    #[inline(always)]
    fn publish_fenced(&self, sync: &mut SyncClock) {
        if let Some(fenced) = &self.fenced {
            sync.clock.join(fenced);
            sync.mixed = true;
        }
    }

    /// Whether acquiring `sync` would teach this thread nothing.
    #[inline(always)]
    pub(super) fn knows(&self, sync: &SyncClock) -> bool {
        !sync.mixed && (sync.last.time == 0 || self.covers(sync.last))
    }

    /// Whether `sync` already holds all of `now` but the thread's own component.
    #[inline(always)]
    pub fn is_current_in(&self, sync: &SyncClock) -> bool {
        sync.last.slot == self.epoch.slot && sync.last.time >= self.learned_at
    }
}
