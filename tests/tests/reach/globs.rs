//! Globs that bring rivals, form cycles, or pass a name on in only one namespace.
#![allow(unused, hidden_glob_reexports, ambiguous_glob_reexports, non_camel_case_types)]

mod first {
    pub const GAIN: u32 = 1;
}

mod second {
    pub const GAIN: u32 = 2;
}

mod both {
    use super::first::*;
    pub use super::second::*;
}

const GAIN: u32 = 3;

#[test]
fn a_private_rival_that_comes_first_keeps_a_name_in_its_module() {
    use both::*;
    check!(GAIN, 3);
}

mod ring {
    pub use self::inner::*;
    pub const OUTER: u32 = 10;

    mod inner {
        pub use super::*;
        pub use crate::globs::first::*;

        pub fn sum() -> u32 {
            OUTER + GAIN
        }
    }
}

#[test]
fn globs_form_a_cycle() {
    check!(ring::sum() + 100 * ring::GAIN, 111);
}

mod records {
    pub struct sealed(u32);
    pub struct open {}

    fn open() -> u32 {
        1
    }
}

mod functions {
    pub fn sealed(_: u32) -> u32 {
        20
    }

    pub fn open() -> u32 {
        300
    }
}

#[test]
fn an_import_leaves_out_a_private_function_of_a_types_name() {
    use functions::*;
    use records::{open, sealed};
    check!(sealed(0) + open(), 320);
}

mod rivals {
    pub mod doubling {
        pub trait Scale {
            fn twice(self) -> u32;
        }

        impl Scale for u32 {
            fn twice(self) -> u32 {
                2 * self
            }
        }
    }

    pub mod other {
        pub trait Scale {}
    }

    use self::other::*;

    pub use self::doubling::*;
}

trait Fallback {
    fn twice(&self) -> u32 {
        7
    }
}

impl Fallback for u32 {}

#[test]
fn a_trait_that_a_private_rival_keeps_in_its_module_is_not_in_scope() {
    use rivals::*;
    check!(5u32.twice(), 7);
}

mod late {
    macro_rules! import {
        () => {
            pub use super::named::GAIN;
        };
    }
    import!();
    pub use super::first::*;
}

mod relay {
    pub use super::late::*;
}

mod named {
    pub use super::relay::GAIN;
    pub use super::second::*;
}

#[test]
fn an_import_that_a_macro_writes_leads_back_to_the_glob_beside_it() {
    check!(late::GAIN + 10 * named::GAIN, 11);
}
