//! Which schedule to try next, given what the earlier ones have shown.
//!
//! Most schedules are aimed at a window that has not been tried, and once there are none, at a chain
//! of them. That takes the conflicts seen so far for all that there are, so others are sampled.

use super::atlas::{Atlas, Move, Spot};
use super::numbering::{Numbering, mix};
use super::plan::Grain::{self, Conflicts, Steps};
use super::plan::Plan;
use super::strategy::Method::{
    self, ByPlace, BySpot, ByThread, NewestFirst, OldestFirst, Pos, Uniform,
};
use super::windows::Window;
use fastrand::Rng;

/// What the sampled schedules take turns among, each with its number of random windows.
const SAMPLES: [(Method, Grain, usize); 13] = [
    (Uniform, Steps, 0),
    (ByPlace, Conflicts, 0),
    (Uniform, Steps, 0),
    (Pos, Conflicts, 0),
    (ByPlace, Conflicts, 1),
    (ByThread, Steps, 1),
    (BySpot, Conflicts, 1),
    (Uniform, Conflicts, 0),
    (BySpot, Conflicts, 0),
    (Pos, Conflicts, 1),
    (ByThread, Steps, 2),
    (ByPlace, Conflicts, 2),
    (ByThread, Conflicts, 0),
];
/// How the threads that a window does not concern are chosen.
const BACKGROUNDS: [Method; 7] = [NewestFirst, Pos, BySpot, ByPlace, Uniform, Pos, ByThread];
/// One schedule in so many is sampled: at first, and from [`LATE`] on.
const SAMPLING: [usize; 2] = [6, 3];
const LATE: usize = 48;
/// Chains start with two windows, and may have one more after each so many, up to the longest.
const CHAINS_PER_LENGTH: usize = 48;
const LONGEST_CHAIN: usize = 4;
/// How often a chain is drawn before one that has been tried will do.
const DRAWS: usize = 6;

/// What has been tried at a place.
#[derive(Clone)]
struct Attempts {
    count: u32,
    /// The index of the plan under which a thread first came there.
    origin: usize,
    /// Whether a thread that went first has failed to come there, and so needs others' help.
    is_remote: bool,
}

pub(super) struct Planner {
    random: Rng,
    /// By place.
    attempts: Vec<Attempts>,
    /// By spot: a bit for each round that has been tried, modulo 64.
    tried: Vec<u64>,
    /// By thread, modulo their number: how many windows it has had.
    turns: [u8; 16],
    origins: Vec<Plan>,
    /// The spot and the bit of the current plan's window, if that is driven and the only one.
    aim: Option<(usize, u64)>,
    samples: usize,
    /// The hashes of those that have been tried.
    chains: Numbering,
}

