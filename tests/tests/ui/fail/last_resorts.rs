//! Errors that show only as rustc generates code, and so only when a crate has no other.

use kernel_runtime::prelude::*;

fn main() -> kernel_runtime::Result<()> {
    let stream = cudarc::driver::CudaContext::new(0).unwrap().default_stream();
    kernel_runtime::cudarc_0_19::lend(&stream, &Device::cpu().upload(&[true])?, |_| ()) //~ use `u8`
}
