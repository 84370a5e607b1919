//! A value or an error.

use core::fmt::Debug;
use core::ops::{Deref, DerefMut};
pub use core::option::{IntoIter, Iter, IterMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T, E> Result<T, E> {
    pub fn is_ok(&self) -> bool {
        matches!(*self, Ok(_))
    }

    pub fn is_err(&self) -> bool {
        matches!(*self, Err(_))
    }

    pub fn is_ok_and<F: FnOnce(T) -> bool>(self, f: F) -> bool {
        if let Ok(value) = self { f(value) } else { false }
    }

    pub fn is_err_and<F: FnOnce(E) -> bool>(self, f: F) -> bool {
        if let Err(error) = self { f(error) } else { false }
    }

    pub fn ok(self) -> Option<T> {
        if let Ok(value) = self { Some(value) } else { None }
    }

    pub fn err(self) -> Option<E> {
        if let Err(error) = self { Some(error) } else { None }
    }

    pub fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    pub fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }

    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> {
        match self {
            Ok(value) => Ok(f(value)),
            Err(error) => Err(error),
        }
    }

    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Ok(value) = self { f(value) } else { default }
    }

    pub fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        match self {
            Ok(value) => f(value),
            Err(error) => default(error),
        }
    }

    pub fn map_err<F, O: FnOnce(E) -> F>(self, f: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(f(error)),
        }
    }

    pub fn inspect<F: FnOnce(&T)>(self, f: F) -> Self {
        if let Ok(value) = &self {
            f(value);
        }
        self
    }

    pub fn inspect_err<F: FnOnce(&E)>(self, f: F) -> Self {
        if let Err(error) = &self {
            f(error);
        }
        self
    }

    pub fn iter(&self) -> IntoIter<&T> {
        IntoIter(Result::as_ref(self).ok())
    }

    pub fn iter_mut(&mut self) -> IntoIter<&mut T> {
        IntoIter(Result::as_mut(self).ok())
    }

    pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        if let Err(error) = self { Err(error) } else { other }
    }

    pub fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        match self {
            Ok(value) => f(value),
            Err(error) => Err(error),
        }
    }

    pub fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        if let Ok(value) = self { Ok(value) } else { other }
    }

    pub fn or_else<F, O: FnOnce(E) -> Result<T, F>>(self, f: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => f(error),
        }
    }

    pub fn unwrap_or(self, default: T) -> T {
        if let Ok(value) = self { value } else { default }
    }

    pub fn unwrap_or_else<F: FnOnce(E) -> T>(self, f: F) -> T {
        match self {
            Ok(value) => value,
            Err(error) => f(error),
        }
    }

    pub unsafe fn unwrap_unchecked(self) -> T {
        self.ok().unwrap_unchecked()
    }

    pub unsafe fn unwrap_err_unchecked(self) -> E {
        self.err().unwrap_unchecked()
    }
}

impl<T, E: Debug> Result<T, E> {
    pub fn expect(self, message: &str) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("{}: {:?}", message, error),
        }
    }

    pub fn unwrap(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => panic!("called `Result::unwrap()` on an `Err` value: {:?}", error),
        }
    }
}

impl<T: Debug, E> Result<T, E> {
    pub fn expect_err(self, message: &str) -> E {
        match self {
            Ok(value) => panic!("{}: {:?}", message, value),
            Err(error) => error,
        }
    }

    pub fn unwrap_err(self) -> E {
        match self {
            Ok(value) => panic!("called `Result::unwrap_err()` on an `Ok` value: {:?}", value),
            Err(error) => error,
        }
    }
}

impl<T: Default, E> Result<T, E> {
    pub fn unwrap_or_default(self) -> T {
        if let Ok(value) = self { value } else { T::default() }
    }
}

impl<T: Deref, E> Result<T, E> {
    pub fn as_deref(&self) -> Result<&T::Target, &E> {
        Result::as_ref(self).map(<T as Deref>::deref)
    }
}

impl<T: DerefMut, E> Result<T, E> {
    pub fn as_deref_mut(&mut self) -> Result<&mut T::Target, &mut E> {
        Result::as_mut(self).map(<T as DerefMut>::deref_mut)
    }
}

macro_rules! into_iterator {
    ($($ty:ty => $item:ty, $iter:ident;)*) => {$(
        impl<T, E> IntoIterator for $ty {
            type Item = $item;
            type IntoIter = IntoIter<$item>;

            fn into_iter(self) -> IntoIter<$item> {
                Result::$iter(self)
            }
        }
    )*};
}

into_iterator! {
    &Result<T, E> => &T, iter;
    &mut Result<T, E> => &mut T, iter_mut;
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T: Clone, E> Result<$reference, E> {
            pub fn copied(self) -> Result<T, E> {
                self.map(|value| *value)
            }

            pub fn cloned(self) -> Result<T, E> {
                self.map(|value| <T as Clone>::clone(value))
            }
        }
    )*};
}

references!(&T, &mut T);

impl<T, E> Result<Option<T>, E> {
    pub fn transpose(self) -> Option<Result<T, E>> {
        match self {
            Ok(Some(value)) => Some(Ok(value)),
            Ok(None) => None,
            Err(error) => Some(Err(error)),
        }
    }
}

impl<T, E> Result<Result<T, E>, E> {
    pub fn flatten(self) -> Result<T, E> {
        self.and_then(|inner| inner)
    }
}
