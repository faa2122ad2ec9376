//! The attributes of racewatch. Use them through the crate `racewatch`.
//!
//! An attribute goes through stages: `attr` parses its options, `valid` checks its item, `survey`
//! and `sight` learn what the file says about the names in it, `rewrite` turns ordinary code into
//! tracked code, and `expand` puts the result together.

mod attr;
mod expand;
mod rewrite;
mod sight;
mod survey;
mod tokens;
mod valid;
mod walk;

use expand::Entry;
use proc_macro::TokenStream;

/// Runs a test as a checked execution, with its body rewritten as by [`macro@track`].
///
/// | Option | Meaning |
/// | --- | --- |
/// | `schedules = N` | Run the body under `N` seeded schedules |
/// | `seed = N` | The seed of those schedules |
/// | `timeout = "5s"` | Fail after this long, in `ms`, `s` or `m` |
/// | `keep_going` | Report every race, not only the first |
/// | `lock_order` | Also report locks that could deadlock under other timing |
/// | `lost_updates` | Also report a write that overwrites one it has not seen |
/// | `expect = "data-race"` | Pass only if a finding of this kind is made |
///
/// It takes the place of `#[test]`, and works with `#[should_panic]`, `#[ignore]` and a `Result`.
#[proc_macro_attribute]
pub fn test(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::entry(Entry::Test, options.into(), item.into()).into()
}

/// Runs `main` as a checked execution. It takes the options of [`macro@test`].
#[proc_macro_attribute]
pub fn main(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::entry(Entry::Main, options.into(), item.into()).into()
}

/// Turns ordinary code into tracked code.
///
/// It goes on an inline module or any other item. There it swaps std's `cell`, `hint`, `sync` and
/// `thread` for their tracked mirrors, and checks each access through a cell's pointer, a
/// `static mut` or a raw pointer.
#[proc_macro_attribute]
pub fn track(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::track(options.into(), item.into()).into()
}

/// Rewrites what a tracked `macro_rules!` expands to.
#[doc(hidden)]
#[proc_macro]
pub fn track_expansion(code: TokenStream) -> TokenStream {
    expand::expansion(code.into()).into()
}
