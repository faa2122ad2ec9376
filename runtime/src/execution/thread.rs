//! The runtime's record of one thread.

use super::bias::Credits;
use super::context::Contexts;
use super::explain::Links;
use super::held::Holds;
use super::lease::Tenancy;
use super::local::{Shortcut, Shortcuts};
use super::nudge::Nudges;
use super::parker::{Parker, Token};
use super::{Execution, Op, Spin};
use crate::order::{ThreadClock, Time};
use crate::report::{Finding, Site, ThreadInfo};
use crate::schedule::Pass;
use crate::shadow::{AtomicCache, Heat, SetCache, Word};
use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, Weak};
use std::time::Instant;

/// Reasons for a thread to leave the fast path at its next operation.
pub(super) mod attention {
    /// Its execution has failed.
    pub const STOP: u32 = 1;
    /// A scheduler decides when it runs.
    pub const SCHEDULED: u32 = 1 << 1;
    /// It still yields now and then.
    pub const NUDGE: u32 = 1 << 2;
    /// Its execution has watchers or a time limit.
    pub const WATCHED: u32 = 1 << 3;
    /// Its execution has ended, taking its current epoch along.
    pub const LEFT_OVER: u32 = 1 << 4;

    /// The reasons that concern `op`. Threads do not switch at a plain access.
    #[inline(always)]
    pub const fn of(op: super::Op) -> u32 {
        match op {
            super::Op::Plain => !(SCHEDULED | NUDGE),
            _ => !0,
        }
    }
}

/// How a thread came to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// It called `check`, or the like.
    Root,
    Spawned(Site),
    /// It is work that was forked here, and runs on another's thread.
    Task(Site),
    /// It used a tracked type outside any execution.
    Adopted,
}

/// Who a thread is. Reports may need this after the thread has ended.
pub(crate) struct Identity {
    /// Unique in the process.
    pub id: u64,
    /// Counts from 0, the root, within the execution.
    pub number: u32,
    pub(super) name: Option<String>,
    pub(super) origin: Origin,
    pub(super) execution: Weak<Execution>,
    /// Whether the execution was asked for, and not started by first use.
    pub(super) checked: bool,
    /// The operating system's thread that runs it, once it has started.
    pub(super) host: AtomicU64,
}

impl Identity {
    pub(super) fn spawned_at(&self) -> Option<Site> {
        match self.origin {
            Origin::Spawned(site) | Origin::Task(site) => Some(site),
            Origin::Root | Origin::Adopted => None,
        }
    }

    pub fn info(&self) -> ThreadInfo {
        let name = match (self.origin, &self.name) {
            (Origin::Spawned(_), Some(name)) => format!("thread {} '{name}'", self.number),
            (Origin::Spawned(_), None) => format!("thread {}", self.number),
            (Origin::Task(_), Some(name)) => format!("task {} on '{name}'", self.number),
            (Origin::Task(_), None) => format!("task {}", self.number),
            (_, Some(name)) => format!("thread '{name}'"),
            (Origin::Root, None) => "thread 0".to_owned(),
            (Origin::Adopted, None) => "an untracked thread".to_owned(),
        };
        let spawned_at = self.spawned_at();
        ThreadInfo { name, spawned_at }
    }
}

/// What other threads may see of a thread, around what only it may touch.
#[repr(C)]
pub(crate) struct Thread {
    pub(super) own: UnsafeCell<Own>,
    pub(super) attention: AtomicU32,
    pub(super) shortcut: Spin<Shortcut>,
    pub identity: Arc<Identity>,
    pub execution: Arc<Execution>,
    pub(super) parker: Parker,
    pub(super) token: Arc<Spin<Token>>,
    /// Whether it is in a wait queue. Guarded by that queue's lock.
    pub queued: AtomicBool,
    pub pass: Pass,
    pub(super) last_step: Spin<LastStep>,
}

/// Where a thread last was, if its execution keeps that.
#[derive(Clone, Default)]
pub(super) struct LastStep {
    pub step: Option<(Op, Site)>,
    /// Where it took the locks that it held then.
    pub locks: Vec<Site>,
}

// SAFETY: only the thread itself reaches `own`, through `Current`; all else is `Sync`.
unsafe impl Sync for Thread {}
// SAFETY: `own.shortcuts` is not `Send`, but is used only on the thread that has just set it.
unsafe impl Send for Thread {}

/// The part of a thread's record that no other thread touches.
pub(crate) struct Own {
    pub clock: ThreadClock,
    /// The epoch bits of the thread's shadow words.
    pub(super) epoch_bits: u64,
    /// [`Word::UNMATCHED`] if every access is to be seen, else 0.
    pub(super) fast_mask: u64,
    /// Where the fast path looks for the two together.
    pub(super) shortcuts: &'static Shortcuts,
    pub(super) credits: Credits,
    pub(super) tenancy: Tenancy,
    /// The time at which the thread moves to another slot.
    pub(super) time_limit: Time,
    /// The last stamp that it gave out.
    pub(super) stamp: u64,
    /// Whether the edges of the current step are to be ignored.
    pub muted: bool,
    pub(super) watched: bool,
    /// Whether it is past its closure, where a panic would abort the process.
    pub(super) is_ending: bool,
    /// Whether it is within [`Current::uninterrupted`](super::Current::uninterrupted).
    pub(super) is_sheltered: bool,
    pub(super) holds: Holds,
    /// The addresses of the variables whose closures it is in.
    pub borrows: Vec<usize>,
    pub(super) contexts: Contexts,
    pub sets: SetCache,
    pub heat: Heat,
    pub atomics: AtomicCache,
    pub(super) links: Links,
    pub(super) nudges: Nudges,
    /// How many more of its waits are to go without yields.
    pub(super) abstinence: u32,
    /// The scope that waits for it.
    pub scope: Option<u64>,
    /// A finding made under a lock, to be raised once that is released.
    pub(super) pending: Option<Box<Finding>>,
    /// Since when it has been waiting where it should have unwound.
    pub(super) lingering: Option<Instant>,
}

impl Thread {
    #[inline(always)]
    pub(super) fn needs(&self, reasons: u32) -> bool {
        self.attention.load(Relaxed) & reasons != 0
    }

    /// Makes the thread leave the fast path at its next operation.
    pub(super) fn alert(&self, reason: u32) {
        self.attention.fetch_or(reason, SeqCst);
        self.shortcut.lock().with(Word::UNMATCHED);
    }

    pub(super) fn dismiss(&self, reason: u32) {
        self.attention.fetch_and(!reason, SeqCst);
    }

    /// Whether a finding has told this thread to unwind.
    pub fn is_stopped(&self) -> bool {
        self.needs(attention::STOP)
    }

    /// The scheduler that decides when this thread runs, if one does.
    #[inline]
    pub fn scheduler(&self) -> Option<&Arc<dyn super::Scheduler>> {
        let scheduler = self.execution.settings.scheduler.as_ref();
        scheduler.filter(|_| self.needs(attention::SCHEDULED))
    }

    /// Lets the thread run freely from now on. The scheduler must then let it out of any call.
    pub fn unschedule(&self) {
        self.dismiss(attention::SCHEDULED);
    }
}
