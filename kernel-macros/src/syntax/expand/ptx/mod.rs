//! Parses `ptx!`, and writes what it stands for: once for the front end, and once for rustc to check.

mod template;

pub use template::Piece;

use super::marks::{self, Expansion};
use super::walk::Expander;
use super::{builtin, malformed};
use proc_macro2::{Ident, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use serde::{Deserialize, Serialize};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Expr, Result, Token};

/// All of an invocation but its expressions.
#[derive(Default, Serialize, Deserialize)]
pub struct Spec {
    pub pieces: Vec<Piece>,
    pub roles: Vec<Role>,
    /// As in `sm_90a`.
    pub target: Option<String>,
    pub version: Option<(u32, u32)>,
    pub pure: bool,
    pub nomem: bool,
    pub readonly: bool,
}

impl Spec {
    fn literal(&self) -> Literal {
        Literal::byte_string(&postcard::to_allocvec(self).expect("a spec is plain data"))
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Role {
    In,
    Shared,
    Global,
    Const,
    Out { late: bool },
    InOut { late: bool },
}

struct Operand {
    name: Option<Ident>,
    span: Span,
    input: Option<Expr>,
    /// For an `inout` with one expression, that is the input too.
    place: Option<Expr>,
}

struct Invocation {
    spec: Spec,
    operands: Vec<Operand>,
}

fn error(span: Span, message: &str, help: &str) -> Error {
    Error::new(span, format!("{message}\nhelp: {help}"))
}

/// Whether the next argument is an operand or a list of options, and so no template.
fn ends_templates(input: ParseStream) -> bool {
    let is_call = input.peek2(Token![!]) || input.peek2(Token![::]);
    input.is_empty() || (input.peek(Ident::peek_any) && !is_call)
}

impl Expander<'_> {
    fn invocation(&mut self, input: ParseStream, site: Span) -> Result<Invocation> {
        let mut templates = Vec::new();
        while !ends_templates(input) {
            let value = builtin::expression(input)?;
            let span = value.span();
            let not_text =
                |_| error(span, "expected a template", "write a string literal, or `concat!` of some");
            templates.push((self.literal(value).map_err(not_text)?.1, span));
        }
        if templates.is_empty() {
            return Err(error(site, "`ptx!` needs a template", "start with a string literal"));
        }
        let mut this = Invocation { spec: Spec::default(), operands: Vec::new() };
        while !input.is_empty() {
            this.argument(input)?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if this.spec.pure && this.operands.iter().all(|operand| operand.place.is_none()) {
            return Err(error(site, "a `pure` `ptx!` without outputs does nothing", "remove `pure`"));
        }
        let operands: Vec<_> =
            this.operands.iter().map(|it| (it.name.as_ref().map(marks::name), it.span)).collect();
        this.spec.pieces = template::parse(&templates, &operands)?;
        Ok(this)
    }

    /// `(outputs) = __kernel::ptx(spec, (operands))`, where both tuples have a place for each operand.
    pub(super) fn ptx(&mut self, call: &syn::Macro, site: Span) -> Result<TokenStream> {
        let parsed = (|input: ParseStream| self.invocation(input, site)).parse2(call.tokens.clone());
        let Invocation { spec, operands } = parsed.map_err(|error| malformed(error.span(), error))?;
        let mark = self.marks.add(Expansion { parent: 0, definition: None, site });
        let (mut before, mut inputs, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (index, (Operand { span, input, place, .. }, role)) in
            operands.iter().zip(&spec.roles).enumerate()
        {
            let (input, place) = match (input, place) {
                (Some(input), Some(place)) => (quote!(#input), quote!(#place)),
                (Some(input), None) => (quote!(#input), quote_spanned!(*span=> _)),
                (None, _) if matches!(role, Role::Out { .. }) => {
                    (quote_spanned!(*span=> __kernel::uninit()), quote!(#place))
                }
                (None, _) => {
                    let pointer = marks::ident(mark, &format!("place{index}"), *span);
                    before.push(quote_spanned!(*span=> let #pointer = &raw mut #place;));
                    (quote_spanned!(*span=> *#pointer), quote_spanned!(*span=> *#pointer))
                }
            };
            inputs.push(input);
            places.push(place);
        }
        let mut spec = spec.literal();
        spec.set_span(site);
        Ok(quote_spanned!(site=> { #(#before)* (#(#places,)*) = __kernel::ptx(#spec, (#(#inputs,)*)); }))
    }
}

/// Statements that need `unsafe`, panic on the host, and read and write what the invocation does.
pub fn for_rustc(tokens: TokenStream, guard: &TokenStream) -> Result<TokenStream> {
    let site = Span::call_site();
    let alone = super::Alone::default();
    let mut expander = Expander::new(&alone, super::At::default());
    let Invocation { spec, operands } =
        (|input: ParseStream| expander.invocation(input, site)).parse2(tokens)?;
    let (mut reads, mut writes) = (Vec::new(), Vec::new());
    for (index, (Operand { input, place, .. }, role)) in operands.iter().zip(&spec.roles).enumerate() {
        let value = Ident::new(&format!("value{index}"), Span::mixed_site());
        reads.push(match (input, place) {
            (Some(input), Some(_)) => quote!(let #value = #guard::ptx_value(#input);),
            (Some(input), None) => quote!(#guard::ptx_value(&(#input));),
            (None, _) if matches!(role, Role::Out { .. }) => quote!(let #value = #guard::uninit();),
            (None, _) => {
                writes.push(quote!(#guard::ptx_value(&mut #place);));
                continue;
            }
        });
        writes.extend(place.iter().map(|place| quote!(#place = #value;)));
    }
    // With the spec, clippy can tell two invocations apart.
    let spec = spec.literal();
    Ok(quote!({ #guard::inline_ptx(#spec); #(#reads)* #(#writes)* }))
}

impl Invocation {
    fn argument(&mut self, input: ParseStream) -> Result<()> {
        let expected = |span| {
            let help = "after the templates come `in(reg) x`, `out(reg) x`, `inout(reg) x`, `const N`, \
                        `requires(..)` and `options(..)`";
            error(span, "expected an operand", help)
        };
        let mut name = None;
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) {
            let ident = Ident::parse_any(input)?;
            if self.operands.iter().flat_map(|it| &it.name).any(|it| marks::name(it) == marks::name(&ident)) {
                let message = format!("there are two operands named `{}`", marks::name(&ident));
                return Err(error(ident.span(), &message, "rename one"));
            }
            name = Some(ident);
            input.parse::<Token![=]>()?;
        }
        let word = Ident::parse_any(input).map_err(|error| expected(error.span()))?;
        let (span, word) = (word.span(), marks::name(&word));
        let role = match word.as_str() {
            "options" if name.is_none() => return list(input, |input| self.option(input)),
            "requires" if name.is_none() => return list(input, |input| self.floor(input)),
            "const" => Role::Const,
            "in" => class(input, Role::In)?,
            "out" | "lateout" => class(input, Role::Out { late: word == "lateout" })?,
            "inout" | "inlateout" => class(input, Role::InOut { late: word == "inlateout" })?,
            _ => return Err(expected(span)),
        };
        let first: Expr = input.parse()?;
        let (input, place) = match role {
            Role::InOut { .. } if input.parse::<Option<Token![=>]>>()?.is_some() => {
                (Some(first), Some(input.parse()?))
            }
            Role::Out { .. } | Role::InOut { .. } if matches!(first, Expr::Infer(_)) => {
                let help = "declare a scratch register in the template, as in `.reg .b32 scratch;`";
                return Err(error(span, "this operand has no type", help));
            }
            Role::Out { .. } | Role::InOut { .. } => (None, Some(first)),
            _ => (Some(first), None),
        };
        self.spec.roles.push(role);
        self.operands.push(Operand { name, span, input, place });
        Ok(())
    }

    fn option(&mut self, input: ParseStream) -> Result<()> {
        let word = Ident::parse_any(input)?;
        *match marks::name(&word).as_str() {
            "pure" => &mut self.spec.pure,
            "nomem" => &mut self.spec.nomem,
            "readonly" => &mut self.spec.readonly,
            other => {
                let message = format!("`ptx!` has no option `{other}`");
                return Err(error(word.span(), &message, "use `pure`, `nomem` or `readonly`"));
            }
        } = true;
        if self.spec.nomem && self.spec.readonly {
            return Err(error(word.span(), "`nomem` and `readonly` exclude each other", "keep one"));
        }
        Ok(())
    }

    fn floor(&mut self, input: ParseStream) -> Result<()> {
        let help = "write one target, one PTX version or both, as in `requires(sm_90a, ptx = 8.0)`";
        let wrong = |span| error(span, "expected a target or a PTX version", help);
        let word = Ident::parse_any(input).map_err(|error| wrong(error.span()))?;
        let name = marks::name(&word);
        let is_target = |rest: &str| {
            let digits = rest.strip_suffix(['a', 'f']).unwrap_or(rest);
            digits.parse::<u16>().is_ok_and(|sm| sm.to_string() == digits)
        };
        if name.strip_prefix("sm_").is_some_and(is_target) && self.spec.target.is_none() {
            self.spec.target = Some(name);
        } else if name == "ptx" && self.spec.version.is_none() && input.parse::<Token![=]>().is_ok() {
            let number: TokenTree = input.parse()?;
            let text = marks::strip(number.to_token_stream()).to_string();
            let parse = |(major, minor): (&str, &str)| Some((major.parse().ok()?, minor.parse().ok()?));
            self.spec.version =
                Some(text.split_once('.').and_then(parse).ok_or_else(|| wrong(number.span()))?);
        } else {
            return Err(wrong(word.span()));
        }
        Ok(())
    }
}

/// Items in parentheses.
fn list(input: ParseStream, mut item: impl FnMut(ParseStream) -> Result<()>) -> Result<()> {
    let items;
    syn::parenthesized!(items in input);
    while !items.is_empty() {
        item(&items)?;
        if !items.is_empty() {
            items.parse::<Token![,]>()?;
        }
    }
    Ok(())
}

/// The `(reg)` after a direction.
fn class(input: ParseStream, role: Role) -> Result<Role> {
    let (span, inside) = (input.span(), input.parse::<proc_macro2::Group>().map(|group| group.stream()));
    match (marks::strip(inside.unwrap_or_default()).to_string().as_str(), role) {
        ("reg", _) => Ok(role),
        ("shared", Role::In) => Ok(Role::Shared),
        ("global", Role::In) => Ok(Role::Global),
        _ => {
            let help = "the operand's type picks the register; an input may also be `(shared)` or `(global)`";
            Err(error(span, "expected `(reg)`", help))
        }
    }
}
