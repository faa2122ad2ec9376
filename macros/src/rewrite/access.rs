//! Reads and writes of places that may lie behind a raw pointer or in a `static mut`.

use super::Rewriter;
use super::emit::{at, check, emit_at, part, run_before};
use super::place::{Place, Root, Step};
use crate::tokens::lone_name;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Expr;

/// What is done with a place.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    /// A shared borrow: a read, also of the buffer that the place may own.
    Borrow,
    BorrowMut,
    Write,
    /// Only its address is taken.
    Address,
}

impl Rewriter<'_> {
    /// Takes the place `expr` apart. The statements that are returned check the pointers on the
    /// way to it, and leave the memory that it lies in in `__racewatch_part`.
    ///
    /// Unless its address is taken, no pointer outlives the `usage`: a cell can be used directly.
    pub(super) fn locate(&mut self, expr: &Expr, usage: Use) -> (Place, TokenStream) {
        let mut place = self.split(expr);
        place.is_borrowed = matches!(usage, Use::Borrow | Use::BorrowMut);
        let is_dereferenced = place
            .steps
            .iter()
            .any(|step| matches!(step, Step::Deref { .. }));
        let home = self.rewrite_root(&mut place, usage != Use::Address && is_dereferenced);
        let checks = self.segments(&place, place.stated_root(), home);
        (place, checks)
    }

    /// Rewrites the root. If it is a direct `cell.get()`, returns the call that tells the cell.
    pub(super) fn rewrite_root(&mut self, place: &mut Place, is_direct: bool) -> TokenStream {
        let home = if is_direct {
            self.direct_home(place)
        } else {
            None
        };
        match (&mut place.root, &home) {
            (Expr::Path(path), _) => syn::visit_mut::VisitMut::visit_expr_path_mut(self, path),
            (root, None) => self.expr(root),
            (_, Some(_)) => {}
        }
        home.unwrap_or_default()
    }

    /// The condition that what the step `index` dereferences is a raw pointer.
    fn is_raw(&self, place: &Place, root: &TokenStream, index: usize) -> TokenStream {
        let (span, follow) = emit_at(place.span);
        if lone_name(&place.root)
            .is_some_and(|name| index == 0 && self.body.locals.is_borrowed(&name))
        {
            // A probe would make the closure capture a reference, and not its target.
            return quote_spanned! {span=>
                ({ use #follow::{Raw as _, Safe as _}; #root.__racewatch_is_raw() })
            };
        }
        let (address, option) = (
            place.address(root.clone(), index),
            quote!(::core::option::Option),
        );
        quote_spanned! {span=>
            #follow::kind_of(if false { #option::Some(#address) } else { #option::None }).is_raw()
        }
    }

    /// Lets the checks of `place` be skipped where it has been read, or if `writes` written. See
    /// [`Place::is_done`].
    pub(super) fn take_shortcut(
        &self,
        place: &mut Place,
        root: TokenStream,
        writes: bool,
        is_certain: bool,
    ) {
        place.shortcut = place.is_done(
            root.clone(),
            |index| self.is_raw(place, &root, index),
            writes,
            is_certain,
        );
    }

    /// A place has a segment for each pointer that it goes through. Only the last raw one decides
    /// the memory that is accessed; to get there, the ones before it are read.
    pub(super) fn segments(
        &self,
        place: &Place,
        root: TokenStream,
        mut home: TokenStream,
    ) -> TokenStream {
        let (span, follow) = emit_at(place.span);
        let (mut checks, mut name) = (quote!(), place.name.clone());
        if place.kind == Root::StaticMut {
            let narrowing = narrowing(place, 0, &mut name);
            let at = at(place.span, &name);
            checks.extend(quote_spanned! {span=>
                let __racewatch_pointer = &raw const #root;
                let __racewatch_range = #follow::probe(__racewatch_pointer).range();
                __racewatch_part = #follow::Part::of_static(__racewatch_range, #at);
                #narrowing
            });
        }
        for (index, step) in place.steps.iter().enumerate() {
            match step {
                Step::Field(member) if checks.is_empty() => {
                    name = format!("{name}.{}", member.to_token_stream())
                }
                Step::Deref {
                    star,
                    may_be_raw: true,
                } => {
                    let (pointer, address) = (
                        place.restate(root.clone(), &place.steps[..index]),
                        place.address(root.clone(), index),
                    );
                    let is_raw = self.is_raw(place, &root, index);
                    let narrowing = narrowing(place, index + 1, &mut name);
                    let narrowing = quote_spanned! {span=>
                        let __racewatch_pointer = &raw const *#pointer;
                        #narrowing
                    };
                    let earlier = (!checks.is_empty()).then(|| check(&part(), "read", *star));
                    let otherwise = earlier.is_some().then(|| {
                        quote_spanned! {span=>
                            else if __racewatch_part.is_exact()
                                && (#follow::probe(#address).unbox(&mut __racewatch_part)
                                    || __racewatch_part.stop())
                            {
                                #narrowing
                            }
                        }
                    });
                    let (at, home) = (at(*star, &name), std::mem::take(&mut home));
                    // The type of what is borrowed may be inferred later, and be unsized.
                    let is_last = place.steps[index + 1..]
                        .iter()
                        .all(|step| matches!(step, Step::Parentheses(_)));
                    let range = if place.is_borrowed && is_last {
                        quote!(borrowed_range)
                    } else {
                        quote!(range)
                    };
                    checks.extend(quote_spanned! {span=>
                        if #is_raw {
                            #earlier
                            let __racewatch_range = #follow::probe(&raw const *#pointer).#range();
                            __racewatch_part = #follow::Part::of(__racewatch_range, #at);
                            #home
                            #narrowing
                        } #otherwise
                    });
                }
                _ => {}
            }
        }
        checks
    }

    /// Makes `expr` check its `usage`, if it is a followed place, and returns what must run first.
    /// Any other expression is rewritten as usual.
    pub(super) fn access(&mut self, expr: &mut Expr, usage: Use) -> TokenStream {
        if !self.is_followed(expr) {
            self.expr(expr);
            return quote!();
        }
        let (mut place, mut checks) = self.locate(expr, usage);
        if usage != Use::Address {
            let root = place.stated_root();
            self.take_shortcut(
                &mut place,
                root,
                matches!(usage, Use::Write | Use::BorrowMut),
                // What a shared borrow reads depends on the type.
                usage != Use::Borrow,
            );
        }
        let span = emit_at(place.span).0;
        checks.extend(match usage {
            Use::Read => check(&part(), "read", place.span),
            Use::Borrow => {
                let owned = place.owned(place.stated_root());
                let read = check(&part(), "read", place.span);
                quote_spanned! {span=>
                    let __racewatch_owned = #owned;
                    #read
                    __racewatch_part.read_owned(__racewatch_owned);
                }
            }
            Use::Write | Use::BorrowMut => check(&part(), "write", place.span),
            Use::Address => quote_spanned!(span=> __racewatch_part.expose();),
        });
        let before;
        (before, *expr) = place.with_checks(checks);
        before
    }

    /// Rewrites `expr`, which is copied or moved.
    pub(super) fn value(&mut self, expr: &mut Expr) {
        let user = crate::tokens::start(expr);
        let before = self.access(expr, Use::Read);
        run_before(expr, before, user);
    }
}

