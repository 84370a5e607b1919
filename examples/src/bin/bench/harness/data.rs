//! Makes the rows' inputs.

use rayon::prelude::*;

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
