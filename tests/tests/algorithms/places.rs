//! Where an algorithm can be called: on each queue, in graphs and inside other macros, and with bad arguments.

use crate::*;
use kernel_runtime::Queue;

/// Sorts `x`, and gives the sum of its different values.
fn distinct_sum(queue: &impl Queue, x: &mut Buffer<u32>, spare: &mut Buffer<u32>) -> Result<Buffer<u64>> {
    algorithms::sort!(u32; queue, x)?;
    algorithms::map!(u32; queue, spare, |_| 0)?;
    algorithms::unique!(u32; queue, x, spare)?;
    kernel_runtime::algorithms::sum!(u32 => u64; queue, spare)
}

#[test]
fn streams_and_graphs_take_them() -> Result<()> {
    let (dev, rng) = (kernel_tests::device(), &mut Rng::with_seed(2));
    let (mut x, mut spare, mut total) = (dev.zeros(9000)?, dev.zeros(9000)?, dev.zeros(1)?);
    let stream = dev.stream()?;
    let graph = dev.capture(|stream| stream.copy(&distinct_sum(stream, &mut x, &mut spare)?, &mut total))?;
    for _ in 0..3 {
        let values = random(9000, rng, |rng| rng.u32(..20_000));
        let wanted =
            std::collections::BTreeSet::from_iter(&values).into_iter().map(|&x| u64::from(x)).sum::<u64>();
        x.copy_from_slice(&values)?;
        graph.replay(&stream)?;
        assert_eq!(total.item()?, wanted);
        x.copy_from_slice(&values)?;
        assert_eq!(distinct_sum(&stream, &mut x, &mut spare)?.item()?, wanted);
    }
    if dev.is_gpu() {
        let theirs = cudarc::driver::CudaContext::new(0).unwrap().new_stream().unwrap();
        let mut keys = theirs.clone_htod(&[3u8, 1, 2]).unwrap();
        algorithms::sort!(u8; &theirs, &mut keys)?;
        assert_eq!(theirs.clone_dtoh(&keys).unwrap(), [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn one_can_stand_inside_another_macro() -> Result<()> {
    fn sum(a: i16, b: i16) -> i16 {
        a + b
    }
    macro_rules! twice {
        ($x:expr) => {
            [$x, $x]
        };
    }
    let dev = kernel_tests::device();
    let x = dev.upload(&[1, 2])?;
    assert_eq!(format!("{}", algorithms::reduce!(i16; &dev, &x, 0, sum)?.item()?), "3");
    assert_eq!(vec![algorithms::max!(i16; &dev, &x)?.item()?; 2], [2, 2]);
    assert_eq!(twice!(algorithms::min!(i16; &dev, &x)?.item()?), [1, 1]);
    Ok(())
}

#[test]
fn a_bad_call_is_an_error_and_a_panic_follows_the_data() -> Result<()> {
    let dev = kernel_tests::device();
    let (x, mut short) = (dev.upload(&[0u32; 40_000])?, dev.zeros::<u32>(3)?);
    let text = message(algorithms::map!(u32 => u32; &dev, &x, &mut short, |x| x));
    assert!(text.starts_with("`map!` needs slices of one length, and got 40000 and 3"), "{text}");
    let count = algorithms::select!(u32; &dev, &x, &mut short, |x| 1 / (x + 1) == 1)?;
    assert!(message(count.item()).contains("the output has room for 3"));

    let mut y = dev.zeros(x.len())?;
    algorithms::inclusive_scan!(u32; &dev, &x, &mut y, |a, b| a / b)?;
    let text = message(y.to_vec());
    assert!(text.contains("divide by zero") && text.contains("places.rs"), "{text}");
    while dev.synchronize().is_err() {}
    Ok(())
}

#[test]
#[ignore = "it takes 45 GB of a GPU"]
fn lengths_beyond_32_bits() -> Result<()> {
    const LEN: usize = (1 << 32) + (1 << 16);
    #[kernel]
    fn pattern(x: &mut [u8]) {
        grid_stride(x.len()).for_each(|i| x[i] = (i * 167) as u8);
    }
    let dev = kernel_tests::device();
    let (mut x, mut y, mut bins) = (dev.uninit(LEN)?, dev.uninit::<u8>(LEN)?, dev.uninit(2)?);
    pattern::launch(&dev, LEN, &mut x)?;
    assert_eq!(algorithms::sum!(u8 => u64; &dev, &x)?.item()?, (LEN / 256 * 255 * 128) as u64);
    algorithms::histogram!(u8 => u64; &dev, &x, &mut bins, |_| 1)?;
    assert_eq!(bins.to_vec()?, [0, LEN as u64]);
    assert_eq!(algorithms::select!(u8; &dev, &x, &mut y, |_| true)?.item()?, LEN);
    assert_eq!(y.slice(LEN - 300..).to_vec()?, x.slice(LEN - 300..).to_vec()?);

    let mut counts = dev.uninit(LEN)?;
    algorithms::exclusive_scan!(u8 => usize; &dev, &x, &mut counts, 0, |_| 1, |a, b| a + b)?;
    assert_eq!(counts.slice(LEN - 1..).item()?, LEN - 1);
    drop(counts);

    algorithms::sort!(u8; &dev, &x, &mut y)?;
    let (mut values, mut lengths) = (dev.uninit(256)?, dev.uninit(256)?);
    assert_eq!(algorithms::run_lengths!(u8; &dev, &y, &mut values, &mut lengths)?.item()?, 256);
    assert_eq!((values.to_vec()?, lengths.to_vec()?), (Vec::from_iter(0..=255), vec![LEN / 256; 256]));

    y.fill(0)?;
    y.slice_mut(LEN - 2..).fill(9)?;
    assert_eq!(algorithms::argmax!(u8; &dev, &y)?.item()?, (LEN - 2, 9));
    algorithms::top_k!(u8; &dev, &y, &mut values.slice_mut(..3), &mut lengths.slice_mut(..3))?;
    assert_eq!(lengths.slice(..3).to_vec()?, [LEN - 2, LEN - 1, 0]);
    Ok(())
}
