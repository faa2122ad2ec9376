//! The probes that let a repeated access, or a simple one, skip all other checks.
//!
//! They are nearly all that a hot loop runs, so they are kept flat for unoptimised builds too.

use super::at::At;
use super::home::Housed;
use super::memory::{is_repeat_of, passes};
use super::probe::{Pointer, Probe};
use crate::order::AccessKind::{Read, Write};
use std::ops::Deref;

/// A question whether the thread has read the place, or if `WRITES` written it, in this epoch.
macro_rules! shortcut {
    ($name:ident: $($rank:literal [$($generics:tt)*] |$place:pat_param| $answer:expr;)*) => {$(
        impl<$($generics)*> Probe<T, $rank> {
            /// Whether the access is known to be a repeat.
            ///
            /// # Safety
            /// The place is valid, unless only its address is used.
            #[inline(always)]
            #[allow(unsafe_op_in_unsafe_fn)]
            pub unsafe fn $name<const WRITES: bool>(&self) -> bool {
                let $place = self.0;
                $answer
            }
        }
    )*};
}

shortcut! { is_repeat:
    0 [T] |place| is_repeat_of::<T, WRITES>(place as usize);
    1 [T: ?Sized] |_| false;
}

shortcut! { is_target_repeat:
    0 [T: Pointer<Target: Sized> + Copy] |place|
        is_repeat_of::<T::Target, WRITES>({ *place }.raw() as usize);
    1 [T: ?Sized] |_| false;
}

shortcut! { is_cell_repeat:
    0 [T: ?Sized + Housed] |place| (*place).is_repeat::<WRITES>();
    1 [T: Deref<Target: Housed>] |place| (**place).is_repeat::<WRITES>();
    2 [T: Deref<Target: Deref<Target: Housed>>] |place| (***place).is_repeat::<WRITES>();
    3 [T: ?Sized] |_| false;
}

impl<T> Probe<T, 0> {
    /// Records an access that is no repeat, if that is all there is to do, and says whether it did.
    #[inline(always)]
    pub fn passes<const WRITES: bool>(&self, at: &'static At) -> bool {
        let kind = if WRITES { Write } else { Read };
        passes(self.0 as usize, const { size_of::<T>() }, kind, at.site)
    }
}

impl<T: ?Sized> Probe<T, 1> {
    /// An access to a place with no fixed size takes the full checks.
    #[inline(always)]
    pub fn passes<const WRITES: bool>(&self, _: &'static At) -> bool {
        false
    }
}
