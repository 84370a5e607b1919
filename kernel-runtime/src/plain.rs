//! The types that can cross between host and device memory.

/// A type that buffers, shared memory, shuffles and kernel arguments can hold.
///
/// It is implemented for the integers, the floats, `bool` and arrays of `Plain` types. `#[device]` implements it
/// for a `#[repr(C)]` struct whose fields are `Plain`, and as visible as the struct.
///
/// # Safety
///
/// The type has the same layout on the host and in kernels, holds no references and needs no drop. Every bit
/// pattern is a valid value, and padding is allowed.
///
/// So never implement it by hand for a type that holds a `bool`, however deep. A kernel may leave any byte there,
/// and only the impls that this crate and `#[device]` write make it 0 or 1 again.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in device memory",
    label = "not a plain type",
    note = "plain types are the integers, the floats, `bool`, arrays of plain types, and structs marked \
            `#[device]` and `#[repr(C)]` whose fields are plain and as visible as the struct"
)]
pub unsafe trait Plain: Sized + Send + Sync + 'static {
    /// Whether `normalize` has anything to do.
    #[doc(hidden)]
    const HAS_BOOL: bool = false;

    /// Makes each `bool` in `*value` 0 or 1, which a data race in a kernel may have undone.
    ///
    /// # Safety
    ///
    /// `value` is valid for reads and writes, and its bytes other than padding are initialised.
    #[doc(hidden)]
    unsafe fn normalize(_value: *mut Self) {}
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        // SAFETY: every bit pattern is a number.
        unsafe impl Plain for $ty {}
    )*};
}

numbers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);
numbers!(crate::f16 crate::bf16 crate::f16x2 crate::bf16x2 crate::f8e4m3 crate::f8e5m2 crate::tensor::tf32);

// SAFETY: `normalize` leaves 0 or 1.
unsafe impl Plain for bool {
    const HAS_BOOL: bool = true;

    unsafe fn normalize(value: *mut Self) {
        // SAFETY: the caller gives one initialised, writable byte.
        unsafe { value.write(value.cast::<u8>().read() != 0) }
    }
}

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {
    const HAS_BOOL: bool = T::HAS_BOOL;

    unsafe fn normalize(value: *mut Self) {
        for i in 0..N {
            // SAFETY: element `i` lies within the caller's array.
            unsafe { T::normalize(value.cast::<T>().add(i)) }
        }
    }
}

// SAFETY: it is `repr(C)` from one source on both sides, and holds only numbers, of which it trusts none.
unsafe impl Plain for crate::random::Philox {}

// SAFETY: it is one number, and the methods that trust that are unsafe.
unsafe impl Plain for crate::tensor::Barrier {}

// SAFETY: it is `repr(C)` from one source on both sides, and holds only words, which any `Element` can be.
unsafe impl<T: crate::tensor::Element, const ROWS: usize> Plain for crate::tensor::Tile<T, ROWS> {}

// SAFETY: it is its sums and nothing else.
unsafe impl<S: crate::tensor::Element> Plain for crate::tensor::Accumulator<S> {}

// SAFETY: as for `Philox`.
unsafe impl Plain for crate::random::Xorwow {}
