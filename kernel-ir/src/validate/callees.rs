//! Refuses a function that cannot stay out of line, because its code depends on a constant from its caller.

use super::outcome;
use crate::intrinsic::Effect;
use crate::invalid::{InvalidIr, Violation};
use crate::ir::{Function, Input, Module, Op, walk};

/// Takes the parts of a kernel that is valid when inlined.
pub(crate) fn out_of_line<'a>(
    module: &Module,
    parts: impl Iterator<Item = &'a Function>,
) -> Result<(), InvalidIr> {
    let mut violations = Vec::new();
    for function in parts {
        walk(&function.body, &mut |inst| {
            let varies = |value| function.constant(value).is_none();
            let what = match (&inst.op, module.snippet(function, inst)) {
                (_, Some((snippet, values))) => {
                    let mut inputs = snippet.inputs.iter().zip(values);
                    let is_open = inputs.any(|(&input, &value)| input == Input::Constant && varies(value));
                    is_open.then_some("a `const` operand of `ptx!`")
                }
                (Op::Intrinsic(op), _) if op.info().effect == Effect::Target && varies(inst.args[0]) => {
                    Some("the argument of a question about the target")
                }
                _ => None,
            };
            violations.extend(what.map(|what| {
                let message =
                    format!("{what} must be a constant, but crosses a call that is `#[inline(never)]`");
                let help = "make it a const parameter, or remove the attribute";
                Violation::at(module, inst.loc, message, help.into())
            }));
        });
    }
    outcome(violations)
}
