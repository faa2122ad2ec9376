//! Cycles of threads that wait for each other's locks or ends.
//!
//! Only blocked threads can be in a cycle, so a thread enters the table when it blocks, with the
//! locks that it holds. Those cannot change while it is there; a cycle is therefore real, however
//! slow anybody is, and the thread that closes it finds it.

use super::{Target, Wait};
use crate::execution::{Current, Held, Identity, LockMode};
use crate::report::{Finding, Kind, Note};
use crate::shadow::Word;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::Arc;

/// Locks can be shared between tests, so the table is the process's.
static BLOCKED: Mutex<Vec<Blocked>> = Mutex::new(Vec::new());

struct Blocked {
    thread: u64,
    target: Target,
    held: SmallVec<[Held; 2]>,
    scope: Option<u64>,
    identity: Arc<Identity>,
    mark: Word,
}

/// Why one blocked thread cannot go on before another does.
#[derive(Clone, Copy)]
enum Reason {
    Holds(Held),
    IsAwaited,
    WritesFirst,
}

impl Blocked {
    fn waits_for(&self, other: &Self) -> Option<Reason> {
        let holding = |id: u64, mode: LockMode| {
            let excludes = |held: &&Held| held.lock == id && held.mode.excludes(mode);
            other.held.iter().find(excludes).copied().map(Reason::Holds)
        };
        match self.target {
            Target::Lock {
                id, upgrades: true, ..
            } if self.thread == other.thread => holding(id, LockMode::Exclusive)
                .filter(|_| other.held.iter().filter(|held| held.lock == id).count() > 1),
            Target::Lock {
                id,
                mode,
                behind_writers,
                ..
            } => holding(id, mode).or_else(|| {
                let is_writer = matches!(other.target,
                    Target::Lock { id: theirs, mode: LockMode::Exclusive, .. } if theirs == id);
                (behind_writers && is_writer).then_some(Reason::WritesFirst)
            }),
            Target::Once(id) => holding(id, LockMode::Exclusive),
            Target::Thread(id) => (other.thread == id).then_some(Reason::IsAwaited),
            Target::Scope(id) => (other.scope == Some(id)).then_some(Reason::IsAwaited),
            _ => None,
        }
    }
}

/// A thread's entry in the table, until this is dropped.
pub(super) struct Registered(Option<u64>);

impl Drop for Registered {
    fn drop(&mut self) {
        if let Some(thread) = self.0 {
            let mut blocked = BLOCKED.lock();
            let index = blocked.iter().position(|it| it.thread == thread);
            blocked.swap_remove(index.expect("it was entered"));
        }
    }
}

/// Notes that `thread` is about to block, unless that would close a cycle.
pub(super) fn enter(thread: &mut Current, wait: &Wait) -> Result<Registered, Box<Finding>> {
    if wait.deadline.is_some() || !wait.target.has_owner() {
        return Ok(Registered(None));
    }
    let entry = Blocked {
        thread: thread.identity.id,
        target: wait.target,
        held: thread.held().into(),
        scope: thread.own().scope,
        identity: thread.identity.clone(),
        mark: thread.mark(wait.site),
    };
    let mut blocked = BLOCKED.lock();
    blocked.push(entry);
    let Some(cycle) = cycle_through_last(&blocked) else {
        return Ok(Registered(Some(thread.identity.id)));
    };
    let mut finding = describe(&blocked, &cycle);
    blocked.pop();
    drop(blocked);
    finding.places[0] = thread.place_here(wait.site, wait.target.action());
    Err(Box::new(finding))
}

/// A shortest cycle: each thread's index, from the last entry's on, with why it waits for the next.
fn cycle_through_last(blocked: &[Blocked]) -> Option<Vec<(usize, Reason)>> {
    let last = blocked.len() - 1;
    if blocked
        .iter()
        .all(|it| it.waits_for(&blocked[last]).is_none())
    {
        return None;
    }
    let mut came_from: Vec<Option<(usize, Reason)>> = vec![None; blocked.len()];
    let (mut reached, mut next) = (vec![last], 0);
    while came_from[last].is_none() {
        let from = *reached.get(next)?;
        for to in 0..blocked.len() {
            if came_from[to].is_none()
                && let Some(why) = blocked[from].waits_for(&blocked[to])
            {
                came_from[to] = Some((from, why));
                reached.push(to);
            }
        }
        next += 1;
    }
    let mut cycle = vec![came_from[last]?];
    while cycle[0].0 != last {
        cycle.insert(0, came_from[cycle[0].0]?);
    }
    Some(cycle)
}

fn describe(blocked: &[Blocked], cycle: &[(usize, Reason)]) -> Finding {
    let headline = match cycle {
        [(_, Reason::Holds(_))] => {
            "deadlock: a thread waits for a lock that it already holds".into()
        }
        [_] => "deadlock: a thread waits for itself".into(),
        _ => format!("deadlock: {} threads wait for each other", cycle.len()),
    };
    let mut finding = Finding::new(Kind::Deadlock, headline);
    for (index, &(waiter, reason)) in cycle.iter().enumerate() {
        let (waiter, other) = (
            &blocked[waiter],
            &blocked[cycle[(index + 1) % cycle.len()].0],
        );
        let (name, other_name) = (waiter.identity.info().name, other.identity.info().name);
        finding
            .places
            .push(waiter.mark.place(waiter.target.action()));
        finding.notes.push(match reason {
            Reason::Holds(held) => {
                Note::fact(format!("{name} waits for a lock that {other_name} holds"))
                    .at(held.site, format!("{other_name} took it here"))
            }
            Reason::IsAwaited => Note::fact(format!("{name} waits for {other_name} to end")),
            Reason::WritesFirst => Note::fact(format!(
                "{name} cannot read while {other_name} is waiting to write"
            )),
        });
    }
    if cycle.len() > 1 && cycle.iter().all(|(_, why)| matches!(why, Reason::Holds(_))) {
        finding.notes.push(Note::help(
            "take these locks in the same order in every thread",
        ));
    }
    finding
}

/// The finding for a schedule in which these threads wait, and no other is left.
pub(super) fn all_waiting(waiting: &[(Target, Word)]) -> Finding {
    let headline = "deadlock: every thread is waiting, and none is left to wake another";
    let mut finding = Finding::new(Kind::Deadlock, headline);
    // Waits for a lock or a join only follow from the others.
    let mut first = None;
    for rank in 0..=2 {
        for (target, mark) in waiting {
            if usize::from(target.has_owner()) + usize::from(target.is_join()) == rank {
                first.get_or_insert(target);
                finding.places.push(mark.place(target.action()));
            }
        }
    }
    let help = match first {
        Some(Target::Condvar) => {
            "a notification is lost if it comes before the wait: change the condition under the \
             mutex, and check it under the same guard that waits"
        }
        Some(Target::Lock { .. }) => "look for a guard that was forgotten or is never dropped",
        _ => "look for a wake-up that is missing, or that can come before its wait",
    };
    finding.notes.push(Note::help(help));
    finding
}
