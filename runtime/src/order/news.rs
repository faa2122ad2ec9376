//! What has lately changed in a long clock.
//!
//! Of many threads, few run at a time, and only their components change. Listing those lets two
//! long clocks meet without looking at the rest, as a tree clock would (Mathur et al., ASPLOS 2022).

use super::{Clock, Epoch, Slot, SyncClock, ThreadClock, Time};

const ROOM: usize = 4;

/// A list that fills within this many ticks shows that many threads are running. The thread then
/// keeps none for [`PAUSE`] ticks.
const SOON: Time = 8;
const PAUSE: Time = 64;

/// The components in the tail of a thread's clock that have changed since its time `since`.
/// Whoever covers that time of the thread therefore lacks nothing else of the tail.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct News {
    since: Time,
    /// The first is the thread's own, and the others are as in its clock. Those that are free have
    /// the time 0, and come last.
    epochs: [Epoch; ROOM],
}

impl News {
    pub const NONE: Self = Self::since(Epoch::NONE);

    /// No news yet, for a thread that is in `epoch`.
    #[inline(always)]
    pub const fn since(epoch: Epoch) -> Self {
        let mut epochs = [Epoch::NONE; ROOM];
        epochs[0] = epoch;
        let since = epoch.time;
        Self { since, epochs }
    }

    /// Where `slot` is listed, or would be; [`ROOM`] if there is none for it.
    #[inline(always)]
    fn place(&self, slot: Slot) -> usize {
        let mut index = 0;
        while index < ROOM && self.epochs[index].slot != slot && self.epochs[index].time != 0 {
            index += 1;
        }
        index
    }

    /// The time that is listed for `slot`, or 0.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Time {
        match self.place(slot) {
            ROOM => 0,
            index => self.epochs[index].time,
        }
    }

    /// Lists `learned`, and says whether there was room.
    #[inline(always)]
    fn add(&mut self, learned: Epoch) -> bool {
        let index = self.place(learned.slot);
        if index < ROOM {
            self.epochs[index] = learned;
        }
        index < ROOM
    }

    /// Makes `clock` cover the listed epochs, but for the threads that `later` lists too.
    #[inline(always)]
    pub fn file(&self, clock: &mut Clock, later: &Self) {
        let mut index = 0;
        while index < ROOM && self.epochs[index].time != 0 {
            if later.get(self.epochs[index].slot) == 0 {
                clock.include(self.epochs[index]);
            }
            index += 1;
        }
    }
}

/// Long clocks, which meet by their [`News`] where they can.
impl ThreadClock {
    #[inline(never)]
    pub(super) fn acquire_tail(&mut self, sync: &SyncClock) {
        if sync.mixed || self.epoch.time < self.lists_from {
            sync.add_to(&mut self.now);
            return self.note_learning();
        }
        let (lacks_only_news, mut after) = (self.now.get(sync.last.slot) >= sync.news.since, 0);
        while !lacks_only_news && let Some(epoch) = sync.clock.next_unknown_to(&self.now, after) {
            // Nobody covers this epoch yet, so there is no need to list what changes in it.
            if self.news.since == self.epoch.time {
                self.now.join(&sync.clock);
                self.note_learning();
                break;
            }
            self.hear(epoch);
            after = epoch.slot;
        }
        self.hear(sync.last);
        let mut index = 1;
        while index < ROOM {
            self.hear(sync.news.epochs[index]);
            index += 1;
        }
    }

    #[inline(always)]
    fn hear(&mut self, epoch: Epoch) {
        if epoch.is_in_tail() && !self.now.covers(epoch) {
            self.now.advance_to(epoch);
            if !self.news.add(epoch) {
                if self.epoch.time - self.news.since < SOON {
                    self.lists_from = self.epoch.time.saturating_add(PAUSE);
                }
                self.note_learning();
            }
        }
    }

    #[inline(never)]
    pub(super) fn replace_long(&mut self, sync: &mut SyncClock) {
        let (slot, since) = (self.epoch.slot, self.news.since);
        self.news.epochs[0] = self.epoch;
        let lacks_only_news = sync.clock.is_long()
            && self.knows(sync)
            && (sync.news.get(slot) >= since || sync.clock.get(slot) >= since);
        if lacks_only_news {
            sync.news.file(&mut sync.clock, &self.news);
            sync.clock.assign_head(&self.now);
        } else {
            sync.clock.assign(&self.now);
        }
        sync.news = self.news;
    }
}
