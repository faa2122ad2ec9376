//! Raw pointers into memory that safe code owns.

#[racewatch::track]
mod tracked {
    use crate::twins::{Anywhere, assert_clean, in_turn, no_race, only, race};
    use racewatch::{Checker, Kind};
    use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

    #[test]
    fn into_a_local() {
        let run = |second: usize| {
            Checker::new().run(|| {
                let mut pair = [0u32; 2];
                let pointer = &raw mut pair;
                in_turn(
                    || unsafe { (*pointer)[0] = 1 },
                    || unsafe { (*pointer)[second] = 1 },
                );
            })
        };
        only(&run(0), Kind::DataRace);
        assert_clean(run(1));
    }

    #[test]
    fn by_coercion() {
        let outcome = Checker::new().run(|| {
            let mut total = 0;
            let pointer: *mut i32 = &mut total;
            in_turn(|| unsafe { *pointer += 1 }, || unsafe { *pointer += 1 });
        });
        only(&outcome, Kind::DataRace);
    }

    #[test]
    fn made_again_for_each_thread() {
        let run = |stride: usize| {
            Checker::new().run(|| {
                let mut list: Vec<u64> = (0..4).collect();
                std::thread::scope(|scope| {
                    for index in 0..2 {
                        let pointer = Anywhere(list.as_mut_ptr());
                        let thread = scope
                            .spawn(move || unsafe { *pointer.inner().add(index * stride) = 1 });
                        while !thread.is_finished() {
                            std::thread::yield_now();
                        }
                    }
                });
            })
        };
        only(&run(0), Kind::DataRace);
        assert_clean(run(1));
    }

    #[test]
    fn made_by_each_thread_from_a_shared_buffer() {
        let set = |index| move |it: &Vec<u8>| unsafe { *it.as_ptr().cast_mut().add(index) = 1 };
        race(|| vec![0; 4], set(1), set(1));
        no_race(|| vec![0; 4], set(1), set(2));
    }

    #[test]
    fn published_with_no_order() {
        let outcome = Checker::new().run(|| {
            let (shared, mut value) = (AtomicPtr::default(), 0);
            let send = || {
                let pointer = &raw mut value;
                unsafe { *pointer = 1 };
                shared.store(pointer, Relaxed);
            };
            in_turn(send, || assert_eq!(unsafe { *shared.load(Relaxed) }, 1));
        });
        only(&outcome, Kind::DataRace);
    }

    #[test]
    fn accesses_of_different_sizes_race_where_they_overlap() {
        let new = || Box::into_raw(Box::new([0u64; 3])).cast::<u8>();
        let word = |it: &*mut u8| unsafe { it.add(5).cast::<u64>().write_unaligned(1) };
        for offset in 0..24 {
            let byte = |it: &*mut u8| unsafe { *it.add(offset) };
            match offset {
                5..13 => drop(race(new, word, byte)),
                _ => no_race(new, word, byte),
            }
        }
    }

    #[test]
    fn anywhere_in_a_block_of_many_pages() {
        let new = || Box::into_raw(Box::new([0u64; 2000])).cast::<u64>();
        let set = |index| move |it: &*mut u64| unsafe { *it.add(index) = 1 };
        for index in [0, 511, 512, 1999] {
            race(new, set(index), set(index));
            no_race(new, set(index), set(index ^ 1));
        }
    }

    #[test]
    fn in_blocks_of_more_sorts_than_have_numbers() {
        let new = |len| Box::into_raw(vec![0u8; len].into_boxed_slice()).cast::<u8>();
        racewatch::check(|| (1..=512).for_each(|len| _ = new(len)));
        for len in [1, 9, 300, 512, 513] {
            let set_last = |it: &*mut u8| unsafe { *it.add(len - 1) = 1 };
            race(|| new(len), set_last, set_last);
        }
    }

    #[racewatch::test]
    fn threads_that_split_the_same_words_at_once_do_not_race() {
        let bytes = Anywhere(Box::into_raw(Box::new([0u8; 4096])));
        std::thread::scope(|scope| {
            for first in 0..4 {
                let bytes = &bytes;
                scope.spawn(move || {
                    (first..4096)
                        .step_by(4)
                        .for_each(|it| unsafe { (**bytes.inner())[it] += 1 })
                });
            }
        });
        assert_eq!(unsafe { *Box::from_raw(bytes.0) }, [1; 4096]);
    }
}
