//! What each pass makes of a small kernel.

use super::{assert_body, body, compiled};
use crate::Valid;
use crate::ir::{Op, walk};

#[track_caller]
fn assert_becomes(source: &str, expected: &str) {
    assert_body(compiled(source).module(), expected);
}

/// `Range`, `Map`, `Zip` and `fold` as the front end lowers them, with every argument in a slot.
const ITERATORS: &str = r#"
library fn range_next(this: ptr) -> bool, u64 {
  tag, item = block out -> bool, u64 {
    start = load.u64(this)
    if lt(start, load.u64(field(this, 8))) { store(this, add(start, 1)) break out(true, start) }
    break out(false, any(u64))
  }
  return(tag, item)
}
library fn map_next(this: ptr) -> bool, u32 {
  slot borrowed: ptr
  store(&borrowed, this)
  tag, item = call range_next(load.ptr(&borrowed))
  found, mapped = block out -> bool, u32 {
    block next {
      if not(tag) { break next }
      break out(true, load.u32(element(load.ptr(load.ptr(field(this, 16))), item, 4)))
    }
    block next { if tag { break next } break out(false, any(u32)) }
    unreachable
  }
  return(found, mapped)
}
library fn enumerate_next(this: ptr) -> bool, u64, u32 {
  tag, item = call map_next(this)
  block some { if tag { break some } return(false, any(u64), any(u32)) }
  count = load.u64(field(this, 24))
  store(field(this, 24), add(count, 1))
  return(true, count, item)
}
"#;

#[test]
fn an_iterator_chain_becomes_one_plain_loop() {
    let kernel = "kernel k(x: &[u32], y: &mut [u32]) {
        slot captured: ptr  slot chain: [u64; 4]  slot moved: [u64; 4]  slot sum: u32
        store(&captured, x)
        store(&chain, 0u64) store(field(&chain, 8), x.len) store(field(&chain, 16), &captured)
        store(field(&chain, 24), 0u64)
        copy(&moved, &chain, 32) align 8
        store(&sum, 0u32)
        block exit { loop again {
          tag, i, item = call enumerate_next(&moved)
          if not(tag) { break exit }
          block body { store(&sum, add(load.u32(&sum), mul(item, cast.u32(i)))) break body }
          continue again
        } }
        store(y, load.u32(&sum))
    }";
    assert_becomes(
        &format!("{kernel}{ITERATORS}"),
        "v2 = block l0 -> u32 {
           loop l1(v3 = 0u32, v4 = 0u64) {
             v5 = le(v0.len, v4)
             if v5 {
               break l0(v3)
             }
             v6 = add(v4, 1u64)
             v7 = element(v0, v4, 4)
             v8 = load.u32(v7)
             v9 = cast.u32(v4)
             v10 = mul(v8, v9)
             v11 = add(v3, v10)
             continue l1(v11, v6)
           }
         }
         store(v1, v2)
         return",
    );
}

#[test]
fn a_filter_adds_no_loop_unless_lanes_must_stay_together() {
    let loops = |work: &str| {
        let kernel = format!(
            "kernel k(n: u32, x: &mut [u32]) {{ slot range: [u32; 2]
              store(&range, 0u32) store(field(&range, 4), n)
              block exit {{ loop again {{
                tag, item = call next_odd(&range)
                if not(tag) {{ break exit }}
                store(x, {work})
                continue again
              }} }} }}"
        );
        body(compiled(&(kernel + super::programs::HELPERS)).module()).matches("loop").count()
    };
    assert_eq!((loops("item"), loops("shuffle(item, 0)")), (1, 2));
}

#[test]
fn only_the_indexed_part_of_a_slot_stays_in_memory() {
    assert_becomes(
        r#"kernel k(i: u64, x: &mut [u32]) {
          slot s: [u32; 5]
          store(field(&s, 16), 7u32)
          check(lt(i, 4), "index")
          store(element(&s, i, 4), 1u32)
          store(x, add(load.u32(field(&s, 12)), load.u32(field(&s, 16))))
        }"#,
        r#"slot s0: size 20 align 4
           v2 = &s0
           v3 = field(v2, 12)
           v4 = lt(v0, 4u64)
           check(v4, "index")
           v5 = element(v2, v0, 4)
           store(v5, 1u32)
           v6 = load.u32(v3)
           v7 = add(v6, 7u32)
           store(v1, v7)
           return"#,
    );
}

#[test]
fn an_array_that_is_only_copied_needs_no_slot() {
    let valid = compiled(
        "kernel k(x: &mut [u32]) { slot s: [u32; 3]
          copy(&s, x, 12) align 4  store(x, 0u32)  copy(field(x, 12), &s, 12) align 4 }",
    );
    assert!(valid.module().functions[0].slots.is_empty(), "{:#}", valid.module());
}

