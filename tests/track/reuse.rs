//! An address that is used again is another variable.

use crate::twins::{assert_clean, in_turn};
use racewatch::Checker;
use std::sync::Mutex;

/// Memory that threads take turns with in a way that racewatch cannot see, as with an allocator's.
#[repr(align(64))]
struct Arena([u8; 256]);

/// Runs `life` on two unordered threads, with the value from `make` at the same address.
#[track_caller]
fn twice<T>(make: impl Fn() -> T, life: impl Fn(&mut T)) {
    let arena = Mutex::new(Arena([0; 256]));
    let live = || unsafe {
        let mut arena = arena.lock().unwrap();
        let value = arena.0.as_mut_ptr().cast::<T>();
        value.write(make());
        life(&mut *value);
        value.drop_in_place();
    };
    assert_clean(Checker::new().run(|| in_turn(live, live)));
}

#[racewatch::track]
mod tracked {
    use super::twice;
    use std::cell::UnsafeCell;
    use std::ptr::NonNull;

    #[test]
    fn cells() {
        twice(|| UnsafeCell::new(0u64), |it| unsafe { *it.get() += 1 });
        twice(
            || UnsafeCell::new([0u8; 9]),
            |it| unsafe { (*it.get())[1] += 1 },
        );
        twice(
            || UnsafeCell::new(0u64),
            |it| it.with_mut(|it| unsafe { *it += 1 }),
        );
        twice(
            || UnsafeCell::new(vec![1]),
            |it| unsafe { (&mut *it.get())[0] += 1 },
        );
    }

    #[test]
    fn pointers_from_references() {
        unsafe fn bump(pointer: *mut u64) {
            unsafe { *pointer += 1 }
        }
        twice(|| 0u64, |it| unsafe { *(it as *mut u64) += 1 });
        twice(|| 0u64, |it| unsafe { bump(it) });
        twice(|| 0u64, |it| unsafe { bump(&mut *it) });
        twice(|| 0u64, |it| unsafe { NonNull::from(it).write(1) });
        twice(|| [0u64; 2], |it| unsafe { bump(it.as_mut_ptr().add(1)) });
        twice(|| (0u8, 0u64), |it| unsafe { bump(&raw mut it.1) });
    }

    /// Another thread gets a pointer with its buffer, and lets go of the buffer unseen.
    #[test]
    fn a_buffer_that_comes_back_from_another_thread() {
        fn start(buffer: &mut Vec<u8>) -> *mut u8 {
            buffer.as_mut_ptr()
        }
        let lends: [fn(Vec<u8>) -> (*mut u8, Vec<u8>); 2] = [
            |mut buffer| (start(&mut buffer), buffer),
            |buffer| {
                let mut grown = Vec::<u8>::new();
                assert!(std::mem::replace(&mut grown, buffer).is_empty());
                (grown.as_mut_ptr(), grown)
            },
        ];
        for lend in lends {
            racewatch::check(|| {
                let (pointer, buffer) = lend([0].to_vec());
                let pointer = crate::twins::Anywhere(pointer);
                std::thread::scope(|scope| {
                    let thread = scope.spawn(|| unsafe { **pointer.inner() += 1 });
                    while !thread.is_finished() {
                        std::thread::yield_now();
                    }
                    let (pointer, _buffer) = lend(buffer);
                    unsafe { *pointer += 1 };
                });
            });
        }
    }

    #[racewatch::test]
    fn threads_that_inherit_stacks_and_heaps() {
        fn work() {
            let (mut local, mut list) = (0, Vec::from([0; 8]));
            let node = Box::into_raw(Box::new(0));
            unsafe {
                for pointer in [&raw mut local, list.as_mut_ptr(), node] {
                    *pointer += 1;
                }
                let cell = Box::new(UnsafeCell::new([0].to_vec()));
                (&mut *cell.get())[0] += 1;
                assert_eq!(*Box::from_raw(node) + *list.as_ptr() + local, 3);
            }
        }
        std::thread::scope(|scope| {
            for _ in 0..40 {
                let thread = scope.spawn(work);
                while !thread.is_finished() {
                    std::thread::yield_now();
                }
            }
        });
    }
}
