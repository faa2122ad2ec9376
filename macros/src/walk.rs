//! One walk over syntax for all that only look at a few kinds of node.
//!
//! Each type that implements `VisitMut` has the whole of syn's walk compiled for it, at a cost to
//! every user's build.

use syn::visit_mut::{self, VisitMut};

/// Looks at nodes.
pub trait Visitor {
    /// What lies within `node` is visited only if this calls [`Node::descend`].
    fn visit(&mut self, node: Node<'_>);
}

struct Walk<'a>(&'a mut dyn Visitor);

macro_rules! nodes {
    ($($kind:ident $visit:ident,)*) => {
        /// The kinds of node that a [`Visitor`] is shown.
        pub enum Node<'a> {
            $($kind(&'a mut syn::$kind),)*
        }

        impl Node<'_> {
            /// Shows `visitor` the outermost nodes within this one.
            pub fn descend(self, visitor: &mut dyn Visitor) {
                match self {
                    $(Self::$kind(node) => visit_mut::$visit(&mut Walk(visitor), node),)*
                }
            }
        }

        impl VisitMut for Walk<'_> {
            $(fn $visit(&mut self, node: &mut syn::$kind) {
                self.0.visit(Node::$kind(node));
            })*
        }
    };
}

nodes! {
    Block visit_block_mut,
    Expr visit_expr_mut,
    ImplItem visit_impl_item_mut,
    Item visit_item_mut,
    Macro visit_macro_mut,
    Pat visit_pat_mut,
    Signature visit_signature_mut,
    Stmt visit_stmt_mut,
}
