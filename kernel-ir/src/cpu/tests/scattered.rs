//! Checked mode loses no report where each lane goes to a page of its own, which it treats apart.

use super::run;
use crate::cpu::DefectKind;

/// The words of 32 pages.
const LEN: usize = 32 * 1024;

/// Nothing, or a first access that leaves each page with planes instead of a journal.
const STARTS: [&str; 2] = ["", "store(field(own, 2048), t) atomic_add(field(own, 3072), t)"];

/// In `body`, `own` is word `warp` of page `lane`, `other` is that of the other warp, and `seven` is thread 7's.
fn scattered(start: &str, body: &str) -> String {
    format!(
        "i = stride_start() page = element(out, and(i, 31), 4096) seven = field(out, 28672)
         own = element(page, shr(i, 5), 4) other = element(page, xor(shr(i, 5), 1), 4) {start} {body}"
    )
}

/// The report of a race in a block of two warps, which must not depend on what came before.
fn race(body: &str) -> String {
    let [fresh, used] = STARTS.map(|start| {
        let defect = run(&scattered(start, &format!("\n{body}")), 1, 64).checked().defect(LEN);
        assert_eq!(defect.kind, DefectKind::DataRace, "{defect}");
        defect.to_string()
    });
    assert_eq!(fresh, used);
    fresh
}

fn clean(body: &str) {
    for start in STARTS {
        run(&scattered(start, body), 1, 64).clean(LEN);
    }
}

#[test]
fn one_lane_in_the_middle_races_with_an_earlier_scatter() {
    for (first, second) in [
        ("store(own, t)", "store(p, t)"),
        ("store(own, t)", "y = load.u32(p)"),
        ("x = load.u32(own)", "store(p, t)"),
        ("store(own, load.u32(own))", "y = load.u32(p)"),
        ("store(own, t) x = load.u32(own)", "y = load.u32(p)"),
        ("store(own, t)", "atomic_add(p, t)"),
        ("atomic_add(own, t)", "store(p, t)"),
        ("store(own, t)", "store(field(p, 3), 1u8)"),
        ("store(field(own, 2), 1u8)", "store(p, t)"),
        ("store(own, t)", "copy(p, field(own, 512), 4) align 4"),
    ] {
        let body = format!("{first} p = select(eq(t, 45), seven, own) {second}");
        let report = race(&body);
        for part in ["element 7168 ", "thread (7, 0, 0)", "thread (45, 0, 0)"] {
            assert!(report.contains(part), "{body}\n{report}");
        }
        clean(&format!("{first} {}", second.replace("(p", "(own")));
        clean(&format!("{first} barrier() {}", second.replace("(p", "(other")));
    }
}

#[test]
fn two_lanes_of_one_scatter_race() {
    let report = race("store(select(eq(t, 20), seven, own), t)");
    assert!(report.contains("thread (7, 0, 0)") && report.contains("thread (20, 0, 0)"), "{report}");
}

#[test]
fn a_thread_that_comes_back_to_its_word_does_not_hide_another_reader() {
    race("x = load.u32(page) y = load.u32(page) if le(32, t) { store(page, x) return }");
    clean(
        "loop next(n = 0u32) { if eq(n, 1100) { return } store(own, n) x = load.u32(own) continue next(add(n, 1)) }",
    );
}

#[test]
fn a_scatter_races_with_a_row_and_with_another_block() {
    race("if lt(t, 32) { store(own, t) return } store(element(seven, and(i, 31), 4), t)");
    race("if lt(t, 32) { store(element(seven, i, 4), t) return } store(page, t)");
    let defect = run(&scattered("", "barrier() store(page, t) barrier()"), 2, 32).checked().defect(LEN);
    assert!(defect.to_string().contains("different blocks"), "{defect}");
}

#[test]
fn a_bad_address_in_a_scatter_is_reported_as_without_checks() {
    for offset in [1, 4 * LEN] {
        let body = scattered("", &format!("store(select(eq(t, 20), field(seven, {offset}), own), t)"));
        assert_eq!(
            run(&body, 1, 32).checked().defect(LEN).to_string(),
            run(&body, 1, 32).defect(LEN).to_string()
        );
    }
}
