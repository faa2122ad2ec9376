//! The calls that allocate memory, give it back, or hand it over as a raw pointer.

use super::locals::Reach;
use super::origins::{call_at, renew};
use super::{Rewriter, at, emit_at, run_before};
use crate::tokens::{bare, bare_mut, callee, start};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, visit_mut};

impl Rewriter<'_> {
    /// Rewrites the call `expr` if it allocates, frees or exposes memory.
    pub(super) fn allocation(&mut self, expr: &mut Expr) -> bool {
        let name = self.std_callee(expr);
        let is_std_dealloc = callee(expr).is_some_and(|path| {
            matches!(&self.survey.resolve(path)[..], [.., root, _, _] if root == "std" || root == "alloc")
        });
        let (user, is_plain_box) = (start(expr), self.is_plain_box(expr));
        let ((span, follow), at) = (emit_at(user), at(user, ""));
        let Expr::Call(call) = expr else { return false };
        let Some(first) = call.args.first_mut() else {
            return false;
        };
        let wrapper = match &*name {
            "NonNull::from"
            | "NonNull::from_mut"
            | "NonNull::from_ref"
            | "NonNull::new"
            | "NonNull::new_unchecked"
            | "AtomicPtr::new"
            | "ptr::from_mut"
            | "ptr::from_ref" => {
                let before = self.exposure(first);
                run_before(first, before, user);
                self.expr(&mut call.func);
                return true;
            }
            // A box that is never dropped frees nothing.
            "mem::forget" | "ManuallyDrop::new" | "Box::leak"
                if self.is_call_of(first, "Box::from_raw") =>
            {
                let Expr::Call(inner) = bare_mut(first) else {
                    unreachable!()
                };
                inner.args.iter_mut().for_each(|arg| self.expr(arg));
                return true;
            }
            "mem::forget" | "ManuallyDrop::new" | "Box::leak"
                if self.type_of(first).name() == "Box" =>
            {
                let Ok(name) = syn::parse2(quote!(#first)) else {
                    return false;
                };
                run_before(expr, renew((&name, Reach::Buffer)), user);
                return true;
            }
            "Box::into_raw" => {
                self.hand_over(first, &at);
                return true;
            }
            "alloc::alloc" | "alloc::alloc_zeroed" | "alloc::realloc" => {
                let count = self.slot(quote!(#follow::Count(0)));
                call.args.iter_mut().for_each(|arg| self.expr(arg));
                let is_moved = name == "alloc::realloc";
                let (old, note) = (
                    &mut call.args[0],
                    if is_moved {
                        quote!(note)
                    } else {
                        quote!(note_layout)
                    },
                );
                if is_moved {
                    *old = Expr::Verbatim(quote_spanned!(span=> #follow::returned(#old)));
                }
                let size = call.args.last_mut().expect("there is a first");
                *size = Expr::Verbatim(quote_spanned!(span=> #count.#note(#size)));
                let kept = if name == "alloc::alloc" {
                    quote!(0)
                } else {
                    quote!(!0)
                };
                *expr = Expr::Verbatim(
                    quote_spanned!(span=> #follow::allocated(#expr, #kept, &#count, #at)),
                );
                return true;
            }
            "alloc::dealloc" if is_std_dealloc => {
                call.args.iter_mut().for_each(|arg| self.expr(arg));
                let (func, args) = (&call.func, call.args.iter());
                *expr = Expr::Verbatim(call_at(user, "deallocate", quote!(#func, #(#args,)* #at)));
                return true;
            }
            "alloc::dealloc"
            | "libc::free"
            | "libc::realloc"
            | "libc::munmap"
            | "CString::from_raw"
            | "String::from_raw_parts"
            | "Vec::from_raw_parts" => {
                call.args.iter_mut().for_each(|arg| self.expr(arg));
                let first = &mut call.args[0];
                *first = Expr::Verbatim(quote_spanned!(span=> #follow::returned(#first)));
                return true;
            }
            "Box::new" if is_plain_box => quote!(fresh),
            "Vec::with_capacity" => quote!(fresh_vec),
            "Arc::into_raw" | "Arc::as_ptr" | "Rc::into_raw" | "Rc::as_ptr" => {
                self.expr(&mut call.func);
                call.args.iter_mut().for_each(|arg| self.expr(arg));
                *expr = Expr::Verbatim(quote_spanned! {span=>
                    (match (#expr) {
                        __racewatch_pointer => unsafe { #follow::shared(__racewatch_pointer, #at) }
                    })
                });
                return true;
            }
            _ => return false,
        };
        self.expr(&mut call.func);
        call.args.iter_mut().for_each(|arg| self.expr(arg));
        *expr = Expr::Verbatim(quote_spanned!(span=> #follow::#wrapper(#expr)));
        true
    }

    /// Whether `expr` calls `Box::new` on a value that need not learn its type from the box's.
    fn is_plain_box(&self, expr: &Expr) -> bool {
        self.is_call_of(expr, "Box::new")
            && matches!(expr, Expr::Call(call) if call.args.len() == 1
                && !matches!(bare(&call.args[0]), Expr::Closure(_) | Expr::Async(_)))
    }

    /// Rewrites a box that becomes a raw pointer.
    pub(super) fn hand_over(&mut self, boxed: &mut Expr, at: &TokenStream) {
        let user = start(boxed);
        match bare_mut(boxed) {
            new if self.is_plain_box(new) => {
                visit_mut::visit_expr_mut(self, new);
                let Expr::Call(syn::ExprCall { func, args, .. }) = new else {
                    unreachable!()
                };
                let (span, follow) = emit_at(user);
                *new = Expr::Verbatim(quote_spanned!(span=> #follow::recycled(#func, #args)));
            }
            _ => self.expr(boxed),
        }
        *boxed = Expr::Verbatim(call_at(user, "boxed", quote!(#boxed, #at)));
    }

    /// Makes `MaybeUninit::uninit()` and its kin leave cells a valid history.
    pub(super) fn blank(&mut self, expr: &mut Expr) -> bool {
        let name = self.std_callee(expr);
        let Expr::Call(call) = expr else { return false };
        match (&*name, &mut *call.func) {
            ("MaybeUninit::uninit", _) => {
                self.expr(&mut call.func);
                *expr = Expr::Verbatim(call_at(start(expr), "blank", quote!(#expr)));
                return true;
            }
            (
                "Box::new_uninit"
                | "Box::new_uninit_slice"
                | "Arc::new_uninit"
                | "Arc::new_uninit_slice",
                Expr::Path(func),
            ) => {
                let last = &mut func.path.segments.last_mut().expect("it has a name").ident;
                *last = Ident::new(&last.to_string().replace("uninit", "zeroed"), last.span());
            }
            _ => {}
        }
        false
    }
}
