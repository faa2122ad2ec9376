//! Small concurrency bugs, compiled once for each tool's `sys`.
//!
//! None is a data race: each shows only as a failed assertion or a deadlock, in some interleavings.
//! A bug's depth is the least number of orderings between threads' steps that makes it certain.

use super::sys::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use super::sys::sync::{Arc, Condvar, Mutex};
use super::sys::thread;
use crate::Bug;

macro_rules! bugs {
    ($($name:ident: $threads:literal, $depth:literal;)*) => {
        pub const ALL: &[Bug] = &[$(Bug {
            name: stringify!($name),
            threads: $threads,
            depth: $depth,
            body: || $name($threads),
        }),*];
    };
}

bugs! {
    late_start: 2, 1;
    slow_registration: 12, 1;
    lost_update: 2, 2;
    overdraft: 4, 2;
    lock_inversion: 3, 2;
    lost_wake_up: 2, 2;
    torn_pair: 11, 2;
    two_stages: 8, 2;
    rare_resize: 2, 2;
    philosophers: 3, 3;
    stack_aba: 2, 3;
    stale_version: 4, 3;
    half_built: 5, 2;
    late_job: 3, 2;
    tenth_ticket: 2, 2;
    closed_pool: 6, 2;
    revived_entry: 3, 3;
    zigzag: 2, 3;
    early_verdict: 7, 1;
    overtaken_flush: 2, 1;
    write_skew: 3, 2;
    shared_slot: 9, 2;
    audited_transfer: 4, 2;
    stale_cache: 3, 3;
    wrong_waiter: 3, 2;
    last_item: 2, 3;
    early_reset: 12, 2;
    two_epochs: 3, 3;
    early_shutdown: 5, 1;
    missed_subscriber: 3, 1;
    double_init: 6, 2;
    ring_slot: 2, 2;
    stale_maximum: 4, 2;
    two_writers: 10, 2;
    early_zero: 4, 2;
    missed_work: 2, 2;
    swapped_buffers: 3, 3;
    passed_hazard: 2, 3;
}

pub const CORRECT: &[(usize, fn())] = &[(2, || count(2)), (4, || count(4)), (12, || count(12))];

fn count(threads: usize) {
    let total = run(threads, Mutex::new(0), |total, _| {
        (0..5).for_each(|_| *total.lock().unwrap() += 1);
    });
    assert_eq!(*total.lock().unwrap(), 5 * threads);
}

/// Runs `work` on `threads` new threads, giving each its index, and returns the shared state.
fn run<S: Send + Sync + 'static>(threads: usize, state: S, work: fn(&S, usize)) -> Arc<S> {
    let state = Arc::new(state);
    let spawn = |index| {
        let state = state.clone();
        thread::spawn(move || work(&state, index))
    };
    let handles: Vec<_> = (0..threads).map(spawn).collect();
    handles.into_iter().for_each(|it| it.join().unwrap());
    state
}

fn counters<const N: usize>() -> [AtomicUsize; N] {
    std::array::from_fn(|_| AtomicUsize::new(0))
}

/// Steps on a counter that has nothing to do with the bug.
fn busy(counter: &AtomicUsize, steps: usize) {
    for _ in 0..steps {
        counter.fetch_add(1, SeqCst);
    }
}

/// A worker uses the configuration after 20 steps, by when it is nearly always there.
fn late_start(threads: usize) {
    run(threads, counters(), |[config, stats], index| {
        if index == 0 {
            busy(stats, 2);
            config.store(1, SeqCst);
        } else {
            busy(stats, 20);
            assert_eq!(config.load(SeqCst), 1);
        }
    });
}

/// The last worker to finish closes the registry, in which the first thread has yet to register.
fn slow_registration(threads: usize) {
    run(threads, (counters(), threads - 1), |([done, is_closed], workers), index| {
        if index == 0 {
            assert_eq!(is_closed.load(SeqCst), 0);
        } else if done.fetch_add(1, SeqCst) + 1 == *workers {
            is_closed.store(1, SeqCst);
        }
    });
}

/// An increment that is a load and a store, after work on a counter of the thread's own.
fn lost_update(threads: usize) {
    let state = run(threads, counters::<3>(), |counters, index| {
        busy(&counters[1 + index], 10);
        counters[0].store(counters[0].load(SeqCst) + 1, SeqCst);
    });
    assert_eq!(state[0].load(SeqCst), threads);
}

/// The balance is checked in one critical section and reduced in the next.
fn overdraft(threads: usize) {
    let state = run(threads, Mutex::new(30), |balance, _| {
        if *balance.lock().unwrap() >= 10 {
            *balance.lock().unwrap() -= 10;
        }
    });
    assert!(*state.lock().unwrap() >= 0);
}

