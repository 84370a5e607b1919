//! Finds what proves a predicate: a bound, a built-in rule or an impl.

use super::{Head, Signature, Solver, Ty, VarKind};
use crate::failure::{Failure, Kind, Result, Site};
use crate::program::{Def, LIBRARY};
use crate::syntax::ast::Scalar;

/// How many impls may lie between a predicate and its proof.
const MAX_DEPTH: u32 = 256;
/// How many parts a type may have.
pub const MAX_TYPE_SIZE: u32 = 5000;

pub fn too_large(site: Site) -> Failure {
    let message = format!("a type here nests more than {MAX_DEPTH} deep, or has over {MAX_TYPE_SIZE} parts");
    site.doubt(message, "use a loop in place of the nesting")
}

/// `ty` with all its variables made one.
fn shape(ty: &Ty) -> Ty {
    match ty.head {
        Head::Var(_) => Ty::leaf(Head::Var(0)),
        _ if ty.has_var() => ty.map(&mut shape),
        _ => ty.clone(),
    }
}

pub enum Outcome {
    Done,
    Stalled,
}

pub(super) enum Choice {
    Bound(Ty),
    Impl(Def),
    /// It holds if these do.
    BuiltIn(Vec<Ty>),
    Ambiguous,
    None,
}

impl Solver<'_, '_> {
    pub(super) fn advance(&mut self, predicate: &Ty) -> Result<Outcome> {
        if self.depth > MAX_DEPTH || predicate.size > MAX_TYPE_SIZE {
            return Err(too_large(self.site));
        }
        if predicate.head == Head::Equals {
            return self.project(&predicate.args[0], &predicate.args[1]);
        }
        if predicate.has_error() || !self.thorough && !predicate.has_var() {
            return Ok(Outcome::Done);
        }
        if self.known.contains_key(predicate) {
            return Ok(Outcome::Done);
        }
        let choice = self.choose(predicate, false)?;
        if matches!(choice, Choice::Impl(_)) && self.thorough {
            self.remember(predicate, predicate);
        }
        match choice {
            Choice::Ambiguous => return Ok(Outcome::Stalled),
            Choice::None if self.thorough || !self.is_marker(predicate) => {
                return Err(self.unproved(predicate));
            }
            choice => self.confirm(predicate, choice)?,
        };
        Ok(Outcome::Done)
    }

    /// No code depends on which impl of such a trait there is, so it may be one that we cannot see.
    fn is_marker(&self, predicate: &Ty) -> bool {
        matches!(predicate.head, Head::Trait(of) if self.program.members(of).is_empty())
    }

    pub(super) fn unproved(&self, predicate: &Ty) -> Failure {
        self.site.unseen(format!("impl for `{}`", self.program.show(predicate)))
    }

    fn equate(&mut self, wanted: &Ty, found: &Ty) -> Result<Outcome> {
        if self.unify(wanted, found) {
            return Ok(Outcome::Done);
        }
        let (wanted, found) =
            (self.program.show(&self.resolve(wanted)), self.program.show(&self.resolve(found)));
        Err(self.site.puzzle(format!("expected `{wanted}`, found `{found}`")))
    }

