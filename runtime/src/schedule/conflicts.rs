//! Which steps can be swapped without changing anything.
//!
//! A switch of threads matters only before a step that conflicts with another thread's. The sites
//! of such steps are learnt as schedules go by, and the others cost no hand-off.

use super::atlas::{Atlas, Move};
use super::numbering::{Numbering, mix};
use crate::execution::{LockMode, Op};

/// Past this many objects in one execution, a site that meets a new one counts as contested.
const MAX_OBJECTS: usize = 1 << 16;

#[inline(always)]
pub(super) fn only_reads(op: Op) -> bool {
    matches!(op, Op::Load(_) | Op::Poll | Op::Lock(LockMode::Shared))
}

/// Whether no other thread can tell when this is done. For an access the clocks decide, whatever
/// the order; a join or a sleep blocks if it has to.
#[inline(always)]
pub(super) fn is_private(op: Op) -> bool {
    use Op::{Access, Fence, Join, Panic, Plain, Sleep, Spawn};
    matches!(
        op,
        Plain | Access(_) | Fence(_) | Spawn | Join | Sleep | Panic
    )
}

/// Whether few operations can tell when this is done, so that it is harmless until one is met.
#[inline(always)]
pub(super) fn is_discreet(op: Op) -> bool {
    matches!(op, Op::Unlock | Op::Share)
}

/// Whether the order of two threads' operations on one object matters.
pub(super) fn conflict(a: Op, b: Op) -> bool {
    match (a, b) {
        (Op::Unlock, other) | (other, Op::Unlock) => matches!(other, Op::TryLock(_) | Op::Poll),
        (Op::Share, other) | (other, Op::Share) => matches!(other, Op::Poll | Op::Count),
        _ => !(only_reads(a) && only_reads(b)),
    }
}

/// The steps at one place on one object.
struct Use {
    place: usize,
    op: Op,
    /// [`SEVERAL`] once more than one thread has made it.
    thread: u32,
}

const SEVERAL: u32 = u32::MAX;

#[derive(Default)]
struct Object {
    uses: Vec<Use>,
    /// A hash of all that led to the latest change.
    version: u64,
}

/// A hash of the versions that a thread has seen.
#[derive(Default)]
pub(super) struct History {
    all: u64,
    latest: u64,
}

/// The conflicts of one execution.
#[derive(Default)]
pub(super) struct Conflicts {
    addresses: Numbering,
    objects: Vec<Object>,
    /// The ids of the threads and scopes that have been waited for.
    joined: Numbering,
    /// The id of each ended thread that may be unjoined, and of its scope.
    ended: Vec<[u64; 2]>,
    /// The sum of the histories, which is the same for interleavings that differ in nothing but
    /// the order of steps that do not conflict.
    pub fingerprint: u64,
}

impl Conflicts {
    /// Notes the end of the thread `id`, which may have been in a scope.
    pub fn note_end(&mut self, id: u64, scope: Option<u64>) {
        let ids = [id, scope.unwrap_or(id)];
        self.ended.push(ids.map(|it| it as usize as u64));
    }

    pub fn note_join(&mut self, step: &Move) {
        self.joined.number(step.object as u64);
    }

    /// For a thread that is the only one alive: whether all others have been joined, by themselves
    /// or by their scopes. Then nothing so far can conflict with anything to come, and is forgotten.
    pub fn starts_afresh(&mut self) -> bool {
        while let [.., [thread, scope]] = self.ended[..] {
            if !self.joined.contains(thread) && !self.joined.contains(scope) {
                return false;
            }
            self.ended.pop();
        }
        if self.addresses.count() + self.joined.count() > 0 {
            *self = Self {
                fingerprint: self.fingerprint,
                ..Self::default()
            };
        }
        true
    }

    /// Notes a step that `thread`, which has this `history`, takes.
    pub fn observe(&mut self, thread: u32, history: &mut History, step: &Move, atlas: &mut Atlas) {
        if is_private(step.op) || matches!(step.op, Op::Yield) {
            return;
        }
        let (address, count) = (step.object as u64, self.addresses.count());
        if count == MAX_OBJECTS && !self.addresses.contains(address) {
            atlas.places[step.place].is_contested = Some(true);
            return;
        }
        let index = self.addresses.number(address);
        if index == count {
            self.objects.push(Object::default());
        }
        let object = &mut self.objects[index];
        object.note_use(thread, step, atlas);
        if is_discreet(step.op) {
            return;
        }
        let seen = mix(object.version, step.place as u64);
        // How often a spin loop went round makes no new interleaving.
        if seen != history.latest {
            let all = mix(history.all ^ thread as u64, seen);
            self.fingerprint = self.fingerprint.wrapping_sub(history.all).wrapping_add(all);
            *history = History { all, latest: seen };
        }
        if !only_reads(step.op) {
            object.version = history.all;
        }
    }
}

impl Object {
    fn note_use(&mut self, thread: u32, &Move { place, op, .. }: &Move, atlas: &mut Atlas) {
        let mut rest = &mut *self.uses;
        loop {
            match rest {
                [] => break self.uses.push(Use { place, op, thread }),
                [it, others @ ..] if it.place != place || it.op != op => rest = others,
                [it, ..] if it.thread == thread || it.thread == SEVERAL => return,
                [it, ..] => break it.thread = SEVERAL,
            }
        }
        let places = &mut *atlas.places;
        places[place].is_contested.get_or_insert(false);
        for other in &self.uses {
            if other.thread != thread && conflict(op, other.op) {
                places[place].is_contested = Some(true);
                places[other.place].is_contested = Some(true);
            }
        }
    }
}
