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
fn either_target(out: &mut [bool]) {
    out[0] = target::exactly(out.len() as u32); //~ a question about the target
}

#[kernel]
fn unsized_struct(x: &[u32], out: &mut [u32]) {
    struct Row([u32]);
    let row = unsafe { &*(x as *const [u32] as *const Row) }; //~ unsized type
    out[0] = row.0[0];
}

#[kernel]
fn unsizing_struct(out: &mut [u32]) {
    struct Row<T: ?Sized>(T);
    let row: &Row<[u32]> = &Row([1, 2]); //~ into a slice
    out[0] = row.0[0];
}

fn main() {}
