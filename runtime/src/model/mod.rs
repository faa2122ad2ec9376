//! What the `loom` package is built on, besides the mirrors. It is not part of the API.

mod crew;
mod history;
mod signal;

pub use crate::__compare_values as compare_values;
pub use crate::thread::{End, result_of_stopped};
pub use crew::Crew;
pub use history::{History, Loan};
pub use signal::Signal;

use crate::checker::{self, Checker, Outcome};
use crate::execution::{Current, Op};
use crate::schedule::{Limits, Quota};
use std::any::Any;
use std::time::Duration;

/// The bounds of a model's run.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The most schedules.
    pub schedules: Option<usize>,
    /// The time after which no schedule starts.
    pub time: Option<Duration>,
    /// The number of steps after which a schedule fails.
    pub steps: u64,
}

/// Runs `body` under schedules until new interleavings stop turning up, printing what it finds.
/// The threads of a schedule never overlap, even if one blocks out of sight.
pub fn run(bounds: Bounds, body: impl FnMut() + Send + 'static) -> Outcome {
    let Bounds {
        schedules,
        time,
        steps,
    } = bounds;
    let limits = Limits {
        is_closed_world: true,
        steps: Some(steps),
    };
    let checker = Checker::within(Quota::UntilStale { schedules, time }, limits);
    // loom's first thread has no name.
    checker::harness::supervise(checker, false, body)
}

/// Fails the execution with a panic that the running thread has caught. Says whether that is what
/// failed it, and not a consequence of an earlier failure.
pub fn fail(payload: &(dyn Any + Send)) -> bool {
    let thread = Current::enter_dropping(Op::Panic, std::ptr::null::<()>());
    checker::record_panic(&thread.execution, payload)
}

/// True one time in `odds`, as the schedule's seed decides. Outside a schedule it is false.
pub fn one_in(odds: u32) -> bool {
    Current::get().scheduler().is_some_and(|it| it.one_in(odds))
}
