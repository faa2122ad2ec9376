//! The last steps of a schedule, for its report.

use super::atlas::Move;
use crate::execution::{Identity, Op};
use crate::report::{Kind, Note, Site};
use std::sync::Arc;

const LENGTH: usize = 12;

#[derive(Clone)]
struct Entry {
    thread: Arc<Identity>,
    /// Has both the thread and the place.
    spot: usize,
    op: Op,
    site: Option<Site>,
    times: usize,
}

/// The latest entries. The one before `end`, counting round, is the newest.
#[derive(Clone, Default)]
struct Ring {
    entries: [Option<Entry>; LENGTH],
    end: usize,
}

#[derive(Clone, Default)]
pub(super) struct Trail {
    latest: Ring,
    /// The steps up to the first panic, with its thread. Those that follow would bury them.
    before_panic: Option<Box<(Arc<Identity>, Ring)>>,
}

#[inline(always)]
fn is_shown(step: &Move) -> bool {
    !matches!(step.op, Op::Plain | Op::Share)
}

impl Trail {
    /// Notes whether a thread that has come to a step is unwinding.
    pub fn observe(&mut self, thread: &Arc<Identity>, is_panicking: bool, site: Option<Site>) {
        match &self.before_panic {
            None if is_panicking => {
                self.before_panic = Some(Box::new((thread.clone(), self.latest.clone())));
            }
            // It has caught the panic.
            Some(it) if it.0.id == thread.id && !is_panicking && site.is_some() => {
                self.before_panic = None;
            }
            _ => {}
        }
    }

    /// Adds a step that was taken so many `times` in a row.
    pub fn push(&mut self, thread: &Arc<Identity>, step: &Move, times: usize) {
        let Ring { entries, end } = &mut self.latest;
        let Move { spot, op, site, .. } = *step;
        if !is_shown(step) {
            return;
        } else if let Some(last) = &mut entries[(*end + LENGTH - 1) % LENGTH]
            && (last.spot == spot && last.op == op)
        {
            last.times += times;
            return;
        }
        entries[*end] = Some(Entry {
            thread: thread.clone(),
            spot,
            op,
            site,
            times,
        });
        *end = (*end + 1) % LENGTH;
    }

    /// Adds `count` steps of a loop that has `period` of them, each of which `step` gives.
    pub fn push_loop<'a>(
        &mut self,
        thread: &Arc<Identity>,
        count: usize,
        period: usize,
        step: &dyn Fn(usize) -> &'a Move,
    ) {
        let mut shown = (0..period).filter(|&it| is_shown(step(it)));
        let Some(first) = shown.next() else {
            return;
        };
        let (mut per_lap, mut changes, mut last) = (1, 0, step(first));
        for step in shown.map(step) {
            changes += usize::from(step.spot != last.spot || step.op != last.op);
            (per_lap, last) = (per_lap + 1, step);
        }
        // Laps that merge into one entry are added at once. Of others, only the last can be seen.
        let laps = count / period;
        let skipped = match changes {
            0 => laps,
            _ => laps.saturating_sub(LENGTH / changes.max(2) + 1),
        };
        if changes == 0 && laps > 0 {
            self.push(thread, last, laps * per_lap);
        }
        for index in skipped * period..count {
            self.push(thread, step(index), 1);
        }
    }

    /// A note on the panic, if there has been one.
    pub fn panic(&self) -> Option<Note> {
        let name = self.before_panic.as_ref()?.0.info().name;
        Some(Note::fact(format!(
            "{name} panicked earlier, which may be the cause"
        )))
    }

    /// The steps that led to a finding of `kind`, oldest first.
    pub fn notes(&self, kind: Kind) -> Vec<Note> {
        let Ring { entries, end } = match &self.before_panic {
            Some(it) if kind == Kind::Panic => &it.1,
            _ => &self.latest,
        };
        let note = |index: usize| {
            let entry: &Entry = entries[(end + index) % LENGTH].as_ref()?;
            let mut text = format!("{}: {}", entry.thread.info().name, entry.op.name());
            if entry.times > 1 {
                text += &format!(" ({} times)", entry.times);
            }
            let cite = |note: Note, site| note.at(site, "");
            Some(entry.site.into_iter().fold(Note::fact(text), cite))
        };
        (0..LENGTH).filter_map(note).collect()
    }
}
