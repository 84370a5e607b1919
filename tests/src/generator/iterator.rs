//! Iterator chains, and the methods that end them.

use super::Generator;
use super::types::{I32, Ty, USIZE};

pub struct Chain {
    pub text: String,
    pub item: Ty,
    /// It is double-ended and knows its length.
    reversible: bool,
}

impl Generator {
    /// An iterator of at most 8 items. It borrows nothing that can change.
    pub fn chain(&mut self, depth: usize) -> Chain {
        let mut chain = self.source();
        for _ in 0..self.rng.usize(..3) {
            let Chain { text, item, reversible } = &mut chain;
            *text += &match self.rng.u8(..9) {
                0 | 1 if *reversible => ".rev()".into(),
                2 => format!(".{}({})", self.one_of(&["take", "skip"]), self.below(5)),
                3 => {
                    // Not every range that can be stepped backwards can be so once it has a step.
                    *reversible = false;
                    format!(".step_by({} + 1)", self.below(3))
                }
                4 => {
                    *item = Ty::Pair(USIZE.into(), item.clone().into());
                    ".enumerate()".into()
                }
                5 => {
                    let other = self.source();
                    *item = Ty::Pair(item.clone().into(), other.item.into());
                    *reversible &= other.reversible;
                    format!(".zip({})", other.text)
                }
                6 => {
                    *reversible = false;
                    format!(".filter({})", self.predicate(item))
                }
                _ => {
                    let from = std::mem::replace(item, self.number_type());
                    self.adapt(&from, item, depth)
                }
            };
        }
        chain
    }

    fn source(&mut self) -> Chain {
        if self.chance(33)
            && let Some((array, Ty::Array(item, _))) = self.place(false, |ty| matches!(ty, Ty::Array(..)))
        {
            return Chain { text: format!("{array}.into_iter()"), item: *item, reversible: true };
        }
        let (text, item, reversible) = match self.rng.u8(..7) {
            2 if !self.scope.calm => {
                (format!("data[{}..][..{}].iter().copied()", self.below(20), self.below(9)), I32, true)
            }
            3 => ("data.iter().take(5).map(|&n| n)".into(), I32, true),
            4 => {
                // Near the type's highest value the end wraps, and the range is empty.
                let (ty, start) = (self.int_type(), self.name("v"));
                let range = format!("{start}{}{start} + {}", self.one_of(&["..", "..="]), self.rng.u8(..8));
                (format!("({{ let {start} = {}; {range} }})", self.known(&ty, 0)), ty, false)
            }
            6 => {
                let ty = self.number_type();
                let [a, b, c, d] = [(); 4].map(|()| self.known(&ty, 0));
                let text = self.one_of(&[
                    format!("[{a}, {b}, {c}].into_iter().chain([{d}])"),
                    format!("[[{a}, {b}], [{c}, {d}]].into_iter().flatten()"),
                    format!("[{a}, {b}, {c}, {d}].into_iter().flat_map(|n| [n, n + n])"),
                ]);
                (text, ty, false)
            }
            _ => (format!("({}..{})", self.rng.u8(..3), self.below(9)), USIZE, true),
        };
        Chain { text, item, reversible }
    }

    /// Rust leaves open whether `map` calls its closure for an item that is skipped, so that must not panic.
    fn adapt(&mut self, from: &Ty, to: &Ty, depth: usize) -> String {
        self.scoped(|g| {
            g.scope.calm = true;
            format!(".map({})", g.closure(&[from], to, depth))
        })
    }

    /// A closure that takes a reference to an item.
    fn predicate(&mut self, item: &Ty) -> String {
        self.closure(&[item], &Ty::Bool, 1).replacen('|', "|&", 1)
    }

    fn chain_of(&mut self, item: &Ty, depth: usize) -> String {
        let chain = self.chain(0);
        if chain.item == *item { chain.text } else { chain.text + &self.adapt(&chain.item, item, depth) }
    }

    /// A chain that ends in a `ty`.
    pub fn reduction(&mut self, ty: &Ty, depth: usize) -> String {
        self.frozen(|g| match g.rng.u8(..6) {
            0..3 if ty.is_number() => {
                format!("{}.{}::<{ty}>()", g.chain_of(ty, depth), g.one_of(&["sum", "sum", "product"]))
            }
            3 if ty.is_number() => format!("({}.count() as {ty})", g.chain(depth).text),
            _ => {
                let Chain { text, item, .. } = g.chain(0);
                format!("{text}.fold({}, {})", g.known(ty, 0), g.closure(&[ty, &item], ty, depth.max(1)))
            }
        })
    }

    /// A chain that ends in an `Option` of `item`.
    pub fn search(&mut self, item: &Ty, depth: usize) -> String {
        self.frozen(|g| {
            let chain = g.chain_of(item, depth);
            match g.rng.u8(..6) {
                0..3 if matches!(item, Ty::Int(_)) => format!("{chain}.{}()", g.one_of(&["min", "max"])),
                3 => format!("{chain}.nth({})", g.below(4)),
                4 => format!("{chain}.last()"),
                _ => format!("{chain}.find({})", g.predicate(item)),
            }
        })
    }

    /// A chain that ends in a `bool`.
    pub fn quantifier(&mut self, depth: usize) -> String {
        self.frozen(|g| {
            let Chain { text, item, .. } = g.chain(depth);
            let test = g.closure(&[&item], &Ty::Bool, 1);
            match g.one_of(&["any", "all", "position"]) {
                "position" => format!("({text}.position({test}) > Some(0))"),
                method => format!("{text}.{method}({test})"),
            }
        })
    }
}
