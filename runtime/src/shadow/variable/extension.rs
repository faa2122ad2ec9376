//! Histories that have moved out of their shadow.

use super::{Access, Shadow};
use crate::shadow::Word;
use crate::shadow::accesses::Accesses;
use crate::shadow::word::POINTER;
use std::any::Any;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

/// A history that is kept elsewhere, because parts of the variable have histories of their own.
pub(crate) trait Extension: Any + Send + Sync {
    /// Checks and records an access to the whole variable, whose shadow is now at `address`.
    fn access(&self, address: usize, access: Access<'_>);
}

impl Shadow {
    /// Where the history is kept, if not here.
    #[inline(always)]
    pub fn extension(&self) -> Option<&dyn Extension> {
        let write = self.write.load(Acquire);
        // SAFETY: the box lives until the shadow is dropped.
        (write & POINTER != 0).then(|| unsafe { &**extension_at(write) })
    }

    /// Moves the history into what `make` makes of it, unless that has been done.
    pub fn extend(&self, make: impl FnOnce(Self) -> Box<dyn Extension>) -> &dyn Extension {
        let mut history = self.lock();
        if history.write & POINTER == 0 {
            let nobody = Accesses::one(Word::from_bits(Word::NOBODY));
            let moved = Self {
                write: AtomicU64::new(history.write),
                reads: AtomicU64::new(std::mem::replace(&mut *history.reads, nobody).into_bits()),
            };
            let extension = Box::into_raw(Box::new(make(moved))).expose_provenance();
            self.write.store(POINTER | extension as u64, Release);
        }
        drop(history);
        self.extension().expect("just extended")
    }
}

fn extension_at(write: u64) -> *mut Box<dyn Extension> {
    std::ptr::with_exposed_provenance_mut((write & !POINTER) as usize)
}

impl Drop for Shadow {
    #[inline(always)]
    fn drop(&mut self) {
        let (write, reads) = (*self.write.get_mut(), *self.reads.get_mut());
        if (write | reads) & POINTER != 0 {
            // SAFETY: the shadow owns both, and nobody holds its lock.
            unsafe { free(write, reads) };
        }
    }
}

/// # Safety
/// They are the words of a shadow that is not used again.
#[cold]
#[inline(never)]
unsafe fn free(write: u64, reads: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        drop(Accesses::from_bits(reads));
        if write & POINTER != 0 {
            drop(Box::from_raw(extension_at(write)));
        }
    }
}
