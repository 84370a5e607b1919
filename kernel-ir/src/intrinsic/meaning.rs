//! What each pure intrinsic computes: one definition for folding, compile-time evaluation and the CPU device.
//!
//! Each definition is a type that implements `Operation`. A `Backend` turns it into the code that it
//! needs, such as a function on bits or a loop over a warp.

use super::Intrinsic;
use crate::ir::Type;

/// The bits of an intrinsic's result, zero-extended like those of its arguments.
///
/// `None` unless the intrinsic is pure and defined for these arguments.
pub fn eval(intrinsic: Intrinsic, args: &[(Type, u128)], result: Type) -> Option<u128> {
    let (ty, a, b, c) = match *args {
        [(ty, a)] => (ty, a, 0, 0),
        [(ty, a), (_, b)] => (ty, a, b, 0),
        [(ty, a), (_, b), (_, c)] => (ty, a, b, c),
        _ => return None,
    };
    let function = operation::<OnBits>(intrinsic, ty, result)?;
    let defined = precondition::<OnBits>(intrinsic, ty).is_none_or(|holds| holds(a, b, c) != 0);
    (defined && args.len() == intrinsic.info().params.len()).then(|| function(a, b, c))
}

/// A Rust number that stands for a [`Type`]. Any bits are valid: `bool` is a `u8`, and `ptr` a `u64`.
pub(crate) trait Number: Copy {
    fn from_wide(bits: u128) -> Self;
    fn to_wide(self) -> u128;
}

macro_rules! numbers {
    ($($number:ty: $bits:ty, $from:expr, $to:expr;)*) => {$(
        impl Number for $number {
            #[inline(always)]
            fn from_wide(bits: u128) -> Self {
                $from(bits as $bits)
            }

            #[inline(always)]
            fn to_wide(self) -> u128 {
                $to(self) as u128
            }
        }
    )*};
    ($($unsigned:ident $signed:ident),*) => {numbers! {$(
        $unsigned: $unsigned, std::convert::identity, std::convert::identity;
        $signed: $unsigned, $unsigned::cast_signed, $signed::cast_unsigned;
    )*}};
}

numbers!(u8 i8, u16 i16, u32 i32, u64 i64, u128 i128);
numbers! {
    f32: u32, f32::from_bits, f32::to_bits;
    f64: u64, f64::from_bits, f64::to_bits;
}

/// One intrinsic at one type. It ignores the arguments that it does not have, and never panics.
pub(crate) trait Operation {
    type First: Number;
    type Rest: Number;
    type Result: Number;
    fn apply(a: Self::First, b: Self::Rest, c: Self::Rest) -> Self::Result;
}

pub(crate) trait Backend {
    type Code;
    fn code<O: Operation>() -> Self::Code;
}

pub(crate) type BitsFn = fn(u128, u128, u128) -> u128;

/// Makes functions on zero-extended bits.
pub(crate) struct OnBits;

impl Backend for OnBits {
    type Code = BitsFn;

    #[inline(always)]
    fn code<O: Operation>() -> BitsFn {
        |a, b, c| O::apply(Number::from_wide(a), Number::from_wide(b), Number::from_wide(c)).to_wide()
    }
}

/// The code of backend `B` for an operation that is written like a closure.
macro_rules! op {
    (|$a:ident: $first:ty| -> $result:ty $body:block) => {
        op!(|$a: $first, _b: $first, _c| -> $result $body)
    };
    (|$a:ident: $first:ty, $b:ident: $rest:ty| -> $result:ty $body:block) => {
        op!(|$a: $first, $b: $rest, _c| -> $result $body)
    };
    (|$a:ident: $first:ty, $b:ident: $rest:ty, $c:ident| -> $result:ty $body:block) => {{
        struct This;
        impl Operation for This {
            type First = $first;
            type Rest = $rest;
            type Result = $result;
            #[inline(always)]
            fn apply($a: $first, $b: $rest, $c: $rest) -> $result $body
        }
        Some(B::code::<This>())
    }};
}

/// Gives `$code` with `$name` as the Rust type for `$ty`, or `None` if that is outside the named set.
/// Operations that ignore the sign use `bits`, which halves their code.
macro_rules! with {
    (bits $($rest:tt)*) => {
        with!([Bool | I8 | U8: u8, I16 | U16: u16, I32 | U32: u32, I64 | U64 | Ptr: u64, I128 | U128: u128] $($rest)*)
    };
    (narrow $($rest:tt)*) => {
        with!([I8: i8, I16: i16, I32: i32, I64: i64, Bool | U8: u8, U16: u16, U32: u32, U64 | Ptr: u64] $($rest)*)
    };
    (int $($rest:tt)*) => {
        with!([I8: i8, I16: i16, I32: i32, I64: i64, I128: i128,
               Bool | U8: u8, U16: u16, U32: u32, U64 | Ptr: u64, U128: u128] $($rest)*)
    };
    (float $($rest:tt)*) => { with!([F32: f32, F64: f64] $($rest)*) };
    ([$($($variant:ident)|+: $rust:ty),*] $name:ident = $ty:expr, $code:expr) => {
        match $ty {
            $($(Type::$variant)|+ => {
                type $name = $rust;
                $code
            })*
            _ => None,
        }
    };
}

