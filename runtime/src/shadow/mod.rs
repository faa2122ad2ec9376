//! A variable's history, and the fast path.

mod accesses;
mod atomic;
mod borrowed;
mod guarded;
mod set;
mod value;
mod variable;
mod word;

pub(crate) use accesses::SetCache;
pub(crate) use atomic::{AtomicCache, AtomicShadow, Primitive};
pub(crate) use borrowed::Borrowed;
pub(crate) use guarded::Guarded;
pub(crate) use value::Value;
pub(crate) use variable::{Access, Extension, Heat, Shadow, Sweep};
pub(crate) use word::Word;
