//! What the host will compute at a launch, and what it must find. This becomes the guard.

use super::polynomial::{Atom, FIRST_VARIABLE, Poly, Product, Term};
use crate::guard::{Guard, Input, MAX_DIVISORS, MAX_NUMBERS, Step};
use std::collections::BTreeMap;

const MAX_PARTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Constant(i64),
    Input(Input),
    Step(Step, [usize; 3]),
}

/// `poly` may not be negative, unless one of the `gates` is 0.
struct Requirement {
    poly: Poly,
    gates: Vec<Poly>,
}

#[derive(Default)]
pub struct Host {
    /// There will be no guard, so only constants are known.
    is_absent: bool,
    nodes: Vec<Node>,
    ids: BTreeMap<Node, usize>,
    /// The node of each atom, from atom 1 on.
    atoms: Vec<usize>,
    /// The atoms that are the larger of a polynomial and 0.
    excesses: Vec<(Atom, Poly)>,
    requirements: Vec<Requirement>,
    /// The nodes of the arguments that are atoms.
    arguments: Vec<usize>,
    /// Each must fit an `i32`. No two lead with the same product.
    sizes: Vec<Poly>,
    /// The nodes whose reciprocals the kernel gets.
    divisors: Vec<usize>,
}

impl Host {
    pub fn absent() -> Host {
        Host { is_absent: true, ..Host::default() }
    }

