//! Mistakes in `ptx!`. None reaches LLVM, and each gets one error.

use kernel_runtime::prelude::*;

#[kernel]
fn templates(x: u32) {
    unsafe {
        ptx!(); //~ needs a template
        ptx!(b"exit;"); //~ expected a template
        ptx!("mov.u32 {1}, 0;", in(reg) x); //~ `{1}` names no operand
        ptx!("{ .reg .b32 t; }"); //~ names no operand
        ptx!("add {"); //~ unmatched `{`
        ptx!("{{ exit;"); //~ leaves `{{` open
        ptx!("}} exit;"); //~ has not opened
        ptx!("/* exit;"); //~ leaves `/*` open
        ptx!("// é"); //~ cannot contain
        ptx!("\0"); //~ cannot contain
        ptx!("mov.u32 %0, 1;", in(reg) x); //~ `%0` is no operand
        ptx!("mov.u32 $0, 1;", in(reg) x); //~ never uses this operand
        ptx!(".reg .b32 %r1;"); //~ its own registers
    }
}

#[kernel]
fn arguments(x: u32) {
    unsafe {
        ptx!("{}", x); //~ expected an operand
        ptx!("{}", in("r") x); //~ expected `(reg)`
        ptx!("{}", out(reg) _); //~ has no type
        ptx!("{a}", a = in(reg) x, a = in(reg) x); //~ two operands named `a`
        ptx!("", options(nostack)); //~ no option `nostack`
        ptx!("", options(pure)); //~ without outputs
        ptx!("", options(nomem, readonly)); //~ exclude each other
        ptx!("", requires(hopper)); //~ expected a target
    }
}

#[kernel]
fn without_unsafe() {
    ptx!("exit;"); //~ unsafe
}

#[kernel]
fn immutable(x: u32) {
    unsafe { ptx!("add.u32 {0}, {0}, 1;", inout(reg) x) } //~ cannot borrow `x` as mutable
}

#[kernel]
fn byte(x: u8) {
    unsafe { ptx!("{}", in(reg) x) } //~ cannot hold a `u8`
}

#[kernel]
fn slice(x: &[u32]) {
    unsafe { ptx!("{}", in(reg) x) } //~ cannot hold a `&[u32]`
}

#[kernel]
fn empty(x: [u32; 0]) {
    unsafe { ptx!("{}", in(reg) x) } //~ at least one value
}

#[kernel]
fn number_as_address(x: u32) {
    unsafe { ptx!("{}", in(shared) x) } //~ a reference or a pointer
}

#[kernel]
fn float_constant() {
    unsafe { ptx!("{}", const 1.5_f32) } //~ an integer of up to 64 bits
}

#[kernel]
fn element(x: [u32; 2]) {
    unsafe { ptx!("{0[2]}", in(reg) x) } //~ element 2
}

#[kernel]
fn crowd(x: [u32; 600]) {
    unsafe { ptx!("{}", in(reg) x) } //~ at most 512
}

#[kernel]
fn known_too_late(x: u32, y: &[u32]) {
    unsafe {
        ptx!("{}", const x); //~ must be a constant
        ptx!("{}", in(shared) &y[0]); //~ address in shared memory
        ptx!("{}", in(global) &x); //~ address in global memory
        ptx!("", requires(sm_81)); //~ unknown target `sm_81`
        ptx!("", requires(ptx = 7.9)); //~ unknown PTX version
    }
}

fn main() {}
