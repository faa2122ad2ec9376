//! An effect and an info that have found each other.

use crate::execution::{Current, Spin, Thread};
use crate::report::Site;
use crate::schedule::{Target, Wait, Waiters};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// A closure may need something of the thread that is held for it. That thread is let go if the
/// closure is found blocked after any of these periods,
const HOLD: Duration = Duration::from_secs(1);
/// and in any case after this many, since the closure may be spinning.
const HOLDS: u32 = 5;

#[derive(Clone, Copy)]
pub(super) enum Side {
    Effect,
    Info,
}

#[derive(Default)]
struct Progress {
    /// Whether each side's closure has ended.
    is_done: [bool; 2],
    waiters: Waiters,
}

/// One side's part. Dropping it says that its closure has ended, by a panic too.
pub(super) struct Part {
    side: Side,
    other: Arc<Thread>,
    progress: Arc<Spin<Progress>>,
}

impl Part {
    /// The parts of the effect's thread and of the info's.
    #[inline]
    pub fn pair(effect: Arc<Thread>, info: Arc<Thread>) -> [Self; 2] {
        let progress = Arc::<Spin<Progress>>::default();
        [(Side::Effect, info), (Side::Info, effect)].map(|(side, other)| Self {
            side,
            other,
            progress: progress.clone(),
        })
    }

    fn end_closure(&self) {
        let mut progress = self.progress.lock();
        progress.is_done[self.side as usize] = true;
        let woken = progress.waiters.take_all();
        drop(progress);
        woken.wake();
    }

    /// Holds the thread until the other side's closure has ended.
    #[inline]
    pub fn await_other(&self, thread: &mut Current, site: Site) {
        let other = 1 - self.side as usize;
        for _ in 0..HOLDS {
            let wait = Wait::until(Target::Handshake, site, thread.deadline(HOLD));
            let attempt = |_: &mut Current, it: &mut Progress| it.is_done[other].then_some(());
            let outcome = thread.block_on(&wait, &self.progress, |it| &mut it.waiters, attempt);
            thread.abandon_wait();
            if outcome.is_ok() || self.other.queued.load(Relaxed) {
                return;
            }
        }
    }

    /// Lets the info's closure run, and waits for that.
    #[inline]
    pub fn finish_effect(&self, site: Site) {
        self.end_closure();
        self.await_other(&mut Current::get(), site);
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        self.end_closure();
    }
}
