//! Nodes that live from `Box::into_raw` to `Box::from_raw`.

#[racewatch::track]
mod tracked {
    use crate::twins::{assert_clean, in_turn, no_race, only, race};
    use racewatch::{Checker, Kind, Outcome};
    use std::cell::UnsafeCell;
    use std::ptr::{self, NonNull};
    use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
    use std::sync::atomic::{AtomicPtr, AtomicUsize};

    struct Node {
        value: u32,
        next: *mut Node,
        count: AtomicUsize,
        slot: UnsafeCell<u64>,
    }

    fn node() -> *mut Node {
        let (count, slot) = Default::default();
        Box::into_raw(Box::new(Node {
            value: 1,
            next: ptr::null_mut(),
            count,
            slot,
        }))
    }

    fn publish(store: Ordering, load: Ordering, receive: impl Fn(*mut Node)) -> Outcome {
        Checker::new().run(|| {
            let head = AtomicPtr::default();
            in_turn(|| head.store(node(), store), || receive(head.load(load)));
        })
    }

    #[test]
    fn a_node_published_through_a_relaxed_pointer_races() {
        let uses: [fn(*mut Node); 6] = [
            |node| unsafe { assert_eq!((*node).value, 1) },
            |node| unsafe { _ = (*node).count.load(Relaxed) },
            |node| unsafe { *(*node).slot.get() = 1 },
            |node| unsafe { _ = NonNull::new(node).unwrap().as_ref() },
            |node| unsafe { _ = node.as_mut() },
            |node| unsafe { drop(Box::from_raw(node)) },
        ];
        for receive in uses {
            only(&publish(Relaxed, Acquire, receive), Kind::DataRace);
            only(&publish(Release, Relaxed, receive), Kind::DataRace);
            assert_clean(publish(Release, Acquire, receive));
        }
    }

    #[test]
    fn fields_race_one_by_one() {
        let name = race(
            node,
            |&node| unsafe { (*node).value = 2 },
            |&node| unsafe { (*node).value },
        );
        assert_eq!(name, "node.value");
        no_race(
            node,
            |&it| unsafe { (*it).value = 2 },
            |&it| unsafe { (*it).next },
        );
        no_race(
            node,
            |&it| unsafe { (*it).count.store(1, Relaxed) },
            |&it| unsafe { (*it).count.load(Relaxed) },
        );
    }

    #[test]
    fn each_link_of_a_chain_is_read() {
        let chain = || unsafe {
            let first = node();
            (*first).next = node();
            first
        };
        let deep = |&it: &*mut Node| unsafe { (*(*it).next).value = 2 };
        race(chain, deep, |&it| unsafe { (*it).next = node() });
        race(chain, deep, |&it| unsafe { (*it).next.read().value });
        race(chain, deep, |&it| unsafe {
            let mut link = (*it).next;
            let link = &raw mut link;
            *link = *link;
            (*link).read().value
        });
        no_race(chain, deep, |&it| unsafe { (*it).value = 2 });
    }

    #[test]
    fn a_shared_borrow_does_not_read_the_cells_in_a_node() {
        let fill = |&it: &*mut Node| unsafe { *(*it).slot.get() = 1 };
        no_race(node, fill, |&it| unsafe {
            (&*it).value + it.as_ref().unwrap().value
        });
        race(node, fill, |&it| unsafe {
            *it.as_ref().unwrap().slot.get()
        });
    }

    #[test]
    fn nor_what_is_reached_through_a_cell_or_a_lock() {
        #[derive(Default)]
        struct Slots {
            cell: UnsafeCell<[u64; 2]>,
            lock: std::sync::Mutex<[u64; 2]>,
        }
        fn fill(words: &mut [u64; 2]) {
            unsafe { words.as_mut_ptr().write(1) }
        }
        let fills: [fn(&*mut Slots); 2] = [
            |it| unsafe {
                let slots = &**it;
                fill(&mut *slots.cell.get());
            },
            |it| unsafe { fill(&mut (**it).lock.lock().unwrap()) },
        ];
        let borrow = |it: &*mut Slots| unsafe { it.as_ref().is_some() };
        for fill in fills {
            let boxed = || Box::into_raw(Box::<Slots>::default());
            no_race(boxed, fill, borrow);
            race(boxed, fill, |it| unsafe { it.write(Slots::default()) });
            no_race(|| vec![Slots::default()].leak().as_mut_ptr(), fill, borrow);
        }
    }

