//! Unions, packed structs, and what a program can ask about a layout.
#![allow(clippy::undocumented_unsafe_blocks, reason = "every field that is read is made of numbers")]

use crate::prelude::*;
use both::*;

same_as_host! {
    unions(u32, usize) -> [u32; 6];
    packed_structs(u32, usize) -> [u32; 8];
    sizes_and_offsets(u8, bool) -> [usize; 16];
}

#[device]
mod both {
    use core::mem::{ManuallyDrop, offset_of, transmute};

    #[derive(Clone, Copy)]
    #[repr(C)]
    union Word {
        whole: u32,
        float: f32,
        bytes: [u8; 4],
        halves: Halves,
    }

    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Halves(u16, u16);

    union Maybe<T> {
        nothing: (),
        value: ManuallyDrop<T>,
    }

    pub fn unions(n: u32, i: usize) -> [u32; 6] {
        const ONE: Word = Word { float: 1.0 };
        let mut word = Word { whole: n };
        let mut change = || unsafe {
            word.bytes[i % 4] ^= 0x5a;
            word.whole
        };
        let changed = change();
        let mut maybe = Maybe::<Option<&u32>> { nothing: () };
        maybe.value = ManuallyDrop::new(Some(&n));
        unsafe {
            let kind = match word {
                Word { bytes: [0x5a, ..] } => 0,
                Word { halves: Halves(low, _) } => low as u32,
            };
            let held = *maybe.value.unwrap();
            [changed, word.halves.1 as u32, word.float.to_bits(), ONE.bytes[i % 4] as u32, kind, held]
        }
    }

    #[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
    #[repr(C, packed)]
    pub struct Record {
        pub tag: u8,
        pub value: u32,
        pub list: [u16; 3],
        pub wide: f64,
    }

    #[derive(Clone, Copy)]
    enum Step {
        Stay,
        Back,
        On(u32),
    }

    #[repr(C, packed(2))]
    struct Loose(u8, Step, (u8, u64));

    pub fn packed_structs(n: u32, i: usize) -> [u32; 8] {
        let mut records = [Record { tag: 1, value: n, list: [2, 3, 4], wide: 0.5 }; 3];
        records[i % 3].value ^= 7;
        records[1].list[i % 3] += 5;
        let mut second = records[1];
        let mut double = || second.wide *= 2.0;
        double();
        let Record { list: [_, rest @ ..], value, .. } = records[1];
        let loose = Loose(1, [Step::Stay, Step::Back, Step::On(n)][i % 3], (2, n.into()));
        let step = match loose.1 {
            Step::Stay => 0,
            Step::Back => 1,
            Step::On(by) => by,
        };
        let raw = unsafe { (&raw const records[2].value).read_unaligned() };
        let order = (records[0] == records[2]) as u32 + 2 * (records[0] < records[1]) as u32;
        let bytes: [u8; 19] = unsafe { transmute(second) };
        [value, rest[1] as u32, second.wide as u32, step, loose.2.1 as u32, raw, order, bytes[i % 19] as u32]
    }

    #[repr(C)]
    struct Nested<T> {
        first: u8,
        inner: T,
    }

    fn inner_offset<T>() -> usize {
        offset_of!(Nested<T>, inner)
    }

    enum Axis {
        X,
        Y,
    }

    enum Signed {
        Twice = Signed::Once as isize * 2,
        Once = -100,
        Next,
    }

    #[repr(C)]
    enum AsInC {
        Only,
    }

    pub fn sizes_and_offsets(n: u8, first: bool) -> [usize; 16] {
        const VALUE: usize = offset_of!(Record, value);
        let axis = if first { Axis::X } else { Axis::Y };
        let signed = [Signed::Twice, Signed::Once, Signed::Next].into_iter().nth(n as usize % 3).unwrap();
        [
            size_of::<Word>(),
            align_of::<Word>(),
            size_of::<Record>(),
            align_of::<Record>(),
            VALUE,
            offset_of!(Word, float),
            core::mem::offset_of!(Nested<Nested<u64>>, inner.inner),
            offset_of!(Nested<Halves>, inner.1),
            inner_offset::<u16>(),
            inner_offset::<Record>(),
            size_of::<Axis>(),
            size_of::<Signed>(),
            size_of_val(&AsInC::Only),
            unsafe { transmute::<Axis, u8>(axis) as usize },
            signed as usize,
            Record::default().tag as usize,
        ]
    }
}

#[kernel]
fn bump(records: &mut [both::Record]) {
    for i in grid_stride(records.len()) {
        records[i].value += records[i].list[i % 3] as u32;
    }
}

#[test]
fn a_buffer_holds_packed_structs() -> Result<()> {
    let dev = test_device();
    let record = |value| Record { tag: 9, value, list: [1, 20, 300], wide: 0.5 };
    let mut records = dev.upload(&[record(0xffff); 3])?;
    bump::launch(&dev, 3, &mut records)?;
    assert!(records.to_vec()? == [1, 20, 300].map(|added| record(0xffff + added)));
    Ok(())
}
