//! Where a variable's life starts and ends.

use super::claims::{Claim, Tenure};
use super::granules::{self, Piece};
use super::range::{GRANULE, Range};
use super::sorts::Sort;
use super::states::{FREED, UNUSED, WHOLE};
use super::verdict::Deed;
use super::{access, quick, recent, states};
use crate::execution::Current;
use crate::follow::at::At;
use crate::order::AccessKind::Write;
use crate::order::Epoch;
use crate::shadow::{Access, Word};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Leaves `range` with no claim but one of `sort`, and its granules in the `state` with the write
/// `word`, if it is small and holds no cell. Says whether it did.
#[inline(always)]
fn restart_small(range: Range, sort: Option<u8>, state: u8, word: Word) -> bool {
    let is_simple = range.is_small() && Claim::replace_small(range, sort);
    if is_simple {
        granules::reset_small(range, state, word);
        recent::forget();
    }
    is_simple
}

/// Forgets all that is known about `range`, whose block goes into quarantine.
#[inline(always)]
pub(super) fn end(range: Range) {
    if !restart_small(range, None, FREED, Word::NONE) {
        Claim::dissolve_in(range);
        granules::mark_freed(range);
        recent::forget();
    }
}

/// Forgets all that is known about `range`.
pub(crate) fn erase(range: Range) {
    Claim::dissolve_in(range);
    granules::forget(range);
    recent::forget();
}

/// As [`erase`], but the cells in `range` are alive. Calls `between` with each range between them.
fn erase_around_cells(range: Range, between: &dyn Fn(Range)) {
    let mut rest = range;
    let mut unseen = range;
    while let Some(claim) = Claim::first_in(unseen) {
        unseen.start = claim.range.start + GRANULE;
        if claim.tenure == Tenure::Cell && range.contains(claim.range) {
            let gap = Range {
                end: claim.range.start,
                ..rest
            };
            granules::forget(gap);
            between(gap);
            (rest.start, unseen.start) = (claim.range.end, claim.range.end);
        } else {
            claim.dissolve();
        }
    }
    granules::forget(rest);
    between(rest);
    recent::forget();
}

/// Starts the life of `claim`.
fn begin(claim: Claim) {
    begin_within(claim, claim.range);
}

/// Starts the life of `claim`, whose variable is `range`.
pub(super) fn begin_within(claim: Claim, range: Range) {
    if !range.is_empty() {
        erase_around_cells(range, &|gap| claim.reach(gap));
        claim.record();
    }
}

/// `range` is a new variable, or has a new owner.
pub(crate) fn renew(range: Range, at: &'static At) {
    let thread = &mut Current::get();
    // So that no other thread takes the slot with a time that is not above this.
    thread.own().clock.mark_used();
    begin(Claim {
        range,
        tenure: Tenure::Borrowed,
        token: thread.epoch_bits(),
        at,
    });
}

/// What a raw pointer is made from.
#[derive(Clone, Copy)]
pub enum Lender {
    /// A shared reference.
    Shared,
    /// A mutable reference.
    Exclusive,
    /// The same, to what lies at this address in a variable that was renewed where it was declared.
    Variable(*const ()),
}

impl Lender {
    /// Whether the memory is the same as when it was claimed in the epoch `made`. After any other
    /// claim, another thread may have been given the memory and have freed it.
    fn goes_back_to(self, made: Epoch, thread: &mut Current) -> bool {
        let now = thread.epoch();
        let since = match self {
            Self::Shared => return true,
            Self::Exclusive => None,
            Self::Variable(address) => {
                Claim::covering(address.addr()).filter(|it| it.tenure == Tenure::Borrowed)
            }
        };
        let since = since.map_or(now, |claim| Word::from_bits(claim.token).epoch());
        made.slot == now.slot && since.slot == now.slot && made.time >= since.time
    }
}

/// A raw pointer is made into `range`.
pub(crate) fn borrow(range: Range, lender: Lender, at: &'static At) {
    if range.is_empty() || states::is_freed(range.start) {
        return;
    }
    let thread = &mut Current::get();
    let mut is_same = |claim: Claim| {
        let made = Word::from_bits(claim.token);
        match claim.tenure {
            Tenure::Lent => true,
            _ if !claim.range.contains(range) => false,
            Tenure::Static | Tenure::Manual | Tenure::Cell => true,
            Tenure::Borrowed => thread.covers(made) && lender.goes_back_to(made.epoch(), thread),
            Tenure::Held => false,
        }
    };
    match Claim::covering(range.start) {
        Some(claim) if is_same(claim) => lend(claim, range),
        _ => renew(range, at),
    }
}

/// Gives `range`, which starts in `outer`, a claim of its own but leaves its history. It may be the
/// value of a cell or a lock, which a shared borrow of `outer` does not read.
fn lend(outer: Claim, range: Range) {
    let is_value_of_cell =
        outer.tenure == Tenure::Cell && range.start < outer.range.start + 2 * GRANULE;
    let is_new = range.start >= outer.range.start + GRANULE || range.end > outer.range.end;
    if is_new
        && !is_value_of_cell
        && Claim::starting_at(range.start).is_none_or(|it| it.tenure == Tenure::Lent)
    {
        let tenure = if outer.tenure == Tenure::Borrowed {
            outer.tenure
        } else {
            Tenure::Lent
        };
        let claim = Claim {
            range,
            tenure,
            ..outer.identified()
        };
        claim.reach(range);
        claim.record();
    }
}

