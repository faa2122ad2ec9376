//! Blocks that the program has freed, and that the allocator has yet to get back.
//!
//! Only these count as freed. Any other address may have been allocated again, unseen.

use super::range::Range;
use super::{granules, lives, states};
use crate::execution::{Current, Spin, SpinGuard};
use crate::follow::at::At;
use crate::shadow::Word;
use std::alloc::{Layout, dealloc};
use std::mem::replace;

const WARD_COUNT: usize = 64;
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

/// The blocks of the threads that share a ward. When the newer batch is full, each moves down.
struct Batches {
    newer: Vec<Block>,
    newer_bytes: usize,
    older: Vec<Block>,
    /// These have served their time. An allocation may take one, which spares the allocator both
    /// calls.
    spent: Vec<Block>,
}

#[repr(align(128))]
struct Ward(Spin<Batches>);

static WARDS: [Ward; WARD_COUNT] = [const {
    Ward(Spin::new(Batches {
        newer: Vec::new(),
        newer_bytes: 0,
        older: Vec::new(),
        spent: Vec::new(),
    }))
}; WARD_COUNT];

#[inline(always)]
fn own_ward() -> SpinGuard<'static, Batches> {
    let thread = &mut Current::get();
    WARDS[thread.epoch().slot as usize % WARD_COUNT]
        .0
        .lock_as(thread)
}

impl Block {
    /// A block of `layout` that has left quarantine, if there is one at hand. The caller owns it,
    /// and must give all of it a new history.
    #[inline]
    pub fn reuse(layout: Layout) -> Option<*mut u8> {
        let block = own_ward().spent.pop()?;
        if block.layout == layout {
            return Some(block.start);
        }
        block.release();
        None
    }

    /// Gives the allocator a block that a ward has let go of.
    fn release(self) {
        granules::unmark_freed(self.range());
        // SAFETY: the ward owned it.
        unsafe { dealloc(self.start, self.layout) };
    }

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
    #[inline]
    pub unsafe fn quarantine(self) {
        let range = self.range();
        if states::is_freed(range.start) && Self::covering(range.start).is_some() {
            return;
        }
        // Whoever sees its mark waits for this lock, and then finds it listed.
        let mut batches = own_ward();
        lives::end(range);
        batches.newer.push(self);
        batches.newer_bytes += range.len();
        if batches.newer.len() >= BATCH_BLOCKS || batches.newer_bytes >= BATCH_BYTES {
            turn_over(batches);
        }
    }
}

/// Starts a new batch, and releases the one that makes room for it.
#[cold]
fn turn_over(mut guard: SpinGuard<'_, Batches>) {
    let batches = &mut *guard;
    batches.newer_bytes = 0;
    let full = replace(&mut batches.newer, Vec::with_capacity(BATCH_BLOCKS));
    let leaving = replace(&mut batches.spent, replace(&mut batches.older, full));
    drop(guard);
    leaving.into_iter().for_each(Block::release);
}
