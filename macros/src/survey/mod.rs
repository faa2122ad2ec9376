//! What the source says about names.
//!
//! A macro sees no types, and an attribute sees only its item. So the file around the item is read
//! too, for the declarations that change how a name must be treated. Scopes are ignored: a name
//! that is declared twice, in different ways, counts as unknown.

mod agreed;
mod files;
mod outline;
mod ty;

pub use outline::{Module, Outline, Summary, idents_in, imports, paths_in};
pub use ty::Ty;

use crate::tokens::{is_std, last_name, segments};
use crate::walk::{Node, Visitor};
use agreed::Agreed;
use quote::ToTokens;
use std::collections::HashSet;
use std::rc::Rc;
use syn::{Expr, FnArg, ImplItem, Item, Path, Signature, StaticMutability};

/// The name of a module that no path leads into, such as a block.
const NO_PATH: &str = "{}";

/// A function's or a tuple constructor's signature.
#[derive(Clone, Default, PartialEq)]
pub struct Function {
    pub receiver: Option<Ty>,
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

#[derive(Clone, Default)]
pub struct Survey {
    pub outline: Rc<Outline>,
    /// For each static and constant, whether it is a `static mut`.
    is_mutable: Agreed<bool>,
    /// The same, by `module::NAME`.
    is_mutable_in: Agreed<bool>,
    pub statics: Agreed<Ty>,
    /// By `name`, and by `Type::name`.
    pub functions: Agreed<Function>,
    /// By `name`, and by `Type::name`.
    pub fields: Agreed<Ty>,
    pub aliases: Agreed<Ty>,
    /// The types that the user defines.
    pub types: HashSet<String>,
    /// The names used where a constant is computed.
    pub in_constants: HashSet<String>,
    imports: Agreed<Vec<String>>,
    /// Whether it imports `std::ptr::*`.
    has_ptr_glob: bool,
    /// Whether it imports `std::alloc::*`.
    has_alloc_glob: bool,
    /// The type whose members are being visited.
    owner: String,
    /// The module whose items are being visited; empty for the file's own.
    module: String,
}

impl Survey {
    /// The survey of the file that the macro was called in; empty if there is none.
    pub fn of_file() -> Self {
        files::survey(proc_macro::Span::call_site().local_file())
    }

    pub fn add(&mut self, item: &mut Item) {
        // The file has shown which module it is in.
        self.module = NO_PATH.to_owned();
        self.item(item);
    }

    /// Whether this file declares it.
    pub fn declares_static_mut(&self, name: &str) -> bool {
        self.is_mutable.get(name) == Some(&true)
    }

    /// Whether `path` names a `static mut`, if no block or module around it declares that name.
    pub fn is_static_mut(&self, path: &Path) -> bool {
        let path = self.resolve(path);
        let name = &path[path.len() - 1];
        if self.is_mutable.has(name) {
            // Of several of one name, it is that of the module which it comes from, or the file's.
            let module = path.iter().nth_back(1).map_or("", String::as_str);
            let within = |module| self.is_mutable_in.get(&format!("{module}::{name}"));
            let known = self.is_mutable.get(name).or(within(module)).or(within(""));
            return known == Some(&true);
        }
        name.len() > 1 && !name.contains(char::is_lowercase) && files::crate_has_static_mut(name)
    }

    /// `path` with its first segment replaced by what that was imported as.
    pub fn resolve(&self, path: &Path) -> Vec<String> {
        let mut path = segments(path);
        if let Some(import) = self.imports.get(&path[0]) {
            path.splice(..1, import.iter().cloned());
        } else if let [name] = &path[..]
            && self.has_alloc_glob
            && ["alloc", "alloc_zeroed", "dealloc", "realloc"].contains(&&**name)
            && !self.functions.has(&format!("::{name}"))
        {
            path.splice(..0, ["std", "alloc"].map(str::to_owned));
        }
        path
    }

    /// `path` within std, as in `ptr::read`; empty if it names something else.
    pub fn std_name(&self, path: &Path) -> String {
        let path = self.resolve(path);
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        match path[..] {
            [first, ..] if self.types.contains(first) => String::new(),
            ["racewatch", "std" | "core" | "alloc", .., module, name]
            | [
                "std" | "core" | "alloc" | "racewatch" | "crate" | "super",
                ..,
                module,
                name,
            ]
            | [module, name] => format!("{module}::{name}"),
            [name] if self.has_ptr_glob && !self.functions.has(&format!("::{name}")) => {
                format!("ptr::{name}")
            }
            _ => String::new(),
        }
    }

    /// `ty` with its aliases replaced.
    pub fn unalias<'a>(&'a self, mut ty: &'a Ty) -> &'a Ty {
        for _ in 0..8 {
            match self.aliases.get(ty.name()) {
                Some(aliased) if aliased.name() != ty.name() => ty = aliased,
                _ => break,
            }
        }
        ty
    }

    fn declare_function(&mut self, name: &str, function: Function) {
        self.functions
            .declare(&format!("{}::{name}", self.owner), function.clone());
        self.functions.declare(&name, function);
    }

