//! Traits, and the operators and conversions that they stand behind.

use crate::prelude::*;
use algebra::{Bits, Complex, Matrix};
use shapes::{Rectangle, Shape, Solid, Square, Widen};

same_as_host! {
    default_methods_and_supertraits(u32, u32) -> [u32; 5];
    associated_types(u8, i32) -> [i64; 2];
    receivers_that_may_be_unsized(u32, u32) -> [u32; 2];
    method_lookup(u32, u32) -> [u32; 4];
    arithmetic_operators(f32, f32) -> [[f32; 2]; 3];
    bit_operators(u8, u32) -> u8;
    indexing(usize, usize) -> [i32; 2];
    conversions(f32, u8) -> [[f32; 2]; 3];
    deref(u8, bool) -> [u32; 2];
}

#[device]
mod shapes {
    pub trait Shape {
        const CORNERS: u32 = 4;

        fn area(&self) -> u32;

        fn cost(&self) -> u32 {
            self.area() * 2 + Self::CORNERS
        }
    }

    pub trait Solid: Shape {
        fn volume(&self, height: u32) -> u32 {
            self.area() * height + self.cost()
        }
    }

    pub struct Square(pub u32);
    pub struct Rectangle(pub u32, pub u32);

    impl Square {
        /// Hides the trait's.
        pub fn cost(&self) -> u32 {
            1
        }
    }

    impl Shape for Square {
        fn area(&self) -> u32 {
            self.0 * self.0
        }
    }

    impl Shape for Rectangle {
        const CORNERS: u32 = 40;

        fn area(&self) -> u32 {
            self.0 * self.1
        }

        fn cost(&self) -> u32 {
            self.0 + Self::CORNERS
        }
    }

    impl<A: Shape, B: Shape> Shape for (A, B) {
        const CORNERS: u32 = A::CORNERS + B::CORNERS;

        fn area(&self) -> u32 {
            self.0.area() + self.1.area()
        }
    }

    impl<S: Shape> Solid for S {}

    pub trait Widen: Copy {
        type Wide: core::ops::Mul<Output = Self::Wide> + Copy;

        fn widen(self) -> Self::Wide;

        fn squared(self) -> Self::Wide {
            self.widen() * self.widen()
        }
    }

    macro_rules! widen {
        ($($narrow:ty => $wide:ty),*) => {$(
            impl Widen for $narrow {
                type Wide = $wide;

                fn widen(self) -> $wide {
                    self.into()
                }
            }
        )*};
    }
    widen!(u8 => u16, i32 => i64);
}

#[device]
fn default_methods_and_supertraits(a: u32, b: u32) -> [u32; 5] {
    fn through_the_supertrait<S: Solid>(solid: &S) -> u32 {
        solid.cost() + S::CORNERS
    }
    let both = (Square(a), Rectangle(a, b));
    [both.0.area(), both.1.cost(), both.cost(), both.volume(b), through_the_supertrait(&both.1)]
}

#[device]
fn associated_types(a: u8, b: i32) -> [i64; 2] {
    fn fourth<T: Widen>(n: T) -> T::Wide {
        n.squared() * n.squared()
    }
    let wide: <i32 as Widen>::Wide = fourth(b);
    [fourth(a).into(), wide]
}

#[device]
fn method_lookup(a: u32, b: u32) -> [u32; 4] {
    let square = Square(a);
    let far = &&Rectangle(a, b);
    [square.cost(), Shape::cost(&square), <Square as Shape>::cost(&square), far.area() + far.1]
}

#[device]
mod algebra {
    use core::ops::{Add, AddAssign, BitOr, Deref, Index, IndexMut, Mul, Neg, Not, Shl};

    #[derive(Clone, Copy)]
    pub struct Complex {
        pub re: f32,
        pub im: f32,
    }

    impl Add for Complex {
        type Output = Self;

        fn add(self, other: Self) -> Self {
            Self { re: self.re + other.re, im: self.im + other.im }
        }
    }

    impl Mul for &Complex {
        type Output = Complex;

        fn mul(self, z: Self) -> Complex {
            Complex { re: self.re * z.re - self.im * z.im, im: self.re * z.im + self.im * z.re }
        }
    }

