//! Items and statements, among which one macro can stand for any number.

use super::cfg::Attributed;
use super::hygiene;
use super::walk::Expander;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Expr, ForeignItem, ImplItem, Item, Macro, Stmt, Token, TraitItem, parse_quote};

/// A member of a list in which a macro can stand for any number of members.
pub trait Member: Attributed + Sized {
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>>;
    /// Adds the finished node to `done`, or returns what it expands to.
    fn expand(self, expander: &mut Expander, done: &mut Vec<Self>) -> Vec<Self>;
}

fn parse_all<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
    }
    Ok(all)
}

macro_rules! associated {
    ($($name:ident $visit:ident)*) => {$(
        impl Member for $name {
            fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
                parse_all(input)
            }

            fn expand(mut self, expander: &mut Expander, done: &mut Vec<Self>) -> Vec<Self> {
                if let Self::Macro(call) = &self {
                    return expander.invoke(&call.mac, Self::parse_list).unwrap_or_default();
                }
                expander.$visit(&mut self);
                done.push(self);
                Vec::new()
            }
        }
    )*};
}

associated!(ImplItem visit_impl_item_mut TraitItem visit_trait_item_mut ForeignItem visit_foreign_item_mut);

impl Member for Item {
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        // `thread_local!` expands to an expression, and stands among items.
        if input.cursor().ident().is_some_and(|(first, _)| first == "__kernel") {
            let call: Expr = input.parse()?;
            return Ok(vec![parse_quote!(const _: () = #call;)]);
        }
        parse_all(input)
    }

    fn expand(self, expander: &mut Expander, done: &mut Vec<Self>) -> Vec<Self> {
        if let Self::Macro(syn::ItemMacro { ident: None, mac, .. }) = &self {
            return expander.invoke(mac, Self::parse_list).unwrap_or_default();
        }
        expander.item(self, &mut |item| done.push(item));
        Vec::new()
    }
}

impl Member for Stmt {
    fn parse_list(input: ParseStream) -> syn::Result<Vec<Self>> {
        syn::Block::parse_within(input)
    }

    fn expand(mut self, expander: &mut Expander, done: &mut Vec<Self>) -> Vec<Self> {
        match self {
            Self::Macro(call) => return statement_macro(expander, &call.mac, call.semi_token),
            Self::Expr(Expr::Macro(call), end) => return statement_macro(expander, &call.mac, end),
            Self::Expr(Expr::Verbatim(tokens), _) if tokens.is_empty() => {}
            Self::Item(item) => {
                let definition = expander.item(item, &mut |item| done.push(Self::Item(item)));
                done.extend(definition.map(hygiene::placeholder));
            }
            _ => {
                expander.visit_stmt_mut(&mut self);
                done.push(self);
            }
        }
        Vec::new()
    }
}

fn statement_macro(expander: &mut Expander, call: &Macro, end: Option<Token![;]>) -> Vec<Stmt> {
    let failed = || vec![Stmt::Expr(parse_quote!(loop {}), None)];
    let mut statements = expander.invoke(call, Stmt::parse_list).unwrap_or_else(failed);
    if let Some(Stmt::Expr(_, last) | Stmt::Macro(syn::StmtMacro { semi_token: last, .. })) =
        statements.last_mut()
    {
        *last = last.or(end);
    }
    statements
}
