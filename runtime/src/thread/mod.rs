//! Tracked mirrors of [`std::thread`].

mod handle;
mod park;
mod scope;
mod spawn;

#[doc(hidden)]
pub use handle::{End, result_of_stopped};
pub use handle::{JoinHandle, ScopedJoinHandle};
pub use park::{Thread, current, park, park_timeout};
pub use scope::{Scope, scope};
pub use spawn::{Builder, spawn};
pub use std::thread::{AccessError, LocalKey, Result, ThreadId, available_parallelism, panicking};

use crate::execution::{Current, Op};
use crate::schedule::{Target, Wait};
use std::panic::Location;
use std::time::Duration;

/// A tracked [`std::thread::sleep`]. It orders nothing.
#[track_caller]
pub fn sleep(duration: Duration) {
    let site = Location::caller();
    let mut thread = Current::enter(Op::Sleep, std::ptr::null::<()>(), site);
    let wait = Wait::until(Target::Sleep, site, thread.deadline(duration));
    while thread.interruption(&wait).is_none() {
        thread.doze(&wait);
    }
    thread.abandon_wait();
}

/// A tracked [`std::thread::yield_now`]. It orders nothing.
#[inline]
#[track_caller]
pub fn yield_now() {
    let thread = Current::enter(Op::Yield, std::ptr::null::<()>(), Location::caller());
    if thread.scheduler().is_none() {
        std::thread::yield_now();
    }
}
