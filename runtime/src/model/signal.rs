//! A wake-up token that belongs to no thread.

use crate::execution::{Current, Op, Spin, Token};
use crate::schedule::{Target, Wait};
use std::fmt;
use std::panic::Location;

/// As `park` and `unpark`: the wait that takes the token acquires every notification so far.
#[derive(Default)]
pub struct Signal(Spin<Token>);

impl Signal {
    /// Gives the token.
    #[track_caller]
    pub fn notify(&self) {
        let mut thread = Current::enter(Op::Notify, self, Location::caller());
        let woken = self.0.lock().give(&mut thread);
        woken.wake();
    }

    /// Waits for the token, and takes it.
    #[track_caller]
    pub fn wait(&self) {
        let wait = Wait::forever(Target::Signal, Location::caller());
        let mut thread = Current::enter(Op::Wait, self, wait.site);
        let take = |thread: &mut Current, token: &mut Token| {
            std::mem::take(&mut token.available).then(|| thread.acquire(&token.unparks))
        };
        if thread
            .block_on(&wait, &self.0, |it| &mut it.waiters, take)
            .is_err()
        {
            thread.abandon_wait();
        }
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signal").finish_non_exhaustive()
    }
}
