//! A run of schedules, and what each passes on to the next.

use super::atlas::Atlas;
use super::chooser::Course;
use super::plan::Plan;
use super::planner::Planner;
use super::probe::Probe;
use super::progress::Progress;
use super::quota::{Quota, Tally};
use super::table::Table;
use super::turns::Turns;
use super::watchdog::Watchdog;
use crate::execution::Scheduler;
use crate::report::Site;
use parking_lot::Mutex;
use std::sync::Arc;

/// What a schedule may take for granted.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limits {
    /// Whether its threads must never overlap, and no other thread will wake them.
    pub is_closed_world: bool,
    /// The number of steps after which it fails.
    pub steps: Option<u64>,
}

/// What an execution is lent, and adds to.
#[derive(Default)]
pub(super) struct Lore {
    pub course: Course,
    pub atlas: Atlas,
    /// Whether a thread has ever lost its turn by going out of sight.
    pub has_had_absences: bool,
    /// Where the threads that schedules have left behind were spawned.
    pub left_threads: Vec<Option<Site>>,
    /// The waits that have timed out although a stranger had real time to end them.
    pub ended_waits: Vec<Site>,
    /// The latest strangers that have ended a wait.
    pub wakers: Vec<Probe>,
    /// Whether the body has asked for a random choice.
    pub has_drawn_lots: bool,
}

/// A body may start a new stranger in every schedule.
const MOST_WAKERS: usize = 64;

impl Lore {
    pub fn note_waker(&mut self, waker: Probe) {
        self.wakers.retain(|&it| it != waker);
        self.wakers.truncate(MOST_WAKERS - 1);
        self.wakers.insert(0, waker);
    }

    pub fn has_left_threads(&self) -> bool {
        !self.left_threads.is_empty()
    }
}

pub(crate) struct Explorer {
    planner: Planner,
    quota: Quota,
    limits: Limits,
    lore: Lore,
    tally: Tally,
    /// Whether the current schedule has come to its first window.
    has_opened: bool,
    watchdog: Watchdog,
    progress: Progress,
}

impl Explorer {
    /// Starts at the first schedule.
    pub fn new(seed: u64, first: Option<Plan>, quota: Quota, limits: Limits) -> Self {
        let (mut planner, mut lore) = (Planner::new(seed), Lore::default());
        let plan = first.unwrap_or_else(|| planner.first(quota.total() == Some(1), &lore.atlas));
        lore.course = Course::new(plan, &mut lore.atlas);
        Self {
            planner,
            quota,
            limits,
            lore,
            tally: Tally::new(),
            has_opened: false,
            watchdog: Watchdog::start(),
            progress: Progress::new(),
        }
    }

    pub fn is_at_first(&self) -> bool {
        self.tally.schedules == 0
    }

    pub fn has_seen_conflicts(&self) -> bool {
        self.lore.atlas.has_conflicts()
    }

    /// Goes on to the next schedule, unless there have been enough.
    pub fn advance(&mut self) -> bool {
        self.tally.end_schedule(&self.quota);
        self.progress.show(self.tally.schedules, self.quota.total());
        let Lore { course, atlas, .. } = &mut self.lore;
        let has_opened = std::mem::take(&mut self.has_opened);
        self.planner.review(&course.plan, has_opened, atlas);
        *course = Course::new(self.planner.plan(self.tally.schedules, atlas), atlas);
        let may_differ = self.lore.has_drawn_lots || self.has_seen_conflicts();
        !self.quota.is_met(&self.tally, may_differ)
    }

    /// Calls `execute` with the scheduler for one execution of the current schedule.
    pub fn schedule<R>(&mut self, execute: impl FnOnce(Arc<dyn Scheduler>) -> R) -> R {
        let table = Table::new(std::mem::take(&mut self.lore), self.limits);
        let turns = Arc::new(Turns(Mutex::new(table)));
        self.watchdog.watch(&turns);
        let result = execute(turns.clone());
        let mut table = turns.0.lock();
        self.lore = std::mem::take(&mut table.lore);
        self.tally
            .add_execution(table.conflicts.fingerprint, table.steps);
        self.lore.atlas.end_execution();
        self.has_opened |= table.chooser.windows.has_opened();
        result
    }
}