/// Of many transfers, one takes its two locks in the other order.
fn lock_inversion(threads: usize) {
    run(threads, [(); 4].map(Mutex::new), |locks, index| {
        let pairs = [
            [(0, 1), (1, 2), (2, 3), (0, 2)],
            [(1, 2), (0, 1), (1, 2), (0, 1)],
            [(0, 1), (0, 2), (0, 1), (3, 2)],
        ];
        for (first, second) in pairs[index] {
            let _first = locks[first].lock().unwrap();
            let _second = locks[second].lock().unwrap();
        }
    });
}

/// The flag is set without the mutex, so the notification can fall between check and wait.
fn lost_wake_up(threads: usize) {
    let state = (AtomicBool::new(false), Mutex::new(()), Condvar::new());
    run(threads, state, |(is_ready, lock, condvar), index| {
        if index == 0 {
            let mut guard = lock.lock().unwrap();
            while !is_ready.load(SeqCst) {
                guard = condvar.wait(guard).unwrap();
            }
        } else {
            is_ready.store(true, SeqCst);
            condvar.notify_one();
        }
    });
}

/// Many threads write the same two values, and a reader must come before any has written both.
fn torn_pair(threads: usize) {
    run(threads, counters(), |[first, second], index| {
        if index == 0 {
            assert!(first.load(SeqCst) <= second.load(SeqCst));
        } else {
            first.store(1, SeqCst);
            second.store(1, SeqCst);
        }
    });
}

/// Writers fill in an index and then a table, each under its own lock.
fn two_stages(threads: usize) {
    run(threads, [false; 2].map(Mutex::new), |[index, table], thread| {
        if thread > 0 {
            *index.lock().unwrap() = true;
            *table.lock().unwrap() = true;
        } else if *index.lock().unwrap() {
            assert!(*table.lock().unwrap());
        }
    });
}

/// One push in 24 outgrows the buffer, and publishes the length before the capacity.
fn rare_resize(threads: usize) {
    let state = [0, 16].map(AtomicUsize::new);
    run(threads, state, |[length, capacity], index| {
        if index == 0 {
            for _ in 0..24 {
                if length.fetch_add(1, SeqCst) == capacity.load(SeqCst) {
                    capacity.store(32, SeqCst);
                }
            }
        } else {
            assert!(length.load(SeqCst) <= capacity.load(SeqCst));
        }
    });
}

/// Each takes the fork on its left first, after some thinking.
fn philosophers(threads: usize) {
    let forks: Vec<_> = (0..threads).map(Mutex::new).collect();
    run(threads, (forks, counters::<3>()), |(forks, thoughts), index| {
        busy(&thoughts[index], 3 * index);
        let _left = forks[index].lock().unwrap();
        let _right = forks[(index + 1) % forks.len()].lock().unwrap();
    });
}

/// A free list of nodes 1 to 3, whose pop can succeed with a stale successor. Entry 0 is the head.
fn stack_aba(threads: usize) {
    fn pop(next: &[AtomicUsize]) -> usize {
        let successor = |node: usize| Some(next[node].load(SeqCst));
        next[0].fetch_update(SeqCst, SeqCst, successor).unwrap()
    }
    fn push(next: &[AtomicUsize], node: usize) {
        let link = |head| {
            next[node].store(head, SeqCst);
            Some(node)
        };
        next[0].fetch_update(SeqCst, SeqCst, link).unwrap();
    }
    let state = run(threads, [1, 2, 3, 0].map(AtomicUsize::new), |next, index| {
        let first = pop(next);
        if index == 0 {
            pop(next);
            push(next, first);
        }
    });
    // Of three nodes, two are kept.
    let head = state[0].load(SeqCst);
    assert_eq!(state[head].load(SeqCst), 0);
}

/// A version of one bit comes round again while a reader copies two values.
fn stale_version(threads: usize) {
    run(threads, counters(), |[is_writing, low, high, stats], index| match index {
        0 => {
            busy(stats, 3);
            is_writing.store(1, SeqCst);
            low.store(1, SeqCst);
            high.store(1, SeqCst);
            is_writing.store(0, SeqCst);
        }
        1 => {
            let before = is_writing.load(SeqCst);
            let (high, low) = (high.load(SeqCst), low.load(SeqCst));
            assert!(before + is_writing.load(SeqCst) > 0 || low == high);
        }
        _ => busy(stats, 5),
    });
}

