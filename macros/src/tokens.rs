//! Small helpers for reading and making tokens.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, BinOp, Expr, ExprCall, Macro, Pat, Path, Token};

pub const STD_ROOTS: [&str; 3] = ["std", "core", "alloc"];

/// A span for generated code: errors point at `user`, and lints know that it is not the user's.
pub fn generated(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}

/// The span of the first token of `node`.
pub fn start(node: &dyn ToTokens) -> Span {
    let first = node.to_token_stream().into_iter().next();
    first.map_or_else(Span::call_site, |token| token.span())
}

/// Whether `test` holds for any identifier in `node`.
pub fn any_ident(node: &dyn ToTokens, test: &dyn Fn(&str) -> bool) -> bool {
    node.to_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident.to_string()),
        TokenTree::Group(group) => any_ident(&group.stream(), test),
        _ => false,
    })
}

/// Whether `node` holds one of the identifiers `names`.
pub fn mentions(node: &dyn ToTokens, names: &[&str]) -> bool {
    any_ident(node, &|ident| names.contains(&ident))
}

/// The arguments of `call`, if they are expressions between commas.
pub fn arguments(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    call.parse_body_with(Punctuated::parse_terminated).ok()
}

/// Whether `call` takes the address of its argument.
pub fn is_addr_of(call: &Macro) -> bool {
    mentions(&call.path, &["addr_of", "addr_of_mut"])
}

/// Whether it names std, or a crate that std re-exports.
pub fn is_std(name: &str) -> bool {
    STD_ROOTS.contains(&name)
}

pub fn is_punct(token: Option<&TokenTree>, symbol: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == symbol)
}

/// Whether `op` compares, and so borrows its operands.
pub fn is_comparison(op: &BinOp) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Eq(_) | Ne(_) | Lt(_) | Le(_) | Gt(_) | Ge(_))
}

/// Whether `op` is `+=` or one of its kin.
pub fn is_compound_assignment(op: &BinOp) -> bool {
    !is_comparison(op) && is_punct(op.to_token_stream().into_iter().last().as_ref(), '=')
}

/// Whether `tokens` start with `::`.
pub fn starts_with_colons(tokens: &[TokenTree]) -> bool {
    is_punct(tokens.first(), ':') && is_punct(tokens.get(1), ':')
}

/// `group` with other contents.
pub fn regroup(group: &proc_macro2::Group, stream: TokenStream) -> TokenTree {
    let mut new = proc_macro2::Group::new(group.delimiter(), stream);
    new.set_span(group.span());
    new.into()
}

pub fn segments(path: &Path) -> Vec<String> {
    path.segments
        .iter()
        .map(|segment| segment.ident.to_string())
        .collect()
}

pub fn last_name(path: &Path) -> String {
    let last = path.segments.last();
    last.map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

/// `expr` without the parentheses around it.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(paren) => bare(&paren.expr),
        Expr::Group(group) => bare(&group.expr),
        _ => expr,
    }
}

/// As [`bare`].
pub fn bare_mut(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr::Paren(paren) => bare_mut(&mut paren.expr),
        Expr::Group(group) => bare_mut(&mut group.expr),
        _ => expr,
    }
}

/// `pattern` without its type.
pub fn untyped(pattern: &Pat) -> &Pat {
    match pattern {
        Pat::Type(typed) => &typed.pat,
        _ => pattern,
    }
}

/// The name that `expr` consists of.
pub fn lone_name(expr: &Expr) -> Option<String> {
    match bare(expr) {
        Expr::Path(path) if path.qself.is_none() => path.path.get_ident().map(ToString::to_string),
        _ => None,
    }
}

/// The path of the function that `expr` calls.
pub fn callee(expr: &Expr) -> Option<&Path> {
    match bare(expr) {
        Expr::Call(call) => match bare(&call.func) {
            Expr::Path(func) => Some(&func.path),
            _ => None,
        },
        _ => None,
    }
}

/// The call that `expr` is known to be.
pub fn call_mut(expr: &mut Expr) -> &mut ExprCall {
    match bare_mut(expr) {
        Expr::Call(call) => call,
        _ => unreachable!("it has a callee"),
    }
}

/// Whether `attr` is one of racewatch's, plain or in a `cfg_attr`.
pub fn is_ours(attr: &Attribute) -> bool {
    let is_named =
        mentions(&attr.meta, &["racewatch"]) && mentions(&attr.meta, &["test", "main", "track"]);
    let head = segments(attr.path()).swap_remove(0);
    head == "track" || (is_named && (head == "racewatch" || head == "cfg_attr"))
}
