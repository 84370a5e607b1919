//! Converts items, and enters them in their scopes.

use super::super::ast::{
    Adt, GenericParam, Generics, ImplKey, Import, Item, ItemId, ItemKind, Name, Namespace, Path, Scalar,
    Scope, ScopeId, Segment, Start, Type, Variant, Visibility,
};
use super::types::bare;
use super::{Converter, ImplTrait, name};
use proc_macro2::Ident;
use std::mem::{replace, take};

/// What every named item has.
pub(super) struct Header<'s> {
    ident: &'s Ident,
    parent: Option<ItemId>,
    private: bool,
}

pub(super) fn header<'s>(ident: &'s Ident, vis: &syn::Visibility, parent: Option<ItemId>) -> Header<'s> {
    Header { ident, parent, private: matches!(vis, syn::Visibility::Inherited) }
}

struct WrittenVariant<'s> {
    ident: &'s Ident,
    is_tuple: bool,
    fields: Vec<&'s syn::Field>,
    discriminant: Option<&'s syn::Expr>,
}

fn variant<'s>(
    ident: &'s Ident,
    fields: &'s syn::Fields,
    discriminant: Option<&'s syn::Expr>,
) -> WrittenVariant<'s> {
    let is_tuple = matches!(fields, syn::Fields::Unnamed(_));
    WrittenVariant { ident, is_tuple, fields: fields.iter().collect(), discriminant }
}

fn visibility(written: &syn::Visibility) -> Visibility {
    match written {
        syn::Visibility::Public(_) => Visibility::Public,
        syn::Visibility::Restricted(to) if to.path.is_ident("crate") => Visibility::Crate,
        syn::Visibility::Restricted(to) if !to.path.is_ident("self") => Visibility::Restricted,
        _ => Visibility::Private,
    }
}

impl<'s> Converter<'s> {
    pub(super) fn item(&mut self, item: &'s syn::Item) {
        let outer = take(&mut self.context);
        match item {
            syn::Item::Fn(f) => {
                let id =
                    self.function(header(&f.sig.ident, &f.vis, None), (&f.attrs, &f.sig), Some(&f.block));
                self.declare(id, Namespace::Value);
            }
            syn::Item::Const(c) => {
                let id = self.constant(header(&c.ident, &c.vis, None), &c.ty, Some(&c.expr));
                self.declare(id, Namespace::Value);
            }
            syn::Item::Static(s) if matches!(s.mutability, syn::StaticMutability::None) => {
                let id = self.constant(header(&s.ident, &s.vis, None), &s.ty, Some(&s.expr));
                if let Some(Item { kind: ItemKind::Const { is_static, .. }, .. }) =
                    &mut self.items[id as usize]
                {
                    *is_static = true;
                }
                self.declare(id, Namespace::Value);
            }
            syn::Item::Static(s) => {
                self.refuse(&s.ident, "a `static mut`", "pass a `&mut [T]` to the kernel")
            }
            syn::Item::Struct(s) => {
                let variant = [self::variant(&s.ident, &s.fields, None)];
                let id = self.adt(header(&s.ident, &s.vis, None), &s.attrs, &s.generics, &variant, item);
                if !matches!(s.fields, syn::Fields::Named(_)) {
                    self.declare(id, Namespace::Value);
                }
            }
            syn::Item::Enum(e) => {
                let variant =
                    |v: &'s syn::Variant| variant(&v.ident, &v.fields, v.discriminant.as_ref().map(|d| &d.1));
                let variants: Vec<_> = e.variants.iter().map(variant).collect();
                self.adt(header(&e.ident, &e.vis, None), &e.attrs, &e.generics, &variants, item);
            }
            syn::Item::Type(t) => {
                let id = self.alias(header(&t.ident, &t.vis, None), &t.generics, Some(&t.ty), None);
                self.declare(id, Namespace::Type);
            }
            syn::Item::Trait(t) => self.trait_(t),
            syn::Item::Impl(i) => self.impl_(i),
            syn::Item::Mod(m) => self.module(m),
            syn::Item::Use(u) => {
                let start = if u.leading_colon.is_some() { Start::Extern } else { Start::Scope };
                let prefix = Path { node: 0, scope: self.scope, start, segments: Vec::new() };
                self.import(&u.tree, prefix, matches!(u.vis, syn::Visibility::Inherited));
            }
            syn::Item::ForeignMod(block) => self.foreign_block(block),
            syn::Item::Union(u) => {
                let fields = u.fields.named.iter().collect();
                let variant =
                    [WrittenVariant { ident: &u.ident, is_tuple: false, fields, discriminant: None }];
                self.adt(header(&u.ident, &u.vis, None), &u.attrs, &u.generics, &variant, item);
            }
            _ => self.refuse(item, "this item", "move it out of the kernel or `#[device]` item"),
        }
        self.context = outer;
    }

