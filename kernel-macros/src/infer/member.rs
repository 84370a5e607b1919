//! Finds the method behind `x.name()`, and the function or const behind `Type::name`.

use super::Checker;
use super::expr::step_down;
use super::tree::{Decoy, DecoyTakes, Expr, Kind};
use crate::failure::Result;
use crate::program::{Def, LIBRARY, OWN};
use crate::resolve::{ScopeRef, Visible};
use crate::syntax::ast::{ItemKind, Node, ScopeId};
use crate::types::{Head, Solver, Ty, VarKind};

/// A member, and the generic arguments of its impl or trait.
pub(super) struct Member {
    pub def: Def,
    pub args: Vec<Ty>,
}

#[derive(Clone)]
struct Candidate {
    def: Def,
    /// For a member of a bound's trait, the type that is bounded.
    bounded: Option<Ty>,
    /// Whether rustc is sure to see it. It may be private, or its trait may not be imported.
    sure: bool,
}

/// How a receiver is passed after some dereferences.
#[derive(Clone, Copy)]
enum Passing {
    AsItIs,
    Borrowed(bool),
    AsConstPointer,
}

impl<'a> Checker<'_, 'a> {
    /// The members called `name` that one of `types` might have, in the order in which rustc prefers them.
    fn candidates(&mut self, types: &[Ty], scope: ScopeId, name: &str) -> Result<Vec<Candidate>> {
        let (program, at) = (self.program, ScopeRef { unit: self.owner.unit, scope });
        let mut found: Vec<Candidate> = Vec::new();
        for ty in types
            .iter()
            .filter(|ty| matches!(ty.head, Head::Param(_) | Head::Projection(_) | Head::Opaque(_)))
        {
            for bound in self.solver.bounds_for(ty)? {
                if let Head::Trait(of) = bound.head
                    && bound.args[0] == *ty
                    && let Some(def) = program.member(of, name)
                {
                    found.push(Candidate { def, bounded: Some(ty.clone()), sure: true });
                }
            }
        }
        let numeric = types
            .iter()
            .any(|ty| matches!(ty.head, Head::Scalar(_)) || self.solver.is_bounded_by(ty, "Number"));
        for (block, filed) in program.impls(None)?.iter() {
            let near = match filed.is_empty() {
                true => numeric || block.unit != LIBRARY,
                false => types.iter().any(|ty| program.head_name(ty) == filed),
            };
            if near && let Some(def) = program.member(*block, name) {
                let (item, home) =
                    (program.item(def), ScopeRef { unit: def.unit, scope: program.item(def).scope });
                let visible = !item.private || def.unit == LIBRARY || program.encloses(home, at);
                // A kernel inside a device module is a unit of its own, and sees the module's private items.
                if visible || def.unit != at.unit {
                    found.push(Candidate { def, bounded: None, sure: visible });
                }
            }
        }
        for unit in 0..program.units.len() as u32 {
            for (_, item) in program.unit(unit).trait_members.iter().filter(|member| member.0 == name) {
                let of = Def { unit, item: *item };
                let visible = program.trait_visible(at, of);
                if visible != Visible::No
                    && let Some(def) = program.member(of, name)
                {
                    found.push(Candidate { def, bounded: None, sure: visible == Visible::Yes });
                }
            }
        }
        found.retain(|candidate| !matches!(program.item(candidate.def).kind, ItemKind::Alias { .. }));
        // The library's own members skip checks, and rustc has resolved a user's call to something else.
        if at.unit != LIBRARY && name.starts_with("__") {
            found.retain(|candidate| candidate.def.unit != LIBRARY);
        }
        Ok(found)
    }

    /// Of the matches in the order of preference, takes the first, unless what is in scope could change that.
    fn settle<T>(
        &self,
        mut matches: impl Iterator<Item = (Candidate, T)>,
        node: Node,
    ) -> Option<Result<(Candidate, T)>> {
        let first = matches.next()?;
        if !first.0.sure
            && let Some((other, _)) = matches.find(|other| other.0.def != first.0.def)
        {
            let owner = |def| match self.program.parent(def).filter(|&of| self.program.is_trait(of)) {
                Some(of) => format!("`{}`'s", self.program.name(of)),
                None => "the type's own".into(),
            };
            let name = self.program.name(other.def);
            let message = format!("`{name}` could be {} or {}", owner(first.0.def), owner(other.def));
            let help = format!(
                "`use` the trait that you mean here in the device code, or write `Trait::{name}(..)`"
            );
            return Some(Err(self.site(node).refuse(message, help)));
        }
        Some(Ok(first))
    }

    pub(super) fn find_method(
        &mut self,
        receiver: Expr<'a>,
        scope: ScopeId,
        name: &str,
        node: Node,
    ) -> Result<(Expr<'a>, Member)> {
        self.solver.solve();
        let steps: Vec<Ty> =
            self.autoderef(&receiver.ty, node)?.iter().map(|step| self.solver.resolve(step)).collect();
        let mut candidates = self.candidates(&steps, scope, name)?;
        candidates.retain(|candidate| {
            self.program.function(candidate.def).is_some_and(|function| function.has_self)
        });
        let mut matches = Vec::new();
        'search: for (depth, step) in steps.iter().enumerate() {
            for passing in
                [Passing::AsItIs, Passing::Borrowed(false), Passing::Borrowed(true), Passing::AsConstPointer]
            {
                let Some(ty) = passed(step, passing) else { continue };
                // Before 2021, this call borrows the array.
                if ty.head == Head::Array
                    && name == "into_iter"
                    && self.program.unit(self.owner.unit).edition < 2021
                {
                    continue;
                }
                for candidate in &candidates {
                    let param = &self.program.signature(candidate.def)?.params[0];
                    if self.solver.resembles(param, &ty)
                        && self.solver.may_hold(|solver| fit(solver, candidate, param, &ty).is_some())
                    {
                        matches.push((candidate.clone(), (depth, passing, ty.clone())));
                        if candidate.sure {
                            break 'search;
                        }
                    }
                }
            }
        }
        let settled = self.settle(matches.into_iter(), node);
        let (candidate, (depth, passing, ty)) =
            settled.unwrap_or_else(|| Err(self.no_member(&steps, name, node)))?;
        if self.owner.unit == OWN && (name != "into_iter" || self.program.unit(OWN).edition >= 2021) {
            self.plant_decoys(&steps[..=depth], passing, name, node);
        }
        let place = steps[1..=depth].iter().fold(receiver, step_down);
        let receiver = match passing {
            Passing::Borrowed(mutable) => {
                self.note_borrow(&place);
                place.wrap(ty.clone(), |place| Kind::Borrow(mutable, place))
            }
            Passing::AsItIs => place,
            Passing::AsConstPointer => place.wrap(ty.clone(), Kind::Cast),
        };
        let param = self.program.signature(candidate.def)?.params[0].clone();
        Ok((receiver, self.commit(&candidate, &param, &ty, node)?))
    }

    /// Code that we cannot see may have a method that rustc finds before the one at the last of `steps`.
    fn plant_decoys(&mut self, steps: &[Ty], passing: Passing, name: &str, node: Node) {
        let mut decoys = Vec::new();
        for (derefs, step) in steps.iter().enumerate() {
            let takes = match passing {
                // An array becomes a slice by no dereference that can be written.
                _ if derefs > 0 && steps[derefs - 1].head == Head::Array => continue,
                _ if derefs + 1 < steps.len() && step.head == Head::Ref(true) => DecoyTakes::MutableOfMutable,
                _ if derefs + 1 < steps.len() => DecoyTakes::Mutable,
                Passing::AsConstPointer => DecoyTakes::Mutable,
                Passing::Borrowed(true) => DecoyTakes::Shared,
                Passing::Borrowed(false) if self.must_be_sized(step) => DecoyTakes::Value,
                _ => continue,
            };
            let key = (name.to_owned(), step.clone(), takes);
            if !self.decoyed.contains(&key) {
                self.decoyed.push(key);
                decoys.push(Decoy { derefs, takes });
            }
        }
        if !decoys.is_empty() {
            self.decoys.push((node, decoys));
        }
    }

    /// Only such a type can go to a decoy by value.
    fn must_be_sized(&self, ty: &Ty) -> bool {
        let program = self.program;
        match ty.head {
            Head::Param(0) if program.parent(self.owner).is_some_and(|of| program.is_trait(of)) => false,
            Head::Param(_) => !program.unit(OWN).relaxes_sized,
            Head::Projection(_) => false,
            _ => !ty.is_unsized(),
        }
    }

    pub(super) fn find_associated(
        &mut self,
        ty: &Ty,
        scope: ScopeId,
        name: &str,
        node: Node,
    ) -> Result<Member> {
        let (program, types) = (self.program, [self.solver.resolve(ty)]);
        let mut matches = Vec::new();
        for candidate in self.candidates(&types, scope, name)? {
            let parent = program.parent(candidate.def).expect("a member has a parent");
            let own =
                if program.is_trait(parent) { Ty::leaf(Head::Param(0)) } else { program.declared(parent)? };
            if self.solver.may_hold(|solver| fit(solver, &candidate, &own, ty).is_some()) {
                let sure = candidate.sure;
                matches.push((candidate, own));
                if sure {
                    break;
                }
            }
        }
        let (candidate, own) = self
            .settle(matches.into_iter(), node)
            .unwrap_or_else(|| Err(self.no_member(&types, name, node)))?;
        self.commit(&candidate, &own, ty, node)
    }

    fn commit(&mut self, candidate: &Candidate, declared: &Ty, actual: &Ty, node: Node) -> Result<Member> {
        self.solver.site = self.site(node);
        let args = unify_with(&mut self.solver, candidate, declared, actual);
        Ok(Member { def: candidate.def, args: args.ok_or_else(|| self.mismatch(declared, actual, node))? })
    }
}

