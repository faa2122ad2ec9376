//! The thread that notices when nothing happens in a schedule, as when the thread that has the turn
//! is blocked out of sight.

use super::closing::CLOSING_TIME;
use super::idle::Idleness;
use super::member::Status;
use super::table::Table;
use super::turns::{Turns, pass_on};
use super::{Bystander, Pause};
use parking_lot::{Mutex, MutexGuard};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

/// Each pair holds the figure for the start, and that for a site after which threads have often
/// been out of sight. At first the watchdog is slow to act, since that spoils a seed.
type Pace = [Duration; 2];
const TICK: Pace = [Duration::from_millis(5), Duration::from_micros(150)];
/// How long a thread may sleep, or work, without a step before it loses its turn.
const ASLEEP: Pace = [Duration::from_millis(25), Duration::ZERO];
const BUSY: Pace = [Duration::from_millis(500), Duration::from_millis(10)];
const OFTEN: u32 = 3;
/// The first of a run gets longer to sleep: on a loaded machine it may only be waiting for a lock
/// of the allocator's, say, whose holder has been preempted.
const ASLEEP_AT_FIRST: Duration = Duration::from_millis(300);

/// Watches one execution after another, until it is dropped.
pub(super) struct Watchdog {
    watched: Arc<Mutex<Weak<Turns>>>,
    _thread: Bystander,
}

/// A stretch in which nothing has happened.
struct Silence {
    turns: Weak<Turns>,
    pulse: u64,
    since: Instant,
    /// For how long the running thread has been seen asleep.
    slept: Duration,
    /// Its processor time at the start.
    worked: Option<Duration>,
    idleness: Idleness,
}

impl Watchdog {
    pub fn start() -> Self {
        let watched = Arc::<Mutex<Weak<Turns>>>::default();
        let shown = watched.clone();
        let watch = move |pause: Pause<'_>| {
            let (mut silence, mut tick) = (None, TICK[0]);
            while pause(tick) {
                let turns = shown.lock().upgrade();
                if let Some(turns) = turns {
                    look(&turns, &mut silence, &mut tick);
                }
            }
        };
        Self {
            watched,
            _thread: Bystander::start("racewatch watchdog", Box::new(watch)),
        }
    }

    pub fn watch(&self, turns: &Arc<Turns>) {
        *self.watched.lock() = Arc::downgrade(turns);
    }
}

fn look(turns: &Arc<Turns>, silence: &mut Option<Silence>, tick: &mut Duration) {
    let mut table = turns.0.lock();
    if table.ended.is_some() || table.members.is_empty() {
        return;
    }
    // A thread that is out of sight at the end of every schedule is not worth a second each time.
    let is_futile = table.lore.has_left_threads() && table.running.is_none();
    let limit = if is_futile { ASLEEP[0] } else { CLOSING_TIME };
    if let Some(closing) = &mut table.closing
        && !closing.is_overdue
        && closing.began.elapsed() > limit
    {
        closing.is_overdue = true;
        return pass_on(table);
    }
    let is_same =
        |it: &&mut Silence| it.pulse == table.pulse() && it.turns.as_ptr() == Arc::as_ptr(turns);
    let Some(silence) = silence.as_mut().filter(is_same) else {
        *silence = Some(Silence {
            turns: Arc::downgrade(turns),
            pulse: table.pulse(),
            since: Instant::now(),
            slept: Duration::ZERO,
            worked: None,
            idleness: Idleness::default(),
        });
        return;
    };
    match table.running {
        Some(_) if table.limits.is_closed_world && !table.members[0].thread.is_stopped() => {}
        Some(thread) => look_at_running(table, thread, silence, tick),
        None => silence.idleness.look(table, silence.since.elapsed()),
    }
}

fn look_at_running(
    mut table: MutexGuard<'_, Table>,
    thread: u32,
    silence: &mut Silence,
    tick: &mut Duration,
) {
    let member = table.member(thread);
    let (Some(probe), true) = (member.probe(), member.gate.is_passed()) else {
        return;
    };
    let place = member.step.place;
    let pace = usize::from(table.lore.atlas.places[place].absences >= OFTEN);
    let longest_sleep = match table.lore.has_had_absences {
        true => ASLEEP[pace],
        false => ASLEEP_AT_FIRST,
    };
    let is_away = match MutexGuard::unlocked(&mut table, || probe.sample()) {
        Some(sample) if sample.is_asleep => {
            silence.slept += *tick;
            silence.slept > longest_sleep
        }
        Some(sample) => sample.worked - *silence.worked.get_or_insert(sample.worked) > BUSY[pace],
        None => silence.since.elapsed() > BUSY[pace],
    };
    // With nobody else to run, there is nothing to gain.
    if is_away && table.pulse() == silence.pulse && table.members.len() > 1 {
        table.lore.has_had_absences = true;
        let absences = &mut table.lore.atlas.places[place].absences;
        *absences = absences.saturating_add(1);
        if *absences >= OFTEN {
            *tick = TICK[1];
        }
        table.member(thread).status = Status::Outside;
        table.outside += 1;
        (table.running, table.is_disturbed) = (None, true);
        pass_on(table);
    }
}
