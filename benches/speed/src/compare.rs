//! Builds the workloads three ways, runs them in turn, and prints a table.
//!
//! Usage: `compare [dev] [xSCALE] [PART_OF_A_NAME]...`. ThreadSanitizer needs `rust-src`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const RUNS: usize = 5;

fn output(command: &mut Command) -> String {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn build(tool: &str, is_dev: bool) -> PathBuf {
    let home = Path::new(env!("CARGO_MANIFEST_DIR"));
    let host = output(Command::new("rustc").arg("--print=host-tuple"));
    let (host, folder) = (host.trim(), home.join("target").join(tool));
    let mut cargo = Command::new("cargo");
    cargo.args([
        "build",
        "--quiet",
        "--bin=workload",
        "--target",
        host,
        "--target-dir",
    ]);
    cargo
        .arg(&folder)
        .current_dir(home)
        .args((!is_dev).then_some("--release"));
    if tool == "tsan" {
        cargo.envs([
            ("RUSTC_BOOTSTRAP", "1"),
            ("RUSTFLAGS", "-Zsanitizer=thread"),
        ]);
        cargo.arg("-Zbuild-std");
    } else if tool == "racewatch" {
        cargo.arg("--features=racewatch");
    }
    output(&mut cargo);
    folder
        .join(host)
        .join(if is_dev { "debug" } else { "release" })
        .join("workload")
}

/// The time of an operation in nanoseconds, the checksum, and the peak memory in KiB.
fn run(binary: &Path, name: &str, scale: &str) -> (f64, u64, u64) {
    let mut command = Command::new(binary);
    let line = output(
        command
            .args([name, scale])
            .env("TSAN_OPTIONS", "atexit_sleep_ms=0"),
    );
    let parse = || {
        let mut words = line.split_whitespace();
        let time = words.next()?.parse().ok()?;
        Some((
            time,
            words.next()?.parse().ok()?,
            words.next()?.parse().ok()?,
        ))
    };
    parse().unwrap_or_else(|| panic!("{name} printed {line:?}"))
}

fn main() {
    let mut wanted: Vec<String> = std::env::args().skip(1).collect();
    let is_dev = wanted.extract_if(.., |it| it == "dev").count() > 0;
    let is_scale = |it: &mut String| {
        it.strip_prefix('x')
            .is_some_and(|it| it.parse::<u32>().is_ok())
    };
    let scale = wanted
        .extract_if(.., is_scale)
        .last()
        .unwrap_or("x1".into());
    let binaries = ["native", "tsan", "racewatch"].map(|tool| build(tool, is_dev));
    let names = output(&mut Command::new(&binaries[0]));
    let is_wanted = |name: &&str| wanted.is_empty() || wanted.iter().any(|it| name.contains(it));
    println!(
        "| Workload | Native | TSan | racewatch | TSan / racewatch | TSan MiB | racewatch MiB |"
    );
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    let mut logarithms = Vec::new();
    for name in names.lines().filter(is_wanted) {
        let mut rounds =
            [(); RUNS].map(|()| binaries.each_ref().map(|it| run(it, name, &scale[1..])));
        let checksum = rounds[0][0].1;
        assert!(
            rounds.as_flattened().iter().all(|it| it.1 == checksum),
            "{name}: checksums differ"
        );
        let [(native, ..), (tsan, _, theirs), (racewatch, _, ours)] = [0, 1, 2].map(|tool| {
            rounds.sort_by(|a, b| a[tool].0.total_cmp(&b[tool].0));
            rounds[RUNS / 2][tool]
        });
        let (ratio, theirs, ours) = (tsan / racewatch, theirs / 1024, ours / 1024);
        let times = format!("{native:.2} | {tsan:.2} | {racewatch:.2} | {ratio:.1}");
        println!("| `{name}` | {times} | {theirs} | {ours} |");
        logarithms.push(ratio.ln());
    }
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    println!("| Geometric mean | | | | {:.1} | | |", mean.exp());
}
