//! A finding as a SARIF 2.1.0 log.

use std::path::Path;

use super::stack::{self, Detail, Frame};
use super::text::inert;
use super::value::{ToJson, Value, array, json, object};
use super::workspace::Workspace;
use super::{Finding, Site};

pub(super) fn document(finding: &Finding, workspace: &Workspace) -> Value {
    let locations = locations(finding, workspace);
    let (primary, related) = locations.split_at(locations.len().min(1));
    let result = json!({
        "ruleId": finding.kind.name(),
        "level": "error",
        "message": message(&summary(finding)),
        "locations": primary,
        "relatedLocations": related,
        "stacks": &stacks(finding, workspace)[..],
        "occurrenceCount": finding.count,
        "properties": json!({ "test": finding.test, "variable": finding.variable, "seed": finding.seed }),
    });
    let driver = json!({
        "name": "racewatch",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": only(json!({ "id": finding.kind.name() })),
    });
    let run = json!({ "tool": json!({ "driver": driver }), "results": only(result) });
    json!({ "version": "2.1.0", "runs": only(run) })
}

/// An array of one value.
fn only(value: Value) -> Value {
    std::slice::from_ref(&value).to_json()
}

fn summary(finding: &Finding) -> String {
    let mut text = finding.headline.clone();
    for note in &finding.notes {
        text += &format!(". {}", note.text);
    }
    if let Some(test) = &finding.test {
        text += &format!(". in test {test}");
    }
    if let Some(seed) = &finding.seed {
        text += &format!(". RACEWATCH_SEED={seed}");
    }
    text
}

/// Every site that the finding cites. The first is where it was met.
fn locations(finding: &Finding, workspace: &Workspace) -> Vec<Value> {
    let mut all = Vec::new();
    let mut cite = |site: Site, label: &str| {
        let physical = physical(&workspace.relative(site.file()), Some(site.line()));
        // The ids also keep the entries distinct, as the schema demands.
        let id = all.len() as u64;
        all.push(json!({ "id": id, "physicalLocation": physical, "message": message(label) }));
    };
    for place in &finding.places {
        cite(place.site, &place.label());
        if let Some(thread) = &place.thread
            && let Some(site) = thread.spawned_at
        {
            cite(site, &format!("{} spawned here", thread.name));
        }
        for lock in &place.locks {
            cite(lock, &format!("lock held during {}", place.label()));
        }
    }
    for note in &finding.notes {
        for (site, label) in &note.sites {
            cite(site, label);
        }
    }
    all
}

fn stacks(finding: &Finding, workspace: &Workspace) -> Vec<Value> {
    let mut all = Vec::new();
    for place in &finding.places {
        if let Some(stack) = &place.stack {
            let frames = stack::frames(stack, Detail::from_env());
            let frames = array(&frames, |it| frame(it, workspace));
            let stack = json!({ "message": message(&place.label()), "frames": frames });
            if !all.contains(&stack) {
                all.push(stack);
            }
        }
    }
    all
}

fn frame(frame: &Frame, workspace: &Workspace) -> Value {
    let (logical, place);
    let mut members: Vec<(&str, &dyn ToJson)> = Vec::new();
    if let Some(function) = &frame.function {
        logical = only(json!({ "fullyQualifiedName": *function }));
        members.push(("logicalLocations", &logical));
    }
    if let Some(file) = &frame.file {
        place = physical(&workspace.relative(file), frame.line);
        members.push(("physicalLocation", &place));
    }
    json!({ "location": object(&members) })
}

/// There is no column: rustc's counts display cells, and SARIF's counts characters.
fn physical(path: &str, line: Option<u32>) -> Value {
    let artifact = artifact(path);
    match line {
        Some(line) => {
            json!({ "artifactLocation": artifact, "region": json!({ "startLine": line }) })
        }
        None => json!({ "artifactLocation": artifact }),
    }
}

fn artifact(path: &str) -> Value {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    if Path::new(path).has_root() {
        json!({ "uri": format!("file:///{}", uri.trim_start_matches('/')) })
    } else {
        json!({ "uri": uri, "uriBaseId": "%SRCROOT%" })
    }
}

/// In a SARIF message, square brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let mut escaped = String::new();
    for c in inert(text).chars() {
        match c {
            '\\' | '[' | ']' => escaped.push('\\'),
            '{' | '}' => escaped.push(c),
            _ => {}
        }
        escaped.push(c);
    }
    json!({ "text": escaped })
}
