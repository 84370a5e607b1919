//! Modules in files of their own, which name each other.

#[macro_use]
mod operators;
#[path = "elsewhere/renamed.rs"]
mod moved;
mod nested;
mod sharing;

use nested::{Point, inner::deep};

#[test]
fn files_are_found_as_rustc_finds_them() {
    check!((Point(9) - Point(2)).0 + deep() + moved::beside::VALUE, 327);
}

#[test]
fn a_file_shares_its_macros_by_an_inner_attribute() {
    check!(shared_value!(), 8);
}

#[test]
fn files_are_included_from_beside_the_caller() {
    check!(include!("elsewhere/value.in") + include_bytes!("elsewhere/value.in")[0] as u32, 42 + 52);
    check!(include_str!("elsewhere/value.in").pluses() + module_path!().len() as u32, 1 + 12);

    trait Pluses {
        fn pluses(&self) -> u32;
    }

    impl Pluses for str {
        fn pluses(&self) -> u32 {
            self.as_bytes().iter().filter(|&&byte| byte == b'+').count() as u32
        }
    }
}
