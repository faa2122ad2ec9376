//! Finding the context of an access.
//!
//! A shadow word has room for a context's number only. A thread's first accesses at each site
//! get their exact stack, and so do more while its execution's budget lasts. After that the site
//! has one stackless context, found in a small cache, and a hot loop pays one comparison.

use super::Current;
use super::depot::{Context, intern, look_up};
use super::stack::{Extent, Shape};
use super::thread::Own;
use crate::report::{Place, Role, Site, address_of};
use crate::shadow::Word;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

/// Accesses that get a stack at each site in each thread, whatever the budget.
const FIRST_ACCESSES: i32 = 16;
/// Further accesses that get one, in a whole execution.
const ACCESS_BUDGET: i32 = 32_768;
/// How many of those a thread takes at a time.
const GRANT: i32 = 128;
/// Real unwinds in an execution, besides the first at each site in each thread.
const CAPTURE_BUDGET: i32 = 2_048;
const MAX_STACKS_PER_SITE: usize = 2_048;
const CACHE_BITS: u32 = 7;

/// What an execution may still spend on stacks.
pub(super) struct Budget {
    first_accesses: i32,
    accesses: AtomicI32,
    captures: AtomicI32,
}

impl Budget {
    /// A test may ask for one that `is_spent`, to reach what only long runs do.
    pub fn new(is_spent: bool) -> Self {
        Self {
            first_accesses: if is_spent { 0 } else { FIRST_ACCESSES },
            accesses: AtomicI32::new(if is_spent { 0 } else { ACCESS_BUDGET }),
            captures: AtomicI32::new(CAPTURE_BUDGET),
        }
    }
}

/// Takes `amount` from `budget` if any is left.
pub(crate) fn spend(budget: &AtomicI32, amount: i32) -> bool {
    budget.load(Relaxed) > 0 && budget.fetch_sub(amount, Relaxed) > 0
}

/// The contexts that differ in their stack alone.
struct Family {
    stackless: u32,
    stacks: RwLock<Vec<&'static Stacked>>,
}

struct Stacked {
    shape: Shape,
    context: u32,
}

/// By the key of a site and its locks, and by the thread's spawn site. Entries are never freed:
/// their number depends on the program's text, not on how long it runs.
static FAMILIES: Mutex<FxHashMap<(u64, usize), &Family>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// A thread's view of the depot.
pub(super) struct Contexts {
    /// The keys that get no more stacks, with their contexts.
    cached_keys: [u64; 1 << CACHE_BITS],
    cached_contexts: [u32; 1 << CACHE_BITS],
    seen: FxHashMap<u64, Seen>,
    pub extent: Extent,
    pub has_accessed: bool,
}

struct Seen {
    family: &'static Family,
    latest: Option<&'static Stacked>,
    stacks_left: i32,
}

impl Contexts {
    pub fn new() -> Self {
        Self {
            cached_keys: [0; 1 << CACHE_BITS],
            cached_contexts: [0; 1 << CACHE_BITS],
            seen: FxHashMap::default(),
            extent: Extent::default(),
            has_accessed: false,
        }
    }
}

impl Own {
    /// What tells one site, under one set of locks, from all others.
    #[inline(always)]
    fn key(&self, site: Site) -> u64 {
        address_of(site) as u64 ^ self.holds.hash
    }

    /// The context of an access at `site`, if that gets no more stacks.
    #[inline(always)]
    pub(super) fn cached_context(&self, site: Site) -> Option<u32> {
        let key = self.key(site);
        let line = line(key);
        match self.contexts.cached_keys[line] == key {
            true => Some(self.contexts.cached_contexts[line]),
            false => None,
        }
    }
}

/// Sites lie in an array of 24-byte items, so neighbours get different lines.
#[inline(always)]
fn line(key: u64) -> usize {
    (key >> 3) as usize & ((1 << CACHE_BITS) - 1)
}

impl Current {
    /// The context of an access at `site`, now.
    #[inline(always)]
    pub(super) fn context(&mut self, site: Site) -> u32 {
        match self.own().cached_context(site) {
            Some(context) => context,
            None => {
                self.note_access();
                self.aside().context_slow(site)
            }
        }
    }

    /// Notes that the thread has touched something tracked.
    #[inline(always)]
    pub fn note_access(&mut self) {
        self.own().contexts.has_accessed = true;
    }

