//! Methods of every shape, and inner modules, have checked copies that rustc accepts.

use kernel_runtime::prelude::*;

#[device]
mod shapes {
    use core::ops::{Add, Index, IndexMut};

    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Row<T, const N: usize>(pub [T; N])
    where
        [T; N]: Default;

    impl<T: Copy + Add<Output = T>, const N: usize> Add<&Row<T, N>> for &Row<T, N>
    where
        [T; N]: Default,
    {
        type Output = Row<T, N>;

        fn add(self, other: &Row<T, N>) -> Self::Output {
            let mut sum = *self;
            sum.0.iter_mut().zip(&other.0).for_each(|(a, &b)| *a = a.add(b));
            sum
        }
    }

    pub struct Cell {
        value: u32,
    }

    impl Index<()> for Cell {
        type Output = u32;

        fn index(&self, (): ()) -> &Self::Output {
            &self.value
        }
    }

    impl IndexMut<()> for Cell {
        fn index_mut(&mut self, (): ()) -> &mut Self::Output {
            &mut self.value
        }
    }

    impl Cell {
        pub const fn new(value: u32) -> Self {
            Self { value: value + [1u8, 2].len() as u32 - 2 }
        }

        pub fn multiples(&self, by: impl Fn(u32) -> u32) -> impl Iterator<Item = u32> {
            let value = by(self.value);
            (1..4).map(move |k| k * value)
        }

        pub fn r#type(mut self) -> u32 {
            self.value += 1;
            self.value
        }
    }

    pub trait Make<Seed = u8>: Sized {
        type Made;

        fn make<'a, K>(&'a self, seed: Seed, key: K) -> Option<Self::Made>
        where
            K: Into<u32> + Copy + 'a;

        fn twice(self, seed: Seed) -> (Option<Self::Made>, Option<Self::Made>)
        where
            Seed: Copy,
        {
            (self.make(seed, 1u8), Self::make(&self, seed, 2u16))
        }
    }

    impl Make for &[u32] {
        type Made = Cell;

        fn make<'a, K>(&'a self, seed: u8, key: K) -> Option<Cell>
        where
            K: Into<u32> + Copy + 'a,
        {
            let Self::Made { value } = Self::Made::new(*self.get(seed as usize)?);
            Some(Self::Made { value: value * key.into() })
        }
    }

    pub mod private {
        struct Secret(u32);

        impl core::ops::Neg for Secret {
            type Output = Self;

            fn neg(mut self) -> Self::Output {
                self.0 = self.0.wrapping_neg();
                Self(self.0)
            }
        }

        pub mod deeper {
            pub fn negated(value: u32) -> u32 {
                (-super::Secret(value)).0
            }
        }
    }

    pub fn all(values: &[u32]) -> [u32; 5] {
        let row = Row([values[0], values[1]]);
        let (Some(mut first), Some(second)) = values.twice(1) else { return [0; 5] };
        first[()] += 1;
        let multiples = second.multiples(|value| value + 1).sum();
        [(&row + &row).0[1], first[()], multiples, second.r#type(), private::deeper::negated(values[0])]
    }
}

#[kernel]
fn members(values: &[u32], out: &mut [[u32; 5]]) {
    out[0] = shapes::all(values);
}

#[test]
fn every_shape_of_method_compiles_and_agrees_with_the_host() -> kernel_runtime::Result<()> {
    let dev = Device::best()?;
    let mut out = dev.zeros(1)?;
    members::launch(&dev, Grid::new(1, 1), &dev.upload(&[3, 5])?, &mut out)?;
    assert_eq!(shapes::all(&[3, 5]), [10, 6, 66, 11, u32::MAX - 2]);
    assert_eq!(out.to_vec()?, [shapes::all(&[3, 5])]);
    Ok(())
}
