//! Lists which fields each use of a lock's guard is for, and whether it assigns to them.
//!
//! A guard's `DerefMut` cannot tell, and the check for lost updates needs to know.

use super::emit::emit_at;
use crate::tokens::{any_ident, arguments, start};
use crate::walk::{Node, Visitor};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Block, Expr, Signature, UnOp};

/// The statement that registers the places of a function, if it may use a guard.
pub fn table(sig: &Signature, block: &mut Block) -> TokenStream {
    let is_locking = |name: &str| {
        name.contains("lock")
            || name.ends_with("Guard")
            || name.ends_with("write")
            || name.ends_with("read")
    };
    let mut places = Places::default();
    if any_ident(&quote!(#sig #block), &is_locking) {
        places.visit(Node::Block(block));
    }
    let ((span, follow), entries) = (emit_at(Span::call_site()), places.0);
    match entries.is_empty() {
        true => quote!(),
        false => quote_spanned!(span=> {
            static PARTS: #follow::Parts = #follow::Parts::new(&[#(#entries),*]);
            PARTS.register();
        };),
    }
}

#[derive(Default)]
struct Places(Vec<TokenStream>);

impl Places {
    fn add(&mut self, place: &mut Expr, mut is_assigned: bool) {
        let (mut path, mut starts, mut rest) = (String::new(), Vec::new(), place);
        loop {
            let span = start(rest);
            rest = match rest {
                Expr::Field(field) => {
                    path = format!(".{}{path}", field.member.to_token_stream());
                    &mut field.base
                }
                // An element counts as a use of the whole collection.
                Expr::Index(index) => {
                    (path, is_assigned) = (String::new(), false);
                    self.visit(Node::Expr(&mut index.index));
                    &mut index.expr
                }
                Expr::Unary(syn::ExprUnary {
                    op: UnOp::Deref(_),
                    expr,
                    ..
                }) => {
                    starts.push(span);
                    expr
                }
                Expr::Paren(paren) => &mut paren.expr,
                root => break self.visit(Node::Expr(root)),
            };
            if starts.is_empty() {
                starts.push(span);
            }
        }
        // A dereference is reported at its star, or at the start of what it is implied in.
        let sites = starts
            .into_iter()
            .map(|span| quote_spanned!(span=> ::core::panic::Location::caller()));
        self.0
            .extend(sites.map(|site| quote!((#site, #path, #is_assigned))));
    }
}

impl Visitor for Places {
    fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Expr(Expr::Assign(assign)) => {
                self.visit(Node::Expr(&mut assign.right));
                self.add(&mut assign.left, true);
            }
            Node::Expr(
                place @ (Expr::Field(_)
                | Expr::Index(_)
                | Expr::Unary(syn::ExprUnary {
                    op: UnOp::Deref(_), ..
                })),
            ) => self.add(place, false),
            Node::Macro(call) => {
                for mut argument in arguments(call).unwrap_or_default() {
                    self.visit(Node::Expr(&mut argument));
                }
            }
            Node::Item(_) => {}
            _ => node.descend(self),
        }
    }
}
