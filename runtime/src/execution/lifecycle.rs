//! How threads join an execution and leave it.

use super::bias::Credits;
use super::context::Contexts;
use super::current::stamp_block;
use super::held::Holds;
use super::local::{Shortcut, Shortcuts, install};
use super::slots::{self, OutOfSlots};
use super::stack::Extent;
use super::thread::{Origin, Own, attention};
use super::{Current, Execution, Identity, Settings, Spin, Thread, Token};
use crate::order::{Clock, Epoch, SyncClock, ThreadClock};
use crate::report::Site;
use crate::schedule::Waiters;
use crate::shadow::{AtomicCache, Heat, Word};
use std::cell::{Cell, UnsafeCell};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::thread::LocalKey;

/// What a spawned thread leaves for whoever joins it.
#[derive(Default)]
pub(crate) struct Ending {
    /// The epoch in which its closure returned, once it has.
    pub returned: Option<Epoch>,
    /// Whether its thread-local destructors have run too.
    pub ended: bool,
    pub clock: SyncClock,
    pub waiters: Waiters,
}

/// Makes the record of a thread that starts after `known`.
pub(super) fn create(
    execution: &Arc<Execution>,
    known: Clock,
    origin: Origin,
    name: Option<String>,
    token: Arc<Spin<Token>>,
) -> Result<Arc<Thread>, OutOfSlots> {
    static NOT_INSTALLED: Shortcuts = Shortcuts::none();
    let settings = &execution.settings;
    let mut state = execution.state.lock();
    let identity = Arc::new(Identity {
        id: stamp_block(),
        number: state.started,
        name,
        origin,
        execution: Arc::downgrade(execution),
        checked: execution.checked,
        host: AtomicU64::new(0),
    });
    let epoch = slots::claim(&known, &identity)?;
    let watched = !settings.watchers.is_empty() || settings.keeps_steps;
    let scheduled = settings.scheduler.is_some() && !state.ended && !identity.is_task();
    let reasons = [
        (attention::STOP, state.stopped_at.is_some()),
        (attention::SCHEDULED, scheduled),
        (attention::NUDGE, !scheduled && identity.number > 0),
        (attention::WATCHED, watched),
    ];
    let reasons = reasons.map(|(reason, holds)| if holds { reason } else { 0 });
    let thread = Arc::new(Thread {
        shortcut: Spin::new(Shortcut::Kept(Word::epoch_bits_of(epoch))),
        attention: AtomicU32::new(reasons.iter().sum()),
        own: UnsafeCell::new(Own {
            clock: ThreadClock::new(epoch, known),
            epoch_bits: Word::epoch_bits_of(epoch),
            fast_mask: 0,
            shortcuts: &NOT_INSTALLED,
            credits: Credits::new(epoch.slot, settings.ticks_per_slot.is_some()),
            time_limit: 0,
            stamp: identity.id,
            muted: false,
            watched: !settings.watchers.is_empty(),
            is_ending: false,
            is_sheltered: false,
            holds: Holds::default(),
            borrows: Vec::new(),
            contexts: Contexts::new(),
            sets: Default::default(),
            heat: Heat::new(),
            atomics: AtomicCache::new(),
            links: Default::default(),
            nudges: Default::default(),
            abstinence: 0,
            scope: None,
            pending: None,
            lingering: None,
        }),
        identity,
        execution: execution.clone(),
        parker: Default::default(),
        token,
        queued: AtomicBool::new(false),
        pass: Default::default(),
        last_step: Spin::default(),
    });
    state.threads.push(thread.clone());
    state.started = state.started.checked_add(1).unwrap_or(1);
    drop(state);
    if let Some(scheduler) = thread.scheduler() {
        scheduler.add(&thread);
    }
    Ok(thread)
}

/// Makes `thread` the running thread, whose user code is called from the frame of `entry`.
/// Returns the record that it replaces.
pub(super) fn start(thread: Arc<Thread>, entry: usize) -> Option<Arc<Thread>> {
    let outer = install(Some(thread.clone()));
    thread.identity.host.store(super::host(), Relaxed);
    let mut current = Current::get();
    current.own().contexts.extent = Extent::below(entry);
    current.set_time_limit();
    if current.is_watched() || thread.execution.settings.keep_going {
        current.forgo_shortcuts();
    }
    if let Some(scheduler) = thread.scheduler() {
        scheduler.start(&mut current);
    }
    outer
}

/// Takes a thread out of its execution.
pub(super) fn retire(thread: &Thread, own: &mut Own) {
    own.credits.give_up();
    slots::vacate(&own.clock);
    let mut state = thread.execution.state.lock();
    state.done.join(own.clock.now());
    state.has_accessed |= own.contexts.has_accessed;
    state.threads.retain(|it| !std::ptr::eq(&**it, thread));
}

pub(super) fn thread_name() -> Option<String> {
    std::thread::current().name().map(str::to_owned)
}

/// The calling thread, as the root of a checked execution. Dropping it ends the execution.
pub(crate) struct Root {
    /// What the thread was before. It is suspended, as if it had spawned the root and joined it.
    outer: Option<Arc<Thread>>,
}

