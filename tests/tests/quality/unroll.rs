//! Loops are unrolled as asked, and local arrays stay in registers.

use crate::ptx::Flow;
use kernel_runtime::prelude::*;

#[kernel(block = 256, fma)]
fn accumulators(n: usize, a: &[[f32; 16]], b: &[[f32; 8]], out: &mut [[[f32; 8]; 16]]) {
    let mut sums = [[0.0; 8]; 16];
    for k in 0..n {
        let (a, b) = (a[k], b[k + thread_idx().x]);
        #[unroll]
        for i in 0..16 {
            #[unroll]
            for j in 0..8 {
                sums[i][j] += a[i] * b[j];
            }
        }
    }
    out[global_idx().x] = sums;
}

#[kernel]
fn unasked(x: &[f32], out: &mut [f32]) {
    let at = global_idx().x;
    let mut rows: [[f32; 8]; 8] = core::array::from_fn(|i| core::array::from_fn(|j| x[at + 8 * i + j]));
    for i in 0..8 {
        for j in i + 1..8 {
            for k in i..8 {
                rows[j][k] -= rows[i][k] * rows[j][i];
            }
        }
    }
    let lengths = rows.map(|row| row.iter().map(|v| v.exp()).sum::<f32>());
    out[at] = lengths.iter().rev().zip(&rows[7]).map(|(a, b)| a / b).fold(0.0, f32::max);
}

#[test]
fn arrays_are_in_registers() {
    for kernel in [accumulators::kernel(), unasked::kernel()] {
        let text = Flow::of(kernel).text;
        assert!(!text.contains(".local"), "{text}");
    }
    assert!(Flow::of(accumulators::kernel()).runs_of("fma.rn.f32").contains(&128));
}

#[test]
fn a_count_is_kept() {
    #[kernel(N = [1, 5])]
    fn roots<const N: usize>(x: &mut [f32]) {
        let mut value = x[0];
        #[unroll(N)]
        for _ in 0..10 {
            value = value.sqrt();
        }
        x[0] = value;
    }
    assert_eq!(Flow::of(roots::<1>::kernel()).runs_of("sqrt"), [1]);
    assert_eq!(Flow::of(roots::<5>::kernel()).runs_of("sqrt"), [5]);
}

#[test]
fn a_count_may_call_functions() {
    #[kernel]
    fn roots(x: &mut [f32]) {
        const TAPS: [f32; 6] = [1.0; 6];
        let mut value = x[0];
        #[unroll(TAPS.len() / 2)]
        for _ in 0..2 * TAPS.len() {
            value = value.sqrt();
        }
        x[0] = value;
    }
    assert_eq!(Flow::of(roots::kernel()).runs_of("sqrt"), [3]);
}

#[test]
fn a_short_loop_over_a_const_table_has_its_entries_as_operands() {
    #[kernel]
    fn waves(x: &mut [f32]) {
        const RATES: [f32; 12] = [1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5, 9.5, 10.5, 11.5, 12.5];
        let at = x[0];
        x[0] = RATES.iter().map(|rate| rate * at).filter(|&y| y > 0.0).map(|y| y.exp().ln_1p().tanh()).sum();
    }
    let text = Flow::of(waves::kernel()).text;
    assert!(!text.contains("table_") && text.contains(&format!("0f{:08X}", 6.5f32.to_bits())), "{text}");
}

#[test]
fn nested_counts_are_cut_to_a_budget() {
    #[kernel]
    fn cube(n: usize, at: &[u32], x: &mut [f32]) {
        let mut value = x[0];
        #[unroll(32)]
        for i in 0..n {
            #[unroll(32)]
            for j in 0..n {
                #[unroll(32)]
                for k in 0..n {
                    value = value.sqrt() + x[at[k] as usize + i * j];
                }
            }
        }
        x[0] = value;
    }
    let copies = Flow::of(cube::kernel()).text.matches("sqrt").count();
    assert!((32..1024).contains(&copies), "{copies}");
}
