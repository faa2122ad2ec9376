//! The kinds of finding, and their names.

use std::fmt;
use std::str::FromStr;

/// The kind of a [`Finding`](crate::Finding).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Two conflicting accesses, neither of which happens before the other.
    DataRace,
    /// An access to freed memory, a second free, or a free that is unordered with an access.
    UseAfterFree,
    /// Threads that wait for each other, or for a wake-up that cannot come.
    Deadlock,
    /// Locks taken in a way that could deadlock under other timing.
    LockOrder,
    /// A write that overwrites another thread's write without having seen it.
    LostUpdate,
    /// A conflict with a thread that racewatch did not start.
    UntrackedThread,
    /// An execution that outlasted its time limit.
    Timeout,
    /// A panic of the checked code.
    Panic,
}

impl Kind {
    const ALL: [Self; 8] = [
        Self::DataRace,
        Self::UseAfterFree,
        Self::Deadlock,
        Self::LockOrder,
        Self::LostUpdate,
        Self::UntrackedThread,
        Self::Timeout,
        Self::Panic,
    ];

    /// The name in reports and in `expect = "..."`, such as `data-race`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::DataRace => "data-race",
            Self::UseAfterFree => "use-after-free",
            Self::Deadlock => "deadlock",
            Self::LockOrder => "lock-order",
            Self::LostUpdate => "lost-update",
            Self::UntrackedThread => "untracked-thread",
            Self::Timeout => "timeout",
            Self::Panic => "panic",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kind {
    type Err = ParseKindError;

    #[inline]
    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let found = Self::ALL.into_iter().find(|kind| kind.name() == name);
        found.ok_or_else(|| ParseKindError(name.to_owned()))
    }
}

/// A name that no [`Kind`] has. Its message lists the kinds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseKindError(String);

impl fmt::Display for ParseKindError {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = Kind::ALL.map(Kind::name).join(", ");
        write!(f, "unknown kind {:?}: the kinds are {kinds}", self.0)
    }
}

impl std::error::Error for ParseKindError {}
