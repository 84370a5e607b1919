//! Montgomery multiplication of 384-bit numbers, modulo the prime of the curve BLS12-381.

use crate::harness::{Array, Bench, Case, Row, Source, Tolerance, generate};
use anyhow::Result;
use field::{LIMBS, Number, PRIME, ROUNDS};
use kernel_runtime::prelude::*;

#[device]
mod field {
    use kernel_runtime::integer::{mul_add_wide, sub_limbs};

    pub const LIMBS: usize = 12;
    pub const ROUNDS: u32 = 32;

    /// The lowest word comes first.
    pub type Number = [u32; LIMBS];

    pub const PRIME: Number = [
        0xffffaaab, 0xb9feffff, 0xb153ffff, 0x1eabfffe, 0xf6b0f624, 0x6730d2a0, 0xf38512bf, 0x64774b84,
        0x434bacd7, 0x4b1ba7b6, 0x397fe69a, 0x1a0111ea,
    ];
    /// Times the prime, it is -1 modulo 2³².
    const INVERSE: u32 = 0xfffcfffd;

    /// `a * b / 2³⁸⁴`. The prime leaves the top bits free, so the sum never needs another word.
    pub fn multiply(a: Number, b: Number) -> Number {
        let mut sum = [0; LIMBS];
        #[unroll]
        for word in b {
            let (low, mut carry) = mul_add_wide(a[0], word, sum[0], 0);
            let multiple = low.wrapping_mul(INVERSE);
            let (_, mut shifted) = mul_add_wide(multiple, PRIME[0], low, 0);
            for k in 1..LIMBS {
                (sum[k], carry) = mul_add_wide(a[k], word, sum[k], carry);
                (sum[k - 1], shifted) = mul_add_wide(multiple, PRIME[k], sum[k], shifted);
            }
            sum[LIMBS - 1] = carry + shifted;
        }
        let (reduced, is_below) = sub_limbs(sum, PRIME);
        if is_below { sum } else { reduced }
    }

    pub fn repeat(a: Number, b: Number) -> Number {
        (0..ROUNDS).fold(a, |product, _| multiply(product, b))
    }
}

#[kernel(block = 128)]
fn products(a: &[Number], b: &[Number], out: &mut [u32]) {
    let i = global_idx().x;
    if i < a.len() {
        out[LIMBS * i..][..LIMBS].copy_from_slice(&field::repeat(a[i], b[i]));
    }
}

pub const ROW: Row = Row {
    name: "montgomery",
    size: 1 << 22,
    data: "2²² × 32 products",
    run,
    twin: Source::exact(include_str!("montgomery.cu")),
    work: |n| n * f64::from(ROUNDS),
    unit: "Gproduct/s",
    ..Row::DEFAULT
};

fn below_the_prime(rng: &mut fastrand::Rng) -> Number {
    std::array::from_fn(|k| if k == LIMBS - 1 { rng.u32(..PRIME[k]) } else { rng.u32(..) })
}

fn run(bench: &mut Bench) -> Result<()> {
    let (dev, n) = (bench.dev, bench.size);
    let (a, b) = (generate(n, 1, below_the_prime), generate(n, 2, below_the_prime));
    let (a_dev, b_dev) = (dev.upload(&a)?, dev.upload(&b)?);
    bench.measure(Case {
        inputs: &[Array::of(&a_dev), Array::of(&b_dev)],
        output: dev.zeros(n * LIMBS)?,
        launch: &mut |out| products::launch(dev, n, &a_dev, &b_dev, out),
        expected: &|i| field::repeat(a[i / LIMBS], b[i / LIMBS])[i % LIMBS].into(),
        tolerance: Tolerance::EXACT,
    })
}

#[test]
fn multiplying_by_two_to_the_384_changes_nothing() {
    use kernel_runtime::integer::{add_limbs, sub_limbs};
    let double = |x: Number| {
        let twice = add_limbs(x, x).0;
        let (reduced, is_below) = sub_limbs(twice, PRIME);
        if is_below { twice } else { reduced }
    };
    let power = (0..384).fold(std::array::from_fn(|k| u32::from(k == 0)), |x, _| double(x));
    assert!(generate(100, 3, below_the_prime).into_iter().all(|x| field::multiply(x, power) == x));
}
