//! What runs on every device: `mma`, `ldmatrix`, `stmatrix`, `cp.async` and clusters.

use super::{Number, matrix, product, sums};
use kernel_runtime::prelude::*;
use kernel_runtime::tensor::{Accumulator, Chunk, Factor, MatrixA, MatrixB, Tile, cluster, copy, tf32};
use kernel_runtime::{Instance, Result};
use kernel_tests::devices;

/// `c += a * b`, with `a` and `b` at a stride of 40.
#[kernel(T = [f16, bf16, tf32, i8, u8, f8e4m3, f8e5m2], block = 32, min_sm = 80)]
fn direct<T: Factor>(a: &[T], b: &[T], c: &mut [T::Sum]) {
    tensor::mma(MatrixA::load(a, 40), MatrixB::load(b, 40), Accumulator::load(c, 8)).store(c, 8);
}

fn check_direct<T: Number>() -> Result<()>
where
    direct<T>: Instance,
{
    let ((a, a_values), (b, b_values)) = (matrix::<T>(16 * 40, 1), matrix::<T>(32 * 40, 2));
    let twice =
        product([16, 8, T::K], |row, k| 2.0 * a_values[row * 40 + k], |k, column| b_values[k * 40 + column]);
    for dev in devices() {
        let (a, b, mut c) = (dev.upload(&a)?, dev.upload(&b)?, dev.zeros(16 * 8)?);
        direct::<T>::launch(&dev, 32, &a, &b, &mut c)?;
        direct::<T>::launch(&dev, 32, &a, &b, &mut c)?;
        assert_eq!(sums(&c), twice, "{} on {dev}", std::any::type_name::<T>());
    }
    Ok(())
}

#[test]
fn each_type_multiplies() -> Result<()> {
    check_direct::<f16>()?;
    check_direct::<bf16>()?;
    check_direct::<tf32>()?;
    check_direct::<i8>()?;
    check_direct::<u8>()?;
    check_direct::<f8e4m3>()?;
    check_direct::<f8e5m2>()?;
    assert!(
        direct::<i8>::kernel().variants()[0]
            .ptx()
            .contains("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32")
    );
    Ok(())
}

#[test]
fn sums_take_arithmetic_and_narrow_stores() -> Result<()> {
    #[kernel(block = 32)]
    fn finish(x: &[f32], y: &mut [f8e4m3]) {
        let mut sums = Accumulator::load(x, 8);
        sums += -(sums * sums) / 4.0;
        let narrow = sums.zip(Accumulator::from_fn(|row, _| row as f32), f32::min).map(f8e4m3::from_f32);
        narrow.map(|x| if x < f8e4m3::from_f32(-100.0) { f8e4m3::MAX } else { x }).store(y, 8);
    }
    let x = Vec::from_iter((0..128).map(|i| i as f32 / 4.0));
    let narrow = (0..128).map(|i| f8e4m3::from_f32((x[i] - x[i] * x[i] / 4.0).min((i / 8) as f32)).to_f32());
    let want = Vec::from_iter(narrow.map(|x| if x < -96.0 { 448.0 } else { x }));
    for dev in devices() {
        let mut y = dev.zeros(128)?;
        finish::launch(&dev, 32, &dev.upload(&x)?, &mut y)?;
        assert_eq!(Vec::from_iter(y.to_vec()?.into_iter().map(f32::from)), want, "{dev}");
    }
    Ok(())
}

#[test]
fn tf32_rounds_to_nearest_with_ties_away() {
    let round = |bits: u32| tf32::from_f32(f32::from_bits(bits)).to_f32().to_bits();
    let cases = [0x3f80_0fff, 0x3f80_1000, 0xbf80_1000, 0x7f7f_ffff, 0xff80_0000];
    assert_eq!(cases.map(round), [0x3f80_0000, 0x3f80_2000, 0xbf80_2000, 0x7f80_0000, 0xff80_0000]);
    assert!([0x7f80_0001, 0xffff_ffff].iter().all(|&nan| f32::from_bits(round(nan)).is_nan()));
}

