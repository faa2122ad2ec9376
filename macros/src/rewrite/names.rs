//! What reports call a variable.

use super::Rewriter;
use crate::tokens::{bare, callee, is_addr_of, last_name, lone_name, mentions};
use quote::ToTokens;
use syn::{Expr, Ident};

impl Rewriter<'_> {
    /// What reports call the variable that `expr` is, or points to.
    pub(super) fn name_of(&self, expr: &Expr) -> String {
        match bare(expr) {
            Expr::Path(path) => match lone_name(expr) {
                Some(name) if name == "self" && !self.owner.is_empty() => self.owner.clone(),
                Some(name) => self
                    .body
                    .locals
                    .get(&name)
                    .and_then(|it| it.pointee.clone())
                    .unwrap_or(name),
                None => last_name(&path.path),
            },
            Expr::Field(field) => format!(
                "{}.{}",
                self.name_of(&field.base),
                field.member.to_token_stream()
            ),
            Expr::Index(index) => format!("{}[_]", self.name_of(&index.expr)),
            Expr::MethodCall(call)
                if self.name_of(&call.receiver) == self.owner && call.method != "get" =>
            {
                format!("{}.{}()", self.owner, call.method)
            }
            Expr::MethodCall(call) => self.name_of(&call.receiver),
            Expr::Cast(syn::ExprCast { expr, .. })
            | Expr::Unary(syn::ExprUnary { expr, .. })
            | Expr::RawAddr(syn::ExprRawAddr { expr, .. })
            | Expr::Reference(syn::ExprReference { expr, .. }) => self.name_of(expr),
            Expr::Macro(call) => call
                .mac
                .parse_body()
                .map(|place| self.name_of(&place))
                .unwrap_or_default(),
            Expr::Call(call)
                if !call.args.is_empty()
                    && callee(expr)
                        .is_some_and(|path| mentions(path, &["NonNull", "ptr", "UnsafeCell"])) =>
            {
                self.name_of(&call.args[0])
            }
            _ => callee(expr)
                .map(|path| format!("{}()", last_name(path)))
                .unwrap_or_default(),
        }
    }

    /// The name of the variable that `expr` takes the address of.
    pub(super) fn pointee_name(&self, expr: &Expr) -> Option<String> {
        let takes_address = match bare(expr) {
            Expr::MethodCall(call) => mentions(
                &call.method,
                &["get", "as_ptr", "as_mut_ptr", "add", "cast"],
            ),
            Expr::Macro(call) => is_addr_of(&call.mac),
            other => matches!(other, Expr::Cast(_) | Expr::RawAddr(_) | Expr::Reference(_)),
        };
        takes_address
            .then(|| self.name_of(expr))
            .filter(|name| !name.is_empty())
    }

    /// Gives `name` to the variable that `value` makes, if it is a `Shared`.
    pub(super) fn name_shared(&self, value: &mut Expr, name: &str) {
        let path = callee(value)
            .map(|path| self.survey.resolve(path))
            .unwrap_or_default();
        if (path == ["racewatch", "Shared", "new"] || path == ["std", "Shared", "new"])
            && let Expr::Call(call) = value
            && let Expr::Path(func) = &mut *call.func
            && let Some(last) = func.path.segments.last_mut()
        {
            last.ident = Ident::new("named", last.ident.span());
            call.args.insert(0, syn::parse_quote!(#name));
        }
    }
}
