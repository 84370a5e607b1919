//! What depends on a macro that only rustc can expand.
#![allow(dead_code, unused_imports)]

use fixture_macros::{Blank, declare_gain, unchanged, verbatim};
use kernel_runtime::prelude::*;

mod defaults {
    pub const GAIN: u32 = 2;
}

mod hidden_in_a_helper {
    use crate::defaults::*;
    fixture_macros::declare_gain!();

    pub fn gain() -> u32 {
        GAIN
    }
}

#[kernel]
fn through_a_helper(out: &mut [u32]) {
    out[0] = hidden_in_a_helper::gain(); //~ may be hidden
}

#[unchanged]
fn rewritten() -> u32 {
    1
}

#[kernel]
fn under_an_attribute(out: &mut [u32]) {
    out[0] = rewritten(); //~ `#[unchanged]`
}

#[kernel]
fn in_the_body(out: &mut [u32]) {
    out[0] = verbatim!(1); //~ a procedural macro
}

mod declared {
    fixture_macros::declare_gain!();

    #[kernel_runtime::kernel]
    fn uses_its_output(out: &mut [u32]) {
        out[0] = GAIN; //~ declares it
    }
}

#[derive(Blank)]
struct Marker;

#[kernel]
fn derived() {
    let Marker = Default::default(); //~ another crate's derive
}

mod impls {
    use super::Marker;
    fixture_macros::verbatim! {
    impl core::ops::Deref for Marker {
        type Target = (u32,);

        fn deref(&self) -> &(u32,) {
            &(1,)
        }
    }

    impl core::ops::Index<u8> for Marker {
        type Output = u32;

        fn index(&self, _: u8) -> &u32 {
            &1
        }
    }
    }
}

#[kernel]
fn dereferenced(out: &mut [u32]) {
    (out[0],) = *Marker; //~ `Marker: Deref`
}

#[kernel]
fn field(out: &mut [u32]) {
    out[0] = Marker.0; //~ field `0`
}

#[kernel]
fn indexed(out: &mut [u32]) {
    out[0] = Marker[0]; //~ `Marker: Index`
}

mod types {
    pub trait Takes<T> {}

    fixture_macros::verbatim!(impl Takes<u8> for () {});

    pub fn only<T: Default>() -> T where (): Takes<T> {
        T::default()
    }
}

#[kernel]
fn inferred_from_an_impl(out: &mut [u8]) {
    let other = types::only();
    out[0] = { other }.pow(2); //~ write the types out
}

mod twins {
    macro_rules! twin {
        () => {
            #[kernel_runtime::kernel]
            fn twin() {} //~ cannot be told from another //~ cannot be found
        };
    }

    // Only rustc expands this call, so the kernel is taken for the next.
    mod first {
        fixture_macros::verbatim!(twin!(););
    }

    mod second {
        twin!();
    }
}

trait Size {
    fn size() -> u32 {
        1
    }
}

impl Size for Marker {
    verbatim!(fn size() -> u32 { 2 });
}

#[kernel]
fn overridden_default(out: &mut [u32]) {
    out[0] = Marker::size(); //~ a procedural macro
}

mod hygiene {
    fn x() -> u32 {
        1
    }

    macro_rules! with_local {
        ($value:expr) => {
            #[kernel_runtime::kernel]
            fn local_or_item(out: &mut [u32]) {
                let x = || 2;
                out[0] = x() + $value;
            }
        };
    }
    with_local!(x()); //~ its local or an item
}

fn main() {}
