//! One run of a test's body: its threads and its findings.

use super::context::Budget;
use super::explain::Link;
use super::thread::attention;
use super::{Scheduler, Thread, Watcher, nudge, slots};
use crate::order::{Clock, Time};
use crate::report::{self, Finding, Kind, Note, Place, Role, Site};
use crate::schedule::Stage;
use crate::shadow::Word;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::mem::replace;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI32};
use std::time::{Duration, Instant};

/// How long detached threads get to end or block, once the body has returned.
const SETTLING_TIME: Duration = Duration::from_secs(1);

/// How an execution is run.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// The test's name, if that is not the name of the root's thread.
    pub test: Option<String>,
    /// Whether threads go on after a race.
    pub keep_going: bool,
    /// Whether findings are printed, and saved for CI.
    pub loud: bool,
    /// Whether another thread will report in the root's place, should the root be stuck.
    pub supervised: bool,
    /// Whether the process has nothing else to do, and so may end if the root is stuck.
    pub is_main: bool,
    /// Whether it began at a test's first use of a tracked type, and ends with that test's thread.
    pub is_plain_test: bool,
    /// Whether each thread's latest step is kept, for [`Execution::time_out`].
    pub keeps_steps: bool,
    /// Makes threads change slots this often, as they otherwise do when time would overflow. It
    /// also has them take at once the shortcuts that only long runs earn.
    pub ticks_per_slot: Option<Time>,
    pub scheduler: Option<Arc<dyn Scheduler>>,
    /// Where `effect` and `info` meet. Without it they only call their closures.
    pub stage: Option<Arc<Stage>>,
    pub watchers: Vec<Arc<dyn Watcher>>,
}

pub(crate) struct Execution {
    pub(super) id: u64,
    /// The test's name.
    name: Option<String>,
    pub settings: Settings,
    /// Whether it was asked for. Otherwise it began when a thread first used a tracked type.
    pub(super) checked: bool,
    pub(super) state: Mutex<State>,
    /// How many findings have been printed. It is locked while one is being printed.
    printed: Mutex<usize>,
    pub(super) budget: Budget,
    pub(super) ended_runs: super::task::EndedRuns,
    pub(super) shared_pages: super::lease::SharedPages,
    pub(super) nudges: AtomicI32,
    /// Whether a thread that should have unwound cannot, and keeps waiting.
    pub(super) has_stuck_thread: AtomicBool,
}

#[derive(Default)]
pub(super) struct State {
    /// The live threads, oldest first.
    pub threads: Vec<Arc<Thread>>,
    pub started: u32,
    /// All that the ended threads did.
    pub done: Clock,
    pub has_accessed: bool,
    pub links: VecDeque<Link>,
    pub stopped_at: Option<Instant>,
    pub ended: bool,
    is_doomed: bool,
    findings: Vec<Finding>,
    /// The index of the finding for each kind and pair of sites.
    distinct: FxHashMap<(Kind, Option<Site>, Option<Site>), usize>,
    racy_variables: FxHashSet<usize>,
}

/// Two accesses are one pair whichever came first.
fn pair(kind: Kind, a: Option<Site>, b: Option<Site>) -> (Kind, Option<Site>, Option<Site>) {
    (kind, a.min(b), a.max(b))
}

impl Finding {
    /// What two findings share if they are one fault.
    pub(crate) fn lines(&self) -> (Kind, Option<Site>, Option<Site>) {
        let site = |index: usize| self.places.get(index).map(|place| place.site);
        pair(self.kind, site(0), site(1))
    }
}

/// Prints a finding and saves it for CI. A panic has printed its own message, so its report is
/// news only if it has a schedule or an effect.
pub(crate) fn publish(finding: &Finding) {
    if finding.kind != Kind::Panic || finding.seed.is_some() || !finding.notes.is_empty() {
        report::print(finding);
    }
    report::save(finding);
}

impl Execution {
    pub(super) fn new(mut settings: Settings, checked: bool) -> Arc<Self> {
        settings.watchers.extend(crate::watch::mutation::watcher());
        Arc::new(Self {
            id: super::current::stamp_block(),
            name: settings.test.clone().or_else(super::lifecycle::thread_name),
            budget: Budget::new(settings.ticks_per_slot.is_some()),
            settings,
            checked,
            state: Mutex::default(),
            printed: Mutex::new(0),
            ended_runs: Default::default(),
            shared_pages: Default::default(),
            nudges: AtomicI32::new(nudge::BUDGET),
            has_stuck_thread: AtomicBool::new(false),
        })
    }

    /// An execution that [`Root::enter`](super::Root::enter) is to run.
    pub fn checked(settings: Settings) -> Arc<Self> {
        Self::new(settings, true)
    }

    /// Adds the test's name, where its effects ran, and the schedule's seed.
    pub(super) fn annotate(&self, finding: &mut Finding) {
        finding.test.clone_from(&self.name);
        if let Some(stage) = &self.settings.stage {
            stage.annotate(finding);
        }
        if let Some(scheduler) = &self.settings.scheduler {
            scheduler.annotate(finding);
        }
    }

