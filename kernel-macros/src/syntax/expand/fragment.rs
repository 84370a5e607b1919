//! Reads one fragment of a macro's input, such as an `expr`, as far as rustc does.
//!
//! rustc looks at one token to decide whether a fragment can start, and tries the next rule if it cannot. If it can,
//! and then does not parse, the program is invalid. So only the first token and the end have to agree with rustc.

use super::tokens;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::{Expr, Pat, PathArguments, Token, Type, token};

/// The macro that a `stmt` fragment is wrapped in, because syn cannot parse an invisible group as a statement.
pub const STATEMENT: &str = "__kernel_statement";

// A fragment that is passed on to another macro keeps its kind: the type `a` is not the expression `a`. Tokens
// have no room for that, so the number of invisible groups around the fragment says it.
/// A path, a statement, a visibility, or whatever rustc's own expansion has left.
const ANY: usize = 1;
const EXPRESSION: usize = 2;
const TYPE: usize = 3;
const PATTERN: usize = 4;
const BLOCK: usize = 5;
const META: usize = 6;
const ITEM: usize = 7;

/// How many invisible groups are directly around a fragment, and the innermost of them.
pub fn peel(mut tree: TokenTree) -> (usize, TokenTree) {
    let (mut count, mut innermost) = (0, tree.clone());
    while let TokenTree::Group(group) = &tree
        && group.delimiter() == Delimiter::None
    {
        (count, innermost) = (count + 1, tree.clone());
        let mut inner = group.stream().into_iter();
        let (Some(only), None) = (inner.next(), inner.next()) else { break };
        tree = only;
    }
    (count, innermost)
}

/// A `block` fragment as plain braces, and anything else as it is.
pub fn open_block(tree: &TokenTree) -> TokenTree {
    match peel(tree.clone()) {
        (BLOCK, TokenTree::Group(group)) => group.stream().into_iter().next().unwrap_or_else(|| tree.clone()),
        _ => tree.clone(),
    }
}

