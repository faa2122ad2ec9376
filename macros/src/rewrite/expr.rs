//! Decides, for each kind of expression, what is done with the places in it.

use super::Rewriter;
use super::access::Use;
use super::emit::{emit_at, run_after, run_before};
use crate::survey::Ty;
use crate::tokens::{is_comparison, is_compound_assignment, lone_name, mentions, start};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Pat, Stmt};

impl Rewriter<'_> {
    pub(super) fn expr(&mut self, expr: &mut Expr) {
        if let Expr::Struct(literal) = expr {
            let owner = self.type_named(&literal.path);
            for field in &mut literal.fields {
                self.name_shared(
                    &mut field.expr,
                    &format!("{owner}.{}", field.member.to_token_stream()),
                );
            }
        }
        if self.blank(expr) {
            return;
        }
        match expr {
            Expr::Closure(closure) => return self.closure(closure, Ty::Unknown),
            Expr::Const(_) => {
                return self.in_constant(|this| visit_mut::visit_expr_mut(this, expr));
            }
            Expr::Unsafe(block) => return self.unsafe_block(&mut block.block),
            _ if self.body.is_constant => return visit_mut::visit_expr_mut(self, expr),
            _ => {}
        }
        self.coerce_operands(expr);
        if self.free_in(expr) {
            return;
        } else if self.is_followed(expr) {
            return self.value(expr);
        } else if self.origin(expr) || self.pointer_operation(expr) || self.cell_operation(expr) {
            return;
        }
        match expr {
            Expr::Reference(borrow) => {
                let usage = if borrow.mutability.is_some() {
                    Use::BorrowMut
                } else {
                    Use::Borrow
                };
                let (user, before) = (borrow.and_token.span, self.access(&mut borrow.expr, usage));
                run_before(expr, before, user);
            }
            Expr::Assign(assign) => self.assignment(assign),
            Expr::Binary(_) => self.binary(expr),
            Expr::MethodCall(call) => {
                let converts = self.takes_std_arc(call);
                self.receiver(call);
                call.turbofish
                    .iter_mut()
                    .for_each(|it| self.visit_angle_bracketed_generic_arguments_mut(it));
                call.args.iter_mut().for_each(|arg| self.expr(arg));
                if let Some(passing) = converts {
                    passing.convert(&mut call.receiver);
                }
            }
            Expr::Call(call) => {
                let converts = self.takes_std_arc_first(call);
                self.operand(&mut call.func);
                call.args.iter_mut().for_each(|arg| self.expr(arg));
                if let Some((passing, first)) = converts.zip(call.args.first_mut()) {
                    passing.convert(first);
                }
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Match(_) => self.matching(expr),
            Expr::Let(condition) => {
                self.operand(&mut condition.expr);
                self.bind(&mut condition.pat, None);
            }
            Expr::ForLoop(iteration) => {
                let scope = self.body.locals.enter();
                self.expr(&mut iteration.expr);
                self.bind(&mut iteration.pat, None);
                self.block(&mut iteration.body);
                self.body.locals.leave(scope);
            }
            Expr::If(_) | Expr::While(_) => {
                let scope = self.body.locals.enter();
                visit_mut::visit_expr_mut(self, expr);
                self.body.locals.leave(scope);
            }
            Expr::Repeat(repeat) => {
                self.expr(&mut repeat.expr);
                self.in_constant(|this| this.expr(&mut repeat.len));
            }
            Expr::Async(block) => {
                let output = std::mem::take(&mut self.body.output);
                let captured = self.body.locals.capture();
                self.block(&mut block.block);
                (self.body.output, self.body.locals.captured) = (output, captured);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn struct_literal(&mut self, literal: &mut syn::ExprStruct) {
        literal
            .qself
            .iter_mut()
            .for_each(|it| self.visit_qself_mut(it));
        self.visit_path_mut(&mut literal.path);
        for field in &mut literal.fields {
            self.expr(&mut field.expr);
            // The shorthand stays only where the value is still the field's name.
            if lone_name(&field.expr) != Some(field.member.to_token_stream().to_string()) {
                field.colon_token.get_or_insert_default();
            }
        }
        literal.rest.iter_mut().for_each(|rest| self.operand(rest));
    }

    fn unsafe_block(&mut self, block: &mut syn::Block) {
        if matches!(block.stmts.first(), Some(Stmt::Local(local))
            if mentions(&local.pat, &["__racewatch_part"]))
        {
            return;
        }
        self.as_unsafe(|this| this.block(block));
    }

    /// `parameters` is what is known of those that have no stated type.
    pub(super) fn closure(&mut self, closure: &mut syn::ExprClosure, parameters: Ty) {
        let scope = self.body.locals.enter();
        let borrowed = if closure.capture.is_some() { 0 } else { scope };
        let borrowed = std::mem::replace(&mut self.body.locals.borrowed, borrowed);
        let captured = self.body.locals.capture();
        let output = std::mem::replace(&mut self.body.output, Ty::of_output(&closure.output));
        let is_constant = std::mem::take(&mut self.body.is_constant);
        closure
            .inputs
            .iter_mut()
            .for_each(|input| self.bind(input, Some(parameters.clone())));
        self.visit_return_type_mut(&mut closure.output);
        self.coerce(&mut closure.body, &self.body.output.clone());
        self.enclosed(&mut closure.body);
        (
            self.body.locals.borrowed,
            self.body.output,
            self.body.is_constant,
        ) = (borrowed, output, is_constant);
        self.body.locals.captured = captured;
        self.body.locals.leave(scope);
    }

    /// The value is evaluated before the place, and may be what orders the write.
    fn assignment(&mut self, assign: &mut syn::ExprAssign) {
        if let Some(name) = lone_name(&assign.left) {
            self.body.locals.reassigned(&name);
        }
        self.expr(&mut assign.right);
        let checks = self.assignee(&mut assign.left);
        run_after(&mut assign.right, checks, assign.eq_token.span);
    }

    /// Rewrites the left of an assignment, and returns what must run before it.
    fn assignee(&mut self, left: &mut Expr) -> TokenStream {
        let parts: Vec<&mut Expr> = match left {
            Expr::Tuple(tuple) => tuple.elems.iter_mut().collect(),
            Expr::Array(array) => array.elems.iter_mut().collect(),
            Expr::Call(call) => call.args.iter_mut().collect(),
            Expr::Struct(literal) => literal
                .fields
                .iter_mut()
                .map(|field| &mut field.expr)
                .collect(),
            _ => return self.access(left, Use::Write),
        };
        let checks: Vec<_> = parts
            .into_iter()
            .map(|part| self.assignee(part))
            .filter(|it| !it.is_empty())
            .collect();
        if checks.is_empty() {
            quote!()
        } else {
            quote!({ #(#checks;)* })
        }
    }

    fn binary(&mut self, expr: &mut Expr) {
        let Expr::Binary(binary) = expr else {
            unreachable!()
        };
        if is_comparison(&binary.op) {
            self.compared(&mut binary.left);
            return self.compared(&mut binary.right);
        }
        self.expr(&mut binary.right);
        if !is_compound_assignment(&binary.op) {
            return self.expr(&mut binary.left);
        }
        let checks = self.access(&mut binary.left, Use::Write);
        if !checks.is_empty() {
            let syn::ExprBinary {
                left, op, right, ..
            } = binary;
            *expr = Expr::Verbatim(quote_spanned! {emit_at(start(op)).0=>
                (match (#right) { __racewatch_value => { #checks; #left #op __racewatch_value } })
            });
        }
    }

    fn matching(&mut self, expr: &mut Expr) {
        let Expr::Match(matching) = expr else {
            unreachable!()
        };
        let patterns = matching.arms.iter().map(|arm| &arm.pat);
        let before = self.scrutinee(&mut matching.expr, &patterns.collect::<Vec<_>>());
        matching
            .arms
            .iter_mut()
            .for_each(|arm| self.visit_arm_mut(arm));
        if !before.is_empty() {
            *expr = syn::parse_quote!(match (#before) { () => #expr });
        }
    }

    /// Rewrites what `patterns` are matched against, and returns what must run before that.
    pub(super) fn scrutinee(&mut self, expr: &mut Expr, patterns: &[&Pat]) -> TokenStream {
        let has = |keywords: &str| {
            patterns
                .iter()
                .any(|it| it.to_token_stream().to_string().contains(keywords))
        };
        if has("ref ") {
            self.lend_box(expr);
        }
        let usage = match patterns {
            [Pat::Wild(_)] => Use::Address,
            _ if has("ref mut ") => Use::Write,
            _ => Use::Read,
        };
        self.access(expr, usage)
    }
}
