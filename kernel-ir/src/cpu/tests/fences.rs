//! What fences and atomics order in checked mode, and what they do not.

use super::checked::race;
use super::{run, table};

const DEVICE: &str = "fence_device()";
const BLOCK: &str = "fence_block()";
const WRITE: &str = "store(field(out, 8), 7u32)";
const READ: &str = "check(eq(load.u32(field(out, 8)), 7), \"stale\")";
const RAISE: &str = "atomic_store(out, 1u32)";

/// Waits until the word at byte `at` is `value`.
fn wait(at: u32, value: u32) -> String {
    format!(
        "block go {{ loop spin() {{ if eq(atomic_load.u32(field(out, {at})), {value}) {{ break go }} continue spin }} }}"
    )
}

/// A kernel in which each thread of the launch takes its own steps.
fn roles(threads: &[&[&str]]) -> String {
    let role = |(rank, steps): (usize, &&[&str])| {
        format!("if eq(stride_start(), {rank}) {{ {} return }}\n", steps.join(" "))
    };
    threads.iter().enumerate().map(role).collect()
}

#[test]
fn a_flag_needs_a_fence_on_each_side_and_in_its_place() {
    let wait = &wait(0, 1);
    for (blocks, threads) in [(1, 2), (2, 1)] {
        run(&roles(&[&[WRITE, DEVICE, RAISE], &[wait, DEVICE, READ]]), blocks, threads).clean(3);
        for writer in [[WRITE, "", RAISE], [DEVICE, WRITE, RAISE], [WRITE, RAISE, DEVICE]] {
            let report = race(&roles(&[&writer, &[wait, DEVICE, READ]]), blocks, threads).to_string();
            assert!(report.contains("a fence on each side"), "{report}");
        }
        for reader in [[wait, "", READ], [DEVICE, wait, READ], [wait, READ, DEVICE]] {
            race(&roles(&[&[WRITE, DEVICE, RAISE], &reader]), blocks, threads);
        }
    }
}

#[test]
fn each_fence_s_scope_must_hold_the_other_thread() {
    for (release, acquire) in
        [(BLOCK, BLOCK), (BLOCK, DEVICE), (DEVICE, BLOCK), ("total_fence_block()", DEVICE)]
    {
        let body = roles(&[&[WRITE, release, RAISE], &[&wait(0, 1), acquire, READ]]);
        run(&body, 1, 2).clean(3);
        race(&body, 2, 1);
    }
}

#[test]
fn a_release_holds_what_its_thread_had_acquired() {
    let (first, second) = (&wait(0, 1), &wait(4, 1));
    let body = |middle| {
        roles(&[
            &[WRITE, BLOCK, RAISE],
            &[first, middle, "atomic_store(field(out, 4), 1u32)"],
            &[second, DEVICE, READ],
        ])
    };
    run(&body(DEVICE), 2, 2).clean(3);
    race(&body(BLOCK), 2, 2);
    race(&body(""), 2, 2);
}

#[test]
fn an_update_passes_a_release_on_and_a_store_ends_it() {
    // The reader first waits for another flag. If it saw the 1 on its way, that alone would order it.
    let (done, reader) = ("atomic_store(field(out, 4), 1u32)", [&wait(4, 1), &wait(0, 2), DEVICE, READ]);
    let body = |middle| roles(&[&[WRITE, DEVICE, RAISE], &[&wait(0, 1), middle, done], &reader]);
    run(&body("atomic_add(out, 1u32)"), 3, 1).clean(3);
    run(&body("atomic_exchange(out, 2u32)"), 3, 1).clean(3);
    race(&body("atomic_store(out, 2u32)"), 3, 1);
}

#[test]
fn another_flag_orders_nothing() {
    let other = "atomic_store(field(out, 4), 1u32)";
    let wait_for_both = &format!("{} {DEVICE} {}", wait(4, 1), wait(0, 1));
    race(&roles(&[&[WRITE, DEVICE, RAISE], &[DEVICE, other], &[wait_for_both, READ]]), 3, 1);
}

#[test]
fn an_atomic_write_comes_before_whoever_has_seen_it() {
    run(&roles(&[&[RAISE], &[&wait(0, 1), "store(out, 0u32)"]]), 2, 1).clean(1);
    let reset = "if eq(atomic_add(out, 1u32), 119) { store(out, 0u32) return }";
    assert_eq!(run(reset, 3, 40).clean(1), [0]);
    race("atomic_add(out, 1u32) if eq(stride_start(), 119) { store(out, 0u32) return }", 3, 40);
    // A comparison that fails writes nothing.
    let claim = "old = atomic_compare_exchange(out, 0u32, 5u32) store(field(mine, 4), add(mul(old, old), load.u32(out)))";
    run(claim, 3, 40).checked().output(121).unwrap();
}

#[test]
fn a_lock_guards_only_against_its_own_holders() {
    let body = "lock = element(out, LOCK, 4)
        block held { loop spin() { if eq(atomic_compare_exchange(lock, 0u32, 1u32), 0) { break held } continue spin } }
        fence_device()
        store(field(out, 8), add(load.u32(field(out, 8)), 1))
        fence_device()
        atomic_store(lock, 0u32)";
    assert_eq!(run(&body.replace("LOCK", "0u64"), 2, 200).clean(3), [0, 0, 400]);
    race(&body.replace("LOCK", "cast.u64(b)"), 2, 200);
}

#[test]
fn barriers_carry_a_release_and_an_acquire_to_other_threads() {
    let body = |[before, release, acquire, after]: [&str; 4], sync: &str| {
        format!(
            "store(field(mine, 4), 1u32) {before} {sync}
            block elect {{ if ne(t, 0) {{ break elect }}
                {release} atomic_add(out, 1u32) {} {acquire} break elect }}
            {sync} {after}
            store(field(mine, 516), load.u32(element(out, sub(stride_step(), stride_start()), 4)))",
            wait(0, 2)
        )
    };
    for (sync, threads) in [("barrier()", 40), ("warp_barrier()", 32)] {
        for fences in [["", DEVICE, DEVICE, ""], [DEVICE, "", "", DEVICE]] {
            run(&body(fences, sync), 2, threads).clean(256);
        }
        let lone = "block lone { if ne(t, 31) { break lone } fence_device() break lone }";
        for fences in
            [[lone, "", DEVICE, ""], ["", DEVICE, "", lone], ["", "", DEVICE, ""], ["", DEVICE, "", ""]]
        {
            race(&body(fences, sync), 2, threads);
        }
    }
    race(&body(["", DEVICE, DEVICE, ""], "warp_barrier()"), 2, 40);
}

#[test]
fn a_chain_of_more_flags_than_are_kept_apart_stays_ordered() {
    let body = "flag = element(out, stride_start(), 8)
        block go { if eq(b, 0) { break go }
            loop spin() { if ne(atomic_load.u32(flag), 0) { fence_device() break go } continue spin } }
        store(field(flag, 4), add(load.u32(field(out, 4)), 1))
        fence_device()
        atomic_store(field(flag, 8), 1u32)";
    let expected = table(401, |i| if i % 2 == 0 || i == 1 { i.min(1) } else { 2 });
    assert_eq!(run(body, 200, 1).clean(401), expected);
}
