//! What a survey says, and its form in the file: a JSON array on each line.

use super::{Mutant, Position};
use crate::report::ToJson;
use std::fmt;

/// The first field of each line.
pub const VERSION: u64 = 1;

/// Something that happened where a mutant would apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fact {
    /// A thread came there.
    Reached,
    /// So did a second thread of the same execution.
    ManyThreads,
    /// The operation was `SeqCst`.
    SeqCst,
    /// A plain access was made under the lock.
    CoversPlain,
    /// An atomic access was made under the lock.
    CoversAtomic,
    /// Two threads' conflicting accesses had no other lock in common; or one thread loaded what
    /// another had stored.
    Communicates,
    /// Two threads' conflicting accesses also had in common the lock of [`Record::other`].
    AlsoHeld,
}

impl Fact {
    /// Each fact is written as its index here.
    pub const ALL: [Self; 7] = [
        Self::Reached,
        Self::ManyThreads,
        Self::SeqCst,
        Self::CoversPlain,
        Self::CoversAtomic,
        Self::Communicates,
        Self::AlsoHeld,
    ];
}

/// One line of a survey: [`VERSION`], and then these fields.
#[derive(Debug)]
pub struct Record {
    /// What it is about.
    pub mutant: Mutant,
    /// What it says.
    pub fact: Fact,
    /// The site that the fact cites, if it does.
    pub other: Option<Position>,
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mutant = self.mutant.to_string().to_json().0;
        let other = self.other.as_ref().map(Position::to_string).to_json().0;
        write!(f, "[{VERSION},{mutant},{},{other}]", self.fact as usize)
    }
}
