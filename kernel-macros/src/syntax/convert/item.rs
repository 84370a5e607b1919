//! Converts the headers of items. Their bodies and members are converted by themselves.

use super::super::ast::{
    Adt, GenericParam, Generics, Item, ItemId, ItemKind, Scalar, Segment, Start, Variant, Visibility,
};
use super::types::bare;
use super::{Converter, Header, ImplTrait, name};
use crate::syntax::expand::malformed;
use proc_macro2::Ident;
use syn::spanned::Spanned;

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

/// Whether `ty` mentions a parameter of `generics` that is `?Sized`, other than behind a pointer or in a marker.
fn may_be_unsized(ty: &syn::Type, generics: &syn::Generics) -> bool {
    let text = |syntax: &dyn quote::ToTokens| syntax.to_token_stream().to_string();
    let is_relaxed = |param: &&syn::TypeParam| {
        let clauses = generics.where_clause.iter().flat_map(|clause| &clause.predicates).map(|it| text(it));
        clauses
            .chain([text(param)])
            .any(|it| it.starts_with(&format!("{} :", param.ident)) && it.contains('?'))
    };
    let mut relaxed = generics.type_params().filter(is_relaxed);
    matches!(ty, syn::Type::Path(_))
        && relaxed.any(|param| {
            let written = text(ty);
            !written.contains("PhantomData") && written.split(' ').any(|word| param.ident == word)
        })
}

