//! Sorts, the largest keys, and searches.

use crate::*;
use std::cmp::Reverse;

#[test]
fn floats_sort_in_total_order() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let mut x = random(len, rng, float);
        let (mut x_dev, mut y) = (dev.upload(&x)?, dev.uninit(len)?);
        algorithms::sort!(f32; dev, &x_dev, &mut y)?;
        assert_eq!(bits(&x_dev.to_vec()?), bits(&x));
        algorithms::sort!(f32; dev, &mut x_dev)?;
        x.sort_by(f32::total_cmp);
        assert!(bits(&x_dev.to_vec()?) == bits(&x) && bits(&y.to_vec()?) == bits(&x));
        Ok(())
    })
}

#[test]
fn pairs_sort_stably() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let keys = random(len, rng, |rng| rng.i8(..) >> rng.u32(..8));
        let mut pairs: Vec<(i8, [u32; 3])> =
            keys.iter().zip(0..).map(|(&key, at)| (key, [at, !at, 7])).collect();
        let values: Vec<_> = pairs.iter().map(|pair| pair.1).collect();
        let (mut keys, mut values) = (dev.upload(&keys)?, dev.upload(&values)?);
        algorithms::sort_pairs!(i8, [u32; 3]; dev, &mut keys, &mut values)?;
        pairs.sort_by_key(|pair| pair.0);
        assert!((keys.to_vec()?, values.to_vec()?) == pairs.into_iter().unzip());
        Ok(())
    })
}

#[test]
fn a_key_can_be_computed_and_have_parts() -> Result<()> {
    fn key(x: Affine, mask: u16) -> (bool, Reverse<u16>, i16) {
        (x.shift > 999, Reverse(x.scale & mask), -(x.shift as i16 >> 13))
    }
    for_lengths(|dev, len, rng| {
        let (mut x, mask) = (random(len, rng, |rng| Affine::of(rng.u32(..))), rng.u16(..));
        let mut x_dev = dev.upload(&x)?;
        algorithms::sort_by_key!(Affine => (bool, Reverse<u16>, i16); dev, &mut x_dev, |x| key(x, mask); mask: u16)?;
        x.sort_by_key(|&x| key(x, mask));
        assert!(x_dev.to_vec()? == x);
        Ok(())
    })
}

#[test]
fn a_rank_has_the_order_of_its_key() {
    fn check<K: algorithms::Key>(rising: &[K]) {
        assert!(rising.is_sorted_by(|a, b| a.rank() < b.rank()));
        assert!(rising.iter().all(|key| key.rank().leading_zeros() as usize >= 128 - 8 * K::BYTES));
    }
    check(&[i128::MIN, -1, 0, i128::MAX]);
    check(&[i64::MIN, -1, 0, i64::MAX].map(|key| (key, Reverse(3u64))));
    check(&[-f64::NAN, f64::MIN, -0.0, 0.0, 1e-310, f64::INFINITY, f64::NAN]);
    check(&[-1.0, -0.0, 0.0, 2.0].map(bf16::from_f32));
    check(&[2.0, 0.0, -0.0, -1.0].map(f16::from_f32).map(Reverse));
    check(&['a', char::MAX]);
}

#[test]
fn top_k_takes_the_earlier_of_equal_keys() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let (x, k) = (random(len, rng, float), [len, rng.usize(..=len), len.min(3)][rng.usize(..3)]);
        let (mut values, mut indices) = (dev.uninit(k)?, dev.uninit(k)?);
        algorithms::top_k!(f32; dev, &dev.upload(&x)?, &mut values, &mut indices)?;
        let mut wanted = Vec::from_iter(0..len);
        wanted.sort_by(|&a, &b| x[b].total_cmp(&x[a]));
        assert!(indices.to_vec()? == wanted[..k]);
        assert!(bits(&values.to_vec()?) == Vec::from_iter(wanted[..k].iter().map(|&at| x[at].to_bits())));
        Ok(())
    })
}

#[test]
fn bounds_are_partition_points() -> Result<()> {
    for_lengths(|dev, len, rng| {
        let [mut sorted, keys] = [len, 200].map(|len| random(len, rng, |rng| rng.i64(-50..50)));
        sorted.sort();
        let (sorted_dev, keys_dev, mut places) = (dev.upload(&sorted)?, dev.upload(&keys)?, dev.uninit(200)?);
        algorithms::lower_bound!(i64; dev, &sorted_dev, &keys_dev, &mut places)?;
        assert_eq!(
            places.to_vec()?,
            Vec::from_iter(keys.iter().map(|key| sorted.partition_point(|x| x < key)))
        );
        algorithms::upper_bound!(i64; dev, &sorted_dev, &keys_dev, &mut places)?;
        assert_eq!(
            places.to_vec()?,
            Vec::from_iter(keys.iter().map(|key| sorted.partition_point(|x| x <= key)))
        );
        Ok(())
    })
}
