//! Race-free programs, through each of racewatch's interfaces.

mod executions;
mod memory;
mod synchronisation;
mod variables;

use crate::tool::{check, thread};
use memory::tracked as plain;
use synchronisation::tracked as sync;

/// How many operations were done, and a checksum that is the same in every build.
type Work = (usize, u64);

/// A name, and a program that takes the factor by which its work is to grow.
type Workload = (&'static str, fn(usize) -> Work);

pub const ALL: &[Workload] = &[
    ("track/cell_matrix", |it| check(|| plain::cell_matrix(it))),
    ("track/fields", |it| check(|| plain::fields(it))),
    ("track/elements_small", |it| {
        check(|| plain::elements::<512>(it))
    }),
    ("track/elements_large", |it| {
        check(|| plain::elements::<1_000_000>(it))
    }),
    ("track/vector", |it| check(|| plain::vector(it))),
    ("track/copies", |it| check(|| plain::copies(it))),
    ("track/stack", |it| check(|| plain::stack(it))),
    ("track/static_mut", |it| check(|| plain::static_mut(it))),
    ("track/linked_small", |it| check(|| plain::linked(100, it))),
    ("track/linked_large", |it| {
        check(|| plain::linked(200_000, it))
    }),
    ("sync/striped_4", |it| check(|| sync::striped(4, it))),
    ("sync/striped_48", |it| check(|| sync::striped(48, it))),
    ("sync/condvar_queue", |it| check(|| sync::condvar_queue(it))),
    ("sync/snapshots", |it| check(|| sync::snapshots(it))),
    ("sync/pipeline", |it| check(|| sync::pipeline(it))),
    ("sync/histogram", |it| check(|| sync::histogram(it))),
    ("parking_lot/mutex_2", |it| {
        check(|| sync::parking_mutex(2, it))
    }),
    ("parking_lot/mutex_32", |it| {
        check(|| sync::parking_mutex(32, it))
    }),
    ("parking_lot/rwlock", |it| {
        check(|| sync::parking_rwlock(it))
    }),
    ("Shared/small", |it| check(|| variables::shared(256, it))),
    ("Shared/large", |it| {
        check(|| variables::shared(500_000, it))
    }),
    ("Shared/locked", |it| check(|| variables::locked(it))),
    ("Shared/read_locked", |it| {
        check(|| variables::read_locked(it))
    }),
    ("Heap/small", |it| check(|| variables::heap(16, it))),
    ("Heap/large", |it| check(|| variables::heap(100_000, it))),
    ("loom/small", |it| executions::model(2, 2, 1_000 * it)),
    ("loom/large", |it| executions::model(4, 500, 20 * it)),
];

/// The sum of `work(index)` over `count` threads.
fn parallel(count: usize, work: impl Fn(usize) -> u64 + Sync) -> u64 {
    let work = &work;
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..count).map(|index| scope.spawn(move || work(index))));
        let results = threads.into_iter().map(|it| it.join().unwrap());
        results.fold(0, u64::wrapping_add)
    })
}

/// A number below `limit` that jumps about as `step` grows.
fn scatter(thread: usize, step: usize, limit: usize) -> usize {
    ((step + (thread << 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % limit
}
