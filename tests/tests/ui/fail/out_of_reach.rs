//! What a macro cannot see: the limits of reach in `docs/language.md`.

use kernel_runtime::prelude::*;

#[device]
mod units {
    #[derive(Clone, Copy)]
    pub struct Metres(pub u32);

    pub enum Turn {
        Left,
        Right,
    }
}

impl core::ops::Neg for units::Metres {
    type Output = u32;

    fn neg(self) -> u32 {
        self.0
    }
}

impl core::ops::Add for units::Metres {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl units::Metres {
    fn feet(self) -> u32 {
        self.0 * 3
    }
}

#[kernel]
fn operator_outside_the_module(out: &mut [u32]) {
    out[0] = -units::Metres(1); //~ one `#[device] mod`
}

#[kernel]
fn sum_outside_the_module(out: &mut [u32]) {
    out[0] = (units::Metres(1) + units::Metres(2)).0; //~ one `#[device] mod`
}

#[kernel]
fn method_outside_the_module(out: &mut [u32]) {
    out[0] = units::Metres(1).feet(); //~ `feet`
}

impl core::ops::Index<usize> for units::Metres {
    type Output = u32;

    fn index(&self, _: usize) -> &u32 {
        &self.0
    }
}

#[kernel]
fn index_outside_the_module(out: &mut [u32]) {
    out[0] = units::Metres(1)[0]; //~ `Metres: Index`
}

impl core::ops::Deref for units::Turn {
    type Target = (u32, u32);

    fn deref(&self) -> &(u32, u32) {
        &(1, 2)
    }
}

#[kernel]
fn deref_outside_the_module(out: &mut [u32]) {
    (out[0], out[1]) = *units::Turn::Left; //~ `Turn: Deref`
}

#[kernel]
fn field_outside_the_module(out: &mut [u32]) {
    out[0] = units::Turn::Left.0; //~ field `0`
}

#[device]
mod counts {
    pub trait Count<T> {}

    pub fn zero<T: Default>(_: impl Count<T>) -> T {
        T::default()
    }
}

impl counts::Count<u32> for bool {}

#[kernel]
fn type_from_outside_the_module(out: &mut [u32]) {
    out[0] = counts::zero(true).pow(2); //~ write the types out
}

#[derive(Default)]
#[device]
struct Late(u32);

#[kernel]
fn derive_above_the_attribute(out: &mut [u32]) {
    out[0] = Late::default().0; //~ above any `#[derive]`
}

mod import_of_self {
    use super::units::Turn::{self};

    #[kernel_runtime::kernel]
    fn turn(out: &mut [u32]) {
        out[0] = Turn::Right as u32; //~ write its whole path
    }
}

mod built_in_name {
    macro_rules! constant {
        ($name:ident) => {
            #[kernel_runtime::device]
            const $name: f32 = 3.0;
        };
    }

    constant!(PI);

    #[kernel_runtime::device]
    fn turn() -> f32 {
        2.0 * PI //~ `self::`
    }
}

mod host {
    pub fn one() -> u32 {
        1
    }

    pub trait Tool {}
}

#[device]
fn calls_the_host() -> u32 {
    host::one() //~ is a host function //~ could not find `one`
}

#[kernel]
fn caller(out: &mut [u32]) {
    out[0] = calls_the_host();
}

fn main() -> kernel_runtime::Result<()> {
    let dev = Device::cpu();
    caller::launch(&dev, 1, &mut dev.zeros(1)?)
}

#[device]
fn imports_a_host_trait() {
    #[allow(unused_imports)]
    use host::Tool; //~ is not marked `#[device]` //~ could not find `Tool`
}
