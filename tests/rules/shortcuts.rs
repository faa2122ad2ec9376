//! The shortcuts that only threads which really run at the same time can get wrong.
//!
//! `overflow_after` also makes threads take a bias or a lease at every chance, in an optimised build.

use crate::twins::{Pace, clean, twins};
use racewatch::cell::UnsafeCell;
use racewatch::sync::atomic::{AtomicU64, Ordering::Relaxed};
use racewatch::sync::{Arc, Mutex, RwLock};
use racewatch::{Checker, thread};
use std::sync::atomic::AtomicUsize;

struct Cell(UnsafeCell<u8>);

// SAFETY: the value is never used.
unsafe impl Sync for Cell {}

fn biased() -> Checker {
    Checker::new().overflow_after(1 << 20)
}

#[test]
fn biased_locks_and_counters_lose_nothing() {
    const ROUNDS: u64 = 40_000;
    clean(biased(), || {
        let (lock, counter, arc) = (Mutex::new(0), AtomicU64::new(0), Arc::new(()));
        let work = || {
            for _ in 0..ROUNDS {
                *lock.lock().unwrap() += 1;
                counter.fetch_add(1, Relaxed);
                drop(arc.clone());
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
        let totals = (*lock.lock().unwrap(), counter.load(Relaxed));
        assert_eq!(
            (totals, Arc::strong_count(&arc)),
            ((3 * ROUNDS, 3 * ROUNDS), 1)
        );
    });
}

/// The tenant goes over its cells again and again in new epochs, and a visitor reads one. Had the
/// tenant written over that read, the last write would pass.
#[test]
fn a_tenant_never_hides_a_visitor() {
    for round in 0..200 {
        let visits = AtomicUsize::new(0);
        let outcome = biased().run(|| {
            let cells = [(); 4].map(|()| Cell(UnsafeCell::new(0)));
            let (pace, lock) = (Pace::default(), Mutex::new(()));
            thread::scope(|scope| {
                scope.spawn(|| {
                    pace.wait_for(1);
                    cells[round % 4].0.with(|_| ());
                    visits.store(1, Relaxed);
                });
                for pass in 0.. {
                    drop(lock.lock());
                    cells.iter().for_each(|cell| cell.0.with(|_| ()));
                    (pass == 100).then(|| pace.advance());
                    if visits.load(Relaxed) == 1 {
                        break;
                    }
                    (pass > 100 && pass % 64 == 0).then(std::thread::yield_now);
                }
                cells.iter().for_each(|cell| cell.0.with_mut(|_| ()));
            });
        });
        assert_eq!(outcome.findings().len(), 1, "round {round}");
    }
}

/// Readers renew their entries without the variable's lock, while writes replace the set.
#[test]
fn the_last_read_of_a_hot_variable_counts() {
    twins(|data, ordered| {
        let (pace, lock) = (Pace::default(), RwLock::new(()));
        let work = |reader: u32| {
            for round in 0..3_000 {
                let guard = lock.read().unwrap();
                data.get();
                drop(guard);
                if round % 100 == reader {
                    let _guard = lock.write().unwrap();
                    data.set(round);
                }
            }
            pace.advance();
            pace.wait_for(3);
            for round in 0..100 {
                let _guard = (ordered || reader > 0 || round < 99).then(|| lock.read());
                data.get();
                // The last reads find the others' in the set.
                (round == 0).then(|| (pace.advance(), pace.wait_for(6)));
            }
            pace.advance();
        };
        thread::scope(|scope| {
            (0..3).for_each(|reader| drop(scope.spawn(move || work(reader))));
            pace.wait_for(9);
            let _guard = lock.write().unwrap();
            data.set(0);
        });
    });
}

/// A reader that renews its entry by its bias does so once more, at about the moment of a write.
/// Whichever is second must see the other.
#[test]
fn a_biased_reader_never_hides_from_a_writer() {
    for round in 0..1_000 {
        let outcome = biased().run(|| {
            let (cell, pace, lock) = (&Cell(UnsafeCell::new(0)), Pace::default(), Mutex::new(()));
            let read = || cell.0.with(|_| ());
            let delay = |steps| (0..steps).for_each(|step| _ = std::hint::black_box(step));
            thread::scope(|scope| {
                scope.spawn(|| {
                    pace.wait_for(1);
                    (0..5).for_each(|_| (read(), drop(lock.lock())).0);
                    pace.advance();
                    pace.wait_for(3);
                    delay(round % 50 * 20);
                    read();
                });
                read();
                pace.advance();
                pace.wait_for(2);
                drop(lock.lock());
                pace.advance();
                delay(round / 50 * 50);
                cell.0.with_mut(|_| ());
            });
        });
        assert_eq!(outcome.findings().len(), 1, "round {round}");
    }
}

/// A thread remembers the set in which it found itself, but only until it releases.
#[test]
fn a_read_after_a_release_is_no_repeat() {
    twins(|data, ordered| {
        let (pace, lock) = (Pace::default(), Mutex::new(()));
        thread::scope(|scope| {
            scope.spawn(|| {
                pace.wait_for(1);
                (0..3).for_each(|_| _ = data.get());
                drop(lock.lock());
                (!ordered).then(|| data.get());
                pace.advance();
            });
            data.get();
            pace.advance();
            pace.wait_for(2);
            drop(lock.lock());
            data.set(1);
        });
    });
}
