//! A history beside a real borrow flag, which keeps the safe types sound where a race goes on.

use super::{Access, Shadow, Word};
use crate::execution::{Current, GRACE, Op, shortcuts};
use crate::order::AccessKind;
use crate::report::{Kind, Note, Site};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Instant;

const EXCLUSIVE: u32 = u32::MAX;

pub(crate) struct Borrowed {
    pub shadow: Shadow,
    /// The number of readers, or [`EXCLUSIVE`].
    flag: AtomicU32,
    /// For the owner to use: it would be padding.
    pub spare: u32,
}

/// A borrow, until it is dropped.
struct Borrow<'a> {
    flag: &'a AtomicU32,
    is_exclusive: bool,
}

impl Drop for Borrow<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        Current::get().own().borrows.pop();
        if self.is_exclusive {
            self.flag.store(0, Release);
        } else {
            self.flag.fetch_sub(1, Release);
        }
    }
}

impl Borrowed {
    pub const fn new() -> Self {
        Self {
            shadow: Shadow::new(),
            flag: AtomicU32::new(0),
            spare: 0,
        }
    }

    #[inline(always)]
    fn try_borrow(&self, is_exclusive: bool) -> bool {
        let old = if is_exclusive {
            0
        } else {
            self.flag.load(Relaxed)
        };
        let new = if is_exclusive {
            EXCLUSIVE
        } else {
            old.wrapping_add(1)
        };
        old < EXCLUSIVE - 1
            && self
                .flag
                .compare_exchange(old, new, Acquire, Relaxed)
                .is_ok()
    }

    /// Begins an access.
    #[inline(always)]
    pub fn enter(&self, kind: AccessKind, site: Site) {
        Current::enter(Op::Access(kind), &self.shadow, site);
    }

    /// Whether an access needs neither a step nor a record, nor has a borrow to wait for.
    #[inline(always)]
    pub fn is_repeat(&self, kind: AccessKind) -> bool {
        let shortcuts = shortcuts();
        self.flag.load(Acquire) | shortcuts.is_scheduled() as u32 == 0
            && self.shadow.is_repeat_by(shortcuts, kind)
    }

    /// Records an access that has begun and needs no borrow, unless the value is borrowed or there
    /// is something to tell. Says whether it did.
    #[inline]
    pub fn pass(&self, kind: AccessKind, site: Site) -> bool {
        let (thread, mut word) = (&mut Current::get(), Word::NONE);
        self.flag.load(Acquire) == 0
            && !thread.is_watched()
            && ((thread.was_scheduled() && self.shadow.is_repeat(kind))
                || self.shadow.pass(thread, kind, site, &mut word))
    }

    /// Runs `body` with the value really borrowed. `check` checks and records the access: before
    /// `body`, and again after it if the thread has released meanwhile, since the borrow outlasted
    /// that release.
    #[inline(always)]
    pub fn run<R>(
        &self,
        access: Access<'_>,
        check: impl Fn(&mut Current),
        body: impl FnOnce() -> R,
    ) -> R {
        let thread = &mut Current::get();
        let is_exclusive = access.kind.writes();
        if !self.try_borrow(is_exclusive) {
            self.wait(thread, access, &check);
        }
        thread.own().borrows.push(self.shadow.address());
        let _borrow = Borrow {
            flag: &self.flag,
            is_exclusive,
        };
        check(thread);
        let epoch = thread.epoch_bits();
        let result = body();
        if thread.epoch_bits() != epoch {
            check(thread);
        }
        result
    }

    /// Waits for the borrow. The race shows when the other closure ends; but that closure may be
    /// waiting for this thread, so after a while the overlap itself is reported.
    #[cold]
    fn wait(&self, thread: &mut Current, access: Access<'_>, check: &dyn Fn(&mut Current)) {
        let (address, start) = (self.shadow.address(), Instant::now());
        let is_exclusive = access.kind.writes();
        if thread.own().borrows.contains(&address)
            && (is_exclusive || self.flag.load(Relaxed) == EXCLUSIVE)
        {
            let (variable, site) = (access.label.phrase(), access.site);
            panic!("{variable} is used at {site}, within a closure that has borrowed it");
        }
        let mut is_reported = false;
        while !self.try_borrow(is_exclusive) {
            thread.step(Op::Yield, 0, Some(access.site));
            std::thread::yield_now();
            if !is_reported && start.elapsed() > GRACE / 4 {
                is_reported = self.report_overlap(thread, access, check);
            }
        }
    }

    fn report_overlap(
        &self,
        thread: &mut Current,
        access: Access<'_>,
        check: &dyn Fn(&mut Current),
    ) -> bool {
        let slot = thread.epoch().slot;
        let Some(open) = self
            .shadow
            .latest(access.kind)
            .find(|it| it.word.slot() != slot)
        else {
            return false;
        };
        if thread.covers(open.word) {
            thread.report_conflict(Kind::DataRace, open.word, access.site, self.shadow.address(), |thread| {
                let mut finding = thread.race_finding(access, open);
                finding.notes = vec![Note::help(
                    "the earlier access is still in its closure; release nothing until that has returned",
                )];
                finding
            });
        } else {
            check(thread);
        }
        // Even under `keep_going` there is no going on.
        thread.execution.stop();
        true
    }
}
