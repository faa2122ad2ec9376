//! What `#[racewatch::test]` and `#[racewatch::main]` call.

use super::{Checker, Outcome};
use crate::execution::{Execution, GRACE, Settings};
use crate::schedule::Acquaintance;
use std::process::{ExitCode, Termination};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};

/// Runs a test, and panics if it fails.
#[track_caller]
pub fn test<R: Termination + 'static>(checker: Checker, body: fn() -> R) {
    let outcome = supervise(checker, true, move || {
        let status = body().report();
        assert!(status == ExitCode::SUCCESS, "the test returned a failure");
    });
    outcome.enforce();
}

/// Runs `body` on a thread of its own, which has this one's name if it `is_named`. So a failed
/// test ends even if the body is blocked where racewatch cannot stop it.
pub(crate) fn supervise(
    checker: Checker,
    is_named: bool,
    body: impl FnMut() + Send + 'static,
) -> Outcome {
    let expected = checker.expected;
    let running = Arc::new(Mutex::new(None::<Arc<Execution>>));
    let (finish, finished) = mpsc::channel();
    let mut builder = std::thread::Builder::new();
    let test = std::thread::current().name().map(str::to_owned);
    if let Some(name) = test.clone().filter(|_| is_named) {
        builder = builder.name(name);
    }
    let shown = running.clone();
    let runner = builder.spawn(move || {
        let settings = Settings {
            test,
            loud: true,
            supervised: true,
            ..Settings::default()
        };
        let observer =
            |execution: &Arc<Execution>| *shown.lock().unwrap() = Some(execution.clone());
        let _ = finish.send(checker.run_with(settings, &observer, body));
    });
    let runner = runner.expect("the test's thread could not be started");
    let _bystander = Acquaintance::bystander();
    let outcome = loop {
        match finished.recv_timeout(GRACE / 8) {
            Ok(outcome) => break outcome,
            // The options were refused, say.
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(runner.join().expect_err("it sent nothing"))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        let execution = running.lock().unwrap().clone();
        // One with no finding was stopped only to end the threads that its schedule left.
        let is_stuck =
            |it: &Arc<Execution>| it.stopped_for() > Some(GRACE) && !it.findings().is_empty();
        if let Some(execution) = execution.filter(is_stuck) {
            execution.flush();
            let mut outcome = Outcome::of(&execution);
            outcome.expected = expected;
            return outcome;
        }
    };
    let _ = runner.join();
    outcome
}

/// Runs a program's `main`, and panics if it fails.
#[track_caller]
pub fn main<R: Termination>(checker: Checker, body: fn() -> R) -> ExitCode {
    let settings = Settings {
        loud: true,
        is_main: true,
        ..Settings::default()
    };
    let mut status = ExitCode::SUCCESS;
    let outcome = checker.run_with(settings, &|_| (), || {
        let this = body().report();
        if status == ExitCode::SUCCESS {
            status = this;
        }
    });
    outcome.enforce();
    status
}
