//! Stops at an instance of a library function whose bounds do not hold.
//!
//! Inference leaves most bounds to rustc. But the library applies operators and intrinsics to whatever has one of
//! a few traits, so `atomic::add` on an array would be nonsense to lower. The failure here waits for rustc's verdict
//! on the kernel, so rustc's own error is the only one.

use crate::failure::{Result, Site};
use crate::program::{Def, Program};
use crate::types::{Head, Ty};

/// The traits whose bounds a body relies on without calling their members.
const TRUSTED: &[&str] = &[
    "Number",
    "Int",
    "Signed",
    "Unsigned",
    "Real",
    "Float",
    "Limb",
    "Atomic",
    "AtomicInt",
    "Uniform",
    "Element",
    "Factor",
    "ShortFactor",
];

impl Program<'_> {
    pub(super) fn check_bounds(&self, def: Def, args: &[Ty], site: Site) -> Result<()> {
        if args.is_empty() {
            return Ok(());
        }
        for owner in self.parent(def).into_iter().chain([def]) {
            for bound in self.predicates(owner)?.iter() {
                let Head::Trait(of) = bound.head else { continue };
                let name = self.built_in(of);
                if name != "Plain" && !TRUSTED.contains(&name) {
                    continue;
                }
                let bound = self.normal(&bound.subst(args), site)?;
                let holds = match name {
                    "Plain" => self.layout(&bound.args[0], site)?.is_plain(),
                    _ => self.holds(&bound, site),
                };
                if !holds {
                    return Err(site.puzzle(format!("the bound `{}` does not hold", self.show(&bound))));
                }
            }
        }
        Ok(())
    }
}
