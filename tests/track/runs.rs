//! A thread's first access to a variable takes the full checks, and those after it take shortcuts.
//! They must leave the same history.

#[racewatch::track]
mod tracked {
    use crate::twins::{no_race, race};
    use std::cell::UnsafeCell;

    /// Asserts that `set` races with itself on the last of a run of elements, and on no other.
    #[track_caller]
    fn last_of_a_run<T>(make: impl Fn() -> T, set: impl Fn(&T, usize)) {
        let run = |it: &T| (0..6).for_each(|index| set(it, index));
        race(&make, run, |it| set(it, 5));
        no_race(&make, run, |it| set(it, 6));
    }

    #[test]
    fn of_elements() {
        static mut BYTES: [u8; 8] = [0; 8];
        last_of_a_run(|| (), |_, index| unsafe { BYTES[index] = 1 });
        last_of_a_run(
            || UnsafeCell::new([0u16; 8]),
            |it, index| unsafe { (*it.get())[index] += 1 },
        );
        last_of_a_run(
            || UnsafeCell::new(vec![0u32; 8]),
            |it, index| unsafe { (&mut *it.get())[index] = 1 },
        );
        last_of_a_run(
            || Box::into_raw(Box::new([0u64; 8])),
            |&it, index| unsafe { (*it)[index] = 1 },
        );
    }

    #[test]
    fn of_bytes_that_are_copied() {
        let new = || Box::into_raw(Box::new([0u64; 1200])).cast::<u8>();
        let fill = |it: &*mut u8| unsafe { it.add(3).write_bytes(1, 9000) };
        for offset in [2, 3, 8, 4095, 4096, 9002, 9003] {
            let byte = |it: &*mut u8| unsafe { *it.add(offset) };
            match offset {
                3..9003 => drop(race(new, fill, byte)),
                _ => no_race(new, fill, byte),
            }
        }
        race(new, fill, |it| unsafe { it.cast::<u64>().add(700).read() });
    }
}
