//! What lets a thread repeat an atomic operation without recording it.

use super::AtomicShadow;

const SEEN_LOADS: usize = 512;

/// What a thread remembers about atomics.
pub(crate) struct AtomicCache {
    /// The stamps that it has loaded, each with its epoch bits then, and [`ACQUIRED`].
    loads: [(u64, u64); SEEN_LOADS],
    /// Whether its last relaxed write followed its own. If not, looking for that costs a lock.
    pub(super) expects_repeat: bool,
}

pub(super) const ACQUIRED: u64 = 2;

impl AtomicCache {
    pub fn new() -> Self {
        Self {
            loads: [(0, 0); SEEN_LOADS],
            expects_repeat: false,
        }
    }

    #[inline(always)]
    pub(super) fn seen(&mut self, shadow: &AtomicShadow) -> &mut (u64, u64) {
        &mut self.loads[shadow.address() / size_of::<AtomicShadow>() % SEEN_LOADS]
    }
}
