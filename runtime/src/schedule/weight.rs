//! How much a step suggests that its thread is waiting for another.

use super::atlas::Move;
use crate::execution::Op;

#[derive(Clone, Copy, Default)]
pub(super) struct Weight {
    /// 1 for a step that looks like work. It goes by places, and never by objects: whether a new
    /// object has a freed one's address is up to the allocator, and no token could repeat that.
    pub amount: u32,
    /// Whether it is surely no work, as a scan of many objects would be. That only decides whether
    /// a guard may end early, where a wrong guess would fail a sound test.
    pub is_idle: bool,
}

/// The latest steps of all threads.
#[derive(Default)]
pub(super) struct Scales {
    places: [usize; 4],
    objects: [usize; 4],
}

impl Scales {
    /// The weight of the step that a thread has come to.
    pub fn weigh(&mut self, step: &Move) -> Weight {
        let is_same_place = is_repeat(&mut self.places, step.place);
        let is_same_object = is_repeat(&mut self.objects, step.object);
        let (amount, is_idle) = match step.op {
            Op::Yield | Op::Sleep => (64, true),
            Op::Load(_) | Op::Poll | Op::TryLock(_) | Op::Receive => {
                (if is_same_place { 8 } else { 1 }, is_same_object)
            }
            // Threads that have yet to run must not pile up without limit.
            Op::Spawn => (8, false),
            _ => (1, false),
        };
        Weight { amount, is_idle }
    }
}

/// Adds `new` to the `recent` ones, and says whether it was among them.
#[inline(always)]
fn is_repeat(recent: &mut [usize; 4], new: usize) -> bool {
    let [a, b, c, d] = *recent;
    *recent = [new, a, b, c];
    a == new || b == new || c == new || d == new
}
