//! `#[unroll]`: hides it from rustc, and turns it into the first statement of its loop.

use super::cfg::{Attributed, arguments, attribute_name};
use super::walk::Expander;
use super::{marks, tokens};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Meta};

/// Writes each `#[unroll]` as `#[cfg_attr(any(), unroll)]`, which rustc drops and [`is_hidden`] recognises. So it
/// also survives the attribute of a device module on its way to that of a kernel inside.
pub fn hide_unroll(item: TokenStream) -> TokenStream {
    if item.to_string().contains("unroll") { hide(item) } else { item }
}

fn hide(stream: TokenStream) -> TokenStream {
    let mut trees = tokens::trees(stream);
    for at in (0..trees.len()).rev() {
        let TokenTree::Group(group) = &trees[at] else { continue };
        let (delimiter, inner) = (group.delimiter(), group.stream());
        // A group that is rebuilt loses the spans of its single brackets.
        if inner.to_string().contains("unroll") {
            let is_attribute = delimiter == Delimiter::Bracket && tokens::is_punct(trees[..at].last(), '#');
            let used =
                is_attribute.then(|| use_of_count(&inner, &trees[..at - 1], trees.get(at + 1))).flatten();
            let inner = if is_attribute { hide_attribute(inner) } else { hide(inner) };
            trees[at] = tokens::group(delimiter, group.span(), inner);
            used.into_iter().for_each(|used| drop(trees.splice(at - 1..at - 1, used)));
        }
    }
    trees.into_iter().collect()
}

/// A statement to go before a loop's only attribute, without which rustc would call a const in the count unused.
fn use_of_count(
    attribute: &TokenStream,
    before: &[TokenTree],
    after: Option<&TokenTree>,
) -> Option<TokenStream> {
    let [TokenTree::Ident(name), TokenTree::Group(count)] = &tokens::trees(attribute.clone())[..] else {
        return None;
    };
    let starts_statement = match before.last() {
        Some(TokenTree::Group(group)) => group.delimiter() == Delimiter::Brace,
        last => last.is_none() || tokens::is_punct(last, ';'),
    };
    let has_names = syn::parse2(count.stream()).is_ok_and(|count| !matches!(count, syn::Expr::Lit(_)));
    let count = count.stream();
    (name == "unroll" && has_names && starts_statement && !tokens::is_punct(after, '#'))
        .then(|| quote!(if false { let _ = #count; }))
}

fn hide_attribute(attribute: TokenStream) -> TokenStream {
    match &tokens::trees(attribute.clone())[..] {
        [TokenTree::Ident(name), rest @ ..] if name == "unroll" && !tokens::is_punct(rest.first(), ':') => {
            quote_spanned!(name.span()=> cfg_attr(any(), #attribute))
        }
        [TokenTree::Ident(name), TokenTree::Group(list)]
            if name == "cfg_attr" && !is_hidden(&arguments(list.stream())) =>
        {
            let mut parts = arguments(list.stream()).into_iter();
            let (predicate, rest) = (parts.next(), parts.map(hide_attribute));
            quote_spanned!(list.span()=> #name(#predicate #(, #rest)*))
        }
        _ => attribute,
    }
}

/// Whether these are the arguments of a `cfg_attr` that stands for `#[unroll]`.
pub fn is_hidden(arguments: &[TokenStream]) -> bool {
    let [predicate, attribute] = arguments else { return false };
    matches!(attribute.clone().into_iter().next(), Some(TokenTree::Ident(name)) if marks::name(&name) == "unroll")
        && marks::strip(predicate.clone()).to_string().replace(' ', "") == "any()"
}

impl Expander<'_> {
    /// Takes `#[unroll]` from a node whose `cfg` attributes have been applied.
    pub fn unroll(&mut self, node: &mut dyn Attributed) {
        let Some(attributes) = node.attributes() else { return };
        let found: Vec<_> = attributes.extract_if(.., |attr| attribute_name(attr) == "unroll").collect();
        let outcome = match (&found[..], node.loop_body()) {
            ([], _) => Ok(()),
            ([only], Some(body)) => request(only).map(|request| body.stmts.insert(0, request)),
            ([first, ..], None) => Err(syn::Error::new_spanned(
                &first.meta,
                "`#[unroll]` is for a loop\nhelp: put it directly before a `for`, `while` or `loop`",
            )),
            ([_, second, ..], _) => {
                Err(syn::Error::new_spanned(&second.meta, "`#[unroll]` is given twice\nhelp: remove one"))
            }
        };
        self.errors.extend(outcome.err());
    }
}

fn request(attribute: &Attribute) -> syn::Result<syn::Stmt> {
    let count = match &attribute.meta {
        Meta::Path(_) => Some(TokenStream::new()),
        Meta::List(list) => list.parse_args::<syn::Expr>().ok().map(|count| quote!(#count)),
        Meta::NameValue(_) => None,
    };
    let message = "`#[unroll]` takes one count, or none\nhelp: write `#[unroll]` or `#[unroll(4)]`";
    let count = count.ok_or_else(|| syn::Error::new_spanned(&attribute.meta, message))?;
    syn::parse2(quote_spanned!(attribute.path().span()=> __kernel::unroll(#count);))
}
