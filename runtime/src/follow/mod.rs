//! The run-time side of `#[racewatch::track]`: checks of accesses through raw pointers.
//!
//! Generated code asks a [`probe`] what type a place has, works out the [`part`] of memory that
//! it covers, and has that checked. A cell that is only ever used whole keeps its history inside
//! it. All other histories are kept by address, in [`memory`].

mod arc;
mod at;
mod element;
mod frees;
mod gate;
mod home;
mod memory;
mod operands;
mod owners;
mod part;
mod probe;
mod shortcut;

pub(crate) use at::name_given_to;
pub(crate) use home::{Home, Housed};
pub(crate) use probe::Opaque;

/// What generated code calls.
pub mod support {
    pub use super::arc::BorrowStd;
    pub use super::at::{At, Notice};
    pub use super::element::pair;
    pub use super::frees::*;
    pub use super::home::{Home, lend, lend_raw};
    pub use super::memory::Range;
    pub use super::memory::lives::Lender;
    pub use super::operands::{Count, Index, after, before};
    pub use super::owners::*;
    pub use super::part::Part;
    pub use super::probe::{Raw, Safe, kind_of, probe};
    pub use crate::cell::{LocalCell, LocalRefCell};
    pub use crate::watch::Parts;
    pub use std::hint::cold_path;
    pub use std::sync::Arc as StdArc;
}
