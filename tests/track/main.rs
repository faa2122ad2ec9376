//! What the attributes make of ordinary code. It must compile without a warning.

#![deny(warnings)]
// The code under test is written in every way that people write it, and races on purpose.
#![allow(clippy::all, clippy::undocumented_unsafe_blocks)]

mod alias;
mod arcs;
mod boxes;
mod bulk;
mod cells;
mod entries;
mod frees;
mod globs;
mod guards;
mod imports;
mod linked;
mod pointers;
mod ranges;
mod reuse;
mod runs;
mod safe_cells;
mod sight;
mod statics;
mod syntax;
mod twins;
