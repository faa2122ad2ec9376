//! Applying an effect at each state of another thread.
//!
//! An `effect` and an `info` of one name meet in four phases: the info is held, the effect's
//! closure runs, the info's closure runs, and both go on. No phase touches a clock.
//!
//! What only they call is `#[inline]`, so that only a crate that uses them compiles it.

mod meeting;
mod stage;

pub(crate) use stage::Stage;

use crate::execution::{Current, Op};
use crate::report::Site;
use std::fmt::Debug;
use std::panic::Location;
use std::sync::Arc;

/// Begins a handshake, if the thread is in a checked execution.
fn enter(site: Site) -> Option<(Current, Arc<Stage>)> {
    let stage = Current::known()?.execution.settings.stage.clone()?;
    Some((Current::enter(Op::Handshake, &*stage, site), stage))
}

/// Runs `action` while another thread is held at an [`info`] of this `name`, in a state that has
/// not been tried. This returns once that info's closure has run too.
///
/// A [`Checker`](crate::Checker) or an attribute repeats its body until no new state turns up, and
/// a report names the state. If no such info comes, `action` runs all the same. The handshake
/// orders nothing. Outside an execution this only calls `action`.
///
/// ```
/// use racewatch::sync::atomic::{AtomicBool, Ordering::SeqCst};
/// use racewatch::{Checker, effect, info, thread};
///
/// let outcome = Checker::new().run(|| {
///     let stop = AtomicBool::new(false);
///     thread::scope(|scope| {
///         scope.spawn(|| effect("stop", || stop.store(true, SeqCst)));
///         for state in ["reading", "writing"] {
///             if info("stop", state, || stop.load(SeqCst)) {
///                 assert_ne!(state, "writing", "stopped with half a record written");
///                 break;
///             }
///         }
///     });
/// });
/// assert!(outcome.to_string().contains(r#"the effect `stop` ran at state "writing""#));
/// ```
#[track_caller]
pub fn effect<R>(name: &str, action: impl FnOnce() -> R) -> R {
    let site = Location::caller();
    let met = enter(site).and_then(|(mut thread, stage)| stage.effect(&mut thread, name, site));
    let result = action();
    met.inspect(|part| part.finish_effect(site));
    result
}

/// Marks a point at which an [`effect`] of this `name` may be applied, and then runs `action`.
///
/// States are told apart by their `Debug` text. One that has not been tried waits a bounded time
/// for the effect; any other passes straight through.
#[track_caller]
pub fn info<R>(name: &str, state: impl Debug, action: impl FnOnce() -> R) -> R {
    let site = Location::caller();
    let _met = enter(site)
        .and_then(|(mut thread, stage)| stage.info(&mut thread, name, format!("{state:?}"), site));
    action()
}
