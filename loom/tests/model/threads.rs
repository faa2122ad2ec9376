use crate::{DEADLOCK, RACE, assert_fails, assert_twins, both, failure};
use loom::cell::Cell;
use loom::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use loom::sync::{Arc, Barrier};
use loom::thread::{self, Builder, JoinHandle};
use std::sync::mpsc::Sender;

#[test]
fn many_scoped_threads_meet_at_a_barrier() {
    assert_twins("too early", |is_mended| {
        let (count, barrier) = (AtomicUsize::new(0), Barrier::new(8));
        let work = || {
            count.fetch_add(1, SeqCst);
            is_mended.then(|| barrier.wait());
            assert_eq!(count.load(SeqCst), 8, "too early");
        };
        thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(work))));
    });
}

#[test]
fn the_panic_of_a_thread_that_nobody_joins_is_the_models() {
    let message = failure(|| drop(thread::spawn(|| drop(thread::spawn(|| panic!("deep"))))));
    assert_eq!(message, "deep");
}

#[test]
fn a_thread_that_nobody_wakes_is_a_deadlock() {
    assert_twins(DEADLOCK, |is_mended| {
        let sleeper = thread::spawn(thread::park);
        is_mended.then(|| sleeper.thread().unpark());
    });
}

#[test]
fn a_spin_loop_ends_if_it_can_and_fails_if_it_cannot() {
    assert_twins("did not finish within 1000000 steps", |is_mended| {
        let set = move |flag: &AtomicBool| flag.store(is_mended, SeqCst);
        both(
            AtomicBool::new(false),
            set,
            |flag| while !flag.load(SeqCst) {},
        );
    });
}

#[test]
fn threads_have_names_and_ids() {
    loom::model(|| {
        let builder = Builder::new().name("worker".into()).stack_size(1);
        let current = builder.spawn(thread::current).unwrap().join().unwrap();
        assert_eq!(
            (current.name(), thread::current().name()),
            (Some("worker"), None)
        );
        assert_ne!(current.id(), thread::current().id());
    });
}

#[test]
fn the_threads_of_a_schedule_differ_and_serve_the_next_one_too() {
    let all = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let (mut builder, theirs) = (loom::model::Builder::new(), all.clone());
    builder.max_permutations = Some(5);
    builder.check(move || {
        let count = Arc::new(AtomicUsize::new(0));
        let id = |_| {
            let count = count.clone();
            let work = move || (count.fetch_add(1, SeqCst), thread::current().id()).1;
            let handle = thread::spawn(work);
            let id = handle.thread().id();
            (handle, id)
        };
        let same = |(handle, id): (JoinHandle<_>, _)| {
            assert_eq!(handle.join().unwrap(), id);
            id
        };
        let ids = [(); 20].map(id).map(same);
        assert_eq!(std::collections::HashSet::from(ids).len(), 20);
        theirs.lock().unwrap().push(ids[0]);
    });
    let all = all.lock().unwrap();
    assert_eq!(*all, [all[0]; 5]);
}

#[test]
fn a_models_threads_end_with_it() {
    std::thread_local!(static KEPT: std::cell::Cell<Option<Sender<()>>> = None.into());
    let (sender, receiver) = std::sync::mpsc::channel();
    loom::model(move || {
        let sender = sender.clone();
        thread::spawn(|| KEPT.set(Some(sender)));
    });
    assert!(receiver.recv().is_err());
}

#[test]
fn a_thread_that_sleeps_out_of_sight_keeps_its_turn() {
    loom::model(|| {
        let pause = |is_inside: &std::cell::Cell<bool>| {
            assert!(!is_inside.replace(true));
            std::thread::sleep(std::time::Duration::from_millis(400));
            is_inside.set(false);
        };
        both(false.into(), pause, pause);
    });
}

#[test]
fn a_destructor_that_joins_does_not_abort_a_failed_model() {
    struct Joins<T>(Option<JoinHandle<T>>);
    impl<T> Drop for Joins<T> {
        fn drop(&mut self) {
            self.0.take().unwrap().join().unwrap();
        }
    }
    fn race<T: Default + 'static>() {
        let cell = Arc::new(Cell::new(0));
        let theirs = cell.clone();
        let _joins = Joins(Some(thread::spawn(move || {
            theirs.set(1);
            thread::park();
            T::default()
        })));
        cell.set(2);
        thread::park();
    }
    assert_fails(RACE, race::<()>);
    assert_fails(RACE, race::<u8>);
}
