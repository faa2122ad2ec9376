//! Coercions to a type that the source shows: of an `Arc` to an unsized one, which the compiler
//! makes for std's alone, and of a reference to a raw pointer, which starts a history.

use super::Rewriter;
use super::emit::emit_at;
use crate::survey::Ty;
use crate::tokens::{arguments, bare, callee, last_name};
use quote::ToTokens;
use syn::{Block, Expr, Stmt};

/// Methods that put their last argument into a collection or a cell.
const INSERTIONS: [&str; 8] = [
    "push",
    "push_back",
    "push_front",
    "insert",
    "send",
    "set",
    "replace",
    "get_or_insert",
];

impl Rewriter<'_> {
    fn needs_coercion(&self, ty: &Ty) -> bool {
        ty.any(&|ty| {
            let aliased = self.survey.unalias(ty);
            *aliased == Ty::Pointer
                || self.is_unsized_arc(ty)
                || (aliased != ty && aliased.any(&Ty::is_unsized_arc))
        })
    }

    fn is_unsized_arc(&self, ty: &Ty) -> bool {
        let is_unsized = |ty: &Ty| self.survey.unalias(ty).any(&|ty| *ty == Ty::Unsized);
        matches!(self.survey.unalias(ty).name(), "Arc" | "Weak") && ty.any(&is_unsized)
    }

    /// Makes the coercions that `expr` needs to be a `target`.
    pub(super) fn coerce(&mut self, expr: &mut Expr, target: &Ty) {
        if !self.needs_coercion(target) {
            return;
        }
        let (is_arc, target) = (self.is_unsized_arc(target), self.survey.unalias(target));
        let first = target.parts().first().unwrap_or(&Ty::Unknown);
        let function = callee(expr).map(last_name).unwrap_or_default();
        match expr {
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.coerce(expr, target)
            }
            Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Unsafe(syn::ExprUnsafe { block, .. }) => {
                self.coerce_block(block, target);
            }
            Expr::If(choice) => {
                self.coerce_block(&mut choice.then_branch, target);
                choice
                    .else_branch
                    .iter_mut()
                    .for_each(|(_, otherwise)| self.coerce(otherwise, target));
            }
            Expr::Match(choice) => choice
                .arms
                .iter_mut()
                .for_each(|arm| self.coerce(&mut arm.body, target)),
            _ if *target == Ty::Pointer => self.mark_pointer(expr),
            Expr::Cast(cast) if is_arc && matches!(*cast.ty, syn::Type::Infer(_)) => {
                *expr = (*cast.expr).clone();
                self.coerce(expr, target);
            }
            _ if is_arc => self.unsize(expr),
            Expr::Closure(closure) => self.coerce(&mut closure.body, target),
            Expr::Tuple(tuple) => tuple
                .elems
                .iter_mut()
                .zip(target.parts())
                .for_each(|(it, ty)| self.coerce(it, ty)),
            Expr::Array(array) => array
                .elems
                .iter_mut()
                .for_each(|element| self.coerce(element, first)),
            Expr::Reference(borrow)
                if matches!(target, Ty::Reference(_)) && !super::place::is_place(&borrow.expr) =>
            {
                self.coerce(&mut borrow.expr, first);
            }
            // A type of the user's may hold its parameter in any way.
            _ if self.survey.types.contains(target.name()) => {}
            Expr::Call(call)
                if call.args.len() == 1 && matches!(&*function, "Some" | "Ok" | "new") =>
            {
                self.coerce(&mut call.args[0], first)
            }
            Expr::Macro(call) if last_name(&call.mac.path) == "vec" => {
                if let Some(mut elements) = arguments(&call.mac) {
                    elements
                        .iter_mut()
                        .for_each(|element| self.coerce(element, first));
                    call.mac.tokens = elements.into_token_stream();
                }
            }
            _ => {}
        }
    }

    pub(super) fn coerce_block(&mut self, block: &mut Block, target: &Ty) {
        match block.stmts.last_mut() {
            Some(Stmt::Expr(tail, None)) => self.coerce(tail, target),
            Some(Stmt::Macro(tail))
                if tail.semi_token.is_none() && last_name(&tail.mac.path) == "vec" =>
            {
                let mut expr = Expr::Macro(syn::ExprMacro {
                    attrs: tail.attrs.clone(),
                    mac: tail.mac.clone(),
                });
                self.coerce(&mut expr, target);
                block.stmts.pop();
                block.stmts.push(Stmt::Expr(expr, None));
            }
            _ => {}
        }
    }

    /// Coerces the operands of `expr` whose types the source shows.
    pub(super) fn coerce_operands(&mut self, expr: &mut Expr) {
        let function = callee(expr)
            .and_then(|path| self.function_at(path))
            .cloned();
        match expr {
            Expr::Cast(cast) if self.is_unsized_arc(&Ty::of(&cast.ty)) => {
                self.coerce(&mut cast.expr, &Ty::of(&cast.ty));
                // A cast would not tell its operand what type is expected.
                let syn::ExprCast {
                    expr: operand,
                    ty,
                    as_token,
                    ..
                } = cast;
                let span = emit_at(as_token.span).0;
                *expr =
                    syn::parse_quote_spanned!(span=> ::core::convert::identity::<#ty>(#operand));
            }
            Expr::Cast(cast)
                if matches!(*cast.ty, syn::Type::Infer(_))
                    && matches!(self.type_of(&cast.expr).name(), "Arc" | "Weak") =>
            {
                *expr = (*cast.expr).clone();
                self.unsize(expr);
            }
            Expr::Return(syn::ExprReturn {
                expr: Some(value), ..
            }) => self.coerce(value, &self.body.output.clone()),
            Expr::Assign(assign) => self.coerce(&mut assign.right, &self.type_of(&assign.left)),
            Expr::Struct(literal) => {
                let owner = self.type_named(&literal.path);
                for field in &mut literal.fields {
                    if let Some(ty) = self
                        .survey
                        .fields
                        .get(&format!("{owner}::{}", field.member.to_token_stream()))
                    {
                        self.coerce(&mut field.expr, ty);
                    }
                }
            }
            Expr::Call(call) => {
                let function = function.unwrap_or_default();
                let args = call
                    .args
                    .iter_mut()
                    .skip(usize::from(function.receiver.is_some()));
                args.zip(&function.inputs)
                    .for_each(|(arg, ty)| self.coerce(arg, ty));
            }
            Expr::MethodCall(call) => {
                let declared = self.survey.functions.get(&call.method.to_string());
                if let Some(method) = declared
                    .filter(|it| it.receiver.is_some() && it.inputs.len() == call.args.len())
                {
                    call.args
                        .iter_mut()
                        .zip(&method.inputs)
                        .for_each(|(arg, ty)| self.coerce(arg, ty));
                } else if INSERTIONS.iter().any(|it| call.method == it)
                    && let Some(element) = self.element_of(&call.receiver)
                    && let Some(last) = call.args.last_mut()
                {
                    self.coerce(last, &element);
                }
            }
            _ => {}
        }
    }

    /// The unsized `Arc` that the collection `expr` holds, perhaps behind a lock.
    fn element_of(&self, expr: &Expr) -> Option<Ty> {
        if let Expr::MethodCall(call) = bare(expr) {
            return self.element_of(&call.receiver);
        }
        let mut ty = self.type_of(expr);
        loop {
            ty = self.survey.unalias(&ty).parts().last()?.clone();
            if self.is_unsized_arc(&ty) {
                return Some(ty);
            }
        }
    }
}