fn passed(ty: &Ty, passing: Passing) -> Option<Ty> {
    match passing {
        Passing::AsItIs => (!ty.is_unsized()).then(|| ty.clone()),
        Passing::Borrowed(mutable) => Some(ty.wrap(Head::Ref(mutable))),
        Passing::AsConstPointer => (ty.head == Head::Ptr(true)).then(|| ty.args[0].wrap(Head::Ptr(false))),
    }
}

/// Makes `declared`, a type in the candidate's impl or trait, the same as `actual`. Gives their arguments.
fn unify_with(solver: &mut Solver, candidate: &Candidate, declared: &Ty, actual: &Ty) -> Option<Vec<Ty>> {
    let count = solver.program.item(candidate.def).generics.first as usize;
    let mut args: Vec<Ty> = candidate.bounded.iter().cloned().collect();
    args.resize_with(count, || solver.var(VarKind::Any));
    let declared = solver.normalize(&declared.subst(&args));
    solver.unify(&declared, actual).then_some(args)
}

/// As [`unify_with`], and requires what the impl or trait does.
fn fit(solver: &mut Solver, candidate: &Candidate, declared: &Ty, actual: &Ty) -> Option<()> {
    let (program, args) = (solver.program, unify_with(solver, candidate, declared, actual)?);
    let parent = program.parent(candidate.def)?;
    if program.is_trait(parent) {
        solver.require(&Ty::new(Head::Trait(parent), args));
    } else {
        program.predicates(parent).ok()?.iter().for_each(|predicate| solver.require(&predicate.subst(&args)));
    }
    Some(())
}
