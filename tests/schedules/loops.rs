//! Long loops, most of whose steps the scheduler is not asked about.

use crate::{assert_clean, assert_says, both, found, schedules};
use racewatch::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racewatch::sync::{Mutex, mpsc};
use racewatch::{Checker, Kind, Shared};
use std::time::Duration;

#[test]
fn another_thread_comes_between_every_two_laps() {
    let mut was_seen = [false; 41];
    assert_clean(schedules(120).run(|| {
        let count = Mutex::new(0);
        let add = || (0..40).for_each(|_| *count.lock().unwrap() += 1);
        both(add, || was_seen[*count.lock().unwrap()] = true);
    }));
    assert_eq!(was_seen, [true; 41]);
}

#[test]
fn a_rare_branch_late_in_a_loop_has_its_window() {
    let outcome = schedules(12).run(|| {
        let [length, capacity] = [0, 900].map(AtomicUsize::new);
        let push = |_| {
            if length.fetch_add(1, SeqCst) == 900 {
                capacity.store(1800, SeqCst);
            }
        };
        let check = || assert!(length.load(SeqCst) <= capacity.load(SeqCst));
        both(|| (0..1000).for_each(push), check);
    });
    found(Kind::Panic, outcome);
}

#[test]
fn a_thread_that_spins_on_a_lock_soon_lets_go_of_it() {
    assert_clean(schedules(60).run(|| {
        let flag = Mutex::new(false);
        let spin = || assert!((0..1_000_000).any(|_| *flag.lock().unwrap()));
        both(spin, || *flag.lock().unwrap() = true);
    }));
}

#[test]
fn a_conflict_on_one_object_of_many_is_learnt() {
    let outcome = schedules(6).run(|| {
        let slots = [0; 100].map(AtomicUsize::new);
        let fill = || slots.iter().for_each(|it| it.store(1, SeqCst));
        let look = || {
            let before = slots[70].load(SeqCst);
            assert_eq!(before, slots[70].load(SeqCst));
        };
        both(fill, look);
    });
    found(Kind::Panic, outcome);
}

/// Repeats schedules in which two threads keep using an atomic, with other addresses for those.
fn assert_addresses_do_not_matter(touch: fn(&AtomicUsize)) {
    // With one slot every lap has the same objects, and with five none has those of a recent lap.
    let interleaving = |slots: usize| {
        let (log, count) = (std::sync::Mutex::new(String::new()), AtomicUsize::new(0));
        let work = |letter| {
            let own = [0; 5].map(AtomicUsize::new);
            for lap in 0..300 {
                touch(&own[lap % slots]);
                count.fetch_add(1, SeqCst);
                log.lock().unwrap().push(letter);
            }
        };
        both(|| work('a'), || work('b'));
        log.into_inner().unwrap()
    };
    for last in 1..=20 {
        let mut runs = 0;
        let outcome = schedules(last).run(|| {
            let log = interleaving(1);
            runs += 1;
            assert!(runs < last, "{log}");
        });
        let finding = found(Kind::Panic, outcome);
        let again = Checker::new().repeat(finding.seed().unwrap());
        let again = again.run(|| panic!("{}", interleaving(5)));
        assert_eq!(found(Kind::Panic, again).headline(), finding.headline());
    }
}

#[test]
fn a_token_repeats_a_schedule_whatever_the_addresses_of_stores() {
    assert_addresses_do_not_matter(|it| it.store(1, SeqCst));
}

#[test]
fn a_token_repeats_a_schedule_whatever_the_addresses_of_loads() {
    assert_addresses_do_not_matter(|it| _ = it.load(SeqCst));
}

#[test]
fn a_long_scan_does_not_end_a_guard() {
    let table = Vec::from_iter((0..1000).map(AtomicUsize::new));
    assert_clean(schedules(3).run(|| {
        let (sender, sum) = mpsc::channel();
        let scan = || table.iter().cycle().take(100_000).map(|it| it.load(SeqCst));
        both(
            || sender.send(scan().sum::<usize>()).unwrap(),
            move || _ = sum.recv_timeout(Duration::from_secs(60)).unwrap(),
        );
    }));
}

#[test]
fn the_last_steps_count_every_lap() {
    let outcome = schedules(1).run(|| {
        let count = AtomicUsize::new(0);
        (0..500).for_each(|_| _ = count.fetch_add(1, SeqCst));
        panic!();
    });
    assert_says(found(Kind::Panic, outcome), "read-modify-write (500 times)");
}

#[test]
fn the_last_steps_end_within_the_lap_of_a_race() {
    let outcome = schedules(50).run(|| {
        let (count, data) = (AtomicUsize::new(0), [0, 0].map(Shared::new));
        let work = || {
            for lap in 0..500 {
                count.store(lap, SeqCst);
                data[usize::from(lap == 499)].get();
                count.fetch_add(1, SeqCst);
            }
        };
        data[0].set(1);
        racewatch::thread::scope(|scope| {
            scope.spawn(|| data[1].set(1));
            racewatch::thread::sleep(Duration::from_secs(60));
            work();
        });
    });
    let report = found(Kind::DataRace, outcome).to_string();
    let (_, steps) = report.split_once("the last steps").unwrap();
    let name = |line: &str| Some(line.split_once("': ")?.1.split(' ').next()?.to_owned());
    let names = Vec::from_iter(steps.lines().filter_map(name));
    assert_eq!(names, ["read-modify-write", "store", "read"].repeat(4));
}
