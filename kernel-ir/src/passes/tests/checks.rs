//! Which checks the passes for a GPU remove, and which guards they may not make.

use super::{compiled, outcome};
use crate::Valid;
use crate::intrinsic::Intrinsic;
use crate::ir::{Inst, Module, Op, walk};

const HELPERS: &str = r#"
library fn bump(x: ptr, len: u64, i: u64) {
  check(lt(i, len), "the index is {}", i)
  store(element(x, i, 4), add(load.u32(element(x, i, 4)), 1))
}"#;

pub fn specialized(body: &str) -> Valid {
    let body = body.replace("bump(", "call bump(x, x.len, ");
    let source = format!("kernel k(x: &mut [u32], n: u64, m: u64) {{ {body} }} {HELPERS}");
    compiled(&source).specialize(&|_, _| true)
}

fn for_gpu(body: &str) -> Module {
    specialized(body).module().clone()
}

pub fn count(region: &[Inst], wanted: impl Fn(&Op) -> bool) -> usize {
    let mut count = 0;
    walk(region, &mut |inst| count += usize::from(wanted(&inst.op)));
    count
}

/// How many checks each loop holds. A loop's checked copy comes before its unchecked one.
fn checks_by_loop(module: &Module) -> Vec<usize> {
    let mut counts = Vec::new();
    walk(&module.functions[0].body, &mut |inst| {
        if let Op::Loop { body, .. } = &inst.op {
            counts.push(count(body, |op| matches!(op, Op::Check(_))));
        }
    });
    counts
}

pub fn counted(counter: &str, start: &str, end: &str, body: &str) -> String {
    format!(
        "block {counter}_exit {{ loop {counter}_turn({counter} = {start}) {{
           if le({end}, {counter}) {{ break {counter}_exit }} {body} continue {counter}_turn(add({counter}, 1)) }} }}"
    )
}

#[test]
fn what_ranges_prove_needs_no_guard() {
    for body in [
        counted("i", "0u64", "16", "check(lt(add(mul(i, 4), 3), 64), \"no\")"),
        counted("i", "0u64", "n", "check(lt(and(i, 7), 8), \"no\")"),
        counted("i", "0u64", "min(n, x.len)", "bump(i)"),
        counted("i", "0u64", "n", "check(lt(thread_idx_x(), 1024), \"no\")"),
    ] {
        assert_eq!(checks_by_loop(&for_gpu(&body)), [0], "{body}");
    }
}

/// Each loop fits 12 elements exactly. With 11 it must fault, so its guard is neither too strict nor too lax.
#[test]
fn a_guard_holds_exactly_when_the_loop_stays_in_range() {
    let flagged = |first: &str, step: &str, next: &str, index: &str| {
        format!(
            "block exit {{ loop turn(i = 0u64, done = {first}) {{
               if done {{ break exit }} bump({index}) continue turn(add(i, {step}), {next}) }} }}"
        )
    };
    let rows = counted("i", "0u64", "n", &counted("j", "0u64", "m", "bump(add(mul(i, m), j))"));
    let tested = "block b { if lt(add(i, 1), n) { bump(add(add(mul(i, m), 3), m)) break b } break b }";
    for (body, n, m) in [
        (rows, 3, 4),
        (counted("i", "0u64", "n", tested), 3, 4),
        (counted("i", "1u64", "n", "bump(sub(i, 1))"), 13, 0),
        (counted("i", "0u64", "n", "bump(sub(sub(n, 1), i))"), 12, 0),
        (counted("i", "0i32", "cast.i32(n)", "bump(cast.u64(i))"), 12, 0),
        (flagged("le(n, 0)", "m", "le(sub(n, i), m)", "i"), 12, 11),
        (flagged("false", "1", "eq(i, n)", "i"), 11, 0),
        ("block b { loop l(i = n) { if le(i, 0) { break b } bump(sub(i, 1)) continue l(sub(i, 1)) } }".into(), 12, 0),
        (
            "block b { loop l(i = 0u64, at = 3u64) { if le(n, i) { break b } bump(at) continue l(add(i, 1), add(at, m)) } }"
                .into(),
            3,
            4,
        ),
    ] {
        let mut module = for_gpu(&body);
        let counts = checks_by_loop(&module);
        assert_eq!((counts[0], counts[counts.len() / 2]), (1, 0), "{module:#}");
        assert_eq!(outcome(&module, &[0; 11], &[n, m]).unwrap_err().0, "the index is 11", "{body}");

        let expected = outcome(&module, &[0; 12], &[n, m]).unwrap();
        crate::passes::edit::walk_mut(&mut module.functions[0].body, &mut |inst| {
            if let Op::If(taken) = &mut inst.op
                && count(taken, |op| matches!(op, Op::Check(_))) > 0
            {
                *taken = vec![Inst { op: Op::Unreachable, args: Vec::new(), results: Vec::new(), loc: inst.loc }];
            }
        });
        assert_eq!(outcome(&module, &[0; 12], &[n, m]).unwrap(), expected, "{body}");
    }
}

#[test]
fn a_guard_that_would_wrap_fails() {
    let module = for_gpu(&counted("i", "0u64", "n", "bump(mul(i, m))"));
    assert_eq!(
        outcome(&module, &[0; 4], &[3, 1 << 63]).unwrap_err().0,
        format!("the index is {}", 1u64 << 63)
    );
    assert_eq!(
        outcome(&module, &[0; 4], &[5, 1 << 62]).unwrap_err().0,
        format!("the index is {}", 1u64 << 62)
    );
}

#[test]
fn a_loaded_index_keeps_its_check_without_spoiling_the_others() {
    let module = for_gpu(&counted("i", "0u64", "n", "bump(i) bump(cast.u64(load.u32(x)))"));
    assert_eq!(checks_by_loop(&module), [2, 1]);
}

#[test]
fn no_thread_has_a_guard_of_its_own_around_a_barrier_or_a_shuffle() {
    for convergent in ["barrier()", "ballot(true)"] {
        let index = |offset: &str| format!("mine = cast.u64({offset})");
        let body = counted("i", "0u64", "n", &format!("bump(add(i, mine)) {convergent}"));
        let loaded = for_gpu(&format!("{} {body}", index("load.u32(element(x, cast.u64(lane()), 4))")));
        assert_eq!(checks_by_loop(&loaded), [1]);

        let bounded = for_gpu(&format!("{} {body}", index("thread_idx_x()")));
        assert_eq!(checks_by_loop(&bounded), [1, 0]);
        let uniformity = crate::analysis::uniformity::Uniformity::new(&bounded.functions[0]);
        walk(&bounded.functions[0].body, &mut |inst| {
            assert!(!matches!(inst.op, Op::If(_)) || uniformity.is_uniform(inst.args[0]), "{bounded:#}");
        });
    }
}

#[test]
fn straight_checks_come_before_all_loads_but_never_cross_a_barrier() {
    let order = |body: &str| {
        let mut order = String::new();
        walk(&for_gpu(body).functions[0].body, &mut |inst| match inst.op {
            Op::Check(_) => order.push('c'),
            Op::Load { .. } => order.push('l'),
            Op::Intrinsic(Intrinsic::Barrier) => order.push('|'),
            _ => {}
        });
        order
    };
    assert_eq!(
        order("bump(n) block b { if lt(0, m) { bump(sub(m, 1)) break b } break b } bump(m)"),
        "ccclll"
    );
    assert_eq!(order("bump(n) barrier() bump(m) bump(add(n, m))"), "cl|ccll");
    assert_eq!(order("bump(n) bump(cast.u64(load.u32(x))) bump(m)"), "cllccll");
}
