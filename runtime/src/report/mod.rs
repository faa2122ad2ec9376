//! Findings, and how they are shown.

mod expression;
mod files;
mod finding;
mod json;
mod kind;
mod output;
mod plumbing;
mod render;
mod sarif;
mod source;
mod stack;
#[cfg(test)]
mod tests;
mod text;
mod value;
mod workspace;

pub(crate) use files::save;
pub use finding::Finding;
pub(crate) use finding::{Note, Place, Role, Site, Stack, ThreadInfo, address_of};
pub use kind::{Kind, ParseKindError};
pub(crate) use output::{print, print_uncaptured, warn};
pub(crate) use source::marked_line;
pub(crate) use stack::is_in_thread_local_destructor;
pub use text::inert;
pub(crate) use value::ToJson;