    #[test]
    fn a_use_after_from_raw_is_a_use_after_free() {
        let uses: [fn(*mut Node); 3] = [
            |node| unsafe { (*node).value = 2 },
            |node| unsafe { _ = ptr::read(&raw const (*node).next) },
            |node| unsafe { drop(Box::from_raw(node)) },
        ];
        for stale in uses {
            let outcome = Checker::new().run(|| unsafe {
                let node = node();
                (*node).value = 2;
                drop(Box::from_raw(node));
                stale(node);
            });
            only(&outcome, Kind::UseAfterFree);
            assert_clean(Checker::new().run(|| stale(node())));
        }
    }

    #[test]
    fn pointers_in_a_freed_node_are_not_followed() {
        type Owner = (
            Vec<u8>,
            Box<dyn ToString>,
            std::sync::Arc<(u8, UnsafeCell<u8>)>,
        );
        let uses: [fn(*mut Owner); 4] = [
            |it| unsafe { _ = (&(*it).0)[0] + 1 },
            |it| unsafe { _ = (*it).1.to_string() },
            |it| unsafe { _ = (&(*it).2).0 + 1 },
            |it| unsafe { _ = (&(*it).2).1.get() },
        ];
        for stale in uses {
            let outcome = Checker::new().run(|| unsafe {
                let owner: Owner = (vec![0], Box::new(0), Default::default());
                let owner = Box::into_raw(Box::new(owner));
                stale(owner);
                drop(Box::from_raw(owner));
                // The block is in quarantine, so it can be spoilt as an allocator might.
                let spoil = ptr::write_bytes as unsafe fn(*mut Owner, u8, usize);
                std::hint::black_box(spoil)(owner, 0xf1, 1);
                stale(owner);
            });
            only(&outcome, Kind::UseAfterFree);
        }
    }

    #[test]
    fn a_free_races_with_an_earlier_read() {
        let outcome = Checker::new().run(|| unsafe {
            let node = node();
            in_turn(
                || assert_eq!((*node).value, 1),
                || drop(Box::from_raw(node)),
            );
        });
        assert!(
            only(&outcome, Kind::DataRace)
                .to_string()
                .contains("free at ")
        );
    }

    #[racewatch::test]
    fn a_box_that_is_not_dropped_frees_nothing() {
        let node = node();
        unsafe {
            let boxed = Box::from_raw(node);
            std::mem::forget(boxed);
            (*node).value += 1;
            let _ = std::mem::ManuallyDrop::new(Box::from_raw(node));
            (*node).value += 1;
            assert_eq!(Box::into_raw(Box::from_raw(node)), node);
            assert_eq!((*node).value, 3);
        }
    }

    #[test]
    fn memory_from_the_allocator() {
        use std::alloc::{Layout, alloc, dealloc};
        let new = || unsafe { alloc(Layout::new::<[u32; 4]>()).cast::<u32>() };
        race(
            new,
            |it| unsafe { it.add(1).write(1) },
            |it| unsafe { it.add(1).write(2) },
        );
        no_race(
            new,
            |it| unsafe { it.add(1).write(1) },
            |it| unsafe { it.add(2).write(2) },
        );
        let outcome = Checker::new().run(|| unsafe {
            let memory = new();
            dealloc(memory.cast(), Layout::new::<[u32; 4]>());
            *memory = 1;
        });
        only(&outcome, Kind::UseAfterFree);
    }
}
