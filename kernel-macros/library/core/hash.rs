//! Hashing. A hasher gets the same calls as on the host, since it may treat each method differently.

use core::cmp::Ordering;
use core::marker::PhantomData;

pub trait Hash {
    fn hash<H: Hasher>(&self, state: &mut H);

    fn hash_slice<H: Hasher>(data: &[Self], state: &mut H) {
        for piece in data {
            Self::hash(piece, state);
        }
    }
}

pub trait BuildHasher {
    type Hasher: Hasher;

    fn build_hasher(&self) -> Self::Hasher;

    fn hash_one<T: Hash>(&self, value: T) -> u64 {
        let mut hasher = self.build_hasher();
        T::hash(&value, &mut hasher);
        Hasher::finish(&hasher)
    }
}

pub struct BuildHasherDefault<H>(PhantomData<H>);

impl<H> BuildHasherDefault<H> {
    pub fn new() -> Self {
        BuildHasherDefault(PhantomData)
    }
}

impl<H> Default for BuildHasherDefault<H> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H> Clone for BuildHasherDefault<H> {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl<H: Default + Hasher> BuildHasher for BuildHasherDefault<H> {
    type Hasher = H;

    fn build_hasher(&self) -> H {
        H::default()
    }
}

/// A signed integer is written as the unsigned one, as in Rust.
macro_rules! integers {
    ($($write:ident $ty:ident, $write_signed:ident $signed:ident;)*) => {$(
        fn $write(&mut self, value: $ty) {
            Hasher::write(self, &value.to_ne_bytes());
        }

        fn $write_signed(&mut self, value: $signed) {
            Hasher::$write(self, value as $ty);
        }
    )*};
}

pub trait Hasher {
    fn finish(&self) -> u64;

    fn write(&mut self, bytes: &[u8]);

    integers! {
        write_u8 u8, write_i8 i8;
        write_u16 u16, write_i16 i16;
        write_u32 u32, write_i32 i32;
        write_u64 u64, write_i64 i64;
        write_u128 u128, write_i128 i128;
        write_usize usize, write_isize isize;
    }
}

macro_rules! each_integer {
    ($($write:ident $ty:ident)*) => {
        impl<H: Hasher + ?Sized> Hasher for &mut H {
            fn finish(&self) -> u64 {
                H::finish(self)
            }

            fn write(&mut self, bytes: &[u8]) {
                H::write(self, bytes);
            }

            $(fn $write(&mut self, value: $ty) {
                H::$write(self, value);
            })*
        }

        $(impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                H::$write(state, *self);
            }

            fn hash_slice<H: Hasher>(data: &[$ty], state: &mut H) {
                H::write(state, core::slice::from_raw_parts(data.as_ptr() as *const u8, size_of_val(data)));
            }
        })*
    };
}

each_integer! {
    write_u8 u8 write_u16 u16 write_u32 u32 write_u64 u64 write_u128 u128 write_usize usize
    write_i8 i8 write_i16 i16 write_i32 i32 write_i64 i64 write_i128 i128 write_isize isize
}

macro_rules! hashed {
    ($([$($generics:tt)*] $ty:ty, |$value:ident, $state:ident| $body:expr;)*) => {$(
        impl<$($generics)*> Hash for $ty {
            fn hash<H: Hasher>(&self, $state: &mut H) {
                let $value = self;
                $body;
            }
        }
    )*};
}

hashed! {
    [] (), |_unit, _state| ();
    [T: ?Sized] PhantomData<T>, |_marker, _state| ();
    [] bool, |value, state| H::write_u8(state, *value as u8);
    [] char, |value, state| H::write_u32(state, *value as u32);
    [] Ordering, |value, state| H::write_i8(state, *value as i8);
    [] str, |text, state| (H::write(state, text.as_bytes()), H::write_u8(state, 0xff));
    [T: Hash] [T], |slice, state| (H::write_usize(state, slice.len()), T::hash_slice(slice, state));
    [T: Hash, const N: usize] [T; N], |array, state| <[T] as Hash>::hash(array, state);
    [T: Hash + ?Sized] &T, |reference, state| T::hash(&**reference, state);
    [T: Hash + ?Sized] &mut T, |reference, state| T::hash(&**reference, state);
}
