//! The runtime's own threads, which only keep time for others.

use super::Acquaintance;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Lets a duration pass and returns true, or returns false as soon as the thread is dismissed.
pub(crate) type Pause<'a> = &'a dyn Fn(Duration) -> bool;

/// A thread that no schedule waits for. Dropping this dismisses it.
pub(crate) struct Bystander {
    thread: Thread,
    is_dismissed: Arc<AtomicBool>,
}

impl Bystander {
    /// `work` is boxed so that std's spawning is compiled once.
    pub fn start(name: &str, work: Box<dyn FnOnce(Pause<'_>) + Send>) -> Self {
        let is_dismissed = Arc::new(AtomicBool::new(false));
        let flag = is_dismissed.clone();
        let handle = thread::Builder::new().name(name.into()).spawn(move || {
            let _acquaintance = Acquaintance::bystander();
            work(&|length| pause(length, &flag));
        });
        let handle = handle.expect("a thread could not be started");
        Self {
            thread: handle.thread().clone(),
            is_dismissed,
        }
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        self.is_dismissed.store(true, Relaxed);
        self.thread.unpark();
    }
}

fn pause(length: Duration, is_dismissed: &AtomicBool) -> bool {
    let start = Instant::now();
    while !is_dismissed.load(Relaxed) {
        match length.checked_sub(start.elapsed()) {
            Some(left) => thread::park_timeout(left),
            None => return true,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_ends_with_its_time_or_with_the_dismissal() {
        let (sender, outcomes) = std::sync::mpsc::channel();
        let work = move |pause: Pause<'_>| {
            for length in [Duration::from_millis(1), Duration::MAX, Duration::MAX] {
                sender.send(pause(length)).unwrap();
            }
        };
        let bystander = Bystander::start("bystander", Box::new(work));
        assert_eq!(outcomes.recv(), Ok(true));
        drop(bystander);
        assert_eq!(Vec::from_iter(outcomes), [false, false]);
    }
}
