//! Running a model.

use crate::iteration::{Iteration, Model};
use racewatch::Kind;
use racewatch::model::Bounds;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const DEFAULT_BRANCHES: usize = 1_000;
/// A spin loop goes round more often here than under loom, so a branch is worth many steps.
const STEPS_PER_BRANCH: u64 = 1_000;

/// The options of a model. [`new`](Self::new) reads them from the `LOOM_*` variables.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder {
    /// Has no effect: there is no limit on threads.
    pub max_threads: usize,
    /// A schedule fails after 1,000 steps for each of these, and never before a million.
    /// `LOOM_MAX_BRANCHES`.
    pub max_branches: usize,
    /// The most schedules to run. `LOOM_MAX_PERMUTATIONS`.
    pub max_permutations: Option<usize>,
    /// The time after which no schedule starts. `LOOM_MAX_DURATION`, in seconds.
    pub max_duration: Option<Duration>,
    /// Has no effect: a schedule may have any number of preemptions. `LOOM_MAX_PREEMPTIONS`.
    pub preemption_bound: Option<usize>,
    /// Has no effect: a report's seed repeats a failure. `LOOM_CHECKPOINT_FILE`.
    pub checkpoint_file: Option<PathBuf>,
    /// Has no effect. `LOOM_CHECKPOINT_INTERVAL`.
    pub checkpoint_interval: usize,
    /// Has no effect: every part of a model is explored.
    pub expect_explicit_explore: bool,
    /// Has no effect: reports always have locations. `LOOM_LOCATION`.
    pub location: bool,
    /// Whether to print how many schedules were run. `LOOM_LOG`.
    pub log: bool,
}

#[track_caller]
fn number<T: FromStr>(name: &str) -> Option<T> {
    let value = std::env::var_os(name)?;
    let number = value.to_str().and_then(|text| text.parse().ok());
    assert!(number.is_some(), "{name}={value:?} is not a whole number");
    number
}

impl Builder {
    /// The defaults, or what the environment asks for.
    ///
    /// # Panics
    /// If a variable that takes a number holds something else.
    #[track_caller]
    pub fn new() -> Self {
        Self {
            max_threads: crate::MAX_THREADS,
            max_branches: number("LOOM_MAX_BRANCHES").unwrap_or(DEFAULT_BRANCHES),
            max_permutations: number("LOOM_MAX_PERMUTATIONS"),
            max_duration: number("LOOM_MAX_DURATION").map(Duration::from_secs),
            preemption_bound: number("LOOM_MAX_PREEMPTIONS"),
            checkpoint_file: std::env::var_os("LOOM_CHECKPOINT_FILE").map(PathBuf::from),
            checkpoint_interval: number("LOOM_CHECKPOINT_INTERVAL").unwrap_or(20_000),
            expect_explicit_explore: false,
            location: std::env::var_os("LOOM_LOCATION").is_some(),
            log: std::env::var_os("LOOM_LOG").is_some(),
        }
    }

    /// Sets the field of this name, which has no effect.
    pub fn checkpoint_file(&mut self, file: &str) -> &mut Self {
        self.checkpoint_file = Some(file.into());
        self
    }

    /// As [`model`], with these options.
    #[track_caller]
    pub fn check<F>(&self, body: F)
    where
        F: Fn() + Sync + Send + 'static,
    {
        let branches = self.max_branches.max(DEFAULT_BRANCHES) as u64;
        let bounds = Bounds {
            schedules: self.max_permutations,
            time: self.max_duration,
            steps: branches.saturating_mul(STEPS_PER_BRANCH),
        };
        let model = Arc::<Model>::default();
        let theirs = model.clone();
        let outcome = racewatch::model::run(bounds, move || Iteration::run(&body, &theirs));
        model.crew.dismiss();
        if self.log {
            eprintln!("schedules run: {}", model.iterations.load(Relaxed));
        }
        let Some(finding) = outcome.findings().first() else {
            return;
        };
        let payload = model.failure.lock().unwrap().take();
        // A test may expect a panic that has loom's own words in it.
        let words = match (finding.kind(), payload) {
            (Kind::Panic, Some(payload)) => std::panic::resume_unwind(payload),
            (Kind::DataRace, _) => " (Causality violation)",
            (Kind::Timeout, _) => " (Model exceeded maximum number of branches)",
            _ => "",
        };
        panic!("error[{}]: {}{words}", finding.kind(), finding.headline());
    }
}

impl Default for Builder {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

/// Runs `body` under seeded schedules, until new interleavings stop turning up. With
/// `RACEWATCH_SCHEDULES` set, it runs that many.
///
/// # Panics
/// At the first race, deadlock, leak or panic of any thread, after printing a report whose seed
/// repeats it.
#[track_caller]
pub fn model<F>(body: F)
where
    F: Fn() + Sync + Send + 'static,
{
    Builder::new().check(body);
}