    /// Takes a finding, and stops the threads unless they are to go on after its kind. Gives it
    /// back if there is no running test to fail.
    pub fn record(&self, mut finding: Finding) -> Option<Finding> {
        self.annotate(&mut finding);
        let kind = finding.kind;
        let mut state = self.state.lock();
        if !self.checked || state.ended {
            return Some(finding);
        }
        if state.stopped_at.is_none() {
            let (key, next) = (finding.lines(), state.findings.len());
            match *state.distinct.entry(key).or_insert(next) {
                index if index == next => state.findings.push(finding),
                index => state.findings[index].count += 1,
            }
        }
        let stops = match kind {
            // Threads that outlive a panicking `main` run on in std too.
            Kind::Panic => self.settings.scheduler.is_some(),
            Kind::Deadlock | Kind::Timeout => true,
            _ => !self.settings.keep_going,
        };
        if stops {
            state.stopped_at.get_or_insert_with(Instant::now);
        }
        drop(state);
        if stops {
            self.stop();
        }
        None
    }

    /// Counts a race that is already known, and says whether it was.
    pub(super) fn recount(&self, kind: Kind, sites: [Site; 2], variable: usize) -> bool {
        let state = &mut *self.state.lock();
        if !self.checked || state.ended {
            return false;
        } else if state.stopped_at.is_some() {
            return true;
        }
        state.racy_variables.insert(variable);
        let known = state
            .distinct
            .get(&pair(kind, Some(sites[0]), Some(sites[1])));
        known.map(|&it| state.findings[it].count += 1).is_some()
    }

    /// Makes every thread unwind at its next tracked operation, and wakes those that wait.
    pub fn stop(&self) {
        let threads = {
            let mut state = self.state.lock();
            if !(self.checked || self.settings.is_plain_test) || state.ended {
                return;
            }
            state.stopped_at.get_or_insert_with(Instant::now);
            state.threads.clone()
        };
        threads.iter().for_each(|it| it.alert(attention::STOP));
        threads.iter().for_each(|it| it.wake());
    }

    /// Stops a plain test if it is still running a while after one of its threads has panicked with
    /// a finding. Others may wait for that thread for good, and the report would never be shown.
    pub(super) fn stop_unless_it_ends(self: &Arc<Self>) {
        if self.settings.is_plain_test && !replace(&mut self.state.lock().is_doomed, true) {
            let execution = Arc::downgrade(self);
            std::thread::spawn(move || {
                std::thread::sleep(2 * super::GRACE);
                execution.upgrade().inspect(|it| it.stop());
            });
        }
    }

    /// How long ago the execution was stopped, if it was.
    pub fn stopped_for(&self) -> Option<Duration> {
        self.state.lock().stopped_at.map(|at| at.elapsed())
    }

    /// Fails the execution for taking longer than `limit`, showing where each thread last was.
    pub fn time_out(&self, limit: Duration) {
        let headline = format!("the test did not finish within {limit:?}");
        let mut finding = Finding::new(Kind::Timeout, headline);
        let threads = self.state.lock().threads.clone();
        for thread in threads {
            let (info, last) = (thread.identity.info(), thread.last_step.lock().clone());
            let Some((op, site)) = last.step else {
                let note = Note::fact(format!("{} has made no tracked operation", info.name));
                let spawned = info.spawned_at.into_iter();
                let cite = |note: Note, site| note.at(site, "spawned here");
                finding.notes.push(spawned.fold(note, cite));
                continue;
            };
            finding.places.push(Place {
                role: Role::Fault,
                action: match thread.queued.load(Relaxed) {
                    true => format!("blocked in this {}", op.name()),
                    false => format!("last seen at this {}", op.name()),
                },
                site,
                thread: Some(info),
                locks: last.locks,
                stack: None,
            });
        }
        self.record(finding);
    }

    /// Prints and saves the findings that have not been, if the execution is loud.
    pub fn flush(&self) {
        if self.settings.loud {
            let mut printed = self.printed.lock();
            let fresh = self.state.lock().findings[*printed..].to_vec();
            *printed += fresh.len();
            fresh.iter().for_each(publish);
        }
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.state.lock().findings.clone()
    }

    pub fn live_threads(&self) -> usize {
        self.state.lock().threads.len()
    }

    pub fn racy_variables(&self) -> usize {
        self.state.lock().racy_variables.len()
    }

    /// Whether several threads ran, and none of them touched anything tracked.
    pub fn saw_nothing(&self) -> bool {
        let state = self.state.lock();
        state.started > 1 && !state.has_accessed && state.threads.is_empty()
    }

    /// Waits, for a bounded time, until every thread but the root has ended or is at rest.
    pub(super) fn settle(&self) {
        let (mut start, mut before) = (None, None);
        for round in 0.. {
            let state = self.state.lock();
            let others = state.threads.iter().filter(|it| it.identity.number > 0);
            let naps: Option<u64> = others.map(|thread| thread.parker.nap()).sum();
            drop(state);
            // One look could see each of two threads asleep after it has woken the other.
            let is_settled = naps == Some(0) || (naps.is_some() && naps == before);
            if is_settled || start.get_or_insert_with(Instant::now).elapsed() > SETTLING_TIME {
                return;
            } else if round < 200 {
                std::thread::yield_now();
            } else {
                std::thread::sleep(Duration::from_micros(200));
            }
            before = naps;
        }
    }

    /// Ends the execution: all that it has done is ordered before executions that start later.
    pub(super) fn end(&self) {
        let state = &mut *self.state.lock();
        state.ended = true;
        for thread in &state.threads {
            let epoch = Word::from_bits(thread.shortcut.lock().with(0)).epoch();
            thread.alert(attention::LEFT_OVER);
            state.done.include(epoch);
        }
        slots::end_execution(self.id, &std::mem::take(&mut state.done));
    }
}
