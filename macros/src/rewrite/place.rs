//! A place expression, taken apart so that checks can name it again without repeating its effects.

use super::emit::emit_at;
use crate::tokens::{bare, generated, start};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident, Member, UnOp};

/// One projection.
pub enum Step {
    /// `may_be_raw` is false where the pointer is known to be a safe one.
    Deref {
        star: Span,
        may_be_raw: bool,
    },
    Field(Member),
    /// The index as the place has it, and as a check may evaluate it again.
    Index {
        brackets: Span,
        real: TokenStream,
        again: TokenStream,
    },
    /// The `&` or `&mut` in `(&mut *p)[i]`, which only spells out what indexing does anyway.
    Borrow(TokenStream),
    Parentheses(Span),
}

/// What a place starts from.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    Variable,
    StaticMut,
    /// A static or a constant.
    Item,
    /// A temporary.
    Value,
}

pub struct Place {
    pub root: Expr,
    pub kind: Root,
    pub steps: Vec<Step>,
    /// Statements that evaluate the indexes which cannot be evaluated twice.
    pub indexes: TokenStream,
    /// What reports call the root.
    pub name: String,
    pub span: Span,
    /// Whether a reference to it is made.
    pub is_borrowed: bool,
    /// The probe of the cell whose `get` is the root.
    pub cell: Option<TokenStream>,
    /// What the root may point into.
    pub home: Option<TokenStream>,
    /// The condition under which its checks can be skipped.
    pub shortcut: Option<TokenStream>,
    /// Whether the root is a call of `get`.
    pub is_cell_pointer: bool,
}

/// The operand of a projection.
pub fn base(expr: &Expr) -> Option<&Expr> {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
            Some(expr)
        }
        Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Some(&unary.expr),
        Expr::Field(syn::ExprField { base, .. })
        | Expr::Index(syn::ExprIndex { expr: base, .. }) => {
            Some(reborrowed(base).map_or(base, |borrow| &borrow.expr))
        }
        _ => None,
    }
}

/// `expr`, if it borrows a place.
pub fn reborrowed(expr: &Expr) -> Option<&syn::ExprReference> {
    match bare(expr) {
        Expr::Reference(borrow) if is_place(&borrow.expr) => Some(borrow),
        _ => None,
    }
}

pub fn is_place(expr: &Expr) -> bool {
    matches!(bare(expr), Expr::Path(_)) || base(bare(expr)).is_some()
}

pub fn root_of(expr: &Expr) -> &Expr {
    base(expr).map_or(expr, root_of)
}

/// As [`root_of`], except that it stops at a borrow.
pub fn root_of_mut(expr: &mut Expr) -> &mut Expr {
    if base(expr).is_none() {
        return expr;
    }
    root_of_mut(match expr {
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Group(syn::ExprGroup { expr, .. })
        | Expr::Unary(syn::ExprUnary { expr, .. })
        | Expr::Field(syn::ExprField { base: expr, .. })
        | Expr::Index(syn::ExprIndex { expr, .. }) => expr,
        _ => unreachable!("it has a base"),
    })
}

/// The variable that holds what a check knows of a temporary root.
pub fn held() -> Ident {
    Ident::new("__racewatch_root", Span::mixed_site())
}

