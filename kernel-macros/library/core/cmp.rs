//! Equality and order.

use self::Ordering::{Equal, Greater, Less};
use lang::{Int, Number};

pub trait PartialEq<Rhs: ?Sized = Self> {
    fn eq(&self, other: &Rhs) -> bool;

    fn ne(&self, other: &Rhs) -> bool {
        !<Self as PartialEq<Rhs>>::eq(self, other)
    }
}

pub trait Eq: PartialEq {}

pub trait PartialOrd<Rhs: ?Sized = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;

    fn lt(&self, other: &Rhs) -> bool {
        matches!(<Self as PartialOrd<Rhs>>::partial_cmp(self, other), Some(Less))
    }

    fn le(&self, other: &Rhs) -> bool {
        matches!(<Self as PartialOrd<Rhs>>::partial_cmp(self, other), Some(Less | Equal))
    }

    fn gt(&self, other: &Rhs) -> bool {
        matches!(<Self as PartialOrd<Rhs>>::partial_cmp(self, other), Some(Greater))
    }

    fn ge(&self, other: &Rhs) -> bool {
        matches!(<Self as PartialOrd<Rhs>>::partial_cmp(self, other), Some(Greater | Equal))
    }
}

pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;

    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }

    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "assertion failed: min <= max");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

macro_rules! ordering_tests {
    ($($name:ident $op:tt)*) => {$(
        pub fn $name(self) -> bool {
            (self as i8) $op 0
        }
    )*};
}

impl Ordering {
    ordering_tests!(is_eq == is_ne != is_lt < is_gt > is_le <= is_ge >=);

    pub fn reverse(self) -> Ordering {
        match self {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }

    pub fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }

    pub fn then_with<F: FnOnce() -> Ordering>(self, f: F) -> Ordering {
        if self.is_eq() { f() } else { self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reverse<T>(pub T);

impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&other.0, &self.0)
    }
}

impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&other.0, &self.0)
    }
}

pub fn min<T: Ord>(a: T, b: T) -> T {
    Ord::min(a, b)
}

pub fn max<T: Ord>(a: T, b: T) -> T {
    Ord::max(a, b)
}

pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_le() { a } else { b }
}

pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(a: T, b: T, compare: F) -> T {
    if compare(&a, &b).is_gt() { a } else { b }
}

pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}

/// Comparison methods that apply their operator to `$left` and `$right`.
macro_rules! operators {
    ($rhs:ty, $a:ident $b:ident => $left:expr, $right:expr; $($name:ident $op:tt)*) => {$(
        fn $name(&self, $b: &$rhs) -> bool {
            let $a = self;
            $left $op $right
        }
    )*};
}

/// For a type that is compared as the scalar that `$left` and `$right` give.
macro_rules! scalar {
    ([$($generics:tt)*] $ty:ty, $a:ident $b:ident => $left:expr, $right:expr) => {
        impl<$($generics)*> PartialEq for $ty {
            operators!(Self, $a $b => $left, $right; eq == ne !=);
        }

        impl<$($generics)*> PartialOrd for $ty {
            fn partial_cmp(&self, $b: &Self) -> Option<Ordering> {
                let $a = self;
                let (left, right) = ($left, $right);
                if left < right {
                    Some(Less)
                } else if left == right {
                    Some(Equal)
                } else if left > right {
                    Some(Greater)
                } else {
                    None
                }
            }

            operators!(Self, $a $b => $left, $right; lt < le <= gt > ge >=);
        }
    };
}

scalar!([T: Number] T, a b => *a, *b);
scalar!([] bool, a b => *a as u8, *b as u8);
scalar!([] char, a b => *a as u32, *b as u32);
scalar!([] Ordering, a b => *a as i8, *b as i8);
scalar!([] (), _a _b => 0u8, 0u8);
scalar!([T] *const T, a b => *a, *b);
scalar!([T] *mut T, a b => *a, *b);

macro_rules! total {
    ([$($generics:tt)*] $ty:ty { $($more:tt)* }) => {
        impl<$($generics)*> Eq for $ty {}

        impl<$($generics)*> Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                if *self < *other {
                    Less
                } else if *self == *other {
                    Equal
                } else {
                    Greater
                }
            }

            $($more)*
        }
    };
}

total!([T: Int] T {
    fn max(self, other: T) -> T {
        intrinsics::max(self, other)
    }

    fn min(self, other: T) -> T {
        intrinsics::min(self, other)
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max. min = {:?}, max = {:?}", min, max);
        intrinsics::min(intrinsics::max(self, min), max)
    }
});
total!([] char {
    fn clamp(self, min: char, max: char) -> char {
        assert!(min <= max, "min > max. min = {:?}, max = {:?}", min, max);
        Ord::min(Ord::max(self, min), max)
    }
});
total!([] bool {});
total!([] Ordering {});
total!([] () {});
total!([T] *const T {});
total!([T] *mut T {});

macro_rules! references_equal {
    ($($left:ty, $right:ty;)*) => {$(
        impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<$right> for $left {
            operators!($right, a b => **a, **b; eq == ne !=);
        }
    )*};
}

references_equal! {
    &A, &B;
    &A, &mut B;
    &mut A, &B;
    &mut A, &mut B;
}

macro_rules! references_ordered {
    ($($left:ty, $right:ty;)*) => {$(
        impl<A: ?Sized + PartialOrd<B>, B: ?Sized> PartialOrd<$right> for $left {
            fn partial_cmp(&self, other: &$right) -> Option<Ordering> {
                <A as PartialOrd<B>>::partial_cmp(&**self, &**other)
            }

            operators!($right, a b => **a, **b; lt < le <= gt > ge >=);
        }

        impl<A: ?Sized + Eq> Eq for $left {}

        impl<A: ?Sized + Ord> Ord for $left {
            fn cmp(&self, other: &Self) -> Ordering {
                <A as Ord>::cmp(&**self, &**other)
            }
        }
    )*};
}

references_ordered! {
    &A, &B;
    &mut A, &mut B;
}
