//! The threads of a scheduled execution, and whose turn it is.

use super::Target;
use super::atlas::Move;
use super::chooser::Chooser;
use super::closing::Closing;
use super::conflicts::Conflicts;
use super::explorer::{Limits, Lore};
use super::gate::Gate;
use super::member::{Member, Status};
use super::strangers::Standing;
use super::strategy::Candidate;
use super::time::Time;
use super::trail::Trail;
use super::weight::Scales;
use crate::execution::{Held, LockMode, Op, Step, Thread};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) const ROOT: u32 = 0;

pub(super) struct Table {
    /// By number.
    pub members: Vec<Member>,
    /// The longest wait comes first.
    pub ready: Vec<Candidate>,
    pub running: Option<u32>,
    pub outside: usize,
    pub time: Time,
    pub chooser: Chooser,
    scales: Scales,
    pub conflicts: Conflicts,
    pub trail: Trail,
    pub lore: Lore,
    pub limits: Limits,
    pub steps: u64,
    /// Counts all that the table is told of.
    events: u64,
    /// Locks that threads have ended without releasing.
    pub abandoned: Vec<Held>,
    pub closing: Option<Closing>,
    /// Whether something that no seed controls has had a say.
    pub is_disturbed: bool,
    /// When the threads were let go.
    pub ended: Option<Instant>,
}

impl Table {
    pub fn new(lore: Lore, limits: Limits) -> Self {
        Self {
            members: Vec::new(),
            ready: Vec::new(),
            running: None,
            outside: 0,
            time: Time::default(),
            chooser: Chooser::new(&lore.course.plan),
            scales: Scales::default(),
            conflicts: Conflicts::default(),
            trail: Trail::default(),
            lore,
            limits,
            steps: 0,
            events: 0,
            abandoned: Vec::new(),
            closing: None,
            is_disturbed: false,
            ended: None,
        }
    }

    /// The index of `thread` among the members, or that at which it would be. Unoptimised, std's
    /// search would take a quarter of a step.
    pub fn position(&self, thread: u32) -> Result<usize, usize> {
        let members = &*self.members;
        let (mut low, mut high) = (0, members.len());
        while low < high {
            let middle = (low + high) / 2;
            match members[middle].number {
                number if number < thread => low = middle + 1,
                number if number > thread => high = middle,
                _ => return Ok(middle),
            }
        }
        Err(low)
    }

    /// The index of a thread that is a member.
    pub fn index(&self, thread: u32) -> usize {
        self.position(thread).expect("it was added")
    }

    pub fn member(&mut self, thread: u32) -> &mut Member {
        let index = self.index(thread);
        &mut self.members[index]
    }

    pub fn add(&mut self, thread: &Arc<Thread>) {
        let number = thread.identity.number;
        let index = self.position(number).expect_err("it is new");
        self.members.insert(index, Member::new(thread));
        self.enqueue(number, true, None);
    }

    /// Makes a thread a candidate, now or, by a stall, at the time `due`.
    pub fn enqueue(&mut self, thread: u32, is_between_steps: bool, due: Option<Duration>) {
        let member = self.member(thread);
        if due.is_none() {
            member.status = Status::Ready;
        }
        let step = member.step;
        self.ready.push(Candidate {
            thread,
            step,
            rank: None,
            is_between_steps,
            due,
        });
    }

    fn dequeue(&mut self, thread: u32) {
        self.ready.retain(|it| it.thread != thread);
    }

    /// Changes whenever anything happens.
    pub fn pulse(&self) -> u64 {
        let taken = self.members.iter().map(|it| it.thread.pass.taken());
        self.events << 32 | taken.sum::<u32>() as u64
    }

    /// Ends a blocked thread's wait.
    pub fn unblock(&mut self, thread: u32) {
        use Target::{Barrier, Condvar, Sleep};
        if let Status::Blocked(wait, _) = self.member(thread).status {
            if wait.deadline.is_some() {
                self.time.cancel(thread);
                self.dequeue(thread);
            }
            let takes_nothing =
                wait.target.is_join() || matches!(wait.target, Barrier | Condvar | Sleep);
            self.enqueue(thread, takes_nothing, None);
        }
    }

