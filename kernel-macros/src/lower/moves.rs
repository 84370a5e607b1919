//! What a closure moves, as rustc infers it. It is asked only where something needs dropping.
//!
//! ```text
//! || look(&pair.0)          borrows `pair.0`
//! || eat(pair.0)            owns `pair.0`, or before edition 2021 `pair`. A call consumes the closure.
//! move || look(&guard.x)    owns `guard.x`, or `guard` if that has `Drop` and `x` is not `Copy`
//! ```
//!
//! rustc decides once for all instances, so `Copy` and the `Fn` traits are judged by the function's bounds.

use super::drop::Glue;
use super::uses::{self, Use, User};
use crate::failure::{Failure, Result, Site};
use crate::infer::Typed;
use crate::infer::tree::{Expr, Kind, Pat};
use crate::program::{Def, Program};
use crate::types::{Head, Solver, Ty};

/// An instance of the function that has the closure, or that calls it.
pub struct Moves<'m, 'a> {
    pub program: &'m Program<'a>,
    pub owner: Def,
    pub typed: &'m Typed<'a>,
    pub args: &'m [Ty],
    pub site: Site,
}

impl Program<'_> {
    /// Whether `closure` has only `FnOnce`. Its body then owns what it has captured.
    pub(super) fn is_once(&self, closure: &Ty, site: Site) -> Result<bool> {
        let Head::Closure(owner, index) = closure.head else { return Ok(false) };
        let typed = self.typed(owner, None)?;
        let source = &typed.closures[index as usize];
        if let Some(is_once) = source.expected_once {
            return Ok(is_once);
        }
        let moves = Moves { program: self, owner, typed: &typed, args: &closure.args[2..], site };
        for mut found in uses::of(self, &typed, source) {
            if moves.settle(&mut found, source.by_move)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl<'a> Moves<'_, 'a> {
    pub fn instance(&self, ty: &Ty) -> Result<Ty> {
        self.program.normal(&self.typed.resolve(ty).subst(self.args), self.site)
    }

    pub fn needs_drop(&self, ty: &Ty) -> Result<bool> {
        self.program.needs_drop(&self.instance(ty)?, self.site)
    }

    fn solver(&self) -> Result<Solver<'_, 'a>> {
        let mut solver = Solver::new(self.program, self.site);
        solver.assume(self.program.requirements(self.owner)?)?;
        Ok(solver)
    }

    /// Whether a call of a `callee` goes through `FnOnce`.
    pub fn call_consumes(&self, callee: &Ty) -> Result<bool> {
        let callee = self.typed.resolve(callee);
        if !matches!(callee.head, Head::Param(_) | Head::Projection(_) | Head::Opaque(_)) {
            return self.program.is_once(&self.instance(&callee)?, self.site);
        }
        let again = Head::Trait(self.program.library("core::ops::FnMut"));
        let bounds = self.solver()?.bounds_for(&callee)?;
        Ok(!bounds.iter().any(|bound| bound.head == again && bound.args[0] == callee))
    }

    fn is_copy(&self, ty: &Ty) -> Result<bool> {
        let ty = self.typed.resolve(ty);
        if self.needs_drop(&ty)? {
            return Ok(false);
        }
        // The solver takes every closure for `Copy`.
        if let Head::Closure(..) = ty.head {
            return Err(self.unclear());
        }
        Ok(self.solver()?.might(&ty.wrap(Head::Trait(self.program.library("core::marker::Copy")))))
    }

    fn unclear(&self) -> Failure {
        self.site.refuse(
            "device code cannot tell what this closure moves, and so when that is dropped",
            "move what it needs into variables of their own before the closure, and use those whole",
        )
    }

    /// Widens a use to the place that rustc captures for it, and says whether the closure's body moves from there.
    pub fn settle(&self, found: &mut Use<'_, 'a>, by_move: bool) -> Result<bool> {
        let ty = &found.place.ty;
        let moves = match found.user {
            User::Other => false,
            User::Value => !self.is_copy(ty)?,
            User::Call => self.call_consumes(ty)? && !self.is_copy(ty)?,
            User::Update if self.is_copy(ty)? => false,
            User::Update => return Err(self.unclear()),
            User::Pattern(pat) => {
                pat.moves().try_fold(false, |moves, ty| Ok::<_, Failure>(moves || !self.is_copy(ty)?))?
            }
        };
        let places: Vec<&Expr> = found.places().collect();
        let root = places[places.len() - 1];
        if self.program.edition(Site { node: root.node, ..self.site }) < 2021 {
            found.widen(root);
        } else if (moves || by_move || found.in_move_closure) && self.needs_drop(&root.ty)? {
            if matches!(found.user, User::Pattern(pat) if self.splits(pat, ty)) && self.needs_drop(ty)? {
                return Err(self.unclear());
            }
            for &place in &places[1..] {
                let glue = self.program.layout(&self.instance(&place.ty)?, self.site)?.glue;
                if glue == Glue::Destructor && !self.is_copy(ty)? {
                    found.widen(place);
                }
            }
        }
        Ok(moves || found.in_move_closure && !self.is_copy(&found.place.ty)?)
    }

    /// Whether rustc would capture less than all of the `ty` that `pat` matches.
    fn splits(&self, pat: &Pat, ty: &Ty) -> bool {
        let has_tag = |def| self.program.adt(def).variants.len() > 1;
        !matches!(pat, Pat::Bind { .. })
            && (matches!(pat, Pat::Wild)
                || !matches!(self.typed.resolve(ty).head, Head::Adt(def) if has_tag(def)))
    }
}

impl<'t, 'a> Use<'t, 'a> {
    /// Its place, and each that this is a field of.
    pub fn places(&self) -> impl Iterator<Item = &'t Expr<'a>> + use<'t, 'a> {
        let base =
            |place: &&'t Expr<'a>| if let Kind::Field(base, _) = &place.kind { Some(&**base) } else { None };
        std::iter::successors(Some(self.place), base)
    }

    fn widen(&mut self, place: &'t Expr<'a>) {
        self.place = place;
        self.path.truncate(self.places().count() - 1);
    }
}
