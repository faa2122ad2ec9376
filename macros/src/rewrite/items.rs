//! The walk over items and functions.

use super::emit::verbatim;
use super::{Body, Rewriter, Safety, foreign, guards, paths};
use crate::survey::Ty;
use crate::tokens::{any_ident, is_ours, mentions};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, FnArg, Item, Signature};

impl VisitMut for Rewriter<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        match item {
            Item::Use(item) => return paths::swap_import(item),
            Item::Macro(item) if item.ident.is_some() => return self.definition(&mut item.mac),
            _ => {}
        }
        let owner = match &item {
            Item::Impl(item) => Ty::of(&item.self_ty).name().to_owned(),
            _ => String::new(),
        };
        let outer = std::mem::replace(&mut self.owner, owner);
        let body = Body {
            is_constant: true,
            ..Body::default()
        };
        let allow = self.in_body(body, |this| visit_mut::visit_item_mut(this, item));
        self.owner = outer;
        if let Some(allow) = allow {
            *item = Item::Verbatim(quote!(#allow #item));
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        self.function(
            &mut function.attrs,
            &mut function.sig,
            Some(&mut function.block),
        );
    }

    fn visit_impl_item_fn_mut(&mut self, function: &mut syn::ImplItemFn) {
        self.function(
            &mut function.attrs,
            &mut function.sig,
            Some(&mut function.block),
        );
    }

    fn visit_trait_item_fn_mut(&mut self, function: &mut syn::TraitItemFn) {
        self.function(
            &mut function.attrs,
            &mut function.sig,
            function.default.as_mut(),
        );
    }

    fn visit_item_static_mut(&mut self, item: &mut syn::ItemStatic) {
        self.name_shared(&mut item.expr, &item.ident.to_string());
        self.coerce(&mut item.expr, &Ty::of(&item.ty));
        visit_mut::visit_item_static_mut(self, item);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        paths::swap_path(path);
        self.in_constant(|this| visit_mut::visit_path_mut(this, path));
    }

    fn visit_qself_mut(&mut self, qself: &mut syn::QSelf) {
        self.visit_type_mut(&mut qself.ty);
    }

    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        if let syn::Type::Path(path) = ty {
            paths::swap_qualified(&mut path.qself, &mut path.path);
        }
        self.in_constant(|this| visit_mut::visit_type_mut(this, ty));
    }

    fn visit_expr_path_mut(&mut self, path: &mut syn::ExprPath) {
        paths::swap_qualified(&mut path.qself, &mut path.path);
        visit_mut::visit_expr_path_mut(self, path);
    }

    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}

    fn visit_pat_mut(&mut self, pattern: &mut syn::Pat) {
        self.in_constant(|this| visit_mut::visit_pat_mut(this, pattern));
    }

    fn visit_item_mod_mut(&mut self, item: &mut syn::ItemMod) {
        let items = item.content.iter().flat_map(|(_, items)| items);
        let own = items.filter_map(crate::survey::mutability).collect();
        let outer = std::mem::replace(&mut self.statics, own);
        visit_mut::visit_item_mod_mut(self, item);
        self.statics = outer;
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.expr(expr);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let scope = self.body.locals.enter();
        self.bind(&mut arm.pat, None);
        if let Some((_, guard)) = &mut arm.guard {
            self.expr(guard);
        }
        self.enclosed(&mut arm.body);
        self.body.locals.leave(scope);
    }

    fn visit_macro_mut(&mut self, mac: &mut syn::Macro) {
        self.invocation(mac);
    }
}

impl Rewriter<'_> {
    fn function(
        &mut self,
        attrs: &mut Vec<Attribute>,
        sig: &mut Signature,
        block: Option<&mut Block>,
    ) {
        // It is rewritten by its own attribute, which comes later.
        if attrs.iter().any(is_ours) {
            return;
        }
        visit_mut::visit_signature_mut(self, sig);
        let Some(block) = block else {
            return self.adapt_receiver(sig, None);
        };
        if self.can_drop_const(sig, block) {
            sig.constness = None;
        }
        let body = Body {
            safety: if sig.unsafety.is_some() {
                Safety::Unsafe
            } else {
                Safety::Safe
            },
            is_constant: sig.constness.is_some(),
            output: Ty::of_output(&sig.output),
            ..Body::default()
        };
        let allow = self.in_body(body, |this| {
            for input in &mut sig.inputs {
                match input {
                    FnArg::Typed(input) => this.bind(&mut input.pat, Some(Ty::of(&input.ty))),
                    FnArg::Receiver(receiver) => {
                        this.body.locals.declare("self", Ty::of(&receiver.ty))
                    }
                }
            }
            let tables = |block: &mut Block| {
                [
                    foreign::notices(sig, block, this.survey),
                    guards::table(sig, block),
                ]
            };
            let tables = (!this.body.is_constant).then(|| tables(block));
            this.coerce_block(block, &this.body.output.clone());
            this.block(block);
            this.adapt_receiver(sig, Some(block));
            block
                .stmts
                .splice(..0, tables.into_iter().flatten().map(verbatim));
        });
        attrs.splice(..0, allow);
    }

    /// Whether a `const` method reaches into tracked state, which no constant can do, and no
    /// constant is seen to call it.
    fn can_drop_const(&self, sig: &Signature, block: &Block) -> bool {
        let is_tracked = |ty: &Ty| {
            let name = self.survey.unalias(ty).name();
            name.starts_with("Atomic") || ["Cell", "RefCell", "UnsafeCell"].contains(&name)
        };
        let is_tracked_field = |name: &str| self.field(name).is_some_and(|ty| ty.any(&is_tracked));
        sig.constness.is_some()
            && (sig.receiver().is_some() || mentions(&sig.inputs, &["Self"]))
            && !self.survey.in_constants.contains(&sig.ident.to_string())
            && mentions(
                block,
                &["get", "get_mut", "into_inner", "as_ptr", "replace"],
            )
            && (any_ident(block, &is_tracked_field) || ["0", "1"].into_iter().any(is_tracked_field))
    }
}
