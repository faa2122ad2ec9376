//! What a survey says, and its form in the file: a JSON array on each line.

use super::{Mutant, Position};
use nojson::{DisplayJson, Json, RawJson, RawJsonValue};
use std::fmt;
use std::str::FromStr;

const VERSION: u64 = 1;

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
    const ALL: [Self; 7] = [
        Self::Reached,
        Self::ManyThreads,
        Self::SeqCst,
        Self::CoversPlain,
        Self::CoversAtomic,
        Self::Communicates,
        Self::AlsoHeld,
    ];
}

/// One line of a survey.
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
        let other = self.other.as_ref().map(Position::to_string);
        let (mutant, fact) = (self.mutant.to_string(), self.fact as usize);
        let fields: [&dyn DisplayJson; _] = [&VERSION, &mutant, &fact, &other];
        write!(f, "{}", Json(fields))
    }
}

impl FromStr for Record {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let refuse = || {
            format!(
                "{line:?} is not a survey record of version {VERSION}; use the same versions of \
                 racewatch and cargo-racewatch"
            )
        };
        let Ok((VERSION, mutant, fact, other)) = fields(line) else {
            return Err(refuse());
        };
        Ok(Self {
            mutant: mutant.parse()?,
            fact: *Fact::ALL.get(fact).ok_or_else(refuse)?,
            other: other.map(|other| other.parse()).transpose()?,
        })
    }
}

fn fields(line: &str) -> Result<(u64, String, usize, Option<String>), nojson::JsonParseError> {
    let json = RawJson::parse(line)?;
    let [version, mutant, fact, other]: [RawJsonValue; _] = json.value().try_into()?;
    Ok((
        version.try_into()?,
        mutant.try_into()?,
        fact.try_into()?,
        other.try_into()?,
    ))
}
