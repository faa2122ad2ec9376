//! Methods that take `self: Arc<Self>`. Only std's `Arc` can be a receiver, so such a method takes
//! that one and converts it back, and a call converts its receiver.

use super::Rewriter;
use super::emit::{emit_at, verbatim};
use crate::survey::{Function, Ty};
use crate::tokens::{bare, is_punct, mentions, regroup, start, starts_with_colons};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Block, Expr, FnArg, Ident, Signature};

/// Names that std's methods have too. Such a call is converted only on a visible `Arc`.
const COMMON: [&str; 16] = [
    "get", "insert", "iter", "join", "len", "lock", "next", "poll", "pop", "push", "read", "recv",
    "send", "spawn", "wait", "write",
];

/// How a method takes its `Arc`.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Owned,
    Borrowed,
}

impl Passing {
    fn of(receiver: &Ty) -> Option<Self> {
        match receiver {
            Ty::Reference(arc) if arc.name() == "Arc" => Some(Self::Borrowed),
            arc => (arc.name() == "Arc").then_some(Self::Owned),
        }
    }

    /// Converts the receiver of a method call.
    pub fn convert(self, receiver: &mut Expr) {
        let (span, follow) = emit_at(start(receiver));
        *receiver = Expr::Verbatim(match self {
            Self::Owned => quote_spanned! {span=>
                (match (#receiver) {
                    __racewatch_arc => #follow::probe(&__racewatch_arc).receiver()
                        .__racewatch_apply(__racewatch_arc),
                })
            },
            Self::Borrowed => quote_spanned! {span=>
                ({ use #follow::BorrowStd as _; (#receiver).__racewatch_borrow() })
            },
        });
    }
}

impl Rewriter<'_> {
    fn passing(&self, function: Option<&Function>) -> Option<Passing> {
        let is_own_arc = self.survey.types.contains("Arc");
        Passing::of(function?.receiver.as_ref()?).filter(|_| !is_own_arc)
    }

    pub(super) fn takes_std_arc(&self, call: &syn::ExprMethodCall) -> Option<Passing> {
        let name = call.method.to_string();
        let function = self
            .survey
            .functions
            .get(&name)
            .filter(|it| it.inputs.len() == call.args.len());
        let ty = self.type_of(&call.receiver);
        let is_arc = Passing::of(&ty).is_some();
        let is_other = !matches!(ty, Ty::Unknown | Ty::Inferred)
            || COMMON.contains(&&*name)
            || name.starts_with("wake");
        let is_converted = mentions(&call.receiver, &["__racewatch_arc", "__racewatch_borrow"]);
        self.passing(function)
            .filter(|_| (is_arc || !is_other) && !is_converted)
    }

    pub(super) fn takes_std_arc_first(&self, call: &syn::ExprCall) -> Option<Passing> {
        match bare(&call.func) {
            Expr::Path(func) => self.passing(self.function_at(&func.path)),
            _ => None,
        }
    }

    /// Makes a method with such a receiver take std's `Arc`.
    pub(super) fn adapt_receiver(&self, sig: &mut Signature, block: Option<&mut Block>) {
        let Some(FnArg::Receiver(receiver)) = sig.inputs.first_mut() else {
            return;
        };
        let declared = Function {
            receiver: Some(Ty::of(&receiver.ty)),
            ..Function::default()
        };
        let Some(passing) = self.passing(Some(&declared)) else {
            return;
        };
        let (user, this) = (
            receiver.self_token,
            Ident::new("__racewatch_self", receiver.self_token.span),
        );
        let (span, follow) = emit_at(user.span);
        let tracked = match &mut *receiver.ty {
            syn::Type::Reference(reference) => &mut *reference.elem,
            ty => ty,
        };
        let tracked = std::mem::replace(
            tracked,
            syn::parse_quote_spanned!(span=> #follow::StdArc<Self>),
        );
        let mutability = receiver.mutability.take();
        let Some(block) = block else { return };
        let adopt = quote_spanned!(span=> <#tracked>::from_std);
        let rebinding = match passing {
            Passing::Owned => quote_spanned!(span=> let #mutability #this = #adopt(#user);),
            Passing::Borrowed => {
                quote_spanned!(span=> let #this = &#adopt(#follow::StdArc::clone(#user));)
            }
        };
        let stmts = &block.stmts;
        let stmts = rename_self(quote!(#(#stmts)*), &this, passing);
        block.stmts = vec![verbatim(rebinding), verbatim(stmts)];
    }
}

/// Replaces `self` by `this`. A borrowed `self` keeps its fields, which may be lent to the caller.
fn rename_self(code: TokenStream, this: &Ident, passing: Passing) -> TokenStream {
    let tokens: Vec<TokenTree> = code.into_iter().collect();
    let mut is_nested_item = false;
    let mut renamed = TokenStream::new();
    for (index, token) in tokens.iter().enumerate() {
        let rest = &tokens[index + 1..];
        let is_field =
            is_punct(rest.first(), '.') && !is_group(rest.get(2), Delimiter::Parenthesis);
        let is_kept = starts_with_colons(rest) || (is_field && passing == Passing::Borrowed);
        let mut token = token.clone();
        match &token {
            // A nested method has a `self` of its own.
            TokenTree::Ident(ident) if ident == "impl" => is_nested_item = true,
            _ if is_nested_item && is_group(Some(&token), Delimiter::Brace) => {
                is_nested_item = false
            }
            TokenTree::Group(group) => {
                token = regroup(group, rename_self(group.stream(), this, passing))
            }
            TokenTree::Ident(ident) if ident == "self" && !is_kept => {
                token = Ident::new(&this.to_string(), ident.span()).into()
            }
            _ => {}
        }
        renamed.extend([token]);
    }
    renamed
}

fn is_group(token: Option<&TokenTree>, delimiter: Delimiter) -> bool {
    matches!(token, Some(TokenTree::Group(group)) if group.delimiter() == delimiter)
}
