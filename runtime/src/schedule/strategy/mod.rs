//! Ways to rank the threads that could run. Each is blind somewhere, so schedules take turns.

mod pos;
mod priorities;
mod uniform;

use super::atlas::Move;
use fastrand::Rng;
use priorities::Priorities;
use std::time::Duration;

/// A thread that could run.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub thread: u32,
    /// What it would do, or go on with.
    pub step: Move,
    /// Absent when the thread has just come to this step, or the strategy wants to rank it anew.
    pub rank: Option<u64>,
    /// Whether it has just started or woken, and does nothing of note before its next step.
    pub is_between_steps: bool,
    /// If it is still waiting, the deadline to which time would have to jump.
    pub due: Option<Duration>,
}

/// Ranks below this are left to windows.
const LEAST_RANK: u64 = 1 << 40;

pub(super) trait Strategy: Send {
    /// The highest runs.
    fn rank(&mut self, _candidate: &Candidate, random: &mut Rng) -> u64 {
        random.u64(LEAST_RANK..u64::MAX / 2)
    }

    /// Takes their ranks from those that are to draw again, now that `step` is taken.
    fn shake(&mut self, _step: &Move, _ready: &mut [Candidate]) {}

    /// From now on, lets all others go before `candidate`.
    fn demote(&mut self, _candidate: &Candidate) {}
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Method {
    #[default]
    Uniform,
    Pos,
    /// A priority for each thread, which lets one get far ahead.
    ByThread,
    /// A priority for each place. Threads pile up before a low one, so a bug is as likely to show
    /// with twelve threads that run the same code as with two.
    ByPlace,
    /// A priority for each thread at each place: one stops where others pass.
    BySpot,
    /// Threads go in the order of their spawning. With the next, this tries both orders of any two steps.
    OldestFirst,
    NewestFirst,
}

impl Method {
    /// In the order of their numbers.
    pub const ALL: [Self; 7] = [
        Self::Uniform,
        Self::Pos,
        Self::ByThread,
        Self::ByPlace,
        Self::BySpot,
        Self::OldestFirst,
        Self::NewestFirst,
    ];

    pub fn strategy(self) -> Box<dyn Strategy> {
        let by = |bearer| Box::new(Priorities::new(bearer, |_, lot| lot));
        let by_age = |first| Box::new(Priorities::new(|it| it.thread as u64, first));
        match self {
            Self::Uniform => Box::new(uniform::Uniform),
            Self::Pos => Box::new(pos::Pos),
            Self::ByThread => by(|it| it.thread as u64),
            Self::ByPlace => by(|it| it.step.place as u64),
            Self::BySpot => by(|it| (it.step.place as u64) << 32 | it.thread as u64),
            Self::OldestFirst => by_age(|it, _| !it.thread),
            Self::NewestFirst => by_age(|it, _| it.thread),
        }
    }
}
