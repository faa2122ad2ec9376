//! The API of loom 0.7 over [racewatch], so that existing loom tests run unchanged.
//!
//! Two things are lost: schedules are sampled and not exhausted, and a load never returns a stale
//! value. In return there is no limit on threads, spin loops end, and a failure is a report with
//! both stacks and a seed.
//!
//! ```should_panic
//! use loom::sync::Arc;
//! use loom::sync::atomic::{AtomicUsize, Ordering::SeqCst};
//!
//! loom::model(|| {
//!     let count = Arc::new(AtomicUsize::new(0));
//!     let theirs = count.clone();
//!     let other = loom::thread::spawn(move || theirs.fetch_add(1, SeqCst));
//!     count.store(count.load(SeqCst) + 1, SeqCst);
//!     other.join().unwrap();
//!     assert_eq!(count.load(SeqCst), 2);
//! });
//! ```

/// `Default` and `From`, for a type whose `new` takes its value.
macro_rules! made_from_value {
    ($name:ident) => {
        impl<T: Default> Default for $name<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $name<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }
    };
}

pub mod alloc;
pub mod cell;
#[cfg(feature = "futures")]
pub mod future;
pub mod hint;
mod iteration;
pub mod lazy_static;
mod leaks;
pub mod model;
mod storage;
pub mod sync;
pub mod thread;

#[doc(inline)]
pub use model::model;

/// The number of threads that loom allows. Here there is no limit.
pub const MAX_THREADS: usize = 5;

/// Has no effect: every part of a model is explored.
pub fn explore() {}

/// Has no effect: every part of a model is explored.
pub fn stop_exploring() {}

/// Has no effect: every part of a model is explored.
pub fn skip_branch() {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/loom.md")]
struct Manual;
