//! Has rustc confirm what reading could not be sure of.

use super::{quiet, refusal};
use crate::compile::Claims;
use crate::compile::crossing::{Crossing, Field, Holder};
use crate::compile::twins::Twins;
use crate::crates::host;
use crate::resolve::Guard;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};

/// The claims of the item `kernel` that need no function to be named.
pub fn checks(Claims { module, call, names, twins, .. }: &Claims, kernel: &Ident) -> TokenStream {
    let (runtime, quiet) = (host::runtime(), quiet());
    let place = module.as_ref().map(|module| {
        let call = call.as_ref().map(|call| {
            let (line, column) = (call.line, call.column);
            quote!(&& ::core::line!() == #line && ::core::column!() == #column)
        });
        let holds = quote!(#runtime::__private::guard::is_module(::core::module_path!(), #module) #call);
        let text = "this kernel cannot be told from another with the same tokens, so what its names mean is not known\n\
                    help: let each call of the macro give its kernel's name";
        refusal::unless(&holds, (kernel.span(), kernel.span()), text)
    });
    let names = names.iter().map(|guard| not_hidden(guard, kernel.span()));
    let twins = twins.iter().map(|twins| predicted(twins, kernel.span()));
    quote!(#quiet const _: () = { #place #(#names)* #(#twins)* };)
}

/// It must stand beside the kernel's [`refusal::witness`]. `instances` has the generic arguments of each.
pub fn layouts(claims: &Claims, sig: &syn::Signature, instances: &[Vec<TokenStream>]) -> TokenStream {
    let quiet = quiet();
    let layouts = instances
        .iter()
        .zip(&claims.layouts)
        .flat_map(|(args, params)| (0..params.len()).map(move |index| same_layout(sig, args, params, index)));
    quote!(#quiet const _: () = { #(#layouts)* };)
}

fn predicted(Twins { items, checks }: &Twins, span: Span) -> TokenStream {
    let (runtime, parse) =
        (host::runtime(), |text: &str| text.parse::<TokenStream>().expect("a twin is Rust"));
    // A twin would get another order than its type.
    let is_fixed = !std::env::args().any(|word| word.contains("randomize-layout"));
    let checks = checks.iter().map(|(name, holds)| {
        let text = format!(
            "this rustc lays `{name}` out in a way that `kernel-runtime` does not know\n\
             help: give it `#[repr(C)]`, or update `kernel-runtime`"
        );
        refusal::unless(&parse(&format!("{is_fixed} && {holds}")), (span, span), &text)
    });
    let items = parse(items);
    quote!({ use #runtime::__private::guard as __guard; #items #(#checks)* })
}

/// The type is not named, but inferred from the kernel as a function pointer.
fn same_layout(
    sig: &syn::Signature,
    args: &[TokenStream],
    params: &[Option<Crossing>],
    index: usize,
) -> Option<TokenStream> {
    let Crossing { holder, name, size, align, fields } = params[index].as_ref()?;
    let (runtime, kernel, abi) = (host::runtime(), &sig.ident, &sig.abi);
    let generics: Vec<_> = (0..params.len()).map(|at| format_ident!("__P{at}")).collect();
    let (mut types, own): (Vec<_>, _) = (generics.iter().map(|it| quote!(#it)).collect(), &generics[index]);
    types[index] = match *holder {
        Holder::Value => quote!(#own),
        Holder::Reference => quote!(&'static #own),
        Holder::Slice { mutable, optional } => {
            let mutable = mutable.then(|| quote!(mut));
            let slice = quote!(&'static #mutable [#own]);
            if optional { quote!(::core::option::Option<#slice>) } else { slice }
        }
    };
    let value = Ident::new("__value", Span::mixed_site());
    let has_fields = !fields.is_empty();
    let fields = fields.iter().map(|Field { path, offset, size }| {
        let steps = path.iter().map(|step| match step {
            Some(name) => {
                let member = name.parse().map_or_else(|_| ident(name, Span::call_site()).into(), |at: usize| syn::Member::from(at));
                quote!(.#member)
            }
            None => quote!([0]),
        });
        quote!(&& #runtime::__private::guard::is_field(#value, &raw const (*#value) #(#steps)*, #offset, #size))
    });
    let ty = quote!(__type(#kernel::<#(#args),*>));
    let fields = has_fields.then(|| {
        quote!(&& {
            let #value = #runtime::__private::guard::room_for(#ty);
            let #value = #value.as_ptr();
            unsafe { true #(#fields)* }
        })
    });
    let holds = quote! {
        const fn __type<#(#generics,)* __R>(_: unsafe #abi fn(#(#types),*) -> __R) -> ::core::marker::PhantomData<#own> {
            ::core::marker::PhantomData
        }
        #runtime::__private::guard::has_layout(#ty, #size, #align) #fields
    };
    let text = format!(
        "rustc lays `{name}` out differently than its source reads\n\
         help: if a procedural macro changes what the types of its fields mean, write their full paths"
    );
    Some(refusal::unless(&holds, (kernel.span(), kernel.span()), &text))
}

/// An import is ambiguous if a glob and an outer scope give its name to different items.
fn not_hidden(Guard { module, name }: &Guard, span: Span) -> TokenStream {
    let module =
        module.iter().map(|name| (!name.is_empty()).then(|| ident(name, span))).map(|name| quote!(#name));
    let name = ident(name, span);
    quote_spanned!(span=> { use #(#module)::*::*; use #name as _; })
}

/// Raw if it can be.
fn ident(name: &str, span: Span) -> Ident {
    match name {
        "self" | "super" | "crate" => Ident::new(name, span),
        _ => Ident::new_raw(name, span),
    }
}
