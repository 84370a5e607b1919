//! The loops over a warp that compute values.
//!
//! They index arrays in `while` loops, which vectorises when optimised and makes no calls when not.

use super::code::{LANES, Step};
use super::vectors::widest;
use crate::intrinsic::meaning::{Backend, Number, Operation};

/// Takes a fiber's registers, the step, and the step's constant.
///
/// # Safety
///
/// The step's registers must lie in the fiber's, with the types and widths that the function was chosen for.
pub(super) type LaneFn = unsafe fn(*mut u8, &Step, u64);

/// Gives `$code` with `$name` as the unsigned integer of `$size` bytes. It tests bits, the commonest sizes first,
/// because a `match` would become an indirect jump.
macro_rules! with_size {
    ($name:ident = $size:expr, $code:expr) => {
        with_size!(@ $name, $size, $code, u32 u64 u8 u16)
    };
    (@ $name:ident, $size:expr, $code:expr, $($ty:ident)*) => {
        $(if $size & ($ty::BITS / 8) != 0 {
            type $name = $ty;
            $code
        } else)* {
            type $name = u128;
            $code
        }
    };
}
pub(super) use with_size;

/// The address of a register.
macro_rules! at {
    ($registers:expr, $reg:expr) => {
        $registers.wrapping_add($reg.0 as usize) as *mut _
    };
}

/// Computes every lane.
pub(super) struct Wide;

impl Backend for Wide {
    type Code = LaneFn;

    fn code<O: Operation>() -> LaneFn {
        |registers, step, _| {
            let [a, b, c] = step.args;
            // SAFETY: the contract of `LaneFn`. A step's result overlaps none of its arguments.
            let (to, a, b, c): (&mut [O::Result; LANES], &[O::First; LANES], &[_; LANES], &[_; LANES]) = unsafe {
                (&mut *at!(registers, step.to), &*at!(registers, a), &*at!(registers, b), &*at!(registers, c))
            };
            widest!(to, {
                let mut lane = 0;
                while lane < LANES {
                    to[lane] = O::apply(a[lane], b[lane], c[lane]);
                    lane += 1;
                }
            })
        }
    }
}

/// Computes one value for all lanes.
pub(super) struct Uniform;

impl Backend for Uniform {
    type Code = LaneFn;

    fn code<O: Operation>() -> LaneFn {
        |registers, step, _| {
            let [a, b, c] = step.args;
            // SAFETY: the contract of `LaneFn`.
            unsafe {
                *at!(registers, step.to) =
                    O::apply(*at!(registers, a), *at!(registers, b), *at!(registers, c))
            }
        }
    }
}

/// Gives the first argument plus the second times the step's constant, `stride`. Either may be uniform.
pub(super) fn element(wide_base: bool, wide_index: bool, stride: u64) -> LaneFn {
    // Vectors have no multiplication of 64 bits.
    match (wide_base, wide_index, stride.is_power_of_two()) {
        (false, false, _) => |registers, step, stride| {
            let [base, index]: [*mut u64; 2] = [at!(registers, step.args[0]), at!(registers, step.args[1])];
            // SAFETY: the contract of `LaneFn`.
            unsafe { *at!(registers, step.to) = (*base).wrapping_add((*index).wrapping_mul(stride)) }
        },
        (true, false, _) => offset::<LANES, 1, false>,
        (false, true, false) => offset::<1, LANES, false>,
        (false, true, true) => offset::<1, LANES, true>,
        (true, true, false) => offset::<LANES, LANES, false>,
        (true, true, true) => offset::<LANES, LANES, true>,
    }
}

unsafe fn offset<const BASE: usize, const INDEX: usize, const SHIFTS: bool>(
    registers: *mut u8,
    step: &Step,
    stride: u64,
) {
    let [base, index, _] = step.args;
    // SAFETY: the contract of `LaneFn`. A step's result overlaps none of its arguments.
    let (to, base, index): (&mut [u64; LANES], &[u64; BASE], &[u64; INDEX]) =
        unsafe { (&mut *at!(registers, step.to), &*at!(registers, base), &*at!(registers, index)) };
    widest!(to, {
        let (shift, mut lane) = (stride.trailing_zeros() % 64, 0);
        while lane < LANES {
            let index = index[lane % INDEX];
            let offset = if SHIFTS { index << shift } else { index.wrapping_mul(stride) };
            to[lane] = base[lane % BASE].wrapping_add(offset);
            lane += 1;
        }
    })
}

/// Copies the first argument.
pub(super) fn copy(size: u32, wide: bool) -> LaneFn {
    unsafe fn copy<T: Copy>(registers: *mut u8, step: &Step, _: u64) {
        let from: *mut T = at!(registers, step.args[0]);
        // SAFETY: the contract of `LaneFn`.
        unsafe { *at!(registers, step.to) = *from }
    }
    with_size!(T = size, if wide { copy::<[T; LANES]> } else { copy::<T> })
}

/// Copies lane 0 of the result to its other lanes.
pub(super) fn spread(size: u32) -> LaneFn {
    unsafe fn spread<T: Number>(registers: *mut u8, step: &Step, _: u64) {
        // SAFETY: the contract of `LaneFn`.
        let lanes: &mut [T; LANES] = unsafe { &mut *at!(registers, step.to) };
        *lanes = [lanes[0]; LANES];
    }
    with_size!(T = size, spread::<T>)
}
