//! Walks the tree in the order of the text, and replaces each macro invocation with what it stands for.

use super::cfg;
use super::lists::Member;
use super::marks::{self, Expansion, Marks};
use super::rules::Rules;
use super::scope::Macros;
use super::{builtin, derive, groups, malformed, nesting};
use proc_macro2::{Span, TokenStream};
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Macro, Pat, Stmt, Token, Type, parse_quote};

/// rustc's default `recursion_limit`.
const MAX_RECURSION: usize = 128;
/// How many tokens all macros together may match and write. Each counts about three times.
const FUEL: usize = 1_000_000;

pub struct Expander<'a> {
    pub cfg: &'a dyn Fn(&TokenStream) -> Option<bool>,
    pub errors: Vec<syn::Error>,
    pub marks: Marks,
    library: bool,
    macros: Macros,
    /// How many expansions the current node is inside.
    recursion: usize,
    /// The depth of the current node, in the units of [`nesting`].
    depth: usize,
    fuel: usize,
    /// A limit has been reported, after which nothing expands.
    stopped: bool,
}

impl<'a> Expander<'a> {
    pub fn new(cfg: &'a dyn Fn(&TokenStream) -> Option<bool>, library: bool) -> Self {
        let (marks, macros) = Default::default();
        let fuel = if library { 100 * FUEL } else { FUEL };
        Self { cfg, errors: Vec::new(), marks, library, macros, recursion: 0, depth: 0, fuel, stopped: false }
    }

    pub fn list<T: Member>(&mut self, list: &mut Vec<T>) {
        let outer = self.recursion;
        self.depth += nesting::GROUP / 2;
        let capacity = list.len();
        let mut pending = vec![std::mem::replace(list, Vec::with_capacity(capacity)).into_iter()];
        while let Some(members) = pending.last_mut() {
            let Some(mut member) = members.next() else {
                pending.pop();
                continue;
            };
            self.recursion = outer + pending.len() - 1;
            if self.keeps(&mut member) {
                let expansion = member.expand(self, list);
                if !expansion.is_empty() {
                    pending.push(expansion.into_iter());
                }
            }
        }
        self.depth -= nesting::GROUP / 2;
        self.recursion = outer;
    }

    /// Expands one invocation by one step. `None` means that an error has been reported.
    pub(super) fn invoke<T>(&mut self, call: &Macro, parser: fn(ParseStream) -> syn::Result<T>) -> Option<T> {
        if self.stopped {
            return None;
        }
        let name = &call.path.segments.last()?.ident;
        let start = call.path.segments[0].ident.span();
        let site = self.marks.get(marks::split(name).0).map_or(start, |expansion| expansion.site);
        let mut result = self.tokens(call, site);
        if let Ok(Some(tokens)) = &result {
            match nesting::measure(tokens, nesting::BUDGET.saturating_sub(self.depth), self.fuel) {
                Ok(count) => self.fuel = self.fuel.saturating_sub(count + 1),
                Err(error) => {
                    self.errors.push(syn::Error::new(site, error));
                    self.stopped = true;
                    return None;
                }
            }
        }
        let name = marks::name(name);
        if self.recursion > MAX_RECURSION {
            self.stopped = true;
            let message = format!(
                "`{name}!` is nested in more than {MAX_RECURSION} macro expansions\n\
                 help: use a repetition, `$(...)*`, instead of recursion"
            );
            result = Err(syn::Error::new(site, message));
        } else if self.fuel == 0 && !self.stopped {
            self.stopped = true;
            let message = format!(
                "macros expand to too much code for a kernel, at `{name}!`\n\
                 help: use a loop or a function instead of repeating the code"
            );
            result = Err(syn::Error::new(site, message));
        }
        let parse = |tokens| parser.parse2(tokens).map_err(|error| malformed(site, error));
        let parsed = result.and_then(|tokens| tokens.map(parse).transpose());
        parsed.map_err(|error| self.errors.push(error)).ok().flatten()
    }

