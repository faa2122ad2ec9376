//! What a test pays whatever its size: an empty execution, a thread, a cell, and the first report.

use racewatch::{Checker, Shared, check, thread};
use std::time::{Duration, Instant};

fn each(count: u32, mut work: impl FnMut()) -> Duration {
    let start = Instant::now();
    (0..count).for_each(|_| work());
    start.elapsed() / count
}

fn report() -> String {
    let outcome = Checker::new().run(|| {
        let data = Shared::new(0);
        thread::scope(|scope| {
            scope.spawn(|| data.set(1));
            data.set(2);
        });
    });
    outcome.findings()[0].to_string()
}

/// Makes `count` variables, has one thread write them and two read them, and drops them.
fn variables(count: u32) {
    let table = Vec::from_iter((0..count).map(Shared::new));
    table.iter().for_each(|it| it.set(1));
    let read = || assert!(table.iter().all(|it| it.get() == 1));
    thread::scope(|scope| drop([scope.spawn(read), scope.spawn(read)]));
}

fn main() {
    println!("the first report: {:.1?}", each(1, || drop(report())));
    for count in [10_000, 100_000] {
        println!(
            "an empty execution, of {count}: {:.1?}",
            each(count, || check(|| ()))
        );
    }
    for count in [2_000, 20_000] {
        let time = check(|| {
            each(count, || {
                thread::spawn(|| Shared::new(0).set(1)).join().unwrap()
            })
        });
        println!("a thread, of {count} in a row: {time:.1?}");
    }
    for count in [1_000_000, 10_000_000] {
        let time = each(1, || check(|| variables(count))) / count;
        println!("a variable, of {count}: {time:.1?}");
    }
}
