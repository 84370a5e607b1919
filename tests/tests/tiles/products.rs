//! `dot` for each type, shape and place of its factors.

use super::{LAYOUTS, Layout, Matrix, Number};
use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use nd::{View, ViewMut};
use tensor::{Factor, tf32};
use tile::Tile;

/// `c = a * b + atᵀ * btᵀ + held * btᵀ + held * b`, where `held` is the first tile of `a` at every step.
///
/// The shapes have one band and two, bands that are cut short, idle warps, and each swizzle.
#[kernel(block = THREADS, (T, THREADS, M, K, N) = [
    (bf16, 128, 64, 128, 32),
    (f16, 128, 128, 48, 80),
    (f16, 256, 192, 32, 32),
    (bf16, 96, 32, 16, 16),
    (tf32, 128, 64, 16, 16),
    (i8, 128, 64, 64, 32),
    (u8, 32, 32, 32, 16),
    (f8e4m3, 128, 64, 32, 16),
    (f8e5m2, 128, 64, 128, 16),
])]
fn four_ways<T: Factor, const THREADS: usize, const M: usize, const K: usize, const N: usize>(
    a: View<'_, T, 2>,
    b: View<'_, T, 2>,
    at: View<'_, T, 2>,
    bt: View<'_, T, 2>,
    mut c: ViewMut<'_, T::Sum, 2>,
) where
    T::Sum: tensor::Element,
{
    let depths = (0..a.columns()).step_by(K);
    let (across, down) = (depths.clone().map(|depth| [0, depth]), depths.clone().map(|depth| [depth, 0]));
    let (mut a_tiles, mut b_tiles) = (a.tiles::<M, K, 2>(across.clone()), b.tiles::<K, N, 3>(down.clone()));
    let (mut at_tiles, mut bt_tiles) = (at.tiles::<K, M, 1>(down), bt.tiles::<N, K, 2>(across));
    let (held, mut sums) = (a.load::<M, K>([0, 0]), c.view().load::<M, N>([0, 0]));
    for _ in depths {
        let (right, transposed) = (b_tiles.next(), bt_tiles.next());
        sums.add_dot(&a_tiles.next(), &right);
        sums.add_dot(at_tiles.next().t(), transposed.t());
        sums.add_dot(&held, transposed.t());
        sums.add_dot(&held, &right);
    }
    c.store([0, 0], sums);
}

fn check<T: Factor + Number, const THREADS: usize, const M: usize, const K: usize, const N: usize>()
-> Result<()>
where
    T::Sum: Number,
    four_ways<T, THREADS, M, K, N>: Instance,
{
    let dev = kernel_tests::device();
    // The interpreter is slow at products, and the layouts have tests of their own.
    let ragged = LAYOUTS.map(|layout| ([M - 3, 4 * K + 5, N - 1], layout));
    let cases = if dev.is_gpu() {
        [&ragged[..], &[([M, 7 * K, N], Layout::Aligned)]].concat()
    } else {
        vec![([M - 3, K + 5, N - 1], Layout::Aligned)]
    };
    for case @ ([m, k, n], layout) in cases {
        let [a, b, at, bt] = [([m, k], 1), ([k, n], 2), ([k, m], 3), ([n, k], 4)]
            .map(|(shape, seed)| Matrix::<T>::new(&dev, shape, layout, seed));
        let mut c = Matrix::<T::Sum>::new(&dev, [m, n], layout, 5);
        four_ways::<T, THREADS, M, K, N>::launch(
            &dev,
            THREADS,
            a.view(),
            b.view(),
            at.view(),
            bt.view(),
            c.view_mut(),
        )?;
        let term = |i, j, x| {
            (a.at(i, x) + a.at(i, x % K)) * b.at(x, j) + (at.at(x, i) + a.at(i, x % K)) * bt.at(j, x)
        };
        c.assert_is(case, |i, j| c.at(i, j) + (0..k).map(|x| term(i, j, x)).sum::<i32>());
    }
    Ok(())
}

