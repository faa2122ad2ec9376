//! What happens when no thread of a schedule can run.
//!
//! The next deadline comes or, if there is none, it is a deadlock. But a thread that the schedule
//! does not control, a *stranger*, might yet wake one, and waiting for that takes real time.

use super::deadlock;
use super::probe::Probe;
use super::table::{Member, Status, Table};
use super::turns::pass_on;
use super::{Target, Wait};
use crate::execution::Held;
use parking_lot::MutexGuard;
use std::time::Duration;

/// Before a deadlock: where there is no sign of strangers, and where there is.
const BEFORE_DEADLOCK: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
/// Before a guard ends with no sign of strangers, the first time that it does.
const BEFORE_GUARD: Duration = Duration::from_millis(100);
/// Before a sleep or a short time-out ends, while something is going on out of sight.
const BEFORE_SLEEP: Duration = Duration::from_millis(10);

/// Acts on a schedule in which nothing has happened `for_so_long`.
pub(super) fn look(mut table: MutexGuard<'_, Table>, for_so_long: Duration) {
    match table.idle_patience() {
        Some(patience) if for_so_long >= patience || table.is_whole_process() => {}
        _ => return,
    }
    if let Some(&timer) = table.time.next() {
        if !table.lore.ended_waits.contains(&timer.site) {
            table.lore.ended_waits.push(timer.site);
        }
        table.time.jump_to_next();
        return pass_on(table);
    }
    let waiting = table.members.iter().filter_map(|it| match it.status {
        Status::Blocked(wait, mark) => Some((wait.target, mark?)),
        _ => None,
    });
    let waiting = waiting.collect();
    let execution = table.members[0].thread.execution.clone();
    drop(table);
    execution.record(deadlock::all_waiting(waiting));
}

impl Table {
    /// For how long, in real time, a wake-up from elsewhere is awaited. Absent for no limit.
    pub fn idle_patience(&self) -> Option<Duration> {
        let (lore, is_expecting) = (&self.lore, self.is_expecting());
        let Some(timer) = self.time.next() else {
            let has_signs = lore.has_met_strangers || lore.has_left_threads();
            return match (is_expecting, self.limits.is_closed_world) {
                (true, _) => None,
                (false, true) => Some(Duration::ZERO),
                (false, false) => Some(BEFORE_DEADLOCK[usize::from(has_signs)]),
            };
        };
        let patience = match (timer.is_guard(), is_expecting) {
            (true, true) => Duration::MAX,
            (true, false) if lore.has_met_strangers => BEFORE_DEADLOCK[1],
            (true, false) if !lore.ended_waits.contains(&timer.site) => BEFORE_GUARD,
            (false, true) => BEFORE_SLEEP,
            _ => Duration::ZERO,
        };
        Some(patience.min(timer.deadline.saturating_sub(self.time.now)))
    }

    /// Whether a thread is known to be at work out of the schedule's sight.
    fn is_expecting(&self) -> bool {
        let execution = &self.members[0].thread.execution;
        self.outside > 0
            // The others are tasks on somebody else's pool.
            || execution.live_threads() > self.members.len()
            || self.members.iter().any(|it| self.awaits_stranger(it))
    }

    /// Whether `member` waits for the end or the lock of a thread of another execution.
    fn awaits_stranger(&self, member: &Member) -> bool {
        let Status::Blocked(Wait { target, .. }, _) = member.status else {
            return false;
        };
        match target {
            Target::Lock { id, .. } | Target::Once(id) => {
                let held = self.members.iter().flat_map(|it| &it.held);
                !held.chain(&self.abandoned).any(|it: &Held| it.lock == id)
            }
            Target::Thread(id) => !self.members.iter().any(|it| it.thread.identity.id == id),
            _ => false,
        }
    }

    /// Whether the process has no thread but the waiting ones and the watchdog.
    fn is_whole_process(&self) -> bool {
        let root = self.members[0].probe.and_then(Probe::sample);
        self.outside == 0 && root.is_some_and(|it| it.threads == self.members.len() + 1)
    }
}
