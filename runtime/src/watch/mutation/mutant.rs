//! Mutants, their names, and what they do.

use super::Position;
use crate::execution::{Current, Event, Op, Step, Watcher};
use crate::report::Finding;
use std::fmt;
use std::str::FromStr;
use std::sync::atomic::Ordering::Relaxed;

/// A way to weaken synchronisation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Operator {
    /// A lock that is taken while another is held does nothing.
    HalfLock,
    /// A lock does nothing.
    NoLock,
    /// An atomic operation's orderings become `Relaxed`.
    Relax,
    /// A fence is dropped.
    NoFence,
}

impl Operator {
    /// Every operator.
    pub const ALL: [Self; 4] = [Self::HalfLock, Self::NoLock, Self::Relax, Self::NoFence];

    /// Its name on the command line and in a mutant's.
    pub const fn name(self) -> &'static str {
        match self {
            Self::HalfLock => "halflock",
            Self::NoLock => "nolock",
            Self::Relax => "relax",
            Self::NoFence => "nofence",
        }
    }

    /// Whether it would change `op`, which `thread` is about to do.
    pub(super) fn weakens(self, op: Op, thread: &mut Current) -> bool {
        match (self, op) {
            (Self::HalfLock, Op::Lock(_) | Op::TryLock(_)) => {
                thread.held().iter().any(|held| !held.silent)
            }
            (Self::NoLock, Op::Lock(_) | Op::TryLock(_)) | (Self::NoFence, Op::Fence(_)) => true,
            (Self::Relax, Op::Load(order) | Op::Store(order)) => order != Relaxed,
            (Self::Relax, Op::Modify(success, failure)) => success != Relaxed || failure != Relaxed,
            _ => false,
        }
    }
}

impl FromStr for Operator {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|it| it.name() == name);
        found.ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            format!("unknown operator {name:?}: the operators are {names}")
        })
    }
}

/// An operator at a site, as in `halflock:src/bank.rs:15:32`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mutant {
    /// Where.
    pub position: Position,
    /// What.
    pub operator: Operator,
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.operator.name(), self.position)
    }
}

impl FromStr for Mutant {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refuse = || format!("{text:?} is not OPERATOR:FILE:LINE[:COLUMN]");
        let (operator, position) = text.split_once(':').ok_or_else(refuse)?;
        Ok(Self {
            operator: operator.parse()?,
            position: position.parse()?,
        })
    }
}

impl Watcher for Mutant {
    fn mutes(&self, thread: &mut Current, step: &Step) -> bool {
        match step.site {
            Some(site) => self.position.is(site) && self.operator.weakens(step.op, thread),
            None => false,
        }
    }

    fn observe(&self, _: &mut Current, _: Event<'_>) -> Option<Finding> {
        None
    }
}