    pub(super) fn reserve(&mut self) -> ItemId {
        self.items.push(None);
        self.items.len() as ItemId - 1
    }

    pub(super) fn define(
        &mut self,
        id: ItemId,
        header: Header<'s>,
        generics: Generics,
        kind: ItemKind,
    ) -> ItemId {
        let Header { ident, parent, private } = header;
        let node = self.node(ident, ident.span());
        let item = Item { name: name(ident), node, scope: self.scope, parent, private, generics, kind };
        self.items[id as usize] = Some(item);
        id
    }

    /// Defines an item that has no name.
    pub(super) fn define_part(&mut self, id: ItemId, node: u32, generics: Generics, kind: ItemKind) {
        let parent = match self.context.impl_trait {
            ImplTrait::Opaque(function) if matches!(kind, ItemKind::Opaque(_)) => Some(function),
            _ => None,
        };
        let item =
            Item { name: String::new(), node, scope: self.scope, parent, private: true, generics, kind };
        self.items[id as usize] = Some(item);
    }

    pub(super) fn declare(&mut self, id: ItemId, namespace: Namespace) {
        let item = self.items[id as usize].as_ref().expect("defined before it is declared");
        let name = Name { name: item.name.clone(), namespace, item: id, private: item.private };
        self.scopes[self.scope as usize].names.push(name);
    }

    /// Opens a scope, and gives the one to go back to.
    pub(super) fn enter(&mut self, is_module: bool) -> ScopeId {
        self.scopes.push(Scope { parent: self.scope, is_module, ..Scope::default() });
        replace(&mut self.scope, self.scopes.len() as ScopeId - 1)
    }

    fn module(&mut self, module: &'s syn::ItemMod) {
        let Some((_, items)) = &module.content else {
            return self.refuse(module, "a module in another file", "write its items here, between braces");
        };
        let (id, outer) = (self.reserve(), self.enter(true));
        items.iter().for_each(|item| self.item(item));
        let inner = replace(&mut self.scope, outer);
        self.define(
            id,
            header(&module.ident, &module.vis, None),
            Generics::default(),
            ItemKind::Module(inner),
        );
        self.declare(id, Namespace::Type);
    }

