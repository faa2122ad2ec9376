//! The numbered contexts: where an access was made, under which locks, and by which calls.

use super::slots;
use crate::report::{Place, Role, Site, Stack, ThreadInfo};
use crate::shadow::Word;
use parking_lot::RwLock;

#[derive(Clone)]
pub(super) struct Context {
    pub site: Site,
    pub locks: Vec<Site>,
    pub spawned_at: Option<Site>,
    pub stack: Option<Stack>,
}

static CONTEXTS: RwLock<Vec<Context>> = RwLock::new(Vec::new());

/// Numbers `context`, unless `limit` are numbered already.
pub(super) fn intern(context: Context, limit: usize) -> Option<u32> {
    let mut contexts = CONTEXTS.write();
    let number = contexts.len();
    (number < limit).then(|| {
        contexts.push(context);
        number as u32
    })
}

pub(super) fn look_up(number: u32) -> Context {
    CONTEXTS.read()[number as usize].clone()
}

impl Word {
    /// The line of this access.
    pub fn site(self) -> Site {
        CONTEXTS.read()[self.context() as usize].site
    }

    /// This access, for a report.
    pub fn place(self, action: impl Into<String>) -> Place {
        let context = look_up(self.context());
        let thread = match slots::identity(self.epoch()) {
            Some(identity) => identity.info(),
            None => ThreadInfo {
                name: "a thread that has ended".to_owned(),
                spawned_at: context.spawned_at,
            },
        };
        Place {
            role: Role::Fault,
            action: action.into(),
            site: context.site,
            thread: Some(thread),
            locks: context.locks,
            stack: context.stack,
        }
    }
}
