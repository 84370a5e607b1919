//! Finds the method behind `x.name()`, and the function or const behind `Type::name`.

use super::Checker;
use super::expr::step_down;
use super::tree::{Expr, Kind};
use crate::failure::Result;
use crate::program::{Def, LIBRARY};
use crate::resolve::{ScopeRef, contested};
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
}

/// How a receiver is passed after some dereferences.
#[derive(Clone, Copy)]
enum Passing {
    AsItIs,
    Borrowed(bool),
    AsConstPointer,
}

/// A method that takes the receiver as `ty`, after `depth` dereferences.
struct Pick {
    candidate: Candidate,
    depth: usize,
    passing: Passing,
    ty: Ty,
}

impl<'a> Checker<'_, 'a> {
    /// The members called `name` that one of `types` might have, in the order in which rustc prefers them. Those of
    /// imported traits would come last, and are left to [`Checker::imported`].
    fn candidates(&mut self, types: &[Ty], scope: ScopeId, name: &str, node: Node) -> Result<Vec<Candidate>> {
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
                    found.push(Candidate { def, bounded: Some(ty.clone()) });
                }
            }
        }
        let numeric = types
            .iter()
            .any(|ty| matches!(ty.head, Head::Scalar(_)) || self.solver.is_bounded_by(ty, "Number"));
        let is_near = |filed: &str| {
            if filed.is_empty() { numeric } else { types.iter().any(|ty| program.head_name(ty) == filed) }
        };
        let near = program.library_impls(None).iter().filter(|key| is_near(&key.head));
        let mut owners: Vec<Def> = near.map(|key| Def { unit: LIBRARY, item: key.item }).collect();
        for ty in types.iter().filter(|ty| matches!(ty.head, Head::Adt(_))) {
            owners.extend(program.users_impls(None, std::slice::from_ref(ty), None));
        }
        owners.extend(program.prelude_traits(at, name, || program.edition(self.site(node))));
        // A trait is in scope in its own impls.
        if let Some(parent) = program.parent(self.owner).filter(|_| at.unit != LIBRARY) {
            match &program.item(parent).kind {
                ItemKind::Impl { of: Some(of), .. } => owners.extend(program.trait_def(at.unit, of).ok()),
                ItemKind::Trait { .. } => owners.push(parent),
                _ => {}
            }
        }
        found.extend(self.members_of(owners, at, name));
        Ok(found)
    }

    /// To find these takes reading every module that the scope imports from, so they are asked for only if need be.
    /// The second list is of traits that may not be in scope.
    fn imported(&self, scope: ScopeId, name: &str) -> [Vec<Candidate>; 2] {
        let at = ScopeRef { unit: self.owner.unit, scope };
        let traits = self.program.imported_traits(at);
        [traits.certain, traits.contested].map(|owners| self.members_of(owners, at, name))
    }

    fn members_of(&self, owners: Vec<Def>, at: ScopeRef, name: &str) -> Vec<Candidate> {
        let program = self.program;
        let is_usable = |&def: &Def| match (def.unit, program.item(def)) {
            (_, item) if matches!(item.kind, ItemKind::Alias { .. }) => false,
            // The library's own members skip checks, and rustc has resolved a user's call to something else.
            (LIBRARY, _) => at.unit == LIBRARY || !name.starts_with("__"),
            (unit, item) => program.can_see(at, unit, item.visibility),
        };
        let members = owners.into_iter().filter_map(|owner| program.member(owner, name)).filter(is_usable);
        members.map(|def| Candidate { def, bounded: None }).collect()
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
        let mut candidates = self.candidates(&steps, scope, name, node)?;
        let mut pick = self.pick(&steps, &candidates, node)?;
        if !matches!(pick, Some(Pick { depth: 0, passing: Passing::AsItIs, .. })) {
            let [imported, rivals] = self.imported(scope, name);
            if !imported.is_empty() {
                candidates.extend(imported);
                pick = self.pick(&steps, &candidates, node)?;
            }
            let mut picks: Vec<Pick> = pick.into_iter().collect();
            for rival in rivals {
                let other = self.pick(&steps, &[&candidates[..], &[rival]].concat(), node)?;
                let is_new = |other: &Pick| picks.iter().all(|it| it.candidate.def != other.candidate.def);
                picks.extend(other.filter(is_new));
            }
            pick = self.only(picks, name, node)?;
        }
        let Pick { candidate, depth, passing, ty } =
            pick.ok_or_else(|| self.no_member(&steps, name, node))?;
        let place = steps[1..=depth].iter().fold(receiver, step_down);
        let receiver = match passing {
            Passing::Borrowed(mutable) => {
                self.note_borrow(&place);
                place.wrap(ty.clone(), |place| Kind::Borrow(mutable, place))
            }
            Passing::AsItIs => self.reborrowed(place),
            Passing::AsConstPointer => place.wrap(ty.clone(), Kind::Cast),
        };
        let param = self.program.signature(candidate.def)?.params[0].clone();
        Ok((receiver, self.commit(&candidate, &param, &ty, node)?))
    }

    fn pick(&mut self, steps: &[Ty], candidates: &[Candidate], node: Node) -> Result<Option<Pick>> {
        let program = self.program;
        for (depth, step) in steps.iter().enumerate() {
            for passing in
                [Passing::AsItIs, Passing::Borrowed(false), Passing::Borrowed(true), Passing::AsConstPointer]
            {
                let Some(ty) = passed(step, passing) else { continue };
                for candidate in candidates {
                    let Some(param) = self.receiver(candidate.def)? else { continue };
                    // Before edition 2021, an array's `into_iter()` is that of a reference to it.
                    let is_skipped = ty.head == Head::Array
                        && program.built_in(candidate.def) == "into_iter"
                        && program.edition(self.site(node)) < 2021;
                    if !is_skipped
                        && self.solver.resembles(&param, &ty)
                        && self.solver.may_hold(|solver| fit(solver, candidate, &param, &ty).is_some())
                    {
                        return Ok(Some(Pick { candidate: candidate.clone(), depth, passing, ty }));
                    }
                }
            }
        }
        Ok(None)
    }

    /// The type of a method's `self`. The rest of its signature may have what only a host does.
    fn receiver(&self, def: Def) -> Result<Option<Ty>> {
        let program = self.program;
        if let Ok(signature) =
            program.signature(def).map_err(drop).and_then(|it| it.params.first().cloned().ok_or(()))
        {
            return Ok(program.function(def).is_some_and(|function| function.has_self).then_some(signature));
        }
        match (&program.item(def).kind, program.parent(def)) {
            (ItemKind::Fn(function), Some(parent)) if function.has_self => {
                Ok(program.written(parent, |written| written.ty(&function.params[0])).ok())
            }
            (ItemKind::Other, _) => program.check(def).map(|()| None),
            _ => Ok(None),
        }
    }

    pub(super) fn find_associated(
        &mut self,
        ty: &Ty,
        scope: ScopeId,
        name: &str,
        node: Node,
    ) -> Result<Member> {
        let types = [self.solver.resolve(ty)];
        let near = self.candidates(&types, scope, name, node)?;
        let mut found = near.into_iter().find_map(|candidate| self.fitting(candidate, ty));
        if found.is_none() {
            let [imported, rivals] = self.imported(scope, name);
            found = imported.into_iter().find_map(|candidate| self.fitting(candidate, ty));
            if found.is_none() {
                let fitting = rivals.into_iter().filter_map(|rival| self.fitting(rival, ty)).collect();
                found = self.only(fitting, name, node)?;
            }
        }
        let (candidate, own) = found.ok_or_else(|| self.no_member(&types, name, node))?;
        self.commit(&candidate, &own, ty, node)
    }

    /// The candidate and its own type, if that may be `ty`.
    fn fitting(&mut self, candidate: Candidate, ty: &Ty) -> Option<(Candidate, Ty)> {
        let parent = self.program.parent(candidate.def).expect("a member has a parent");
        let own = match self.program.is_trait(parent) {
            true => Ty::leaf(Head::Param(0)),
            false => self.program.declared(parent).ok()?,
        };
        self.solver.may_hold(|solver| fit(solver, &candidate, &own, ty).is_some()).then_some((candidate, own))
    }

    /// Fails if the member depends on which of some rival traits is in scope.
    fn only<T>(&self, mut found: Vec<T>, name: &str, node: Node) -> Result<Option<T>> {
        if found.len() > 1 { Err(contested(self.site(node), name)) } else { Ok(found.pop()) }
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
    let count = solver.program.arity(solver.program.parent(candidate.def)?);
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