    fn node(&mut self, node: Node) -> usize {
        *self.ids.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    fn step(&mut self, step: Step, a: usize, b: usize) -> usize {
        let zero = self.node(Node::Constant(0));
        self.node(Node::Step(step, [a, b, zero]))
    }

    fn product(&mut self, product: Product) -> usize {
        let first = self.atoms[product.first() as usize - 1];
        if product.rest() == Product::ONE {
            return first;
        }
        let rest = self.product(product.rest());
        self.step(Step::MulAdd, first, rest)
    }

    fn poly(&mut self, poly: &Poly) -> usize {
        let mut sum = None;
        for &Term { product, times } in poly.terms().iter().rev() {
            let times_node = self.node(Node::Constant(times));
            let onto = sum.unwrap_or_else(|| self.node(Node::Constant(0)));
            sum = Some(match (product, times, sum) {
                (Product::ONE, ..) => times_node,
                (_, 1, None) => self.product(product),
                _ => {
                    let product = self.product(product);
                    self.node(Node::Step(Step::MulAdd, [times_node, product, onto]))
                }
            });
        }
        sum.unwrap_or_else(|| self.node(Node::Constant(0)))
    }

    /// The node may not be negative.
    fn atom(&mut self, node: usize) -> Option<Poly> {
        let at = self.atoms.iter().position(|&known| known == node).unwrap_or(self.atoms.len());
        if self.is_absent || at + 1 >= FIRST_VARIABLE as usize {
            return None;
        }
        if at == self.atoms.len() {
            self.atoms.push(node);
        }
        Some(Poly::atom(at as Atom + 1))
    }

    fn binary(&mut self, step: Step, a: &Poly, b: &Poly) -> Option<Poly> {
        let (a, b) = (self.poly(a), self.poly(b));
        let node = self.step(step, a, b);
        self.atom(node)
    }

    /// The guard fails if an argument is below `least`, or far above it.
    pub fn input(&mut self, input: Input, least: i64) -> Option<Poly> {
        let mut node = self.node(Node::Input(input));
        if least != 0 {
            let [one, lift] = [1, -least].map(|number| self.node(Node::Constant(number)));
            node = self.node(Node::Step(Step::MulAdd, [one, node, lift]));
        }
        if matches!(input, Input::Argument { .. }) && !self.arguments.contains(&node) {
            self.arguments.push(node);
        }
        self.atom(node)?.offset(least)
    }

    /// A polynomial that is not negative, as one atom.
    pub fn name(&mut self, poly: &Poly) -> Option<Poly> {
        if poly.only_adds() {
            let node = self.poly(poly);
            return self.atom(node);
        }
        let known = self.atoms.len();
        let atom = self.binary(Step::Max, poly, &Poly::ZERO)?;
        if self.atoms.len() > known {
            self.excesses.push((atom.lead().first(), *poly));
        }
        Some(atom)
    }

    pub fn min(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        a.minus(&self.excess(a, b)?)
    }

    pub fn max(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        a.plus(&self.excess(b, a)?)
    }

    /// By how much `a` is above `b`, or 0.
    fn excess(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        let difference = a.minus(b)?;
        if difference.only_adds() {
            Some(difference)
        } else if difference.negated()?.only_adds() {
            Some(Poly::ZERO)
        } else {
            self.name(&difference)
        }
    }

    /// Rounds down, and gives 0 unless both are above 0.
    pub fn div(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        match (a.as_constant(), b.as_constant()) {
            (Some(a), Some(b @ 1..)) => Some(Poly::constant(a.max(0) / b)),
            (_, Some(1)) if a.only_adds() => Some(*a),
            _ => self.binary(Step::Div, a, b),
        }
    }

    /// 1 if `a <= b`, or else 0.
    pub fn at_most(&mut self, a: &Poly, b: &Poly) -> Option<Poly> {
        self.binary(Step::Le, a, b)
    }

    /// 1 or 0. This assumes nothing of the input.
    pub fn input_is(&mut self, input: Input, number: i64) -> Option<Poly> {
        let [input, number] = [Node::Input(input), Node::Constant(number)].map(|node| self.node(node));
        let node = self.step(Step::Eq, input, number);
        self.atom(node)
    }

    /// Two polynomials of which `poly` is the smaller, or with `false` the larger.
    fn alternatives(&self, poly: &Poly) -> Option<(bool, [Poly; 2])> {
        let (atom, excess) = self.excesses.iter().find(|(atom, _)| *atom == poly.lead().first())?;
        let (times, rest) = poly.around(*atom);
        let is_smaller = times.negated()?.only_adds();
        (is_smaller || times.only_adds()).then_some((is_smaller, [rest, rest.plus_product(&times, excess)?]))
    }

    /// Takes a minimum apart, so that what the guard already says of either side need not be said again.
    pub fn parts(&self, poly: &Poly) -> Vec<Poly> {
        let (mut parts, mut at) = (vec![*poly], 0);
        while at < parts.len() && parts.len() < MAX_PARTS {
            match self.alternatives(&parts[at]) {
                Some((true, [first, second])) => {
                    parts[at] = first;
                    parts.push(second);
                }
                _ => at += 1,
            }
        }
        parts
    }

    /// Whether hardly any launch keeps `poly` from being negative.
    pub fn is_hopeless(&self, poly: &Poly) -> bool {
        let may_vanish = |term: &Term| {
            let node = (term.product.first() as usize).checked_sub(1).map(|at| self.nodes[self.atoms[at]]);
            matches!(node, Some(Node::Step(Step::Max | Step::Le | Step::Eq, _)))
        };
        poly.terms().iter().all(|term| term.times < 0) && !poly.terms().iter().all(may_vanish)
    }

    /// Whether the guard already keeps `poly` from being negative, where no gate is 0.
    pub fn implies(&self, poly: &Poly, gates: &[Poly]) -> bool {
        let is_known = |poly: &Poly| {
            poly.only_adds() || self.requirements.iter().any(|known| known.implies(poly, gates))
        };
        is_known(poly)
            || matches!(self.alternatives(poly), Some((false, sides)) if sides.iter().any(is_known))
    }

    pub fn require(&mut self, poly: &Poly, gates: &[Poly]) {
        if !self.implies(poly, gates) {
            self.requirements.push(Requirement { poly: *poly, gates: gates.to_vec() });
        }
    }

    /// Has the guard keep `size` within an `i32`. `None` if that cannot be.
    pub fn limit(&mut self, size: &Poly) -> Option<()> {
        if size.terms().iter().any(|term| term.times > i64::from(i32::MAX) / 2) {
            return None;
        }
        match self.sizes.iter_mut().find(|known| known.lead() == size.lead()) {
            Some(known) => *known = known.join(size)?,
            None => self.sizes.push(*size),
        }
        Some(())
    }

    /// Has the host pass the reciprocal of `poly`, and gives its place among those. `None` if there is no room.
    pub fn divisor(&mut self, poly: &Poly) -> Option<u8> {
        let node = self.poly(poly);
        if !self.divisors.contains(&node) && self.divisors.len() < MAX_DIVISORS {
            self.divisors.push(node);
        }
        self.divisors.iter().position(|&known| known == node).map(|at| at as u8)
    }

    /// `None` if it would be too long.
    pub fn finish(mut self) -> Option<Guard> {
        // An early demand may follow from later ones.
        for _ in 0..self.requirements.len() {
            let Requirement { poly, gates } = self.requirements.remove(0);
            if !self.implies(&poly, &gates) {
                self.requirements.push(Requirement { poly, gates });
            }
        }
        let (mut naturals, mut sizes, all) = (Vec::new(), self.arguments.clone(), self.sizes.clone());
        for size in all.iter().filter(|size| size.as_constant().is_none()) {
            if !all
                .iter()
                .any(|other| other != size && other.minus(size).is_some_and(|more| more.only_adds()))
            {
                sizes.push(self.poly(size));
            }
        }
        sizes.sort_unstable();
        sizes.dedup();
        for Requirement { poly, gates } in std::mem::take(&mut self.requirements) {
            let node = self.poly(&poly);
            naturals.push(gates.iter().fold(node, |node, gate| {
                let gate = self.poly(gate);
                self.step(Step::MulAdd, gate, node)
            }));
        }

        let mut is_used = vec![false; self.nodes.len()];
        naturals.iter().chain(&sizes).chain(&self.divisors).for_each(|&node| is_used[node] = true);
        for at in (0..self.nodes.len()).rev() {
            if let (true, Node::Step(_, args)) = (is_used[at], self.nodes[at]) {
                args.into_iter().for_each(|arg| is_used[arg] = true);
            }
        }
        let mut order: Vec<usize> = (0..self.nodes.len()).filter(|&at| is_used[at]).collect();
        if order.len() > MAX_NUMBERS {
            return None;
        }
        order.sort_by_key(|&at| match self.nodes[at] {
            Node::Constant(_) => 0,
            Node::Input(_) => 1,
            Node::Step(..) => 2,
        });
        let (mut guard, mut places) = (Guard::default(), vec![0; self.nodes.len()]);
        for (place, at) in order.into_iter().enumerate() {
            places[at] = place as u8;
            match self.nodes[at] {
                Node::Constant(number) => guard.constants.push(number),
                Node::Input(input) => guard.inputs.push(input),
                Node::Step(step, args) => guard.steps.push((step, args.map(|arg| places[arg]))),
            }
        }
        [guard.naturals, guard.sizes, guard.divisors] =
            [naturals, sizes, self.divisors].map(|nodes| nodes.iter().map(|&at| places[at]).collect());
        Some(guard)
    }
}

impl Requirement {
    fn implies(&self, poly: &Poly, gates: &[Poly]) -> bool {
        poly.minus(&self.poly).is_some_and(|more| more.only_adds())
            && self.gates.iter().all(|gate| gates.contains(gate))
    }
}
