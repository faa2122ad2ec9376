//! Why two accesses are unordered.
//!
//! A thread notes each *link* by which it hears from another without being ordered after it. A
//! chain of links from the earlier access to the current one is what the author relied on.

use super::{Current, slots};
use crate::order::{Epoch, SyncClock, Time, acquires};
use crate::report::{Finding, Note, Place, Site, address_of};
use crate::shadow::Word;
use parking_lot::Mutex;
use std::sync::atomic::Ordering::{self, Relaxed};

/// A thread's latest links, which its own reports can use.
const RECENT: usize = 8;
/// How many of its first links a thread shares with the others.
const SHARED_PER_THREAD: u32 = 64;
const SHARED_PER_EXECUTION: usize = 1024;
/// How many relaxed stores of a thread end its epoch, to tell what came before them from what
/// came after. Any tick is safe, but each costs the shortcuts of that epoch.
const MARKED_STORES: u32 = 256;

/// The crates whose synchronisation tracked code has named.
static UNTRACKED: Mutex<Vec<&'static str>> = Mutex::new(Vec::new());

/// Notes that tracked code uses the synchronisation of the crate `name`, for reports to say so.
pub fn untracked_sync(name: &'static str) {
    let mut names = UNTRACKED.lock();
    if !names.contains(&name) {
        names.push(name);
    }
}

/// A way to hear from another thread that orders nothing.
#[derive(Clone, Copy)]
pub(crate) enum Gap {
    Atomic {
        store: Word,
        stored: Ordering,
        loaded: Ordering,
        /// How much of the storing thread's past the atomic held.
        published: Time,
    },
    Disconnect,
    Notify,
    IsFinished,
    ArcCount,
    NotUnique,
    FailedTryLock,
    ReadLocks,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    from: Epoch,
    to: Epoch,
    site: Site,
    gap: Gap,
}

#[derive(Default)]
pub(super) struct Links {
    recent: [Option<Link>; RECENT],
    shared: u32,
    marked_stores: u32,
}

impl Current {
    /// Notes that the operation at `site` heard from `from` through `gap`.
    #[inline(always)]
    pub fn heard(&mut self, from: Epoch, gap: Gap, site: Site) {
        if !self.own().clock.covers(from) {
            self.aside().link(from, gap, site);
        }
    }

    /// Notes that a load at `site` read what `store` wrote into the atomic that holds `sync`.
    #[inline(always)]
    pub fn loaded(&mut self, store: Word, orders: [Ordering; 2], sync: &SyncClock, site: Site) {
        let from = store.epoch();
        if !self.own().clock.covers(from) {
            let gap = Gap::Atomic {
                store,
                stored: orders[0],
                loaded: orders[1],
                published: sync.get(from.slot),
            };
            self.aside().link(from, gap, site);
        }
    }

    /// Ends the epoch after an operation that released nothing but that others may hear of.
    #[inline(always)]
    pub fn mark_signal(&mut self) {
        let own = self.own();
        if own.links.marked_stores < MARKED_STORES {
            own.links.marked_stores += 1;
            own.clock.tick();
            self.sync_epoch();
        }
    }

    fn link(&mut self, from: Epoch, gap: Gap, site: Site) {
        let to = self.epoch();
        let link = Link {
            from,
            to,
            site,
            gap,
        };
        let links = &mut self.own().links;
        let index = (address_of(site) / 8 + from.slot as usize) % RECENT;
        let old = links.recent[index].replace(link);
        let is_new = old.is_none_or(|old| old.from != from || !std::ptr::eq(old.site, site));
        if links.shared < SHARED_PER_THREAD && is_new {
            links.shared += 1;
            let shared = &mut self.execution.state.lock().links;
            if shared.len() == SHARED_PER_EXECUTION {
                shared.pop_front();
            }
            shared.push_back(link);
        }
    }

    /// The links that this thread can see, the likeliest to be a cause first.
    fn known_links(&mut self) -> Vec<Link> {
        let (mut links, mut pacing) = (Vec::new(), Vec::new());
        // What was meant to synchronise is likelier to be the cause than a flag that paces a test.
        let mut add = |link: &Link| match link.gap {
            Gap::Atomic {
                stored: Relaxed,
                loaded: Relaxed,
                ..
            } => pacing.push(*link),
            _ => links.push(*link),
        };
        for link in self.own().links.recent.iter().flatten() {
            add(link);
        }
        for link in self.execution.state.lock().links.iter().rev() {
            add(link);
        }
        links.append(&mut pacing);
        links
    }

