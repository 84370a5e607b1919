//! A panic among tiles is an error, hangs nothing, and leaves the device usable.

use super::pipelines::{Sums, identity};
use super::{Layout, Matrix};
use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tile::Tile;

const STEPS: usize = 12;

#[derive(Clone, Copy, Debug)]
enum Mistake {
    None,
    /// The threads in this range panic at step 5, in every third block.
    Panic(usize, usize),
    TooFewCorners,
    NoSuchMatrix,
}

/// With a fence, the block loads its own tiles.
#[kernel(block = 256, cluster = 2, FENCES = [false, true])]
fn stumble<const FENCES: bool>(mistake: Mistake, x: View<'_, f16, 3>, mut out: ViewMut<'_, f32, 2>) {
    let (one, errs) = (identity(), block_idx().x % 3 == 1);
    let count = if errs && matches!(mistake, Mistake::TooFewCorners) { 7 } else { STEPS };
    let matrix =
        move |step: usize| usize::from(errs && step == 7 && matches!(mistake, Mistake::NoSuchMatrix));
    let mut tiles = x.common_tiles::<128, 16, 4>((0..count).map(|step| [matrix(step), 0, 16 * step]));
    let mut sums = Tile::<f32, 128, 16>::splat(0.0);
    for step in 0..STEPS {
        let tile = tiles.next();
        if let Mistake::Panic(first, end) = mistake {
            assert!(!(errs && step == 5 && (first..end).contains(&thread_idx().x)), "on purpose");
        }
        if FENCES {
            atomic::fence(atomic::Order::AcqRel, atomic::Scope::Block);
        }
        sums.add_dot(&tile, &one);
    }
    out.store([128 * block_idx().x, 0], sums);
}

#[test]
fn a_panic_with_copies_in_flight_ends_only_its_launch() -> Result<()> {
    let dev = kernel_tests::device();
    let blocks = if dev.is_gpu() { 900 } else { 2 };
    let x = Matrix::<f16>::new(&dev, [128, 16 * STEPS], Layout::Aligned, 1);
    let threads = [(0, 1), (255, 256), (32, 64), (100, 240), (128, 256), (0, 256)];
    let others =
        [(Mistake::TooFewCorners, "no tile left"), (Mistake::NoSuchMatrix, "the index is 1, on axis 0")];
    for fences in [false, true] {
        let launch = |mistake| {
            let mut out = Matrix::new(&dev, [128 * blocks, 16], Layout::Aligned, 2);
            let (grid, x) = (Grid::new(blocks, 256), x.view().insert_axis(0));
            match fences {
                true => stumble::<true>::launch(&dev, grid, mistake, x, out.view_mut()),
                false => stumble::<false>::launch(&dev, grid, mistake, x, out.view_mut()),
            }
            .map(|()| out)
        };
        for (mistake, words) in
            threads.map(|(first, end)| (Mistake::Panic(first, end), "on purpose")).into_iter().chain(others)
        {
            let _out = launch(mistake)?;
            let text = kernel_tests::fault(&dev);
            assert!(text.contains(words) && text.contains("tiles/faults.rs"), "{mistake:?}: {text}");
        }
        launch(Mistake::None)?
            .assert_is(fences, |i, j| (0..STEPS).map(|step| x.at(i % 128, 16 * step + j)).sum());
    }
    Ok(())
}

#[kernel(block = 128)]
fn hoard(how: u32, x: View<'_, f16, 2>, mut out: ViewMut<'_, f32, 2>) {
    let (one, mut sums, mut kept) = (identity(), Sums::splat(0.0), None);
    let mut tiles = x.tiles::<64, 16, 2>((0..4).map(|_| [0, 0]));
    for _ in 0..2 {
        let tile = tiles.next();
        sums.add_dot(&tile, &one);
        if how == 0 {
            core::mem::forget(tile);
        }
        let copy = sums.to_shared();
        if how == 1 {
            kept = Some(copy);
        }
    }
    out.store([0, 0], sums);
    drop(kept);
    if how == 2 {
        core::mem::forget(tiles);
    }
}

#[test]
fn a_tile_that_is_kept_is_never_overwritten() -> Result<()> {
    let dev = kernel_tests::device();
    let x = Matrix::<f16>::new(&dev, [64, 16], Layout::Aligned, 1);
    for (how, words) in (0..).zip([
        "last tile was never dropped",
        "drop that first",
        "a tile or a pipeline was never dropped",
    ]) {
        let mut out = Matrix::new(&dev, [64, 16], Layout::Aligned, 2);
        hoard::launch(&dev, 128, how, x.view(), out.view_mut())?;
        let text = kernel_tests::fault(&dev);
        assert!(text.contains(words), "{text}");
    }
    Ok(())
}
