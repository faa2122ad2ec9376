//! The pages in which several threads have histories of their own.

use super::{Page, SHARED};
use crate::execution::bias::VARIABLES;
use crate::execution::{Current, Spin};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, SeqCst};

/// The pages that are shared for as long as an execution has a thread. It does not move meanwhile.
#[derive(Default)]
pub(crate) struct SharedPages(Spin<Vec<Page>>);

impl SharedPages {
    #[inline(always)]
    pub(super) fn state(&self) -> usize {
        self as *const Self as usize | SHARED
    }

    /// Shares `page` if it is free.
    #[cold]
    #[inline(never)]
    pub(super) fn claim(&self, page: Page) {
        if page.claim(self.state()) {
            self.0.lock().push(page);
        }
    }

    /// Shares a page whose state is the caller's to change.
    pub(super) fn take_over(&self, page: Page) {
        page.state().store(self.state(), SeqCst);
        self.0.lock().push(page);
    }
}

impl Drop for SharedPages {
    fn drop(&mut self) {
        self.0.lock().drain(..).for_each(Page::free);
    }
}

impl Current {
    /// As [`enter_biased`](Self::enter_biased), for the `lock` of the history at `address`.
    #[inline(always)]
    pub fn enter_shared(&mut self, address: usize, lock: &AtomicU64) -> Option<&'static AtomicU64> {
        let is_shared = self.is_biased::<VARIABLES>()
            && Page::of(address).state().load(Acquire) == self.execution.shared_pages.state();
        is_shared.then(|| self.enter_biased::<VARIABLES>(lock))?
    }
}
