//! Tells the runtime which cell a pointer comes from.

use super::access::Use;
use super::emit::{at, check, emit_at, part, run_before};
use super::place::{Place, Root, is_place, root_of};
use super::{Rewriter, Safety};
use crate::tokens::{bare, bare_mut, call_mut, callee, lone_name, mentions, start};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident};

/// The methods of `Cell` and `RefCell` that make an access, besides `get`.
const CELL_METHODS: [&str; 10] = [
    "set",
    "replace",
    "take",
    "update",
    "swap",
    "borrow",
    "borrow_mut",
    "try_borrow",
    "try_borrow_mut",
    "replace_with",
];

/// The methods that a thread-local `Cell` or `RefCell` has only if it is std's.
const LOCAL_METHODS: [&str; 7] = [
    "get",
    "set",
    "take",
    "replace",
    "update",
    "with_borrow",
    "with_borrow_mut",
];

impl Rewriter<'_> {
    /// The probe of what `pointer` may point into, if that is a call of `method` on a
    /// place that can be named again.
    fn home_of(&mut self, pointer: &Expr, method: &str) -> Option<TokenStream> {
        let Expr::MethodCall(call) = bare(pointer) else {
            return None;
        };
        let is_nameable =
            is_place(&call.receiver) && matches!(root_of(&call.receiver), Expr::Path(_));
        if !(call.method == method
            && call.args.is_empty()
            && is_nameable
            && self.is_pure(&call.receiver))
        {
            return None;
        }
        let mut place = self.split(&call.receiver);
        self.rewrite_root(&mut place, false);
        let ((span, follow), address) = (emit_at(place.span), place.stated_address());
        Some(quote_spanned!(span=> #follow::probe(#address)))
    }

    /// If the root is `cell.get()` or `atomic.as_ptr()`, or a variable that holds the latter,
    /// rewrites it and returns the statement that puts `__racewatch_part` in that cell or atomic.
    pub(super) fn direct_home(&mut self, place: &mut Place) -> Option<TokenStream> {
        let root = &mut place.root;
        let home = if let Some(home) = self.home_of(root, "get") {
            let Expr::MethodCall(call) = bare_mut(root) else {
                unreachable!()
            };
            self.import_local_methods(call);
            self.body.allow("deprecated");
            place.cell = Some(home.clone());
            quote!(#home.home())
        } else {
            let kept = lone_name(root).and_then(|name| self.body.locals.get(&name)?.home.clone());
            let home = kept
                .map(|slot| quote!(#slot))
                .or_else(|| self.home_of(root, "as_ptr").map(|it| quote!(#it.home())))?;
            self.expr(root);
            home
        };
        let within = quote_spanned!(emit_at(start(root)).0=> __racewatch_part.within(#home););
        place.home = Some(home);
        Some(within)
    }

    /// If `pointer` may be an atomic's, declares a variable that tells which.
    pub(super) fn keep_home(&mut self, pointer: &Expr) -> Option<Ident> {
        let home = self.home_of(pointer, "as_ptr")?;
        Some(self.slot(quote_spanned! {emit_at(start(pointer)).0=>
            unsafe { let __racewatch_part = (); #home.home() }
        }))
    }

    /// Rewrites `expr` if it may be an operation on a cell.
    pub(super) fn cell_operation(&mut self, expr: &mut Expr) -> bool {
        if let Some(path) = callee(expr)
            && matches!(
                &*self.survey.std_name(path),
                "UnsafeCell::get" | "UnsafeCell::raw_get"
            )
        {
            let (user, name) = (start(path), crate::tokens::last_name(path));
            let call = call_mut(expr);
            self.body.allow("deprecated");
            self.expr(&mut call.func);
            for cell in &mut call.args {
                let ((span, follow), at) = (emit_at(user), at(user, &self.name_of(cell)));
                self.expr(cell);
                *cell = Expr::Verbatim(match name == "get" {
                    true => quote_spanned!(span=> #follow::lend(#cell, #at)),
                    false => {
                        quote_spanned! {span=>
                            (match #follow::before::<*const _>(#cell, ()) {
                                __racewatch_cell => unsafe {
                                    #follow::lend_raw(__racewatch_cell, #at)
                                }
                            })
                        }
                    }
                });
            }
            return true;
        }
        let Expr::MethodCall(call) = expr else {
            return false;
        };
        self.import_local_methods(call);
        let is_get = call.method == "get" && call.args.is_empty();
        let is_cell = || {
            self.type_of(&call.receiver)
                .any(&|ty| matches!(ty.name(), "Cell" | "RefCell"))
        };
        let is_with = mentions(&call.method, &["with", "with_mut"])
            && matches!(call.args.first(), Some(Expr::Closure(it))
                if self.body.safety != Safety::Safe || mentions(it, &["unsafe"]));
        let is_named =
            mentions(&call.method, &CELL_METHODS) && is_cell() && self.is_pure(&call.receiver);
        if !(is_get || is_with || is_named) {
            return false;
        }
        if is_get {
            self.body.allow("deprecated");
        }
        let user = call.method.span();
        let ((span, follow), at) = (emit_at(user), at(user, &self.name_of(&call.receiver)));
        let (place, checks) = self.locate(&call.receiver, Use::Read);
        let address = place.stated_address();
        let method = quote_spanned!(user=> .call(#follow::probe(#address).home(), #at));
        let alive = (!checks.is_empty()).then(|| check(&part(), "check_alive", user));
        let lend = quote_spanned!(span=> #alive __racewatch_part #method.lend(#at););
        let before;
        (before, *call.receiver) = place.with_checks(quote_spanned!(span=> #checks #lend));
        call.args.iter_mut().for_each(|arg| self.expr(arg));
        run_before(expr, before, user);
        true
    }

    fn import_local_methods(&mut self, call: &syn::ExprMethodCall) {
        if LOCAL_METHODS.iter().any(|it| call.method == it)
            && matches!(*call.receiver, Expr::Path(_))
            && self.root_kind(&call.receiver) == Root::Item
        {
            let (span, follow) = emit_at(call.method.span());
            self.body.slots.push(quote_spanned! {span=>
                #[allow(unused_imports)]
                use #follow::{LocalCell as _, LocalRefCell as _};
            });
        }
    }
}
