//! The running thread's handle on its own record: the start of every tracked operation.

use super::thread::{Own, attention};
use super::{Event, Op, Shortcuts, Step, Thread, adopt, local, slots};
use crate::order::{Epoch, SyncClock, ThreadClock};
use crate::report::Site;
use crate::shadow::Word;
use std::mem::transmute;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The running thread. It lives for one operation, and stays on its thread.
///
/// A reference from [`own`](Self::own) is never kept across user code, or across a call that
/// takes another handle. That is why two handles never alias.
pub(crate) struct Current(NonNull<Thread>);

// Here and in `own`, `as_ref` would add checks of the pointer to every operation of a debug build.
impl Deref for Current {
    type Target = Thread;

    #[inline(always)]
    fn deref(&self) -> &Thread {
        // SAFETY: a record outlives every operation that began while it was installed.
        unsafe { transmute(self.0) }
    }
}

impl Current {
    /// The running thread, if it is known.
    #[inline(always)]
    #[expect(clippy::manual_map, reason = "unoptimised, `map` is a call")]
    pub fn known() -> Option<Self> {
        match local::record() {
            Some(thread) => Some(Self(thread)),
            None => None,
        }
    }

    /// The running thread, which is adopted if it is new.
    #[inline(always)]
    pub fn get() -> Self {
        match local::record() {
            Some(thread) => Self(thread),
            None => adopt::adopt(),
        }
    }

    /// Begins an operation. Here a scheduler may switch threads, and a stopped thread unwinds.
    #[inline(always)]
    pub fn enter<T: ?Sized>(op: Op, object: *const T, site: Site) -> Self {
        let mut thread = Self::get();
        thread.step(op, object as *const () as usize, Some(site));
        thread
    }

    /// Begins an operation in a destructor, which must not unwind.
    #[inline(always)]
    pub fn enter_dropping<T: ?Sized>(op: Op, object: *const T) -> Self {
        let mut thread = Self::get();
        thread.step(op, object as *const () as usize, None);
        thread
    }

    #[inline(always)]
    pub fn step(&mut self, op: Op, object: usize, site: Option<Site>) {
        let reasons = self.attention.load(Relaxed);
        if reasons != 0 && reasons & attention::of(op) != 0 {
            self.aside().attend(op, object, site);
        }
    }

    /// Another handle, for a call off the fast path. Lending this one would keep it in memory.
    #[inline(always)]
    pub fn aside(&mut self) -> Self {
        Self(self.0)
    }

    #[cold]
    fn attend(&mut self, op: Op, object: usize, site: Option<Site>) {
        if self.attention.load(Relaxed) == attention::SCHEDULED && self.uses_pass(op, object, site)
        {
            return;
        }
        let step = Step { op, object, site };
        let thread = Self(self.0);
        if self.needs(attention::LEFT_OVER) {
            self.dismiss(attention::LEFT_OVER);
            self.with_clock(ThreadClock::start_over);
        }
        if self.needs(attention::WATCHED) {
            site.inspect(|site| self.note_step(op, site));
            let watchers = &thread.execution.settings.watchers;
            let muting = watchers.iter().filter(|it| it.mutes(self, &step)).count();
            self.own().muted = muting > 0;
        }
        if op != Op::Plain {
            if let Some(scheduler) = thread.scheduler() {
                scheduler.step(self, &step);
            } else if self.needs(attention::NUDGE) {
                self.nudge();
            }
        }
        if self.is_stopped() && site.is_some() && !self.is_sheltered() {
            self.halt(op);
        }
    }

    /// Keeps where the thread is, if a time-out may have to show that.
    pub fn note_step(&mut self, op: Op, site: Site) {
        let thread = Self(self.0);
        if thread.execution.settings.keeps_steps {
            let mut last = thread.last_step.lock();
            last.step = Some((op, site));
            last.locks.clear();
            last.locks.extend(self.held().iter().map(|held| held.site));
        }
    }

    #[inline(always)]
    pub fn own(&mut self) -> &mut Own {
        // SAFETY: it is the record's first field. This is the record's thread, and the type's rule
        // excludes a second reference.
        unsafe { transmute(self.0) }
    }

    /// A counted reference to the record, for other threads to hold.
    pub fn share(&self) -> Arc<Thread> {
        // SAFETY: the pointer is from `Arc::into_raw`, and that count is still held.
        unsafe {
            Arc::increment_strong_count(self.0.as_ptr());
            Arc::from_raw(self.0.as_ptr())
        }
    }

    /// The epoch bits of an access that may be skipped as a repeat, once the step is taken.
    #[inline(always)]
    pub fn shortcut(&mut self) -> u64 {
        let own = self.own();
        own.epoch_bits | own.fast_mask
    }

