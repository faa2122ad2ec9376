//! What was found, as data.

use super::Kind;
use std::panic::Location;
use std::sync::Arc;

/// A place in the user's source.
pub(crate) type Site = &'static Location<'static>;

/// What tells a site from others at no cost. One line may have several.
#[inline(always)]
pub(crate) fn address_of(site: Site) -> usize {
    site as *const _ as usize
}

/// Return addresses, innermost first, with the runtime's own frames still among them.
pub(crate) type Stack = Arc<[usize]>;

/// One fault. Its `Display` form is the whole report, without colour.
#[derive(Clone, Debug)]
pub struct Finding {
    pub(crate) kind: Kind,
    /// The first line, after `error[KIND]: `.
    pub(crate) headline: String,
    /// The variable's name, or else its type.
    pub(crate) variable: Option<String>,
    /// The places that the finding is about. The first is where it was met.
    pub(crate) places: Vec<Place>,
    /// Why it is a fault, and what would mend it.
    pub(crate) notes: Vec<Note>,
    /// How often it was met, under `keep_going`.
    pub(crate) count: u64,
    /// The value of `RACEWATCH_SEED` that repeats the schedule.
    pub(crate) seed: Option<String>,
    /// The schedule's last steps, oldest first.
    pub(crate) steps: Vec<Note>,
    /// The name of the test that met it.
    pub(crate) test: Option<String>,
}

impl std::error::Error for Finding {}

/// One operation that a finding cites.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub role: Role,
    /// What happened there, as in "write" or "waits for this mutex".
    pub action: String,
    pub site: Site,
    pub thread: Option<ThreadInfo>,
    /// Where the thread took each lock that it held, outermost first.
    pub locks: Vec<Site>,
    /// Exact, or absent.
    pub stack: Option<Stack>,
}

/// How a place is marked in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Part of the fault.
    Fault,
    /// Context, such as an allocation.
    Context,
}

/// A thread, as a report names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ThreadInfo {
    /// As in "thread 2" or "thread 2 'worker'".
    pub name: String,
    pub spawned_at: Option<Site>,
}

/// A sentence of explanation, with the places that it speaks of.
#[derive(Clone, Debug)]
pub(crate) struct Note {
    /// Whether it is advice (`help:`) and not a fact (`note:`).
    pub is_help: bool,
    pub text: String,
    /// Each place with its label, as in "stored with `Relaxed` here".
    pub sites: Vec<(Site, String)>,
}

impl Finding {
    pub(crate) fn new(kind: Kind, headline: impl Into<String>) -> Self {
        Self {
            kind,
            headline: headline.into(),
            variable: None,
            places: Vec::new(),
            notes: Vec::new(),
            count: 1,
            seed: None,
            steps: Vec::new(),
            test: None,
        }
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The report's first line, after `error[KIND]: `.
    pub fn headline(&self) -> &str {
        &self.headline
    }

    /// The variable's name, or else its type, if the finding is about one.
    pub fn variable(&self) -> Option<&str> {
        self.variable.as_deref()
    }

    /// The operations involved. The first is where the fault was met.
    pub fn locations(&self) -> impl Iterator<Item = &'static Location<'static>> {
        self.places.iter().map(|place| place.site)
    }

    /// How often it was met. Only under `keep_going` can that be more than once.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The value of `RACEWATCH_SEED` that repeats the schedule, if the run had one.
    pub fn seed(&self) -> Option<&str> {
        self.seed.as_deref()
    }
}

impl Place {
    /// Who did what, as in "thread 2: write".
    pub(super) fn label(&self) -> String {
        match &self.thread {
            Some(thread) => format!("{}: {}", thread.name, self.action),
            None => self.action.clone(),
        }
    }
}

impl Note {
    pub fn fact(text: impl Into<String>) -> Self {
        Self {
            is_help: false,
            text: text.into(),
            sites: Vec::new(),
        }
    }

    pub fn help(text: impl Into<String>) -> Self {
        Self {
            is_help: true,
            ..Self::fact(text)
        }
    }

    pub fn at(mut self, site: Site, label: impl Into<String>) -> Self {
        self.sites.push((site, label.into()));
        self
    }
}
