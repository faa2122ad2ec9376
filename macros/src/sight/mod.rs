//! Names that an item takes from std through imports that its attribute cannot rewrite.
//!
//! A function that keeps such names to itself gets tracked imports of its own. Where the values
//! are shared with code outside, only `use racewatch::std;` can help, and an error says so.

mod scope;

use crate::survey::{Summary, Survey, imports, paths_in};
use crate::tokens::generated;
use crate::walk::{Node, Visitor};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use scope::{Scope, locate};
use std::collections::HashSet;
use syn::{Error, Ident, Item, Pat, Stmt};

/// The items of each module of std that order threads, start them, or hold shared state.
const RELEVANT: [(&str, &str); 5] = [
    ("cell", "Cell RefCell UnsafeCell"),
    (
        "thread",
        "Builder JoinHandle Scope ScopedJoinHandle Thread park park_timeout scope spawn",
    ),
    (
        "sync",
        "Arc Barrier Condvar LazyLock Mutex MutexGuard Once OnceLock RwLock Weak",
    ),
    ("mpsc", "Receiver Sender SyncSender channel sync_channel"),
    (
        "atomic",
        "AtomicBool AtomicI8 AtomicI16 AtomicI32 AtomicI64 AtomicIsize AtomicPtr AtomicU8 \
         AtomicU16 AtomicU32 AtomicU64 AtomicUsize fence",
    ),
];

fn is_relevant(path: &[String]) -> bool {
    let has = |pair: &[String]| {
        RELEVANT
            .iter()
            .any(|(module, names)| pair[0] == *module && names.split(' ').any(|it| it == pair[1]))
    };
    path.windows(2).any(has)
}

/// The names that an item declares or imports for itself.
#[derive(Default)]
struct OwnNames {
    names: HashSet<String>,
    /// Whether it imports `super::*`.
    inherits: bool,
}

impl Visitor for OwnNames {
    fn visit(&mut self, node: Node<'_>) {
        match &node {
            Node::Item(Item::Use(item)) => {
                for (name, path) in imports(&item.tree) {
                    self.inherits |= path == ["super"];
                    self.names.insert(name);
                }
            }
            Node::Item(Item::Impl(_)) => {}
            Node::Item(item) => self.names.extend(Summary::of(item).map(|it| it.name)),
            // A variable does not hide a module.
            Node::Pat(Pat::Ident(it)) if !RELEVANT.iter().any(|(module, _)| it.ident == module) => {
                self.names.insert(it.ident.to_string());
            }
            _ => {}
        }
        node.descend(self);
    }
}

/// Gives `item` tracked imports for the names that it takes from std. Returns what is wrong.
pub fn bring_into_sight(item: &mut Item, survey: &Survey) -> TokenStream {
    let Some(scope) = locate(item, &survey.outline).filter(|scope| !scope.module().is_tracked)
    else {
        return quote!();
    };
    let mut own = OwnNames::default();
    own.visit(Node::Item(item));
    let signature: Vec<_> = match &*item {
        Item::Mod(_) if !own.inherits => return quote!(),
        Item::Mod(_) => Vec::new(),
        Item::Fn(function) => paths_in(function.sig.to_token_stream()),
        _ => paths_in(item.to_token_stream()),
    };
    let (mut seen, mut seen_for_statics) = (HashSet::new(), HashSet::new());
    let (mut wanted, mut warnings) = (Vec::new(), quote!());
    let static_mut = |_, item: &Summary, path: &[String]| {
        let is_used = item.is_function && survey.declares_static_mut(&path[0]);
        is_used.then(|| format!("`{}` uses the `static mut` `{}`", item.name, path[0]))
    };
    for (path, span) in paths_in(item.to_token_stream()) {
        let name = &path[0];
        if own.names.contains(name) {
            continue;
        } else if let Some(used) = scope.search(name, &mut seen, &Scope::part_of_std) {
            return refuse(span, format!("`{name}` uses `{}`, which", used.join("::")));
        }
        warnings.extend(
            scope
                .search(name, &mut seen_for_statics, &static_mut)
                .map(|subject| warn(span, subject)),
        );
        let Some((full, head)) = scope.untracked(&path).filter(|(full, _)| is_relevant(full))
        else {
            continue;
        };
        if signature.iter().any(|(used, _)| *used == path) {
            return refuse(span, format!("this is `{}`, which", full.join("::")));
        } else if wanted.iter().all(|(known, _, _)| known != name) {
            wanted.push((name.clone(), head, span));
        }
    }
    import(item, &wanted);
    warnings
}

/// A macro can only warn by using something deprecated.
fn warn(span: Span, subject: String) -> TokenStream {
    let message =
        format!("{subject}, which racewatch does not check there: put `#[racewatch::track]` on it");
    let usage = quote_spanned!(span=> UNTRACKED);
    quote! {
        #[warn(deprecated)]
        const _: () = {
            #[deprecated = #message]
            const UNTRACKED: () = ();
            #usage
        };
    }
}

fn refuse(span: Span, subject: String) -> TokenStream {
    let message = format!(
        "{subject} is not tracked, because it is named outside the attribute: add \
         `use racewatch::std;` above the imports of this file, or \
         `#[cfg(test)] use racewatch::std;` if racewatch is a dev-dependency"
    );
    Error::new(span, message).into_compile_error()
}

/// Imports each name from its mirror, and keeps the import outside from counting as unused.
fn import(item: &mut Item, wanted: &[(String, Vec<String>, Span)]) {
    for (name, path, span) in wanted {
        let name = Ident::new(name, *span);
        let path = path.iter().map(|segment| Ident::new(segment, *span));
        let outside = if matches!(item, Item::Mod(_)) {
            quote!(super)
        } else {
            quote!(self)
        };
        let import = Item::Verbatim(quote_spanned! {generated(*span)=>
            #[allow(unused_imports)]
            use {::racewatch #(::#path)* as #name, #outside::#name as _};
        });
        match item {
            Item::Fn(function) => function.block.stmts.insert(0, Stmt::Item(import)),
            Item::Mod(module) => module
                .content
                .iter_mut()
                .for_each(|(_, items)| items.push(import.clone())),
            _ => unreachable!("all of any other item is its signature"),
        }
    }
}
