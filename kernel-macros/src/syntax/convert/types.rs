//! Converts types, paths and bounds.

use super::super::ast::{Generics, ItemId, ItemKind, Node, Path, Segment, Start, Type};
use super::{Converter, ImplTrait, name};
use syn::punctuated::Punctuated;

/// The type that is `start` and no more.
pub(super) fn bare(start: Start, node: Node) -> Type {
    Type::Path(Path { node, scope: 0, start, segments: Vec::new() })
}

pub(super) fn path_anchor(qself: Option<&syn::QSelf>, path: &syn::Path) -> proc_macro2::Span {
    match (qself, path.segments.first()) {
        (Some(qself), _) => qself.lt_token.span,
        (None, first) => first.map_or_else(proc_macro2::Span::call_site, |first| first.ident.span()),
    }
}

impl<'s> Converter<'_, 's> {
    pub(super) fn ty(&mut self, ty: &'s syn::Type) -> Type {
        match ty {
            syn::Type::Path(path) => {
                let node = self.node(ty, path_anchor(path.qself.as_ref(), &path.path));
                Type::Path(self.path(node, path.qself.as_ref(), &path.path))
            }
            syn::Type::Reference(r) => Type::Ref(r.mutability.is_some(), Box::new(self.ty(&r.elem))),
            syn::Type::Ptr(p) => {
                Type::Ptr(matches!(p.mutability, syn::PointerMutability::Mut(_)), Box::new(self.ty(&p.elem)))
            }
            syn::Type::Slice(slice) => Type::Slice(Box::new(self.ty(&slice.elem))),
            syn::Type::Array(a) => Type::Array(Box::new(self.ty(&a.elem)), Box::new(self.const_arg(&a.len))),
            syn::Type::Tuple(tuple) => Type::Tuple(tuple.elems.iter().map(|elem| self.ty(elem)).collect()),
            syn::Type::Paren(inner) => self.ty(&inner.elem),
            syn::Type::Group(inner) => self.ty(&inner.elem),
            syn::Type::Never(_) => Type::Never,
            syn::Type::Infer(_) => Type::Infer,
            syn::Type::ImplTrait(bounds) => self.impl_trait(bounds),
            syn::Type::FnPtr(f) => {
                let params = Type::Tuple(f.inputs.iter().map(|input| self.ty(&input.ty)).collect());
                Type::FnPtr(Box::new(params), Box::new(self.return_type(&f.output, Type::Tuple(Vec::new()))))
            }
            syn::Type::TraitObject(object) => {
                let first = object.bounds.iter().find_map(|bound| match bound {
                    syn::TypeParamBound::Trait(bound) => bound.path.segments.last(),
                    _ => None,
                });
                let anchor = object.dyn_token.map_or_else(proc_macro2::Span::call_site, |token| token.span);
                let text = first.map_or_else(|| "dyn".into(), |last| format!("dyn {}", last.ident));
                Type::Dynamic(self.node(ty, anchor), text)
            }
            _ => {
                self.refuse(ty, "this type", "write the type out");
                Type::Infer
            }
        }
    }

    pub(super) fn return_type(&mut self, output: &'s syn::ReturnType, default: Type) -> Type {
        match output {
            syn::ReturnType::Type(_, ty) => self.ty(ty),
            syn::ReturnType::Default => default,
        }
    }

    fn impl_trait(&mut self, ty: &'s syn::TypeImplTrait) -> Type {
        let (node, bounds) = (self.node(ty, ty.impl_token.span), self.bounds(&ty.bounds));
        let count = self.context.params.len() as u32;
        match &mut self.context.impl_trait {
            ImplTrait::Param(all) => {
                all.extend(bounds.into_iter().map(|bound| (count, bound)));
                self.context.params.push(String::new());
                bare(Start::Param(count), node)
            }
            ImplTrait::Opaque(_) => self.opaque(node, bounds),
            ImplTrait::Invalid => Type::Infer,
        }
    }

    fn opaque(&mut self, node: Node, bounds: Vec<Path>) -> Type {
        let (id, generics) = (self.unit.items.reserve(), self.inherited());
        self.define_part(id, node, generics, ItemKind::Opaque(bounds));
        Type::Opaque(id)
    }

    /// An array's length or a const argument.
    pub(super) fn const_arg(&mut self, expr: &'s syn::Expr) -> Type {
        match expr {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(int), .. })
                if int.base10_parse::<u128>().is_ok() =>
            {
                Type::Value(int.base10_parse().unwrap_or_default())
            }
            syn::Expr::Infer(_) => Type::Infer,
            syn::Expr::Paren(inner) => self.const_arg(&inner.expr),
            syn::Expr::Block(block) => match block.block.stmts.as_slice() {
                [syn::Stmt::Expr(only, None)] if block.label.is_none() => self.const_arg(only),
                _ => Type::Const(self.unnamed_const(expr)),
            },
            syn::Expr::Path(path)
                if path.path.get_ident().is_some_and(|ident| self.param(&name(ident)).is_some()) =>
            {
                let node = self.node(expr, path_anchor(None, &path.path));
                Type::Path(self.path(node, None, &path.path))
            }
            _ => Type::Const(self.unnamed_const(expr)),
        }
    }

    pub(super) fn unnamed_const(&mut self, expr: &'s syn::Expr) -> ItemId {
        let id = self.unit.items.reserve();
        let body = self.body(|this| (Vec::new(), this.expr(expr)));
        let node = body.value.node;
        let body = self.unit.bodies.push(body);
        let kind = ItemKind::Const { ty: Type::Infer, body: Some(body), is_static: false };
        self.define_part(id, node, Generics::default(), kind);
        id
    }

    pub(super) fn bounds(
        &mut self,
        bounds: &'s Punctuated<syn::TypeParamBound, syn::Token![+]>,
    ) -> Vec<Path> {
        let convert = |bound: &'s syn::TypeParamBound| match bound {
            syn::TypeParamBound::Trait(bound) => bound.maybe.is_none().then(|| self.trait_path(&bound.path)),
            _ => None,
        };
        bounds.iter().filter_map(convert).collect()
    }

    pub(super) fn trait_path(&mut self, path: &'s syn::Path) -> Path {
        let node = self.node(path, path_anchor(None, path));
        self.path(node, None, path)
    }

    fn param(&self, name: &str) -> Option<u32> {
        self.context.params.iter().rposition(|param| param == name).map(|index| index as u32)
    }

    pub(super) fn path(&mut self, node: Node, qself: Option<&'s syn::QSelf>, path: &'s syn::Path) -> Path {
        let mut segments: Vec<Segment> = path.segments.iter().map(|segment| self.segment(segment)).collect();
        let global = path.leading_colon.is_some();
        let Some(qself) = qself else { return self.rooted(node, global, segments) };
        let rest = segments.split_off(qself.position);
        let of = (!segments.is_empty()).then(|| Box::new(self.rooted(node, global, segments)));
        Path {
            node,
            scope: self.scope,
            start: Start::Qualified(Box::new(self.ty(&qself.ty)), of),
            segments: rest,
        }
    }

    fn rooted(&mut self, node: Node, global: bool, mut segments: Vec<Segment>) -> Path {
        let first = segments.first().map_or("", |first| &first.name);
        let start = match (global, self.param(first), self.context.self_item) {
            (true, ..) if first == "intrinsics" => Start::Library,
            (true, ..) => Start::Extern,
            (_, Some(index), _) => Start::Param(index),
            (_, _, Some(item)) if first == "Self" => Start::SelfOf(item),
            _ => Start::Scope,
        };
        if matches!(start, Start::Param(_) | Start::SelfOf(_)) {
            segments.remove(0);
        }
        Path { node, scope: self.scope, start, segments }
    }

    fn segment(&mut self, syntax: &'s syn::PathSegment) -> Segment {
        let mut segment = self.plain_segment(&syntax.ident);
        match &syntax.arguments {
            syn::PathArguments::None => {}
            syn::PathArguments::AngleBracketed(args) => self.generic_args(args, &mut segment),
            syn::PathArguments::Parenthesized(sugar) => {
                segment.args.push(Type::Tuple(sugar.inputs.iter().map(|input| self.ty(&input.ty)).collect()));
                segment.bindings.push((
                    Segment { name: "Output".into(), ..Segment::default() },
                    self.return_type(&sugar.output, Type::Tuple(Vec::new())),
                ));
            }
        }
        segment
    }

    fn associated(
        &mut self,
        name: &syn::Ident,
        args: &'s Option<syn::AngleBracketedGenericArguments>,
    ) -> Segment {
        let mut segment = self.plain_segment(name);
        args.iter().for_each(|args| self.generic_args(args, &mut segment));
        segment
    }

    pub(super) fn generic_args(
        &mut self,
        args: &'s syn::AngleBracketedGenericArguments,
        segment: &mut Segment,
    ) {
        for arg in &args.args {
            match arg {
                syn::GenericArgument::Type(ty) => segment.args.push(self.ty(ty)),
                syn::GenericArgument::Const(value) => segment.args.push(self.const_arg(value)),
                syn::GenericArgument::AssocType(assoc) => segment
                    .bindings
                    .push((self.associated(&assoc.ident, &assoc.generics), self.ty(&assoc.ty))),
                syn::GenericArgument::Constraint(bounded) => {
                    let (node, bounds) = (self.node(arg, bounded.ident.span()), self.bounds(&bounded.bounds));
                    // A result's bounds are known only through the opaque type that has them.
                    let in_result = matches!(self.context.impl_trait, ImplTrait::Opaque(_));
                    let ty = if in_result { self.opaque(node, bounds) } else { Type::Bounded(bounds) };
                    segment.bindings.push((self.associated(&bounded.ident, &bounded.generics), ty));
                }
                // A lifetime, or what stable Rust does not have.
                _ => {}
            }
        }
    }
}
