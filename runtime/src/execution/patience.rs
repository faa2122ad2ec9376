//! When a thread takes a privilege that costs microseconds to revoke.

/// How many uses in a row earn it: at first, after one that paid for its revocation, and at most.
const FIRST: u32 = 1 << 10;
const LEAST: u32 = 1 << 6;
const MOST: u32 = 1 << 20;
/// The locked instructions that cost as much as a revocation.
const BREAK_EVEN: u64 = 1 << 12;

pub(super) struct Patience {
    /// Whether it is to be taken at every chance, for a test.
    pub is_eager: bool,
    /// How many more uses earn it.
    left: u32,
    full: u32,
}

impl Patience {
    pub fn new(is_eager: bool) -> Self {
        let full = if is_eager { 0 } else { FIRST };
        Self {
            is_eager,
            left: full,
            full,
        }
    }

    /// Counts a use that the privilege would have served, and says whether it has been earned.
    #[inline(always)]
    pub fn runs_out(&mut self) -> bool {
        self.left = self.left.saturating_sub(1);
        self.left == 0
    }

    /// Whether the privilege has lately not paid for its revocations.
    #[inline(always)]
    pub fn is_strained(&self) -> bool {
        self.full > FIRST
    }

    #[inline(always)]
    pub fn restart(&mut self) {
        self.left = self.full;
    }

    /// Starts again after a revocation, before which the privilege `saved` locked instructions.
    #[inline(always)]
    pub fn note_revocation(&mut self, saved: u64) {
        if !self.is_eager {
            self.full = match saved {
                ..BREAK_EVEN => (self.full * 4).min(MOST),
                _ => LEAST,
            };
        }
        self.restart();
    }
}
