//! The type that has a kernel's name, with `launch` and `kernel`. It follows from the signature alone.

use super::mentions;
use super::options::param_name;
use crate::crates::host;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

/// How a parameter is passed.
struct Param<'s> {
    /// The type of the value, or of the slice's elements.
    plain: &'s syn::Type,
    /// Whether it is mutable, if it is a slice.
    slice: Option<bool>,
    optional: bool,
}

fn peel(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Group(syn::TypeGroup { elem, .. }) | syn::Type::Paren(syn::TypeParen { elem, .. }) => {
            peel(elem)
        }
        _ => ty,
    }
}

fn classify(ty: &syn::Type) -> Param<'_> {
    fn as_slice(ty: &syn::Type, optional: bool) -> Option<Param<'_>> {
        let syn::Type::Reference(reference) = peel(ty) else { return None };
        let syn::Type::Slice(slice) = peel(&reference.elem) else { return None };
        Some(Param { plain: &slice.elem, slice: Some(reference.mutability.is_some()), optional })
    }
    let inside_option = || {
        let syn::Type::Path(path) = peel(ty) else { return None };
        let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
        let syn::PathArguments::AngleBracketed(args) = &last.arguments else { return None };
        if let syn::GenericArgument::Type(inner) = args.args.first()? { as_slice(inner, true) } else { None }
    };
    as_slice(ty, false).or_else(inside_option).unwrap_or(Param { plain: ty, slice: None, optional: false })
}

/// Whether it is mutable, if `ty` is a reference to a tensor map.
fn tensor_map(ty: &syn::Type) -> Option<bool> {
    let syn::Type::Reference(reference) = peel(ty) else { return None };
    let syn::Type::Path(path) = peel(&reference.elem) else { return None };
    let mutable = reference.mutability.is_some();
    (path.path.segments.last()?.ident == if mutable { "TensorMapMut" } else { "TensorMap" })
        .then_some(mutable)
}

pub fn inputs(sig: &syn::Signature) -> impl Iterator<Item = &syn::PatType> {
    sig.inputs
        .iter()
        .filter_map(|input| if let syn::FnArg::Typed(typed) = input { Some(typed) } else { None })
}

/// What must be `Plain` for a launch to be sound, with the `cfg`s of each parameter.
pub fn plain_types(sig: &syn::Signature) -> impl Iterator<Item = (&syn::Type, Vec<&syn::Attribute>)> {
    inputs(sig)
        .filter(|input| tensor_map(&input.ty).is_none())
        .map(|input| (classify(&input.ty).plain, cfgs(input)))
}

pub fn cfgs(input: &syn::PatType) -> Vec<&syn::Attribute> {
    input.attrs.iter().filter(|attr| attr.path().is_ident("cfg")).collect()
}

pub fn check(sig: &syn::Signature) -> syn::Result<()> {
    let refuse = |syntax: &dyn quote::ToTokens, text: &str| Err(syn::Error::new_spanned(syntax, text));
    if let syn::ReturnType::Type(_, ty) = &sig.output
        && !matches!(peel(ty), syn::Type::Tuple(unit) if unit.elems.is_empty())
    {
        return refuse(
            ty,
            "a kernel cannot return a value\nhelp: write the result to a `&mut [T]` parameter",
        );
    }
    match inputs(sig).find(|input| mentions(&input.ty, "impl")) {
        Some(input) => refuse(
            &input.ty,
            "a kernel cannot take `impl Trait`\nhelp: name the parameter and list its instances, as in `#[kernel(T = [f32, f64])]`",
        ),
        None => Ok(()),
    }
}

