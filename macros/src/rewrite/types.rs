//! The type of an expression, as far as the source shows it.

use super::Rewriter;
use super::frees::is_sealed;
use crate::survey::{Function, Ty};
use crate::tokens::{bare, callee, last_name, lone_name, mentions, segments};
use quote::ToTokens;
use syn::{Expr, Path, UnOp};

/// Functions that make whatever type is expected of them.
const INFERRED: [&str; 9] = [
    "collect",
    "default",
    "into",
    "parse",
    "transmute",
    "try_into",
    "uninitialized",
    "unwrap_or_default",
    "zeroed",
];

/// Whether only the use of `expr` tells its type, so that a probe must not look at it.
fn is_inferred(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Unsafe(block) => {
            matches!(block.block.stmts.last(), Some(syn::Stmt::Expr(tail, None))
                if is_inferred(tail))
        }
        Expr::Cast(cast) => matches!(*cast.ty, syn::Type::Infer(_)),
        Expr::MethodCall(call) => call.turbofish.is_none() && mentions(&call.method, &INFERRED),
        _ => callee(expr).is_some_and(|path| INFERRED.contains(&&*last_name(path))),
    }
}

impl Rewriter<'_> {
    /// The name of the type at `path`, which may be `Self`.
    pub(super) fn type_named(&self, path: &Path) -> String {
        if path.is_ident("Self") {
            self.owner.clone()
        } else {
            last_name(path)
        }
    }

    /// The type of the field `name` of `Self`.
    pub(super) fn field(&self, name: &str) -> Option<&Ty> {
        self.survey.fields.get(&format!("{}::{name}", self.owner))
    }

    /// The function of std's that `expr` calls, as in `ptr::read`; or nothing.
    pub(super) fn std_callee(&self, expr: &Expr) -> String {
        let Some(path) = callee(expr) else {
            return String::new();
        };
        let name = self.survey.std_name(path);
        let is_owner = name.starts_with("Box::") || name.starts_with("Vec::");
        let root = &*self.survey.resolve(path)[0];
        let is_alias = (self.survey.aliases.get(root)).is_some_and(|it| it.name() != root);
        if is_owner && (is_alias || !["Box", "Vec", "std", "alloc"].contains(&root)) {
            return String::new();
        }
        name
    }

    pub(super) fn is_call_of(&self, expr: &Expr, name: &str) -> bool {
        self.std_callee(expr) == name
    }

    /// The signature of the function at `path`, if the file declares it.
    pub(super) fn function_at(&self, path: &Path) -> Option<&Function> {
        let mut names = segments(path);
        names
            .iter_mut()
            .filter(|name| *name == "Self")
            .for_each(|name| name.clone_from(&self.owner));
        let functions = &self.survey.functions;
        match &names[..] {
            [name] if self.body.locals.get(name).is_some() => None,
            [.., owner, name]
                if owner.starts_with(char::is_uppercase)
                    && name.starts_with(char::is_lowercase) =>
            {
                functions.get(&format!("{owner}::{name}"))
            }
            [.., name] => functions.get(&format!("::{name}")),
            [] => None,
        }
    }

    /// The type of `expr`, as far as it shows.
    pub(super) fn type_of(&self, expr: &Expr) -> Ty {
        let ty = match bare(expr) {
            _ if is_inferred(expr) => Some(Ty::Inferred),
            Expr::Path(path) => {
                match lone_name(expr).and_then(|name| self.body.locals.get(&name)) {
                    Some(local) => Some(local.ty.clone()),
                    None => self.survey.statics.get(&last_name(&path.path)).cloned(),
                }
            }
            Expr::Field(field) => {
                let name = field.member.to_token_stream().to_string();
                let own = self
                    .field(&name)
                    .filter(|_| lone_name(&field.base).is_some_and(|it| it == "self"));
                own.or(self.survey.fields.get(&name)).cloned()
            }
            Expr::Index(index) => self.type_of(&index.expr).parts().first().cloned(),
            Expr::Reference(reference) => Some(Ty::Reference(self.type_of(&reference.expr).into())),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                self.type_of(&unary.expr).parts().first().cloned()
            }
            Expr::Verbatim(code) if is_sealed(code) => Some(Ty::named("Box")),
            Expr::Cast(cast) => Some(Ty::of(&cast.ty)),
            Expr::Try(fallible) => Some(self.type_of(&fallible.expr)).filter(Ty::is_guard),
            Expr::Call(call) => callee(expr).map(|path| self.result_of(path, call)),
            Expr::MethodCall(call) => Some(self.result_of_method(call)),
            _ => None,
        };
        self.survey.unalias(&ty.unwrap_or_default()).clone()
    }

    fn result_of(&self, path: &Path, call: &syn::ExprCall) -> Ty {
        if let Some(function) = self.function_at(path) {
            return function.output.clone();
        }
        let Some(owner) = path.segments.iter().rev().nth(1) else {
            return Ty::Unknown;
        };
        let first = || call.args.first().map(|arg| self.type_of(arg));
        match (Ty::of_segment(owner), last_name(path).as_str()) {
            (Ty::Named(name, parts), "new") if parts.is_empty() => {
                Ty::Named(name, first().into_iter().collect())
            }
            (ty, "new" | "from_raw" | "clone" | "default" | "with_capacity" | "new_cyclic") => ty,
            _ => Ty::Unknown,
        }
    }

    fn result_of_method(&self, call: &syn::ExprMethodCall) -> Ty {
        let receiver = || self.type_of(&call.receiver);
        let holds = |name| receiver().any(&|ty| ty.name() == name);
        match (call.method.to_string().as_str(), call.args.len()) {
            ("lock" | "try_lock" | "write" | "try_write" | "upgradable_read", 0)
            | ("wait" | "wait_while", 1..) => Ty::named("Guard"),
            ("read" | "try_read", 0) if holds("RwLock") => Ty::named("Guard"),
            ("unwrap" | "expect" | "unwrap_or_else", _) => {
                Some(receiver()).filter(Ty::is_guard).unwrap_or_default()
            }
            ("clone", 0) => match receiver() {
                Ty::Reference(ty) => *ty,
                ty => ty,
            },
            _ => Ty::Unknown,
        }
    }
}
