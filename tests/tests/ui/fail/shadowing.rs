//! Programs in which rustc and the macro could take a name for different things.

use kernel_runtime::prelude::*;

#[device]
mod original {
    pub fn value() -> u32 {
        1
    }

    pub const VALUE: u32 = 1;

    pub type Word = u8;

    pub struct Meter(pub u32); //~ duplicate definitions with name `read`

    pub struct Pair(pub u8, pub u8);

    pub trait Read {
        fn read(&self) -> u32;
    }

    impl Read for Meter {
        fn read(&self) -> u32 {
            self.0
        }
    }

    pub struct Guard; //~ has `Drop`
}

mod function {
    #[allow(unused_imports)]
    use super::original::*;

    fn value() -> u32 {
        2
    }

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = value(); //~ takes 0 lifetime arguments
    }
}

mod constant {
    #[allow(unused_imports)]
    use super::original::*;

    const VALUE: u32 = 2;

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = VALUE; //~ VALUE
    }
}

mod alias {
    #[allow(unused_imports)]
    use super::original::*;

    type Word = u16;

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = out[1] as Word as u32; //~ Word
    }
}

mod constructor {
    #[allow(unused_imports)]
    use super::original::*;

    struct Pair(u16, u16);

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = (Pair(200, 100).0 * 2) as u32; //~ hides a device type //~ this literal
    }
}

mod generic_destructor {
    #[kernel_runtime::device]
    struct Holder<T>(T); //~ DeviceTypesCannotHaveDrop

    impl<T> Drop for Holder<T> {
        fn drop(&mut self) {}
    }
}

mod derived_method {
    #[kernel_runtime::device]
    #[derive(Default)]
    struct Start(u32); //~ mismatched types

    impl Start {
        fn default() -> Self {
            Start(1)
        }
    }
}

mod built_in {
    use kernel_runtime::prelude::*;

    fn sync_threads() {}

    #[kernel]
    fn hidden() {
        sync_threads(); //~ sync_threads
    }
}

mod standard_macro {
    macro_rules! matches {
        ($($anything:tt)*) => {
            true
        };
    }

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [bool]) {
        out[0] = matches!(1, 2); //~ matches
    }
}

mod own_panic {
    macro_rules! panic {
        ($($anything:tt)*) => {
            loop {}
        };
    }

    #[kernel_runtime::kernel]
    fn hidden() {
        panic!("not std's"); //~ `panic` is ambiguous
    }
}

mod imported_panic {
    use core::unreachable as panic;

    #[kernel_runtime::kernel]
    fn hidden() {
        panic!("not std's"); //~ standard_panic
    }
}

mod inherent_method {
    use super::original::{Meter, Read};

    impl Meter {
        fn read(&self) -> u32 {
            2
        }
    }

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = Meter(1).read() + Read::read(&Meter(1));
    }
}

mod method_behind_deref {
    #[kernel_runtime::device]
    mod inner {
        pub struct Wrapper(pub u32);

        impl core::ops::Deref for Wrapper {
            type Target = u32;

            fn deref(&self) -> &u32 {
                &self.0
            }
        }
    }

    impl inner::Wrapper {
        fn count_ones(&self) -> u32 {
            0
        }
    }

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = inner::Wrapper(3).count_ones(); //~ OnlyTheHostHasThisMethod
    }
}

mod pattern {
    #[allow(non_upper_case_globals)]
    const limit: u32 = 2;

    #[kernel_runtime::kernel]
    fn hidden(out: &mut [u32]) {
        out[0] = match out[1] {
            limit => 1, //~ limit
            _ => 0,
        };
    }
}

mod destructor {
    impl Drop for super::original::Guard {
        fn drop(&mut self) {}
    }

    #[kernel_runtime::kernel]
    fn hidden() {
        let _guard = super::original::Guard;
    }
}

mod macro_local {
    #[kernel_runtime::device]
    fn step() -> u32 {
        1
    }

    macro_rules! define {
        ($call:expr) => {
            #[kernel_runtime::kernel]
            fn hidden(out: &mut [u32]) {
                let step = || 2;
                out[0] = step() + $call;
            }
        };
    }

    define!(step()); //~ step
}

fn main() {}
