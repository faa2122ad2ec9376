//! Where one execution's effects and infos wait for each other, and which states have been tried.

use super::meeting::{Part, Side};
use crate::execution::{Current, Spin, Thread};
use crate::report::{Finding, Note, Site};
use crate::schedule::{Interrupted, Target, Wait, Waiters};
use std::sync::Arc;
use std::time::Duration;

/// How long either side waits for the other.
const PATIENCE: Duration = Duration::from_secs(1);
/// A schedule's time passes only a microsecond a step, so there an effect also gives up once this
/// many infos in a row have shown nothing new.
const SCHEDULED_PASSES: u32 = 1_000;
/// No more states of one name are tried, as a counter has no end.
const MOST_STATES: usize = 1_000;

/// A thread that waits for the other side.
struct Caller {
    thread: Arc<Thread>,
    site: Site,
    /// Present for an info.
    state: Option<String>,
    /// Present once the other side has come.
    part: Option<Part>,
}

/// A set of states, in order.
#[derive(Clone, Default)]
struct States(Vec<String>);

impl States {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn contains(&self, state: &String) -> bool {
        self.0.binary_search(state).is_ok()
    }

    /// Says whether it is new.
    #[inline]
    fn insert(&mut self, state: &String) -> bool {
        let Err(index) = self.0.binary_search(state) else {
            return false;
        };
        self.0.insert(index, state.clone());
        true
    }
}

/// All that has one name.
#[derive(Default)]
struct Topic {
    name: String,
    /// The states at which the effect has run, in this execution or an earlier one.
    tried: States,
    /// The states that this execution's infos have shown.
    shown: States,
    /// How many infos have come since one showed a state for the first time.
    passes: u32,
    /// How many infos have waited in vain.
    misses: u32,
    has_effect_come: bool,
    callers: Vec<Caller>,
}

#[derive(Default)]
struct State {
    /// By name.
    topics: Vec<Topic>,
    /// A note on each effect that has run in this execution.
    applied: Vec<Note>,
    has_tried_more: bool,
    is_over: bool,
    waiters: Waiters,
}

#[derive(Default)]
pub(crate) struct Stage(Spin<State>);

impl State {
    #[inline]
    fn topic(&mut self, name: &str) -> &mut Topic {
        let index = self.topics.partition_point(|it| *it.name < *name);
        if self.topics.get(index).is_none_or(|it| it.name != name) {
            let name = name.to_owned();
            self.topics.insert(
                index,
                Topic {
                    name,
                    ..Topic::default()
                },
            );
        }
        &mut self.topics[index]
    }

    /// Pairs a waiting effect with a waiting info whose state is still untried, if there are both.
    #[inline]
    fn introduce(&mut self, name: &str) {
        let Topic { tried, callers, .. } = self.topic(name);
        let find = |is_wanted: &dyn Fn(&Option<String>) -> bool| {
            let is_free = |it: &Caller| it.part.is_none() && is_wanted(&it.state);
            callers.iter().position(is_free)
        };
        let is_untried = |it: &Option<String>| it.as_ref().is_some_and(|it| !tried.contains(it));
        let (Some(effect), Some(info)) = (find(&Option::is_none), find(&is_untried)) else {
            return;
        };
        let [effect, info] = callers
            .get_disjoint_mut([effect, info])
            .expect("they differ");
        [effect.part, info.part] = Part::pair(effect.thread.clone(), info.thread.clone()).map(Some);
        let state = info.state.clone().expect("it is an info");
        let note = Note::fact(format!("the effect `{name}` ran at state {state}"))
            .at(effect.site, "the effect")
            .at(
                info.site,
                format!("{} was held here", info.thread.identity.info().name),
            );
        tried.insert(&state);
        self.applied.push(note);
        self.has_tried_more = true;
    }
}

impl Stage {
    /// Waits for an info with an untried state.
    #[inline]
    pub(super) fn effect(&self, thread: &mut Current, name: &str, site: Site) -> Option<Part> {
        let part = self.call(thread, name, None, site, PATIENCE);
        if part.is_none() {
            let note = Note::fact(format!("the effect `{name}` ran with no thread held"));
            self.0
                .lock()
                .applied
                .push(note.at(site, "no untried state came"));
        }
        part
    }

