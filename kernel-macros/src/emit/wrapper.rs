//! The type that has a kernel's name, with `launch` and `kernel`. It follows from the signature alone.

use super::mentions;
use crate::compile::options::param_name;
use crate::compile::signature::{Passing, cfgs, inputs, passing, peel, with_lifetime};
use crate::crates::host;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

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

/// That of an `open` kernel has one more parameter, for the code of an instance that stands elsewhere.
pub fn wrapper(kernel: &syn::ItemFn, open: bool) -> TokenStream {
    let (runtime, syn::ItemFn { attrs, vis, sig, .. }) = (host::runtime(), kernel);
    let (name, lifetimes) = (&sig.ident, sig.generics.lifetimes());
    let (queue, grid) = (Ident::new("queue", Span::mixed_site()), Ident::new("grid", Span::mixed_site()));
    let list = Ident::new("arguments", Span::mixed_site());
    let parameters: Vec<Parameter> =
        inputs(sig).enumerate().map(|(index, input)| parameter(index, input, &list)).collect();
    let (params, borrows) =
        (parameters.iter().map(|it| &it.declaration), parameters.iter().flat_map(|it| &it.lifetime));
    let (values, pushes) = (parameters.iter().map(|it| &it.values), parameters.iter().map(|it| &it.pushes));
    let args = parameters.iter().flat_map(|it| &it.args);
    let fill = match parameters.iter().any(|it| it.lifetime.is_some()) {
        true => {
            quote!(#(#values)* let mut #list = #runtime::__private::Arguments::with_capacity(32); #(#pushes)*)
        }
        false => quote!(#(#values)* let mut #list = [#(#args),*];),
    };
    let code = open.then(|| quote!(__Code));
    let (default_code, marker) = (open.then(|| quote!(__Code = ())), open.then(|| quote!(*const __Code)));

    let generics: Vec<_> = sig.generics.params.iter().filter(|param| param_name(param).is_some()).collect();
    let (names, types) = (
        generics.iter().copied().filter_map(param_name),
        sig.generics.type_params().map(|param| &param.ident),
    );
    let bare = generics.iter().map(|param| match param {
        syn::GenericParam::Type(param) => &param.ident as &dyn quote::ToTokens,
        _ => param,
    });
    let listed = (open || !generics.is_empty()).then(|| quote!(Self: #runtime::Instance,));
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
        #vis struct #name<#(#bare,)* #default_code> {
            _instance: ::core::marker::PhantomData<fn(#(*const #types,)* #marker)>,
        }

        #[allow(dead_code, private_interfaces, private_bounds, clippy::all, clippy::pedantic, clippy::nursery)]
        impl<#(#generics,)* #code> #name<#(#names,)* #code> where #listed #(#bounds,)* {
            /// The compiled kernel.
            #vis fn kernel() -> &'static #runtime::Kernel {
                <Self as #runtime::Instance>::kernel()
            }

            #(#summary)*
            ///
            /// Starts the kernel on a grid of threads, and returns without waiting for it.
            #(#deprecated)*
            #vis #safety fn launch<#(#lifetimes,)* #(#borrows),*>(
                #queue: &(impl #runtime::Queue + ?::core::marker::Sized),
                #grid: impl ::core::convert::Into<#runtime::Grid>,
                #(#params),*
            ) -> #runtime::Result<()> {
                #fill
                // SAFETY: the kernel was compiled from the signature that the arguments follow.
                unsafe { #runtime::__private::launch(#queue, Self::kernel(), #grid.into(), &mut #list) }
            }
        }
    }
}

/// A parameter of `launch`.
struct Parameter {
    declaration: TokenStream,
    /// Statements for the values that its `Arg`s borrow.
    values: TokenStream,
    /// The `Arg`s that are made of it, unless it is compound.
    args: Vec<TokenStream>,
    /// Statements that add its `Arg`s to a list.
    pushes: TokenStream,
    /// What a compound one borrows for.
    lifetime: Option<syn::Lifetime>,
}

fn parameter(index: usize, input: &syn::PatType, list: &Ident) -> Parameter {
    let name = match &*input.pat {
        syn::Pat::Ident(binding) => binding.ident.clone(),
        _ => format_ident!("arg{index}", span = Span::mixed_site()),
    };
    let (runtime, cfgs, written) = (host::runtime(), cfgs(input), &input.ty);
    let (arg, sized) = (quote!(#runtime::__private::Arg), quote!(?::core::marker::Sized));
    let mut values = TokenStream::new();
    let (ty, args) = match passing(written) {
        Passing::Value => (quote!(#written), vec![quote!(#arg::value(&#name))]),
        Passing::Reference => (quote!(#written), vec![quote!(#arg::value(&*#name))]),
        Passing::Slice { element, mutable, optional } => {
            let (ty, make) = match (mutable, optional) {
                (false, false) => (quote!(&(impl #runtime::Slice<#element> + #sized)), quote!(slice)),
                (true, false) => {
                    (quote!(&mut (impl #runtime::SliceMut<#element> + #sized)), quote!(slice_mut))
                }
                (false, true) => {
                    (quote!(::core::option::Option<&dyn #runtime::Slice<#element>>), quote!(optional))
                }
                (true, true) => (
                    quote!(::core::option::Option<&mut dyn #runtime::SliceMut<#element>>),
                    quote!(optional_mut),
                ),
            };
            (ty, vec![quote!(#arg::#make(#name))])
        }
        Passing::TensorMap { mutable } => {
            let parts = format_ident!("parts{index}", span = Span::mixed_site());
            values = quote!(#(#cfgs)* let #parts = (#name.__descriptor(), [#name.rows(), #name.columns(), #name.stride()]););
            let data = if mutable { quote!(slice_mut) } else { quote!(slice) };
            let sides = (0..3usize).map(|side| quote!(#arg::value(&#parts.1[#side])));
            let all = [quote!(#arg::value(&#parts.0))]
                .into_iter()
                .chain(sides)
                .chain([quote!(#arg::#data(#name.__data()))]);
            (quote!(#written), all.collect())
        }
        Passing::Compound(ty) => {
            let lifetime = syn::Lifetime::new(&format!("'arg{index}"), Span::call_site());
            let ty = with_lifetime(ty, &lifetime, &|_| true);
            return Parameter {
                declaration: quote!(#(#cfgs)* mut #name: #runtime::Args<#ty>),
                values,
                args: Vec::new(),
                pushes: quote!(#(#cfgs)* #runtime::__private::Argument::pass(&mut #name, &mut #list);),
                lifetime: Some(lifetime),
            };
        }
    };
    let cfgs = quote!(#(#cfgs)*);
    Parameter {
        declaration: quote!(#cfgs #name: #ty),
        values,
        pushes: quote!(#(#cfgs #list.push(#args);)*),
        args: args.iter().map(|arg| quote!(#cfgs #arg)).collect(),
        lifetime: None,
    }
}
