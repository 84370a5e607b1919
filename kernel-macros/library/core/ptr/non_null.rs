//! `NonNull`.

use core::cmp::Ordering;
use core::num::NonZero;

#[repr(transparent)]
pub struct NonNull<T: ?Sized>(*mut T);

impl<T: ?Sized> NonNull<T> {
    pub fn new(pointer: *mut T) -> Option<Self> {
        if pointer.is_null() { None } else { Some(NonNull(pointer)) }
    }

    pub unsafe fn new_unchecked(pointer: *mut T) -> Self {
        NonNull(pointer)
    }

    pub fn from_ref(value: &T) -> Self {
        NonNull(value as *const T as *mut T)
    }

    pub fn from_mut(value: &mut T) -> Self {
        NonNull(value as *mut T)
    }

    pub fn as_ptr(self) -> *mut T {
        self.0
    }

    pub unsafe fn drop_in_place(self) {
        core::ptr::drop_in_place(self.0);
    }

    pub fn addr(self) -> NonZero<usize> {
        NonZero::new_unchecked(self.0.addr())
    }

    pub fn cast<U>(self) -> NonNull<U> {
        NonNull(self.0.cast())
    }

    pub unsafe fn as_ref<'a>(&self) -> &'a T {
        &*self.0
    }

    pub unsafe fn as_mut<'a>(&mut self) -> &'a mut T {
        &mut *self.0
    }
}

/// Methods that do what the raw pointer's do. Those in the first list give a pointer, and the second take one.
macro_rules! like_raw {
    (
        [$($moves:ident($by:ident))*]
        [$($relates:ident($($count:ident)?) -> $related:ty;)*]
        $($name:ident($($arg:ident: $ty:ty),*) -> $result:ty;)*
    ) => {
        $(pub unsafe fn $moves(self, count: $by) -> Self {
            NonNull(self.0.$moves(count))
        })*

        $(pub unsafe fn $relates(self, other: Self $(, $count: usize)?) -> $related {
            self.0.$relates(other.0 $(, $count)?)
        })*

        $(pub unsafe fn $name(self $(, $arg: $ty)*) -> $result {
            self.0.$name($($arg),*)
        })*
    };
}

impl<T> NonNull<T> {
    pub fn dangling() -> Self {
        NonNull(core::ptr::dangling_mut())
    }

    pub unsafe fn byte_offset_from<U: ?Sized>(self, origin: NonNull<U>) -> isize {
        self.0.byte_offset_from(origin.0 as *const U)
    }

    like_raw! {
        [add(usize) sub(usize) offset(isize) byte_add(usize) byte_sub(usize) byte_offset(isize)]
        [
            offset_from() -> isize; offset_from_unsigned() -> usize; swap() -> ();
            copy_to(count) -> (); copy_to_nonoverlapping(count) -> ();
            copy_from(count) -> (); copy_from_nonoverlapping(count) -> ();
        ]
        is_aligned() -> bool; align_offset(align: usize) -> usize; replace(value: T) -> T;
        read() -> T; read_unaligned() -> T; read_volatile() -> T;
        write(value: T) -> (); write_unaligned(value: T) -> (); write_volatile(value: T) -> ();
        write_bytes(byte: u8, count: usize) -> ();
    }
}

impl<T> NonNull<[T]> {
    pub fn slice_from_raw_parts(first: NonNull<T>, len: usize) -> Self {
        NonNull(core::ptr::slice_from_raw_parts_mut(first.0, len))
    }

    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl<T: ?Sized> From<&T> for NonNull<T> {
    fn from(value: &T) -> Self {
        NonNull::from_ref(value)
    }
}

impl<T: ?Sized> From<&mut T> for NonNull<T> {
    fn from(value: &mut T) -> Self {
        NonNull::from_mut(value)
    }
}

impl<T: ?Sized> Clone for NonNull<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for NonNull<T> {}

impl<T: ?Sized> PartialEq for NonNull<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T: ?Sized> Eq for NonNull<T> {}

impl<T: ?Sized> PartialOrd for NonNull<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

impl<T: ?Sized> Ord for NonNull<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.0 < other.0 { Ordering::Less } else { (self.0 != other.0).cmp(&false) }
    }
}
