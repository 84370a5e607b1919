//! What LLVM, or another compiler, is known to get wrong on NVIDIA's GPUs.

use crate::prelude::*;
use kernel_runtime::Kernel;

same_as_host! {
    conversions_that_llvm_aborts_on(f64, i128) -> [i128; 5];
    remainders_are_exact(f32, f64) -> [f64; 3];
    shifts_into_the_sign_bit_then_widened(i32, i32) -> [i64; 6];
    products_are_rounded_before_sums(f32, f64) -> [f64; 2];
    the_least_short_is_its_own_negation(i16, i16) -> [i64; 6];
    a_short_maximum_can_end_a_loop(u16, i16) -> [i64; 3];
    bools_are_zero_extended(bool, i32) -> [i64; 5];
}

/// NVPTX has no library to call for these.
#[device]
fn conversions_that_llvm_aborts_on(x: f64, n: i128) -> [i128; 5] {
    [
        x as i128,
        x as f32 as u128 as i128,
        (n as f64).to_bits().into(),
        (n as u128 as f32).to_bits().into(),
        n / 10,
    ]
}

/// LLVM's `frem` gives 256 for `1e10 % 3.0`.
#[device]
fn remainders_are_exact(x: f32, y: f64) -> [f64; 3] {
    [(x % 3.0).into(), (x % y as f32).into(), y % 0.1]
}

/// Where LLVM can tell that the shift does not overflow, it makes a wide multiply by a negative constant.
#[device]
fn shifts_into_the_sign_bit_then_widened(a: i32, b: i32) -> [i64; 6] {
    let (all, low) = (a >> 31, -(b & 1));
    [
        i64::from(all << 31),
        i64::from(low << 31) + i64::from(a),
        i64::from(a.clamp(-1, 0) << 31),
        i64::from(a) << 31,
        i32::from((b as i16).clamp(-1, 0) << 15).into(),
        (i32::from(a as i16) << 15).into(),
    ]
}

/// ptxas does not wrap `neg.s16` and `abs.s16`.
#[device]
fn the_least_short_is_its_own_negation(a: i16, b: i16) -> [i64; 6] {
    let (negated, magnitude) = (a.wrapping_neg(), a.wrapping_abs());
    let (byte, less) = ((a >> 8) as i8, negated.checked_sub(4).is_some());
    [
        negated.into(),
        magnitude.into(),
        (negated < b).into(),
        (magnitude < b).into(),
        less.into(),
        byte.wrapping_neg().into(),
    ]
}

/// ptxas fuses the maximum of two `u16`s with the test of whether the loop runs, and tests the wrong half.
#[device]
fn a_short_maximum_can_end_a_loop(a: u16, b: i16) -> [i64; 3] {
    let hash = (2..a as usize % 9).fold(i64::from(b), |hash, at| hash.rotate_left(23) ^ at as i64);
    [hash, a.min(0xfff0).into(), b.max(-7).min(a as i16).into()]
}

/// Fused, each would give the product's rounding error instead of zero.
#[device]
fn products_are_rounded_before_sums(x: f32, y: f64) -> [f64; 2] {
    [(x * 0.3 - (f64::from(x) * f64::from(0.3f32)) as f32).into(), y * y + y.mul_add(-y, 0.0)]
}

#[device]
fn bools_are_zero_extended(flag: bool, n: i32) -> [i64; 5] {
    let stored = [flag, n > 2, !flag];
    let loaded = stored[n as usize % 3];
    [flag as i8 as i64, (n < 0) as i64, loaded as i64, f32::from(loaded) as i64, -i64::from(flag)]
}

fn all_ptx(kernel: &Kernel, holds: impl Fn(&str) -> bool) {
    assert!(!kernel.variants().is_empty());
    for variant in kernel.variants() {
        assert!(holds(variant.ptx()), "{}", variant.ptx());
    }
}

#[test]
fn only_the_fma_option_lets_the_driver_fuse() {
    #[kernel]
    fn exact(x: &mut [f32]) {
        x[0] = x[1] * x[2] + x[3];
    }
    #[kernel(fma)]
    fn fused(x: &mut [f32]) {
        x[0] = x[1] * x[2] + x[3];
    }
    all_ptx(exact::kernel(), |ptx| ptx.contains("mul.rn.f32") && ptx.contains("add.rn.f32"));
    all_ptx(fused::kernel(), |ptx| ptx.contains("fma.rn.f32"));
}

#[test]
fn a_choice_between_zeros_keeps_its_sign() -> Result<()> {
    fn choose(x: f32, n: i32) -> [u32; 2] {
        let y = n as f32;
        [if x < 0.0 { x } else { 0.0 }, if y > -0.0 { y } else { -0.0 }].map(f32::to_bits)
    }
    #[kernel]
    fn both(x: f32, n: i32, out: &mut [[u32; 2]]) {
        out[0] = choose(x, n);
    }
    let dev = test_device();
    let mut out = dev.zeros(1)?;
    both::launch(&dev, Grid::new(1, 1), -0.0, 0, &mut out)?;
    assert_eq!(out.item()?, [0, 1 << 31]);
    all_ptx(both::kernel(), |ptx| !ptx.contains("min.f32") && !ptx.contains("max.f32"));
    Ok(())
}

