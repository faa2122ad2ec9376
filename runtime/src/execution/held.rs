//! The locks that a thread holds.

use super::{Current, Event};
use crate::hash::scatter;
use crate::report::{Site, address_of};

/// How a lock is held or wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LockMode {
    Exclusive,
    Shared,
    /// Shared with readers, but not with another of its kind.
    Upgradable,
}

impl LockMode {
    /// Whether two threads cannot hold one lock in these modes.
    pub fn excludes(self, other: Self) -> bool {
        use LockMode::{Exclusive, Upgradable};
        matches!(
            (self, other),
            (Exclusive, _) | (_, Exclusive) | (Upgradable, Upgradable)
        )
    }
}

/// A lock that a thread holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Held {
    /// Unique in the process, unlike the lock's address.
    pub lock: u64,
    pub mode: LockMode,
    pub site: Site,
    /// Whether it only excludes, and orders nothing: a muted lock, or a running `Once`.
    pub silent: bool,
}

/// A stack of holds. Unlike a `Vec`, it makes no calls in an unoptimised build.
#[derive(Default)]
pub(super) struct Holds {
    buffer: Box<[Held]>,
    len: usize,
    /// The sum of the hashes of their sites.
    pub hash: u64,
}

impl Held {
    #[inline(always)]
    fn hash(&self) -> u64 {
        // The square keeps different sets of sites from having one sum.
        let mixed = scatter(address_of(self.site) as u64);
        if self.silent {
            0
        } else {
            mixed.wrapping_mul(mixed >> 29 | 1)
        }
    }
}

impl Holds {
    #[cold]
    fn grow(&mut self, filler: Held) {
        let mut buffer = std::mem::take(&mut self.buffer).into_vec();
        buffer.resize(2 * self.len + 4, filler);
        self.buffer = buffer.into_boxed_slice();
    }

    /// Moves the latest hold of `lock` to the top, and returns it.
    #[inline(never)]
    fn raise(&mut self, lock: u64) -> Option<Held> {
        let holds = &mut self.buffer[..self.len];
        let index = holds.iter().rposition(|held| held.lock == lock)?;
        holds[index..].rotate_left(1);
        holds.last().copied()
    }
}

impl Current {
    /// The locks that the thread holds, outermost first.
    #[inline(always)]
    pub fn held(&mut self) -> &[Held] {
        let holds = &self.own().holds;
        &holds.buffer[..holds.len]
    }

    /// Notes that the thread has taken a lock.
    #[inline(always)]
    pub fn hold(&mut self, held: Held) {
        let own = self.own();
        let (len, holds) = (own.holds.len, &mut own.holds);
        if len >= holds.buffer.len() {
            holds.grow(held);
        }
        holds.hash = holds.hash.wrapping_add(held.hash());
        (holds.buffer[len], holds.len) = (held, len + 1);
        own.shortcuts.interrupt_sweep();
        if own.watched {
            self.observe(Event::Locked(held));
        }
    }

    /// Notes that the thread gives up a lock, and returns how it held it. A sweep that began under
    /// the lock ends at the release that follows.
    #[inline(always)]
    pub fn unhold(&mut self, lock: u64) -> Option<Held> {
        let holds = &mut self.own().holds;
        let top = holds.len.wrapping_sub(1);
        let held = match top < holds.buffer.len() && holds.buffer[top].lock == lock {
            true => holds.buffer[top],
            false => holds.raise(lock)?,
        };
        holds.len = top;
        // With no lock held, the sum is known.
        holds.hash = match holds.len {
            0 => 0,
            _ => holds.hash.wrapping_sub(held.hash()),
        };
        Some(held)
    }
}