    fn tokens(&mut self, call: &Macro, site: Span) -> syn::Result<Option<TokenStream>> {
        let path: Vec<_> = call.path.segments.iter().map(|segment| marks::name(&segment.ident)).collect();
        if self.recursion > MAX_RECURSION {
            return Ok(None);
        }
        if let Some(definition) = self.macros.find(&path) {
            let Some(rules) = self.macros.rules[definition].clone() else { return Ok(None) };
            let expansion = Expansion { parent: 0, definition: Some(definition), site };
            return rules.expand(call.tokens.clone(), expansion, &mut self.marks, &mut self.fuel).map(Some);
        }
        if super::ptx::is_named_by(&path) {
            self.recursion += 1;
            let tokens = self.ptx(call, site);
            self.recursion -= 1;
            return tokens.map(Some);
        }
        if let Some(name) = builtin::standard_name(&path) {
            // Built-in macros expand some of their arguments themselves.
            self.recursion += 1;
            let tokens = self.builtin(name, call, site);
            self.recursion -= 1;
            if !matches!(tokens, Ok(None)) {
                return tokens;
            }
        }
        let message = format!(
            "a kernel cannot use the macro `{}!`, because it cannot see its definition\n\
             help: define it with `macro_rules!` above this line, inside the kernel or the `#[device] mod`",
            path.join("::")
        );
        Err(syn::Error::new_spanned(&call.path, message))
    }

    /// Handles an item that is not an invocation. Returns the definition, if it is a `macro_rules!`.
    pub(super) fn item(&mut self, mut item: Item, done: &mut dyn FnMut(Item)) -> Option<usize> {
        if let Item::Macro(syn::ItemMacro { ident: Some(name), mac, .. }) = &item {
            let rules = Rules::new(mac.tokens.clone()).map_err(|error| self.errors.push(error));
            return Some(self.macros.define(marks::name(name), rules.ok()));
        }
        if let Item::Use(import) = &mut item
            && !self.macros.import(import)
        {
            return None;
        }
        self.visit_item_mut(&mut item);
        let impls = derive::impls(&mut item).map_err(|error| self.errors.push(error));
        done(item);
        impls.into_iter().flatten().for_each(done);
        None
    }

    fn expression_macro(&mut self, expr: &mut Expr) {
        let Expr::Macro(call) = expr else { return };
        let parser = |input: ParseStream| Ok((input.parse()?, input.parse::<Option<Token![;]>>()?).0);
        let span = call.mac.delimiter.span().join();
        let inner = self.invoke(&call.mac, parser).unwrap_or_else(|| parse_quote!(loop {}));
        *expr = Expr::Group(syn::ExprGroup {
            attrs: Vec::new(),
            group_token: syn::token::Group(span),
            expr: Box::new(inner),
        });
        self.recursion += 1;
        self.visit_expr_mut(expr);
        self.recursion -= 1;
    }

    fn pattern_macro(&mut self, pat: &mut Pat) {
        let Pat::Macro(call) = pat else { return };
        let paren_token = syn::token::Paren(call.mac.bang_token.span);
        *pat = match self.invoke(&call.mac, Pat::parse_multi_with_leading_vert) {
            Some(inner @ (Pat::Or(_) | Pat::Range(_))) => {
                Pat::Paren(syn::PatParen { attrs: Vec::new(), paren_token, pat: Box::new(inner) })
            }
            inner => inner.unwrap_or_else(|| parse_quote!(_)),
        };
        self.recursion += 1;
        self.visit_pat_mut(pat);
        self.recursion -= 1;
    }

    fn type_macro(&mut self, ty: &mut Type) {
        let Type::Macro(call) = ty else { return };
        let group_token = syn::token::Group(call.mac.bang_token.span);
        let inner = self.invoke(&call.mac, Type::parse).unwrap_or_else(|| parse_quote!(_));
        *ty = Type::Group(syn::TypeGroup { attrs: Vec::new(), group_token, elem: Box::new(inner) });
        self.recursion += 1;
        self.visit_type_mut(ty);
        self.recursion -= 1;
    }
}

fn ungroup_expression(expr: &mut Expr) {
    let Expr::Group(group) = std::mem::replace(expr, Expr::PLACEHOLDER) else { return };
    let paren_token = syn::token::Paren(group.group_token.span);
    *expr = if groups::is_atom(&group.expr) {
        *group.expr
    } else {
        Expr::Paren(syn::ExprParen { attrs: group.attrs, paren_token, expr: group.expr })
    };
}