    impl Mul<Complex> for f32 {
        type Output = Complex;

        fn mul(self, z: Complex) -> Complex {
            Complex { re: self * z.re, im: self * z.im }
        }
    }

    impl Neg for Complex {
        type Output = Self;

        fn neg(self) -> Self {
            -1.0 * self
        }
    }

    impl<T: Into<Complex>> AddAssign<T> for Complex {
        fn add_assign(&mut self, other: T) {
            *self = *self + other.into();
        }
    }

    impl From<f32> for Complex {
        fn from(re: f32) -> Self {
            Self { re, im: 0.0 }
        }
    }

    impl From<(u8, u8)> for Complex {
        fn from((re, im): (u8, u8)) -> Self {
            Self { re: re.into(), im: im.into() }
        }
    }

    impl From<Complex> for [f32; 2] {
        fn from(z: Complex) -> Self {
            [z.re, z.im]
        }
    }

    #[derive(Clone, Copy)]
    pub struct Bits(pub u8);

    impl BitOr for Bits {
        type Output = Self;

        fn bitor(self, other: Self) -> Self {
            Self(self.0 | other.0)
        }
    }

    impl Not for Bits {
        type Output = Self;

        fn not(self) -> Self {
            Self(self.0.reverse_bits())
        }
    }

    impl Shl<u32> for Bits {
        type Output = Self;

        fn shl(self, amount: u32) -> Self {
            Self(self.0.rotate_left(amount))
        }
    }

    impl Deref for Bits {
        type Target = u8;

        fn deref(&self) -> &u8 {
            &self.0
        }
    }

    pub struct Matrix(pub [i32; 12]);

    impl Index<(usize, usize)> for Matrix {
        type Output = i32;

        fn index(&self, (row, column): (usize, usize)) -> &i32 {
            &self.0[row * 4 + column]
        }
    }

    impl IndexMut<(usize, usize)> for Matrix {
        fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut i32 {
            &mut self.0[row * 4 + column]
        }
    }

    impl Index<usize> for Matrix {
        type Output = [i32];

        fn index(&self, row: usize) -> &[i32] {
            &self.0[row * 4..][..4]
        }
    }
}

#[device]
fn arithmetic_operators(re: f32, im: f32) -> [[f32; 2]; 3] {
    let z = Complex { re, im };
    let mut sum = z;
    sum += 0.5 * z;
    sum += im;
    [&z * &sum, -z + z, sum].map(Into::into)
}

#[device]
fn bit_operators(bits: u8, amount: u32) -> u8 {
    (!Bits(bits) << amount | Bits(1)).0
}

#[device]
fn indexing(row: usize, column: usize) -> [i32; 2] {
    let mut matrix = Matrix(core::array::from_fn(|i| i as i32));
    matrix[(row % 4, column % 4)] += 100;
    matrix[(0, 1)] = matrix[(1, 1)];
    [matrix[0][1], matrix[row % 3].iter().sum()]
}

#[device]
fn conversions(x: f32, n: u8) -> [[f32; 2]; 3] {
    fn doubled(z: impl Into<Complex>) -> [f32; 2] {
        (2.0 * z.into()).into()
    }
    [doubled(x), doubled((n, 3)), doubled(Complex::from(x))]
}

#[device]
fn deref(bits: u8, _: bool) -> [u32; 2] {
    fn read(byte: &u8) -> u32 {
        u32::from(*byte)
    }
    let bits = Bits(bits);
    [bits.count_ones(), read(&bits) + u32::from(*bits)]
}

#[device]
mod counters {
    pub trait Counter {
        fn count(&self) -> u32;
        fn set(&mut self, count: u32);

        fn halve(&mut self) {
            self.set(self.count() / 2);
        }
    }

    impl Counter for [u32] {
        fn count(&self) -> u32 {
            self[0]
        }

        fn set(&mut self, count: u32) {
            self.fill(count);
        }
    }

    pub fn halved<C: Counter + ?Sized>(counter: &mut C) -> u32 {
        counter.halve();
        counter.count()
    }
}

#[device]
fn receivers_that_may_be_unsized(a: u32, b: u32) -> [u32; 2] {
    let mut pair = [a, b];
    [counters::halved(&mut pair[..]), pair[1]]
}
