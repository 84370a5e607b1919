//! Runs a generated kernel on slices that are just long enough and just too short, with and without the passes.

use crate::{device, optimized};
use fastrand::Rng;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result};

const LAUNCHES: usize = 12;
const MAX_LEN: usize = 512;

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
    blocks: usize,
    threads: usize,
    /// How far into their buffers the slices start, which decides their alignment.
    offset: usize,
    outputs: usize,
}

impl Case {
    /// What the kernel wrote, or its fault.
    fn run(self, dev: &Device, launch: Launch, len: usize) -> Result<std::result::Result<Vec<u32>, String>> {
        let x = dev.upload(&(0..(self.offset + len) as u32).map(|at| at * 7 + 1).collect::<Vec<_>>())?;
        let mut y = dev.zeros(self.offset + self.outputs)?;
        let grid = Grid::new(self.blocks, self.threads);
        launch(dev, grid, self.numbers, &x.slice(self.offset..), &mut y.slice_mut(self.offset..))?;
        match y.to_vec() {
            // Of several threads that fault, any may be the first.
            Err(Error::Fault(_)) if self.blocks * self.threads > 1 => Ok(Err("a fault".into())),
            Err(Error::Fault(fault)) => Ok(Err(fault.to_string())),
            other => other.map(Ok),
        }
    }
}

/// Panics at the first launch on which the passes, or the device that `KERNEL_DEVICE` names, change the outcome.
pub fn check(seed: u64, launch: Launch) -> Result<()> {
    let (plain, others, mut rng) = (Device::cpu(), [optimized::device(), device()], Rng::with_seed(seed));
    let (mut faults, mut fast) = (0, 0);
    for _ in 0..LAUNCHES {
        let (blocks, threads) = if rng.bool() { (1, 1) } else { (rng.usize(1..4), rng.usize(1..40)) };
        let (numbers, outputs) = ([(); 3].map(|()| rng.usize(..7)), rng.usize(1..60));
        let case = Case { numbers, blocks, threads, offset: rng.usize(..2), outputs };

        let (mut short, mut enough) = (0, MAX_LEN);
        while short + 1 < enough {
            let middle = (short + enough) / 2;
            *if case.run(&plain, launch, middle)?.is_ok() { &mut enough } else { &mut short } = middle;
        }
        for len in [short, enough, rng.usize(..enough), MAX_LEN] {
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
        }
    }
    println!("compared {} launches: {faults} faulted, {fast} ran a fast version", 4 * LAUNCHES);
    Ok(())
}
