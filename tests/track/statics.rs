//! `static mut`.

#[racewatch::track]
mod tracked {
    use crate::twins::{no_race, race};
    use std::ptr::addr_of_mut;

    #[test]
    fn is_named_in_the_report() {
        static mut HITS: u32 = 0;
        static mut MISSES: u32 = 0;
        assert_eq!(
            race(|| (), |_| unsafe { HITS += 1 }, |_| unsafe { HITS }),
            "HITS"
        );
        no_race(|| (), |_| unsafe { HITS }, |_| unsafe { HITS == 1 });
        no_race(|| (), |_| unsafe { HITS = 1 }, |_| unsafe { MISSES = 1 });
    }

    #[test]
    fn other_statics_and_fields_are_named_too() {
        use racewatch::Shared;
        struct Racy(std::cell::UnsafeCell<u8>);
        unsafe impl Sync for Racy {}
        impl Racy {
            fn get(&self) -> *mut u8 {
                self.0.get()
            }
        }
        struct Score {
            best: Shared<u8>,
        }
        static WRAPPED: Racy = Racy(std::cell::UnsafeCell::new(0));
        static SAFE: Shared<u8> = Shared::new(0);
        assert_eq!(
            race(
                || (),
                |_| unsafe { *WRAPPED.get() = 1 },
                |_| unsafe { *WRAPPED.get() }
            ),
            "WRAPPED"
        );
        assert_eq!(race(|| (), |_| SAFE.set(1), |_| SAFE.get()), "SAFE");
        assert_eq!(
            race(
                || Score {
                    best: Shared::new(0)
                },
                |it| it.best.set(1),
                |it| it.best.get()
            ),
            "Score.best"
        );
    }

    mod racy {
        pub static mut TWIN: u8 = 0;

        pub fn bump() {
            unsafe { TWIN += 1 }
        }
    }

    mod safe {
        pub const TWIN: u8 = 0;
    }

    #[test]
    fn neighbours_keep_their_names() {
        static mut FIRST: u8 = 1;
        static mut SECOND: u8 = 1;
        static mut THIRD: u8 = 1;
        let writes: [(&str, fn(&())); 3] = [
            ("FIRST", |_| unsafe { FIRST = 2 }),
            ("SECOND", |_| unsafe { SECOND = 2 }),
            ("THIRD", |_| unsafe { THIRD = 2 }),
        ];
        for (name, write) in writes.into_iter().cycle().take(6) {
            assert_eq!(race(|| (), write, write), name);
        }
    }

    #[test]
    fn others_of_the_same_name_do_not_hide_it() {
        use racy::TWIN as RENAMED;
        assert_eq!(race(|| (), |_| racy::bump(), |_| racy::bump()), "TWIN");
        race(
            || (),
            |_| unsafe { racy::TWIN = safe::TWIN },
            |_| unsafe { RENAMED },
        );
        static mut TWIN: u8 = 0;
        race(|| (), |_| unsafe { TWIN = 1 }, |_| unsafe { TWIN });
        let shadowed = || {
            const TWIN: u8 = 1;
            unsafe { racy::TWIN + TWIN }
        };
        no_race(|| (), |_| unsafe { TWIN = 1 }, |_| shadowed());
    }

    #[test]
    fn through_a_pointer() {
        static mut LEVEL: u64 = 0;
        fn level() -> *mut u64 {
            &raw mut LEVEL
        }
        assert_eq!(
            race(|| (), |_| unsafe { *level() = 1 }, |_| unsafe { *level() }),
            "LEVEL"
        );
        race(
            || (),
            |_| unsafe { addr_of_mut!(LEVEL).write(1) },
            |_| unsafe { LEVEL },
        );
        no_race(|| (), |_| level(), |_| unsafe { LEVEL = 1 });
    }

    #[test]
    fn fields_and_elements() {
        static mut TABLE: ([u16; 4], bool) = ([0; 4], false);
        let name = race(
            || (),
            |_| unsafe { TABLE.0[1] = 1 },
            |_| unsafe { TABLE.0[1] },
        );
        assert_eq!(name, "TABLE.0[_]");
        no_race(
            || (),
            |_| unsafe { TABLE.0[1] = 1 },
            |_| unsafe { TABLE.0[2] = 1 },
        );
        no_race(
            || (),
            |_| unsafe { TABLE.0[1] = 1 },
            |_| unsafe { TABLE.1 = true },
        );
    }

    #[test]
    #[allow(static_mut_refs)]
    fn methods_and_borrows() {
        static mut LOG: Vec<u8> = Vec::new();
        race(|| (), |_| unsafe { LOG.push(1) }, |_| unsafe { LOG.len() });
        race(
            || (),
            |_| unsafe { std::mem::take(&mut LOG) },
            |_| unsafe { format!("{:?}", LOG) },
        );
        race(
            || (),
            |_| unsafe { LOG.clear() },
            |_| unsafe { format!("{LOG:?}") },
        );
        no_race(
            || (),
            |_| unsafe { LOG.clone() },
            |_| unsafe { LOG.is_empty() },
        );
    }

    #[test]
    fn a_static_that_holds_a_pointer() {
        static mut INSTANCE: *mut u8 = std::ptr::null_mut();
        let reset = || unsafe { INSTANCE = Box::into_raw(Box::new(0)) };
        race(reset, |_| reset(), |_| unsafe { INSTANCE.is_null() });
        race(
            reset,
            |_| unsafe { *INSTANCE = 1 },
            |_| unsafe { INSTANCE.read() },
        );
        no_race(
            reset,
            |_| unsafe { *INSTANCE = 1 },
            |_| unsafe { INSTANCE.is_null() },
        );
    }
}
