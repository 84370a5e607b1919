//! Makes the rows' inputs.

use rayon::prelude::*;
use std::ops::Range;

/// `len` values made on all cores, the same for the same seed.
pub fn generate<T: Copy + Default + Send>(
    len: usize,
    seed: u64,
    draw: impl Fn(&mut fastrand::Rng) -> T + Sync,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    let mut seeds = fastrand::Rng::with_seed(seed);
    let parts: Vec<_> = values.chunks_mut(1 << 19).map(|part| (part, seeds.fork())).collect();
    parts.into_par_iter().for_each(|(part, mut rng)| part.fill_with(|| draw(&mut rng)));
    values
}

/// `len` numbers in `0.0..1.0`.
pub fn random(len: usize, seed: u64) -> Vec<f32> {
    generate(len, seed, |rng| rng.f32())
}

/// `len` numbers in `range`.
pub fn uniform(len: usize, seed: u64, range: Range<f32>) -> Vec<f32> {
    generate(len, seed, |rng| range.start + (range.end - range.start) * rng.f32())
}

/// Where each of `count` lists of random `lengths` starts when they lie end to end, and where the last ends.
pub fn offsets(count: usize, seed: u64, lengths: Range<u32>) -> Vec<u32> {
    let mut offsets = vec![0];
    for length in generate(count, seed, |rng| rng.u32(lengths.clone())) {
        offsets.push(offsets[offsets.len() - 1] + length);
    }
    offsets
}