impl Planner {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            attempts: Vec::new(),
            tried: Vec::new(),
            turns: [0; 16],
            origins: Vec::new(),
            aim: None,
            samples: 0,
            chains: Numbering::default(),
        }
    }

    /// Learns from the schedule that has followed `plan`.
    pub fn review(&mut self, plan: &Plan, has_opened: bool, atlas: &Atlas) {
        self.tried.resize(atlas.spots.len(), 0);
        if self.attempts.len() < atlas.places.len() {
            let new = Attempts {
                count: 0,
                origin: self.origins.len(),
                is_remote: false,
            };
            self.attempts.resize(atlas.places.len(), new);
            self.origins.push(plan.afresh());
        }
        if let (Some((spot, bit)), false) = (self.aim.take(), has_opened) {
            let attempts = &mut self.attempts[atlas.spots[spot].place];
            if !std::mem::replace(&mut attempts.is_remote, true) {
                self.tried[spot] &= !bit;
            }
        }
    }

    /// The plan of the first schedule. Others build on it, so it is the plainest: threads go in the
    /// order of their spawning. If it `is_only`, it is left to the seed.
    pub fn first(&mut self, is_only: bool, atlas: &Atlas) -> Plan {
        match is_only {
            true => self.sample(atlas),
            false => Plan::new(self.random.u32(..), OldestFirst, Conflicts),
        }
    }

    /// The plan of the later schedule with this number.
    pub fn plan(&mut self, number: usize, atlas: &Atlas) -> Plan {
        if number.is_multiple_of(SAMPLING[usize::from(number >= LATE)]) || !atlas.has_conflicts() {
            return self.sample(atlas);
        }
        let method = BACKGROUNDS[(number - 1) % BACKGROUNDS.len()];
        let mut plan = Plan::new(self.random.u32(..), method, Conflicts);
        let spot = self.least_tried(atlas);
        // Many threads or long loops have so many windows that chains cannot wait for them all.
        let is_due =
            |&spot: &usize| number % 3 != 1 || self.attempts[atlas.spots[spot].place].count < 2;
        match spot.filter(is_due) {
            Some(spot) => self.aim_at(spot, &mut plan, atlas),
            None => self.chain(&mut plan, atlas),
        }
        plan
    }

    /// Gives `plan` a chain of windows, if possible one that has not been tried.
    fn chain(&mut self, plan: &mut Plan, atlas: &Atlas) {
        let known = self.chains.count();
        for draw in 0..DRAWS {
            // Repeats are a sign that the short ones are running out.
            let longest = LONGEST_CHAIN.min(2 + known / CHAINS_PER_LENGTH + draw / 4);
            plan.windows.clear();
            let length = self.random.usize(2..=longest);
            self.add_windows(length, true, plan, atlas);
            let add = |hash, it: &Window| {
                let hash = mix(hash, it.place.unwrap_or(0) as u64);
                mix(hash, (it.thread as u64) << 32 | it.round as u64)
            };
            if self.chains.number(plan.windows.iter().fold(0, add)) == known {
                return;
            }
        }
    }

    fn sample(&mut self, atlas: &Atlas) -> Plan {
        let (method, grain, windows) = SAMPLES[self.samples % SAMPLES.len()];
        self.samples += 1;
        let mut plan = Plan::new(self.random.u32(..), method, grain);
        self.add_windows(windows, grain == Steps, &mut plan, atlas);
        plan
    }

    /// The bits of the rounds at which the thread of the spot at `index` has yet to be held.
    fn untried(&self, index: usize, spot: &Spot) -> u64 {
        !self.tried[index] & !u64::MAX.unbounded_shl(spot.most_rounds)
    }

    /// A spot with an untried round: at the contested place, and then in the thread, that has had
    /// the fewest windows.
    fn least_tried(&mut self, atlas: &Atlas) -> Option<usize> {
        let salt = self.random.u64(..);
        pick(atlas, &mut |index, spot| {
            if !atlas.is_contested(spot.place) || self.untried(index, spot) == 0 {
                return None;
            }
            let count = self.attempts[spot.place].count as u64;
            let turns = self.turns[spot.thread as usize % self.turns.len()] as u64;
            Some(count << 32 | doubt(spot, atlas) << 30 | turns << 22 | lot(salt, index) >> 10)
        })
    }

    /// Gives `plan` a window at an untried round of the spot at `index`.
    fn aim_at(&mut self, index: usize, plan: &mut Plan, atlas: &Atlas) {
        let spot = &atlas.spots[index];
        let mut untried = self.untried(index, spot);
        for _ in 0..self.random.u32(..untried.count_ones()) {
            untried &= untried - 1;
        }
        let class = untried.trailing_zeros();
        let round = class + 64 * self.random.u32(..(spot.most_rounds - class).div_ceil(64));
        self.tried[index] |= 1 << class;
        let turns = &mut self.turns[spot.thread as usize % self.turns.len()];
        *turns = turns.saturating_add(1);
        let attempts = &mut self.attempts[spot.place];
        attempts.count += 1;
        let origin = &self.origins[attempts.origin];
        // A remote place is approached in three ways in turn: beside others that run freely, by
        // what led there once, and alone after all.
        let is_driven = match attempts.count % 3 {
            _ if !attempts.is_remote || origin.windows.len() >= LONGEST_CHAIN => true,
            2 => {
                plan.method = Uniform;
                false
            }
            0 => {
                *plan = origin.clone();
                false
            }
            _ => true,
        };
        self.aim = is_driven.then_some((index, 1 << class));
        plan.windows.push(window(spot, round, is_driven));
    }

    /// Adds windows at random places, each in another thread than the one before it.
    fn add_windows(&mut self, count: usize, is_driven: bool, plan: &mut Plan, atlas: &Atlas) {
        for _ in 0..count {
            // A chain's order already makes threads late, so it seldom needs a window for that.
            let shuns_starts = self.random.u8(..8) > 0;
            let (salt, last) = (self.random.u64(..), plan.windows.last().map(|it| it.thread));
            let chosen = pick(atlas, &mut |index, spot| {
                let is_fit = plan.grain == Steps || atlas.is_contested(spot.place);
                let is_shunned = u64::from(shuns_starts && doubt(spot, atlas) == 2);
                // A place that many threads pass is no likelier than any other.
                let cost = is_shunned << 63 | lot(salt, spot.place) << 31 | lot(salt, index) >> 1;
                (is_fit && last != Some(spot.thread)).then_some(cost)
            });
            if let Some(spot) = chosen.map(|it| &atlas.spots[it]) {
                let round = self.random.u32(..spot.most_rounds);
                plan.windows.push(window(spot, round, is_driven));
            }
        }
    }
}

/// Of the spots at which another thread has been alive, the one to which `cost` gives the least.
fn pick(atlas: &Atlas, cost: &mut dyn FnMut(usize, &Spot) -> Option<u64>) -> Option<usize> {
    let (mut best, mut least) = (None, u64::MAX);
    for (index, spot) in atlas.spots.iter().enumerate() {
        if spot.most_rounds > 0
            && let Some(cost) = cost(index, spot)
            && cost <= least
        {
            (best, least) = (Some(index), cost);
        }
    }
    best
}

/// How unlikely a window at `spot` is to show anything: 0 between two different steps that both
/// conflict, and 2 before a thread's first step, where it only makes the thread late.
fn doubt(spot: &Spot, atlas: &Atlas) -> u64 {
    match atlas.is_contested(spot.follows) {
        true => 0,
        false if spot.follows != Move::START.place || spot.most_rounds > 1 => 1,
        false => 2,
    }
}

/// 32 random bits for `index`, which are the same for the same `salt`.
fn lot(salt: u64, index: usize) -> u64 {
    mix(mix(salt, index as u64), salt) >> 32
}

fn window(spot: &Spot, round: u32, is_driven: bool) -> Window {
    Window {
        thread: spot.thread,
        place: Some(spot.place),
        ordinal: None,
        round,
        is_driven,
    }
}
