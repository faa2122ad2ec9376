//! Epochs and vector clocks.

/// A thread's index in every clock.
pub type Slot = u32;

/// A thread's logical time. It starts at 1 and advances after each release.
///
/// It is signed because every x86-64 processor can compare signed lanes in one instruction.
pub type Time = i32;

/// One thread between two of its releases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Epoch {
    /// The thread.
    pub slot: Slot,
    /// Its time.
    pub time: Time,
}

impl Epoch {
    /// The epoch before all others, which every clock covers.
    pub const NONE: Self = Self { slot: 0, time: 0 };

    #[inline(always)]
    pub(super) fn is_in_tail(self) -> bool {
        self.slot as usize >= HEAD
    }
}

/// Room for a test's own thread, eight workers and a few more.
const HEAD: usize = 12;
const BLOCK: usize = 16;

type Block = [Time; BLOCK];

/// For each thread, the latest of its epochs that is known. Absent components are 0.
///
/// A few threads fit in the head. The tail is worked on by the block, and a block that would not
/// change is not written: of many threads, few have run since two clocks last met.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Clock {
    tail: Option<Box<[Block]>>,
    head: [Time; HEAD],
}

/// The element-wise maximum, unrolled: it vectorises, and is straight-line code if unoptimised.
macro_rules! raise {
    ($ours:expr, $theirs:expr, $($lane:literal)*) => {$(
        $ours[$lane] = if $ours[$lane] < $theirs[$lane] { $theirs[$lane] } else { $ours[$lane] };
    )*};
}

/// Whether a comparison holds in any lane of two blocks; unrolled too, and with no branch.
macro_rules! any {
    ($ours:ident $compares:tt $theirs:ident) => {
        any!($ours $compares $theirs, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($ours:ident $compares:tt $theirs:ident, $($lane:literal)*) => {
        $(($ours[$lane] $compares $theirs[$lane]))|*
    };
}

impl Clock {
    /// A clock that knows nothing.
    #[inline(always)]
    pub const fn new() -> Self {
        Self {
            head: [0; HEAD],
            tail: None,
        }
    }

    /// The component of `slot`.
    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Time {
        let slot = slot as usize;
        if slot < HEAD {
            return self.head[slot];
        }
        let index = slot - HEAD;
        match &self.tail {
            Some(tail) if index / BLOCK < tail.len() => tail[index / BLOCK][index % BLOCK],
            _ => 0,
        }
    }

    /// Whether all that happened in `epoch` happens before the owner of this clock.
    #[inline(always)]
    pub fn covers(&self, epoch: Epoch) -> bool {
        epoch.time <= self.get(epoch.slot)
    }

    /// Makes this clock cover `epoch`.
    #[inline(always)]
    pub fn include(&mut self, epoch: Epoch) {
        if !self.covers(epoch) {
            self.advance_to(epoch);
        }
    }

    /// As [`include`](Self::include), for an epoch that is known to be the latest of its thread.
    #[inline(always)]
    pub fn advance_to(&mut self, epoch: Epoch) {
        let slot = epoch.slot as usize;
        if slot < HEAD {
            self.head[slot] = epoch.time;
        } else if let Some(tail) = &mut self.tail
            && let index = slot - HEAD
            && index / BLOCK < tail.len()
        {
            tail[index / BLOCK][index % BLOCK] = epoch.time;
        } else {
            self.extend_to(epoch);
        }
    }

    #[cold]
    #[inline(never)]
    fn extend_to(&mut self, epoch: Epoch) {
        self.grow((epoch.slot as usize - HEAD) / BLOCK + 1);
        self.advance_to(epoch);
    }

    /// Takes the element-wise maximum.
    #[inline]
    pub fn join(&mut self, other: &Self) {
        self.join_head(other);
        if let Some(theirs) = &other.tail {
            self.merge_tail(theirs, true);
        }
    }

    #[inline(always)]
    pub(super) fn join_head(&mut self, other: &Self) {
        raise!(self.head, other.head, 0 1 2 3 4 5 6 7 8 9 10 11);
    }

    #[inline(always)]
    pub(super) fn assign_head(&mut self, other: &Self) {
        self.head = other.head;
    }

    /// Whether it has, or has had, components beyond the head.
    #[inline(always)]
    pub(super) fn is_long(&self) -> bool {
        matches!(&self.tail, Some(_tail))
    }

    /// The first epoch of the tail that lies after the slot `after`, and that `other` lacks.
    pub(super) fn next_unknown_to(&self, other: &Self, after: Slot) -> Option<Epoch> {
        let (ours, theirs) = (self.tail(), other.tail());
        let mut index = (after as usize + 1).saturating_sub(HEAD);
        while index / BLOCK < ours.len() {
            let our = &ours[index / BLOCK];
            let their = theirs.get(index / BLOCK).unwrap_or(&[0; BLOCK]);
            if !any!(our > their) {
                index += BLOCK - index % BLOCK;
            } else if our[index % BLOCK] > their[index % BLOCK] {
                let (slot, time) = ((HEAD + index) as Slot, our[index % BLOCK]);
                return Some(Epoch { slot, time });
            } else {
                index += 1;
            }
        }
        None
    }

    /// Becomes equal to `other`, keeping the allocation.
    #[inline(always)]
    pub fn assign(&mut self, other: &Self) {
        self.assign_head(other);
        match (&self.tail, &other.tail) {
            (_, Some(theirs)) => self.merge_tail(theirs, false),
            (Some(_), None) => self.merge_tail(&[], false),
            (None, None) => {}
        }
    }

    /// Forgets everything, keeping the allocation.
    #[inline]
    pub fn clear(&mut self) {
        self.assign(const { &Self::new() });
    }

    /// The epochs that are known, one for each thread.
    pub fn epochs(&self) -> impl Iterator<Item = Epoch> {
        let tail = self.tail().as_flattened();
        let times = (0..).zip(self.head.iter().chain(tail));
        let epochs = times.map(|(slot, &time)| Epoch { slot, time });
        epochs.filter(|epoch| epoch.time > 0)
    }

    /// Takes over the blocks `theirs`: where they are later if it `joins`, and otherwise wholly.
    #[inline(never)]
    fn merge_tail(&mut self, theirs: &[Block], joins: bool) {
        let (ours, mut index) = (self.blocks(theirs.len()), 0);
        while index < theirs.len() {
            let (our, their) = (&mut ours[index], &theirs[index]);
            if any!(our != their) {
                if joins {
                    raise!(our, their, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
                } else {
                    *our = *their;
                }
            }
            index += 1;
        }
        if !joins && index < ours.len() {
            ours[index..].fill([0; BLOCK]);
        }
    }

    fn tail(&self) -> &[Block] {
        self.tail.as_deref().unwrap_or_default()
    }

    /// The tail, with at least `count` blocks.
    #[inline(always)]
    fn blocks(&mut self, count: usize) -> &mut [Block] {
        if !matches!(&self.tail, Some(tail) if count <= tail.len()) {
            self.grow(count);
        }
        match &mut self.tail {
            Some(tail) => tail,
            None => &mut [],
        }
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        let mut blocks = self.tail.take().unwrap_or_default().into_vec();
        blocks.reserve_exact(count - blocks.len());
        blocks.resize(count, [0; BLOCK]);
        self.tail = Some(blocks.into_boxed_slice());
    }
}

impl FromIterator<Epoch> for Clock {
    fn from_iter<I: IntoIterator<Item = Epoch>>(epochs: I) -> Self {
        let mut clock = Self::new();
        epochs.into_iter().for_each(|epoch| clock.include(epoch));
        clock
    }
}
