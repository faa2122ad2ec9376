//! A thread's leave to go on round a loop without a word to the scheduler.

use crate::execution::{Current, Op, Step};
use crate::report::Site;
use std::cell::UnsafeCell;
use std::mem::transmute;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// Part of a thread's record. Only that thread changes it.
#[derive(Default)]
pub(crate) struct Pass {
    /// How many steps it has been used for. Others read this, for a sign of life or for a report.
    taken: AtomicU32,
    terms: UnsafeCell<Terms>,
}

#[derive(Default)]
struct Terms {
    /// The steps of a lap, from the one that came next after the grant.
    lap: Box<[Step]>,
    /// How many steps it is good for.
    length: u32,
}

impl Pass {
    pub(super) fn taken(&self) -> u32 {
        self.taken.load(Relaxed)
    }
}

impl Current {
    /// Replaces the thread's pass with one for `length` steps of `lap`.
    pub(super) fn set_pass(&mut self, lap: Box<[Step]>, length: u32) {
        // SAFETY: only the running thread reaches its own terms, and only within these methods.
        unsafe { *self.pass.terms.get() = Terms { lap, length } };
        self.pass.taken.store(0, Relaxed);
    }

    /// The step that the thread's pass allows next, and how many it has taken.
    #[inline(always)]
    fn allowed(&self) -> Option<(&Step, u32)> {
        let pass = &self.pass;
        // SAFETY: as in `set_pass`, and the cell has the layout of its value. Unoptimised, `&*` would
        // check the pointer.
        let terms: &Terms = unsafe { transmute(&pass.terms) };
        // SAFETY: no other thread writes it. Unoptimised, `load` would be two calls.
        let &taken: &u32 = unsafe { transmute(&pass.taken) };
        match taken < terms.length {
            true => Some((&terms.lap[taken as usize % terms.lap.len()], taken)),
            false => None,
        }
    }

    /// Whether this is the next step that the thread's pass allows, which is then counted.
    #[inline(always)]
    pub fn uses_pass(&self, op: Op, object: usize, site: Option<Site>) -> bool {
        let Some((next, taken)) = self.allowed() else {
            return false;
        };
        let is_at_site = match (next.site, site) {
            (Some(next), Some(site)) => &raw const *next == &raw const *site,
            (next, site) => matches!((next, site), (None, None)),
        };
        let is_next = is_at_site && next.object == object && next.op == op;
        if is_next {
            self.pass.taken.store(taken + 1, Relaxed);
        }
        is_next
    }

    /// As [`uses_pass`](Self::uses_pass), whatever the object. Addresses vary from run to run, so
    /// they must not decide when a pass ends.
    pub(super) fn stretches_pass(&self, step: &Step) -> bool {
        let next = self.allowed().map(|it| *it.0);
        next.is_some_and(|it| it.site == step.site && self.uses_pass(step.op, it.object, it.site))
    }
}
