//! `cargo racewatch mutate`: which locks and orderings no test would miss.
//!
//! [`suite`] builds the tests and lists them, [`survey`] runs each unchanged to find the sites that
//! it reaches, [`verdict`] judges one mutant, and [`report`] prints. [`child`] runs the processes.

mod child;
mod report;
mod selection;
mod shard;
mod suite;
mod survey;
mod verdict;

pub use suite::{DESCRIBE, describe};

use anyhow::Result;
use child::Interrupted;
use racewatch::mutation::Operator;
use rayon::prelude::*;
use report::{Format, Report};
use selection::Selection;
use shard::Shard;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use suite::Suite;

/// The status with which shells report Ctrl-C.
const INTERRUPTED: u8 = 130;

/// The command line.
#[derive(clap::Args)]
#[command(after_help = "\
Operators:
  halflock  a lock that is taken while another is held does nothing
  nolock    a lock does nothing
  relax     an atomic operation's orderings become Relaxed
  nofence   a fence is dropped

Exits with 0 if no mutant is missed, 1 if one is, and 2 if the tests cannot be built, fail, or are none.")]
pub struct Args {
    /// Use only the tests whose names contain this
    #[arg(value_name = "TESTNAME")]
    filter: Option<String>,
    /// Apply only this operator; may be repeated
    #[arg(long = "operator", value_name = "NAME")]
    operators: Vec<Operator>,
    /// How many tests run at once [default: the number of processors]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Judge only the K-th of N disjoint parts of the mutants, counting from 1
    #[arg(long, value_name = "K/N", default_value = "1/1")]
    shard: Shard,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    selection: Selection,
}

/// Judges the mutants, and returns the verdict as an exit status.
pub fn run(args: &Args) -> Result<ExitCode> {
    child::catch_interrupts()?;
    let jobs = args.jobs.map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build()?;
    let report = Report::new(args);
    let status = match pool.install(|| score(args, &report)) {
        Ok(()) => u8::from(report.has_missed()),
        Err(error) if error.is::<Interrupted>() => return Ok(INTERRUPTED.into()),
        Err(error) => {
            report.absent(&error);
            2
        }
    };
    report.finish()?;
    Ok(status.into())
}

fn score(args: &Args, report: &Report<'_>) -> Result<()> {
    let suite = Suite::build(&args.selection, args.filter.as_deref())?;
    let sites = survey::take(&suite, &report.stage("baseline", suite.tests.len()))?;
    for operator in args.operators() {
        let has_site = sites.keys().any(|mutant| mutant.operator == operator);
        if !has_site && args.shard.holds(operator.name()) {
            report.no_site(operator);
        }
    }
    let wanted = Vec::from_iter(sites.iter().filter(|(mutant, _)| {
        args.operators().any(|it| it == mutant.operator) && args.shard.holds(&mutant.to_string())
    }));
    let progress = report.stage("mutants", wanted.len());
    let queue = wanted.iter().enumerate().par_bridge();
    queue.try_for_each(|(index, (mutant, site))| {
        let verdict = verdict::judge(mutant, site)?;
        report.judged(index, &suite.root, mutant, site, &verdict);
        progress.inc(1);
        Ok(())
    })
}

impl Args {
    fn operators(&self) -> impl Iterator<Item = Operator> {
        let is_wanted = |it: &Operator| self.operators.is_empty() || self.operators.contains(it);
        Operator::ALL.into_iter().filter(is_wanted)
    }
}
