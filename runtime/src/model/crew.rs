//! Threads of the operating system that serve one schedule after another.

use crate::execution::{Current, Op, Spawn};
use crate::schedule::Gate;
use crate::thread::{End, Thread};
use parking_lot::Mutex;
use std::io;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::sync::Arc;

/// Starting and ending a real thread takes longer than all else in a short schedule.
#[derive(Default)]
pub struct Crew(Mutex<Vec<Worker>>);

struct Worker {
    thread: std::thread::Thread,
    desk: Arc<Desk>,
}

#[derive(Default)]
struct Desk {
    /// Opened whenever the orders change.
    gate: Gate,
    orders: Mutex<Orders>,
}

#[derive(Default)]
struct Orders {
    job: Option<(Spawn, Box<dyn FnOnce() + Send>)>,
    is_dismissed: bool,
}

impl Crew {
    /// Runs `main` as a new tracked thread on the worker with this `number`, whose last one has ended.
    /// Workers are numbered in the order of their first use. The thread ends when `main` does, without
    /// any destructors of std's thread-locals.
    #[track_caller]
    pub fn spawn(
        &self,
        number: usize,
        main: Box<dyn FnOnce() + Send>,
    ) -> io::Result<(Thread, End)> {
        let site = Location::caller();
        let mut parent = Current::enter(Op::Spawn, std::ptr::null::<()>(), site);
        let mut workers = self.0.lock();
        while workers.len() <= number {
            workers.push(Worker::start()?);
        }
        let Worker { thread, desk } = &workers[number];
        let spawn = Spawn::new(&mut parent, None, site).map_err(io::Error::other)?;
        let started = (Thread::of(thread.clone(), &spawn), End::of(&spawn));
        desk.orders.lock().job = Some((spawn, main));
        desk.gate.open();
        Ok(started)
    }

    /// Lets each worker end once it is idle.
    pub fn dismiss(&self) {
        self.0.lock().clear();
    }
}

impl Worker {
    fn start() -> io::Result<Self> {
        let desk = Arc::<Desk>::default();
        let theirs = desk.clone();
        let handle = std::thread::Builder::new().spawn(move || theirs.serve())?;
        let thread = handle.thread().clone();
        Ok(Self { thread, desk })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.desk.orders.lock().is_dismissed = true;
        self.desk.gate.open();
    }
}

impl Desk {
    fn serve(&self) {
        loop {
            // Before the orders are read, so that no later change goes unnoticed.
            self.gate.close();
            let mut orders = self.orders.lock();
            let (job, is_dismissed) = (orders.job.take(), orders.is_dismissed);
            drop(orders);
            match job {
                Some((spawn, main)) => run(spawn, main),
                None if is_dismissed => return,
                None => self.gate.pass(),
            }
        }
    }
}

fn run(spawn: Spawn, main: Box<dyn FnOnce() + Send>) {
    let mut main = Some(main);
    spawn.run(&mut || {
        if catch_unwind(AssertUnwindSafe(main.take().expect("it runs once"))).is_err() {
            Current::enter_dropping(Op::Panic, std::ptr::null::<()>());
        }
    });
    Spawn::end_early();
}