#[test]
fn factors_of_16_bits() -> Result<()> {
    check::<bf16, 128, 64, 128, 32>()?;
    check::<bf16, 96, 32, 16, 16>()
}

#[test]
fn a_second_band() -> Result<()> {
    check::<f16, 128, 128, 48, 80>()?;
    check::<f16, 256, 192, 32, 32>()
}

#[test]
fn factors_of_other_sizes() -> Result<()> {
    check::<tf32, 128, 64, 16, 16>()?;
    check::<i8, 128, 64, 64, 32>()?;
    check::<u8, 32, 32, 32, 16>()?;
    check::<f8e4m3, 128, 64, 32, 16>()?;
    check::<f8e5m2, 128, 64, 128, 16>()
}

/// The sum of `(q * kᵀ) * k` over the tiles of `k`, which takes both left factors from registers.
#[kernel(block = 128)]
fn chained(q: View<'_, f16, 2>, k: View<'_, f16, 2>, mut out: ViewMut<'_, f32, 2>) {
    let tops = (0..k.rows()).step_by(32);
    let mut keys = k.tiles::<32, 32, 2>(tops.clone().map(|top| [top, 0]));
    let (held, mut sums) = (q.load::<64, 32>([0, 0]), Tile::splat(0.0));
    for _ in tops {
        let key = keys.next();
        sums.add_dot(&tile::dot(&held, key.t()).cast(), &key);
    }
    out.store([0, 0], sums);
}

/// ptxas 12.9 to 13.2 let the second product overwrite the first one's factor.
#[test]
fn a_factor_in_registers_outlasts_another_product() -> Result<()> {
    let dev = kernel_tests::device();
    let [q, k] = [64, 96].map(|rows| Matrix::<f16>::new(&dev, [rows, 32], Layout::Aligned, rows as u64));
    let mut out = Matrix::new(&dev, [64, 32], Layout::Aligned, 1);
    chained::launch(&dev, 128, q.view(), k.view(), out.view_mut())?;
    let score = |i, key| (0..32).map(|x| q.at(i, x) * k.at(key, x)).sum::<i32>();
    out.assert_is((), |i, j| (0..96).map(|key| score(i, key) * k.at(key, j)).sum());
    Ok(())
}

/// Row `i` of `out` is `x[i]` times a row of ones.
#[kernel(block = 32, T = [f8e4m3, f8e5m2])]
fn widened<T: Factor<Sum = f32> + tile::TileFloat>(x: View<'_, T, 2>, mut out: ViewMut<'_, f32, 2>) {
    let (top, ones) = (16 * block_idx().x, Tile::<f32, 16, 32>::splat(1.0).cast::<T>().to_shared());
    out.store([top, 0], tile::dot(&x.load::<16, 32>([top, 0]), ones.t()));
}

#[test]
fn every_8_bit_float_is_multiplied_exactly() -> Result<()> {
    fn check<T: Factor<Sum = f32> + tile::TileFloat + Into<f32>>(from_bits: fn(u8) -> T) -> Result<()>
    where
        widened<T>: Instance,
    {
        let (dev, all) = (kernel_tests::device(), Vec::from_iter((0..=255).map(from_bits)));
        let (x, mut out) =
            (nd::Array::from_shape([256, 1], dev.upload(&all)?), nd::Array::zeros(&dev, [256, 1])?);
        widened::<T>::launch(&dev, Grid::new(16, 32), x.view(), out.view_mut())?;
        for (got, wanted) in out.to_vec()?.into_iter().zip(all.into_iter().map(T::into)) {
            assert!(got == wanted || got.is_nan() && f32::is_nan(wanted), "{got} is not {wanted}");
        }
        Ok(())
    }
    check(f8e4m3::from_bits)?;
    check(f8e5m2::from_bits)
}
