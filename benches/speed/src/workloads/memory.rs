//! Ordinary unsafe code under `#[racewatch::track]`.

#[cfg_attr(feature = "racewatch", racewatch::track)]
pub mod tracked {
    use crate::workloads::{Work, parallel};
    use std::cell::UnsafeCell;
    use std::hint::black_box;
    use std::sync::{Barrier, Mutex};

    /// Every workload orders its conflicting accesses, which makes the blocks below sound.
    struct Racy<T>(UnsafeCell<T>);

    unsafe impl<T> Sync for Racy<T> {}

    /// Four threads multiply matrices of cells.
    pub fn cell_matrix(scale: usize) -> Work {
        const SIDE: usize = 160;
        let matrix = || Vec::from_iter((0..SIDE * SIDE).map(|it| Racy(UnsafeCell::new(it as u64))));
        let (left, right, product) = (matrix(), matrix(), matrix());
        let sum = parallel(4, |thread| {
            let mut sum = 0;
            for row in (0..4 * scale).flat_map(|_| (thread..SIDE).step_by(4)) {
                for column in 0..SIDE {
                    let mut entry = 0;
                    for k in 0..SIDE {
                        entry += unsafe {
                            *left[row * SIDE + k].0.get() * *right[k * SIDE + column].0.get()
                        };
                    }
                    unsafe { *product[row * SIDE + column].0.get() = entry };
                    sum += entry;
                }
            }
            sum
        });
        (4 * scale * 2 * SIDE * SIDE * SIDE, sum)
    }

    /// Two threads work on different fields of the same cells.
    pub fn fields(scale: usize) -> Work {
        #[derive(Default)]
        #[repr(C)]
        struct Pair {
            first: u64,
            gap: [u64; 15],
            second: u64,
            end: [u64; 15],
        }
        let pairs = Vec::from_iter((0..64).map(|_| Racy(UnsafeCell::new(Pair::default()))));
        let passes = 100_000 * scale;
        parallel(2, |thread| {
            for pair in (0..passes).flat_map(|_| black_box(&pairs)) {
                match thread {
                    0 => unsafe { (*pair.0.get()).first += 1 },
                    _ => unsafe { (*pair.0.get()).second += 1 },
                }
            }
            0
        });
        (2 * passes * pairs.len(), unsafe {
            (*pairs[9].0.get()).second
        })
    }

    /// Two threads update halves of one array in one cell, and swap halves at a barrier.
    pub fn elements<const LEN: usize>(scale: usize) -> Work {
        // SAFETY: zeros are a valid array, and a cell that nothing has used.
        let array: Box<Racy<[u64; LEN]>> = unsafe { Box::new_zeroed().assume_init() };
        let (barrier, passes) = (Barrier::new(2), 2_000_000 / LEN);
        parallel(2, |thread| {
            for round in 0..4 * scale {
                let start = (thread + round) % 2 * LEN / 2;
                for _ in 0..passes {
                    let array = black_box(&array);
                    for index in start..start + LEN / 2 {
                        unsafe { (*array.0.get())[index] += black_box(1) };
                    }
                }
                barrier.wait();
            }
            0
        });
        (4 * scale * passes * LEN, unsafe { (*array.0.get())[7] })
    }

    /// Two threads update halves of a `Vec` in one cell, and swap halves at a barrier.
    pub fn vector(scale: usize) -> Work {
        const LEN: usize = 20_000;
        let (list, barrier) = (Racy(UnsafeCell::new(vec![0u32; LEN])), Barrier::new(2));
        let (list, rounds, passes) = (&list, 50 * scale, 4);
        parallel(2, |thread| {
            for round in 0..rounds {
                let start = (thread + round) % 2 * LEN / 2;
                for index in (0..passes).flat_map(|_| start..start + LEN / 2) {
                    unsafe { (&mut *list.0.get())[index] += black_box(1) };
                }
                barrier.wait();
            }
            0
        });
        (rounds * passes * LEN, unsafe { (&*list.0.get())[7].into() })
    }

