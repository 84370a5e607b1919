//! The algorithms beside std's, on seeded data: on the device that `KERNEL_DEVICE` names, and on the checked one.

mod compaction;
mod places;
mod reductions;
mod sorts;

use fastrand::Rng;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};

/// Runs `check` at lengths around those of a run, a warp's part and a tile, and at random ones.
fn for_lengths(mut check: impl FnMut(&Device, usize, &mut Rng) -> Result<()>) -> Result<()> {
    let (dev, rng) = (kernel_tests::device(), &mut Rng::with_seed(1));
    let mut lengths = vec![0, 1, 2, 5, 31, 129, 1536, rng.usize(..5000), 8192, 8193, 18_433, 40_001];
    if dev.is_gpu() {
        lengths.extend((0..24).map(|_| rng.usize(..1 << 16)).chain([1 << 20, 3_000_017]));
    }
    let runs = lengths.into_iter().map(|len| (dev.clone(), len)).chain([(Device::checked(), 19_000)]);
    runs.into_iter().try_for_each(|(dev, len)| {
        println!("{len} elements on {dev}");
        check(&dev, len, rng)
    })
}

fn random<T>(len: usize, rng: &mut Rng, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..len).map(|_| make(rng)).collect()
}

/// Any bits, and often one of the values whose order is special.
fn float(rng: &mut Rng) -> f32 {
    let special = [0.0, -0.0, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1.0];
    special.get(rng.usize(..20)).copied().unwrap_or_else(|| f32::from_bits(rng.u32(..)))
}

fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// `x * scale + shift`. One after another is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Affine {
    scale: u16,
    shift: u32,
}

impl Affine {
    fn of(x: u32) -> Affine {
        Affine { scale: x as u16 | 1, shift: x >> 16 }
    }

    fn then(self, next: Affine) -> Affine {
        let shift = (self.shift * u32::from(next.scale) + next.shift) & 0xffff;
        Affine { scale: self.scale * next.scale, shift }
    }
}

#[track_caller]
fn message<T>(result: Result<T>) -> String {
    match result {
        Err(error @ (Error::Invalid(_) | Error::Fault(_))) => error.to_string(),
        other => panic!("expected an error, found {:?}", other.map(drop)),
    }
}
