//! Parameters, options and placements that the attributes refuse.

use kernel_runtime::prelude::*;

#[kernel]
fn returns() -> u32 { //~ return
    1
}

#[kernel]
async fn asynchronous() {} //~ async

#[kernel]
fn vector(_values: Vec<u32>) {} //~ Vec

#[kernel]
fn unlisted<T: Float>(_values: &[T]) {} //~ `T`

#[kernel(U = [f32])] //~ `U`
fn no_such_parameter() {}

#[kernel(fastmath)] //~ fast_math
fn misspelt() {}

#[kernel(block = 2048)] //~ 1024
fn large_block() {}

#[kernel(block = 0)] //~ block
fn empty_block() {}

#[kernel] //~ function
struct NotAFunction;

struct Host;

#[device(inline)] //~ device
fn with_options() {}

#[kernel]
fn anonymous_type(_value: impl Float) {} //~ `impl Trait`

#[kernel(fma, fma)] //~ twice
fn repeated_option() {}

#[kernel(T = [f32, f32])] //~ twice
fn repeated_instance<T: Float>(_value: T) {}

#[kernel(T = [])] //~ empty
fn no_instances<T: Float>(_value: T) {}

#[kernel((A, B) = [(f32, f64), (f32,)])] //~ 2 arguments
fn short_pair<A: Float, B: Float>(_a: A, _b: B) {}

#[kernel(open)]
fn open<T: Copy>(_value: T) {}

#[kernel(block = 32)] //~ options of its kernel
type with_a_block = open<u32>;

#[kernel]
type bare = open; //~ no generic arguments

#[kernel(T = [u32])]
fn closed<T: Copy>(_value: T) {}

#[kernel]
type not_open = closed<u8>; //~ the option `open` //~ 2 generic arguments

struct Wrapper<T>(T);

#[kernel]
type no_kernel = Wrapper<u8>; //~ no instance of an open kernel //~ 2 generic arguments

#[kernel(T = [u32])] //~ Float
fn unmet_bound<T: Float>(_value: T) {}

#[kernel(A = [1, 2, 3, 4, 5, 6], B = [1, 2, 3, 4, 5, 6], C = [1, 2, 3, 4, 5, 6], D = [1, 2, 3, 4, 5, 6])]
fn too_many_instances<const A: u8, const B: u8, const C: u8, const D: u8>() {} //~ 1024 instances

#[kernel(block = [2, 2, 2, 2])] //~ three dimensions
fn four_dimensions() {}

#[kernel(block = 32 32)] //~ expected `,`
fn missing_comma() {}

impl Host {
    #[kernel]
    fn method(&self) {} //~ cannot be a method
}

fn main() {}
