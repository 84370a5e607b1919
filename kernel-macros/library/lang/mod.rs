//! What the front end knows by name: the number traits, and the functions behind operators, casts and calls.

mod arithmetic;
mod numbers;

pub use self::arithmetic::{div, float_rem, float_to_wide, rem, wide_to_float};
pub use self::numbers::{Int, Number, Real, Signed, Unsigned};

/// A function of its own, so that the front end can lower it again when it finds more targets.
pub fn function_pointer<F, A, R>(pointer: F, args: A) -> R {
    intrinsics::dispatch::<F, A, R>(pointer, args)
}
