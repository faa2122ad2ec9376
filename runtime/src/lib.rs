//! A data race detector for Rust tests, on the stable toolchain.
//!
//! racewatch decides from happens-before alone, so a race is reported even when the run's timing
//! hid its effect. The first race fails the test, with both stacks and the reason.
//!
//! - [`check`] and [`Checker`] run a closure as one *execution*; the attributes `test` and `main`
//!   do so for a function.
//! - [`cell`], [`hint`], [`sync`] and [`thread`] mirror std's, and are what the attribute `track`
//!   and `use racewatch::std;` swap in.
//! - [`Shared`] and [`Heap`] are safe variables to race on.
//! - [`Checker::schedules`], and [`effect`] with [`info`], reach interleavings that one run misses.

pub mod cell;
mod checker;
pub mod edge;
mod env;
mod execution;
mod facade;
mod follow;
mod hash;
mod heap;
pub mod hint;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod order;
#[cfg(feature = "parking_lot")]
pub mod parking_lot;
mod report;
mod schedule;
mod shadow;
mod shared;
pub mod sync;
pub mod thread;
mod watch;
mod zeroed;

pub use checker::{Checker, Outcome, check};
pub use facade::{alloc, core, std};
pub use heap::Heap;
#[cfg(feature = "macros")]
pub use racewatch_macros::{main, test, track};
pub use report::{Finding, Kind, ParseKindError};
pub use schedule::{effect, info};
pub use shared::Shared;
#[doc(hidden)]
pub use watch::mutation;

/// What the attributes expand to. It is not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::checker::harness::{main, test};
    pub use crate::follow::support as follow;
    #[cfg(feature = "macros")]
    pub use racewatch_macros::track_expansion;
}
