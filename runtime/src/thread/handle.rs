use super::Thread;
use super::scope::Member;
use crate::execution::{Current, Ending, Gap, Op, Spawn, Spin};
use crate::schedule::{Target, Wait};
use std::any::Any;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;
use std::thread::Result;

/// What a thread's closure gave. A scope lasts until this has been taken or dropped, as std's does.
pub(super) struct Returned<T> {
    result: Result<T>,
    member: Option<Member>,
}

impl<T> Returned<T> {
    pub fn new(result: Result<T>, mut member: Option<Member>) -> Self {
        if let Some(member) = &mut member {
            member.has_unseen_panic = result.is_err();
        }
        Self { result, member }
    }

    fn take(mut self) -> Result<T> {
        if let Some(member) = &mut self.member {
            member.has_unseen_panic = false;
        }
        self.result
    }
}

/// One of std's handles, and the tracked side of its thread.
pub(super) struct Handle<H> {
    pub inner: H,
    pub thread: Thread,
    pub end: End,
}

/// The end of a thread, for which any number of threads may wait.
#[derive(Clone)]
pub struct End {
    id: u64,
    ending: Arc<Spin<Ending>>,
}

impl End {
    pub(crate) fn of(spawn: &Spawn) -> Self {
        Self {
            id: spawn.thread().identity.id,
            ending: spawn.ending().clone(),
        }
    }

    /// Waits as a join does.
    #[track_caller]
    pub fn wait(&self) {
        let (ending, site) = (&*self.ending, Location::caller());
        let mut thread = Current::get();
        thread.step(Op::Join, self.id as usize, Some(site));
        let attempt = |thread: &mut Current, ending: &mut Ending| {
            ending.ended.then(|| thread.acquire(&ending.clock))
        };
        let wait = Wait::forever(Target::Thread(self.id), site);
        let outcome = thread.block_on(&wait, ending, |it| &mut it.waiters, attempt);
        thread.abandon_wait();
        if outcome.is_err() {
            thread.poll_on(ending, false, attempt);
        }
    }
}

/// What a join gives for a thread that has unwound with `payload`. If the test has failed, the
/// caller is a destructor, and would abort if it unwrapped an error.
pub fn result_of_stopped<T>(payload: Box<dyn Any + Send>) -> Result<T> {
    if Current::get().is_stopped() {
        if std::any::type_name::<T>() == "()" && size_of::<T>() == 0 {
            // SAFETY: `T` is `()`.
            return Ok(unsafe { std::mem::zeroed() });
        }
        Current::get().brace_for_abort();
    }
    Err(payload)
}

impl<H> Handle<H> {
    #[track_caller]
    fn join<T>(self, join: fn(H) -> Result<Returned<T>>) -> Result<T> {
        self.end.wait();
        let result = join(self.inner).and_then(Returned::take);
        result.or_else(result_of_stopped)
    }

    #[track_caller]
    fn is_finished(&self) -> bool {
        let mut thread =
            Current::enter(Op::Poll, Arc::as_ptr(&self.end.ending), Location::caller());
        let (returned, site) = (self.end.ending.lock().returned, Location::caller());
        returned
            .inspect(|&at| thread.heard(at, Gap::IsFinished, site))
            .is_some()
    }
}

macro_rules! join_handle {
    ($name:ident $(<$scope:lifetime>)?) => {
        #[doc = concat!("A tracked [`std::thread::", stringify!($name), "`].")]
        pub struct $name<$($scope,)? T>(pub(super) Handle<std::thread::$name<$($scope,)? Returned<T>>>);

        impl<$($scope,)? T> $name<$($scope,)? T> {
            /// The thread.
            #[must_use]
            pub fn thread(&self) -> &Thread {
                &self.0.thread
            }

            /// Waits for the thread. All that it did, its thread-local destructors included,
            /// happens before this returns.
            #[track_caller]
            pub fn join(self) -> Result<T> {
                self.0.join(std::thread::$name::join)
            }

            /// Whether the thread's closure has returned. This orders nothing.
            #[track_caller]
            pub fn is_finished(&self) -> bool {
                self.0.is_finished()
            }
        }

        impl<$($scope,)? T> fmt::Debug for $name<$($scope,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.inner.fmt(f)
            }
        }
    };
}

impl<T> JoinHandle<T> {
    /// Detaches the thread, and returns its end.
    #[doc(hidden)]
    pub fn into_end(self) -> End {
        self.0.end
    }
}

join_handle!(JoinHandle);
join_handle!(ScopedJoinHandle<'scope>);

#[cfg(unix)]
impl<T> std::os::unix::thread::JoinHandleExt for JoinHandle<T> {
    fn as_pthread_t(&self) -> std::os::unix::thread::RawPthread {
        self.0.inner.as_pthread_t()
    }

    fn into_pthread_t(self) -> std::os::unix::thread::RawPthread {
        self.0.inner.into_pthread_t()
    }
}