impl<'s> Converter<'_, 's> {
    /// Defines the item that `header` reserved, unless it is refused.
    pub fn item(&mut self, header: Header, item: &'s syn::Item) {
        match item {
            syn::Item::Fn(function) => self.function(header, function),
            syn::Item::Const(c) => self.constant(&header, &c.ident, &c.ty, false),
            syn::Item::Static(s) if matches!(s.mutability, syn::StaticMutability::None) => {
                self.constant(&header, &s.ident, &s.ty, true)
            }
            syn::Item::Static(s) => {
                self.refuse(&s.ident, "a `static mut`", "pass a `&mut [T]` to the kernel")
            }
            syn::Item::Struct(s) => {
                let variant = [self::variant(&s.ident, &s.fields, None)];
                self.adt(&header, &s.ident, &s.attrs, &s.generics, &variant, item);
            }
            syn::Item::Enum(e) => {
                let variant =
                    |v: &'s syn::Variant| variant(&v.ident, &v.fields, v.discriminant.as_ref().map(|d| &d.1));
                let variants: Vec<_> = e.variants.iter().map(variant).collect();
                self.adt(&header, &e.ident, &e.attrs, &e.generics, &variants, item);
            }
            syn::Item::Type(t) => self.alias(&header, &t.ident, &t.generics, Some(&t.ty), None),
            // A trait's associated type comes in a trait of its own.
            syn::Item::Trait(t) => match t.items.first() {
                Some(syn::TraitItem::Type(t)) => {
                    self.alias(&header, &t.ident, &t.generics, None, Some(&t.bounds))
                }
                _ => self.trait_(header, t),
            },
            syn::Item::Impl(i) => self.impl_(header, i),
            syn::Item::Union(u) => {
                let fields = u.fields.named.iter().collect();
                let variant =
                    [WrittenVariant { ident: &u.ident, is_tuple: false, fields, discriminant: None }];
                self.adt(&header, &u.ident, &u.attrs, &u.generics, &variant, item);
            }
            _ => self.errors.push(malformed(item.span(), "this item is not stable Rust")),
        }
    }

    pub(super) fn define(&mut self, header: &Header, ident: &'s Ident, generics: Generics, kind: ItemKind) {
        let Header { id, parent, visibility, .. } = *header;
        let node = self.node(ident, ident.span());
        let item = Item { name: name(ident), node, scope: self.scope, parent, visibility, generics, kind };
        self.unit.items.fill(id, item);
    }

    /// Defines an item that has no name.
    pub(super) fn define_part(&mut self, id: ItemId, node: u32, generics: Generics, kind: ItemKind) {
        let parent = match self.context.impl_trait {
            ImplTrait::Opaque(function) if matches!(kind, ItemKind::Opaque(_)) => Some(function),
            _ => None,
        };
        let item =
            Item { name: String::new(), node, scope: self.scope, parent, visibility: None, generics, kind };
        self.unit.items.fill(id, item);
    }

    pub(super) fn inherited(&self) -> Generics {
        Generics { first: self.context.params.len() as u32, ..Generics::default() }
    }

    fn constant(&mut self, header: &Header, ident: &'s Ident, ty: &'s syn::Type, is_static: bool) {
        let kind = ItemKind::Const { ty: self.ty(ty), body: header.body, is_static };
        self.define(header, ident, self.inherited(), kind)
    }

    fn alias(
        &mut self,
        header: &Header,
        ident: &'s Ident,
        generics: &'s syn::Generics,
        ty: Option<&'s syn::Type>,
        bounds: Option<&'s syn::punctuated::Punctuated<syn::TypeParamBound, syn::Token![+]>>,
    ) {
        let generics = self.generics(generics);
        let bounds = bounds.map(|bounds| self.bounds(bounds)).unwrap_or_default();
        let kind = ItemKind::Alias { ty: ty.map(|ty| self.ty(ty)), bounds };
        self.define(header, ident, generics, kind)
    }

    fn visibility(&self, written: &syn::Visibility) -> Visibility {
        let path = match written {
            syn::Visibility::Public(_) => return None,
            syn::Visibility::Restricted(to) => to.path.segments.iter().map(|it| name(&it.ident)).collect(),
            _ => vec!["self".to_owned()],
        };
        self.unit.restricted(self.scope, &path)
    }

    fn adt(
        &mut self,
        header: &Header,
        ident: &'s Ident,
        attrs: &[syn::Attribute],
        generics: &'s syn::Generics,
        variants: &[WrittenVariant<'s>],
        item: &syn::Item,
    ) {
        self.context.self_item = Some(header.id);
        let has_lifetime = generics.lifetimes().next().is_some();
        let last = variants
            .first()
            .and_then(|only| only.fields.last())
            .filter(|_| matches!(item, syn::Item::Struct(_)));
        let may_be_unsized = last.is_some_and(|last| may_be_unsized(&last.ty, generics));
        let generics = self.generics(generics);
        let derives_debug = attrs.iter().any(crate::syntax::expand::marks_debug);
        let mut adt = Adt {
            is_enum: matches!(item, syn::Item::Enum(_)),
            is_union: matches!(item, syn::Item::Union(_)),
            packed: None,
            derives_debug,
            has_lifetime,
            may_be_unsized,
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
                visibilities: written.fields.iter().map(|field| self.visibility(&field.vis)).collect(),
                discriminant: written.discriminant.map(|value| self.unnamed_const(value)),
            });
        }
        self.define(header, ident, generics, ItemKind::Adt(adt));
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

    fn trait_(&mut self, mut header: Header, item: &'s syn::ItemTrait) {
        self.context.params.push("Self".into());
        let mut generics = self.generics(&item.generics);
        generics.first = 0;
        generics.params.insert(0, GenericParam { name: "Self".into(), const_type: None, default: None });
        let supertraits = self.bounds(&item.supertraits).into_iter();
        generics.bounds.extend(supertraits.map(|bound| (bare(Start::Param(0), bound.node), bound)));
        let members = std::mem::take(&mut header.members);
        self.define(&header, &item.ident, generics, ItemKind::Trait { members });
    }

    fn impl_(&mut self, Header { id, members, .. }: Header, item: &'s syn::ItemImpl) {
        self.context.self_item = Some(id);
        let (generics, ty) = (self.generics(&item.generics), self.ty(&item.self_ty));
        let of = item.trait_.as_ref().map(|(path, _)| self.trait_path(path));
        let node = self.node(&item.self_ty, item.impl_token.span);
        self.define_part(id, node, generics, ItemKind::Impl { of, ty, members });
    }

    pub(super) fn plain_segment(&mut self, ident: &Ident) -> Segment {
        Segment { name: name(ident), ..Segment::default() }
    }
}
