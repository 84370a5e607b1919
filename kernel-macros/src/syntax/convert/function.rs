//! Converts functions, and the generic parameters and bodies that other items have too.

use super::super::ast::{
    Body, Expr, Function, GenericParam, Generics, ItemId, ItemKind, Pat, PatKind, Start, Type,
};
use super::item::Header;
use super::types::bare;
use super::{Converter, ImplTrait, name, occurrences};
use quote::ToTokens;
use std::mem::{replace, take};

impl<'s> Converter<'s> {
    /// Brings the parameters into scope after those that are there.
    pub(super) fn generics(&mut self, generics: &'s syn::Generics) -> Generics {
        let first = self.context.params.len() as u32;
        let mut result = Generics { first, ..Generics::default() };
        self.context.params.extend(generics.params.iter().filter_map(|param| match param {
            syn::GenericParam::Type(param) => Some(name(&param.ident)),
            syn::GenericParam::Const(param) => Some(name(&param.ident)),
            syn::GenericParam::Lifetime(_) => None,
        }));
        for param in &generics.params {
            let index = first + result.params.len() as u32;
            result.params.push(match param {
                syn::GenericParam::Type(param) => {
                    let bounds = self.bounds(&param.bounds).into_iter();
                    result.bounds.extend(bounds.map(|bound| (bare(Start::Param(index), bound.node), bound)));
                    let default = param.default.as_ref().map(|(_, ty)| self.ty(ty));
                    GenericParam { name: name(&param.ident), const_type: None, default }
                }
                syn::GenericParam::Const(param) => {
                    let default = param.default.as_ref().map(|(_, value)| self.const_arg(value));
                    GenericParam { name: name(&param.ident), const_type: Some(self.ty(&param.ty)), default }
                }
                syn::GenericParam::Lifetime(_) => continue,
            });
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let syn::WherePredicate::Type(predicate) = predicate {
                let (ty, bounds) = (self.ty(&predicate.bounded_ty), self.bounds(&predicate.bounds));
                result.bounds.extend(bounds.into_iter().map(|bound| (ty.clone(), bound)));
            }
        }
        result
    }

    pub(super) fn function(
        &mut self,
        header: Header<'s>,
        (attrs, sig): (&[syn::Attribute], &'s syn::Signature),
        block: Option<&'s syn::Block>,
    ) -> ItemId {
        if let Some(token) = &sig.asyncness {
            self.refuse(token, "an `async` function", "remove `async`: a launch is already asynchronous");
        }
        let id = self.reserve();
        let mut generics = self.generics(&sig.generics);
        self.context.impl_trait = ImplTrait::Param(Vec::new());
        let params = sig.inputs.iter().map(|input| self.param_type(input)).collect();
        if let ImplTrait::Param(bounds) = replace(&mut self.context.impl_trait, ImplTrait::Opaque(id)) {
            let bounds =
                bounds.into_iter().map(|(index, bound)| (bare(Start::Param(index), bound.node), bound));
            generics.bounds.extend(bounds);
        }
        let unnamed = || GenericParam { name: "impl Trait".into(), const_type: None, default: None };
        generics.params.resize_with(self.context.params.len() - generics.first as usize, unnamed);
        let result = self.return_type(&sig.output, Type::Tuple(Vec::new()));
        self.context.impl_trait = ImplTrait::Invalid;

        let body = block.map(|block| {
            self.body(|this| {
                let params = sig.inputs.iter().map(|input| this.param_pattern(input)).collect();
                (params, this.block_expr(block))
            })
        });
        let (has_self, early_lifetimes) = (sig.receiver().is_some(), early_lifetimes(sig));
        // The library's panics take the location of their call, so it is always inlined.
        let out_of_line = !self.library && attrs.iter().any(super::super::expand::is_inline_never);
        self.context.params.truncate(generics.first as usize);
        self.define(
            id,
            header,
            generics,
            ItemKind::Fn(Function {
                params,
                result,
                has_self,
                early_lifetimes,
                body,
                symbol: None,
                out_of_line,
            }),
        )
    }

    fn param_type(&mut self, input: &'s syn::FnArg) -> Type {
        let receiver = match input {
            syn::FnArg::Typed(typed) => return self.ty(&typed.ty),
            syn::FnArg::Receiver(receiver) => receiver,
        };
        let start = self.context.self_item.map_or(Start::Param(0), Start::SelfOf);
        let own = bare(start, self.node(receiver, receiver.self_token.span));
        match &receiver.kind {
            syn::ReceiverKind::Reference(_, _, mutable) => Type::Ref(mutable.is_some(), Box::new(own)),
            syn::ReceiverKind::Typed(_, ty) => self.ty(ty),
            _ => own,
        }
    }

    fn param_pattern(&mut self, input: &'s syn::FnArg) -> Pat {
        match input {
            syn::FnArg::Typed(typed) => self.pattern(&typed.pat),
            syn::FnArg::Receiver(receiver) => {
                let (local, mutable) = (self.keyed_local(None), receiver.mutability.is_some());
                let kind = PatKind::Bind { local, by_ref: false, mutable, inner: None };
                Pat { node: self.node(receiver, receiver.self_token.span), kind }
            }
        }
    }

    pub(super) fn body(&mut self, convert: impl FnOnce(&mut Self) -> (Vec<Pat>, Expr)) -> u32 {
        let outer = take(&mut self.body);
        let (params, value) = convert(self);
        let locals = replace(&mut self.body, outer).locals;
        self.bodies.push(Body { params, value, locals });
        self.bodies.len() as u32 - 1
    }
}

/// rustc binds a lifetime early if it is in a bound, or in no argument's type.
fn early_lifetimes(sig: &syn::Signature) -> u32 {
    let is_early = |param: &&syn::LifetimeParam| {
        let word = param.lifetime.ident.to_string();
        let count = |syntax: &dyn ToTokens| occurrences(syntax.to_token_stream(), &word);
        let types = sig.inputs.iter().filter_map(|input| match input {
            syn::FnArg::Typed(typed) => Some(&typed.ty),
            syn::FnArg::Receiver(_) => None,
        });
        let (bounds, plain): (Vec<_>, Vec<_>) =
            types.partition(|ty| matches!(***ty, syn::Type::ImplTrait(_)));
        !param.bounds.is_empty()
            || count(&sig.generics) + count(&sig.generics.where_clause) > 1
            || bounds.iter().any(|ty| count(ty) > 0)
            || plain.iter().all(|ty| count(ty) == 0)
    };
    sig.generics.lifetimes().filter(is_early).count() as u32
}
