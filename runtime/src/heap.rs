//! Manually managed memory that is safe to misuse.

use crate::execution::{Class, Current, Label, Op};
use crate::order::AccessKind::{self, Read, Write};
use crate::report::{Kind, Note, Role};
use crate::shadow::{Access, Borrowed, Shadow, Value, Word};
use crate::shared::accessors;
use std::fmt;
use std::panic::{Location, RefUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// A handle, like a raw pointer, of a value that the program frees by hand.
///
/// An access after [`free`](Self::free), a second `free`, or a `free` that is unordered with an
/// access is a `use-after-free` finding. Handles order nothing. The value is really dropped with
/// the last of them, so that a thread which must go on after a finding still has one to use.
///
/// ```
/// use racewatch::{Checker, Heap, Kind};
///
/// let outcome = Checker::new().run(|| {
///     let buffer = Heap::new([0u8; 16]);
///     let stale = buffer.clone();
///     buffer.free();
///     stale.get();
/// });
/// assert_eq!(outcome.findings()[0].kind(), Kind::UseAfterFree);
/// ```
pub struct Heap<T>(Arc<Block<T>>);

struct Block<T> {
    life: Life,
    value: Value<T>,
}

struct Life {
    borrowed: Borrowed,
    allocated: Word,
    /// The word of the first `free`. It is set under the exclusive borrow, or after a write in
    /// the same epoch.
    freed: AtomicU64,
}

// SAFETY: `borrowed` gives `&mut T` to one thread, or `&T` to many.
unsafe impl<T: Send + Sync> Sync for Block<T> {}
impl<T> RefUnwindSafe for Block<T> {}

impl<T> Heap<T> {
    const LABEL: &'static Label = &Label::of::<Self>(Class::Shared);

    /// Allocates `value`. This is a write.
    #[track_caller]
    pub fn new(value: T) -> Self {
        let thread = &mut Current::enter(Op::Plain, std::ptr::null::<()>(), Location::caller());
        let (mut borrowed, allocated) = (Borrowed::new(), thread.word(Location::caller()));
        borrowed.shadow = Shadow::written(allocated);
        let life = Life {
            borrowed,
            allocated,
            freed: AtomicU64::new(0),
        };
        Self(Arc::new(Block {
            life,
            value: Value::new(value),
        }))
    }

    accessors!();

    /// Frees the value, for every handle. This is a write.
    #[track_caller]
    pub fn free(&self) {
        let (life, site) = (&self.0.life, Location::caller());
        // Whatever races with this races with the earlier write too, so there is nothing to check.
        if self.is_repeat(Write) {
            return life.freed.store(Current::get().word(site).bits(), Relaxed);
        }
        let access = Access::new(Write, site, Self::LABEL);
        let check = |thread: &mut Current| {
            let word = life.check(thread, access, true);
            if life.freed.load(Relaxed) == 0 {
                life.freed.store(word.bits(), Relaxed);
            }
        };
        self.enter(Write);
        life.borrowed.run(access, check, || ());
    }

    #[inline(always)]
    fn value(&self) -> &Value<T> {
        &self.0.value
    }

    #[inline(always)]
    fn is_repeat(&self, kind: AccessKind) -> bool {
        let life = &self.0.life;
        life.freed.load(Relaxed) == 0 && life.borrowed.is_repeat(kind)
    }

    #[inline(always)]
    #[track_caller]
    fn enter(&self, kind: AccessKind) {
        self.0.life.borrowed.enter(kind, Location::caller());
    }

    #[inline(always)]
    #[track_caller]
    fn pass(&self, kind: AccessKind) -> bool {
        let life = &self.0.life;
        life.freed.load(Relaxed) == 0 && life.borrowed.pass(kind, Location::caller())
    }

    #[inline]
    #[track_caller]
    fn access<R>(&self, kind: AccessKind, reads: bool, body: impl FnOnce(*mut T) -> R) -> R {
        let (life, site) = (&self.0.life, Location::caller());
        let access = Access {
            kind,
            reads,
            site,
            label: Self::LABEL,
        };
        let check = |thread: &mut Current| {
            if life.freed.load(Relaxed) != 0 {
                life.check(thread, access, false);
            } else if !life.borrowed.shadow.is_repeat(kind) {
                life.borrowed.shadow.access(thread, access);
            }
        };
        life.borrowed
            .run(access, check, || self.0.value.lend(kind.writes(), body))
    }
}

impl Life {
    /// Checks an access to a freed value or, if it `frees`, any free. Returns its word.
    fn check(&self, thread: &mut Current, access: Access<'_>, frees: bool) -> Word {
        let (shadow, word) = (&self.borrowed.shadow, thread.word(access.site));
        let freed = Word::from_bits(self.freed.load(Relaxed));
        let action = if frees { "free" } else { access.kind.name() };
        if !freed.is_none() {
            let headline = match frees {
                true => format!("second free of {}", access.label.phrase()),
                false => format!("use after free: {action} of {}", access.label.phrase()),
            };
            self.report(thread, access, (freed, "free"), (action, &headline));
        } else if !shadow.admit(thread, Write, word) {
            let headline = format!(
                "free of {} while another thread may still use it",
                access.label.phrase()
            );
            for earlier in shadow.conflicts(thread, Write) {
                self.report(
                    thread,
                    access,
                    (earlier.word, earlier.kind.name()),
                    (action, &headline),
                );
            }
        }
        word
    }

    fn report(
        &self,
        thread: &mut Current,
        access: Access<'_>,
        (earlier, was): (Word, &str),
        (action, headline): (&str, &str),
    ) {
        let describe = |thread: &mut Current| {
            let mut finding = thread.unordered(access.site, action, earlier, was);
            if thread.covers(earlier) {
                finding.notes = vec![Note::fact("the free happens before this")];
            }
            finding.headline = headline.to_owned();
            finding.variable = Some(access.label.text());
            let mut allocation = self.allocated.place("allocation");
            allocation.role = Role::Context;
            finding.places.push(allocation);
            finding
        };
        let address = self.borrowed.shadow.address();
        thread.report_conflict(Kind::UseAfterFree, earlier, access.site, address, describe);
    }
}

impl<T> Clone for Heap<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// Shows the address, as a pointer does; so this is no access.
impl<T> fmt::Debug for Heap<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Heap")
            .field(&self.0.value.address())
            .finish()
    }
}
