//! From two unordered accesses to a finding.

use super::thread::Origin;
use super::{Current, Identity, slots};
use crate::order::AccessKind;
use crate::report::{Finding, Kind, Note, Site};
use crate::shadow::{Access, Word};
use smallvec::SmallVec;
use std::sync::Arc;

/// What a report calls a variable.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    pub name: Option<&'static str>,
    pub type_name: fn() -> &'static str,
    pub class: Class,
}

/// How a variable is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Through a cell or a raw pointer.
    Cell,
    /// It is a `Shared` or a `Heap`.
    Shared,
    /// Through a lock's guard.
    Guarded,
    Atomic,
}

impl Label {
    /// A variable that is known by its type `T` alone.
    pub const fn of<T: ?Sized>(class: Class) -> Self {
        Self {
            name: None,
            type_name: std::any::type_name::<T>,
            class,
        }
    }

    /// The name, or else the type without its modules.
    pub fn text(&self) -> String {
        if let Some(name) = self.name {
            return name.to_owned();
        }
        let pieces = (self.type_name)().split_inclusive(|c: char| "<>[](),;& ".contains(c));
        let last_segments = pieces.filter_map(|piece| piece.rsplit("::").next());
        last_segments.collect()
    }

    /// The variable in a sentence.
    pub fn phrase(&self) -> String {
        match (self.name, self.class) {
            (Some(name), _) => format!("`{name}`"),
            (None, Class::Guarded) => format!("the value in a `{}`", self.text()),
            (None, _) => format!("a value of type `{}`", self.text()),
        }
    }
}

/// An earlier access that conflicts with the current one, and does not happen before it.
#[derive(Clone, Copy)]
pub(crate) struct Conflict {
    pub word: Word,
    pub kind: AccessKind,
}

pub(crate) type Conflicts = SmallVec<[Conflict; 2]>;

impl Current {
    /// Reports that `access` races with each of `conflicts`. Unwinds unless the thread must go on.
    #[cold]
    pub fn race(&mut self, conflicts: &[Conflict], access: Access<'_>, address: usize) {
        for &conflict in conflicts {
            if self.is_local_to_worker(conflict.word, access.label) {
                continue;
            }
            let describe = |thread: &mut Self| thread.race_finding(access, conflict);
            self.report_conflict(
                Kind::DataRace,
                conflict.word,
                access.site,
                address,
                describe,
            );
        }
    }

    pub fn race_finding(&mut self, access: Access<'_>, earlier: Conflict) -> Finding {
        let mut finding = self.unordered(
            access.site,
            access.kind.name(),
            earlier.word,
            earlier.kind.name(),
        );
        finding.headline = format!("data race on {}", access.label.phrase());
        finding.variable = Some(access.label.text());
        finding
    }

    /// A finding, still without a headline, that cites two unordered operations and says why
    /// they are.
    pub fn unordered(&mut self, site: Site, action: &str, earlier: Word, was: &str) -> Finding {
        let mut finding = Finding::new(Kind::DataRace, "");
        finding.places = vec![
            self.place_here(site, action),
            earlier.place(format!("earlier {was}")),
        ];
        finding.notes = self.task_notes(earlier);
        self.explain(earlier.epoch(), &mut finding);
        finding
    }

    /// Raises the finding that `describe` makes about an operation at `site` and the `earlier`
    /// one, as one of `kind`, unless these two lines have been reported already.
    pub fn report_conflict(
        &mut self,
        kind: Kind,
        earlier: Word,
        site: Site,
        address: usize,
        describe: impl FnOnce(&mut Self) -> Finding,
    ) {
        let (kind, other) = self.classify(kind, earlier);
        if self
            .execution
            .recount(kind, [site, earlier.site()], address)
        {
            return self.heed_stop();
        }
        let finding = describe(self);
        self.raise_conflict(kind, other, finding);
    }

    /// What a conflict of `kind` with `earlier` counts as, and that operation's thread if it is of
    /// another execution.
    fn classify(&mut self, kind: Kind, earlier: Word) -> (Kind, Option<Arc<Identity>>) {
        let other = slots::identity(earlier.epoch()).filter(|it| !self.is_beside(it));
        let is_untracked = |it: &Arc<Identity>| !(it.checked && self.identity.checked);
        match other.as_ref().is_some_and(is_untracked) && !self.covers(earlier) {
            true => (Kind::UntrackedThread, other),
            false => (kind, other),
        }
    }

    fn raise_conflict(&mut self, kind: Kind, other: Option<Arc<Identity>>, mut finding: Finding) {
        finding.kind = kind;
        if kind == Kind::UntrackedThread {
            let variable = finding.variable.as_deref().unwrap_or_default();
            finding.headline =
                format!("`{variable}` is shared with a thread that racewatch did not start");
            finding.notes = untracked_notes(&self.identity, other.as_deref());
        } else if other.is_some() {
            let text = "the two belong to different tests, which ran at the same time";
            finding.notes.insert(0, Note::fact(text));
        }
        let other = other.and_then(|other| other.execution.upgrade());
        self.raise_in(other.as_deref(), finding);
    }

    /// Whether `other` is a thread of this thread's execution.
    fn is_beside(&self, other: &Identity) -> bool {
        other.execution.as_ptr() == Arc::as_ptr(&self.execution)
    }
}

fn untracked_notes(this: &Identity, other: Option<&Identity>) -> Vec<Note> {
    let mut notes = vec![
        Note::fact(
            "racewatch cannot see what orders that thread, so the two may or may not conflict",
        ),
        Note::help(
            "start it with `racewatch::thread::spawn`, or put `use racewatch::std;` at the top of \
             the file that does; for work on a pool, use `racewatch::edge`",
        ),
    ];
    let is_named = |it: &Identity| it.origin == Origin::Adopted && it.name.is_some();
    if is_named(this) && other.is_some_and(is_named) {
        let text = "if these are two tests, they ran at the same time: guard the variable with a tracked lock";
        notes.push(Note::help(text));
    }
    notes
}
