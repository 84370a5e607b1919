//! What tuning does to the buffers that it runs on.

use crate::child::assert_has;
use crate::faults::poked;
use crate::{add_to, device, poke};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result, Tuner};

#[test]
fn tuning_leaves_every_buffer_as_it_was() -> Result<()> {
    #[kernel(N = [1, 4])]
    fn once<const N: usize>(x: &mut [u32]) {
        for i in (global_idx().x * N..x.len()).take(N) {
            assert!(x[i] == 5, "a run saw what another had written");
            x[i] += 1;
        }
    }
    let dev = device();
    let (mut x, mut y, mut host) = (dev.upload(&[5; 300])?, dev.upload(&[1; 300])?, dev.pinned(300)?);
    let candidates = [(1, 2000), (1, 32), (4, 32), (4, 128)];
    let choice = Tuner::in_memory().choose(&dev, "once", &candidates, |stream, &(each, block)| {
        let (grid, mut part) = (Grid::new(300usize.div_ceil(each * block), block), x.slice_mut(each..));
        if each == 1 {
            once::<1>::launch(stream, grid, &mut part)
        } else {
            once::<4>::launch(stream, grid, &mut part)
        }?;
        add_to::launch(stream, 300, &x, &mut y)?;
        stream.copy_to_host(&y, &mut host)
    })?;
    assert_ne!(choice.1, 2000, "no device has such a block");
    assert_eq!((x.to_vec()?, y.to_vec()?, host.read()?.to_vec()), (vec![5; 300], vec![1; 300], vec![0; 300]));
    Ok(())
}

#[test]
fn a_candidates_fault_is_the_error_and_an_earlier_one_stays() -> Result<()> {
    let (dev, tuner) = (device(), Tuner::in_memory());
    let mut out = dev.upload(&[3])?;
    poke::launch(&dev, 1, 77, 0, &mut out)?;
    let result = tuner.choose(&dev, "poke", &[0, 8], |stream, &index| {
        [0, index, index].into_iter().try_for_each(|index| poke::launch(stream, 1, index, 9, &mut out))
    });
    assert_eq!([poked(result), poked(out.to_vec())], [8, 77]);
    assert_eq!(out.to_vec()?, [3]);
    dev.synchronize()
}

#[test]
fn candidates_that_allow_no_choice_are_an_error() -> Result<()> {
    let (dev, tuner) = (device(), Tuner::in_memory());
    let (x, mut y) = (dev.zeros(1)?, dev.zeros(1)?);
    let mut choose = |blocks: &[usize]| {
        tuner
            .choose(&dev, "add", blocks, |stream, &block| {
                add_to::launch(stream, Grid::new(1, block), &x, &mut y)
            })
            .unwrap_err()
    };
    assert_has(choose(&[]), &["cannot tune `add`", "no candidates"]);
    assert_has(choose(&[32, 64, 32]), &["both `32`"]);
    assert_has(choose(&[32, 0]), &["`0` asks nothing"]);
    assert!(matches!(choose(&[2000, 3000]), Error::Limit(error) if error.requested() == 2000));
    Ok(())
}
