//! The rows that time Philox in a compute-bound loop, beside cuRAND's.

use crate::harness::{Bench, Case, Group, Row, Source, Tolerance};
use anyhow::Result;
use kernel_runtime::prelude::*;

/// Drawn by each thread, from a subsequence of its own.
#[device]
const WORDS: u32 = 2048;

#[device]
fn sum_of_words(seed: u64, thread: usize, at_once: u32) -> u32 {
    let (mut rng, mut sum) = (random::Philox::new(seed, thread as u64, 0), 0u32);
    for _ in 0..WORDS / at_once {
        let [a, b, c, d] = if at_once == 4 { rng.next_u32x4() } else { [rng.next_u32(), 0, 0, 0] };
        sum = sum.wrapping_add(a).wrapping_add(b).wrapping_add(c).wrapping_add(d);
    }
    sum
}

#[kernel(AT_ONCE = [1, 4], block = 256)]
fn philox<const AT_ONCE: u32>(seed: u64, sums: &mut [u32]) {
    let i = global_idx().x;
    if i < sums.len() {
        sums[i] = sum_of_words(seed, i, AT_ONCE);
    }
}

pub const ONE: Row = Row {
    name: "philox",
    group: Group::Library,
    size: 1 << 21,
    data: "2³² words",
    run: run::<1>,
    twin: Source::exact(concat!("#define AT_ONCE 1\n", include_str!("philox.cu"))),
    work: |n| n * WORDS as f64,
    unit: "Gword/s",
    ..Row::DEFAULT
};

pub const FOUR: Row = Row {
    name: "philox-x4",
    run: run::<4>,
    twin: Source::exact(concat!("#define AT_ONCE 4\n", include_str!("philox.cu"))),
    ..ONE
};

fn run<const AT_ONCE: u32>(bench: &mut Bench) -> Result<()>
where
    philox<AT_ONCE>: kernel_runtime::Instance,
{
    // The size is the seed too, so that neither compiler knows it.
    let (dev, n) = (bench.dev, bench.size);
    bench.measure(Case {
        inputs: &[],
        output: dev.zeros(n)?,
        launch: &mut |sums| philox::<AT_ONCE>::launch(dev, n, n as u64, sums),
        expected: &|i| sum_of_words(n as u64, i, AT_ONCE).into(),
        tolerance: Tolerance::EXACT,
    })
}
