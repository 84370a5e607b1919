//! Walks the tree in the order of the text, and replaces each macro invocation with what it stands for.

use super::marks::{self, Expansion, Marks};
use super::surroundings::{self, At, Surroundings};
use super::{groups, malformed, nesting, tokens};
use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Macro, Pat, Stmt, Token, Type, parse_quote};

/// How many tokens the macros of one body or one call may match and write. Each counts about three times.
const FUEL: usize = 1_000_000;

/// After it, a panic is a call of `__kernel::fault`, `kprintln!` one of `__kernel::print`, and a macro that needs
/// the host one of `__kernel::runtime`. The tree is well formed even when there are errors.
pub struct Expander<'a> {
    pub errors: Vec<syn::Error>,
    /// How many expansions the current node is inside, and how many it may be.
    pub recursion: usize,
    pub recursion_limit: usize,
    pub fuel: usize,
    pub(super) around: &'a dyn Surroundings,
    pub(super) at: At,
    pub(super) marks: &'a Marks,
    /// The depth of the current node, in the units of [`nesting`].
    pub(super) depth: usize,
    /// A limit has been reported, after which nothing expands.
    stopped: bool,
}

impl<'a> Expander<'a> {
    /// rustc's default.
    pub const RECURSION_LIMIT: usize = 128;

    pub fn new(around: &'a dyn Surroundings, at: At) -> Self {
        Self {
            errors: Vec::new(),
            recursion: 0,
            recursion_limit: Self::RECURSION_LIMIT,
            fuel: FUEL,
            around,
            at,
            marks: around.marks(),
            depth: 0,
            stopped: false,
        }
    }

    /// Expands one invocation by one step. `None` means that an error has been reported.
    pub fn invoke<T>(&mut self, call: &Macro, parser: fn(ParseStream) -> syn::Result<T>) -> Option<T> {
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
        if result.is_err() || matches!(name.as_str(), "vec" | "dbg" | "write" | "writeln" | "format_args") {
            self.search(call.tokens.clone());
        }
        if self.recursion > self.recursion_limit {
            self.stopped = true;
            let limit = self.recursion_limit;
            result =
                Err(malformed(site, format!("`{name}!` is nested in more than {limit} macro expansions")));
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
        if self.recursion > self.recursion_limit {
            return Ok(None);
        }
        let path = macro_path(&call.path);
        match self.around.find_macro(self.at, &path) {
            surroundings::Macro::Rules(definition, rules) => {
                let expansion = Expansion { parent: 0, definition: Some(definition), site };
                let blames_call = self.around.blames_call(rules.span);
                rules
                    .expand(call.tokens.clone(), expansion, blames_call, self.marks, &mut self.fuel)
                    .map(Some)
            }
            surroundings::Macro::BuiltIn(name) => {
                // Built-in macros expand some of their arguments themselves.
                self.recursion += 1;
                let tokens = match name.as_str() {
                    // The host's `ptx!` reports the mistakes in one.
                    "ptx" => {
                        self.ptx(call, site).map(Some).map_err(|_| malformed(site, "a mistake in `ptx!`"))
                    }
                    _ => self.builtin(&name, call, site),
                };
                self.recursion -= 1;
                let message = format!(
                    "`{name}!` is a macro of the standard library that device code does not have\n\
                     help: do this part on the host, or write the code that it stands for"
                );
                tokens?.map(Some).ok_or_else(|| syn::Error::new_spanned(&call.path, message))
            }
            surroundings::Macro::Unusable(error) => Err(syn::Error::new_spanned(&call.path, error)),
        }
    }

    /// Expands the calls in input that is not used otherwise. Their items must be found, since one may be a kernel.
    fn search(&mut self, input: TokenStream) {
        let trees = tokens::trees(input);
        let is_in_path =
            |tree: &TokenTree| matches!(tree, TokenTree::Ident(_)) || tokens::is_punct(Some(tree), ':');
        for (at, tree) in trees.iter().enumerate() {
            let TokenTree::Group(group) = tree else { continue };
            let bang = at.checked_sub(1).filter(|&bang| tokens::is_punct(trees.get(bang), '!'));
            let start =
                bang.map(|bang| bang - trees[..bang].iter().rev().take_while(|it| is_in_path(it)).count());
            let parse = |start: usize| {
                syn::parse2::<syn::ExprMacro>(trees[start..=at].iter().cloned().collect()).ok()
            };
            match start.and_then(|start| (start..at).find_map(parse)) {
                Some(call) => {
                    let errors = self.errors.len();
                    self.expression_macro(&mut Expr::Macro(call));
                    self.errors.truncate(errors);
                }
                None => self.search(group.stream()),
            }
        }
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

/// The names in a path. After a leading `::`, the first is empty.
pub fn macro_path(path: &syn::Path) -> Vec<String> {
    let names = path.segments.iter().map(|segment| marks::bare(&segment.ident.to_string()).to_owned());
    path.leading_colon.map(|_| String::new()).into_iter().chain(names).collect()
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
        self.block(block);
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
}
