//! Threads that use a tracked type outside any execution.

use super::lifecycle::{create, start, thread_name};
use super::thread::Origin;
use super::{Current, Execution, Settings, exit, slots};
use std::sync::Arc;

/// Whether a thread of this name could be `main` or one of libtest's, which are named by path.
fn could_be_a_test(name: &str) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '#');
    name.chars().all(is_in_path)
}

/// Gives a thread that racewatch did not start an execution of its own. Only a test's thread
/// orders itself before later executions by ending; any other is untracked.
#[cold]
pub(super) fn adopt() -> Current {
    let exits_used = exit::arrange();
    let is_ending = exits_used != Some(0);
    let name = thread_name().filter(|name| could_be_a_test(name));
    let is_plain_test = name.is_some() && exits_used.is_some();
    let settings = Settings {
        is_plain_test,
        ..Settings::default()
    };
    let execution = Execution::new(settings, false);
    let mut known = slots::begin_execution(is_plain_test.then_some(execution.id));
    if is_ending {
        known.join(&slots::last_words());
    }
    let thread = create(&execution, known, Origin::Adopted, name, Arc::default());
    start(thread.unwrap_or_else(|error| super::stop::quit(&error)), 0);
    let mut current = Current::get();
    current.own().is_ending = is_ending;
    current
}
