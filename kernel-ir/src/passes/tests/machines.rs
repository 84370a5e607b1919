//! Unrolling a state machine over local arrays keeps its results and its first fault.

use super::properties::config;
use super::script::Script;
use super::{compiled, outcome};
use crate::ir::{Op, has};
use crate::text;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// A loop over the rows of a local array, as `flatten` leaves it: with the search for the next item inside it or not.
fn program(draws: &[u32]) -> String {
    let mut script = Script::new(draws, &[]);
    let (rows, columns) =
        (script.pick(&["2", "1", "2", "3", "3", "n"]), script.pick(&["3", "1", "2", "4", "5"]));
    let search = |retry: &str| {
        format!(
            "if open {{ if lt(j, {columns}) {{ break next(element(element(&a, row, 16), j, 4), i, row, add(j, 1)) }}
               continue {retry}(false, i, row, j, sum) }}
             if le({rows}, i) {{ break done(sum) }}
             continue {retry}(true, add(i, 1), i, 0u64, sum)"
        )
    };
    script.line(
        "kernel k(io: &mut [u32], m: u64) { slot a: [u32; 16] copy(&a, io, 64) align 4 n = and(m, 3)
         total = block done -> u32 {"
            .into(),
    );
    let is_joined = script.below(2) == 0;
    script.line(if is_joined {
        format!(
            "loop again(open = false, i = 0u64, row = any(u64), j = any(u64), sum = 1u32) {{
             at, i2, row2, j2 = block next -> ptr, u64, u64, u64 {{ {} }}",
            search("again")
        )
    } else {
        format!(
            "loop again(open0 = false, i0 = 0u64, row0 = any(u64), j0 = any(u64), sum0 = 1u32) {{
             at, i2, row2, j2 = block next -> ptr, u64, u64, u64 {{
             loop seek(open = open0, i = i0, row = row0, j = j0, sum = sum0) {{ {} }} }} sum = add(sum0, 0)",
            search("seek")
        )
    });
    script.line("item = load.u32(at) next = add(mul(sum, 3), item)".into());
    for _ in 0..script.below(4) {
        let number = script.below(6);
        let test = script.pick(&[
            format!("eq(item, {number})"),
            format!("eq(j2, {number})"),
            format!("eq(m, {number})"),
        ]);
        let name = script.name();
        let line = script.pick(&[
            "store(at, next)".to_owned(),
            "store(field(io, 4), add(load.u32(field(io, 4)), next))".to_owned(),
            format!("if {test} {{ break done(next) }}"),
            format!("if {test} {{ continue again(true, i2, row2, j2, sum) }}"),
            format!("if {test} {{ continue again(false, i2, row2, j2, next) }}"),
            format!("check(not({test}), \"stopped at {{}}\", next)"),
            format!(
                "block {name} {{ loop l{name}(c{name} = 0u32) {{ if le(and(item, 3), c{name}) {{ break {name} }}
                 store(at, add(load.u32(at), 2)) continue l{name}(add(c{name}, 1)) }} }}"
            ),
        ]);
        script.line(line);
    }
    script.line("continue again(true, i2, row2, j2, next) } }".into());
    script.line("store(io, total) copy(field(io, 8), &a, 56) align 4 }".into());
    script.text
}

#[test]
fn each_loop_that_constants_decide_goes_away() {
    let (mut runner, draws) = (TestRunner::deterministic(), vec(any::<u32>(), 20));
    let sources = (0..60).map(|_| program(&draws.new_tree(&mut runner).unwrap().current()));
    let varies = |source: &String| {
        ["le(n, i)", "again(false, i2", "and(item, 3)"].iter().any(|it| source.contains(it))
    };
    let decided: Vec<String> = sources.filter(|source| !varies(source)).collect();
    assert!(decided.len() >= 20, "{}", decided.len());
    for source in decided {
        let special = compiled(&source).specialize(&|_, _| true);
        let has_loop = has(&special.module().functions[0], |op| matches!(op, Op::Loop { .. }));
        assert!(!has_loop, "{source}\n{:#}", special.module());
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn unrolling_keeps_the_meaning(draws in vec(any::<u32>(), 0..20), inputs in vec((vec(0..9u32, 16), 0..6u64), 4)) {
        let source = program(&draws);
        let (before, special) = (text::parse(&source).expect(&source), compiled(&source).specialize(&|_, _| true));
        for (slice, m) in &inputs {
            let [expected, found] = [&before, special.module()].map(|module| outcome(module, slice, &[*m]));
            prop_assert_eq!(expected, found, "{}\n{:#}", source, special.module());
        }
    }
}