    /// A shortest chain of links from `earlier` to this thread.
    fn chain(&mut self, earlier: Epoch) -> Vec<Link> {
        let reaches = |from: Epoch, to: Epoch| from.slot == to.slot && from.time >= to.time;
        let (mut chains, mut rest) = (Vec::new(), Vec::new());
        for &link in &self.known_links() {
            match slots::covers(&self.own().clock, link.to) {
                true => chains.push(vec![link]),
                false => rest.push(link),
            }
        }
        let mut next = 0;
        while next < chains.len() {
            let chain = std::mem::take(&mut chains[next]);
            if reaches(chain[0].from, earlier) {
                return chain;
            }
            for link in rest.extract_if(.., |link| reaches(chain[0].from, link.to)) {
                let mut longer = vec![link];
                longer.extend_from_slice(&chain);
                chains.push(longer);
            }
            next += 1;
        }
        Vec::new()
    }

    /// Whether news of `earlier` has reached this thread, by means that order nothing.
    pub fn has_heard_of(&mut self, earlier: Word) -> bool {
        !self.chain(earlier.epoch()).is_empty()
    }

    /// Whether the operation `word` is one of this thread's execution.
    pub fn shares_execution_with(&self, word: Word) -> bool {
        let execution = slots::identity(word.epoch()).map(|it| it.execution.as_ptr());
        execution == Some(std::sync::Arc::as_ptr(&self.execution))
    }

    /// Notes why the access in `earlier` does not happen before this thread's. They are the
    /// finding's two places.
    pub(super) fn explain(&mut self, earlier: Epoch, finding: &mut Finding) {
        let Finding { places, notes, .. } = finding;
        let known = notes.len();
        if let Some(note) = lock_note(&places[0], &places[1]) {
            notes.push(note);
        }
        let mut needed = earlier;
        for link in &self.chain(earlier) {
            notes.push(link.note(needed));
            needed = link.to;
        }
        let is_explained = notes.len() > known;
        if !is_explained {
            notes.push(Note::fact(
                "no lock, atomic, channel, spawn or join orders the two",
            ));
        }
        for name in &*UNTRACKED.lock() {
            notes.push(Note::help(format!(
                "this code uses `{name}`, whose synchronisation racewatch does not see; if that \
                 orders the two, say so with `racewatch::edge`"
            )));
        }
        if !is_explained {
            notes.push(Note::help(
                "is some synchronisation untracked? `use racewatch::std;` tracks std's in a whole \
                 file, and `racewatch::edge` covers that of other crates",
            ));
        }
    }
}

fn lock_note(current: &Place, earlier: &Place) -> Option<Note> {
    let text = match (current.locks.is_empty(), earlier.locks.is_empty()) {
        (true, true) => return None,
        (true, false) => "only the earlier access held a lock, which orders nothing unless both do",
        (false, true) => "only the later access held a lock, which orders nothing unless both do",
        (false, false) => "both held locks, but none that keeps the other out",
    };
    Some(Note::fact(text))
}

impl Link {
    /// `needed` is the epoch that the link would have to carry.
    fn note(&self, needed: Epoch) -> Note {
        let (text, label) = match self.gap {
            Gap::Atomic {
                store,
                stored,
                loaded,
                published,
            } => {
                let fix = match (published >= needed.time, acquires(loaded)) {
                    (true, _) => "`Acquire` on the load, or an acquire fence after it,",
                    (false, true) => "`Release` on the store, or a release fence before it,",
                    (false, false) => "`Release` on the store and `Acquire` on the load",
                };
                let text = format!(
                    "an atomic was stored with `{stored:?}` and loaded with `{loaded:?}`; {fix} would order them"
                );
                return Note::help(text)
                    .at(store.site(), format!("stored with `{stored:?}` here"))
                    .at(self.site, format!("loaded with `{loaded:?}` here"));
            }
            Gap::Disconnect => (
                "std promises no order for a channel's disconnect; send a message, or join the thread",
                "the disconnect was seen here",
            ),
            Gap::Notify => (
                "a notification orders nothing by itself; make the change under the condvar's mutex",
                "woken here",
            ),
            Gap::IsFinished => (
                "`is_finished` orders nothing; `join` the thread first",
                "seen to be finished here",
            ),
            Gap::ArcCount => (
                "an `Arc`'s count is read with `Relaxed`; an acquire fence after it would order them",
                "the count was read here",
            ),
            Gap::NotUnique => (
                "finding that an `Arc` is still shared acquires nothing from the handles already dropped",
                "found to be shared here",
            ),
            Gap::FailedTryLock => (
                "a failed attempt to lock acquires nothing; take the lock",
                "the attempt failed here",
            ),
            Gap::ReadLocks => (
                "a read lock is not ordered after other read locks; take a write lock to write",
                "locked for reading here",
            ),
        };
        Note::help(text).at(self.site, label)
    }
}
