//! A finding as a SARIF 2.1.0 log.

use std::path::Path;

use super::json::{Value, json};
use super::stack::{self, Detail, Frame};
use super::text::inert;
use super::workspace::Workspace;
use super::{Finding, Site};

pub(super) fn document(finding: &Finding, workspace: &Workspace) -> Value {
    let mut cited: Vec<(Site, String)> = Vec::new();
    let mut stacks = Vec::new();
    for place in &finding.places {
        cited.push((place.site, place.label()));
        if let Some(thread) = &place.thread {
            let label = format!("{} spawned here", thread.name);
            cited.extend(thread.spawned_at.map(|site| (site, label)));
        }
        let label = format!("lock held during {}", place.label());
        cited.extend(place.locks.iter().map(|&site| (site, label.clone())));
        if let Some(stack) = &place.stack {
            let frames = stack::frames(stack, Detail::from_env());
            let frames = Vec::from_iter(frames.iter().map(|f| frame(f, workspace)));
            let stack = json!({ "message": message(&place.label()), "frames": frames });
            if !stacks.contains(&stack) {
                stacks.push(stack);
            }
        }
    }
    cited.extend(finding.notes.iter().flat_map(|note| note.sites.clone()));
    // The ids also keep the entries distinct, as the schema demands.
    let mut locations = cited.iter().enumerate().map(|(id, (site, label))| {
        let physical = physical(&workspace.relative(site.file()), Some(site.line()));
        json!({ "id": id, "physicalLocation": physical, "message": message(label) })
    });
    let primary = Vec::from_iter(locations.next());

    let mut text = vec![finding.headline.clone()];
    text.extend(finding.notes.iter().map(|note| note.text.clone()));
    text.extend(finding.test.iter().map(|test| format!("in test {test}")));
    text.extend(
        finding
            .seed
            .iter()
            .map(|seed| format!("RACEWATCH_SEED={seed}")),
    );
    let driver = json!({
        "name": "racewatch",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": [json!({ "id": finding.kind.name() })],
    });
    let related = Vec::from_iter(locations);
    let result = json!({
        "ruleId": finding.kind.name(),
        "level": "error",
        "message": message(&text.join(". ")),
        "locations": primary,
        "relatedLocations": related,
        "stacks": stacks,
        "occurrenceCount": finding.count,
        "properties": json!({ "test": finding.test, "variable": finding.variable, "seed": finding.seed }),
    });
    let run = json!({ "tool": json!({ "driver": driver }), "results": [result] });
    json!({ "version": "2.1.0", "runs": [run] })
}

fn frame(frame: &Frame, workspace: &Workspace) -> Value {
    let location = Value::object(|location| {
        if let Some(function) = &frame.function {
            location.member(
                "logicalLocations",
                [json!({ "fullyQualifiedName": function })],
            )?;
        }
        if let Some(file) = &frame.file {
            location.member(
                "physicalLocation",
                physical(&workspace.relative(file), frame.line),
            )?;
        }
        Ok(())
    });
    json!({ "location": location })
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
    let text = inert(text)
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}
