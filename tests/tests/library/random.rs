//! The generators against known answers, each on the device and on the host.

use kernel_runtime::prelude::*;
use kernel_runtime::{Result, random::Philox, random::Xorwow};
use kernel_tests::{device, fault};

/// A seed, a subsequence and an offset.
type Start = [u64; 3];

#[device]
#[derive(Clone, Copy)]
enum Draw {
    Word,
    Uniform,
    UniformF64,
    Normal,
    NormalF64,
    LogNormal,
    LogNormalF64,
    Poisson,
}

/// What the tests do with either generator. `draws` carries the state through a buffer, in two launches.
macro_rules! generator {
    ($module:ident, $generator:ident) => {
        mod $module {
            use super::{Draw, Start};
            use kernel_runtime::Result;
            use kernel_runtime::prelude::*;

            #[device]
            fn draw(rng: &mut random::$generator, kind: u8, mean: f64) -> f64 {
                match kind {
                    _ if kind == Draw::Word as u8 => rng.next_u32() as f64,
                    _ if kind == Draw::Uniform as u8 => rng.uniform() as f64,
                    _ if kind == Draw::UniformF64 as u8 => rng.uniform_f64(),
                    _ if kind == Draw::Normal as u8 => rng.normal() as f64,
                    _ if kind == Draw::NormalF64 as u8 => rng.normal_f64(),
                    _ if kind == Draw::LogNormal as u8 => rng.log_normal(0.5, 0.25) as f64,
                    _ if kind == Draw::LogNormalF64 as u8 => rng.log_normal_f64(0.5, 0.25),
                    _ => rng.poisson(mean) as f64,
                }
            }

            #[kernel]
            pub fn seed(start: [u64; 3], states: &mut [random::$generator]) {
                for i in grid_stride(states.len()) {
                    states[i] = random::$generator::new(start[0], start[1], start[2]);
                }
            }

            #[kernel]
            pub fn fill(kind: u8, mean: f64, state: &mut [random::$generator], out: &mut [f64]) {
                let mut rng = state[0];
                for value in out {
                    *value = draw(&mut rng, kind, mean);
                }
                state[0] = rng;
            }

            /// From the device, and from the host.
            pub fn draws(start: Start, kind: Draw, mean: f64, count: usize) -> Result<[Vec<f64>; 2]> {
                let (dev, one) = (kernel_tests::device(), Grid::new(1, 1));
                let (mut state, mut out) = (dev.zeros(1)?, dev.zeros(count)?);
                seed::launch(&dev, 1, start, &mut state)?;
                fill::launch(&dev, one, kind as u8, mean, &mut state, &mut out.slice_mut(0..1))?;
                fill::launch(&dev, one, kind as u8, mean, &mut state, &mut out.slice_mut(1..count))?;
                let mut rng = random::$generator::new(start[0], start[1], start[2]);
                Ok([out.to_vec()?, (0..count).map(|_| draw(&mut rng, kind as u8, mean)).collect()])
            }
        }
    };
}

generator!(philox, Philox);
generator!(xorwow, Xorwow);

type Draws = fn(Start, Draw, f64, usize) -> Result<[Vec<f64>; 2]>;

const START: Start = [1234, 0, 0];

#[track_caller]
fn expect(draws: Draws, start: Start, kind: Draw, want: &[f64], tolerance: f64) {
    for got in draws(start, kind, 20.5, want.len()).unwrap() {
        let close = got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance);
        assert!(close, "{start:?} gives {got:?}, not {want:?}");
    }
}

#[track_caller]
fn expect_words(draws: Draws, start: Start, want: &str) {
    let word = |text| f64::from(u32::from_str_radix(text, 16).unwrap());
    expect(draws, start, Draw::Word, &want.split(' ').map(word).collect::<Vec<_>>(), 0.0);
}

#[kernel]
fn blocks(counter: [u32; 4], key: [u32; 2], offset: u64, out: &mut [[u32; 4]]) {
    let mut rng = random::Philox::new(1234, 0, offset);
    out[0] = random::Philox::block(counter, key);
    out[1] = rng.next_u32x4();
    out[2] = [rng.next_u32(), rng.next_u32(), rng.next_u32(), rng.next_u32()];
}

