use super::Thread;
use crate::iteration::{Iteration, Member};
use racewatch::model::{End, result_of_stopped};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

/// std's default, below which no stack is made: loom's own are far smaller than a real thread needs.
const LEAST_STACK: usize = 2 << 20;
/// An iteration's first so many threads run on the model's crew.
const CREW: usize = 16;

/// A checked [`std::thread::JoinHandle`]. The model waits for the thread even if nobody joins it.
pub struct JoinHandle<T> {
    thread: Thread,
    end: End,
    result: Arc<Mutex<Option<T>>>,
}

impl<T> JoinHandle<T> {
    /// Waits for the thread. All that it did, its thread-local destructors included, happens
    /// before this returns.
    #[track_caller]
    pub fn join(self) -> std::thread::Result<T> {
        self.end.wait();
        let result = self.result.lock().unwrap().take();
        result.map_or_else(|| result_of_stopped(Box::new("the model has failed")), Ok)
    }

    /// The thread.
    pub fn thread(&self) -> &Thread {
        &self.thread
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").finish_non_exhaustive()
    }
}

/// Carries a closure to another thread of the same model.
struct Unchecked<F>(F);

// SAFETY: a model's threads never run at the same time, and each hand-off is a real ordering.
unsafe impl<F> Send for Unchecked<F> {}

impl<F: FnOnce()> Unchecked<F> {
    fn call(self) {
        self.0();
    }
}

/// A checked [`std::thread::Builder`].
#[derive(Debug)]
#[must_use = "must eventually spawn the thread"]
pub struct Builder(
    /// Absent until an option is set, which takes a new thread.
    Option<racewatch::thread::Builder>,
);

impl Builder {
    /// Starts with the defaults.
    #[expect(clippy::new_without_default, reason = "std's has none")]
    pub fn new() -> Self {
        Self(None)
    }

    fn inner(self) -> racewatch::thread::Builder {
        self.0.unwrap_or_else(racewatch::thread::Builder::new)
    }

    /// Names the thread, in reports too.
    pub fn name(self, name: String) -> Self {
        Self(Some(self.inner().name(name)))
    }

    /// Asks for a stack of at least `size` bytes.
    pub fn stack_size(self, size: usize) -> Self {
        // loom documents bytes but gives words, and a test may rely on either.
        let bytes = size.saturating_mul(size_of::<usize>());
        Self(Some(self.inner().stack_size(bytes.max(LEAST_STACK))))
    }

    /// Starts the thread. All before this happens before it.
    #[track_caller]
    pub fn spawn<F, T>(self, closure: F) -> io::Result<JoinHandle<T>>
    where
        F: FnOnce() -> T + 'static,
        T: 'static,
    {
        let member = Member::needed_by("`loom::thread::spawn`");
        let (iteration, result) = (member.iteration.clone(), Arc::new(Mutex::new(None)));
        let slot = result.clone();
        let main = Unchecked(move || {
            iteration.as_member(move || {
                let value = closure();
                *slot.lock().unwrap() = Some(value);
            });
        });
        let (thread, end) = self.start(&member.iteration, Box::new(move || main.call()))?;
        Ok(JoinHandle {
            thread,
            end,
            result,
        })
    }

    #[track_caller]
    fn start(
        self,
        iteration: &Iteration,
        main: Box<dyn FnOnce() + Send>,
    ) -> io::Result<(Thread, End)> {
        let number = iteration.started.fetch_add(1, Relaxed);
        let (thread, end) = if self.0.is_none() && number < CREW {
            iteration.model.crew.spawn(number, main)?
        } else {
            let handle = self.inner().spawn(main)?;
            (handle.thread().clone(), handle.into_end())
        };
        iteration.threads.lock().unwrap().push(end.clone());
        Ok((thread, end))
    }
}

/// Starts a thread. As in loom, neither the closure nor its result need be `Send`.
///
/// # Panics
/// If the thread cannot be started.
#[track_caller]
pub fn spawn<F, T>(closure: F) -> JoinHandle<T>
where
    F: FnOnce() -> T + 'static,
    T: 'static,
{
    Builder::new()
        .spawn(closure)
        .expect("the thread could not be started")
}
