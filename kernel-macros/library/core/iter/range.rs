//! Iterating over ranges of integers and characters.

use core::iter::{Skip, StepBy};
use core::ops::{Range, RangeFrom, RangeInclusive};
use lang::Int;

/// `end - start`, for `start <= end`, and whether that is too large for a `usize`.
fn distance<T: Int>(start: T, end: T) -> (usize, bool) {
    let distance = (end - start) as T::AsUnsigned;
    (distance as usize, distance as usize as T::AsUnsigned != distance)
}

/// Whether `start + n` is still below `end`, for `start <= end`.
fn stays_below<T: Int>(start: T, n: usize, end: T) -> bool {
    let (distance, huge) = distance(start, end);
    (n < distance) | huge
}

/// Whether `start + n` is still at most `end`, for `start <= end`.
fn stays_within<T: Int>(start: T, n: usize, end: T) -> bool {
    let (distance, huge) = distance(start, end);
    (n <= distance) | huge
}

macro_rules! from_the_ends {
    ($item:ty) => {
        fn count(self) -> usize {
            self.size_hint().1.expect("count overflowed usize")
        }

        fn is_sorted(self) -> bool {
            true
        }

        fn last(mut self) -> Option<$item> {
            self.next_back()
        }

        fn min(mut self) -> Option<$item> {
            self.next()
        }

        fn max(mut self) -> Option<$item> {
            self.next_back()
        }

        fn skip(mut self, n: usize) -> Skip<Self> {
            if n > 0 {
                self.nth(n - 1);
            }
            Skip { iter: self, n: 0 }
        }
    };
}

impl<T: Int> Iterator for Range<T> {
    type Item = T;
    const __PURE: bool = T::BITS <= 64;
    const __STEPS: bool = true;
    from_the_ends!(T);

    fn next(&mut self) -> Option<T> {
        let item = self.start;
        if item < self.end {
            self.start = item + 1;
            Some(item)
        } else {
            None
        }
    }

    fn __next_counted(&mut self) -> T {
        let item = self.start;
        self.start = item + 1;
        item
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (len, huge) = distance(self.start, intrinsics::max(self.start, self.end));
        if huge { (usize::MAX, None) } else { (len, Some(len)) }
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if self.start < self.end && stays_below(self.start, n, self.end) {
            let item = self.start + n as T;
            self.start = item + 1;
            return Some(item);
        }
        self.start = self.end;
        None
    }

    fn __advance(&mut self, n: usize) -> usize {
        let present = intrinsics::min(n, self.size_hint().0);
        self.start += present as T;
        n - present
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        StepBy { done: self.start >= self.end, iter: self, step, at_item: true }
    }

    /// Tests the distance that is left: the next item itself could wrap, and LLVM could not count the loop.
    fn __next_step(steps: &mut StepBy<Self>) -> Option<T> {
        if steps.done {
            return None;
        }
        let item = steps.iter.start;
        steps.done = !stays_below(item, steps.step, steps.iter.end);
        steps.iter.start = item + steps.step as T;
        Some(item)
    }
}

impl<T: Int> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start < self.end {
            self.end -= 1;
            Some(self.end)
        } else {
            None
        }
    }

    fn __next_back_counted(&mut self) -> T {
        self.end -= 1;
        self.end
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        if self.start < self.end && stays_below(self.start, n, self.end) {
            self.end -= n as T + 1;
            return Some(self.end);
        }
        self.end = self.start;
        None
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let present = intrinsics::min(n, self.size_hint().0);
        self.end -= present as T;
        n - present
    }
}

impl<T: Int> ExactSizeIterator for Range<T> {}

impl<T: Int> Iterator for RangeInclusive<T> {
    type Item = T;
    from_the_ends!(T);

    fn next(&mut self) -> Option<T> {
        if self.empty {
            return None;
        }
        let item = self.start;
        self.empty = item == self.end;
        self.start = item + 1;
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.empty {
            return (0, Some(0));
        }
        let (steps, huge) = distance(self.start, self.end);
        if huge || steps == usize::MAX { (usize::MAX, None) } else { (steps + 1, Some(steps + 1)) }
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.empty |= !stays_within(self.start, n, self.end);
        self.start += n as T;
        self.next()
    }

    fn __next_step(steps: &mut StepBy<Self>) -> Option<T> {
        if steps.iter.empty {
            return None;
        }
        let item = steps.iter.start;
        steps.iter.empty = !stays_within(item, steps.step, steps.iter.end);
        steps.iter.start = item + steps.step as T;
        Some(item)
    }
}

impl<T: Int> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.empty {
            return None;
        }
        let item = self.end;
        self.empty = item == self.start;
        self.end = item - 1;
        Some(item)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.empty |= !stays_within(self.start, n, self.end);
        self.end -= n as T;
        self.next_back()
    }
}

impl<T: Int> ExactSizeIterator for RangeInclusive<T> {}

impl<T: Int> Iterator for RangeFrom<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.start;
        self.start = item + 1;
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.start += n as T;
        self.next()
    }

    fn __next_step(steps: &mut StepBy<Self>) -> Option<T> {
        let item = steps.iter.start;
        steps.iter.start = item + steps.step as T;
        Some(item)
    }
}

/// A character's position among all characters, which skip the surrogates.
fn rank(value: char) -> usize {
    if value < '\u{e000}' { value as usize } else { value as usize - 0x800 }
}

fn with_rank(rank: usize) -> char {
    core::char::from_u32_unchecked((if rank < 0xd800 { rank } else { rank + 0x800 }) as u32)
}

macro_rules! next_is_nth {
    ($next:ident $nth:ident) => {
        fn $next(&mut self) -> Option<char> {
            self.$nth(0)
        }
    };
}

impl Iterator for Range<char> {
    type Item = char;
    const __PURE: bool = true;
    from_the_ends!(char);
    next_is_nth!(next nth);

    fn nth(&mut self, n: usize) -> Option<char> {
        let mut ranks = rank(self.start)..rank(self.end);
        let item = ranks.nth(n);
        if self.start < self.end {
            self.start = with_rank(ranks.start);
        }
        item.map(with_rank)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (rank(self.start)..rank(self.end)).size_hint()
    }
}

impl DoubleEndedIterator for Range<char> {
    next_is_nth!(next_back nth_back);

    fn nth_back(&mut self, n: usize) -> Option<char> {
        let mut ranks = rank(self.start)..rank(self.end);
        let item = ranks.nth_back(n);
        if self.start < self.end {
            self.end = with_rank(ranks.end);
        }
        item.map(with_rank)
    }
}

macro_rules! nth_char {
    ($nth:ident $near:ident $sign:tt) => {
        fn $nth(&mut self, n: usize) -> Option<char> {
            let len = self.size_hint().0;
            self.empty = n >= len.saturating_sub(1);
            let item = (n < len).then(|| rank(self.$near) $sign n)?;
            if !self.empty {
                self.$near = with_rank(item $sign 1);
            }
            Some(with_rank(item))
        }
    };
}

impl Iterator for RangeInclusive<char> {
    type Item = char;
    from_the_ends!(char);
    next_is_nth!(next nth);
    nth_char!(nth start +);

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = if self.empty { 0 } else { rank(self.end) - rank(self.start) + 1 };
        (len, Some(len))
    }
}

impl DoubleEndedIterator for RangeInclusive<char> {
    next_is_nth!(next_back nth_back);
    nth_char!(nth_back end -);
}
