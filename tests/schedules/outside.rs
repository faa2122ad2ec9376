//! Threads that block or spin where racewatch cannot see it.

use crate::{assert_clean, both, schedules};
use racewatch::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use racewatch::sync::{Mutex, mpsc};
use std::io::{Read, Write};
use std::time::Duration;

#[test]
fn a_read_from_a_pipe() {
    assert_clean(schedules(24).run(|| {
        let (mut reader, mut writer) = std::io::pipe().unwrap();
        let (count, mut byte) = (AtomicUsize::new(0), [0]);
        let read = || {
            reader.read_exact(&mut byte).unwrap();
            assert_eq!(count.load(SeqCst), 1);
        };
        both(read, || {
            count.store(1, SeqCst);
            writer.write_all(&[7]).unwrap();
        });
        assert_eq!(byte, [7]);
    }));
}

#[test]
fn an_untracked_lock_that_is_held_over_a_switch() {
    assert_clean(schedules(24).run(|| {
        let (lock, count) = (std::sync::Mutex::new(()), AtomicUsize::new(0));
        let add = || {
            let _guard = lock.lock().unwrap();
            count.store(count.load(SeqCst) + 1, SeqCst);
        };
        both(add, add);
        assert_eq!(count.into_inner(), 2);
    }));
}

#[test]
fn a_spin_on_an_untracked_flag() {
    assert_clean(schedules(1).run(|| {
        let arrived = std::sync::atomic::AtomicUsize::new(0);
        let met = AtomicUsize::new(0);
        let meet = || {
            arrived.fetch_add(1, SeqCst);
            while arrived.load(SeqCst) < 2 {}
            met.fetch_add(1, SeqCst);
        };
        both(meet, meet);
        assert_eq!(met.into_inner(), 2);
    }));
}

#[test]
fn a_guard_waits_for_a_thread_that_is_out_of_sight() {
    assert_clean(schedules(2).run(|| {
        let (sender, receiver) = mpsc::channel();
        let send = move || {
            std::thread::sleep(Duration::from_millis(400));
            sender.send(7).unwrap();
        };
        both(send, move || {
            assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(7))
        });
    }));
}

#[test]
fn a_slow_task_on_a_pool_is_no_deadlock() {
    assert_clean(schedules(1).run(|| {
        let ((sender, receiver), (has_begun, begun)) =
            (mpsc::channel(), std::sync::mpsc::channel());
        std::thread::spawn(racewatch::edge::Fork::new().job(move || {
            has_begun.send(()).unwrap();
            std::thread::sleep(Duration::from_millis(700));
            sender.send(racewatch::Shared::new(7).get()).unwrap();
        }));
        begun.recv().unwrap();
        assert_eq!(receiver.recv(), Ok(7));
    }));
}

#[test]
fn a_lock_that_another_test_holds_for_long() {
    static LOCK: Mutex<u8> = Mutex::new(0);
    let (has_locked, locked) = std::sync::mpsc::channel();
    let other = std::thread::spawn(move || {
        racewatch::check(|| {
            let mut guard = LOCK.lock().unwrap();
            has_locked.send(()).unwrap();
            std::thread::sleep(Duration::from_millis(700));
            *guard = 7;
        });
    });
    locked.recv().unwrap();
    assert_clean(schedules(2).run(|| assert_eq!(*LOCK.lock().unwrap(), 7)));
    other.join().unwrap();
}
