//! The atomics beyond counting: bits, float extremes, any update, and orderings.

use kernel_runtime::Result;
use kernel_runtime::prelude::*;
use kernel_tests::device as test_device;

#[test]
fn bit_operations_work_in_each_space() -> Result<()> {
    #[kernel]
    fn flip(wide: &mut [u64], out: &mut [[u32; 5]]) {
        let rank = thread_idx().x;
        atomic::and(&mut wide[0], !(1 << rank));
        atomic::or(&mut wide[1], 1 << (rank / 2 + 30));
        atomic::xor(&mut wide[2], 3 << rank);
        atomic::sub(&mut wide[3], 2);
        let words = shared::<[u32; 3]>();
        if rank == 0 {
            *words = [u32::MAX, 0, 0];
        }
        sync_threads();
        atomic::and(&mut words[0], !(1 << (rank / 2)));
        atomic::or(&mut words[1], 1 << (rank / 4));
        atomic::xor(&mut words[2], rank as u32 + 1);
        sync_threads();
        let mut own = 12;
        out[rank] = [words[0], words[1], words[2], atomic::xor(&mut own, 10), own];
    }
    let dev = test_device();
    let (mut wide, mut out) = (dev.upload(&[u64::MAX, 1, 0, 1])?, dev.zeros(40)?);
    flip::launch(&dev, Grid::new(1, 40), &mut wide, &mut out)?;
    assert_eq!(wide.to_vec()?, [u64::MAX << 40, 0xf_ffff << 30 | 1, 1 << 40 | 1, u64::MAX - 78]);
    assert_eq!(out.to_vec()?, [[u32::MAX << 20, 0x3ff, 40, 12, 6]; 40]);
    Ok(())
}

#[test]
fn float_extremes_skip_nan_and_any_update_is_whole() -> Result<()> {
    #[kernel]
    fn extremes(values: &[f32], single: &mut [f32], double: &mut [f64]) {
        for i in grid_stride(values.len()) {
            atomic::min(&mut single[0], values[i]);
            atomic::max(&mut single[1], values[i]);
            atomic::min(&mut single[2], values[i].abs() * -0.0);
            atomic::max(&mut double[0], values[i].into());
            atomic::update(&mut double[1], |old| if old.is_nan() { 1.0 } else { old + 1.0 });
        }
    }
    let values: Vec<_> = (0..500).map(|i| if i % 7 == 3 { f32::NAN } else { i as f32 - 200.0 }).collect();
    let dev = test_device();
    let (mut single, mut double) = (dev.upload(&[f32::NAN, -1e9, 0.0])?, dev.upload(&[f64::NAN; 2])?);
    extremes::launch(&dev, Grid::new(4, 64), &dev.upload(&values)?, &mut single, &mut double)?;
    let found: Vec<_> = single.to_vec()?.into_iter().map(f32::to_bits).collect();
    assert_eq!(found, [-200.0, 299.0, -0.0].map(f32::to_bits));
    assert_eq!(double.to_vec()?, [299.0, 500.0]);
    Ok(())
}

#[test]
fn the_last_block_sees_what_the_others_released() -> Result<()> {
    #[kernel]
    fn gather(parts: &mut [usize], done: &mut [usize], total: &mut [usize]) {
        use atomic::{Order, Scope};
        parts[block_idx().x] = block_idx().x + 1;
        let before = atomic::ordered(Order::AcqRel, Scope::Device, || atomic::add(&mut done[0], 1));
        if before == parts.len() - 1 {
            total[0] = parts.iter().sum();
            atomic::fence(Order::SeqCst, Scope::Block);
        }
    }
    for dev in kernel_tests::devices() {
        let mut total = dev.zeros(1)?;
        gather::launch(&dev, Grid::new(300, 1), &mut dev.zeros(300)?, &mut dev.zeros(1)?, &mut total)?;
        assert_eq!(total.to_vec()?, [300 * 301 / 2]);
    }
    let variants = gather::kernel().variants();
    let (oldest, newest) = (variants[0].ptx(), variants[variants.len() - 1].ptx());
    let (before, after) = newest.split_once("atom.global.add").unwrap();
    assert!(before.contains("fence.acq_rel.gpu") && after.contains("fence.acq_rel.gpu"), "{newest}");
    assert!(oldest.contains("membar.gl") && oldest.contains("membar.cta"), "{oldest}");
    Ok(())
}

#[test]
fn halves_and_their_pairs_are_atomic_in_each_space() -> Result<()> {
    #[kernel(T = [f16, bf16], block = 64)]
    fn single<T: Float + atomic::Atomic>(tiny: T, out: &mut [T]) {
        let (rank, tile) = (thread_idx().x, shared::<[T; 3]>());
        if rank < 3 {
            tile[rank] = T::ZERO;
        }
        sync_threads();
        atomic::add(&mut out[rank % 3], T::ONE);
        atomic::add(&mut out[3], tiny);
        atomic::sub(&mut tile[1], T::ONE);
        atomic::max(&mut tile[2], T::from_f32(if rank == 63 { f32::NAN } else { rank as f32 }));
        sync_threads();
        if rank == 0 {
            let mut own = T::ONE;
            atomic::add(&mut own, atomic::load(&tile[2]));
            out[4] = atomic::exchange(&mut tile[1], own);
            atomic::store(&mut out[5], atomic::compare_exchange(&mut tile[1], own, T::ZERO));
            out[6] = tile[0] + tile[1];
        }
    }
    #[kernel]
    fn pairs(a: &mut [f16x2], b: &mut [bf16x2]) {
        let rank = thread_idx().x as f32;
        atomic::add(&mut a[0], f16x2::new(f16::ONE, f16::NEG_ONE));
        atomic::add(&mut b[0], bf16x2::new(bf16::ONE, bf16::from_f32(2.0)));
        atomic::min(&mut b[1], bf16x2::new(bf16::from_f32(-rank), bf16::from_f32(rank + 1.0)));
    }
    let dev = test_device();
    macro_rules! check {
        ($($half:ident)*) => {$(
            let mut out = dev.zeros(7)?;
            single::<$half>::launch(&dev, 64, $half::from_bits(1), &mut out)?;
            let wanted = [22.0, 21.0, 21.0, $half::from_bits(64).to_f32(), -64.0, 63.0, 0.0];
            assert_eq!(out.to_vec()?, wanted.map($half::from_f32));
        )*};
    }
    check!(f16 bf16);
    let (mut a, mut b) = (dev.zeros(1)?, dev.zeros(2)?);
    pairs::launch(&dev, Grid::new(1, 40), &mut a, &mut b)?;
    assert_eq!(a.cast::<f16>()?.to_vec()?, [40.0, -40.0].map(f16::from_f32));
    assert_eq!(b.cast::<bf16>()?.to_vec()?, [40.0, 80.0, -39.0, 0.0].map(bf16::from_f32));
    Ok(())
}
