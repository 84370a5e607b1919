//! Foreign functions that cannot be called as nvcc would, and values that cannot be printed as the host would.

use kernel_runtime::prelude::*;

#[device]
mod declared {
    unsafe extern "system" {
        pub safe fn other_abi();
    }
    #[link(name = "m")]
    unsafe extern "C" {
        pub safe fn linked();
    }
    unsafe extern "C" {
        pub safe static LIMIT: u32;
        pub fn report(count: u32, ...);
        #[link_name = "a.b"]
        pub safe fn dotted();
    }
}

#[kernel]
fn declarations() {
    declared::other_abi(); //~ this ABI
    declared::linked(); //~ `Kernel::link`
    let _ = declared::LIMIT; //~ not a function
    unsafe { declared::report(1) }; //~ variadic
    declared::dotted(); //~ symbol
}

#[device]
#[derive(Clone, Copy)]
#[repr(C)]
enum Mode {
    Fast,
}

#[device]
#[allow(improper_ctypes)]
unsafe extern "C" {
    safe fn slice(values: &[f32]);
    safe fn choice() -> Mode;
    safe fn array(values: [f32; 2]);
    safe fn pair(values: &(u8, u32));
    safe fn tuple(values: (u8, u32));
    safe fn empty(value: Empty);
    safe fn large() -> Large;
}

#[device]
#[repr(C)]
struct Empty;

#[device]
#[repr(C)]
struct Large([u8; 1025]);

#[kernel]
fn passes_slice(values: &[f32]) {
    slice(values); //~ a pointer and a length
}

#[kernel]
fn gets_enum() {
    let Mode::Fast = choice(); //~ an integer in place of an enum
    let _ = Mode::Fast;
}

#[kernel]
fn passes_array() {
    array([1.0, 2.0]); //~ a reference to the array
}

#[kernel]
fn points_to_tuple() {
    pair(&(1, 2)); //~ `c_void`
}

#[kernel]
fn passes_tuple() {
    tuple((1, 2)); //~ `#[repr(C)]` structs of those
}

#[kernel]
fn passes_empty_struct() {
    empty(Empty); //~ no empty structs
}

#[kernel]
fn gets_large_struct() {
    large(); //~ by reference
}

#[kernel]
fn disagrees() {
    #[allow(clashing_extern_declarations)]
    unsafe extern "C" {
        safe fn step(x: f32);
        #[link_name = "step"]
        safe fn wide_step(x: f64);
    }
    step(1.0);
    wide_step(1.0); //~ two different signatures
}

#[device]
mod units {
    #[derive(Debug)]
    pub struct Metres(pub f32);

    impl std::fmt::Display for Metres {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{} m", self.0)
        }
    }

    #[derive(Debug)]
    pub struct List<'a>(pub Option<&'a List<'a>>);
}

#[kernel]
fn displays() {
    kprintln!("{}", units::Metres(1.0)); //~ cannot format `Metres`
}

#[kernel]
fn recurses() {
    kprintln!("{:?}", units::List(None)); //~ a recursive type
}

fn main() {}
