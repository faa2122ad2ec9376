//! Watches an unchanged run for the sites that it reaches, and for how they are used.

use super::{Fact, Mutant, Operator, Position, Record, SURVEY};
use crate::execution::{Current, Event, Held, Op, Step, Watcher, quit};
use crate::report::{Finding, Site, address_of};
use crate::shadow::Access;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;

/// Of more locks than twice this, only the outermost and the innermost explain a miss.
const CITED_LOCKS: usize = 4;

/// The process's file. Each fact is written when it is new, as nothing runs at a test's end.
pub(super) struct Journal {
    path: PathBuf,
    written: Mutex<FxHashSet<(Operator, usize, Fact, usize)>>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Self {
        let written = Mutex::default();
        Self { path, written }
    }

    fn add(&self, operator: Operator, site: Site, fact: Fact, other: Option<Site>) {
        let key = (
            operator,
            address_of(site),
            fact,
            other.map_or(0, address_of),
        );
        let mut written = self.written.lock();
        if written.insert(key) {
            let position = Position::of(site);
            let record = Record {
                mutant: Mutant { position, operator },
                fact,
                other: other.map(Position::of),
            };
            let file = File::options().append(true).create(true).open(&self.path);
            let line = format!("{record}\n");
            if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
                let path = &self.path;
                quit(&format_args!("cannot write {path:?} ({SURVEY}): {error}"));
            }
        }
    }

    /// Adds a fact about each mutant of a lock.
    fn add_for(&self, hold: &Hold, fact: Fact, other: Option<Site>) {
        self.add(Operator::NoLock, hold.held.site, fact, other);
        if hold.is_nested {
            self.add(Operator::HalfLock, hold.held.site, fact, other);
        }
    }
}

pub(super) struct Survey {
    journal: &'static Journal,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    first_threads: FxHashMap<(Operator, usize), u64>,
    /// The threads and locks whose latest hold began within another.
    nested: FxHashSet<(u64, u64)>,
    variables: FxHashMap<usize, Variable>,
}

#[derive(Default)]
struct Variable {
    version: u64,
    read: Option<Use>,
    write: Option<Use>,
}

struct Use {
    thread: u64,
    site: Site,
    holds: SmallVec<[Hold; 2]>,
}

struct Hold {
    held: Held,
    is_nested: bool,
}

impl Survey {
    pub fn new(journal: &'static Journal) -> Self {
        let state = Mutex::default();
        Self { journal, state }
    }

    fn reach(&self, thread: &Current, operator: Operator, site: Site) {
        let (threads, id) = (&mut self.state.lock().first_threads, thread.identity.id);
        let fact = match *threads.entry((operator, address_of(site))).or_insert(id) == id {
            true => Fact::Reached,
            false => Fact::ManyThreads,
        };
        self.journal.add(operator, site, fact, None);
    }

    fn lock(&self, thread: &mut Current, held: Held) {
        let is_nested = thread.held().iter().filter(|it| !it.silent).count() > 1;
        let key = (thread.identity.id, held.lock);
        self.reach(thread, Operator::NoLock, held.site);
        if is_nested {
            self.reach(thread, Operator::HalfLock, held.site);
            self.state.lock().nested.insert(key);
        } else {
            self.state.lock().nested.remove(&key);
        }
    }

    fn access(&self, thread: &mut Current, at: usize, access: Access<'_>, versions: [u64; 2]) {
        let (state, id) = (&mut *self.state.lock(), thread.identity.id);
        let covers = match access.kind.is_atomic() {
            true => Fact::CoversAtomic,
            false => Fact::CoversPlain,
        };
        let mut new = Use {
            thread: id,
            site: access.site,
            holds: SmallVec::new(),
        };
        for &held in thread.held().iter().filter(|held| !held.silent) {
            let is_nested = state.nested.contains(&(id, held.lock));
            let hold = Hold { held, is_nested };
            self.journal.add_for(&hold, covers, None);
            if new.holds.len() == 2 * CITED_LOCKS {
                new.holds.remove(CITED_LOCKS);
            }
            new.holds.push(hold);
        }
        let variable = state.variables.entry(at).or_default();
        if variable.version != versions[0] {
            *variable = Variable::default();
        }
        variable.version = versions[1];
        let write = variable.write.as_ref().filter(|it| it.thread != id);
        let read = variable.read.as_ref().filter(|it| it.thread != id);
        if !access.kind.is_atomic() {
            let compare = |old: &Use| {
                self.compare(old, &new);
                self.compare(&new, old);
            };
            if let Some(write) = write {
                compare(write);
            }
            if let Some(read) = read
                && access.kind.writes()
            {
                compare(read);
            }
        } else if let Some(store) = write.filter(|_| access.reads) {
            let add = |site| (self.journal).add(Operator::Relax, site, Fact::Communicates, None);
            add(store.site);
            add(new.site);
        }
        match access.kind.writes() {
            true => variable.write = Some(new),
            false => variable.read = Some(new),
        }
    }

    /// Notes, for each lock of `ours` that keeps the conflicting `theirs` out, whether another does.
    fn compare(&self, ours: &Use, theirs: &Use) {
        let common = ours.holds.iter().filter(|Hold { held: our, .. }| {
            let mut locks = theirs.holds.iter().map(|it| it.held);
            locks.any(|their| their.lock == our.lock && their.mode.excludes(our.mode))
        });
        for hold in common.clone() {
            let other = common.clone().find(|it| it.held.lock != hold.held.lock);
            let fact = other.map_or(Fact::Communicates, |_| Fact::AlsoHeld);
            self.journal
                .add_for(hold, fact, other.map(|it| it.held.site));
        }
    }
}

impl Watcher for Survey {
    fn mutes(&self, thread: &mut Current, step: &Step) -> bool {
        // A lock counts when it has been taken: an attempt that fails has no edge to lose.
        let (operator, order) = match step.op {
            Op::Load(order) | Op::Store(order) | Op::Modify(order, _) => (Operator::Relax, order),
            Op::Fence(order) => (Operator::NoFence, order),
            _ => return false,
        };
        if let Some(site) = step.site.filter(|_| operator.weakens(step.op, thread)) {
            self.reach(thread, operator, site);
            if order == SeqCst {
                self.journal.add(operator, site, Fact::SeqCst, None);
            }
        }
        false
    }

    fn observe(&self, thread: &mut Current, event: Event<'_>) -> Option<Finding> {
        match event {
            Event::Locked(held) if !held.silent => self.lock(thread, held),
            Event::Access(at, access, versions) => self.access(thread, at, access, versions),
            _ => {}
        }
        None
    }
}
