//! Where pointers come from, which barriers the whole block reaches, and which branches split a warp.

use super::divergence::Divergence;
use super::roots::{Root, Roots};
use crate::ir::{Op, SlotId, walk};
use crate::{compile, text::parse};

#[test]
fn a_pointer_has_the_roots_of_all_that_flows_into_it() {
    let module = parse(
        "kernel k(c: bool, x: &[u32], y: &[u32]) { slot s: ptr  shared t: u32
          p = block out -> ptr { loop again(p = x) {
            if c { break out(field(p, 4)) }
            continue again(select(c, p, dynamic_shared()))
          } }
          load.u32(p)
          store(&s, &t)
          load.u32(load.ptr(&s))
        }",
    )
    .unwrap();
    let (roots, mut loads) = (Roots::new(&module.functions[0]), Vec::new());
    walk(&module.functions[0].body, &mut |inst| {
        loads
            .extend(matches!(inst.op, Op::Load { .. }).then(|| roots.reach(inst.args[0]).collect::<Vec<_>>()))
    });
    let [s, t] = [0, 1].map(|slot| Root::Slot(SlotId(slot)));
    assert_eq!(loads, [vec![Root::Param(1), Root::DynamicShared], vec![s], vec![Root::Unknown, t]]);
}

/// `some` depends on the thread and `all` does not. `work` stands for any effect.
fn is_accepted(body: &str) -> bool {
    let source = format!(
        "kernel k(n: u32, all: bool, x: &mut [u32]) {{ slot s: [u32; 4]
           t = thread_idx_x() some = lt(t, 7) i = cast.u64(n) {} }}",
        body.replace("work", "store(x, t)")
    );
    match compile(parse(&source).unwrap()) {
        Ok(_) => true,
        Err(error) => {
            let starts = ["this waits for the whole", "this needs every thread"];
            assert!(starts.iter().any(|start| error.to_string().starts_with(start)), "{error}");
            false
        }
    }
}

#[test]
fn barriers_that_the_running_threads_all_reach_are_accepted() {
    for body in [
        "block b { if all { barrier() break b } break b }",
        "block b { if eq(block_idx_x(), load.u32(x)) { barrier() break b } break b }",
        "block b { if assume_uniform(some) { barrier() break b } break b }",
        "block b { if some { work break b } break b } barrier()",
        "if some { work return } barrier()",
        "check(some, \"no\") barrier()",
        "loop l { if lt(t, load.u32(x)) { barrier() continue l } return }",
        "block b { loop l(k = t) { if le(n, k) { break b } work continue l(add(k, 32)) } } barrier()",
        "block b { loop l(k = 0u32) { if le(n, k) { break b } if some { return } barrier() continue l(add(k, 1)) } }",
        "block b { loop l(k = 0u32) { if le(n, k) { break b } barrier() next = add(k, 1)
           if some { continue l(next) } work continue l(next) } }",
        "store(element(&s, i, 4), n) block b { if eq(load.u32(&s), 0) { barrier() break b } break b }",
        "block a { loop l(k = 0u32) { barrier() if lt(k, n) { continue l(add(k, 1)) }
           block b { if some { work break b } break b } break a } } barrier()",
        // Only threads that agree on `all` part and meet, and they bring the same value.
        "v = block a -> u32 { if all { if some { work break a(1) } break a(1) } break a(n) }
         block b { if eq(v, 3) { barrier() break b } break b }",
    ] {
        assert!(is_accepted(body), "{body}");
    }
}

#[test]
fn barriers_that_depend_on_the_thread_are_refused() {
    let on = |setup: &str| format!("{setup} block b {{ if eq(v, 3) {{ barrier() break b }} break b }}");
    for body in [
        "block b { if some { barrier() break b } break b }".to_owned(),
        "block b { if some { break b } barrier() break b }".into(),
        "if some { barrier() return }".into(),
        "block a { block b { if all { if some { break a } work break b } break b } barrier() break a }".into(),
        "block b { loop l(k = stride_start()) { barrier() if le(i, k) { break b } continue l(add(k, stride_step())) } }".into(),
        "loop l { if some { continue l } barrier() continue l }".into(),
        on("v = load.u32(element(x, cast.u64(t), 4))"),
        on("v = atomic_add(x, 1u32)"),
        on("v = ballot(all)"),
        on("v = block a -> u32 { if some { work break a(1) } break a(n) }"),
        on("v = block a -> u32 { loop l(k = 0u32) { if le(t, k) { break a(k) } continue l(add(k, 1)) } }"),
        on("store(element(&s, i, 4), t) v = load.u32(&s)"),
        on("block a { if some { store(element(&s, i, 4), n) break a } break a } v = load.u32(&s)"),
        format!("loop l(v = n, w = n) {{ {} continue l(w, t) }}", on("")),
    ] {
        assert!(!is_accepted(&body), "{body}");
    }
}

#[test]
fn the_error_names_the_barrier_and_the_branch() {
    let source = "kernel k() { block b {
        if eq(lane(), 0) { break b }
        call both()
        break b
      } }
      library fn both() { barrier() barrier() }";
    let error = compile(parse(source).unwrap()).unwrap_err();
    let [violation] = &error.violations[..] else { panic!("{error}") };
    assert_eq!(violation.chain[0].line, 3);
    assert!(
        violation.help.contains("at ir:2:9;") && violation.help.contains("`assume_uniform`"),
        "{}",
        violation.help
    );
}

