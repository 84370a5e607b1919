//! Maps, reductions, scans and histograms.

use crate::*;

#[test]
fn map_and_zip() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let (x, table) = (random(len, rng, |rng| rng.u8(..3)), [Some(2.0), None, Some(-1.0)]);
        let (x_dev, mut y, mut z, lookup) =
            (dev.upload(&x)?, dev.uninit(len)?, dev.uninit(len)?, dev.upload(&table)?);
        let or = 0.5;
        algorithms::map!(u8 => f32; dev, &x_dev, &mut y, |x| table[usize::from(x)].unwrap_or(or);
            table: &[Option<f32>] = &lookup, or: f32)?;
        algorithms::map!(f32; dev, &mut y, |y| 2.0 * y)?;
        algorithms::zip!(u8, f32 => f64; dev, &x_dev, &y, &mut z, |x, y| f64::from(x) - f64::from(y))?;
        let wanted = x.iter().map(|&x| f64::from(x) - f64::from(2.0 * table[usize::from(x)].unwrap_or(or)));
        assert_eq!(z.to_vec()?, Vec::from_iter(wanted));
        Ok(())
    })
}

#[test]
fn a_reduction_keeps_the_order_of_its_values() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let (x, first) = (random(len + 1, rng, |rng| rng.u32(..)), Affine::of(rng.u32(..)));
        let x_dev = dev.upload(&x)?;
        for part in [0..len, 1..len + 1] {
            let ours = algorithms::reduce!(u32 => Affine; dev, &x_dev.slice(part.clone()), first, Affine::of, Affine::then)?;
            assert_eq!(ours.item()?, x[part].iter().copied().map(Affine::of).fold(first, Affine::then));
        }
        Ok(())
    })
}

#[test]
fn nothing_beyond_the_end_is_combined() -> Result<()> {
    fn add(a: u32, b: u32) -> u32 {
        a.checked_add(b).unwrap()
    }
    for_lengths(|dev, len, _| {
        let mut x = vec![0; len];
        x.last_mut().into_iter().for_each(|last| *last = u32::MAX);
        let (x_dev, mut y) = (dev.upload(&x)?, dev.uninit(len)?);
        assert_eq!(algorithms::reduce!(u32; dev, &x_dev, 0, add)?.item()?, x.iter().sum::<u32>());
        algorithms::inclusive_scan!(u32; dev, &x_dev, &mut y, add)?;
        assert_eq!(y.to_vec()?, x);
        Ok(())
    })
}

#[test]
fn a_float_sum_has_the_same_bits_each_time_and_everywhere() -> Result<()> {
    let sum = |dev: &Device, x: &[f32]| algorithms::sum!(f32; dev, &dev.upload(x)?)?.item();
    for_lengths(|dev, len, rng| {
        let x = random(len, rng, |rng| rng.f32() - 0.5);
        let (ours, exact) = (sum(dev, &x)?, x.iter().copied().map(f64::from).sum::<f64>());
        assert!((f64::from(ours) - exact).abs() <= 1e-6 * (len as f64).sqrt(), "{ours} is not {exact}");
        assert_eq!(bits(&[sum(dev, &x)?, sum(&Device::cpu(), &x)?]), [ours.to_bits(); 2]);
        Ok(())
    })
}

#[test]
fn extremes_are_the_first_in_total_order() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let x = random(len, rng, float);
        let (x_dev, pairs) = (dev.upload(&x)?, x.iter().copied().enumerate());
        let wanted = |best: Option<(usize, f32)>| Vec::from_iter(best.map(|(at, x)| (at, x.to_bits())));
        let ours = |best: Vec<(usize, f32)>| wanted(best.first().copied());
        let least = wanted(pairs.clone().min_by(|a, b| a.1.total_cmp(&b.1)));
        let most = wanted(pairs.rev().max_by(|a, b| a.1.total_cmp(&b.1)));
        assert_eq!(ours(algorithms::argmin!(f32; dev, &x_dev)?.to_vec()?), least);
        assert_eq!(ours(algorithms::argmax!(f32; dev, &x_dev)?.to_vec()?), most);
        assert_eq!(
            bits(&algorithms::min!(f32; dev, &x_dev)?.to_vec()?),
            Vec::from_iter(least.iter().map(|it| it.1))
        );
        assert_eq!(
            bits(&algorithms::max!(f32; dev, &x_dev)?.to_vec()?),
            Vec::from_iter(most.iter().map(|it| it.1))
        );
        Ok(())
    })
}

