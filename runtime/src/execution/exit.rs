//! The end of a thread, which comes after its thread-local destructors.

use super::lifecycle::retire;
use super::local::install;
use super::thread::Origin;
use super::{Current, Ending, Spin, slots};
use std::cell::Cell;
use std::sync::Arc;
use std::thread::LocalKey;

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

/// Has a new thread's end told to `ending`. Thread-locals are destroyed in the reverse order of
/// their first use, so that comes last.
pub(super) fn announce_to(ending: Arc<Spin<Ending>>) {
    EXITS[0].with(|exit| exit.0.set(Some(ending)));
}

/// Ends a spawned thread's record without waiting for the thread to end.
pub(super) fn now() {
    EXITS[0].with(|exit| drop(Exit(Cell::new(exit.0.take()))));
}

/// Sees to it that an adopted thread's record ends. Says how often the thread has exited before,
/// unless it has no exit left.
pub(super) fn arrange() -> Option<usize> {
    EXITS.iter().position(|exit| exit.try_with(|_| ()).is_ok())
}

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
