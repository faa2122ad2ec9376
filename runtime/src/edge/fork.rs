use super::Forked;
use crate::execution::{Current, Op, Spin, Stopped, Task, host};
use crate::order::Clock;
use std::fmt;
use std::panic::{AssertUnwindSafe, Location, RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

/// The point from which work goes to a pool, and to which it comes back.
///
/// Each piece of work is a *task* of the test that made the fork: it comes after the fork and
/// before the [`join`](Self::join), and its findings fail that test. Tasks are not ordered with
/// each other, even if one worker runs them all. Clones stand for the same fork.
///
/// ```
/// use racewatch::{Shared, edge::Fork};
///
/// racewatch::check(|| {
///     let total = Shared::new(1);
///     let fork = Fork::new();
///     std::thread::scope(|untracked| {
///         untracked.spawn(|| fork.run(|| total.set(2)));
///     });
///     fork.join();
///     assert_eq!(total.get(), 2);
/// });
/// ```
#[derive(Clone)]
pub struct Fork(Arc<Inner>);

struct Inner {
    /// What every task starts as.
    start: Task,
    state: Spin<State>,
}

#[derive(Default)]
struct State {
    /// All that the ended runs did.
    done: Clock,
    /// How many runs have begun.
    begun: u64,
    /// The number of each run in progress, and its worker.
    running: Vec<(u64, u64)>,
}

// An unwinding task leaves the fork whole.
impl UnwindSafe for Fork {}
impl RefUnwindSafe for Fork {}

/// A run in progress, until this is dropped.
struct Running<'a> {
    state: &'a Spin<State>,
    task: &'a mut Task,
    number: u64,
}

impl Drop for Running<'_> {
    #[inline]
    fn drop(&mut self) {
        let mut state = self.state.lock();
        state.done.join(self.task.past());
        state.running.retain(|&(number, _)| number != self.number);
    }
}

/// Forks, calls `body`, and joins: for a call that returns when its work is done, such as
/// `rayon::join` or a parallel iterator's `for_each`. It joins even if `body` panics.
#[track_caller]
pub fn scope<R>(body: impl FnOnce(&Fork) -> R) -> R {
    let fork = Fork::new();
    let result = std::panic::catch_unwind(AssertUnwindSafe(|| body(&fork)));
    fork.join();
    result.unwrap_or_else(|payload| std::panic::resume_unwind(payload))
}

impl Fork {
    /// Orders all that the thread has done so far before the fork's tasks.
    #[inline]
    #[must_use]
    #[track_caller]
    #[expect(clippy::new_without_default, reason = "making one is an event")]
    pub fn new() -> Self {
        Self(Arc::new(Inner {
            start: Task::fork(&mut super::enter(), Location::caller()),
            state: Spin::default(),
        }))
    }

    /// Runs `work` here and now, as a new task. Call it on the pool's thread.
    ///
    /// A finding unwinds out of it. Where that would abort the process, use [`job`](Self::job).
    #[track_caller]
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let site = Location::caller();
        self.resume(&mut self.0.start.clone(), || {
            Current::enter(Op::Plain, self, site);
            work()
        })
    }

    /// Wraps `work` as a task to hand to a pool, as in `rayon::spawn(fork.job(..))`. The task also
    /// comes after all that this thread has done so far.
    ///
    /// When a finding fails the checked test, the job returns early and the pool sees no panic.
    #[track_caller]
    pub fn job<F: FnOnce()>(&self, work: F) -> impl FnOnce() + use<F> {
        let (fork, mut task) = (self.clone(), self.0.start.sibling(Location::caller()));
        move || {
            let run = AssertUnwindSafe(|| fork.resume(&mut task, work));
            match std::panic::catch_unwind(run) {
                Err(payload) if !payload.is::<Stopped>() => std::panic::resume_unwind(payload),
                _ => {}
            }
        }
    }

    /// Wraps `future` as one task, whichever threads poll it and drop it. The task also comes
    /// after all that this thread has done so far.
    #[track_caller]
    pub fn future<F: IntoFuture>(&self, future: F) -> Forked<F::IntoFuture> {
        let (future, site) = (future.into_future(), Location::caller());
        Forked::new(self.clone(), self.0.start.sibling(site), future)
    }

    /// Orders all that the tasks have done before this thread. Call it after the real wait.
    ///
    /// It waits for a closure or a poll that another thread is in the middle of, since a task may
    /// signal its end before it returns. It does not wait for tasks to start, or for futures to
    /// complete.
    #[inline]
    #[track_caller]
    pub fn join(&self) {
        let (mut thread, here) = (super::enter(), host());
        let begun = self.0.state.lock().begun;
        loop {
            let state = self.0.state.lock();
            let is_awaited = |&(number, worker): &(u64, u64)| number < begun && worker != here;
            if !state.running.iter().any(is_awaited) {
                thread.own().clock.learn(&state.done);
                break;
            }
            drop(state);
            thread.step(Op::Yield, 0, Some(Location::caller()));
            std::thread::sleep(Duration::from_micros(50));
        }
        thread.abandon_wait();
    }

    /// Runs `work` as the next part of `task`.
    pub(super) fn resume<R>(&self, task: &mut Task, work: impl FnOnce() -> R) -> R {
        let running = self.begin(task);
        let (mut work, mut result) = (Some(work), None);
        running
            .task
            .run(&mut || result = work.take().map(|it| it()));
        result.expect("it ran")
    }

    #[inline]
    fn begin<'a>(&'a self, task: &'a mut Task) -> Running<'a> {
        let mut state = self.0.state.lock();
        let number = state.begun;
        state.begun += 1;
        state.running.push((number, host()));
        Running {
            state: &self.0.state,
            task,
            number,
        }
    }
}

impl fmt::Debug for Fork {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fork").finish_non_exhaustive()
    }
}
