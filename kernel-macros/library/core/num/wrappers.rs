//! `Wrapping` and `Saturating`.

use core::convert::identity;
use core::iter::{Product, Sum};
use core::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign, Mul,
    MulAssign, Neg, Not, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};
use lang::{Int, Signed};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wrapping<T>(pub T);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Saturating<T>(pub T);

macro_rules! binary {
    ($wrapper:ident, $name:ident $method:ident $apply:path: $left:ty, $right:ty) => {
        impl<T: Int> $name<$right> for $left {
            type Output = $wrapper<T>;

            fn $method(self, rhs: $right) -> $wrapper<T> {
                $wrapper($apply(self.0, rhs.0))
            }
        }
    };
}

macro_rules! assigning {
    ($wrapper:ident, $name:ident $method:ident $apply:path: |$rhs:ident: $right:ty| $value:expr) => {
        impl<T: Int> $name<$right> for $wrapper<T> {
            fn $method(&mut self, $rhs: $right) {
                self.0 = $apply(self.0, $value);
            }
        }
    };
}

macro_rules! total {
    ($wrapper:ident, $name:ident $method:ident $op:tt $start:ident: $($item:ty),*) => {$(
        impl<T: Int> $name<$item> for $wrapper<T> {
            fn $method<I: Iterator<Item = $item>>(iter: I) -> Self {
                iter.fold($wrapper(T::$start), |total, item| total $op item)
            }
        }
    )*};
}

macro_rules! operators {
    ($wrapper:ident: $($name:ident $method:ident $assign:ident $assign_method:ident = $apply:path;)*) => {
        $(
            binary!($wrapper, $name $method $apply: $wrapper<T>, $wrapper<T>);
            binary!($wrapper, $name $method $apply: $wrapper<T>, &$wrapper<T>);
            binary!($wrapper, $name $method $apply: &$wrapper<T>, $wrapper<T>);
            binary!($wrapper, $name $method $apply: &$wrapper<T>, &$wrapper<T>);
            assigning!($wrapper, $assign $assign_method $apply: |rhs: $wrapper<T>| rhs.0);
            assigning!($wrapper, $assign $assign_method $apply: |rhs: &$wrapper<T>| rhs.0);
            assigning!($wrapper, $assign $assign_method $apply: |rhs: T| rhs);
        )*

        impl<T: Int> Not for $wrapper<T> {
            type Output = Self;

            fn not(self) -> Self {
                $wrapper(!self.0)
            }
        }

        total!($wrapper, Sum sum + ZERO: $wrapper<T>, &$wrapper<T>);
        total!($wrapper, Product product * ONE: $wrapper<T>, &$wrapper<T>);
    };
}

operators! {
    Wrapping:
    Add add AddAssign add_assign = T::wrapping_add;
    Sub sub SubAssign sub_assign = T::wrapping_sub;
    Mul mul MulAssign mul_assign = T::wrapping_mul;
    Div div DivAssign div_assign = T::wrapping_div;
    Rem rem RemAssign rem_assign = T::wrapping_rem;
    BitAnd bitand BitAndAssign bitand_assign = BitAnd::bitand;
    BitOr bitor BitOrAssign bitor_assign = BitOr::bitor;
    BitXor bitxor BitXorAssign bitxor_assign = BitXor::bitxor;
}

operators! {
    Saturating:
    Add add AddAssign add_assign = T::saturating_add;
    Sub sub SubAssign sub_assign = T::saturating_sub;
    Mul mul MulAssign mul_assign = T::saturating_mul;
    Div div DivAssign div_assign = T::saturating_div;
    Rem rem RemAssign rem_assign = lang::rem;
    BitAnd bitand BitAndAssign bitand_assign = BitAnd::bitand;
    BitOr bitor BitOrAssign bitor_assign = BitOr::bitor;
    BitXor bitxor BitXorAssign bitxor_assign = BitXor::bitxor;
}

impl<T: Int> Neg for Wrapping<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Wrapping(-self.0)
    }
}

impl<T: Signed> Neg for Saturating<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Saturating(self.0.saturating_neg())
    }
}

macro_rules! shifts {
    ($($name:ident $method:ident $assign:ident $assign_method:ident $op:tt;)*) => {$(
        impl<T: Int> $name<usize> for Wrapping<T> {
            type Output = Self;

            fn $method(self, amount: usize) -> Self {
                Wrapping(self.0 $op amount)
            }
        }

        impl<T: Int> $assign<usize> for Wrapping<T> {
            fn $assign_method(&mut self, amount: usize) {
                self.0 = self.0 $op amount;
            }
        }
    )*};
}

shifts! {
    Shl shl ShlAssign shl_assign <<;
    Shr shr ShrAssign shr_assign >>;
}

impl<T: Int> Wrapping<T> {
    pub fn reverse_bits(self) -> Self {
        Wrapping(self.0.reverse_bits())
    }
}

/// Methods of the number inside.
macro_rules! forward {
    ($($name:ident($($arg:ident)?) -> $result:ty = $wrap:path;)*) => {$(
        pub fn $name(self $(, $arg: u32)?) -> $result {
            $wrap(self.0.$name($($arg)?))
        }
    )*};
}

impl<T: Int> Saturating<T> {
    pub const MIN: Self = Saturating(T::MIN);
    pub const MAX: Self = Saturating(T::MAX);
    pub const BITS: u32 = T::BITS;

    forward! {
        count_ones() -> u32 = identity;
        count_zeros() -> u32 = identity;
        leading_zeros() -> u32 = identity;
        trailing_zeros() -> u32 = identity;
        rotate_left(amount) -> Self = Saturating;
        rotate_right(amount) -> Self = Saturating;
        swap_bytes() -> Self = Saturating;
        reverse_bits() -> Self = Saturating;
    }

    pub fn pow(self, exponent: u32) -> Self {
        Saturating(self.0.saturating_pow(exponent))
    }
}

impl<T: Signed> Saturating<T> {
    forward! {
        signum() -> Self = Saturating;
        is_positive() -> bool = identity;
        is_negative() -> bool = identity;
    }

    pub fn abs(self) -> Self {
        Saturating(self.0.saturating_abs())
    }
}
