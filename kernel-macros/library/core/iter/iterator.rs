//! The `Iterator` trait.

use core::cmp::Ordering;
use core::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect, Map,
    MapWhile, Peekable, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile, Zip,
};
use core::ops::{FromResidual, Try};

macro_rules! comparisons {
    ($($name:ident $outcomes:pat,)*) => {$(
        fn $name<I: IntoIterator>(self, other: I) -> bool
        where
            Self::Item: PartialOrd<I::Item>,
        {
            matches!(Iterator::partial_cmp(self, other), Some($outcomes))
        }
    )*};
}

pub trait Iterator {
    type Item;

    /// Whether `size_hint` is exact. Then `zip` and `take` count down once instead of testing each iterator
    /// for its end, which leaves a loop with one exit.
    const __COUNTED: bool = Self::__PURE;

    /// Whether it is counted, and also runs none of the user's code, so that nobody can tell if a call of
    /// `next` that would have been the last is left out. Its `nth` and `nth_back` take constant time.
    const __PURE: bool = false;

    /// Whether it is pure and has `__shift`. Then `skip` and `step_by` cost one addition.
    const __SHIFTS: bool = false;

    /// Whether its `__next_step` keeps `StepBy::done`.
    const __STEPS: bool = Self::__SHIFTS;

    fn next(&mut self) -> Option<Self::Item>;

    /// The next item, which is known to exist.
    fn __next_counted(&mut self) -> Self::Item {
        self.next().unwrap_unchecked()
    }

    /// Passes over `n` items, and gives how many of them it lacked. Unlike `nth`, it says where a chain goes on.
    fn __advance(&mut self, mut n: usize) -> usize {
        if Self::__PURE {
            let present = intrinsics::min(n, self.size_hint().0);
            if present > 0 {
                self.nth(present - 1);
            }
            return n - present;
        }
        while n > 0 && self.next().is_some() {
            n -= 1;
        }
        n
    }

    /// Moves the front on by `n`, which wraps. Past the back, the iterator means nothing.
    fn __shift(&mut self, n: usize) {}

