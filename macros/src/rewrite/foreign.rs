//! Notes the use of other crates' synchronisation, for a race report to mention.

use crate::survey::{Survey, paths_in};
use crate::tokens::{any_ident, mentions};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use std::collections::HashSet;
use syn::{Block, Ident, Signature};

/// Crates that order threads. An entry also stands for the crates named `ENTRY_...`.
const CRATES: [&str; 22] = [
    "arc_swap",
    "async_channel",
    "async_lock",
    "async_std",
    "concurrent_queue",
    "crossbeam",
    "dashmap",
    "event_listener",
    "flume",
    "futures",
    "kanal",
    "lazy_static",
    "once_cell",
    "oneshot",
    "parking_lot",
    "portable_atomic",
    "rayon",
    "scoped_threadpool",
    "smol",
    "spin",
    "threadpool",
    "tokio",
];

fn is_untracked(name: &str) -> bool {
    let is_of = |it: &&str| {
        name.strip_prefix(it)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
    };
    CRATES.iter().any(is_of) && !(cfg!(feature = "parking_lot") && name == "parking_lot")
}

/// The statements that tell the runtime which of those crates a function uses.
pub fn notices(sig: &Signature, block: &Block, survey: &Survey) -> TokenStream {
    let code = quote!(#sig #block);
    if mentions(&code, &["edge"]) {
        return quote!();
    }
    let crate_of = |path: &[String]| {
        let resolved =
            survey.resolve(&Ident::new(path[0].trim_start_matches("r#"), Span::call_site()).into());
        (resolved.len() + path.len() > 2)
            .then(|| resolved[0].clone())
            .filter(|name| is_untracked(name))
    };
    let mut crates: Vec<String> = paths_in(code.clone())
        .iter()
        .filter_map(|(path, _)| crate_of(path))
        .collect();
    // A lock in a field or a static is used without being named.
    for name in crate::survey::idents_in(code.clone()) {
        let ty = survey.fields.get(&name).or(survey.statics.get(&name));
        let names = ty
            .into_iter()
            .flat_map(|ty| std::iter::once(ty).chain(ty.parts()));
        crates.extend(
            names
                .filter(|ty| !ty.name().is_empty())
                .filter_map(|ty| crate_of(&[ty.name().to_owned()])),
        );
    }
    if any_ident(&code, &|name| {
        name.starts_with("par_") || name == "into_par_iter"
    }) {
        crates.push("rayon".to_owned());
    }
    let mut seen = HashSet::new();
    crates.retain(|name| seen.insert(name.clone()));
    let notices = crates.iter().map(|name| {
        quote!({
            use ::racewatch::__private::follow::Notice;
            static ONCE: Notice = Notice::new(#name);
            ONCE.give();
        };)
    });
    notices.collect()
}
