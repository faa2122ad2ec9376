//! Executions and their threads: who they are, what they know, and how they stop.

mod bias;
mod context;
mod current;
mod dawdle;
mod explain;
mod held;
mod hooks;
mod lifecycle;
mod local;
mod nudge;
mod parker;
mod race;
mod slots;
mod spin;
mod stack;
mod state;
mod stop;
mod task;
mod thread;

pub(crate) use bias::{VARIABLES, keep_owner_out};
pub(crate) use context::spend;
pub(crate) use current::Current;
pub(crate) use explain::Gap;
pub use explain::untracked_sync;
pub(crate) use held::{Held, LockMode};
pub(crate) use hooks::{Event, Op, Scheduler, Step, Watcher};
pub(crate) use lifecycle::{Ending, Root, Spawn};
pub(crate) use local::{Shortcuts, shortcuts};
pub(crate) use parker::Token;
pub(crate) use race::{Class, Conflict, Conflicts, Label};
pub(crate) use spin::{Backoff, Spin, SpinGuard};
pub(crate) use state::{Execution, Settings, publish};
pub(crate) use stop::{FAILED, GRACE, Stopped, quit};
pub(crate) use task::{Task, host};
pub(crate) use thread::{Identity, Thread};
