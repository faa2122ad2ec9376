//! A checker's executions: one for each state of an `info`, under each schedule.

use super::environment::{self, Seed};
use super::once::{self, Observer, Run};
use super::{Checker, Outcome};
use crate::execution::{Settings, Watcher};
use crate::report::{self, Kind};
use crate::schedule::{Explorer, Quota, Stage};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

impl Checker {
    /// The schedules that the options and the environment ask for, if any.
    #[track_caller]
    fn explorer(&self) -> Option<Explorer> {
        let asked = environment::schedules().map(Quota::Exactly).or(self.quota);
        let (seed, first) = match environment::seed() {
            Some(Seed::Number(seed)) => (Some(seed), None),
            Some(Seed::Token(plan)) => (self.seed, Some(plan)),
            None => (self.seed, None),
        };
        let first = self.first.clone().or(first);
        let quota = asked.or((seed.is_some() || first.is_some()).then_some(Quota::Exactly(1)))?;
        let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        Some(Explorer::new(seed, first, quota, self.limits))
    }

    fn watchers(&self) -> Vec<Arc<dyn Watcher>> {
        let mut watchers = Vec::new();
        if let Some(check) = self.lock_order {
            watchers.push(check());
        }
        if let Some(check) = self.lost_updates {
            watchers.push(check());
        }
        watchers
    }

    /// `observer` is shown each execution before it starts.
    #[track_caller]
    pub(super) fn run_with<R>(
        &self,
        base: Settings,
        observer: Observer<'_>,
        mut body: impl FnMut() -> R,
    ) -> Outcome {
        self.run_series(base, observer, &mut || drop(body()))
    }

    #[track_caller]
    fn run_series(
        &self,
        base: Settings,
        observer: Observer<'_>,
        body: &mut dyn FnMut(),
    ) -> Outcome {
        let mut explorer = self.explorer();
        if cfg!(panic = "abort") && explorer.is_some() {
            once::report_panics_before_aborting();
        }
        let mut stage = Arc::<Stage>::default();
        let (mut total, mut is_blind) = (None::<Outcome>, true);
        let mut blind_spots = Vec::new();
        loop {
            let mut execute = |scheduler| {
                let settings = Settings {
                    keep_going: self.keep_going,
                    ticks_per_slot: self.ticks_per_slot,
                    // An expected finding is no news, and a count is not known before the end.
                    loud: base.loud && self.expected.is_none() && !self.keep_going,
                    watchers: self.watchers(),
                    scheduler,
                    stage: Some(stage.clone()),
                    ..base.clone()
                };
                once::run(settings, self.timeout, observer, &mut *body)
            };
            let Run {
                outcome,
                saw_nothing,
                ..
            } = match &mut explorer {
                Some(explorer) => explorer.schedule(|scheduler| execute(Some(scheduler))),
                None => execute(None),
            };
            is_blind &= saw_nothing;
            let is_fatal = |kind| {
                !self.keep_going || matches!(kind, Kind::Deadlock | Kind::Timeout | Kind::Panic)
            };
            let has_failed = outcome.findings.iter().any(|it| is_fatal(it.kind));
            match &mut total {
                Some(total) => total.absorb(outcome),
                None => total = Some(outcome),
            }
            let next = stage.close();
            if has_failed {
                break;
            } else if next.is_none() {
                // One schedule's blind spot may be covered by another.
                let spots = stage.blind_spots();
                match explorer.as_ref().is_none_or(Explorer::is_at_first) {
                    true => blind_spots = spots,
                    false => blind_spots.retain(|it| spots.contains(it)),
                }
                if !explorer.as_mut().is_some_and(Explorer::advance) {
                    break;
                }
            }
            stage = Arc::new(next.unwrap_or_default());
        }
        // Schedules need no access to find a deadlock or a failed assertion.
        let has_seen_conflicts = explorer.is_some_and(|it| it.has_seen_conflicts());
        if is_blind && !has_seen_conflicts && !self.limits.is_closed_world {
            once::warn_of_blindness();
        }
        blind_spots.iter().for_each(|it| report::warn(it));
        let mut outcome = total.expect("the body has run");
        outcome.expected = self.expected;
        outcome
    }
}
