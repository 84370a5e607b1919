//! A cell that is written once.

use core::cell::UnsafeCell;

pub struct OnceCell<T>(UnsafeCell<Option<T>>);

impl<T> OnceCell<T> {
    pub fn new() -> Self {
        OnceCell(UnsafeCell::new(None))
    }

    pub fn get(&self) -> Option<&T> {
        Option::as_ref(&*self.0.get())
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        Option::as_mut(self.0.get_mut())
    }

    pub fn set(&self, value: T) -> Result<(), T> {
        if self.get().is_some() {
            return Err(value);
        }
        *self.0.get() = Some(value);
        Ok(())
    }

    pub fn get_or_init<F: FnOnce() -> T>(&self, f: F) -> &T {
        if self.get().is_none() {
            assert!(self.set(f()).is_ok(), "reentrant init");
        }
        self.get().unwrap_unchecked()
    }

    pub fn into_inner(self) -> Option<T> {
        self.0.into_inner()
    }

    pub fn take(&mut self) -> Option<T> {
        Option::take(self.0.get_mut())
    }
}

impl<T> Default for OnceCell<T> {
    fn default() -> Self {
        OnceCell::new()
    }
}

impl<T> From<T> for OnceCell<T> {
    fn from(value: T) -> Self {
        OnceCell(UnsafeCell::new(Some(value)))
    }
}

impl<T: Clone> Clone for OnceCell<T> {
    fn clone(&self) -> Self {
        OnceCell(UnsafeCell::new(self.get().cloned()))
    }
}

impl<T: PartialEq> PartialEq for OnceCell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Eq> Eq for OnceCell<T> {}