mod small;

/// The code for a pure or partial intrinsic whose first argument has type `first`. Where a partial one is
/// undefined, it gives 0.
pub(crate) fn operation<B: Backend>(intrinsic: Intrinsic, first: Type, result: Type) -> Option<B::Code> {
    match intrinsic {
        Intrinsic::Cast => cast::<B>(first, result),
        Intrinsic::Bitcast | Intrinsic::AssumeUniform | Intrinsic::SameInWarp => {
            with!(bits T = as_bits(result), op!(|a: T| -> T { a }))
        }
        Intrinsic::Select => {
            with!(bits T = as_bits(result), op!(|a: u8, b: T, c| -> T { if a != 0 { b } else { c } }))
        }
        Intrinsic::Not if matches!(first, Type::Bool) => op!(|a: u8| -> u8 { a ^ 1 }),
        Intrinsic::Saturate => op!(|a: f32| -> f32 { if a > 0.0 { a.min(1.0) } else { 0.0 } }),
        Intrinsic::Exp2Approx => op!(|a: f32| -> f32 { flushed(a, f64::exp2) }),
        Intrinsic::Log2Approx => op!(|a: f32| -> f32 { flushed(a, f64::log2) }),
        Intrinsic::SinApprox => op!(|a: f32| -> f32 { flushed(a, f64::sin) }),
        Intrinsic::CosApprox => op!(|a: f32| -> f32 { flushed(a, f64::cos) }),
        Intrinsic::TanhApprox => op!(|a: f32| -> f32 { f64::from(a).tanh() as f32 }),
        Intrinsic::SqrtApprox => op!(|a: f32| -> f32 { flushed(a, f64::sqrt) }),
        Intrinsic::RsqrtApprox => op!(|a: f32| -> f32 { flushed(a, |a| a.sqrt().recip()) }),
        Intrinsic::RecipApprox if first == Type::F32 => op!(|a: f32| -> f32 { flushed(a, f64::recip) }),
        Intrinsic::RecipApprox => op!(|a: f64| -> f64 { high_word(high_word(a).recip()) }),
        _ if first.is_float() => on_floats::<B>(intrinsic, first),
        _ => on_integers::<B>(intrinsic, first),
    }
    .or_else(|| small::operation::<B>(intrinsic, first))
}

/// For a partial intrinsic, the code that tells whether it is defined for its arguments.
pub(crate) fn precondition<B: Backend>(intrinsic: Intrinsic, first: Type) -> Option<B::Code> {
    match intrinsic {
        Intrinsic::Div | Intrinsic::Rem => {
            with!(int T = first, op!(|a: T, b: T| -> u8 { a.checked_div(b).is_some() as u8 }))
        }
        _ => None,
    }
}

/// `exact`, but with zero for a subnormal argument or result.
fn flushed(a: f32, exact: impl Fn(f64) -> f64) -> f32 {
    let flush = |a: f32| if a.is_subnormal() { a * 0.0 } else { a };
    flush(exact(flush(a).into()) as f32)
}

/// Without the low 32 bits, and with zero for a subnormal.
fn high_word(a: f64) -> f64 {
    if a.is_subnormal() { a * 0.0 } else { f64::from_bits(a.to_bits() >> 32 << 32) }
}

fn as_bits(ty: Type) -> Type {
    match ty {
        Type::F32 => Type::U32,
        Type::F64 => Type::U64,
        _ => ty,
    }
}

fn cast<B: Backend>(from: Type, to: Type) -> Option<B::Code> {
    match (from.is_float(), to.is_float()) {
        (false, false) => with!(int T = from, with!(bits U = to, op!(|a: T| -> U { a as U }))),
        (false, true) => with!(narrow T = from, with!(float U = to, op!(|a: T| -> U { a as U }))),
        (true, false) => with!(float T = from, with!(narrow U = to, op!(|a: T| -> U { a as U }))),
        (true, true) => with!(float T = from, with!(float U = to, op!(|a: T| -> U { a as U }))),
    }
}

