//! The pieces that generated code is made of.

use crate::tokens::{callee, generated, last_name, mentions};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, Ident, Item, Stmt};

/// The path of the support that generated code calls.
pub struct Follow(Span);

impl ToTokens for Follow {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(quote_spanned!(self.0=> ::racewatch::__private::follow));
    }
}

/// The span for code generated at `user`, and the path of its support.
pub fn emit_at(user: Span) -> (Span, Follow) {
    (generated(user), Follow(generated(user)))
}

/// The line of `user` with the name of what is accessed there.
pub fn at(user: Span, name: &str) -> TokenStream {
    // The call has the user's own span: with a generated one, its line would be the attribute's.
    let here = quote_spanned!(user=> ::racewatch::__private::follow::At::here(#name));
    quote_spanned!(generated(user)=> &const { #here })
}

/// The statement that checks an access of `part`. A stack shows the line of the method's name.
pub fn check(part: &Ident, access: &str, user: Span) -> TokenStream {
    let access = Ident::new(access, user);
    let call = quote_spanned!(user=> .#access());
    quote_spanned!(generated(user)=> #part #call;)
}

/// The variable in which checks keep the memory that a place covers.
pub fn part() -> Ident {
    Ident::new("__racewatch_part", Span::mixed_site())
}

pub fn verbatim(tokens: TokenStream) -> Stmt {
    Stmt::Item(Item::Verbatim(tokens))
}

/// Makes `first` run just before `expr`.
pub fn run_before(expr: &mut Expr, first: TokenStream, user: Span) {
    if !first.is_empty() {
        let (span, follow) = emit_at(user);
        *expr = Expr::Verbatim(quote_spanned!(span=> #follow::after(#first, #expr)));
    }
}

/// Makes `then` run just after `expr`.
pub fn run_after(expr: &mut Expr, then: TokenStream, user: Span) {
    if !then.is_empty() {
        let (span, follow) = emit_at(user);
        *expr = Expr::Verbatim(quote_spanned!(span=> #follow::before(#expr, #then)));
    }
}

/// Whether `expr` calls the function `name` of the support.
pub fn is_marked(expr: &Expr, name: &str) -> bool {
    callee(expr).is_some_and(|path| last_name(path) == name && mentions(path, &["__private"]))
}

/// A call of the support's `function`, which a stack shows at the line of `user`.
pub fn call_at(user: Span, function: &str, args: TokenStream) -> TokenStream {
    let function = Ident::new(function, user);
    quote_spanned!(user=> ::racewatch::__private::follow::#function(#args))
}