    /// `StepBy::next`, here so that ranges can do it with one addition.
    fn __next_step(steps: &mut StepBy<Self>) -> Option<Self::Item> {
        if Self::__SHIFTS {
            if steps.done {
                return None;
            }
            steps.done = steps.iter.size_hint().0 <= steps.step;
            let item = steps.iter.__next_counted();
            // In two moves, so that the first folds with the one that took the item.
            steps.iter.__shift(usize::MAX);
            steps.iter.__shift(steps.step);
            return Some(item);
        }
        let skip = if steps.at_item { 0 } else { steps.step - 1 };
        steps.at_item = false;
        steps.iter.nth(skip)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
        while n > 0 {
            self.next()?;
            n -= 1;
        }
        self.next()
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        StepBy { done: Self::__SHIFTS && self.size_hint().0 == 0, iter: self, step, at_item: true }
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain { a: Some(self), b: Some(other.into_iter()) }
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        let b = other.into_iter();
        let mut left = 0usize;
        if Self::__COUNTED && <U::IntoIter as Iterator>::__COUNTED {
            left = intrinsics::min(self.size_hint().0, b.size_hint().0);
        }
        Zip { a: self, b, left }
    }

    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        Map { iter: self, f }
    }

    fn filter<P: FnMut(&Self::Item) -> bool>(self, f: P) -> Filter<Self, P> {
        Filter { iter: self, f }
    }

    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { iter: self, f }
    }

    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { iter: self, count: 0 }
    }

    fn peekable(self) -> Peekable<Self> {
        Peekable { iter: self, peeked: None }
    }

    fn skip_while<P: FnMut(&Self::Item) -> bool>(self, f: P) -> SkipWhile<Self, P> {
        SkipWhile { iter: self, f, started: false }
    }

    fn take_while<P: FnMut(&Self::Item) -> bool>(self, f: P) -> TakeWhile<Self, P> {
        TakeWhile { iter: self, f, done: false }
    }

    fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, f: P) -> MapWhile<Self, P> {
        MapWhile { iter: self, f }
    }

    fn skip(mut self, n: usize) -> Skip<Self> {
        if Self::__SHIFTS {
            let n = intrinsics::min(n, self.size_hint().0);
            self.__shift(n);
            return Skip { iter: self, n: 0 };
        }
        Skip { iter: self, n }
    }

    fn take(self, n: usize) -> Take<Self> {
        let left = if Self::__COUNTED { intrinsics::min(n, self.size_hint().0) } else { n };
        Take { iter: self, left }
    }

    fn scan<St, B, F: FnMut(&mut St, Self::Item) -> Option<B>>(self, state: St, f: F) -> Scan<Self, St, F> {
        Scan { iter: self, state, f }
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> FlatMap<Self, U, F> {
        FlatMap { iter: Map { iter: self, f }, front: None, back: None, done: false }
    }

    fn flatten(self) -> Flatten<Self>
    where
        Self::Item: IntoIterator,
    {
        Flatten { iter: self, front: None, back: None, done: false }
    }

    fn fuse(self) -> Fuse<Self> {
        Fuse { iter: self, done: false }
    }

    fn inspect<F: FnMut(&Self::Item)>(self, f: F) -> Inspect<Self, F> {
        Inspect { iter: self, f }
    }

    fn rev(self) -> Rev<Self> {
        Rev { iter: self }
    }

    fn copied<'a, T>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        Copied { iter: self }
    }

    fn cloned<'a, T>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        Cloned { iter: self }
    }

    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle { fresh: Clone::clone(&self), iter: self }
    }

    fn count(mut self) -> usize {
        let mut count = 0usize;
        while let Some(_) = self.next() {
            count += 1;
        }
        count
    }

    fn last(mut self) -> Option<Self::Item> {
        let mut last: Option<Self::Item> = None;
        while let Some(item) = self.next() {
            last = Some(item);
        }
        last
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        self.fold((), |(), item| f(item));
    }

    /// An adapter passes this on, so that `chain` and `flatten` can write a loop for each of their parts.
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut f: F) -> B {
        while let Some(item) = self.next() {
            total = f(total, item);
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(mut self, f: F) -> Option<Self::Item> {
        let Some(first) = self.next() else { return None };
        Some(self.fold(first, f))
    }

    fn try_fold<B, F, R>(&mut self, mut total: B, mut f: F) -> R
    where
        F: FnMut(B, Self::Item) -> R,
        R: Try<Output = B> + FromResidual<<R as Try>::Residual>,
    {
        while let Some(item) = self.next() {
            total = f(total, item)?;
        }
        R::from_output(total)
    }

    fn try_for_each<F, R>(&mut self, mut f: F) -> R
    where
        F: FnMut(Self::Item) -> R,
        R: Try<Output = ()> + FromResidual<<R as Try>::Residual>,
    {
        while let Some(item) = self.next() {
            f(item)?;
        }
        R::from_output(())
    }

    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        B::from_iter(self)
    }

    fn partition<B: Default + Extend<Self::Item>, F: FnMut(&Self::Item) -> bool>(self, mut f: F) -> (B, B) {
        let (mut chosen, mut others) = (B::default(), B::default());
        self.for_each(|item| if f(&item) { chosen.extend(Some(item)) } else { others.extend(Some(item)) });
        (chosen, others)
    }

    fn unzip<A, B, FromA: Default + Extend<A>, FromB: Default + Extend<B>>(self) -> (FromA, FromB)
    where
        Self: Iterator<Item = (A, B)>,
    {
        let (mut firsts, mut seconds) = (FromA::default(), FromB::default());
        self.for_each(|(first, second)| {
            firsts.extend(Some(first));
            seconds.extend(Some(second));
        });
        (firsts, seconds)
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        P::product(self)
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.next() {
            if !f(item) {
                return false;
            }
        }
        true
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        while let Some(item) = self.next() {
            if f(item) {
                return true;
            }
        }
        false
    }

    fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<Self::Item> {
        while let Some(item) = self.next() {
            if predicate(&item) {
                return Some(item);
            }
        }
        None
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        while let Some(item) = self.next() {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<usize> {
        let mut index = 0usize;
        while let Some(item) = self.next() {
            if predicate(item) {
                return Some(index);
            }
            index += 1;
        }
        None
    }

    fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut predicate: P) -> Option<usize>
    where
        Self: ExactSizeIterator + DoubleEndedIterator,
    {
        let mut index = ExactSizeIterator::len(&*self);
        while let Some(item) = self.next_back() {
            index -= 1;
            if predicate(item) {
                return Some(index);
            }
        }
        None
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|a, b| if Ord::cmp(&a, &b).is_gt() { a } else { b })
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|a, b| if Ord::cmp(&a, &b).is_gt() { b } else { a })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|a, b| if compare(&a, &b).is_gt() { a } else { b })
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut compare: F) -> Option<Self::Item> {
        self.reduce(|a, b| if compare(&a, &b).is_gt() { b } else { a })
    }

    fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| B::cmp(&a.0, &b.0))?.1)
    }

    fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| B::cmp(&a.0, &b.0))?.1)
    }

    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
    where
        Self::Item: Ord,
    {
        compare(self, other.into_iter(), |a, b| Some(Ord::cmp(&a, &b))).unwrap_unchecked()
    }

    fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering>
    where
        Self::Item: PartialOrd<I::Item>,
    {
        compare(self, other.into_iter(), |a, b| PartialOrd::partial_cmp(&a, &b))
    }

    fn eq<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        let outcome = compare(self, other.into_iter(), |a, b| (a == b).then_some(Ordering::Equal));
        matches!(outcome, Some(Ordering::Equal))
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !Iterator::eq(self, other)
    }

    comparisons! {
        lt Ordering::Less,
        le Ordering::Less | Ordering::Equal,
        gt Ordering::Greater,
        ge Ordering::Greater | Ordering::Equal,
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| *a <= *b)
    }

    fn is_sorted_by<F: FnMut(&Self::Item, &Self::Item) -> bool>(mut self, mut in_order: F) -> bool {
        let Some(mut previous) = self.next() else { return true };
        while let Some(item) = self.next() {
            if !in_order(&previous, &item) {
                return false;
            }
            previous = item;
        }
        true
    }

    fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }
}

/// Lexicographic order.
fn compare<A, B, F>(mut a: A, mut b: B, mut f: F) -> Option<Ordering>
where
    A: Iterator,
    B: Iterator,
    F: FnMut(A::Item, B::Item) -> Option<Ordering>,
{
    loop {
        let outcome = match (a.next(), b.next()) {
            (Some(x), Some(y)) => f(x, y),
            (Some(_), None) => Some(Ordering::Greater),
            (None, Some(_)) => Some(Ordering::Less),
            (None, None) => return Some(Ordering::Equal),
        };
        if !matches!(outcome, Some(Ordering::Equal)) {
            return outcome;
        }
    }
}
