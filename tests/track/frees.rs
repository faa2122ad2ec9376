//! Memory counts as freed only while nothing else can have been given its address.

use crate::twins::{assert_clean, in_turn, only};
use racewatch::{Checker, Kind};
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;

/// An allocator that gives any thread the latest freed block of a size, for a [`Recycled`].
struct Recycler(Mutex<Vec<(usize, Layout)>>);

#[global_allocator]
static ALLOCATOR: Recycler = Recycler(Mutex::new(Vec::new()));

unsafe impl GlobalAlloc for Recycler {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() == align_of::<Recycled<1>>() {
            let mut blocks = self.0.lock().unwrap();
            if let Some(latest) = blocks.iter().rposition(|it| it.1 == layout) {
                return blocks.remove(latest).0 as *mut u8;
            }
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        match layout.align() == align_of::<Recycled<1>>() {
            true => self.0.lock().unwrap().push((block as usize, layout)),
            false => unsafe { System.dealloc(block, layout) },
        }
    }
}

/// A value with a destructor. Each test has an `N`, and so a size, of its own.
#[repr(align(512))]
struct Recycled<const N: usize> {
    _owner: Box<u8>,
    _padding: [[u8; 512]; N],
}

impl<const N: usize> Default for Recycled<N> {
    fn default() -> Self {
        Self {
            _owner: Box::default(),
            _padding: [[0; 512]; N],
        }
    }
}

/// Allocates where no attribute sees it.
fn unseen<T: Default>() -> *mut Node<T> {
    Box::into_raw(Box::default())
}

#[derive(Default)]
struct Node<T> {
    value: T,
    number: u64,
}

impl<T> Node<T> {
    fn number(&self) -> u64 {
        self.number
    }
}

#[test]
fn each_way_to_free_makes_a_later_use_a_use_after_free() {
    fn each_way<T: Default>() {
        for free in tracked::frees::<T>() {
            let outcome = Checker::new().run(|| {
                let node = tracked::new::<T>();
                free(node);
                tracked::touch(node);
            });
            let report = only(&outcome, Kind::UseAfterFree).to_string();
            assert!(report.contains("allocated here"), "{report}");

            let outcome = Checker::new().run(|| {
                let node = tracked::new::<T>();
                in_turn(|| free(node), || tracked::touch(node));
            });
            only(&outcome, Kind::UseAfterFree);
        }
    }
    each_way::<u64>();
    each_way::<Recycled<1>>();
}

#[test]
fn a_free_of_memory_that_was_allocated_unseen_counts() {
    let outcome = Checker::new().run(|| {
        let node = unseen::<u64>();
        tracked::frees()[0](node);
        tracked::touch(node);
    });
    only(&outcome, Kind::UseAfterFree);
}

#[test]
fn an_address_that_untracked_code_allocates_again_is_a_new_variable() {
    let is_reused = |free: &fn(_)| {
        racewatch::check(|| {
            let (old, mut is_reused) = (tracked::new::<Recycled<2>>(), false);
            let first = || {
                tracked::touch(old);
                free(old);
            };
            in_turn(first, || {
                let new = unseen();
                tracked::touch(new);
                is_reused = new == old;
            });
            is_reused
        })
    };
    assert!(tracked::hand_overs().iter().all(is_reused));
    assert!(!tracked::frees().iter().any(is_reused));
}

#[test]
fn blocks_leave_quarantine_with_no_history() {
    assert_clean(Checker::new().run(|| {
        let old = Vec::from_iter((0..1024).map(|_| tracked::new::<Recycled<3>>()));
        let free = tracked::frees()[0];
        let reuse = || {
            let new = unseen();
            assert!(old.contains(&new));
            tracked::touch(new);
        };
        in_turn(|| old.iter().for_each(|&it| free(it)), reuse);
    }));
}

#[racewatch::track]
mod tracked {
    use super::Node;
    use std::alloc::{Layout, dealloc};
    use std::cell::Cell;
    use std::hint::black_box;
    use std::ptr;
    use std::sync::atomic::{AtomicPtr, Ordering::AcqRel};

    pub fn new<T: Default>() -> *mut Node<T> {
        Box::into_raw(Box::default())
    }

    pub fn touch<T>(node: *mut Node<T>) {
        unsafe { (*node).number += 1 }
    }

    /// The ways to free that the attribute follows.
    #[expect(unused_must_use)]
    pub fn frees<T>() -> Vec<fn(*mut Node<T>)> {
        Vec::from([
            (|it| drop(unsafe { Box::from_raw(it) })) as fn(*mut Node<T>),
            |it| unsafe { std::mem::drop(Box::from_raw(it)) },
            |it| unsafe { _ = Box::from_raw(it) },
            |it| unsafe {
                Box::from_raw(it);
            },
            |it| {
                let _ = unsafe { Box::from_raw(it) };
            },
            |it| {
                let _node = unsafe { Box::from_raw(it) };
            },
            |it| {
                let node: Box<Node<T>> = unsafe { Box::from_raw(it) };
                assert_eq!(node.number(), node.number);
            },
            |it| {
                let node = unsafe { Box::from_raw(it) };
                black_box(node.value);
            },
            |it| {
                let node = unsafe { Box::from_raw(it) };
                black_box(drop as fn(_))(node);
            },
            |it| drop(unsafe { *Box::from_raw(it) }),
            |it| drop(unsafe { Box::from_raw(it) }.value),
            |it| _ = unsafe { Box::from_raw(it).number() },
            |it| unsafe {
                it.drop_in_place();
                dealloc(it.cast(), Layout::new::<Node<T>>());
            },
        ])
    }

