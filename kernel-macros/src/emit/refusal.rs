//! Errors that must show only if rustc finds none of its own, since a mistake in plain Rust may be their cause.

use super::quiet;
use crate::compile::{Level, Problem, signature};
use crate::crates::host::{self, Host};
use crate::read::Sent;
use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

/// The first and the last token of what an error is about.
type Spans = (Span, Span);

/// An error that rustc shows if the const expression `holds` is false, and not if that has an error itself.
pub fn unless(holds: &TokenStream, (first, last): Spans, text: &str) -> TokenStream {
    let text = text.replace('{', "{{").replace('}', "}}");
    let (open, close) = (quote_spanned!(first=> <), quote_spanned!(last=> >));
    let name = proc_macro2::Ident::new("ThisKernel", first);
    quote!({
        struct #name<const COMPILES: bool>;
        #[diagnostic::on_unimplemented(message = #text)]
        trait DeviceCode { const OK: () = (); }
        #[diagnostic::do_not_recommend]
        impl DeviceCode for #name<true> {}
        let () = <#name #open { #holds } #close as DeviceCode>::OK;
    })
}

/// The errors of the kernel at `name`, whose tokens for the front end were `sent`. `verdict` is [`is_in_error`].
pub fn report(
    problems: &[Problem],
    sent: TokenStream,
    name: Span,
    verdict: Option<TokenStream>,
) -> TokenStream {
    let spans = Sent::spans(sent);
    let in_editor = host::host() == Host::Editor;
    let mut errors = TokenStream::new();
    for (index, problem) in problems.iter().enumerate() {
        let (first, last) =
            problem.tokens.as_ref().map_or((name, name), |it| (spans[*it.start()], spans[*it.end()]));
        let text = &problem.text;
        errors.extend(match problem.level {
            // Macros repeat their input.
            _ if problems[..index].contains(problem) => continue,
            // An editor gives a macro no file names or lines.
            Level::Certain if in_editor => at_once((first, last), &text.replace(" at :1:1", "")),
            _ if in_editor => continue,
            Level::Certain | Level::InBuild => at_once((first, last), text),
            Level::Doubt | Level::Remote => match &verdict {
                Some(verdict) if problem.level == Level::Doubt => unless(verdict, (first, last), text),
                _ => at_last((first, last), text),
            },
        });
    }
    let quiet = quiet();
    quote!(#quiet const _: () = { #errors };)
}

fn at_once((first, last): Spans, text: &str) -> TokenStream {
    let path = quote_spanned!(first=> ::core::compile_error!);
    let args = quote_spanned!(last=> { #text });
    quote!(#path #args)
}

/// rustc checks lints only in a crate without errors, and this is the one that shows a text and no help of its own.
fn at_last((first, _): Spans, text: &str) -> TokenStream {
    let text = format!("this kernel cannot be compiled: {text}");
    respan(
        quote!(
            #[deny(unfulfilled_lint_expectations)]
            const _: () = {
                #[expect(while_true, reason = #text)]
                const _: () = ();
            };
        ),
        first,
    )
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

/// The kernel's `options` and body with an `impl Sized` result, which has a size only if rustc finds no error in them.
pub fn witness(kernel: &syn::ItemFn, options: &TokenStream) -> TokenStream {
    let (mut witness, block) = (judged(kernel), &kernel.block);
    witness.sig.output = syn::parse_quote!(-> impl ::core::marker::Sized);
    witness.block.stmts =
        vec![syn::Stmt::Expr(syn::Expr::Verbatim(quote!(#options let (): () = #block;)), None)];
    quote!(#[allow(clippy::let_unit_value, clippy::semicolon_if_nothing_returned)] #witness)
}

/// False, but it needs the size of the [`witness`]'s result. So it has no value after an error in the kernel's body.
pub fn is_in_error(kernel: &syn::ItemFn, instances: &[Vec<TokenStream>]) -> Option<TokenStream> {
    if kernel.sig.asyncness.is_some() || instances.is_empty() {
        return None;
    }
    let (runtime, name) = (host::runtime(), &kernel.sig.ident);
    let args = signature::inputs(&kernel.sig).map(|input| {
        let cfgs = signature::cfgs(input);
        quote!(#(#cfgs)* loop {})
    });
    let args = quote!(#(#args),*);
    // Each instance is named, so that rustc can find one that does not meet the kernel's bounds.
    // With one span for all of a call, it says so once.
    let calls = instances.iter().map(|instance| quote!(#name::<#(#instance),*>(#args)));
    let sizes = calls.map(|call| quote!(#runtime::__private::guard::result_size(&|| unsafe { #call })));
    let sizes = sizes.map(|size| respan(size, name.span()));
    Some(quote!([#(#sizes),*][0] != 0))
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

/// The body of `kernel()` for a kernel that did not compile. It stops the build of a dependency, which has its lints
/// turned off. rustc gets to its panic only as it generates code, which it does only for a crate without errors.
pub fn last_resort(problems: &[Problem]) -> TokenStream {
    let text = problems.first().map_or("", |problem| &problem.text);
    quote! {
        fn refuse<T>() -> T { const { ::core::panic!("{}", #text) } }
        refuse()
    }
}
