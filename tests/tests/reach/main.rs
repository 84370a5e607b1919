//! A kernel reaches items wherever Rust lets it name them.
#![deny(warnings)]

/// Defines a kernel whose value is `$value`, runs it, and compares the result with the host's and with `$want`.
macro_rules! check {
    ($value:expr, $want:expr) => {{
        #[kernel_runtime::kernel]
        fn probe(out: &mut [u32]) {
            out[0] = $value;
        }
        assert_eq!(crate::run(|dev, out| probe::launch(dev, crate::one(), out)), $want);
        assert_eq!($value, $want);
    }};
}

mod built_in;
mod conditions;
mod crates;
mod dependencies;
mod files;
mod globs;
mod macros;
mod members;
mod modules;
mod names;
mod procedural;
mod unmarked;

use kernel_runtime::{Buffer, Device, Grid, Result};

fn one() -> Grid {
    Grid::new(1, 1)
}

/// What a launch leaves in a buffer of one element.
fn run(launch: impl FnOnce(&Device, &mut Buffer<u32>) -> Result<()>) -> u32 {
    let dev = Device::best().unwrap();
    let mut out = dev.zeros(1).unwrap();
    launch(&dev, &mut out).unwrap();
    out.to_vec().unwrap()[0]
}
