//! Random programs get the same verdict from racewatch as from a naive happens-before graph.
//!
//! `ORACLE_PROGRAMS` sets how many programs run, and `ORACLE_SEED` the first one's seed.

mod clocks;
mod generate;
mod graph;
mod model;
mod program;
mod propose;
mod run;

use program::{Effect, Op, Program};
use racewatch::{Kind, Outcome};
use run::{Cells, Progress};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// Executions that run side by side, as tests do.
const WORKERS: usize = 4;
/// Successive programs that use the same cells, as tests use a static.
const BATCH: u64 = 8;
/// A worker that is silent for this long has hung.
const PATIENCE: Duration = Duration::from_secs(120);

fn setting(name: &str, default: u64) -> u64 {
    let parse = |text: String| text.parse().unwrap_or_else(|why| panic!("{name}: {why}"));
    std::env::var(name).map_or(default, parse)
}

/// Says how the run differs from what the model expects, if it does.
fn compare(program: &Program, outcome: &Outcome, progress: &Progress) -> Result<(), String> {
    let require = |holds: bool, fault: &str| holds.then_some(()).ok_or(fault.to_owned());
    let stops = !program.keeps_going && !program.races.is_empty();
    let has_finished = !progress.is_abandoned && progress.step == program.steps.len();
    require(stops || has_finished, "the run should have got to its end")?;
    let Some(race) = program.races.first() else {
        return require(outcome.is_clean(), "there is no race");
    };
    let finding = outcome.findings().first().ok_or("a race was missed")?;
    if stops {
        require(progress.step >= race.step, "it stopped before the race")?;
        let is_late = race.can_unwind && progress.step > race.step;
        require(!is_late, "the racing access went ahead")?;
        require(outcome.findings().len() == 1, "there is one finding")?;
    }
    let kind = match race.is_use_after_free {
        true => Kind::UseAfterFree,
        false => Kind::DataRace,
    };
    require(finding.kind() == kind, "the kind is wrong")?;
    let mut cited = finding.locations();
    let (here, there) = (cited.next(), cited.next());
    require(here == progress.sites[race.step], "the line is wrong")?;
    let is_cited = |&step: &usize| progress.sites[step] == there;
    require(
        race.earlier.iter().any(is_cited),
        "the earlier line is wrong",
    )?;
    let is_counted = outcome.racy_variables() == program.races.len();
    require(is_counted, "the number of racy variables is wrong")
}

/// Returns how many of the programs race.
fn check_batch(seeds: Range<u64>) -> Result<u64, String> {
    let (cells, mut racy) = (Arc::new(Cells::default()), 0);
    for seed in seeds.clone() {
        let program = generate::program(seed);
        let (outcome, progress) = run::run(&program, &cells);
        compare(&program, &outcome, &progress).map_err(|fault| {
            let (first, count, step) = (seeds.start, seed - seeds.start + 1, progress.step);
            format!(
                "{program}\n\n{outcome}\n\nseed {seed}: {fault}; it ended at step {step}\n\
                 repeat with ORACLE_SEED={first} ORACLE_PROGRAMS={count}"
            )
        })?;
        racy += u64::from(!program.races.is_empty());
    }
    Ok(racy)
}

#[test]
fn verdicts_match_the_happens_before_graph() {
    let (first, count) = (setting("ORACLE_SEED", 0), setting("ORACLE_PROGRAMS", 3_000));
    let (next, end) = (Arc::new(AtomicU64::new(first)), first + count);
    let (report, reports) = mpsc::channel();
    for _ in 0..WORKERS {
        let (next, report) = (next.clone(), report.clone());
        std::thread::spawn(move || {
            let starts = std::iter::repeat_with(|| next.fetch_add(BATCH, Relaxed));
            let batches = starts.map_while(|at| (at < end).then(|| at..end.min(at + BATCH)));
            { batches }.try_for_each(|seeds| report.send((seeds.start, check_batch(seeds))))
        });
    }
    drop(report);
    let (mut left, mut racy): (BTreeSet<_>, _) = ((first..end).step_by(BATCH as _).collect(), 0);
    while let Some(&oldest) = left.first() {
        match reports.recv_timeout(PATIENCE) {
            Ok((batch, result)) => {
                racy += result.unwrap_or_else(|fault| panic!("{fault}"));
                left.remove(&batch);
            }
            Err(RecvTimeoutError::Timeout) => panic!("it hangs with ORACLE_SEED={oldest}"),
            Err(RecvTimeoutError::Disconnected) => panic!("it broke with ORACLE_SEED={oldest}"),
        }
    }
    println!(
        "{count} programs agree: {racy} racy, {} clean",
        count - racy
    );
}

/// An operation without its operands, as in "Lock TryLock".
fn name(op: Op) -> String {
    let text = format!("{op:?}");
    let words = text.split(|c: char| !c.is_alphabetic());
    let names: Vec<_> = words
        .filter(|it| it.starts_with(char::is_uppercase))
        .collect();
    let is_family = !matches!(op, Op::Fence(_));
    names[..names.len().min(1 + usize::from(is_family))].join(" ")
}

#[test]
fn programs_reach_every_operation_and_both_verdicts() {
    let programs: Vec<Program> = (0..400).map(generate::program).collect();
    let racy = programs.iter().filter(|it| !it.races.is_empty()).count();
    assert!((100..350).contains(&racy), "{racy} programs race");
    let with = |effect: Effect| {
        let steps = programs.iter().flat_map(|program| &program.steps);
        let ops = steps.filter(|it| it.effect == effect).map(|it| name(it.op));
        Vec::from_iter(ops.collect::<BTreeSet<_>>()).join(", ")
    };
    assert_eq!(
        with(Effect::Returns(true)),
        "Arc Clone, Arc Downgrade, Arc Drop, Arc GetMut, Arc IntoInner, Arc MakeMut, Arc New, \
         Arc NewCyclic, Arc StrongCount, Arc TryUnwrap, Arc Upgrade, Arc WeakCount, \
         Atomic CompareExchange, Atomic Load, Atomic PlainLoad, Atomic PlainStore, Atomic Store, \
         Atomic Swap, Barrier, Cells, Channel DropReceiver, Channel DropSender, Channel Receive, \
         Channel Send, Channel TryReceive, Channel TrySend, Fence, Heap Free, Heap New, \
         Heap Read, Heap Write, Leave, Lock Deref, Lock DerefMut, Lock Downgrade, Lock Lock, \
         Lock Notify, Lock TryLock, Lock Unlock, Once Call, Once Check, Once Wait, Panic, Pause, \
         Resume, Thread IsFinished, Thread Join, Thread Park, Thread ParkTimeout, Thread Scope, \
         Thread Spawn, Thread SpawnScoped, Thread Unpark, WarmUp"
    );
    assert_eq!(
        with(Effect::Returns(false)),
        "Arc GetMut, Arc IntoInner, Arc TryUnwrap, Arc Upgrade, Atomic CompareExchange, \
         Atomic Load, Atomic PlainLoad, Atomic Swap, Channel Receive, Channel Send, \
         Channel TryReceive, Channel TrySend, Lock TryLock, Once Check, Resume, Thread IsFinished"
    );
    assert_eq!(
        with(Effect::Blocks),
        "Barrier, Channel Receive, Channel Send, Lock Lock, Lock Wait, Once Call, Once Wait, \
         Thread Join, Thread Park"
    );
}