#[test]
fn a_branch_to_a_fault_is_a_check_and_a_repeated_check_goes() {
    assert_becomes(
        r#"kernel k(i: u64, x: &mut [u32]) {
          block ok { if lt(i, x.len) { break ok } fault("first {}", i) }
          if le(x.len, i) { fault("second") }
          check(ne(i, x.len), "third")
        }"#,
        r#"v2 = lt(v0, v1.len)
           check(v2, "first {}", v0)
           return"#,
    );
}

#[test]
fn floats_have_no_identities_and_no_total_order() {
    let text = body(
        compiled(
            r#"kernel k(a: f32, x: &mut [f32]) {
              store(x, add(mul(a, 1), 0))
              check(not(lt(a, 1)), "not below") check(le(1, a), "at least") check(eq(a, a), "itself")
            }"#,
        )
        .module(),
    );
    for kept in ["mul(", "add(", "not below", "at least", "itself"] {
        assert!(text.contains(kept), "{kept} is missing from {text}");
    }
}

#[test]
fn memory_that_others_write_is_loaded_exactly_as_in_the_source() {
    assert_becomes(
        "kernel k(x: &mut [u32]) { slot s: u32
          copy(&s, x, 4) align 4
          load.u32(x)
          store(x, mul(load.u32(&s), load.u32(&s)))
        }",
        "v1 = load.u32(v0)
         v2 = load.u32(v0)
         v3 = mul(v1, v1)
         store(v0, v3)
         return",
    );
}

#[test]
fn constants_fold_and_what_is_unused_is_stripped() {
    let valid = compiled(
        r#"option block 64, 1, 1
        table squares: u32 = [0, 1, 4, 9]
        kernel k(x: &mut [u32]) { shared unused: [u32; 8]
          check(lt(1u32, 2), "{str}", "never")
          &unused
          store(x, add(load.u32(element(&squares, 3, 4)), block_dim_x()))
        }"#,
    );
    let module = valid.module();
    assert_body(module, "store(v0, 73u32)\n return");
    assert!(module.tables.is_empty() && module.messages.is_empty() && module.strings.is_empty());
    assert_eq!((module.functions[0].values.len(), valid.interface().static_shared_bytes), (3, 0));
    assert_eq!(Valid::from_bytes(&valid.to_bytes()).unwrap(), valid);
}

#[test]
fn a_fault_in_the_library_is_located_at_its_call() {
    let valid = compiled(
        "kernel k(ok: bool) {
          call helper(ok)
        }
        fn helper(ok: bool) {
          call unwrap(ok)
        }
        library fn unwrap(ok: bool) { check(ok, \"none\") }",
    );
    let (module, mut chain) = (valid.module(), Vec::new());
    walk(&module.functions[0].body, &mut |inst| {
        if matches!(inst.op, Op::Check(_)) {
            chain.extend(
                module.locations.chain(inst.loc).map(|at| (module.locations.name(at.function), at.line)),
            );
        }
    });
    assert_eq!(chain, [("helper", 5), ("k", 2)]);
}

#[test]
fn each_target_keeps_only_its_own_branch() {
    let valid = compiled(
        "kernel k(x: &mut [u32]) { if target_at_least(add(70u32, 10)) { store(x, 1u32) return } store(x, 2u32) }",
    );
    assert_eq!(valid.target_queries()[0].1, 80);
    assert_body(valid.specialize(&|_, _| true).module(), "store(v0, 1u32)\n return");
    assert_body(valid.specialize(&|_, _| false).module(), "store(v0, 2u32)\n return");
}

#[test]
fn only_a_kernel_that_strides_may_get_fewer_threads() {
    let stride_only =
        |body: &str| compiled(&format!("kernel k(x: &mut [u64]) {{ {body} }}")).interface().stride_only;
    assert!(stride_only("thread_idx_y() store(x, add(stride_start(), stride_step()))"));
    assert!(!stride_only("atomic_add(x, 1u64)"));
    for other in
        ["thread_idx_x()", "block_idx_z()", "grid_dim_x()", "block_dim_y()", "lane()", "ballot(true)"]
    {
        assert!(!stride_only(&format!("store(x, add(stride_start(), cast.u64({other})))")), "{other}");
    }
}

#[test]
fn a_select_that_each_break_decides_becomes_a_result() {
    let kernel = "kernel k(x: &[u32], y: &mut [u32]) {
        old = load.u32(y)
        found, value = block out -> bool, u32 {
          if lt(old, 1) { break out(false, any(u32)) }
          if lt(load.u32(x), 1) { break out(false, any(u32)) }
          break out(true, load.u32(field(x, 4)))
        }
        store(y, select(found, value, old))
    }";
    let text = format!("{:#}", compiled(kernel).module());
    assert!(!text.contains("select") && !text.contains("any"), "{text}");
}
