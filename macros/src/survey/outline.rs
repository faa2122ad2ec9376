//! A file's modules, with their imports and the names that their items use.

use crate::tokens::{is_ours, is_punct, starts_with_colons};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item, UseTree};

#[derive(Default)]
pub struct Outline {
    pub modules: Vec<Module>,
}

#[derive(Default)]
pub struct Module {
    pub parent: Option<usize>,
    /// Whether it, or a module around it, has the attribute.
    pub is_tracked: bool,
    /// Each name with its path. A glob's name is `*`.
    pub imports: Vec<(String, Vec<String>)>,
    pub items: Vec<Summary>,
}

pub struct Summary {
    /// The item's name; an impl has that of its type.
    pub name: String,
    /// Whether it is a function, an impl or a module.
    pub is_function: bool,
    pub is_module: bool,
    pub is_tracked: bool,
    pub paths: Vec<Vec<String>>,
}

impl Summary {
    pub fn of(item: &Item) -> Option<Self> {
        let (name, attrs, code) = parts(item)?;
        Some(Self {
            name,
            is_function: matches!(item, Item::Fn(_) | Item::Impl(_) | Item::Mod(_)),
            is_module: matches!(item, Item::Mod(_)),
            is_tracked: attrs.iter().any(is_ours),
            paths: paths_in(code).into_iter().map(|(path, _)| path).collect(),
        })
    }
}

/// An item's name, its attributes and the rest of it.
fn parts(item: &Item) -> Option<(String, &[Attribute], TokenStream)> {
    let (name, attrs) = match item {
        Item::Const(item) => (item.ident.to_string(), &item.attrs),
        Item::Enum(item) => (item.ident.to_string(), &item.attrs),
        Item::Fn(item) => (item.sig.ident.to_string(), &item.attrs),
        Item::Impl(item) => (super::Ty::of(&item.self_ty).name().to_owned(), &item.attrs),
        Item::Mod(item) => (item.ident.to_string(), &item.attrs),
        Item::Static(item) => (item.ident.to_string(), &item.attrs),
        Item::Struct(item) => (item.ident.to_string(), &item.attrs),
        Item::Trait(item) => (item.ident.to_string(), &item.attrs),
        Item::Type(item) => (item.ident.to_string(), &item.attrs),
        _ => return None,
    };
    Some((name, attrs, item.to_token_stream()))
}

impl Outline {
    pub fn of(items: &[Item]) -> Self {
        let mut outline = Self::default();
        outline.add(items, None, false);
        outline
    }

    fn add(&mut self, items: &[Item], parent: Option<usize>, is_tracked: bool) {
        let index = self.modules.len();
        self.modules.push(Module {
            parent,
            is_tracked,
            ..Module::default()
        });
        for item in items {
            self.modules[index].items.extend(Summary::of(item));
            match item {
                Item::Use(item)
                    if item.leading_colon.is_none()
                        || crate::tokens::mentions(item, &["racewatch"]) =>
                {
                    let prefix = item
                        .attrs
                        .iter()
                        .any(is_ours)
                        .then(|| "racewatch".to_owned());
                    for (name, path) in imports(&item.tree) {
                        self.modules[index]
                            .imports
                            .push((name, prefix.iter().cloned().chain(path).collect()));
                    }
                }
                Item::Mod(syn::ItemMod {
                    attrs,
                    content: Some((_, items)),
                    ..
                }) => {
                    self.add(items, Some(index), is_tracked || attrs.iter().any(is_ours));
                }
                _ => {}
            }
        }
    }
}

/// The names that `tree` imports, each with its path. A glob's name is `*`.
pub fn imports(tree: &UseTree) -> Vec<(String, Vec<String>)> {
    let own = |ident: &syn::Ident| Vec::from_iter((ident != "self").then(|| ident.to_string()));
    match tree {
        UseTree::Name(name) => vec![(name.ident.to_string(), own(&name.ident))],
        UseTree::Rename(rename) => vec![(rename.rename.to_string(), own(&rename.ident))],
        UseTree::Glob(_) => vec![("*".to_owned(), Vec::new())],
        UseTree::Group(group) => group.items.iter().flat_map(imports).collect(),
        UseTree::Path(head) => {
            let mut found = imports(&head.tree);
            for (name, path) in &mut found {
                path.insert(0, head.ident.to_string());
                if name == "self" {
                    *name = head.ident.to_string();
                }
            }
            found
        }
    }
}

/// The paths in `code` that start with a name, each with the span of that name. Members, and what
/// is in attributes, are left out.
pub fn paths_in(code: TokenStream) -> Vec<(Vec<String>, Span)> {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let mut paths = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = |back: usize| index.checked_sub(back).map(|index| &tokens[index]);
        let follows = |symbol| is_punct(before(1), symbol);
        match token {
            TokenTree::Group(group) if !follows('#') => paths.extend(paths_in(group.stream())),
            TokenTree::Ident(_) if follows('.') && !is_punct(before(2), '.') => {}
            TokenTree::Ident(_) if follows(':') && is_punct(before(2), ':') => {}
            TokenTree::Ident(first) => {
                let (mut path, mut rest) = (vec![first.to_string()], &tokens[index + 1..]);
                while let (true, Some(TokenTree::Ident(next))) =
                    (starts_with_colons(rest), rest.get(2))
                {
                    path.push(next.to_string());
                    rest = &rest[3..];
                }
                paths.push((path, first.span()));
            }
            _ => {}
        }
    }
    paths
}

pub fn idents_in(code: TokenStream) -> Vec<String> {
    let idents = code.into_iter().flat_map(|token| match token {
        TokenTree::Ident(ident) => vec![ident.to_string()],
        TokenTree::Group(group) => idents_in(group.stream()),
        _ => Vec::new(),
    });
    idents.collect()
}