/// `range` is a static.
pub(crate) fn settle_static(range: Range, at: &'static At) {
    if !is_settled_static(range) && !range.is_empty() {
        let claim = Claim {
            range,
            tenure: Tenure::Static,
            token: range.start as u64,
            at,
        };
        claim.reach(range);
        claim.record();
    }
}

/// Whether [`settle_static`] has nothing left to do. Small statics share a granule and its claim.
pub(crate) fn is_settled_static(range: Range) -> bool {
    matches!(Claim::starting_at(range.start),
        Some(Claim { tenure: Tenure::Static, range: known, .. }) if known.end >= range.end)
}

/// `buffer` is owned by the `Box` or `Vec` at `owner`.
pub(crate) fn hold(buffer: Range, owner: Range, at: &'static At) {
    if !recent::has_held(buffer, owner.start) {
        hold_slow(buffer, owner, at);
        recent::note_held(buffer, owner.start);
    }
}

fn hold_slow(buffer: Range, owner: Range, at: &'static At) {
    static HOLDING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let Some(around) = Claim::covering(owner.start) else {
        return borrow(buffer, Lender::Shared, at);
    };
    // Tokens and addresses both come close together, so they must be mixed well.
    let token = FxBuildHasher.hash_one((around.identified().token, owner.start));
    let is_held = || held(buffer).is_some_and(|claim| claim.token == token);
    if !is_held() {
        let _one_at_a_time = HOLDING.lock();
        if !is_held() {
            begin(Claim {
                range: buffer,
                tenure: Tenure::Held,
                token,
                at,
            });
            // Reads of the whole buffer were kept in the owner's last word so far.
            let last = Piece::at(owner.end - 1);
            if let Some(history) = last
                .shadows(last.loose_state())
                .first()
                .filter(|_| owner.len() > GRANULE)
            {
                granules::fill(buffer, history);
            }
        }
    }
}

fn held(buffer: Range) -> Option<Claim> {
    Claim::starting_at(buffer.start)
        .filter(|it| it.tenure == Tenure::Held && it.range.contains(buffer))
}

/// Whether elements of `buffer` may have been accessed one by one, through its owner.
pub(crate) fn is_held(buffer: Range) -> bool {
    held(buffer).is_some()
}

/// The program takes charge of `range`. If it `has_value`, that is a write.
#[inline]
pub(crate) fn allocate(range: Range, has_value: bool, at: &'static At) {
    if range.is_empty() {
        return;
    }
    let (state, word) = match has_value {
        true => (WHOLE, Current::get().word(at.site)),
        false => (UNUSED, Word::NONE),
    };
    let len = range.end - (range.start & !(GRANULE - 1));
    let sort = Sort { at, len }.number();
    if !(sort.is_some() && restart_small(range, sort, state, word)) {
        allocate_slow(Claim::manual(range, at), sort, word);
    }
}

/// A value, which the `word` has written, may hold cells.
#[inline(never)]
fn allocate_slow(claim: Claim, sort: Option<u8>, word: Word) {
    let range = claim.range;
    if word.is_none() {
        erase(range);
        claim.reach(range);
    } else if range.start & (GRANULE - 1) == 0 && Claim::first_in(range).is_none() {
        granules::start_with(range, word);
        recent::forget();
        claim.reach(range);
    } else {
        erase_around_cells(range, &|gap| claim.reach(gap));
        let pieces = range.pieces(GRANULE);
        pieces.for_each(|piece| Piece::of(piece).start_with(word));
    }
    claim.record_as(sort);
}

/// Checks the write that a free of `range` is.
#[inline(always)]
pub(crate) fn check_free(range: Range, at: &'static At) {
    if !quick::is_repeat(range, Write) && !quick::passes(range.start, range.len(), Write, at.site) {
        access::run(Deed {
            access: Access::new(Write, at.site, &at.label),
            range,
            frees: true,
        });
    }
}

/// Where the program took charge of the memory that starts at `address`.
#[inline]
pub(crate) fn allocation(address: usize) -> Option<&'static At> {
    match Claim::starting_at(address) {
        Some(Claim {
            tenure: Tenure::Manual,
            at,
            ..
        }) => Some(at),
        _ => None,
    }
}

/// `range` has an owner again, which will free it unseen.
pub(crate) fn disown(range: Range) {
    if !restart_small(range, None, UNUSED, Word::NONE) {
        erase_around_cells(range, &|_| ());
    }
}

/// As [`disown`], for the memory that starts at `address`.
pub(crate) fn give_back(address: usize) {
    if let Some(claim) = Claim::starting_at(address).filter(|claim| claim.tenure != Tenure::Cell) {
        disown(claim.range);
    }
}
