//! A finding in racewatch's own JSON format, which `docs/reports.md` describes.

use nojson::DisplayJson;
pub(super) use nojson::RawJsonOwned as Value;

use super::stack::{self, Detail};
use super::workspace::Workspace;
use super::{Finding, Note, Place, Role, Site};

/// Goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;

/// A JSON object.
macro_rules! json {
    ({ $($name:literal: $value:expr),* $(,)? }) => {
        $crate::report::json::object(&[$(($name, &$value)),*])
    };
}
pub(super) use json;

pub(super) fn object(members: &[(&str, &dyn DisplayJson)]) -> Value {
    Value::object(|object| object.members(members.iter().copied()))
}

/// `value` as a file's contents.
pub(super) fn text(value: &Value) -> String {
    let indented = nojson::json(|out| {
        out.set_indent_size(2);
        out.set_spacing(true);
        out.value(value)
    });
    format!("{indented}\n")
}

pub(super) fn document(finding: &Finding, workspace: &Workspace) -> Value {
    let notes = |notes: &[Note]| Vec::from_iter(notes.iter().map(|n| note(n, workspace)));
    json!({
        "version": VERSION,
        "kind": finding.kind.name(),
        "headline": finding.headline,
        "test": finding.test,
        "variable": finding.variable,
        "count": finding.count,
        "seed": finding.seed,
        "places": Vec::from_iter(finding.places.iter().map(|p| place(p, workspace))),
        "notes": notes(&finding.notes),
        "steps": notes(&finding.steps),
    })
}

fn place(place: &Place, workspace: &Workspace) -> Value {
    let stack = place.stack.as_ref().map(|stack| {
        Vec::from_iter(
            stack::frames(stack, Detail::from_env())
                .iter()
                .map(|frame| {
                    json!({
                        "function": frame.function,
                        "file": frame.file.as_ref().map(|file| workspace.relative(file)),
                        "line": frame.line,
                    })
                }),
        )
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
        "locks": Vec::from_iter(place.locks.iter().map(|lock| site(lock, workspace))),
        "stack": stack,
    })
}

fn note(note: &Note, workspace: &Workspace) -> Value {
    let sites = note.sites.iter();
    let sites = sites.map(|(at, label)| json!({ "site": site(at, workspace), "label": label }));
    json!({
        "level": if note.is_help { "help" } else { "note" },
        "text": note.text,
        "sites": Vec::from_iter(sites),
    })
}

fn site(site: Site, workspace: &Workspace) -> Value {
    json!({ "file": workspace.relative(site.file()), "line": site.line(), "column": site.column() })
}
