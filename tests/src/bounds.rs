//! Runs a generated kernel on slices that are just long enough and just too short, with and without the passes.

use crate::{device, optimized};
use fastrand::Rng;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};

const LAUNCHES: usize = 12;

/// The kind of launch that a kernel is written for.
#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    /// A few threads along x.
    Line,
    /// Threads along x and y, mostly in multiples of four and on aligned slices.
    Plane,
}

/// Views of buffers, and what launches a kernel on them.
pub type Launch = fn(
    &Device,
    Grid,
    [usize; 3],
    &dyn kernel_runtime::Slice<u32>,
    &mut dyn kernel_runtime::SliceMut<u32>,
) -> Result<()>;

#[derive(Clone, Copy, Debug)]
struct Case {
    numbers: [usize; 3],
    blocks: [usize; 2],
    threads: [usize; 2],
    /// How far into their buffers the slices start, which decides their alignment.
    offset: usize,
    outputs: usize,
}

impl Case {
    fn random(domain: Domain, rng: &mut Rng) -> Case {
        let numbers = [(); 3].map(|()| rng.usize(..7));
        if domain == Domain::Line {
            let (blocks, threads) = if rng.bool() { (1, 1) } else { (rng.usize(1..4), rng.usize(1..40)) };
            let (offset, outputs) = (rng.usize(..2), rng.usize(1..60));
            return Case { numbers, blocks: [blocks, 1], threads: [threads, 1], offset, outputs };
        }
        let [is_odd, is_unaligned, is_short] = [(); 3].map(|()| rng.u8(..8) == 0);
        Case {
            numbers,
            blocks: [rng.usize(1..5), rng.usize(1..3)],
            threads: [4 * rng.usize(1..4) + usize::from(is_odd), rng.usize(1..3)],
            offset: if is_unaligned { rng.usize(1..4) } else { 0 },
            outputs: if is_short { rng.usize(1..60) } else { 3000 },
        }
    }

    /// What the kernel wrote, or its fault.
    fn run(self, dev: &Device, launch: Launch, len: usize) -> Result<std::result::Result<Vec<u32>, String>> {
        let x = dev.upload(&(0..(self.offset + len) as u32).map(|at| at * 7 + 1).collect::<Vec<_>>())?;
        let mut y = dev.zeros(self.offset + self.outputs)?;
        let grid = Grid::new(self.blocks, self.threads);
        launch(dev, grid, self.numbers, &x.slice(self.offset..), &mut y.slice_mut(self.offset..))?;
        match y.to_vec() {
            // Of several threads that fault, any may be the first.
            Err(Error::Fault(_)) if [self.blocks, self.threads] != [[1; 2]; 2] => Ok(Err("a fault".into())),
            Err(Error::Fault(fault)) => Ok(Err(fault.to_string())),
            other => other.map(Ok),
        }
    }
}

/// Panics at the first launch on which the passes, or the device that `KERNEL_DEVICE` names, change the outcome.
pub fn check(seed: u64, domain: Domain, launch: Launch) -> Result<()> {
    let (plain, others, mut rng) = (Device::cpu(), [optimized::device(), device()], Rng::with_seed(seed));
    let (mut faults, mut fast, mut coarse) = (0, 0, 0);
    let max_len = if domain == Domain::Line { 512 } else { 4096 };
    for _ in 0..LAUNCHES {
        let case = Case::random(domain, &mut rng);
        let (mut short, mut enough) = (0, max_len);
        while short + 1 < enough {
            let middle = (short + enough) / 2;
            *if case.run(&plain, launch, middle)?.is_ok() { &mut enough } else { &mut short } = middle;
        }
        for len in [short, enough, rng.usize(..enough), max_len] {
            let expected = case.run(&plain, launch, len)?;
            for dev in &others {
                assert_eq!(
                    case.run(dev, launch, len)?,
                    expected,
                    "on {dev}, with {len} elements and {case:?}"
                );
            }
            faults += usize::from(expected.is_err());
            fast += usize::from(optimized::was_fast());
            coarse += usize::from(optimized::was_coarse());
        }
    }
    let launches = 4 * LAUNCHES;
    println!(
        "compared {launches} launches: {faults} faulted, {fast} ran a fast version, {coarse} its coarse entry"
    );
    Ok(())
}
