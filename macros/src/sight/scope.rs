//! Looks names up in the modules of a file.

use super::is_relevant;
use crate::survey::{Module, Outline, Summary};
use crate::tokens::is_std;
use std::collections::HashSet;
use syn::Item;

/// A module of the file, as a place to look names up in.
#[derive(Clone, Copy)]
pub struct Scope<'a>(&'a Outline, usize);

impl<'a> Scope<'a> {
    pub fn module(self) -> &'a Module {
        &self.0.modules[self.1]
    }

    fn parent(self) -> Option<Self> {
        Some(Self(self.0, self.module().parent?))
    }

    fn imported(self, name: &str) -> Vec<&'a [String]> {
        let imports = self
            .module()
            .imports
            .iter()
            .filter(|(import, _)| import == name);
        imports.map(|(_, path)| &path[..]).collect()
    }

    /// The parent, if it provides `name`.
    fn inherited(self, name: &str) -> Option<Self> {
        let mut paths = self.imported("*").into_iter().chain(self.imported(name));
        self.parent()
            .filter(|_| paths.any(|path| path == ["super"] || path == ["super", name]))
    }

    /// Whether `path` starts at std itself, and not at its mirror.
    fn is_untracked(self, path: &[String]) -> bool {
        let is_mirrored = |root| !self.imported(root).is_empty();
        !self.module().is_tracked
            && path
                .first()
                .is_some_and(|root| is_std(root) && !is_mirrored(root))
    }

    /// The path in std that an import makes `path` stand for, and that of its first segment.
    pub fn untracked(self, path: &[String]) -> Option<(Vec<String>, Vec<String>)> {
        let name = &path[0];
        let full = |head: Vec<String>| ([&head, &path[1..]].concat(), head);
        match self.imported(name)[..] {
            _ if self
                .module()
                .items
                .iter()
                .any(|item| item.name == *name && !item.is_function) =>
            {
                return None;
            }
            [import] if self.is_untracked(import) => return Some(full(import.to_vec())),
            [[first, ..]] if first == "super" => {}
            [] if self.declared(name).is_empty() => {}
            _ => return None,
        }
        let globs = self
            .imported("*")
            .into_iter()
            .filter(|glob| self.is_untracked(glob));
        let mut globbed = globs.map(|glob| full([glob, &path[..1]].concat()));
        globbed
            .find(|(path, _)| is_relevant(path))
            .or_else(|| self.inherited(name)?.untracked(path))
    }

    /// The items called `name`, each with its scope.
    fn declared(self, name: &str) -> Vec<(Self, &'a Summary)> {
        let items = self.module().items.iter().filter(|item| item.name == name);
        let mut found: Vec<_> = items.map(|item| (self, item)).collect();
        if let Some(parent) = self.inherited(name).filter(|_| found.is_empty()) {
            found = parent.declared(name);
        }
        found
    }

    /// The first thing that `pick` makes of a path in the untracked items called `name`, or in
    /// those that they name.
    pub fn search<T>(
        self,
        name: &str,
        seen: &mut HashSet<String>,
        pick: &impl Fn(Self, &Summary, &[String]) -> Option<T>,
    ) -> Option<T> {
        if !seen.insert(name.to_owned()) {
            return None;
        }
        let mut outside = self.declared(name);
        outside.retain(|(scope, item)| {
            !item.is_tracked && !scope.module().is_tracked && !item.is_module
        });
        outside.into_iter().find_map(|(scope, item)| {
            item.paths.iter().find_map(|path| {
                pick(scope, item, path).or_else(|| scope.search(&path[0], seen, pick))
            })
        })
    }

    /// The relevant part of std that `path` in `item` names. A function that spells one out keeps
    /// it to itself, and is taken to mean it.
    pub fn part_of_std(self, item: &Summary, path: &[String]) -> Option<Vec<String>> {
        let spelt_out = (!item.is_function && self.is_untracked(path)).then(|| path.to_vec());
        spelt_out
            .or_else(|| Some(self.untracked(path)?.0))
            .filter(|path| is_relevant(path))
    }
}

/// The scope in which the names in `item` are looked up.
pub fn locate<'a>(item: &Item, outline: &'a Outline) -> Option<Scope<'a>> {
    let own = Summary::of(item)?;
    let is_it = |it: &Summary| it.is_tracked && it.name == own.name && it.paths == own.paths;
    let index = outline
        .modules
        .iter()
        .position(|module| module.items.iter().any(is_it))?;
    Some(Scope(outline, index))
}
