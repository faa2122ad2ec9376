//! What a schedule knows of one of its threads.

use super::Wait;
use super::atlas::Move;
use super::conflicts::History;
use super::gate::Gate;
use super::probe::Probe;
use super::strangers::Acquaintance;
use super::streak::Streak;
use crate::execution::{Current, Held, Thread};
use crate::shadow::Word;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) enum Status {
    Ready,
    Running,
    /// With its place, for a report.
    Blocked(Wait, Option<Word>),
    /// It has lost its turn by being blocked, or busy, in code that is not tracked.
    Outside,
    /// It is the root, and waits for the others to end or block.
    Finishing,
}

pub(super) struct Member {
    pub number: u32,
    pub thread: Arc<Thread>,
    pub gate: Arc<Gate>,
    pub status: Status,
    /// Present once it has started.
    pub acquaintance: Option<Acquaintance>,
    /// The step that it is at or has last taken.
    pub step: Move,
    /// The place of its latest step at which threads could be switched.
    pub last_switch: usize,
    pub history: History,
    pub streak: Box<Streak>,
    /// The scope that it has taken a step in.
    pub scope: Option<u64>,
    /// Whether it was woken before it had blocked.
    pub is_woken: bool,
    /// The locks that it held when it last gave up its turn or, after the body, took a step.
    pub held: Vec<Held>,
}

impl Member {
    pub fn new(thread: &Arc<Thread>) -> Self {
        Self {
            number: thread.identity.number,
            thread: thread.clone(),
            gate: Arc::default(),
            status: Status::Ready,
            acquaintance: None,
            step: Move::START,
            last_switch: Move::START.place,
            history: History::default(),
            streak: Box::new(Streak::new()),
            scope: None,
            is_woken: false,
            held: Vec::new(),
        }
    }

    pub fn note_locks(&mut self, thread: &mut Current) {
        self.held.clear();
        self.held.extend_from_slice(thread.held());
    }

    pub fn probe(&self) -> Option<Probe> {
        self.acquaintance.as_ref().map(|it| it.0)
    }
}
