//! `Shared` and `Heap`.

use super::{Work, parallel, scatter};
use crate::tool::{Heap, Shared};
#[cfg(feature = "racewatch")]
use racewatch::std;
use std::sync::{Mutex, RwLock};

/// Two threads add a table that both read to tables of their own.
pub fn shared(len: usize, scale: usize) -> Work {
    let table = || Vec::from_iter((0..len as u64).map(Shared::new));
    let (common, passes) = (table(), 5_000_000 / len * scale);
    let sum = parallel(2, |_| {
        let own = table();
        for _ in 0..passes {
            let pairs = own.iter().zip(&common);
            pairs.for_each(|(own, common)| own.set(own.get() + common.get()));
        }
        own[9].get()
    });
    (2 * 3 * passes * len, sum)
}

/// Four threads update variables under locks.
pub fn locked(scale: usize) -> Work {
    let rows = Vec::from_iter((0..64).map(|_| (Mutex::new(()), Shared::new(0))));
    let count = 200_000 * scale;
    parallel(4, |thread| {
        for step in 0..count {
            let (lock, total) = &rows[scatter(thread, step, 64)];
            let _guard = lock.lock().unwrap();
            total.set(total.get() + 1);
        }
        0
    });
    (4 * count, rows[5].1.get())
}

/// Four threads read a record under a read lock, and one of them changes it now and then.
pub fn read_locked(scale: usize) -> Work {
    let (lock, record, count) = (RwLock::new(()), [0; 8].map(Shared::new), 100_000 * scale);
    parallel(4, |thread| {
        for step in 0..count {
            if thread == 0 && step.is_multiple_of(200) {
                let _guard = lock.write().unwrap();
                record.iter().for_each(|it| it.set(it.get() + 1));
            }
            let _guard = lock.read().unwrap();
            std::hint::black_box(record.iter().map(Shared::get).sum::<u64>());
        }
        0
    });
    (4 * count, record[5].get())
}

/// Two threads allocate `len` values at a time, update them, and free them.
pub fn heap(len: usize, scale: usize) -> Work {
    let rounds = 400_000 / len * scale;
    let round = || {
        let values = Vec::from_iter((0..len as u64).map(Heap::new));
        values.iter().for_each(|it| it.set(it.get() + 1));
        let sum: u64 = values.iter().map(|it| it.get()).sum();
        values.iter().for_each(|it| it.free());
        sum
    };
    (
        2 * rounds * len,
        parallel(2, |_| (0..rounds).map(|_| round()).sum()),
    )
}