    /// Waits for the effect, and then for its closure, unless `state` has been tried.
    #[inline]
    pub(super) fn info(
        &self,
        thread: &mut Current,
        name: &str,
        state: String,
        site: Site,
    ) -> Option<Part> {
        let mut stage = self.0.lock();
        let topic = stage.topic(name);
        let is_first = topic.shown.len() <= MOST_STATES && topic.shown.insert(&state);
        topic.passes = if is_first {
            0
        } else {
            topic.passes.saturating_add(1)
        };
        if topic.tried.contains(&state) || topic.tried.len() == MOST_STATES {
            if topic.passes == SCHEDULED_PASSES {
                let woken = stage.waiters.take_all();
                drop(stage);
                woken.wake();
            }
            return None;
        }
        // Each miss makes it less likely that an effect will come.
        let patience = match is_first {
            true => PATIENCE / (1 << topic.misses.min(31)),
            false => Duration::ZERO,
        };
        drop(stage);
        let part = self.call(thread, name, Some(state), site, patience);
        match &part {
            Some(part) => part.await_other(thread, site),
            None => self.0.lock().topic(name).misses += u32::from(is_first),
        }
        part
    }

    /// Waits for the other side. An effect's `patience` starts afresh with each state that is shown.
    #[inline]
    fn call(
        &self,
        thread: &mut Current,
        name: &str,
        state: Option<String>,
        site: Site,
        patience: Duration,
    ) -> Option<Part> {
        let side = state.as_ref().map_or(Side::Effect, |_| Side::Info);
        let mut stage = self.0.lock();
        if stage.is_over {
            return None;
        }
        let topic = stage.topic(name);
        topic.callers.push(Caller {
            thread: thread.share(),
            site,
            state,
            part: None,
        });
        if let Side::Effect = side {
            (topic.has_effect_come, topic.passes) = (true, 0);
        }
        let mut shown = topic.shown.len();
        stage.introduce(name);
        let woken = stage.waiters.take_all();
        drop(stage);
        woken.wake();

        let id = thread.identity.id;
        let is_mine = |it: &Caller| it.thread.identity.id == id;
        let is_settled = |thread: &mut Current, stage: &mut State| {
            let (is_over, topic) = (stage.is_over, stage.topic(name));
            let is_futile = match side {
                // The effect has been, and will hardly come again.
                Side::Info => topic.has_effect_come,
                Side::Effect => thread.scheduler().is_some() && topic.passes >= SCHEDULED_PASSES,
            };
            let has_met = topic
                .callers
                .iter()
                .any(|it| is_mine(it) && it.part.is_some());
            (has_met || is_futile || is_over).then_some(())
        };
        let mut stage = loop {
            let wait = Wait::until(Target::Handshake, site, thread.deadline(patience));
            let outcome = thread.block_on(&wait, &self.0, |it| &mut it.waiters, is_settled);
            let mut stage = self.0.lock();
            let before = std::mem::replace(&mut shown, stage.topic(name).shown.len());
            if !matches!((side, outcome), (Side::Effect, Err(Interrupted::TimedOut)))
                || shown == before
            {
                break stage;
            }
        };
        let callers = &mut stage.topic(name).callers;
        let index = callers.iter().position(is_mine).expect("it was added");
        let part = callers.remove(index).part;
        drop(stage);
        thread.abandon_wait();
        part
    }

    /// Says where the effects ran.
    pub fn annotate(&self, finding: &mut Finding) {
        finding.notes.extend_from_slice(&self.0.lock().applied);
    }

    /// Ends the execution's handshakes. If it tried a state, returns the stage for the next.
    pub fn close(&self) -> Option<Self> {
        let mut stage = self.0.lock();
        stage.is_over = true;
        let carry = |topic: &Topic| Topic {
            name: topic.name.clone(),
            tried: topic.tried.clone(),
            ..Topic::default()
        };
        let next = stage.has_tried_more.then(|| State {
            topics: stage.topics.iter().map(carry).collect(),
            ..State::default()
        });
        let woken = stage.waiters.take_all();
        drop(stage);
        woken.wake();
        next.map(|state| Self(Spin::new(state)))
    }

    /// For each effect of the execution, the states that it never ran at, in a warning's words.
    pub fn blind_spots(&self) -> Vec<String> {
        let describe = |topic: &Topic| {
            let name = &topic.name;
            let mut untried = topic.shown.0.iter().filter(|it| !topic.tried.contains(it));
            let first = untried.next().filter(|_| topic.has_effect_come)?;
            let more = match untried.count() {
                _ if topic.tried.len() == MOST_STATES => {
                    format!(" (the limit is {MOST_STATES} states)")
                }
                0 => String::new(),
                count => format!(" nor at {count} more"),
            };
            Some(format!(
                "the effect `{name}` never ran at state {first}{more}"
            ))
        };
        self.0.lock().topics.iter().filter_map(describe).collect()
    }
}
