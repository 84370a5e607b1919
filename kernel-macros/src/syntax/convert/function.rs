//! Converts functions, and the generic parameters and bodies that other items have too.

use super::super::ast::{Body, Expr, Function, GenericParam, Generics, ItemKind, Pat, PatKind, Start, Type};
use super::types::bare;
use super::{Converter, Header, ImplTrait, name};
use std::mem::{replace, take};

impl<'s> Converter<'_, 's> {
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

    pub(super) fn function(&mut self, header: Header, function: &'s syn::ItemFn) {
        let (id, sig) = (header.id, &function.sig);
        if let Some(token) = &sig.asyncness {
            self.refuse(token, "an `async` function", "remove `async`: a launch is already asynchronous");
        }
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

        let declared = Function {
            params,
            result,
            has_self: sig.receiver().is_some(),
            body: header.body,
            symbol: header.is_foreign.then(|| self.symbol(function)),
            out_of_line: function.attrs.iter().any(super::super::expand::is_inline_never),
        };
        self.define(&header, &sig.ident, generics, ItemKind::Fn(declared));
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

    pub(super) fn param_pattern(&mut self, input: &'s syn::FnArg) -> Pat {
        match input {
            syn::FnArg::Typed(typed) => self.pattern(&typed.pat),
            syn::FnArg::Receiver(receiver) => {
                let (local, mutable) = (self.keyed_local(None), receiver.mutability.is_some());
                let kind = PatKind::Bind { local, by_ref: false, mutable, inner: None };
                Pat { node: self.node(receiver, receiver.self_token.span), kind }
            }
        }
    }

    pub(super) fn body(&mut self, convert: impl FnOnce(&mut Self) -> (Vec<Pat>, Expr)) -> Body {
        let outer = take(&mut self.body);
        let (params, value) = convert(self);
        let locals = replace(&mut self.body, outer).locals;
        Body { params, value, locals }
    }
}