#[test]
fn scans_keep_the_order_of_their_values() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let (x, first, skip) =
            (random(len + 1, rng, |rng| rng.u32(..)), Affine::of(rng.u32(..)), rng.usize(..2));
        let (x_dev, mut y) = (dev.upload(&x)?, dev.upload(&vec![first; len + 1])?);
        let (part, mut out) = (x_dev.slice(skip..skip + len), y.slice_mut(skip..skip + len));
        let scan = |first: Affine| {
            let step = |so_far: &mut Affine, x: &u32| {
                *so_far = so_far.then(Affine::of(*x));
                Some(*so_far)
            };
            Vec::from_iter([first].into_iter().chain(x[skip..skip + len].iter().scan(first, step)))
        };
        algorithms::inclusive_scan!(u32 => Affine; dev, &part, &mut out, Affine::of, Affine::then)?;
        assert_eq!(out.to_vec()?, scan(Affine::of(0))[1..]);
        algorithms::exclusive_scan!(u32 => Affine; dev, &part, &mut out, first, Affine::of, Affine::then)?;
        assert_eq!(out.to_vec()?, scan(first)[..len]);
        assert_eq!(y.get(if skip == 0 { len..len + 1 } else { 0..1 }).unwrap().item()?, first);
        Ok(())
    })
}

#[test]
fn a_segmented_scan_starts_anew_at_each_head() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let every = [3, 700, 30_000][rng.usize(..3)];
        let (heads, x) =
            (random(len, rng, |rng| rng.usize(..every) == 0), random(len, rng, |rng| rng.u16(..)));
        let (heads_dev, x_dev, mut y) = (dev.upload(&heads)?, dev.upload(&x)?, dev.uninit(len)?);
        let step = |sum: &mut u16, (&head, &x): (&bool, &u16)| {
            *sum = if head { x } else { *sum + x };
            Some(*sum)
        };
        let inclusive: Vec<u16> = heads.iter().zip(&x).scan(0, step).collect();
        algorithms::segmented_scan!(u16; dev, &heads_dev, &x_dev, &mut y, |a, b| a + b)?;
        assert_eq!(y.to_vec()?, inclusive);
        algorithms::segmented_scan!(u16; dev, &heads_dev, &x_dev, &mut y, 7, |a, b| a + b)?;
        assert_eq!(y.to_vec()?, Vec::from_iter(inclusive.iter().zip(&x).map(|(sum, x)| 7 + sum - x)));
        Ok(())
    })
}

#[test]
fn a_histogram_has_any_number_of_bins() -> Result<()> {
    let count = |dev: &Device, x: &Buffer<i32>, bins: &mut Buffer<u64>| algorithms::histogram!(i32 => u64; dev, x, bins, |x| usize::try_from(x).ok());
    for_lengths(|dev, len, rng| {
        for size in [1, 256, 257, 8192, 8193] {
            let x = random(len, rng, |rng| rng.i32(-size / 4..size));
            let (mut bins, mut wanted) = (dev.uninit(size as usize)?, vec![0; size as usize]);
            x.iter().filter(|&&x| x >= 0).for_each(|&x| wanted[x as usize] += 1);
            count(dev, &dev.upload(&x)?, &mut bins)?;
            assert_eq!(bins.to_vec()?, wanted);
        }
        Ok(())
    })?;
    let dev = kernel_tests::device();
    for (size, beyond) in [(0, 0), (10, 10), (10, 999), (300, 9000), (9000, 9000)] {
        count(&dev, &dev.upload(&[beyond])?, &mut dev.zeros(size)?)?;
        assert!(message(dev.synchronize()).contains(&format!("the len is {size} but the index is {beyond}")));
    }
    Ok(())
}