    fn project(&mut self, alias: &Ty, wanted: &Ty) -> Result<Outcome> {
        let program = self.program;
        if let Some(known) = self.known.get(alias).cloned() {
            return self.equate(wanted, &known);
        }
        let value = match alias.head {
            _ if alias.has_error() => Ty::leaf(Head::Error),
            Head::Opaque(_) if alias.has_var() => return Ok(Outcome::Stalled),
            Head::Opaque(def) => program.revealed(def, &alias.args, self.site)?,
            Head::Projection(member) => {
                let of = program.parent(member).expect("an associated type has a trait");
                let (trait_args, own_args) = alias.args.split_at(program.arity(of));
                let predicate = Ty::new(Head::Trait(of), trait_args.to_vec());
                let choice = self.choose(&predicate, true)?;
                if matches!(choice, Choice::Impl(_)) {
                    self.remember(alias, wanted);
                }
                match choice {
                    Choice::Ambiguous => return Ok(Outcome::Stalled),
                    Choice::None => return Err(self.unproved(&predicate)),
                    choice @ Choice::Bound(_) => {
                        self.confirm(&predicate, choice)?;
                        return self.project_by_bounds(&self.resolve(alias), wanted);
                    }
                    choice @ Choice::BuiltIn(_) => {
                        self.confirm(&predicate, choice)?;
                        match self.callable(&alias.args[0])? {
                            Some(signature) => return self.equate(wanted, &signature.result),
                            None => Ty::new(
                                alias.head,
                                vec![alias.args[0].args[0].clone(), alias.args[1].clone()],
                            ),
                        }
                    }
                    Choice::Impl(def) => {
                        let mut args = self.confirm(&predicate, Choice::Impl(def))?;
                        args.extend_from_slice(own_args);
                        let given = program.member(def, program.name(member));
                        program.declared(given.ok_or_else(|| self.unproved(&predicate))?)?.subst(&args)
                    }
                }
            }
            _ => alias.clone(),
        };
        let value = self.normalize(&value);
        self.equate(wanted, &value)
    }

    /// A projection that no bound gives a value stands for itself.
    fn project_by_bounds(&mut self, alias: &Ty, wanted: &Ty) -> Result<Outcome> {
        for bound in self.bounds_for(&alias.args[0])? {
            if bound.head == Head::Equals
                && bound.args[0].head == alias.head
                && self.matches(&bound.args[0], alias)
            {
                let is_assumed = self.assumed.contains(&bound);
                let value = if is_assumed { bound.args[1].clone() } else { self.normalize(&bound.args[1]) };
                return self.equate(wanted, &value);
            }
        }
        self.equate(wanted, alias)
    }

    /// Whether a bound is about the same types as a predicate or projection with the same head.
    fn matches(&mut self, bound: &Ty, goal: &Ty) -> bool {
        bound == goal || self.may_hold(|this| this.apply(bound, goal))
    }

    fn apply(&mut self, bound: &Ty, goal: &Ty) -> bool {
        self.unify(&bound.args[0], &goal.args[0])
            && (1..bound.args.len()).all(|index| {
                let arg = self.normalize(&bound.args[index]);
                self.unify(&arg, &goal.args[index])
            })
    }

    /// The assumptions, and the bounds that `ty` was declared with if it is an associated or opaque type.
    pub fn bounds_for(&self, ty: &Ty) -> Result<Vec<Ty>> {
        let mut bounds = self.assumed.to_vec();
        if let Head::Projection(def) | Head::Opaque(def) = ty.head {
            let declared = self.program.predicates(def)?.iter().map(|bound| bound.subst(&ty.args)).collect();
            bounds.extend(self.program.elaborate(declared)?);
        }
        Ok(bounds)
    }

    /// Whether a parameter or projection in the library is bounded by one of `lang`'s number traits.
    pub fn is_bounded_by(&self, ty: &Ty, name: &str) -> bool {
        if self.site.unit != LIBRARY || !matches!(ty.head, Head::Param(_) | Head::Projection(_)) {
            return false;
        }
        let ty = self.resolve(ty);
        let is_it = |bound: &Ty| matches!(bound.head, Head::Trait(of) if self.program.built_in(of) == name && bound.args[0] == ty);
        self.bounds_for(&ty).is_ok_and(|bounds| bounds.iter().any(is_it))
    }

