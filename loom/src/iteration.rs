//! One run of a model's closure, and what starts afresh with it.

use crate::leaks::Leaks;
use crate::storage::Storage;
use racewatch::model::{Crew, End};
use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// What the iterations of one model share.
#[derive(Default)]
pub(crate) struct Model {
    pub crew: Crew,
    pub iterations: AtomicUsize,
    /// The payload of the panic that failed it, if one did.
    pub failure: Mutex<Option<Box<dyn Any + Send>>>,
}

pub(crate) struct Iteration {
    pub statics: Storage,
    pub leaks: Leaks,
    /// The spawned threads that it has yet to wait for.
    pub threads: Mutex<Vec<End>>,
    /// How many threads it has started.
    pub started: AtomicUsize,
    pub model: Arc<Model>,
}

/// A thread of a model.
pub(crate) struct Member {
    pub iteration: Arc<Iteration>,
    pub locals: Storage,
}

std::thread_local! {
    static MEMBER: RefCell<Option<Rc<Member>>> = const { RefCell::new(None) };
}

impl Member {
    /// The running thread, if it is in a model.
    pub fn find() -> Option<Rc<Self>> {
        MEMBER.try_with(|it| it.borrow().clone()).ok().flatten()
    }

    /// As [`find`](Self::find), for a `feature` that has no meaning elsewhere.
    #[track_caller]
    pub fn needed_by(feature: &str) -> Rc<Self> {
        let Some(member) = Self::find() else {
            panic!("{feature} works only on a thread of `loom::model`");
        };
        member
    }
}

impl Iteration {
    /// Runs a model's `body`, waits for its threads, and checks for leaks.
    #[track_caller]
    pub fn run(body: &dyn Fn(), model: &Arc<Model>) {
        model.iterations.fetch_add(1, Relaxed);
        let this = Arc::new(Self {
            statics: Storage::default(),
            leaks: Leaks::default(),
            threads: Mutex::default(),
            started: AtomicUsize::new(0),
            model: model.clone(),
        });
        this.as_member(body);
        this.await_threads();
        // After the threads, which may have been using them.
        this.as_member(|| this.statics.drop_values());
        this.await_threads();
        this.as_member(|| this.leaks.check());
    }

    #[track_caller]
    fn await_threads(&self) {
        let next = || self.threads.lock().unwrap().pop();
        while let Some(end) = next() {
            end.wait();
        }
    }

    /// Runs `work` with thread-locals of its own, and then drops those. A panic fails the model.
    pub fn as_member<R>(self: &Arc<Self>, work: impl FnOnce() -> R) -> R {
        let member = Rc::new(Member {
            iteration: self.clone(),
            locals: Storage::default(),
        });
        // It stays set, for what the thread drops after `work`, such as a result that nobody takes.
        MEMBER.set(Some(member.clone()));
        let result = catch_unwind(AssertUnwindSafe(|| {
            let result = work();
            member.locals.drop_values();
            result
        }));
        result.unwrap_or_else(|payload| {
            if racewatch::model::fail(&*payload) {
                *self.model.failure.lock().unwrap() = Some(payload);
            }
            resume_unwind(Box::new("the model has failed"))
        })
    }
}