impl Root {
    /// `entry` is a local of the function that will call the body.
    pub fn enter(execution: &Arc<Execution>, entry: *const u8) -> Self {
        let mut known = slots::begin_execution(Some(execution.id));
        let (mut token, mut held) = (None, Holds::default());
        if let Some(mut outer) = Current::known() {
            known.join(outer.own().clock.now());
            outer.with_clock(ThreadClock::tick);
            token = Some(outer.token.clone());
            held = std::mem::take(&mut outer.own().holds);
        }
        let token = token.unwrap_or_default();
        let thread = create(execution, known, Origin::Root, thread_name(), token);
        let thread = thread.unwrap_or_else(|error| super::stop::quit(&error));
        let outer = start(thread, entry as usize);
        Current::get().own().holds = held;
        Self { outer }
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        let mut root = Current::get();
        let thread = root.share();
        root.own().is_ending = true;
        match thread.scheduler() {
            Some(scheduler) => scheduler.finish(&mut root),
            None => thread.execution.settle(),
        }
        let held = std::mem::take(&mut root.own().holds);
        retire(&thread, root.own());
        let done = thread.execution.state.lock().done.clone();
        thread.execution.end();
        install(self.outer.take());
        if let Some(mut outer) = Current::known() {
            outer.own().clock.learn(&done);
            outer.own().holds = held;
        }
    }
}

/// A thread that is about to be started.
pub(crate) struct Spawn {
    /// Taken when it starts.
    thread: Option<Arc<Thread>>,
    ending: Arc<Spin<Ending>>,
}

impl Spawn {
    /// Orders all that `parent` has done before the new thread.
    pub fn new(parent: &mut Current, name: Option<String>, site: Site) -> Result<Self, OutOfSlots> {
        let known = parent.own().clock.now().clone();
        parent.with_clock(ThreadClock::tick);
        let origin = Origin::Spawned(site);
        let thread = create(&parent.execution, known, origin, name, Arc::default())?;
        if parent.scheduler().is_none() && thread.identity.number == 1 {
            let reason = attention::NUDGE;
            parent.attention.fetch_or(reason, Relaxed);
        }
        Ok(Self {
            thread: Some(thread),
            ending: Arc::default(),
        })
    }

    pub fn thread(&self) -> &Thread {
        self.thread.as_ref().expect("not yet started")
    }

    pub fn ending(&self) -> &Arc<Spin<Ending>> {
        &self.ending
    }

    /// Runs the thread's closure, on the new thread. It ends after its thread-local destructors.
    #[inline(never)]
    pub fn run(mut self, closure: &mut dyn FnMut()) {
        // Thread-locals are destroyed in the reverse order of their first use, so this is last.
        EXITS[0].with(|exit| exit.0.set(Some(self.ending.clone())));
        let entry = 0u8;
        let thread = self.thread.take().expect("started once");
        start(thread, std::hint::black_box(&raw const entry) as usize);
        closure();
        let mut thread = Current::get();
        thread.own().is_ending = true;
        self.ending.lock().returned = Some(thread.epoch());
    }

    /// Ends the thread that [`run`](Self::run) has just run, so that its host can run another.
    pub fn end_early() {
        EXITS[0].with(|exit| drop(Exit(Cell::new(exit.0.take()))));
    }
}

impl Drop for Spawn {
    /// Undoes a spawn that the operating system refused.
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            // SAFETY: the thread never ran, so nothing else refers to its own part.
            retire(&thread, unsafe { &mut *thread.own.get() });
            thread.scheduler().inspect(|it| it.remove(&thread, &[]));
        }
    }
}

/// Ends the running thread's record when the thread ends.
struct Exit(Cell<Option<Arc<Spin<Ending>>>>);

thread_local! {
    static FIRST: Exit = const { Exit(Cell::new(None)) };
    static SECOND: Exit = const { Exit(Cell::new(None)) };
    static THIRD: Exit = const { Exit(Cell::new(None)) };
    static FOURTH: Exit = const { Exit(Cell::new(None)) };
}

/// A destructor that runs after an exit adopts the thread anew, and that needs another exit.
static EXITS: [&LocalKey<Exit>; 4] = [&FIRST, &SECOND, &THIRD, &FOURTH];

impl Drop for Exit {
    fn drop(&mut self) {
        let Some(mut current) = Current::known() else {
            return;
        };
        let thread = current.share();
        // This also runs when the process exits, perhaps in the middle of a checked body.
        if thread.identity.origin == Origin::Root {
            return;
        }
        let ending = self.0.take();
        if let Some(ending) = &ending {
            current
                .own()
                .clock
                .release_parting(&mut ending.lock().clock);
        }
        current.own().sets.clear();
        if thread.identity.origin == Origin::Adopted {
            slots::keep_last_words(current.own().clock.now());
        }
        retire(&thread, current.own());
        if thread.identity.origin == Origin::Adopted && thread.identity.name.is_some() {
            thread.execution.end();
        }
        let held = current.held().to_vec();
        install(None);
        if let Some(ending) = ending {
            let mut ending = ending.lock();
            ending.ended = true;
            let woken = ending.waiters.take_all();
            drop(ending);
            woken.wake();
        }
        thread.scheduler().inspect(|it| it.remove(&thread, &held));
    }
}

/// Whether a thread of this name could be `main` or one of libtest's, which are named by path.
fn could_be_a_test(name: &str) -> bool {
    let is_in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | ':' | '#');
    name.chars().all(is_in_path)
}

/// Gives a thread that racewatch did not start an execution of its own. Only a test's thread
/// orders itself before later executions by ending; any other is untracked.
#[cold]
pub(super) fn adopt() -> Current {
    let exits_used = EXITS.iter().position(|exit| exit.try_with(|_| ()).is_ok());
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
