//! Type and const parameters, on helpers and on kernels.

use crate::prelude::*;
use containers::{Either, Stack};
use core::ops::{Add, Mul};

same_as_host! {
    one_function_many_types(u8, f32) -> [f64; 3];
    const_parameters([i32; 4], i32) -> [i32; 4];
    generic_structs([u8; 6], bool) -> [u32; 3];
    generic_enums(i32, bool) -> f64;
    impl_trait(u8, u8) -> [u32; 2];
    float_helpers(f32, f64) -> [f64; 2];
}

#[device]
fn dot<T, const N: usize>(a: [T; N], b: &[T; N]) -> T
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    let mut sum = T::default();
    for i in 0..N {
        sum = sum + a[i] * b[i];
    }
    sum
}

#[device]
fn one_function_many_types(a: u8, x: f32) -> [f64; 3] {
    [dot([a, 200], &[3, a]).into(), dot([x, 0.1, 0.2], &[x; 3]).into(), dot::<f64, 0>([], &[])]
}

#[device]
fn const_parameters(values: [i32; 4], n: i32) -> [i32; 4] {
    fn shifted<const BY: i32, const NEGATE: bool>(n: i32) -> i32 {
        if NEGATE { -(n + BY) } else { n + BY }
    }
    fn transpose<const R: usize, const C: usize>(rows: [[i32; C]; R]) -> [[i32; R]; C] {
        core::array::from_fn(|c| core::array::from_fn(|r| rows[r][c]))
    }
    let columns = transpose([values, [n; 4]]);
    [shifted::<-3, true>(n), shifted::<{ 2 * 8 }, false>(n), columns[3][0], columns.len() as i32]
}

#[device]
mod containers {
    pub struct Stack<T, const CAPACITY: usize = 4> {
        items: [Option<T>; CAPACITY],
        len: usize,
    }

    impl<T: Copy, const CAPACITY: usize> Stack<T, CAPACITY> {
        pub const HALF: usize = CAPACITY / 2;

        pub fn empty() -> Self {
            Self { items: [None; CAPACITY], len: 0 }
        }

        pub fn push(&mut self, item: T) -> Result<(), T> {
            *self.items.get_mut(self.len).ok_or(item)? = Some(item);
            self.len += 1;
            Ok(())
        }

        pub fn pop(&mut self) -> Option<T> {
            self.len = self.len.checked_sub(1)?;
            self.items[self.len].take()
        }
    }

    pub enum Either<L, R> {
        Left(L),
        Right(R),
    }

    impl<L, R> Either<L, R> {
        pub fn flip(self) -> Either<R, L> {
            match self {
                Self::Left(left) => Either::Right(left),
                Self::Right(right) => Either::Left(right),
            }
        }

        pub fn merge<T: From<L> + From<R>>(self) -> T {
            match self {
                Self::Left(left) => left.into(),
                Self::Right(right) => T::from(right),
            }
        }
    }
}

#[device]
fn generic_structs(bytes: [u8; 6], only_odd: bool) -> [u32; 3] {
    let mut stack: Stack<_> = Stack::empty();
    let mut refused = 0;
    for byte in bytes {
        if (byte % 2 == 1 || !only_odd) && stack.push((byte, 1.5)).is_err() {
            refused += 1;
        }
    }
    let mut trace = 0;
    while let Some((byte, _)) = stack.pop() {
        trace = trace << 8 | u32::from(byte);
    }
    [trace, refused, Stack::<u8, 10>::HALF as u32]
}

#[device]
fn generic_enums(n: i32, left: bool) -> f64 {
    let value = if left { Either::Left(n) } else { Either::Right(n as f32 / 3.0) };
    value.flip().merge()
}

#[device]
fn impl_trait(limit: u8, step: u8) -> [u32; 2] {
    fn multiples(of: u32, below: u32) -> impl Iterator<Item = u32> + Clone {
        (1..10).map(move |i| i * of).filter(move |&n| n < below)
    }
    fn total(values: impl IntoIterator<Item = impl Into<u32>>) -> u32 {
        values.into_iter().map(Into::into).sum()
    }
    let values = multiples(step.into(), limit.into());
    [total(values.clone()) + values.count() as u32, total([limit, step])]
}

