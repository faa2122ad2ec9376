//! How an access, which takes no page's lock, notices that a granule has changed under it.

use super::levels;
use super::range::Range;
use super::states::{Page, TAIL, WHOLE, lock_page, state_of};
use crate::shadow::Shadow;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, SeqCst};

/// What an access has seen of a granule, before it went to its histories.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    pub state: u8,
    unions: u64,
    page: &'static Page,
    granule: &'static AtomicU8,
}

impl Sighting {
    /// Looks at the granule of `address`, which lies in `page`.
    #[inline(always)]
    pub fn of(page: &'static Page, address: usize) -> Self {
        let (unions, granule) = (page.unions.load(Acquire), page.state(address));
        Self {
            state: granule.load(Acquire),
            unions,
            page,
            granule,
        }
    }

    #[inline(always)]
    pub fn is_current(&self) -> bool {
        self.granule.load(SeqCst) == self.state && self.page.unions.load(SeqCst) == self.unions
    }

    /// Whether it still holds, after an access to histories of `address` at `level`. If not, the
    /// granule's histories may lack that access.
    #[inline(always)]
    pub fn holds(&self, level: usize, address: usize) -> bool {
        let holds = self.is_current();
        if !holds {
            abandon(level, address);
        }
        holds
    }
}

/// Empties the histories at `level` of the granule of `address`, unless that is its level.
#[cold]
pub(super) fn abandon(level: usize, address: usize) {
    let _page = lock_page(address);
    let state = match state_of(address).load(Acquire) {
        TAIL.. => WHOLE,
        state => state,
    };
    if usize::from(state) != level + 1 {
        for shadow in levels::shadows(level, Range::granule(address)) {
            shadow.set(Shadow::new());
        }
    }
}
