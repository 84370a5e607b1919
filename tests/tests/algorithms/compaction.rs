//! Selecting, partitioning and runs.

use crate::*;

#[test]
fn select_and_partition_keep_the_order() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let (x, limit) =
            (random(len, rng, |rng| rng.u32(..)), [0, 1 << 20, 1 << 31, u32::MAX][rng.usize(..4)]);
        let mut y = dev.uninit(len)?;
        let count =
            algorithms::select!(u32; dev, &dev.upload(&x)?, &mut y, |x| x < limit; limit: u32)?.item()?;
        assert_eq!(y.slice(..count).to_vec()?, Vec::from_iter(x.iter().copied().filter(|&x| x < limit)));

        let x: Vec<Affine> = x.into_iter().map(Affine::of).collect();
        let (odd, even): (Vec<Affine>, Vec<Affine>) = x.iter().partition(|x| x.shift % 2 == 1);
        let (mut kept, mut others) = (dev.upload(&x[..odd.len()])?, dev.upload(&x[..even.len()])?);
        let count = algorithms::partition!(Affine; dev, &dev.upload(&x)?, &mut kept, &mut others, |x| x.shift % 2 == 1)?;
        assert_eq!((count.item()?, kept.to_vec()?, others.to_vec()?), (odd.len(), odd, even));
        Ok(())
    })
}

#[test]
fn runs_are_those_of_chunk_by() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let (every, mut value) = ([2, 50, 20_000][rng.usize(..3)], 0u8);
        let x = random(len, rng, |rng| {
            value += u8::from(rng.usize(..every) == 0);
            value
        });
        let (x_dev, mut y, mut lengths) = (dev.upload(&x)?, dev.uninit(len)?, dev.uninit(len)?);
        let count = algorithms::unique!(u8; dev, &x_dev, &mut y, |a, b| a / 2 == b / 2)?.item()?;
        assert_eq!(
            y.slice(..count).to_vec()?,
            Vec::from_iter(x.chunk_by(|a, b| a / 2 == b / 2).map(|run| run[0]))
        );
        let count = algorithms::run_lengths!(u8; dev, &x_dev, &mut y, &mut lengths)?.item()?;
        let wanted = x.chunk_by(u8::eq).map(|run| (run[0], run.len())).unzip();
        assert_eq!((y.slice(..count).to_vec()?, lengths.slice(..count).to_vec()?), wanted);
        Ok(())
    })
}
