//! Raw pointers.
//!
//! Copies and swaps are untyped. They move `MaybeUninit`s, which keep every byte.

mod non_null;
mod volatile;

pub use self::non_null::NonNull;
pub use self::volatile::{read_volatile, write_volatile};

use core::mem::MaybeUninit;

pub fn dangling<T>() -> *const T {
    align_of::<T>() as *const T
}

pub fn dangling_mut<T>() -> *mut T {
    align_of::<T>() as *mut T
}

pub fn null<T>() -> *const T {
    0usize as *const T
}

pub fn null_mut<T>() -> *mut T {
    0usize as *mut T
}

pub fn from_ref<T: ?Sized>(value: &T) -> *const T {
    value as *const T
}

pub fn from_mut<T: ?Sized>(value: &mut T) -> *mut T {
    value as *mut T
}

pub fn slice_from_raw_parts<T>(first: *const T, len: usize) -> *const [T] {
    intrinsics::slice_from_parts(first, len) as *const [T]
}

pub fn slice_from_raw_parts_mut<T>(first: *mut T, len: usize) -> *mut [T] {
    intrinsics::slice_from_parts(first as *const T, len)
}

pub fn eq<T: ?Sized>(a: *const T, b: *const T) -> bool {
    a == b
}

pub fn addr_eq<T: ?Sized, U: ?Sized>(a: *const T, b: *const U) -> bool {
    a.addr() == b.addr()
}

pub unsafe fn read<T>(from: *const T) -> T {
    intrinsics::read(from)
}

pub unsafe fn write<T>(to: *mut T, value: T) {
    intrinsics::write(to, value);
}

pub unsafe fn drop_in_place<T: ?Sized>(place: *mut T) {
    intrinsics::drop_glue(place);
}

pub unsafe fn read_unaligned<T>(from: *const T) -> T {
    let mut value = intrinsics::uninit::<T>();
    copy_nonoverlapping(from as *const u8, &mut value as *mut T as *mut u8, size_of::<T>());
    value
}

pub unsafe fn write_unaligned<T>(to: *mut T, value: T) {
    copy_nonoverlapping(&value as *const T as *const u8, to as *mut u8, size_of::<T>());
    core::mem::forget(value);
}

pub unsafe fn replace<T>(place: *mut T, value: T) -> T {
    core::mem::replace(&mut *place, value)
}

pub unsafe fn swap<T>(a: *mut T, b: *mut T) {
    core::mem::swap(untyped(a, 0), untyped(b, 0));
}

/// The element at `index`.
fn untyped<'a, T>(first: *const T, index: usize) -> &'a mut MaybeUninit<T> {
    &mut *intrinsics::offset(first as *const MaybeUninit<T>, index)
}

pub unsafe fn swap_nonoverlapping<T>(a: *mut T, b: *mut T, count: usize) {
    let mut i = 0usize;
    while !intrinsics::is_zero_sized::<T>() && i < count {
        core::mem::swap(untyped(a, i), untyped(b, i));
        i += 1;
    }
}

pub unsafe fn copy_nonoverlapping<T>(from: *const T, to: *mut T, count: usize) {
    let mut i = 0usize;
    while !intrinsics::is_zero_sized::<T>() && i < count {
        *untyped(to, i) = *untyped(from, i);
        i += 1;
    }
}

pub unsafe fn copy<T>(from: *const T, to: *mut T, count: usize) {
    if intrinsics::is_zero_sized::<T>() || intrinsics::address(to) <= intrinsics::address(from) {
        return copy_nonoverlapping(from, to, count);
    }
    let mut i = count;
    while i > 0 {
        i -= 1;
        *untyped(to, i) = *untyped(from, i);
    }
}

pub unsafe fn write_bytes<T>(to: *mut T, byte: u8, count: usize) {
    let mut i = 0usize;
    while i < count * size_of::<T>() {
        *intrinsics::offset(to as *const u8, i) = byte;
        i += 1;
    }
}

/// The least `n` with `n * stride == gap` modulo `align`, a power of two, or `usize::MAX` if there is none.
fn steps_to_cover(gap: usize, stride: usize, align: usize) -> usize {
    let twos = intrinsics::min(stride.trailing_zeros(), align.trailing_zeros());
    if gap.trailing_zeros() < twos {
        return usize::MAX;
    }
    // Each of Newton's steps doubles the bits of the odd part's inverse that are right, from 3.
    let odd = stride >> twos;
    let mut inverse = odd;
    for _ in 0..5u32 {
        inverse *= 2 - odd * inverse;
    }
    (gap >> twos) * inverse & ((align >> twos) - 1)
}

