//! Running code as an execution: [`check`], [`Checker`], and what the attributes expand to.

mod environment;
pub(crate) mod harness;
mod once;
mod outcome;
mod series;

pub(crate) use once::record_panic;
pub use outcome::Outcome;

use crate::execution::Settings;
use crate::order::Time;
use crate::report::{self, Kind};
use crate::schedule::{Limits, Plan, Quota, Stage};
use crate::watch::{self, Check};
use std::sync::Arc;
use std::time::Duration;

/// Runs `body` as one execution, and returns its result.
///
/// It runs once and freely, whatever the environment asks for. To repeat a body under schedules,
/// or for each state of an [`info`](crate::info), use a [`Checker`] or an attribute.
///
/// # Panics
/// At the first finding, whichever thread meets it, after printing its report. A panic of `body`
/// itself goes on as it is.
///
/// ```
/// use racewatch::{Shared, thread};
///
/// let total = racewatch::check(|| {
///     let total = Shared::new(0);
///     thread::scope(|scope| {
///         scope.spawn(|| total.set(1));
///     });
///     total.get()
/// });
/// assert_eq!(total, 1);
/// ```
#[track_caller]
pub fn check<R>(body: impl FnOnce() -> R) -> R {
    let stage = Arc::<Stage>::default();
    let settings = Settings {
        loud: true,
        stage: Some(stage.clone()),
        ..Settings::default()
    };
    let run = once::run(settings, None, &|_| (), body);
    stage.close();
    run.outcome.enforce();
    if run.saw_nothing {
        once::warn_of_blindness();
    }
    for spot in stage.blind_spots() {
        report::warn(&format!(
            "{spot}: `check` runs its body once, and a `Checker` repeats it"
        ));
    }
    run.value.expect("a body that gave no value has failed")
}

/// Runs code with options, and returns the findings as values. It prints none of them.
///
/// The options of `#[racewatch::test]` and `#[racewatch::main]` are these methods.
///
/// ```
/// use racewatch::{Checker, Kind, sync::Mutex};
///
/// let outcome = Checker::new().run(|| {
///     let lock = Mutex::new(());
///     let _first = lock.lock();
///     let _second = lock.lock();
/// });
/// assert_eq!(outcome.findings()[0].kind(), Kind::Deadlock);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a checker does nothing until it is run"]
pub struct Checker {
    quota: Option<Quota>,
    limits: Limits,
    first: Option<Plan>,
    seed: Option<u64>,
    lock_order: Option<Check>,
    lost_updates: Option<Check>,
    timeout: Option<Duration>,
    keep_going: bool,
    expected: Option<Kind>,
    ticks_per_slot: Option<Time>,
}

impl Checker {
    /// A checker with the default settings, under which there are no false reports.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn within(quota: Quota, limits: Limits) -> Self {
        Self {
            quota: Some(quota),
            limits,
            ..Self::default()
        }
    }

    /// Runs the body `count` times, one thread at a time, under a seeded scheduler. It stops at the
    /// first failure, whose report has a token that repeats it. `RACEWATCH_SCHEDULES` overrides this.
    ///
    /// # Panics
    /// If `count` is 0.
    #[track_caller]
    pub fn schedules(mut self, count: usize) -> Self {
        assert!(count > 0, "`schedules` must be at least 1");
        self.quota = Some(Quota::Exactly(count));
        self
    }

    /// Makes the first schedule repeat a finding's, as `RACEWATCH_SEED` does.
    #[doc(hidden)]
    pub fn repeat(mut self, token: &str) -> Self {
        self.first = Some(token.parse().expect("it is a finding's seed"));
        self
    }

    /// Fixes the seed from which the schedules are drawn, which is otherwise random. Without
    /// [`schedules`](Self::schedules) it runs one.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Reports locking that did not hang this time but could.
    #[inline]
    pub fn lock_order(mut self) -> Self {
        self.lock_order = Some(watch::lock_order);
        self
    }

    /// Reports a write that overwrites another thread's on the strength of an older read.
    #[inline]
    pub fn lost_updates(mut self) -> Self {
        self.lost_updates = Some(watch::lost_updates);
        self
    }

    /// Fails an execution that takes longer than `limit`, showing where each thread last was.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Goes on after a race, to report each distinct pair of lines once, with a count.
    pub fn keep_going(mut self) -> Self {
        self.keep_going = true;
        self
    }

    /// Makes this a negative control, which passes only if a finding of `kind` is made.
    pub fn expect(mut self, kind: Kind) -> Self {
        self.expected = Some(kind);
        self
    }

    /// Makes threads' clocks overflow after `ticks` releases, and has them take at once the
    /// shortcuts that only long runs earn, so that a test can reach all that.
    #[doc(hidden)]
    pub fn overflow_after(mut self, ticks: Time) -> Self {
        self.ticks_per_slot = Some(ticks.max(1));
        self
    }

    /// Runs `body`. If it panics, that is a finding of kind [`Kind::Panic`].
    ///
    /// # Panics
    /// If `RACEWATCH_SCHEDULES` or `RACEWATCH_SEED` holds something that it cannot read.
    #[track_caller]
    pub fn run<R>(&self, body: impl FnMut() -> R) -> Outcome {
        self.run_with(Settings::default(), &|_| (), body)
    }
}