/// A lazy value is marked as ready just before its last field is set.
fn half_built(threads: usize) {
    run(threads, (Mutex::new(()), counters()), |(lock, [is_ready, name, size]), _| {
        if is_ready.load(SeqCst) == 0 {
            let _guard = lock.lock().unwrap();
            if is_ready.load(SeqCst) == 0 {
                name.store(1, SeqCst);
                is_ready.store(1, SeqCst);
                size.store(1, SeqCst);
            }
        }
        assert_eq!(name.load(SeqCst) + size.load(SeqCst), 2);
    });
}

/// A consumer finds the queue empty and then the producer done, and misses the jobs in between.
fn late_job(threads: usize) {
    let state = (Mutex::new(0), AtomicBool::new(false));
    run(threads, state, |(jobs, is_done), index| {
        if index == 0 {
            (0..4).for_each(|_| *jobs.lock().unwrap() += 1);
            return is_done.store(true, SeqCst);
        }
        for _ in 0..3 {
            let taken = std::mem::take(&mut *jobs.lock().unwrap());
            if taken == 0 && is_done.load(SeqCst) {
                return assert_eq!(*jobs.lock().unwrap(), 0);
            }
        }
    });
}

/// A reader is wrong for one value of a counter, which the same line sets 30 times.
fn tenth_ticket(threads: usize) {
    run(threads, AtomicUsize::new(0), |ticket, index| match index {
        0 => busy(ticket, 30),
        _ => assert_ne!(ticket.load(SeqCst), 10),
    });
}

/// Users check that a pool is open and only then count themselves in.
fn closed_pool(threads: usize) {
    run(threads, counters(), |[is_closed, users, is_freed, stats], index| {
        if index == 0 {
            busy(stats, 6);
            is_closed.store(1, SeqCst);
            if users.load(SeqCst) == 0 {
                is_freed.store(1, SeqCst);
            }
        } else if is_closed.load(SeqCst) == 0 {
            users.fetch_add(1, SeqCst);
            assert_eq!(is_freed.load(SeqCst), 0);
            busy(stats, 1);
            users.fetch_sub(1, SeqCst);
        }
    });
}

/// A cache entry whose count has reached 0 is found again before it is removed, and freed twice.
fn revived_entry(threads: usize) {
    let state = (Mutex::new(true), [1, 0].map(AtomicUsize::new));
    run(threads, state, |(is_listed, [count, frees]), index| {
        if index > 0 {
            let is_listed = is_listed.lock().unwrap();
            if !*is_listed {
                return;
            }
            count.fetch_add(1, SeqCst);
        }
        if count.fetch_sub(1, SeqCst) == 1 {
            *is_listed.lock().unwrap() = false;
            assert_eq!(frees.fetch_add(1, SeqCst), 0);
        }
    });
}

/// Two looks at a counter must each fall on one particular round of another thread's loop.
fn zigzag(threads: usize) {
    run(threads, AtomicUsize::new(0), |round, index| match index {
        0 => busy(round, 8),
        _ => assert_ne!([round.load(SeqCst), round.load(SeqCst)], [3, 8]),
    });
}

/// A verdict is read after some work, by when one of the voters has nearly always voted.
fn early_verdict(threads: usize) {
    run(threads, counters(), |[votes, stats], index| {
        busy(stats, if index == 0 { 8 } else { 1 });
        match index {
            0 => assert_ne!(votes.load(SeqCst), 0),
            _ => busy(votes, 1),
        }
    });
}

/// A log is flushed after five records, and a slow thread's header must be in it by then.
fn overtaken_flush(threads: usize) {
    run(threads, Mutex::new((0, false)), |log, index| {
        for _ in 0..[5, 2][index] {
            log.lock().unwrap().0 += 1;
        }
        match index {
            0 => assert!(log.lock().unwrap().1 || log.lock().unwrap().0 > 5),
            _ => log.lock().unwrap().1 = true,
        }
    });
}

/// Each goes off duty if another is still on, after a different amount of work.
fn write_skew(threads: usize) {
    let state = (counters::<1>(), [true; 3].map(Mutex::new));
    let state = run(threads, state, |([stats], is_on), index| {
        busy(stats, 2 * index);
        let mut others = (0..3).filter(|&it| it != index);
        if others.any(|it| *is_on[it].lock().unwrap()) {
            *is_on[index].lock().unwrap() = false;
        }
    });
    assert!(state.1.iter().any(|it| *it.lock().unwrap()));
}

/// Only two of the threads hash to one slot, which they test and then set.
fn shared_slot(threads: usize) {
    let state = (counters::<8>(), AtomicUsize::new(0));
    let state = run(threads, state, |(slots, taken), index| {
        let slot = &slots[index % 8];
        if slot.load(SeqCst) == 0 {
            slot.store(1, SeqCst);
            busy(taken, 1);
        }
    });
    assert_eq!(state.1.load(SeqCst), 8);
}

