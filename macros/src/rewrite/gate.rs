//! Places of which only the compiler knows whether they are read or written.

use super::emit::{check, emit_at, part};
use super::place::{Root, Step, held};
use super::{Rewriter, Safety};
use crate::tokens::bare;
use crate::tokens::generated;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

/// The methods of an array or a slice that touch one element.
const ELEMENT_METHODS: [&str; 4] = ["get", "get_mut", "get_unchecked", "get_unchecked_mut"];

impl Rewriter<'_> {
    /// Rewrites `expr`, of which the compiler may borrow or copy as it sees fit. A followed place
    /// goes through a gate, whose `Deref` checks a read and whose `DerefMut` checks a write.
    pub(super) fn operand(&mut self, expr: &mut Expr) {
        self.lend_box(expr);
        self.gate(expr, true, None);
    }

    /// Rewrites an operand of a comparison, which is borrowed.
    pub(super) fn compared(&mut self, expr: &mut Expr) {
        self.gate(expr, false, None);
    }

    /// As [`operand`](Self::operand), for the receiver of `call`.
    pub(super) fn receiver(&mut self, call: &mut syn::ExprMethodCall) {
        let name = call.method.to_string();
        let index = call
            .args
            .first()
            .filter(|index| ELEMENT_METHODS.contains(&&*name) && self.is_pure(index));
        let (span, follow) = emit_at(call.method.span());
        let refine = match index {
            Some(index) => Some(quote_spanned! {span=>
                #follow::pair(__racewatch_whole, &(#index)).element(&mut __racewatch_part);
            }),
            None if call.args.is_empty() && (name == "len" || name == "is_empty") => {
                Some(quote_spanned! {span=>
                    #follow::probe(__racewatch_whole).length(&mut __racewatch_part);
                })
            }
            None => None,
        };
        // In `(&mut *p).m()` the method decides, as it does in `(*p).m()`.
        match bare(&call.receiver) {
            Expr::Reference(borrow) if refine.is_some() && self.is_followed(&borrow.expr) => {
                let Expr::Reference(borrow) = crate::tokens::bare_mut(&mut call.receiver) else {
                    unreachable!()
                };
                self.gate(&mut borrow.expr, true, refine);
            }
            _ => self.gate(&mut call.receiver, true, refine),
        }
    }

    /// `refine` may narrow `__racewatch_part`, given the place's address in `__racewatch_whole`.
    pub(super) fn gate(&mut self, expr: &mut Expr, may_write: bool, refine: Option<TokenStream>) {
        if !self.is_followed(expr) {
            return self.expr(expr);
        }
        let mut place = self.split(expr);
        let home = self.rewrite_root(&mut place, true);
        let ((span, follow), held) = (emit_at(place.span), held());
        if self.body.safety != Safety::Unsafe || place.kind == Root::Item {
            // No gate can be opened here, so the use is taken for a read.
            let mut checks = self.segments(&place, place.stated_root(), home);
            checks.extend(check(&part(), "read", place.span));
            let before;
            (before, *expr) = place.with_checks(checks);
            if !before.is_empty() {
                self.body.slots.push(quote!(let () = #before;));
            }
            return;
        }
        let stated = if place.kind == Root::Value {
            quote_spanned!(span=> (*#held))
        } else {
            place.stated_root()
        };
        let mut checks = self.segments(&place, stated.clone(), home);
        self.take_shortcut(&mut place, stated.clone(), may_write, false);
        if let Some(refine) = refine {
            let whole = place.address(stated.clone(), place.steps.len());
            // A method of a pointer may go on to its target.
            let is_pointer = quote_spanned!(span=> #follow::probe(#whole).is_pointer());
            place.shortcut = place
                .shortcut
                .take()
                .map(|it| quote_spanned!(span=> #it && !#is_pointer));
            checks.extend(quote_spanned! {span=>
                if __racewatch_part.is_exact() { let __racewatch_whole: *const _ = #whole; #refine }
            });
        }
        let (root, owned) = (&place.root, place.owned(stated.clone()));
        let last = place
            .steps
            .iter()
            .rposition(|step| matches!(step, Step::Deref { .. }));
        let (pointer, star, rest) = match last.map(|index| (index, &place.steps[index])) {
            Some((index, Step::Deref { star, .. })) => (
                place.address(stated, index),
                *star,
                &place.steps[index + 1..],
            ),
            _ => (
                quote_spanned!(span=> &(&raw mut #root)),
                place.span,
                &place.steps[..],
            ),
        };
        let is_raw = |step: &Step| {
            matches!(
                step,
                Step::Deref {
                    may_be_raw: true,
                    ..
                }
            )
        };
        let is_inner = last.is_some_and(|last| {
            place.kind == Root::StaticMut || place.steps[..last].iter().any(is_raw)
        });
        let method = if is_inner {
            quote!(inner_gate)
        } else {
            quote!(gate)
        };
        let option = quote!(::core::option::Option);
        let checks = quote_spanned! {span=>
            #checks
            let __racewatch_owned = #owned;
            #option::Some((__racewatch_part, __racewatch_owned))
        };
        let check = place.unless_repeat(checks, quote!(#option::None));
        let mut gate = place.block(quote_spanned! {span=>
            let __racewatch_check = #check;
            #follow::probe(#pointer).#method(__racewatch_check)
        });
        if place.kind == Root::Value {
            gate = quote_spanned!(span=> match &mut (#root) { #held => #gate });
        } else {
            // Only the gate borrows the variable mutably, through its address.
            self.body.allow("unused_mut");
        }
        // The stars are the user's, for an `unsafe` block to have its use and a stack its line.
        self.body.allow("dangerous_implicit_autorefs");
        let opened = quote_spanned!(span=> (#gate).__racewatch_open());
        let opened = quote_spanned!(star=> **(#opened));
        // Parentheses would pass their span on to what they hold, if they lay around it.
        place.span = if place.kind == Root::StaticMut {
            Span::call_site()
        } else {
            place.span
        };
        *expr = place.rebuild(quote_spanned!(generated(place.span)=> (#opened)), rest);
    }
}
