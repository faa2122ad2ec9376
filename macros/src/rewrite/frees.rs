//! Tells what becomes of the box from `Box::from_raw`, and picks the wrapper for that.

use super::emit::{at, call_at, emit_at, is_marked};
use super::place::{base, root_of, root_of_mut};
use super::{Rewriter, Safety};
use crate::tokens::{
    bare, bare_mut, call_mut, callee, is_comparison, is_compound_assignment, lone_name, mentions,
    start, untyped,
};
use crate::walk::{Node, Visitor};
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, Ident, Pat, Stmt, UnOp};

/// What becomes of a box. The runtime has a wrapper for each.
#[derive(Clone, Copy)]
enum Fate {
    Dropped,
    OnlyRead,
    Used,
    PassedOn,
}

/// `expr` without the parentheses and `unsafe` blocks around it.
pub fn peeled(expr: &mut Expr) -> &mut Expr {
    let expr = bare_mut(expr);
    if !matches!(expr, Expr::Unsafe(it) if matches!(it.block.stmts[..], [Stmt::Expr(_, None)])) {
        return expr;
    }
    match expr {
        Expr::Unsafe(it) => match &mut it.block.stmts[0] {
            Stmt::Expr(tail, _) => peeled(tail),
            _ => unreachable!(),
        },
        _ => unreachable!(),
    }
}

/// Whether `code` is a box that has been rewritten as the root of a place.
pub fn is_sealed(code: &TokenStream) -> bool {
    let is_wrapper = |token| match token {
        TokenTree::Ident(name) => name == "only_read" || name == "used",
        _ => false,
    };
    code.clone().into_iter().any(is_wrapper) && mentions(code, &["freeing"])
}

/// The operands of `expr` whose address it takes, or may.
fn borrowed(expr: &mut Expr) -> Vec<&mut Expr> {
    match expr {
        Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::RawAddr(syn::ExprRawAddr { expr, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: expr, .. }) => vec![expr],
        Expr::Binary(binary) if is_comparison(&binary.op) => {
            vec![&mut binary.left, &mut binary.right]
        }
        _ => Vec::new(),
    }
}

/// Whether the place `expr` has an index, whose `Index` would borrow what comes before it.
fn is_indexed(expr: &Expr) -> bool {
    matches!(expr, Expr::Index(_)) || base(expr).is_some_and(is_indexed)
}

/// Whether `expr` itself, apart from its operands, may write to what a raw pointer points to.
fn may_write_through_pointer(expr: &Expr) -> bool {
    fn has_star(place: &Expr) -> bool {
        matches!(place, Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)))
            || base(place).map_or(lone_name(place).is_none(), has_star)
    }
    match expr {
        Expr::Assign(assign) => has_star(&assign.left),
        Expr::Binary(binary) => is_compound_assignment(&binary.op) && has_star(&binary.left),
        _ => matches!(expr, Expr::Await(_) | Expr::Call(_) | Expr::MethodCall(_)),
    }
}

