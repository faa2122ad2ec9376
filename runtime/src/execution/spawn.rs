//! Threads that racewatch starts.

use super::lifecycle::{create, retire, start};
use super::slots::OutOfSlots;
use super::thread::{Origin, attention};
use super::{Current, Spin, Thread, exit};
use crate::order::{Epoch, SyncClock, ThreadClock};
use crate::report::Site;
use crate::schedule::Waiters;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// What a spawned thread leaves for whoever joins it.
#[derive(Default)]
pub(crate) struct Ending {
    /// The epoch in which its closure returned, once it has.
    pub returned: Option<Epoch>,
    /// Whether its thread-local destructors have run too.
    pub ended: bool,
    pub clock: SyncClock,
    pub waiters: Waiters,
}

/// A thread that is about to be started.
pub(crate) struct Spawn {
    /// Taken when it starts.
    thread: Option<Arc<Thread>>,
    ending: Arc<Spin<Ending>>,
}

impl Spawn {
    /// Orders all that `parent` has done before the new thread.
    pub fn new(parent: &mut Current, name: Option<String>, site: Site) -> Result<Self, OutOfSlots> {
        let known = parent.own().clock.now().clone();
        parent.with_clock(ThreadClock::tick);
        let origin = Origin::Spawned(site);
        let thread = create(&parent.execution, known, origin, name, Arc::default())?;
        if parent.scheduler().is_none() && thread.identity.number == 1 {
            let reason = attention::NUDGE;
            parent.attention.fetch_or(reason, Relaxed);
        }
        Ok(Self {
            thread: Some(thread),
            ending: Arc::default(),
        })
    }

    pub fn thread(&self) -> &Thread {
        self.thread.as_ref().expect("not yet started")
    }

    pub fn ending(&self) -> &Arc<Spin<Ending>> {
        &self.ending
    }

    /// Runs the thread's closure, on the new thread. It ends after its thread-local destructors.
    #[inline(never)]
    pub fn run(mut self, closure: &mut dyn FnMut()) {
        exit::announce_to(self.ending.clone());
        let entry = 0u8;
        let thread = self.thread.take().expect("started once");
        start(thread, std::hint::black_box(&raw const entry) as usize);
        closure();
        let mut thread = Current::get();
        thread.own().is_ending = true;
        self.ending.lock().returned = Some(thread.epoch());
    }

    /// Ends the thread that [`run`](Self::run) has just run, so that its host can run another.
    pub fn end_early() {
        exit::now();
    }
}

impl Drop for Spawn {
    /// Undoes a spawn that the operating system refused.
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            // SAFETY: the thread never ran, so nothing else refers to its own part.
            retire(&thread, unsafe { &mut *thread.own.get() });
            thread.scheduler().inspect(|it| it.remove(&thread, &[]));
        }
    }
}
