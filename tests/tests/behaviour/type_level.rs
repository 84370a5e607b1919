//! Code that computes with types, and long chains of them.

use crate::prelude::*;
use core::marker::PhantomData;
use core::ops::{Add, Sub};

same_as_host! {
    generic_associated_types_in_bounds(u8, bool) -> u32;
    a_cast_behind_a_test_of_types(u32, bool) -> [u32; 3];
    an_open_type_may_lack_deref(u32, bool) -> u32;
    numbers_as_types(bool, bool) -> u32;
    sixty_four_maps(u32, bool) -> u32;
    a_closure_learns_from_a_bound_that_it_passes_through(u32, bool) -> u32;
}

fn generic_associated_types_in_bounds(a: u8, _: bool) -> u32 {
    trait Family {
        type Of<T>;

        fn wrap<T>(value: T) -> Self::Of<T>;
    }

    impl Family for () {
        type Of<T> = [T; 1];

        fn wrap<T>(value: T) -> [T; 1] {
            [value]
        }
    }

    fn both<F: Family<Of<u8> = [u8; 1]> + Family<Of<u32>: AsRef<[u32]>>>(a: u8) -> u32 {
        u32::from(F::wrap(a)[0]) + F::wrap(1000_u32).as_ref()[0]
    }

    both::<()>(a)
}

fn a_cast_behind_a_test_of_types(a: u32, b: bool) -> [u32; 3] {
    fn word<T: 'static>(value: &T) -> u32 {
        let is_word = core::any::TypeId::of::<T>() == core::any::TypeId::of::<u32>();
        // SAFETY: it is the same type.
        if is_word { unsafe { *(&raw const *value).cast::<u32>() } } else { 7 }
    }

    let options = [[Some(a), None], [b.then_some(a), None]];
    // SAFETY: the elements follow each other.
    let third =
        unsafe { *(&raw const options).cast::<()>().cast::<[Option<u32>; 2]>().cast::<Option<u32>>().add(2) };
    [word(&a), word(&Some(a)), third.unwrap_or(1)]
}

fn an_open_type_may_lack_deref(a: u32, _: bool) -> u32 {
    #[derive(Clone, Copy)]
    struct Row<const N: usize>(u32);

    macro_rules! named_fields {
        ($($len:literal)*) => {$(
            impl core::ops::Deref for Row<$len> {
                type Target = u32;

                fn deref(&self) -> &u32 {
                    &self.0
                }
            }
        )*};
    }
    named_fields!(1 2);

    let row = Row(a);
    let first = row.0;
    let _: Row<3> = row;
    first
}

struct Zero;
struct Next<N>(PhantomData<N>);

trait Count {
    const VALUE: u32;
}

impl Count for Zero {
    const VALUE: u32 = 0;
}

impl<N: Count> Count for Next<N> {
    const VALUE: u32 = N::VALUE + 1;
}

macro_rules! operator {
    ($of:ident $method:ident [$($param:ident)*] $left:ty, $right:ty => $output:ty $(where $($bound:tt)*)?) => {
        impl<$($param),*> $of<$right> for $left $(where $($bound)*)? {
            type Output = $output;

            fn $method(self, _: $right) -> $output {
                unreachable!("only its type is used")
            }
        }
    };
}

operator!(Add add [B] Zero, B => B);
operator!(Add add [A B] Next<A>, B => Next<A::Output> where A: Add<B>);
operator!(Sub sub [A] Next<A>, Zero => Next<A>);
operator!(Sub sub [] Zero, Zero => Zero);
operator!(Sub sub [A B] Next<A>, Next<B> => A::Output where A: Sub<B>);

type Twice<N> = <N as Add>::Output;
type Sixteen = Twice<Twice<Twice<Twice<Next<Zero>>>>>;

fn numbers_as_types(_: bool, _: bool) -> u32 {
    <<Twice<Sixteen> as Sub<Next<Sixteen>>>::Output>::VALUE
}

fn sixty_four_maps(a: u32, _: bool) -> u32 {
    macro_rules! doubled {
        ($iter:expr;) => { $iter.map(|x| x * 3 + 1) };
        ($iter:expr; $first:tt $($rest:tt)*) => { doubled!(doubled!($iter; $($rest)*); $($rest)*) };
    }
    doubled!([a, 1].into_iter(); 2 4 8 16 32 64).sum()
}

fn a_closure_learns_from_a_bound_that_it_passes_through(a: u32, _: bool) -> u32 {
    fn of_words<F: Fn(u32) -> u32>(f: F) -> F {
        f
    }

    let ones = of_words(|word| word.count_ones());
    ones(a)
}
