//! The memory that the threads of a block share.

use super::Plain;

/// `kernel_ir::interface::DYNAMIC_SHARED_ALIGN`.
const DYNAMIC_ALIGN: usize = 128;

pub fn shared<T>() -> &'static mut T {
    &mut *intrinsics::shared::<T>()
}

pub fn shared_slice<T: Plain>() -> &'static mut [T] {
    let (size, align) = (intrinsics::size_of::<T>(), intrinsics::align_of::<T>());
    assert!(
        align <= DYNAMIC_ALIGN,
        "`shared_slice` is aligned to {} bytes, but its element needs {}: use `shared` instead",
        DYNAMIC_ALIGN,
        align
    );
    let len = if size == 0 { 0 } else { intrinsics::div(intrinsics::dynamic_shared_bytes() as usize, size) };
    &mut *intrinsics::slice_from_parts(intrinsics::dynamic_shared() as *const T, len)
}
