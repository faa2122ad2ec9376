//! The variables that ask for schedules.

use crate::env::setting;
use crate::schedule::Plan;
use std::num::NonZero;

/// What `RACEWATCH_SEED` holds.
#[derive(Clone, Debug)]
pub(super) enum Seed {
    /// The seed of the whole run.
    Number(u64),
    /// A report's token, for the first schedule.
    Token(Plan),
}

/// The value of a variable that is set and not empty.
///
/// # Panics
/// If it is not what `parse` takes, which `wanted` puts in words.
#[track_caller]
fn read<T>(name: &str, wanted: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let value = setting(name)?;
    let parsed = value.to_str().and_then(|text| parse(text.trim()));
    assert!(parsed.is_some(), "{name}={value:?} is not {wanted}");
    parsed
}

#[track_caller]
pub(super) fn seed() -> Option<Seed> {
    let wanted = "a number, or a whole token from a report of this version of racewatch";
    read("RACEWATCH_SEED", wanted, |text| {
        let number = text.parse().map(Seed::Number).ok();
        number.or_else(|| text.parse().map(Seed::Token).ok())
    })
}

#[track_caller]
pub(super) fn schedules() -> Option<usize> {
    read("RACEWATCH_SCHEDULES", "a number of at least 1", |text| {
        text.parse().map(NonZero::get).ok()
    })
}
