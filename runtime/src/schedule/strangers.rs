//! Whether a thread that a schedule does not control, a *stranger*, might yet wake one of its own.
//!
//! One that is *at rest*, in a wait that only another thread can end, cannot be the first to act.
//! Any other might: it is running, or waits for time to pass or for input. What it will do then is
//! not known, so it is judged by when it was started, and by its name.

use super::probe::Probe;
use parking_lot::Mutex;

/// How likely a stranger that is not at rest is to be working for the schedule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// There is no such thread.
    Nobody,
    /// It is libtest's, or another test's.
    Unrelated,
    /// It could be a pool that the body uses, or could have nothing to do with it.
    Doubtful,
    /// The body seems to have started it, or it has woken one of the body's threads before.
    Kin,
}

/// The threads that are known to be no schedule's kin.
static ACQUAINTED: Mutex<Vec<(Probe, Standing)>> = Mutex::new(Vec::new());

/// Vouches for the thread that made it, until it is dropped.
pub(crate) struct Acquaintance(pub(super) Probe);

impl Acquaintance {
    /// For a thread that only watches others.
    pub fn bystander() -> Self {
        Self::with(Standing::Nobody)
    }

    /// For a thread of a schedule.
    pub(super) fn member() -> Self {
        Self::with(Standing::Unrelated)
    }

    fn with(standing: Standing) -> Self {
        let probe = Probe::of_this_thread();
        ACQUAINTED.lock().push((probe, standing));
        Self(probe)
    }
}

impl Drop for Acquaintance {
    fn drop(&mut self) {
        let mut all = ACQUAINTED.lock();
        let index = all.iter().rposition(|it| it.0 == self.0);
        all.swap_remove(index.expect("it was entered"));
    }
}

struct Stranger {
    probe: Probe,
    /// Whether it was started after the run began.
    is_young: bool,
    /// Whether it was started after the schedule's threads had all come to wait.
    is_late: bool,
    /// As of the latest look.
    rest: Option<u64>,
}

/// The strangers of a schedule in which every thread waits.
#[derive(Default)]
pub(super) struct Census {
    strangers: Vec<Stranger>,
    looks: usize,
    /// The highest standing at the latest look.
    latest: Option<Standing>,
    /// The name of a thread that had it.
    pub suspect: String,
}

impl Census {
    /// The highest standing of any stranger that has not been at rest all through the latest looks.
    /// `members` starts with the root, and `wakers` have woken one of them before. The caller is the
    /// watchdog, which was started with the run.
    pub fn look(&mut self, members: &[Probe], wakers: &[Probe]) -> Standing {
        let root = members.first().and_then(|it| it.sample());
        let (Some(all), Some(root)) = (Probe::all(), root) else {
            return Standing::Doubtful;
        };
        let (watchdog, mut is_young) = (Probe::of_this_thread(), false);
        let acquainted = ACQUAINTED.lock().clone();
        let mut highest = Standing::Nobody;
        for probe in all {
            is_young |= probe == watchdog;
            if let Some(known) = acquainted.iter().find(|it| it.0 == probe) {
                highest = highest.max(match members.contains(&probe) {
                    true => Standing::Nobody,
                    false => known.1,
                });
            } else if !self.strangers.iter().any(|it| it.probe == probe) {
                self.strangers.push(Stranger {
                    probe,
                    is_young,
                    is_late: self.looks > 0,
                    rest: None,
                });
            }
        }
        self.looks += 1;
        self.strangers.retain_mut(|stranger| {
            let probe = stranger.probe;
            let is_unknown = !acquainted.iter().any(|it| it.0 == probe);
            let Some(sample) = probe.sample().filter(|_| is_unknown) else {
                return false;
            };
            let rest = std::mem::replace(&mut stranger.rest, probe.rest());
            let standing = match rest.is_some() && rest == stranger.rest {
                true => Standing::Nobody,
                false if wakers.contains(&probe) => Standing::Kin,
                false => stranger.standing(&sample.name, &root.name),
            };
            if standing > highest {
                (highest, self.suspect) = (standing, sample.name);
            }
            true
        });
        // One look can miss a thread, as when it was started by one that has just ended.
        let before = self.latest.replace(highest);
        highest.max(before.unwrap_or(Standing::Kin))
    }
}

impl Stranger {
    fn standing(&self, name: &str, root_name: &str) -> Standing {
        // libtest names a test's thread by its path, and goes on starting tests while this one waits.
        let is_a_test = name != root_name && name.contains("::");
        if is_a_test && self.is_late || self.probe.is_main() && name != root_name {
            Standing::Unrelated
        } else if self.is_young && (name == root_name || !is_a_test && !self.is_late) {
            Standing::Kin
        } else {
            Standing::Doubtful
        }
    }
}
