//! Answers the questions that lowering has about types without parameters.

use super::select::{Choice, MAX_TYPE_SIZE};
use super::{Head, Solver, Ty, VarKind};
use crate::failure::{Result, Site};
use crate::program::{Def, Program};

/// What a use of a function or const comes to, once its types are known.
pub enum Instance {
    Item(Def, Vec<Ty>),
    /// `Clone::clone` for a type that has no impl to call.
    Clone(Ty),
}

impl<'a> Program<'a> {
    fn concrete(&self, site: Site) -> Solver<'_, 'a> {
        let mut solver = Solver::new(self, site);
        solver.reveal = true;
        solver
    }

    /// What a type without parameters comes to, with its projections and opaque types looked up.
    pub fn normal(&self, ty: &Ty, site: Site) -> Result<Ty> {
        if !ty.has_alias() {
            return Ok(ty.clone());
        }
        self.types.normal.get(ty, || {
            let mut solver = self.concrete(site);
            let normal = solver.normalize(ty);
            Ok(solver.answer(&[normal])?.remove(0))
        })
    }

    /// The value of a projection of closed types, worked out once.
    ///
    /// In `Sum<Prod<A, B>, C>` of numbers that are types, a variable for the product would have every impl of `Add`
    /// tried against it, at each of its digits.
    pub(super) fn projected(&self, projection: &Ty, site: Site) -> Option<Ty> {
        if !projection.args.iter().all(Ty::is_closed) {
            return None;
        }
        let project = || {
            let mut solver = Solver::new(self, site);
            let value = solver.var(VarKind::Any);
            solver.require(&Ty::new(Head::Equals, vec![projection.clone(), value.clone()]));
            Ok(solver.answer(&[value])?.remove(0))
        };
        self.types.projected.get(projection, || self.nested(site, project)).ok().filter(Ty::is_closed)
    }

    /// The type behind an `impl Trait` result. For a trait's method, that is what the impl's has in its place.
    pub(super) fn revealed(&self, opaque: Def, args: &[Ty], site: Site) -> Result<Ty> {
        let function = self.parent(opaque).expect("an opaque type has a function");
        let normal = args.iter().map(|arg| self.normal(arg, site)).collect::<Result<_>>()?;
        match self.instance(function, normal, site)? {
            Instance::Item(method, args) if method != function => {
                let given = self.normal(&self.signature(method)?.result.subst(&args), site)?;
                counterpart(opaque, &self.signature(function)?.result, &given).ok_or_else(|| {
                    let message = "device code cannot nest `impl Trait` in the result of a trait's method";
                    self.site(opaque).refuse(message, "name the inner type, or use an associated type")
                })
            }
            _ => Ok(self.hidden_type(opaque)?.subst(args)),
        }
    }

    pub fn is_copy(&self, ty: &Ty, site: Site) -> bool {
        self.holds(&ty.wrap(Head::Trait(self.library("core::marker::Copy"))), site)
    }

    /// Proves a predicate without parameters, and all that its impl requires.
    pub fn holds(&self, predicate: &Ty, site: Site) -> bool {
        self.types.proved.get(predicate, || Ok(self.concrete(site).might(predicate))) == Ok(true)
    }

    /// The impl that makes a predicate true, with its arguments, unless the language does.
    fn selected(&self, predicate: &Ty, site: Site) -> Result<Option<(Def, Vec<Ty>)>> {
        self.types.selected.get(predicate, || {
            let mut solver = self.concrete(site);
            match solver.choose(predicate, true)? {
                Choice::Impl(chosen) => {
                    self.check(chosen).map_err(|failure| failure.called_at(site))?;
                    let args = solver.confirm(predicate, Choice::Impl(chosen))?;
                    Ok(Some((chosen, solver.answer(&args)?)))
                }
                Choice::BuiltIn(_) => Ok(None),
                _ => Err(solver.unproved(predicate)),
            }
        })
    }

    /// For a member of a trait, finds the impl's, or the default.
    pub fn instance(&self, def: Def, args: Vec<Ty>, site: Site) -> Result<Instance> {
        let Some(of) = self.parent(def).filter(|&parent| self.is_trait(parent)) else {
            return Ok(Instance::Item(def, args));
        };
        let (trait_args, own) = args.split_at(self.arity(of));
        let predicate = Ty::new(Head::Trait(of), trait_args.to_vec());
        let selected = self.selected(&predicate, site)?;
        Ok(match selected.and_then(|(chosen, args)| Some((self.member(chosen, self.name(def))?, args))) {
            Some((member, impl_args)) => {
                Instance::Item(member, impl_args.into_iter().chain(own.iter().cloned()).collect())
            }
            None if self.built_in(def) == "clone" => Instance::Clone(args[0].clone()),
            None => Instance::Item(def, args),
        })
    }
}

/// The part of `given` that stands where `declared` has `opaque`.
fn counterpart(opaque: Def, declared: &Ty, given: &Ty) -> Option<Ty> {
    if declared.head == Head::Opaque(opaque) {
        return Some(given.clone());
    }
    let mut parts = declared.args.iter().zip(&given.args).filter(|_| declared.head == given.head);
    parts.find_map(|(declared, given)| counterpart(opaque, declared, given))
}

impl Solver<'_, '_> {
    /// Ends a question about types without parameters.
    fn answer(mut self, types: &[Ty]) -> Result<Vec<Ty>> {
        self.solve();
        let types: Vec<Ty> = types.iter().map(|ty| self.resolve(ty)).collect();
        match (
            self.failures.into_iter().next(),
            types.iter().find(|ty| ty.has_var() || ty.size > MAX_TYPE_SIZE),
        ) {
            (Some(failure), _) => Err(failure),
            (None, Some(ty)) => {
                Err(self.site.puzzle(format!("cannot work out the type `{}`", self.program.show(ty))))
            }
            (None, None) => Ok(types),
        }
    }
}