#[device]
fn norm<T: Float>(x: T, y: T) -> T {
    let sum = x * x + y * y * T::from_f32(0.1);
    if sum > T::ZERO { sum.sqrt() } else { -T::ONE }
}

#[device]
fn float_helpers(x: f32, y: f64) -> [f64; 2] {
    [norm(x, y.to_f32()).into(), norm(x.into(), y)]
}

#[kernel(T = [f32, f64], DEGREE = [1, 3])]
fn polynomial<T: Float, const DEGREE: usize>(coefficients: [T; DEGREE], values: &mut [T]) {
    for i in grid_stride(values.len()) {
        values[i] = coefficients.iter().fold(T::ONE, |sum, &c| sum * values[i] + c);
    }
}

#[test]
fn each_listed_instance_is_its_own_kernel() -> Result<()> {
    fn at_two<T: Float, const DEGREE: usize>(coefficients: [T; DEGREE]) -> Result<T>
    where
        polynomial<T, DEGREE>: kernel_runtime::Instance,
    {
        let dev = test_device();
        let mut values = dev.upload(&[T::from_f32(2.0)])?;
        polynomial::<T, DEGREE>::launch(&dev, 1, coefficients, &mut values)?;
        Ok(values.to_vec()?[0])
    }
    assert_eq!(at_two([1e-10f32])?, 2.0);
    assert_eq!(at_two([1e-10f64])?, 2.0 + 1e-10);
    assert_eq!(at_two([1f32, 2.0, 3.0])?, 19.0);
    assert_eq!(at_two([3f64, 2.0, 1.0])?, 25.0);
    assert_eq!(polynomial::<f64, 3>::kernel().name(), "polynomial::<f64, 3>");
    Ok(())
}

#[test]
fn instances_may_be_integers_and_flags() -> Result<()> {
    #[kernel(T = [u8, i64], TWICE = [false, true])]
    fn double<T: kernel_runtime::Plain + Copy + Add<Output = T>, const TWICE: bool>(values: &mut [T]) {
        for _ in 0..if TWICE { 2 } else { 1 } {
            values[0] = values[0] + values[0];
        }
    }
    let dev = test_device();
    let (mut narrow, mut wide) = (dev.upload(&[100u8])?, dev.upload(&[100i64])?);
    double::<u8, true>::launch(&dev, Grid::new(1, 1), &mut narrow)?;
    double::<i64, false>::launch(&dev, Grid::new(1, 1), &mut wide)?;
    assert_eq!((narrow.to_vec()?, wide.to_vec()?), (vec![144], vec![200]));
    Ok(())
}

#[device]
const WIDTH: usize = 3;

#[device]
mod rows {
    use super::WIDTH;

    const STEP: i32 = -2;

    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Row<const N: usize>(pub [i32; N]);

    pub fn scaled<const BY: i32>(value: i32) -> i32 {
        value * BY
    }

    pub fn last(row: Row<WIDTH>) -> i32 {
        scaled::<STEP>(row.0[WIDTH - 1])
    }
}

#[test]
fn consts_are_arguments_without_braces() -> Result<()> {
    #[kernel]
    fn lasts(rows: &[rows::Row<WIDTH>], out: &mut [i32]) {
        mod scale {
            pub const TEN: i32 = 10;
        }
        use scale::TEN;
        for i in grid_stride(out.len()) {
            out[i] = rows::scaled::<TEN>(rows::last(rows[i])) + rows[i].0.first_chunk::<WIDTH>().unwrap()[0];
        }
    }
    let dev = test_device();
    let mut out = dev.zeros(1)?;
    lasts::launch(&dev, 1, &dev.upload(&[rows::Row([1, 2, 3])])?, &mut out)?;
    assert_eq!(out.to_vec()?, [-59]);
    Ok(())
}
