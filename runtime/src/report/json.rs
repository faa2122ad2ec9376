//! A finding in racewatch's own JSON format, which `docs/reports.md` describes.

use super::stack::{self, Detail, Frame};
use super::value::{Value, array, json};
use super::workspace::Workspace;
use super::{Finding, Note, Place, Role, Site};

/// Goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;

pub(super) fn document(finding: &Finding, workspace: &Workspace) -> Value {
    let notes = |notes: &[Note]| array(notes, |it| note(it, workspace));
    json!({
        "version": VERSION,
        "kind": finding.kind.name(),
        "headline": finding.headline,
        "test": finding.test,
        "variable": finding.variable,
        "count": finding.count,
        "seed": finding.seed,
        "places": array(&finding.places, |it| place(it, workspace)),
        "notes": notes(&finding.notes),
        "steps": notes(&finding.steps),
    })
}

fn place(place: &Place, workspace: &Workspace) -> Value {
    let stack = place.stack.as_ref().map(|stack| {
        let frames = stack::frames(stack, Detail::from_env());
        array(&frames, |it| frame(it, workspace))
    });
    json!({
        "role": match place.role {
            Role::Fault => "fault",
            Role::Context => "context",
        },
        "action": place.action,
        "site": site(place.site, workspace),
        "thread": place.thread.as_ref().map(|thread| json!({
            "name": thread.name,
            "spawned_at": thread.spawned_at.map(|at| site(at, workspace)),
        })),
        "locks": array(&place.locks, |lock| site(lock, workspace)),
        "stack": stack,
    })
}

fn frame(frame: &Frame, workspace: &Workspace) -> Value {
    let file = frame.file.as_ref().map(|file| workspace.relative(file));
    json!({ "function": frame.function, "file": file, "line": frame.line })
}

fn note(note: &Note, workspace: &Workspace) -> Value {
    json!({
        "level": if note.is_help { "help" } else { "note" },
        "text": note.text,
        "sites": array(&note.sites, |it| json!({ "site": site(it.0, workspace), "label": it.1 })),
    })
}

fn site(site: Site, workspace: &Workspace) -> Value {
    json!({ "file": workspace.relative(site.file()), "line": site.line(), "column": site.column() })
}
