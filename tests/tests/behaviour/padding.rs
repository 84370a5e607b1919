//! Padding is zero wherever safe code can look at it.

use crate::prelude::*;

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
struct Padded {
    small: u8,
    large: u32,
    tail: u16,
}

/// Its array keeps it in memory.
#[device]
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Nested {
    small: u8,
    inner: [Padded; 2],
}

const PADDED: [u8; 12] = [1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0];

fn nested() -> Vec<u8> {
    [&[4, 0, 0, 0][..], &PADDED, &PADDED, &[0; 100]].concat()
}

#[kernel]
fn made_in_a_kernel(one: u8, out: &mut [[u8; 128]]) {
    let padded = Padded { small: one, large: 2, tail: 3 };
    let nested = Nested { small: 4, inner: core::array::from_fn(|_| padded) };
    out[0] = access::cast(nested);
    out[1][..12].copy_from_slice(&access::cast::<_, [u8; 12]>(padded));
    // What was there before shows through, if storing a value leaves its padding out.
    for (turn, row) in out[2..].iter_mut().enumerate() {
        let mut held = Some(padded);
        let Some(inner) = &mut held else { return };
        let bytes = access::cast_slice_mut::<_, u8>(core::slice::from_mut(inner));
        row[..12].copy_from_slice(bytes);
        bytes[turn % 12..].fill(0xaa);
        let mut copy = nested;
        let bytes = access::cast_slice_mut::<_, u8>(core::slice::from_mut(&mut copy));
        row[12..].copy_from_slice(&bytes[12..]);
        bytes[turn % 12..].fill(0xaa);
    }
}

#[test]
fn a_kernel_zeroes_the_padding_of_its_values() -> Result<()> {
    let dev = test_device();
    let mut out = dev.zeros(4)?;
    made_in_a_kernel::launch(&dev, Grid::new(1, 1), 1, &mut out)?;
    let out = out.to_vec()?;
    assert_eq!(out[0][..], nested());
    assert_eq!(out[1][..12], PADDED);
    assert_eq!(out[3][..], [&PADDED, &nested()[12..]].concat());
    Ok(())
}

#[kernel]
fn made_on_the_host(_first: u8, _nothing: [u8; 0], value: [Nested; 1], values: &[Nested], out: &mut [u8]) {
    shared_slice::<Nested>()[0] = value[0];
    out[..128].copy_from_slice(shared_slice());
    out[128..].copy_from_slice(access::cast_slice(values));
}

/// Gives `place` the value that `nested` describes, and padding that is not zero.
fn dirty(place: &mut Nested) {
    // SAFETY: any bytes are a `Nested`.
    unsafe { std::ptr::from_mut(place).write_bytes(0xaa, 1) };
    place.small = 4;
    for inner in &mut place.inner {
        (inner.small, inner.large, inner.tail) = (1, 2, 3);
    }
}

#[test]
fn the_hosts_padding_never_reaches_the_device() -> Result<()> {
    let dev = test_device();
    let mut values = dev.zeros::<Nested>(1)?.to_vec()?;
    dirty(&mut values[0]);
    let check = |buffer: &Buffer<Nested>| -> Result<()> {
        let mut out = dev.zeros(256)?;
        let grid = Grid::new(1, 1).shared_bytes(128);
        made_on_the_host::launch(&dev, grid, 0, [], [values[0]], buffer, &mut out)?;
        assert_eq!(out.to_vec()?, nested().repeat(2));
        Ok(())
    };
    let mut buffer = dev.upload(&values)?;
    check(&buffer)?;
    buffer.fill(values[0])?;
    check(&buffer)?;

    let (stream, mut pinned) = (dev.stream()?, dev.pinned::<Nested>(1)?);
    for forgets in [false, true] {
        let mut guard = pinned.write()?;
        dirty(&mut guard[0]);
        if forgets {
            std::mem::forget(guard)
        } else {
            drop(guard)
        }
        stream.copy_to_device(&pinned, &mut buffer)?;
        check(&buffer)?;
    }
    Ok(())
}
