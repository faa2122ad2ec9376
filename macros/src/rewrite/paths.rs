//! Swaps the paths of std's concurrent modules for those of their mirrors.

use crate::survey::{Survey, imports, paths_in};
use crate::tokens::{STD_ROOTS, is_punct, is_std, mentions, regroup, starts_with_colons};
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Ident, Item, ItemUse, Path, QSelf, Token, UsePath, UseTree};

const MODULES: [&str; 4] = ["cell", "hint", "sync", "thread"];

fn is_mirrored_crate(root: &Ident) -> bool {
    cfg!(feature = "parking_lot") && root == "parking_lot"
}

fn is_mirrored(root: &Ident, next: &Ident) -> bool {
    is_mirrored_crate(root) || (is_std(&root.to_string()) && MODULES.iter().any(|it| next == it))
}

/// Returns whether it did swap.
pub fn swap_path(path: &mut Path) -> bool {
    let segments = &mut path.segments;
    let swaps = segments.len() > 1 && is_mirrored(&segments[0].ident, &segments[1].ident);
    if swaps {
        let span = segments[0].ident.span();
        segments.insert(0, Ident::new("racewatch", span).into());
        path.leading_colon = Some(Token![::](span));
    }
    swaps
}

/// Swaps the trait's path in `<T as Trait>::item`, whose length is noted in `qself`.
pub fn swap_qualified(qself: &mut Option<QSelf>, path: &mut Path) {
    if let Some(qself) = qself.as_mut().filter(|qself| qself.position > 0) {
        qself.position += usize::from(swap_path(path));
    }
}

pub fn swap_import(item: &mut ItemUse) {
    // The mirror's own import may lose its last use.
    if imports(&item.tree)
        .iter()
        .any(|(_, path)| path.len() == 2 && path[0] == "racewatch")
    {
        item.attrs.push(syn::parse_quote!(#[allow(unused_imports)]));
    }
    if swap_tree(&mut item.tree) && !matches!(item.tree, UseTree::Group(_)) {
        item.leading_colon = Some(Token![::](item.use_token.span));
    }
}

fn swap_tree(tree: &mut UseTree) -> bool {
    let root = match tree {
        UseTree::Group(group) => {
            return group
                .items
                .iter_mut()
                .map(swap_tree)
                .filter(|&it| it)
                .count()
                > 0;
        }
        UseTree::Glob(_) => return false,
        UseTree::Path(path) => path.ident.clone(),
        UseTree::Name(name) => name.ident.clone(),
        UseTree::Rename(rename) => rename.ident.clone(),
    };
    let reaches_mirror =
        |(_, path): &(String, Vec<String>)| path.get(1).is_none_or(|it| MODULES.contains(&&**it));
    let swaps = is_mirrored_crate(&root)
        || (is_std(&root.to_string()) && imports(tree).iter().any(reaches_mirror));
    if swaps {
        *tree = UseTree::Path(UsePath {
            ident: Ident::new("racewatch", root.span()),
            colon2_token: Token![::](root.span()),
            tree: Box::new(tree.clone()),
        });
    }
    swaps
}

/// Swaps the paths in code that cannot be parsed, such as a macro's.
pub fn swap_tokens(code: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let mut swapped: Vec<TokenTree> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => swapped.push(regroup(group, swap_tokens(group.stream()))),
            TokenTree::Ident(root) if starts_mirrored(root, &tokens[index + 1..]) => {
                let has_colons = index >= 2 && starts_with_colons(&tokens[index - 2..]);
                let is_segment = has_colons && index >= 3 && is_name(&tokens[index - 3]);
                if !is_segment && !is_punct(swapped.last(), '$') {
                    let colons = (!has_colons).then(|| Token![::](root.span()));
                    swapped.extend(quote_spanned!(root.span()=> #colons racewatch::));
                }
                swapped.push(token.clone());
            }
            _ => swapped.push(token.clone()),
        }
    }
    swapped.into_iter().collect()
}

fn starts_mirrored(root: &Ident, rest: &[TokenTree]) -> bool {
    let next = rest.get(2).filter(|_| starts_with_colons(rest));
    match next {
        Some(TokenTree::Ident(next)) => is_mirrored(root, next),
        Some(group) => {
            let first = Ident::new(MODULES[0], Span::call_site());
            is_mirrored_crate(root) || (is_mirrored(root, &first) && mentions(group, &MODULES))
        }
        None => false,
    }
}

/// Whether `token` can be a path's segment.
fn is_name(token: &TokenTree) -> bool {
    let is_segment_keyword = || mentions(token, &["crate", "self", "super", "Self"]);
    matches!(token, TokenTree::Ident(_))
        && (syn::parse2::<Ident>(token.clone().into()).is_ok() || is_segment_keyword())
}

/// A use of each `use racewatch::std;` that `item` relied on before its paths were swapped.
pub fn uses_of_mirrors(item: &Item, survey: &Survey) -> TokenStream {
    let imports = || {
        survey
            .outline
            .modules
            .iter()
            .flat_map(|module| &module.imports)
    };
    let paths = if matches!(item, Item::Mod(_)) {
        Vec::new()
    } else {
        paths_in(item.to_token_stream())
    };
    let is_relied_on = |root: &&str| {
        imports().any(|(_, path)| *path == ["racewatch", root])
            && paths.iter().any(|(path, _)| {
                path[0] == *root && path.get(1).is_none_or(|it| MODULES.contains(&&**it))
            })
    };
    let roots = STD_ROOTS
        .into_iter()
        .filter(is_relied_on)
        .map(|root| Ident::new(root, Span::call_site()));
    quote!(#(const _: #roots::fmt::Error = #roots::fmt::Error;)*)
}
