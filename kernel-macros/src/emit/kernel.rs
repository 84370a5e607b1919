//! The expansion of `#[kernel]`.

use super::options::Options;
use super::{copy, embed, guards, instances, refusal, wrapper};
use crate::compile::{self, Batch, Level, Outcome, Problem, Request};
use crate::gather::{Job, Stage, Started, needs, probe, surroundings};
use crate::source::Source;
use crate::syntax::convert;
use proc_macro2::{Span, TokenStream};
use quote::quote;

pub fn attribute(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let kernel = match syn::parse2(item.clone())? {
        syn::Item::Fn(kernel) => kernel,
        other => {
            let message =
                "`#[kernel]` is for a function with a body\nhelp: mark what kernels use `#[device]`";
            let error = syn::Error::new(Span::call_site(), message).into_compile_error();
            return Ok(quote!(#error #other));
        }
    };
    if let Some(receiver) = kernel.sig.receiver() {
        let message = "a kernel cannot be a method\nhelp: make it a free function, and pass it the fields";
        let error = syn::Error::new_spanned(receiver, message).into_compile_error();
        return Ok(quote!(#error #[allow(dead_code)] #kernel));
    }
    let wrapper = wrapper::wrapper(&kernel);
    let sound =
        wrapper::check(&kernel.sig).and_then(|()| Options::parse(options.clone(), &kernel.sig.generics));
    let instances: TokenStream = match sound {
        Ok(options) => options.instances.iter().map(|args| instances::listed(&kernel.sig, args)).collect(),
        Err(error) => {
            let (error, body, instances) =
                (error.into_compile_error(), refusal::body(&kernel), instances::any(&kernel.sig));
            return Ok(quote!(#error #wrapper const _: () = { #body #instances };));
        }
    };
    // The body stands outside the probes, whose names would show in rustc's errors about it.
    let body = if surroundings::in_editor() { refusal::body(&kernel) } else { refusal::witness(&kernel) };
    let rest = advance(Job::new(Stage::Kernel, options, item), kernel, true)?;
    Ok(quote!(#wrapper const _: () = { #body #instances #rest };))
}

pub fn step(mut job: Job) -> syn::Result<TokenStream> {
    let mut may_overlap = true;
    if let Some(started) = job.started.take()
        && let batch = Batch::claim(started.ticket)
        && !job.has_units_after(started.answers)
    {
        if let Some(Ok(compiled)) = batch.map(Batch::wait) {
            let instances = embed::instances(&started.name, &started.instances, &compiled)?;
            return Ok(instances.into_iter().chain(started.checks).collect());
        }
        // An error needs the syntax tree for its span, so it is found again with that at hand.
        may_overlap = false;
    }
    let kernel = syn::parse2(job.item.clone())?;
    advance(job, kernel, may_overlap)
}

/// Asks the next question, or compiles. If `may_overlap`, the back end's result is left for a later step.
fn advance(mut job: Job, kernel: syn::ItemFn, may_overlap: bool) -> syn::Result<TokenStream> {
    if let Some(question) = job.ask_cfg() {
        return Ok(question);
    }
    let options = Options::parse(job.options.clone(), &kernel.sig.generics)?;
    let (sig, mut items) = (kernel.sig.clone(), options.items(&kernel.sig)?);
    items.insert(0, syn::Item::Fn(kernel));
    let mut source = Source::new(&job, &mut items)?;
    let needs = compile::run(&source, |program, input| needs::needs(program, input.mentions))?;
    let (round, editor) = (probe::next_round(&mut job, needs.iter()), surroundings::in_editor());
    let probe = (!round.is_empty()).then(|| probe::Probe::new(&source, &round, &job));
    // Built-in names are seldom shadowed, so a kernel that has only those is compiled before they are confirmed.
    let is_likely =
        |need: &needs::Need| need.otherwise.is_some() && !matches!(need.role, needs::Role::Glob { .. });
    if let Some(probe) = &probe
        && (editor || !round.iter().copied().all(is_likely))
    {
        return Ok(probe.ask(&job));
    }

    let is_sound = source.errors.is_empty() && source.malformed.is_none() && !source.own.unit.poisoned;
    let mut outcome = build(&mut source, &sig, &options, is_sound)?;
    let batch = Batch::start(std::mem::take(&mut outcome.lowered), !editor)?;
    let instances: Vec<_> = options.instances.iter().map(|args| quote!(#(#args),*)).collect();
    let mut batch = Some(batch).filter(|_| is_sound && outcome.problems.is_empty());
    if let Some(batch) = batch.take_if(|_| may_overlap && !editor) {
        let names = guards::names(&source, &outcome.facts, &job.item);
        let body = body_checks(&copy::Marks::new(&source, &outcome.facts), &mut items, &options);
        let (ticket, answers, checks) = (batch.park(), job.answer_count(), quote!(#names #body));
        job.started = Some(Started { ticket, answers, name: sig.ident, instances, checks });
        return Ok(probe.map_or_else(|| probe::later(&job), |probe| probe.ask(&job)));
    }
    if let Some(probe) = probe {
        return Ok(probe.ask(&job));
    }
    let compiled = match batch.map(Batch::wait) {
        Some(Err(problems)) => {
            outcome.problems = compile::run(&source, |program, _| compile::distinct(program, problems))?;
            None
        }
        finished => finished.and_then(Result::ok),
    };

    let mut output = source.report(&outcome.problems, if editor { Level::Name } else { Level::Certain });
    if editor {
        return Ok(output);
    }
    output.extend(guards::names(&source, &outcome.facts, &job.item));
    if let Some(compiled) = compiled {
        output.extend(embed::instances(&sig.ident, &instances, &compiled)?);
        output.extend(body_checks(&copy::Marks::new(&source, &outcome.facts), &mut items, &options));
    } else {
        let original = syn::parse2(job.item.clone())?;
        output.extend(refusal::doubts(&source, &outcome.problems, &original, &options.instances));
        let failure = refusal::last_resort(&source, &outcome.problems);
        output.extend(instances.iter().map(|args| embed::instance(&sig.ident, args, &failure)));
    }
    Ok(output)
}

fn body_checks(marks: &copy::Marks, items: &mut [syn::Item], options: &Options) -> TokenStream {
    let syn::Item::Fn(expanded) = &mut items[0] else { return TokenStream::new() };
    [instances::plain_checks(&expanded.sig, options), marks.checked_copy(expanded)].into_iter().collect()
}

fn build(
    source: &mut Source,
    sig: &syn::Signature,
    options: &Options,
    is_sound: bool,
) -> syn::Result<Outcome> {
    if !is_sound {
        let mut outcome = compile::run(source, compile::check)?;
        outcome.problems.retain(|problem| problem.level <= Level::Name);
        return Ok(outcome);
    }
    let name = convert::name(&sig.ident);
    let instance = |args: &Vec<TokenStream>| {
        let text = |arg: &TokenStream| arg.to_string().trim_matches(['{', ' ', '}']).to_owned();
        if args.is_empty() {
            name.clone()
        } else {
            format!("{name}::<{}>", args.iter().map(text).collect::<Vec<_>>().join(", "))
        }
    };
    let written = |input: &syn::PatType| {
        if let syn::Pat::Ident(binding) = &*input.pat { convert::name(&binding.ident) } else { "_".into() }
    };
    let request = Request {
        params: wrapper::inputs(sig).map(written).collect(),
        instances: options.instances.iter().map(instance).collect(),
        options: kernel_ir::ir::Options {
            fma: options.fma,
            fast_math: options.fast_math,
            ..Default::default()
        },
        min_sm: options.min_sm,
        name: name.clone(),
    };
    let outcome = compile::either_float(source, |program, input| compile::kernel(program, input, &request));
    Ok(outcome.map_or_else(
        |error| Outcome { problems: vec![Problem::internal(&error)], ..Outcome::default() },
        Outcome::without_doubtful_floats,
    ))
}
