//! Seeded schedules, lost wake-ups, and `effect` with `info`.

mod effect;
mod environment;
mod finds;
mod loops;
#[path = "../support/outcomes.rs"]
mod outcomes;
mod outside;
mod replay;
mod spinning;
mod strangers;
#[path = "../support/mod.rs"]
mod support;
mod time;
mod wake_ups;

use outcomes::assert_clean;
use racewatch::{Checker, Finding, Kind, Outcome, thread};

/// A checker with a fixed seed, so that a verdict is the same in every run.
fn schedules(count: usize) -> Checker {
    Checker::new().schedules(count).seed(1)
}

/// Runs the two closures on two new threads.
fn both(first: impl FnOnce() + Send, second: impl FnOnce() + Send) {
    thread::scope(|scope| {
        scope.spawn(first);
        scope.spawn(second);
    });
}

/// The outcome's one finding, which must be of this `kind`.
#[track_caller]
fn found(kind: Kind, outcome: Outcome) -> Finding {
    outcomes::only(&outcome, kind).clone()
}

#[track_caller]
fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
