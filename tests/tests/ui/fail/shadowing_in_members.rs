//! As `shadowing`, in methods, in inner modules, and in functions that have no checked copy.

mod pattern {
    #[allow(non_upper_case_globals)]
    const limit: u32 = 2;

    #[kernel_runtime::device]
    mod inner {
        #[allow(unused_imports)]
        use super::*;

        pub struct Level(pub u32);

        impl Level {
            pub fn is_limit(&self) -> bool {
                let limit = self.0 else { return false }; //~ limit
                true
            }
        }

        pub mod deeper {
            #[allow(unused_imports)]
            use super::super::*;

            pub fn is_limit(level: u32) -> bool {
                matches!(level, limit) //~ limit
            }
        }
    }
}

mod macro_local {
    macro_rules! define {
        ($first:expr, $second:expr, $third:expr, $fourth:expr) => {
            #[kernel_runtime::device]
            mod inner {
                pub fn step() -> u32 {
                    1
                }

                pub struct Walk;

                impl Walk {
                    pub fn inherent(&self) -> u32 {
                        let step = || 2;
                        step() + $first
                    }
                }

                pub trait Go {
                    fn provided(&self) -> u32 {
                        let step = || 2;
                        step() + $second
                    }
                }

                impl Go for u8 {
                    fn provided(&self) -> u32 {
                        let step = || 2;
                        step() + $third
                    }
                }

                pub fn with_a_type() -> u32 {
                    struct Two(u32);
                    let step = || Two(2).0;
                    step() + $fourth
                }
            }
        };
    }

    define!(
        step(), //~ step
        step(), //~ step
        step(), //~ step
        step()  //~ step
    );
}

mod host_trait {
    use kernel_runtime::prelude::*;

    trait Padded: Sized {
        fn len(&self) -> usize {
            64
        }

        fn abs(self) -> i32 {
            0
        }
    }

    impl Padded for [u32; 3] {}
    impl Padded for &i32 {}

    #[kernel]
    fn before_unsizing(out: &mut [usize]) {
        out[0] = [1u32, 2, 3].len(); //~ OnlyTheHostHasThisMethod
    }

    #[kernel]
    fn before_dereferencing(values: &[i32], out: &mut [i32]) {
        out[0] = values.iter().map(|value| value.abs()).sum(); //~ OnlyTheHostHasThisMethod
    }
}

mod standard_macro {
    macro_rules! assert {
        ($($anything:tt)*) => {};
    }

    #[kernel_runtime::kernel]
    fn hidden() {
        assert!(1 > 2); //~ assert
    }
}

fn main() {}