pub fn wrapper(kernel: &syn::ItemFn) -> TokenStream {
    let (runtime, syn::ItemFn { attrs, vis, sig, .. }) = (host::runtime(), kernel);
    let (name, lifetimes) = (&sig.ident, sig.generics.lifetimes());
    let (queue, grid) = (Ident::new("queue", Span::mixed_site()), Ident::new("grid", Span::mixed_site()));
    let (params, args): (Vec<_>, Vec<_>) =
        inputs(sig).enumerate().map(|(index, input)| parameter(index, input, &runtime)).unzip();

    let generics: Vec<_> = sig.generics.params.iter().filter(|param| param_name(param).is_some()).collect();
    let (names, types) = (
        generics.iter().copied().filter_map(param_name),
        sig.generics.type_params().map(|param| &param.ident),
    );
    let bare = generics.iter().map(|param| match param {
        syn::GenericParam::Type(param) => &param.ident as &dyn quote::ToTokens,
        _ => param,
    });
    let listed = (!generics.is_empty()).then(|| quote!(Self: #runtime::Instance,));
    let bounds = sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let docs: Vec<_> = attrs.iter().filter(|attr| attr.path().is_ident("doc")).collect();
    let deprecated = attrs.iter().filter(|attr| attr.path().is_ident("deprecated"));
    // The type shows the kernel's docs. Their examples would run twice if `launch` had them too.
    let summary = docs.iter().take_while(
        |doc| !matches!(&doc.meta, syn::Meta::NameValue(text) if quote!(#text).to_string().contains("```")),
    );
    let fallback = docs.is_empty().then(|| quote!(#[doc = "A kernel."]));
    let safety = &sig.safety;
    quote! {
        #(#docs)*
        #fallback
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations)]
        #vis struct #name<#(#bare),*> {
            _instance: ::core::marker::PhantomData<fn(#(*const #types),*)>,
        }

        #[allow(dead_code, private_interfaces, private_bounds, clippy::all, clippy::pedantic, clippy::nursery)]
        impl<#(#generics),*> #name<#(#names),*> where #listed #(#bounds,)* {
            /// The compiled kernel.
            #vis fn kernel() -> &'static #runtime::Kernel {
                <Self as #runtime::Instance>::kernel()
            }

            #(#summary)*
            ///
            /// Starts the kernel on a grid of threads, and returns without waiting for it.
            #(#deprecated)*
            #vis #safety fn launch<#(#lifetimes),*>(
                #queue: &(impl #runtime::Queue + ?::core::marker::Sized),
                #grid: impl ::core::convert::Into<#runtime::Grid>,
                #(#params),*
            ) -> #runtime::Result<()> {
                // SAFETY: the kernel was compiled from the signature that the arguments follow.
                unsafe { #runtime::__private::launch(#queue, Self::kernel(), #grid.into(), &mut [#(#args),*]) }
            }
        }
    }
}

/// A parameter of `launch`, and the `Arg` made of it.
fn parameter(index: usize, input: &syn::PatType, runtime: &TokenStream) -> (TokenStream, TokenStream) {
    let name = match &*input.pat {
        syn::Pat::Ident(binding) => binding.ident.clone(),
        _ => format_ident!("arg{index}", span = Span::mixed_site()),
    };
    let (Param { plain, slice, optional }, arg) = (classify(&input.ty), quote!(#runtime::__private::Arg));
    let cfgs = cfgs(input);
    if let Some(mutable) = tensor_map(plain) {
        let values = [quote!(__descriptor), quote!(rows), quote!(columns), quote!(stride)];
        let values = values.map(|part| quote!(#(#cfgs)* #arg::value(&#name.#part())));
        let data = if mutable { quote!(slice_mut) } else { quote!(slice) };
        return (quote!(#(#cfgs)* #name: #plain), quote!(#(#values,)* #(#cfgs)* #arg::#data(#name.__data())));
    }
    let (ty, arg) = match (slice, optional) {
        (None, _) => (quote!(#plain), quote!(#arg::value(&#name))),
        (Some(false), false) => {
            (quote!(&(impl #runtime::Slice<#plain> + ?::core::marker::Sized)), quote!(#arg::slice(#name)))
        }
        (Some(true), false) => (
            quote!(&mut (impl #runtime::SliceMut<#plain> + ?::core::marker::Sized)),
            quote!(#arg::slice_mut(#name)),
        ),
        (Some(false), true) => {
            (quote!(::core::option::Option<&dyn #runtime::Slice<#plain>>), quote!(#arg::optional(#name)))
        }
        (Some(true), true) => (
            quote!(::core::option::Option<&mut dyn #runtime::SliceMut<#plain>>),
            quote!(#arg::optional_mut(#name)),
        ),
    };
    (quote!(#(#cfgs)* #name: #ty), quote!(#(#cfgs)* #arg))
}
