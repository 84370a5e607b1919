//! Errors that show only as rustc generates code, and so only when a crate has no other.

use kernel_runtime::prelude::*;

#[device]
struct Metres(u32);

impl Metres {
    fn feet(self) -> u32 {
        self.0 * 3
    }
}

#[device]
fn height() -> u32 {
    Metres(2).feet()
}

#[kernel]
fn measure(out: &mut [u32]) {
    out[0] = height(); //~ `feet`
}

// The file names the const only once, so the helper takes it for a misspelt local, which rustc would report.
macro_rules! hidden_const {
    ($name:ident) => {
        #[allow(non_upper_case_globals)]
        const $name: u32 = 1;

        #[device]
        fn one() -> u32 {
            $name
        }
    };
}

hidden_const!(gain);

#[kernel] //~ cannot be compiled
fn amplify(out: &mut [u32]) {
    out[0] = one();
}

fn main() -> kernel_runtime::Result<()> {
    let dev = Device::cpu();
    let stream = cudarc::driver::CudaContext::new(0).unwrap().default_stream();
    kernel_runtime::cudarc_0_19::lend(&stream, &dev.upload(&[true])?, |_| ())?; //~ use `u8`
    amplify::launch(&dev, 1, &mut dev.zeros(1)?)?;
    measure::launch(&dev, 1, &mut dev.zeros(1)?)
}
