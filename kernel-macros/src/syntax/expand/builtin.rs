//! What the standard library's macros stand for.

use super::format::{self, Piece};
use super::marks::{self, Expansion, Mark};
use super::walk::Expander;
use super::{cfg, fragment, malformed, matcher, tokens};
use proc_macro2::{Delimiter, Literal, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::visit_mut::VisitMut;
use syn::{Expr, Ident, Lit, Macro, Token};

/// The macro's name, if its path is one that the standard library's would have.
pub fn standard_name(path: &[String]) -> Option<&str> {
    let (name, prefix) = path.split_last()?;
    let prefix: Vec<&str> = prefix.iter().map(String::as_str).collect();
    let is_standard = matches!(
        prefix[..],
        [] | ["core" | "std" | "alloc" | "ptr" | "mem"] | ["core" | "std", "ptr" | "mem"]
    );
    // A crate can rename `kernel-runtime`, or pass its macros on.
    (is_standard || name == "kprintln").then_some(name)
}

struct Argument {
    name: Option<String>,
    /// In an invisible group.
    value: TokenTree,
}

pub fn expression(input: ParseStream) -> syn::Result<TokenTree> {
    let start = input.cursor();
    let parsed: Expr = input.parse()?;
    let value = tokens::between(start, input.cursor()).unwrap_or_else(|| parsed.into_token_stream());
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(tokens::group(Delimiter::None, start.span(), value))
}

fn parse<T>(call: &Macro, parser: impl FnOnce(ParseStream) -> syn::Result<T>) -> syn::Result<T> {
    parser.parse2(call.tokens.clone()).map_err(|error| malformed(error.span(), error))
}

fn arguments(input: ParseStream) -> syn::Result<Vec<Argument>> {
    let mut arguments = Vec::new();
    while !input.is_empty() {
        let mut name = None;
        if input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]) {
            name = Some(marks::name(&Ident::parse_any(input)?).trim_start_matches("r#").to_owned());
            input.parse::<Token![=]>()?;
        }
        arguments.push(Argument { name, value: expression(input)? });
    }
    Ok(arguments)
}

/// The message of a panic or a printed line, as it is put together.
struct Message {
    pieces: Vec<Piece>,
    values: Vec<TokenStream>,
}

impl Message {
    fn new(text: &str) -> Self {
        Self { pieces: vec![Piece::Text(text.to_owned())], values: Vec::new() }
    }

    fn fault(&self, site: Span) -> TokenStream {
        self.call("fault", site)
    }

