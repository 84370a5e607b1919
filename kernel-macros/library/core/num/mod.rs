//! The methods of numbers, and the types that wrap one.

mod float;
mod int;
mod nonzero;
mod overflow;
mod transcendental;
mod wrappers;

pub use self::nonzero::{
    NonZero, NonZeroI8, NonZeroI16, NonZeroI32, NonZeroI64, NonZeroI128, NonZeroIsize, NonZeroU8, NonZeroU16,
    NonZeroU32, NonZeroU64, NonZeroU128, NonZeroUsize,
};
pub use self::wrappers::{Saturating, Wrapping};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TryFromIntError(pub ());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}
