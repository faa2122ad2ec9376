//! The functions and methods that read or write through raw pointers.

use super::access::Use;
use super::emit::{at, check, emit_at, part, run_after, run_before};
use super::{Rewriter, Safety};
use crate::survey::Ty;
use crate::tokens::{bare, last_name, start};
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::Expr;

/// What an operation does with one of its operands.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Source,
    Target,
    /// The number of elements that are read or written.
    Count,
    Other,
}

use Role::{Count, Other, Source, Target};

/// The roles of the operands of `ptr::NAME`, or of the method `NAME` with its receiver first.
fn roles(name: &str) -> &'static [Role] {
    match name {
        "read" | "read_volatile" | "read_unaligned" | "as_ref" | "as_ref_unchecked" => &[Source],
        "drop_in_place" | "as_mut" | "as_mut_unchecked" => &[Target],
        "write" | "write_volatile" | "write_unaligned" | "replace" => &[Target, Other],
        "swap" => &[Target, Target],
        "swap_nonoverlapping" => &[Target, Target, Count],
        "write_bytes" => &[Target, Other, Count],
        "copy" | "copy_nonoverlapping" | "copy_to" | "copy_to_nonoverlapping" => {
            &[Source, Target, Count]
        }
        "copy_from" | "copy_from_nonoverlapping" => &[Target, Source, Count],
        _ => &[],
    }
}

/// `ptr::NAME`, if `expr` calls `<*mut T>::NAME`.
fn method_of_pointer(expr: &Expr) -> Option<String> {
    let Expr::Call(call) = expr else { return None };
    let Expr::Path(func) = bare(&call.func) else {
        return None;
    };
    let is_pointer = func
        .qself
        .as_ref()
        .is_some_and(|it| Ty::of(&it.ty) == Ty::Pointer);
    is_pointer.then(|| format!("ptr::{}", last_name(&func.path)))
}

impl Rewriter<'_> {
    /// Rewrites `expr` if it may be such an operation.
    pub(super) fn pointer_operation(&mut self, expr: &mut Expr) -> bool {
        if self.body.safety == Safety::Safe {
            return false;
        }
        let function = self.std_callee(expr);
        let function = method_of_pointer(expr).unwrap_or(function);
        let (user, roles, mut operands): (_, _, Vec<&mut Expr>) = match expr {
            Expr::Call(call) => {
                let roles = match function.split_once("::") {
                    Some(("ptr" | "NonNull", name)) => roles(name),
                    Some(("slice", "from_raw_parts")) => &[Source, Count],
                    Some(("slice", "from_raw_parts_mut")) => &[Target, Count],
                    _ => &[],
                };
                (start(call), roles, call.args.iter_mut().collect())
            }
            Expr::MethodCall(call) if !self.type_of(&call.receiver).is_guard() => {
                let operands = std::iter::once(&mut *call.receiver).chain(&mut call.args);
                (
                    call.method.span(),
                    roles(&call.method.to_string()),
                    operands.collect(),
                )
            }
            _ => return false,
        };
        if roles.is_empty() || roles.len() != operands.len() {
            return false;
        }
        let (span, follow) = emit_at(user);
        let (mut first, mut checks) = (quote!(), quote!());
        let count = roles
            .contains(&Count)
            .then(|| self.slot(quote!(#follow::Count(0))));
        for (index, (operand, &role)) in operands.iter_mut().zip(roles).enumerate() {
            let access = if role == Source { "read" } else { "write" };
            if matches!(role, Count | Other) {
                self.expr(operand);
                if role == Count {
                    **operand = Expr::Verbatim(quote_spanned!(span=> #count.note(#operand)));
                }
                continue;
            }
            let is_receiver = index == 0 && function.is_empty();
            let keep = match roles.len() {
                1 => check(&part(), access, user),
                _ => {
                    let slot = self.slot(quote!(#follow::Part::NONE));
                    checks.extend(
                        count
                            .iter()
                            .map(|count| quote_spanned!(span=> #slot.repeat(&#count);)),
                    );
                    checks.extend(check(&slot, access, user));
                    quote_spanned!(span=> #slot = __racewatch_part;)
                }
            };
            let before = self.pointer(
                operand,
                is_receiver,
                keep,
                (roles.len() == 1).then_some(role == Target),
                user,
            );
            if is_receiver {
                first = before;
            } else {
                run_before(operand, before, user);
            }
        }
        if let Some(last) = operands.last_mut().filter(|_| !checks.is_empty()) {
            run_after(
                last,
                quote_spanned!(span=> unsafe { let __racewatch_part = (); #checks }),
                user,
            );
        }
        run_before(expr, first, user);
        true
    }

    /// Makes `keep` run with the memory that `operand` points to, and returns what must run first.
    /// If it checks an access `at_once`, that says whether it is a write.
    fn pointer(
        &mut self,
        operand: &mut Expr,
        is_receiver: bool,
        keep: TokenStream,
        at_once: Option<bool>,
        user: Span,
    ) -> TokenStream {
        let ((span, follow), at) = (emit_at(user), at(user, &self.name_of(operand)));
        let is_inferred = self.type_of(operand) == Ty::Inferred && !is_receiver;
        // A reference is checked where it is made, and a probe cannot tell an inferred type.
        if matches!(bare(operand), Expr::Reference(_)) || is_inferred {
            self.expr(operand);
            return quote!();
        }
        let pointee = |address| {
            quote_spanned! {span=>
                __racewatch_part = #follow::probe(#address).pointee(#at);
            }
        };
        if is_receiver && self.is_followed(operand) {
            // It may be no pointer, and then the method decides whether it is read or written.
            let pointee = pointee(quote_spanned!(span=> __racewatch_whole));
            let is_pointer = quote_spanned!(span=> #follow::probe(__racewatch_whole).is_pointer());
            self.gate(
                operand,
                true,
                Some(quote_spanned! {span=>
                    if #is_pointer {
                        __racewatch_part.read();
                        #pointee
                        #keep
                        __racewatch_part = #follow::Part::NONE;
                    }
                }),
            );
            return quote!();
        }
        let (mut place, mut checks, home) = if self.is_followed(operand) {
            let (place, checks) = self.locate(operand, Use::Read);
            (
                place,
                quote_spanned!(span=> #checks __racewatch_part.read();),
                quote!(),
            )
        } else {
            let mut place = self.split(operand);
            let is_direct = place.steps.is_empty();
            let home = self.rewrite_root(&mut place, is_direct);
            (place, quote!(), home)
        };
        if let Some(writes) = at_once.filter(|_| checks.is_empty()) {
            let address = place.stated_address();
            place.shortcut = Some(match &place.cell {
                Some(cell) => quote_spanned!(span=> #cell.is_cell_repeat::<#writes>()),
                None => {
                    quote_spanned!(span=> #follow::probe(#address).is_target_repeat::<#writes>())
                }
            });
        }
        checks.extend([pointee(place.stated_address()), home, keep]);
        let before;
        (before, *operand) = place.with_checks(checks);
        before
    }
}
