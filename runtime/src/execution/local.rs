//! The runtime's thread-local storage.

use super::{Current, SKIPS_LOCKS, Thread};
use crate::shadow::{Sweep, Word};
use std::cell::Cell;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// The start of every tracked operation. With no destructor, it is always readable.
struct Local {
    shortcuts: Shortcuts,
    /// Null, or a reference counted by [`install`].
    thread: Cell<*const Thread>,
}

/// What shows that an access repeats one of the thread's current epoch.
pub(crate) struct Shortcuts {
    /// The epoch bits of the thread's shadow words, with [`Word::UNMATCHED`] if a repeat access
    /// cannot be skipped. Other threads may add that.
    epoch: AtomicU64,
    /// The set in which the thread last found that epoch, as its bits xor `epoch`; or 0.
    set: Cell<u64>,
    /// Whether a scheduler may want to hear of the thread's steps.
    is_scheduled: Cell<bool>,
    pub sweep: Sweep,
}

/// Stands in for the shortcuts of a record that has yet to be installed.
pub(super) fn no_shortcuts() -> &'static Shortcuts {
    struct Unused(Shortcuts);
    // SAFETY: only an installed record uses its shortcuts.
    unsafe impl Sync for Unused {}
    static UNUSED: Unused = Unused(Shortcuts::none());
    &UNUSED.0
}

impl Shortcuts {
    const fn none() -> Self {
        Self {
            epoch: AtomicU64::new(Word::UNMATCHED),
            set: Cell::new(0),
            is_scheduled: Cell::new(false),
            sweep: Sweep::new(),
        }
    }

    #[inline(always)]
    pub fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    #[inline(always)]
    pub(super) fn begin(&self, epoch: u64) {
        self.epoch.store(epoch, Relaxed);
        self.keep_set(0);
        self.interrupt_sweep();
    }

    #[inline(always)]
    pub(super) fn interrupt_sweep(&self) {
        if SKIPS_LOCKS {
            self.sweep.interrupt();
        }
    }

    /// Whether a history's `reads` are known at a glance to have an access in the thread's `epoch`.
    #[inline(always)]
    pub fn has_read(&self, epoch: u64, reads: u64) -> bool {
        Word::is_in(reads, epoch) || {
            // Without this the optimiser makes both comparisons every time.
            #[cfg(not(debug_assertions))]
            std::sync::atomic::compiler_fence(SeqCst);
            reads ^ epoch == peek(&self.set)
        }
    }

    #[inline(always)]
    pub fn is_scheduled(&self) -> bool {
        peek(&self.is_scheduled)
    }

    #[inline(always)]
    pub fn keep_set(&self, set: u64) {
        // SAFETY: as in `peek`.
        unsafe { *(&raw const self.set as *mut u64) = set }
    }
}

/// As [`Cell::get`], which makes calls if it is not optimised.
#[inline(always)]
fn peek<T: Copy>(cell: &Cell<T>) -> T {
    // SAFETY: a `Cell` has its value's layout.
    unsafe { *(cell as *const Cell<T> as *const T) }
}

thread_local! {
    static LOCAL: Local = const {
        Local {
            shortcuts: Shortcuts::none(),
            thread: Cell::new(std::ptr::null()),
        }
    };
}

/// The reference must not leave the thread.
#[inline(always)]
fn local() -> &'static Local {
    match LOCAL.try_with(
        #[inline(always)]
        |local| -> &'static Local {
            // SAFETY: the storage lasts as long as the thread, and `Local` is not `Sync`.
            unsafe { std::mem::transmute(local) }
        },
    ) {
        Ok(local) => local,
        Err(_) => unreachable!("it has no destructor"),
    }
}

/// The running thread's record.
#[inline(always)]
pub(super) fn record() -> Option<NonNull<Thread>> {
    // SAFETY: a `Cell` has its value's layout, and a pointer that of the result. Unoptimised, the
    // safe way makes calls.
    unsafe { *(&raw const local().thread as *const Option<NonNull<Thread>>) }
}

/// The running thread's shortcuts, which must not leave it. An unknown thread's match nothing.
#[inline(always)]
pub(crate) fn shortcuts() -> &'static Shortcuts {
    &local().shortcuts
}

/// Makes `thread` the running thread's record, and returns the one that was.
pub(super) fn install(thread: Option<Arc<Thread>>) -> Option<Arc<Thread>> {
    let local = local();
    let old = local.thread.replace(std::ptr::null());
    // SAFETY: it came from `Arc::into_raw` below, and its count moves to the caller.
    let old = (!old.is_null()).then(|| unsafe { Arc::from_raw(old) });
    if let Some(old) = &old {
        let mut shortcut = old.shortcut.lock();
        *shortcut = Shortcut::Kept(local.shortcuts.epoch());
        local.shortcuts.begin(Word::UNMATCHED);
    }
    if let Some(thread) = thread {
        let mut shortcut = thread.shortcut.lock();
        local.shortcuts.begin(shortcut.with(0));
        *shortcut = Shortcut::Installed(&local.shortcuts.epoch);
        drop(shortcut);
        let is_scheduled = thread.scheduler().is_some();
        local.shortcuts.is_scheduled.set(is_scheduled);
        local.shortcuts.sweep.forget();
        local.thread.set(Arc::into_raw(thread));
        Current::get().own().shortcuts = &local.shortcuts;
    }
    old
}

/// Where a record's [`Shortcuts::epoch`] is.
pub(super) enum Shortcut {
    /// In the thread's own storage. A record is taken out before its thread ends, unless it is
    /// in an execution that no other thread stops or ends.
    Installed(*const AtomicU64),
    Kept(u64),
}

// SAFETY: it points to an atomic.
unsafe impl Send for Shortcut {}

impl Shortcut {
    /// Sets `bits` in it, and returns what it was.
    pub fn with(&mut self, bits: u64) -> u64 {
        match self {
            // SAFETY: the thread lives for as long as this says so.
            Self::Installed(shortcut) => unsafe { (**shortcut).fetch_or(bits, SeqCst) },
            Self::Kept(shortcut) => std::mem::replace(shortcut, *shortcut | bits),
        }
    }
}
