//! `RefCell`, whose borrows are counted as the kernel runs.

use core::cell::{Cell, UnsafeCell};
use core::cmp::Ordering;
use core::mem;
use core::ops::{Deref, DerefMut};

pub struct RefCell<T> {
    /// How many `Ref`s there are, or minus how many `RefMut`s.
    loans: Cell<isize>,
    value: UnsafeCell<T>,
}

#[derive(Debug)]
pub struct BorrowError;

#[derive(Debug)]
pub struct BorrowMutError;

/// One borrow, which has added `weight` to a cell's count. The front end knows that it has `Drop`.
struct Loan<'a> {
    loans: &'a Cell<isize>,
    weight: isize,
}

impl<'a> Loan<'a> {
    fn new(loans: &'a Cell<isize>, weight: isize) -> Self {
        loans.set(loans.get() + weight);
        Loan { loans, weight }
    }

    fn another(&self) -> Self {
        Loan::new(self.loans, self.weight)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.loans.set(self.loans.get() - self.weight);
    }
}

impl<T> RefCell<T> {
    pub fn new(value: T) -> Self {
        RefCell { loans: Cell::new(0), value: UnsafeCell::new(value) }
    }

    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }

    pub fn as_ptr(&self) -> *mut T {
        self.value.get()
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    pub fn try_borrow(&self) -> Result<Ref<'_, T>, BorrowError> {
        if self.loans.get() < 0 {
            return Err(BorrowError);
        }
        Ok(Ref { value: &*self.as_ptr(), loan: Loan::new(&self.loans, 1) })
    }

    pub fn try_borrow_mut(&self) -> Result<RefMut<'_, T>, BorrowMutError> {
        if self.loans.get() != 0 {
            return Err(BorrowMutError);
        }
        Ok(RefMut { value: &mut *self.as_ptr(), loan: Loan::new(&self.loans, -1) })
    }

    pub unsafe fn try_borrow_unguarded(&self) -> Result<&T, BorrowError> {
        if self.loans.get() < 0 { Err(BorrowError) } else { Ok(&*self.as_ptr()) }
    }

    pub fn borrow(&self) -> Ref<'_, T> {
        assert!(self.loans.get() >= 0, "RefCell already mutably borrowed");
        Ref { value: &*self.as_ptr(), loan: Loan::new(&self.loans, 1) }
    }

    pub fn borrow_mut(&self) -> RefMut<'_, T> {
        assert!(self.loans.get() == 0, "RefCell already borrowed");
        RefMut { value: &mut *self.as_ptr(), loan: Loan::new(&self.loans, -1) }
    }

    pub fn replace(&self, value: T) -> T {
        mem::replace(RefCell::borrow_mut(self).value, value)
    }

    pub fn replace_with<F: FnOnce(&mut T) -> T>(&self, f: F) -> T {
        let held = RefCell::borrow_mut(self);
        let value = f(held.value);
        mem::replace(held.value, value)
    }

    pub fn swap(&self, other: &Self) {
        mem::swap(RefCell::borrow_mut(self).value, RefCell::borrow_mut(other).value);
    }
}

impl<T: Default> RefCell<T> {
    pub fn take(&self) -> T {
        self.replace(T::default())
    }
}

impl<T: Default> Default for RefCell<T> {
    fn default() -> Self {
        RefCell::new(T::default())
    }
}

impl<T> From<T> for RefCell<T> {
    fn from(value: T) -> Self {
        RefCell::new(value)
    }
}

impl<T: Clone> Clone for RefCell<T> {
    fn clone(&self) -> Self {
        RefCell::new(T::clone(RefCell::borrow(self).value))
    }

    fn clone_from(&mut self, source: &Self) {
        T::clone_from(self.get_mut(), RefCell::borrow(source).value);
    }
}

impl<T: PartialEq> PartialEq for RefCell<T> {
    fn eq(&self, other: &Self) -> bool {
        T::eq(RefCell::borrow(self).value, RefCell::borrow(other).value)
    }
}

impl<T: Eq> Eq for RefCell<T> {}

impl<T: PartialOrd> PartialOrd for RefCell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(RefCell::borrow(self).value, RefCell::borrow(other).value)
    }
}

impl<T: Ord> Ord for RefCell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(RefCell::borrow(self).value, RefCell::borrow(other).value)
    }
}

macro_rules! guard {
    ($name:ident $($mut:tt)?) => {
        pub struct $name<'a, T: ?Sized> {
            value: &'a $($mut)? T,
            loan: Loan<'a>,
        }

        impl<T: ?Sized> Deref for $name<'_, T> {
            type Target = T;

            fn deref(&self) -> &T {
                self.value
            }
        }

        impl<'a, T: ?Sized> $name<'a, T> {
            pub fn map<U: ?Sized, F: FnOnce(&$($mut)? T) -> &$($mut)? U>(whole: Self, f: F) -> $name<'a, U> {
                $name { value: f(whole.value), loan: whole.loan }
            }

            pub fn filter_map<U: ?Sized, F: FnOnce(&$($mut)? T) -> Option<&$($mut)? U>>(
                whole: Self,
                f: F,
            ) -> Result<$name<'a, U>, Self> {
                if let Some(value) = f(whole.value) { Ok($name { value, loan: whole.loan }) } else { Err(whole) }
            }

            pub fn map_split<U: ?Sized, V: ?Sized, F: FnOnce(&$($mut)? T) -> (&$($mut)? U, &$($mut)? V)>(
                whole: Self,
                f: F,
            ) -> ($name<'a, U>, $name<'a, V>) {
                let (first, second) = f(whole.value);
                ($name { value: first, loan: whole.loan.another() }, $name { value: second, loan: whole.loan })
            }
        }
    };
}

guard!(Ref);
guard!(RefMut mut);

impl<T: ?Sized> Ref<'_, T> {
    pub fn clone(original: &Self) -> Self {
        Ref { value: original.value, loan: original.loan.another() }
    }
}

impl<T: ?Sized> DerefMut for RefMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value
    }
}
