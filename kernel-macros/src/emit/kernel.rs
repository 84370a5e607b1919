//! The expansion of `#[kernel]`.

use super::{alias, claims, embed, instances, refusal, wrapper};
use crate::compile::options::Options;
use crate::compile::{self, Batch, Function, Problem, Request, Started};
use crate::crates::host::{self, Host};
use crate::syntax::convert;
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::parse::{ParseStream, Parser};

pub fn attribute(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let kernel = match syn::parse2(item.clone())? {
        syn::Item::Fn(kernel) => kernel,
        syn::Item::Type(alias) if alias.generics.params.is_empty() => {
            return alias::attribute(options, item, alias);
        }
        other => {
            let message = "`#[kernel]` is for a function with a body\nhelp: remove it: what a kernel uses needs no mark";
            let error = syn::Error::new(Span::call_site(), message).into_compile_error();
            return Ok(quote!(#error #other));
        }
    };
    if let Some(receiver) = kernel.sig.receiver() {
        let message = "a kernel cannot be a method\nhelp: make it a free function, and pass it the fields";
        let error = syn::Error::new_spanned(receiver, message).into_compile_error();
        return Ok(quote!(#error #[allow(dead_code)] #kernel));
    }
    let parsed =
        wrapper::check(&kernel.sig).and_then(|()| Options::parse(options.clone(), &kernel.sig.generics));
    let parsed = match parsed {
        Ok(parsed) => parsed,
        Err(error) => {
            let (error, body, instances) =
                (error.into_compile_error(), refusal::body(&kernel), instances::any(&kernel.sig));
            let wrapper = wrapper::wrapper(&kernel, false);
            return Ok(quote!(#error #wrapper const _: () = { #body #instances };));
        }
    };
    let wrapper = wrapper::wrapper(&kernel, parsed.open);
    let instances = parsed.instances.iter().map(|args| instances::listed(&kernel.sig, args));
    let instances = instances.chain(parsed.open.then(|| instances::open(&kernel.sig)));
    let start = || compile::start(sent(&item, &kernel.sig, &parsed), &request(&kernel.sig, &parsed));
    let rest = match host::host() {
        Host::Rustdoc => refusal::body(&kernel),
        _ if parsed.instances.is_empty() => refusal::witness(&kernel, &parsed.uses()),
        Host::Editor => {
            let problems = start().batch.and_then(Batch::wait).err().unwrap_or_default();
            let errors =
                refusal::report(&problems, sent(&item, &kernel.sig, &parsed), kernel.sig.ident.span(), None);
            [refusal::body(&kernel), errors].into_iter().collect()
        }
        Host::Rustc => {
            let Started { claims, batch } = start();
            let rest = match batch {
                Ok(batch) => later(batch.park(), &options, &item),
                Err(problems) => refused(&problems, &item, &kernel, &parsed),
            };
            [
                refusal::witness(&kernel, &parsed.uses()),
                claims::checks(&claims, &kernel.sig.ident),
                claims::layouts(&claims, &kernel.sig, &parsed.instances),
                rest,
            ]
            .into_iter()
            .collect()
        }
    };
    Ok(quote!(#wrapper const _: () = { #(#instances)* #rest };))
}

/// What the front end gets: the kernel, and its options as items.
fn sent(item: &TokenStream, sig: &syn::Signature, options: &Options) -> TokenStream {
    [item.clone(), options.items(sig)].into_iter().collect()
}

/// Comes back to [`finish`] as late as can be, so that a crate's kernels overlap: rustc resolves a new import only
/// when it has nothing else to expand.
pub(super) fn later(ticket: u64, options: &TokenStream, item: &TokenStream) -> TokenStream {
    let runtime = host::runtime();
    quote!({ use #runtime::__private::finish as __later; { __later! { #ticket (#options) #item } } })
}

/// Collects what the back end made of a kernel.
pub fn finish(input: TokenStream) -> syn::Result<TokenStream> {
    let parts = |input: ParseStream| {
        let ticket: u64 = input.parse::<syn::LitInt>()?.base10_parse()?;
        Ok((ticket, input.parse::<proc_macro2::Group>()?.stream(), input.parse::<TokenStream>()?))
    };
    let (ticket, options, item) = parts.parse2(input)?;
    let batch = Batch::claim(ticket).expect("the attribute parked it");
    if let Ok(alias) = syn::parse2(item.clone()) {
        return alias::finish(&item, &alias, batch.wait());
    }
    // Its body is not needed, and takes long to parse.
    let mut head: Vec<_> = item.clone().into_iter().collect();
    head.pop();
    let kernel: syn::ItemFn = syn::parse2(quote!(#(#head)* {}))?;
    let options = Options::parse(options, &kernel.sig.generics)?;
    match batch.wait() {
        Ok(compiled) => {
            let instances = embed::instances(&kernel.sig.ident, &options.instances, &compiled)?;
            Ok([instances, instances::bounds_checks(&kernel.sig, &options.instances)].into_iter().collect())
        }
        Err(problems) => Ok(refused(&problems, &item, &kernel, &options)),
    }
}

fn refused(problems: &[Problem], item: &TokenStream, kernel: &syn::ItemFn, options: &Options) -> TokenStream {
    let verdict = refusal::is_in_error(kernel, &options.instances);
    let mut output =
        refusal::report(problems, sent(item, &kernel.sig, options), kernel.sig.ident.span(), verdict);
    let failure = refusal::last_resort(problems);
    output.extend(options.instances.iter().map(|args| embed::instance(&kernel.sig.ident, args, &failure)));
    output
}

fn request(sig: &syn::Signature, options: &Options) -> Request {
    let line = Span::call_site().start().line as u32;
    Request { name: convert::name(&sig.ident), line, function: Some(Function::new(sig, options)) }
}
