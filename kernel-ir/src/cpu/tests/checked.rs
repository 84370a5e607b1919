//! Checked mode finds each planted bug, and passes the same kernel with the bug fixed.

use super::{run, table};
use crate::cpu::{Defect, DefectKind};

fn defect(body: &str, blocks: u32, threads: u32, kind: DefectKind) -> Defect {
    let defect = run(body, blocks, threads).checked().defect(1024);
    assert_eq!(defect.kind, kind, "{defect}");
    defect
}

pub(super) fn race(body: &str, blocks: u32, threads: u32) -> Defect {
    defect(body, blocks, threads, DefectKind::DataRace)
}

#[test]
fn a_missing_barrier_is_a_race_even_if_the_read_comes_first() {
    let body = "shared tile: [u32; 64]
store(element(&tile, t64, 4), t) SYNC
store(mine, load.u32(element(&tile, xor(t64, 32), 4)))";
    assert_eq!(
        race(&body.replace("SYNC", ""), 1, 64).to_string(),
        "kernel `k`: data race on element 32 (byte 128) of the shared memory at ir:3:15
  read by block (0, 0, 0), thread (0, 0, 0) at ir:4:13
  write by block (0, 0, 0), thread (32, 0, 0) at ir:3:1
  help: put `sync_threads()` between the accesses, give each thread its own element, or use `atomic::*` for both"
    );
    assert_eq!(run(&body.replace("SYNC", "barrier()"), 4, 64).clean(256), table(256, |i| (i % 64) ^ 32));
}

#[test]
fn races_are_found_within_a_warp_between_warps_and_between_blocks() {
    assert_eq!(race("store(field(out, 20), t)", 1, 2).message, "data race on element 5 of `out`");
    assert_eq!(race("store(element(out, and(t64, 31), 4), t)", 1, 33).thread, [32, 0, 0]);
    assert!(
        race("barrier() store(element(out, t64, 4), t) barrier()", 2, 32)
            .to_string()
            .contains("different blocks")
    );
}

#[test]
fn a_write_races_with_any_of_many_reads() {
    for writer in [0, 1, 63] {
        let body =
            format!("x = load.u32(out) SYNC if eq(stride_start(), {writer}) {{ store(out, x) return }}");
        race(&body.replace("SYNC", ""), 1, 64);
        race(&body.replace("SYNC", "barrier()"), 2, 32);
        run(&body.replace("SYNC", "barrier()"), 1, 64).clean(1);
    }
}

#[test]
fn accesses_of_different_sizes_race_only_where_they_overlap() {
    assert_eq!(run("store(element(out, t64, 1), 1u8)", 1, 8).clean(2), [0x0101_0101; 2]);
    let body = "if eq(t, 0) { store(out, 0u64) return } store(field(out, AT), 1u8)";
    assert_eq!(race(&body.replace("AT", "7"), 1, 2).message, "data race on byte 3 of element 1 of `out`");
    run(&body.replace("AT", "8"), 1, 2).clean(3);
    race("copy(element(out, t64, 8), field(out, 512), 12) align 4", 1, 2);
}

#[test]
fn an_atomic_races_with_a_plain_access() {
    let race = race("atomic_add(out, 1u32) store(field(mine, 4), load.u32(out))", 1, 2).to_string();
    assert!(race.contains("atomic write by ") && race.contains("  read by "), "{race}");
    run("store(field(mine, 4), add(atomic_load.u32(out), load.u32(out)))", 2, 40).clean(81);
}

#[test]
fn a_whole_warp_s_access_is_remembered_lane_by_lane() {
    let report = race("store(mine, t) if eq(t, 39) { store(field(out, 20), t) return }", 1, 64).to_string();
    assert!(report.contains("element 5 ") && report.contains("thread (5, 0, 0)"), "{report}");
    race("store(mine, t) store(element(out, t64, 1), 1u8)", 1, 32);
    race(
        "x = load.u32(element(out, and(t64, 31), 4)) if le(32, t) { store(element(out, sub(t64, 32), 4), x) return }",
        1,
        64,
    );
    let body = "store(mine, t) SYNC store(element(out, xor(t64, 32), 4), t)";
    race(&body.replace("SYNC", "warp_barrier()"), 1, 64);
    assert_eq!(run(&body.replace("SYNC", "barrier()"), 1, 64).clean(64), table(64, |t| t ^ 32));
}

