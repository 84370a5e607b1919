//! Threads that share a routine must pass the same arguments, and an output that they all see.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::{devices, fault};

macro_rules! level {
    ($level:ident) => {
        mod $level {
            use super::*;
            use blas::{Vector, VectorMut};

            #[kernel]
            fn add(how: u32, x: &[f32], out: &mut [f32]) {
                use blas::$level::axpy;
                let t = thread_idx().x;
                let (mut own, varied) = ([2.0; 8], [t as f32; 8]);
                let same = own;
                let (alpha, x) = match how {
                    0 => (1.0, &same[..]),
                    1 => (t as f32, &x[..8]),
                    2 => (1.0, &x[t % 2..][..8]),
                    3 => (1.0, &varied[..]),
                    _ => (1.0, &x[..8]),
                };
                axpy(alpha, Vector::new(x), &mut VectorMut::new(if how == 4 { &mut own } else { out }));
            }

            #[test]
            fn other_arguments_or_a_local_output_are_a_fault() -> Result<()> {
                for dev in devices() {
                    let (x, mut out) = (dev.upload(&[1.0; 9])?, dev.zeros(8)?);
                    add::launch(&dev, Grid::new(1, 32), 0, &x, &mut out)?;
                    add::launch(&dev, Grid::new(1, 32), 5, &x, &mut out)?;
                    assert_eq!(out.to_vec()?, [3.0; 8]);
                    for (how, words) in [(1, "differ"), (2, "differ"), (3, "differ"), (4, "it is a local")] {
                        add::launch(&dev, Grid::new(1, 32), how, &x, &mut out)?;
                        assert!(fault(&dev).contains(words), "{how}");
                    }
                }
                Ok(())
            }
        }
    };
}

level!(warp);
level!(block);

#[test]
fn arguments_that_must_be_the_same_are_not_compared() {
    #[kernel]
    fn scale(n: usize, x: &mut [f32]) {
        blas::block::scal(2.0, &mut blas::VectorMut::new(&mut x[block_idx().x * n..][..n]));
    }
    let ir = scale::kernel().ir();
    assert!(!ir.contains("shared") && !ir.contains("differ") && !ir.contains("is_local"), "{ir}");
}
