//! Parameters, memory and faults.

use super::{Ptx, emit, headers, ptx};
use crate::ir::Module;
use crate::llvm::entry_name;

const SAXPY: &str = r#"kernel saxpy(a: f32, x: &[f32], y: &mut [f32]) {
    loop next(i = stride_start()) {
        if le(y.len, i) { return }
        check(lt(i, x.len), "the len is {} but the index is {}", x.len, i)
        p = element(y, i, 4)
        store(p, add(load.f32(p), mul(a, load.f32(element(x, i, 4)))))
        continue next(add(i, stride_step()))
    }
}"#;

#[test]
fn threads_emit_the_same_bytes_at_once() {
    let valid = crate::compile(crate::text::parse(SAXPY).unwrap()).unwrap();
    let threads = [(); 8].map(|()| {
        let valid = valid.clone();
        std::thread::spawn(move || crate::llvm::emit(&valid).unwrap())
    });
    let expected = emit(SAXPY);
    threads.into_iter().for_each(|thread| assert_eq!(thread.join().unwrap(), expected));
}

#[test]
fn the_fault_record_is_the_last_parameter() {
    ptx(SAXPY).has(".entry saxpy_kernel(").times("\t.param ", 6).has(".param .u64 saxpy_kernel_param_5");
}

#[test]
fn any_name_makes_an_entry() {
    let name = |name: &str| entry_name(&Module { name: name.into(), ..Module::default() });
    assert_eq!(name("fir::<f32, 3>"), "fir_f32_3_kernel");
    assert_eq!(name("_2d"), "_2d_kernel");
    assert_eq!(name("核"), "kernel");
    ptx("kernel _2d() {}").has(".entry _2d_kernel(");
}

#[test]
fn a_fault_fills_the_record_and_exits() {
    let kernel = r#"kernel k(a: i8, b: u128, c: f32, d: bool) {
        check(d, "{} {} {} {}", a, b, c, d)
        barrier()
    }"#;
    let ptx = ptx(kernel);
    ptx.times("atom.global.cas", 1).lacks("trap").lacks("call").lacks("cvt.s32.s8").lacks("ld.param.s8");
    let words: Vec<_> =
        ptx.0.split("st.global.b").skip(2).map(|store| store.split(']').next().unwrap()).collect();
    let words: Vec<_> = words.iter().map(|word| (&word[..2], word.split_once('+').unwrap().1)).collect();
    assert_eq!(words, [("32", "32"), ("64", "40"), ("64", "48"), ("32", "56"), ("32", "64")]);
    ptx.has("; exit; }");
}

#[test]
fn a_passed_check_falls_through() {
    let kernel = r#"kernel k(a: u32, b: u32, y: &mut [u32]) {
        check(lt(a, b), "first")
        store(y, a)
        check(lt(load.u32(field(y, 4)), b), "second")
        store(field(y, 8), b)
    }"#;
    let ptx = ptx(kernel);
    let hot = Ptx(ptx.0.split_once("ret;").unwrap().0.to_owned());
    hot.times(" bra ", 2).lacks("bra.uni").lacks("atom").times("st.global", 2);
}

#[test]
fn a_loop_that_waits_watches_for_faults() {
    let kernel = |check: &str, stop: &str| {
        emit(&format!(
            "kernel k(y: &mut [u32], n: u32) {{
                {check}
                loop again(i = 0u32) {{
                    old = atomic_add(y, 0u32)
                    if {stop} {{ return }}
                    continue again(add(i, 1))
                }}
            }}"
        ))
    };
    let check = r#"check(lt(thread_idx_x(), n), "no")"#;
    let waiting = kernel(check, "eq(old, n)");
    Ptx::from(&waiting[0]).has("ld.volatile.global");
    // Lanes that wait for each other need the scheduling that only this target asks for.
    assert_eq!(headers(&waiting), ["sm_20 3.2", "sm_70 6.3"]);
    let counting = kernel(check, "eq(i, n)");
    Ptx::from(&counting[0]).lacks("ld.volatile");
    assert_eq!(counting.len(), 1);
}

/// Whether the PTX of a loop without effects looks at the fault record.
fn is_watched(first: &str, stop: &str, next: &str) -> bool {
    let kernel = format!(
        "kernel k(x: &[u32], y: &mut [u64], n: u64, m: u32, s: i32) {{
            loop again(i = {first}, sum = 1u64) {{
                if {stop} {{ store(y, sum) return }}
                continue again({next}, add(mul(sum, sum), n))
            }}
        }}"
    );
    ptx(&kernel).lacks("ld.volatile").0.contains("@faulted exit")
}

