//! One access in 64 bits.

use crate::order::{Epoch, Slot, Time};

/// An access: its epoch, and the number of its context in the depot.
///
/// | Bits   | Meaning                                               |
/// | ------ | ----------------------------------------------------- |
/// | 63     | 0. Where it is 1, the 64 bits are a pointer           |
/// | 49..63 | Slot. The last is no thread's                         |
/// | 48     | 0. Where it is 1, the 64 bits are to match no access  |
/// | 20..48 | Time. It starts at 1, so 0 means no access            |
/// | 0..20  | Context                                               |
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Word(u64);

const TIME_SHIFT: u32 = 20;
const CONTEXT: u64 = (1 << TIME_SHIFT) - 1;
const OWNER_SHIFT: u32 = 48;
pub(super) const SLOT_SHIFT: u32 = 49;

/// Marks 64 bits that hold a pointer where a word could be.
pub(super) const POINTER: u64 = 1 << 63;

/// The bits below the owner, in which an address fits.
pub(super) const ADDRESS: u64 = (1 << OWNER_SHIFT) - 1;

impl Word {
    pub const NONE: Self = Self(0);
    pub const SLOTS: usize = (1 << (63 - SLOT_SHIFT)) - 1;
    pub const CONTEXTS: usize = 1 << TIME_SHIFT;
    pub const LAST_TIME: Time = (1 << (OWNER_SHIFT - TIME_SHIFT)) - 16;

    /// Added to a thread's epoch bits, it makes every comparison with them fail.
    pub const UNMATCHED: u64 = 1 << OWNER_SHIFT;
    /// A free lock word that no thread has a claim on.
    pub const NOBODY: u64 = (Self::SLOTS as u64) << SLOT_SHIFT;
    /// The upper bits of a lock word that is taken.
    pub const BUSY: u64 = Self::NOBODY | Self::UNMATCHED;

    #[inline(always)]
    pub const fn epoch_bits_of(epoch: Epoch) -> u64 {
        (epoch.slot as u64) << SLOT_SHIFT | (epoch.time as u64) << TIME_SHIFT
    }

    /// Whether `bits` are an access in the epoch `epoch_bits`.
    #[inline(always)]
    pub const fn is_in(bits: u64, epoch_bits: u64) -> bool {
        bits ^ epoch_bits < 1 << TIME_SHIFT
    }

    /// What all accesses of one slot have in common, and no other 64 bits have.
    #[inline(always)]
    pub const fn owner(bits: u64) -> u64 {
        bits >> OWNER_SHIFT
    }

    /// Whether the two have one [`owner`](Self::owner).
    #[inline(always)]
    pub const fn same_owner(a: u64, b: u64) -> bool {
        a ^ b < 1 << OWNER_SHIFT
    }

    #[inline(always)]
    pub const fn new(epoch_bits: u64, context: u32) -> Self {
        Self(epoch_bits | context as u64)
    }

    #[inline(always)]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline(always)]
    pub const fn bits(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub const fn slot(self) -> Slot {
        (self.0 >> SLOT_SHIFT) as Slot
    }

    #[inline(always)]
    pub const fn epoch(self) -> Epoch {
        Epoch {
            slot: (self.0 >> SLOT_SHIFT) as Slot,
            time: ((self.0 & ADDRESS) >> TIME_SHIFT) as Time,
        }
    }

    #[inline(always)]
    pub const fn epoch_bits(self) -> u64 {
        self.0 & !CONTEXT
    }

    /// The greatest word of its epoch.
    #[inline(always)]
    pub const fn last_of_epoch(self) -> Self {
        Self(self.0 | CONTEXT)
    }

    #[inline(always)]
    pub const fn context(self) -> u32 {
        (self.0 & CONTEXT) as u32
    }
}
