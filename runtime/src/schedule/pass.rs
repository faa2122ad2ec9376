//! A thread's leave to go on round a loop without a word to the scheduler.

use crate::execution::{Current, Op, Step};
use crate::report::Site;
use std::cell::UnsafeCell;
use std::mem::transmute;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// The most steps in one lap of a loop.
pub(super) const LONGEST_LAP: usize = 8;

/// Part of a thread's record. Only that thread is given it, and only that thread uses it.
pub(crate) struct Pass {
    /// How many steps it has been used for.
    taken: AtomicU32,
    /// How many it is good for.
    length: AtomicU32,
    /// The first so many are the steps of a lap, from the one that comes next after the grant.
    lap: UnsafeCell<([Step; LONGEST_LAP], u32)>,
}

impl Default for Pass {
    fn default() -> Self {
        let step = Step {
            op: Op::Plain,
            object: 0,
            site: None,
        };
        Self {
            taken: AtomicU32::new(0),
            length: AtomicU32::new(0),
            lap: UnsafeCell::new(([step; LONGEST_LAP], 1)),
        }
    }
}

impl Pass {
    pub(super) fn taken(&self) -> u32 {
        self.taken.load(Relaxed)
    }

    pub(super) fn is_valid(&self) -> bool {
        self.taken() < self.length.load(Relaxed)
    }

    /// Uses it for a step that [`Current::uses_pass`] did not recognise.
    pub(super) fn take(&self) {
        self.taken.store(self.taken() + 1, Relaxed);
    }

    /// Any thread may do this.
    pub(super) fn revoke(&self) {
        self.length.store(0, Relaxed);
    }

    /// Ends it, and says how many steps it was used for.
    pub(super) fn hand_in(&self) -> u32 {
        self.revoke();
        self.taken.swap(0, Relaxed)
    }
}

impl Current {
    /// Lets the thread take `length` steps of a loop, of whose `period` steps `step` gives each.
    pub(super) fn grant_pass(&mut self, length: u32, period: usize, step: &dyn Fn(usize) -> Step) {
        let mut lap = [step(0); LONGEST_LAP];
        (1..period).for_each(|it| lap[it] = step(it));
        // SAFETY: only the running thread reaches its own lap, and keeps no reference to it.
        unsafe { *self.pass.lap.get() = (lap, period as u32) };
        self.pass.length.store(length, Relaxed);
    }

    /// Whether this is the next step that the thread's pass allows, which is then counted.
    #[inline(always)]
    pub fn uses_pass(&self, op: Op, object: usize, site: Option<Site>) -> bool {
        let pass = &self.pass;
        let taken = pass.taken.load(Relaxed);
        if taken >= pass.length.load(Relaxed) {
            return false;
        }
        // SAFETY: as in `grant_pass`, which cannot be called while this lasts. The cell has the layout
        // of its value, and an unoptimised `&*` would check the pointer.
        let (lap, period): &([Step; LONGEST_LAP], u32) = unsafe { transmute(&pass.lap) };
        let next = &lap[(taken % *period) as usize];
        let is_at_site = match (next.site, site) {
            (Some(next), Some(site)) => &raw const *next == &raw const *site,
            (next, site) => matches!((next, site), (None, None)),
        };
        let is_next = is_at_site && next.object == object && next.op == op;
        if is_next {
            pass.taken.store(taken + 1, Relaxed);
        }
        is_next
    }
}
