//! Which functions stay out of line unasked, and that the parts mean what the kernel does.

use super::properties::config;
use super::{compiled, outcome, programs};
use crate::ir::{FuncId, Module, Op, walk};
use crate::passes::edit::walk_mut;
use crate::{Valid, text};
use proptest::collection::vec;
use proptest::prelude::*;

/// `f{depth}` calls `f0` 2^depth times, and each function passes `flag` on. `entry` follows the kernel's call.
fn diamonds(depth: u32, flag: &str, leaf: &str, entry: &str) -> String {
    let level = |level| {
        format!(
            "fn f{}(io: ptr, flag: bool) {{ call f{level}(io, flag)\n call f{level}(io, flag) }}\n",
            level + 1
        )
    };
    format!(
        "kernel k(io: &mut [u32]) {{ call f{depth}(io, {flag}) {entry} }}
         fn f0(io: ptr, flag: bool) {{ x = load.u32(io) check(ne(x, 77), \"stuck\") {leaf} store(io, add(x, 1)) }}
         {}",
        (0..depth).map(level).collect::<String>()
    )
}

fn callees(source: &str) -> Vec<String> {
    compiled(source).callees().iter().map(|callee| callee.function.name.clone()).collect()
}

#[test]
fn only_a_huge_kernel_has_calls_left() {
    assert_eq!(callees(&diamonds(11, "false", "", "")), [""; 0]);
    assert_eq!(callees(&diamonds(12, "false", "", "")), ["f8"]);
}

#[test]
fn many_calls_of_a_light_function_stay_too() {
    let entry = "call f3(io, false)\n".repeat(500);
    assert_eq!(callees(&diamonds(3, "false", "", &entry)), ["f3"]);
}

#[test]
fn code_that_a_constant_removes_asks_nothing_of_the_launch() {
    for dead in ["store(io, shuffle(x, 1))", "shared s: u32 store(io, load.u32(&s))"] {
        let leaf = format!("block b {{ if flag {{ {dead} break b }} break b }}");
        assert_eq!(callees(&diamonds(12, "false", &leaf, "")), [""; 0], "{dead}");
        assert_eq!(callees(&diamonds(12, "true", &leaf, "")).len(), 1, "{dead}");
    }
}

#[test]
fn an_answer_about_the_target_crosses_no_call() {
    let leaf = "block b { if flag { store(io, match_any(x)) break b } break b }";
    assert_eq!(callees(&diamonds(12, "target_at_least(70)", leaf, "")), [""; 0]);
}

/// The parts as one module that the evaluator runs.
fn linked(valid: &Valid) -> Module {
    let mut module = Module { functions: valid.gpu_functions().cloned().collect(), ..valid.module().clone() };
    for function in &mut module.functions {
        walk_mut(&mut function.body, &mut |inst| {
            if let Op::Foreign(foreign) = &inst.op {
                inst.op = Op::Call(FuncId(foreign.own.expect("it is the kernel's own").index as u32 + 1));
            }
        });
    }
    module
}

proptest! {
    // Each case is a huge kernel.
    #![proptest_config(ProptestConfig { cases: config().cases / 32, ..config() })]

    #[test]
    fn the_parts_keep_the_meaning(draws in vec(any::<u32>(), 300), inputs in vec(vec(0..4u32, 16), 4)) {
        let random = programs::naive(&draws).replacen("kernel k(io: &mut [u32])", "fn random(io: ptr)", 1);
        let mut size = 0;
        walk(&compiled(&programs::naive(&draws)).module().functions[0].body, &mut |_| size += 1);
        let depth = (4096 / (1 + size / 16u32)).ilog2() + 1;
        let source = diamonds(depth, "false", "call random(field(io, 4))", "") + &random;
        let (before, valid) = (text::parse(&source).expect(&source), compiled(&source));
        prop_assume!(!valid.callees().is_empty());
        let after = linked(&valid.specialize(&|_, _| true));
        for mut input in inputs {
            input.insert(0, 100);
            prop_assert_eq!(outcome(&before, &input, &[]), outcome(&after, &input, &[]), "{}", source);
        }
    }
}
