//! What the `paste` crate's macros do. They are procedural, and so many numeric crates name their methods with them.
//!
//! ```text
//! paste! { fn [<simd_ $name:lower>]() {} }    ->    fn simd_sqrt() {}
//! ```

use super::marks;
use super::tokens::{self, is_punct};
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

/// `None` if it has a part that is not understood.
pub fn paste(input: TokenStream) -> Option<TokenStream> {
    let each = |tree: TokenTree| {
        let TokenTree::Group(group) = &tree else { return Some(tree) };
        let inner = tokens::trees(group.stream());
        if group.delimiter() != Delimiter::Bracket
            || !is_punct(inner.first(), '<')
            || !is_punct(inner.last(), '>')
        {
            return Some(tokens::group(group.delimiter(), group.span(), paste(group.stream())?));
        }
        let name = join(&tokens::trees(marks::strip(inner[1..inner.len() - 1].iter().cloned().collect())))?;
        let mut ident: Ident =
            syn::parse::Parser::parse_str(<Ident as syn::ext::IdentExt>::parse_any, &name).ok()?;
        ident.set_span(group.span());
        Some(ident.into())
    };
    input.into_iter().map(each).collect()
}

fn join(mut trees: &[TokenTree]) -> Option<String> {
    let mut parts: Vec<String> = Vec::new();
    loop {
        trees = match trees {
            [] => return Some(parts.concat()),
            [colon, TokenTree::Ident(case), rest @ ..] if is_punct(Some(colon), ':') => {
                let last = parts.last_mut()?;
                *last = match case.to_string().as_str() {
                    "lower" => last.to_lowercase(),
                    "upper" => last.to_uppercase(),
                    _ => return None,
                };
                rest
            }
            [part @ (TokenTree::Ident(_) | TokenTree::Literal(_)), rest @ ..] => {
                parts.push(part.to_string().trim_start_matches("r#").trim_matches('"').to_owned());
                rest
            }
            _ => return None,
        };
    }
}
