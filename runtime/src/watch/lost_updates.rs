//! Lost updates: a thread reads, another writes, and the first overwrites without a new look.

use super::parts::{Part, Path};
use crate::execution::{Class, Current, Event, Watcher};
use crate::report::{Finding, Kind, Note};
use crate::shadow::{Access, Word};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The variables, by address.
#[derive(Default)]
pub(super) struct LostUpdates(Mutex<FxHashMap<usize, Variable>>);

#[derive(Default)]
struct Variable {
    /// That of its latest access. Another variable may come to have the address.
    version: u64,
    accesses: u64,
    writes: Latest,
    /// By thread.
    looks: FxHashMap<u64, Latest>,
}

#[derive(Clone, Copy)]
struct Use {
    path: Path,
    /// Its place among the variable's accesses.
    number: u64,
    thread: u64,
    word: Word,
    writes: bool,
}

/// The latest use of each part, oldest first.
#[derive(Default)]
struct Latest(SmallVec<[Use; 1]>);

impl Latest {
    #[inline]
    fn add(&mut self, new: Use) {
        self.0.retain(|old| !new.path.contains(old.path));
        self.0.push(new);
    }

    #[inline]
    fn of(&self, path: Path) -> Option<Use> {
        let overlaps = |it: &&Use| it.path.overlap(path).is_some();
        self.0.iter().rfind(overlaps).copied()
    }
}

impl Variable {
    /// The read and the other thread's write between which `new` loses an update, and of what.
    #[inline]
    fn lost_by(&self, new: Use) -> Option<(Use, Use, Path)> {
        let looks = self.looks.get(&new.thread)?;
        let mut others = self.writes.0.iter().filter(|it| it.thread != new.thread);
        others.find_map(|&write| {
            let path = write.path.overlap(new.path)?;
            // A change in place uses up what it saw: a spin lock's `swap` is not undone by the
            // `store` that unlocks, whoever has swapped meanwhile.
            let read = looks.of(path).filter(|look| !look.writes)?;
            (read.number < write.number).then_some((read, write, path))
        })
    }
}

impl Watcher for LostUpdates {
    #[inline]
    fn observe(&self, thread: &mut Current, event: Event<'_>) -> Option<Finding> {
        let Event::Access(address, access, [before, after]) = event else {
            return None;
        };
        let writes = access.kind.writes();
        let (path, looks) = match access.label.class {
            Class::Cell => return None,
            Class::Shared | Class::Atomic => (Path(""), access.reads),
            Class::Guarded => {
                let part = Part::at(access.site);
                (part.path, !(writes && part.is_assigned))
            }
        };
        let word = thread.word(access.site);
        let mut variables = self.0.lock();
        let variable = variables.entry(address).or_default();
        if variable.version != before {
            *variable = Variable::default();
        }
        variable.version = after;
        variable.accesses += 1;
        let new = Use {
            path,
            number: variable.accesses,
            thread: thread.identity.id,
            word,
            writes,
        };
        let mut lost = None;
        if looks {
            variable.looks.entry(new.thread).or_default().add(new);
        } else {
            lost = variable.lost_by(new);
        }
        if writes {
            variable.writes.add(new);
        }
        drop(variables);
        lost.map(|lost| describe(thread, access, lost))
    }
}

#[inline]
fn describe(
    thread: &mut Current,
    access: Access<'_>,
    (read, write, path): (Use, Use, Path),
) -> Finding {
    let variable = access.label.phrase();
    let headline = match path.0.strip_prefix('.') {
        Some(field) => format!("lost update of the field `{field}` of {variable}"),
        None => format!("lost update of {variable}"),
    };
    let mut finding = Finding::new(Kind::LostUpdate, headline);
    finding.variable = Some(access.label.text());
    finding.places = vec![
        thread.place_here(access.site, "overwrite"),
        write.word.place("lost write"),
        read.word.place("earlier read"),
    ];
    finding.notes = vec![
        Note::fact("the lost write came after the read, and the reader has not looked again"),
        Note::help(match access.label.class {
            Class::Atomic => {
                "change it in one step, with `fetch_add`, `update` or `compare_exchange`"
            }
            _ => {
                "read and write in one critical section, or check before writing that it is unchanged"
            }
        }),
    ];
    finding
}