#[test]
fn a_copy_races_in_any_of_its_pages() {
    let body = "if eq(t, 0) { copy(field(out, 8), field(out, 20000), 9000) align 4 return } store(field(out, AT), t)";
    for at in [8, 4096, 9004, 28996] {
        let defect = run(&body.replace("AT", &at.to_string()), 1, 2).checked().defect(8000);
        assert_eq!(defect.message, format!("data race on element {} of `out`", at / 4));
    }
    run(&body.replace("AT", "9008"), 1, 2).clean(8000);
}

#[test]
fn shared_memory_must_be_written_by_the_same_block() {
    let body = "shared tile: [u32; 8]
        block fill { if or(eq(b, SKIP), le(8, t)) { break fill } store(element(&tile, t64, 4), t) break fill }
        barrier()
        store(mine, load.u32(field(&tile, 12)))";
    let unwritten = defect(&body.replace("SKIP", "5"), 8, 32, DefectKind::UnwrittenRead);
    assert!(unwritten.block == [5, 0, 0] && unwritten.message.contains("element 3 "), "{unwritten}");
    assert_eq!(run(&body.replace("SKIP", "8"), 8, 32).clean(256), [3; 256]);
    defect("shared n: [u32; 1] atomic_add(&n, 1u32)", 1, 32, DefectKind::UnwrittenRead);
}

#[test]
fn an_unwritten_read_is_reported_rather_than_what_follows_from_it() {
    for effect in ["check(eq(x, 0), \"no\")", "loop spin() { continue spin }"] {
        defect(&format!("shared n: [u32; 1] x = load.u32(&n) {effect}"), 1, 1, DefectKind::UnwrittenRead);
    }
}

#[test]
fn a_copy_may_move_unwritten_padding() {
    let body =
        "shared pair: [u32; 2] store(&pair, 1u8) store(field(&pair, 4), 9u32) copy(out, &pair, 8) align 4";
    assert_eq!(run(body, 1, 1).clean(2)[1], 9);
}

#[test]
fn threads_must_wait_at_the_same_place() {
    for half in [16, 32] {
        let body = format!("if assume_uniform(lt(t, {half})) {{ barrier() return }}\nbarrier()");
        let report = defect(&body, 1, 64, DefectKind::Divergence).to_string();
        assert!(
            report.contains("divergent barrier") && report.contains("ir:2:") && report.contains("ir:3:1"),
            "{report}"
        );
        run(&body, 1, 64).output(0).unwrap();
    }
    let body = "if lt(t, 16) { store(mine, ballot(true)) return } store(mine, ballot(false))";
    assert_eq!(defect(body, 1, 32, DefectKind::Divergence).message, "divergent warp operation");
}

#[test]
fn a_thread_may_return_before_a_barrier_but_not_go_around_it() {
    let body = "block skip { if assume_uniform(le(32, t)) { LEAVE } barrier() break skip } store(mine, 1u32)";
    defect(&body.replace("LEAVE", "break skip"), 1, 64, DefectKind::Divergence);
    assert_eq!(
        run(&body.replace("LEAVE", "store(mine, 2u32) return"), 1, 64).clean(64),
        table(64, |t| 1 + t / 32)
    );
    let body = "loop next(i = 0u32) { barrier() store(mine, i) if assume_uniform(eq(i, t)) { return } continue next(add(i, 1)) }";
    assert_eq!(run(body, 1, 40).clean(40), table(40, |t| t));
}

#[test]
fn a_shuffle_must_name_a_running_lane() {
    let body = "store(mine, shuffle_down(t, 4))";
    let absent = defect(body, 1, 40, DefectKind::AbsentLane);
    assert!(
        absent.thread == [36, 0, 0] && absent.message.contains("lane 4 shuffles from absent lane 8"),
        "{absent}"
    );
    defect(&format!("if eq(t, 9) {{ return }} {body}"), 1, 32, DefectKind::AbsentLane);
}
