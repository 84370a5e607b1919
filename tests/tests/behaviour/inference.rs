//! Types that only inference gives. Each result would differ if a type were guessed otherwise.

#![allow(arithmetic_overflow, reason = "where a sum wraps shows its type")]

use crate::prelude::*;

same_as_host! {
    generic_associated_types(u32, bool) -> [u32; 4];
    corners_of_the_language(u32, bool) -> [u32; 7];
    a_long_chain_of_adapters(u32, u8) -> u32;
    from_a_later_use(u8, i64) -> [i64; 3];
    defaults(i32, f32) -> [f64; 4];
    through_containers(u8, u16) -> [u32; 4];
    from_the_result(u8, f32) -> [f64; 4];
    through_branches(u64, bool) -> [u64; 3];
    casts_guide_literals(u32, bool) -> [u64; 4];
    through_closures(u8, f32) -> [f32; 3];
    coercions_of_associated_types(u32, bool) -> [u8; 8];
    indices_are_usize([u8; 4], bool) -> [u64; 2];
}

#[device]
fn from_a_later_use(a: u8, b: i64) -> [i64; 3] {
    let small = 200;
    let doubled = small + small;
    let large = 1 << 40;
    let mut total = 0;
    for i in 0..4 {
        total += i * 100;
    }
    [(doubled ^ a).into(), large + b, a.wrapping_add(total) as i64]
}

#[device]
fn defaults(a: i32, b: f32) -> [f64; 4] {
    let mut int = 2_000_000_000;
    int += if a > 0 { 2_000_000_000 } else { 1 };
    let double = 0.1;
    let single = 0.1;
    // The amount of a shift says nothing of what is shifted.
    let shifted = 1 << (a as u8 as u64);
    [int as f64, (double * 3.0) as f32 as f64, (single * 3.0 + b) as f64, shifted as f64]
}

#[device]
fn through_containers(a: u8, b: u16) -> [u32; 4] {
    let mut best = None;
    let mut pair = (250, 65_000);
    let mut table = [255; 3];
    pair.0 += 10;
    pair.1 += 1000;
    table[1] += 2;
    if a > 3 {
        best = Some(b);
    }
    table[0] = a;
    pair = (pair.0 + a, pair.1 + b);
    [best.unwrap_or(!0).into(), pair.0.into(), pair.1.into(), table[1].into()]
}

#[device]
fn from_the_result(a: u8, b: f32) -> [f64; 4] {
    let wide: u16 = a.into();
    let sum: u8 = [a, 200, 100].iter().sum();
    let zero = Default::default();
    let narrow: i8 = a.try_into().unwrap_or(-1);
    [(wide * 300).into(), sum.into(), (b + if a > 1 { zero } else { b }).into(), narrow.into()]
}

#[device]
fn through_branches(a: u64, flag: bool) -> [u64; 3] {
    let chosen = if flag { !0 } else { a };
    let matched = match a % 3 {
        0 => 1 << 35,
        1 => return [0; 3],
        _ => a,
    };
    let mut n = 1;
    let looped = loop {
        n *= 1000;
        if n > a % 10_000_000_000 {
            break n;
        }
    };
    [chosen, matched, looped]
}

#[device]
#[allow(clippy::unnecessary_cast, reason = "it is the subject")]
fn casts_guide_literals(a: u32, _: bool) -> [u64; 4] {
    [5_000_000_000 as u64, !0 as u64, (1 << (a % 32)) as u64, 16_777_217.0 as f32 as u64]
}

#[device]
fn through_closures(a: u8, b: f32) -> [f32; 3] {
    let add = |x, y| x + y;
    let third = || 1.0 / 3.0;
    let total = (0..a % 5).fold(0.0, |sum, i| sum + 0.1 * i as f32);
    let sum: u8 = add(a, 250);
    [sum as f32, third() * b, total]
}

#[device]
fn indices_are_usize(bytes: [u8; 4], flag: bool) -> [u64; 2] {
    let at = if flag { 1 } else { 3 };
    let below_zero = at - 4;
    [bytes[at].into(), below_zero as u64 >> 8]
}

