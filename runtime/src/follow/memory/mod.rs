//! Histories that are kept by address.
//!
//! Memory is freed and reused without notice, so an address alone does not name a variable.
//! Wherever tracked code makes a raw pointer, it leaves a *claim* on the memory, and the history
//! there starts afresh unless a claim shows that it is the same variable. A conflict is reported
//! only where a claim vouches for the memory, and a use after free only of a block in quarantine.

mod access;
mod arena;
pub(super) mod cells;
mod claims;
mod granules;
mod levels;
pub(super) mod lives;
mod plane;
mod quarantine;
mod quick;
mod range;
mod recent;
mod runs;
mod sighting;
mod sorts;
mod states;
mod verdict;

pub(super) use access::check;
pub(super) use quarantine::Block;
pub(super) use quick::{is_repeat, is_repeat_of, passes};
pub use range::Range;
pub(super) use recent::has_held;
pub(super) use states::is_freed;
