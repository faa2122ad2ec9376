//! Holding a thread before one of its steps, for as long as any other can run.
//!
//! Most bugs need just that: a thread has done one half of something, and others come before the
//! second half. A chain of `n` windows is PCT at depth `n + 1` (Burckhardt et al., ASPLOS 2010), with
//! change points that are named by their place and not by a count of all steps.

use super::atlas::Move;
use super::strategy::Candidate;

/// Where a thread is to be held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub thread: u32,
    /// Its index in the atlas, which a token does not have.
    pub place: Option<usize>,
    /// The plan's name for the place, once a thread has come there.
    pub ordinal: Option<usize>,
    /// How often the thread passes the place before it is held.
    pub round: u32,
    /// Whether the thread goes before all others until it is there.
    pub is_driven: bool,
}

#[derive(Clone, Copy)]
enum State {
    Driving,
    Waiting,
    Open,
    Closed,
}

struct Progress {
    thread: u32,
    round: u32,
    /// Until a thread has come there, one that no step has.
    place: usize,
    state: State,
}

/// How far one execution has come with its plan's windows.
pub(super) struct Windows(Box<[Progress]>);

impl Windows {
    pub fn new(windows: &[Window]) -> Self {
        let start = |it: &Window| Progress {
            thread: it.thread,
            round: it.round,
            place: it.ordinal.and(it.place).unwrap_or(usize::MAX),
            state: match it.is_driven {
                true => State::Driving,
                false => State::Waiting,
            },
        };
        Self(windows.iter().map(start).collect())
    }

    /// Learns the place of the window at `index`.
    pub fn locate(&mut self, index: usize, place: usize) {
        self.0[index].place = place;
    }

    /// Whether the first window's thread has come to it.
    pub fn has_opened(&self) -> bool {
        let state = self.0.first().map(|it| it.state);
        matches!(state, Some(State::Open | State::Closed))
    }

    /// Notes that `thread` has come to `step`, which it has passed `round` times.
    pub fn arrive(&mut self, thread: u32, step: &Move, round: u32) {
        let mut rest = &mut *self.0;
        while let [it, others @ ..] = rest {
            if it.is_ahead_of(thread, step) && round >= it.round {
                it.state = State::Open;
            }
            rest = others;
        }
    }

    /// The round in which `thread` is next to be held at the place of `step`.
    pub fn next_round(&self, thread: u32, step: &Move) -> Option<u32> {
        let ahead = self.0.iter().filter(|it| it.is_ahead_of(thread, step));
        ahead.map(|it| it.round).min()
    }

    /// What becomes of the `rank` that a strategy has given to `candidate`.
    pub fn adjust(&self, candidate: &Candidate, mut rank: u64) -> u64 {
        let (mut rest, mut is_low) = (&*self.0, false);
        while let [it, others @ ..] = rest {
            rest = others;
            let is_own = it.thread == candidate.thread;
            match it.state {
                State::Closed => {}
                State::Driving if is_own => return u64::MAX - (self.0.len() - rest.len()) as u64,
                // Those that opened first close first.
                State::Open if is_own => (rank, is_low) = (rest.len() as u64, true),
                // Others that come to the place stop too, since any of them may close the gap
                // that the held thread has left. They go on before it does.
                _ if !is_own && !is_low && it.place == candidate.step.place => {
                    (rank, is_low) = ((rank >> 32) + self.0.len() as u64, true);
                }
                _ => {}
            }
        }
        rank
    }

    /// Notes that `thread` goes on.
    pub fn leave(&mut self, thread: u32) {
        let mut rest = &mut *self.0;
        while let [it, others @ ..] = rest {
            if it.thread == thread && matches!(it.state, State::Open) {
                it.state = State::Closed;
            }
            rest = others;
        }
    }

    /// Makes way for what `spinner` is waiting for: it is driven no more or, if it was not, nobody
    /// is held any more.
    pub fn relent(&mut self, spinner: u32) {
        let is_driven = |it: &Progress| it.thread == spinner && matches!(it.state, State::Driving);
        let was_driven = self.0.iter().any(is_driven);
        for it in &mut self.0 {
            if is_driven(it) {
                it.state = State::Waiting;
            } else if !was_driven && matches!(it.state, State::Open) {
                it.state = State::Closed;
            }
        }
    }
}

impl Progress {
    #[inline(always)]
    fn is_ahead_of(&self, thread: u32, step: &Move) -> bool {
        self.thread == thread
            && self.place == step.place
            && matches!(self.state, State::Driving | State::Waiting)
    }
}