    /// Something to cite later for an operation that is no access. It may outlive the slot.
    pub fn mark(&mut self, site: Site) -> Word {
        let context = self.context_slow(site);
        Word::new(self.epoch_bits(), context)
    }

    #[cold]
    #[inline(never)]
    fn context_slow(&mut self, site: Site) -> u32 {
        let anchor = 0usize;
        let anchor = std::hint::black_box(&raw const anchor) as usize;
        let key = self.own().key(site);
        if !self.own().contexts.seen.contains_key(&key) {
            self.meet(key, site);
        }
        let thread = Self::get();
        let budget = &thread.execution.budget;
        let Contexts {
            cached_keys,
            cached_contexts,
            seen,
            extent,
            ..
        } = &mut self.own().contexts;
        let seen = seen.get_mut(&key).expect("just met");
        if seen.stacks_left <= 0 && spend(&budget.accesses, GRANT) {
            seen.stacks_left = GRANT;
        }
        if seen.stacks_left <= 0 {
            (cached_keys[line(key)], cached_contexts[line(key)]) = (key, seen.family.stackless);
            return seen.family.stackless;
        }
        seen.stacks_left -= 1;
        let found = match seen.latest {
            Some(latest) if latest.shape.is_current(anchor, extent) => Some(latest),
            _ => seen.find_stack(anchor, extent, budget),
        };
        seen.latest = found.or(seen.latest);
        found.map_or(seen.family.stackless, |stacked| stacked.context)
    }

    fn meet(&mut self, key: u64, site: Site) {
        let spawned_at = self.identity.spawned_at();
        let family_key = (key, spawned_at.map_or(0, address_of));
        let family = *FAMILIES.lock().entry(family_key).or_insert_with(|| {
            let context = Context {
                site,
                locks: self.lock_sites(),
                spawned_at,
                stack: None,
            };
            let stackless = intern(context, Word::CONTEXTS).unwrap_or_else(|| {
                super::stop::quit(&format_args!(
                    "racewatch tells at most {} combinations of line and held locks apart",
                    Word::CONTEXTS / 2
                ))
            });
            let stacks = RwLock::default();
            Box::leak(Box::new(Family { stackless, stacks }))
        });
        let seen = Seen {
            family,
            latest: None,
            stacks_left: self.execution.budget.first_accesses,
        };
        self.own().contexts.seen.insert(key, seen);
    }

    /// Where the thread took the locks that it holds. A loop that took many is cited once.
    fn lock_sites(&mut self) -> Vec<Site> {
        let ordering = self.held().iter().filter(|held| !held.silent);
        let mut sites: Vec<Site> = ordering.map(|held| held.site).collect();
        sites.dedup();
        sites
    }

    /// What the thread is doing now, for a report. It always has its stack.
    #[inline(never)]
    pub fn place_here(&mut self, site: Site, action: impl Into<String>) -> Place {
        let anchor = 0usize;
        let anchor = std::hint::black_box(&raw const anchor) as usize;
        Place {
            role: Role::Fault,
            action: action.into(),
            site,
            thread: Some(self.identity.info()),
            locks: self.lock_sites(),
            stack: Some(Shape::capture(anchor, &mut self.own().contexts.extent).stack),
        }
    }
}

impl Seen {
    fn find_stack(
        &mut self,
        anchor: usize,
        extent: &mut Extent,
        budget: &Budget,
    ) -> Option<&'static Stacked> {
        let stacks = self.family.stacks.read();
        self.stacks_left -= stacks.len() as i32 / 8;
        if let Some(&known) = stacks.iter().find(|it| it.shape.is_current(anchor, extent)) {
            return Some(known);
        }
        drop(stacks);
        if self.latest.is_some() && !spend(&budget.captures, 1) {
            self.stacks_left -= GRANT;
            return None;
        }
        let shape = Shape::capture(anchor, extent);
        let mut stacks = self.family.stacks.write();
        if let Some(&known) = stacks.iter().find(|it| it.shape.stack == shape.stack) {
            return Some(known);
        }
        if stacks.len() == MAX_STACKS_PER_SITE {
            return None;
        }
        let mut context = look_up(self.family.stackless);
        context.stack = Some(shape.stack.clone());
        // Half of the numbers are kept for lines, which every access must have.
        let context = intern(context, Word::CONTEXTS / 2)?;
        let stacked = &*Box::leak(Box::new(Stacked { shape, context }));
        stacks.push(stacked);
        Some(stacked)
    }
}
