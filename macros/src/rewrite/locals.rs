//! The variables in scope.

use super::Rewriter;
use crate::survey::Ty;
use crate::walk::{Node, Visitor};
use std::ops::Range;
use syn::visit_mut::VisitMut;
use syn::{Ident, Pat};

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

    /// Notes that `name` may no longer be a box.
    pub fn forget_free(&mut self, name: &str) {
        if let Some(index) = self.position(name) {
            self.all[index].free = None;
        }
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

/// Declares the variables of a pattern.
impl Visitor for Locals {
    fn visit(&mut self, node: Node<'_>) {
        if let Node::Pat(Pat::Ident(pattern)) = &node {
            self.declare(&pattern.ident, Ty::Unknown);
        }
        node.descend(self);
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
                self.body.locals.visit(Node::Pat(pattern));
            }
        }
    }
}