fn on_integers<B: Backend>(intrinsic: Intrinsic, ty: Type) -> Option<B::Code> {
    use Intrinsic::*;
    match intrinsic {
        Add => with!(bits T = ty, op!(|a: T, b: T| -> T { a.wrapping_add(b) })),
        Sub => with!(bits T = ty, op!(|a: T, b: T| -> T { a.wrapping_sub(b) })),
        Mul => with!(bits T = ty, op!(|a: T, b: T| -> T { a.wrapping_mul(b) })),
        Neg => with!(bits T = ty, op!(|a: T| -> T { a.wrapping_neg() })),
        MulHigh | HighWord => with!(narrow T = ty, op!(|a: T, b: T| -> T {
            ((a as i128).wrapping_mul(b as i128) >> T::BITS) as T
        })),
        Div => with!(int T = ty, op!(|a: T, b: T| -> T { a.checked_div(b).unwrap_or(0) })),
        Rem => with!(int T = ty, op!(|a: T, b: T| -> T { a.checked_rem(b).unwrap_or(0) })),
        Min => with!(int T = ty, op!(|a: T, b: T| -> T { if a < b { a } else { b } })),
        Max => with!(int T = ty, op!(|a: T, b: T| -> T { if a > b { a } else { b } })),
        And => with!(bits T = ty, op!(|a: T, b: T| -> T { a & b })),
        Or => with!(bits T = ty, op!(|a: T, b: T| -> T { a | b })),
        Xor => with!(bits T = ty, op!(|a: T, b: T| -> T { a ^ b })),
        Not => with!(bits T = ty, op!(|a: T| -> T { !a })),
        Shl => with!(bits T = ty, op!(|a: T, b: u32| -> T { a << (b % T::BITS) })),
        Shr => with!(int T = ty, op!(|a: T, b: u32| -> T { a >> (b % T::BITS) })),
        RotateLeft => with!(bits T = ty, op!(|a: T, b: u32| -> T { a.rotate_left(b) })),
        RotateRight => with!(bits T = ty, op!(|a: T, b: u32| -> T { a.rotate_right(b) })),
        CountOnes => with!(bits T = ty, op!(|a: T| -> u32 { a.count_ones() })),
        LeadingZeros => with!(bits T = ty, op!(|a: T| -> u32 { a.leading_zeros() })),
        TrailingZeros => with!(bits T = ty, op!(|a: T| -> u32 { a.trailing_zeros() })),
        ReverseBits => with!(bits T = ty, op!(|a: T| -> T { a.reverse_bits() })),
        SwapBytes => with!(bits T = ty, op!(|a: T| -> T { a.swap_bytes() })),
        Eq => with!(bits T = ty, op!(|a: T, b: T| -> u8 { (a == b) as u8 })),
        Ne => with!(bits T = ty, op!(|a: T, b: T| -> u8 { (a != b) as u8 })),
        Lt => with!(int T = ty, op!(|a: T, b: T| -> u8 { (a < b) as u8 })),
        Le => with!(int T = ty, op!(|a: T, b: T| -> u8 { (a <= b) as u8 })),
        _ => None,
    }
}

fn on_floats<B: Backend>(intrinsic: Intrinsic, ty: Type) -> Option<B::Code> {
    use Intrinsic::*;
    with!(float T = ty, match intrinsic {
        Add => op!(|a: T, b: T| -> T { a + b }),
        Sub => op!(|a: T, b: T| -> T { a - b }),
        Mul => op!(|a: T, b: T| -> T { a * b }),
        Neg => op!(|a: T| -> T { -a }),
        // Rust's own `min` and `max` may give either zero.
        Min => op!(|a: T, b: T| -> T {
            if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b }
        }),
        Max => op!(|a: T, b: T| -> T {
            if b.is_nan() || a > b || (a == b && a.is_sign_positive()) { a } else { b }
        }),
        FloatDiv => op!(|a: T, b: T| -> T { a / b }),
        Sqrt => op!(|a: T| -> T { a.sqrt() }),
        MulAdd => op!(|a: T, b: T, c| -> T { a.mul_add(b, c) }),
        Abs => op!(|a: T| -> T { a.abs() }),
        Floor => op!(|a: T| -> T { a.floor() }),
        Ceil => op!(|a: T| -> T { a.ceil() }),
        Trunc => op!(|a: T| -> T { a.trunc() }),
        RoundTiesEven => op!(|a: T| -> T { a.round_ties_even() }),
        Eq => op!(|a: T, b: T| -> u8 { (a == b) as u8 }),
        Ne => op!(|a: T, b: T| -> u8 { (a != b) as u8 }),
        Lt => op!(|a: T, b: T| -> u8 { (a < b) as u8 }),
        Le => op!(|a: T, b: T| -> u8 { (a <= b) as u8 }),
        _ => None,
    })
}
