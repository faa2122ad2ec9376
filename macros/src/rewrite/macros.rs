//! The arguments of macro calls, and the bodies of `macro_rules!`.

use super::{Rewriter, Safety, paths};
use crate::survey::Survey;
use crate::tokens::{arguments, generated, is_punct, last_name, lone_name, mentions, regroup};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{Block, Expr, ImplItem, Item, Macro, Token};

/// Macros whose arguments are not code to run.
const QUOTING: [&str; 12] = [
    "asm",
    "cfg",
    "compile_error",
    "concat",
    "env",
    "global_asm",
    "offset_of",
    "parse_quote",
    "quote",
    "quote_spanned",
    "stringify",
    "track_expansion",
];

/// Macros whose first string is a format string.
const FORMATTING: [&str; 10] = [
    "assert",
    "eprint",
    "eprintln",
    "format",
    "format_args",
    "panic",
    "print",
    "println",
    "write",
    "writeln",
];

/// A macro's body that has none of these words, and no `*`, needs only its paths swapped.
const TRIGGERS: [&str; 14] = [
    "unsafe",
    "get",
    "set",
    "Box",
    "Arc",
    "as_ptr",
    "as_mut_ptr",
    "raw",
    "ptr",
    "read",
    "write",
    "NonNull",
    "with_borrow",
    "with_borrow_mut",
];

fn parse_all<T: Parse>(code: TokenStream) -> Option<Vec<T>> {
    let all = |input: ParseStream| {
        std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
    };
    all.parse2(code).ok()
}

