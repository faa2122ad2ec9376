//! Tells what becomes of the box from `Box::from_raw`, and picks the wrapper for that.

use super::emit::{at, call_at, emit_at, is_marked};
use super::place::{base, root_of, root_of_mut};
use super::{Rewriter, Safety};
use crate::tokens::{
    arguments, bare, bare_mut, call_mut, callee, is_addr_of, lone_name, mentions, start, untyped,
};
use crate::walk::{Node, Visitor};
use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, Pat, Stmt};

/// What becomes of a box. The runtime has a wrapper for each.
#[derive(Clone, Copy)]
enum Fate {
    Dropped,
    OnlyRead,
    Used,
    PassedOn,
}

/// `expr` without the parentheses and `unsafe` blocks around it.
fn peeled(expr: &mut Expr) -> &mut Expr {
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

/// The operand of `expr`, if that takes its address or may.
fn borrowed(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Reference(syn::ExprReference { expr, .. })
        | Expr::RawAddr(syn::ExprRawAddr { expr, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: expr, .. }) => Some(expr),
        _ => None,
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
        let safety = std::mem::replace(&mut self.body.safety, Safety::Unsafe);
        self.expr(pointer);
        self.body.safety = safety;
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
        } else if let Some(operand) = borrowed(expr) {
            self.seal(root_of_mut(operand), Fate::Used, None);
        } else if let Expr::Assign(assign) = expr
            && matches!(*assign.left, Expr::Infer(_))
        {
            self.discard(&mut assign.right);
        } else if base(bare(expr)).is_some() {
            self.seal(root_of_mut(expr), Fate::OnlyRead, None);
        } else if matches!(expr, Expr::Call(_)) && self.makes_box(expr) {
            self.seal(expr, Fate::PassedOn, None);
            return true;
        }
        false
    }

    /// Rewrites `expr`, whose value is dropped at once, if it makes a box.
    pub(super) fn discard(&mut self, expr: &mut Expr) {
        self.seal(expr, Fate::Dropped, None);
    }

    /// Rewrites `value`, which is bound to `pattern` for the `rest` of a block, if it makes a box.
    /// Returns the variable that holds its free.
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
 && self.body.safety != Safety::Unknown
 && Uses::only_read(self, &name.ident, rest));
        let fate = if is_only_read {
            Fate::OnlyRead
        } else {
            Fate::Used
        };
        self.seal(value, fate, Some(&free));
        Some(free)
    }
}

/// Looks for a use of a variable that moves it, or could tell where its contents lie.
struct Uses<'a> {
    rewriter: &'a Rewriter<'a>,
    name: String,
    only_read: bool,
}

impl<'a> Uses<'a> {
    fn only_read(rewriter: &'a Rewriter<'a>, name: &Ident, code: &mut [Stmt]) -> bool {
        let mut uses = Self {
            rewriter,
            name: name.to_string(),
            only_read: true,
        };
        code.iter_mut()
            .for_each(|stmt| uses.visit(Node::Stmt(stmt)));
        uses.only_read
    }

    fn is_it(&self, expr: &Expr) -> bool {
        lone_name(expr).is_some_and(|name| name == self.name)
    }

    fn expr(&mut self, expr: &mut Expr) {
        let is_dropped = (self.rewriter.dropped_by(expr)).is_some_and(|it| self.is_it(it));
        if self.is_it(expr) || borrowed(expr).is_some_and(|it| self.is_it(root_of(it))) {
            self.only_read = false;
        } else if !is_dropped && !base(expr).is_some_and(|it| self.is_it(it)) {
            Node::Expr(expr).descend(self);
        }
    }
}

impl Visitor for Uses<'_> {
    fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Expr(expr) => self.expr(expr),
            Node::Pat(Pat::Ident(pattern)) if pattern.by_ref.is_some() => self.only_read = false,
            Node::Macro(call) => match arguments(call).filter(|_| !is_addr_of(call)) {
                Some(mut arguments) => arguments.iter_mut().for_each(|it| self.expr(it)),
                None => self.only_read &= !mentions(&call.tokens, &[&self.name]),
            },
            _ => node.descend(self),
        }
    }
}
