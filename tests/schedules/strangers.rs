//! Threads that racewatch did not start: one that is slow is no deadlock, and none hides one.

use crate::{assert_clean, assert_says, found, schedules};
use racewatch::Kind;
use racewatch::sync::mpsc::{self, Sender};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{Builder, sleep, spawn};
use std::time::{Duration, Instant};

/// Longer than a schedule waits for libtest's threads.
const LONG: Duration = Duration::from_millis(800);

/// `start` must have an untracked thread send 7.
#[track_caller]
fn assert_awaited(start: impl Fn(Sender<u8>)) {
    assert_clean(schedules(1).run(|| {
        let (sender, receiver) = mpsc::channel();
        start(sender);
        assert_eq!(receiver.recv(), Ok(7));
    }));
}

fn send_late(sender: Sender<u8>) {
    sleep(LONG);
    sender.send(7).unwrap();
}

fn wait_in_vain() {
    let (_sender, receiver) = mpsc::channel::<()>();
    let _ = receiver.recv();
}

#[test]
fn one_that_sleeps() {
    assert_awaited(|sender| drop(spawn(|| send_late(sender))));
}

#[test]
fn one_that_computes_under_another_name() {
    assert_awaited(|sender| {
        let work = move || {
            let start = Instant::now();
            while start.elapsed() < LONG {
                std::thread::yield_now();
            }
            sender.send(7).unwrap();
        };
        Builder::new().name("worker".into()).spawn(work).unwrap();
    });
}

#[test]
fn one_that_waits_for_another_which_it_has_started() {
    assert_awaited(|sender| {
        spawn(|| {
            sleep(Duration::from_millis(50));
            spawn(|| send_late(sender)).join().unwrap();
        });
    });
}

#[test]
fn a_pool_that_is_older_than_the_run() {
    let (jobs, queue) = std::sync::mpsc::channel();
    spawn(|| queue.into_iter().for_each(send_late));
    assert_awaited(|sender| jobs.send(sender).unwrap());
}

#[test]
#[cfg(target_os = "linux")]
fn a_guard_waits_longer_for_one_that_the_body_has_started_than_for_any_other() {
    assert_clean(schedules(1).run(|| {
        let (sender, receiver) = mpsc::channel();
        spawn(|| {
            sleep(2 * LONG);
            send_late(sender);
        });
        assert_eq!(receiver.recv_timeout(Duration::from_secs(600)), Ok(7));
    }));
}

#[test]
fn it_is_a_deadlock_once_the_stranger_has_ended() {
    let has_ended = Arc::new(AtomicBool::new(false));
    let outcome = schedules(1).run(|| {
        let has_ended = has_ended.clone();
        spawn(move || {
            sleep(LONG);
            has_ended.store(true, SeqCst);
        });
        wait_in_vain();
    });
    found(Kind::Deadlock, outcome);
    assert!(has_ended.load(SeqCst));
}

#[test]
fn it_is_a_deadlock_if_the_stranger_waits_too() {
    let mut kept = Vec::new();
    let outcome = schedules(1).run(|| {
        let (sender, receiver) = std::sync::mpsc::channel::<()>();
        kept.push(sender);
        spawn(move || receiver.recv());
        wait_in_vain();
    });
    found(Kind::Deadlock, outcome);
}

#[test]
fn an_older_thread_that_never_rests_only_delays_the_report() {
    let is_over = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(SeqCst) {
                sleep(Duration::from_millis(20));
            }
        });
        let outcome = schedules(1).run(wait_in_vain);
        is_over.store(true, SeqCst);
        outcome
    });
    assert_says(found(Kind::Deadlock, outcome), "which may be unrelated");
}

#[test]
fn tests_whose_threads_have_one_name_do_not_wait_for_each_other() {
    let test = || {
        let checker = schedules(1).timeout(Duration::from_secs(600));
        racewatch::__private::test(checker.expect(Kind::Deadlock), wait_in_vain);
    };
    for test in [(); 3].map(|()| spawn(test)) {
        assert!(test.join().is_ok());
    }
}
