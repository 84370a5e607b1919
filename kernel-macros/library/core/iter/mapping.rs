//! Adapters that give one item for each of another iterator's.

use core::iter::folding;

#[derive(Clone)]
pub struct Map<I, F> {
    iter: I,
    f: F,
}

#[derive(Clone)]
pub struct Inspect<I, F> {
    iter: I,
    f: F,
}

#[derive(Clone)]
pub struct Copied<I> {
    iter: I,
}

#[derive(Clone)]
pub struct Cloned<I> {
    iter: I,
}

/// `$function` gives `$result` too. `$back` and `$more` override further members of `DoubleEndedIterator` and `Iterator`.
macro_rules! adapter {
    ([$($generics:tt)*] $ty:ty: $item:ty, |$this:ident, $value:ident| $result:expr, $function:expr, { $($back:tt)* } $($more:tt)*) => {
        impl<$($generics)*> Iterator for $ty {
            type Item = $item;

            fn next(&mut self) -> Option<$item> {
                let $this = self;
                if let Some($value) = $this.iter.next() { Some($result) } else { None }
            }

            fn __next_counted(&mut self) -> $item {
                let ($this, $value) = (self, self.iter.__next_counted());
                $result
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.iter.size_hint()
            }

            fn fold<Total, G: FnMut(Total, $item) -> Total>(self, first: Total, g: G) -> Total {
                let $this = self;
                $this.iter.fold(first, folding::mapped($function, g))
            }

            $($more)*
        }

        impl<$($generics)*> DoubleEndedIterator for $ty
        where
            I: DoubleEndedIterator,
        {
            fn next_back(&mut self) -> Option<$item> {
                let $this = self;
                if let Some($value) = $this.iter.next_back() { Some($result) } else { None }
            }

            fn __next_back_counted(&mut self) -> $item {
                let ($this, $value) = (self, self.iter.__next_back_counted());
                $result
            }

            $($back)*
        }

        impl<$($generics)*> ExactSizeIterator for $ty
        where
            I: ExactSizeIterator,
        {
            fn len(&self) -> usize {
                self.iter.len()
            }
        }
    };
}

adapter! {
    [B, I: Iterator, F: FnMut(I::Item) -> B] Map<I, F>: B, |this, item| (this.f)(item), this.f, {}

    const __COUNTED: bool = I::__COUNTED;
}

adapter!([I: Iterator, F: FnMut(&I::Item)] Inspect<I, F>: I::Item, |this, item| {
    (this.f)(&item);
    item
}, folding::inspected(this.f), {});

adapter! {
    ['a, T: Clone, I: Iterator<Item = &'a T>] Cloned<I>: T, |this, item| T::clone(item), T::clone, {}

    const __COUNTED: bool = I::__COUNTED;
}

adapter! {
    ['a, T, I: Iterator<Item = &'a T>] Copied<I>: T, |this, item| *item, folding::copied, {
        fn nth_back(&mut self, n: usize) -> Option<T> {
            if self.iter.__advance_back(n) == 0 { self.next_back() } else { None }
        }

        fn __advance_back(&mut self, n: usize) -> usize {
            self.iter.__advance_back(n)
        }
    }

    const __COUNTED: bool = I::__COUNTED;
    const __PURE: bool = I::__PURE;
    const __SHIFTS: bool = I::__SHIFTS;

    fn __shift(&mut self, n: usize) {
        self.iter.__shift(n);
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if let Some(item) = self.iter.nth(n) { Some(*item) } else { None }
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.iter.__advance(n)
    }

    fn count(self) -> usize {
        self.iter.count()
    }

    fn last(self) -> Option<T> {
        if let Some(item) = self.iter.last() { Some(*item) } else { None }
    }
}

#[derive(Clone)]
pub struct Enumerate<I> {
    iter: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    const __COUNTED: bool = I::__COUNTED;
    const __PURE: bool = I::__PURE;
    const __SHIFTS: bool = I::__SHIFTS;

    fn __shift(&mut self, n: usize) {
        self.count += n;
        self.iter.__shift(n);
    }

    fn next(&mut self) -> Option<(usize, I::Item)> {
        let Some(item) = self.iter.next() else { return None };
        let index = self.count;
        self.count = index + 1;
        Some((index, item))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn __next_counted(&mut self) -> (usize, I::Item) {
        self.count += 1;
        (self.count - 1, self.iter.__next_counted())
    }

    fn nth(&mut self, n: usize) -> Option<(usize, I::Item)> {
        let Some(item) = self.iter.nth(n) else { return None };
        let index = self.count + n;
        self.count = index + 1;
        Some((index, item))
    }

    fn __advance(&mut self, n: usize) -> usize {
        let lacking = self.iter.__advance(n);
        self.count += n - lacking;
        lacking
    }

    fn count(self) -> usize {
        self.iter.count()
    }

    fn fold<B, G: FnMut(B, (usize, I::Item)) -> B>(self, first: B, g: G) -> B {
        self.iter.fold(first, folding::enumerated(self.count, g))
    }
}

impl<I: ExactSizeIterator + DoubleEndedIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let Some(item) = self.iter.next_back() else { return None };
        Some((self.count + self.iter.len(), item))
    }

    fn nth_back(&mut self, n: usize) -> Option<(usize, I::Item)> {
        let Some(item) = self.iter.nth_back(n) else { return None };
        Some((self.count + self.iter.len(), item))
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.iter.__advance_back(n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}
