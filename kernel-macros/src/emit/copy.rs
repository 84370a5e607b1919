//! The checked copy of a function: its body as we understood it, for rustc to confirm.
//!
//! Its locals have our names for them, so one that we resolved otherwise than rustc does is not found. Its
//! literals claim the types that we inferred. It is all dead code, so borrow errors are not said twice.

use super::{allowed, quiet};
use crate::compile::Facts;
use crate::gather::surroundings;
use crate::infer::tree::{Decoy, DecoyTakes};
use crate::source::{Source, ident};
use crate::syntax::convert::builtin_macro;
use crate::syntax::expand;
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use rustc_hash::FxHashMap;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};

enum Mark {
    Literal(&'static str),
    Lifetimes(u32),
    Decoys(Vec<Decoy>),
}

/// What to claim of expressions, by their addresses in the expanded tree.
pub struct Marks {
    claims: FxHashMap<*const (), Mark>,
    /// The copies go in a `macro_rules!`, where `forbid(unsafe_code)` takes our `unsafe` for the user's.
    pub is_in_macro: bool,
}

impl Marks {
    pub fn new(source: &Source, facts: &Facts) -> Marks {
        let literals = facts.literals.iter().map(|&(node, ty)| (node, Mark::Literal(ty)));
        let calls = facts.generic_calls.iter().map(|&(node, count)| (node, Mark::Lifetimes(count)));
        let decoys = facts.decoys.iter().map(|(node, decoys)| (*node, Mark::Decoys(decoys.clone())));
        let address = |node: u32| std::ptr::from_ref(source.own.nodes[node as usize]).cast();
        let claims = literals.chain(calls).chain(decoys).map(|(node, mark)| (address(node), mark)).collect();
        Marks { claims, is_in_macro: false }
    }

