//! Valid Rust that a kernel cannot use.

use kernel_runtime::prelude::*;

#[device]
mod shapes {
    pub trait Area {
        fn area(&self) -> u32;
    }

    impl Area for u32 {
        fn area(&self) -> u32 {
            self * self
        }
    }
}

#[kernel]
fn trait_object(out: &mut [u32]) {
    let shape: &dyn shapes::Area = &3_u32; //~ `dyn
    out[0] = shape.area();
}

#[kernel]
fn function_pointer(out: &mut [u32]) {
    let step: fn(u32) -> u32 = |value| value + 1;
    out[0] = (step == step).into(); //~ PartialEq
}

#[kernel]
fn asynchronous() {
    let _future = async { 1 }; //~ `async`
}

#[kernel]
fn mutable_static(out: &mut [u32]) {
    static mut COUNT: u32 = 0; //~ static
    out[0] = unsafe { COUNT };
}

#[kernel]
fn a_union(out: &mut [u32]) {
    union Bits {
        option: Option<u32>,
        int: u64,
    }
    out[0] = unsafe { Bits { option: None }.int } as u32; //~ laid out differently
}

#[kernel]
fn offset_in_a_tuple(out: &mut [usize]) {
    out[0] = core::mem::offset_of!((u8, u32), 1); //~ laid out differently
}

#[kernel]
fn volatile_byte(bytes: &mut [u8]) {
    unsafe { bytes.as_mut_ptr().write_volatile(1) } //~ aligned to at least 4 bytes
}

#[kernel]
fn missing_method(out: &mut [u32]) {
    out[0] = u32::from_str_radix("7", 10).unwrap_or(0); //~ from_str_radix
}

#[kernel]
fn missing_type(out: &mut [u32]) {
    out[0] = core::any::type_name::<u32>().len() as u32; //~ type_name
}

async fn later() {}

#[kernel]
fn signatures() {
    let _future = later(); //~ `async`
}

#[kernel]
fn c_string() {
    let _name = c"kernel"; //~ byte string
}

#[kernel]
fn string_part(out: &mut [usize]) {
    out[0] = "text"[1..].len(); //~ slice a string
}

#[kernel]
fn recursion_through_a_pointer(out: &mut [u32]) {
    fn again(value: u32) -> u32 {
        (again as fn(u32) -> u32)(value) //~ cannot recurse
    }
    out[0] = again(out[0]);
}

#[kernel]
fn function_address(out: &mut [usize]) {
    fn nothing() {}
    out[0] = nothing as *const () as usize; //~ no address
}

#[kernel]
fn host_layout(out: &mut [usize]) {
    out[0] = size_of::<Result<u32, u64>>(); //~ laid out differently
}

mod counter {
    static mut CALLS: u32 = 0;

    pub fn calls() -> u32 {
        unsafe { CALLS }
    }
}

#[kernel]
fn static_of_a_helper(out: &mut [u32]) {
    out[0] = counter::calls(); //~ `static mut`
}

#[kernel]
fn nested_opaque(out: &mut [u32]) {
    trait Source {
        fn values(self) -> impl Iterator<Item = impl Into<u32>>; //~ nest `impl Trait`
    }
    impl Source for u32 {
        fn values(self) -> impl Iterator<Item = impl Into<u32>> {
            0..self
        }
    }
    out[0] = 3.values().map(Into::<u32>::into).sum();
}

#[kernel]
fn failing_const(out: &mut [u32]) {
    const fn checked(value: u32) -> u32 {
        assert!(value < 4, "too large");
        value
    }
    const VALUE: u32 = checked(4); //~ too large
    out[0] = VALUE;
}

#[kernel]
fn type_id(out: &mut [bool]) {
    out[0] = core::any::TypeId::of::<fn()>() == core::any::TypeId::of::<u8>(); //~ no `TypeId`
}

#[kernel]
fn pointers_into_enums(out: &mut [u32]) {
    let pair = Some((out[0], true));
    let pair: &(u32, bool) = unsafe { core::mem::transmute(&pair) }; //~ relies on a layout
    out[0] = pair.0;
}

#[kernel]
fn pointers_to_tags(out: &mut [u8]) {
    #[repr(u8)]
    enum Code {
        Low = 3,
    }
    out[0] = unsafe { *(&Code::Low as *const Code as *const u8) }; //~ layout
}

fn main() {}
