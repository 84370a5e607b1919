//! Adapters that choose items by their position.

#[derive(Clone)]
pub struct Rev<I> {
    iter: I,
}

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    const __PURE: bool = I::__PURE;

    fn next(&mut self) -> Option<I::Item> {
        self.iter.next_back()
    }

    fn __next_counted(&mut self) -> I::Item {
        self.iter.__next_back_counted()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.iter.nth_back(n)
    }

    fn __advance(&mut self, n: usize) -> usize {
        self.iter.__advance_back(n)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.iter.nth(n)
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        self.iter.__advance(n)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    /// How many are still to be skipped. Ranges and what can shift skip at once, so that it is a constant 0.
    n: usize,
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    const __PURE: bool = I::__PURE;
    const __SHIFTS: bool = I::__SHIFTS;

    fn __shift(&mut self, n: usize) {
        self.iter.__shift(n);
    }

    fn next(&mut self) -> Option<I::Item> {
        let n = self.n;
        self.n = 0;
        if n == 0 { self.iter.next() } else { self.iter.nth(n) }
    }

    fn __next_counted(&mut self) -> I::Item {
        let n = self.n;
        self.n = 0;
        if n == 0 { self.iter.__next_counted() } else { self.iter.nth(n).unwrap_unchecked() }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        let n = self.n;
        (low.saturating_sub(n), high.map(|high| high.saturating_sub(n)))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        if self.catch_up() { self.iter.nth(n) } else { None }
    }

    fn __advance(&mut self, n: usize) -> usize {
        if self.catch_up() { self.iter.__advance(n) } else { n }
    }

    fn count(mut self) -> usize {
        if self.catch_up() { self.iter.count() } else { 0 }
    }

    fn last(mut self) -> Option<I::Item> {
        if self.catch_up() { self.iter.last() } else { None }
    }
}

impl<I: Iterator> Skip<I> {
    /// Does the skipping that is due, and gives whether `iter` had that many items.
    fn catch_up(&mut self) -> bool {
        let n = core::mem::replace(&mut self.n, 0);
        n == 0 || self.iter.nth(n - 1).is_some()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.iter.len() > self.n { self.iter.next_back() } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = self.iter.len().saturating_sub(self.n);
        if n < len {
            return self.iter.nth_back(n);
        }
        if len > 0 {
            self.iter.nth_back(len - 1);
        }
        None
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let present = intrinsics::min(n, self.iter.len().saturating_sub(self.n));
        n - present + self.iter.__advance_back(present)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}

#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    /// No more than `iter` has, if that is counted.
    left: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    const __COUNTED: bool = I::__COUNTED;
    const __PURE: bool = I::__PURE;

    fn next(&mut self) -> Option<I::Item> {
        if self.left == 0 {
            return None;
        }
        self.left -= 1;
        if I::__COUNTED { Some(self.iter.__next_counted()) } else { self.iter.next() }
    }

    fn __next_counted(&mut self) -> I::Item {
        self.left -= 1;
        self.iter.__next_counted()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (low, high) = self.iter.size_hint();
        (intrinsics::min(low, self.left), Some(intrinsics::min(high.unwrap_or(self.left), self.left)))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let left = self.left;
        if n < left {
            self.left = left - n - 1;
            return self.iter.nth(n);
        }
        self.left = 0;
        if left > 0 {
            self.iter.nth(left - 1);
        }
        None
    }

    fn __advance(&mut self, n: usize) -> usize {
        let allowed = intrinsics::min(n, self.left);
        let passed = allowed - self.iter.__advance(allowed);
        self.left -= passed;
        n - passed
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.left == 0 {
            return None;
        }
        let beyond = self.iter.len().saturating_sub(self.left);
        self.left -= 1;
        self.iter.nth_back(beyond)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = self.iter.len();
        if n < self.left {
            let beyond = len.saturating_sub(self.left);
            self.left -= n + 1;
            return self.iter.nth_back(beyond + n);
        }
        self.left = 0;
        if len > 0 {
            self.iter.nth_back(len - 1);
        }
        None
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let len = self.iter.len();
        let visible = intrinsics::min(len, self.left);
        let present = intrinsics::min(n, visible);
        self.left = visible - present;
        self.iter.__advance_back(len - self.left);
        n - present
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {}

/// What repeats has no length, but is the same from either end.
macro_rules! endless {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        impl<$($generics)*> DoubleEndedIterator for Take<$source> {
            fn next_back(&mut self) -> Option<T> {
                self.next()
            }

            fn nth_back(&mut self, n: usize) -> Option<T> {
                self.nth(n)
            }

            fn __advance_back(&mut self, n: usize) -> usize {
                self.__advance(n)
            }
        }

        impl<$($generics)*> ExactSizeIterator for Take<$source> {}
    )*};
}

endless! {
    [T: Clone] core::iter::Repeat<T>;
    [T, F: FnMut() -> T] core::iter::RepeatWith<F>;
}

#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    step: usize,
    /// Whether the next item is the first of `iter`. Ranges and what can shift keep it so.
    at_item: bool,
    /// Once set, `iter` means nothing: a range may have stepped past its type's end.
    done: bool,
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        I::__next_step(self)
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let mut skipped = n as u128 * self.step as u128;
        while skipped > 0 {
            let leap = if skipped > usize::MAX as u128 { usize::MAX } else { skipped as usize };
            let ended = self.iter.nth(leap - 1).is_none();
            self.done = I::__STEPS && self.iter.size_hint().0 == 0;
            if ended {
                return None;
            }
            skipped -= leap as u128;
        }
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done {
            return (0, Some(0));
        }
        let (low, high) = self.iter.size_hint();
        let steps = |len: usize| if self.at_item { len.div_ceil(self.step) } else { len / self.step };
        (steps(low), high.map(steps))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let len = self.iter.len();
        if self.done || len == 0 {
            return None;
        }
        let beyond = (len - self.at_item as usize) % self.step;
        let skipped = n.saturating_mul(self.step).saturating_add(beyond);
        self.done = skipped >= len - 1;
        self.iter.nth_back(skipped)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}
