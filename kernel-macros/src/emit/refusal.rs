//! Errors that must show only if rustc finds none of its own, since a mistake in plain Rust may be their cause.

use super::{quiet, wrapper};
use crate::compile::{Level, Problem};
use crate::gather::{guesses, surroundings};
use crate::source::Source;
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// A panic that is reported as being on the tokens from `first` to `last`.
pub fn panic((first, last): (Span, Span), text: &str) -> TokenStream {
    let (path, args) = (quote_spanned!(first=> ::core::panic!), quote_spanned!(last=> ("{}", #text)));
    quote!(#path #args)
}

/// The kernel as ordinary Rust that is never called, for rustc to judge.
fn judged(kernel: &syn::ItemFn) -> syn::ItemFn {
    let is_kept =
        |attr: &&syn::Attribute| !attr.path().is_ident("doc") && !attr.path().is_ident("deprecated");
    let quiet = syn::parse_quote!(#[allow(dead_code, clippy::too_many_arguments)]);
    let attrs = std::iter::once(quiet).chain(kernel.attrs.iter().filter(is_kept).cloned()).collect();
    syn::ItemFn { attrs, vis: syn::Visibility::Inherited, ..kernel.clone() }
}

/// The kernel's body, where no doubt has to wait for rustc's verdict on it.
pub fn body(kernel: &syn::ItemFn) -> TokenStream {
    let kernel = judged(kernel);
    quote!({ #kernel })
}

/// The kernel's body with an `impl Sized` result, which has a size only if rustc finds no error in the body.
pub fn witness(kernel: &syn::ItemFn) -> TokenStream {
    let (mut witness, block) = (judged(kernel), &kernel.block);
    witness.sig.output = syn::parse_quote!(-> impl ::core::marker::Sized);
    witness.block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(quote!(let (): () = #block;)), None)];
    quote!(#[allow(clippy::let_unit_value, clippy::semicolon_if_nothing_returned)] #witness)
}

/// A const that panics for each doubt about the kernel. It needs the size of the [`witness`]'s result, so rustc
/// drops it silently after an error of its own.
pub fn doubts(
    source: &Source,
    problems: &[Problem],
    kernel: &syn::ItemFn,
    instances: &[Vec<TokenStream>],
) -> TokenStream {
    // A marked function has no carrier only after an error of its own.
    let is_marked = |problem: &Problem| {
        source.spans(problem.node).1.source_text().is_some_and(|name| guesses::file_marks_function(&name))
    };
    let doubts = problems.iter().filter(|problem| match problem.level {
        Level::Name => !is_marked(problem),
        level => level == Level::Doubt,
    });
    let panics: Vec<_> = doubts.map(|problem| panic(source.spans(problem.node), &problem.text)).collect();
    if panics.is_empty() || kernel.sig.asyncness.is_some() {
        return TokenStream::new();
    }
    let (runtime, quiet, name) = (surroundings::runtime(), quiet(), &kernel.sig.ident);
    let args = wrapper::inputs(&kernel.sig).map(|input| {
        let cfgs = input.attrs.iter().filter(|attr| attr.path().is_ident("cfg"));
        quote!(#(#cfgs)* loop {})
    });
    let args = quote!(#(#args),*);
    // Each instance is named, so that rustc can find one that does not meet the kernel's bounds.
    // With one span for all of a call, it says so once.
    let calls = instances.iter().map(|instance| quote!(#name::<#(#instance),*>(#args)));
    let sizes = calls.map(|call| quote!(#runtime::__private::guard::result_size(&|| unsafe { #call })));
    let sizes = sizes.map(|size| respan(size, name.span()));
    let size = quote!([#(#sizes),*][0]);
    quote!(#quiet const _: () = {
        #(const _: () = if #size == 0 { #panics };)*
    };)
}

pub fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let change = |mut token: TokenTree| {
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), respan(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(change).collect()
}

/// The body of `kernel()` for a kernel that did not compile. rustc gets to its panic only as it generates code,
/// which it does only for a crate without errors.
pub fn last_resort(source: &Source, problems: &[Problem]) -> TokenStream {
    let panic = match (problems.first(), &source.malformed) {
        (Some(problem), _) => panic(source.spans(problem.node), &problem.text),
        (None, Some(error)) => panic((error.span(), error.span()), &error.to_string()),
        (None, None) => panic(
            (Span::call_site(), Span::call_site()),
            "a device item that this kernel uses cannot be compiled\n\
             help: check that each const and static that it names is marked `#[device]`",
        ),
    };
    quote! {
        fn refuse<T>() -> T { const { #panic } }
        refuse()
    }
}
