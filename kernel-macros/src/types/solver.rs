//! Inference variables, unification, and the predicates that are still to be proved.

use super::select::Outcome;
use super::{Head, Ty};
use crate::failure::{Failure, Result, Site};
use crate::program::{LIBRARY, Program};
use crate::syntax::ast::Scalar;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub enum VarKind {
    Any,
    Int,
    Float,
}

impl VarKind {
    pub fn admits(self, scalar: Scalar) -> bool {
        match self {
            VarKind::Any => true,
            VarKind::Int => !scalar.is_float() && !matches!(scalar, Scalar::Bool | Scalar::Char),
            VarKind::Float => scalar.is_float(),
        }
    }
}

pub struct Obligation {
    pub predicate: Ty,
    pub site: Site,
    pub depth: u32,
    /// Nothing could be decided in this form.
    stalled: bool,
}

pub struct Solver<'p, 'a> {
    pub program: &'p Program<'a>,
    /// What the item's bounds let it assume.
    pub assumed: Rc<[Ty]>,
    pub pending: Vec<Obligation>,
    pub failures: Vec<Failure>,
    /// Where new obligations come from.
    pub site: Site,
    /// The user's crate whose body is being inferred.
    pub krate: Option<u32>,
    /// How many obligations led to the one at hand.
    pub(super) depth: u32,
    /// The shapes of the predicates whose impls are being tried, the outermost first.
    pub(super) choosing: Vec<Ty>,
    /// After inference, opaque types are seen through.
    pub(super) reveal: bool,
    /// Whether predicates that can teach inference nothing are proved too. Otherwise they are left to rustc.
    pub(super) thorough: bool,
    /// The value of each projection whose impl has been chosen, and each predicate that is being proved thoroughly.
    /// Without it, `Map<I, F>: Iterator` would look up `I::Item` three times, and `n` of them 3ⁿ times.
    pub(super) known: FxHashMap<Ty, Ty>,
    /// Its keys, in the order in which they came.
    known_trail: Vec<Ty>,
    vars: Vec<(VarKind, Option<Ty>)>,
    /// The variables that have values, in the order in which they got them.
    trail: Vec<u32>,
    /// Whether anything has happened since the obligations were last looked at.
    changed: bool,
}

impl<'p, 'a> Solver<'p, 'a> {
    pub fn new(program: &'p Program<'a>, site: Site) -> Self {
        Solver {
            program,
            assumed: Rc::new([]),
            pending: Vec::new(),
            failures: Vec::new(),
            site,
            krate: None,
            depth: 0,
            choosing: Vec::new(),
            reveal: false,
            thorough: false,
            known: FxHashMap::default(),
            known_trail: Vec::new(),
            vars: Vec::new(),
            trail: Vec::new(),
            changed: false,
        }
    }

    pub fn assume(&mut self, predicates: Vec<Ty>) -> Result<()> {
        self.assumed = self.program.elaborate(predicates)?.into();
        let mut normal = Vec::new();
        for predicate in self.assumed.clone().iter() {
            let predicate = self.normalize_predicate(predicate);
            self.solve();
            normal.push(self.resolve(&predicate));
        }
        self.assumed = normal.into();
        Ok(())
    }

    pub fn var(&mut self, kind: VarKind) -> Ty {
        self.vars.push((kind, None));
        Ty::leaf(Head::Var(self.vars.len() as u32 - 1))
    }

    pub fn fresh(&mut self, count: usize) -> Vec<Ty> {
        (0..count).map(|_| self.var(VarKind::Any)).collect()
    }

    /// The kind of `ty`, if it is a variable. It must have been through [`Solver::shallow`].
    pub fn var_kind(&self, ty: &Ty) -> Option<VarKind> {
        if let Head::Var(index) = ty.head { Some(self.vars[index as usize].0) } else { None }
    }

