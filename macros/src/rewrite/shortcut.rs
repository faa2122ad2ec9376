//! The test that lets a repeated access, or a simple one, skip its checks.

use super::emit::{at, emit_at};
use super::place::{Place, Root, Step};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};

impl Place {
    /// The condition that the thread has made this access in its current epoch. `is_raw` gives the
    /// condition that a step dereferences a raw pointer.
    ///
    /// If the access `is_certain`, the condition also holds if it has just recorded it.
    ///
    /// Only a place with one pointer has it, since each pointer on the way is an access too.
    pub fn is_done(
        &self,
        root: TokenStream,
        is_raw: impl FnOnce(usize) -> TokenStream,
        writes: bool,
        is_certain: bool,
    ) -> Option<TokenStream> {
        let (span, follow) = emit_at(self.span);
        let indexes = |test: fn(&Step) -> bool| {
            (0..self.steps.len()).filter(move |&it| test(&self.steps[it]))
        };
        let pointers: Vec<_> = indexes(|step| matches!(step, Step::Deref { .. })).collect();
        let (first, mut conditions) = match (self.kind, &pointers[..]) {
            (Root::StaticMut, []) => (0, Vec::new()),
            (Root::Variable | Root::Item | Root::Value, &[pointer]) => {
                (pointer, vec![is_raw(pointer)])
            }
            _ => return None,
        };
        let is_whole = indexes(|step| matches!(step, Step::Field(_) | Step::Index { .. }))
            .all(|it| it < first);
        if let Some(cell) = self.cell.as_ref().filter(|_| is_whole) {
            return Some(quote_spanned!(span=> #cell.is_cell_repeat::<#writes>()));
        } else if is_whole && self.is_borrowed && self.kind != Root::StaticMut {
            // Its type may be inferred later, and be unsized.
            return None;
        }
        for (index, step) in self.steps.iter().enumerate().skip(first) {
            let test = match step {
                Step::Field(_) => quote!(has_plain_fields),
                Step::Index { .. } => quote!(has_plain_index),
                _ => continue,
            };
            let base = self.address(root.clone(), index);
            conditions.push(quote_spanned!(span=> #follow::probe(#base).#test()));
        }
        let whole = self.address(root.clone(), self.steps.len());
        let is_repeat = quote_spanned!(span=> #follow::probe(#whole).is_repeat::<#writes>());
        let passes = is_certain
            .then(|| self.passes(root, first, writes))
            .into_iter();
        Some(quote_spanned!(span=> #(#conditions &&)* (#is_repeat #(|| #passes)*)))
    }

    /// The condition that records the access, unless it needs a claim or may have to be reported.
    /// The steps from `first` on lie in followed memory.
    fn passes(&self, root: TokenStream, first: usize, writes: bool) -> TokenStream {
        let (span, follow) = emit_at(self.span);
        let (home, site) = match self.steps.get(first) {
            Some(Step::Deref { star, .. }) => (self.home.clone(), *star),
            _ => {
                let range = quote_spanned!(span=> #follow::probe(&raw const #root).range());
                (
                    Some(quote_spanned!(span=> #follow::Home::of_static(#range))),
                    self.span,
                )
            }
        };
        let indexes =
            (first..self.steps.len()).filter(|&it| matches!(self.steps[it], Step::Index { .. }));
        let indexed = indexes.map(|index| self.address(root.clone(), index));
        let (home, at) = (home.into_iter(), at(site, ""));
        let whole = self.address(root.clone(), self.steps.len());
        // A stack shows the line of the method's name.
        let passes = quote_spanned!(self.span=> .passes::<#writes>(#at));
        quote_spanned! {span=> {
            #follow::cold_path();
            #(#follow::probe(#indexed).has_claimed_elements() &&)*
            #(#home.is_claimed() &&)*
            #follow::probe(#whole) #passes
        }}
    }
}