impl Place {
    /// `root` under `steps`, as the user wrote them.
    pub fn project(root: TokenStream, steps: &[Step]) -> TokenStream {
        steps.iter().fold(root, |base, step| match step {
            Step::Deref { star, .. } => quote_spanned!(*star=> *#base),
            Step::Field(member) => quote_spanned!(start(member)=> #base.#member),
            Step::Index { brackets, real, .. } => quote_spanned!(*brackets=> #base[#real]),
            Step::Borrow(borrow) => quote_spanned!(generated(start(borrow))=> (#borrow #base)),
            Step::Parentheses(span) => quote_spanned!(generated(*span)=> (#base)),
        })
    }

    /// `root` under `steps`, for a check.
    pub fn restate(&self, root: TokenStream, steps: &[Step]) -> TokenStream {
        let span = generated(self.span);
        steps.iter().fold(root, |base, step| match step {
            Step::Deref { .. } => quote_spanned!(span=> (*#base)),
            Step::Field(member) => quote_spanned!(span=> #base.#member),
            Step::Index { again, .. } => quote_spanned!(span=> #base[#again]),
            Step::Borrow(_) | Step::Parentheses(_) => base,
        })
    }

    /// The root, for a check.
    pub fn stated_root(&self) -> TokenStream {
        match self.kind {
            Root::Value => held().into_token_stream(),
            _ => self.root.to_token_stream(),
        }
    }

    /// A pointer to `root` under the first `count` steps.
    pub fn address(&self, root: TokenStream, count: usize) -> TokenStream {
        let steps = &self.steps[..count];
        let place = self.restate(root, steps);
        // A constant has no address until it is borrowed.
        if self.kind == Root::Item && !steps.iter().any(|step| matches!(step, Step::Deref { .. })) {
            quote_spanned!(generated(self.span)=> &#place)
        } else {
            quote_spanned!(generated(self.span)=> &raw const #place)
        }
    }

    /// A pointer to the whole place, for a check.
    pub fn stated_address(&self) -> TokenStream {
        self.address(self.stated_root(), self.steps.len())
    }

    /// The expression that prepares a borrow of the place, and gives the buffer that this owns.
    pub fn owned(&self, root: TokenStream) -> TokenStream {
        let (span, follow) = emit_at(self.span);
        // A probe would settle a type that is yet to be inferred, as in `&*pointer.cast()`.
        let is_typed = self.kind == Root::StaticMut
            || self.is_cell_pointer
            || self.steps.iter().any(|step| matches!(step, Step::Field(_)));
        let whole = self.address(root, self.steps.len());
        match is_typed {
            true => quote_spanned! {span=>
                if __racewatch_part.is_exact() {
                    #follow::probe(#whole).borrowed(&mut __racewatch_part)
                } else {
                    #follow::Range::EMPTY
                }
            },
            false => quote_spanned!(span=> #follow::Range::EMPTY),
        }
    }

    /// The block that evaluates `code`. Its first statement marks it as generated.
    pub fn block(&self, code: TokenStream) -> TokenStream {
        let (span, indexes) = (generated(self.span), &self.indexes);
        quote_spanned!(span=> {
            #indexes
            #[allow(unused_unsafe, static_mut_refs, dangerous_implicit_autorefs)]
            unsafe { let __racewatch_part: (); #code }
        })
    }

    /// The expression that runs `checks`, or on the shortcut `otherwise`.
    pub fn unless_repeat(&self, checks: TokenStream, otherwise: TokenStream) -> TokenStream {
        let (span, follow) = emit_at(self.span);
        let checks =
            quote_spanned!(span=> { let mut __racewatch_part = #follow::Part::NONE; #checks });
        match &self.shortcut {
            Some(is_repeat) => quote_spanned! {span=>
             if #is_repeat { #otherwise } else { #follow::cold_path(); #checks }
            },
            None => checks,
        }
    }

    /// The block that runs `checks`.
    pub fn check_block(&self, checks: TokenStream) -> TokenStream {
        self.block(self.unless_repeat(checks, quote!()))
    }

    /// The place, with `checks` run once its root is known; and what must run before it for that.
    pub fn with_checks(&self, checks: TokenStream) -> (TokenStream, Expr) {
        let (root, held, checks) = (&self.root, held(), self.check_block(checks));
        let (before, root) = match self.kind {
            Root::Value => (
                quote!(),
                quote_spanned! {generated(self.span)=>
                    (match (#root) { #held => { #checks; #held } })
                },
            ),
            _ => (checks, quote!(#root)),
        };
        (before, self.rebuild(root, &self.steps))
    }

    /// As [`project`](Self::project), as an expression that binds as it should.
    pub fn rebuild(&self, root: TokenStream, steps: &[Step]) -> Expr {
        let place = Self::project(root, steps);
        Expr::Verbatim(quote_spanned!(generated(self.span)=> (#place)))
    }
}
