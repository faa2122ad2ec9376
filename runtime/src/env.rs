//! The environment's `RACEWATCH_*` variables.

use std::ffi::OsString;

/// The value of the variable `name`. An empty one counts as unset.
pub(crate) fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}
