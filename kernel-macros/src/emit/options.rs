//! The options in `#[kernel(...)]`.

use crate::compile::instance_items;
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
        let each = |input: ParseStream| {
            while !input.is_empty() {
                let name: Ident = input.parse()?;
                if seen.contains(&name) {
                    return Err(Error::new(
                        name.span(),
                        format!("`{name}` is given twice\nhelp: remove one"),
                    ));
                }
                match generics.params.iter().find(|param| param_name(param) == Some(&name)) {
                    Some(param) => lists.push((name.clone(), list(input, param)?)),
                    None => options.option(&name, input)?,
                }
                seen.push(name);
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        each.parse2(tokens)?;
        options.check_bounds()?;

        options.instances = vec![Vec::new()];
        for name in generics.params.iter().filter_map(param_name) {
            let Some((_, list)) = lists.iter().find(|entry| entry.0 == *name) else {
                let help = format!(
                    "list what it can be, as in `#[kernel({name} = [.., ..])]`: each instance is compiled now"
                );
                return Err(Error::new(
                    name.span(),
                    format!("the generic parameter `{name}` has no instances\nhelp: {help}"),
                ));
            };
            if options.instances.len() * list.len() > MAX_INSTANCES {
                let help = "shorten the lists: every combination of them is compiled";
                return Err(Error::new(
                    name.span(),
                    format!("a kernel has at most {MAX_INSTANCES} instances\nhelp: {help}"),
                ));
            }
            let extend = |before: &Vec<TokenStream>| {
                list.iter().map(|arg| [&before[..], std::slice::from_ref(arg)].concat()).collect::<Vec<_>>()
            };
            options.instances = options.instances.iter().flat_map(extend).collect();
        }
        Ok(options)
    }

    fn option(&mut self, name: &Ident, input: ParseStream) -> syn::Result<()> {
        match name.to_string().as_str() {
            "fma" => self.fma = true,
            "fast_math" => (self.fma, self.fast_math) = (true, true),
            "min_sm" => self.min_sm = Some(compute_capability(&value(input)?)?),
            "max_threads" => self.max_threads = Some(value(input)?),
            "min_blocks" => self.min_blocks = Some(value(input)?),
            "cluster" => self.cluster = Some(shape(input, "cluster", "`2` or `[2, 2]`")?),
            "block" => self.block = Some(shape(input, "block", "`256` or `[16, 16]`")?),
            _ => {
                let help = "the options are `block`, `max_threads`, `min_blocks`, `cluster`, `fma`, `fast_math`, `min_sm`, and a list for each generic parameter";
                return Err(Error::new(
                    name.span(),
                    format!(
                        "`{name}` is no option of `#[kernel]`, and no parameter of this one\nhelp: {help}"
                    ),
                ));
            }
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
        let sizes = [&self.block, &self.max_threads, &self.min_blocks, &self.cluster].into_iter().flatten();
        let named = sizes.flat_map(sides).filter(|side| !matches!(side, syn::Expr::Lit(_)));
        quote!(#(#[allow(unconditional_panic, unreachable_code, clippy::all, clippy::pedantic)] let _ = || #named;)*)
    }

    /// The options that hold types and expressions, as items for the front end to compile beside the kernel.
    pub fn items(&self, sig: &syn::Signature) -> TokenStream {
        let (kernel, mut items) = (&sig.ident, TokenStream::new());
        for (index, args) in self.instances.iter().enumerate() {
            let (naming, names) = instance_items(index);
            let naming = Ident::new(&naming, kernel.span());
            items.extend(quote!(fn #naming() { #kernel::<#(#args),*>; }));
            for (name, size) in
                names.iter().zip([&self.block, &self.max_threads, &self.min_blocks, &self.cluster])
            {
                let Some(size) = size else { continue };
                items.extend(size_const(Ident::new(name, size.span()), size, sig, args));
            }
        }
        items
    }
}

fn sides(size: &syn::Expr) -> Vec<&syn::Expr> {
    if let syn::Expr::Array(sides) = size { sides.elems.iter().collect() } else { vec![size] }
}

/// A const with the three sides of `size` in the instance `args`. A side that is not written is 1.
fn size_const(name: Ident, size: &syn::Expr, sig: &syn::Signature, args: &[TokenStream]) -> TokenStream {
    let written = sides(size);
    let sides = (0..3).map(|axis| {
        written.get(axis).map_or(quote!(1), |side| quote_spanned!(side.span()=> (#side) as usize))
    });
    let params = sig.generics.params.iter().filter(|param| param_name(param).is_some()).zip(args);
    let params = params.map(|(param, arg)| match param {
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty = #arg;),
        _ => param_name(param).map(|name| quote!(type #name = #arg;)).unwrap_or_default(),
    });
    quote!(const #name: (usize, usize, usize) = { #(#params)* (#(#sides),*) };)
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

/// `= [a, b]`, as generic arguments.
fn list(input: ParseStream, param: &syn::GenericParam) -> syn::Result<Vec<TokenStream>> {
    input.parse::<Token![=]>()?;
    let entries;
    let brackets = syn::bracketed!(entries in input);
    let args: Vec<TokenStream> = if let syn::GenericParam::Const(_) = param {
        let braced = |value| if let syn::Expr::Lit(_) = value { quote!(#value) } else { quote!({ #value }) };
        Punctuated::<syn::Expr, Token![,]>::parse_terminated(&entries)?.into_iter().map(braced).collect()
    } else {
        Punctuated::<syn::Type, Token![,]>::parse_terminated(&entries)?
            .iter()
            .map(ToTokens::to_token_stream)
            .collect()
    };
    let texts: Vec<String> = args.iter().map(ToString::to_string).collect();
    match (0..texts.len()).find(|&index| texts[..index].contains(&texts[index])) {
        Some(index) => {
            Err(Error::new_spanned(&args[index], "this instance is listed twice\nhelp: remove one"))
        }
        None if args.is_empty() => {
            Err(Error::new(brackets.span.join(), "this list is empty\nhelp: list at least one instance"))
        }
        None => Ok(args),
    }
}
