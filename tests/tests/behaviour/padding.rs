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
