//! A schedule's decisions: where threads may be switched, and to which.

use super::atlas::{Atlas, Move};
use super::conflicts::{is_discreet, is_private};
use super::plan::{Grain, Plan};
use super::strategy::{Candidate, Strategy};
use super::streak::LONGEST_LAP;
use super::windows::Windows;
use crate::execution::Op;
use fastrand::Rng;

/// How much may be done, in the units of [`Weight`](super::weight::Weight), before the thread that
/// has waited longest gets a turn. Most loops that go on for long are spinning, but some give up
/// after many rounds, so each schedule draws one of these.
const PATIENCES: [u32; 4] = [256, 512, 2048, 32_768];
/// Each time that it runs out it shrinks, down to this, or else every spin would cost all of it.
const LEAST_PATIENCE: u32 = 63;

/// Half of all schedules have this warm-up, a quarter twice as much, and so on. So each length gets
/// the same share of the time, and some schedules switch all through a long loop.
const LEAST_WARM_UP: u32 = LONGEST_LAP as u32;

/// A plan that is being followed. It lasts for all of the schedule's executions.
#[derive(Default)]
pub(super) struct Course {
    pub plan: Plan,
    /// How many places have an ordinal.
    met: usize,
}

impl Course {
    pub fn new(plan: Plan, atlas: &mut Atlas) -> Self {
        for place in &mut atlas.places {
            place.ordinal = None;
        }
        Self { plan, met: 0 }
    }

    /// Whether threads may be switched before `step`.
    pub fn switches_at(&mut self, step: &Move, atlas: &mut Atlas, windows: &mut Windows) -> bool {
        let is_fine = matches!(self.plan.grain, Grain::Steps) || matches!(step.op, Op::Yield);
        if !is_fine && is_private(step.op) {
            return false;
        }
        let ordinal = match atlas.places[step.place].ordinal {
            Some(ordinal) => ordinal,
            None => self.meet(step, atlas, windows),
        };
        is_fine || self.plan.switches[ordinal]
    }

    /// Gives the place of `step` its ordinal. A plan that is repeated knows what to do there; any
    /// other goes by what has been learnt, and keeps that.
    fn meet(&mut self, step: &Move, atlas: &mut Atlas, windows: &mut Windows) -> usize {
        let (ordinal, place) = (self.met, &mut atlas.places[step.place]);
        (self.met, place.ordinal) = (ordinal + 1, Some(ordinal));
        if ordinal == self.plan.switches.len() {
            let switches = place.is_contested.unwrap_or(!is_discreet(step.op));
            self.plan.switches.push(switches);
        }
        for (index, window) in self.plan.windows.iter_mut().enumerate() {
            if window.place == Some(step.place) || window.ordinal == Some(ordinal) {
                (window.place, window.ordinal) = (Some(step.place), Some(ordinal));
                windows.locate(index, step.place);
            }
        }
        ordinal
    }
}

/// The choices of one execution.
pub(super) struct Chooser {
    strategy: Box<dyn Strategy>,
    grain: Grain,
    pub windows: Windows,
    pub random: Rng,
    /// How long a loop goes on before its thread is given a pass.
    pub warm_up: u32,
    patience: u32,
    /// The weight of the steps for which the same thread has been first in line.
    spent: u32,
    first_in_line: u32,
}

impl Chooser {
    pub fn new(plan: &Plan) -> Self {
        let mut random = Rng::with_seed(plan.seed.into());
        Self {
            strategy: plan.method.strategy(),
            grain: plan.grain,
            windows: Windows::new(&plan.windows),
            patience: PATIENCES[random.u32(..PATIENCES.len() as u32) as usize],
            warm_up: LEAST_WARM_UP << random.u32(..).trailing_zeros().min(16),
            random,
            spent: 0,
            first_in_line: 0,
        }
    }

    /// Counts steps of this `weight` in all. `ready` has the longest wait first.
    pub fn spend(&mut self, weight: u32, ready: &[Candidate]) {
        match ready {
            [first, ..] if self.first_in_line == first.thread => self.spent += weight,
            [first, ..] => (self.first_in_line, self.spent) = (first.thread, 0),
            [] => self.spent = 0,
        }
    }

    /// From now on a thread that waits by spinning soon loses its turn.
    pub fn hurry(&mut self) {
        self.patience = LEAST_PATIENCE;
    }

    /// The weight that may still be spent.
    pub fn patience_left(&self) -> u32 {
        self.patience.saturating_sub(self.spent)
    }

    #[inline(always)]
    pub fn is_impatient(&self) -> bool {
        self.spent > self.patience
    }

    /// The index of the candidate that is to run. The latest to have run is last, if it can go on.
    pub fn choose(&mut self, ready: &mut [Candidate]) -> usize {
        let index = self.decide(ready);
        if index == 0 {
            self.spent = 0;
        }
        self.windows.leave(ready[index].thread);
        index
    }

    fn decide(&mut self, ready: &mut [Candidate]) -> usize {
        let last = ready.len() - 1;
        if last == 0 {
            return 0;
        } else if self.is_impatient() {
            self.patience = LEAST_PATIENCE.max(self.patience / 4);
            self.windows.relent(ready[last].thread);
            self.strategy.demote(&ready[last]);
            ready.iter_mut().for_each(|it| it.rank = None);
            return 0;
        }
        let (mut index, mut chosen, mut highest) = (0, 0, 0);
        // Strategies choose better when they know every thread's next step.
        while index <= last && matches!(self.grain, Grain::Conflicts) {
            if ready[index].is_between_steps
                && let lot = self.random.u64(..) | 1
                && lot > highest
            {
                (chosen, highest) = (index, lot);
            }
            index += 1;
        }
        if highest > 0 {
            chosen
        } else {
            self.best(ready)
        }
    }

    fn best(&mut self, ready: &mut [Candidate]) -> usize {
        let (mut index, mut chosen, mut highest) = (0, 0, 0);
        while index < ready.len() {
            let candidate = &mut ready[index];
            let rank = match candidate.rank {
                Some(rank) => rank,
                None => self.strategy.rank(candidate, &mut self.random),
            };
            candidate.rank = Some(rank);
            let rank = self.windows.adjust(candidate, rank);
            if rank >= highest {
                (chosen, highest) = (index, rank);
            }
            index += 1;
        }
        let step = ready[chosen].step;
        self.strategy.shake(&step, ready);
        chosen
    }
}
