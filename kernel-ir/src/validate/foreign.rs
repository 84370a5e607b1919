//! Checks the calls of foreign functions.

use crate::foreign::called;
use crate::invalid::Violation;
use crate::ir::{Module, Op, walk};

/// The calls that declare their symbol otherwise than its first call does.
pub(super) fn conflicts(module: &Module) -> Vec<Violation> {
    let (first, mut violations) = (called(&module.functions), Vec::new());
    walk(&module.functions[0].body, &mut |inst| {
        if let Op::Foreign(foreign) = &inst.op
            && foreign.shape() != first[foreign.symbol.as_str()].0.shape()
        {
            let message = format!("this kernel calls `{}` with two different signatures", foreign.symbol);
            let help = "declare the function once, under `#[device]`, and use that everywhere";
            violations.push(Violation::at(module, inst.loc, message, help.into()));
        }
    });
    violations
}
