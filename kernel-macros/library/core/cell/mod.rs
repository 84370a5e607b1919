//! Values that can change behind a shared reference.
//!
//! The front end keeps whatever holds an `UnsafeCell` at one address, and never reads it from a copy.

mod checked;
mod once;

pub use self::checked::{BorrowError, BorrowMutError, Ref, RefCell, RefMut};
pub use self::once::OnceCell;

use core::cmp::Ordering;
use core::mem;

#[repr(transparent)]
pub struct UnsafeCell<T>(T);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        UnsafeCell(value)
    }

    pub fn from_mut(value: &mut T) -> &mut Self {
        &mut *(value as *mut T as *mut Self)
    }

    pub fn into_inner(self) -> T {
        self.0
    }

    pub fn get(&self) -> *mut T {
        self as *const Self as *mut T
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }

    pub fn raw_get(this: *const Self) -> *mut T {
        this as *mut T
    }
}

#[repr(transparent)]
pub struct Cell<T>(UnsafeCell<T>);

impl<T> Cell<T> {
    pub fn new(value: T) -> Self {
        Cell(UnsafeCell(value))
    }

    pub fn from_mut(value: &mut T) -> &Self {
        &*(value as *mut T as *const Self)
    }

    pub fn into_inner(self) -> T {
        self.0.0
    }

    pub fn as_ptr(&self) -> *mut T {
        self.0.get()
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0.0
    }

    pub fn set(&self, value: T) {
        let _old = intrinsics::read::<T>(self.as_ptr());
        intrinsics::write(self.as_ptr(), value);
    }

    pub fn replace(&self, value: T) -> T {
        mem::replace(&mut *self.as_ptr(), value)
    }

    pub fn swap(&self, other: &Self) {
        let distance = intrinsics::address(self.as_ptr()).abs_diff(intrinsics::address(other.as_ptr()));
        let end = intrinsics::offset(self.as_ptr() as *const T, 1);
        let size = intrinsics::address(end) - intrinsics::address(self.as_ptr());
        assert!(distance == 0 || distance >= size, "`Cell::swap` on overlapping non-identical `Cell`s");
        mem::swap(&mut *self.as_ptr(), &mut *other.as_ptr());
    }
}

impl<T: Copy> Cell<T> {
    pub fn get(&self) -> T {
        self.0.0
    }

    pub fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }
}

impl<T: Default> Cell<T> {
    pub fn take(&self) -> T {
        self.replace(T::default())
    }
}

impl<T, const N: usize> Cell<[T; N]> {
    pub fn as_array_of_cells(&self) -> &[Cell<T>; N] {
        &*(self as *const Self as *const [Cell<T>; N])
    }
}

impl<T> Cell<[T]> {
    pub fn as_slice_of_cells(&self) -> &[Cell<T>] {
        &*(self as *const Self as *const [Cell<T>])
    }
}

macro_rules! cells {
    ($($name:ident)*) => {$(
        impl<T: Default> Default for $name<T> {
            fn default() -> Self {
                $name::new(T::default())
            }
        }

        impl<T> From<T> for $name<T> {
            fn from(value: T) -> Self {
                $name::new(value)
            }
        }
    )*};
}

cells!(UnsafeCell Cell);

impl<T: Copy> Clone for Cell<T> {
    fn clone(&self) -> Self {
        Cell::new(self.get())
    }
}

impl<T: PartialEq + Copy> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq + Copy> Eq for Cell<T> {}

impl<T: PartialOrd + Copy> PartialOrd for Cell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&self.get(), &other.get())
    }
}

impl<T: Ord + Copy> Ord for Cell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&self.get(), &other.get())
    }
}
