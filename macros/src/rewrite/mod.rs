//! Turns ordinary code into tracked code.
//!
//! Types are unknown here. So a check is put wherever an access might be, and asks a probe, which
//! the compiler resolves by type, whether there is one. The user's own expression stays as it is
//! wherever possible, and with it its moves, borrows, temporaries and errors.

mod access;
mod allocation;
mod arc;
mod cells;
mod expr;
mod foreign;
mod frees;
mod gate;
mod guards;
mod items;
mod locals;
mod macros;
mod origins;
mod paths;
mod place;
mod pointers;
mod receivers;
mod shortcut;
mod split;

use crate::survey::{Survey, Ty, mutability};
use crate::tokens::generated;
use locals::Locals;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, Ident, Item, Stmt};

/// Rewrites `item`, and returns what must stand beside it.
pub fn item(item: &mut Item, survey: &Survey) -> TokenStream {
    let uses = paths::uses_of_mirrors(item, survey);
    Rewriter::new(survey).visit_item_mut(item);
    match item {
        // A function may be a method, beside which no constant can stand.
        Item::Fn(function) => {
            function.block.stmts.insert(0, verbatim(uses));
            quote!()
        }
        _ => uses,
    }
}

pub use macros::expansion;

/// Whether the code being rewritten may dereference a raw pointer.
#[derive(Clone, Copy, Default, PartialEq)]
enum Safety {
    #[default]
    Safe,
    /// It comes from a macro, which may have been called in an `unsafe` block.
    Unknown,
    Unsafe,
}

/// The state within one function.
#[derive(Default)]
struct Body {
    safety: Safety,
    /// Whether the code runs at compile time, where nothing can be checked.
    is_constant: bool,
    locals: Locals,
    output: Ty,
    /// The declarations that the current statement needs before it.
    slots: Vec<TokenStream>,
    /// The lints that generated code would set off in the user's.
    allowed: BTreeSet<&'static str>,
}

struct Rewriter<'a> {
    survey: &'a Survey,
    /// The name of `Self`.
    owner: String,
    body: Body,
    /// The statics and constants of the module and the blocks around, and whether each is mutable.
    statics: Vec<(String, bool)>,
    slot_count: usize,
}

/// The path of the support that generated code calls.
struct Follow(Span);

impl ToTokens for Follow {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(quote_spanned!(self.0=> ::racewatch::__private::follow));
    }
}

/// The span for code generated at `user`, and the path of its support.
fn emit_at(user: Span) -> (Span, Follow) {
    (generated(user), Follow(generated(user)))
}

/// The line of `user` with the name of what is accessed there.
fn at(user: Span, name: &str) -> TokenStream {
    // The call has the user's own span: with a generated one, its line would be the attribute's.
    let here = quote_spanned!(user=> ::racewatch::__private::follow::At::here(#name));
    quote_spanned!(generated(user)=> &const { #here })
}

/// The statement that checks an access of `part`. A stack shows the line of the method's name.
fn check(part: &Ident, access: &str, user: Span) -> TokenStream {
    let access = Ident::new(access, user);
    let call = quote_spanned!(user=> .#access());
    quote_spanned!(generated(user)=> #part #call;)
}

/// The variable in which checks keep the memory that a place covers.
fn part() -> Ident {
    Ident::new("__racewatch_part", Span::mixed_site())
}

fn verbatim(tokens: TokenStream) -> Stmt {
    Stmt::Item(Item::Verbatim(tokens))
}

/// Makes `first` run just before `expr`.
fn run_before(expr: &mut Expr, first: TokenStream, user: Span) {
    if !first.is_empty() {
        let (span, follow) = emit_at(user);
        *expr = Expr::Verbatim(quote_spanned!(span=> #follow::after(#first, #expr)));
    }
}

/// Makes `then` run just after `expr`.
fn run_after(expr: &mut Expr, then: TokenStream, user: Span) {
    if !then.is_empty() {
        let (span, follow) = emit_at(user);
        *expr = Expr::Verbatim(quote_spanned!(span=> #follow::before(#expr, #then)));
    }
}

impl<'a> Rewriter<'a> {
    fn new(survey: &'a Survey) -> Self {
        Self {
            survey,
            owner: String::new(),
            body: Body::default(),
            statics: Vec::new(),
            slot_count: 0,
        }
    }

    /// Declares a variable before the current statement. Unlike a block or a `match` around the
    /// expression that needs it, that leaves the lives of temporaries as they are.
    fn slot(&mut self, initial: TokenStream) -> Ident {
        self.slot_count += 1;
        let name = format_ident!(
            "__racewatch_slot{}",
            self.slot_count,
            span = Span::mixed_site()
        );
        self.body.slots.push(quote!(let mut #name = #initial;));
        name
    }

    /// Runs `rewrite` in a body of its own, and allows in `attrs` the lints that this needs.
    fn in_body(&mut self, body: Body, rewrite: impl FnOnce(&mut Self)) -> Option<Attribute> {
        let outer = std::mem::replace(&mut self.body, body);
        rewrite(self);
        let allowed = std::mem::replace(&mut self.body, outer).allowed;
        let lints = allowed
            .iter()
            .map(|lint| Ident::new(lint, Span::call_site()));
        (!allowed.is_empty()).then(|| syn::parse_quote!(#[allow(#(#lints),*)]))
    }

    /// Runs `rewrite` on code that is evaluated at compile time.
    fn in_constant(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.body.is_constant, true);
        rewrite(self);
        self.body.is_constant = outer;
    }

    /// Rewrites an expression at whose end its temporaries are dropped, as at a statement's.
    fn enclosed(&mut self, expr: &mut Expr) {
        let outer = std::mem::take(&mut self.body.slots);
        self.visit_expr_mut(expr);
        let slots = std::mem::replace(&mut self.body.slots, outer);
        if !slots.is_empty() {
            *expr = syn::parse_quote!({ #(#slots)* #expr });
        }
    }

    fn block(&mut self, block: &mut Block) {
        let known = self.statics.len();
        self.statics
            .extend(block.stmts.iter().filter_map(|stmt| match stmt {
                Stmt::Item(item) => mutability(item),
                _ => None,
            }));
        self.statements(block);
        self.statics.truncate(known);
    }

    fn statements(&mut self, block: &mut Block) {
        let (outer, scope) = (
            std::mem::take(&mut self.body.slots),
            self.body.locals.enter(),
        );
        let mut stmts = Vec::new();
        let mut rest = std::mem::take(&mut block.stmts).into_iter();
        while let Some(mut stmt) = rest.next() {
            let first_local = self.body.locals.enter();
            let attrs = self.statement(&mut stmt, rest.as_mut_slice());
            let slots = self
                .body
                .slots
                .drain(..)
                .map(|slot| verbatim(quote!(#(#attrs)* #slot)));
            stmts.extend(slots.map(|slot| (slot, None)));
            stmts.push((stmt, Some((first_local..self.body.locals.enter(), attrs))));
        }
        for (stmt, declared) in stmts {
            let is_let = matches!(&stmt, Stmt::Local(local) if local.init.is_some());
            block.stmts.push(stmt);
            if let Some((locals, attrs)) = declared.filter(|_| is_let) {
                let renewals = self.body.locals.owners(locals).map(origins::renew);
                block
                    .stmts
                    .extend(renewals.map(|renewal| verbatim(quote!(#(#attrs)* #renewal;))));
            }
        }
        self.body.locals.leave(scope);
        self.body.slots = outer;
    }
}
