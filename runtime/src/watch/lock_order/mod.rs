//! Locks that are taken in a way that did not hang this time, but could.

mod graph;

use crate::execution::{Current, Event, Held, LockMode, Watcher};
use crate::report::{Finding, Kind, Note, Site};
use graph::{Cycle, Graph, Nesting};
use parking_lot::Mutex;

#[derive(Default)]
pub(super) struct LockOrder(Mutex<Graph>);

impl Watcher for LockOrder {
    #[inline]
    fn observe(&self, thread: &mut Current, event: Event<'_>) -> Option<Finding> {
        let Event::Awaited { barges } = event else {
            return None;
        };
        let (&wanted, held) = thread.held().split_last()?;
        let mut held = held.to_vec();
        let first = held.iter().find(|it| it.lock == wanted.lock).copied();
        if let Some(first) = first {
            // It can have waited for none but a writer, which a recursive read passes.
            return (!barges).then(|| second_read(thread, first, wanted));
        }
        let mut graph = self.0.lock();
        let is_first_writer = wanted.mode == LockMode::Exclusive && graph.add_writer(wanted.lock);
        if !held.is_empty() {
            held.sort_unstable_by_key(|it| it.lock);
            let nesting = Nesting {
                held,
                wanted,
                barges,
                mark: thread.mark(wanted.site),
            };
            if let Some(cycle) = graph.add(nesting) {
                return Some(inversion(&cycle, None));
            }
        }
        let cycle = is_first_writer.then(|| graph.cycle_through(wanted.lock))??;
        Some(inversion(&cycle, Some(wanted.site)))
    }
}

#[inline]
fn second_read(thread: &mut Current, first: Held, second: Held) -> Finding {
    let headline = "a thread read-locks an `RwLock` that it already holds";
    let mut finding = Finding::new(Kind::LockOrder, headline);
    finding.places = vec![thread.place_here(second.site, "second read lock")];
    finding.notes = vec![
        Note::fact("a writer that came between the two would wait for the first, and the second for that writer")
            .at(first.site, "first locked here"),
        Note::help("use the first guard, or drop it before locking again"),
    ];
    finding
}

/// `writer` is the write lock that has just made a cycle of readers dangerous, if one has.
#[inline]
fn inversion(cycle: &Cycle<'_>, writer: Option<Site>) -> Finding {
    let count = cycle.len();
    let headline = format!("{count} locks are taken in orders that could deadlock");
    let mut finding = Finding::new(Kind::LockOrder, headline);
    let mut has_readers = false;
    for (index, (nesting, hold)) in cycle.iter().enumerate() {
        let (wanted, held) = (index + 1, (index + 1) % count + 1);
        let action = format!("takes lock {wanted} while holding lock {held}");
        finding.places.push(nesting.mark.place(action));
        let text = format!("lock {held} comes before lock {wanted}");
        let note = Note::fact(text).at(hold.site, format!("lock {held} was taken here"));
        finding.notes.push(note);
        has_readers |= !hold.mode.excludes(cycle[held - 1].0.wanted.mode);
    }
    if has_readers {
        let note = Note::fact("a reader waits for another reader when a writer is waiting too");
        finding.notes.push(match writer {
            Some(site) => note.at(site, "a write lock was taken here"),
            None => note,
        });
    }
    finding.notes.push(Note::help(
        "take these locks in the same order everywhere, or hold one common lock around them all",
    ));
    finding
}
