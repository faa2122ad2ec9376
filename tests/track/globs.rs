//! Allocations whose functions are imported by a glob.

#[racewatch::track]
mod tracked {
    use crate::twins::{assert_clean, in_turn, only};
    use racewatch::{Checker, Kind, Outcome};
    use std::alloc::*;

    fn write_to(second: usize) -> Outcome {
        Checker::new().run(|| unsafe {
            let layout = Layout::new::<[u8; 2]>();
            let block: *mut u8 = alloc_zeroed(layout);
            in_turn(|| *block = 1, || *block.add(second) = 2);
            dealloc(block, layout);
        })
    }

    #[test]
    fn accesses_to_the_block_are_judged() {
        assert_clean(write_to(1));
        only(&write_to(0), Kind::DataRace);
    }

    #[test]
    fn its_free_is_seen() {
        let outcome = Checker::new().run(|| unsafe {
            let block: *mut u8 = alloc(Layout::new::<u8>());
            dealloc(block, Layout::new::<u8>());
            *block = 1;
        });
        only(&outcome, Kind::UseAfterFree);
    }
}
