//! Runs two pieces of code on two threads, with and without an order between them.

#[path = "../support/outcomes.rs"]
mod outcomes;
#[path = "../support/twins.rs"]
mod support;

pub use outcomes::{assert_clean, only};
use racewatch::{Checker, Kind, Outcome};
use std::cell::Cell;
pub use support::Pace;

/// Shares any value between threads.
pub struct Anywhere<T>(pub T);

unsafe impl<T> Send for Anywhere<T> {}
unsafe impl<T> Sync for Anywhere<T> {}

impl<T> Anywhere<T> {
    pub fn inner(&self) -> &T {
        &self.0
    }
}

/// As [`support::in_turn`], for closures that hold raw pointers or are called only once.
pub fn in_turn(first: impl FnOnce(), second: impl FnOnce()) {
    fn part(code: impl FnOnce()) -> impl Fn() + Sync {
        let code = Anywhere(Cell::new(Some(code)));
        move || code.inner().take().expect("it has one turn")()
    }
    support::in_turn([&part(first), &part(second)]);
}

fn unordered<T>(make: &impl Fn() -> T, first: impl Fn(&T), second: impl Fn(&T)) -> Outcome {
    Checker::new().run(|| {
        let value = make();
        in_turn(|| first(&value), || second(&value));
    })
}

/// Asserts that the two race whichever comes first, but not if a join lies between them. Returns
/// the variable's name.
#[track_caller]
pub fn race<T, A, B>(make: impl Fn() -> T, a: impl Fn(&T) -> A, b: impl Fn(&T) -> B) -> String {
    let (a, b) = (|it: &T| drop(a(it)), |it: &T| drop(b(it)));
    assert_clean(Checker::new().run(|| {
        let value = make();
        in_turn(|| a(&value), || ());
        in_turn(|| (), || b(&value));
    }));
    only(&unordered(&make, b, a), Kind::DataRace);
    let outcome = unordered(&make, a, b);
    let finding = only(&outcome, Kind::DataRace);
    let file = std::panic::Location::caller().file();
    assert!(finding.locations().all(|it| it.file() == file), "{finding}");
    finding.variable().unwrap().to_owned()
}

/// Asserts that the two do not race, whichever comes first.
#[track_caller]
pub fn no_race<T, A, B>(make: impl Fn() -> T, a: impl Fn(&T) -> A, b: impl Fn(&T) -> B) {
    let (a, b) = (|it: &T| drop(a(it)), |it: &T| drop(b(it)));
    assert_clean(unordered(&make, a, b));
    assert_clean(unordered(&make, b, a));
}
