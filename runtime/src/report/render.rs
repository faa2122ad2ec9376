//! The report as text, in the style of rustc's diagnostics.

use std::fmt;

use annotate_snippets::renderer::{DEFAULT_EMPHASIS_STYLE, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

use super::source::Source;
use super::stack::{self, Detail, Frame};
use super::text::{inert, inert_lines};
use super::workspace::Workspace;
use super::{Finding, Kind, Note, Place, Role, Site};

/// Past this, a trimmed stack loses its middle, as deep recursion would bury the report.
const MAX_FRAMES: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Colour {
    On,
    Off,
}

impl Colour {
    pub fn paint(self, style: Style, text: &str) -> String {
        match self {
            Self::On => format!("{style}{text}{style:#}"),
            Self::Off => text.to_owned(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render(self, Colour::Off))
    }
}

/// The whole report, without a final line break.
pub(super) fn render(finding: &Finding, colour: Colour) -> String {
    let mut report = Report {
        colour,
        detail: Detail::from_env(),
        workspace: Workspace::find(),
        lines: Vec::new(),
        newer_files: Vec::new(),
    };
    report.headline(finding);
    for place in &finding.places {
        report.place(place);
    }
    report.lines.push(String::new());
    for note in &finding.notes {
        report.note(note, finding.kind);
    }
    report.footer(finding);
    report.lines.join("\n").trim_end().to_owned()
}

struct Report {
    colour: Colour,
    detail: Detail,
    workspace: Workspace,
    lines: Vec<String>,
    newer_files: Vec<String>,
}

/// A site to underline.
struct Mark {
    site: Site,
    kind: AnnotationKind,
    label: String,
}

impl Report {
    fn headline(&mut self, finding: &Finding) {
        let mut files: Vec<Vec<Mark>> = Vec::new();
        for place in &finding.places {
            let kind = match place.role {
                Role::Fault => AnnotationKind::Primary,
                Role::Context => AnnotationKind::Context,
            };
            let mark = Mark {
                site: place.site,
                kind,
                label: place.label(),
            };
            match files
                .iter_mut()
                .find(|marks| marks[0].site.file() == place.site.file())
            {
                Some(marks) => marks.push(mark),
                None => files.push(vec![mark]),
            }
        }
        let title = Level::ERROR.primary_title(inert(&finding.headline));
        self.diagnostic(Group::with_title(title.id(finding.kind.name())), &files);
    }

    fn place(&mut self, place: &Place) {
        let label = self
            .colour
            .paint(DEFAULT_EMPHASIS_STYLE, &inert(&place.label()));
        self.lines
            .push(format!("\n{label} at {}", self.cite(place.site)));
        if let Some(thread) = &place.thread {
            if let Some(site) = thread.spawned_at {
                self.lines.push(format!("  spawned at {}", self.cite(site)));
            }
            if place.locks.is_empty() {
                self.lines.push("  holding no locks".into());
            }
        }
        for &lock in &place.locks {
            self.lines
                .push(format!("  holding the lock taken at {}", self.cite(lock)));
        }
        match &place.stack {
            _ if self.detail == Detail::Off => {}
            Some(stack) => self.stack(&stack::frames(stack, self.detail)),
            None => self.lines.push("  stack: not recorded".into()),
        }
    }

    fn stack(&mut self, frames: &[Frame]) {
        let is_trimmed = self.detail == Detail::Trimmed;
        if frames.is_empty() {
            let line = "  stack: no frames of your code (RACEWATCH_BACKTRACE=full shows all)";
            return self.lines.push(line.into());
        }
        // A stripped binary's stack still ends in libc's named frames.
        if is_trimmed && frames[0].function.is_none() {
            return self.lines.push("  stack: the binary has no symbols".into());
        }
        self.lines.push("  stack:".into());
        let is_cut = is_trimmed && frames.len() > MAX_FRAMES + 1;
        let (start, count) = (MAX_FRAMES / 2, frames.len().saturating_sub(MAX_FRAMES));
        for (index, frame) in frames.iter().enumerate() {
            if !is_cut || index < start || index >= start + count {
                self.lines.push(self.frame(frame));
            } else if index == start {
                self.lines.push(format!(
                    "    ... {count} more frames (RACEWATCH_BACKTRACE=full shows all)"
                ));
            }
        }
    }

    fn frame(&self, frame: &Frame) -> String {
        let mut text = match &frame.function {
            Some(function) => format!("    {function}"),
            None => format!("    {:#x}", frame.address),
        };
        if let Some(file) = &frame.file {
            text += &format!(" at {}", self.workspace.relative(file));
            if let Some(line) = frame.line {
                text += &format!(":{line}");
            }
        }
        inert(&text)
    }

    fn note(&mut self, note: &Note, kind: Kind) {
        let level = if note.is_help {
            Level::HELP
        } else {
            Level::NOTE
        };
        // A panic's message, such as that of `assert_eq!`, is laid out in lines.
        let text = match kind {
            Kind::Panic => inert_lines(&note.text),
            _ => inert(&note.text),
        };
        // A snippet for each site, since only a snippet's first site is printed as `path:line`.
        let mut sets = Vec::new();
        for (site, label) in &note.sites {
            sets.push(vec![Mark {
                site,
                kind: AnnotationKind::Primary,
                label: label.clone(),
            }]);
        }
        self.diagnostic(Group::with_title(level.secondary_title(text)), &sets);
    }

    fn footer(&mut self, finding: &Finding) {
        for file in std::mem::take(&mut self.newer_files) {
            let text = format!("{file} is newer than this binary, so the lines shown may be wrong");
            self.note(&Note::fact(text), finding.kind);
        }
        if finding.count > 1 {
            self.note(
                &Note::fact(format!("met {} times", finding.count)),
                finding.kind,
            );
        }
        if !finding.steps.is_empty() {
            self.note(&Note::fact("the last steps, oldest first:"), finding.kind);
        }
        for step in &finding.steps {
            let mut line = format!("  {}", inert(&step.text));
            for (site, label) in &step.sites {
                let space = if label.is_empty() { "" } else { ", " };
                line += &format!("{space}{} at {}", inert(label), self.cite(site));
            }
            self.lines.push(line);
        }
        if let Some(seed) = &finding.seed {
            let text = format!("repeat this schedule with RACEWATCH_SEED={seed}");
            self.note(&Note::help(text), finding.kind);
        }
    }

    /// A title, then a snippet for each set of marks, or their bare sites if the source is missing.
    fn diagnostic(&mut self, mut group: Group<'static>, sets: &[Vec<Mark>]) {
        let mut bare = Vec::new();
        for marks in sets {
            match self.snippet(marks) {
                Some(snippet) => group = group.element(snippet),
                None => {
                    for Mark { site, label, .. } in marks {
                        bare.push(format!("  --> {}: {}", self.cite(site), inert(label)));
                    }
                }
            }
        }
        let renderer = match self.colour {
            Colour::On => Renderer::styled(),
            Colour::Off => Renderer::plain(),
        };
        self.lines.push(renderer.render(&[group]));
        self.lines.append(&mut bare);
    }

    /// `marks` are all in one file.
    fn snippet(&mut self, marks: &[Mark]) -> Option<Snippet<'static, Annotation<'static>>> {
        let file = marks.first()?.site.file();
        let source = Source::read(&self.workspace.locate(file)?)?;
        let positions = marks
            .iter()
            .map(|mark| (mark.site.line(), mark.site.column()));
        let excerpt = source.excerpt(&positions.collect::<Vec<_>>())?;
        let path = inert(&self.workspace.relative(file));
        if source.is_newer && !self.newer_files.contains(&path) {
            self.newer_files.push(path.clone());
        }
        let mut snippet = Snippet::source(excerpt.text).line_start(excerpt.first_line);
        for (index, mark) in marks.iter().enumerate() {
            let span = mark.kind.span(excerpt.spans[index].clone());
            snippet = snippet.annotation(span.label(inert(&mark.label)));
        }
        Some(snippet.path(path))
    }

    fn cite(&self, site: Site) -> String {
        let path = inert(&self.workspace.relative(site.file()));
        format!("{path}:{}:{}", site.line(), site.column())
    }
}
