//! Numbers the sorts of small allocation, so that a claim on one fits in a byte.

use crate::follow::at::At;
use crate::hash::scatter;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// Longer blocks are few enough for a record each, and their many lengths would use up the numbers.
const LONGEST: usize = 512;
const LEN_BITS: u32 = 10;
const PROBES: u8 = 8;

/// By number, the address of a sort's `at` above its length; or 0.
static SORTS: [AtomicU64; 256] = [const { AtomicU64::new(0) }; 256];

/// The allocations of one length at one line.
pub(super) struct Sort {
    pub at: &'static At,
    pub len: usize,
}

impl Sort {
    /// The least number.
    pub const FIRST: u8 = 2;

    /// Its number for good, unless there is none left for it.
    #[inline(always)]
    pub fn number(self) -> Option<u8> {
        if self.len > LONGEST {
            return None;
        }
        let bits = (self.at as *const At as usize as u64) << LEN_BITS | self.len as u64;
        let first = (scatter(bits) >> 56) as u8;
        if SORTS[first as usize].load(Acquire) == bits {
            Some(first)
        } else {
            number_slow(bits, first)
        }
    }

    /// The sort that was given this `number`.
    #[inline(always)]
    pub fn numbered(number: u8) -> Self {
        let bits = SORTS[number as usize].load(Acquire);
        Self {
            // SAFETY: it is the address of a `&'static At`, since a number is kept for good.
            at: unsafe { &*((bits >> LEN_BITS) as usize as *const At) },
            len: bits as usize & ((1 << LEN_BITS) - 1),
        }
    }
}

fn number_slow(bits: u64, first: u8) -> Option<u8> {
    let numbers = (0..PROBES).map(|step| first.wrapping_add(step));
    numbers.filter(|&it| it >= Sort::FIRST).find(|&number| {
        let sort = &SORTS[number as usize];
        if sort.load(Acquire) == 0 {
            let _ = sort.compare_exchange(0, bits, AcqRel, Acquire);
        }
        sort.load(Acquire) == bits
    })
}
