//! Turns ordinary code into tracked code.
//!
//! Types are unknown here. So a check is put wherever an access might be, and asks a probe, which
//! the compiler resolves by type, whether there is one. The user's own expression stays as it is
//! wherever possible, and with it its moves, borrows, temporaries and errors.

mod access;
mod allocation;
mod arc;
mod cells;
mod coercions;
mod emit;
mod expr;
mod foreign;
mod frees;
mod gate;
mod guards;
mod items;
mod locals;
mod macros;
mod names;
mod origins;
mod paths;
mod place;
mod pointers;
mod receivers;
mod shortcut;
mod split;
mod statements;
mod types;

use crate::survey::{Survey, Ty};
use emit::verbatim;
use locals::Locals;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Expr, Ident, Item};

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
    allowed: Vec<&'static str>,
}

impl Body {
    fn allow(&mut self, lint: &'static str) {
        if !self.allowed.contains(&lint) {
            self.allowed.push(lint);
        }
    }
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

    /// Runs `rewrite` on code in which unsafe operations are allowed.
    fn as_unsafe(&mut self, rewrite: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.body.safety, Safety::Unsafe);
        rewrite(self);
        self.body.safety = outer;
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
}
