//! The runtime's half of `cargo racewatch mutate`. It is not part of the API.
//!
//! A *mutant* is one site whose edges the detector ignores, while the operation still happens. A
//! *survey* of an unchanged run lists the mutants, with the facts that would explain a miss.

mod fact;
mod mutant;
mod position;
mod survey;

pub use crate::report::inert;
pub use fact::{Fact, Record, VERSION};
pub use mutant::{Mutant, Operator};
pub use position::Position;

use crate::env::setting;
use crate::execution::{Watcher, quit};
use once_cell::race::OnceBox;
use std::sync::Arc;
use survey::{Journal, Survey};

/// The variable that names the mutant to apply.
pub const MUTANT: &str = "RACEWATCH_MUTANT";
/// The variable that names the file to which a survey adds its records.
pub const SURVEY: &str = "RACEWATCH_SURVEY";

enum Mode {
    Off,
    Mutant(Arc<Mutant>),
    Survey(Journal),
}

impl Mode {
    fn from_env() -> Self {
        if let Some(name) = setting(MUTANT) {
            let mutant = name.to_string_lossy().parse();
            let mutant = mutant.unwrap_or_else(|error| quit(&format_args!("{MUTANT}: {error}")));
            Self::Mutant(Arc::new(mutant))
        } else {
            setting(SURVEY).map_or(Self::Off, |path| Self::Survey(Journal::new(path.into())))
        }
    }
}

/// The watcher that the environment asks of every execution, if it does.
pub(crate) fn watcher() -> Option<Arc<dyn Watcher>> {
    static MODE: OnceBox<Mode> = OnceBox::new();
    match MODE.get_or_init(|| Box::new(Mode::from_env())) {
        Mode::Off => None,
        Mode::Mutant(mutant) => Some(mutant.clone()),
        Mode::Survey(journal) => Some(Arc::new(Survey::new(journal))),
    }
}
