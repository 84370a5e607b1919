//! `Hash`, `Borrow` and `TypeId`, which containers and generic code ask for.

use crate::prelude::*;
use core::any::{Any, TypeId};
use core::borrow::{Borrow, BorrowMut};
use core::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};
use core::num::{NonZero, Wrapping};

same_as_host! {
    standard_types(u32, bool) -> [u64; 6];
    derived(u8, bool) -> [u64; 4];
    borrowed(u8, u8) -> [u8; 4];
    type_ids(bool, bool) -> [bool; 5];
}

/// It tells the widths of the calls apart, and where each starts.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0 * 7 + 1, |state, &byte| state * 31 + u64::from(byte));
    }

    fn write_isize(&mut self, value: isize) {
        self.0 = self.0 * 11 + value as u64;
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<Mixer>::default().hash_one(value)
}

fn standard_types(a: u32, b: bool) -> [u64; 6] {
    let mut mixer = Mixer(1);
    (a as i128, 'x', (), b).hash(&mut &mut mixer);
    [
        mixer.finish(),
        hash([a, 2, 3]),
        hash((&[b, true][..], if b { "one" } else { "other" })),
        hash((b.then_some(a), u8::try_from(a).map_err(|_| b))),
        hash((a..7, a.cmp(&5), core::cmp::Reverse(a))),
        hash((Wrapping(a), NonZero::new(a))),
    ]
}

fn derived(a: u8, b: bool) -> [u64; 4] {
    #[derive(Hash)]
    struct Key<T>(T, [u16; 2]);

    #[derive(Hash)]
    enum Shape {
        Empty,
        Sized { width: u8, height: u8 },
    }

    #[derive(Hash)]
    #[repr(u16)]
    enum Code {
        Low = 3,
        High = 900,
    }

    #[derive(Hash)]
    enum Only {
        One(u8),
    }

    let shape = if b { Shape::Empty } else { Shape::Sized { width: a, height: 2 } };
    [hash(Key(a, [1, 2])), hash(shape), hash(if b { Code::Low } else { Code::High }), hash(Only::One(a))]
}

fn borrowed(mut a: u8, b: u8) -> [u8; 4] {
    fn first(slice: impl Borrow<[u8]>) -> u8 {
        slice.borrow()[0]
    }

    fn doubled<T: BorrowMut<u8>>(mut value: T) -> u8 {
        *value.borrow_mut() *= 2;
        *value.borrow()
    }

    [first([a, b]), first(&[b][..]), doubled(b) + doubled(&mut a), a]
}

fn type_ids(a: bool, b: bool) -> [bool; 5] {
    fn same<A: Any, B: ?Sized + 'static>() -> bool {
        TypeId::of::<A>() == TypeId::of::<B>()
    }

    let chosen = if a { b.type_id() } else { 1_u8.type_id() };
    let is_bool = chosen == TypeId::of::<bool>();
    [same::<u64, usize>(), same::<[u8; 2], [u8; 1 + 1]>(), same::<u8, str>(), same::<&u8, &mut u8>(), is_bool]
}
