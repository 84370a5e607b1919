//! Gives the checked copies of a module's functions and methods a place where `Self` means what it did.

use super::copy::Marks;
use super::options::param_name;
use super::{allowed, quiet};
use crate::source::mentions;
use crate::syntax::convert;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};

/// The copies for the outermost `items`, and the macro that has those of the modules among them. A unit with
/// errors has no `marks`, and still needs that macro.
pub fn checks(marks: Option<Marks>, items: &mut [syn::Item], is_module: bool) -> TokenStream {
    let (mut output, mut inner) = (TokenStream::new(), Vec::new());
    if let Some(mut marks) = marks {
        output = checked_copies(&marks, items);
        marks.is_in_macro = true;
        inner_modules(&marks, items, "", &mut inner);
    }
    if is_module && items.iter().any(|item| matches!(item, syn::Item::Mod(_))) {
        let (paths, copies): (Vec<_>, Vec<_>) = inner.into_iter().unzip();
        output.extend(quote! {
            #[allow(unused_macros)]
            macro_rules! __device_checks { #((#paths) => { #copies };)* ($other:tt) => {}; }
            #[allow(unused_imports)]
            use __device_checks;
        });
    }
    output
}

/// The call by which the inner module at `path` gets its copies.
pub fn inner_checks(path: &[String]) -> TokenStream {
    let (up, key) = (path.iter().map(|_| quote!(super)), path.join("/") + "/");
    quote!(const _: () = { #(#up::)* __device_checks! { #key } };)
}

/// Collects the checked copies of each inner module. They need its private items, so it calls a macro for them.
fn inner_modules(marks: &Marks, items: &mut [syn::Item], path: &str, found: &mut Vec<(String, TokenStream)>) {
    for item in items {
        let syn::Item::Mod(syn::ItemMod { ident, content: Some((_, inner)), .. }) = item else { continue };
        let path = format!("{path}{}/", convert::name(ident));
        found.push((path.clone(), checked_copies(marks, inner)));
        inner_modules(marks, inner, &path, found);
    }
}

/// The copies for one module's own items, which must be placed in that module.
fn checked_copies(marks: &Marks, items: &mut [syn::Item]) -> TokenStream {
    let each = items.iter_mut().map(|item| match item {
        syn::Item::Fn(function) => marks.checked_copy(function),
        syn::Item::Trait(of) => default_methods(marks, of),
        syn::Item::Impl(block) if !is_derived(block) => methods(marks, block),
        _ => TokenStream::new(),
    });
    each.collect()
}

fn is_derived(block: &syn::ItemImpl) -> bool {
    block.attrs.iter().any(|attr| attr.path().is_ident("automatically_derived"))
}

fn renamed(sig: &syn::Signature, block: &syn::Block) -> TokenStream {
    let ident = format_ident!("__checked_{}", sig.ident);
    let sig = syn::Signature { ident, ..sig.clone() };
    quote!(#sig #block)
}

fn default_methods(marks: &Marks, of: &mut syn::ItemTrait) -> TokenStream {
    let (name, (params, args, bounds), quiet) = (&of.ident, of.generics.split_for_impl(), quiet());
    let bodies = of.items.iter_mut().filter_map(|item| match item {
        syn::TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(block), .. }) => {
            Some((attrs, sig, block))
        }
        _ => None,
    });
    let copies = bodies.map(|(attrs, sig, block)| {
        let (marked, method) = (marks.mark(sig, block), renamed(sig, block));
        let copy = marked.has_copy.then(|| quote!(trait __Checked #params: #name #args #bounds { #method }));
        let names = marked.names(copy.is_some());
        let allowed = [allowed(&of.attrs), allowed(attrs)].concat();
        quote!(#quiet #(#allowed)* const _: () = { #copy #names };)
    });
    copies.collect()
}

fn methods(marks: &Marks, block: &mut syn::ItemImpl) -> TokenStream {
    let mut items = std::mem::take(&mut block.items);
    let types: Vec<Ident> = items
        .iter()
        .filter_map(|item| if let syn::ImplItem::Type(ty) = item { Some(ty.ident.clone()) } else { None })
        .collect();
    let (ty, (params, _, bounds), quiet) = (&block.self_ty, block.generics.split_for_impl(), quiet());
    let copies = items.iter_mut().filter_map(|item| {
        let syn::ImplItem::Fn(method) = item else { return None };
        let marked = marks.mark(&mut method.sig, &mut method.block);
        let copy = match &block.trait_ {
            _ if !marked.has_copy => None,
            Some((of, _)) => in_closure(block, of, &types, method),
            None => {
                let method = renamed(&method.sig, &method.block);
                Some(quote!(impl #params #ty #bounds { #method }))
            }
        };
        let names = marked.names(copy.is_some());
        let allowed = [allowed(&block.attrs), allowed(&method.attrs)].concat();
        Some(quote!(#quiet #(#allowed)* const _: () = { #copy #names };))
    });
    copies.collect()
}

/// A trait's method may be for a foreign type, so its copy is a closure in an impl of a trait of our own.
fn in_closure(
    block: &syn::ItemImpl,
    of: &syn::Path,
    types: &[Ident],
    method: &syn::ImplItemFn,
) -> Option<TokenStream> {
    let mut mover = Mover { of, types, is_faithful: !mentions(&method.sig, "impl") };
    // Marking left parts of the body as bare tokens.
    let mut method: syn::ImplItemFn = syn::parse2(method.to_token_stream()).ok()?;
    mover.visit_impl_item_fn_mut(&mut method);
    let (sig, body, ty) = (&method.sig, &method.block, &block.self_ty);
    let mut generics = block.generics.clone();
    generics.params.extend(sig.generics.params.iter().cloned());
    let bounds = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    generics.make_where_clause().predicates.extend(bounds.cloned());
    let declared = generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => Some(quote!(const #ident: #ty)),
        _ => param_name(param).map(|name| quote!(#name: ?::core::marker::Sized)),
    });
    let (names, (params, _, bounds)) =
        (generics.params.iter().filter_map(param_name), generics.split_for_impl());
    let inputs = sig.inputs.iter().map(|input| match input {
        syn::FnArg::Receiver(receiver) => match &receiver.kind {
            syn::ReceiverKind::Reference(_, _, mutable) => quote!(__self: &#mutable Self),
            syn::ReceiverKind::Typed(_, ty) => quote!(__self: #ty),
            _ => quote!(__self: Self),
        },
        syn::FnArg::Typed(typed) => typed.to_token_stream(),
    });
    let (output, colon, path) =
        (&sig.output, of.leading_colon, of.segments.iter().map(|segment| &segment.ident));
    mover.is_faithful.then(|| {
        quote! {
            use #colon #(#path)::* as _;
            trait __Checked<#(#declared),*> { fn __checked(); }
            impl #params __Checked<#(#names),*> for #ty #bounds {
                fn __checked() { loop {}; let _ = |#(#inputs),*| #output #body; }
            }
        }
    })
}

/// Rewrites what only an impl of the trait `of` can say: `self`, and `Self::Output`.
struct Mover<'a> {
    of: &'a syn::Path,
    /// The impl's associated types.
    types: &'a [Ident],
    is_faithful: bool,
}

impl Mover<'_> {
    /// `members` is how many segments follow the type that the path starts with.
    fn qualify(&mut self, qself: &mut Option<syn::QSelf>, path: &mut syn::Path, members: usize) {
        if qself.is_some() || path.segments.len() < 2 + members || path.segments[0].ident != "Self" {
            return;
        }
        // A supertrait's type cannot be named without knowing the supertrait.
        self.is_faithful &= self.types.contains(&path.segments[1].ident);
        let (of, rest) = (self.of, path.segments.iter().skip(1));
        let qualified: syn::TypePath = syn::parse_quote!(<Self as #of>::#(#rest)::*);
        (*qself, *path) = (qualified.qself, qualified.path);
    }
}

impl VisitMut for Mover<'_> {
    fn visit_type_path_mut(&mut self, ty: &mut syn::TypePath) {
        self.qualify(&mut ty.qself, &mut ty.path, 0);
        visit_mut::visit_type_path_mut(self, ty);
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        if expr.path.is_ident("self") {
            expr.path = format_ident!("__self").into();
        }
        self.qualify(&mut expr.qself, &mut expr.path, 1);
        visit_mut::visit_expr_path_mut(self, expr);
    }

    // The path of a struct or a tuple pattern cannot be qualified.
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        let mut names = path.segments.iter().map(|segment| &segment.ident);
        if names.next().is_some_and(|first| first == "Self") {
            self.is_faithful &= names.len() < 2 && names.next().is_none_or(|name| !self.types.contains(name));
        }
        visit_mut::visit_path_mut(self, path);
    }
}