fn ungroup_type(ty: &mut Type) {
    let Type::Group(group) = std::mem::replace(ty, Type::Verbatim(TokenStream::new())) else { return };
    *ty = match *group.elem {
        Type::ImplTrait(_) | Type::TraitObject(_) => {
            let paren_token = syn::token::Paren(group.group_token.span);
            Type::Paren(syn::TypeParen { attrs: group.attrs, paren_token, elem: group.elem })
        }
        inner => inner,
    };
}

/// Writes the visitors of the nodes that have a list in which `#[cfg]` can stand.
macro_rules! configured {
    ($($visit:ident($node:ident.$list:ident))*) => {$(
        fn $visit(&mut self, node: &mut syn::$node) {
            self.configure(&mut node.$list);
            visit_mut::$visit(self, node);
        }
    )*};
}

impl VisitMut for Expander<'_> {
    configured! {
        visit_expr_array_mut(ExprArray.elems)
        visit_expr_call_mut(ExprCall.args)
        visit_expr_closure_mut(ExprClosure.inputs)
        visit_expr_method_call_mut(ExprMethodCall.args)
        visit_expr_struct_mut(ExprStruct.fields)
        visit_expr_tuple_mut(ExprTuple.elems)
        visit_fields_named_mut(FieldsNamed.named)
        visit_fields_unnamed_mut(FieldsUnnamed.unnamed)
        visit_generics_mut(Generics.params)
        visit_item_enum_mut(ItemEnum.variants)
        visit_pat_struct_mut(PatStruct.fields)
        visit_signature_mut(Signature.inputs)
        visit_type_fn_ptr_mut(TypeFnPtr.inputs)
    }

    fn visit_attributes_mut(&mut self, _: &mut Vec<syn::Attribute>) {}

    fn visit_ident_mut(&mut self, _: &mut syn::Ident) {}

    fn visit_expr_match_mut(&mut self, node: &mut syn::ExprMatch) {
        node.arms.retain_mut(|arm| self.keeps(arm));
        visit_mut::visit_expr_match_mut(self, node);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.depth += nesting::CHAINED;
        match expr {
            Expr::Lit(_) => {}
            Expr::Macro(_) => self.expression_macro(expr),
            Expr::Group(group) => {
                self.visit_expr_mut(&mut group.expr);
                ungroup_expression(expr);
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        self.depth -= nesting::CHAINED;
    }

    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        self.depth += nesting::CHAINED;
        match pat {
            Pat::Macro(_) => self.pattern_macro(pat),
            _ => visit_mut::visit_pat_mut(self, pat),
        }
        self.depth -= nesting::CHAINED;
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        self.depth += nesting::CHAINED;
        match ty {
            Type::Macro(_) => self.type_macro(ty),
            Type::Group(group) => {
                self.visit_type_mut(&mut group.elem);
                ungroup_type(ty);
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
        self.depth -= nesting::CHAINED;
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let start = self.macros.start();
        self.list(&mut block.stmts);
        self.macros.end_block(start);
        // What a macro in braces expanded to may need a semicolon now.
        for at in 1..block.stmts.len() {
            if let Stmt::Expr(expr, end @ None) = &mut block.stmts[at - 1]
                && !matches!(expr, Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Unsafe(_))
                && !matches!(expr, Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_))
            {
                *end = Some(Token![;](block.brace_token.span.close()));
            }
        }
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        let Some((_, items)) = &mut module.content else { return };
        let macro_use =
            module.attrs.extract_if(.., |attr| cfg::attribute_name(attr) == "macro_use").count() > 0;
        let start = self.macros.start_module(marks::name(&module.ident));
        self.list(items);
        self.macros.end_module(start, items, macro_use, self.library);
    }

    fn visit_item_impl_mut(&mut self, item: &mut syn::ItemImpl) {
        let mut members = std::mem::take(&mut item.items);
        visit_mut::visit_item_impl_mut(self, item);
        self.list(&mut members);
        item.items = members;
    }

    fn visit_item_trait_mut(&mut self, item: &mut syn::ItemTrait) {
        let mut members = std::mem::take(&mut item.items);
        visit_mut::visit_item_trait_mut(self, item);
        self.list(&mut members);
        item.items = members;
    }

    fn visit_item_foreign_mod_mut(&mut self, item: &mut syn::ItemForeignMod) {
        self.list(&mut item.items);
    }
}