#[test]
fn nothing_is_approximate_unasked() {
    #[kernel]
    fn exact(x: &mut [f32], n: i32) {
        x[0] = 1.0 / x[1].sqrt() + x[2] / x[3] + x[4].recip() + 2f32.powi(n);
    }
    all_ptx(exact::kernel(), |ptx| {
        !ptx.contains(".approx") && !ptx.contains(".full") && !ptx.contains(".ftz")
    });
}

/// LLVM aborts on its own `sin` and `exp`, and approximates its `exp2`.
#[test]
fn transcendental_functions_compile_and_are_accurate() -> Result<()> {
    #[kernel]
    fn evaluate(x: &[f32], out: &mut [[f32; 3]]) {
        for i in grid_stride(x.len()) {
            out[i] = [x[i].sin(), x[i].exp(), x[i].exp2()];
        }
    }
    let dev = test_device();
    // From -140, where `exp2` is subnormal.
    let x: Vec<_> = (-2000..1200).map(|i| i as f32 * 0.07).collect();
    let mut out = dev.zeros(x.len())?;
    evaluate::launch(&dev, x.len(), &dev.upload(&x)?, &mut out)?;
    for (x, got) in x.into_iter().map(f64::from).zip(out.to_vec()?) {
        let want = [x.sin(), x.exp(), x.exp2()].map(|y| y as f32);
        let close = got.iter().zip(want).all(|(got, want)| got.to_bits().abs_diff(want.to_bits()) <= 2);
        assert!(close, "at {x}: {got:?} is not within 2 ULP of {want:?}");
    }
    Ok(())
}

#[test]
fn a_load_after_a_barrier_sees_other_threads_stores() -> Result<()> {
    /// To rustc `values` cannot change, so `noalias` on it would be tempting.
    #[device]
    fn watch(values: &[u32], at: usize, between: impl FnOnce()) -> u32 {
        let before = values[at];
        sync_threads();
        between();
        sync_threads();
        before * 1000 + values[at]
    }
    #[kernel]
    fn rewrite(global: &mut [u32], out: &mut [[u32; 2]]) {
        let (i, neighbour) = (thread_idx().x, (thread_idx().x + 33) % 64);
        let before = global[neighbour];
        shared_slice::<u32>()[i] = 3;
        sync_threads();
        global[i] = i as u32;
        sync_threads();
        let from_shared = watch(shared_slice(), neighbour, || shared_slice::<u32>()[i] = i as u32);
        out[i] = [before * 1000 + global[neighbour], from_shared];
    }
    let dev = test_device();
    let mut out = dev.zeros(64)?;
    rewrite::launch(&dev, Grid::new(1, 64).shared_bytes(256), &mut dev.upload(&[7; 64])?, &mut out)?;
    let want: Vec<_> = (0..64).map(|i| (i + 33) % 64).map(|n| [7000 + n, 3000 + n]).collect();
    assert_eq!(out.to_vec()?, want);
    all_ptx(rewrite::kernel(), |ptx| !ptx.contains("ld.global.nc"));
    Ok(())
}

#[test]
fn only_read_only_parameters_use_the_read_only_cache() {
    #[kernel(min_sm = 50)]
    fn add(x: &[f32], y: &mut [f64]) {
        y[global_idx().x] += f64::from(x[global_idx().x]);
    }
    // LLVM 20 gives a load the type of its value.
    let loads =
        |ptx: &str, bits| ["b", "f"].iter().any(|kind| ptx.contains(&format!("ld.global.nc.{kind}{bits}")));
    all_ptx(add::kernel(), |ptx| loads(ptx, 32) && !loads(ptx, 64));
}

#[test]
fn a_barrier_between_two_tests_of_one_condition_stays_one_barrier() -> Result<()> {
    // Threading the first branch into the second would give odd and even threads a barrier each.
    #[kernel]
    fn swap(out: &mut [usize]) {
        let slots = shared::<[usize; 32]>();
        let i = thread_idx().x;
        let odd = i % 2 == 1;
        if odd {
            slots[i / 2] = i;
        }
        sync_threads();
        if !odd {
            out[i / 2] = slots[31 - i / 2];
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(32)?;
    swap::launch(&dev, Grid::new(1, 64), &mut out)?;
    assert_eq!(out.to_vec()?, (1..64).rev().step_by(2).collect::<Vec<_>>());
    // The whole body may be there twice, but then so is the store.
    all_ptx(swap::kernel(), |ptx| {
        ptx.matches("bar.sync").count() + ptx.matches("barrier.sync").count()
            == ptx.matches("st.shared").count()
    });
    // Before Volta, a failure that may fall through makes the barrier after it divergent.
    all_ptx(swap::kernel(), |ptx| ptx.contains("exit;") && !ptx.contains("trap;"));
    Ok(())
}

#[test]
fn a_new_target_gets_a_ptx_version_that_has_it() {
    #[kernel(min_sm = 90)]
    fn hopper(out: &mut [u32]) {
        out[0] = 1;
    }
    all_ptx(hopper::kernel(), |ptx| ptx.contains(".version 7.8") && ptx.contains(".target sm_90"));
}

#[test]
fn a_target_newer_than_llvm_gets_a_header_that_has_it() {
    #[kernel(min_sm = 107)]
    fn newest(out: &mut [u32]) {
        out[0] = 1;
    }
    all_ptx(newest::kernel(), |ptx| ptx.contains(".version 9.4") && ptx.contains(".target sm_107"));
}
