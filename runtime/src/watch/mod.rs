//! The optional checks, and mutation: what watches an execution's accesses and locks.
//!
//! The checks' functions are all `#[inline]`, so that only a crate that asks for one compiles it.

mod lock_order;
mod lost_updates;
pub mod mutation;
mod parts;

pub use parts::Parts;

use crate::execution::Watcher;
use std::sync::Arc;

/// Makes the watcher of one execution.
pub(crate) type Check = fn() -> Arc<dyn Watcher>;

#[inline]
pub(crate) fn lock_order() -> Arc<dyn Watcher> {
    Arc::new(lock_order::LockOrder::default())
}

#[inline]
pub(crate) fn lost_updates() -> Arc<dyn Watcher> {
    Arc::new(lost_updates::LostUpdates::default())
}
