//! Coerces a tracked `Arc` to an unsized one, by way of std's.

use super::Rewriter;
use super::emit::emit_at;
use crate::survey::Ty;
use crate::tokens::{lone_name, mentions, start};
use quote::{ToTokens, quote};
use syn::Expr;

/// Functions that make whatever `Arc` is expected of them, and so must be left to learn it.
const CONVERSIONS: [&str; 7] = [
    "from",
    "from_iter",
    "from_raw",
    "from_std",
    "new_uninit_slice",
    "new_zeroed_slice",
    "__racewatch_apply",
];

impl Rewriter<'_> {
    pub(super) fn unsize(&mut self, expr: &mut Expr) {
        let (span, follow) = emit_at(start(expr));
        let name = self.std_callee(expr);
        let is_inferred = self.type_of(expr) == Ty::Inferred
            || match &*expr {
                Expr::Call(call) => {
                    mentions(&call.func, &CONVERSIONS)
                        || (name == "Weak::new"
                            && !call.func.to_token_stream().to_string().contains('<'))
                }
                Expr::MethodCall(call) => mentions(&call.method, &CONVERSIONS),
                Expr::Path(_) => {
                    lone_name(expr).is_none() || matches!(self.type_of(expr), Ty::Reference(_))
                }
                other => !matches!(
                    other,
                    Expr::Field(_) | Expr::Cast(_) | Expr::Try(_) | Expr::Await(_)
                ),
            };
        match expr {
            // A closure or an array learns its own type from the one that is expected of it.
            Expr::Call(call)
                if name == "Arc::new"
                    && matches!(
                        call.args.first(),
                        Some(Expr::Closure(_) | Expr::Array(_) | Expr::Repeat(_))
                    ) =>
            {
                let (func, closure) = (&call.func, &call.args);
                // The user's own path stays in use, and says which `Arc` is meant.
                let witness = quote!(#func(()));
                *expr = syn::parse_quote_spanned! {span=>
                    #follow::probe(&#witness).adopter()
                        .__racewatch_apply(#follow::StdArc::new(#closure))
                };
            }
            _ if is_inferred || self.body.is_constant => {}
            _ => {
                *expr = syn::parse_quote_spanned! {span=>
                    (match (#expr) {
                        __racewatch_arc => #follow::probe(&__racewatch_arc).unsizer()
                            .__racewatch_apply(__racewatch_arc, |it| it as _),
                    })
                };
            }
        }
    }
}
