//! Buffers and views.

use crate::child::assert_has;
use crate::{add_to, device};
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Result, View, ViewMut};

#[test]
fn data_comes_back_as_it_went() -> Result<()> {
    let dev = device();
    let values: Vec<u128> = (0..100_003).map(|i| i << 70 | i).collect();
    let buffer = dev.upload(&values)?;
    assert_eq!((buffer.len(), buffer.to_vec()?), (values.len(), values));
    let mut part = [0; 2];
    buffer.slice(7..).slice(1..=2).copy_to_slice(&mut part)?;
    assert_eq!(part, [8 << 70 | 8, 9 << 70 | 9]);
    Ok(())
}

#[test]
fn zeros_are_zeros_in_used_memory() -> Result<()> {
    let dev = device();
    for len in [1, 1000, 100_000] {
        drop(dev.upload(&vec![u8::MAX; len])?);
        assert_eq!(dev.zeros::<u8>(len)?.to_vec()?, vec![0; len]);
    }
    Ok(())
}

#[test]
fn fills_and_copies_touch_only_their_view() -> Result<()> {
    let dev = device();
    for len in [0, 1, 2, 3, 8, 1001] {
        let mut buffer = dev.upload(&vec![[9u8; 3]; len + 2])?;
        let framed = |inside| [vec![[9; 3]], vec![inside; len], vec![[9; 3]]].concat();
        buffer.slice_mut(1..len + 1).fill([1, 2, 3])?;
        assert_eq!(buffer.to_vec()?, framed([1, 2, 3]));
        buffer.slice_mut(1..len + 1).fill_zero()?;
        assert_eq!(buffer.to_vec()?, framed([0; 3]));
        buffer.slice_mut(1..len + 1).copy_from_slice(&vec![[4; 3]; len])?;
        assert_eq!(buffer.to_vec()?, framed([4; 3]));
        buffer.slice_mut(1..len + 1).copy_from(&dev.upload(&vec![[5; 3]; len])?)?;
        assert_eq!(buffer.to_vec()?, framed([5; 3]));
    }
    Ok(())
}

#[test]
fn a_copy_of_another_length_is_refused() -> Result<()> {
    let dev = device();
    let mut buffer = dev.upload(&[1, 2, 3])?;
    let longer = dev.zeros(5)?;
    assert_has(buffer.copy_from_slice(&[0; 4]).unwrap_err(), &["3 elements", "of 4"]);
    assert_has(buffer.copy_to_slice(&mut [0; 2]).unwrap_err(), &["3 elements", "of 2"]);
    assert_has(buffer.copy_from(&longer).unwrap_err(), &["3 elements", "of 5"]);
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn one_launch_takes_two_halves_of_a_buffer() -> Result<()> {
    let dev = device();
    let mut buffer = dev.upload(&[1, 2, 3, 10, 20, 30, 40])?;
    let (low, mut high) = buffer.split_at_mut(3);
    add_to::launch(&dev, 3, &low, &mut high.slice_mut(..3))?;
    assert_eq!(buffer.to_vec()?, [1, 2, 3, 11, 22, 33, 40]);
    Ok(())
}

#[test]
fn ranges_are_checked_as_a_slices_are() -> Result<()> {
    let values = [1u16, 2, 3];
    let buffer = device().upload(&values)?;
    for start in [0, 1, 3, 4, usize::MAX] {
        for end in [0, 2, 3, 4, usize::MAX] {
            let read = |view: Option<View<'_, u16>>| view.map(|view| view.to_vec().unwrap());
            assert_eq!(read(buffer.get(start..end)).as_deref(), values.get(start..end));
            assert_eq!(read(buffer.get(start..=end)).as_deref(), values.get(start..=end));
        }
    }
    Ok(())
}

#[test]
#[should_panic(expected = "range 1..4 is out of bounds for a buffer or view of length 3")]
fn slicing_out_of_bounds_panics() {
    let _ = device().zeros::<u8>(3).unwrap().slice_mut(1..4);
}

#[test]
fn bytes_can_be_viewed_as_values_if_they_are_aligned() -> Result<()> {
    let dev = device();
    let bytes = dev.upload(&[9, 9, 9, 9, 1, 0, 0, 0, 0, 2, 0, 0u8])?;
    let mut sums = dev.zeros(2)?;
    add_to::launch(&dev, 2, &bytes.slice(4..).cast()?, &mut sums)?;
    assert_eq!(sums.to_vec()?, [1, 512]);
    assert_has(bytes.slice(2..10).cast::<u32>().unwrap_err(), &["misaligned", "byte 2", "multiple of 4"]);
    assert_has(bytes.slice(..7).cast::<u32>().unwrap_err(), &["7 bytes", "4-byte values"]);
    let flags = bytes.slice(3..7).cast::<[bool; 2]>()?.to_vec()?;
    assert_eq!(flags.concat().into_iter().map(u8::from).collect::<Vec<_>>(), [1, 1, 0, 0]);
    Ok(())
}

#[test]
fn empty_buffers_work() -> Result<()> {
    let dev = device();
    let (x, mut y) = (dev.upload(&[])?, dev.zeros(0)?);
    add_to::launch(&dev, 64, &x, &mut y)?;
    assert!(y.is_empty() && y.to_vec()?.is_empty());
    assert_eq!(dev.zeros::<[u32; 0]>(5)?.to_vec()?.len(), 5);
    Ok(())
}

#[test]
fn a_buffer_that_cannot_fit_is_refused_with_the_numbers() {
    let dev = device();
    let error = dev.zeros::<u64>(usize::MAX).unwrap_err();
    assert_has(&error, &["out of memory", "147573952589676412920 bytes"]);
    let Err(Error::OutOfMemory(error)) = dev.zeros::<u32>(1 << 58) else {
        panic!("an exbibyte was allocated")
    };
    assert_eq!(error.requested(), 1 << 60);
    assert_has(&error, &[&format!("has {} bytes", error.limit())]);
    assert_eq!(dev.upload(&[1]).unwrap().to_vec().unwrap(), [1]);
}

#[test]
fn a_buffer_of_another_device_is_refused() -> Result<()> {
    let dev = device();
    let other = if dev.name() == "CPU" { Device::checked() } else { Device::cpu() };
    let (x, mut y) = (dev.upload(&[1])?, other.upload(&[2])?);
    let error = add_to::launch(&dev, 1, &x, &mut y).unwrap_err();
    assert!(matches!(error, Error::Invalid(_)));
    assert_has(error, &["`add_to`", "argument 2", "another device", dev.name(), other.name()]);
    assert_has(y.copy_from(&x).unwrap_err(), &["another device"]);

    let mut y = device().upload(&[2])?;
    add_to::launch(&dev, 1, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [3], "two handles on one device share their buffers");
    Ok(())
}

#[test]
fn a_buffer_dropped_during_a_launch_outlives_it() -> Result<()> {
    #[kernel(block = 1)]
    fn slow_sum(turns: usize, x: &[u32], out: &mut [u32]) {
        let mut sum = 0;
        for _ in 0..turns {
            sum += x[sum as usize % x.len()];
        }
        out[0] = sum;
    }
    let dev = device();
    let turns = if dev.is_gpu() { 200_000 } else { 1000 };
    let mut out = dev.zeros(1)?;
    slow_sum::launch(&dev, 1, turns, &dev.upload(&[1; 4096])?, &mut out)?;
    let _likely_in_its_place = dev.upload(&[7u32; 4096])?;
    assert_eq!(out.to_vec()?, [turns as u32]);
    Ok(())
}

#[test]
fn the_host_types_cross_threads() {
    fn shareable<T: Send + Sync>() {}
    shareable::<(Device, Buffer<f32>, View<'_, f32>, ViewMut<'_, f32>, Error, kernel_runtime::Kernel)>();
    let buffer = std::thread::spawn(|| device().upload(&[1, 2]).unwrap()).join().unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [1, 2]);
}

