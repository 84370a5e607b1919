//! The comparisons between integers that hold at each check and around each loop.

use super::defs::{Def, Defs};
use super::flags::Progress;
use crate::intrinsic::{Effect, Intrinsic::*};
use crate::ir::{Function, Inst, Op, Value, walk};
use crate::passes::edit::each;

/// A place in the kernel, as the newest fact that holds there. The default knows nothing.
#[derive(Clone, Copy, Default)]
pub struct Site(u32);

/// `low <= high`, or `low < high` if it is strict, as their type compares.
#[derive(Clone, Copy)]
pub struct Fact {
    pub low: Value,
    pub high: Value,
    pub strict: bool,
    /// It comes from a check, and so says what the program must do rather than what it does.
    pub checked: bool,
    pub before: Site,
}

/// How far back a question looks.
const MAX_FACTS: u32 = 48;

#[derive(Clone, Default)]
pub struct Loop {
    pub params: Vec<Value>,
    pub first: Vec<Value>,
    pub entry: Site,
    /// What each `Continue` passes, and where it is.
    pub turns: Vec<(Vec<Value>, Site)>,
    /// The positions of its instructions.
    pub span: std::ops::Range<u32>,
    /// Its part of [`Facts::checks`].
    pub checks: std::ops::Range<usize>,
    pub is_convergent: bool,
}

pub struct Facts<'a> {
    pub defs: &'a Defs,
    /// Each check's condition, in order.
    pub checks: Vec<(Value, Site)>,
    /// By label.
    pub loops: Vec<Loop>,
    /// The position of each value's definition.
    pub born: Box<[u32]>,
    facts: Vec<Fact>,
    position: u32,
    last_convergent: u32,
}

impl<'a> Facts<'a> {
    pub fn new(function: &Function, body: &[Inst], defs: &'a Defs) -> Self {
        let mut loops = vec![Loop::default(); function.labels as usize];
        let (mut born, mut position): (Box<[u32]>, _) = (vec![0; function.values.len()].into(), 0);
        walk(body, &mut |inst| {
            position += 1;
            each!(result in &inst.results => born[result.index()] = position);
            match &inst.op {
                Op::Loop { params, .. } => each!(param in &*params => born[param.index()] = position),
                Op::Continue(label) => loops[label.index()].turns.push((inst.args.clone(), Site::default())),
                _ => {}
            }
        });
        let mut facts = Facts {
            defs,
            checks: Vec::new(),
            loops,
            born,
            facts: Vec::new(),
            position: 0,
            last_convergent: 0,
        };
        facts.region(function, body, Site::default(), &mut vec![0; function.labels as usize]);
        facts
    }

    fn region(&mut self, function: &Function, region: &[Inst], mut site: Site, turns: &mut [usize]) {
        each!(inst in &*region => {
            self.position += 1;
            match &inst.op {
                Op::Intrinsic(op) if matches!(op.info().effect, Effect::Warp | Effect::Block) => {
                    self.last_convergent = self.position;
                }
                Op::Check(_) => {
                    self.checks.push((inst.args[0], site));
                    let known = self.facts.len();
                    site = self.assume(function, inst.args[0], true, site);
                    each!(fact in &mut self.facts[known..] => fact.checked = true);
                }
                Op::If(taken) => {
                    let inside = self.assume(function, inst.args[0], true, site);
                    self.region(function, taken, inside, turns);
                    site = self.assume(function, inst.args[0], false, site);
                }
                Op::Block(_, body) => self.region(function, body, site, turns),
                Op::Loop { label, params, body, .. } => {
                    let (start, checks) = (self.position, self.checks.len());
                    let this = &mut self.loops[label.index()];
                    (this.params, this.first, this.entry) = (params.clone(), inst.args.clone(), site);
                    self.region(function, body, site, turns);
                    let this = &mut self.loops[label.index()];
                    (this.span, this.checks) = (start..self.position, checks..self.checks.len());
                    this.is_convergent = self.last_convergent > start;
                }
                Op::Continue(label) => {
                    self.loops[label.index()].turns[turns[label.index()]].1 = site;
                    turns[label.index()] += 1;
                }
                _ => {}
            }
        });
    }

