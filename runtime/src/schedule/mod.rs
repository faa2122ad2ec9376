//! Who runs when: blocking, deadlocks, seeded schedules, and `effect` with `info`.
//!
//! | Part of seeded schedules | Modules |
//! | --- | --- |
//! | A run, and what it learns | `explorer`, `planner`, `plan`, `atlas`, `conflicts`, `quota` |
//! | One execution's turns | `turns`, `table`, `member`, `gate`, `time`, `closing`, `trail` |
//! | Who goes next | `chooser`, `strategy`, `windows`, `weight`, `streak`, `pass` |
//! | What is out of sight | `watchdog`, `bystander`, `idle`, `strangers`, `probe` |

mod atlas;
mod block;
mod bystander;
mod chooser;
mod closing;
mod conflicts;
mod deadlock;
mod effect;
mod explorer;
mod gate;
mod idle;
mod member;
mod numbering;
mod pass;
mod plan;
mod planner;
mod probe;
mod progress;
mod quota;
mod strangers;
mod strategy;
mod streak;
mod table;
mod time;
mod trail;
mod turns;
mod watchdog;
mod weight;
mod windows;

pub(crate) use block::{Interrupted, Target, Wait, Waiters, Woken};
pub(crate) use bystander::{Bystander, Pause};
pub(crate) use effect::Stage;
pub use effect::{effect, info};
pub(crate) use explorer::{Explorer, Limits};
pub(crate) use gate::Gate;
pub(crate) use pass::Pass;
pub(crate) use plan::Plan;
pub(crate) use quota::Quota;
pub(crate) use strangers::Acquaintance;
