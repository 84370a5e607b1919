//! Code beside procedural macros, where what they write makes no difference.

use crate::{one, run};
use fixture_macros::{Blank, unchanged, verbatim, write_kernel};

mod defaults {
    pub const LEVEL: u32 = 2;
}
use defaults::*;

verbatim! {
    #[kernel_runtime::kernel]
    fn passed_through(out: &mut [u32]) {
        out[0] = seed() + LEVEL;
    }
}

write_kernel!();

fn seed() -> u32 {
    40
}

#[derive(Clone, Blank)]
#[blank]
struct Marker;

#[test]
fn a_procedural_macro_writes_a_kernel() {
    assert_eq!(run(|dev, out| passed_through::launch(dev, one(), out)), 42);
    assert_eq!(run(|dev, out| written::launch(dev, one(), out)), 40);
}

#[test]
#[unchanged]
fn a_kernel_under_an_attribute_uses_a_type_with_a_derive() {
    check!(Some(Marker.clone()).map_or(0, |Marker| LEVEL), 2);
}

#[test]
fn names_are_pasted() {
    macro_rules! getter {
        ($name:ident) => {
            paste::paste! {
                const [<$name:upper _ 2>]: u32 = 2;

                fn [<get_ $name>]() -> u32 {
                    [<$name:upper _ 2>]
                }
            }
        };
    }
    getter!(size);
    check!(get_size(), 2);
}
