//! The variables in scope, and what their declarations tell about their types.

use super::Rewriter;
use super::frees::is_sealed;
use crate::survey::{Function, Ty};
use crate::tokens::{bare, callee, last_name, lone_name, mentions, segments};
use quote::ToTokens;
use std::ops::Range;
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Pat, Path, UnOp};

/// How far raw pointers are made into the memory that a variable owns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Into the variable itself, whose type may not be known yet where it is declared.
    Itself,
    /// Perhaps into a buffer too.
    Buffer,
}

pub struct Local {
    name: String,
    pub ty: Ty,
    /// What reports call the variable that this one points to.
    pub pointee: Option<String>,
    /// The variable that tells what this pointer points into.
    pub home: Option<Ident>,
    /// The variable that completes the free of this box.
    free: Option<Ident>,
    /// Its name in the `let` that gave it its value.
    binding: Option<Ident>,
    reach: Option<Reach>,
}

#[derive(Default)]
pub struct Locals {
    all: Vec<Local>,
    /// How many of them are declared outside the innermost closure that borrows what it uses.
    pub borrowed: usize,
    /// How many are declared outside the innermost closure or `async` block.
    pub captured: usize,
}

impl Locals {
    pub fn enter(&self) -> usize {
        self.all.len()
    }

    pub fn leave(&mut self, scope: usize) {
        self.all.truncate(scope);
    }

    pub fn declare(&mut self, name: impl ToString, ty: Ty) {
        self.all.push(Local {
            name: name.to_string(),
            ty,
            pointee: None,
            home: None,
            free: None,
            binding: None,
            reach: None,
        });
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.all.iter().rposition(|local| local.name == name)
    }

    pub fn get(&self, name: &str) -> Option<&Local> {
        Some(&self.all[self.position(name)?])
    }

    pub fn is_borrowed(&self, name: &str) -> bool {
        self.position(name)
            .is_some_and(|index| index < self.borrowed)
    }

    /// Enters a closure or an `async` block, and returns what `captured` was.
    pub fn capture(&mut self) -> usize {
        std::mem::replace(&mut self.captured, self.all.len())
    }

    /// The free of the box in `name`, unless using that would capture it.
    pub fn free_of(&self, name: &str) -> Option<Ident> {
        let index = self.position(name).filter(|&it| it >= self.captured)?;
        self.all[index].free.clone()
    }

    /// Notes that the latest variable was initialised by a `let`.
    pub fn initialised(
        &mut self,
        binding: Ident,
        pointee: Option<String>,
        home: Option<Ident>,
        free: Option<Ident>,
    ) {
        if let Some(local) = self.all.last_mut() {
            (local.binding, local.pointee) = (Some(binding), pointee);
            (local.home, local.free) = (home, free);
        }
    }

    /// Notes that `name` gets another value than its `let` gave it.
    pub fn reassigned(&mut self, name: &str) {
        if let Some(index) = self.position(name) {
            (self.all[index].binding, self.all[index].pointee) = (None, None);
        }
    }

    /// Marks `name` as an owner, and returns whether its `let` will start its memory afresh.
    pub fn mark_owner(&mut self, name: &str, reach: Reach) -> bool {
        let Some(index) = self.position(name) else {
            return false;
        };
        let local = &mut self.all[index];
        local.reach = local.reach.max(Some(reach));
        local.binding.is_some() && !matches!(local.ty, Ty::Reference(_))
    }

    pub fn owners(&self, range: Range<usize>) -> impl Iterator<Item = (&Ident, Reach)> {
        self.all[range].iter().filter_map(|local| {
            let reach = if local.ty == Ty::Inferred {
                local.reach.min(Some(Reach::Itself))
            } else {
                local.reach
            };
            local.binding.as_ref().zip(reach)
        })
    }
}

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
pub fn is_inferred(expr: &Expr) -> bool {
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

struct Bindings<'a>(&'a mut Locals);

impl VisitMut for Bindings<'_> {
    fn visit_pat_ident_mut(&mut self, pattern: &mut syn::PatIdent) {
        self.0.declare(&pattern.ident, Ty::Unknown);
        syn::visit_mut::visit_pat_ident_mut(self, pattern);
    }
}

impl Rewriter<'_> {
    /// Brings the variables of `pattern` into scope. `ty` is the type of what it matches.
    pub(super) fn bind(&mut self, pattern: &mut Pat, ty: Option<Ty>) {
        match pattern {
            Pat::Type(typed) => {
                self.visit_type_mut(&mut typed.ty);
                self.bind(&mut typed.pat, Some(Ty::of(&typed.ty)));
            }
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                self.body
                    .locals
                    .declare(&name.ident, ty.unwrap_or_default());
            }
            _ => {
                self.visit_pat_mut(pattern);
                Bindings(&mut self.body.locals).visit_pat_mut(pattern);
            }
        }
    }

    /// The name of the type at `path`, which may be `Self`.
    pub(super) fn type_named(&self, path: &Path) -> String {
        if path.is_ident("Self") {
            self.owner.clone()
        } else {
            last_name(path)
        }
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
