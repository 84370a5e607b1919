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

/// The macros, derives among them, that need no import.
pub const STANDARD_MACROS: &str = "assert assert_eq assert_ne cfg cfg_select column compile_error concat dbg \
    debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format format_args include include_bytes \
    include_str is_x86_feature_detected line matches module_path option_env panic print println stringify \
    thread_local todo try unimplemented unreachable vec write writeln __kernel_statement \
    Clone Copy Debug Default Eq Hash Ord PartialEq PartialOrd";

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
        let runtime = |needs: &str, values: &[TokenStream]| {
            let (start, name) = (call.path.segments[0].ident.span(), format!("{name}!"));
            let start = call.path.leading_colon.map_or(start, |colon| colon.spans[0]);
            let arguments = quote_spanned!(call.delimiter.span().join()=> (#name, #needs #(, &(#values))*));
            quote_spanned!(start=> __kernel::runtime #arguments)
        };
        let position = |number: u32| {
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
            "line" => position(self.around.position(site).line),
            "column" => position(self.around.position(site).column),
            "file" => string(&self.around.position(site).file, site),
            "module_path" => string(&self.around.module_path(self.at), site),
            "env" | "option_env" => {
                let value = self.around.variable(&self.first_literal(call, site)?);
                match (name, value.map(|value| string(&value, site))) {
                    ("env", value) => value.ok_or_else(|| malformed(site, "the variable is not set"))?,
                    (_, Some(value)) => quote_spanned!(site=> ::core::option::Option::Some(#value)),
                    (_, None) => quote_spanned!(site=> ::core::option::Option::None::<&str>),
                }
            }
            "include" => {
                let path = self.first_literal(call, site)?;
                self.around.include(site, &path).map_err(|error| malformed(site, error))?
            }
            "include_bytes" | "include_str" => {
                let path = self.first_literal(call, site)?;
                let bytes = self.around.bytes(site, &path).map_err(|error| malformed(site, error))?;
                match name {
                    "include_str" => string(&String::from_utf8_lossy(&bytes), site),
                    _ => syn::LitByteStr::new(&bytes, site).into_token_stream(),
                }
            }
            "cfg_select" => self.select(call.tokens.clone()),
            // libm's square root is this one instruction, unless its feature `arch` is off.
            "asm" => {
                let text = marks::strip(call.tokens.clone()).to_string().replace(' ', "");
                let is_root = |width| {
                    text.starts_with(&format!("\"sqrts{width}{{x}},{{x}}\",x=inout(xmm_reg)x,options"))
                };
                let mut names =
                    call.tokens.clone().into_iter().filter(|tree| matches!(tree, TokenTree::Ident(_)));
                match names.nth(2) {
                    Some(place) if is_root('s') || is_root('d') => {
                        quote_spanned!(site=> #place = #place.sqrt())
                    }
                    _ => return Ok(None),
                }
            }
            "paste" => super::paste::paste(call.tokens.clone())
                .ok_or_else(|| malformed(site, "a name cannot be pasted"))?,
            "try" => {
                let value = parse(call, expression)?;
                quote_spanned!(site=> (#value)?)
            }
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
            "vec" => runtime("heap", &[]),
            "format" | "print" | "println" | "eprint" | "eprintln" => {
                let mut message = Message::new("");
                self.format(&mut message, "", parse(call, arguments)?)?;
                runtime(if name == "format" { "text" } else { "line" }, &message.values)
            }
            "dbg" | "write" | "writeln" | "format_args" => runtime("output", &[]),
            "thread_local" => {
                let trees = tokens::trees(call.tokens.clone());
                let is_static = |tree: &TokenTree| matches!(tree, TokenTree::Ident(word) if word == "static");
                let names = trees.windows(2).filter(|pair| is_static(&pair[0])).map(|pair| &pair[1]);
                quote_spanned!(site=> #(#[thread_local] pub(crate) static #names: () = ();)*)
            }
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

    pub fn first_literal(&mut self, call: &Macro, site: Span) -> syn::Result<String> {
        let first = parse(call, arguments)?.into_iter().next();
        Ok(self.literal(first.ok_or_else(|| malformed(site, "expected a literal"))?.value)?.1)
    }

    /// The first of the arms `predicate => { tokens }` or `predicate => expression,` that applies.
    fn select(&mut self, arms: TokenStream) -> TokenStream {
        let arms = tokens::trees(arms);
        let mut rest = &arms[..];
        while let Some(arrow) = (0..rest.len()).find(|&at| tokens::operator(&rest[at..]) == "=>") {
            let predicate: TokenStream = rest[..arrow].iter().cloned().collect();
            rest = &rest[arrow + 2..];
            let comma = rest.iter().position(|tree| tokens::is_punct(Some(tree), ',')).unwrap_or(rest.len());
            let (len, value) = match rest.first() {
                Some(TokenTree::Group(block)) if block.delimiter() == Delimiter::Brace => (1, block.stream()),
                _ => (comma, rest[..comma].iter().cloned().collect()),
            };
            if predicate.to_string() == "_" || self.holds(predicate) {
                return value;
            }
            rest = &rest[len + usize::from(tokens::is_punct(rest.get(len), ','))..];
        }
        TokenStream::new()
    }

    /// Before edition 2021, a panic's only argument is its message and no format string.
    fn panic_message(
        &mut self,
        message: &mut Message,
        joint: &str,
        mut arguments: Vec<Argument>,
        site: Span,
    ) -> syn::Result<()> {
        if let [only] = &mut arguments[..]
            && self.around.edition(site) < 2021
        {
            let template = tokens::group(Delimiter::None, site, string("{}", site));
            match self.literal(only.value.clone()) {
                Ok((_, text)) => {
                    message.pieces.push(Piece::Text(format!("{joint}{text}")));
                    return Ok(());
                }
                Err(_) => arguments.insert(0, Argument { name: None, value: template }),
            }
        }
        self.format(message, joint, arguments)
    }

    fn panic(&mut self, call: &Macro, joint: &str, text: &str, site: Span) -> syn::Result<TokenStream> {
        let arguments = parse(call, arguments)?;
        let mut message = Message::new(if joint.is_empty() && !arguments.is_empty() { "" } else { text });
        self.panic_message(&mut message, joint, arguments, site)?;
        Ok(message.fault(site))
    }

    fn assert(&mut self, call: &Macro, site: Span) -> syn::Result<TokenStream> {
        let (condition, rest) = parse(call, |input| Ok((expression(input)?, arguments(input)?)))?;
        let mut message = Message::new("");
        if rest.is_empty() {
            message = Message::new(&format!("assertion failed: {}", tokens::print(condition.clone().into())));
        }
        self.panic_message(&mut message, "", rest, site)?;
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
