//! Where raw pointers into ordinary memory are made.
//!
//! Memory is reused without notice, so its history must start where a pointer to it does.

use super::access::Use;
use super::emit::{at, call_at, emit_at, is_marked, run_before};
use super::locals::Reach;
use super::place::{Root, is_place, root_of};
use super::{Rewriter, Safety};
use crate::survey::Ty;
use crate::tokens::{bare, bare_mut, call_mut, is_addr_of, lone_name, mentions, start};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Expr, Ident, PointerMutability};

/// The statement that forgets the history of what the new variable `name` owns.
pub fn renew((name, reach): (&Ident, Reach)) -> TokenStream {
    let ((span, follow), at) = (emit_at(name.span()), at(name.span(), &name.to_string()));
    let ranges = match reach {
        Reach::Itself => {
            quote_spanned!(span=> [#follow::probe(&raw const #name).range(), #follow::Range::EMPTY])
        }
        Reach::Buffer => quote_spanned!(span=> #follow::probe(&raw const #name).belongings()),
    };
    quote_spanned!(span=> unsafe { let __racewatch_part = (); #follow::declared(#ranges, #at) })
}

impl Rewriter<'_> {
    fn may_be_reference(&self, expr: &Expr) -> bool {
        match self.type_of(expr) {
            Ty::Unknown => is_place(expr) && self.root_kind(root_of(expr)) == Root::Variable,
            ty => matches!(ty, Ty::Reference(_)),
        }
    }

    /// Marks `expr` as coerced to a raw pointer.
    pub(super) fn mark_pointer(&mut self, expr: &mut Expr) {
        if self.may_be_reference(expr) && !self.body.is_constant {
            *expr = syn::parse_quote!(::racewatch::__private::follow::becomes_raw(#expr));
        }
    }

    /// Rewrites `expr` if it makes a raw pointer or frees memory.
    pub(super) fn origin(&mut self, expr: &mut Expr) -> bool {
        let user = start(expr);
        let is_coerced = is_marked(expr, "becomes_raw");
        let before = match expr {
            Expr::Call(call) if is_coerced => {
                *expr = call.args[0].clone();
                self.exposure(expr)
            }
            Expr::Cast(cast) if matches!(*cast.ty, syn::Type::Ptr(_)) => {
                syn::visit_mut::VisitMut::visit_type_mut(self, &mut cast.ty);
                self.exposure(&mut cast.expr)
            }
            Expr::RawAddr(raw) => self.address(
                &mut raw.expr,
                matches!(raw.mutability, PointerMutability::Mut(_)),
            ),
            Expr::Macro(call) if is_addr_of(&call.mac) => {
                let Ok(mut place) = call.mac.parse_body() else {
                    return true;
                };
                let before = self.address(&mut place, mentions(&call.mac.path, &["addr_of_mut"]));
                call.mac.tokens = quote!(#place);
                before
            }
            Expr::Macro(call) if call.mac.path.is_ident("vec") && !call.mac.tokens.is_empty() => {
                self.invocation(&mut call.mac);
                *expr = Expr::Verbatim(call_at(user, "fresh_vec", quote!(#expr)));
                return true;
            }
            Expr::MethodCall(call)
                if call.args.is_empty() && mentions(&call.method, &["as_ptr", "as_mut_ptr"]) =>
            {
                self.buffer(&mut call.receiver, call.method == "as_mut_ptr")
            }
            Expr::MethodCall(call)
                if call.method == "into" && self.is_call_of(&call.receiver, "Box::leak") =>
            {
                self.exposure(&mut call.receiver)
            }
            Expr::Path(path) if self.survey.std_name(&path.path) == "Box::into_raw" => {
                let mut call = syn::parse_quote!(#path(__racewatch_box));
                self.allocation(&mut call);
                *expr = Expr::Verbatim(quote!((|__racewatch_box| #call)));
                return true;
            }
            Expr::Call(_) => return self.allocation(expr),
            _ => return false,
        };
        run_before(expr, before, user);
        true
    }

    /// Has the memory of the place `expr` start afresh where its variable is declared. Returns
    /// what makes the `Lender` from the place's address.
    fn lender(
        &mut self,
        expr: &Expr,
        reach: Reach,
        is_mutable: bool,
    ) -> impl Fn(&TokenStream) -> TokenStream + use<> {
        let is_renewed =
            lone_name(root_of(expr)).is_some_and(|name| self.body.locals.mark_owner(&name, reach));
        let (span, follow) = emit_at(start(expr));
        move |address| match (is_mutable, is_renewed) {
            (false, _) => quote_spanned!(span=> #follow::Lender::Shared),
            (true, false) => quote_spanned!(span=> #follow::Lender::Exclusive),
            (true, true) => quote_spanned!(span=> #follow::Lender::Variable(#address as *const ())),
        }
    }

    /// Rewrites `expr`, which becomes a raw pointer if it is a reference.
    pub(super) fn exposure(&mut self, expr: &mut Expr) -> TokenStream {
        let ((span, follow), at) = (emit_at(start(expr)), at(start(expr), &self.name_of(expr)));
        if self.is_call_of(expr, "Box::leak") {
            let call = call_mut(expr);
            call.args
                .iter_mut()
                .for_each(|arg| self.hand_over(arg, &at));
            return quote!();
        }
        match bare_mut(expr) {
            Expr::Reference(borrow) if is_place(&borrow.expr) => {
                self.address(&mut borrow.expr, borrow.mutability.is_some())
            }
            operand
                if self.may_be_reference(operand) && self.is_pure(operand) && is_place(operand) =>
            {
                let place = self.split(operand);
                let address = place.stated_address();
                place.check_block(quote_spanned!(span=> #follow::probe(#address).referent(#at);))
            }
            _ => {
                self.expr(expr);
                quote!()
            }
        }
    }

    /// Rewrites a place whose address is taken, and returns what must run before that.
    fn address(&mut self, expr: &mut Expr, is_mutable: bool) -> TokenStream {
        let ((span, follow), at) = (emit_at(start(expr)), at(start(expr), &self.name_of(expr)));
        let reach = if lone_name(expr).is_some() {
            Reach::Itself
        } else {
            Reach::Buffer
        };
        let lender = self.lender(expr, reach, is_mutable);
        // Safe code may take the address of a `static mut`, or of a raw pointer's target.
        let safety = self.body.safety;
        if safety == Safety::Safe && matches!(root_of(expr), Expr::Path(_)) {
            self.body.safety = Safety::Unknown;
        }
        let (place, checks) = self.locate(expr, Use::Address);
        self.body.safety = safety;
        let address = place.stated_address();
        let lender = lender(&address);
        let before;
        (before, *expr) = place.with_checks(quote_spanned! {span=>
            #checks
            if __racewatch_part.expose() {
                #follow::Home::of(#follow::probe(#address).range())
                    .expose(&#follow::Part::NONE, #lender, #at);
            }
        });
        before
    }

    /// Rewrites the receiver of `as_ptr` or `as_mut_ptr`, and returns what must run before it.
    fn buffer(&mut self, expr: &mut Expr, is_mutable: bool) -> TokenStream {
        let ((span, follow), at) = (emit_at(start(expr)), at(start(expr), &self.name_of(expr)));
        let expr = match bare(expr) {
            Expr::Reference(borrow) if self.is_followed(&borrow.expr) => {
                let Expr::Reference(borrow) = bare_mut(expr) else {
                    unreachable!()
                };
                &mut *borrow.expr
            }
            _ => expr,
        };
        let lender = self.lender(expr, Reach::Buffer, is_mutable);
        let (place, checks) = self.locate(expr, Use::Address);
        let address = place.stated_address();
        let lender = lender(&address);
        let before;
        (before, *expr) = place.with_checks(quote_spanned! {span=>
            #checks
            if __racewatch_part.expose() || !#follow::probe(#address).is_inline() {
                __racewatch_part.read_head();
                #follow::probe(#address).home().expose(&__racewatch_part, #lender, #at);
            }
        });
        before
    }
}