/// An audit holds both locks, but the fourth of one thread's transfers takes them in turn.
fn audited_transfer(threads: usize) {
    run(threads, [50, 50].map(Mutex::new), |[from, to], index| {
        for round in 0..if index == 0 { 1 } else { 5 } {
            let mut first = from.lock().unwrap();
            if index == 0 {
                let sum = *first + *to.lock().unwrap();
                drop(first);
                return assert_eq!(sum, 100);
            }
            *first -= 1;
            let _kept = ((index, round) != (2, 3)).then_some(first);
            *to.lock().unwrap() += 1;
        }
    });
}

/// A reader fills the cache with what it fetched before the last update and its invalidation.
fn stale_cache(threads: usize) {
    let state = (AtomicUsize::new(0), Mutex::new(None));
    let state = run(threads, state, |(store, cache), index| {
        if index == 0 {
            for _ in 0..3 {
                busy(store, 1);
                *cache.lock().unwrap() = None;
            }
        } else if cache.lock().unwrap().is_none() {
            let value = store.load(SeqCst);
            cache.lock().unwrap().get_or_insert(value);
        }
    });
    assert_ne!(*state.1.lock().unwrap(), Some(2));
}

/// A consumer waits with `if`, and another takes the item between the wake-up and the lock.
fn wrong_waiter(threads: usize) {
    let state = (Mutex::new(0), Condvar::new());
    run(threads, state, |(items, condvar), index| {
        if index == 0 {
            for _ in 0..2 {
                *items.lock().unwrap() += 1;
                condvar.notify_all();
            }
            return;
        }
        let mut items = items.lock().unwrap();
        if *items == 0 {
            items = condvar.wait(items).unwrap();
        }
        assert_ne!(*items, 0);
        *items -= 1;
    });
}

/// A deque's owner and a thief both take the last of four items.
fn last_item(threads: usize) {
    let state = [0, 4, 0].map(AtomicUsize::new);
    let state = run(threads, state, |[top, bottom, taken], index| {
        for _ in 0..[4, 2][index] {
            let (first, end) = (top.load(SeqCst), bottom.load(SeqCst));
            if first < end {
                match index {
                    0 => bottom.store(end - 1, SeqCst),
                    _ => top.store(first + 1, SeqCst),
                }
                busy(taken, 1);
            }
        }
    });
    assert_eq!(state[2].load(SeqCst), 4);
}

/// The fourth to arrive starts a new batch with a store, which wipes out exactly one arrival.
fn early_reset(threads: usize) {
    let state = run(threads, counters(), |[arrived, batched], _| {
        if arrived.fetch_add(1, SeqCst) == 3 {
            arrived.store(0, SeqCst);
            batched.fetch_add(4, SeqCst);
        }
    });
    assert_ne!(state[0].load(SeqCst) + state[1].load(SeqCst), threads - 1);
}

/// A reader announces an epoch that is two old, and then meets the second collection.
fn two_epochs(threads: usize) {
    run(threads, counters(), |[epoch, pinned, is_freeing, stats], index| match index {
        0 => {
            for _ in 0..3 {
                if pinned.load(SeqCst) == 0 {
                    is_freeing.store(epoch.fetch_add(1, SeqCst) + 1, SeqCst);
                    is_freeing.store(0, SeqCst);
                }
            }
        }
        1 => {
            let seen = epoch.load(SeqCst);
            pinned.store(1, SeqCst);
            assert_ne!(is_freeing.load(SeqCst), seen + 2);
            pinned.store(0, SeqCst);
        }
        _ => (0..4).for_each(|_| busy(stats, 1 + epoch.load(SeqCst) % 2)),
    });
}

/// One thread shuts a service down after its work, by when the others have nearly always used it.
fn early_shutdown(threads: usize) {
    run(threads, counters(), |[is_down, stats], index| {
        if index == 4 {
            busy(stats, 15);
            is_down.store(1, SeqCst);
        } else {
            stats.fetch_add(1, SeqCst);
            assert_eq!(is_down.load(SeqCst), 0);
        }
    });
}

/// A listener needs the last event, and nearly always subscribes before that.
fn missed_subscriber(threads: usize) {
    run(threads, Mutex::new(0), |events, index| match index {
        1 => {
            let missed = *events.lock().unwrap();
            assert!(missed < 12);
        }
        _ => (0..6).for_each(|_| *events.lock().unwrap() += 1),
    });
}