#[test]
fn a_loop_that_may_never_end_stays() {
    for (first, stop, next) in [
        ("0u64", "eq(i, n)", "and(add(i, 1), 15)"),
        ("0u64", "eq(i, n)", "add(i, 2)"),
        ("0u64", "lt(n, i)", "add(i, 1)"),
        ("0u64", "le(n, i)", "add(i, 256)"),
        ("0u64", "le(x.len, i)", "add(i, n)"),
        ("0u64", "le(x.len, i)", "add(i, cast.u64(m))"),
        ("0u64", "eq(i, sum)", "add(i, 1)"),
        ("n", "le(1000, i)", "mul(i, 2)"),
        ("1u32", "le(m, i)", "shl(i, 1)"),
        ("n", "eq(i, 0)", "sub(i, 2)"),
        ("n", "eq(i, 1)", "shr(i, 1)"),
        ("s", "eq(i, 0)", "shr(i, 1)"),
        ("0i32", "le(s, i)", "add(i, 4)"),
        ("0i32", "lt(i, s)", "sub(i, 1)"),
    ] {
        assert!(is_watched(first, stop, next), "{first}, {stop}, {next}");
    }
}

#[test]
fn a_loop_that_must_end_costs_nothing() {
    for (first, stop, next) in [
        ("0u64", "le(n, i)", "add(i, 1)"),
        ("0i32", "le(s, i)", "add(i, 1)"),
        ("7u64", "eq(i, n)", "add(i, 1)"),
        ("n", "eq(i, 0)", "sub(i, 1)"),
        ("n", "lt(i, 8)", "sub(i, 8)"),
        ("s", "lt(i, 0)", "sub(i, 3)"),
        ("stride_start()", "le(x.len, i)", "add(i, stride_step())"),
        ("0u64", "le(cast.u64(m), i)", "add(i, cast.u64(block_dim_x()))"),
        ("1u32", "le(block_dim_x(), i)", "mul(i, 2)"),
        ("n", "eq(i, 0)", "shr(i, 1)"),
        ("s", "le(i, 0)", "div(i, 10)"),
    ] {
        assert!(!is_watched(first, stop, next), "{first}, {stop}, {next}");
    }
}

#[test]
fn an_update_that_changes_nothing_still_writes_where_it_may_release() {
    let kernel =
        |fence: &str| ptx(&format!("kernel k(y: &mut [f32], x: f32) {{ {fence} old = atomic_max(y, x) }}"));
    kernel("").has("@again atom.global.cas");
    kernel("fence_device()").has("; atom.global.cas").lacks("@again atom");
}

#[test]
fn a_fixed_block_is_declared_and_folded() {
    let kernel = "option block 16, 8, 1
        kernel k(y: &mut [u32]) { store(y, add(mul(block_dim_x(), block_dim_y()), thread_idx_z())) }";
    ptx(kernel).has(".reqntid 16, 8, 1").has(", 128;").lacks("%ntid").lacks("%tid");
}

#[test]
fn arrays_are_read_where_they_are_passed() {
    let kernel = |ty| {
        format!("kernel k(a: u8, b: {ty}, i: u64, y: &mut [u32]) {{ store(y, load.u32(element(b, i, 4))) }}")
    };
    ptx(&kernel("[u32; 64]")).has(".param .align 4 .b8 k_kernel_param_1[256]").lacks(".local");
    ptx(&kernel("[u32; 64] align 64")).has(".param .align 16 .b8 k_kernel_param_1[256]");
}

#[test]
fn tables_are_in_the_module() {
    let kernel = "table t: u16 = [1, 0x225c]
        kernel k(i: u64, y: &mut [u16]) { store(y, load.u16(element(&t, i, 2))) }";
    ptx(kernel).has(".global .align 2 .b8 table_0[4] = {1, 0, 92, 34}");
}

#[test]
fn adjacent_accesses_are_joined_but_arithmetic_stays_scalar() {
    let sum = |ty: &str, size: usize| {
        let load = |index: usize| format!("load.{ty}(field(x, {}))", index * size);
        let rest = (1..8).fold("first".to_owned(), |sum, index| format!("max({sum}, {})", load(index)));
        ptx(&format!(
            "kernel k(x: &[u128], y: &mut [{ty}]) {{ first = load.{ty}(x) align 16\n store(y, {rest}) }}"
        ))
    };
    sum("u32", 4).has("ld.global.nc.v4");
    // Vectorised, these would be reductions, which the second check refuses.
    sum("u8", 1).has("max.");
    sum("i16", 2).has("max.");
}

#[test]
fn a_large_copy_is_not_byte_by_byte() {
    let kernel = "kernel k(x: &[u64], y: &mut [u64]) { copy(y, x, 4096) align 8 }";
    ptx(kernel).lacks("8 \t").lacks("call").has("ld.global.nc");
}

#[test]
fn shared_memory_beyond_48_kib_comes_before_the_dynamic_part() {
    let kernel = |words: u32| {
        ptx(&format!(
            "kernel k(i: u64, y: &mut [u32]) {{
                shared a: [u8; 3]
                shared b: [u32; {words}]
                store(element(&a, i, 1), 1u8)
                store(element(&b, i, 4), dynamic_shared_bytes())
                store(dynamic_shared(), 2u32)
                barrier()
                store(y, add(load.u32(&b), cast.u32(load.u8(&a))))
            }}"
        ))
    };
    kernel(100).has("[400]").has(".extern .shared .align 128").has(".version 4.1");
    kernel(12287).has("static_shared[49152]");
    kernel(12288).times(".shared .align", 1).has("dynamic_shared+49280").has(", -49280;");
}