/// With `x` as 32 by 64, squares of 16: `c` gets `x[1][2] * x[0][1]` and `x[1][2] * x[0][1]ᵀ`, and `rounded` the last.
#[kernel(block = 32)]
fn through_tiles(x: &[f16], c: &mut [f32], rounded: &mut [f16]) {
    let (tile, lane) = (shared::<Tile<f16, 32>>(), warp::lane());
    for (index, chunk) in access::cast_slice::<f16, Chunk>(x).iter().enumerate().skip(lane).step_by(32) {
        copy::begin(tile.chunk_mut(index / 8, index % 8 * 8), chunk);
    }
    copy::commit();
    copy::wait::<0>();
    sync_threads();
    let a = MatrixA::from_tile(tile, 16, 32);
    let ([b0, b1], [b2, b3]) = (MatrixB::from_tile(tile, 0, 16), MatrixB::from_transposed_tile(tile, 0, 16));
    let sums = [b0, b1, b2, b3].map(|b| tensor::mma(a, b, Accumulator::splat(0.0)));
    for (index, sum) in sums.iter().enumerate() {
        sum.store(&mut c[index / 2 * 256 + index % 2 * 8..], 16);
    }
    sync_threads();
    let ([w0, w1], [w2, w3]) = (sums[2].to_words::<f16>(), sums[3].to_words::<f16>());
    tensor::stmatrix(tile.chunk_mut(lane % 16, lane / 16 * 8), [w0, w1, w2, w3]);
    sync_threads();
    for index in grid_stride(256) {
        rounded[index] = tile[(index / 16, index % 16)];
    }
}

#[test]
fn fragments_go_through_tiles() -> Result<()> {
    let (x, values) = matrix::<f16>(32 * 64, 3);
    let (a, b) =
        (|row, k| values[(16 + row) * 64 + 32 + k], |row: usize, column| values[row * 64 + 16 + column]);
    let want = [product([16; 3], a, b), product([16; 3], a, |k, column| b(column, k))];
    for dev in devices() {
        let (mut c, mut rounded) = (dev.zeros(512)?, dev.zeros(256)?);
        through_tiles::launch(&dev, 32, &dev.upload(&x)?, &mut c, &mut rounded)?;
        assert_eq!(sums(&c), want.concat(), "{dev}");
        assert_eq!(rounded.to_vec()?, want[1].iter().map(|&sum| f16::from_f64(sum)).collect::<Vec<_>>());
    }
    let targets: Vec<_> = through_tiles::kernel().variants().iter().map(|variant| variant.target()).collect();
    assert!(targets[0] == "sm_30" && targets.ends_with(&["sm_80", "sm_90"]), "{targets:?}");
    Ok(())
}

/// Lane 5 names row `odd`, and each other lane its own.
#[kernel(block = 32, min_sm = 80)]
fn few_matrices(x: &[u32], odd: usize, out: &mut [[u32; 3]]) {
    let (rows, lane) = (shared::<[Chunk; 32]>(), warp::lane());
    for word in 0..4 {
        copy::begin(&mut rows[lane].0[word], &x[4 * lane + word]);
    }
    copy::commit();
    copy::wait::<0>();
    sync_threads();
    let row = &rows[if lane == 5 { odd } else { lane }];
    let ([first, second], [turned]) = (tensor::ldmatrix(row), tensor::ldmatrix_transposed(row));
    out[lane] = [first, second, turned];
}

#[test]
fn ldmatrix_has_the_hardware_s_layout() -> Result<()> {
    // Each 16-bit element holds its own index.
    let pair = |low: u32, high: u32| low | high << 16;
    let x: Vec<u32> = (0..128).map(|word| pair(2 * word, 2 * word + 1)).collect();
    let turned = |lane: u32| pair(lane % 4 * 16 + lane / 4, lane % 4 * 16 + 8 + lane / 4);
    let want: Vec<_> = (0..32).map(|lane| [x[lane], x[32 + lane], turned(lane as u32)]).collect();
    for dev in devices() {
        let (x, mut out) = (dev.upload(&x)?, dev.zeros(32)?);
        few_matrices::launch(&dev, 32, &x, 5, &mut out)?;
        assert_eq!(out.to_vec()?, want, "{dev}");
    }
    Ok(())
}