    fn declare_fields(&mut self, owner: String, fields: &syn::Fields) {
        let inputs: Vec<Ty> = fields.iter().map(|field| Ty::of(&field.ty)).collect();
        for (member, ty) in fields.members().zip(&inputs) {
            let name = member.to_token_stream();
            self.fields.declare(&format!("{owner}::{name}"), ty.clone());
            self.fields.declare(&name, ty.clone());
        }
        self.declare_function(
            &owner,
            Function {
                inputs,
                ..Function::default()
            },
        );
    }

    fn note_constant(&mut self, code: &dyn ToTokens) {
        self.in_constants
            .extend(outline::idents_in(code.to_token_stream()));
    }
}

/// The name of `item` if it is a static or a constant, and whether it is a `static mut`.
pub fn mutability(item: &Item) -> Option<(String, bool)> {
    match item {
        Item::Static(item) => {
            let is_mutable = matches!(item.mutability, StaticMutability::Mut(_));
            Some((item.ident.to_string(), is_mutable))
        }
        Item::Const(item) => Some((item.ident.to_string(), false)),
        _ => None,
    }
}

impl Visitor for Survey {
    fn visit(&mut self, node: Node<'_>) {
        match node {
            Node::Item(item) => self.item(item),
            Node::Signature(sig) => self.signature(sig),
            Node::Expr(Expr::Const(block)) => self.note_constant(block),
            Node::ImplItem(ImplItem::Const(item)) => self.note_constant(&item.expr),
            Node::ImplItem(item) => {
                if let ImplItem::Fn(function) = &item
                    && function.sig.constness.is_some()
                    && function.sig.receiver().is_none()
                {
                    self.note_constant(&function.block);
                }
                Node::ImplItem(item).descend(self);
            }
            Node::Block(_) => self.in_module(NO_PATH.to_owned(), node),
            _ => node.descend(self),
        }
    }
}

impl Survey {
    fn in_module(&mut self, module: String, node: Node<'_>) {
        let outer = std::mem::replace(&mut self.module, module);
        node.descend(self);
        self.module = outer;
    }

    fn import(&mut self, name: String, mut path: Vec<String>) {
        // A mirror stands for what it mirrors.
        if path[0] == "racewatch" && path.len() > 1 {
            path[0] = "std".to_owned();
            path.dedup();
        }
        let last = &path[path.len() - 1];
        if (last == "Arc" || last == "Weak") && !path.contains(&name) {
            self.aliases.declare(&name, Ty::named(last));
        }
        if path[0] == "core" {
            path[0] = "std".to_owned();
        }
        self.has_ptr_glob |= name == "*" && path == ["std", "ptr"];
        self.has_alloc_glob |=
            name == "*" && matches!(&path[..], [root, it] if is_std(root) && it == "alloc");
        self.imports.declare(&name, path);
    }

    fn item(&mut self, item: &mut Item) {
        let (mut owner, mut module) = (String::new(), self.module.clone());
        if let Some((name, is_mutable)) = mutability(item) {
            self.is_mutable.declare(&name, is_mutable);
            let qualified = format!("{}::{name}", self.module);
            self.is_mutable_in.declare(&qualified, is_mutable);
        }
        match item {
            Item::Static(item) => {
                self.statics.declare(&item.ident, Ty::of(&item.ty));
                self.note_constant(&item.expr);
            }
            Item::Const(item) => self.note_constant(&item.expr),
            Item::Struct(item) => {
                self.types.insert(item.ident.to_string());
                self.declare_fields(item.ident.to_string(), &item.fields);
            }
            Item::Enum(item) => {
                self.types.insert(item.ident.to_string());
                item.variants
                    .iter()
                    .for_each(|it| self.declare_fields(it.ident.to_string(), &it.fields));
            }
            Item::Type(item) => self.aliases.declare(&item.ident, Ty::of(&item.ty)),
            Item::Use(item) => {
                for (name, path) in imports(&item.tree) {
                    self.import(name, path);
                }
            }
            Item::Fn(item) if item.sig.constness.is_some() => self.note_constant(&item.block),
            Item::Mod(item) => module = item.ident.to_string(),
            Item::Impl(item) => owner = Ty::of(&item.self_ty).name().to_owned(),
            Item::Macro(item) if last_name(&item.mac.path) == "thread_local" => {
                self.note_constant(item)
            }
            _ => {}
        }
        let outer = std::mem::replace(&mut self.owner, owner);
        self.in_module(module, Node::Item(item));
        self.owner = outer;
    }

    fn signature(&mut self, sig: &Signature) {
        let inputs = sig.inputs.iter().filter_map(|input| match input {
            FnArg::Typed(input) => Some(Ty::of(&input.ty)),
            FnArg::Receiver(_) => None,
        });
        let function = Function {
            receiver: sig.receiver().map(|receiver| Ty::of(&receiver.ty)),
            inputs: inputs.collect(),
            output: Ty::of_output(&sig.output),
        };
        self.declare_function(&sig.ident.to_string(), function);
    }
}
