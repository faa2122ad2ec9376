//! The thread that runs a checked test's body.

use super::lifecycle::{Suspended, create_here, retire};
use super::thread::Origin;
use super::{Current, Execution, slots};
use crate::order::ThreadClock;
use std::sync::Arc;

/// The calling thread, as the root of a checked execution. Dropping it ends the execution.
pub(crate) struct Root {
    /// It is as if this had spawned the root and joined it.
    outer: Suspended,
}

impl Root {
    /// `entry` is a local of the function that will call the body.
    pub fn enter(execution: &Arc<Execution>, entry: *const u8) -> Self {
        let mut known = slots::begin_execution(Some(execution.id));
        if let Some(mut outer) = Current::known() {
            known.join(outer.own().clock.now());
            outer.with_clock(ThreadClock::tick);
        }
        let thread = create_here(execution, known, Origin::Root);
        let outer = Suspended::start(thread, entry as usize);
        Self { outer }
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        let mut root = Current::get();
        let thread = root.share();
        root.own().is_ending = true;
        match thread.scheduler() {
            Some(scheduler) => scheduler.finish(&mut root),
            None => thread.execution.settle(),
        }
        retire(&thread, root.own());
        let done = thread.execution.state.lock().done.clone();
        thread.execution.end();
        self.outer.resume();
        if let Some(mut outer) = Current::known() {
            outer.own().clock.learn(&done);
        }
    }
}
