//! The lock that makes a primitive's state and its clock change as one step.

use super::bias::{PRIMITIVES, keep_owner_out};
use super::{Current, SKIPS_LOCKS};
use crate::shadow::Word;
use std::cell::UnsafeCell;
use std::mem::transmute;
use std::ops::{Deref, DerefMut};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

/// Ever longer waits for a section that is a few instructions long, unless its thread was
/// preempted there.
pub(crate) struct Backoff(u32);

impl Backoff {
    #[inline(always)]
    pub const fn new() -> Self {
        Self(0)
    }

    pub fn wait(&mut self) {
        // Backing off leaves the cache line with its holder, which is faster for both.
        match self.0 {
            round @ ..5 => (0..8 << round).for_each(|_| std::hint::spin_loop()),
            5..200 => std::thread::yield_now(),
            _ => std::thread::sleep(std::time::Duration::from_micros(50)),
        }
        self.0 += 1;
    }
}

/// A value under a spin lock. No user code may run while it is locked.
///
/// Sections never block, so a round trip is one locked instruction, where a lock with a wait
/// queue needs two. With the thread's bias, it is none.
#[repr(C)]
pub(crate) struct Spin<T> {
    /// [`Word::BUSY`], or else a word of the thread that last used [`lock_as`](Self::lock_as).
    word: AtomicU64,
    value: UnsafeCell<T>,
}

// SAFETY: the lock gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Spin<T> {}
impl<T> UnwindSafe for Spin<T> {}
impl<T> RefUnwindSafe for Spin<T> {}

pub(crate) struct SpinGuard<'a, T> {
    value: *mut T,
    /// Storing `farewell` here unlocks.
    exit: &'a AtomicU64,
    farewell: u64,
}

impl<T> Spin<T> {
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self {
            word: AtomicU64::new(Word::NOBODY),
            value: UnsafeCell::new(value),
        }
    }

    #[inline(always)]
    pub fn lock(&self) -> SpinGuard<'_, T> {
        let bits = take(&self.word);
        if SKIPS_LOCKS && bits != Word::NOBODY {
            keep_owner_out::<PRIMITIVES>(&self.word, bits);
        }
        self.guard(&self.word, bits)
    }

    /// As [`lock`](Self::lock), for a path that one thread may take again and again.
    #[inline(always)]
    pub fn lock_as(&self, thread: &mut Current) -> SpinGuard<'_, T> {
        if !SKIPS_LOCKS {
            return self.lock();
        } else if let Some(exit) = thread.enter_biased::<PRIMITIVES>(&self.word) {
            return self.guard(exit, 0);
        }
        let bits = take(&self.word);
        if !thread.note_use::<PRIMITIVES>(bits) {
            keep_owner_out::<PRIMITIVES>(&self.word, bits);
        }
        self.guard(&self.word, thread.epoch_bits())
    }

    #[inline(always)]
    fn guard<'a>(&'a self, exit: &'a AtomicU64, farewell: u64) -> SpinGuard<'a, T> {
        SpinGuard {
            value: self.value.get(),
            exit,
            farewell,
        }
    }
}

impl<T: Default> Default for Spin<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

#[inline(always)]
fn take(word: &AtomicU64) -> u64 {
    match word.swap(Word::BUSY, SeqCst) {
        Word::BUSY => take_slow(word),
        bits => bits,
    }
}

#[cold]
fn take_slow(word: &AtomicU64) -> u64 {
    let mut backoff = Backoff::new();
    loop {
        backoff.wait();
        if word.load(Relaxed) != Word::BUSY {
            match word.swap(Word::BUSY, SeqCst) {
                Word::BUSY => {}
                bits => return bits,
            }
        }
    }
}

// Here `&*` would add checks of the pointer to every use in a debug build.
#[expect(clippy::transmute_ptr_to_ref)]
impl<T> Deref for SpinGuard<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this guard holds the lock.
        unsafe { transmute(self.value) }
    }
}

#[expect(clippy::transmute_ptr_to_ref)]
impl<T> DerefMut for SpinGuard<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this guard holds the lock.
        unsafe { transmute(self.value) }
    }
}

impl<T> Drop for SpinGuard<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.exit.store(self.farewell, Release);
    }
}