impl Rewriter<'_> {
    /// Whether `expr` is a call of `Box::from_raw` that has not been rewritten.
    fn makes_box(&self, expr: &mut Expr) -> bool {
        let expr = peeled(expr);
        self.std_callee(expr) == "Box::from_raw"
            && matches!(expr, Expr::Call(call)
                if call.args.len() == 1 && !is_marked(&call.args[0], "freeing"))
    }

    /// The argument of `expr`, if that calls std's `drop`.
    fn dropped_by<'e>(&self, expr: &'e mut Expr) -> Option<&'e mut Expr> {
        let path = callee(expr)?;
        let is_shadowed = self.body.locals.get("drop").is_some()
            || self
                .function_at(path)
                .is_some_and(|it| it.receiver.is_none());
        let is_std =
            (path.is_ident("drop") && !is_shadowed) || self.survey.std_name(path) == "mem::drop";
        let is_typed = !path.segments.last()?.arguments.is_none();
        match bare_mut(expr) {
            Expr::Call(call) if is_std && !is_typed => call.args.first_mut(),
            _ => None,
        }
    }

    /// Rewrites `expr` if it makes a box. `free` is dropped after that; by default, a temporary.
    fn seal(&mut self, expr: &mut Expr, fate: Fate, free: Option<&Ident>) {
        if self.body.is_constant || !self.makes_box(expr) {
            return;
        }
        let call = call_mut(peeled(expr));
        let (user, pointer) = (start(&call.func), &mut call.args[0]);
        let ((span, follow), at) = (emit_at(user), at(user, &self.name_of(pointer)));
        self.as_unsafe(|this| this.expr(pointer));
        *pointer = Expr::Verbatim(call_at(user, "freeing", quote!(#pointer, #at)));
        self.expr(&mut call.func);
        let free: TokenStream = match free {
            Some(free) => quote_spanned!(span=> &mut #free),
            None => quote_spanned!(span=> &mut #follow::Free::idle()),
        };
        let boxed = bare(expr);
        *expr = Expr::Verbatim(match fate {
            Fate::Dropped => call_at(user, "dropped", quote!(#boxed, #at)),
            Fate::OnlyRead => call_at(user, "only_read", quote!(#free, #boxed, #at)),
            Fate::Used => call_at(user, "used", quote!(#free, #boxed, #at)),
            Fate::PassedOn => call_at(user, "passed_on", quote!(#boxed)),
        });
    }

    /// Rewrites a box that `expr` is or has for an operand, and returns whether it is one.
    pub(super) fn free_in(&mut self, expr: &mut Expr) -> bool {
        if let Some(argument) = self.dropped_by(expr) {
            let variable = lone_name(argument).and_then(|name| self.body.locals.free_of(&name));
            match variable {
                Some(free) => {
                    let span = emit_at(start(argument)).0;
                    *argument = Expr::Verbatim(quote_spanned!(span=> #free.dropping(#argument)));
                }
                None => self.discard(argument),
            }
        } else if let Expr::Assign(assign) = expr
            && matches!(*assign.left, Expr::Infer(_))
        {
            self.discard(&mut assign.right);
        } else if is_indexed(expr) {
            self.lend_box(expr);
        } else if base(bare(expr)).is_some() {
            self.seal(root_of_mut(expr), Fate::OnlyRead, None);
        } else if matches!(expr, Expr::Call(_)) && self.makes_box(expr) {
            self.seal(expr, Fate::PassedOn, None);
            return true;
        }
        borrowed(expr).into_iter().for_each(|it| self.lend_box(it));
        false
    }

    /// Rewrites a box that is the root of `place`, which may be borrowed.
    pub(super) fn lend_box(&mut self, place: &mut Expr) {
        self.seal(root_of_mut(place), Fate::Used, None);
    }

    /// Rewrites `expr`, whose value is dropped at once, if it makes a box.
    pub(super) fn discard(&mut self, expr: &mut Expr) {
        self.seal(expr, Fate::Dropped, None);
    }

    /// Rewrites `value`, which is bound to `pattern` for the `rest` of a block, if it makes a box.
    /// Returns the variable that holds its free, unless the box is only borrowed.
    pub(super) fn bind_box(
        &mut self,
        pattern: &Pat,
        value: &mut Expr,
        rest: &mut [Stmt],
    ) -> Option<Ident> {
        if self.body.is_constant || !self.makes_box(value) {
            return None;
        }
        let name = match pattern {
            Pat::Wild(_) => {
                self.discard(value);
                return None;
            }
            pattern => untyped(pattern),
        };
        let (span, follow) = emit_at(start(value));
        let free = self.slot(quote_spanned!(span=> #follow::Free::idle()));
        // What a macro expands to may leave its variables to the code after it.
        let is_only_read = matches!(name, Pat::Ident(name)
            if name.mutability.is_none()
                && name.by_ref.is_none()
                && self.body.safety != Safety::Unknown
                && Uses::only_read(self, &name.ident, rest));
        let fate = if is_only_read {
            Fate::OnlyRead
        } else {
            Fate::Used
        };
        self.seal(value, fate, Some(&free));
        (!matches!(name, Pat::Ident(name) if name.by_ref.is_some())).then_some(free)
    }
}

/// Looks for a use of a variable that could tell its box from a copy: one that moves it, may see
/// where its contents lie, or comes after they may have been written through a pointer.
struct Uses<'a> {
    rewriter: &'a Rewriter<'a>,
    name: String,
    only_read: bool,
    /// Whether a copy may be out of date by now.
    is_stale: bool,
}

impl<'a> Uses<'a> {
    fn only_read(rewriter: &'a Rewriter<'a>, name: &Ident, code: &mut [Stmt]) -> bool {
        let mut uses = Self {
            rewriter,
            name: name.to_string(),
            only_read: true,
            is_stale: false,
        };
        code.iter_mut()
            .for_each(|stmt| uses.visit(Node::Stmt(stmt)));
        uses.only_read
    }

    fn is_it(&self, expr: &Expr) -> bool {
        lone_name(expr).is_some_and(|name| name == self.name)
    }

    /// Looks at code that may do anything with what it names, even in a format string.
    fn opaque(&mut self, code: &dyn ToTokens) {
        let text = code.to_token_stream().to_string();
        let mut words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        self.only_read &= !words.any(|word| word == self.name.trim_start_matches("r#"));
        self.is_stale = true;
    }

    fn expr(&mut self, expr: &mut Expr) {
        if (self.rewriter.dropped_by(expr)).is_some_and(|it| self.is_it(it)) {
            return;
        } else if self.is_it(root_of(expr)) {
            self.only_read &= !(self.is_it(expr) || self.is_stale || is_indexed(expr));
            return;
        }
        self.only_read &= !borrowed(expr).iter().any(|it| self.is_it(root_of(it)));
        match expr {
            Expr::Async(_) | Expr::Closure(_) => self.opaque(expr),
            Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_) => self.opaque(expr),
            Expr::Assign(assign) => {
                self.expr(&mut assign.right);
                self.expr(&mut assign.left);
            }
            _ => Node::Expr(expr).descend(self),
        }
        self.is_stale |= may_write_through_pointer(expr);
    }
}

impl Visitor for Uses<'_> {
    fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Expr(expr) => self.expr(expr),
            Node::Pat(Pat::Ident(pattern)) if pattern.by_ref.is_some() => self.only_read = false,
            Node::Macro(call) => self.opaque(call),
            _ => node.descend(self),
        }
    }
}
