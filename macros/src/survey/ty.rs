//! A type, as far as its spelling tells.

use syn::{GenericArgument, PathArguments, ReturnType, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ty {
    Pointer,
    Reference(Box<Ty>),
    /// The last segment of a path, with its type arguments.
    Named(String, Vec<Ty>),
    Tuple(Vec<Ty>),
    Array(Box<Ty>),
    /// A slice or a trait object.
    Unsized,
    /// The compiler may not know it either, until a later use.
    Inferred,
    #[default]
    Unknown,
}

impl Ty {
    pub fn of(ty: &Type) -> Self {
        match ty {
            Type::Ptr(_) => Self::Pointer,
            Type::Reference(reference) => Self::Reference(Self::of(&reference.elem).into()),
            Type::Paren(paren) => Self::of(&paren.elem),
            Type::Group(group) => Self::of(&group.elem),
            Type::Tuple(tuple) => Self::Tuple(tuple.elems.iter().map(Self::of).collect()),
            Type::Array(array) => Self::Array(Self::of(&array.elem).into()),
            Type::Slice(_) | Type::TraitObject(_) => Self::Unsized,
            Type::Path(path) => path
                .path
                .segments
                .last()
                .map_or(Self::Unknown, Self::of_segment),
            _ => Self::Unknown,
        }
    }

    pub fn of_segment(segment: &syn::PathSegment) -> Self {
        let mut types = Vec::new();
        if let PathArguments::AngleBracketed(arguments) = &segment.arguments {
            types.extend(arguments.args.iter().filter_map(|argument| match argument {
                GenericArgument::Type(ty) => Some(Self::of(ty)),
                _ => None,
            }));
        }
        Self::Named(segment.ident.to_string(), types)
    }

    pub fn of_output(output: &ReturnType) -> Self {
        match output {
            ReturnType::Type(_, ty) => Self::of(ty),
            ReturnType::Default => Self::Unknown,
        }
    }

    pub fn named(name: &str) -> Self {
        Self::Named(name.to_owned(), Vec::new())
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Named(name, _) => name,
            _ => "",
        }
    }

    /// The types that this one is made of.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Reference(part) | Self::Array(part) => std::slice::from_ref(part),
            Self::Named(_, parts) | Self::Tuple(parts) => parts,
            _ => &[],
        }
    }

    /// Whether `test` holds for this type or for any within it.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.any(test))
    }

    pub fn is_guard(&self) -> bool {
        self.name().ends_with("Guard")
    }

    /// Whether it is surely something else than a raw pointer. Another name may be an alias.
    pub fn is_safe_pointer(&self) -> bool {
        matches!(self, Self::Reference(_))
            || self.is_guard()
            || matches!(self.name(), "Box" | "Arc" | "Rc" | "Vec")
    }

    /// Whether it is an `Arc` or a `Weak` that a value of a sized type can be coerced to.
    pub fn is_unsized_arc(&self) -> bool {
        matches!(self.name(), "Arc" | "Weak") && self.any(&|ty| *ty == Self::Unsized)
    }
}