#[device]
fn coercions_of_associated_types(word: u32, which: bool) -> [u8; 8] {
    let mut bytes = [0; 8];
    bytes[..4].copy_from_slice(&word.to_be_bytes());
    let rows = [[1, 2], [3, 4]];
    let row: &[u8] = if which { &rows.into_iter().last().unwrap() } else { &bytes[..2] };
    let (wide, _): (&[u8], u8) = (&(word as f32).to_le_bytes(), 0);
    (bytes[4], bytes[5], bytes[6]) = (row[1], wide[3], (&word.to_le_bytes() as &[u8]).len() as u8);
    bytes
}

#[device]
mod families {
    pub trait Family {
        type Of<T: Copy>: Copy + IntoIterator<Item = T>;
        type Lanes<const N: usize>: Default + AsRef<[u32]>;
        fn wrap<T: Copy>(value: T) -> Self::Of<T>;
    }

    impl Family for u8 {
        type Of<T: Copy> = [T; 2];
        type Lanes<const N: usize> = [u32; 3];
        fn wrap<T: Copy>(value: T) -> Self::Of<T> {
            [value; 2]
        }
    }

    impl<F: Family> Family for Option<F> {
        type Of<T: Copy> = Option<T>;
        type Lanes<const N: usize> = F::Lanes<N>;
        fn wrap<T: Copy>(value: T) -> Option<T> {
            Some(value)
        }
    }

    pub struct Holder<F: Family>(pub F::Of<u32>, pub <F as Family>::Of<bool>);

    pub fn total<F: Family>(n: u32) -> u32 {
        let holder = Holder::<F>(F::wrap(n % 100), F::wrap(true));
        let lanes = F::Lanes::<2>::default().as_ref().len() as u32;
        holder.0.into_iter().sum::<u32>() + holder.1.into_iter().count() as u32 + lanes
    }
}

#[device]
fn generic_associated_types(n: u32, first: bool) -> [u32; 4] {
    use families::{Family, total};
    [total::<u8>(n), total::<Option<u8>>(n), u8::wrap(n)[1], <Option<u8>>::wrap(first).unwrap() as u32]
}

#[device]
#[allow(deprecated_where_clause_location)]
#[rustfmt::skip]
mod corners {
    pub trait Step: Fn(u32) -> u32 {}
    impl<F: Fn(u32) -> u32> Step for F {}
    pub fn apply(step: impl Step, n: u32) -> u32 { step(n) }

    pub fn ignore((None | Some(_)): Option<u32>) -> u32 { 1 }

    pub trait Wide { type Out where Self: Into<u64>; }
    impl Wide for u32 { type Out where Self: Into<u64> = u64; }

    pub mod private {
        pub struct Inner { pub n: u32 }
        pub struct Outer { n: u32, inner: Inner }
        pub fn outer() -> Outer { Outer { n: 1, inner: Inner { n: 50 } } }
        pub fn own() -> u32 { outer().n }
        impl core::ops::Deref for Outer {
            type Target = Inner;
            fn deref(&self) -> &Inner { &self.inner }
        }
    }

    pub fn fields() -> u32 { private::outer().n + private::own() }
}

#[device]
fn time(n: u32) -> u32 {
    n / 2
}

#[device]
fn corners_of_the_language(n: u32, first: bool) -> [u32; 7] {
    const LIMIT: &i32 = &9;
    let scaled = || if first { 4 } else { 2 } * 3;
    let wide = <u32 as corners::Wide>::Out::from(n);
    let limited = matches!(&9, LIMIT) as u32;
    let squared = corners::apply(|x| x.wrapping_pow(2), n);
    [scaled(), squared, corners::ignore(Some(n)), wide as u32, limited, corners::fields(), time(n)]
}

#[device]
fn a_long_chain_of_adapters(n: u32, len: u8) -> u32 {
    macro_rules! twice_for_each {
        ($iter:expr;) => { $iter.map(|x| x ^ n).filter(|x| x % 7 != 0) };
        ($iter:expr; $first:tt $($more:tt)*) => { twice_for_each!(twice_for_each!($iter; $($more)*); $($more)*) };
    }
    twice_for_each!(0..len as u32 % 8; a b c d).fold(0, u32::wrapping_add)
}
