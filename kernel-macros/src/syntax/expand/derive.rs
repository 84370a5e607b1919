//! The impls that `#[derive]` stands for.

use super::cfg::{self, Attributed};
use super::{malformed, marks};
use crate::syntax::ast::Scalar;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::{Fields, Ident, Item, Member, Meta, Type, parse_quote_spanned};

/// A derived `Debug` has no impl, since panics print values themselves. It leaves this line of docs, which is
/// valid wherever the item goes.
const DEBUG_MARK: &str = "Derives `Debug`.";

/// Whether `attribute` says that its item derived `Debug`.
pub fn marks_debug(attribute: &syn::Attribute) -> bool {
    let Meta::NameValue(syn::MetaNameValue { value: syn::Expr::Lit(value), .. }) = &attribute.meta else {
        return false;
    };
    matches!(&value.lit, syn::Lit::Str(text) if text.value() == DEBUG_MARK)
}

/// Removes the derives of `item`, and returns the impls of those that `standard` knows the name of.
pub fn impls(
    item: &mut Item,
    standard: &mut dyn FnMut(&syn::Path) -> Option<String>,
) -> syn::Result<Vec<TokenStream>> {
    if !matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Union(_)) {
        return Ok(Vec::new());
    }
    let mut traits = Vec::new();
    let mut packed = false;
    let mut integer = Ident::new("isize", Span::call_site());
    item.attributes().into_iter().for_each(|attributes| {
        attributes.retain(|attribute| {
            let (name, Meta::List(list)) = (cfg::attribute_name(attribute), &attribute.meta) else {
                return true;
            };
            if name == "repr" {
                for word in marks::strip(list.tokens.clone()) {
                    match word {
                        TokenTree::Ident(word) if word == "packed" => packed = true,
                        TokenTree::Ident(word) if Scalar::named(&word.to_string()).is_some() => {
                            integer = word
                        }
                        _ => {}
                    }
                }
            } else if name == "derive" {
                for path in cfg::arguments(marks::strip(list.tokens.clone())) {
                    let Ok(path) = syn::parse2::<syn::Path>(path) else { continue };
                    let span = path.segments[0].ident.span();
                    traits.extend(standard(&path).map(|name| Ident::new(&name, span)));
                }
            }
            name != "derive"
        });
        if traits.iter().any(|name| name == "Debug") {
            attributes.push(syn::parse_quote!(#[doc = #DEBUG_MARK]));
        }
    });
    let mut default = None;
    if let Item::Enum(item) = item {
        for variant in &mut item.variants {
            if variant.attrs.extract_if(.., |attribute| cfg::attribute_name(attribute) == "default").count()
                > 0
            {
                default = Some(variant.ident.clone());
            }
        }
    }
    let (name, generics, shape) = match &*item {
        Item::Struct(item) => (&item.ident, &item.generics, Shape::Struct { fields: &item.fields, packed }),
        Item::Enum(item) => (&item.ident, &item.generics, Shape::Enum { item, default, integer }),
        Item::Union(item) => (&item.ident, &item.generics, Shape::Union),
        _ => return Ok(Vec::new()),
    };
    let is_copy = traits.iter().any(|name| name == "Copy") && generics.type_params().next().is_none();
    let mut impls = Vec::new();
    for derived in &traits {
        let span = derived.span();
        let Some((module, body)) = shape.body(&derived.to_string(), is_copy, span)? else { continue };
        let module = Ident::new(module, span);
        let path = quote_spanned!(span=> ::core::#module::#derived);
        let mut generics = generics.clone();
        // The default variant has no fields, so it asks nothing of the parameters.
        if !(derived == "Default" && matches!(shape, Shape::Enum { .. })) {
            let projections = shape.projections(&generics);
            let bound =
                if packed { quote_spanned!(span=> #path + ::core::marker::Copy) } else { path.clone() };
            let bounded = generics.type_params().map(|parameter| &parameter.ident).map(|name| quote!(#name));
            for ty in bounded.chain(projections).collect::<Vec<_>>() {
                generics.make_where_clause().predicates.push(parse_quote_spanned!(span=> #ty: #bound));
            }
        }
        let (parameters, arguments, bounds) = generics.split_for_impl();
        impls.push(quote_spanned!(span=> impl #parameters #path for #name #arguments #bounds { #body }));
    }
    Ok(impls)
}

enum Shape<'a> {
    Struct { fields: &'a Fields, packed: bool },
    Enum { item: &'a syn::ItemEnum, default: Option<Ident>, integer: Ident },
    Union,
}

/// A struct, or one variant: how to take `self` and `other` apart, and the places of their fields.
struct Case {
    path: TokenStream,
    members: Vec<Member>,
    patterns: [TokenStream; 2],
    places: [Vec<TokenStream>; 2],
}

impl Shape<'_> {
    /// The field types like `T::Item`, which need the trait as the parameters do.
    fn projections(&self, generics: &syn::Generics) -> Vec<TokenStream> {
        let fields: Vec<&syn::Field> = match self {
            Self::Struct { fields, .. } => fields.iter().collect(),
            Self::Enum { item, .. } => item.variants.iter().flat_map(|variant| &variant.fields).collect(),
            Self::Union => Vec::new(),
        };
        let projections = fields.into_iter().filter_map(|field| match &field.ty {
            Type::Path(ty) if ty.qself.is_none() && ty.path.segments.len() > 1 => {
                let first = marks::name(&ty.path.segments[0].ident);
                generics
                    .type_params()
                    .any(|parameter| marks::name(&parameter.ident) == first)
                    .then(|| quote!(#ty))
            }
            _ => None,
        });
        projections.collect()
    }

    fn cases(&self, span: Span) -> Vec<Case> {
        match self {
            Self::Struct { fields, packed } => {
                let members: Vec<_> = fields.members().collect();
                let places = ["self", "other"].map(|side| {
                    let side = Ident::new(side, span);
                    let places = members.iter().map(|member| quote_spanned!(span=> #side.#member));
                    // A packed field is copied, because it cannot be borrowed.
                    places
                        .map(|place| if *packed { quote_spanned!(span=> ({ #place })) } else { place })
                        .collect()
                });
                vec![Case {
                    path: quote_spanned!(span=> Self),
                    members,
                    patterns: Default::default(),
                    places,
                }]
            }
            Self::Enum { item, .. } => {
                item.variants.iter().map(|variant| variant_case(variant, span)).collect()
            }
            Self::Union => Vec::new(),
        }
    }

    /// The module of `core` that has the trait, and the impl's items.
    fn body(
        &self,
        name: &str,
        is_copy: bool,
        span: Span,
    ) -> syn::Result<Option<(&'static str, TokenStream)>> {
        let ordering = quote_spanned!(span=> ::core::cmp::Ordering);
        Ok(Some(match name {
            "Copy" => ("marker", TokenStream::new()),
            "Eq" => ("cmp", TokenStream::new()),
            "Clone" => {
                let value = self.clone_value(is_copy, span);
                ("clone", quote_spanned!(span=> fn clone(&self) -> Self { #value }))
            }
            "Default" => {
                let value = match self {
                    Self::Struct { fields, .. } => {
                        let members = fields.members();
                        quote_spanned!(span=> Self { #(#members: ::core::default::Default::default()),* })
                    }
                    Self::Enum { default: Some(variant), .. } => quote_spanned!(span=> Self::#variant),
                    _ => return Err(malformed(span, "no variant is marked `#[default]`")),
                };
                ("default", quote_spanned!(span=> fn default() -> Self { #value }))
            }
            "PartialEq" => {
                let value = self.equality(span);
                ("cmp", quote_spanned!(span=> fn eq(&self, other: &Self) -> bool { #value }))
            }
            "PartialOrd" => {
                let option = quote_spanned!(span=> ::core::option::Option);
                let compare = quote_spanned!(span=> ::core::cmp::PartialOrd::partial_cmp);
                let value =
                    self.order(&compare, &quote_spanned!(span=> #option::Some(#ordering::Equal)), span);
                let result = quote_spanned!(span=> #option<#ordering>);
                ("cmp", quote_spanned!(span=> fn partial_cmp(&self, other: &Self) -> #result { #value }))
            }
            "Ord" => {
                let compare = quote_spanned!(span=> ::core::cmp::Ord::cmp);
                let value = self.order(&compare, &quote_spanned!(span=> #ordering::Equal), span);
                ("cmp", quote_spanned!(span=> fn cmp(&self, other: &Self) -> #ordering { #value }))
            }
            "Hash" => {
                let (steps, hasher) = (self.hashing(span), quote_spanned!(span=> ::core::hash::Hasher));
                ("hash", quote_spanned!(span=> fn hash<__H: #hasher>(&self, __state: &mut __H) { #steps }))
            }
            _ => return Ok(None),
        }))
    }

    fn clone_value(&self, is_copy: bool, span: Span) -> TokenStream {
        let cases = if is_copy { Vec::new() } else { self.cases(span) };
        let values = cases.iter().map(|Case { path, members, places: [places, _], .. }| {
            quote_spanned!(span=> #path { #(#members: ::core::clone::Clone::clone(&#places)),* })
        });
        let patterns = cases.iter().map(|case| &case.patterns[0]);
        match self {
            Self::Struct { .. } if !is_copy => values.collect(),
            Self::Enum { .. } if !cases.is_empty() => {
                quote_spanned!(span=> match self { #(#patterns => #values),* })
            }
            _ => quote_spanned!(span=> *self),
        }
    }

    fn hashing(&self, span: Span) -> TokenStream {
        let step = |place: &TokenStream| quote_spanned!(span=> ::core::hash::Hash::hash(&#place, __state););
        let cases = self.cases(span);
        let fields = cases.iter().map(|case| case.places[0].iter().map(step).collect::<TokenStream>());
        let Self::Enum { integer, .. } = self else { return fields.collect() };
        let [own, _] = discriminants(span);
        let variant = (cases.len() > 1).then(|| step(&quote_spanned!(span=> (#own as #integer))));
        let patterns = cases.iter().map(|case| &case.patterns[0]);
        quote_spanned!(span=> #variant match self { #(#patterns => { #fields })* _ => {} })
    }

    /// Applies `compare` to the fields of `self` and `other`, which for an enum are the same variant.
    fn pairwise(
        &self,
        compare: &dyn Fn(&Case) -> TokenStream,
        equal: &TokenStream,
        span: Span,
    ) -> TokenStream {
        let mut cases = self.cases(span);
        cases.retain(|case| !case.members.is_empty());
        match (self, &cases[..]) {
            (_, []) => equal.clone(),
            (Self::Struct { .. }, [case]) => compare(case),
            _ => {
                let arms = cases.iter().map(|case| {
                    let ([a, b], value) = (&case.patterns, compare(case));
                    quote_spanned!(span=> (#a, #b) => { #value })
                });
                quote_spanned!(span=> match (self, other) { #(#arms)* _ => #equal })
            }
        }
    }

    fn equality(&self, span: Span) -> TokenStream {
        let compare = |Case { places: [a, b], .. }: &Case| {
            // Brackets keep the tree shallow when there are thousands of fields.
            let parts =
                a.chunks(128).zip(b.chunks(128)).map(|(a, b)| quote_spanned!(span=> (#(#a == #b)&&*)));
            quote_spanned!(span=> #(#parts)&&*)
        };
        let fields = self.pairwise(&compare, &quote_spanned!(span=> true), span);
        let [a, b] = discriminants(span);
        if matches!(self, Self::Enum { .. }) { quote_spanned!(span=> #a == #b && #fields) } else { fields }
    }

    fn order(&self, compare: &TokenStream, equal: &TokenStream, span: Span) -> TokenStream {
        let step = |a: &TokenStream, b: &TokenStream| quote_spanned!(span=> match #compare(&#a, &#b) { #equal => {} order => return order });
        let in_turn = |Case { places: [a, b], .. }: &Case| {
            let steps = a.iter().zip(b).take(a.len() - 1).map(|(a, b)| step(a, b));
            let (a, b) = (a.last(), b.last());
            quote_spanned!(span=> #(#steps)* #compare(&#a, &#b))
        };
        let fields = self.pairwise(&in_turn, equal, span);
        let [a, b] = discriminants(span);
        let variants = matches!(self, Self::Enum { .. }).then(|| step(&a, &b));
        quote!(#variants #fields)
    }
}

fn discriminants(span: Span) -> [TokenStream; 2] {
    ["self", "other"]
        .map(|side| Ident::new(side, span))
        .map(|side| quote_spanned!(span=> ::intrinsics::discriminant(#side)))
}

fn variant_case(variant: &syn::Variant, span: Span) -> Case {
    let name = &variant.ident;
    let path = quote_spanned!(span=> Self::#name);
    let members: Vec<_> = variant.fields.members().collect();
    let names = ["a", "b"].map(|side| {
        (0..members.len()).map(|index| format_ident!("{side}{index}", span = span)).collect::<Vec<_>>()
    });
    let patterns = names.each_ref().map(|names| quote_spanned!(span=> #path { #(#members: #names),* }));
    let places = names.map(|names| names.iter().map(|name| quote_spanned!(span=> *#name)).collect());
    Case { path, members, patterns, places }
}
