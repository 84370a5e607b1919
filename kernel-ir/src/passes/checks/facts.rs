//! The conditions that hold at each check and around each loop.

use super::defs::{Def, Defs};
use super::flags::Progress;
use crate::intrinsic::{Effect, Intrinsic::*};
use crate::ir::{Function, Inst, Label, Op, Value, walk};
use crate::passes::edit::each;

/// A place in the kernel, as the newest fact that holds there. The default knows nothing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Site(u32);

impl Site {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    /// `low <= high`, or `low < high` if it is strict, as their type compares.
    Order,
    /// `low` is some other condition, and has this value.
    Is(bool),
    /// Some threads have left, for reasons that have to do with `low` and `high`.
    Unclear,
}

#[derive(Clone, Copy)]
pub struct Fact {
    pub claim: Claim,
    pub low: Value,
    pub high: Value,
    pub strict: bool,
    /// It comes from a check, and so says what the program must do rather than what it does.
    pub checked: bool,
    pub before: Site,
}

/// How far back a question looks.
const MAX_FACTS: u32 = 64;

#[derive(Clone, Default)]
pub struct Loop {
    pub params: Vec<Value>,
    pub first: Vec<Value>,
    pub entry: Site,
    /// For each parameter, what every `Continue` passes, if they agree. Empty without a `Continue`.
    pub next: Vec<Option<Value>>,
    /// What holds at every `Continue`.
    pub turn: Site,
    /// The positions of its instructions.
    pub span: std::ops::Range<u32>,
    /// Its part of [`Facts::checks`].
    pub checks: std::ops::Range<usize>,
    pub is_convergent: bool,
}

/// A block or a loop that the walk is in.
#[derive(Clone, Copy, Default)]
struct Open {
    depth: u32,
    /// How many loops are around it.
    loops: usize,
    jumps: u32,
    /// What holds at all of those.
    site: Site,
}

pub struct Facts<'a> {
    pub defs: &'a Defs,
    /// Each check's condition, in order.
    pub checks: Vec<(Value, Site)>,
    /// By label.
    pub loops: Vec<Loop>,
    /// The position of each value's definition.
    pub born: Box<[u32]>,
    /// The site of each value's definition.
    pub sites: Box<[Site]>,
    /// The last position at which each value is visible. What is known of a value may last longer.
    dies: Box<[u32]>,
    facts: Vec<Fact>,
    position: u32,
    last_convergent: u32,
    open: Box<[Open]>,
    depth: u32,
    /// The entry of each loop that the walk is in.
    entries: Vec<Site>,
    /// The depth that the farthest jump of the innermost block goes to, and where that jump is.
    farthest: (u32, Site),
}

impl<'a> Facts<'a> {
    pub fn new(function: &Function, body: &[Inst], defs: &'a Defs) -> Self {
        let (count, mut loops) = (function.values.len(), vec![Loop::default(); function.labels as usize]);
        let (mut born, mut position): (Box<[u32]>, _) = (vec![0; count].into(), 0);
        walk(body, &mut |inst| {
            position += 1;
            each!(result in &inst.results => born[result.index()] = position);
            match &inst.op {
                Op::Loop { params, .. } => each!(param in &*params => born[param.index()] = position),
                Op::Continue(label) => {
                    let next = &mut loops[label.index()].next;
                    let agreed =
                        |(at, &arg)| next.get(at).is_none_or(|&known| known == Some(arg)).then_some(arg);
                    *next = inst.args.iter().enumerate().map(agreed).collect();
                }
                _ => {}
            }
        });
        let mut facts = Facts {
            defs,
            checks: Vec::new(),
            loops,
            born,
            sites: vec![Site::default(); count].into(),
            dies: vec![u32::MAX; count].into(),
            facts: Vec::new(),
            position: 0,
            last_convergent: 0,
            open: vec![Open::default(); function.labels as usize].into(),
            depth: 0,
            entries: Vec::new(),
            farthest: (u32::MAX, Site::default()),
        };
        facts.region(function, body, Site::default());
        facts
    }

    /// Whether an instruction at `position` may use `value`.
    pub fn is_visible(&self, value: Value, position: u32) -> bool {
        self.born[value.index()] < position && position <= self.dies[value.index()]
    }

