//! The checked copy of a function: its body as we understood it, for rustc to confirm.
//!
//! Its locals have our names for them, so one that we resolved otherwise than rustc does is not found. Its
//! literals claim the types that we inferred. It is all dead code, so borrow errors are not said twice.

use super::quiet;
use crate::compile::Facts;
use crate::gather::surroundings;
use crate::source::{Source, ident};
use crate::syntax::convert::builtin_macro;
use crate::syntax::expand;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};

#[derive(Clone, Copy)]
enum Mark {
    Literal(&'static str),
    Lifetimes(u32),
    Forwarded,
}

/// What to claim of expressions, by their addresses in the expanded tree.
pub struct Marks(FxHashMap<*const (), Mark>);

impl Marks {
    pub fn new(source: &Source, facts: &Facts) -> Marks {
        let literals = facts.literals.iter().map(|&(node, ty)| (node, Mark::Literal(ty)));
        let calls = facts.generic_calls.iter().map(|&(node, count)| (node, Mark::Lifetimes(count)));
        let forwarded = facts.forwarded_calls.iter().map(|&node| (node, Mark::Forwarded));
        let address = |node: u32| std::ptr::from_ref(source.own.nodes[node as usize]).cast();
        Marks(literals.chain(calls).chain(forwarded).map(|(node, mark)| (address(node), mark)).collect())
    }

