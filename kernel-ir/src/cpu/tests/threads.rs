//! Threads that work together: memory of each kind, barriers, warp operations, atomics and spin-waits.

use super::{Arg, Launch, kernel, run, table};

#[test]
fn a_barrier_waits_for_the_threads_that_have_not_returned() {
    let body = "shared tile: [u32; 100]
        block early { if assume_uniform(le(70, t)) { break early }
            store(element(&tile, t64, 4), add(t, mul(b, 100)))
            barrier()
            store(mine, load.u32(element(&tile, sub(69, t64), 4)))
            break early }";
    let expected = table(500, |i| if i % 100 < 70 { i / 100 * 100 + 69 - i % 100 } else { 0 });
    assert_eq!(run(body, 5, 100).clean(500), expected);
}

#[test]
fn locals_are_per_thread_and_dynamic_shared_memory_per_block() {
    let body = "slot a: [u32; 4] slot c: [u32; 4]
        at = cast.u64(and(t, 3))
        store(element(&a, at, 4), t)
        atomic_add(element(&a, at, 4), 1000u32)
        store(element(dynamic_shared(), t64, 4), b)
        barrier()
        copy(&c, &a, 16) align 4
        other = load.u32(element(dynamic_shared(), xor(t64, 32), 4))
        store(mine, add(add(load.u32(element(&c, at, 4)), other), dynamic_shared_bytes()))";
    let mut run = run(body, 3, 64);
    run.launch.dynamic_shared_bytes = 256;
    assert_eq!(run.clean(192), table(192, |i| i % 64 + 1000 + i / 64 + 256));
}

#[test]
fn lanes_of_one_load_may_read_different_kinds_of_memory() {
    let source = "table squares: u32 = [0, 1, 4, 9]
        kernel k(pair: [u32; 2], flag: bool, none: Option<&[u32]>, out: &mut [u32]) {
            t = cast.u64(thread_idx_x())
            from = select(lt(t, 2), element(pair, t, 4), element(&squares, t, 4))
            extra = add(cast.u32(flag), cast.u32(load.bool(pair)))
            store(element(out, t, 4), add(load.u32(from), select(eq(none.len, 0xffffffffffffffff), extra, 0)))
        }";
    let (run, pair, flag, mut out) = (kernel(source, 1, 4), [50u32, 60], 2u8, [0u32; 4]);
    let slice = Arg::Slice { data: out.as_mut_ptr().cast(), len: 4 };
    let args = [Arg::Value(pair.as_ptr().cast()), Arg::Value(&flag), Arg::Absent, slice];
    // SAFETY: the arguments fit the parameters.
    unsafe { run.program.run(&Launch { args: &args, ..run.launch }) }.unwrap();
    assert_eq!(out, [52, 62, 6, 11]);
}

#[test]
fn shuffles_read_the_lane_that_they_name() {
    let shuffled = |call: &str| run(&format!("store(mine, {call})"), 1, 64).clean(64);
    assert_eq!(shuffled("shuffle(t, add(t, 33))"), table(64, |t| t / 32 * 32 + (t + 1) % 32));
    assert_eq!(shuffled("shuffle_xor(t, 37)"), table(64, |t| t ^ 5));
    assert_eq!(shuffled("shuffle_up(t, 3)"), table(64, |t| if t % 32 < 3 { t } else { t - 3 }));
    assert_eq!(shuffled("shuffle_down(t, 3)"), table(64, |t| if t % 32 > 28 { t } else { t + 3 }));
    assert_eq!(shuffled("lane()"), table(64, |t| t % 32));
}

#[test]
fn absent_lanes_do_not_vote() {
    let body = "block early { if lt(t, 4) { break early } store(mine, ballot(ne(t, 33))) break early }";
    assert_eq!(
        run(body, 1, 40).clean(40),
        table(40, |t| [0, 0xffff_fff0, 0xfd][usize::from(t >= 4) + usize::from(t >= 32)])
    );
}

#[test]
fn atomics_lose_no_update() {
    let body = "i = cast.u32(stride_start())
        atomic_add(out, 3u32)
        atomic_max(field(out, 4), i)
        atomic_min(field(out, 8), neg(cast.i32(i)))
        atomic_add(field(out, 12), 0.5f32)
        atomic_add(field(out, 16), 0x1_0000_0001u64)
        loop retry(old = atomic_load.u32(field(out, 24))) {
            seen = atomic_compare_exchange(field(out, 24), old, add(old, 2))
            if eq(seen, old) { return }
            continue retry(seen)
        }";
    assert_eq!(
        run(body, 20, 100).clean(7),
        [6000, 1999, -1999i32 as u32, 1000f32.to_bits(), 2000, 2000, 4000]
    );
}

#[test]
fn a_spin_lock_is_handed_on_within_a_warp_and_beyond() {
    let body =
        "block held { loop spin() { if eq(atomic_exchange(out, 1u32), 0) { break held } continue spin } }
        fence_device()
        store(field(out, 4), add(load.u32(field(out, 4)), 1))
        fence_device()
        atomic_store(out, 0u32)
        atomic_add(field(out, 8), cast.u32(eq(ballot(true), 0xffffffff)))";
    assert_eq!(run(body, 6, 96).clean(3), [0, 576, 576]);
}

#[test]
fn each_thread_can_wait_for_the_next_one() {
    let body = "block go { loop spin() {
            if eq(add(stride_start(), 1), stride_step()) { break go }
            if ne(atomic_load.u32(field(mine, 4)), 0) { break go }
            continue spin
        } }
        atomic_store(mine, add(atomic_load.u32(field(mine, 4)), 1))";
    assert_eq!(run(body, 5, 40).clean(201), table(201, |i| 200 - i));
}

#[test]
fn more_blocks_than_cores_can_meet() {
    let body = "store(field(mine, 4), b)
        barrier()
        block all { if ne(t, 0) { break all }
            fence_device()
            atomic_add(out, 1u32)
            loop spin() { if eq(atomic_load.u32(out), grid_dim_x()) { fence_device() break all } continue spin } }
        barrier()
        opposite = load.u32(element(out, sub(stride_step(), stride_start()), 4))
        check(eq(add(add(opposite, b), 1), grid_dim_x()), \"a stale value\")";
    assert_eq!(run(body, 300, 8).clean(2401)[0], 300);
}

#[test]
fn a_wait_that_counts_its_spins_ends_too() {
    let body = "if eq(t, 1) { atomic_store(out, 1u32) return }
        block go { if eq(t, 2) { break go }
            loop spin() { atomic_add(field(out, 4), 1u32) if eq(atomic_load.u32(out), 2) { return } continue spin } }
        atomic_store(out, 2u32)";
    let mut buffers = [vec![0u32; 2]];
    run(body, 1, 3).on(&mut buffers).unwrap();
    assert!(buffers[0][0] == 2 && buffers[0][1] > 0);
}

#[test]
fn launches_from_inside_another_pool_end() {
    use rayon::prelude::*;
    (0..16)
        .into_par_iter()
        .for_each(|_| assert_eq!(run("store(mine, b)", 8, 1).output(8).unwrap(), table(8, |b| b)));
}