    fn region(&mut self, function: &Function, region: &[Inst], mut site: Site) {
        each!(inst in &*region => {
            self.position += 1;
            match &inst.op {
                Op::Intrinsic(op) if matches!(op.info().effect, Effect::Warp | Effect::Block) => {
                    self.last_convergent = self.position;
                }
                Op::Foreign(foreign) if foreign.may_meet() => self.last_convergent = self.position,
                Op::Check(_) => {
                    self.checks.push((inst.args[0], site));
                    let known = self.facts.len();
                    site = self.assume(function, inst.args[0], true, site);
                    each!(fact in &mut self.facts[known..] => fact.checked = true);
                }
                Op::If(taken) => {
                    let inside = self.assume(function, inst.args[0], true, site);
                    self.region(function, taken, inside);
                    site = self.assume(function, inst.args[0], false, site);
                }
                Op::Block(label, body) => site = self.block(function, *label, body, site),
                Op::Loop { label, params, body, .. } => {
                    let (start, checks) = (self.position, self.checks.len());
                    let this = &mut self.loops[label.index()];
                    (this.params, this.first, this.entry) = (params.clone(), inst.args.clone(), site);
                    self.entries.push(site);
                    let turn = self.labelled(function, *label, body, site).site;
                    self.entries.pop();
                    let this = &mut self.loops[label.index()];
                    (this.turn, this.span, this.checks) = (turn, start..self.position, checks..self.checks.len());
                    this.is_convergent = self.last_convergent > start;
                    each!(param in &*params => self.dies[param.index()] = self.position);
                }
                Op::Break(label) | Op::Continue(label) => self.jump(*label, site),
                Op::Return => self.farthest = (0, site),
                _ => {}
            }
            each!(result in &inst.results => self.sites[result.index()] = site);
        });
        each!(inst in &*region => each!(result in &inst.results => self.dies[result.index()] = self.position));
    }

    fn labelled(&mut self, function: &Function, label: Label, body: &[Inst], site: Site) -> Open {
        self.depth += 1;
        self.open[label.index()] = Open { depth: self.depth, loops: self.entries.len(), jumps: 0, site };
        self.region(function, body, site);
        self.depth -= 1;
        self.open[label.index()]
    }

    /// Gives the site after the block.
    fn block(&mut self, function: &Function, label: Label, body: &[Inst], site: Site) -> Site {
        let outer = std::mem::replace(&mut self.farthest, (u32::MAX, site));
        let Open { depth, jumps, site: mut after, .. } = self.labelled(function, label, body, site);
        let (goes_to, from) = self.farthest;
        if jumps > 1 && goes_to < depth && from.0 > after.0 {
            let Fact { low, high, .. } = self.newest(from);
            after = self.add_claim(Claim::Unclear, low, high, false, after);
        }
        if outer.0 < goes_to {
            self.farthest = outer;
        }
        after
    }

    fn jump(&mut self, label: Label, site: Site) {
        let open = self.open[label.index()];
        if open.depth < self.farthest.0 {
            self.farthest = (open.depth, site);
        }
        // What an inner loop has found out was about one of its turns.
        let mut site = self.entries.get(open.loops).copied().unwrap_or(site);
        let mut other = if open.jumps == 0 { site } else { open.site };
        while site != other {
            let later = if site.0 > other.0 { &mut site } else { &mut other };
            *later = self.newest(*later).before;
        }
        self.open[label.index()] = Open { jumps: open.jumps + 1, site, ..open };
    }

    /// `site` is not the default.
    #[inline(always)]
    pub fn newest(&self, site: Site) -> Fact {
        self.facts.as_slice()[site.0 as usize - 1]
    }

    fn add_claim(&mut self, claim: Claim, low: Value, high: Value, strict: bool, before: Site) -> Site {
        self.facts.push(Fact { claim, low, high, strict, checked: false, before });
        Site(self.facts.len() as u32)
    }

    fn add(&mut self, low: Value, high: Value, strict: bool, before: Site) -> Site {
        self.add_claim(Claim::Order, low, high, strict, before)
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
        let other = |facts: &mut Self| facts.add_claim(Claim::Is(holds), condition, condition, false, site);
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
                    _ => other(self),
                }
            }
            (Def::Param(label, flag), false) => match self.unfinished(function, label, flag) {
                Some(Progress { low, counter, high, strict }) => {
                    let site = self.add(counter, high, strict, site);
                    self.add(low, counter, false, site)
                }
                None => other(self),
            },
            _ => other(self),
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

    /// The orders at `site` that are `wanted`, newest first.
    pub fn at(&self, site: Site, wanted: impl Fn(&Fact) -> bool) -> Vec<Fact> {
        let (facts, mut at, mut room, mut found) = (self.facts.as_slice(), site.0, MAX_FACTS, Vec::new());
        while at != 0 && room != 0 {
            let fact = &facts[at as usize - 1];
            if matches!(fact.claim, Claim::Order) && wanted(fact) {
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