    fn add(&mut self, low: Value, high: Value, strict: bool, before: Site) -> Site {
        self.facts.push(Fact { low, high, strict, checked: false, before });
        Site(self.facts.len() as u32)
    }

    /// `site`, where `condition` is also known.
    pub fn assume(&mut self, function: &Function, condition: Value, holds: bool, site: Site) -> Site {
        self.assume_within(function, condition, holds, site, 4)
    }

    fn assume_within(
        &mut self,
        function: &Function,
        condition: Value,
        holds: bool,
        site: Site,
        depth: u32,
    ) -> Site {
        match (self.defs.of(condition), holds) {
            (Def::Pure(Not, [a, ..]), _) if depth > 0 => {
                self.assume_within(function, a, !holds, site, depth - 1)
            }
            (Def::Pure(And, [a, b, _]), true) | (Def::Pure(Or, [a, b, _]), false) if depth > 0 => {
                let site = self.assume_within(function, a, holds, site, depth - 1);
                self.assume_within(function, b, holds, site, depth - 1)
            }
            (Def::Pure(op, [a, b, _]), _) if function.ty(a).is_int() && function.ty(a).size() <= 8 => {
                match (op, holds) {
                    (Lt | Le, true) => self.add(a, b, op == Lt, site),
                    (Lt | Le, false) => self.add(b, a, op == Le, site),
                    (Ne, true) | (Eq, false)
                        if function.constant(b) == Some(0) && !function.ty(a).is_signed() =>
                    {
                        self.add(b, a, true, site)
                    }
                    _ => site,
                }
            }
            (Def::Param(label, flag), false) => match self.unfinished(function, label, flag) {
                Some(Progress { low, counter, high, strict }) => {
                    let site = self.add(low, counter, false, site);
                    self.add(counter, high, strict, site)
                }
                None => site,
            },
            _ => site,
        }
    }

    /// What `sum` adds to `to`.
    pub fn added(&self, sum: Value, to: Value) -> Option<Value> {
        match self.defs.of(sum) {
            Def::Pure(Add, [a, b, _]) if a.0 == to.0 => Some(b),
            Def::Pure(Add, [a, b, _]) if b.0 == to.0 => Some(a),
            _ => None,
        }
    }

    /// What `difference` takes away from `from`.
    pub fn taken(&self, difference: Value, from: Value) -> Option<Value> {
        match self.defs.of(difference) {
            Def::Pure(Sub, [a, b, _]) if a.0 == from.0 => Some(b),
            _ => None,
        }
    }

    /// The facts at `site` that are `wanted`, newest first.
    pub fn at(&self, site: Site, wanted: impl Fn(&Fact) -> bool) -> Vec<Fact> {
        let (facts, mut at, mut room, mut found) = (self.facts.as_slice(), site.0, MAX_FACTS, Vec::new());
        while at != 0 && room != 0 {
            let fact = &facts[at as usize - 1];
            if wanted(fact) {
                found.push(*fact);
            }
            (at, room) = (fact.before.0, room - 1);
        }
        found
    }

    /// Whether `low <= high`, or `low < high`, follows from a short chain of facts. Both are unsigned.
    pub fn orders(&self, low: Value, high: Value, strict: bool, site: Site) -> bool {
        self.chain(low, high, strict, site, &mut 12)
    }

    fn chain(&self, low: Value, high: Value, strict: bool, site: Site, room: &mut u32) -> bool {
        if low.0 == high.0 || *room == 0 {
            return low.0 == high.0 && !strict;
        }
        *room -= 1;
        let by_definition = match self.defs.of(low) {
            Def::Pure(Min | And, [a, b, _]) => {
                self.chain(a, high, strict, site, room) || self.chain(b, high, strict, site, room)
            }
            Def::Pure(Shr, [a, ..]) | Def::Partial(Div, a, _) => self.chain(a, high, strict, site, room),
            Def::Partial(Rem, _, divisor) => self.chain(divisor, high, false, site, room),
            _ => false,
        };
        by_definition
            || (self.at(site, |fact| fact.low.0 == low.0).iter())
                .any(|fact| self.chain(fact.high, high, strict && !fact.strict, site, room))
    }
}
