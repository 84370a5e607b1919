//! Adapters that draw on several iterators.

use core::iter::Map;

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
    /// How many pairs remain, if both are counted.
    left: usize,
}

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    const __COUNTED: bool = A::__COUNTED && B::__COUNTED;
    const __PURE: bool = A::__PURE && B::__PURE;
    const __SHIFTS: bool = A::__SHIFTS && B::__SHIFTS;

    fn __shift(&mut self, n: usize) {
        self.left -= n;
        self.a.__shift(n);
        self.b.__shift(n);
    }

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        if Self::__COUNTED {
            return if self.left == 0 { None } else { Some(self.__next_counted()) };
        }
        let Some(a) = self.a.next() else { return None };
        let Some(b) = self.b.next() else { return None };
        Some((a, b))
    }

    fn __next_counted(&mut self) -> (A::Item, B::Item) {
        self.left -= 1;
        (self.a.__next_counted(), self.b.__next_counted())
    }

    fn nth(&mut self, n: usize) -> Option<(A::Item, B::Item)> {
        if Self::__PURE {
            let passed = intrinsics::min(n, self.left);
            self.left -= passed;
            self.a.__advance(passed);
            self.b.__advance(passed);
        } else if self.__advance(n) > 0 {
            return None;
        }
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if Self::__COUNTED {
            return (self.left, Some(self.left));
        }
        let (a, b) = (self.a.size_hint(), self.b.size_hint());
        let high = match (a.1, b.1) {
            (Some(x), Some(y)) => Some(intrinsics::min(x, y)),
            (Some(x), None) => Some(x),
            (None, other) => other,
        };
        (intrinsics::min(a.0, b.0), high)
    }
}

