//! What happens when no thread of a schedule can run.
//!
//! The next deadline comes or, if there is none, it is a deadlock. But a stranger might yet wake
//! one, and waiting for that takes real time.

use super::deadlock;
use super::member::{Member, Status};
use super::strangers::{Census, Standing};
use super::table::Table;
use super::turns::pass_on;
use super::{Target, Wait};
use crate::execution::Held;
use crate::report::{self, Note};
use parking_lot::MutexGuard;
use std::time::Duration;

/// Before a sleep or a short time-out ends, while something is going on out of sight.
const BEFORE_SLEEP: Duration = Duration::from_millis(10);
/// Before the user is told why a schedule does not go on.
const BEFORE_WARNING: Duration = Duration::from_secs(10);

/// For how long a stranger of this `standing` is awaited: before a deadlock, and before a guard ends.
fn grace(standing: Standing) -> [Duration; 2] {
    match standing {
        Standing::Nobody => [Duration::ZERO; 2],
        Standing::Unrelated => [Duration::from_millis(500), Duration::from_millis(100)],
        Standing::Doubtful => [Duration::from_secs(5), Duration::from_secs(2)],
        Standing::Kin => [Duration::MAX; 2],
    }
}

/// A stretch in which no thread has had the turn.
#[derive(Default)]
pub(super) struct Idleness {
    census: Census,
    /// When the next census is taken. They get rarer, since each reads files for every thread.
    due: Duration,
    /// When kin were last seen at work. They may have left the rest to another stranger.
    kin_seen: Duration,
    has_warned: bool,
}

impl Idleness {
    /// Acts on a schedule in which nothing has happened `for_so_long`.
    pub fn look(&mut self, mut table: MutexGuard<'_, Table>, for_so_long: Duration) {
        let mut standing = Standing::Nobody;
        if for_so_long < table.idle_patience(Standing::Nobody) {
            return;
        } else if for_so_long < table.idle_patience(Standing::Kin) {
            if for_so_long < self.due {
                return;
            }
            self.due = for_so_long + (for_so_long / 4).min(Duration::from_millis(100));
            let probes = table.members.iter().filter_map(Member::probe);
            let (members, wakers) = (Vec::from_iter(probes), table.lore.wakers.clone());
            let pulse = table.pulse();
            standing = MutexGuard::unlocked(&mut table, || self.census.look(&members, &wakers));
            if table.pulse() != pulse {
                return;
            } else if standing == Standing::Kin {
                self.kin_seen = for_so_long;
                drop(table);
                return self.warn_after(for_so_long);
            } else if for_so_long - self.kin_seen < table.idle_patience(standing) {
                return;
            }
        }
        if let Some(&timer) = table.time.next() {
            if !table.lore.ended_waits.contains(&timer.site) {
                table.lore.ended_waits.push(timer.site);
            }
            table.time.jump_to_next();
            return pass_on(table);
        }
        let mut waiting = Vec::new();
        for member in &table.members {
            if let Status::Blocked(wait, Some(mark)) = member.status {
                waiting.push((wait.target, mark));
            }
        }
        let execution = table.members[0].thread.execution.clone();
        drop(table);
        let mut finding = deadlock::all_waiting(&waiting);
        if standing == Standing::Doubtful {
            finding.notes.push(Note::fact(format!(
                "threads outside the schedule, which may be unrelated, had {:?} to wake one; to be \
                 given longer, such a thread must be started by the body or run a `racewatch::edge` task",
                grace(standing)[0]
            )));
        }
        execution.record(finding);
    }

    fn warn_after(&mut self, so_long: Duration) {
        if so_long > BEFORE_WARNING && !std::mem::replace(&mut self.has_warned, true) {
            report::warn(&format!(
                "every thread of a schedule is waiting, but an untracked one (named '{}') is not, and may \
                 yet wake one; start it with `racewatch::thread`, or set `timeout`",
                self.census.suspect
            ));
        }
    }
}

impl Table {
    /// For how long, in real time, a wake-up from elsewhere is awaited, given the strangers' standing.
    pub fn idle_patience(&self, standing: Standing) -> Duration {
        let (lore, is_expecting) = (&self.lore, self.is_expecting());
        let [before_deadlock, before_guard] = grace(match is_expecting {
            true => Standing::Kin,
            false if self.limits.is_closed_world => Standing::Nobody,
            false => standing,
        });
        let Some(timer) = self.time.next() else {
            return before_deadlock;
        };
        // A guard that has ended once in spite of its grace is not worth that in every schedule.
        let is_futile = lore.wakers.is_empty() && lore.ended_waits.contains(&timer.site);
        let patience = match timer.is_guard() {
            true if is_expecting || !is_futile => before_guard,
            false if is_expecting => BEFORE_SLEEP,
            _ => Duration::ZERO,
        };
        patience.min(timer.deadline.saturating_sub(self.time.now()))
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
                let has_it = |held: &[Held]| held.iter().any(|it| it.lock == id);
                !has_it(&self.abandoned) && !self.members.iter().any(|it| has_it(&it.held))
            }
            Target::Thread(id) => !self.members.iter().any(|it| it.thread.identity.id == id),
            _ => false,
        }
    }
}
