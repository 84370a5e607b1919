//! In a kernel's own scope, rustc checks that a procedural macro has hidden no name.
#![allow(dead_code, unused_imports)]

mod defaults {
    pub const GAIN: u32 = 2;
}

use defaults::*;
fixture_macros::declare_gain!();

#[kernel_runtime::kernel]
fn amplify(out: &mut [u32]) { //~ `GAIN` is ambiguous
    out[0] = GAIN;
}

mod prelude {
    fixture_macros::hide_prelude!();

    #[kernel_runtime::kernel]
    fn measure(out: &mut [usize]) { //~ `size_of` is ambiguous
        out[0] = size_of::<u8>();
    }
}

fn main() {}
