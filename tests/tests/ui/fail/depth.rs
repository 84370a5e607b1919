//! Types and calls that nest beyond a limit.
#![recursion_limit = "2048"]

use kernel_runtime::prelude::*;

#[kernel]
fn aliases(out: &mut [u8]) {
    macro_rules! chain {
        ($last:ident) => {};
        ($inner:ident $outer:ident $($rest:ident)*) => {
            type $outer = [[[[[[[[[[[[[[[[$inner; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1]; 1];
            chain!($outer $($rest)*);
        };
    }
    chain!(u8 A B C D E F G H I J K L M N O P Q);
    out[0] = size_of::<Q>() as u8; //~ nest more than 256 deep
}

#[device]
mod nesting {
    pub trait Depth {
        fn depth() -> u32;
    }

    impl Depth for u8 {
        fn depth() -> u32 {
            0
        }
    }

    impl<T: Depth> Depth for (T, T) {
        fn depth() -> u32 {
            T::depth() + 1
        }
    }

    pub type Two<T> = ((T, T), (T, T));
    pub type Eight<T> = Two<Two<Two<Two<T>>>>;
}

#[kernel]
fn parts(out: &mut [u32]) {
    use nesting::{Depth, Eight};
    out[0] = <Eight<Eight<u8>>>::depth(); //~ parts
}

#[kernel]
fn calls(out: &mut [u32]) { //~ more than 4096 deep
    macro_rules! loops {
        ($inner:expr) => { loop { loop { loop { loop { loop { loop { loop { loop { $inner } } } } } } } } };
    }
    macro_rules! chain {
        ($first:ident $($rest:ident)*; $($inner:ident)*) => {$(
            fn $rest(x: u32) -> u32 { loops!(loops!(loops!(loops!(return $inner(x))))) }
        )*};
    }
    fn f0(x: u32) -> u32 {
        x
    }
    chain!(
        f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27
        f28 f29 f30 f31 f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45 f46 f47 f48 f49 f50 f51 f52
        f53 f54 f55 f56 f57 f58 f59 f60 f61 f62 f63 f64 f65 f66 f67 f68 f69 f70;
        f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27
        f28 f29 f30 f31 f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45 f46 f47 f48 f49 f50 f51 f52
        f53 f54 f55 f56 f57 f58 f59 f60 f61 f62 f63 f64 f65 f66 f67 f68 f69
    );
    out[0] = f70(out[0]);
}

fn main() {}
