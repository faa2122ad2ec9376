//! Relates the paths that the compiler recorded to the files on disk.

use std::env;
use std::path::{Path, PathBuf};

/// The user's workspace. rustc runs in its root, but cargo runs a test in its package's folder.
pub(super) struct Workspace {
    pub root: PathBuf,
}

impl Workspace {
    /// The nearest folder with a lock file, above the package, the working folder or the binary.
    pub fn find() -> Self {
        let starts = [
            env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from),
            env::current_dir().ok(),
            env::current_exe().ok(),
        ];
        let is_root = |folder: &&Path| folder.join("Cargo.lock").is_file();
        let root = (starts.iter()).find_map(|start| start.as_ref()?.ancestors().find(is_root));
        let root = root.or(starts[1].as_deref()).unwrap_or(Path::new("."));
        Self { root: root.into() }
    }

    /// Where `file` is on disk. Folders above the root count, as a member can have a stray lock file.
    pub fn locate(&self, file: &str) -> Option<PathBuf> {
        let mut paths = self.root.ancestors().map(|folder| folder.join(file));
        paths.find(|path| path.is_file())
    }

    /// `file` relative to the root if it is inside, with `/` between its parts.
    pub fn relative(&self, file: impl AsRef<Path>) -> String {
        let file = file.as_ref();
        let file = file.strip_prefix(&self.root).unwrap_or(file);
        let file = file.strip_prefix(".").unwrap_or(file);
        file.to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }
}