    fn call(&self, function: &str, site: Span) -> TokenStream {
        let function = Ident::new(function, site);
        let (template, values) = (string(&format::join(&self.pieces), site), &self.values);
        quote_spanned!(site=> __kernel::#function(#template #(, &(#values))*))
    }
}

fn string(text: &str, span: Span) -> TokenStream {
    let mut literal = Literal::string(text);
    literal.set_span(span);
    literal.into_token_stream()
}

impl Expander<'_> {
    /// `None` if `name` is not built in. `site` is the outermost invocation.
    pub fn builtin(&mut self, name: &str, call: &Macro, site: Span) -> syn::Result<Option<TokenStream>> {
        let runtime = |needs: &str| {
            let (start, name) = (call.path.segments[0].ident.span(), format!("{name}!"));
            let start = call.path.leading_colon.map_or(start, |colon| colon.spans[0]);
            let arguments = quote_spanned!(call.delimiter.span().join()=> (#name, #needs));
            quote_spanned!(start=> __kernel::runtime #arguments)
        };
        let position = |number: usize| {
            let number = syn::LitInt::new(&format!("{number}u32"), site);
            quote!(#number)
        };
        Ok(Some(match name {
            "panic" => self.panic(call, "", "explicit panic", site)?,
            "unreachable" => self.panic(call, ": ", "internal error: entered unreachable code", site)?,
            "todo" => self.panic(call, ": ", "not yet implemented", site)?,
            "unimplemented" => self.panic(call, ": ", "not implemented", site)?,
            "assert" => self.assert(call, site)?,
            "assert_eq" => self.assert_comparison(call, "==", site)?,
            "assert_ne" => self.assert_comparison(call, "!=", site)?,
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let enabled = syn::LitBool::new(self.holds(quote!(debug_assertions)), site);
                let check = self.builtin(&name["debug_".len()..], call, site)?;
                quote_spanned!(site=> if #enabled { #check })
            }
            "kprintln" => {
                let mut message = Message::new("");
                self.format(&mut message, "", parse(call, arguments)?)?;
                message.call("print", site)
            }
            "matches" => {
                let (value, rest) = parse(call, |input| Ok((expression(input)?, input.parse()?)))?;
                let mut pattern = tokens::trees(rest);
                pattern.pop_if(|last| tokens::is_punct(Some(last), ','));
                quote_spanned!(site=> match #value { #(#pattern)* => true, _ => false })
            }
            "cfg" => {
                let predicate = cfg::arguments(call.tokens.clone()).pop();
                let predicate = predicate.ok_or_else(|| malformed(site, "expected a predicate"))?;
                syn::LitBool::new(self.holds(predicate), site).into_token_stream()
            }
            "concat" => {
                let mut text = String::new();
                for argument in parse(call, arguments)? {
                    text += &self.literal(argument.value)?.1;
                }
                string(&text, site)
            }
            "stringify" => string(&tokens::print(call.tokens.clone()), site),
            "line" => position(site.start().line),
            "column" => position(site.start().column + 1),
            "file" => string(&site.file(), site),
            "addr_of" | "addr_of_mut" => {
                let place = parse(call, expression)?;
                let mutability = Ident::new(if name == "addr_of" { "const" } else { "mut" }, site);
                quote_spanned!(site=> &raw #mutability #place)
            }
            "offset_of" => {
                let (ty, fields) = parse(call, |input| {
                    Ok((input.parse::<syn::Type>()?, input.parse::<Token![,]>().and_then(|_| input.parse())?))
                })?;
                let mut fields = tokens::trees(fields);
                fields.pop_if(|last| tokens::is_punct(Some(last), ','));
                let fields: TokenStream = fields.into_iter().collect();
                let written = marks::strip(fields.clone()).to_string();
                // `transmute` is refused for a type that is not laid out as rustc's.
                let uninit = quote_spanned!(site=> ::core::mem::MaybeUninit::<#ty>);
                quote_spanned!(site=> __kernel::offset_of::<#ty>(#written, const {
                    let __whole = ::core::mem::transmute::<#uninit, #uninit>(#uninit::uninit());
                    (&raw const (*__whole.as_ptr()).#fields).cast::<u8>().byte_offset_from(__whole.as_ptr()) as usize
                }))
            }
            "vec" | "format" => runtime("heap"),
            "print" | "println" | "eprint" | "eprintln" | "dbg" | "write" | "writeln" => runtime("print"),
            "thread_local" => runtime("thread"),
            "compile_error" => return Err(malformed(site, &call.tokens)),
            fragment::STATEMENT => {
                let statement = &call.tokens;
                let is_let = matcher::inspect(statement.clone(), |input| {
                    input.call(syn::Attribute::parse_outer).is_ok() && input.peek(Token![let])
                });
                let end = is_let.then(|| Token![;](site));
                quote!(#statement #end)
            }
            _ => return Ok(None),
        }))
    }

    fn panic(&mut self, call: &Macro, joint: &str, text: &str, site: Span) -> syn::Result<TokenStream> {
        let arguments = parse(call, arguments)?;
        let mut message = Message::new(if joint.is_empty() && !arguments.is_empty() { "" } else { text });
        self.format(&mut message, joint, arguments)?;
        Ok(message.fault(site))
    }

    fn assert(&mut self, call: &Macro, site: Span) -> syn::Result<TokenStream> {
        let (condition, rest) = parse(call, |input| Ok((expression(input)?, arguments(input)?)))?;
        let mut message = Message::new("");
        if rest.is_empty() {
            message = Message::new(&format!("assertion failed: {}", tokens::print(condition.clone().into())));
        }
        self.format(&mut message, "", rest)?;
        let fault = message.fault(site);
        Ok(quote_spanned!(site=> if !#condition { #fault }))
    }

    fn assert_comparison(&mut self, call: &Macro, operator: &str, site: Span) -> syn::Result<TokenStream> {
        let (a, b, rest) =
            parse(call, |input| Ok((expression(input)?, expression(input)?, arguments(input)?)))?;
        let mark = self.marks.add(Expansion { parent: 0, definition: None, site });
        let (left, right) = (marks::ident(mark, "left", site), marks::ident(mark, "right", site));
        let mut message = Message::new(&format!("assertion `left {operator} right` failed"));
        message.values = vec![quote_spanned!(site=> *#left), quote_spanned!(site=> *#right)];
        self.format(&mut message, ": ", rest)?;
        message.pieces.extend(format::pieces("\n  left: {0:?}\n right: {1:?}"));
        let fault = message.fault(site);
        let fails = match operator {
            "==" => quote_spanned!(site=> !(*#left == *#right)),
            _ => quote_spanned!(site=> *#left == *#right),
        };
        Ok(quote_spanned!(site=> match (&#a, &#b) { (#left, #right) => if #fails { #fault } }))
    }

    /// Appends `joint` and a format string with its arguments, if there is one.
    fn format(&mut self, message: &mut Message, joint: &str, arguments: Vec<Argument>) -> syn::Result<()> {
        let mut arguments = arguments.into_iter();
        let Some(template) = arguments.next() else { return Ok(()) };
        let span = template.value.span();
        let (mark, template) = self.literal(template.value)?;
        let first = message.values.len();
        let mut names = Vec::new();
        for argument in arguments {
            names.push(argument.name);
            message.values.push(argument.value.into());
        }
        let (mut next, mut counts) = (0, Vec::new());
        let pieces = format::split(&template, &mut |argument, is_count| {
            let index = if argument.is_empty() {
                next += 1;
                next - 1
            } else if let Ok(index) = argument.parse() {
                index
            } else if let Some(index) = names.iter().position(|name| name.as_deref() == Some(argument)) {
                index
            } else {
                Ident::parse_any.parse_str(argument).ok()?;
                let mark = if tokens::is_keyword(argument) { 0 } else { mark };
                names.push(Some(argument.to_owned()));
                message.values.push(marks::ident(mark, argument, span).into_token_stream());
                names.len() - 1
            };
            counts.extend((is_count && !counts.contains(&index)).then_some(index));
            (index < names.len()).then_some(first + index)
        });
        let pieces = pieces.ok_or_else(|| malformed(span, "invalid format string"))?;
        // Its use as a width may be all that gives an integer its type.
        for index in counts {
            let value = &mut message.values[first + index];
            *value = quote_spanned!(span=> *::core::convert::identity::<&usize>(&(#value)));
        }
        message.pieces.push(Piece::Text(joint.to_owned()));
        message.pieces.extend(pieces);
        Ok(())
    }

    /// The text of an expression that expands to a literal.
    pub fn literal(&mut self, value: TokenTree) -> syn::Result<(Mark, String)> {
        let (span, errors) = (value.span(), self.errors.len());
        let mut value: Expr = syn::parse2(value.into()).map_err(|error| malformed(span, error))?;
        self.visit_expr_mut(&mut value);
        if self.errors.len() > errors {
            return Err(self.errors.remove(errors));
        }
        literal_text(&value).ok_or_else(|| malformed(span, "expected a literal"))
    }
}

fn literal_text(value: &Expr) -> Option<(Mark, String)> {
    let text = match value {
        Expr::Paren(inner) => return literal_text(&inner.expr),
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. }) => {
            format!("-{}", literal_text(expr)?.1)
        }
        Expr::Lit(literal) => match &literal.lit {
            Lit::Str(text) => return Some((marks::split_literal(text.suffix()).0, text.value())),
            Lit::Char(character) => character.value().to_string(),
            Lit::Int(number) => number.base10_digits().to_owned(),
            Lit::Float(number) => number.base10_digits().to_owned(),
            Lit::Bool(value) => value.value.to_string(),
            _ => return None,
        },
        _ => return None,
    };
    Some((0, text))
}
