//! Exclusion without a locked instruction, for objects that one thread keeps to itself.
//!
//! Every lock word names the slot that used the object last. A thread that keeps finding its own
//! name turns its *bias* on, and from then on enters such an object by announcing its address with
//! a plain store. Any other thread takes the lock word as usual. If the slot named there is biased,
//! it turns that off, and runs the [`barrier`]: then the owner either is seen inside the object,
//! and is waited for, or will see the word taken.
//!
//! A thread has one bias for primitives, and one for variables and their sets of readers, since it
//! often shares only one kind.

use super::patience::Patience;
use super::spin::Backoff;
use super::{Current, barrier};
use crate::order::Slot;
use crate::shadow::Word;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence, fence};

/// The realms of a bias.
pub(super) const PRIMITIVES: usize = 0;
pub(crate) const VARIABLES: usize = 1;

/// The states of a bias that is not on. One that is holds the complement of its [`Word::owner`].
const NEVER_ON: u64 = 0;
const OFF: u64 = 1;
const BEING_REVOKED: u64 = 2;

#[repr(align(64))]
struct Bias {
    state: AtomicU64,
    /// The address of the lock word that the owner has passed by, or 0.
    inside: AtomicU64,
}

static BIASES: [[Bias; 2]; Word::SLOTS + 1] = [const {
    [const {
        Bias {
            state: AtomicU64::new(NEVER_ON),
            inside: AtomicU64::new(0),
        }
    }; _]
}; _];

/// A thread's own side of its biases.
pub(super) struct Credits([Credit; 2]);

struct Credit {
    bias: &'static Bias,
    /// The same while it is on, for all that the thread knows.
    on: Option<&'static Bias>,
    patience: Patience,
    /// The uses since it was turned on.
    saved: u64,
}

impl Credits {
    pub fn new(slot: Slot, is_eager: bool) -> Self {
        Self(BIASES[slot as usize].each_ref().map(|bias| Credit {
            bias,
            on: None,
            patience: Patience::new(is_eager),
            saved: 0,
        }))
    }

    /// Turns the biases off, as their slot is to be left. Says whether the thread is in no object.
    pub fn give_up(&mut self) -> bool {
        self.0[PRIMITIVES].give_up() & self.0[VARIABLES].give_up()
    }
}

impl Credit {
    fn give_up(&mut self) -> bool {
        let state = self.bias.state.load(Relaxed);
        if state > BEING_REVOKED {
            let _ = (self.bias.state).compare_exchange(state, OFF, SeqCst, Relaxed);
        }
        self.on = None;
        self.bias.inside.load(Relaxed) == 0
    }
}

#[inline(always)]
fn address(word: &AtomicU64) -> u64 {
    word as *const AtomicU64 as usize as u64
}

impl Current {
    /// Whether the thread takes at once the shortcuts that only long runs earn, for a test.
    #[inline(always)]
    pub fn is_eager(&mut self) -> bool {
        self.own().credits.0[VARIABLES].patience.is_eager
    }

    /// Enters the object of the lock `word` without taking that, if the thread's bias allows it.
    /// The thread is inside until it stores 0 to the result, with `Release`. It is in one object of
    /// a realm at a time.
    #[inline(always)]
    pub fn enter_biased<const REALM: usize>(
        &mut self,
        word: &AtomicU64,
    ) -> Option<&'static AtomicU64> {
        let credit = &mut self.own().credits.0[REALM];
        let bias = credit.on?;
        let exit = &bias.inside;
        exit.store(address(word), Relaxed);
        // A revocation turns this into a real fence.
        compiler_fence(SeqCst);
        let (bits, state) = (word.load(Acquire), bias.state.load(Relaxed));
        if Word::owner(bits) == !state {
            credit.saved += 1;
            return Some(exit);
        }
        exit.store(0, Release);
        if state <= BEING_REVOKED {
            credit.on = None;
            credit.patience.note_revocation(credit.saved);
        }
        None
    }

    /// Whether [`enter_biased`](Self::enter_biased) is worth a try.
    #[inline(always)]
    pub(super) fn is_biased<const REALM: usize>(&mut self) -> bool {
        self.own().credits.0[REALM].on.is_some()
    }

    /// Notes that the thread has taken a lock word that held `bits`, and says whether they are its
    /// own. If not, it is for the caller to [`keep_owner_out`].
    #[inline(always)]
    pub fn note_use<const REALM: usize>(&mut self, bits: u64) -> bool {
        let own = self.own();
        let is_own = Word::same_owner(bits, own.epoch_bits);
        if !is_own {
            own.credits.0[REALM].patience.restart();
        } else if own.credits.0[REALM].patience.runs_out() {
            self.aside().turn_bias_on(REALM);
        }
        is_own
    }

    #[cold]
    fn turn_bias_on(&mut self, realm: usize) {
        let sees_every_access = self.sees_every_access();
        let own = self.own();
        let credit = &mut own.credits.0[realm];
        credit.patience.restart();
        let is_leaving = own.clock.epoch().time >= own.time_limit;
        let state = credit.bias.state.load(Relaxed);
        if !sees_every_access && !is_leaving && state <= OFF && barrier::is_available() {
            credit
                .bias
                .state
                .store(!Word::owner(own.epoch_bits), Relaxed);
            // Whoever found it off has already taken its lock word, and is now seen to have.
            fence(SeqCst);
            (credit.on, credit.saved) = (Some(credit.bias), 0);
        }
    }

    /// Starts afresh in the slot that the thread has just taken.
    pub(super) fn reset_credits(&mut self) {
        let is_eager = self.is_eager();
        let own = self.own();
        own.credits = Credits::new(own.clock.epoch().slot, is_eager);
    }
}

/// Completes the taking of the lock `word`, which held `bits`.
#[inline(always)]
pub(crate) fn keep_owner_out<const REALM: usize>(word: &AtomicU64, bits: u64) {
    let slot = Word::from_bits(bits).slot() as usize % BIASES.len();
    if BIASES[slot][REALM].state.load(SeqCst) != NEVER_ON {
        revoke(slot, REALM, word);
    }
}

#[inline(never)]
fn revoke(slot: usize, realm: usize, word: &AtomicU64) {
    let bias = &BIASES[slot][realm];
    let state = bias.state.load(SeqCst);
    let is_own = || Current::known().is_some_and(|mut it| it.epoch().slot as usize == slot);
    if state != OFF && !is_own() {
        // Only the thread that began a revocation ends it, or it might end a later one.
        let begin = || (bias.state).compare_exchange(state, BEING_REVOKED, SeqCst, SeqCst);
        let has_begun = state != BEING_REVOKED && begin().is_ok();
        barrier::run();
        if has_begun {
            bias.state.store(OFF, SeqCst);
        }
    }
    let mut backoff = Backoff::new();
    while bias.inside.load(Acquire) == address(word) {
        backoff.wait();
    }
}
