//! The options in `#[kernel(...)]`.

use super::instance_items;
use kernel_ir::target::Target;
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Token};

const MAX_INSTANCES: usize = 1024;

#[derive(Default)]
pub struct Options {
    pub fma: bool,
    pub fast_math: bool,
    pub min_sm: Option<u32>,
    /// Other items may add instances.
    pub open: bool,
    block: Option<syn::Expr>,
    max_threads: Option<syn::Expr>,
    min_blocks: Option<syn::Expr>,
    cluster: Option<syn::Expr>,
    /// The generic arguments of each instance. A kernel that is not generic has one, with none.
    pub instances: Vec<Vec<TokenStream>>,
}

/// The name of a type or const parameter.
pub fn param_name(param: &syn::GenericParam) -> Option<&Ident> {
    match param {
        syn::GenericParam::Type(param) => Some(&param.ident),
        syn::GenericParam::Const(param) => Some(&param.ident),
        syn::GenericParam::Lifetime(_) => None,
    }
}

impl Options {
    pub fn parse(tokens: TokenStream, generics: &syn::Generics) -> syn::Result<Options> {
        let (mut options, mut seen, mut lists) = (Options::default(), Vec::new(), Vec::new());
        let param = |name: &Ident| generics.params.iter().find(|param| param_name(param) == Some(name));
        let each = |input: ParseStream| {
            while !input.is_empty() {
                let is_tuple = input.peek(syn::token::Paren);
                let names: Vec<Ident> = if is_tuple {
                    let inner;
                    syn::parenthesized!(inner in input);
                    Punctuated::<Ident, Token![,]>::parse_separated_nonempty(&inner)?.into_iter().collect()
                } else {
                    vec![input.parse()?]
                };
                for name in &names {
                    if seen.contains(name) {
                        return Err(Error::new(
                            name.span(),
                            format!("`{name}` is given twice\nhelp: remove one"),
                        ));
                    }
                    seen.push(name.clone());
                }
                match names.iter().find(|name| param(name).is_none()) {
                    Some(name) if is_tuple => return Err(unknown(name)),
                    Some(name) => options.option(name, input)?,
                    None => {
                        let params: Vec<_> = names.iter().filter_map(param).collect();
                        lists.push(List { entries: list(input, &params, is_tuple)?, names });
                    }
                }
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        each.parse2(tokens)?;
        options.check_bounds()?;
        let names: Vec<&Ident> = generics.params.iter().filter_map(param_name).collect();
        if !(options.open && lists.is_empty() && !names.is_empty()) {
            options.instances = combinations(&names, &lists)?;
        }
        Ok(options)
    }

    fn option(&mut self, name: &Ident, input: ParseStream) -> syn::Result<()> {
        match name.to_string().as_str() {
            "fma" => self.fma = true,
            "open" => self.open = true,
            "fast_math" => (self.fma, self.fast_math) = (true, true),
            "min_sm" => self.min_sm = Some(compute_capability(&value(input)?)?),
            "max_threads" => self.max_threads = Some(value(input)?),
            "min_blocks" => self.min_blocks = Some(value(input)?),
            "cluster" => self.cluster = Some(shape(input, "cluster", "`2` or `[2, 2]`")?),
            "block" => self.block = Some(shape(input, "block", "`256` or `[16, 16]`")?),
            _ => return Err(unknown(name)),
        }
        Ok(())
    }

    fn check_bounds(&self) -> syn::Result<()> {
        match (&self.block, &self.max_threads, &self.min_blocks) {
            (Some(_), Some(most), _) => Err(Error::new_spanned(
                most,
                "`max_threads` is for a kernel with no fixed block\nhelp: remove it, or remove `block`",
            )),
            (None, None, Some(blocks)) => Err(Error::new_spanned(
                blocks,
                "`min_blocks` needs the size of a block\nhelp: add `block = 256` or `max_threads = 256`",
            )),
            _ => Ok(()),
        }
    }

    /// Statements that use each expression, for rustc to check it.
    pub fn uses(&self) -> TokenStream {
        let sizes = self.sizes().into_iter().flatten();
        let named = sizes.flat_map(sides).filter(|side| !matches!(side, syn::Expr::Lit(_)));
        quote!(#(#[allow(unconditional_panic, unreachable_code, clippy::all, clippy::pedantic)] let _ = || #named;)*)
    }

    fn sizes(&self) -> [&Option<syn::Expr>; 4] {
        [&self.block, &self.max_threads, &self.min_blocks, &self.cluster]
    }

    /// The options that hold types and expressions, as items for the front end to compile beside the kernel.
    pub fn items(&self, sig: &syn::Signature) -> TokenStream {
        let mut items = TokenStream::new();
        for (index, args) in self.instances.iter().enumerate() {
            items.extend(naming(index, &sig.ident, args));
            for (name, size) in instance_items(index).1.iter().zip(self.sizes()) {
                let Some(size) = size else { continue };
                items.extend(size_const(Ident::new(name, size.span()), size, sig, args));
            }
        }
        items
    }

    /// The sizes as functions with the kernel's generic parameters, for an instance that stands elsewhere.
    pub fn generic_items(&self, sig: &syn::Signature) -> TokenStream {
        let (params, _, bounds) = sig.generics.split_for_impl();
        let function = |(name, size): (&String, &Option<syn::Expr>)| {
            let (name, sides) = (Ident::new(name, size.as_ref()?.span()), three_sides(size.as_ref()?));
            Some(quote!(fn #name #params() -> (usize, usize, usize) #bounds { #sides }))
        };
        instance_items(0).1.iter().zip(self.sizes()).filter_map(function).collect()
    }
}

/// The function that names the instance of `kernel` with these `args`.
pub fn naming(index: usize, kernel: &Ident, args: &[TokenStream]) -> TokenStream {
    let name = Ident::new(&instance_items(index).0, kernel.span());
    quote!(fn #name() { #kernel::<#(#args),*>; })
}

fn unknown(name: &Ident) -> Error {
    let help = "the options are `block`, `max_threads`, `min_blocks`, `cluster`, `fma`, `fast_math`, `min_sm`, `open`, and a list for each generic parameter";
    Error::new(
        name.span(),
        format!("`{name}` is no option of `#[kernel]`, and no parameter of this one\nhelp: {help}"),
    )
}

/// The instances of some generic parameters. Each entry has an argument for each of them.
struct List {
    names: Vec<Ident>,
    entries: Vec<Vec<TokenStream>>,
}

/// An argument for each of `names`, for each way to take one entry from every list.
fn combinations(names: &[&Ident], lists: &[List]) -> syn::Result<Vec<Vec<TokenStream>>> {
    let mut instances = vec![vec![TokenStream::new(); names.len()]];
    for (position, &name) in names.iter().enumerate() {
        let Some(list) = lists.iter().find(|list| list.names.contains(name)) else {
            let help = format!(
                "list what it can be, as in `#[kernel({name} = [.., ..])]`, or leave that to its users with `#[kernel(open)]`"
            );
            return Err(Error::new(
                name.span(),
                format!("the generic parameter `{name}` has no instances\nhelp: {help}"),
            ));
        };
        if !instances[0][position].is_empty() {
            continue;
        }
        if instances.len() * list.entries.len() > MAX_INSTANCES {
            let help = "shorten the lists: every combination of them is compiled";
            return Err(Error::new(
                name.span(),
                format!("a kernel has at most {MAX_INSTANCES} instances\nhelp: {help}"),
            ));
        }
        let with = |before: &Vec<TokenStream>, entry: &Vec<TokenStream>| {
            let arg = |(name, before): (&&Ident, &TokenStream)| {
                list.names.iter().position(|own| own == *name).map_or(before, |at| &entry[at]).clone()
            };
            names.iter().zip(before).map(arg).collect()
        };
        instances = instances
            .iter()
            .flat_map(|before| list.entries.iter().map(|entry| with(before, entry)))
            .collect();
    }
    Ok(instances)
}

fn sides(size: &syn::Expr) -> Vec<&syn::Expr> {
    if let syn::Expr::Array(sides) = size { sides.elems.iter().collect() } else { vec![size] }
}

/// A tuple, in which a side that is not written is 1.
fn three_sides(size: &syn::Expr) -> TokenStream {
    let written = sides(size);
    let sides = (0..3).map(|axis| {
        written.get(axis).map_or(quote!(1), |side| quote_spanned!(side.span()=> (#side) as usize))
    });
    quote!((#(#sides),*))
}

/// A const with the three sides of `size` in the instance `args`.
fn size_const(name: Ident, size: &syn::Expr, sig: &syn::Signature, args: &[TokenStream]) -> TokenStream {
    let sides = three_sides(size);
    let params = sig.generics.params.iter().filter(|param| param_name(param).is_some()).zip(args);
    let params = params.map(|(param, arg)| match param {
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty = #arg;),
        _ => param_name(param).map(|name| quote!(type #name = #arg;)).unwrap_or_default(),
    });
    quote!(const #name: (usize, usize, usize) = { #(#params)* #sides };)
}

fn compute_capability(number: &syn::LitInt) -> syn::Result<u32> {
    let sm = number.base10_parse()?;
    match Target::plain(sm).unknown() {
        Some((message, help)) => Err(Error::new(number.span(), format!("{message}\nhelp: {help}"))),
        None => Ok(sm),
    }
}

fn value<T: Parse>(input: ParseStream) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

/// `= n`, or a list of sides.
fn shape(input: ParseStream, of: &str, examples: &str) -> syn::Result<syn::Expr> {
    match value(input)? {
        syn::Expr::Array(sides) if !(1..=3).contains(&sides.elems.len()) => Err(Error::new_spanned(
            sides,
            format!("a {of} has up to three dimensions\nhelp: write {examples}"),
        )),
        shape => Ok(shape),
    }
}

/// `= [a, b]`, or `= [(a, b), (c, d)]` for a tuple of parameters, as generic arguments.
fn list(
    input: ParseStream,
    params: &[&syn::GenericParam],
    is_tuple: bool,
) -> syn::Result<Vec<Vec<TokenStream>>> {
    input.parse::<Token![=]>()?;
    let inner;
    let brackets = syn::bracketed!(inner in input);
    let (mut entries, mut texts) = (Vec::new(), Vec::new());
    while !inner.is_empty() {
        let entry = if is_tuple {
            let tuple;
            let parentheses = syn::parenthesized!(tuple in inner);
            let args = params.iter().map(|param| argument(&tuple, param)).collect::<syn::Result<Vec<_>>>();
            args.ok().filter(|_| tuple.is_empty()).ok_or_else(|| {
                let help = "give one for each parameter, as in `(A, B) = [(f32, f64), (f64, f32)]`";
                Error::new(
                    parentheses.span.join(),
                    format!("this needs {} arguments\nhelp: {help}", params.len()),
                )
            })?
        } else {
            vec![argument(&inner, params[0])?]
        };
        if is_tuple && !inner.is_empty() {
            inner.parse::<Token![,]>()?;
        }
        let tokens = quote!(#(#entry),*);
        if texts.contains(&tokens.to_string()) {
            return Err(Error::new_spanned(tokens, "this instance is listed twice\nhelp: remove one"));
        }
        texts.push(tokens.to_string());
        entries.push(entry);
    }
    if entries.is_empty() {
        return Err(Error::new(brackets.span.join(), "this list is empty\nhelp: list at least one instance"));
    }
    Ok(entries)
}

/// One for `param`, and the comma after it.
fn argument(input: ParseStream, param: &syn::GenericParam) -> syn::Result<TokenStream> {
    let tokens = match param {
        syn::GenericParam::Const(_) => match input.parse()? {
            value @ syn::Expr::Lit(_) => quote!(#value),
            value => quote!({ #value }),
        },
        _ => input.parse::<syn::Type>()?.into_token_stream(),
    };
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(tokens)
}
