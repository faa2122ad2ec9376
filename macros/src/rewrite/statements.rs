//! Blocks, and the statements in them.

use super::emit::verbatim;
use super::place::is_place;
use super::{Rewriter, origins};
use crate::survey::{Ty, mutability};
use crate::tokens::{arguments, is_punct, last_name, lone_name, untyped};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Attribute, Block, Expr, Local, Pat, Stmt};

impl Rewriter<'_> {
    pub(super) fn block(&mut self, block: &mut Block) {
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

    /// Rewrites `stmt`, which comes before `rest`, and returns its `cfg` attributes.
    fn statement(&mut self, stmt: &mut Stmt, rest: &mut [Stmt]) -> Vec<Attribute> {
        let mut attrs = Vec::new();
        match stmt {
            Stmt::Local(local) => {
                attrs.clone_from(&local.attrs);
                self.local(local, rest);
            }
            Stmt::Expr(expr, semicolon) => attrs = self.attributed(expr, semicolon.is_some()),
            Stmt::Macro(stmt) => {
                attrs.clone_from(&stmt.attrs);
                // As `pin!` does in some crates, it may bind the name to something else.
                if let Some(name) = arguments(&stmt.mac).and_then(|it| lone_name(it.first()?)) {
                    self.body.locals.forget_free(&name);
                }
                self.invocation(&mut stmt.mac);
            }
            Stmt::Item(item) => self.visit_item_mut(item),
        }
        attrs.retain(|attr| last_name(attr.path()) == "cfg");
        attrs
    }

    /// Rewrites an expression that may start with attributes, and returns those.
    fn attributed(&mut self, expr: &mut Expr, is_discarded: bool) -> Vec<Attribute> {
        let mut rewrite = |expr: &mut Expr| {
            if is_discarded {
                self.discard(expr);
            }
            self.expr(expr);
        };
        let split = |input: ParseStream| {
            Ok((
                input.call(Attribute::parse_outer)?,
                input.parse::<TokenStream>()?,
            ))
        };
        let tokens = expr.to_token_stream();
        let parts =
            is_punct(tokens.clone().into_iter().next().as_ref(), '#').then(|| split.parse2(tokens));
        let Some(Ok((attrs, rest))) = parts else {
            rewrite(expr);
            return Vec::new();
        };
        if let Ok(mut rest) = syn::parse2(rest) {
            rewrite(&mut rest);
            *expr = Expr::Verbatim(quote!(#(#attrs)* #rest));
        }
        attrs
    }

    fn local(&mut self, local: &mut Local, rest: &mut [Stmt]) {
        let (mut ty, mut pointee, mut home, mut free) = (None, None, None, None);
        if let Some(init) = &mut local.init {
            ty = Some(self.type_of(&init.expr));
            pointee = self.pointee_name(&init.expr);
            if matches!(&local.pat, Pat::Ident(name) if name.mutability.is_none())
                && !self.body.is_constant
            {
                home = self.keep_home(&init.expr);
            }
            if let Pat::Type(typed) = &local.pat {
                self.coerce(&mut init.expr, &Ty::of(&typed.ty));
            }
            free = self.bind_box(&local.pat, &mut init.expr, rest);
            if let Expr::Closure(closure) = &mut *init.expr {
                self.closure(closure, Ty::Inferred);
            } else if self.body.is_constant || !is_place(&init.expr) {
                self.expr(&mut init.expr);
            } else {
                // A pattern may borrow or move pieces, so the place must stay one.
                let before = self.scrutinee(&mut init.expr, &[untyped(&local.pat)]);
                if !before.is_empty() {
                    self.body.slots.push(quote!(let () = #before;));
                }
            }
            init.diverge
                .iter_mut()
                .for_each(|(_, otherwise)| self.expr(otherwise));
        }
        self.bind(&mut local.pat, ty);
        if let (Pat::Ident(name), Some(_)) = (untyped(&local.pat), &local.init) {
            self.body
                .locals
                .initialised(name.ident.clone(), pointee, home, free);
        }
    }
}
