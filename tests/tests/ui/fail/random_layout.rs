//! With `-Zrandomize-layout`, no layout can be predicted.

#[kernel_runtime::kernel]
fn pair(_pair: (u8, u32)) {} //~ does not know

fn main() {}
