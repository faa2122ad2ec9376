//! Writes to stderr, and never panics.

use std::fmt;
use std::io::{self, IsTerminal, Write};

use annotate_snippets::renderer::DEFAULT_WARNING_STYLE;
use anstyle_query::{clicolor, clicolor_force, is_ci, no_color, term_supports_color};

use super::Finding;
use super::render::{Colour, render};
use super::text::inert_lines;

/// Prints the report where libtest keeps it with its test.
pub(crate) fn print(finding: &Finding) {
    let report = render(finding, colour()) + "\n\n";
    eprint!("{}", IgnoreErrors(&report));
}

/// Prints the report past libtest's capture.
pub(crate) fn print_uncaptured(finding: &Finding) {
    write_stderr(&(render(finding, colour()) + "\n\n"));
}

/// Prints `warning: TEXT` past libtest's capture.
pub(crate) fn warn(text: &str) {
    let label = colour().paint(DEFAULT_WARNING_STYLE, "warning");
    write_stderr(&format!("{label}: {}\n", inert_lines(text)));
}

fn colour() -> Colour {
    let is_capable = clicolor().unwrap_or(term_supports_color() || is_ci());
    match !no_color() && (clicolor_force() || is_capable && io::stderr().is_terminal()) {
        true => Colour::On,
        false => Colour::Off,
    }
}

fn write_stderr(text: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = io::stderr().write_all(text.as_bytes());
}

/// `eprint!` panics on a broken pipe, but learns of it only through the result of `fmt`.
/// Catching that panic would not do: under `panic = "abort"` or in a panic hook it aborts.
struct IgnoreErrors<'a>(&'a str);

impl fmt::Display for IgnoreErrors<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let _ = f.write_str(self.0);
        Ok(())
    }
}
