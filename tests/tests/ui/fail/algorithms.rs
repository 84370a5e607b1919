//! Types and closures that an algorithm refuses.
#![allow(dead_code)]

use kernel_runtime::prelude::*;

fn long_keys(dev: &Device, x: &mut Buffer<(u128, u8)>) -> kernel_runtime::Result<()> {
    algorithms::sort!((u128, u8); dev, x) //~ at most 16 bytes
}

fn large_elements(dev: &Device, x: &mut Buffer<[u32; 40]>) -> kernel_runtime::Result<()> {
    algorithms::sort_by_key!([u32; 40] => u32; dev, x, |it| it[0]) //~ at most 128 bytes
}

fn allocates(dev: &Device, x: &mut Buffer<u32>) -> kernel_runtime::Result<()> {
    algorithms::map!(u32; dev, x, |x| vec![x].len() as u32) //~ heap
}

fn main() {}
