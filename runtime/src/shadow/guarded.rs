//! The history of the value in a lock.

use super::{Access, Shadow};
use crate::execution::{Current, Label, Op};
use crate::order::AccessKind;
use crate::report::Site;

/// The lock orders every access through its guards, so none can race unless a watcher mutes the
/// lock. The history is therefore kept only for watchers.
pub(crate) struct Guarded(Shadow);

impl Guarded {
    pub const fn new() -> Self {
        Self(Shadow::new())
    }

    /// An access by a thread that holds the lock.
    #[inline(always)]
    pub fn access(&self, kind: AccessKind, site: Site, label: &Label) {
        let mut thread = Current::enter(Op::Plain, self, site);
        thread.note_access();
        if thread.is_watched() {
            self.record(kind, site, label);
        }
    }

    /// As [`access`](Self::access), within an operation of a thread that is watched.
    #[cold]
    pub fn record(&self, kind: AccessKind, site: Site, label: &Label) {
        (self.0).access(&mut Current::get(), Access::new(kind, site, label));
    }
}
