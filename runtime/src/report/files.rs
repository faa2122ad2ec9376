//! Writes findings to `RACEWATCH_REPORT_DIR`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::process;
use std::sync::atomic::{AtomicU64, Ordering};

use super::workspace::Workspace;
use super::{Finding, json, sarif, warn};
use crate::env::setting;

/// How much of a test's name goes into a file's name, well inside the usual 255 bytes.
const MAX_NAME: usize = 100;

/// Writes the finding as JSON and SARIF, if `RACEWATCH_REPORT_DIR` is set.
pub(crate) fn save(finding: &Finding) {
    let Some(folder) = setting("RACEWATCH_REPORT_DIR") else {
        return;
    };
    let workspace = Workspace::find();
    let folder = workspace.root.join(folder);
    if let Err(error) = save_in(&folder, finding, &workspace) {
        warn(&format!(
            "cannot write a {} report to {folder:?} (RACEWATCH_REPORT_DIR): {error}",
            finding.kind
        ));
    }
}

fn save_in(folder: &Path, finding: &Finding, workspace: &Workspace) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let json = json::document(finding, workspace).0 + "\n";
    let sarif = sarif::document(finding, workspace).0 + "\n";
    // Process ids repeat across containers and runs, so only creating a file claims its name.
    loop {
        let path = folder.join(next_stem(finding));
        let written = create(&path.with_extension("sarif"), &sarif)
            .and_then(|()| create(&path.with_extension("json"), &json));
        match written {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            written => return written,
        }
    }
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    File::create_new(path)?.write_all(text.as_bytes())
}

fn next_stem(finding: &Finding) -> String {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let mut test = String::new();
    for c in finding.test.as_deref().unwrap_or("unnamed").chars() {
        test.push(if c.is_ascii_alphanumeric() { c } else { '_' });
    }
    test.truncate(MAX_NAME);
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    format!("{test}-{}-{}-{number}", finding.kind, process::id())
}
