//! Hashers. Impls of `Hash` serve only the host.

pub trait Hash {}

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