    pub(super) fn choose(&mut self, predicate: &Ty, need_members: bool) -> Result<Choice> {
        let (Head::Trait(of), ty) = (predicate.head, &predicate.args[0]) else { return Ok(Choice::None) };
        let (program, var) = (self.program, self.var_kind(ty));
        let name = program.built_in(of);
        if matches!(name, "Sized" | "Send" | "Sync" | "Debug" | "Display" | "Plain") {
            return Ok(Choice::BuiltIn(Vec::new()));
        }
        if var == Some(VarKind::Any) {
            return Ok(Choice::Ambiguous);
        }
        // An assumption about a parameter says nothing of a literal whose type is still open.
        if !self.assumed.is_empty() && var.is_none() || ty.has_alias() {
            let mut bounds = self.bounds_for(ty)?;
            bounds.retain(|bound| bound.head == predicate.head && self.matches(bound, predicate));
            match bounds.as_slice() {
                [] => {}
                [first, rest @ ..] if !predicate.has_var() || rest.iter().all(|other| other == first) => {
                    return Ok(Choice::Bound(first.clone()));
                }
                _ => return Ok(Choice::Ambiguous),
            }
        }
        if let Some(choice) = self.built_in(predicate, name, need_members)? {
            return Ok(choice);
        }
        self.choose_impl(of, predicate)
    }

    fn choose_impl(&mut self, of: Def, predicate: &Ty) -> Result<Choice> {
        let (program, ty) = (self.program, &predicate.args[0]);
        let (var, is_closed) = (self.var_kind(ty), predicate.is_closed());
        if is_closed && let Some(&def) = program.types.chosen.borrow().get(predicate) {
            return Ok(Choice::Impl(def));
        }
        let head = program.head_name(ty);
        let is_near = |filed: &str| {
            filed.is_empty() || filed == head || var.is_some() && Scalar::named(filed).is_some()
        };
        let near = program.library_impls(Some(of)).iter().filter(|key| is_near(&key.head));
        let mut found: Vec<Def> = near.map(|key| Def { unit: LIBRARY, item: key.item }).collect();
        let is_open = predicate.args[1..].iter().any(|arg| self.var_kind(arg) == Some(VarKind::Any));
        found.extend(program.users_impls(Some(of), &predicate.args, self.krate.filter(|_| is_open)));
        found.retain(|&def| program.declared(def).is_ok_and(|header| self.resembles(&header, predicate)));
        // The library's impl for all numbers is no stand-in for an operator of the user's that we cannot see.
        let is_users = matches!(ty.head, Head::Adt(adt) if adt.unit != LIBRARY) || ty.head == Head::FnPtr;
        let is_foreign = is_users && matches!(found[..], [def] if def.unit == LIBRARY);
        if found.len() > 1 || is_foreign {
            // `D: Sample<(A, B)>` needs `D: Sample<A>`. While `A` is open, that asks the same again.
            let shape = shape(predicate);
            if predicate.has_var() && self.choosing.contains(&shape) {
                return Ok(Choice::Ambiguous);
            }
            self.choosing.push(shape);
            found.retain(|&def| self.may_hold(|this| this.confirm(predicate, Choice::Impl(def)).is_ok()));
            self.choosing.pop();
        }
        Ok(match found[..] {
            [] => Choice::None,
            [def] => {
                program.types.chosen.borrow_mut().extend(is_closed.then(|| (predicate.clone(), def)));
                Choice::Impl(def)
            }
            _ => Choice::Ambiguous,
        })
    }

    /// A quick test of whether an impl's header could be unified with `ty`.
    pub fn resembles(&self, header: &Ty, ty: &Ty) -> bool {
        match (header.head, ty.head) {
            (Head::Param(_) | Head::Projection(_), _) => true,
            (head, Head::Var(_)) => {
                self.var_kind(ty) == Some(VarKind::Any) || matches!(head, Head::Scalar(_))
            }
            (a, b) => {
                a == b
                    && header.args.len() == ty.args.len()
                    && (0..ty.args.len()).all(|index| self.resembles(&header.args[index], &ty.args[index]))
            }
        }
    }

