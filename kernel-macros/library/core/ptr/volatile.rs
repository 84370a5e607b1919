//! Volatile accesses. As in CUDA, they are relaxed atomic accesses, each of one word.

use core::mem::MaybeUninit;

/// Whether a `T` moves as words of 8 bytes, and not of 4.
fn is_wide<T>() -> bool {
    const {
        let is_words = size_of::<T>() == 0 || align_of::<T>() >= 4;
        assert!(is_words, "a volatile access needs a type that is aligned to at least 4 bytes");
        align_of::<T>() >= 8
    }
}

/// Calls `access` with each word's place in `memory` and in `value`.
fn each_word<T, W>(memory: *const T, value: *const T, access: impl Fn(*mut W, *mut W)) {
    let word = |i: usize| {
        access(intrinsics::offset(memory as *const W, i), intrinsics::offset(value as *const W, i))
    };
    // Without a loop, a number stays in its register.
    if size_of::<T>() == size_of::<W>() {
        word(0)
    } else {
        (0..size_of::<T>() / size_of::<W>()).for_each(word)
    }
}

pub unsafe fn read_volatile<T>(from: *const T) -> T {
    let value = MaybeUninit::<T>::uninit();
    if is_wide::<T>() {
        each_word::<T, u64>(from, value.as_ptr(), |from, to| *to = intrinsics::atomic_load(from));
    } else {
        each_word::<T, u32>(from, value.as_ptr(), |from, to| *to = intrinsics::atomic_load(from));
    }
    value.assume_init()
}

pub unsafe fn write_volatile<T>(to: *mut T, value: T) {
    if is_wide::<T>() {
        each_word::<T, u64>(to, &raw const value, |to, from| intrinsics::atomic_store(to, *from));
    } else {
        each_word::<T, u32>(to, &raw const value, |to, from| intrinsics::atomic_store(to, *from));
    }
    core::mem::forget(value);
}