    /// Follows variables until the head is known.
    pub fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Head::Var(index) = ty.head
            && let Some(value) = &self.vars[index as usize].1
        {
            ty = value;
        }
        ty.clone()
    }

    pub fn resolve(&self, ty: &Ty) -> Ty {
        let ty = self.shallow(ty);
        if ty.has_var() && !ty.args.is_empty() { ty.map(&mut |arg| self.resolve(arg)) } else { ty }
    }

    /// Leaves no trace if it fails.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let mark = self.trail.len();
        let unified = self.relate(a, b);
        if !unified {
            self.undo(mark);
        }
        unified
    }

    fn relate(&mut self, a: &Ty, b: &Ty) -> bool {
        let (a, b) = (self.shallow(a), self.shallow(b));
        match (a.head, b.head) {
            (Head::Var(x), Head::Var(y)) if x == y => true,
            (Head::Var(x), Head::Var(y)) => match (self.vars[x as usize].0, self.vars[y as usize].0) {
                // The younger points to the older, which keeps the chains in a long sum short.
                (first, second) if first == second => {
                    if x > y {
                        self.bind(x, &b)
                    } else {
                        self.bind(y, &a)
                    }
                }
                (VarKind::Any, _) => self.bind(x, &b),
                (_, VarKind::Any) => self.bind(y, &a),
                _ => false,
            },
            (Head::Var(x), _) => self.admits(x, &b) && self.bind(x, &b),
            (_, Head::Var(y)) => self.admits(y, &a) && self.bind(y, &a),
            (Head::Error, _) | (_, Head::Error) => true,
            (x, y) if x != y || a.args.len() != b.args.len() => false,
            _ if !a.has_var() && a == b => true,
            _ => (0..a.args.len()).all(|index| self.relate(&a.args[index], &b.args[index])),
        }
    }

    fn admits(&self, var: u32, ty: &Ty) -> bool {
        match (self.vars[var as usize].0, ty.head) {
            (kind, Head::Scalar(scalar)) => kind.admits(scalar),
            (_, Head::Error) => true,
            (VarKind::Any, _) => !self.occurs(var, ty),
            (kind, _) => self.is_bounded_by(ty, if kind == VarKind::Int { "Int" } else { "Real" }),
        }
    }

    fn occurs(&self, var: u32, ty: &Ty) -> bool {
        let ty = self.shallow(ty);
        ty.has_var() && (ty.head == Head::Var(var) || ty.args.iter().any(|arg| self.occurs(var, arg)))
    }

    fn bind(&mut self, var: u32, ty: &Ty) -> bool {
        self.vars[var as usize].1 = Some(ty.clone());
        self.trail.push(var);
        self.changed = true;
        true
    }

    fn undo(&mut self, mark: usize) {
        for var in self.trail.drain(mark..) {
            self.vars[var as usize].1 = None;
        }
    }

    pub(super) fn remember(&mut self, key: &Ty, value: &Ty) {
        self.known.insert(key.clone(), value.clone());
        self.known_trail.push(key.clone());
    }

    /// Runs `attempt` apart from the pending obligations, then takes back all that it did.
    pub fn probe<T>(&mut self, attempt: impl FnOnce(&mut Self) -> T) -> T {
        let (trail, vars, failures, changed) =
            (self.trail.len(), self.vars.len(), self.failures.len(), self.changed);
        let (pending, thorough) =
            (std::mem::take(&mut self.pending), std::mem::replace(&mut self.thorough, true));
        let known = self.known_trail.len();
        let result = attempt(self);
        for key in self.known_trail.drain(known..) {
            self.known.remove(&key);
        }
        self.undo(trail);
        self.vars.truncate(vars);
        self.failures.truncate(failures);
        (self.pending, self.thorough, self.changed) = (pending, thorough, changed);
        result
    }

    /// Whether what `setup` unifies and requires could all hold.
    pub fn may_hold(&mut self, setup: impl FnOnce(&mut Self) -> bool) -> bool {
        self.probe(|this| {
            let failures = this.failures.len();
            setup(this) && {
                this.solve();
                this.failures.len() == failures
            }
        })
    }

    /// Whether `predicate` could hold.
    pub fn might(&mut self, predicate: &Ty) -> bool {
        self.may_hold(|this| {
            this.require(predicate);
            true
        })
    }

    pub fn require(&mut self, predicate: &Ty) {
        let predicate = self.normalize_predicate(predicate);
        self.push(predicate);
    }

    fn push(&mut self, predicate: Ty) {
        self.pending.push(Obligation { predicate, site: self.site, depth: self.depth, stalled: false });
        self.changed = true;
    }

    pub fn normalize_predicate(&mut self, predicate: &Ty) -> Ty {
        if predicate.head != Head::Equals {
            return self.normalize(predicate);
        }
        let projection = predicate.args[0].map(&mut |arg| self.normalize(arg));
        Ty::new(Head::Equals, vec![projection, self.normalize(&predicate.args[1])])
    }

    /// Replaces each projection by a variable that will be what it stands for.
    pub fn normalize(&mut self, ty: &Ty) -> Ty {
        if !ty.has_alias() {
            return ty.clone();
        }
        let ty = ty.map(&mut |arg| self.normalize(arg));
        match ty.head {
            Head::Projection(member) if member.unit != LIBRARY || self.is_users(&ty.args[0]) => {
                if let Some(value) = self.program.projected(&self.resolve(&ty), self.site) {
                    return value;
                }
            }
            Head::Projection(_) => {}
            Head::Opaque(_) if self.reveal => {}
            _ => return ty,
        }
        let var = self.var(VarKind::Any);
        self.push(Ty::new(Head::Equals, vec![ty, var.clone()]));
        var
    }

    fn is_users(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty).head, Head::Adt(def) if def.unit != LIBRARY)
    }

    fn has_news(&self, ty: &Ty) -> bool {
        match ty.head {
            Head::Var(index) => self.vars[index as usize].1.is_some(),
            _ => ty.has_var() && ty.args.iter().any(|arg| self.has_news(arg)),
        }
    }

    /// Works on the pending obligations until none of them moves.
    pub fn solve(&mut self) {
        let (site, depth) = (self.site, self.depth);
        while std::mem::take(&mut self.changed) {
            for mut obligation in std::mem::take(&mut self.pending) {
                if !obligation.stalled || self.has_news(&obligation.predicate) {
                    obligation.predicate = self.resolve(&obligation.predicate);
                    (self.site, self.depth) = (obligation.site, obligation.depth + 1);
                    match self.advance(&obligation.predicate) {
                        Ok(Outcome::Stalled) => obligation.stalled = true,
                        Ok(Outcome::Done) => continue,
                        Err(failure) => {
                            self.failures.push(failure);
                            // A probe has its answer, and the rest may be endless without what has failed.
                            if self.thorough {
                                self.changed = false;
                                break;
                            }
                            continue;
                        }
                    }
                }
                self.pending.push(obligation);
            }
        }
        (self.site, self.depth) = (site, depth);
    }

    /// Gives every open variable its default, and then the value of each.
    pub fn finish(&mut self) -> Vec<Ty> {
        for numbers in [true, false] {
            self.solve();
            for index in 0..self.vars.len() {
                match self.vars[index] {
                    (VarKind::Int, None) => self.bind(index as u32, &Ty::scalar(Scalar::I32)),
                    (VarKind::Float, None) => self.bind(index as u32, &Ty::scalar(Scalar::F64)),
                    // Only code that never runs leaves one of these open in a valid program.
                    (VarKind::Any, None) if !numbers => self.bind(index as u32, &Ty::unit()),
                    _ => false,
                };
            }
        }
        self.solve();
        (0..self.vars.len() as u32).map(|index| self.resolve(&Ty::leaf(Head::Var(index)))).collect()
    }
}
