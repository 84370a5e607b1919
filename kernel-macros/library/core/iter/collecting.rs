//! The traits that make one value of all the items.

use lang::Number;

pub trait FromIterator<A> {
    fn from_iter<I: IntoIterator<Item = A>>(iter: I) -> Self;
}

pub trait Extend<A> {
    fn extend<I: IntoIterator<Item = A>>(&mut self, iter: I);
}

impl FromIterator<()> for () {
    fn from_iter<I: IntoIterator<Item = ()>>(iter: I) {
        iter.into_iter().for_each(drop);
    }
}

/// The impls for `Option` and `Result`, which stop at the first `None` or `Err`.
macro_rules! until_failure {
    ($name:ident $method:ident $source:ident) => {
        impl<T: $name<U>, U> $name<Option<U>> for Option<T> {
            fn $method<I: $source<Item = Option<U>>>(iter: I) -> Option<T> {
                let results = iter.into_iter().map(|item| item.ok_or(()));
                <Result<T, ()> as $name<Result<U, ()>>>::$method(results).ok()
            }
        }

        impl<T: $name<U>, U, E> $name<Result<U, E>> for Result<T, E> {
            fn $method<I: $source<Item = Result<U, E>>>(iter: I) -> Result<T, E> {
                let mut failure: Option<E> = None;
                let values =
                    iter.into_iter().map_while(|item| item.map_err(|error| failure = Some(error)).ok());
                let whole = <T as $name<U>>::$method(values);
                if let Some(error) = failure { Err(error) } else { Ok(whole) }
            }
        }
    };
}

until_failure!(FromIterator from_iter IntoIterator);

macro_rules! accumulators {
    ($($name:ident $method:ident $start:ident $op:tt;)*) => {$(
        pub trait $name<A = Self> {
            fn $method<I: Iterator<Item = A>>(iter: I) -> Self;
        }

        impl<T: Number> $name<T> for T {
            fn $method<I: Iterator<Item = T>>(iter: I) -> T {
                iter.fold(T::$start, |total, item| total $op item)
            }
        }

        impl<'a, T: Number> $name<&'a T> for T {
            fn $method<I: Iterator<Item = &'a T>>(iter: I) -> T {
                iter.fold(T::$start, |total, item| total $op *item)
            }
        }

        until_failure!($name $method Iterator);
    )*};
}

accumulators! {
    Sum sum EMPTY_SUM +;
    Product product ONE *;
}
