use super::spawn::started;
use super::{Builder, ScopedJoinHandle};
use crate::execution::{Current, Op, Spin};
use crate::order::SyncClock;
use crate::report::Site;
use crate::schedule::{Target, Wait, Waiters};
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

/// A tracked [`std::thread::Scope`].
pub struct Scope<'scope, 'env: 'scope> {
    /// std's scope. This one is made first, since it must outlive that one's threads.
    inner: AtomicPtr<()>,
    state: Arc<Spin<State>>,
    lifetimes: PhantomData<std::thread::Scope<'scope, 'env>>,
}

#[derive(Default)]
struct State {
    id: u64,
    members: usize,
    has_unseen_panic: bool,
    ends: SyncClock,
    waiters: Waiters,
}

/// A thread's place in its scope, which waits until this is dropped.
pub(super) struct Member {
    state: Arc<Spin<State>>,
    pub has_unseen_panic: bool,
}

impl Member {
    /// The running thread's closure is about to start.
    pub fn begin(&self) {
        Current::get().own().scope = Some(self.state.lock().id);
    }

    /// The running thread's closure has returned.
    pub fn end(&self) {
        let mut thread = Current::get();
        thread.own().scope = None;
        thread.with_clock(|clock| clock.release_parting(&mut self.state.lock().ends));
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        // The destructor of the thread's result has just run, and belongs to the scope too.
        Current::get().with_clock(|clock| clock.release_parting(&mut state.ends));
        state.has_unseen_panic |= self.has_unseen_panic;
        state.members -= 1;
        let woken = (state.members == 0).then(|| state.waiters.take_all());
        drop(state);
        woken.unwrap_or_default().wake();
    }
}

/// A tracked [`std::thread::scope`]. Its threads' closures happen before it returns; their
/// thread-local destructors do not, unless they are joined.
#[track_caller]
pub fn scope<'env, F, T>(body: F) -> T
where
    F: for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> T,
{
    let site = Location::caller();
    let scope = Scope::new();
    let result = std::thread::scope(|inner| {
        scope
            .inner
            .store(std::ptr::from_ref(inner).cast_mut().cast(), Relaxed);
        let result = catch_unwind(AssertUnwindSafe(|| body(&scope)));
        scope.await_members(site);
        result
    });
    let value = result.unwrap_or_else(|payload| resume_unwind(payload));
    scope.conclude();
    value
}

impl<'scope, 'env> Scope<'scope, 'env> {
    fn new() -> Self {
        let state = State {
            id: Current::get().unique(),
            ..State::default()
        };
        Self {
            inner: AtomicPtr::default(),
            state: Arc::new(Spin::new(state)),
            lifetimes: PhantomData,
        }
    }

    /// The threads borrow from the caller, so not even a failed test may leave before them.
    fn await_members(&self, site: Site) {
        let (id, mut thread) = (self.state.lock().id, Current::get());
        thread.step(Op::Join, id as usize, None);
        thread.note_step(Op::Join, site);
        let attempt = |thread: &mut Current, state: &mut State| {
            (state.members == 0).then(|| thread.acquire(&state.ends))
        };
        let wait = Wait::forever(Target::Scope(id), site);
        let outcome = thread.block_on(&wait, &self.state, |it| &mut it.waiters, attempt);
        if outcome.is_err() {
            let _ = catch_unwind(AssertUnwindSafe(|| thread.raise_pending()));
            thread.poll_on(&self.state, false, attempt);
        }
    }

    /// Unwinds if the test has failed, or if a thread has panicked and nobody has joined it.
    #[track_caller]
    fn conclude(&self) {
        let mut thread = Current::get();
        thread.abandon_wait();
        let has_unseen_panic = self.state.lock().has_unseen_panic;
        assert!(
            !has_unseen_panic || thread.is_stopped(),
            "a scoped thread panicked"
        );
    }

    pub(super) fn inner(&self) -> &std::thread::Scope<'scope, 'env> {
        // SAFETY: only `scope`'s body and its threads have `self`, and std's scope outlives them.
        unsafe { &*self.inner.load(Relaxed).cast() }
    }

    pub(super) fn admit(&self) -> Member {
        self.state.lock().members += 1;
        Member {
            state: self.state.clone(),
            has_unseen_panic: false,
        }
    }

    /// Starts a thread that may borrow from outside the scope.
    ///
    /// # Panics
    /// If the thread cannot be started.
    #[track_caller]
    pub fn spawn<F, T>(&'scope self, closure: F) -> ScopedJoinHandle<'scope, T>
    where
        F: FnOnce() -> T + Send + 'scope,
        T: Send + 'scope,
    {
        started(Builder::new().spawn_scoped(self, closure))
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner().fmt(f)
    }
}
