//! Sharing and hoisting pure blocks keeps a kernel's results and its first fault, and runs nothing undefined.

use super::outcome;
use super::properties::config;
use super::script::Script;
use crate::intrinsic::Intrinsic;
use crate::ir::{Inst, Module, Op};
use crate::passes::blocks::share_and_hoist;
use crate::text;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// Loops around blocks that are often alike, and that read a table or divide behind the tests before them.
fn program(draws: &[u32]) -> String {
    let mut script = Script::new(draws, &["c", "b", "a"]);
    script.line("table t: u64 = [3, 0, 2, 7] kernel k(io: &mut [u32], a: u64, b: u64, c: u64) {".into());
    repetition(&mut script, 2);
    script.line("}".into());
    script.text
}

fn operand(script: &mut Script) -> String {
    if script.below(4) < 3 { script.pick(&["a", "a", "b"]).into() } else { script.value(&["1u64", "3u64"]) }
}

fn repetition(script: &mut Script, depth: usize) {
    let (k, end, scope) = (script.name(), operand(script), script.values.len());
    script.line(format!(
        "block exit{k} {{ loop again{k}({k} = 0u64) {{ if le(and({end}, 3), {k}) {{ break exit{k} }} block turn{k} {{"
    ));
    script.values.push(k.clone());
    for _ in 0..1 + script.below(6) {
        statement(script, &k, depth);
    }
    script.line(format!("break turn{k} }} continue again{k}(add({k}, 1)) }} }}"));
    script.values.truncate(scope);
}

fn statement(script: &mut Script, k: &str, depth: usize) {
    let (x, y) = (operand(script), script.value(&["2u64"]));
    let read = format!("load.u64(element(&t, {x}, 8))");
    match script.below(16) {
        4 => pure_block(script, &x, "cast.u64(load.u32(io))"),
        5 => pure_block(script, &x, &y),
        6 => {
            script.line(format!("check(lt({x}, 4), \"index {{}}\", {x})"));
            pure_block(script, &x, &read);
        }
        7 => {
            let jump = script.pick(&["exit", "turn"]);
            script.line(format!("if eq({x}, 0) {{ break {jump}{k} }}"));
            pure_block(script, &x, &format!("div(9, {x})"));
        }
        // What follows is safe only by the checks on both sides.
        8 => {
            let (both, check) = (script.name(), format!("check(lt({x}, 4), \"side {{}}\", {y})"));
            script.line(format!("block {both} {{ if lt({y}, 2) {{ {check} break {both} }}"));
            script.line(format!("{check} break {both} }}"));
            pure_block(script, &x, &read);
        }
        // And here by a test of what the loop writes.
        9 => {
            script.line(format!("if le(4, or({x}, and(cast.u64(load.u32(io)), 1))) {{ break exit{k} }}"));
            pure_block(script, &x, &read);
        }
        10 => script.line(format!("check(ne({y}, 5), \"five at {{}}\", {k})")),
        13 => {
            script.line(format!("check(lt(add({x}, and(cast.u64(load.u32(io)), 1)), 4), \"loaded\")"));
            let extra = script.pick(&[read.as_str(), "2u64"]);
            pure_block(script, &x, extra);
        }
        14 => script.line(format!("store(io, add(load.u32(io), cast.u32(exp2_approx(cast.f32({x})))))")),
        11 | 12 if depth > 0 => repetition(script, depth - 1),
        _ => {
            let extra = script.pick(&["1u64", "1u64", "2u64", "b"]);
            (0..1 + script.below(2)).for_each(|_| pure_block(script, &x, extra));
        }
    }
}

/// Its result goes into the slice.
fn pure_block(script: &mut Script, x: &str, extra: &str) {
    let (name, op) = (script.name(), script.pick(&["add", "add", "add", "sub"]));
    let check = match script.below(8) {
        5 => format!("check(ne({x}, 3), \"three\")"),
        6 => format!("if eq({x}, 4) {{ fault(\"four\") }}"),
        7 => format!("if eq({x}, 6) {{ check(lt({x}, 6), \"six\") unreachable }}"),
        _ => String::new(),
    };
    script.line(format!(
        "{name} = block l{name} -> u64 {{ if lt({x}, 2) {{ break l{name}({op}(mul({x}, 5), {extra})) }} {check}
         break l{name}(and(xor(mul(add(shl({x}, 3), 1), {extra}), shr(mul({x}, 77), 2)), 7)) }}
         store(io, add(mul(load.u32(io), 3), cast.u32({name})))"
    ));
    script.values.push(name);
}

/// For each of those blocks, how many loops are around it. Only they shift left.
fn depths(region: &[Inst], depth: usize) -> Vec<usize> {
    let of = |inst: &Inst| match &inst.op {
        Op::Intrinsic(Intrinsic::Shl) => vec![depth],
        Op::Loop { body, .. } => depths(body, depth + 1),
        op => op.region().map_or(Vec::new(), |inner| depths(inner, depth)),
    };
    region.iter().flat_map(of).collect()
}

fn before_and_after(source: &str) -> [Module; 2] {
    let before = text::parse(source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let mut after = before.clone();
    share_and_hoist(&mut after, &mut Vec::new());
    crate::passes::verify_after("share and hoist blocks", &after);
    [before, after]
}

#[test]
fn many_of_these_programs_have_a_block_shared_or_hoisted() {
    let (mut runner, draws) = (TestRunner::deterministic(), vec(any::<u32>(), 200));
    let [mut shared, mut hoisted] = [0; 2];
    for _ in 0..100 {
        let modules = before_and_after(&program(&draws.new_tree(&mut runner).unwrap().current()));
        let [before, after] = modules.map(|module| depths(&module.functions[0].body, 0));
        shared += usize::from(after.len() < before.len());
        hoisted += usize::from(after.contains(&0));
    }
    assert!(shared >= 25 && hoisted >= 25, "{shared} shared, {hoisted} hoisted");
}

#[test]
fn a_check_overtakes_a_store_but_no_barrier() {
    for (effect, moves) in [("store(io, 1u32)", true), ("barrier()", false)] {
        let [before, after] = before_and_after(&format!(
            "kernel k(io: &mut [u32], a: u32) {{ loop again {{ {effect}
               r = block b -> u32 {{ if lt(a, 2) {{ break b(mul(a, a)) }} check(ne(a, 3), \"three\")
                 break b(xor(mul(add(shl(a, 3), 1), a), shr(mul(a, 77), 2))) }}
               store(io, r) continue again }} }}"
        ));
        assert_eq!(before != after, moves, "{after:#}");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn moving_blocks_keeps_the_meaning(draws in vec(any::<u32>(), 0..200), inputs in vec(vec(0..7u64, 3), 8)) {
        let source = program(&draws);
        let [before, after] = before_and_after(&source);
        for numbers in &inputs {
            prop_assert_eq!(outcome(&before, &[1], numbers), outcome(&after, &[1], numbers), "{}\n{:#}", source, after);
        }
    }
}
