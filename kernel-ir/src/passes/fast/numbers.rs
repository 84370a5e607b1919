//! Finds the *small* values: those that the guard can keep within an `i32`, so that nothing wraps on the way to them.
//!
//! Read as signed, the bits of such a value equal a polynomial, wherever the value is defined and the guard holds.

use super::host::Host;
use super::known::Meaning;
use super::polynomial::{Atom, FIRST_VARIABLE, Poly, Product};
use super::survey::{Class, Note, survey};
use crate::guard::Input;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::{Function, Module, Type, Value};
use crate::passes::checks::{Bisection, Def, Facts, Site, bisections};
use std::rc::Rc;

/// How long a chain of definitions is followed.
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Copy)]
pub struct Number {
    pub poly: Poly,
    /// At least its magnitude. The host knows each atom of this.
    pub size: Poly,
    /// It is never negative.
    pub is_natural: bool,
}

/// What an atom stands for that differs within a launch.
pub enum Kind {
    /// It counts from 0, up to this if that is known.
    UpTo(Option<Poly>),
    /// As `UpTo`, for a value that follows from others in some way that is lost.
    Derived {
        most: Poly,
        from: Value,
        is_loose: bool,
    },
    Quotient {
        of: Poly,
        by: Poly,
    },
    Remainder {
        of: Option<(Poly, Atom)>,
        by: Poly,
        from: Value,
    },
    Min([Poly; 2]),
    Max([Poly; 2]),
    /// Each side, and what is known when it is chosen.
    Select([(Poly, Meaning); 2]),
}

pub struct Variable {
    pub kind: Kind,
    pub is_natural: bool,
    /// A bit for itself, and for each variable that defines it.
    pub family: u128,
}

pub struct Numbers<'a> {
    pub function: &'a Function,
    pub facts: Facts<'a>,
    pub notes: Box<[Note]>,
    pub host: &'a mut Host,
    pub searches: Vec<Bisection>,
    pub variables: Vec<Rc<Variable>>,
    /// By site.
    pub meanings: Vec<Option<Rc<Meaning>>>,
    /// For each loop, the number of turns that it has finished.
    pub turns: Vec<Option<Poly>>,
    /// What is defined from this position on is looked at as if it were at this site.
    pub horizon: (u32, Site),
    /// For each quotient or remainder of a natural number by one that the host knows, that divisor.
    pub divisors: Vec<(Value, Poly)>,
    block: Option<[u32; 3]>,
    found: Vec<Option<Option<Rc<Number>>>>,
    positions: Vec<(Intrinsic, Number)>,
    depth: u32,
}

impl<'a> Numbers<'a> {
    pub fn new(module: &'a Module, facts: Facts<'a>, host: &'a mut Host) -> Self {
        let function = &module.functions[0];
        let searches = bisections(function, &facts);
        Numbers {
            function,
            notes: survey(module, &facts, &searches),
            searches,
            facts,
            host,
            variables: Vec::new(),
            meanings: Vec::new(),
            turns: vec![None; function.labels as usize],
            horizon: (u32::MAX, Site::default()),
            divisors: Vec::new(),
            block: module.options.block,
            found: vec![None; function.values.len()],
            positions: Vec::new(),
            depth: 0,
        }
    }

    /// Makes the guard keep `value` small, if that is likely to succeed.
    pub fn of(&mut self, value: Value) -> Option<Rc<Number>> {
        if let Some(found) = &self.found[value.index()] {
            return found.clone();
        }
        self.found[value.index()] = Some(None);
        let ty = self.function.ty(value);
        if !matches!(ty, Type::U32 | Type::I32 | Type::U64 | Type::I64) || self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let number = self.derive(value, ty);
        self.depth -= 1;
        let number = Rc::new(number?);
        self.host.limit(&number.size)?;
        self.found[value.index()] = Some(Some(number.clone()));
        Some(number)
    }

    /// What [`Numbers::of`] has given, if it was asked.
    pub fn found(&self, value: Value) -> Option<&Number> {
        self.found[value.index()].as_ref()?.as_deref()
    }

    pub fn site(&self, value: Value) -> Site {
        let is_beyond = self.facts.born[value.index()] >= self.horizon.0;
        if is_beyond { self.horizon.1 } else { self.facts.sites[value.index()] }
    }

    pub fn variable(&self, atom: Atom) -> &Rc<Variable> {
        &self.variables[(atom - FIRST_VARIABLE) as usize]
    }

    /// The variables of `product`, from the latest on.
    pub fn variables_of(&self, mut product: Product) -> impl Iterator<Item = &Rc<Variable>> {
        std::iter::from_fn(move || {
            let first = product.is_variable().then(|| self.variable(product.first()));
            product = product.rest();
            first
        })
    }

    pub fn family(&self, poly: &Poly) -> u128 {
        let variables = poly.terms().iter().flat_map(|term| self.variables_of(term.product));
        variables.fold(0, |family, variable| family | variable.family)
    }

