//! What the attributes' expansions use to have rustc check what they assumed, and to stand for device code.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Stands in for a kernel's own `__compiled`, which is missing only after an error.
pub trait Uncompiled {
    fn __compiled() -> &'static crate::Kernel {
        unreachable!("a crate with errors has no code")
    }
}

impl<T> Uncompiled for T {}

/// Whether two results of `module_path!()` are the same after the name of the crate.
pub const fn is_module(found: &str, wanted: &str) -> bool {
    let (mut found, mut wanted) = (below_root(found), below_root(wanted));
    while let ([a, found_rest @ ..], [b, wanted_rest @ ..]) = (found, wanted) {
        // Only rustc writes the `r#` of a raw name.
        match found {
            [b'r', b'#', rest @ ..] => found = rest,
            _ if *a == *b => (found, wanted) = (found_rest, wanted_rest),
            _ => return false,
        }
    }
    found.is_empty() && wanted.is_empty()
}

const fn below_root(path: &str) -> &[u8] {
    let mut rest = path.as_bytes();
    while let [first, after @ ..] = rest
        && *first != b':'
    {
        rest = after;
    }
    rest
}

/// Stands for a `ptx!`.
///
/// # Safety
///
/// The PTX keeps Rust's rules, and does only what its operands and options say.
#[track_caller]
pub unsafe fn inline_ptx(_spec: &[u8]) {
    crate::device::device_only("ptx!")
}

/// Uses an operand of `ptx!`, and gives what an output starts as.
pub fn ptx_value<T>(value: T) -> T {
    value
}

/// Stands for an output of `ptx!`.
pub fn uninit<T>() -> T {
    unreachable!("`ptx!` has panicked before")
}

/// The body that a foreign function has on the host.
#[track_caller]
pub fn foreign(name: &str) -> ! {
    panic!("`{name}` is foreign device code, which only a kernel on a GPU can call")
}

pub const fn has_layout<T>(_: PhantomData<T>, size: u64, align: u32) -> bool {
    size_of::<T>() as u64 == size && align_of::<T>() as u64 == align as u64
}

pub const fn room_for<T>(_: PhantomData<T>) -> MaybeUninit<T> {
    MaybeUninit::uninit()
}

/// # Safety
///
/// `field` points into `value`.
pub const unsafe fn is_field<T, F>(value: *const T, field: *const F, offset: u64, size: u64) -> bool {
    // SAFETY: they are in one allocation.
    unsafe { field.byte_offset_from(value) as u64 == offset && size_of::<F>() as u64 == size }
}

/// # Safety
///
/// `value` has `size` initialised bytes at `offset`.
pub const unsafe fn bits<T>(value: *const T, offset: usize, size: usize) -> u128 {
    let mut bytes = [0; 16];
    // SAFETY: the contract says so.
    unsafe { value.cast::<u8>().add(offset).copy_to_nonoverlapping(bytes.as_mut_ptr(), size) };
    u128::from_le_bytes(bytes)
}

pub const fn result_size<R>(_function: &impl FnOnce() -> R) -> usize {
    size_of::<R>()
}
