//! What has lately changed in a long clock.
//!
//! Of many threads, few run at a time, and only their components change. Listing those lets two
//! long clocks meet without looking at the rest, as a tree clock would (Mathur et al., ASPLOS 2022).

use super::{Clock, Epoch, Slot, Time};

pub(super) const ROOM: usize = 4;

/// The components in the tail of a thread's clock that have changed since its time `since`.
/// Whoever covers that time of the thread therefore lacks nothing else of the tail.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct News {
    pub since: Time,
    /// The first is the thread's own. Those that are free have the time 0, and come last.
    pub epochs: [Epoch; ROOM],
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

    /// Lists `learned`, for a thread that is in the epoch `own`. A full list starts again.
    #[inline(always)]
    pub fn add(&mut self, learned: Epoch, own: Epoch) {
        match self.place(learned.slot) {
            ROOM => *self = Self::since(own),
            index => self.epochs[index] = learned,
        }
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
