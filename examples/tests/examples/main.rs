//! The examples' kernels against plain Rust, on whichever device `KERNEL_DEVICE` names.

mod tiles;

use anyhow::Result;
use kernel_examples::heat::{Chip, largest_difference};
use kernel_examples::matmul::{element, matmul, naive_matmul};
use kernel_examples::random;
use kernel_examples::saxpy::saxpy;
use kernel_examples::tracer::{check_on_host, front_view, render};
use kernel_runtime::prelude::*;

#[test]
fn saxpy_rounds_as_the_host_does() -> Result<()> {
    let dev = Device::best()?;
    for n in [0, 1, 255, 256, 257, 5000] {
        let (x, y) = (random(n, 1), random(n, 2));
        let mut result = dev.upload(&y)?;
        saxpy::launch(&dev, n, 0.3, &dev.upload(&x)?, &mut result)?;
        let want: Vec<f32> = x.iter().zip(y).map(|(x, y)| y + 0.3 * x).collect();
        assert_eq!(result.to_vec()?, want);
    }
    Ok(())
}

#[test]
fn both_matmuls_handle_whole_and_partial_tiles() -> Result<()> {
    let dev = Device::best()?;
    for n in [1, 15, 16, 17, 37] {
        let (a, b) = (random(n * n, 1), random(n * n, 2));
        for launch in [matmul::launch, naive_matmul::launch] {
            let mut c = dev.upload(&vec![f32::NAN; n * n])?;
            launch(&dev, [n, n], n, &dev.upload(&a)?, &dev.upload(&b)?, &mut c)?;
            for (i, got) in c.to_vec()?.into_iter().enumerate() {
                let want = element(n, &a, &b, i);
                assert!((f64::from(got) - want).abs() <= 1e-5 * want, "n = {n}: c[{i}] is {got}, not {want}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_heat_step_follows_the_formula() -> Result<()> {
    let chip = Chip { size: 2, temperature: vec![80.0, 90.0, 100.0, 80.0], power: vec![3.0, 0.0, 0.0, 0.0] };
    // The first is 80 + 0.34133333 * (3 + 0.1 * 20 + 0.1 * 10), and the others likewise.
    let want = [82.048, 89.316_666, 98.633_33, 81.024];
    largest_difference(&chip.simulate(&Device::best()?, 1)?, &want, 2e-5)?;
    Ok(())
}

/// The corner of Rodinia's 512 by 512 chip. After two steps, its first three rows and columns depend on no more.
#[test]
fn two_heat_steps_give_rodinias_temperatures() -> Result<()> {
    let above_323 = [
        [0.861076, 0.861824, 0.863247, 0.865271, 0.867832],
        [0.860924, 0.861673, 0.863097, 0.865123, 0.867685],
        [0.860644, 0.861394, 0.862819, 0.864847, 0.867412],
        [0.860256, 0.861007, 0.862434, 0.864466, 0.867035],
        [0.859779, 0.860531, 0.861961, 0.863996, 0.86657],
    ];
    let want = [323.829, 323.829, 323.831, 323.828, 323.829, 323.831, 323.828, 323.829, 323.83];
    let temperature = above_323.as_flattened().iter().map(|excess| 323.0 + excess).collect();
    let (chip, dev) = (Chip { size: 5, temperature, power: vec![3.2e-5; 25] }, Device::best()?);
    for steps in 1..=3 {
        let all = chip.simulate(&dev, steps)?;
        let corner: Vec<f32> = all.chunks(5).take(3).flat_map(|row| &row[..3]).copied().collect();
        assert_eq!(
            largest_difference(&corner, &want, 1.1e-3).is_ok(),
            steps == 2,
            "{steps} steps: {corner:?}"
        );
    }
    Ok(())
}

#[test]
fn heat_agrees_with_the_host() -> Result<()> {
    let dev = Device::best()?;
    for (size, steps) in [(1, 1), (8, 0), (33, 2), (50, 3)] {
        let chip = Chip { size, temperature: random(size * size, 1), power: random(size * size, 2) };
        assert_eq!(chip.simulate(&dev, steps)?, chip.simulate_on_host(steps));
    }
    Ok(())
}

#[test]
fn a_comparison_of_temperatures_can_fail() {
    assert_eq!(largest_difference(&[1.0, 2.5], &[1.25, 2.0], 0.5).unwrap(), 0.5);
    let error = largest_difference(&[1.0, 2.5], &[1.25, 2.0], 0.4).unwrap_err();
    assert_eq!(error.to_string(), "cell 1 is 2.5, not within 0.4 of 2");
    assert!(largest_difference(&[f32::NAN], &[1.0], 0.5).is_err());
    assert!(largest_difference(&[], &[1.0], 0.5).is_err());
}

#[test]
fn the_device_and_the_host_trace_the_same_bits() -> Result<()> {
    let camera = front_view(36, 20);
    let mut image = render(&Device::best()?, camera, 2)?;
    check_on_host(&image, camera, 2)?;
    assert!(image.iter().any(|colour| colour[0] == 4.0), "the lamp is in view");

    image[40][1] = image[40][1].next_up();
    let error = check_on_host(&image, camera, 2).unwrap_err().to_string();
    assert!(error.starts_with("pixel (4, 1)"), "{error}");
    Ok(())
}

#[test]
fn the_bf16_gemm_is_exact_on_small_integers_of_any_shape() -> Result<()> {
    use kernel_examples::gemm::{element, gemm, grid};
    use tensor::{TensorMap, TensorMapMut};
    let dev = Device::best()?;
    // On a GPU also: more tiles than blocks, a last band of few rows, and more steps than stages.
    let large = [[2309, 2120, 328], [256, 256, 64], [1, 4104, 1032]].into_iter().filter(|_| dev.is_gpu());
    let shapes = [[1, 8, 8], [67, 40, 72], [193, 136, 8], [9, 16, 328]].into_iter().chain(large);
    // The portable variant also runs in the little shared memory that some GPUs have.
    let is_hopper = gemm::kernel().variant_for(&dev)?.is_some_and(|variant| variant.target() == "sm_90a");
    let grids = [Some(grid(&dev)?), (!is_hopper).then_some(grid(&dev)?.shared_bytes(99 << 10))];
    for ([m, n, k], grid) in
        shapes.flat_map(|shape| grids.into_iter().flatten().map(move |grid| (shape, grid)))
    {
        let matrix =
            |len, seed| random(len, seed).into_iter().map(|x| bf16::from_f32((x * 9.0).floor() - 4.0));
        let (a, b): (Vec<_>, Vec<_>) = (matrix(m * k, 1).collect(), matrix(n * k, 2).collect());
        let (a_dev, b_dev, mut c) =
            (dev.upload(&a)?, dev.upload(&b)?, dev.upload(&vec![bf16::MAX; m * (n + 8)])?);
        let (a_map, b_map) = (TensorMap::new(&a_dev, m, k)?, TensorMap::new(&b_dev, n, k)?);
        gemm::launch(&dev, grid, &a_map, &b_map, &mut TensorMapMut::with_stride(&mut c, m, n, n + 8)?)?;
        for (i, got) in c.to_vec()?.into_iter().enumerate().step_by(1 + m * n * k / 50_000_000) {
            let at = (i / (n + 8), i % (n + 8));
            let want = if at.1 < n { bf16::from_f64(element(k, &a, &b, at)) } else { bf16::MAX };
            assert_eq!(got, want, "{m} by {n} by {k}, at {at:?}");
        }
    }

    let (square, mut c) = (dev.zeros(64)?, dev.zeros(64)?);
    let square = TensorMap::new(&square, 8, 8)?;
    gemm::launch(&dev, grid(&dev)?, &square, &square, &mut TensorMapMut::new(&mut c, 4, 16)?)?;
    assert!(dev.synchronize().unwrap_err().to_string().contains("`c` m by n"));
    Ok(())
}