/// A check under the lock, an initialisation outside it, and a mark under the lock again.
fn double_init(threads: usize) {
    let state = run(threads, (Mutex::new(false), counters()), |(is_done, [inits, stats]), index| {
        busy(stats, 4 * index);
        if !*is_done.lock().unwrap() {
            inits.fetch_add(1, SeqCst);
            *is_done.lock().unwrap() = true;
        }
    });
    assert_eq!(state.1[0].load(SeqCst), 1);
}

/// A ring's consumer gives its slot back before it has read it.
fn ring_slot(threads: usize) {
    run(threads, (counters::<2>(), counters()), |(slots, [head, tail]), index| {
        for _ in 0..[5, 3][index] {
            let (first, end) = (head.load(SeqCst), tail.load(SeqCst));
            if index == 0 && end - first < 2 {
                slots[end % 2].store(end, SeqCst);
                tail.store(end + 1, SeqCst);
            } else if index == 1 && first < end {
                head.store(first + 1, SeqCst);
                assert_eq!(slots[first % 2].load(SeqCst), first);
            }
        }
    });
}

/// A maximum is compared and then stored, so a smaller value can replace the largest.
fn stale_maximum(threads: usize) {
    let state = run(threads, AtomicUsize::new(0), |most, index| {
        for value in [index + 1, index + 5, index + 9] {
            if most.load(SeqCst) < value {
                most.store(value, SeqCst);
            }
        }
    });
    assert_eq!(state.load(SeqCst), threads + 8);
}

/// Among many readers, two writers each look for the other before they announce themselves.
fn two_writers(threads: usize) {
    run(threads, counters(), |[readers, writers, inside], index| {
        if index % 5 != 3 {
            readers.fetch_add(1, SeqCst);
            writers.load(SeqCst);
            readers.fetch_sub(1, SeqCst);
        } else if readers.load(SeqCst) + writers.load(SeqCst) == 0 {
            writers.fetch_add(1, SeqCst);
            assert_eq!(inside.fetch_add(1, SeqCst), 0);
            inside.fetch_sub(1, SeqCst);
            writers.fetch_sub(1, SeqCst);
        }
    });
}

/// Jobs are counted only once they are queued, so the count can pass through zero too soon.
fn early_zero(threads: usize) {
    let state = (Mutex::new(0), AtomicUsize::new(1));
    run(threads, state, |(queue, pending), index| {
        if index == 0 {
            for _ in 0..3 {
                *queue.lock().unwrap() += 1;
                pending.fetch_add(1, SeqCst);
            }
            return;
        }
        let mut queue = queue.lock().unwrap();
        if *queue > 0 {
            *queue -= 1;
            drop(queue);
            assert!(pending.fetch_sub(1, SeqCst) > 1);
        }
    });
}

/// A worker finds no job and then says that it is idle, but is woken only if it has said so.
fn missed_work(threads: usize) {
    let state = (counters(), Mutex::new(false), Condvar::new());
    run(threads, state, |([jobs, stats], is_idle, condvar), index| {
        busy(stats, [2, 9][index]);
        if index == 1 {
            jobs.fetch_add(1, SeqCst);
            if *is_idle.lock().unwrap() {
                condvar.notify_one();
            }
        } else if jobs.load(SeqCst) == 0 {
            let mut is_idle = is_idle.lock().unwrap();
            *is_idle = true;
            drop(condvar.wait(is_idle).unwrap());
        }
    });
}

/// A reader picks the front buffer, which is half rewritten once the two have been swapped.
fn swapped_buffers(threads: usize) {
    let state = (AtomicUsize::new(0), [counters::<2>(), counters()]);
    run(threads, state, |(front, buffers), index| {
        if index == 2 {
            for frame in 1..4 {
                buffers[frame % 2][0].store(frame, SeqCst);
                buffers[frame % 2][1].store(frame, SeqCst);
                front.store(frame % 2, SeqCst);
            }
        } else {
            let [first, second] = &buffers[front.load(SeqCst)];
            assert!(second.load(SeqCst) >= first.load(SeqCst));
        }
    });
}

/// A reader moves its hazard to an earlier slot, behind a scan that has passed that one.
fn passed_hazard(threads: usize) {
    let state = ([0, 0, 1].map(AtomicUsize::new), AtomicBool::new(false));
    run(threads, state, |(hazards, is_freed), index| {
        if index == 0 {
            hazards[0].store(1, SeqCst);
            hazards[2].store(0, SeqCst);
            assert!(!is_freed.load(SeqCst));
            hazards[0].store(0, SeqCst);
        } else if hazards.iter().all(|it| it.load(SeqCst) == 0) {
            is_freed.store(true, SeqCst);
        }
    });
}