#[test]
fn philox_blocks_are_random123s_and_four_words_are_the_next_four() -> Result<()> {
    let digits_of_pi = ([0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344], [0xa4093822, 0x299f31d0]);
    let answers = [
        (([0; 4], [0; 2]), [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
        (digits_of_pi, [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1]),
    ];
    let (dev, mut rng) = (device(), Philox::new(1234, 0, 0));
    let words = [(); 16].map(|()| rng.next_u32());
    for offset in 0..8 {
        let (((counter, key), want), mut out) = (answers[offset % 2], dev.zeros(3)?);
        blocks::launch(&dev, Grid::new(1, 1), counter, key, offset as u64, &mut out)?;
        let out = out.to_vec()?;
        assert_eq!([out[0], Philox::block(counter, key)], [want; 2]);
        assert_eq!(out[1..].as_flattened(), &words[offset..][..8]);
    }
    Ok(())
}

#[test]
fn words_are_curands() {
    expect_words(philox::draws, START, "2090b348 da7cf0ab 4401906f cbca470e 9eeede35 1cbe137c");
    expect_words(philox::draws, [1234, 1, 0], "d115a128 52fc7c75 c7f33f17 0f1539db");
    expect_words(philox::draws, [1234, 0, 5], "1cbe137c fa277093 147edd50 3fc9c8d8");
    expect_words(xorwow::draws, START, "253d5e15 6f558604 dee6daf2 7485b394 db6a6a85 95195c6b");
    expect_words(xorwow::draws, [1234, 1, 0], "d1f7605a ed29ae49 83030ed9 899fbaf4");
}

/// The answers are from cuRAND 10.3.10's device functions, built for the host.
#[test]
fn words_far_along_a_stream_are_curands() {
    for (start, of_philox, of_xorwow) in [
        (
            [0x0123_4567_89ab_cdef, 1_000_003, 130],
            "45bb580a 78fd75b0 508b5851 0c9bfb32",
            "bce9539d 8ffe777e 34b5d320 c506163f",
        ),
        ([u64::MAX; 3], "411fcefd c6c2f643 593202a0 1edab3f5", "124068cb 5ada1a8c 74f9b2a4 0191f6da"),
        (
            [7, 1 << 40, (1 << 34) - 2],
            "197ea686 384a71af 9716da6a 11456c5f",
            "a9d69226 e6fcec8e 2e445a9f e7ddf887",
        ),
    ] {
        expect_words(philox::draws, start, of_philox);
        expect_words(xorwow::draws, start, of_xorwow);
    }
}

#[test]
fn an_offset_skips_that_many_words() {
    let (mut philox, mut xorwow) = (Philox::new(9, 3, 0), Xorwow::new(9, 3, 0));
    for offset in 0..600 {
        assert_eq!(Philox::new(9, 3, offset).next_u32(), philox.next_u32());
        assert_eq!(Xorwow::new(9, 3, offset).next_u32(), xorwow.next_u32());
    }
}

#[test]
fn uniform_numbers_follow_curands_formulas() -> Result<()> {
    for draws in [philox::draws as Draws, xorwow::draws] {
        let [words, _] = draws(START, Draw::Word, 0.0, 64)?;
        let single = |&word: &f64| f64::from(word as f32 / 4_294_967_296.0 + 1.0 / 8_589_934_592.0);
        expect(draws, START, Draw::Uniform, &words.iter().map(single).collect::<Vec<_>>(), 0.0);
    }
    let short = [0x2090b348_u32, 0xda7cf0ab].map(|word| (f64::from(word) + 1.0) / (1_u64 << 32) as f64);
    expect(philox::draws, START, Draw::UniformF64, &short, 0.0);
    let long = [[0x253d5e15_u64, 0x6f558604], [0xdee6daf2, 0x7485b394]];
    let long = long.map(|[first, second]| ((first ^ (second << 21)) as f64 + 0.5) / (1_u64 << 53) as f64);
    expect(xorwow::draws, START, Draw::UniformF64, &long, 0.0);
    Ok(())
}

#[test]
fn other_distributions_are_curands() {
    expect(philox::draws, START, Draw::Normal, &[-1.61649, 1.229155, -1.56054, 0.4646214], 1e-5);
    expect(xorwow::draws, START, Draw::Normal, &[0.7809736, -1.801578, 0.1462823, -0.5054641], 1e-5);
    for (draws, normal, log_normal, poisson) in [
        (
            philox::draws as Draws,
            [-0.539526695907319, 0.160633346442023, 1.00819670773727, 1.832249247815239],
            [1.100624, 2.241822, 1.116127, 1.851795],
            [21.0, 18.0, 21.0, 24.0],
        ),
        (
            xorwow::draws,
            [0.358739798524455, -1.239592503223552, -1.012186076699239, 0.237934167737819],
            [2.004197, 1.050856, 1.710132, 1.453005],
            [24.0, 26.0, 22.0, 17.0],
        ),
    ] {
        expect(draws, START, Draw::NormalF64, &normal, 1e-14);
        expect(draws, START, Draw::LogNormal, &log_normal, 1e-5);
        expect(draws, START, Draw::LogNormalF64, &normal.map(|z: f64| (0.5 + 0.25 * z).exp()), 1e-14);
        expect(draws, START, Draw::Poisson, &poisson, 0.0);
    }
}

/// Kolmogorov and Smirnov's test, at a level of about one in a thousand.
#[test]
fn poisson_counts_have_the_distribution() -> Result<()> {
    const COUNT: usize = 4000;
    for mean in [0.3_f64, 7.0, 63.9, 64.0, 1000.5, 4e9] {
        for mut counts in philox::draws(START, Draw::Poisson, mean, COUNT)? {
            counts.sort_by(f64::total_cmp);
            let (mut below, reach) = (0.0, 6.0 * mean.sqrt() + 6.0);
            // So wide a distribution changes little between these points.
            let step = if mean > 1e6 { 100 } else { 1 };
            for k in ((mean - reach) as u64..(mean + reach) as u64).step_by(step).map(|k| k as f64) {
                below += step as f64 * (k * mean.ln() - mean - libm::lgamma(k + 1.0)).exp();
                let seen = counts.partition_point(|&count| count <= k) as f64 / COUNT as f64;
                assert!((seen - below).abs() < 1.95 / (COUNT as f64).sqrt(), "mean {mean}, up to {k}");
            }
        }
    }
    assert_eq!(xorwow::draws(START, Draw::Poisson, 0.0, 9)?, [[0.0; 9]; 2]);
    Ok(())
}

#[test]
fn a_zeroed_philox_is_seed_zero_and_a_bad_mean_is_a_fault() -> Result<()> {
    let dev = device();
    let (mut state, mut out) = (dev.zeros(1)?, dev.zeros(1)?);
    philox::fill::launch(&dev, Grid::new(1, 1), Draw::Word as u8, 0.0, &mut state, &mut out)?;
    assert_eq!(out.to_vec()?, [f64::from(0x6627e8d5_u32)]);
    for mean in [-1.0, f64::NAN, 5e9] {
        philox::fill::launch(&dev, Grid::new(1, 1), Draw::Poisson as u8, mean, &mut state, &mut out)?;
        assert!(fault(&dev).contains(&format!("must be from 0 to 4e9, but is {mean}")));
    }
    Ok(())
}

#[test]
fn state_stays_in_registers() {
    for kernel in [blocks::kernel(), xorwow::seed::kernel(), philox::fill::kernel(), xorwow::fill::kernel()] {
        assert!(
            kernel.variants().iter().all(|variant| !variant.ptx().contains(".local")),
            "{}",
            kernel.name()
        );
    }
}

#[test]
fn zero_bytes_are_a_working_xorwow() -> kernel_runtime::Result<()> {
    let mut rng = kernel_tests::device().zeros::<random::Xorwow>(1)?.to_vec()?[0];
    let words: Vec<u32> = (0..1001).map(|_| rng.next_u32()).collect();
    // A state of zeros would give only the counter, whose steps are all the same.
    let steps: std::collections::BTreeSet<u32> =
        words.windows(2).map(|pair| pair[1].wrapping_sub(pair[0])).collect();
    assert_eq!(steps.len(), 1000);
    Ok(())
}