/// The statement that narrows the part to the fields and elements from step `first` on, up to the
/// next pointer. It adds their names to `name`.
fn narrowing(place: &Place, first: usize, name: &mut String) -> TokenStream {
    let (span, follow) = emit_at(place.span);
    let root = quote_spanned!(span=> (*__racewatch_pointer));
    let steps = place.steps[first..]
        .iter()
        .take_while(|step| !matches!(step, Step::Deref { .. }));
    let steps: Vec<_> = steps
        .filter(|step| matches!(step, Step::Field(_) | Step::Index { .. }))
        .collect();
    for step in &steps {
        match step {
            Step::Field(member) => *name = format!("{name}.{}", member.to_token_stream()),
            _ => name.push_str("[_]"),
        }
    }
    steps.into_iter().rfold(quote!(), |rest, step| {
        let next = place.restate(root.clone(), std::slice::from_ref(step));
        let go_on = quote_spanned! {span=>
            let __racewatch_pointer = &raw const #next;
            if __racewatch_part.narrow(#follow::probe(__racewatch_pointer).range()) { #rest }
        };
        match step {
            Step::Field(_) => quote_spanned! {span=>
                #follow::probe(__racewatch_pointer).unbox(&mut __racewatch_part);
                #go_on
            },
            _ => quote_spanned! {span=>
                if #follow::probe(__racewatch_pointer).elements(&mut __racewatch_part) { #go_on }
            },
        }
    })
}
