//! The tile examples at sizes that fit no tile, against plain Rust in `f64`.

use anyhow::Result;
use kernel_examples::fused_gemm::{self, GROUP, gelu, gelu_gemm, int4_gemm};
use kernel_examples::tile_gemm::tile_gemm;
use kernel_examples::window_attention::window_attention;
use kernel_examples::{attention, random};
use kernel_runtime::prelude::*;
use kernel_runtime::{Stream, Tuner};
use nd::Array;

/// Numbers from -1 to 1, on the host and on a device.
struct Input<const N: usize>(Vec<bf16>, Array<bf16, N>);

impl<const N: usize> Input<N> {
    fn new(dev: &Device, shape: [usize; N], seed: u64) -> Result<Self> {
        let host = Vec::from_iter(
            random(shape.iter().product(), seed).into_iter().map(|x| bf16::from_f32(2.0 * x - 1.0)),
        );
        let array = Array::from_shape(shape, dev.upload(&host)?);
        Ok(Input(host, array))
    }

    fn at(&self, index: [usize; N]) -> f64 {
        self.0[index.iter().zip(self.1.shape()).fold(0, |flat, (at, side)| flat * side + at)].into()
    }
}

fn unwritten<const N: usize>(dev: &Device, shape: [usize; N]) -> Result<Array<bf16, N>> {
    Ok(Array::from_shape(shape, dev.upload(&vec![bf16::NAN; shape.iter().product()])?))
}

/// All elements are written, and about 500 of them are compared, the last among them.
#[track_caller]
fn assert_near<const N: usize>(out: &Array<bf16, N>, wanted: impl Fn(usize) -> f64) {
    let got = out.to_vec().unwrap();
    assert!(!got.iter().any(|x| x.is_nan()), "{:?}", out.shape());
    for i in (0..got.len()).rev().step_by((got.len() / 500) | 1) {
        let (got, want) = (got[i].to_f64(), wanted(i));
        assert!(
            (got - want).abs() <= 0.005 + want.abs() / 128.0,
            "{:?}: {i} is {got}, not {want}",
            out.shape()
        );
    }
}

fn sizes(dev: &Device, large: [usize; 3], small: [usize; 3]) -> Vec<[usize; 3]> {
    if dev.is_gpu() { vec![large, small, [1, 1, 2], [300, 700, 0], [513, 333, 778]] } else { vec![small] }
}

fn grid(dev: &Device, threads: usize) -> Grid {
    Grid::new(if dev.is_gpu() { dev.multiprocessors() / 2 * 2 } else { 2 }, threads)
}

#[test]
fn products_take_any_size_and_the_tuner_chooses_their_tiles() -> Result<()> {
    let dev = Device::best()?;
    for [m, n, k] in sizes(&dev, [4097, 1000, 3000], [130, 9, 70]) {
        let (a, b, bias) =
            (Input::new(&dev, [m, k], 1)?, Input::new(&dev, [n, k], 2)?, Input::new(&dev, [n], 3)?);
        let product = |i: usize| (0..k).map(|x| a.at([i / n, x]) * b.at([i % n, x])).sum::<f64>();
        let launch = |stream: &Stream, width: usize, c: &mut Array<bf16, 2>| match width {
            256 => tile_gemm::<bf16, 256, 64, 4>::launch(
                stream,
                grid(&dev, 256),
                a.1.view(),
                b.1.view(),
                c.view_mut(),
            ),
            _ => tile_gemm::<bf16, 128, 64, 3>::launch(
                stream,
                grid(&dev, 128),
                a.1.view(),
                b.1.view(),
                c.view_mut(),
            ),
        };
        let (mut widths, mut c) = ([128, 256], unwritten(&dev, [m, n])?);
        if dev.is_gpu() {
            let best = *Tuner::in_memory()
                .choose(&dev, "", &widths, |stream, &width| launch(stream, width, &mut c))?;
            widths = [best, 384 - best];
        }
        for width in widths {
            let mut c = unwritten(&dev, [m, n])?;
            launch(&dev.stream()?, width, &mut c)?;
            assert_near(&c, product);
        }
        gelu_gemm::launch(
            &dev,
            grid(&dev, fused_gemm::THREADS),
            a.1.view(),
            b.1.view(),
            bias.1.view(),
            c.view_mut(),
        )?;
        assert_near(&c, |i| gelu((product(i) + bias.at([i % n])) as f32).into());
    }
    Ok(())
}

