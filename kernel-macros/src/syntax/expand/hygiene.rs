//! Resolves locals and labels by Rust's rules of scope and hygiene, and gives each a name of its own.

use super::Marker;
use super::marks::{self, Mark};
use super::surroundings::{Surroundings, Value};
use crate::syntax::ast::ScopeId;
use proc_macro2::{Ident, Span, TokenStream};
use rustc_hash::FxHashMap;
use std::ops::Range;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Label, Lifetime, Pat, Token};

const PREFIX: &str = "__l";
const BUCKETS: usize = 256;

/// The number and the original name of a renamed local or label.
pub fn local(name: &str) -> Option<(u32, &str)> {
    let (number, name) = name.strip_prefix(PREFIX)?.split_once('_')?;
    Some((number.parse().ok()?, name))
}

/// Afterwards each local and label in the expanded `item` has a name that [`local`] recognises, and any other path
/// is an item's.
pub fn rename(item: &mut Item, around: &dyn Surroundings, scope: ScopeId) -> Vec<syn::Error> {
    let mut renamer = Renamer {
        around,
        errors: Vec::new(),
        bindings: Vec::new(),
        newest: [None; BUCKETS],
        scopes: vec![(scope, 0)],
        definitions: FxHashMap::default(),
        count: 0,
        refutable: false,
        alternative: None,
    };
    renamer.visit_item_mut(item);
    renamer.errors
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Local,
    Label,
}

struct Binding {
    kind: Kind,
    name: String,
    mark: Mark,
    span: Span,
    number: u32,
    /// The binding before it in the same bucket.
    older: Option<usize>,
}

struct Renamer<'a> {
    around: &'a dyn Surroundings,
    errors: Vec<syn::Error>,
    /// Everything in scope, outermost first.
    bindings: Vec<Binding>,
    newest: [Option<usize>; BUCKETS],
    /// The scopes that are open, and how many bindings are outside each. A block's items hide those.
    scopes: Vec<(ScopeId, usize)>,
    /// How many bindings were in scope at each macro's definition.
    definitions: FxHashMap<usize, usize>,
    count: u32,
    refutable: bool,
    /// The bindings of an or-pattern's first alternative, during the others.
    alternative: Option<Range<usize>>,
}

fn bucket(name: &str) -> usize {
    let mut hash = 0_usize;
    for &byte in name.as_bytes() {
        hash = hash.wrapping_mul(31).wrapping_add(byte as usize);
    }
    hash % BUCKETS
}

fn split(ident: &Ident) -> (Mark, String) {
    let (mark, name) = marks::split(ident);
    if name.starts_with("r#") { (mark, name.replacen("r#", "", 1)) } else { (mark, name) }
}

fn set_name(ident: &mut Ident, number: u32, name: &str) {
    *ident = Ident::new(&format!("{PREFIX}{number}_{name}"), ident.span());
}

