//! Keeps the code generator from losing the sign of a zero.
//!
//! It takes `if x < 0.0 { x } else { 0.0 }` for `min(x, 0.0)`, as if either zero would do. For `x = -0.0` the source
//! gives `0.0`, and PTX's `min` gives `-0.0`. It does not see the pattern in a choice between integers.

use inkwell::module::Module;
use inkwell::values::{BasicValue, InstructionOpcode, InstructionValue};

pub(super) fn select_as_integers(module: &Module<'_>) {
    let (context, builder) = (module.get_context(), module.get_context().create_builder());
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let selects: Vec<_> = blocks.flat_map(|block| block.get_instructions()).filter(may_pick_a_zero).collect();
    for select in selects {
        let replacement = || {
            let operand = |index| select.get_operand(index)?.value();
            let float = operand(1)?.into_float_value().get_type();
            let integer = match float.get_bit_width() {
                16 => context.i16_type(),
                32 => context.i32_type(),
                _ => context.i64_type(),
            };
            builder.position_before(&select);
            let bits = |index| builder.build_bit_cast(operand(index)?, integer, "").ok();
            let chosen = builder.build_select(operand(0)?.into_int_value(), bits(1)?, bits(2)?, "").ok()?;
            builder.build_bit_cast(chosen, float, "").ok()?.as_instruction_value()
        };
        select.replace_all_uses_with(&replacement().expect("it selects floats by an instruction's result"));
        select.erase_from_basic_block();
    }
}

/// Whether it chooses by comparing floats, between two that may both be zero.
fn may_pick_a_zero(inst: &InstructionValue<'_>) -> bool {
    let operand = |index| inst.get_operand(index).and_then(|operand| operand.value());
    let may_be_zero = |index| {
        operand(index).filter(|value| value.is_float_value()).is_some_and(|value| {
            value.into_float_value().get_constant().is_none_or(|(number, _)| number == 0.0)
        })
    };
    inst.get_opcode() == InstructionOpcode::Select
        && operand(0)
            .and_then(|condition| condition.as_instruction_value())
            .is_some_and(|condition| condition.get_opcode() == InstructionOpcode::FCmp)
        && may_be_zero(1)
        && may_be_zero(2)
}
