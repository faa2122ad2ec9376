//! Long loops, in which switching threads at every lap would only show the same again.
//!
//! Once a thread has repeated a few steps often enough, it is given a [`Pass`](super::Pass) for a
//! random number of further ones, up to a few times as many as it has taken. So a loop of `n` laps
//! costs about `log n` choices. A pass ends at any other step, and before a window.

use super::atlas::Move;
use super::conflicts::only_reads;
use super::table::Table;
use super::trail::Trail;
use super::weight::Weight;
use crate::execution::{Current, Identity, Op, Step};
use std::sync::Arc;

/// The most steps in one lap.
pub(super) const LONGEST_LAP: usize = 8;
/// How many times as long as the streak so far a pass may be.
const GROWTH: u32 = 8;
/// A pass ends after about this weight, so that no deadline is missed by much.
const MOST_WEIGHT: u32 = 1024;
/// This many steps of a loop that seems to be work count as one, in time and against patience.
const DISCOUNT: u32 = 8;

/// A thread's latest steps, and for how long they have been repeating.
pub(super) struct Streak {
    /// A ring. Each has its weight.
    recent: [(Move, Weight); LONGEST_LAP],
    count: usize,
    /// The steps in a lap, or 0.
    period: usize,
    /// How many in a row have been at the same place as one lap before.
    length: u32,
    /// The length at which the thread gets its next pass, at the earliest.
    resumes: u32,
    pub has_pass: bool,
}

impl Streak {
    pub fn new() -> Self {
        Self {
            recent: [(Move::START, Weight::default()); LONGEST_LAP],
            count: LONGEST_LAP,
            period: 0,
            length: 0,
            resumes: 0,
            has_pass: false,
        }
    }

    /// The step that comes after `skipped` more, if the loop goes on.
    #[inline(always)]
    pub fn ahead(&self, skipped: usize) -> &(Move, Weight) {
        &self.recent[(self.count - self.period + skipped % self.period) % LONGEST_LAP]
    }

    #[inline(always)]
    fn push(&mut self, step: (Move, Weight)) {
        self.recent[self.count % LONGEST_LAP] = step;
        self.count += 1;
    }

    pub fn note(&mut self, step: &Move, weight: Weight) {
        use Op::{Handshake, Join, Panic, Sleep, Spawn, Wait, Yield};
        if let Handshake | Join | Panic | Sleep | Spawn | Wait | Yield = step.op {
            (self.period, self.length, self.resumes) = (0, 0, 0);
        } else if self.period > 0 && self.ahead(0).0.place == step.place {
            self.length = self.length.saturating_add(1);
        } else {
            (self.period, self.length, self.resumes) = (LONGEST_LAP, 0, 0);
            let mut period = 1;
            while period < LONGEST_LAP {
                if self.recent[(self.count - period) % LONGEST_LAP].0.place == step.place {
                    self.period = period;
                    break;
                }
                period += 1;
            }
        }
        self.push((*step, weight));
    }

    /// How often a lap comes to the place of `step`.
    fn visits(&self, step: &Move) -> u32 {
        let is_there = |&it: &usize| self.ahead(it).0.place == step.place;
        (0..self.period).filter(is_there).count() as u32
    }

    /// By how much the lap's weights are divided, and their sum.
    fn worth(&self) -> (u32, u32) {
        let (mut sum, mut writes) = (0, false);
        for index in 0..self.period {
            let (step, weight) = self.ahead(index);
            (sum, writes) = (sum + weight.amount, writes || !only_reads(step.op));
        }
        let is_work = writes && sum == self.period as u32;
        (if is_work { DISCOUNT } else { 1 }, sum)
    }

    /// Adds to `trail` the steps that `thread` has `taken` on its pass.
    pub fn recount(&self, thread: &Arc<Identity>, taken: u32, trail: &mut Trail) {
        trail.push_loop(thread, taken as usize, self.period, &|it| &self.ahead(it).0);
    }
}

impl Table {
    /// Gives the running `thread`, the member at `index`, a pass if its streak has earned one.
    pub fn reward(&mut self, index: usize, thread: &mut Current) {
        let streak = &mut *self.members[index].streak;
        if streak.length < self.chooser.warm_up || streak.length < streak.resumes {
            return;
        }
        let (period, (discount, sum)) = (streak.period as u32, streak.worth());
        let weight = match self.ready.is_empty() {
            true => MOST_WEIGHT,
            false => MOST_WEIGHT.min(self.chooser.patience_left()),
        };
        let random = &mut self.chooser.random;
        // Were patience always to end at the same step of the lap, a thread that spins on a lock
        // could hold that whenever it lost its turn.
        let most = weight * discount * period / sum + random.u32(..period);
        let mut length = most.min(random.u32(..streak.length.saturating_mul(GROWTH)));
        for ahead in 0..period {
            let step = &streak.ahead(ahead as usize).0;
            if let Some(round) = (self.chooser.windows).next_round(thread.identity.number, step) {
                let left = round.saturating_sub(self.lore.atlas.spots[step.spot].rounds);
                length = length.min(
                    (left / streak.visits(step))
                        .saturating_mul(period)
                        .saturating_add(ahead),
                );
            }
        }
        streak.has_pass = true;
        let step = |it| {
            let Move {
                op, object, site, ..
            } = streak.ahead(it).0;
            Step { op, object, site }
        };
        thread.set_pass((0..streak.period).map(step).collect(), length);
    }

    /// Whether the pass of the running `thread`, the member at `index`, allows `step`. If not, it is
    /// ended.
    pub fn honours(&mut self, index: usize, thread: &mut Current, step: &Step) -> bool {
        let (mut next, _) = *self.members[index]
            .streak
            .ahead(thread.pass.taken() as usize);
        let is_allowed = thread.stretches_pass(step);
        if is_allowed {
            next.object = step.object;
            self.observe(index, &next);
        } else {
            self.end_pass(index, thread);
        }
        is_allowed
    }

    /// Ends the pass of the running `thread`, the member at `index`, if it has one.
    pub fn end_pass(&mut self, index: usize, thread: &mut Current) {
        self.settle(index);
        thread.set_pass(Box::default(), 0);
    }

    /// Counts the steps that the member at `index` has taken on a pass that it will use no more.
    pub fn settle(&mut self, index: usize) {
        if !self.members[index].streak.has_pass {
            return;
        }
        let has_company = self.members.len() > 1;
        let member = &mut self.members[index];
        let (streak, taken) = (&mut *member.streak, member.thread.pass.taken());
        let (period, (discount, _)) = (streak.period as u32, streak.worth());
        streak.recount(&member.thread.identity, taken, &mut self.trail);
        for ahead in 0..period {
            let (step, weight) = streak.ahead(ahead as usize);
            let times = (taken + period - 1 - ahead) / period;
            let rounds = &mut self.lore.atlas.spots[step.spot].rounds;
            *rounds = rounds.saturating_add(if has_company { times } else { 0 });
            let counted = times.div_ceil(discount);
            self.steps += counted as u64;
            self.chooser.spend(weight.amount * counted, &self.ready);
            self.time.tick(step.op, *weight, counted);
        }
        for _ in 0..taken % period {
            streak.push(*streak.ahead(0));
        }
        member.step = streak.ahead(streak.period - 1).0;
        streak.length = streak.length.saturating_add(taken);
        // A whole lap between two passes lets the thread lose its turn at any of its steps.
        (streak.resumes, streak.has_pass) = (streak.length.saturating_add(period), false);
    }
}