impl Renamer<'_> {
    fn push(&mut self, kind: Kind, ident: &Ident) {
        let (mark, name) = split(ident);
        let older = self.newest[bucket(&name)].replace(self.bindings.len());
        self.bindings.push(Binding { kind, name, mark, span: ident.span(), number: self.count, older });
    }

    fn bind(&mut self, kind: Kind, ident: &mut Ident) {
        self.push(kind, ident);
        set_name(ident, self.count, &self.bindings[self.bindings.len() - 1].name);
        self.count += 1;
    }

    fn leave(&mut self, length: usize) {
        while self.bindings.len() > length
            && let Some(binding) = self.bindings.pop()
        {
            self.newest[bucket(&binding.name)] = binding.older;
        }
    }

    /// Renames `ident` if it names one of the bindings in `range`.
    fn resolve(&mut self, kind: Kind, ident: &mut Ident, range: Range<usize>) -> bool {
        let (mut mark, name) = split(ident);
        let mut next = self.newest[bucket(&name)];
        let mut found: Option<&Binding> = None;
        let wanted = self.around.context(ident.span());
        while let Some(at) = next
            && at >= range.start
        {
            let binding = &self.bindings[at];
            next = binding.older;
            if at >= range.end || binding.name != name || binding.kind != kind {
                continue;
            }
            let mut inner = self.scopes.iter().rev().take_while(|scope| scope.1 > at);
            if kind == Kind::Local && inner.any(|scope| self.around.block_has_value(scope.0, &name)) {
                break;
            }
            // Outside a macro's definition, a name from its body means what it meant there.
            while let Some(expansion) = self.around.marks().get(mark)
                && expansion
                    .definition
                    .and_then(|id| self.definitions.get(&id))
                    .is_some_and(|&count| at < count)
            {
                mark = expansion.parent;
            }
            if binding.mark != mark {
                continue;
            }
            // The tokens that rustc gave us have its syntax contexts in place of marks.
            let context = self.around.context(binding.span);
            if context == wanted || context.is_none() || wanted.is_none() {
                set_name(ident, binding.number, &name);
                return true;
            }
            found = found.or(Some(binding));
        }
        // Two contexts are different to `macro_rules!`, and may be the same to a procedural macro.
        let Some(binding) = found else { return false };
        if kind == Kind::Local && self.around.value(self.scope(), &name) != Value::Absent {
            let message = format!(
                "a macro wrote this kernel, and `{name}` could be its local or an item\nhelp: rename one of them"
            );
            self.errors.push(syn::Error::new(ident.span(), message));
        }
        set_name(ident, binding.number, &name);
        true
    }

    fn scope(&self) -> ScopeId {
        self.scopes[self.scopes.len() - 1].0
    }

    fn names_a_constant(&mut self, ident: &Ident) -> bool {
        let name = split(ident).1;
        match self.around.value(self.scope(), &name) {
            Value::Constant => true,
            Value::Contested if self.refutable => {
                let message = format!(
                    "`{name}` may be a new local or a constant that rival globs bring\nhelp: write its path, or rename it"
                );
                self.errors.push(syn::Error::new(ident.span(), message));
                false
            }
            Value::Other | Value::Absent | Value::Contested => false,
            Value::Unknown => self.refutable && name.starts_with(char::is_uppercase),
        }
    }

    fn refer(&mut self, kind: Kind, ident: &mut Ident) -> bool {
        self.resolve(kind, ident, 0..self.bindings.len())
    }

    fn pattern(&mut self, pat: &mut Pat, refutable: bool) {
        let outer = (std::mem::replace(&mut self.refutable, refutable), self.alternative.take());
        self.visit_pat_mut(pat);
        (self.refutable, self.alternative) = outer;
    }

    fn label(&mut self, label: &mut Option<Label>) {
        if let Some(label) = label {
            self.bind(Kind::Label, &mut label.name.ident);
        }
    }

    fn jump(&mut self, label: &mut Option<Lifetime>) {
        if let Some(label) = label {
            self.refer(Kind::Label, &mut label.ident);
        }
    }

    fn identifier_pattern(&mut self, pat: &mut Pat) {
        let Pat::Ident(binding) = pat else { return };
        let bare = binding.by_ref.is_none() && binding.mutability.is_none() && binding.subpat.is_none();
        if bare && self.names_a_constant(&binding.ident) {
            marks::strip_ident(&mut binding.ident);
            let (attrs, path) = (std::mem::take(&mut binding.attrs), binding.ident.clone().into());
            *pat = Pat::Path(syn::PatPath { attrs, qself: None, path });
            return;
        }
        let repeated = self
            .alternative
            .clone()
            .is_some_and(|first| self.resolve(Kind::Local, &mut binding.ident, first));
        if !repeated && binding.ident != "self" {
            self.bind(Kind::Local, &mut binding.ident);
        }
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

/// Writes the visitors of the nodes whose bindings end with them.
macro_rules! scopes {
    ($($visit:ident($node:ident))*) => {$(
        fn $visit(&mut self, node: &mut syn::$node) {
            let length = self.bindings.len();
            visit_mut::$visit(self, node);
            self.leave(length);
        }
    )*};
}

impl VisitMut for Renamer<'_> {
    scopes! {
        visit_expr_block_mut(ExprBlock)
        visit_expr_loop_mut(ExprLoop)
        visit_expr_while_mut(ExprWhile)
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let (length, scopes) = (self.bindings.len(), self.scopes.len());
        let refutable = std::mem::take(&mut self.refutable);
        block.stmts.retain_mut(|statement| {
            match Marker::of(statement) {
                Some(Marker::Scope(scope)) => self.scopes.push((scope, length)),
                Some(Marker::Definition(definition)) => {
                    self.definitions.insert(definition, self.bindings.len());
                    return false;
                }
                None => self.visit_stmt_mut(statement),
            }
            true
        });
        self.refutable = refutable;
        self.scopes.truncate(scopes);
        self.leave(length);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.visit_attributes_mut(&mut local.attrs);
        if let Some(init) = &mut local.init {
            self.visit_local_init_mut(init);
        }
        self.pattern(&mut local.pat, local.init.as_ref().is_some_and(|init| init.diverge.is_some()));
    }

    fn visit_expr_let_mut(&mut self, node: &mut syn::ExprLet) {
        self.visit_expr_mut(&mut node.expr);
        self.pattern(&mut node.pat, true);
    }

    fn visit_expr_if_mut(&mut self, node: &mut syn::ExprIf) {
        let length = self.bindings.len();
        self.visit_attributes_mut(&mut node.attrs);
        self.visit_expr_mut(&mut node.cond);
        self.visit_block_mut(&mut node.then_branch);
        self.leave(length);
        if let Some((_, otherwise)) = &mut node.else_branch {
            self.visit_expr_mut(otherwise);
        }
    }

    fn visit_expr_for_loop_mut(&mut self, node: &mut syn::ExprForLoop) {
        let length = self.bindings.len();
        self.visit_attributes_mut(&mut node.attrs);
        self.visit_expr_mut(&mut node.expr);
        self.label(&mut node.label);
        self.pattern(&mut node.pat, false);
        self.visit_block_mut(&mut node.body);
        self.leave(length);
    }

    fn visit_expr_closure_mut(&mut self, node: &mut syn::ExprClosure) {
        let length = self.bindings.len();
        node.lifetimes.iter_mut().for_each(|lifetimes| self.visit_bound_lifetimes_mut(lifetimes));
        node.inputs.iter_mut().for_each(|input| self.pattern(input, false));
        self.visit_return_type_mut(&mut node.output);
        self.visit_expr_mut(&mut node.body);
        self.leave(length);
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        let length = self.bindings.len();
        self.visit_attributes_mut(&mut arm.attrs);
        self.pattern(&mut arm.pat, true);
        self.visit_expr_mut(&mut arm.body);
        self.leave(length);
    }

    fn visit_label_mut(&mut self, label: &mut Label) {
        self.bind(Kind::Label, &mut label.name.ident);
    }

    fn visit_expr_break_mut(&mut self, node: &mut syn::ExprBreak) {
        self.jump(&mut node.label);
        visit_mut::visit_expr_break_mut(self, node);
    }

    fn visit_expr_continue_mut(&mut self, node: &mut syn::ExprContinue) {
        self.jump(&mut node.label);
        visit_mut::visit_expr_continue_mut(self, node);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Expr::Path(syn::ExprPath { qself: None, path, .. }) = expr
            && path.get_ident().is_some()
            && self.refer(Kind::Local, &mut path.segments[0].ident)
        {
            return;
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    fn visit_pat_mut(&mut self, pat: &mut Pat) {
        match pat {
            Pat::Ident(_) => self.identifier_pattern(pat),
            Pat::Or(node) => {
                let (start, outer) = (self.bindings.len(), self.alternative.clone());
                for case in &mut node.cases {
                    self.visit_pat_mut(case);
                    self.alternative.get_or_insert(start..self.bindings.len());
                }
                self.alternative = outer;
            }
            _ => visit_mut::visit_pat_mut(self, pat),
        }
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        if let syn::Member::Named(name) = &field.member {
            field.colon_token.get_or_insert(Token![:](name.span()));
        }
        visit_mut::visit_field_value_mut(self, field);
    }

    fn visit_field_pat_mut(&mut self, field: &mut syn::FieldPat) {
        if let syn::Member::Named(name) = &field.member {
            field.colon_token.get_or_insert(Token![:](name.span()));
        }
        visit_mut::visit_field_pat_mut(self, field);
    }

    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        if !self.around.marks().is_empty() {
            marks::strip_ident(ident);
        }
    }

    fn visit_lit_str_mut(&mut self, text: &mut syn::LitStr) {
        if !text.suffix().is_empty() {
            *text = syn::LitStr::new(&text.value(), text.span());
        }
    }

    fn visit_token_stream_mut(&mut self, tokens: &mut TokenStream) {
        *tokens = marks::strip(std::mem::take(tokens));
    }
}
