//! Loops over tables, whose pages a thread leases in an optimised build.

use crate::twins::{Pace, clean, finds, in_turn};
use racewatch::cell::UnsafeCell;
use racewatch::sync::{Barrier, Mutex};
use racewatch::{Checker, Finding, Kind, thread};
use std::ops::Range;

/// Several pages.
const LEN: usize = 1_000;

struct Table(Vec<UnsafeCell<u8>>);

// SAFETY: the values are never used.
unsafe impl Sync for Table {}

impl Table {
    fn new(len: usize) -> Self {
        Self(Vec::from_iter((0..len).map(|_| UnsafeCell::new(0))))
    }

    fn read(&self, part: Range<usize>) {
        self.0[part].iter().for_each(|cell| cell.with(|_| ()));
    }

    fn write(&self, part: Range<usize>) {
        self.0[part].iter().for_each(|cell| cell.with_mut(|_| ()));
    }
}

/// Its threads lease pages at once.
fn eager() -> Checker {
    Checker::new().overflow_after(1 << 20)
}

/// Asserts that `program` races on its table unless it is told to be ordered.
#[track_caller]
fn twins(program: impl Fn(&Table, &Mutex<()>, bool)) -> Finding {
    let run = |ordered| program(&Table::new(LEN), &Mutex::new(()), ordered);
    clean(eager(), || run(true));
    finds(Kind::DataRace, eager(), || run(false))
}

#[test]
fn a_sweep_stops_at_a_later_epoch_than_it_has_acquired() {
    twins(|table, lock, ordered| {
        let first = || {
            table.write(0..LEN);
            drop(lock.lock());
            (!ordered).then(|| table.write(777..778));
        };
        in_turn([&first, &|| (drop(lock.lock()), table.read(0..LEN)).1]);
    });
}

#[test]
fn a_sweep_stops_at_another_thread_than_it_has_acquired() {
    // Slots that are 16 apart share what a sweep keeps.
    for others in [0, 14, 15, 16] {
        twins(|table, lock, ordered| {
            let ended = Pace::default();
            thread::scope(|scope| {
                scope.spawn(|| {
                    ended.wait_for(1);
                    drop(lock.lock());
                    table.write(777..778);
                    ordered.then(|| drop(lock.lock()));
                    ended.advance();
                });
                (0..others).for_each(|_| drop(scope.spawn(|| ended.wait_for(2))));
                scope.spawn(|| {
                    table.write(0..LEN);
                    drop(lock.lock());
                    ended.advance();
                });
                ended.wait_for(2);
                drop(lock.lock());
                table.write(0..LEN);
            });
        });
    }
}

#[test]
fn a_sweep_that_goes_on_after_a_release_is_in_the_new_epoch() {
    twins(|table, lock, ordered| {
        let first = || {
            let guard = lock.lock();
            table.write(0..777);
            drop(guard);
            table.write(777..LEN);
        };
        let end = if ordered { 777 } else { 778 };
        in_turn([&first, &|| (drop(lock.lock()), table.read(0..end)).1]);
    });
}

#[test]
fn a_sweep_stops_at_concurrent_readers() {
    twins(|table, lock, ordered| {
        let reader = |releases: bool| {
            table.read(777..778);
            releases.then(|| drop(lock.lock()));
        };
        let writer = || (drop(lock.lock()), table.write(0..LEN)).1;
        in_turn([&|| reader(ordered), &|| reader(true), &writer]);
    });
}

#[test]
fn a_lock_that_is_taken_during_a_sweep_is_cited() {
    let (lock, line) = (Mutex::new(()), line!() + 5);
    let finding = finds(Kind::DataRace, eager(), || {
        let table = Table::new(LEN);
        let first = || {
            table.write(0..777);
            let _guard = lock.lock();
            table.write(777..LEN);
        };
        in_turn([&first, &|| table.read(777..778)]);
    });
    let report = finding.to_string();
    assert!(report.contains(&format!("sweeps.rs:{line}")), "{report}");
}

/// The visitor comes at about the moment when the sweep passes its cell. Whichever is second must
/// see the other.
#[test]
fn a_sweep_never_hides_a_visitor() {
    for round in 0..300 {
        finds(Kind::DataRace, eager(), || {
            let (table, pace, cell) = (Table::new(4 * LEN), Pace::default(), LEN + 10 * round);
            thread::scope(|scope| {
                scope.spawn(|| {
                    pace.advance();
                    pace.wait_for(2);
                    table.read(cell..cell + 1);
                });
                pace.wait_for(1);
                table.write(0..LEN);
                pace.advance();
                table.write(LEN..4 * LEN);
            });
        });
    }
}

#[test]
fn threads_that_swap_and_share_pages_do_not_race() {
    for checker in [eager(), Checker::new()] {
        clean(checker, || {
            let (table, barrier) = (Table::new(30 * LEN), Barrier::new(3));
            let work = |thread: usize| {
                for round in 0..12 {
                    let start = (thread + round / 2) % 3 * 10 * LEN;
                    table.read(start..start + 10 * LEN);
                    table.write(start..start + 10 * LEN);
                    barrier.wait();
                }
            };
            thread::scope(|scope| (0..3).for_each(|it| drop(scope.spawn(move || work(it)))));
        });
    }
}

/// Two threads that keep to cells of one page come to share it, and each goes by its bias.
#[test]
fn a_neighbour_never_hides_a_visit() {
    for round in 0..200 {
        twins(|table, lock, ordered| {
            let (pace, own) = (Pace::default(), Mutex::new(()));
            let pass = |cell| (table.read(cell..cell + 1), drop(own.lock())).0;
            thread::scope(|scope| {
                scope.spawn(|| {
                    pace.wait_for(1);
                    table.write(1..2);
                    pace.advance();
                    pace.wait_for(3);
                    table.read(0..1);
                    ordered.then(|| drop(lock.lock()));
                    pace.advance();
                });
                (0..3).for_each(|_| pass(0));
                pace.advance();
                pace.wait_for(2);
                (0..3).for_each(|_| pass(0));
                pace.advance();
                (0..round).for_each(|_| pass(0));
                pace.wait_for(4);
                drop(lock.lock());
                table.write(0..1);
            });
        });
    }
}
