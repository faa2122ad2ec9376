//! Which part of a guard's value a line uses, as the attribute saw it in the source.

use crate::report::Site;
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

/// The tables of the functions that have run, less those that are in [`INDEX`].
static FRESH: RwLock<Vec<&'static Parts>> = RwLock::new(Vec::new());
static INDEX: RwLock<FxHashMap<Site, Part>> = RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// The places in one function that might dereference a guard: where each starts, the fields that
/// follow, and whether it is assigned to.
pub struct Parts {
    places: &'static [(Site, &'static str, bool)],
    is_registered: AtomicBool,
}

impl Parts {
    /// A table that is not yet registered.
    pub const fn new(places: &'static [(Site, &'static str, bool)]) -> Self {
        Self {
            places,
            is_registered: AtomicBool::new(false),
        }
    }

    /// Makes the table known. Its function calls this first.
    #[inline(always)]
    pub fn register(&'static self) {
        if !self.is_registered.load(Acquire) {
            self.register_slow();
        }
    }

    #[cold]
    fn register_slow(&'static self) {
        FRESH.write().push(self);
        self.is_registered.store(true, Release);
    }
}

/// A path of fields such as `.owner.name`. The empty one is the whole value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Path(pub &'static str);

impl Path {
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        let rest = other.0.strip_prefix(self.0);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// What the two have in common, if anything.
    #[inline]
    pub fn overlap(self, other: Self) -> Option<Self> {
        match self.contains(other) {
            true => Some(other),
            false => other.contains(self).then_some(self),
        }
    }
}

/// What one dereference of a guard is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Part {
    pub path: Path,
    pub is_assigned: bool,
}

impl Part {
    /// Any use of any part.
    const UNKNOWN: Self = Self {
        path: Path(""),
        is_assigned: false,
    };

    #[inline]
    pub fn at(site: Site) -> Self {
        if !FRESH.read().is_empty() {
            let mut index = INDEX.write();
            let fresh = std::mem::take(&mut *FRESH.write());
            for &(site, path, is_assigned) in fresh.iter().flat_map(|parts| parts.places) {
                let path = Path(path);
                let part = Self { path, is_assigned };
                // All that one macro call expands to has that call's position.
                let known = index.entry(site).or_insert(part);
                if *known != part {
                    *known = Self::UNKNOWN;
                }
            }
        }
        let known = INDEX.read().get(&site).copied();
        known.unwrap_or(Self::UNKNOWN)
    }
}
