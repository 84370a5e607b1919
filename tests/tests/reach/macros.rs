//! Users' `macro_rules!`, around device code and inside it.

use crate::{one, run};
use kernel_runtime::prelude::*;

#[test]
fn an_argument_keeps_its_precedence() {
    macro_rules! doubled {
        ($helper:ident, $kernel:ident, $value:expr) => {
            #[device]
            fn $helper() -> u32 {
                $value * 2
            }

            #[kernel]
            fn $kernel(out: &mut [u32]) {
                out[0] = 100 * $value + $helper();
            }
        };
    }
    doubled!(six, both, 1 + 2);
    assert_eq!(run(|dev, out| both::launch(dev, one(), out)), 306);
    assert_eq!(six(), 6);

    macro_rules! module {
        ($value:expr, $choice:expr) => {
            #[device]
            mod nested {
                macro_rules! twice {
                    () => {
                        $value * 2
                    };
                }

                pub fn value() -> u32 {
                    assert!($value * 2 == 6);
                    10 * $choice + u32::min($value, 5) + twice!()
                }
            }
        };
    }
    module!(1_u32 + 2, if cfg!(test) { 1 } else { 2 });
    check!(nested::value(), 19);
}

#[test]
fn a_macros_local_is_not_its_callers() {
    macro_rules! with_local {
        ($name:ident, $value:expr) => {
            #[device]
            fn helper($name: u32) -> u32 {
                let x = 10;
                x * $value
            }

            #[kernel]
            fn both($name: u32, out: &mut [u32]) {
                let x = 1000;
                out[0] = x * $value + helper($name);
            }
        };
    }
    with_local!(x, x + 1);
    assert_eq!(run(|dev, out| both::launch(dev, one(), 2, out)), 3030);
}

#[test]
fn types_paths_patterns_and_statements_as_arguments() {
    macro_rules! classify {
        ($ty:ty, $convert:path, $small:pat, $prepare:stmt, $result:block) => {
            #[kernel]
            #[allow(unused_variables, redundant_semicolons)]
            fn classify(value: $ty, out: &mut [u32]) {
                $prepare
                $prepare;
                out[0] = match $convert(<$ty>::min(value, 9)) {
                    $small => $result,
                    other => other,
                };
            }
        };
    }
    classify!(u8, u32::from, 1 | 2, let base: u32 = 40, { base + 2 });
    assert_eq!(run(|dev, out| classify::launch(dev, one(), 2, out)), 42);
    assert_eq!(run(|dev, out| classify::launch(dev, one(), 200, out)), 9);
}

#[test]
fn one_macro_writes_many_items_with_one_name() {
    macro_rules! scaled {
        ($($module:ident = $factor:literal),*) => {$(
            mod $module {
                #[kernel_runtime::device]
                pub fn scale(value: u32) -> u32 {
                    value * $factor
                }
            }
        )*};
    }
    scaled!(tens = 10, hundreds = 100);
    check!(tens::scale(2) + hundreds::scale(3), 320);
}

#[test]
fn the_same_text_in_two_modules_names_different_items() {
    macro_rules! module {
        ($name:ident, $factor:literal) => {
            mod $name {
                #[kernel_runtime::device]
                const FACTOR: u32 = $factor;

                #[kernel_runtime::device]
                pub fn factor() -> u32 {
                    FACTOR
                }
            }
        };
    }
    module!(first, 1);
    module!(second, 20);
    check!(first::factor() + second::factor(), 21);
}

#[device]
mod generated {
    pub trait Width {
        const BITS: u32;
    }

    macro_rules! widths {
        ($($ty:ty => $bits:expr),* $(,)?) => {$(
            impl Width for $ty {
                const BITS: u32 = $bits * 8;
            }
        )*};
    }

    widths!(u8 => 1, [u8; 3] => 1 + 2);

    macro_rules! sum {
        () => { 0 };
        ($first:expr $(, $rest:expr)*) => {{
            let value = $first;
            value + sum!($($rest),*)
        }};
    }

    pub fn total(value: u32) -> u32 {
        sum!(1, value, <[u8; 3] as Width>::BITS, <u8 as Width>::BITS)
    }
}

#[test]
fn macros_in_a_device_module() {
    check!(generated::total(100), 133);
}

#[test]
fn a_macro_in_a_kernel_sees_the_locals_of_its_definition() {
    #[kernel]
    fn hygienic(x: u32, out: &mut [u32]) {
        macro_rules! mix {
            ($value:expr) => {
                'search: loop {
                    let y = x;
                    if y > 0 {
                        break 'search y * 100 + $value;
                    }
                }
            };
        }
        let (x, y) = (x + 1, 20);
        out[0] = mix!(x + y);
    }
    assert_eq!(run(|dev, out| hygienic::launch(dev, one(), 3, out)), 324);
}

#[test]
fn an_expression_with_braces_ends_a_statement() {
    macro_rules! twice {
        ($count:ident, $body:expr) => {{
            let mut $count = 0;
            while $count < 2 { $body $count += 1; }
        }};
    }
    check!(
        {
            let mut sum = 0;
            twice!(turn, {
                sum += turn + 1;
            });
            twice!(
                turn,
                if turn > 0 {
                    sum *= 10
                }
            );
            sum
        },
        30
    );
}

#[test]
fn a_macro_in_an_unnamed_const_writes_an_impl() {
    struct Flags(u32);

    macro_rules! accessor {
        ($ty:ty) => {
            impl $ty {
                fn bits(&self) -> u32 {
                    self.0
                }
            }
        };
    }

    const _: () = {
        accessor!(Flags);
    };
    check!(Flags(5).bits(), 5);
}