impl<A, B> DoubleEndedIterator for Zip<A, B>
where
    A: DoubleEndedIterator + ExactSizeIterator,
    B: DoubleEndedIterator + ExactSizeIterator,
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        let (a, b) = (self.a.len(), self.b.len());
        if a > b {
            self.a.nth_back(a - b - 1);
        } else if b > a {
            self.b.nth_back(b - a - 1);
        }
        let pair = (self.a.next_back()?, self.b.next_back()?);
        self.left -= 1;
        Some(pair)
    }

    fn nth_back(&mut self, n: usize) -> Option<(A::Item, B::Item)> {
        if Self::__PURE {
            self.left = self.left.saturating_sub(n);
            self.a.__advance_back(self.a.len() - self.left);
            self.b.__advance_back(self.b.len() - self.left);
        } else if self.__advance_back(n) > 0 {
            return None;
        }
        self.next_back()
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

/// A side becomes `None` when it has ended and the other has taken over.
#[derive(Clone)]
pub struct Chain<A, B> {
    a: Option<A>,
    b: Option<B>,
}

pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(
    a: A,
    b: B,
) -> Chain<A::IntoIter, B::IntoIter> {
    a.into_iter().chain(b)
}

fn hint<I: Iterator>(iter: &Option<I>) -> (usize, Option<usize>) {
    if let Some(iter) = iter { I::size_hint(iter) } else { (0, Some(0)) }
}

fn fold_part<I: Iterator, T, G: FnMut(T, I::Item) -> T>(part: Option<I>, first: T, g: &mut G) -> T {
    if let Some(part) = part { part.fold(first, g) } else { first }
}

fn add_hints(a: (usize, Option<usize>), b: (usize, Option<usize>)) -> (usize, Option<usize>) {
    (a.0.saturating_add(b.0), if let (Some(x), Some(y)) = (a.1, b.1) { x.checked_add(y) } else { None })
}

macro_rules! next_of_chain {
    ($next:ident $nth:ident $advance:ident $near:ident $far:ident) => {
        fn $next(&mut self) -> Option<A::Item> {
            if let Some(near) = &mut self.$near {
                if let Some(item) = near.$next() {
                    return Some(item);
                }
                self.$near = None;
            }
            if let Some(far) = &mut self.$far { far.$next() } else { None }
        }

        fn $nth(&mut self, mut n: usize) -> Option<A::Item> {
            if let Some(near) = &mut self.$near {
                n = near.$advance(n);
                if n == 0
                    && let Some(item) = near.$next()
                {
                    return Some(item);
                }
                self.$near = None;
            }
            if let Some(far) = &mut self.$far { far.$nth(n) } else { None }
        }

        fn $advance(&mut self, mut n: usize) -> usize {
            if let Some(near) = &mut self.$near {
                n = near.$advance(n);
                if n == 0 {
                    return 0;
                }
                self.$near = None;
            }
            if let Some(far) = &mut self.$far { far.$advance(n) } else { n }
        }
    };
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;
    next_of_chain!(next nth __advance a b);

    fn count(self) -> usize {
        self.a.map_or(0, A::count) + self.b.map_or(0, B::count)
    }

    fn fold<T, G: FnMut(T, A::Item) -> T>(self, first: T, mut g: G) -> T {
        fold_part(self.b, fold_part(self.a, first, &mut g), &mut g)
    }

    fn last(self) -> Option<A::Item> {
        let of_a = self.a.and_then(A::last);
        self.b.and_then(B::last).or(of_a)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        add_hints(hint(&self.a), hint(&self.b))
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator for Chain<A, B> {
    next_of_chain!(next_back nth_back __advance_back b a);
}

#[derive(Clone)]
pub struct Cycle<I> {
    fresh: I,
    iter: I,
}

impl<I: Clone + Iterator> Iterator for Cycle<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if let Some(item) = self.iter.next() {
            return Some(item);
        }
        self.iter = self.fresh.clone();
        self.iter.next()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        if self.__advance(n) == 0 { self.next() } else { None }
    }

    fn __advance(&mut self, n: usize) -> usize {
        let mut left = self.iter.__advance(n);
        if I::__PURE && left > 0 && self.fresh.size_hint().0 > 0 {
            left = (left - 1) % self.fresh.size_hint().0 + 1;
        }
        while left > 0 {
            self.iter = self.fresh.clone();
            let lacking = self.iter.__advance(left);
            if lacking == left {
                break;
            }
            left = lacking;
        }
        left
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.fresh.size_hint() {
            (0, Some(0)) => (0, Some(0)),
            (0, _) => (0, None),
            _ => (usize::MAX, None),
        }
    }
}

pub struct FlatMap<I, U: IntoIterator, F> {
    iter: Map<I, F>,
    front: Option<U::IntoIter>,
    back: Option<U::IntoIter>,
    done: bool,
}

pub struct Flatten<I: Iterator>
where
    I::Item: IntoIterator,
{
    iter: I,
    front: Option<<I::Item as IntoIterator>::IntoIter>,
    back: Option<<I::Item as IntoIterator>::IntoIter>,
    done: bool,
}

macro_rules! next_of_nested {
    ($next:ident $nth:ident $advance:ident $near:ident $far:ident) => {
        fn $next(&mut self) -> Option<U::Item> {
            loop {
                if let Some(inner) = &mut self.$near {
                    if let Some(item) = inner.$next() {
                        return Some(item);
                    }
                    self.$near = None;
                }
                if self.done {
                    return if let Some(inner) = &mut self.$far { inner.$next() } else { None };
                }
                match self.iter.$next() {
                    Some(inner) => self.$near = Some(U::into_iter(inner)),
                    None => self.done = true,
                }
            }
        }

        fn $nth(&mut self, n: usize) -> Option<U::Item> {
            if self.$advance(n) == 0 { self.$next() } else { None }
        }

        fn $advance(&mut self, mut n: usize) -> usize {
            loop {
                if let Some(inner) = &mut self.$near {
                    n = inner.$advance(n);
                    if n == 0 {
                        return 0;
                    }
                    self.$near = None;
                }
                if self.done {
                    return if let Some(inner) = &mut self.$far { inner.$advance(n) } else { n };
                }
                match self.iter.$next() {
                    Some(inner) => self.$near = Some(U::into_iter(inner)),
                    None => self.done = true,
                }
            }
        }
    };
}

/// `U` is the type of the inner sequences.
macro_rules! nested {
    ([$($generics:tt)*] $name:ident<$($param:ident),*>) => {
        impl<$($generics)*> Iterator for $name<$($param),*> {
            type Item = U::Item;
            next_of_nested!(next nth __advance front back);

            fn count(mut self) -> usize {
                let mut count = self.front.map_or(0, |inner| inner.count());
                while !self.done && let Some(inner) = self.iter.next() {
                    count += U::into_iter(inner).count();
                }
                count + self.back.map_or(0, |inner| inner.count())
            }

            fn fold<T, G: FnMut(T, U::Item) -> T>(self, first: T, mut g: G) -> T {
                let mut total = fold_part(self.front, first, &mut g);
                if !self.done {
                    total = self.iter.fold(total, |total, inner| fold_part(Some(U::into_iter(inner)), total, &mut g));
                }
                fold_part(self.back, total, &mut g)
            }

            fn last(mut self) -> Option<U::Item> {
                let mut last = self.front.and_then(|inner| inner.last());
                while !self.done && let Some(inner) = self.iter.next() {
                    last = U::into_iter(inner).last().or(last);
                }
                self.back.and_then(|inner| inner.last()).or(last)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let (low, high) = add_hints(hint(&self.front), hint(&self.back));
                (low, if self.done || matches!(self.iter.size_hint().1, Some(0)) { high } else { None })
            }
        }

        impl<$($generics)*> DoubleEndedIterator for $name<$($param),*>
        where
            I: DoubleEndedIterator,
            U::IntoIter: DoubleEndedIterator,
        {
            next_of_nested!(next_back nth_back __advance_back back front);
        }
    };
}

nested!([I: Iterator, U: IntoIterator, F: FnMut(I::Item) -> U] FlatMap<I, U, F>);
nested!([I: Iterator<Item = U>, U: IntoIterator] Flatten<I>);

impl<I: Clone, U: IntoIterator, F: Clone> Clone for FlatMap<I, U, F>
where
    U::IntoIter: Clone,
{
    fn clone(&self) -> Self {
        FlatMap {
            iter: self.iter.clone(),
            front: self.front.clone(),
            back: self.back.clone(),
            done: self.done,
        }
    }
}

impl<I: Clone + Iterator<Item = U>, U: IntoIterator> Clone for Flatten<I>
where
    U::IntoIter: Clone,
{
    fn clone(&self) -> Self {
        Flatten {
            iter: self.iter.clone(),
            front: self.front.clone(),
            back: self.back.clone(),
            done: self.done,
        }
    }
}
