//! Resolves locals and labels by Rust's rules of scope and hygiene, and gives each a name of its own.

use super::marks::{self, Mark, Marks};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::ops::Range;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Label, Lifetime, Pat, Stmt, Token, UseTree};

const PREFIX: &str = "__l";
const BUCKETS: usize = 256;

/// The number and the original name of a renamed local or label.
pub fn local(name: &str) -> Option<(u32, &str)> {
    let (number, name) = name.strip_prefix(PREFIX)?.split_once('_')?;
    Some((number.parse().ok()?, name))
}

/// Stands where a block defined a macro, whose body sees the locals that are in scope there.
pub fn placeholder(definition: usize) -> Stmt {
    Stmt::Item(Item::Verbatim(Literal::usize_unsuffixed(definition).into_token_stream()))
}

fn placeholder_definition(statement: &Stmt) -> Option<usize> {
    let Stmt::Item(Item::Verbatim(tokens)) = statement else { return None };
    tokens.to_string().parse().ok()
}

pub fn rename(items: &mut [Item], marks: &Marks) {
    let mut renamer = Renamer {
        marks,
        bindings: Vec::new(),
        newest: [None; BUCKETS],
        floor: 0,
        definitions: Vec::new(),
        count: 0,
        refutable: false,
        alternative: None,
    };
    items.iter_mut().for_each(|item| renamer.visit_item_mut(item));
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Local,
    Label,
    /// An item of a block, which hides the locals outside the block.
    Item,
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
    marks: &'a Marks,
    /// Everything in scope, outermost first.
    bindings: Vec<Binding>,
    newest: [Option<usize>; BUCKETS],
    /// The bindings before this one are outside the current item.
    floor: usize,
    /// How many bindings were in scope at each macro's definition.
    definitions: Vec<usize>,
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

/// The syntax context that a macro outside the tree gave a span. Its `Debug` text is the only way to it.
fn context(span: Span) -> Option<u32> {
    format!("{span:?}").strip_prefix('#')?.split_once(' ')?.0.parse().ok()
}

fn split(ident: &Ident) -> (Mark, String) {
    let (mark, name) = marks::split(ident);
    if name.starts_with("r#") { (mark, name.replacen("r#", "", 1)) } else { (mark, name) }
}

/// The names in a pattern that could be bindings as well as variants or consts.
fn capitalised_names(pat: &Pat) -> BTreeSet<String> {
    struct Finder(BTreeSet<String>);
    impl VisitMut for Finder {
        fn visit_pat_ident_mut(&mut self, binding: &mut syn::PatIdent) {
            self.0.extend(Some(split(&binding.ident).1).filter(|name| name.starts_with(char::is_uppercase)));
            visit_mut::visit_pat_ident_mut(self, binding);
        }
    }
    let mut finder = Finder(BTreeSet::new());
    finder.visit_pat_mut(&mut pat.clone());
    finder.0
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
    fn resolve(&self, kind: Kind, ident: &mut Ident, range: Range<usize>) -> bool {
        let (mut mark, name) = split(ident);
        let mut next = self.newest[bucket(&name)];
        let mut found: Option<&Binding> = None;
        let mut wanted = None;
        while let Some(at) = next
            && at >= range.start
        {
            let binding = &self.bindings[at];
            next = binding.older;
            if at >= range.end
                || binding.name != name
                || (binding.kind == Kind::Label) != (kind == Kind::Label)
            {
                continue;
            }
            if binding.kind == Kind::Item {
                break;
            }
            // Outside a macro's definition, a name from its body means what it meant there.
            while let Some(expansion) = self.marks.get(mark)
                && expansion
                    .definition
                    .and_then(|id| self.definitions.get(id))
                    .is_some_and(|&count| at < count)
            {
                mark = expansion.parent;
            }
            if binding.mark != mark {
                continue;
            }
            let Some(innermost) = found else {
                found = Some(binding);
                continue;
            };
            let wanted = *wanted.get_or_insert_with(|| context(ident.span()));
            if context(innermost.span) == wanted {
                break;
            } else if context(binding.span) == wanted {
                found = Some(binding);
                break;
            }
        }
        found.inspect(|binding| set_name(ident, binding.number, &name)).is_some()
    }

    fn refer(&self, kind: Kind, ident: &mut Ident) -> bool {
        self.resolve(kind, ident, self.floor..self.bindings.len())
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

    fn declare(&mut self, item: &Item) {
        match item {
            Item::Fn(item) => self.push(Kind::Item, &item.sig.ident),
            Item::Const(item) => self.push(Kind::Item, &item.ident),
            Item::Static(item) => self.push(Kind::Item, &item.ident),
            Item::Struct(item) if !matches!(item.fields, syn::Fields::Named(_)) => {
                self.push(Kind::Item, &item.ident)
            }
            Item::ForeignMod(block) => {
                for item in &block.items {
                    if let syn::ForeignItem::Fn(function) = item {
                        self.push(Kind::Item, &function.sig.ident);
                    }
                }
            }
            Item::Use(item) => self.declare_imports(&item.tree),
            _ => {}
        }
    }

    fn declare_imports(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.declare_imports(&path.tree),
            UseTree::Name(leaf) => self.push(Kind::Item, &leaf.ident),
            UseTree::Rename(leaf) => self.push(Kind::Item, &leaf.rename),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.declare_imports(tree)),
            UseTree::Glob(_) => {}
        }
    }

    fn identifier_pattern(&mut self, pat: &mut Pat) {
        let Pat::Ident(binding) = pat else { return };
        let bare = binding.by_ref.is_none() && binding.mutability.is_none() && binding.subpat.is_none();
        if self.refutable && bare && split(&binding.ident).1.starts_with(char::is_uppercase) {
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
        visit_foreign_item_fn_mut(ForeignItemFn)
        visit_impl_item_fn_mut(ImplItemFn)
        visit_trait_item_fn_mut(TraitItemFn)
    }

    fn visit_item_mut(&mut self, item: &mut Item) {
        let length = self.bindings.len();
        let outer = (std::mem::replace(&mut self.floor, length), std::mem::take(&mut self.refutable));
        visit_mut::visit_item_mut(self, item);
        (self.floor, self.refutable) = outer;
        self.leave(length);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        let length = self.bindings.len();
        for statement in &block.stmts {
            if let Stmt::Item(item) = statement {
                self.declare(item);
            }
        }
        block.stmts.retain_mut(|statement| {
            let Some(definition) = placeholder_definition(statement) else {
                self.visit_stmt_mut(statement);
                return true;
            };
            self.definitions.resize(self.definitions.len().max(definition + 1), 0);
            self.definitions[definition] = self.bindings.len();
            false
        });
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
                // A binding is in every case, so a name that is not must be a variant's, as in `None | Some(_)`.
                let has_variants = || {
                    let names: Vec<_> = node.cases.iter().map(capitalised_names).collect();
                    names.iter().any(|other| *other != names[0])
                };
                let refutable = self.refutable;
                self.refutable |= !refutable && has_variants();
                for case in &mut node.cases {
                    self.visit_pat_mut(case);
                    self.alternative.get_or_insert(start..self.bindings.len());
                }
                self.alternative = outer;
                self.refutable = refutable;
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
        if !self.marks.is_empty() {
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
