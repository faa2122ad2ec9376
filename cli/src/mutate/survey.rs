//! The baseline: each test, unchanged, with the sites that it reaches.

use super::child::{self, End, Errors};
use super::suite::{Suite, Test};
use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use racewatch::mutation::{Fact, Mutant, Position, Record, SURVEY, VERSION};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

/// What the baseline saw where one mutant would apply.
#[derive(Default)]
pub struct Site<'a> {
    /// The tests that reach it, quickest first, each with its time.
    pub tests: Vec<(&'a Test, Duration)>,
    pub facts: BTreeSet<Fact>,
    /// The sites of the locks that [`Fact::AlsoHeld`] speaks of.
    pub also_held: BTreeSet<Position>,
}

/// The mutants of the workspace's own code, in the order of its lines.
pub fn take<'a>(suite: &'a Suite, progress: &ProgressBar) -> Result<BTreeMap<Mutant, Site<'a>>> {
    let runs = suite.tests.par_iter().with_max_len(1).map(|test| {
        let run = survey(test).map(|(time, records)| (test, time, records));
        progress.inc(1);
        run
    });
    let mut runs: Vec<_> = runs.collect::<Result<_>>()?;
    runs.sort_by_key(|&(_, time, _)| time);
    let mut sites = BTreeMap::<Mutant, Site<'a>>::new();
    for (test, time, records) in runs {
        // Cargo gives the compiler relative paths for the workspace's packages only.
        let is_ours = |it: &Record| it.mutant.position.file.is_relative();
        for record in records.into_iter().filter(is_ours) {
            let site = sites.entry(record.mutant).or_default();
            if site.tests.last().is_none_or(|it| !std::ptr::eq(it.0, test)) {
                site.tests.push((test, time));
            }
            site.facts.insert(record.fact);
            site.also_held.extend(record.other);
        }
    }
    // Other facts may be about a site that the operator would leave as it is.
    sites.retain(|_, site| site.facts.contains(&Fact::Reached));
    Ok(sites)
}

fn survey(test: &Test) -> Result<(Duration, Vec<Record>)> {
    let (file, mut command) = (tempfile::NamedTempFile::new()?, test.command());
    command.env(SURVEY, file.path());
    let ran = child::run(command, Errors::Kept, Duration::MAX)?;
    let (name, time) = (&test.name, ran.time);
    ensure!(
        ran.end == End::Passed,
        "`{name}` fails with no mutant:\n{}",
        ran.output()?
    );
    let text = std::fs::read_to_string(file.path())?;
    let records = text.lines().map(|line| {
        record(line).with_context(|| {
            format!(
                "{line:?} is not a survey record of version {VERSION}; use the same versions of \
                 racewatch and cargo-racewatch"
            )
        })
    });
    Ok((time, records.collect::<Result<_>>()?))
}

fn record(line: &str) -> Option<Record> {
    let fields: (u64, String, usize, Option<String>) = serde_json::from_str(line).ok()?;
    let (VERSION, mutant, fact, other) = fields else {
        return None;
    };
    Some(Record {
        mutant: mutant.parse().ok()?,
        fact: *Fact::ALL.get(fact)?,
        other: other.map(|it| it.parse()).transpose().ok()?,
    })
}
