//! Deferring the checks of a loop that gathers, or making its loads ahead, keeps its results and its first fault.

use super::launch::Launch;
use super::properties::config;
use super::script::Script;
use super::{checks, compiled};
use crate::ir::{Module, Op, Unroll, has, walk};
use crate::passes::Assumptions;
use crate::text;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

/// A loop from `a` to `b` that reads its slice at indices from the slice, and takes two more numbers. If the
/// slice is `read_only`, the loop stores to a local, and the result comes as a panic.
fn gathering(draws: &[u32], read_only: bool) -> String {
    let mut script = Script::new(draws, &["c", "d", "far", "cast.u64(i)"]);
    let (ty, step) = (script.pick(&["u64", "u64", "u32", "i32"]), script.pick(&[1, 1, 2, 3]));
    let left = format!("cast.u64(cast.{}(sub(end, i)))", ty.replace('i', "u"));
    let (up, is_last) = (format!("add(i, {step})"), format!("le({left}, {step})"));
    // The counter's first value, the flag's, the test, and the next value of each.
    let [first, is_done, leaves, next, next_done] = script.pick(&[
        ["start", "false", "le(end, i)", &up, "false"],
        ["start", "false", "le(end, i)", &up, "false"],
        ["end", "false", "le(i, start)", "sub(i, 1)", "false"],
        ["min(start, end)", "false", "eq(i, end)", "add(i, 1)", "false"],
        ["start", "lt(end, start)", "done", "add(i, 1)", "eq(i, end)"],
        ["start", "le(end, start)", "done", &up, &is_last],
    ]);
    let slice = if read_only { "&[u32]" } else { "&mut [u32]" };
    script.line(format!(
        "kernel k(io: {slice}, a: u64, b: u64, c: u64, d: u64) {{ slot seen: [u64; 2] store(&seen, 0u64)
         store(field(&seen, 8), 0u64) start = cast.{ty}(a) end = cast.{ty}(b)
         total, last = block exit -> u64, u64 {{ loop turn(i = {first}, done = {is_done}, far = c, sum = 7u64) {{
         if {leaves} {{ break exit(sum, far) }}"
    ));
    let mut sum = "sum".to_owned();
    for depth in 0..script.pick(&[2, 2, 3]) {
        let (name, other, loaded) =
            (script.name(), script.value(&["1u64", "2u64"]), script.values.last().cloned().unwrap());
        let index = match (depth, script.below(6)) {
            (0, 0) => "far".to_owned(),
            (0, _) | (_, 0..=2) => loaded,
            (_, 3) => format!("add({loaded}, {other})"),
            (_, 4) => format!("sub({loaded}, {other})"),
            _ => format!("add(mul({loaded}, 2), sum)"),
        };
        let read = format!(
            "check(lt({name}, io.len), \"index {{}}\", {name})\n got{name} = cast.u64(load.u32(element(io, {name}, 4)))"
        );
        script.line(format!("{name} = {index}"));
        let is_guarded = depth > 0 && script.below(4) == 3;
        script.line(match is_guarded {
            false => format!("{read} at{name} = add(got{name}, 0)"),
            true => format!("at{name} = block b -> u64 {{ if lt({other}, {name}) {{ {read} break b(got{name}) }} break b(1) }}"),
        });
        script.values.push(format!("at{name}"));
        sum = format!("add(mul({sum}, 3), at{name})");
    }
    if read_only {
        let own = format!("element(&seen, and({sum}, 1), 8)");
        script.line(format!("store({own}, add(load.u64({own}), cast.u64(i)))"));
    }
    let far = script.pick(&["add(far, 1)", "add(far, d)", "add(far, and(sum, 1))", "far"]);
    script.line(format!("continue turn({next}, {next_done}, {far}, {sum}) }} }}"));
    match read_only {
        true => script.text + "fault(\"result {} {} {}\", total, last, load.u64(&seen)) }",
        false => script.text + "store(io, cast.u32(add(total, mul(last, 1000)))) }",
    }
}

fn launches() -> impl Strategy<Value = Vec<Launch>> {
    let parts = (prop_oneof![1..30usize, Just(200)], 0..4u64, 0..14u64, 0..3u64, 0..3u64);
    vec(
        parts.prop_map(|(len, a, b, c, d)| Launch { len, numbers: vec![a, b, c, d], blocks: 1, threads: 1 }),
        8,
    )
}

/// Whether some loop loads twice and has no check.
fn is_deferred(module: &Module) -> bool {
    let mut found = false;
    walk(&module.functions[0].body, &mut |inst| {
        if let Op::Loop { body, .. } = &inst.op {
            let count = |wanted: fn(&Op) -> bool| checks::count(body, wanted);
            found |=
                count(|op| matches!(op, Op::Load { .. })) > 1 && count(|op| matches!(op, Op::Check(_))) == 0;
        }
    });
    found
}

fn loads_ahead(module: &Module) -> bool {
    has(&module.functions[0], |op| matches!(op, Op::Loop { unroll: Unroll::By(1), .. }))
}

/// Gives how many launches of a kernel that `is_changed` pass, and how many have a bad index.
fn compare(source: &str, launches: &[Launch], is_changed: fn(&Module) -> bool) -> [usize; 2] {
    let (before, special) = (text::parse(source).expect(source), compiled(source).specialize(&|_, _| true));
    let mut counts = [0; 2];
    for launch in launches {
        let expected = launch.run(&before, &Assumptions::default(), 0);
        let fast = launch.fast(&special).map(|fast| (fast.valid.module(), &fast.assumptions));
        for (after, assumptions) in [(special.module(), &Assumptions::default())].into_iter().chain(fast) {
            assert_eq!(launch.run(after, assumptions, 0), expected, "{launch:?} of\n{source}\n{after:#}");
            let has_faulted = expected.as_ref().is_err_and(|(message, _)| message.starts_with("index"));
            counts[usize::from(has_faulted)] += usize::from(is_changed(after));
        }
    }
    counts
}

fn sample(read_only: bool, is_changed: fn(&Module) -> bool) -> [usize; 2] {
    let (mut runner, cases) = (TestRunner::deterministic(), (vec(any::<u32>(), 30), launches()));
    let [mut passed, mut faulted] = [0; 2];
    for _ in 0..30 {
        let (draws, launches) = cases.new_tree(&mut runner).unwrap().current();
        let counts = compare(&gathering(&draws, read_only), &launches, is_changed);
        (passed, faulted) = (passed + counts[0], faulted + counts[1]);
    }
    [passed, faulted]
}

#[test]
fn most_of_these_loops_are_deferred_and_many_launches_fault() {
    let [passed, faulted] = sample(false, is_deferred);
    assert!(passed >= 60 && faulted >= 40, "{passed} passed, {faulted} faulted");
}

#[test]
fn many_that_store_load_ahead() {
    let [passed, faulted] = sample(true, loads_ahead);
    assert!(passed >= 30 && faulted >= 20, "{passed} passed, {faulted} faulted");
}

/// Each would never end if its failed check did not end it.
#[test]
fn a_loop_that_only_a_fault_ends_reports_it() {
    for (first, test, step, n) in [
        ("0u32", "le(cast.u32(n), i)", 2, u32::MAX.into()),
        ("0i32", "le(cast.i32(n), i)", 2, i32::MAX as u64),
        ("0u8", "le(cast.u8(n), i)", 2, 255),
        ("0u32", "eq(cast.u32(n), i)", 2, 5),
        ("0u32", "lt(cast.u32(n), i)", 1, u32::MAX.into()),
    ] {
        let special = checks::specialized(&format!(
            "block b {{ loop l(i = {first}) {{ if {test} {{ break b }}
               at = cast.u64(load.u32(x)) check(lt(at, m), \"index {{}}\", at) continue l(add(i, {step})) }} }}"
        ));
        assert_eq!(super::outcome(special.module(), &[9], &[n, 9]).unwrap_err().0, "index 9", "{test}");
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn deferring_keeps_the_first_fault(draws in vec(any::<u32>(), 0..30), launches in launches()) {
        compare(&gathering(&draws, false), &launches, is_deferred);
    }

    #[test]
    fn loading_ahead_keeps_the_first_fault(draws in vec(any::<u32>(), 0..30), launches in launches()) {
        compare(&gathering(&draws, true), &launches, loads_ahead);
    }
}
