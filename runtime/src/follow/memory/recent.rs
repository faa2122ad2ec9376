//! What the running thread has done in its current epoch, and need not do again.

use super::range::{GRANULE, Range};
use crate::execution::Current;
use std::cell::Cell;

const BUFFERS: usize = 8;

struct Recent {
    /// The epoch that the rest is about, or 0.
    epoch: Cell<u64>,
    /// The latest long read, and the latest long write.
    long_accesses: [Cell<Range>; 2],
    /// Buffers that are held, with their owners' addresses, by which they are found.
    buffers: [Cell<(usize, Range)>; BUFFERS],
}

thread_local! {
    static RECENT: Recent = const {
        Recent {
            epoch: Cell::new(0),
            long_accesses: [const { Cell::new(Range::EMPTY) }; 2],
            buffers: [const { Cell::new((0, Range::EMPTY)) }; BUFFERS],
        }
    };
}

impl Recent {
    /// Forgets an earlier epoch.
    fn update(&self) -> &Self {
        let epoch = Current::get().epoch_bits();
        if self.epoch.replace(epoch) != epoch {
            self.long_accesses
                .iter()
                .for_each(|it| it.set(Range::EMPTY));
            self.buffers.iter().for_each(|it| it.set((0, Range::EMPTY)));
        }
        self
    }

    #[inline(always)]
    fn buffer(&self, owner: usize) -> &Cell<(usize, Range)> {
        &self.buffers[owner / GRANULE % BUFFERS]
    }
}

/// Forgets it all, since memory may have started afresh.
#[inline(always)]
pub(super) fn forget() {
    RECENT.with(
        #[inline(always)]
        |recent| recent.epoch.set(0),
    );
}

/// Whether this long access repeats the latest, which it becomes.
pub(super) fn repeats_long_access(range: Range, writes: bool) -> bool {
    RECENT.with(|recent| recent.update().long_accesses[usize::from(writes)].replace(range) == range)
}

/// Notes that `buffer` has been claimed for the `Box` or `Vec` at `owner`.
pub(super) fn note_held(buffer: Range, owner: usize) {
    RECENT.with(|recent| recent.update().buffer(owner).set((owner, buffer)));
}

/// Whether that has been noted.
#[inline]
pub(crate) fn has_held(buffer: Range, owner: usize) -> bool {
    let epoch = Current::get().epoch_bits();
    RECENT.with(
        #[inline(always)]
        |recent| {
            let (noted_owner, noted) = recent.buffer(owner).get();
            recent.epoch.get() == epoch
                && noted_owner == owner
                && noted.start == buffer.start
                && noted.end == buffer.end
        },
    )
}
