//! The detection algorithm: vector clocks, what each operation does to them, and what a race is.
//!
//! Everything here is pure. The live detector, the trace checker and the loom package share it.
#![forbid(unsafe_code)]

mod access;
mod clock;
mod edges;
mod news;

pub use access::AccessKind;
pub use clock::{Clock, Epoch, Slot, Time};
pub use edges::{SyncClock, ThreadClock, acquires, releases};
