//! The end of an execution, in which detached threads go on after the body has returned.

use super::member::{Member, Status};
use super::table::{ROOT, Table};
use super::turns::{Turns, await_turn};
use std::time::{Duration, Instant};

/// How long detached threads may go on after the body, in the schedule's time and in real time.
pub(super) const CLOSING_TIME: Duration = Duration::from_secs(1);
/// And for how many steps: at first, and once the body is known to leave threads behind.
const CLOSING_STEPS: [u64; 2] = [100_000, 2_000];

/// The limits of one closing.
pub(super) struct Closing {
    steps: u64,
    time: Duration,
    pub began: Instant,
    pub is_overdue: bool,
}

impl Turns {
    /// Lets the other threads end or block, and says whether some are left, all of which were
    /// spawned where an earlier schedule left one too.
    pub fn close(&self) -> bool {
        let mut table = self.0.lock();
        table.closing = Some(Closing {
            steps: table.steps + CLOSING_STEPS[usize::from(table.lore.has_left_threads())],
            time: table.time.now().saturating_add(CLOSING_TIME),
            began: Instant::now(),
            is_overdue: false,
        });
        table.retire(ROOT);
        table.member(ROOT).status = Status::Finishing;
        await_turn(table, ROOT);
        let mut table = self.0.lock();
        table.closing = None;
        let Table { members, lore, .. } = &mut *table;
        let known = lore.left_threads.len();
        for member in &members[1..] {
            let site = member.thread.identity.info().spawned_at;
            if !lore.left_threads.contains(&site) {
                lore.left_threads.push(site);
            }
        }
        members.len() > 1 && lore.left_threads.len() == known
    }
}

impl Table {
    /// Whether the finishing root is to wait no longer.
    pub fn is_closed(&self) -> bool {
        let Some(closing) = &self.closing else {
            return false;
        };
        if self.members.len() == 1 {
            return true;
        }
        let is_idle = self.running.is_none() && self.outside == 0 && self.ready.is_empty();
        let wakes_soon = self
            .time
            .next()
            .is_some_and(|it| it.deadline <= closing.time);
        let is_late = self.steps > closing.steps || self.time.now() > closing.time;
        // A lock may be a static, which the next schedule will need.
        let holds_lock =
            |it: &Member| !it.held.is_empty() && !matches!(it.status, Status::Blocked(..));
        closing.is_overdue
            || (is_idle && !wakes_soon)
            || (is_late && !self.members[1..].iter().any(holds_lock))
    }
}
