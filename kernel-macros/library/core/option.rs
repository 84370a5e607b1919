//! Optional values.

use core::ops::{Deref, DerefMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Option<T> {
    None,
    Some(T),
}

impl bool {
    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }

    pub fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> {
        if self { Some(f()) } else { None }
    }
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool {
        matches!(*self, Some(_))
    }

    pub fn is_none(&self) -> bool {
        matches!(*self, None)
    }

    pub fn is_some_and<F: FnOnce(T) -> bool>(self, f: F) -> bool {
        if let Some(value) = self { f(value) } else { false }
    }

    pub fn is_none_or<F: FnOnce(T) -> bool>(self, f: F) -> bool {
        if let Some(value) = self { f(value) } else { true }
    }

    pub fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    pub fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self { Some(value) } else { None }
    }

    pub fn as_slice(&self) -> &[T] {
        if let Some(value) = self { core::slice::from_ref(value) } else { Default::default() }
    }

    pub fn as_mut_slice(&mut self) -> &mut [T] {
        if let Some(value) = self { core::slice::from_mut(value) } else { Default::default() }
    }

    pub fn expect(self, message: &str) -> T {
        if let Some(value) = self { value } else { panic!("{}", message) }
    }

    pub fn unwrap(self) -> T {
        if let Some(value) = self { value } else { panic!("called `Option::unwrap()` on a `None` value") }
    }

    pub fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self { value } else { default }
    }

    pub fn unwrap_or_else<F: FnOnce() -> T>(self, f: F) -> T {
        if let Some(value) = self { value } else { f() }
    }

    pub unsafe fn unwrap_unchecked(self) -> T {
        if let Some(value) = self { value } else { intrinsics::unreachable() }
    }

    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> {
        if let Some(value) = self { Some(f(value)) } else { None }
    }

    pub fn inspect<F: FnOnce(&T)>(self, f: F) -> Self {
        if let Some(value) = &self {
            f(value);
        }
        self
    }

    pub fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self { f(value) } else { default }
    }

    pub fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self { f(value) } else { default() }
    }

    pub fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error) }
    }

    pub fn ok_or_else<E, F: FnOnce() -> E>(self, error: F) -> Result<T, E> {
        if let Some(value) = self { Ok(value) } else { Err(error()) }
    }

    pub fn iter(&self) -> IntoIter<&T> {
        IntoIter(Option::as_ref(self))
    }

    pub fn iter_mut(&mut self) -> IntoIter<&mut T> {
        IntoIter(Option::as_mut(self))
    }

    pub fn and<U>(self, other: Option<U>) -> Option<U> {
        if let Some(_) = self { other } else { None }
    }

    pub fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> {
        if let Some(value) = self { f(value) } else { None }
    }

    pub fn filter<P: FnOnce(&T) -> bool>(self, predicate: P) -> Self {
        let Some(value) = self else { return None };
        if predicate(&value) { Some(value) } else { None }
    }

    pub fn or(self, other: Self) -> Self {
        if let Some(_) = self { self } else { other }
    }

    pub fn or_else<F: FnOnce() -> Option<T>>(self, f: F) -> Self {
        if let Some(_) = self { self } else { f() }
    }

    pub fn xor(self, other: Self) -> Self {
        match (self, other) {
            (Some(value), None) | (None, Some(value)) => Some(value),
            _ => None,
        }
    }

    pub fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        Option::as_mut(self).unwrap_unchecked()
    }

    pub fn get_or_insert(&mut self, value: T) -> &mut T {
        if let Some(present) = self { present } else { self.insert(value) }
    }

    pub fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T {
        if let Some(present) = self { present } else { self.insert(f()) }
    }

    pub fn take(&mut self) -> Self {
        let old = intrinsics::read::<Self>(self);
        intrinsics::write::<Self>(self, None);
        old
    }

    pub fn take_if<P: FnOnce(&mut T) -> bool>(&mut self, predicate: P) -> Self {
        let Some(value) = self else { return None };
        if predicate(value) { Option::take(self) } else { None }
    }

    pub fn replace(&mut self, value: T) -> Self {
        core::mem::replace(self, Some(value))
    }

    pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        if let (Some(a), Some(b)) = (self, other) { Some((a, b)) } else { None }
    }
}

impl<T: Default> Option<T> {
    pub fn unwrap_or_default(self) -> T {
        if let Some(value) = self { value } else { T::default() }
    }

    pub fn get_or_insert_default(&mut self) -> &mut T {
        if let Some(present) = self { present } else { self.insert(T::default()) }
    }
}

impl<T: Deref> Option<T> {
    pub fn as_deref(&self) -> Option<&T::Target> {
        if let Some(value) = self { Some(<T as Deref>::deref(value)) } else { None }
    }
}

impl<T: DerefMut> Option<T> {
    pub fn as_deref_mut(&mut self) -> Option<&mut T::Target> {
        if let Some(value) = self { Some(<T as DerefMut>::deref_mut(value)) } else { None }
    }
}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T: Clone> Option<$reference> {
            pub fn copied(self) -> Option<T> {
                if let Some(value) = self { Some(*value) } else { None }
            }

            pub fn cloned(self) -> Option<T> {
                if let Some(value) = self { Some(<T as Clone>::clone(value)) } else { None }
            }
        }
    )*};
}

references!(&T, &mut T);

impl<T, U> Option<(T, U)> {
    pub fn unzip(self) -> (Option<T>, Option<U>) {
        if let Some((a, b)) = self { (Some(a), Some(b)) } else { (None, None) }
    }
}

impl<T> Option<Option<T>> {
    pub fn flatten(self) -> Option<T> {
        self.unwrap_or(None)
    }
}

impl<T, E> Option<Result<T, E>> {
    pub fn transpose(self) -> Result<Option<T>, E> {
        match self {
            Some(Ok(value)) => Ok(Some(value)),
            Some(Err(error)) => Err(error),
            None => Ok(None),
        }
    }
}

impl<T> Default for Option<T> {
    fn default() -> Self {
        None
    }
}

impl<T> From<T> for Option<T> {
    fn from(value: T) -> Self {
        Some(value)
    }
}

impl<T> From<&Option<T>> for Option<&T> {
    fn from(option: &Option<T>) -> Self {
        Option::as_ref(option)
    }
}

impl<T> From<&mut Option<T>> for Option<&mut T> {
    fn from(option: &mut Option<T>) -> Self {
        Option::as_mut(option)
    }
}

#[derive(Clone)]
pub struct IntoIter<T>(pub Option<T>);

pub type Iter<'a, T> = IntoIter<&'a T>;
pub type IterMut<'a, T> = IntoIter<&'a mut T>;

impl<T> Iterator for IntoIter<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.take()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.0.is_some() as usize;
        (len, Some(len))
    }
}

impl<T> DoubleEndedIterator for IntoIter<T> {
    fn next_back(&mut self) -> Option<T> {
        self.0.take()
    }
}

impl<T> ExactSizeIterator for IntoIter<T> {}

macro_rules! into_iterator {
    ($([$($generics:tt)*] $ty:ty => $item:ty, $convert:path;)*) => {$(
        impl<$($generics)*> IntoIterator for $ty {
            type Item = $item;
            type IntoIter = IntoIter<$item>;

            fn into_iter(self) -> IntoIter<$item> {
                IntoIter($convert(self))
            }
        }
    )*};
}

into_iterator! {
    [T] Option<T> => T, core::convert::identity;
    [T] &Option<T> => &T, Option::as_ref;
    [T] &mut Option<T> => &mut T, Option::as_mut;
    [T, E] Result<T, E> => T, Result::ok;
}