    fn import(&mut self, tree: &'s syn::UseTree, mut path: Path, private: bool) {
        let (last, rename) = match tree {
            syn::UseTree::Path(step) => {
                path.segments.push(self.plain_segment(&step.ident));
                return self.import(&step.tree, path, private);
            }
            syn::UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(tree, path.clone(), private));
            }
            syn::UseTree::Name(leaf) => (Some(&leaf.ident), None),
            syn::UseTree::Rename(leaf) => (Some(&leaf.ident), Some(name(&leaf.rename))),
            syn::UseTree::Glob(_) => (None, None),
        };
        path.node = self.node(tree, last.map_or_else(proc_macro2::Span::call_site, Ident::span));
        if let Some(ident) = last.filter(|&ident| ident != "self") {
            path.segments.push(self.plain_segment(ident));
        }
        let name = last.and(rename.or_else(|| Some(path.segments.last()?.name.clone())));
        self.scopes[self.scope as usize].imports.push(Import { name, path, private });
    }

    pub(super) fn inherited(&self) -> Generics {
        Generics { first: self.context.params.len() as u32, ..Generics::default() }
    }

    fn constant(&mut self, header: Header<'s>, ty: &'s syn::Type, value: Option<&'s syn::Expr>) -> ItemId {
        let (id, ty) = (self.reserve(), self.ty(ty));
        let body = value.map(|value| self.body(|this| (Vec::new(), this.expr(value))));
        self.define(id, header, self.inherited(), ItemKind::Const { ty, body, is_static: false })
    }

    fn alias(
        &mut self,
        header: Header<'s>,
        generics: &'s syn::Generics,
        ty: Option<&'s syn::Type>,
        bounds: Option<&'s syn::punctuated::Punctuated<syn::TypeParamBound, syn::Token![+]>>,
    ) -> ItemId {
        let (id, generics) = (self.reserve(), self.generics(generics));
        let kind = ItemKind::Alias {
            ty: ty.map(|ty| self.ty(ty)),
            bounds: bounds.map_or_else(Vec::new, |bounds| self.bounds(bounds)),
        };
        self.context.params.truncate(generics.first as usize);
        self.define(id, header, generics, kind)
    }

    fn adt(
        &mut self,
        header: Header<'s>,
        attrs: &[syn::Attribute],
        generics: &'s syn::Generics,
        variants: &[WrittenVariant<'s>],
        item: &syn::Item,
    ) -> ItemId {
        let id = self.reserve();
        self.context.self_item = Some(id);
        let generics = self.generics(generics);
        let derives_debug = attrs.iter().any(crate::syntax::expand::marks_debug);
        let mut adt = Adt {
            is_enum: matches!(item, syn::Item::Enum(_)),
            is_union: matches!(item, syn::Item::Union(_)),
            packed: None,
            derives_debug,
            repr_c: false,
            transparent: false,
            align: 1,
            discriminant: None,
            variants: Vec::new(),
        };
        attrs.iter().filter(|attr| attr.path().is_ident("repr")).for_each(|attr| self.repr(attr, &mut adt));
        for written in variants {
            let field = |(index, field): (usize, &&'s syn::Field)| {
                (field.ident.as_ref().map_or_else(|| index.to_string(), name), self.ty(&field.ty))
            };
            adt.variants.push(Variant {
                name: name(written.ident),
                is_tuple: written.is_tuple,
                fields: written.fields.iter().enumerate().map(field).collect(),
                visibility: written.fields.iter().map(|field| visibility(&field.vis)).collect(),
                discriminant: written.discriminant.map(|value| self.unnamed_const(value)),
            });
        }
        self.define(id, header, generics, ItemKind::Adt(adt));
        self.declare(id, Namespace::Type);
        id
    }

    fn repr(&mut self, attr: &syn::Attribute, adt: &mut Adt) {
        let parser = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
        // rustc reports a malformed one.
        let number = |hint: &syn::Meta| {
            let written = hint.require_list().and_then(syn::MetaList::parse_args::<syn::LitInt>);
            written.and_then(|number| number.base10_parse()).unwrap_or(1)
        };
        for hint in attr.parse_args_with(parser).unwrap_or_default() {
            match (hint.path().get_ident().map(name).unwrap_or_default().as_str(), &hint) {
                ("C", _) => adt.repr_c = true,
                ("transparent", _) => (adt.repr_c, adt.transparent) = (true, true),
                ("align", _) => adt.align = adt.align.max(number(&hint)),
                ("packed", _) => adt.packed = Some(number(&hint)),
                (other, _) => adt.discriminant = Scalar::named(other).or(adt.discriminant),
            }
        }
    }

    fn trait_(&mut self, item: &'s syn::ItemTrait) {
        let id = self.reserve();
        self.context.params.push("Self".into());
        let mut generics = self.generics(&item.generics);
        generics.first = 0;
        generics.params.insert(0, GenericParam { name: "Self".into(), const_type: None, default: None });
        let supertraits = self.bounds(&item.supertraits).into_iter();
        generics.bounds.extend(supertraits.map(|bound| (bare(Start::Param(0), bound.node), bound)));
        let header = |ident| Header { ident, parent: Some(id), private: false };
        let members = item.items.iter().filter_map(|member| match member {
            syn::TraitItem::Fn(f) => {
                Some(self.function(header(&f.sig.ident), (&f.attrs, &f.sig), f.default.as_ref()))
            }
            syn::TraitItem::Const(c) => {
                Some(self.constant(header(&c.ident), &c.ty, c.default.as_ref().map(|d| &d.1)))
            }
            syn::TraitItem::Type(t) => Some(self.alias(header(&t.ident), &t.generics, None, Some(&t.bounds))),
            _ => None,
        });
        let members: Vec<ItemId> = members.collect();
        let members = self.named(&members);
        self.trait_members.extend(members.iter().map(|(name, _)| (name.clone(), id)));
        self.define(id, self::header(&item.ident, &item.vis, None), generics, ItemKind::Trait { members });
        self.declare(id, Namespace::Type);
    }

    fn impl_(&mut self, item: &'s syn::ItemImpl) {
        let id = self.reserve();
        self.context.self_item = Some(id);
        let (generics, ty) = (self.generics(&item.generics), self.ty(&item.self_ty));
        let of = item.trait_.as_ref().map(|(path, _)| self.trait_path(path));
        let group =
            of.as_ref().and_then(|path| path.segments.last()).map_or("", |last| &last.name).to_owned();
        if let ("Drop", Some((path, _))) = (group.as_str(), &item.trait_) {
            self.refuse(
                path,
                "a type with `Drop`",
                "remove this impl, and do its work in a method that you call",
            );
        }
        let inherent = of.is_none();
        let header = |ident, vis| Header {
            private: inherent && header(ident, vis, None).private,
            ident,
            parent: Some(id),
        };
        let members = item.items.iter().filter_map(|member| match member {
            syn::ImplItem::Fn(f) => {
                Some(self.function(header(&f.sig.ident, &f.vis), (&f.attrs, &f.sig), Some(&f.block)))
            }
            syn::ImplItem::Const(c) => Some(self.constant(header(&c.ident, &c.vis), &c.ty, Some(&c.expr))),
            syn::ImplItem::Type(t) => {
                Some(self.alias(header(&t.ident, &t.vis), &t.generics, Some(&t.ty), None))
            }
            _ => None,
        });
        let members: Vec<ItemId> = members.collect();
        let key = ImplKey { item: id, head: head(&ty).to_owned() };
        match self.impls.iter_mut().find(|(known, _)| *known == group) {
            Some((_, keys)) => keys.push(key),
            None => self.impls.push((group, vec![key])),
        }
        let (node, members) = (self.node(&item.self_ty, item.impl_token.span), self.named(&members));
        self.define_part(id, node, generics, ItemKind::Impl { of, ty, members });
    }

    fn named(&self, members: &[ItemId]) -> Vec<(String, ItemId)> {
        members.iter().filter_map(|&id| Some((self.items[id as usize].as_ref()?.name.clone(), id))).collect()
    }

    pub(super) fn plain_segment(&mut self, ident: &Ident) -> Segment {
        let name = name(ident);
        if name == "$crate" {
            self.dollar_crate = Some(ident.clone());
        }
        Segment { name, ..Segment::default() }
    }
}

/// See [`ImplKey::head`].
fn head(ty: &Type) -> &str {
    match ty {
        Type::Path(Path { start: Start::Scope | Start::Extern | Start::Library, segments, .. }) => {
            segments.last().map_or("", |last| &last.name)
        }
        Type::Ref(..) => "&",
        Type::Ptr(..) => "pointer",
        Type::Slice(_) => "slice",
        Type::Array(..) => "array",
        Type::Tuple(_) => "tuple",
        _ => "",
    }
}