#[test]
fn a_buffer_is_copied_split_and_cast() -> Result<()> {
    let dev = device();
    let mut all = dev.upload(&[1u16, 2, 3, 4, 5, 6, 7])?;
    let copy = all.slice(1..).to_buffer()?;
    for (value, mut chunk) in (0..).zip(all.chunks_mut(3).rev()) {
        chunk.fill(value)?;
    }
    assert_eq!((all.to_vec()?, copy.to_vec()?), (vec![2, 2, 2, 1, 1, 1, 0], vec![2, 3, 4, 5, 6, 7]));
    assert_eq!(Vec::from_iter(copy.chunks(4).map(|chunk| chunk.len())), [4, 2]);
    assert_eq!(copy.split_at(2).1.cast::<[u16; 2]>()?.to_vec()?, [[4, 5], [6, 7]]);
    all.slice_mut(2..4).cast_mut::<u32>()?.fill(0x0009_0008)?;
    assert_eq!(all.slice(2..4).to_vec()?, [8, 9]);
    assert!(all.slice(1..3).cast::<u32>().unwrap_err().to_string().contains("misaligned"));
    assert!(all.cast::<u32>().unwrap_err().to_string().contains("14 bytes"));
    assert!(all.item().is_err());
    Ok(())
}

#[test]
fn the_checked_device_reports_a_read_of_what_was_never_written() -> Result<()> {
    #[kernel]
    fn copy(from: &[u32], to: &mut [u32]) {
        grid_stride(from.len()).for_each(|i| to[i] = from[i]);
    }
    let dev = Device::checked();
    let (mut partly, mut other) = (dev.uninit(5)?, dev.zeros(5)?);
    copy::launch(&dev, 2, &dev.upload(&[1, 2])?, &mut partly)?;
    partly.slice_mut(4..).fill(5)?;
    assert_eq!((partly.slice(..2).to_vec()?, partly.slice(4..).item()?), (vec![1, 2], 5));
    assert!(partly.to_vec().unwrap_err().to_string().starts_with("read of unwritten memory: element 2"));

    // A copy reads nothing, and passes on what is unwritten.
    other.copy_from(&partly)?;
    copy::launch(&dev, 2, &other.slice(3..), &mut partly)?;
    let text = dev.synchronize().unwrap_err().to_string();
    assert!(
        text.contains("read of unwritten memory: element 0 of `from`") && text.contains("buffers.rs"),
        "{text}"
    );
    other.fill_zero()?;
    assert_eq!(other.to_vec()?, [0; 5]);
    Ok(())
}
