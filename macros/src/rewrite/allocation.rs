//! The calls that allocate memory, give it back, or hand it over as a raw pointer.

use super::Rewriter;
use super::emit::{at, call_at, emit_at, run_before};
use super::frees::peeled;
use super::locals::Reach;
use super::origins::renew;
use crate::tokens::{bare, bare_mut, call_mut, callee, is_std, start};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, ExprCall, Ident};

/// The functions that make a raw pointer of their first argument.
const EXPOSING: [&str; 8] = [
    "AtomicPtr::new",
    "NonNull::from",
    "NonNull::from_mut",
    "NonNull::from_ref",
    "NonNull::new",
    "NonNull::new_unchecked",
    "ptr::from_mut",
    "ptr::from_ref",
];

/// The functions after which the memory of their first argument may be freed unseen.
const GIVING_BACK: [&str; 7] = [
    "CString::from_raw",
    "String::from_raw_parts",
    "Vec::from_raw_parts",
    "alloc::dealloc",
    "libc::free",
    "libc::munmap",
    "libc::realloc",
];

/// Has the memory of the first argument of `call` forgotten.
fn give_back(call: &mut ExprCall) {
    let ((span, follow), pointer) = (emit_at(start(call)), &mut call.args[0]);
    *pointer = Expr::Verbatim(quote_spanned!(span=> #follow::returned(#pointer)));
}

impl Rewriter<'_> {
    /// Rewrites the call `expr` if it allocates memory, gives it back or exposes it.
    pub(super) fn allocation(&mut self, expr: &mut Expr) -> bool {
        let (name, user) = (self.std_callee(expr), start(expr));
        if name.is_empty() || call_mut(expr).args.is_empty() {
            return false;
        }
        let ((span, follow), at) = (emit_at(user), at(user, ""));
        match &*name {
            _ if EXPOSING.contains(&&*name) => {
                let call = call_mut(expr);
                let before = self.exposure(&mut call.args[0]);
                run_before(&mut call.args[0], before, user);
                self.expr(&mut call.func);
            }
            "mem::forget" | "ManuallyDrop::new" | "Box::leak" => return self.leak(expr),
            "Box::into_raw" => self.hand_over(&mut call_mut(expr).args[0], &at),
            "alloc::alloc" | "alloc::alloc_zeroed" | "alloc::realloc" => {
                self.raw_allocation(expr, &name);
            }
            "alloc::dealloc" if self.is_std_dealloc(expr) => {
                let call = self.operands(expr);
                let (func, args) = (&call.func, call.args.iter());
                *expr = Expr::Verbatim(call_at(user, "deallocate", quote!(#func, #(#args,)* #at)));
            }
            _ if GIVING_BACK.contains(&&*name) => give_back(self.operands(expr)),
            "Box::new" if self.is_plain_box(expr) => {
                self.operands(expr);
                *expr = Expr::Verbatim(quote_spanned!(span=> #follow::fresh(#expr)));
            }
            "Vec::with_capacity" => {
                self.operands(expr);
                *expr = Expr::Verbatim(quote_spanned!(span=> #follow::fresh_vec(#expr)));
            }
            "Arc::into_raw" | "Arc::as_ptr" | "Rc::into_raw" | "Rc::as_ptr" => {
                self.operands(expr);
                *expr = Expr::Verbatim(quote_spanned! {span=>
                    (match (#expr) {
                        __racewatch_pointer => unsafe { #follow::shared(__racewatch_pointer, #at) }
                    })
                });
            }
            _ => return false,
        }
        true
    }

    /// Rewrites the function and the arguments of the call `expr`, and returns that call.
    fn operands<'e>(&mut self, expr: &'e mut Expr) -> &'e mut ExprCall {
        let call = call_mut(expr);
        self.expr(&mut call.func);
        call.args.iter_mut().for_each(|arg| self.expr(arg));
        call
    }

    /// Rewrites the call `expr`, which never drops its argument, if that is a box.
    fn leak(&mut self, expr: &mut Expr) -> bool {
        let (user, argument) = (start(expr), &mut call_mut(expr).args[0]);
        if self.is_call_of(peeled(argument), "Box::from_raw") {
            // It frees nothing.
            self.as_unsafe(|this| _ = this.operands(peeled(argument)));
        } else if self.type_of(argument).name() == "Box"
            && let Ok(name) = syn::parse2(quote!(#argument))
        {
            run_before(expr, renew((&name, Reach::Buffer)), user);
        } else {
            return false;
        }
        true
    }

    /// Rewrites the call `expr` of `name`, which is `alloc` or one of its kin.
    fn raw_allocation(&mut self, expr: &mut Expr, name: &str) {
        let ((span, follow), at) = (emit_at(start(expr)), at(start(expr), ""));
        let count = self.slot(quote!(#follow::Count(0)));
        let call = self.operands(expr);
        let (note, kept) = match name {
            "alloc::alloc" => (quote!(note_layout), quote!(0)),
            "alloc::alloc_zeroed" => (quote!(note_layout), quote!(!0)),
            _ => {
                give_back(call);
                (quote!(note), quote!(!0))
            }
        };
        let size = call.args.last_mut().expect("there is a first");
        *size = Expr::Verbatim(quote_spanned!(span=> #count.#note(#size)));
        *expr =
            Expr::Verbatim(quote_spanned!(span=> #follow::allocated(#expr, #kept, &#count, #at)));
    }

    /// Whether the `alloc::dealloc` that `expr` calls is surely std's.
    fn is_std_dealloc(&self, expr: &Expr) -> bool {
        let path = callee(expr).map(|path| self.survey.resolve(path));
        matches!(path.as_deref(), Some([.., root, _, _]) if is_std(root))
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
                let ExprCall { func, args, .. } = self.operands(new);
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
