//! Temporary lifetime extension: which temporaries of a `let` live to the end of its block.
//!
//! ```text
//! let x = (&a().field, f(&b()));    // `a()` does, and `b()` does not
//! ```
//!
//! The rules are about the code as it is written. What inference has added has the node of its operand.

use crate::infer::tree::{Expr, Kind, Pat};
use crate::syntax::ast::Node;
use crate::types::Head;

/// Calls `extend` with each expression whose temporary is extended.
pub fn extended(pat: &Pat, init: &Expr, extend: &mut dyn FnMut(Node)) {
    if borrows(pat) {
        borrowed(init, extend);
    }
    extending(init, extend);
}

/// Whether a `ref` binding points into the matched value itself.
fn borrows(pat: &Pat) -> bool {
    match pat {
        Pat::Bind { by_ref, .. } => by_ref.is_some(),
        Pat::Parts(_, fields) => fields.iter().any(|(_, field)| borrows(field)),
        Pat::Slice(parts, _) | Pat::Or(parts) => parts.iter().any(borrows),
        Pat::Wild | Pat::Value(_) | Pat::Range { .. } | Pat::Deref(_) => false,
    }
}

fn extending(expr: &Expr, extend: &mut dyn FnMut(Node)) {
    match &expr.kind {
        Kind::Borrow(_, inner) | Kind::Deref(inner) if inner.node == expr.node => extending(inner, extend),
        Kind::Borrow(_, place) => {
            borrowed(place, extend);
            extending(place, extend);
        }
        Kind::Cast(inner) | Kind::Block(_, _, Some(inner)) => extending(inner, extend),
        Kind::Build(_, fields, _) => fields.iter().for_each(|(_, field)| extending(field, extend)),
        Kind::Call(callee, args)
            if matches!((&callee.kind, callee.ty.head), (Kind::Function, Head::Constructor(..))) =>
        {
            args.iter().for_each(|arg| extending(arg, extend))
        }
        Kind::If(_, then, otherwise) => {
            [then].into_iter().chain(otherwise).for_each(|branch| extending(branch, extend))
        }
        Kind::Match(_, arms) => arms.iter().for_each(|arm| extending(&arm.body, extend)),
        _ => {}
    }
}

fn borrowed(place: &Expr, extend: &mut dyn FnMut(Node)) {
    match &place.kind {
        Kind::Borrow(_, base) | Kind::Deref(base) | Kind::Field(base, _) | Kind::Index(base, _) => {
            borrowed(base, extend)
        }
        Kind::Local(_) => {}
        _ => extend(place.node),
    }
}
