//! One execution, from its start to its outcome.

use super::Outcome;
use crate::execution::{Current, Execution, GRACE, Root, Settings, Stopped};
use crate::report::{self, Finding, Kind};
use crate::schedule::{Bystander, Pause};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Is shown an execution before it starts.
pub(super) type Observer<'a> = &'a dyn Fn(&Arc<Execution>);

pub(super) struct Run<R> {
    /// Absent if the body unwound.
    pub value: Option<R>,
    pub outcome: Outcome,
    /// Whether it ran to its end with several threads, but no tracked access.
    pub saw_nothing: bool,
}

pub(super) fn run<R>(
    mut settings: Settings,
    timeout: Option<Duration>,
    observer: Observer<'_>,
    body: impl FnOnce() -> R,
) -> Run<R> {
    settings.keeps_steps = timeout.is_some();
    let execution = Execution::checked(settings);
    observer(&execution);
    let timer = timeout.map(|limit| start_timer(execution.clone(), limit));
    let (mut body, mut value) = (Some(body), None);
    let panic = run_as_root(&execution, &mut || value = body.take().map(|body| body()));
    drop(timer);
    execution.flush();
    let mut outcome = Outcome::of(&execution);
    let saw_nothing = outcome.is_clean() && execution.saw_nothing();
    outcome.panic = Mutex::new(panic);
    Run {
        value,
        outcome,
        saw_nothing,
    }
}

/// Tells the user that the running test [`saw_nothing`](Run::saw_nothing).
pub(super) fn warn_of_blindness() {
    let thread = std::thread::current();
    report::warn(&format!(
        "racewatch saw several threads but no tracked access{}; is `#[racewatch::track]` or \
         `use racewatch::std;` missing from the code under test?",
        thread
            .name()
            .map_or(String::new(), |name| format!(" in `{name}`"))
    ));
}

/// Returns the payload of the body's own panic, if that is what failed the execution.
#[inline(never)]
fn run_as_root(execution: &Arc<Execution>, body: &mut dyn FnMut()) -> Option<Box<dyn Any + Send>> {
    let entry = 0u8;
    let _root = Root::enter(execution, std::hint::black_box(&raw const entry));
    let payload = catch_unwind(AssertUnwindSafe(body)).err()?;
    record_panic(execution, &*payload).then_some(payload)
}

/// Makes a finding of a panic, unless that follows from an earlier one, and says whether it did.
pub(crate) fn record_panic(execution: &Execution, payload: &(dyn Any + Send)) -> bool {
    if payload.is::<Stopped>() || execution.stopped_for().is_some() {
        return false;
    }
    let message = payload.downcast_ref::<&str>().copied();
    let message = message.or(payload.downcast_ref::<String>().map(String::as_str));
    execution.record(Finding::new(
        Kind::Panic,
        message.unwrap_or("the body panicked"),
    ));
    true
}

/// Where panics abort, only a hook can still print the seed of the schedule that led to one.
pub(super) fn report_panics_before_aborting() {
    static HOOKED: std::sync::Once = std::sync::Once::new();
    HOOKED.call_once(|| {
        let earlier = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            earlier(panic);
            if let Some(thread) = Current::known().filter(|it| it.scheduler().is_some()) {
                record_panic(&thread.execution, panic.payload());
                print_findings(&thread.execution);
            }
        }));
    });
}

/// Times the execution out after `limit`, unless the result is dropped first.
fn start_timer(execution: Arc<Execution>, limit: Duration) -> Bystander {
    let keep_time = move |pause: Pause<'_>| {
        if pause(limit) {
            execution.time_out(limit);
            // The root is busy or blocked where it cannot be stopped, so nobody else will tell.
            if pause(GRACE) && !execution.settings.supervised {
                print_findings(&execution);
                if execution.settings.is_main {
                    std::process::exit(crate::execution::FAILED);
                }
            }
        }
    };
    Bystander::start("racewatch timer", Box::new(keep_time))
}

/// For an execution that may never come to its end.
fn print_findings(execution: &Execution) {
    for finding in execution.findings().as_slice() {
        report::print_uncaptured(finding);
    }
}
