//! Decides whether a conflict at an address is one on a variable, and reports it.

use super::claims::{Claim, Tenure};
use super::granules::Piece;
use super::quarantine::Block;
use super::range::Range;
use crate::execution::{Current, Label};
use crate::follow::at::warn_once;
use crate::order::AccessKind::{Read, Write};
use crate::report::{Kind, Note};
use crate::shadow::{Access, Shadow, Word};

/// An access, which may be the write that frees the memory.
#[derive(Clone, Copy)]
pub(super) struct Deed<'a> {
    pub access: Access<'a>,
    pub range: Range,
    pub frees: bool,
}

impl Deed<'_> {
    fn action(self) -> &'static str {
        if self.frees {
            "free"
        } else {
            self.access.kind.name()
        }
    }

    /// What to call the variable of `claim`. A cell's or a static's name beats a pointer's.
    fn label(self, claim: Claim) -> Label {
        let (own, claimed) = (self.access.label.name, claim.at.label.name);
        let is_part = own
            .zip(claimed)
            .is_some_and(|(own, claimed)| own.starts_with(claimed));
        let is_pointer = own.is_none_or(|own| {
            own.ends_with("()") || !own.contains(|it: char| it == '.' || it.is_uppercase())
        });
        let name = match claim.tenure {
            Tenure::Static if !is_part && claim.token <= self.range.start as u64 => claimed.or(own),
            Tenure::Cell if is_pointer => claimed.or(own),
            _ => own.or(claimed),
        };
        Label {
            name,
            ..*self.access.label
        }
    }
}

/// Whether the variable of `claim` is surely the one that `thread` has a pointer to.
fn vouches(thread: &mut Current, claim: &Claim) -> bool {
    let made = Word::from_bits(claim.token);
    claim.tenure != Tenure::Borrowed || thread.covers(made) || thread.has_heard_of(made)
}

fn has_reads(address: usize) -> bool {
    let granule = Piece::at(address);
    let mut accesses = granule
        .shadows(granule.loose_state())
        .iter()
        .flat_map(|it| it.latest(Write));
    accesses.any(|it| it.kind == Read)
}

/// Deals with an access that `shadow`, the history at `address`, has refused. Returns whether
/// anything was said about it.
#[cold]
pub(super) fn race(thread: &mut Current, shadow: &Shadow, address: usize, deed: Deed<'_>) -> bool {
    let (claim, mut conflicts) = (
        Claim::covering(address),
        shadow.conflicts(thread, deed.access.kind),
    );
    let is_from_reference = |it: &Claim| matches!(it.tenure, Tenure::Lent | Tenure::Borrowed);
    if let Some(inner) = claim.filter(|it| is_from_reference(it) && it.outer().is_some()) {
        // A shared borrow from further out skips the value of a cell or a lock, which this may be.
        let is_outer = deed.access.kind == Read && deed.range.start < inner.range.start;
        let was_outer = has_reads(inner.range.start - 1);
        conflicts.retain(|earlier| !(is_outer || (was_outer && earlier.kind == Read)));
    }
    if conflicts.is_empty() {
        return false;
    }
    let Some(claim) = claim.filter(|claim| vouches(thread, claim)) else {
        warn_once(
            deed.access.site,
            "racewatch cannot tell whether this access races or its memory has been reused, \
             because it did not see the pointer being made; put `#[racewatch::track]` on the code \
             that makes it, and make it with a cast or `&raw`",
        );
        return true;
    };
    let access = Access {
        label: &deed.label(claim),
        ..deed.access
    };
    for &earlier in &conflicts {
        let describe = |thread: &mut Current| {
            let mut finding = thread.race_finding(access, earlier);
            finding.places[0] = thread.place_here(access.site, deed.action());
            finding
        };
        thread.report_conflict(Kind::DataRace, earlier.word, access.site, address, describe);
    }
    true
}

/// Reports an access to the freed memory at `address`. Returns false if it may have been reused.
#[cold]
pub(super) fn use_after_free(thread: &mut Current, address: usize, deed: Deed<'_>) -> bool {
    let Some(block) = Block::covering(address).filter(|it| thread.shares_execution_with(it.free))
    else {
        return false;
    };
    let (free, site) = (block.free, deed.access.site);
    let allocated_as = block.allocation.and_then(|at| at.label.name);
    let label = Label {
        name: deed.access.label.name.or(allocated_as),
        ..*deed.access.label
    };
    let describe = |thread: &mut Current| {
        let mut finding = thread.unordered(site, deed.action(), free, "free");
        if thread.covers(free) {
            finding.notes = vec![Note::fact("the free happens before this")];
        }
        let allocation = block.allocation.map(|at| {
            Note::fact("the memory has not been allocated again").at(at.site, "allocated here")
        });
        finding.notes.extend(allocation);
        finding.headline = match deed.frees {
            true => format!("second free of {}", label.phrase()),
            false => format!("use after free: {} of {}", deed.action(), label.phrase()),
        };
        finding.variable = Some(label.text());
        finding
    };
    thread.report_conflict(Kind::UseAfterFree, free, site, address, describe);
    true
}
