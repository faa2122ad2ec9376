//! Tells the user's frames from those of the runtime, std and the test harness.

use super::stack::Frame;
use std::env;
use std::path::Path;

/// The running binary's crate name. `tests/loom.rs` makes a crate of the user's named `loom`.
pub(super) fn binary_crate() -> String {
    let exe = env::current_exe().unwrap_or_default();
    let stem = exe.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.rsplit_once('-').map_or(&*stem, |(name, _hash)| name);
    name.to_owned()
}

impl Frame {
    /// The function's path without generic arguments, which can name anything.
    fn path(&self) -> &str {
        let function = self.function.as_deref().unwrap_or_default();
        let path = function.split('<').next().unwrap_or_default();
        path.trim_end_matches(':')
    }

    /// Whether no code of the user's can be further out.
    pub fn is_outermost(&self) -> bool {
        self.path().ends_with("__rust_begin_short_backtrace") || self.runs_destructors()
    }

    pub fn runs_destructors(&self) -> bool {
        let path = self.path();
        let is_thread_local = path.starts_with("std::sys::thread_local::")
            || self.file.as_deref().is_some_and(|file| {
                is_std_file(file) && file.iter().any(|part| part == "thread_local")
            });
        let is_runner = |name| matches!(name, "destroy" | "destroy_value" | "run" | "run_dtors");
        // A tail call can leave only glibc's frame.
        (is_thread_local && path.split("::").any(is_runner))
            || path.ends_with("__call_tls_dtors")
            || path.ends_with("__nptl_deallocate_tsd")
    }

    /// The file decides where it is known, since a name can be partial or shared with the user.
    pub fn is_plumbing(&self, binary: &str) -> bool {
        match (&self.file, &self.function) {
            (Some(file), _) => is_std_file(file) || is_runtime_file(file),
            (None, Some(function)) => is_plumbing_name(function, binary),
            (None, None) => false,
        }
    }
}

fn is_std_file(file: &Path) -> bool {
    file.starts_with("/rustc")
        || file.starts_with("/rust/deps")
        || file.starts_with("library")
        || file
            .ancestors()
            .any(|folder| folder.ends_with("rustlib/src/rust/library"))
}

fn is_runtime_file(file: &Path) -> bool {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    // `file!()` follows `--remap-path-prefix`, as debug info does.
    let remapped = Path::new(file!()).ancestors().nth(2);
    file.starts_with(package.join("src"))
        || file.starts_with(package.with_file_name("loom").join("src"))
        || remapped.is_some_and(|src| src != "src" && file.starts_with(src))
        || file
            .iter()
            .any(|part| part.as_encoded_bytes().starts_with(b"backtrace-0.3."))
}

fn is_plumbing_name(function: &str, binary: &str) -> bool {
    const CRATES: [&str; 7] = [
        "racewatch",
        "loom",
        "backtrace",
        "std",
        "core",
        "alloc",
        "__rustc",
    ];
    let is_ours = |name: &str| CRATES.contains(&name) && name != binary;
    if !function.starts_with('<') {
        return function == "__rust_try"
            || function
                .split_once("::")
                .is_some_and(|(name, _)| is_ours(name));
    }
    // `<Type as Trait>::method` may be the user's if any crate of theirs is named in it.
    function
        .split(|c: char| !(c.is_alphanumeric() || c == '_' || c == ':'))
        .filter_map(|path| path.split_once("::"))
        .all(|(name, _)| name.is_empty() || is_ours(name))
}
