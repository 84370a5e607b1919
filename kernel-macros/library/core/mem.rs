//! Sizes, and moving values in and out of places.

use core::marker::PhantomData;
use core::ops::{Deref, DerefMut};

pub fn size_of<T>() -> usize {
    intrinsics::size_of::<T>()
}

pub fn size_of_val<T: ?Sized>(value: &T) -> usize {
    intrinsics::size_of_val::<T>(value)
}

pub fn align_of<T>() -> usize {
    intrinsics::align_of::<T>()
}

pub fn swap<T>(a: &mut T, b: &mut T) {
    let first = intrinsics::read::<T>(a);
    intrinsics::write::<T>(a, intrinsics::read::<T>(b));
    intrinsics::write::<T>(b, first);
}

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = intrinsics::read::<T>(place);
    intrinsics::write::<T>(place, value);
    old
}

pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, T::default())
}

pub fn drop<T>(_value: T) {}

pub fn forget<T>(value: T) {
    ManuallyDrop(value);
}

pub fn needs_drop<T: ?Sized>() -> bool {
    intrinsics::needs_drop::<T>()
}

pub unsafe fn transmute_copy<T, U>(source: &T) -> U {
    assert!(size_of::<T>() >= size_of::<U>(), "cannot transmute_copy if Dst is larger than Src");
    (source as *const T).cast::<U>().read_unaligned()
}

pub unsafe fn transmute<T, U>(value: T) -> U {
    intrinsics::transmute::<T, U>(value)
}

pub unsafe fn zeroed<T>() -> T {
    MaybeUninit::<T>::zeroed().0
}

pub struct Discriminant<T>(i128, PhantomData<T>);

pub fn discriminant<T>(value: &T) -> Discriminant<T> {
    Discriminant(intrinsics::discriminant(value), PhantomData)
}

impl<T> Clone for Discriminant<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Discriminant<T> {}

impl<T> PartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Discriminant<T> {}

/// The front end moves it as bytes, unless moving it as a `T` comes to the same.
#[repr(C)]
pub struct MaybeUninit<T>(T);

impl<T: Copy> Clone for MaybeUninit<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy> Copy for MaybeUninit<T> {}

impl<T> MaybeUninit<T> {
    pub fn new(value: T) -> Self {
        MaybeUninit(value)
    }

    pub fn uninit() -> Self {
        intrinsics::uninit::<Self>()
    }

    pub fn zeroed() -> Self {
        let mut value = Self::uninit();
        core::ptr::write_bytes(value.as_mut_ptr(), 0, 1);
        value
    }

    pub fn write(&mut self, value: T) -> &mut T {
        intrinsics::write::<T>(&mut self.0, value);
        &mut self.0
    }

    pub fn as_ptr(&self) -> *const T {
        &self.0 as *const T
    }

    pub fn as_mut_ptr(&mut self) -> *mut T {
        &mut self.0 as *mut T
    }

    pub unsafe fn assume_init(self) -> T {
        self.0
    }

    pub unsafe fn assume_init_read(&self) -> T {
        self.0
    }

    pub unsafe fn assume_init_drop(&mut self) {
        core::ptr::drop_in_place::<T>(&mut self.0);
    }

    pub unsafe fn assume_init_ref(&self) -> &T {
        &self.0
    }

    pub unsafe fn assume_init_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ManuallyDrop<T>(T);

impl<T> ManuallyDrop<T> {
    pub fn new(value: T) -> Self {
        ManuallyDrop(value)
    }

    pub fn into_inner(slot: Self) -> T {
        slot.0
    }

    pub unsafe fn take(slot: &mut Self) -> T {
        slot.0
    }

    pub unsafe fn drop(slot: &mut Self) {
        core::ptr::drop_in_place::<T>(&mut slot.0);
    }
}

impl<T> Deref for ManuallyDrop<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for ManuallyDrop<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// Lets a `use` of the macro resolve.
pub mod offset_of {}