    fn built_in(&mut self, predicate: &Ty, name: &str, need_members: bool) -> Result<Option<Choice>> {
        let ty = &predicate.args[0];
        let holds = |holds| Some(if holds { Choice::BuiltIn(Vec::new()) } else { Choice::None });
        let each = |parts: &[Ty]| {
            let with = |part: &Ty| {
                Ty::new(predicate.head, [part].into_iter().chain(&predicate.args[1..]).cloned().collect())
            };
            Some(Choice::BuiltIn(parts.iter().map(with).collect()))
        };
        Ok(match (name, ty.head) {
            ("Clone" | "Copy", Head::Tuple) => each(&ty.args),
            ("Clone" | "Copy", Head::Array) => each(&ty.args[..1]),
            ("Clone" | "Copy", Head::Ref(true) | Head::Slice | Head::Str) => holds(false),
            ("Clone" | "Copy", Head::Adt(_) | Head::Param(_) | Head::Projection(_) | Head::Opaque(_)) => None,
            ("Clone" | "Copy", _) => holds(true),
            ("Fn" | "FnMut" | "FnOnce", Head::Ref(_)) => each(&ty.args),
            ("Fn" | "FnMut" | "FnOnce", head) if head == Head::FnPtr || ty.is_function() => holds(true),
            // Most impls in the library are bounded by one of these, so they are worth knowing by heart.
            ("Number" | "Int" | "Real", head) if !need_members => {
                let kind = match head {
                    Head::Scalar(Scalar::Bool | Scalar::Char) => None,
                    Head::Scalar(scalar) => {
                        Some(if scalar.is_float() { VarKind::Float } else { VarKind::Int })
                    }
                    _ => self.var_kind(ty),
                };
                holds(kind.is_some_and(|kind| name == "Number" || (name == "Int") == (kind == VarKind::Int)))
            }
            _ => None,
        })
    }

    /// Commits to a choice. Gives an impl's generic arguments.
    pub(super) fn confirm(&mut self, predicate: &Ty, choice: Choice) -> Result<Vec<Ty>> {
        let mut args = Vec::new();
        let fits = match choice {
            Choice::Bound(bound) => self.apply(&bound, predicate),
            Choice::BuiltIn(nested) => {
                nested.iter().for_each(|nested| self.require(nested));
                let signature =
                    if predicate.args.len() == 2 { self.callable(&predicate.args[0])? } else { None };
                signature.is_none_or(|signature| {
                    self.unify(&predicate.args[1], &Ty::new(Head::Tuple, signature.params))
                })
            }
            Choice::Impl(def) => {
                args = self.fresh(self.program.arity(def));
                let header = self.normalize(&self.program.declared(def)?.subst(&args));
                let fits = self.unify(&header, predicate);
                for nested in self.program.predicates(def)?.iter().filter(|_| fits) {
                    self.require(&nested.subst(&args));
                }
                fits
            }
            Choice::Ambiguous | Choice::None => true,
        };
        match fits {
            true => Ok(args),
            // A probe drops its failures unread, and most of them end here.
            false if self.thorough && !self.reveal => Err(self.site.fail(Kind::Echo)),
            false => Err(self.unproved(predicate)),
        }
    }

    /// The signature of a function, constructor, closure or function pointer.
    pub fn callable(&mut self, ty: &Ty) -> Result<Option<Signature>> {
        let (params, result): (Vec<Ty>, _) = match ty.head {
            Head::Closure(..) | Head::FnPtr => {
                return Ok(Some(Signature { params: ty.args[0].args.clone(), result: ty.args[1].clone() }));
            }
            Head::Fn(def) => {
                let signature = self.program.signature(def)?;
                (signature.params.clone(), signature.result.clone())
            }
            Head::Constructor(def, variant) => {
                (self.program.fields(def, variant)?.to_vec(), self.program.declared(def)?)
            }
            _ => return Ok(None),
        };
        let params = params.iter().map(|param| self.normalize(&param.subst(&ty.args))).collect();
        Ok(Some(Signature { params, result: self.normalize(&result.subst(&ty.args)) }))
    }
}