    /// Two threads copy records into halves of one block, and then read each other's.
    pub fn copies(scale: usize) -> Work {
        const RECORD: usize = 256;
        const RECORDS: usize = 256;
        let block = Racy(UnsafeCell::new(Box::into_raw(Box::new(
            [[0u8; RECORD]; 2 * RECORDS],
        ))));
        let (block, barrier, rounds) = (&block, Barrier::new(2), 100 * scale);
        let sum = parallel(2, |thread| {
            let (start, mut record, mut sum) =
                (unsafe { *block.0.get() }.cast::<u8>(), [1; RECORD], 0);
            let at =
                |half: usize, index: usize| start.wrapping_add((half * RECORDS + index) * RECORD);
            for _ in 0..rounds {
                for index in 0..RECORDS {
                    unsafe {
                        at(thread, index)
                            .copy_from_nonoverlapping(black_box(&record).as_ptr(), RECORD)
                    };
                }
                barrier.wait();
                for index in 0..RECORDS {
                    record = unsafe { at(1 - thread, index).cast::<[u8; RECORD]>().read() };
                    sum += u64::from(black_box(&record)[index % RECORD]);
                }
                barrier.wait();
            }
            sum
        });
        drop(unsafe { Box::from_raw(*block.0.get()) });
        (4 * rounds * RECORDS, sum)
    }

    /// Two threads push and pop nodes that own a value, under one lock.
    pub fn stack(scale: usize) -> Work {
        struct Node {
            value: Box<u64>,
            next: *mut Node,
        }
        let (head, lock) = (Racy(UnsafeCell::new(std::ptr::null_mut())), Mutex::new(()));
        let (head, rounds) = (&head, 10_000 * scale);
        let round = |_| {
            let _guard = lock.lock();
            for value in (0..16).map(Box::new) {
                unsafe {
                    *head.0.get() = Box::into_raw(Box::new(Node {
                        value,
                        next: *head.0.get(),
                    }))
                };
            }
            let pop = |_| {
                let node = unsafe { Box::from_raw(*head.0.get()) };
                unsafe { *head.0.get() = node.next };
                *node.value
            };
            (0..16).map(pop).sum::<u64>()
        };
        (
            2 * 16 * rounds,
            parallel(2, |_| (0..rounds).map(round).sum()),
        )
    }

    /// Two threads count in a `static mut` each.
    pub fn static_mut(scale: usize) -> Work {
        static mut EVEN: [u64; 64] = [0; 64];
        static mut ODD: [u64; 64] = [0; 64];
        let count = 5_000_000 * scale;
        parallel(2, |thread| {
            for step in 0..count {
                let index = 16 + black_box(step) % 32;
                match thread {
                    0 => unsafe { EVEN[index] += 1 },
                    _ => unsafe { ODD[index] += 1 },
                }
            }
            0
        });
        (2 * count, unsafe { EVEN[20] + ODD[21] })
    }

    /// Two threads build lists of raw pointers, walk them a few times, and free them.
    pub fn linked(len: usize, scale: usize) -> Work {
        struct Node {
            value: u64,
            next: *mut Node,
        }
        let rounds = 400_000 / len * scale;
        let round = || {
            let (mut head, mut sum): (*mut Node, u64) = (std::ptr::null_mut(), 0);
            for value in 0..len as u64 {
                head = Box::into_raw(Box::new(Node { value, next: head }));
            }
            for _ in 0..4 {
                let mut node: *mut Node = black_box(head);
                while !node.is_null() {
                    sum += unsafe { (*node).value };
                    node = unsafe { (*node).next };
                }
            }
            while !head.is_null() {
                head = unsafe { Box::from_raw(head) }.next;
            }
            sum
        };
        (
            2 * rounds * len,
            parallel(2, |_| (0..rounds).map(|_| round()).sum()),
        )
    }
}
