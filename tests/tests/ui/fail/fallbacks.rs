//! Valid Rust that is rare in a kernel.

use kernel_runtime::prelude::*;

#[kernel]
fn c_string() {
    let _ = c"text"; //~ this literal
}

#[kernel]
fn wide_pointers(a: &[u8], b: &[u8], out: &mut [bool]) {
    #[allow(ambiguous_wide_pointer_comparisons)]
    let before = (a as *const [u8]) < (b as *const [u8]); //~ cannot compare
    out[0] = before;
}

#[kernel]
fn string_bytes(out: &mut [u8]) {
    out[0] = unsafe { *("text" as *const str as *const u8) }; //~ has no address
}

#[kernel]
fn other_crate() {
    extern crate core; //~ this item
}

#[device]
mod traits {
    pub trait Wide {
        fn size(&self) -> u32 {
            2
        }
    }

    pub trait Narrow {
        fn size(&self) -> u32 {
            1
        }
    }

    impl Wide for u8 {}
    impl Narrow for u8 {}

    pub fn one() -> u8 {
        1
    }
}

use traits::Wide;

#[kernel]
fn either_trait(out: &mut [u32]) {
    out[0] = traits::one().size(); //~ could be
}

#[kernel]
fn either_target(out: &mut [bool]) {
    out[0] = target::exactly(out.len() as u32); //~ a question about the target
}

#[kernel]
fn unsized_struct(x: &[u32], out: &mut [u32]) {
    struct Row([u32]);
    let row = unsafe { &*(x as *const [u32] as *const Row) };
    out[0] = row.0[0]; //~ unsized type
}

#[kernel]
fn unsizing_struct(out: &mut [u32]) {
    struct Row<T: ?Sized>(T);
    let row: &Row<[u32]> = &Row([1, 2]); //~ into a slice
    out[0] = row.0[0];
}

#[device]
mod visible {
    pub trait Size {
        fn size(&self) -> u32 {
            2
        }
    }

    pub struct Crate;

    impl Size for Crate {}

    impl Crate {
        pub fn size(&mut self) -> u32 {
            1
        }
    }
}

#[kernel]
fn trait_or_type(out: &mut [u32]) {
    out[0] = visible::Crate.size(); //~ the type's own
}

fn main() {}
