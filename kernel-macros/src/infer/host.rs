//! Keeps what only a host can do from failing a whole body, so that the validator can judge it.
//!
//! The library has no `Vec`, so code that uses one has no types. From the first statement with such code, the rest
//! of its block is *fenced* off, and stands for its runtime calls alone:
//!
//! ```text
//! if TRACE { log(x); let all = vec![x]; dump(&all) }    ->    if TRACE { log(x); runtime_call "vec!" }
//! ```
//!
//! That is an error unless folding removes it. Fenced code may also be all that gives a number its type. Then we
//! cannot know that type, and the whole function stands for the call.

use super::expr::Checked;
use super::tree::{Expr, Kind};
use super::{Checker, Expect};
use crate::failure::{self, Failure, runtime_call};
use crate::syntax::ast::{self, LocalId, Needs, Node};
use crate::types::{Head, Ty, VarKind};

#[derive(Default)]
pub(super) struct HostCode {
    /// Each use of a local so far, and the newest local that is bound.
    pub mentioned: Vec<LocalId>,
    pub newest: LocalId,
    /// The types that fenced code could have told us more about.
    exposed: Vec<Ty>,
    /// The first call that was fenced off.
    pub first: Option<Failure>,
}

/// For the statements of one block.
#[derive(Default)]
pub(super) struct Fence {
    /// How many stand before it.
    kept: usize,
    calls: Vec<Failure>,
    /// The locals up to this one are outside it.
    newest: LocalId,
}

impl<'a> Checker<'_, 'a> {
    /// A runtime call is placed where the body leads to it.
    pub(super) fn fail_at(&mut self, node: Node, mut failure: Failure) {
        if let failure::Kind::Runtime(_) = *failure.kind {
            failure = Failure { site: self.site(node), callers: Vec::new(), ..failure };
        }
        self.solver.failures.push(failure);
    }

    pub(super) fn host_macro(
        &mut self,
        needs: Needs,
        name: &str,
        args: Option<&'a [ast::Expr]>,
        node: Node,
    ) -> Checked<'a> {
        match args {
            Some(args) => args.iter().for_each(|arg| drop(self.expr(arg, Expect::Nothing))),
            None => self.host.mentioned.extend(0..self.locals.len() as LocalId),
        }
        let call = runtime_call(needs, name);
        match (needs, args) {
            (Needs::Output, Some(_)) => {
                Ok((Ty::unit(), Kind::Runtime { calls: vec![(node, call)], returns: true }))
            }
            _ => Err(self.site(node).fail(failure::Kind::Runtime(call))),
        }
    }

    /// Checks the next statement of a block.
    pub(super) fn fenced<T>(&mut self, fence: &mut Fence, check: impl FnOnce(&mut Self) -> T) -> T {
        let failures = self.solver.failures.len();
        let mentioned = self.host.mentioned.len();
        if fence.calls.is_empty() {
            fence.newest = self.host.newest;
        }
        let checked = check(self);
        let is_call = |failure: &Failure| matches!(*failure.kind, failure::Kind::Runtime(_));
        if fence.calls.is_empty() && !self.solver.failures[failures..].iter().any(is_call) {
            fence.kept += 1;
            return checked;
        }
        // Other failures follow from the calls. `let list: Vec<u8> = vec![]` is one mistake.
        fence.calls.extend(self.solver.failures.drain(failures..).rfind(is_call));
        let outer = self.host.mentioned[mentioned..].iter().filter(|&&local| local <= fence.newest);
        self.host.exposed.extend(outer.filter_map(|&local| self.locals[local as usize].clone()));
        checked
    }

    /// How many statements stay, and what stands for the others. `None` if all do.
    pub(super) fn close(&mut self, fence: Fence, node: Node) -> Option<(usize, Expr<'a>)> {
        self.host.first.get_or_insert(fence.calls.first()?.clone());
        let ty = self.var();
        let targets = self.breakable.iter().map(|target| &target.1).chain([&self.result, &ty]);
        self.host.exposed.extend(targets.cloned());
        let call = |failure: Failure| match *failure.kind {
            failure::Kind::Runtime(call) => (failure.site.node, call),
            _ => unreachable!("only calls are fenced off"),
        };
        let calls = fence.calls.into_iter().map(call).collect();
        Some((fence.kept, Expr { node, ty, kind: Kind::Runtime { calls, returns: false } }))
    }

    /// Fails the body if a number would get its default type only because some code is fenced off.
    pub(super) fn check_exposed(&mut self) {
        fn has_number(checker: &Checker, ty: &Ty) -> bool {
            match ty.head {
                Head::Var(_) => checker.solver.var_kind(ty) != Some(VarKind::Any),
                _ => ty.has_var() && ty.args.iter().any(|arg| has_number(checker, arg)),
            }
        }
        if self.host.exposed.iter().any(|ty| has_number(self, &self.solver.resolve(ty))) {
            self.solver.failures.extend(self.host.first.clone());
        }
    }
}