#[test]
fn a_partial_warp_at_ldmatrix_leaves_the_device_usable() -> Result<()> {
    for dev in devices() {
        let (x, mut out) = (dev.upload(&[7; 128])?, dev.zeros(32)?);
        few_matrices::launch(&dev, 32, &x, 1 << 30, &mut out)?;
        assert!(kernel_tests::fault(&dev).contains("the len is 32 but the index is 1073741824"));
        few_matrices::launch(&dev, 32, &x, 5, &mut out)?;
        assert_eq!(out.to_vec()?[0][..2], [7, 7], "{dev}");
    }
    Ok(())
}

#[kernel(block = 32, cluster = [2, 2])]
fn neighbours(out: &mut [[usize; 3]]) {
    let (own, block) =
        (tensor::dynamic_shared::<Tile<u32, 8>>(), block_idx().y * grid_dim().x + block_idx().x);
    if thread_idx().x == 0 {
        own[(1, 5)] = block as u32;
    }
    cluster::sync();
    // SAFETY: each block runs until the next `sync`.
    let other = unsafe { *cluster::peer(&mut own[(1, 5)], cluster::size() - 1 - cluster::rank()) };
    cluster::sync();
    if thread_idx().x == 0 {
        out[block] = [cluster::size(), cluster::rank(), other as usize];
    }
}

#[test]
fn a_cluster_is_one_block_where_there_are_none() -> Result<()> {
    let bytes = tensor::dynamic_shared_bytes::<Tile<u32, 8>>();
    for dev in devices() {
        let mut out = dev.zeros(4)?;
        // One thread is rounded up to a whole cluster.
        neighbours::launch(&dev, Grid::from(1).shared_bytes(bytes), &mut out)?;
        let real = neighbours::kernel().variant_for(&dev)?.is_some_and(|variant| variant.target() == "sm_90");
        let want = [0, 1, 2, 3].map(|block| if real { [4, block, 3 - block] } else { [1, 0, block] });
        assert_eq!(out.to_vec()?, want, "{dev}");

        let error = neighbours::launch(&dev, Grid::new([2, 3], 32), &mut out).unwrap_err().to_string();
        assert!(error.contains("clusters of [2, 2, 1] blocks, but was launched with [2, 3, 1]"), "{error}");
        neighbours::launch(&dev, Grid::from(1).shared_bytes(1024), &mut out)?;
        assert!(
            kernel_tests::fault(&dev).contains("needs `Grid::shared_bytes(1920)`, but the launch has 1024")
        );
    }
    Ok(())
}

#[test]
fn a_product_without_all_lanes_is_a_fault() -> Result<()> {
    #[kernel(min_sm = 80)]
    fn ones(staying: usize, taking: usize, c: &mut [i32]) {
        if warp::lane() >= staying {
            return;
        }
        let (a, b) = (MatrixA::<u8>::from_fn(|_, _| 1), MatrixB::from_fn(|_, _| 1));
        let sums = tensor::mma(a, b, Accumulator::splat(0));
        if warp::lane() < taking {
            tensor::mma(a, b, sums).store(c, 8);
        }
    }
    for dev in devices() {
        let mut c = dev.zeros(128)?;
        for (threads, staying, taking) in [(16, 32, 32), (32, 16, 32), (32, 32, 16)] {
            ones::launch(&dev, Grid::new(1, threads), staying, taking, &mut c)?;
            assert!(kernel_tests::fault(&dev).contains("needs all 32 lanes of a warp, but has 16"));
        }
        ones::launch(&dev, Grid::new(1, 32), 32, 32, &mut c)?;
        assert_eq!(c.to_vec()?, [64; 128]);
    }
    Ok(())
}
