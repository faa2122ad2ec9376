//! Source lines, with the spans of the sites in them.

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::expression::expression_len;
use super::text::inert;

/// A source file as it is on disk now.
pub(super) struct Source {
    text: String,
    /// Whether it was modified after the binary was built.
    pub is_newer: bool,
}

/// Consecutive lines, safe to print, with a span for each position asked for.
pub(super) struct Excerpt {
    pub text: String,
    pub first_line: usize,
    pub spans: Vec<Range<usize>>,
}

/// A line of the file at `path`, and below it carets under the expression at `column`.
#[inline]
pub(crate) fn marked_line(path: &Path, line: u32, column: u32) -> Option<[String; 2]> {
    let Excerpt { text, spans, .. } = Source::read(path)?.excerpt(&[(line, column)])?;
    let (before, marked) = (text[..spans[0].start].trim_start(), &text[spans[0].clone()]);
    let (number, carets) = (line.to_string(), "^".repeat(marked.width()));
    let (margin, indent) = (" ".repeat(number.len()), " ".repeat(before.width()));
    Some([
        format!("{number} | {}", text.trim()),
        format!("{margin} | {indent}{carets}"),
    ])
}

impl Source {
    pub fn read(path: &Path) -> Option<Self> {
        let modified = |path: &Path| fs::metadata(path).ok()?.modified().ok();
        let built = env::current_exe().ok().and_then(|exe| modified(&exe));
        Some(Self {
            text: String::from_utf8_lossy(&fs::read(path).ok()?).into_owned(),
            is_newer: built.is_some() && modified(path) > built,
        })
    }

    /// The lines that cover these lines and columns, unless the file no longer has one of them.
    pub fn excerpt(&self, positions: &[(u32, u32)]) -> Option<Excerpt> {
        let numbers = positions.iter().map(|&(line, _)| line as usize);
        let (first_line, last_line) = (numbers.clone().min()?, numbers.max()?);
        let lines = self.text.trim_start_matches('\u{feff}').lines();
        let mut lines = lines.skip(first_line.checked_sub(1)?);
        let mut text = String::new();
        let mut spans = vec![0..0; positions.len()];
        for number in first_line..=last_line {
            let line = lines.next()?;
            for (span, &(wanted, column)) in spans.iter_mut().zip(positions) {
                if wanted as usize == number {
                    let start = offset_of(line, column)?;
                    let end = start + expression_len(&line[start..]);
                    let shown = |offset| text.len() + printable(&line[..offset]).len();
                    *span = shown(start)..shown(end);
                }
            }
            text += &printable(line);
            text.push('\n');
        }
        Some(Excerpt {
            text,
            first_line,
            spans,
        })
    }
}

fn printable(code: &str) -> String {
    inert(&code.replace('\t', "    "))
}

/// The byte offset of a `Location`'s column, which counts display cells from 1.
fn offset_of(line: &str, column: u32) -> Option<usize> {
    let mut at = 1;
    line.char_indices().find_map(|(offset, c)| {
        let found = (at >= column as usize).then_some(offset);
        at += if c == '\t' { 4 } else { c.width().unwrap_or(1) };
        found
    })
}