    /// Takes the turn from a thread that is to wait or end. It may have lost it already.
    pub fn retire(&mut self, thread: u32) {
        match self.member(thread).status {
            Status::Running => self.running = None,
            Status::Outside => self.outside -= 1,
            _ => self.dequeue(thread),
        }
    }

    /// Counts the step that the member at `index` has come to, and says whether it may just go on.
    pub fn arrive(&mut self, index: usize, step: &Step) -> bool {
        let member = &mut self.members[index];
        let thread = member.number;
        let step = &self.lore.atlas.locate(thread, &member.step, step);
        member.step = *step;
        self.steps += 1;
        self.events += 1;
        let weight = self.scales.weigh(step);
        self.chooser.spend(weight.amount, &self.ready);
        let spot = &mut self.lore.atlas.spots[step.spot];
        let round = spot.rounds;
        spot.rounds = round.saturating_add(u32::from(self.members.len() > 1));
        self.time.tick(step.op, weight, 1);
        self.members[index].streak.note(step, weight);
        if self.time.next().is_some() {
            if self.outside == 0 && self.time.is_only_awaited() {
                self.time.jump_to_next();
            }
            self.expire();
        }
        if self.running != Some(thread) || self.closing.is_some() && self.is_closed() {
            return false;
        }
        let (Lore { course, atlas, .. }, windows) = (&mut self.lore, &mut self.chooser.windows);
        if self.ready.is_empty() {
            return true;
        } else if !course.switches_at(step, atlas, windows) {
            return !self.chooser.is_impatient();
        }
        windows.arrive(thread, step, round);
        let last = std::mem::replace(&mut self.members[index].last_switch, step.place);
        if last != step.place && last != Move::START.place {
            atlas.spots[step.spot].follows = last;
        }
        false
    }

    /// Notes that the member at `index` takes its step.
    pub fn take_step(&mut self, index: usize) {
        let member = &self.members[index];
        let step = member.step;
        self.trail.push(&member.thread.identity, &step, 1);
        self.observe(index, &step);
    }

    /// Learns the conflicts of a step of the member at `index`.
    pub fn observe(&mut self, index: usize, step: &Move) {
        if let Op::Join = step.op {
            self.conflicts.note_join(step);
        } else if self.members.len() > 1 || !self.conflicts.starts_afresh() {
            let (member, atlas) = (&mut self.members[index], &mut self.lore.atlas);
            self.conflicts
                .observe(member.number, &mut member.history, step, atlas);
        }
    }

    /// Notes that a member waits for a lock with a time limit, and so can tell how long it is held.
    pub fn note_attempt(&mut self, index: usize, mode: LockMode) {
        let mut step = self.members[index].step;
        step.op = Op::TryLock(mode);
        self.observe(index, &step);
    }

    fn expire(&mut self) {
        while let Some(thread) = self.time.expired() {
            self.unblock(thread);
        }
    }

    /// If nobody has the turn, gives it to a thread that can run. Returns the gate to open.
    pub fn dispatch(&mut self) -> Option<Arc<Gate>> {
        self.events += 1;
        if self.running.is_some() {
            return None;
        }
        self.expire();
        if self.time.next().is_some() {
            let horizon = Some(self.time.horizon()).filter(|_| self.outside == 0);
            self.ready.retain(|it| it.due <= horizon);
        }
        if self.closing.is_some() && self.is_closed() {
            return Some(self.grant(ROOT));
        }
        if self.ready.is_empty() {
            if self.time.next().is_none() || !self.idle_patience(Standing::Kin).is_zero() {
                return None;
            }
            self.time.jump_to_next();
            return self.dispatch();
        }
        let index = self.chooser.choose(&mut self.ready);
        let chosen = self.ready.remove(index);
        if let Some(deadline) = chosen.due {
            self.time.cancel(chosen.thread);
            self.time.stall_until(deadline);
            self.expire();
        } else if !chosen.is_between_steps {
            self.take_step(self.index(chosen.thread));
        }
        Some(self.grant(chosen.thread))
    }

    fn grant(&mut self, thread: u32) -> Arc<Gate> {
        self.running = Some(thread);
        let member = self.member(thread);
        member.status = Status::Running;
        member.gate.clone()
    }
}
