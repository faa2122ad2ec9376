//! Memory that is accessed in bulk shares a history, until a part of it is used alone.

#[racewatch::track]
mod tracked {
    use crate::twins::{Anywhere, Pace, assert_clean, in_turn, no_race, only, race};
    use racewatch::{Checker, Kind};
    use std::cell::UnsafeCell;
    use std::{slice, thread};

    /// A block that has been written in one piece.
    fn block() -> *mut u64 {
        let block = Box::into_raw(Box::new([0u64; 1024])).cast::<u64>();
        write(block, 0, 1024);
        block
    }

    fn write(block: *mut u64, start: usize, end: usize) {
        unsafe { block.add(start).write_bytes(1, end - start) }
    }

    fn read(block: *mut u64, start: usize, end: usize) {
        _ = unsafe { slice::from_raw_parts(block.add(start), end - start) };
    }

    #[test]
    fn parts_race_only_where_they_overlap() {
        for (start, end) in [(0, 10), (9, 10), (39, 40), (39, 900), (20, 30)] {
            let other = |&it: &*mut u64| read(it, start, end);
            race(block, |&it| write(it, 9, 40), other);
            no_race(block, |&it| write(it, end, end + 30), other);
        }
    }

    /// Uses one byte of the word 20 alone.
    fn byte(block: *mut u64, index: usize) -> u8 {
        unsafe { *block.add(20).cast::<u8>().add(index) }
    }

    #[test]
    fn bytes_that_are_written_together_again_keep_that_write() {
        let divided = || {
            let it = block();
            byte(it, 3);
            it
        };
        race(divided, |&it| write(it, 10, 30), |&it| byte(it, 5));
        no_race(divided, |&it| write(it, 21, 30), |&it| byte(it, 5));
    }

    #[test]
    fn a_part_keeps_all_readers_of_the_whole() {
        for is_own_part in [false, true] {
            let outcome = Checker::new().run(|| {
                let it = block();
                let last = || {
                    read(it, 0, 64);
                    write(it, 63 + usize::from(is_own_part), 65);
                };
                in_turn(|| read(it, 0, 64), last);
            });
            assert_eq!(outcome.is_clean(), is_own_part, "{outcome}");
        }
    }

    #[test]
    fn a_report_cites_the_write_of_the_whole() {
        let line = line!() + 5;
        let outcome = Checker::new().run(|| {
            let it: *mut [u64; 16] = Box::into_raw(Box::new([0; 16]));
            let first = || {
                unsafe { (*it)[0] = 1 };
                unsafe { *it = [2; 16] };
            };
            in_turn(first, || unsafe { (*it)[1] = 3 });
        });
        let earlier = only(&outcome, Kind::DataRace).locations().nth(1);
        assert_eq!(earlier.unwrap().line(), line);
    }

    #[test]
    fn a_cell_leaves_the_history_of_what_is_around_it() {
        #[repr(C)]
        struct Outer([u64; 8], UnsafeCell<[u64; 8]>, [u64; 8]);
        let new = || Box::into_raw(Box::new(Outer([0; 8], UnsafeCell::new([0; 8]), [0; 8])));
        let borrow = |&it: &*mut Outer| _ = std::hint::black_box(unsafe { &*it });
        let inside = |&it: &*mut Outer| unsafe { (*(*it).1.get())[3] = 1 };
        let blank = || {
            let it = new();
            _ = std::hint::black_box(unsafe { &mut *it });
            it
        };
        no_race(blank, borrow, inside);
        race(blank, borrow, |it| {
            inside(it);
            unsafe { (**it).2[0] = 1 };
        });
    }

    /// Runs `first` and `second` on a new block at the same moment.
    fn together(first: fn(*mut u64), second: fn(*mut u64)) -> racewatch::Outcome {
        Checker::new().overflow_after(1000).run(|| {
            let (it, pace) = (&Anywhere(block()), &Pace::default());
            thread::scope(|scope| {
                for part in [first, second] {
                    scope.spawn(move || {
                        pace.advance();
                        pace.wait_for(2);
                        part(*it.inner());
                    });
                }
            });
        })
    }

    /// Uses the first 200 words in pieces of ever other sizes.
    fn in_pieces(it: *mut u64, access: fn(*mut u64, usize, usize)) {
        for len in [200, 50, 1, 100, 8, 200] {
            (0..200 / len).for_each(|index| access(it, index * len, (index + 1) * len));
        }
    }

    #[test]
    fn simultaneous_cuts_lose_no_access_and_add_none() {
        for _ in 0..100 {
            let beside = |it: *mut u64| in_pieces(it.wrapping_add(200), write);
            assert_clean(together(|it| in_pieces(it, write), beside));
            assert_clean(together(|it| in_pieces(it, read), |it| read(it, 3, 700)));
            let outcome = together(|it| in_pieces(it, write), |it| read(it, 199, 300));
            only(&outcome, Kind::DataRace);
            let unite = |it| {
                for index in 0..8 {
                    byte(it, index);
                    write(it, 10, 30);
                }
            };
            assert_clean(together(unite, |it| in_pieces(it.wrapping_add(30), read)));
            only(&together(unite, |it| _ = byte(it, 5)), Kind::DataRace);
            let then_write = |it| {
                read(it, 0, 50);
                write(it, 150, 151);
            };
            only(&together(then_write, |it| read(it, 0, 200)), Kind::DataRace);
        }
    }
}
