//! rustc confirms the layout of each struct that crosses a launch.
#![allow(dead_code)]

mod records {
    fixture_macros::hide_prelude!();

    #[kernel_runtime::device]
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Wider {
        pub count: u16,
    }

    /// It has the size and the alignment that it seems to have.
    #[kernel_runtime::device]
    #[derive(Clone, Copy)]
    #[repr(C)]
    pub struct Moved {
        pub flag: u8,
        pub count: u16,
        pub total: u64,
    }
}

#[kernel_runtime::kernel]
fn by_value(_record: records::Wider) {} //~ lays `Wider` out differently

#[kernel_runtime::kernel]
fn in_a_slice(_scale: f32, _records: Option<&mut [[records::Moved; 2]]>) {} //~ lays `[Moved; 2]` out differently

fn main() {}
