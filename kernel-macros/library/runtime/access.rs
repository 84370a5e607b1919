//! Wide accesses, other views of plain data, and hints for the caches.

use super::Plain;
use super::atomic::{Atomic, moved};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(16))]
pub struct Wide<T>(pub T);

pub fn cast<A: Plain, B: Plain>(value: A) -> B {
    intrinsics::transmute::<A, B>(value)
}

fn cast_pointer<A, B>(slice: *const [A]) -> *mut [B] {
    let (size, align) = (intrinsics::size_of::<B>(), intrinsics::align_of::<B>());
    let bytes = intrinsics::slice_len(slice) * intrinsics::size_of::<A>();
    let first = slice as *const A as *const B;
    assert!(size != 0, "cannot view a slice as elements of no size");
    assert!(intrinsics::rem(bytes, size) == 0, "cannot view {} bytes as elements of {} bytes", bytes, size);
    if align > intrinsics::align_of::<A>() {
        let aligned = bytes == 0 || intrinsics::address(first) & (align - 1) == 0;
        assert!(aligned, "cannot view this slice as elements that are aligned to {} bytes: it is not", align);
    }
    intrinsics::slice_from_parts(first, intrinsics::div(bytes, size))
}

pub fn cast_slice<A: Plain, B: Plain>(slice: &[A]) -> &[B] {
    &*cast_pointer::<A, B>(slice as *const [A])
}

pub fn cast_slice_mut<A: Plain, B: Plain>(slice: &mut [A]) -> &mut [B] {
    &mut *cast_pointer::<A, B>(slice as *mut [A] as *const [A])
}

pub fn load_streaming<T: Atomic>(place: &T) -> T {
    intrinsics::transmute(intrinsics::load_streaming(moved(place) as *const T::__Moved))
}

pub fn load_past_l1<T: Atomic>(place: &T) -> T {
    intrinsics::transmute(intrinsics::load_past_l1(moved(place) as *const T::__Moved))
}

pub fn store_streaming<T: Atomic>(place: &mut T, value: T) {
    intrinsics::store_streaming(moved(place), intrinsics::transmute(value));
}

pub fn prefetch<T>(place: &T) {
    intrinsics::prefetch(place as *const T as *const u8);
}