/// Rewrites what a macro has expanded to.
pub fn expansion(code: TokenStream, mut survey: Survey) -> TokenStream {
    parse_all::<Item>(code.clone())
        .iter_mut()
        .flatten()
        .for_each(|item| survey.add(item));
    let mut rewriter = Rewriter::new(&survey);
    rewriter.body.safety = Safety::Unknown;
    if let Ok(mut expr) = syn::parse2::<Expr>(code.clone()) {
        rewriter.enclosed(&mut expr);
        return match rewriter.body.allowed.contains(&"deprecated") {
            true => quote!({ #[allow(deprecated)] #expr }),
            false => quote!(#expr),
        };
    }
    rewriter.fragment(code)
}

impl Rewriter<'_> {
    pub(super) fn invocation(&mut self, mac: &mut Macro) {
        let name = last_name(&mac.path);
        if QUOTING.contains(&&*name) {
            return;
        }
        let Some(mut args) = arguments(mac) else {
            mac.tokens = self.fragment(mac.tokens.clone());
            return;
        };
        let written = args.clone();
        if FORMATTING.contains(&&*name) {
            self.name_captured_statics(&mut args);
        }
        let is_assert = matches!(&*name, "assert" | "debug_assert");
        for (index, arg) in args.iter_mut().enumerate() {
            match arg {
                _ if self.body.is_constant || name == "vec" || (is_assert && index == 0) => {
                    self.expr(arg)
                }
                Expr::Assign(named) if lone_name(&named.left).is_some() && index > 0 => {
                    self.operand(&mut named.right);
                }
                _ => self.operand(arg),
            }
        }
        if args.to_token_stream().to_string() == written.to_token_stream().to_string() {
            return;
        }
        mac.tokens = match (written.first(), args.first()) {
            // The message quotes the condition as the user wrote it.
            (Some(_), Some(checked)) if is_assert && args.len() == 1 => {
                let written = &mac.tokens;
                let text = quote!(::core::stringify!(#written));
                quote!(#checked, "{}", ::core::concat!("assertion failed: ", #text))
            }
            _ => args.into_token_stream(),
        };
    }

    /// Turns each `static mut` that a format string captures, as in `"{TOTAL}"`, into an argument.
    fn name_captured_statics(&self, args: &mut Punctuated<Expr, Token![,]>) {
        let text = args.iter().find_map(|arg| match arg {
            Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(text),
                ..
            }) => Some(text.clone()),
            _ => None,
        });
        let Some(text) = text else { return };
        for hole in text.value().replace("{{", "").split('{').skip(1) {
            let name = hole
                .split([':', '}'])
                .next()
                .and_then(|name| syn::parse_str::<syn::Ident>(name).ok());
            let Some(mut name) = name else { continue };
            name.set_span(text.span());
            let is_given = |arg: &Expr| {
                matches!(arg, Expr::Assign(named)
                if mentions(&named.left, &[&name.to_string()]))
            };
            if self.is_followed(&syn::parse_quote!(#name)) && !args.iter().any(is_given) {
                args.push(syn::parse_quote!(#name = #name));
            }
        }
    }

    /// Rewrites code of unknown form, as far as it can be parsed.
    fn fragment(&mut self, code: TokenStream) -> TokenStream {
        if let Some(mut items) = parse_all::<Item>(code.clone()) {
            items.iter_mut().for_each(|item| self.visit_item_mut(item));
            return quote!(#(#items)*);
        } else if let Some(mut items) = parse_all::<ImplItem>(code.clone()) {
            self.in_constant(|this| {
                items
                    .iter_mut()
                    .for_each(|item| this.visit_impl_item_mut(item))
            });
            return quote!(#(#items)*);
        } else if let Ok(syn::ExprRepeat {
            mut expr,
            semi_token,
            mut len,
            ..
        }) = syn::parse2(quote!([#code]))
        {
            self.operand(&mut expr);
            self.operand(&mut len);
            return quote!(#expr #semi_token #len);
        } else if let Ok(stmts) = Block::parse_within.parse2(code.clone()) {
            let mut block = Block {
                brace_token: Default::default(),
                stmts,
            };
            self.block(&mut block);
            let stmts = block.stmts;
            return quote!(#(#stmts)*);
        }
        // As in `matches!`, an expression may lead.
        let lead = |input: ParseStream| {
            Ok((
                input.parse::<Expr>()?,
                input.parse::<Token![,]>()?,
                input.parse()?,
            ))
        };
        if let Ok((mut expr, comma, rest)) = lead.parse2(code.clone()) {
            self.operand(&mut expr);
            let rest = self.blocks_in(rest);
            return quote!(#expr #comma #rest);
        }
        self.blocks_in(code)
    }

    /// Swaps the paths in `code`, and rewrites the blocks in it.
    fn blocks_in(&mut self, code: TokenStream) -> TokenStream {
        let mut previous = None;
        let tokens = paths::swap_tokens(code).into_iter().map(|token| {
            let keyword = previous
                .replace(token.clone())
                .map(|it| it.to_string())
                .unwrap_or_default();
            let TokenTree::Group(group) = &token else {
                return token;
            };
            let (safety, is_constant) = (self.body.safety, self.body.is_constant);
            match &*keyword {
                "unsafe" => self.body.safety = Safety::Unsafe,
                "const" => self.body.is_constant = true,
                _ => {}
            }
            let inner = match group.delimiter() {
                Delimiter::Brace => self.fragment(group.stream()),
                Delimiter::None => return token,
                _ => self.blocks_in(group.stream()),
            };
            (self.body.safety, self.body.is_constant) = (safety, is_constant);
            regroup(group, inner)
        });
        tokens.collect()
    }

    /// A rule's body cannot be parsed until its variables are filled in. So it is passed on, then,
    /// to a macro that rewrites it.
    pub(super) fn definition(&mut self, mac: &mut Macro) {
        let tokens: Vec<TokenTree> = mac.tokens.clone().into_iter().collect();
        let rules = tokens.iter().enumerate().map(|(index, token)| match token {
            TokenTree::Group(body) if index > 0 && is_punct(tokens.get(index - 1), '>') => {
                let code = paths::swap_tokens(body.stream());
                let is_needed = mentions(&code, &TRIGGERS) || code.to_string().contains("*$");
                let is_done = mentions(&code, &["track_expansion"]);
                regroup(
                    body,
                    match is_needed && !is_done {
                        true => quote_spanned! {generated(body.span())=>
                            ::racewatch::__private::track_expansion! { #code }
                        },
                        false => code,
                    },
                )
            }
            _ => token.clone(),
        });
        mac.tokens = rules.collect();
    }
}
