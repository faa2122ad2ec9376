//! Work that a thread of somebody else's pool does for an execution.
//!
//! Each run of a task is a thread of that execution, for as long as it lasts. So two tasks are
//! unordered whichever workers they get, and a worker can serve several tests.

use super::lifecycle::{Suspended, create_here, retire};
use super::thread::Origin;
use super::{Current, Execution, Identity, Label, Thread, slots};
use crate::order::{Clock, Slot, ThreadClock};
use crate::report::{Note, Site};
use crate::shadow::Word;
use parking_lot::Mutex;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// How many ended runs keep a slot of their own. Beyond that, a new run is ordered after the
/// oldest and takes its slot, so that a million items need no longer clocks than these.
const KEPT_APART: usize = 64;

/// The slots that ended runs have left, oldest first, each with the clock that can claim it.
#[derive(Default)]
pub(super) struct EndedRuns(Mutex<VecDeque<(Slot, Clock)>>);

/// A number for the operating system's thread, which no other has had.
pub(crate) fn host() -> u64 {
    thread_local!(static HOST: Cell<u64> = const { Cell::new(0) });
    if HOST.get() == 0 {
        HOST.set(super::current::stamp_block());
    }
    HOST.get()
}

/// A task between its runs.
#[derive(Clone)]
pub(crate) struct Task {
    execution: Arc<Execution>,
    site: Site,
    clock: ThreadClock,
}

/// A run in progress. Dropping it gives the worker back what it was before.
struct Run<'a> {
    task: &'a mut Task,
    outer: Suspended,
}

impl Task {
    /// Orders all that `parent` has done before the new task.
    pub fn fork(parent: &mut Current, site: Site) -> Self {
        Self {
            execution: parent.execution.clone(),
            site,
            clock: parent.publish(),
        }
    }

    /// Another task like this one, made at `site`, and after the running thread's past as well.
    pub fn sibling(&self, site: Site) -> Self {
        let mut task = Self {
            site,
            ..self.clone()
        };
        if let Some(mut thread) = Current::known() {
            task.clock.learn(thread.publish().now());
        }
        task
    }

    /// All that the task has done or is ordered after.
    pub fn past(&self) -> &Clock {
        self.clock.now()
    }

    /// Runs `work` on the calling thread, as the task's next part.
    #[inline(never)]
    pub fn run(&mut self, work: &mut dyn FnMut()) {
        let mut outer = Current::known();
        let is_scheduled =
            |it: &Current| it.scheduler().is_some() && Arc::ptr_eq(&it.execution, &self.execution);
        if let Some(thread) = outer.take_if(|it| is_scheduled(it)) {
            return self.run_as(thread, work);
        }
        let thread = self.create();
        let is_ending = outer.is_some_and(|mut it| it.own().is_ending);
        let entry = 0u8;
        let outer = Suspended::start(thread, std::hint::black_box(&raw const entry) as usize);
        let run = Run { task: self, outer };
        let mut current = Current::get();
        let own = current.own();
        own.is_ending = is_ending;
        // The task's own clock goes on, for the sake of its fences.
        run.task.clock.learn(own.clock.now());
        run.task.clock.move_to(own.clock.epoch());
        std::mem::swap(&mut own.clock, &mut run.task.clock);
        // Whoever claims the slot next must then know all that this run began with.
        own.clock.mark_used();
        work();
    }

    /// A scheduler must keep hearing from the thread that it lets run, so that one stays itself.
    fn run_as(&mut self, mut thread: Current, work: &mut dyn FnMut()) {
        struct Publish<'a>(&'a mut Task);
        impl Drop for Publish<'_> {
            fn drop(&mut self) {
                self.0.clock = Current::get().publish();
            }
        }
        thread.own().clock.learn(self.past());
        let _publish = Publish(self);
        work();
    }

    fn create(&self) -> Arc<Thread> {
        let mut known = self.past().clone();
        let mut ended = self.execution.ended_runs.0.lock();
        let mut is_crowded = ended.len() >= KEPT_APART && !slots::has_room(&known);
        while is_crowded && let Some(oldest) = ended.pop_front() {
            known.join(&oldest.1);
            // It is forgotten if some thread has taken its slot meanwhile.
            if slots::has_room(&known) {
                ended.push_back(oldest);
                break;
            }
            is_crowded = ended.len() >= KEPT_APART;
        }
        let thread = create_here(&self.execution, known, Origin::Task(self.site));
        let slot = Word::from_bits(thread.shortcut.lock().with(0)).slot();
        ended.retain(|(left, _)| *left != slot);
        thread
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        let mut current = Current::get();
        let thread = current.share();
        let own = current.own();
        own.sets.clear();
        let mut ended = thread.execution.ended_runs.0.lock();
        retire(&thread, own);
        ended.push_back((own.clock.epoch().slot, own.clock.now().clone()));
        drop(ended);
        std::mem::swap(&mut own.clock, &mut self.task.clock);
        if let Some(held) = self.outer.resume() {
            Current::get().own().holds = held;
        }
    }
}

impl Current {
    /// The thread's past, which covers nothing that it does from now on.
    fn publish(&mut self) -> ThreadClock {
        let clock = &self.own().clock;
        let past = ThreadClock::new(clock.epoch(), clock.now().clone());
        self.with_clock(ThreadClock::tick);
        past
    }

    /// Whether a conflict with `earlier` may be none, because the variable may belong to the
    /// worker that made both accesses. A `Cell` or a `RefCell` that two tasks reach is in a
    /// thread-local, unless somebody has written a wrong `unsafe impl`.
    pub(super) fn is_local_to_worker(&self, earlier: Word, label: &Label) -> bool {
        let on_one_worker = match slots::identity(earlier.epoch()) {
            Some(other) => self.identity.shares_worker_with(&other),
            None => self.identity.is_task(),
        };
        let is_unsync = |name| matches!(name, "Cell" | "RefCell" | "OnceCell" | "LazyCell");
        let path = (label.type_name)().split('<').next();
        on_one_worker
            && path
                .and_then(|it| it.rsplit("::").next())
                .is_some_and(is_unsync)
    }

    /// What to know about a race with `earlier`, if a task has a part in it.
    pub(super) fn task_notes(&self, earlier: Word) -> Vec<Note> {
        let (this, other) = (&self.identity, slots::identity(earlier.epoch()));
        let mut notes = Vec::new();
        if this.is_task() || other.as_ref().is_some_and(|it| it.is_task()) {
            notes.push(Note::fact(
                "a task comes after its fork and before the fork's `join`, and is not ordered \
                 with other tasks",
            ));
        }
        if other.is_some_and(|it| this.shares_worker_with(&it)) {
            notes.push(Note::help(
                "one thread happened to run both; if the variable belongs to that thread, order \
                 its uses with a thread-local `edge::SyncPoint`",
            ));
        }
        notes
    }
}

impl Identity {
    pub(super) fn is_task(&self) -> bool {
        matches!(self.origin, Origin::Task(_))
    }

    fn shares_worker_with(&self, other: &Self) -> bool {
        self.host.load(Relaxed) == other.host.load(Relaxed) && (self.is_task() || other.is_task())
    }
}
