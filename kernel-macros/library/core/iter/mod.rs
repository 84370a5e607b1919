//! Iterators, and the traits beside `Iterator` itself.

mod bounded;
mod collecting;
mod combining;
mod folding;
mod iterator;
mod mapping;
mod range;
mod selecting;
mod sources;

pub use self::bounded::{Rev, Skip, StepBy, Take};
pub use self::collecting::{Extend, FromIterator, Product, Sum};
pub use self::combining::{Chain, Cycle, FlatMap, Flatten, Zip, chain, zip};
pub use self::iterator::Iterator;
pub use self::mapping::{Cloned, Copied, Enumerate, Inspect, Map};
pub use self::selecting::{Filter, FilterMap, Fuse, MapWhile, Peekable, Scan, SkipWhile, TakeWhile};
pub use self::sources::{
    Empty, FromFn, Once, OnceWith, Repeat, RepeatN, RepeatWith, Successors, empty, from_fn, once, once_with,
    repeat, repeat_n, repeat_with, successors,
};

use core::ops::{FromResidual, Try};

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;

    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = <I as Iterator>::Item;
    type IntoIter = I;

    fn into_iter(self) -> I {
        self
    }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    /// As `Iterator::__next_counted`.
    fn __next_back_counted(&mut self) -> Self::Item {
        self.next_back().unwrap_unchecked()
    }

    /// As `Iterator::__advance`.
    fn __advance_back(&mut self, mut n: usize) -> usize {
        if Self::__PURE {
            let present = intrinsics::min(n, self.size_hint().0);
            if present > 0 {
                self.nth_back(present - 1);
            }
            return n - present;
        }
        while n > 0 && self.next_back().is_some() {
            n -= 1;
        }
        n
    }

    fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
        while n > 0 {
            self.next_back()?;
            n -= 1;
        }
        self.next_back()
    }

    fn rfold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut f: F) -> B {
        while let Some(item) = self.next_back() {
            total = f(total, item);
        }
        total
    }

    fn try_rfold<B, F, R>(&mut self, mut total: B, mut f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B> + FromResidual<<R as Try>::Residual>,
    {
        while let Some(item) = self.next_back() {
            total = f(total, item)?;
        }
        R::from_output(total)
    }

    fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        loop {
            let item = self.next_back()?;
            if predicate(&item) {
                return Some(item);
            }
        }
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        self.size_hint().0
    }
}

pub trait FusedIterator: Iterator {}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        I::next(&mut **self)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(&**self)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        I::nth(&mut **self, n)
    }

    fn __advance(&mut self, n: usize) -> usize {
        I::__advance(&mut **self, n)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(&mut **self)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        I::nth_back(&mut **self, n)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        I::__advance_back(&mut **self, n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(&**self)
    }
}
