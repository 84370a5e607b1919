//! Tensor maps on every device, and Hopper's asynchronous instructions where there is a Hopper.

use super::{Number, matrix, product, sums};
use kernel_runtime::prelude::*;
use kernel_runtime::tensor::wgmma::{self, Descriptor};
use kernel_runtime::tensor::{Accumulator, Barrier, Element, Factor, MatrixA, TensorMap, TensorMapMut, Tile};
use kernel_runtime::tensor::{tf32, tma, warpgroup};
use kernel_runtime::{Instance, Kernel, Result};

fn hopper(kernel: &'static Kernel) -> Option<Device> {
    let dev = Some(kernel_tests::device()).filter(|dev| matches!(kernel.variant_for(dev), Ok(Some(_))));
    if dev.is_none() {
        kernel_tests::skip(&format!("running `{}` needs a Hopper GPU", kernel.name()));
    }
    dev
}

/// Tiles that lie side by side from `corner` on.
#[device]
fn fetch<T: Element, const ROWS: usize, const N: usize>(
    map: &TensorMap<T, ROWS>,
    (row, column): (usize, usize),
) -> &'static [Tile<T, ROWS>; N] {
    let (tiles, done) = (shared::<[Tile<T, ROWS>; N]>(), shared::<Barrier>());
    // SAFETY: the barrier expects all the bytes, and each thread waits for them.
    unsafe {
        if thread_idx().x == 0 {
            done.init(1);
            done.arrive_expecting(N * ROWS * 128);
            for (index, tile) in tiles.iter_mut().enumerate() {
                tma::load(tile, map, (row, column + index * Tile::<T, ROWS>::COLUMNS), done);
            }
        }
        sync_threads();
        done.wait(0);
    }
    tiles
}

#[device]
fn put<S: Copy, const M: usize>(sums: &[Accumulator<S>; M], c: &mut [S]) {
    for (index, sum) in sums.iter().enumerate() {
        sum.store(&mut c[thread_idx().x / 32 * 16 * 8 * M + 8 * index..], 8 * M);
    }
}

/// Rows 0 to 64 of `x` times rows 64 to 80, over the first `K` columns from memory and the next from registers.
#[kernel(T = [f16, bf16, tf32, i8, u8], block = 128)]
fn by_rows<T: Factor>(x: &TensorMap<T, 80>, c: &mut [T::Sum]) {
    let ([tile], mut sums) = (fetch(x, (0, 0)), [Accumulator::splat(c[0]); 2]);
    let held = MatrixA::from_tile(tile, thread_idx().x / 32 * 16, T::K);
    // SAFETY: the block is one warpgroup, and the factors are within the tile.
    unsafe {
        wgmma::fence(&mut sums);
        wgmma::multiply(&mut sums, Descriptor::new(tile, 0, 0), Descriptor::new(tile, 64, 0), false);
        wgmma::multiply_fragment(&mut sums, held, Descriptor::new(tile, 64, T::K), true);
        wgmma::commit();
        wgmma::wait(&mut sums, 0);
        warpgroup::sync();
    }
    put(&sums, c);
}

fn check_by_rows<T: Number>() -> Result<()>
where
    by_rows<T>: Instance,
{
    let kernel = by_rows::<T>::kernel();
    assert_eq!(kernel.variants().iter().map(|variant| variant.target()).collect::<Vec<_>>(), ["sm_90a"]);
    let Some(dev) = hopper(kernel) else { return Ok(()) };
    let (x, values) = matrix::<T>(80 * 64, 4);
    let (x, mut c) = (dev.upload(&x)?, dev.zeros(64 * 16)?);
    by_rows::<T>::launch(&dev, 128, &TensorMap::new(&x, 80, 64)?, &mut c)?;
    let at = |row: usize, k: usize| values[row * 64 + k];
    let want = product([64, 16, 2 * T::K], at, |k, column| at(64 + column, k));
    assert_eq!(sums(&c), want, "{}", std::any::type_name::<T>());
    Ok(())
}

#[test]
fn wgmma_multiplies_each_type() -> Result<()> {
    check_by_rows::<f16>()?;
    check_by_rows::<bf16>()?;
    check_by_rows::<tf32>()?;
    check_by_rows::<i8>()?;
    check_by_rows::<u8>()
}

#[test]
fn wgmma_reads_transposed_factors() -> Result<()> {
    /// The transpose of the first 64 columns of rows 0 to 16, times 128 columns of rows 16 to 32.
    #[kernel(block = 128)]
    fn by_columns(x: &TensorMap<bf16, 32>, c: &mut [f32]) {
        let ([tile, _], mut sums) = (fetch(x, (0, 0)), [Accumulator::splat(0.0); 16]);
        // SAFETY: the block is one warpgroup, and the factors are within the two tiles.
        unsafe {
            wgmma::fence(&mut sums);
            wgmma::multiply(
                &mut sums,
                Descriptor::transposed(tile, 0),
                Descriptor::transposed(tile, 16),
                true,
            );
            wgmma::commit();
            wgmma::wait(&mut sums, 0);
        }
        put(&sums, c);
    }
    let (x, values) = matrix::<bf16>(32 * 128, 5);
    let dev = hopper(by_columns::kernel()).unwrap_or_else(Device::cpu);
    let (x, mut c) = (dev.upload(&x)?, dev.zeros(64 * 128)?);
    by_columns::launch(&dev, 128, &TensorMap::new(&x, 32, 128)?, &mut c)?;
    if dev.is_gpu() {
        let want =
            product([64, 128, 16], |row, k| values[k * 128 + row], |k, at| values[(16 + k) * 128 + at]);
        assert_eq!(sums(&c), want);
    } else {
        assert!(kernel_tests::fault(&dev).contains("cannot run inline PTX"));
    }
    Ok(())
}