#[test]
fn weights_of_4_bits() -> Result<()> {
    let dev = Device::best()?;
    for [m, n, k] in sizes(&dev, [1000, 1001, 992], [9, 20, 134]) {
        let (x, scales) = (Input::new(&dev, [m, k], 1)?, Input::new(&dev, [n, k.div_ceil(GROUP)], 2)?);
        let packed = Vec::from_iter(random(n * k / 2, 3).into_iter().map(|x| (256.0 * x) as u8));
        let (w, mut y) = (Array::from_shape([n, k / 2], dev.upload(&packed)?), unwritten(&dev, [m, n])?);
        int4_gemm::launch(
            &dev,
            grid(&dev, fused_gemm::THREADS),
            x.1.view(),
            w.view(),
            scales.1.view(),
            y.view_mut(),
        )?;
        let weight = |row: usize, at: usize| {
            let level = f64::from(packed[(row * k + at) / 2] >> (at % 2 * 4) & 15) - 8.0;
            bf16::from_f64(level * scales.at([row, at / GROUP])).to_f64()
        };
        assert_near(&y, |i| (0..k).map(|at| x.at([i / n, at]) * weight(i % n, at)).sum());
    }
    Ok(())
}

#[test]
fn attention_takes_any_length_shared_heads_and_a_window() -> Result<()> {
    let dev = Device::best()?;
    let (batches, heads, lengths) =
        if dev.is_gpu() { (2, 6, &[1, 128, 193, 700][..]) } else { (1, 2, &[9][..]) };
    let grid = grid(&dev, attention::THREADS);
    for (&len, (d, window)) in lengths
        .iter()
        .flat_map(|len| [(64, None), (128, None), (128, Some(5)), (128, Some(300))].map(|it| (len, it)))
    {
        let (shape, group) = ([batches, heads, len, d], if window.is_some() { 1 } else { 2 });
        let shared = |seed| Input::new(&dev, [batches, heads / group, len, d], seed);
        let (q, k, v, mut out) =
            (Input::new(&dev, shape, 1)?, shared(2)?, shared(3)?, unwritten(&dev, shape)?);
        let [q_view, k_view, v_view] = [&q, &k, &v].map(|input| input.1.view());
        match (d, window) {
            (64, None) => {
                attention::attention::<64>::launch(&dev, grid, q_view, k_view, v_view, out.view_mut())?
            }
            (_, None) => {
                attention::attention::<128>::launch(&dev, grid, q_view, k_view, v_view, out.view_mut())?
            }
            (_, Some(window)) => {
                let flat = [batches * heads, len, d];
                let [q, k, v] = [q_view, k_view, v_view].map(|view| view.into_shape(flat));
                window_attention::launch(&dev, grid, window, q, k, v, out.view_mut().into_shape(flat))?;
            }
        }
        assert_near(&out, |i| {
            let [batch, head, query] = [i / d / len / heads, i / d / len % heads, i / d % len];
            let score = |key| {
                (0..d)
                    .map(|x| q.at([batch, head, query, x]) * k.at([batch, head / group, key, x]))
                    .sum::<f64>()
            };
            let seen = (query + 1).saturating_sub(window.unwrap_or(len))..=query;
            let weights = seen
                .map(|key| ((score(key) / (d as f64).sqrt()).exp(), v.at([batch, head / group, key, i % d])));
            let (sum, total) = weights
                .fold((0.0, 0.0), |(sum, total), (weight, value)| (sum + weight * value, total + weight));
            sum / total
        });
    }
    Ok(())
}

#[test]
fn on_hopper_each_loads_in_a_warpgroup_of_its_own() {
    let products = [tile_gemm::<bf16, 256, 64, 4>::kernel(), gelu_gemm::kernel(), int4_gemm::kernel()];
    let attentions = [
        attention::attention::<64>::kernel(),
        attention::attention::<128>::kernel(),
        window_attention::kernel(),
    ];
    for kernel in products.into_iter().chain(attentions) {
        let ptx = kernel.variants().iter().find(|variant| variant.target() == "sm_90a").unwrap().ptx();
        let has_all =
            ["setmaxnreg", "cp.async.bulk.tensor", "wgmma.mma_async"].iter().all(|word| ptx.contains(word));
        assert!(has_all && !ptx.contains(".local"), "{}", kernel.name());
    }
}