/// As [`open_block`], and an `expr` fragment that ends a statement without a semicolon as its own tokens.
pub fn open_statement(tree: &TokenTree) -> TokenStream {
    if let (EXPRESSION, TokenTree::Group(group)) = peel(tree.clone())
        && matches!(group.stream().into_iter().last(), Some(TokenTree::Group(last)) if last.delimiter() == Delimiter::Brace)
        && let Ok(
            Expr::Block(_)
            | Expr::Unsafe(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::Loop(_)
            | Expr::While(_)
            | Expr::ForLoop(_),
        ) = syn::parse2(group.stream())
    {
        return group.stream();
    }
    open_block(tree).into()
}

/// Whether a fragment of `kind` can start with one that was passed on, which has `given` groups.
fn starts_with_fragment(kind: &str, given: usize, fragment: &TokenTree) -> bool {
    let TokenTree::Group(group) = fragment else { return false };
    let is_declaration = match group.stream().into_iter().next() {
        Some(TokenTree::Ident(word)) => word == STATEMENT || word == "pub",
        first => first.is_none(),
    };
    match (given, kind) {
        (_, "vis" | "stmt" | "item") => true,
        (EXPRESSION, _) => matches!(kind, "expr" | "expr_2021" | "literal" | "pat" | "pat_param"),
        (TYPE, _) => matches!(kind, "ty" | "path" | "meta"),
        (PATTERN, _) => matches!(kind, "pat" | "pat_param"),
        (BLOCK, _) => matches!(kind, "block" | "expr" | "expr_2021"),
        (META, _) => kind == "meta",
        (ITEM, _) => false,
        _ => !is_declaration,
    }
}

/// Whether a fragment of `kind` can start with the next token, where syn would take more than rustc.
fn starts_with_token(kind: &str, input: ParseStream) -> bool {
    match kind {
        "expr" => !input.peek(Token![let]),
        "expr_2021" => !input.peek(Token![let]) && !input.peek(Token![_]) && !input.peek(Token![const]),
        "pat" | "pat_param" => !input.peek(Token![..=]),
        "vis" => match tokens::take(&input.fork()).as_deref() {
            Some([TokenTree::Ident(_), ..]) => true,
            Some([TokenTree::Group(group)]) => group.delimiter() != Delimiter::Brace,
            Some(token @ [TokenTree::Punct(first), ..]) => {
                let starts_type =
                    ["!", "*", "&", "&&", "?", "<", "<<", "::"].contains(&&*tokens::spelling(token));
                starts_type || matches!(first.as_char(), ',' | '\'')
            }
            _ => false,
        },
        _ => true,
    }
}

pub fn read(input: ParseStream, kind: &str) -> Option<Vec<TokenTree>> {
    if kind == "tt" {
        return tokens::take(input);
    }
    let start = input.cursor();
    let (first, after_first) = start.token_tree()?;
    let (given, innermost) = peel(first);
    if !if given == 0 {
        starts_with_token(kind, input)
    } else {
        starts_with_fragment(kind, given, &innermost)
    } {
        return None;
    }
    let mut rewritten = None;
    let wanted = match kind {
        "ident" => {
            return tokens::take(input)
                .filter(|token| matches!(token[..], [TokenTree::Ident(ref word)] if word != "_"));
        }
        "lifetime" => return Some(tokens::trees(input.parse::<syn::Lifetime>().ok()?.into_token_stream())),
        "expr" | "expr_2021" => input.parse::<Expr>().ok().map(|_| EXPRESSION)?,
        "literal" => input.parse::<syn::Lit>().ok().map(|_| EXPRESSION)?,
        "ty" => {
            rewritten = ty(input).ok()?;
            TYPE
        }
        "path" => {
            let path = input.parse().ok()?;
            rewritten = (!call_sugar(input).ok()?).then(|| turbofish(path));
            ANY
        }
        "pat" | "pat_param" => {
            rewritten = pattern(input, kind, given).ok()?;
            PATTERN
        }
        "block" => input.parse::<syn::Block>().ok().map(|_| BLOCK)?,
        "item" => input.parse::<syn::Item>().ok().map(|_| ITEM)?,
        "meta" => input.parse::<syn::Meta>().ok().map(|_| META)?,
        "vis" => input.parse::<syn::Visibility>().ok().map(|_| ANY)?,
        "stmt" => statement(input).ok().map(|()| ANY)?,
        _ => return None,
    };
    let span = start.span();
    let mut tokens = tokens::between(start, input.cursor())?;
    let whole = given > 0 && after_first == input.cursor();
    if kind == "stmt" && !(whole && given == ANY && start.ident().is_some_and(|(name, _)| name == STATEMENT))
    {
        let name = syn::Ident::new(STATEMENT, span);
        tokens = quote!(#name! { #tokens });
    } else if whole && (given == ANY || given == wanted) {
        return Some(tokens::trees(tokens));
    } else if whole && let TokenTree::Group(group) = innermost {
        tokens = group.stream();
    }
    tokens = rewritten.unwrap_or(tokens);
    for _ in 0..wanted {
        tokens = tokens::group(Delimiter::None, span, tokens).into();
    }
    Some(tokens::trees(tokens))
}

/// Skips a type, and gives it in other words if it needs them.
fn ty(input: ParseStream) -> syn::Result<Option<TokenStream>> {
    let is_relaxed = input.parse::<Option<Token![?]>>()?.is_some();
    let Type::Path(syn::TypePath { qself: None, path, .. }) = input.parse()? else { return Ok(None) };
    Ok((!call_sugar(input)? && !is_relaxed).then(|| turbofish(path)))
}

/// Skips the `(A) -> B` of a path such as `Fn(A) -> B`, and gives whether there is one.
fn call_sugar(input: ParseStream) -> syn::Result<bool> {
    let is_there = input.peek(token::Paren) && input.cursor().group(Delimiter::None).is_none();
    if is_there {
        input.parse::<syn::ParenthesizedGenericArguments>()?;
    }
    Ok(is_there)
}

/// Writes a path so that it can stand in an expression as well as in a type.
fn turbofish(mut path: syn::Path) -> TokenStream {
    for segment in &mut path.segments {
        if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
            arguments.colon2_token = Some(Token![::](arguments.lt_token.span));
        }
    }
    path.into_token_stream()
}

/// Skips a pattern, and gives it in other words if it needs them.
fn pattern(input: ParseStream, kind: &str, given: usize) -> syn::Result<Option<TokenStream>> {
    let parse = if kind == "pat" { Pat::parse_multi_with_leading_vert } else { Pat::parse_single };
    // rustc takes any expression that was passed on, and objects only if it is then used as a pattern.
    if given == EXPRESSION {
        let ahead = input.fork();
        if parse(&ahead).is_err() || tokens::between(input.cursor(), ahead.cursor()).is_none() {
            return input.parse::<TokenTree>().map(|_| None);
        }
    }
    // syn sees through invisible groups in a pattern.
    Ok(match parse(input)? {
        pattern @ Pat::Or(_) => Some(quote!((#pattern))),
        _ => None,
    })
}

/// Skips a statement without its semicolon.
fn statement(input: ParseStream) -> syn::Result<()> {
    if input.parse::<Option<Token![;]>>()?.is_some() {
        return Ok(());
    }
    input.call(syn::Attribute::parse_outer)?;
    if input.fork().parse().is_ok_and(|item| !matches!(item, syn::Item::Macro(_))) {
        return input.parse::<syn::Item>().map(drop);
    }
    input.parse::<syn::Visibility>()?;
    if input.parse::<Option<Token![let]>>()?.is_none() {
        // Like a block, a macro with braces ends the statement, unless `.` or `?` follows.
        let ahead = input.fork();
        let has_braces = ahead
            .parse()
            .is_ok_and(|call: syn::Macro| matches!(call.delimiter, syn::MacroDelimiter::Brace(_)));
        let goes_on = ahead.peek(Token![.]) && !ahead.peek(Token![..]) || ahead.peek(Token![?]);
        if has_braces && !goes_on {
            return input.parse::<syn::Macro>().map(drop);
        }
        return Expr::parse_with_earlier_boundary_rule(input).map(drop);
    }
    Pat::parse_single(input)?;
    if input.parse::<Option<Token![:]>>()?.is_some() {
        input.parse::<Type>()?;
    }
    if input.parse::<Option<Token![=]>>()?.is_some() {
        input.parse::<Expr>()?;
    }
    if input.parse::<Option<Token![else]>>()?.is_some() {
        input.parse::<syn::Block>()?;
    }
    Ok(())
}
