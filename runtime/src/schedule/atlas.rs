//! The places in the code that a run's threads have come to, and what is known of each.

use super::numbering::{Numbering, mix};
use crate::execution::{Op, Step};
use crate::report::Site;

/// A thread's step, as a schedule knows it.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub op: Op,
    pub object: usize,
    pub site: Option<Site>,
    /// An index into [`Atlas::places`].
    pub place: usize,
    /// An index into [`Atlas::spots`].
    pub spot: usize,
    /// Names the thread's latest site.
    anchor: u64,
}

impl Move {
    /// Where a thread is before its first step.
    pub const START: Self = Self {
        op: Op::Plain,
        object: 0,
        site: None,
        place: 0,
        spot: 0,
        anchor: 0,
    };
}

/// One kind of step at one site.
#[derive(Default)]
pub(super) struct Place {
    /// Whether a step here has ever been in a conflict. Absent until one has had the chance.
    pub is_contested: Option<bool>,
    /// How often a thread has gone out of sight after it.
    pub absences: u32,
    /// What the current schedule's plan calls it, once it has been asked about.
    pub ordinal: Option<usize>,
}

/// One thread at one place.
#[derive(Default)]
pub(super) struct Spot {
    pub thread: u32,
    pub place: usize,
    /// How often it has come there in this execution, while another thread was alive.
    pub rounds: u32,
    /// The most in any earlier execution.
    pub most_rounds: u32,
    /// The latest other place before it at which the thread could have lost its turn.
    pub follows: usize,
}

/// The first entry of each list is that of [`Move::START`].
pub(super) struct Atlas {
    pub places: Vec<Place>,
    pub spots: Vec<Spot>,
    place_numbers: Numbering,
    spot_numbers: Numbering,
}

impl Default for Atlas {
    fn default() -> Self {
        Self {
            places: vec![Place::default()],
            spots: vec![Spot::default()],
            place_numbers: Numbering::default(),
            spot_numbers: Numbering::default(),
        }
    }
}

impl Atlas {
    /// The step that `thread` has come to after `last`. A destructor has no site, and is known by
    /// the step before it.
    pub fn locate(&mut self, thread: u32, last: &Move, &Step { op, object, site }: &Step) -> Move {
        let (anchor, has_site) = match site {
            Some(it) => {
                let (line, column) = (it.line() as u64, it.column() as u64);
                (line << 32 | column << 16 | it.file().len() as u64, 1)
            }
            None => (last.anchor, 0),
        };
        // One call may be several steps, such as a load and then a compare-and-swap.
        let kind = match op {
            Op::Load(_) | Op::Poll => 1,
            Op::Lock(_) => 2,
            Op::Unlock => 3,
            Op::Share => 4,
            _ => 0,
        };
        let key = anchor ^ kind << 61 ^ has_site << 60;
        let spot = 1 + self.spot_numbers.number(mix(mix(0, key), thread as u64));
        if spot == self.spots.len() {
            self.add_spot(thread, key);
        }
        Move {
            op,
            object,
            site,
            place: self.spots[spot].place,
            spot,
            anchor,
        }
    }

    #[cold]
    fn add_spot(&mut self, thread: u32, key: u64) {
        let place = 1 + self.place_numbers.number(key);
        if place == self.places.len() {
            self.places.push(Place::default());
        }
        self.spots.push(Spot {
            thread,
            place,
            ..Spot::default()
        });
    }

    #[inline(always)]
    pub fn is_contested(&self, place: usize) -> bool {
        matches!(self.places[place].is_contested, Some(true))
    }

    pub fn has_conflicts(&self) -> bool {
        (0..self.places.len()).any(|it| self.is_contested(it))
    }

    pub fn end_execution(&mut self) {
        for spot in &mut self.spots {
            if spot.rounds > spot.most_rounds {
                spot.most_rounds = spot.rounds;
            }
            spot.rounds = 0;
        }
    }
}
