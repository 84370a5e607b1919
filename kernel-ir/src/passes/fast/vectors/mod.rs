//! Makes wide accesses out of narrow ones that are adjacent, by doing several *lanes* of work side by side.
//!
//! For `coarsen` the lanes are neighbouring threads, and for `rows` they are successive iterations of a loop. Both
//! write copies of narrowed code, which keep its promises to LLVM. But they reason about addresses in the code as it
//! was before, where the arithmetic on an index is exact. Narrowing keeps the ids of pointers and of labels.

mod coarsen;
mod lanes;
mod rows;

pub use coarsen::{Coarse, may_coarsen};
pub use lanes::Copier;

use super::Guarantee;
use super::addresses::{Addresses, Precision};
use crate::ir::Module;

pub struct Vectors {
    before: Module,
}

impl Vectors {
    /// Takes the fast module just before it is narrowed.
    pub fn plan(module: &Module) -> Vectors {
        let (params, functions) = (module.params.clone(), module.functions.clone());
        Vectors { before: Module { params, functions, ..Module::default() } }
    }

    fn addresses(&self) -> Addresses<'_> {
        Addresses::new(&self.before, Precision::Exact)
    }

    /// A second entry, in which a thread does the work of several. `None` unless that is possible and pays.
    pub fn coarsen(&self, module: &Module, guarantees: &[Guarantee]) -> Option<Coarse> {
        coarsen::coarsen(module, guarantees, self)
    }

    pub fn widen_rows(&self, module: &mut Module, guarantees: &mut Vec<Guarantee>) {
        rows::widen(module, guarantees, self);
    }
}