    /// Ways to free that it does not.
    pub fn hand_overs<T>() -> Vec<fn(*mut Node<T>)> {
        Vec::from([
            (|it| drop(Some(unsafe { Box::from_raw(it) }))) as fn(*mut Node<T>),
            |it| drop(unsafe { Vec::from_raw_parts(it, 1, 1) }),
            |it| {
                let kept = {
                    let node = unsafe { Box::from_raw(it) };
                    [node]
                };
                drop(kept);
            },
        ])
    }

    #[racewatch::test(expect = "use-after-free")]
    fn a_variable_is_freed_where_it_is_dropped() {
        let pointer = new::<String>();
        let node = unsafe { Box::from_raw(pointer) };
        drop(node);
        touch(pointer);
    }

    #[racewatch::test]
    fn a_box_that_is_kept_is_not_freed() {
        let pointer = new::<u64>();
        let kept = Some(unsafe { Box::from_raw(pointer) });
        assert_eq!(unsafe { (*pointer).number }, 0);
        let node = unsafe { Box::from_raw(Box::into_raw(kept.unwrap())) };
        assert!(ptr::eq(&node.number, unsafe {
            &raw const (*pointer).number
        }));
        std::thread::spawn(|| drop(node)).join().unwrap();
    }

    #[racewatch::test]
    fn a_value_is_dropped_once_and_where_it_lies() {
        struct Ring<'a>(*const Ring<'a>, &'a Cell<u8>);
        impl Drop for Ring<'_> {
            fn drop(&mut self) {
                assert!(ptr::eq(self.0, self));
                unsafe { (*self.0).1.update(|it| it + 1) };
            }
        }
        let drops = Cell::new(0);
        let ring = || {
            let ring = Box::into_raw(Box::new(Ring(ptr::null(), &drops)));
            unsafe { (*ring).0 = ring };
            ring
        };
        unsafe {
            drop(Box::from_raw(ring()));
            assert!(!Box::from_raw(ring()).0.is_null());
            let (first, _second) = (Box::from_raw(ring()), Box::from_raw(ring()));
            let third = Box::from_raw(ring());
            black_box((first.0, third.0));
            drop(third);
        }
        assert_eq!(drops.get(), 5);
    }

    #[racewatch::test]
    fn a_new_box_that_takes_a_block_from_quarantine_is_a_new_variable() {
        let round = |number| {
            let node = Box::into_raw(Box::new(Node {
                value: [number; 3],
                number,
            }));
            touch(node);
            let node = unsafe { *Box::from_raw(node) };
            assert_eq!((node.value, node.number), ([number; 3], number + 1));
        };
        crate::twins::in_turn(|| (0..2000).for_each(round), || (0..2000).for_each(round));
    }

    #[racewatch::test]
    fn threads_that_free_each_others_nodes_at_once_do_not_race() {
        let latest = &AtomicPtr::new(new::<String>());
        let work = move || {
            for round in 0..2000 {
                let node = latest.swap(Box::into_raw(Box::new(Node::default())), AcqRel);
                touch(node);
                let ways = [frees(), hand_overs()].concat();
                ways[round % ways.len()](node);
                let unseen = super::unseen::<String>();
                touch(unseen);
                drop(unsafe { Box::from_raw(unseen) });
            }
        };
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
    }

    #[racewatch::test]
    fn boxes_of_no_size_and_of_no_known_size() {
        let list = || Box::into_raw(Box::<[u8]>::from([1, 2]));
        unsafe {
            drop(Box::from_raw(Box::into_raw(Box::new(()))));
            let () = *Box::from_raw(Box::into_raw(Box::new(())));
            let byte: u8 = *Box::from_raw(Box::into_raw(Box::new(1i8)).cast());
            assert_eq!(byte, 1);
            drop(Box::from_raw(list()));
            assert_eq!(*Box::from_raw(list()), [1, 2]);
            let text: Box<dyn ToString> = Box::from_raw(Box::into_raw(Box::new(7)));
            assert_eq!(text.to_string(), "7");
            let text: *mut dyn ToString = Box::into_raw(Box::new(8));
            assert_eq!(Box::from_raw(text).to_string(), "8");
            let view = Box::into_raw(Box::<&[u8]>::new(&[1, 2]));
            assert_eq!(Box::from_raw(view).len(), 2);
        }
    }
}
