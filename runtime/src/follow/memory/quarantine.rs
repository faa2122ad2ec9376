//! Blocks that the program has freed, and that the allocator has yet to get back.
//!
//! Only these count as freed. Any other address may have been allocated again, unseen.

use super::granules::{self, FREED, Piece};
use super::lives;
use super::range::{GRANULE, Range};
use crate::execution::{Current, Spin};
use crate::follow::at::At;
use crate::shadow::Word;
use std::alloc::{Layout, dealloc};
use std::mem::{replace, take};

/// A batch is full at either of these.
const BATCH_BLOCKS: usize = 512;
const BATCH_BYTES: usize = 512 << 10;

/// A block of the global allocator's, which is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub start: *mut u8,
    pub layout: Layout,
    pub free: Word,
    pub allocation: Option<&'static At>,
}

// SAFETY: any thread may deallocate a block, and nothing else is done with the pointer.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

/// The blocks of the threads that share a ward. When the newer batch is full, the older one goes.
struct Batches {
    newer: Vec<Block>,
    newer_bytes: usize,
    older: Vec<Block>,
}

#[repr(align(128))]
struct Ward(Spin<Batches>);

static WARDS: [Ward; 64] = [const {
    Ward(Spin::new(Batches {
        newer: Vec::new(),
        newer_bytes: 0,
        older: Vec::new(),
    }))
}; 64];

impl Block {
    #[inline(always)]
    pub fn range(&self) -> Range {
        Range::new(self.start, self.layout.size())
    }

    /// The block in quarantine that holds `address`.
    #[cold]
    pub(super) fn covering(address: usize) -> Option<Self> {
        let holds = |block: &&Self| (block.range().start..block.range().end).contains(&address);
        WARDS.iter().find_map(|ward| {
            let batches = ward.0.lock();
            batches
                .newer
                .iter()
                .chain(&batches.older)
                .find(holds)
                .copied()
        })
    }

    /// Takes the place of deallocating it. A second free, which has been reported, does nothing.
    ///
    /// # Safety
    /// Unless it is in quarantine, the caller owns the block.
    pub unsafe fn quarantine(self) {
        let range = self.range();
        if Piece::at(range.start).state() == FREED && Self::covering(range.start).is_some() {
            return;
        }
        lives::erase(range);
        // It is listed before it is marked, so that whoever sees the mark finds it.
        let thread = &mut Current::get();
        let ward = &WARDS[thread.epoch().slot as usize % WARDS.len()];
        let mut batches = ward.0.lock_as(thread);
        batches.newer.push(self);
        batches.newer_bytes += range.len();
        let is_full = batches.newer.len() >= BATCH_BLOCKS || batches.newer_bytes >= BATCH_BYTES;
        let leaving = is_full.then(|| batches.turn_over());
        drop(batches);
        for piece in range.pieces(GRANULE) {
            Piece::at(piece.start).reset_alone(FREED);
        }
        for block in leaving.into_iter().flatten() {
            granules::forget(block.range());
            // SAFETY: the ward owned the block, and has let go of it.
            unsafe { dealloc(block.start, block.layout) };
        }
    }
}

impl Batches {
    /// Starts a new batch, and returns the one that makes room for it.
    fn turn_over(&mut self) -> Vec<Block> {
        self.newer_bytes = 0;
        replace(&mut self.older, take(&mut self.newer))
    }
}
