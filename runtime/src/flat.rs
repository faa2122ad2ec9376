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

cfg_select! {
    all(debug_assertions, target_arch = "x86_64", target_pointer_width = "64", not(miri)) => {
        use std::arch::asm;

        macro_rules! load {
            ($atomic:ident, $class:tt) => {{
                let value;
                // SAFETY: an aligned move is what such a load compiles to.
                unsafe {
                    asm!("mov {}, [{}]", lateout($class) value, in(reg) $atomic, options(nostack));
                }
                value
            }};
        }

        macro_rules! store {
            ($atomic:ident, $value:ident, $class:tt) => {
                // SAFETY: as above, for a store.
                unsafe {
                    asm!("mov [{}], {}", in(reg) $atomic, in($class) $value, options(nostack))
                }
            };
        }
    }
    _ => {
        use std::sync::atomic::Ordering::{Acquire, Release};

        macro_rules! load {
            ($atomic:ident, $class:tt) => { $atomic.load(Acquire) };
        }

        macro_rules! store {
            ($atomic:ident, $value:ident, $class:tt) => { $atomic.store($value, Release) };
        }
    }
}

macro_rules! flat {
    ($($atomic:ty: $value:ty, $class:tt;)*) => {$(
        impl Flat for $atomic {
            type Value = $value;

            #[inline(always)]
            fn peek(&self) -> $value {
                load!(self, $class)
            }

            #[inline(always)]
            fn poke(&self, value: $value) {
                store!(self, value, $class)
            }
        }
    )*};
}

flat! {
    AtomicU8: u8, reg_byte;
    AtomicU64: u64, reg;
    AtomicUsize: usize, reg;
}
