//! Tells which expressions are followed places, and takes those apart.

use super::emit::emit_at;
use super::place::{Place, Root, Step, base, is_place, reborrowed, root_of};
use super::{Rewriter, Safety};
use crate::tokens::{bare, last_name, lone_name, start};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;

impl Rewriter<'_> {
    fn is_static_mut(&self, path: &syn::Path) -> bool {
        let is_named = |(name, _): &&(String, bool)| path.is_ident(name);
        match self.statics.iter().rfind(is_named) {
            Some(&(_, is_mutable)) => is_mutable,
            None => self.survey.is_static_mut(path),
        }
    }

    pub(super) fn root_kind(&self, root: &Expr) -> Root {
        let Expr::Path(path) = root else {
            return Root::Value;
        };
        let name = last_name(&path.path);
        if lone_name(root).is_some_and(|name| self.body.locals.get(&name).is_some()) {
            Root::Variable
        } else if self.body.safety != Safety::Safe && self.is_static_mut(&path.path) {
            Root::StaticMut
        } else if lone_name(root).is_some() && !name.starts_with(char::is_uppercase) {
            Root::Variable
        } else {
            Root::Item
        }
    }

    fn may_be_raw(&self, pointer: &Expr) -> bool {
        let is_gate = |it: &Expr| {
            matches!(bare(it), Expr::MethodCall(call)
            if call.method == "__racewatch_open")
        };
        // The types of fields are matched by name alone, which is too weak to skip a check on.
        let is_known = !matches!(
            bare(pointer),
            Expr::Field(_) | Expr::Index(_) | Expr::Unary(_)
        ) && self.root_kind(bare(pointer)) != Root::StaticMut;
        let is_rewritten = matches!(bare(pointer), Expr::Unary(unary) if is_gate(&unary.expr));
        let is_safe = is_known && self.type_of(pointer).is_safe_pointer();
        !(self.body.safety == Safety::Safe || is_gate(pointer) || is_rewritten || is_safe)
    }

    /// Whether the place `expr` may lie behind a raw pointer or in a `static mut`.
    pub(super) fn is_followed(&self, expr: &Expr) -> bool {
        match (expr, base(expr)) {
            (Expr::Unary(_), Some(pointer)) if self.may_be_raw(pointer) => true,
            (_, Some(base)) => self.is_followed(base),
            (_, None) => self.root_kind(expr) == Root::StaticMut,
        }
    }

    /// Whether `expr` has no effect and makes no access that is followed.
    pub(super) fn is_pure(&self, expr: &Expr) -> bool {
        match expr {
            _ if self.is_followed(expr) => false,
            Expr::Lit(_) | Expr::Path(_) => true,
            Expr::Cast(cast) => self.is_pure(&cast.expr),
            Expr::Index(index) => self.is_pure(&index.expr) && self.is_pure(&index.index),
            Expr::MethodCall(call) => {
                call.method == "len" && call.args.is_empty() && self.is_pure(&call.receiver)
            }
            Expr::Range(range) => range
                .start
                .iter()
                .chain(&range.end)
                .all(|end| self.is_pure(end)),
            Expr::Binary(binary) => {
                const ARITHMETIC: [&str; 10] = ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"];
                ARITHMETIC.contains(&&*binary.op.to_token_stream().to_string())
                    && self.is_pure(&binary.left)
                    && self.is_pure(&binary.right)
            }
            _ => base(expr).is_some_and(|base| self.is_pure(base)),
        }
    }

    /// Takes `expr` apart and rewrites its indexes. The root is left for the caller to rewrite.
    pub(super) fn split(&mut self, expr: &Expr) -> Place {
        let Some(inner) = base(expr) else {
            return Place {
                root: expr.clone(),
                kind: self.root_kind(expr),
                steps: Vec::new(),
                indexes: quote!(),
                name: self.name_of(expr),
                span: start(expr),
                is_borrowed: false,
                cell: None,
                home: None,
                shortcut: None,
                is_cell_pointer: matches!(expr, Expr::MethodCall(call) if call.method == "get"),
            };
        };
        let mut place = self.split(inner);
        if let Expr::Field(syn::ExprField { base, .. })
        | Expr::Index(syn::ExprIndex { expr: base, .. }) = expr
            && let Some(syn::ExprReference {
                and_token,
                mutability,
                ..
            }) = reborrowed(base)
        {
            place
                .steps
                .push(Step::Borrow(quote!(#and_token #mutability)));
        }
        let step = match expr {
            Expr::Unary(_) => Step::Deref {
                star: start(expr),
                may_be_raw: self.may_be_raw(inner),
            },
            Expr::Field(field) => Step::Field(field.member.clone()),
            Expr::Index(index) => self.index(index, &mut place.indexes),
            _ => Step::Parentheses(start(expr)),
        };
        place.steps.push(step);
        place
    }

    fn index(&mut self, index: &syn::ExprIndex, hoisted: &mut TokenStream) -> Step {
        let (brackets, mut operand) = (index.bracket_token.span.join(), (*index.index).clone());
        let (span, follow) = emit_at(brackets);
        let is_pure = self.is_pure(&operand);
        self.expr(&mut operand);
        let (real, again) = if !is_pure {
            let slot = self.slot(quote!(#follow::Index(::core::option::Option::None)));
            hoisted.extend(quote_spanned!(span=> #slot.set(#operand);));
            (
                quote_spanned!(span=> #slot.take()),
                quote_spanned!(span=> #slot.copy()),
            )
        } else if is_place(&operand) && self.root_kind(root_of(&operand)) == Root::Variable {
            (
                quote!(#operand),
                quote_spanned!(span=> #follow::probe(&raw const #operand).copy()),
            )
        } else {
            (quote!(#operand), quote!(#operand))
        };
        Step::Index {
            brackets,
            real,
            again,
        }
    }
}
