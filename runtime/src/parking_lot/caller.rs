//! The user's line, where lock_api loses it.
//!
//! lock_api hands its caller's line to the raw lock, except from a closure: when a guard's
//! `unlocked` locks again, and in a reentrant mutex. The line is then one of lock_api's own, and
//! the thread has noted the user's beforehand.

use crate::report::{Site, address_of};
use std::cell::Cell;
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

const LINES: usize = 1024;
const NOTES: usize = 13;

/// A cache of sites' addresses, each with its low bit set if the site is lock_api's.
static KNOWN: [AtomicUsize; LINES] = [const { AtomicUsize::new(0) }; LINES];

/// Who is behind a call that comes from lock_api's own lines.
#[derive(Clone, Copy)]
pub(super) struct Caller {
    pub site: Site,
    /// Whether a guard exists that takes the lock to be held.
    pub has_guard: bool,
}

thread_local! {
    /// By the lock's address.
    static NOTED: [Cell<Option<(usize, Caller)>>; NOTES] = const { [const { Cell::new(None) }; NOTES] };
}

/// Whether `site` is in lock_api's source.
#[inline(always)]
pub(super) fn is_lock_api(site: Site) -> bool {
    let address = address_of(site);
    let line = &KNOWN[(address >> 3) % LINES];
    let known = line.load(Relaxed);
    if known | 1 == address | 1 {
        known & 1 == 1
    } else {
        learn(line, site)
    }
}

#[cold]
fn learn(line: &AtomicUsize, site: Site) -> bool {
    // The file is `lock_api-VERSION/src/NAME.rs`, or has no version in a checkout.
    let package = Path::new(site.file()).iter().nth_back(2);
    let name = package.and_then(|it| it.to_str()?.split('-').next());
    let is_lock_api = name == Some("lock_api");
    line.store(address_of(site) | is_lock_api as usize, Relaxed);
    is_lock_api
}

impl Caller {
    /// Keeps this for the thread's next calls on the lock at the address `lock`.
    #[inline]
    pub fn note(self, lock: usize) {
        NOTED.with(|noted| noted[lock % NOTES].set(Some((lock, self))));
    }

    /// What was noted for `lock`, or else lock_api's own `site`. A note is a first lock only once.
    #[inline]
    pub fn recall(lock: usize, site: Site) -> Self {
        let has_guard = true;
        match NOTED.with(|noted| noted[lock % NOTES].get()) {
            Some((noted, caller)) if noted == lock => {
                Self {
                    has_guard,
                    ..caller
                }
                .note(lock);
                caller
            }
            _ => Self { site, has_guard },
        }
    }
}
