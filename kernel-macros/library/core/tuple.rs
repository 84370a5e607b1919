//! Comparing and hashing tuples, their defaults, and turning them into arrays and back.

use core::cmp::Ordering;
use core::hash::{Hash, Hasher};

impl Default for () {
    fn default() {}
}

macro_rules! element {
    ($field:ident) => {
        T
    };
}

macro_rules! tuples {
    ($($len:tt: $($ty:ident $index:tt)*;)*) => {$(
        impl<$($ty: PartialEq),*> PartialEq for ($($ty,)*) {
            fn eq(&self, other: &Self) -> bool {
                $(self.$index == other.$index)&&*
            }
        }

        impl<$($ty: Eq),*> Eq for ($($ty,)*) {}

        impl<$($ty: PartialOrd),*> PartialOrd for ($($ty,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                $(match <$ty as PartialOrd>::partial_cmp(&self.$index, &other.$index) {
                    Some(Ordering::Equal) => {}
                    decided => return decided,
                })*
                Some(Ordering::Equal)
            }
        }

        impl<$($ty: Ord),*> Ord for ($($ty,)*) {
            fn cmp(&self, other: &Self) -> Ordering {
                $(match <$ty as Ord>::cmp(&self.$index, &other.$index) {
                    Ordering::Equal => {}
                    decided => return decided,
                })*
                Ordering::Equal
            }
        }

        impl<$($ty: Hash),*> Hash for ($($ty,)*) {
            fn hash<S: Hasher>(&self, state: &mut S) {
                $(<$ty as Hash>::hash(&self.$index, state);)*
            }
        }

        impl<$($ty: Default),*> Default for ($($ty,)*) {
            fn default() -> Self {
                ($(<$ty as Default>::default(),)*)
            }
        }

        impl<T> From<[T; $len]> for ($(element!($ty),)*) {
            fn from(array: [T; $len]) -> Self {
                let array = core::mem::ManuallyDrop(array);
                ($(intrinsics::read::<T>(&array.0[$index]),)*)
            }
        }

        impl<T> From<($(element!($ty),)*)> for [T; $len] {
            fn from(tuple: ($(element!($ty),)*)) -> Self {
                [$(tuple.$index),*]
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
    9: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8;
    10: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9;
    11: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10;
    12: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11;
}
