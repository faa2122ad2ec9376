//! Following a free changes nothing that the program can see of its box.

#[racewatch::track]
mod tracked {
    use std::mem::ManuallyDrop;
    use std::ops::Index;
    use std::{ptr, thread};

    fn raw<T>(value: T) -> *mut T {
        Box::into_raw(Box::new(value))
    }

    /// Is equal to its address, and at each index says whether it lies there.
    struct Placed(u64);

    impl PartialEq<*mut Self> for Placed {
        fn eq(&self, address: &*mut Self) -> bool {
            ptr::eq(self, *address)
        }
    }

    impl Index<*mut Self> for Placed {
        type Output = bool;

        fn index(&self, address: *mut Self) -> &bool {
            if *self == address { &true } else { &false }
        }
    }

    macro_rules! address {
        ($place:expr) => {
            ptr::from_ref(&$place).addr()
        };
    }

    #[racewatch::test]
    fn a_value_that_is_borrowed_without_an_ampersand_stays_where_it_is() {
        let ways: [unsafe fn(*mut Placed) -> bool; _] = [
            |it| unsafe { *Box::from_raw(it) == it },
            |it| unsafe { Box::from_raw(it)[it] },
            |it| unsafe { address!(Box::from_raw(it).0) == it.addr() },
            |it| match *unsafe { Box::from_raw(it) } {
                Placed(ref field) => ptr::eq(field, it.cast()),
            },
            |it| {
                let ref value = *unsafe { Box::from_raw(it) };
                unsafe { ptr::eq(value, it) && (*it).0 == 7 }
            },
            |it| {
                let value = unsafe { Box::from_raw(it) };
                *value == it
            },
            |it| {
                let value = unsafe { Box::from_raw(it) };
                value[it]
            },
            |it| {
                let value = unsafe { Box::from_raw(it) };
                address!(value.0) == it.addr()
            },
            |it| {
                let value = unsafe { Box::from_raw(it) };
                format!("{value:p}") == format!("{it:p}")
            },
        ];
        for (index, is_in_place) in ways.into_iter().enumerate() {
            assert!(unsafe { is_in_place(raw(Placed(7))) }, "way {index}");
        }
    }

    #[racewatch::test]
    fn a_box_shows_what_was_written_through_a_pointer() {
        let ways: [fn(*mut u64) -> u64; _] = [
            |it| unsafe {
                let value = Box::from_raw(it);
                *it = 1;
                *value
            },
            |it| unsafe {
                let value = Box::from_raw(it);
                *it += 1;
                *value
            },
            |it| unsafe {
                let value = Box::from_raw(it);
                it.write(1);
                *value
            },
            |it| unsafe {
                let value = Box::from_raw(it);
                let mut sum = 0;
                for _ in 0..2 {
                    sum += *value;
                    *it = 1;
                }
                sum
            },
        ];
        assert_eq!(ways.map(|way| way(raw(0))), [1; 4]);
    }

    #[racewatch::test]
    fn a_box_that_a_closure_keeps_is_not_freed() {
        let pointer = raw(Placed(7));
        let read = {
            let value = unsafe { Box::from_raw(pointer) };
            move || value.0
        };
        assert_eq!(unsafe { (*pointer).0 }, read());
    }

    #[racewatch::test]
    fn a_box_that_is_never_dropped_is_no_write() {
        let address = raw(7u64) as usize;
        let peek = || **ManuallyDrop::new(unsafe { Box::from_raw(address as *mut u64) });
        crate::twins::in_turn(|| assert_eq!(peek(), 7), || assert_eq!(peek(), 7));
        drop(unsafe { Box::from_raw(address as *mut u64) });
    }

    #[racewatch::test]
    #[expect(dropping_references)]
    fn the_name_of_a_box_may_stand_for_something_else() {
        macro_rules! wrap {
            ($name:ident) => {
                let $name = Some($name);
            };
        }
        let value = unsafe { Box::from_raw(raw(7)) };
        wrap!(value);
        assert_eq!(value.as_deref(), Some(&7));
        drop(value);
        let ref value = unsafe { Box::from_raw(raw(8)) };
        drop(value);
        assert_eq!(**value, 8);
    }

    #[racewatch::test]
    fn a_large_value_is_not_copied_all_over_the_stack() {
        const SIZE: usize = 1 << 20;
        let builder = thread::Builder::new().stack_size(7 * SIZE / 2);
        let thread = builder.spawn(|| {
            let bytes = Box::into_raw(Box::new([7u8; SIZE]));
            unsafe { Box::from_raw(bytes)[SIZE - 1] }
        });
        assert_eq!(thread.unwrap().join().unwrap(), 7);
    }

    #[racewatch::test]
    fn a_destructor_that_frees_the_next_node_can_recurse_deeply() {
        const LENGTH: usize = 4000;
        struct Node<'a>(*mut Node<'a>, &'a mut bool);
        impl Drop for Node<'_> {
            fn drop(&mut self) {
                *self.1 = true;
                if !self.0.is_null() {
                    drop(unsafe { Box::from_raw(self.0) });
                }
            }
        }
        let builder = thread::Builder::new().stack_size(LENGTH * 900);
        let thread = builder.spawn(|| {
            let mut are_dropped = [false; LENGTH];
            let link = |next, is_dropped| raw(Node(next, is_dropped));
            let head = are_dropped.iter_mut().fold(ptr::null_mut(), link);
            drop(unsafe { Box::from_raw(head) });
            are_dropped == [true; LENGTH]
        });
        assert!(thread.unwrap().join().unwrap());
    }
}