/// Copies the tile at (1, 2) of `from` to the corner of `to`.
#[kernel(block = 32)]
fn shift(from: &TensorMap<u64, 8>, to: &mut TensorMapMut<u64, 8>) {
    if target::at_least(90) {
        let [tile] = fetch(from, (1, 2));
        if thread_idx().x == 0 {
            // SAFETY: nothing writes the tile, and the thread waits for the store.
            unsafe { tma::store(to, (0, 0), tile) };
            tma::commit();
            tma::wait::<0>();
        }
        return;
    }
    for index in grid_stride(to.rows() * to.columns()) {
        let (row, column, stride) = (index / to.columns(), index % to.columns(), to.stride());
        let is_inside = row + 1 < from.rows() && column + 2 < from.columns();
        to.as_mut_slice()[row * stride + column] =
            if is_inside { from.as_slice()[(row + 1) * from.stride() + column + 2] } else { 0 };
    }
}

#[test]
fn a_map_keeps_to_its_matrix() -> Result<()> {
    let dev = kernel_tests::device();
    let (from, mut to) = (dev.upload(&(0..20).collect::<Vec<u64>>())?, dev.upload(&[99; 18])?);
    let view = from.slice(2..);
    shift::launch(
        &dev,
        32,
        &TensorMap::with_stride(&view, 3, 4, 6)?,
        &mut TensorMapMut::with_stride(&mut to, 3, 4, 6)?,
    )?;
    assert_eq!(to.to_vec()?, [10, 11, 0, 0, 99, 99, 16, 17, 0, 0, 99, 99, 0, 0, 0, 0, 99, 99]);
    Ok(())
}

#[test]
fn a_matrix_that_the_hardware_cannot_map_is_refused() -> Result<()> {
    let data = kernel_tests::device().zeros::<f32>(64)?;
    let refusal = |start: usize, [rows, columns, stride]: [usize; 3]| {
        TensorMap::<f32, 8>::with_stride(&data.slice(start..), rows, columns, stride).unwrap_err().to_string()
    };
    for (start, shape, words) in [
        (0, [0, 4, 4], "is 0"),
        (0, [usize::MAX, 4, 4], "2^31 or more"),
        (0, [2, 8, 4], "less than a row"),
        (0, [2, 6, 8], "multiple of 4 elements"),
        (0, [2, 4, 6], "multiple of 4 elements"),
        (0, [9, 4, 8], "takes 68 elements, but the data has 64"),
        (1, [2, 4, 4], "not aligned to 16 bytes"),
    ] {
        assert!(refusal(start, shape).contains(words), "{}", refusal(start, shape));
    }
    assert!(TensorMap::<f32, 264>::new(&data, 2, 4).unwrap_err().to_string().contains("264 rows"));
    Ok(())
}

#[test]
fn a_panic_ends_those_who_wait_at_a_barrier() -> Result<()> {
    #[kernel(block = 64)]
    fn deserted(index: usize, out: &mut [u32]) {
        let ready = shared::<Barrier>();
        // SAFETY: it is initialised before the others use it, and gets at most one arrival.
        unsafe {
            if thread_idx().x == 0 {
                ready.init(1);
            }
            sync_threads();
            if thread_idx().x == 0 {
                out[index] = 7;
                ready.arrive();
            } else if thread_idx().x == 63 {
                ready.wait(0);
                out[1] = out[0] + 1;
            }
        }
    }
    assert_eq!(deserted::kernel().variants()[0].target(), "sm_90");
    let Some(dev) = hopper(deserted::kernel()) else { return Ok(()) };
    let mut out = dev.zeros(2)?;
    deserted::launch(&dev, 64, 2, &mut out)?;
    assert!(kernel_tests::fault(&dev).contains("index out of bounds"));
    deserted::launch(&dev, 64, 0, &mut out)?;
    assert_eq!(out.to_vec()?, [7, 8]);
    Ok(())
}

#[test]
fn a_warpgroup_waits_for_its_own_threads_unless_one_panics() -> Result<()> {
    #[device]
    #[inline(never)]
    fn meet() {
        // SAFETY: whole warpgroups call it.
        unsafe { warpgroup::sync() }
    }
    /// Warpgroup `g` turns its values round `g + 1` times.
    #[kernel(block = 256)]
    fn rotate(x: &[u32], out: &mut [u32]) {
        let (tile, t) = (shared::<[u32; 256]>(), thread_idx().x);
        let mut value = x[t];
        for _ in 0..=t / 128 {
            tile[t] = value;
            meet();
            value = tile[t / 128 * 128 + (t + 40) % 128];
            // SAFETY: the whole warpgroup is here.
            unsafe { warpgroup::sync() };
        }
        out[t] = value;
    }
    for dev in kernel_tests::devices() {
        let (x, mut out) = (dev.upload(&Vec::from_iter(0..256))?, dev.zeros(256)?);
        rotate::launch(&dev, 256, &x.slice(..224), &mut out)?;
        assert!(kernel_tests::fault(&dev).contains("the len is 224"));
        rotate::launch(&dev, 256, &x, &mut out)?;
        let want = (0..256).map(|t| t / 128 * 128 + (t + 40 * (t / 128 + 1)) % 128);
        assert_eq!(out.to_vec()?, Vec::from_iter(want));
    }
    Ok(())
}
