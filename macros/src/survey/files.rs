//! Reads the source around an attribute, once for all the attributes of a file.

use super::{Outline, Survey};
use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The file that was read last.
#[derive(Default)]
struct File {
    path: PathBuf,
    text: String,
    survey: Survey,
    /// The crate's `static mut`s, once a name has made them matter.
    static_muts: Option<Vec<String>>,
}

thread_local! {
    static LATEST: RefCell<File> = RefCell::default();
}

pub fn survey(path: Option<PathBuf>) -> Survey {
    let path = path.unwrap_or_default();
    let text = fs::read_to_string(&path).unwrap_or_default();
    LATEST.with_borrow_mut(|latest| {
        if latest.path != path || latest.text != text {
            let mut items = syn::parse_file(&text)
                .map(|file| file.items)
                .unwrap_or_default();
            let mut survey = Survey {
                outline: Rc::new(Outline::of(&items)),
                ..Survey::default()
            };
            items.iter_mut().for_each(|item| survey.add(item));
            *latest = File {
                path,
                text,
                survey,
                static_muts: None,
            };
        }
        latest.survey.clone()
    })
}

/// Whether another file of the crate declares `static mut NAME`, and none a constant of that name.
pub fn crate_has_static_mut(name: &str) -> bool {
    LATEST.with_borrow_mut(|file| {
        let names = (file.static_muts).get_or_insert_with(|| static_muts_beside(&file.path));
        names.iter().any(|it| it == name)
    })
}

/// The `static mut`s of the crate that has the file at `path`, less any that is also a constant.
fn static_muts_beside(path: &Path) -> Vec<String> {
    let package = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let mut texts = Vec::new();
    read_sources(&package.join("src"), &mut texts);
    // A crate outside `src`, such as a test, lies in a folder of the package.
    let path = std::path::absolute(path).unwrap_or_default();
    let folder = path
        .ancestors()
        .find(|folder| folder.parent() == Some(&package));
    if let Some(folder) = folder.filter(|folder| !folder.ends_with("src")) {
        read_sources(folder, &mut texts);
    }
    let (mut names, constants) = (declared(&texts, "static mut "), declared(&texts, "const "));
    names.retain(|name| !constants.contains(name));
    names
}

fn read_sources(folder: &Path, texts: &mut Vec<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            read_sources(&path, texts);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            texts.extend(fs::read_to_string(path));
        }
    }
}

/// The names that stand between `keywords` and a colon.
fn declared(texts: &[String], keywords: &str) -> Vec<String> {
    let rests = texts.iter().flat_map(|text| text.split(keywords).skip(1));
    let names = rests.filter_map(|rest| Some(rest.split_once(':')?.0.trim()));
    names
        .filter(|name| !name.contains(' '))
        .map(str::to_owned)
        .collect()
}
