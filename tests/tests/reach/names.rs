//! Names that a macro could take for something else.

use kernel_runtime::prelude::*;

#[device]
#[derive(Clone, Copy)]
enum Op {
    Add,
    Mul(u32),
}

#[test]
fn variants_come_through_a_glob_inside_a_helper() {
    #[device]
    fn apply(op: Op, x: u32) -> u32 {
        use Op::*;
        match op {
            Add => x + 1,
            Mul(factor) => x * factor,
        }
    }
    check!(apply(Op::Mul(3), apply(Op::Add, 4)), 15);
}

#[device]
fn area(side: u32) -> u32 {
    max(Range { side }.side, 1) * TAU
}

#[device]
const TAU: u32 = 6;

#[device]
struct Range {
    side: u32,
}

#[device]
fn max(a: u32, b: u32) -> u32 {
    a + b
}

#[test]
fn a_helper_uses_its_files_own_items_that_have_built_in_names() {
    check!(area(2), 18);
}

/// Editors add this import, and it names another macro than the prelude does.
mod imported_panic {
    use core::panic;

    #[kernel_runtime::device]
    pub fn checked(n: u32) -> u32 {
        if n > 9 { panic!("too large") } else { n }
    }
}

#[test]
fn the_panic_of_core_can_be_imported() {
    check!(imported_panic::checked(3), 3);
}
