//! The invisible groups that an outer `macro_rules!` leaves around its fragments.

use super::tokens::{self, is_punct};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Stmt};

/// Writes an item so that it means the same without its invisible groups.
///
/// rustc ignores those that a procedural macro hands back, which would make `$e * 2` five for `1 + 2`.
pub fn spell_out_groups(item: &TokenStream) -> TokenStream {
    let Some(opened) = open_statements(item) else { return item.clone() };
    let Ok(mut parsed) = syn::parse2(opened.clone()) else { return opened };
    Parenthesise.visit_item_mut(&mut parsed);
    parsed.into_token_stream()
}

/// Removes the groups around `let` statements, which syn cannot parse. `None` if there are no groups of any kind.
fn open_statements(stream: &TokenStream) -> Option<TokenStream> {
    let mut tokens = tokens::trees(stream.clone());
    let mut found = false;
    for at in (0..tokens.len()).rev() {
        let TokenTree::Group(group) = &tokens[at] else { continue };
        let (delimiter, span, inner) = (group.delimiter(), group.span(), group.stream());
        // A macro's input goes back to rustc untouched.
        if delimiter != Delimiter::None && is_macro_call(&tokens[..at]) {
            continue;
        }
        let Some(inner) = open_statements(&inner).or((delimiter == Delimiter::None).then_some(inner)) else {
            continue;
        };
        found = true;
        let mut inner = tokens::trees(inner);
        if delimiter == Delimiter::None
            && matches!(inner.first(), Some(TokenTree::Ident(word)) if word == "let")
        {
            if !is_punct(inner.last(), ';') && !is_punct(tokens.get(at + 1), ';') {
                inner.extend(quote_spanned!(span=> ;));
            }
            tokens.splice(at..=at, inner);
        } else {
            tokens[at] = tokens::group(delimiter, span, inner.into_iter().collect());
        }
    }
    found.then(|| tokens.into_iter().collect())
}

/// Whether a group after these tokens is a macro's input or definition.
pub fn is_macro_call(before: &[TokenTree]) -> bool {
    match before {
        [.., TokenTree::Ident(name), bang] if is_punct(Some(bang), '!') => {
            !tokens::is_keyword(&name.to_string())
        }
        [.., TokenTree::Ident(name), bang, _] => is_punct(Some(bang), '!') && name == "macro_rules",
        _ => false,
    }
}

/// Whether an expression stays whole beside any operator.
pub fn is_atom(expr: &Expr) -> bool {
    use Expr::{Array, Call, Index, Infer, Lit, MethodCall, Paren, Path, Repeat, Tuple};
    matches!(
        expr,
        Array(_)
            | Call(_)
            | Index(_)
            | Infer(_)
            | Lit(_)
            | MethodCall(_)
            | Paren(_)
            | Path(_)
            | Repeat(_)
            | Tuple(_)
    )
}

struct Parenthesise;

impl VisitMut for Parenthesise {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            // In parentheses, a block or an `if` would need a semicolon.
            Stmt::Expr(Expr::Group(group), _) => self.visit_expr_group_mut(group),
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && !is_atom(&group.expr)
        {
            let (attrs, inner) =
                (std::mem::take(&mut group.attrs), std::mem::replace(&mut *group.expr, Expr::PLACEHOLDER));
            // With the macro's span, the parentheses get no lint for being unused.
            *expr =
                Expr::Paren(syn::ExprParen { attrs, paren_token: Default::default(), expr: Box::new(inner) });
        }
    }
}
