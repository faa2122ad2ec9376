use crate::execution::{Current, Op, Spin};
use crate::order::SyncClock;
use crate::schedule::{Target, Wait, Waiters};
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

/// A tracked [`std::sync::Barrier`]. Every arrival happens before every departure of the same
/// generation.
pub struct Barrier {
    threads: usize,
    /// The generation that is filling.
    filling: Spin<Option<Arc<Spin<Generation>>>>,
}

/// Each generation has its own clock, so that a slow departure learns nothing of later arrivals.
#[derive(Default)]
struct Generation {
    arrived: usize,
    arrivals: SyncClock,
    waiters: Waiters,
}

/// A mirror of [`std::sync::BarrierWaitResult`].
#[derive(Debug)]
pub struct BarrierWaitResult {
    is_leader: bool,
}

impl BarrierWaitResult {
    /// Whether this thread was the last of its generation to arrive.
    #[must_use]
    pub fn is_leader(&self) -> bool {
        self.is_leader
    }
}

impl Barrier {
    /// Makes a barrier that lets threads pass `threads` at a time.
    #[must_use]
    pub const fn new(threads: usize) -> Self {
        let filling = Spin::new(None);
        Self { threads, filling }
    }

    /// Blocks until enough threads have arrived.
    #[inline]
    #[track_caller]
    pub fn wait(&self) -> BarrierWaitResult {
        let wait = Wait::forever(Target::Barrier, Location::caller());
        let mut thread = Current::enter(Op::Wait, self, wait.site);
        let mut filling = self.filling.lock();
        let generation = filling.get_or_insert_default().clone();
        let mut state = generation.lock();
        thread.release(&mut state.arrivals);
        state.arrived += 1;
        let is_leader = state.arrived >= self.threads;
        let woken = is_leader.then(|| {
            *filling = None;
            state.waiters.take_all()
        });
        drop((state, filling));
        woken.unwrap_or_default().wake();
        let depart = |thread: &mut Current, state: &mut Generation| {
            (state.arrived >= self.threads).then(|| thread.acquire(&state.arrivals))
        };
        if thread
            .block_on(&wait, &generation, |it| &mut it.waiters, depart)
            .is_err()
        {
            thread.abandon_wait();
        }
        BarrierWaitResult { is_leader }
    }
}

impl fmt::Debug for Barrier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Barrier").finish_non_exhaustive()
    }
}