#[test]
fn a_full_barrier_may_follow_only_returns_of_whole_blocks() {
    for body in [
        "if all { return } full_barrier() if some { return } work",
        "if all { if some { return } work return } full_barrier()",
        "block b { if all { if some { return } work break b } full_barrier() break b } work",
        "loop l(k = 0u32) { full_barrier() if lt(k, n) { continue l(add(k, 1)) } if some { return } work return }",
    ] {
        assert!(is_accepted(body), "{body}");
    }
    for body in [
        "if some { return } full_barrier()",
        "if some { full_barrier() return }",
        "block b { if some { break b } return } full_barrier()",
        "block b { if some { break b } work return } full_barrier()",
        "block b { if all { if some { return } work break b } break b } full_barrier()",
        "loop l { full_barrier() if some { return } work continue l }",
        "loop l { full_barrier() if some { continue l } work return }",
    ] {
        assert!(!is_accepted(body), "{body}");
        assert!(is_accepted(&body.replace("full_", "")) || body.starts_with("if some { full"), "{body}");
    }
}

#[test]
fn a_grid_barrier_needs_every_block() {
    assert!(is_accepted(
        "if all { return } block b { if eq(load.u32(x), n) { grid_barrier() break b } break b }"
    ));
    for value in ["t", "block_idx_x()", "load.u32(&tile)", "load.u32(dynamic_shared())"] {
        for branch in
            ["if c { return } grid_barrier()", "block b { if c { grid_barrier() break b } break b }"]
        {
            let body = format!("shared tile: u32 c = eq({value}, n) {branch}");
            assert!(!is_accepted(&body), "{body}");
        }
    }
}

/// `some` differs between lanes, and `all` does not.
fn splits_a_warp(body: &str) -> bool {
    let source = format!(
        "kernel k(n: u32, all: bool, x: &[u32], y: &mut [u32]) {{ t = lane() some = lt(t, n) {} }}",
        body.replace("meet", "warp_barrier()").replace("work", "store(y, t)")
    );
    let module = parse(&source).unwrap();
    Divergence::new(&module.functions[0], Some(&module.params)).any_splits()
}

#[test]
fn lanes_that_join_or_only_return_split_nothing() {
    for body in [
        "block b { if all { meet break b } break b } meet",
        "block b { if some { work break b } break b } meet",
        "block b { if some { meet break b } break b } work",
        "if some { work return } meet meet",
        "block b { if eq(load.u32(x), 0) { meet break b } break b } meet",
        "block b { if eq(ballot(some), 0) { meet break b } break b } meet",
        "block b { loop l(k = t) { if le(n, k) { break b } work continue l(add(k, 32)) } } meet",
        "block b { loop l(k = t) { if le(n, k) { break b } meet continue l(add(k, 32)) } } work",
        "block b { block c { if some { break b } break c } work break b } meet",
        "block b { if some { work break b } break b } if all { meet return } meet",
    ] {
        assert!(!splits_a_warp(body), "{body}");
    }
}

#[test]
fn lanes_that_may_wait_in_two_places_are_found() {
    for body in [
        "block b { if some { meet break b } break b } barrier()",
        "if some { meet return } meet",
        "block b { if assume_uniform(some) { barrier() break b } break b } barrier()",
        "block b { if eq(load.u32(y), 0) { meet break b } break b } meet",
        "block b { if eq(shuffle(t, 0), 0) { meet break b } break b } meet",
        "block b { loop l(k = t) { if le(n, k) { break b } meet continue l(add(k, 32)) } } meet",
        "block b { block c { if some { break b } break c } meet break b } meet",
        "loop l(k = 0u32) { if le(n, k) { return } if some { continue l(add(k, 1)) } meet continue l(add(k, 1)) }",
        "c = block b -> bool { if some { break b(true) } break b(false) } if c { meet return } meet",
    ] {
        assert!(splits_a_warp(body), "{body}");
    }
}

#[cfg(feature = "llvm")]
#[test]
fn only_stores_that_are_sure_and_come_first_cover_a_tile() {
    let threads_for = |body: &str| {
        let head = "kernel k(c: bool) { shared tile: [u32; 8] t = cast.u64(thread_idx_x())";
        let module =
            parse(&format!("{head} {} }}", body.replace("PUT", "store(element(&tile, t, 4), 1u32)")))
                .unwrap();
        super::coverage::Coverage::new(&module.functions[0]).threads_for(SlotId(0))
    };
    let upper = "store(element(&tile, add(t, 5), 4), 1u32)";
    assert_eq!(threads_for("PUT"), Some(8));
    assert_eq!(threads_for("if le(8, t) { return } PUT"), Some(8));
    assert_eq!(threads_for(&format!("PUT block b {{ if lt(t, 3) {{ {upper} break b }} break b }}")), Some(5));
    for body in [
        upper,
        "if lt(6, t) { return } PUT",
        "if lt(t, 8) { return } PUT",
        "if c { return } PUT",
        "block b { if c { return } break b } PUT",
        "block b { if lt(t, 7) { PUT break b } break b }",
        "block b { if c { break b } PUT break b }",
        "x = load.u32(&tile) PUT",
        "barrier() PUT",
        "store(element(&tile, t, 4), 1u16)",
        "store(element(&tile, cast.u64(cast.i8(t)), 8), 1u32)",
    ] {
        assert_eq!(threads_for(body), None, "{body}");
    }
}
