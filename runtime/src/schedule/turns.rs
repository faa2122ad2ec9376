//! The scheduler: real threads that run one at a time.

use super::atlas::Move;
use super::member::Status;
use super::probe::Probe;
use super::strangers::Acquaintance;
use super::table::Table;
use super::{Target, Wait};
use crate::execution::{Current, Held, Op, Scheduler, Step, Thread};
use crate::report::{Finding, Kind, Note};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) struct Turns(pub Mutex<Table>);

/// Starts the next thread, if nobody has the turn.
pub(super) fn pass_on(mut table: MutexGuard<'_, Table>) {
    let next = table.dispatch();
    drop(table);
    next.inspect(|gate| gate.open());
}

/// Lets the next thread run, and returns when it is this one's turn again.
pub(super) fn await_turn(mut table: MutexGuard<'_, Table>, thread: u32) {
    let gate = table.member(thread).gate.clone();
    let next = table.dispatch();
    if table.running != Some(thread) {
        gate.close();
        drop(table);
        next.inspect(|gate| gate.open());
        gate.pass();
    }
}

impl Turns {
    /// The table, unless the threads have been let go.
    fn table(&self) -> Option<MutexGuard<'_, Table>> {
        let table = self.0.lock();
        if table.ended.is_some() {
            None
        } else {
            Some(table)
        }
    }

    #[cold]
    fn give_up(thread: &mut Current, step: &Step, limit: u64) {
        let headline = format!("a schedule did not finish within {limit} steps");
        let mut finding = Finding::new(Kind::Timeout, headline);
        let place = step
            .site
            .map(|site| thread.place_here(site, "still running"));
        finding.places.extend(place);
        let help = "look for a loop that waits for something that no thread will do";
        finding.notes.push(Note::help(help));
        thread.execution.record(finding);
    }
}

impl Scheduler for Turns {
    fn add(&self, thread: &Arc<Thread>) {
        let Some(mut table) = self.table() else {
            return thread.unschedule();
        };
        table.add(thread);
        pass_on(table);
    }

    fn start(&self, thread: &mut Current) {
        let acquaintance = Acquaintance::member();
        if let Some(mut table) = self.table() {
            let member = table.member(thread.identity.number);
            member.acquaintance = Some(acquaintance);
            let gate = member.gate.clone();
            drop(table);
            gate.pass();
        }
    }

    fn step(&self, thread: &mut Current, step: &Step) {
        let Some(mut table) = self.table() else {
            return;
        };
        let number = thread.identity.number;
        let index = table.index(number);
        if table.members[index].streak.has_pass && table.honours(index, thread, step) {
            return;
        }
        if let Some(limit) = table.limits.steps
            && table.steps >= limit
        {
            table.limits.steps = None;
            drop(table);
            return Self::give_up(thread, step, limit);
        }
        if thread.is_stopped() {
            table.chooser.hurry();
        }
        let is_panicking = matches!(step.op, Op::Panic) || std::thread::panicking();
        table
            .trail
            .observe(&thread.identity, is_panicking, step.site);
        if let Some(scope) = thread.own().scope {
            table.members[index].scope = Some(scope);
        }
        if table.closing.is_some() {
            table.members[index].note_locks(thread);
        }
        let goes_on = table.arrive(index, step);
        table.reward(index, thread);
        if goes_on {
            return table.take_step(index);
        }
        table.members[index].note_locks(thread);
        table.retire(number);
        table.enqueue(number, false, None);
        await_turn(table, number);
    }

    fn block(&self, thread: &mut Current, wait: &Wait) {
        let mark = wait.deadline.is_none().then(|| thread.mark(wait.site));
        let Some(mut table) = self.table() else {
            return;
        };
        let number = thread.identity.number;
        let index = table.index(number);
        table.end_pass(index, thread);
        let member = &mut table.members[index];
        if std::mem::take(&mut member.is_woken) {
            return;
        }
        member.note_locks(thread);
        table.retire(number);
        table.members[index].status = Status::Blocked(*wait, mark);
        if let Some(deadline) = wait.deadline {
            table.time.set(number, wait, deadline);
            table.enqueue(number, false, Some(deadline));
            if let Target::Lock { mode, .. } = wait.target {
                table.note_attempt(index, mode);
            }
        }
        await_turn(table, number);
    }

    fn wake(&self, thread: &Thread) {
        let Some(mut table) = self.table() else {
            return thread.wake();
        };
        let Ok(index) = table.position(thread.identity.number) else {
            return;
        };
        let member = &mut table.members[index];
        let Status::Blocked(wait, _) = member.status else {
            member.is_woken |= !matches!(member.status, Status::Ready);
            return;
        };
        // A thread that is ending wakes its joiner when it is no longer known.
        let is_ours = Current::known().map_or(matches!(wait.target, Target::Thread(_)), |waker| {
            waker.scheduler().is_some() && Arc::ptr_eq(&waker.execution, &thread.execution)
        });
        if !is_ours && !thread.is_stopped() {
            table.is_disturbed = true;
            if !wait.target.has_owner() {
                table.lore.note_waker(Probe::of_this_thread());
            }
        }
        table.unblock(thread.identity.number);
        pass_on(table);
    }

    fn remove(&self, thread: &Thread, held: &[Held]) {
        if let Some(mut table) = self.table() {
            let number = thread.identity.number;
            table.retire(number);
            let index = table.index(number);
            table.settle(index);
            let member = table.members.remove(index);
            if member.step.place != Move::START.place {
                table.conflicts.note_end(thread.identity.id, member.scope);
            }
            table.abandoned.extend_from_slice(held);
            pass_on(table);
        }
    }

    fn finish(&self, root: &mut Current) {
        let mut table = self.0.lock();
        table.members[0].note_locks(root);
        table.end_pass(0, root);
        drop(table);
        // Threads that are left once may be a pool that later schedules use. Those that every
        // schedule leaves would pile up.
        if self.close() && cfg!(panic = "unwind") {
            root.execution.stop();
            self.close();
        }
        let mut table = self.0.lock();
        let members = std::mem::take(&mut table.members);
        members.iter().for_each(|it| it.thread.unschedule());
        table.ended = Some(Instant::now());
        drop(table);
        members.iter().for_each(|it| it.gate.open());
    }

    fn now(&self) -> Duration {
        let table = self.0.lock();
        let since = table.ended.map_or(Duration::ZERO, |at| at.elapsed());
        table.time.now().saturating_add(since)
    }

    fn one_in(&self, odds: u32) -> bool {
        let mut table = self.0.lock();
        table.lore.has_drawn_lots = true;
        let is_drawn = table.chooser.random.u32(..odds) == 0;
        table.conflicts.fingerprint = table.conflicts.fingerprint.wrapping_add(is_drawn.into());
        is_drawn
    }

    fn annotate(&self, finding: &mut Finding) {
        let Some(table) = self.table() else {
            return;
        };
        finding.seed = Some(table.lore.course.plan.to_string());
        let mut trail = table.trail.clone();
        for it in table.members.iter().filter(|it| it.streak.has_pass) {
            let (identity, taken) = (&it.thread.identity, it.thread.pass.taken());
            it.streak.recount(identity, taken, &mut trail);
        }
        finding.steps = trail.notes(finding.kind);
        if finding.kind == Kind::Deadlock {
            finding.notes.extend(table.trail.panic());
        }
        if table.is_disturbed {
            finding.notes.push(Note::fact(
                "this schedule waited for something that racewatch does not control, so its seed \
                 may not repeat it",
            ));
        }
    }
}