    pub fn add_variable(&mut self, kind: Kind, is_natural: bool) -> Option<Poly> {
        let atom = FIRST_VARIABLE.checked_add(self.variables.len() as u8)?;
        let parents = match &kind {
            Kind::UpTo(_) | Kind::Remainder { of: None, .. } => 0,
            Kind::Derived { most: of, .. } | Kind::Quotient { of, .. } => self.family(of),
            Kind::Remainder { of: Some((_, quotient)), .. } => self.variable(*quotient).family,
            Kind::Min([a, b]) | Kind::Max([a, b]) | Kind::Select([(a, _), (b, _)]) => {
                self.family(a) | self.family(b)
            }
        };
        let family = parents | 1 << self.variables.len();
        self.variables.push(Rc::new(Variable { kind, is_natural, family }));
        Some(Poly::atom(atom))
    }

    fn derive(&mut self, value: Value, ty: Type) -> Option<Number> {
        if let Some(bits) = self.function.constant(value) {
            return Number::constant(ty.sign_extend(bits) as i64);
        }
        let note = self.notes[value.index()];
        if let Some(input) = note.input {
            if !note.is_index && note.length.is_none() {
                return None;
            }
            // `ABSENT` reads as -1.
            let least = -i64::from(note.length == Some(true));
            let poly = self.host.input(input, least)?;
            return Some(Number { poly, size: poly.offset(-2 * least)?, is_natural: least == 0 });
        }
        if let Some(&search) = self.searches.iter().find(|search| search.middle == value) {
            return self.middle(search);
        }
        match self.facts.defs.of(value) {
            Def::Param(label, at) => self.counter(label, at),
            Def::Pure(op, _) if op.info().params.is_empty() => self.position(op),
            Def::Pure(op, [a, b, c]) => self.operation(value, op, [a, b, c]),
            Def::Partial(op, a, b) => self.operation(value, op, [a, b, b]),
            Def::Opaque => self.entry(value),
        }
    }

    /// A number that was loaded from a table lies between the least and the greatest there.
    pub fn entry(&mut self, value: Value) -> Option<Number> {
        let (least, most) = self.notes[value.index()].range?;
        let above = self.loose(value, &Poly::constant(i64::from(most - least)))?;
        let size = Poly::constant(least.abs().max(most.abs()).into());
        Some(Number { poly: above.poly.offset(least.into())?, size, is_natural: least >= 0 })
    }

    fn threads(&mut self, axis: u8) -> Option<Poly> {
        match self.block {
            Some(block) => Some(Poly::constant(block[axis as usize].into())),
            None => self.host.input(Input::Threads(axis), 0),
        }
    }

    fn position(&mut self, op: Intrinsic) -> Option<Number> {
        if let Some((_, known)) = self.positions.iter().find(|(known, _)| *known == op) {
            return Some(*known);
        }
        let axis = match op {
            ThreadIdxY | BlockIdxY | BlockDimY | GridDimY => 1,
            ThreadIdxZ | BlockIdxZ | BlockDimZ | GridDimZ => 2,
            _ => 0,
        };
        let size = match op {
            ThreadIdxX | ThreadIdxY | ThreadIdxZ | BlockDimX | BlockDimY | BlockDimZ => self.threads(axis)?,
            BlockIdxX | BlockIdxY | BlockIdxZ | GridDimX | GridDimY | GridDimZ => {
                self.host.input(Input::Blocks(axis), 0)?
            }
            StrideStart | StrideStep => {
                let mut all = Poly::ONE;
                for axis in 0..3 {
                    all =
                        all.times(&self.threads(axis)?)?.times(&self.host.input(Input::Blocks(axis), 0)?)?;
                }
                self.host.name(&all)?
            }
            DynamicSharedBytes => self.host.input(Input::DynamicSharedBytes, 0)?,
            // A narrow block has fewer lanes, but few kernels count on that.
            Lane => Poly::constant(32),
            _ => return None,
        };
        let poly = match op {
            _ if op.info().effect == crate::intrinsic::Effect::PerLaunch => size,
            _ if size == Poly::ONE => Poly::ZERO,
            _ => self.add_variable(Kind::UpTo(Some(size.offset(-1)?)), true)?,
        };
        self.positions.push((op, Number::natural(poly, size)));
        Some(Number::natural(poly, size))
    }

    /// The atom of the grid's size along each axis whose block index one of `variables` depends on.
    pub fn grid_sizes(&self, variables: u128) -> impl Iterator<Item = Atom> {
        let is_wanted = move |(op, number): &&(Intrinsic, Number)| {
            matches!(op, BlockIdxX | BlockIdxY | BlockIdxZ) && self.family(&number.poly) & variables != 0
        };
        self.positions.iter().filter(is_wanted).map(|(_, number)| number.size.lead().first())
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.notes[value.index()].class == Class::Launch
    }
}

impl Number {
    pub fn natural(poly: Poly, size: Poly) -> Number {
        Number { poly, size, is_natural: true }
    }

    pub fn constant(number: i64) -> Option<Number> {
        let size = Poly::constant(number.checked_abs()?);
        Some(Number { poly: Poly::constant(number), size, is_natural: number >= 0 })
    }
}