    /// As [`shortcuts`](super::shortcuts), with no look-up of thread-local storage.
    #[inline(always)]
    pub fn shortcuts(&mut self) -> &'static Shortcuts {
        self.own().shortcuts
    }

    /// Whether the thread has to see every operation through.
    #[inline(always)]
    pub fn is_watched(&mut self) -> bool {
        self.own().watched
    }

    /// Whether the thread began under a scheduler.
    #[inline(always)]
    pub fn was_scheduled(&mut self) -> bool {
        self.own().shortcuts.is_scheduled()
    }

    /// Whether the thread takes no shortcuts.
    #[inline(always)]
    pub fn sees_every_access(&mut self) -> bool {
        self.own().fast_mask != 0
    }

    /// The [`word`](Self::word) of a plain access at `site`, if that needs no step and no stack.
    #[inline(always)]
    pub fn ready_word(&mut self, site: Site) -> Option<Word> {
        if self.needs(attention::of(Op::Plain)) {
            return None;
        }
        let own = self.own();
        let context = own.cached_context(site)?;
        own.clock.mark_used();
        Some(Word::new(own.epoch_bits, context))
    }

    /// The shadow word of an access at `site`, now.
    #[inline(always)]
    pub fn word(&mut self, site: Site) -> Word {
        let context = self.context(site);
        let own = self.own();
        own.clock.mark_used();
        Word::new(own.epoch_bits, context)
    }

    /// As [`word`](Self::word), for an access to many histories. It is `kept` once it is made.
    #[inline(always)]
    pub fn word_once(&mut self, site: Site, kept: &mut Word) -> Word {
        if kept.is_none() {
            *kept = self.word(site);
        }
        *kept
    }

    /// The epoch bits of the thread's shadow words.
    #[inline(always)]
    pub fn epoch_bits(&mut self) -> u64 {
        self.own().epoch_bits
    }

    /// The thread's current epoch.
    #[inline(always)]
    pub fn epoch(&mut self) -> Epoch {
        self.own().clock.epoch()
    }

    /// Whether the access in `word`, if any, happens before the thread's next step.
    #[inline(always)]
    pub fn covers(&mut self, word: Word) -> bool {
        let (own, bits) = (self.own(), word.bits());
        bits == 0
            || Word::same_owner(bits, own.epoch_bits)
            || slots::covers(&own.clock, word.epoch())
    }

    /// Orders every release in `sync` before this thread.
    #[inline(always)]
    pub fn acquire(&mut self, sync: &SyncClock) {
        self.own().clock.acquire(sync);
    }

    /// Adds this thread's past to `sync`.
    #[inline(always)]
    pub fn release(&mut self, sync: &mut SyncClock) {
        self.own().clock.release(sync);
        self.sync_epoch();
    }

    /// Applies a rule that may tick.
    #[inline(always)]
    pub fn with_clock(&mut self, rule: impl FnOnce(&mut ThreadClock)) {
        rule(&mut self.own().clock);
        self.sync_epoch();
    }

    /// Brings the shadow's form of the epoch up to date, after the clock may have ticked.
    #[inline(always)]
    pub fn sync_epoch(&mut self) {
        let mut own = self.own();
        if own.clock.epoch().time >= own.time_limit {
            self.aside().change_slot();
            own = self.own();
        }
        own.epoch_bits = Word::epoch_bits_of(own.clock.epoch());
        own.shortcuts.begin(own.epoch_bits | own.fast_mask);
    }

    /// From now on every access takes the slow path.
    pub(super) fn forgo_shortcuts(&mut self) {
        self.own().fast_mask = Word::UNMATCHED;
        self.sync_epoch();
    }

    /// A number that no thread has had before, and never 0.
    #[inline(always)]
    pub fn unique(&mut self) -> u64 {
        let own = self.own();
        if own.stamp as u32 == u32::MAX {
            own.stamp = stamp_block();
        }
        own.stamp += 1;
        own.stamp
    }

    /// Tells the watchers. What they find waits for [`raise_pending`](Self::raise_pending).
    #[inline(always)]
    pub fn observe(&mut self, event: Event<'_>) {
        if self.own().watched {
            self.aside().observe_slow(event);
        }
    }

    #[cold]
    fn observe_slow(&mut self, event: Event<'_>) {
        for watcher in &Self(self.0).execution.settings.watchers {
            if let Some(finding) = watcher.observe(self, event) {
                self.own().pending.get_or_insert(Box::new(finding));
            }
        }
    }
}

/// The start of 2^32 numbers that nobody else has.
#[cold]
pub(super) fn stamp_block() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Relaxed) << 32
}
