//! Random accesses to parts of a block get the verdict of a model that keeps every access.
//!
//! `ORACLE_PROGRAMS` sets how many programs run, and `ORACLE_SEED` the first one's seed.

use crate::twins::{Anywhere, Pace};
use fastrand::Rng;
use racewatch::sync::Mutex;
use racewatch::{Checker, Kind, thread};
use std::alloc::Layout;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

const THREADS: usize = 3;
const LOCKS: usize = 2;
const BYTES: usize = 3 * 4096;

type Clock = [u32; THREADS];

#[derive(Clone, Debug)]
enum Op {
    Access {
        bytes: Range<usize>,
        writes: bool,
    },
    /// Locks and unlocks.
    Lock(usize),
}

#[derive(Default)]
struct Model {
    threads: [Clock; THREADS],
    locks: [Clock; LOCKS],
    /// Each step, with its thread and the locks that this had taken by then.
    steps: Vec<(usize, u32, Op)>,
}

impl Model {
    fn races(&self, thread: usize, op: &Op) -> bool {
        self.steps.iter().any(|(other, time, earlier)| {
            let is_ordered = *other == thread || *time < self.threads[thread][*other];
            !is_ordered && conflict(op, earlier)
        })
    }

    fn take(&mut self, thread: usize, op: Op) {
        let (clock, time) = (self.threads[thread], self.threads[thread][thread]);
        if let Op::Lock(lock) = op {
            let mut joined: Clock = std::array::from_fn(|it| clock[it].max(self.locks[lock][it]));
            joined[thread] += 1;
            (self.threads[thread], self.locks[lock]) = (joined, joined);
        }
        self.steps.push((thread, time, op));
    }
}

fn conflict(a: &Op, b: &Op) -> bool {
    matches!((a, b), (Op::Access { bytes: a, writes: x }, Op::Access { bytes: b, writes: y })
        if (*x || *y) && a.start < b.end && b.start < a.end)
}

/// An access within `area`. Many have the bytes of an earlier one, or one of its ends.
fn access(rng: &mut Rng, area: &Range<usize>, model: &Model) -> Op {
    let unit = [1, 4, 8, 8, 8, 64][rng.usize(..6)];
    let start = rng.usize(area.clone()) / unit * unit;
    let most = [1, 4, 40, 600][rng.usize(..4)];
    let mut bytes = start..(start + unit * rng.usize(1..=most)).min(area.end);
    if let Some((.., Op::Access { bytes: old, .. })) = rng.choice(&model.steps) {
        match rng.u8(..6) {
            0 | 1 => bytes = old.clone(),
            2 => bytes = old.end - 1..old.end,
            3 => bytes = old.start..old.end.max(bytes.end),
            _ => {}
        }
    }
    let writes = rng.bool();
    Op::Access { bytes, writes }
}

/// A program, and whether its last step races. No other does. Unless it `is_paced`, it has no locks,
/// so that its verdict is the same in any order.
fn program(rng: &mut Rng, is_paced: bool) -> (Model, bool) {
    let start = rng.usize(..BYTES / 2);
    let area = start..start + [100, 600, BYTES / 2][rng.usize(..3)];
    let (mut model, len, is_racy) = (Model::default(), rng.usize(2..80), rng.bool());
    while is_racy || model.steps.len() < len {
        let thread = rng.usize(..THREADS);
        let op = match rng.u8(..4) {
            0 if is_paced => Op::Lock(rng.usize(..LOCKS)),
            _ => access(rng, &area, &model),
        };
        let races = model.races(thread, &op);
        if !races || model.steps.len() >= len && is_racy {
            model.take(thread, op);
            if races {
                break;
            }
        }
    }
    (model, is_racy)
}

#[racewatch::track]
mod tracked {
    use std::alloc::{Layout, alloc, dealloc};

    /// Calls `body` with a new block, which may start with a write of all of it.
    pub fn with_block(is_written: bool, layout: Layout, body: impl FnOnce(*mut u8)) {
        if is_written {
            let block = Box::into_raw(Box::new([0u64; super::BYTES / 8]));
            body(block.cast());
            drop(unsafe { Box::from_raw(block) });
        } else {
            let block = unsafe { alloc(layout) };
            body(block);
            unsafe { dealloc(block, layout) };
        }
    }

    pub fn access(start: *mut u8, len: usize, writes: bool) {
        unsafe {
            match (len, writes) {
                (1, false) => _ = std::hint::black_box(*start),
                (1, true) => *start = 1,
                (8, false) => _ = start.cast::<u64>().read_unaligned(),
                (_, false) => _ = std::slice::from_raw_parts(start, len),
                (_, true) => start.write_bytes(1, len),
            }
        }
    }
}

fn check(seed: u64, is_paced: bool) {
    let rng = &mut Rng::with_seed(seed);
    let ((Model { steps, .. }, is_racy), done) = (program(rng, is_paced), AtomicUsize::new(0));
    let checker = match rng.bool() {
        true => Checker::new().overflow_after(1000),
        false => Checker::new(),
    };
    let (is_written, layout) = (rng.bool(), Layout::from_size_align(BYTES, 4096).unwrap());
    let outcome = checker.run(|| {
        let (locks, pace) = ([const { Mutex::new(()) }; LOCKS], Pace::default());
        let run = |thread: usize, block: *mut u8| {
            if !is_paced {
                pace.advance();
                pace.wait_for(THREADS);
            }
            for (turn, (.., op)) in steps.iter().enumerate().filter(|it| it.1.0 == thread) {
                pace.wait_for(if is_paced { turn } else { 0 });
                match op {
                    Op::Lock(lock) => drop(locks[*lock].lock()),
                    Op::Access { bytes, writes } => {
                        tracked::access(block.wrapping_add(bytes.start), bytes.len(), *writes)
                    }
                }
                done.fetch_add(1, SeqCst);
                pace.advance();
            }
        };
        tracked::with_block(is_written, layout, |block| {
            let (run, block) = (&run, &Anywhere(block));
            thread::scope(|scope| {
                for thread in 0..THREADS {
                    scope.spawn(move || run(thread, *block.inner()));
                }
            });
        });
    });
    let kinds = Vec::from_iter(outcome.findings().iter().map(|it| it.kind()));
    let expected = Vec::from_iter(is_racy.then_some(Kind::DataRace));
    let has_stopped_there = done.into_inner() == steps.len() - usize::from(is_racy);
    assert!(
        kinds == expected && (has_stopped_there || !is_paced),
        "ORACLE_SEED={seed}: {steps:?}\n{outcome}"
    );
}

fn seeds() -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let first = setting("ORACLE_SEED", 0);
    first..first + setting("ORACLE_PROGRAMS", 1_000)
}

#[test]
fn verdicts_match_the_model() {
    seeds().for_each(|seed| check(seed, true));
}

#[test]
fn so_do_those_of_threads_that_run_at_once() {
    seeds().for_each(|seed| check(seed, false));
}
