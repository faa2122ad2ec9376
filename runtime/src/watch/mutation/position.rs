//! A site by its text, which is the same in every process.

use crate::report::Site;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::str::FromStr;

/// A site, as text: `FILE:LINE` or `FILE:LINE:COLUMN`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// As the compiler was given it: for a member of a workspace, relative to its root.
    pub file: PathBuf,
    /// Counts from 1.
    pub line: u32,
    /// Without it, this is every site on the line.
    pub column: Option<u32>,
}

impl Position {
    pub(super) fn of(site: Site) -> Self {
        Self {
            file: normal(site.file()),
            line: site.line(),
            column: Some(site.column()),
        }
    }

    /// The source line, from the workspace at `root`, and a line of carets to go under it.
    #[inline]
    pub fn marked_line(&self, root: &Path) -> Option<[String; 2]> {
        crate::report::marked_line(&root.join(&self.file), self.line, self.column?)
    }

    pub(super) fn is(&self, site: Site) -> bool {
        site.line() == self.line
            && self.column.is_none_or(|column| column == site.column())
            && (Path::new(site.file()) == self.file || normal(site.file()) == self.file)
    }
}

/// A file that tests include with `#[path = "../src/x.rs"]` is still one file.
fn normal(file: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for component in Path::new(file).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            _ => path.push(component),
        }
    }
    path
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)?;
        self.column.map_or(Ok(()), |column| write!(f, ":{column}"))
    }
}

impl FromStr for Position {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        fn split(text: &str) -> Option<(&str, u32)> {
            let (rest, number) = text.rsplit_once(':').filter(|it| !it.0.is_empty())?;
            Some((rest, number.parse().ok()?))
        }
        let refuse = || format!("{text:?} is not FILE:LINE or FILE:LINE:COLUMN");
        let (rest, last) = split(text).ok_or_else(refuse)?;
        let (file, line, column) = match split(rest) {
            Some((file, line)) => (file, line, Some(last)),
            None => (rest, last, None),
        };
        let file = normal(file);
        Ok(Self { file, line, column })
    }
}
