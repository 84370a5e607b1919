//! Adapters that choose items, or stop, by what they see.

use core::iter::folding;

#[derive(Clone)]
pub struct Filter<I, P> {
    iter: I,
    f: P,
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    iter: I,
    f: F,
}

#[derive(Clone)]
pub struct MapWhile<I, P> {
    iter: I,
    f: P,
}

#[derive(Clone)]
pub struct Scan<I, St, F> {
    iter: I,
    state: St,
    f: F,
}

#[derive(Clone)]
pub struct SkipWhile<I, P> {
    iter: I,
    f: P,
    started: bool,
}

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    iter: I,
    f: P,
    done: bool,
}

#[derive(Clone)]
pub struct Fuse<I> {
    iter: I,
    done: bool,
}

macro_rules! at_most_all {
    () => {
        fn size_hint(&self) -> (usize, Option<usize>) {
            (0, self.iter.size_hint().1)
        }
    };
}

/// The adapters that work alike from either end.
macro_rules! directed {
    ($name:ident $next:ident $nth:ident { $($filter:tt)* } { $($filter_map:tt)* } { $($fuse:tt)* }) => {
        impl<I: $name, P: FnMut(&I::Item) -> bool> $name for Filter<I, P> {
            $($filter)*

            fn $next(&mut self) -> Option<I::Item> {
                while let Some(item) = self.iter.$next() {
                    if (self.f)(&item) {
                        return Some(item);
                    }
                }
                None
            }
        }

        impl<B, I: $name, F: FnMut(I::Item) -> Option<B>> $name for FilterMap<I, F> {
            $($filter_map)*

            fn $next(&mut self) -> Option<B> {
                while let Some(item) = self.iter.$next() {
                    if let Some(mapped) = (self.f)(item) {
                        return Some(mapped);
                    }
                }
                None
            }
        }

        impl<I: $name> $name for Fuse<I> {
            $($fuse)*

            fn $next(&mut self) -> Option<I::Item> {
                if self.done {
                    return None;
                }
                let item = self.iter.$next();
                self.done = item.is_none();
                item
            }

            fn $nth(&mut self, n: usize) -> Option<I::Item> {
                let item = if self.done { None } else { self.iter.$nth(n) };
                self.done = item.is_none();
                item
            }
        }
    };
}

directed! {
    Iterator next nth
    {
        type Item = I::Item;
        at_most_all!();

        fn fold<T, G: FnMut(T, I::Item) -> T>(self, first: T, g: G) -> T {
            self.iter.fold(first, folding::filtered(self.f, g))
        }
    }
    {
        type Item = B;
        at_most_all!();

        fn fold<T, G: FnMut(T, B) -> T>(self, first: T, g: G) -> T {
            self.iter.fold(first, folding::mapped(self.f, folding::if_some(g)))
        }
    }
    {
        type Item = I::Item;

        fn size_hint(&self) -> (usize, Option<usize>) {
            if self.done { (0, Some(0)) } else { self.iter.size_hint() }
        }

        fn count(self) -> usize {
            if self.done { 0 } else { self.iter.count() }
        }

        fn last(self) -> Option<I::Item> {
            if self.done { None } else { self.iter.last() }
        }
    }
}
directed!(DoubleEndedIterator next_back nth_back {} {} {});

impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {}

impl<B, I: Iterator, P: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, P> {
    type Item = B;
    at_most_all!();

    fn next(&mut self) -> Option<B> {
        if let Some(item) = self.iter.next() { (self.f)(item) } else { None }
    }
}

impl<B, I: Iterator, St, F: FnMut(&mut St, I::Item) -> Option<B>> Iterator for Scan<I, St, F> {
    type Item = B;
    at_most_all!();

    fn next(&mut self) -> Option<B> {
        if let Some(item) = self.iter.next() { (self.f)(&mut self.state, item) } else { None }
    }
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;
    at_most_all!();

    fn next(&mut self) -> Option<I::Item> {
        while let Some(item) = self.iter.next() {
            if self.started || !(self.f)(&item) {
                self.started = true;
                return Some(item);
            }
        }
        None
    }
}

impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let Some(item) = self.iter.next() else { return None };
        if (self.f)(&item) {
            return Some(item);
        }
        self.done = true;
        None
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, if self.done { Some(0) } else { self.iter.size_hint().1 })
    }
}

pub struct Peekable<I: Iterator> {
    iter: I,
    peeked: Option<Option<I::Item>>,
}

impl<I: Iterator + Clone> Clone for Peekable<I>
where
    I::Item: Clone,
{
    fn clone(&self) -> Self {
        Peekable { iter: self.iter.clone(), peeked: self.peeked.clone() }
    }
}

impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        if let Some(item) = self.peek_mut() { Some(&*item) } else { None }
    }

    pub fn peek_mut(&mut self) -> Option<&mut I::Item> {
        if let None = self.peeked {
            self.peeked = Some(self.iter.next());
        }
        if let Some(Some(item)) = &mut self.peeked { Some(item) } else { None }
    }

    pub fn next_if<F: FnOnce(&I::Item) -> bool>(&mut self, wanted: F) -> Option<I::Item> {
        let Some(item) = self.peek() else { return None };
        if wanted(item) { self.next() } else { None }
    }

    pub fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }
}

impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let Some(item) = self.peeked.take() else { return self.iter.next() };
        item
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        match self.peeked.take() {
            Some(Some(_)) if n > 0 => self.iter.nth(n - 1),
            Some(held) => held,
            None => self.iter.nth(n),
        }
    }

    fn count(self) -> usize {
        match self.peeked {
            Some(None) => 0,
            held => held.is_some() as usize + self.iter.count(),
        }
    }

    fn last(self) -> Option<I::Item> {
        match self.peeked {
            Some(None) => None,
            held => self.iter.last().or(held.flatten()),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let held: usize = match self.peeked {
            Some(None) => return (0, Some(0)),
            Some(Some(_)) => 1,
            None => 0,
        };
        let (low, high) = self.iter.size_hint();
        (low.saturating_add(held), high.and_then(|high| high.checked_add(held)))
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Peekable<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        match &mut self.peeked {
            Some(None) => None,
            Some(held) => self.iter.next_back().or_else(|| Option::take(held)),
            None => self.iter.next_back(),
        }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {}
