//! A GPU thread has no call stack.

use kernel_runtime::prelude::*;

#[kernel]
fn direct(out: &mut [u32]) {
    fn factorial(n: u32) -> u32 {
        if n == 0 { 1 } else { n * factorial(n - 1) } //~ recurs
    }
    out[0] = factorial(out[0]);
}

#[device]
fn fibonacci(n: u32) -> u32 {
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[device]
mod parity {
    pub fn even(n: u32) -> bool {
        n == 0 || odd(n - 1)
    }

    fn odd(n: u32) -> bool {
        n != 0 && even(n - 1)
    }
}

#[kernel]
fn callers(out: &mut [u32]) {
    out[0] = fibonacci(out[0]); //~ `fibonacci` calls itself
    out[1] = u32::from(parity::even(out[1])); //~ in `odd`
}

#[kernel]
fn growing_types(out: &mut [u32]) {
    fn deeper<T: Copy>(value: T, n: u32) -> u32 {
        if n == 0 { 0 } else { deeper((value, value), n - 1) } //~ larger type
    }
    out[0] = deeper(0_u8, out[0]);
}

#[kernel]
fn long_way_round(out: &mut [u32]) {
    fn a(x: u32) -> u32 { b(x) }
    fn b(x: u32) -> u32 { c(x) }
    fn c(x: u32) -> u32 { d(x) }
    fn d(x: u32) -> u32 { e(x) }
    fn e(x: u32) -> u32 { f(x) }
    fn f(x: u32) -> u32 { g(x) }
    fn g(x: u32) -> u32 { h(x) }
    fn h(x: u32) -> u32 { i(x) }
    fn i(x: u32) -> u32 { j(x) }
    fn j(x: u32) -> u32 { k(x) }
    fn k(x: u32) -> u32 { l(x) }
    fn l(x: u32) -> u32 { if x == 0 { 0 } else { a(x - 1) } } //~ more calls
    out[0] = a(out[0]);
}

fn main() {}
