//! Atomic loads and stores that make no call in an unoptimised build, where std's make two.

use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

/// An atomic integer.
pub(crate) trait Flat {
    type Value;

    /// A load with `Acquire`.
    fn peek(&self) -> Self::Value;

    /// A store with `Release`.
    fn poke(&self, value: Self::Value);
}

macro_rules! flat {
    ($($atomic:ty: $value:ty, $register:tt;)*) => {$(
        #[cfg(all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64", not(miri)))]
        impl Flat for $atomic {
            type Value = $value;

            #[inline(always)]
            fn peek(&self) -> $value {
                let value;
                // SAFETY: an aligned move is what such a load compiles to.
                unsafe {
                    std::arch::asm!("mov {}, [{}]", lateout($register) value, in(reg) self, options(nostack));
                }
                value
            }

            #[inline(always)]
            fn poke(&self, value: $value) {
                // SAFETY: as above, for a store.
                unsafe {
                    std::arch::asm!("mov [{}], {}", in(reg) self, in($register) value, options(nostack));
                }
            }
        }

        #[cfg(not(all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64", not(miri))))]
        impl Flat for $atomic {
            type Value = $value;

            #[inline(always)]
            fn peek(&self) -> $value {
                self.load(std::sync::atomic::Ordering::Acquire)
            }

            #[inline(always)]
            fn poke(&self, value: $value) {
                self.store(value, std::sync::atomic::Ordering::Release);
            }
        }
    )*};
}

flat! {
    AtomicU8: u8, reg_byte;
    AtomicU64: u64, reg;
    AtomicUsize: usize, reg;
}
