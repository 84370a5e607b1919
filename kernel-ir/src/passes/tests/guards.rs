//! Which launches the host's guard accepts, and which checks it must leave to the device.

use super::checks::{counted, specialized};
use super::launch::Launch;
use crate::passes::Assumptions;

const PLACE: &str =
    "i = add(mul(cast.u64(block_idx_x()), cast.u64(block_dim_x())), cast.u64(thread_idx_x()))";

fn launch(len: usize, n: u64, m: u64) -> Launch {
    Launch { len, numbers: vec![n, m], blocks: 4, threads: 5 }
}

/// Puts `body` in a loop, where to lose one check pays for a fast version.
fn repeated(body: &str) -> crate::Valid {
    specialized(&format!("{PLACE} {}", counted("turn", "0u64", "2", body)))
}

fn when(condition: &str, body: &str) -> String {
    format!("block b{} {{ if {condition} {{ {body} break b{0} }} break b{0} }}", condition.len())
}

fn checks_left(special: &crate::Valid) -> usize {
    special.fast().unwrap().valid.module().to_string().matches("check(").count()
}

#[test]
fn a_guard_accepts_the_shortest_slice_that_does_not_fault() {
    let split = |test: &str, index: &str| {
        when(
            "lt(i, mul(n, m))",
            &format!("check(ne(n, 0), \"zero\") {}", when(test, &format!("bump({index})"))),
        )
    };
    for body in [
        "bump(i)".into(),
        when("lt(i, n)", &counted("j", "0u64", "m", "bump(add(mul(i, m), j))")),
        when("lt(sub(i, 2), n)", "bump(sub(i, 2))"),
        counted("j", "0u64", "m", &when("lt(add(i, j), n)", "bump(add(add(mul(m, 2), j), i))")),
        when("lt(i, n)", "bump(select(lt(add(i, 1), n), add(i, 1), i))"),
        "bump(min(add(i, m), sub(n, 1)))".into(),
        when("lt(min(i, n), n)", "bump(i)"),
        "block exit { loop again(j = 0u64) { after = block body -> u64 {
           if le(n, j) { break exit } next = add(j, 1) if eq(m, 0) { break body(next) } bump(j) break body(next) }
           continue again(after) } }"
            .into(),
        split("true", "add(mul(rem(i, n), m), div(i, n))"),
        split("lt(add(rem(i, n), 1), n)", "add(i, 1)"),
        split("lt(div(i, n), sub(m, 1))", "add(i, n)"),
        split("true", "sub(i, mul(div(i, n), n))"),
        split("lt(0, div(i, n))", "sub(i, n)"),
        when("eq(m, 9)", "bump(100)") + " bump(n)",
    ] {
        let special = repeated(&body);
        let is_sound = |len| (0..20).all(|rank| launch(len, 4, 3).run(special.module(), &Assumptions::default(), rank).is_ok());
        let shortest = |accepts: &dyn Fn(usize) -> bool| (1..30).find(|&len| accepts(len));
        assert_eq!(
            shortest(&|len| launch(len, 4, 3).fast(&special).is_some()),
            shortest(&is_sound),
            "{body}"
        );
        assert_eq!(checks_left(&special), 0, "{body}");
    }
}

#[test]
fn a_check_stays_where_the_data_may_keep_it_from_failing() {
    let special = repeated(&when(
        "lt(i, x.len)",
        &format!("bump(n) {}", when("eq(load.u32(element(x, i, 4)), 0)", "bump(add(i, m))")),
    ));
    assert!(launch(8, 1, 50).fast(&special).is_some() && checks_left(&special) > 0);
}

#[test]
fn only_sizes_and_indices_must_be_small() {
    let special = repeated("bump(add(i, n)) bump(rem(mul(add(m, i), 2654435761), 7))");
    assert!(launch(30, 2, u64::MAX - 5).fast(&special).is_some());
    for n in [1 << 31, 1 << 32, 1 << 63, u64::MAX] {
        assert!(launch(30, n, 0).fast(&special).is_none());
    }
    let large = |len| Launch { len, blocks: 1 << 22, threads: 1 << 9, ..launch(0, 0, 0) };
    assert!(large(1 << 31).fast(&special).is_none());
}