    pub fn checked_copy(&self, function: &mut syn::ItemFn) -> TokenStream {
        let runtime = surroundings::runtime();
        let mut copier = Copier {
            marks: self,
            guard: quote!(#runtime::__private::guard),
            refutable: Vec::new(),
            in_arm: false,
            has_types: false,
        };
        copier.visit_item_fn_mut(function);
        let (quiet, names) = (quiet(), copier.refutable);
        // A second copy of a type or an impl would not be the same one.
        let function = (!copier.has_types).then_some(function);
        // `name @ _` cannot be a const, as a bare name in a pattern can.
        quote!(#quiet const _: () = { #function fn __bindings() { #(let #names @ _ = ();)* } };)
    }
}

struct Copier<'m> {
    marks: &'m Marks,
    guard: TokenStream,
    /// The names that we took for bindings in patterns that may fail.
    refutable: Vec<Ident>,
    in_arm: bool,
    has_types: bool,
}

impl Copier<'_> {
    fn refutable(&mut self, pat: &mut syn::Pat) {
        let outer = std::mem::replace(&mut self.in_arm, true);
        self.visit_pat_mut(pat);
        self.in_arm = outer;
    }
}

impl VisitMut for Copier<'_> {
    fn visit_item_mut(&mut self, item: &mut syn::Item) {
        match item {
            syn::Item::Fn(function) => self.visit_item_fn_mut(function),
            syn::Item::Const(_) | syn::Item::Static(_) | syn::Item::Use(_) | syn::Item::Type(_) => {
                visit_mut::visit_item_mut(self, item)
            }
            _ => self.has_types = true,
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        visit_mut::visit_item_fn_mut(self, function);
        (function.attrs, function.vis) = (Vec::new(), syn::Visibility::Inherited);
        // A missing `unsafe` is for the original to report.
        let block = &function.block;
        function.block.stmts =
            vec![syn::Stmt::Expr(syn::Expr::Verbatim(quote!(loop {}; unsafe #block)), None)];
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.refutable(&mut arm.pat);
        self.visit_expr_mut(&mut arm.body);
    }

    fn visit_expr_let_mut(&mut self, test: &mut syn::ExprLet) {
        self.refutable(&mut test.pat);
        self.visit_expr_mut(&mut test.expr);
    }

    fn visit_pat_mut(&mut self, pat: &mut syn::Pat) {
        match pat {
            syn::Pat::Range(_) => return,
            syn::Pat::Ident(binding) if self.in_arm => {
                let name = binding.ident.to_string();
                self.refutable.extend(expand::local(&name).map(|local| ident(local.1, binding.ident.span())));
            }
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pat);
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        // A literal keeps its minus, without which `-128` would not fit an `i8`.
        let marked = signed_literal(expr)
            .or(matches!(expr, syn::Expr::Path(_) | syn::Expr::MethodCall(_)).then_some(&*expr));
        let mark = marked.and_then(|marked| self.marks.0.get(&std::ptr::from_ref(marked).cast()));
        if !matches!(mark, Some(Mark::Literal(_))) {
            visit_mut::visit_expr_mut(self, expr);
        }
        let guard = &self.guard;
        match (mark, &mut *expr) {
            (Some(Mark::Literal(ty)), literal) => {
                let ty = ident(ty, literal.span());
                *literal =
                    syn::Expr::Verbatim(quote_spanned!(ty.span()=> #guard::literal::<#ty, _>(#literal)));
            }
            (Some(Mark::Lifetimes(count)), syn::Expr::Path(path)) => {
                path.path.segments.last_mut().into_iter().for_each(|last| name_lifetimes(last, *count))
            }
            (Some(Mark::Forwarded), syn::Expr::MethodCall(call)) => {
                *call.receiver = syn::Expr::Verbatim(without_method(&call.receiver, &call.method, guard));
            }
            (_, syn::Expr::Closure(syn::ExprClosure { body, .. })) => {
                **body = syn::Expr::Verbatim(quote!({ loop {}; #body }))
            }
            (_, syn::Expr::Call(call)) if builtin_macro(call).as_deref() == Some("unroll") => {
                let count = &call.args;
                *expr = syn::Expr::Verbatim(quote!((#count)));
            }
            (_, syn::Expr::Call(call)) if builtin_macro(call).is_some_and(|name| name == "ptx") => {
                let operands = call.args.last();
                *expr = syn::Expr::Verbatim(quote!(#guard::ptx_value(#operands)));
            }
            (_, syn::Expr::Call(call)) if builtin_macro(call).is_some_and(|name| name == "uninit") => {
                *expr = syn::Expr::Verbatim(quote!(#guard::uninit()));
            }
            (_, syn::Expr::Call(call)) if builtin_macro(call).is_some() => {
                let args = call.args.iter().skip(1);
                *expr = syn::Expr::Verbatim(quote!(#guard::fault(&(#(#args,)*))));
            }
            _ => {}
        }
    }
}

/// The literal that `expr` is, apart from minus signs and parentheses.
fn signed_literal(expr: &syn::Expr) -> Option<&syn::Expr> {
    match expr {
        syn::Expr::Lit(_) => Some(expr),
        syn::Expr::Unary(syn::ExprUnary { op: syn::UnOp::Neg(_), expr, .. })
        | syn::Expr::Paren(syn::ExprParen { expr, .. }) => signed_literal(expr),
        _ => None,
    }
}

/// `receiver`, after a check that its device type has no method `name`. Rust tries `&mut self` last of all that a
/// type offers, so any method of that name would be found in place of the decoy.
fn without_method(receiver: &syn::Expr, name: &Ident, guard: &TokenStream) -> TokenStream {
    quote_spanned!(name.span()=> ({
        let __receiver = #receiver;
        {
            struct NoMethodOfThisNameOutsideTheDeviceModule;
            trait Decoy {
                fn #name(&mut self) -> NoMethodOfThisNameOutsideTheDeviceModule { loop {} }
            }
            impl<T: #guard::Identity> Decoy for T {}
            let _: NoMethodOfThisNameOutsideTheDeviceModule = __receiver.#name();
        }
        __receiver
    }))
}

fn name_lifetimes(segment: &mut syn::PathSegment, count: u32) {
    let span = segment.ident.span();
    let written: Vec<_> = match &segment.arguments {
        syn::PathArguments::AngleBracketed(args) => {
            args.args.iter().filter(|arg| !matches!(arg, syn::GenericArgument::Lifetime(_))).collect()
        }
        _ => Vec::new(),
    };
    let lifetimes = (0..count).map(|_| quote_spanned!(span=> '_));
    segment.arguments = syn::PathArguments::AngleBracketed(
        syn::parse_quote_spanned!(span=> ::<#(#lifetimes,)* #(#written),*>),
    );
}