    pub fn checked_copy(&self, function: &mut syn::ItemFn) -> TokenStream {
        let (marked, quiet) = (self.mark(&mut function.sig, &mut function.block), quiet());
        let (names, syn::ItemFn { sig, block, .. }) = (marked.names(marked.has_copy), &*function);
        let copy = marked.has_copy.then(|| quote!(#sig #block));
        let allowed = allowed(&function.attrs);
        quote!(#quiet #(#allowed)* const _: () = { #copy #names };)
    }

    /// Turns a function into its checked copy.
    pub fn mark(&self, sig: &mut syn::Signature, block: &mut syn::Block) -> Marked {
        let runtime = surroundings::runtime();
        let marked = Marked { has_copy: true, refutable: Vec::new(), bound: Vec::new(), used: Vec::new() };
        let mut copier = Copier {
            marks: self,
            guard: quote!(#runtime::__private::guard),
            marked,
            in_arm: false,
            in_const: false,
        };
        copier.function(sig, block);
        copier.marked
    }
}

/// What marking found in a function.
pub struct Marked {
    /// False if it declares a type or an impl, a second copy of which would not be the same one.
    pub has_copy: bool,
    /// The names that we took for bindings in patterns that may fail.
    refutable: Vec<Ident>,
    /// Each binding and each use of a local, under our name for it.
    bound: Vec<Ident>,
    used: Vec<Ident>,
}

impl Marked {
    /// The checks that need no types. A function that `is_copied` has those of its locals in the copy.
    pub fn names(&self, is_copied: bool) -> TokenStream {
        let Marked { refutable, bound, used, .. } = self;
        let locals = (!is_copied).then(|| quote!(#(let #bound = ();)* #(#used;)*));
        // `name @ _` cannot be a const, as a bare name in a pattern can.
        let names = quote!(fn __names() { #(let #refutable @ _ = ();)* #locals });
        if refutable.is_empty() && is_copied { TokenStream::new() } else { names }
    }
}

struct Copier<'m> {
    marks: &'m Marks,
    guard: TokenStream,
    marked: Marked,
    in_arm: bool,
    /// rustc runs a `const` block even in dead code, and an inner `const fn` too, so they cannot call a decoy.
    in_const: bool,
}

impl Copier<'_> {
    fn function(&mut self, sig: &mut syn::Signature, block: &mut syn::Block) {
        self.visit_signature_mut(sig);
        self.visit_block_mut(block);
        // A missing `unsafe` is for the original to report.
        let is_unsafe = matches!(sig.safety, syn::Safety::Unsafe(_));
        let trust = (is_unsafe || !self.marks.is_in_macro).then(|| quote!(unsafe));
        let stop = (!self.in_const).then(|| quote!(loop {};));
        block.stmts = vec![syn::Stmt::Expr(syn::Expr::Verbatim(quote!(#stop #trust #block)), None)];
    }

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
            syn::Item::ForeignMod(_) => {}
            _ => {
                self.marked.has_copy = false;
                visit_mut::visit_item_mut(self, item)
            }
        }
    }

    fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
        // A const beside it in the copy may call it, so it has to run.
        let outer = std::mem::replace(&mut self.in_const, function.sig.constness.is_some());
        self.function(&mut function.sig, &mut function.block);
        self.in_const = outer;
        (function.attrs, function.vis) = (allowed(&function.attrs), syn::Visibility::Inherited);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let outer = std::mem::replace(
            &mut self.in_arm,
            local.init.as_ref().is_some_and(|init| init.diverge.is_some()),
        );
        self.visit_pat_mut(&mut local.pat);
        self.in_arm = outer;
        local.init.iter_mut().for_each(|init| self.visit_local_init_mut(init));
    }

    fn visit_expr_path_mut(&mut self, expr: &mut syn::ExprPath) {
        match expr.path.get_ident() {
            Some(name) => self.marked.used.extend(expand::local(&name.to_string()).map(|_| name.clone())),
            None => visit_mut::visit_expr_path_mut(self, expr),
        }
    }

    fn visit_expr_const_mut(&mut self, block: &mut syn::ExprConst) {
        let outer = std::mem::replace(&mut self.in_const, true);
        self.visit_block_mut(&mut block.block);
        self.in_const = outer;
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
            syn::Pat::Ident(binding) => {
                if let Some((_, name)) = expand::local(&binding.ident.to_string()) {
                    self.marked.bound.push(binding.ident.clone());
                    self.marked.refutable.extend(self.in_arm.then(|| ident(name, binding.ident.span())));
                }
            }
            _ => {}
        }
        visit_mut::visit_pat_mut(self, pat);
    }

    fn visit_expr_mut(&mut self, expr: &mut syn::Expr) {
        // A literal keeps its minus, without which `-128` would not fit an `i8`.
        let marked = signed_literal(expr)
            .or(matches!(expr, syn::Expr::Path(_) | syn::Expr::MethodCall(_)).then_some(&*expr));
        let mark = marked.and_then(|marked| self.marks.claims.get(&std::ptr::from_ref(marked).cast()));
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
            (Some(Mark::Decoys(decoys)), syn::Expr::MethodCall(call)) if !self.in_const => {
                *call.receiver = syn::Expr::Verbatim(past_decoys(&call.receiver, &call.method, decoys));
            }
            (_, syn::Expr::Closure(syn::ExprClosure { body, .. })) => {
                **body = syn::Expr::Verbatim(quote!({ loop {}; (#body) }))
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
            (_, syn::Expr::Call(call)) if builtin_macro(call).is_some_and(|name| name == "offset_of") => {
                *expr = syn::Expr::Verbatim(offset_of(call).unwrap_or_default());
            }
            (_, syn::Expr::Call(call)) if builtin_macro(call).is_some_and(|name| name == "print") => {
                let args = call.args.iter().skip(1);
                *expr = syn::Expr::Verbatim(quote!(#guard::print(&(#(#args,)*))));
            }
            (_, syn::Expr::Call(call)) if builtin_macro(call).is_some() => {
                let args = call.args.iter().skip(1);
                *expr = syn::Expr::Verbatim(quote!(#guard::fault(&(#(#args,)*))));
            }
            _ => {}
        }
    }
}

/// The macro call that `__kernel::offset_of::<T>("field", ..)` came from. Its expansion would need `unsafe`.
fn offset_of(call: &syn::ExprCall) -> Option<TokenStream> {
    let syn::Expr::Path(callee) = &*call.func else { return None };
    let syn::PathArguments::AngleBracketed(ty) = &callee.path.segments.last()?.arguments else { return None };
    let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(fields), .. }) = call.args.first()? else {
        return None;
    };
    let (ty, fields) = (&ty.args, fields.parse::<TokenStream>().ok()?);
    Some(quote!(::core::mem::offset_of!(#ty, #fields)))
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

/// `receiver`, after checks that rustc finds no method `name` before it gets to ours. One that it did find would
/// be called in place of a decoy, or be ambiguous with it.
fn past_decoys(receiver: &syn::Expr, name: &Ident, decoys: &[Decoy]) -> TokenStream {
    let span = name.span();
    let checks = decoys.iter().map(|decoy| {
        let (this, of) = match decoy.takes {
            DecoyTakes::Value => (quote!(self), quote!(T)),
            DecoyTakes::Shared => (quote!(&self), quote!(T)),
            DecoyTakes::Mutable => (quote!(&mut self), quote!(T)),
            DecoyTakes::MutableOfMutable => (quote!(&mut self), quote!(&mut T)),
        };
        let sized = (decoy.takes == DecoyTakes::Value).then(|| quote!(where Self: ::core::marker::Sized));
        let derefs = (0..=decoy.derefs).map(|_| quote_spanned!(span=> *));
        quote_spanned!(span=> {
            struct OnlyTheHostHasThisMethod;
            trait RenameTheHostMethodOrWriteThePath {
                fn #name(#this) -> OnlyTheHostHasThisMethod #sized { loop {} }
            }
            impl<T: ?::core::marker::Sized> RenameTheHostMethodOrWriteThePath for #of {}
            let _: OnlyTheHostHasThisMethod = (#(#derefs)* __receiver).#name();
        })
    });
    quote_spanned!(span=> (*{ let __receiver = &(#receiver); #(#checks)* __receiver }))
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