macro_rules! pointer {
    ($kind:tt) => {
        impl<T: ?Sized> *$kind T {
            pub fn addr(self) -> usize {
                self as *const u8 as usize
            }

            pub fn is_null(self) -> bool {
                intrinsics::address(self as *const u8) == 0
            }

            pub fn cast<U>(self) -> *$kind U {
                self as *$kind U
            }

            pub unsafe fn as_ref<'a>(self) -> Option<&'a T> {
                if self.is_null() { None } else { Some(&*self) }
            }

            pub unsafe fn as_ref_unchecked<'a>(self) -> &'a T {
                &*self
            }
        }

        impl<T> Default for *$kind T {
            fn default() -> Self {
                0usize as *$kind T
            }
        }

        impl<T> *$kind T {
            pointer!($kind, add byte_add wrapping_add wrapping_byte_add: usize, +);
            pointer!($kind, sub byte_sub wrapping_sub wrapping_byte_sub: usize, -);
            pointer!($kind, offset byte_offset wrapping_offset wrapping_byte_offset: isize, +);

            pub unsafe fn offset_from(self, origin: *const T) -> isize {
                assert!(size_of::<T>() != 0, "assertion failed: 0 < pointee_size && pointee_size <= isize::MAX as usize");
                (self.addr() - origin.addr()) as isize / size_of::<T>() as isize
            }

            pub unsafe fn offset_from_unsigned(self, origin: *const T) -> usize {
                (self.addr() - origin.addr()) / size_of::<T>()
            }

            pub unsafe fn byte_offset_from<U: ?Sized>(self, origin: *const U) -> isize {
                (self.addr() - origin.addr()) as isize
            }

            pub fn is_aligned(self) -> bool {
                intrinsics::address(self as *const T) & (align_of::<T>() - 1) == 0
            }

            pub unsafe fn read(self) -> T {
                intrinsics::read::<T>(self)
            }

            pub fn align_offset(self, align: usize) -> usize {
                assert!(align.is_power_of_two(), "align_offset: align is not a power-of-two");
                let gap = (0usize - intrinsics::address(self as *const T)) & (align - 1);
                steps_to_cover(gap, size_of::<T>(), align)
            }

            pub unsafe fn read_volatile(self) -> T {
                read_volatile(self as *const T)
            }

            pub unsafe fn read_unaligned(self) -> T {
                read_unaligned(self as *const T)
            }

            pub unsafe fn copy_to(self, to: *mut T, count: usize) {
                copy(self as *const T, to, count);
            }

            pub unsafe fn copy_to_nonoverlapping(self, to: *mut T, count: usize) {
                copy_nonoverlapping(self as *const T, to, count);
            }
        }

        impl<T> *$kind [T] {
            pub fn len(self) -> usize {
                intrinsics::slice_len(self as *const [T])
            }

            pub fn is_empty(self) -> bool {
                self.len() == 0
            }
        }
    };
    ($kind:tt, $name:ident $bytes:ident $wrapping:ident $wrapping_bytes:ident: $count:ident, $sign:tt) => {
        pub unsafe fn $name(self, count: $count) -> Self {
            intrinsics::offset(self as *const T, 0usize $sign count as usize) as *$kind T
        }

        pub unsafe fn $bytes(self, count: $count) -> Self {
            intrinsics::offset(self as *const u8, 0usize $sign count as usize) as *$kind T
        }

        pub fn $wrapping(self, count: $count) -> Self {
            self.$name(count)
        }

        pub fn $wrapping_bytes(self, count: $count) -> Self {
            self.$bytes(count)
        }
    };
}

pointer!(const);
pointer!(mut);

impl<T: ?Sized> *const T {
    pub fn cast_mut(self) -> *mut T {
        self as *mut T
    }
}

impl<T: ?Sized> *mut T {
    pub fn cast_const(self) -> *const T {
        self as *const T
    }

    pub unsafe fn drop_in_place(self) {
        drop_in_place(self);
    }

    pub unsafe fn as_mut<'a>(self) -> Option<&'a mut T> {
        if self.is_null() { None } else { Some(&mut *self) }
    }

    pub unsafe fn as_mut_unchecked<'a>(self) -> &'a mut T {
        &mut *self
    }
}

impl<T> *mut T {
    pub unsafe fn write(self, value: T) {
        intrinsics::write(self, value);
    }

    pub unsafe fn write_volatile(self, value: T) {
        write_volatile(self, value);
    }

    pub unsafe fn write_unaligned(self, value: T) {
        write_unaligned(self, value);
    }

    pub unsafe fn write_bytes(self, byte: u8, count: usize) {
        write_bytes(self, byte, count);
    }

    pub unsafe fn replace(self, value: T) -> T {
        replace(self, value)
    }

    pub unsafe fn swap(self, other: *mut T) {
        swap(self, other);
    }

    pub unsafe fn copy_from(self, from: *const T, count: usize) {
        copy(from, self, count);
    }

    pub unsafe fn copy_from_nonoverlapping(self, from: *const T, count: usize) {
        copy_nonoverlapping(from, self, count);
    }
}
