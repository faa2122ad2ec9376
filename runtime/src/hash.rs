//! The runtime's one way to hash a number.

/// Fibonacci hashing: the upper bits of the result depend on all of `key`.
#[inline(always)]
pub(crate) fn scatter(key: u64) -> u64 {
    // 2^64 over the golden ratio.
    key.wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
