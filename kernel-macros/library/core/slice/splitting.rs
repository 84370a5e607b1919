//! Iterators that cut a slice where a predicate says.

use core::slice::{element, part};

/// What is left of a slice, and whether a piece of it is still to come.
struct Cutter<'a, T, P> {
    rest: &'a [T],
    predicate: P,
    done: bool,
}

impl<'a, T, P> Cutter<'a, T, P> {
    /// All that is left, as the last piece.
    fn finish(&mut self) -> Option<&'a mut [T]> {
        let done = core::mem::replace(&mut self.done, true);
        if done { None } else { Some(part(self.rest, 0, self.rest.len())) }
    }

    /// The first `end` elements. What is left starts at `start`.
    fn cut_front(&mut self, end: usize, start: usize) -> Option<&'a mut [T]> {
        let piece = part(self.rest, 0, end);
        self.rest = part(self.rest, start, self.rest.len() - start);
        Some(piece)
    }

    /// The elements from `start`. What is left ends at `end`.
    fn cut_back(&mut self, end: usize, start: usize) -> Option<&'a mut [T]> {
        let piece = part(self.rest, start, self.rest.len() - start);
        self.rest = part(self.rest, 0, end);
        Some(piece)
    }

    /// For pieces that are never empty.
    fn hint(&self) -> (usize, Option<usize>) {
        (!self.rest.is_empty() as usize, Some(self.rest.len()))
    }
}

impl<'a, T, P: FnMut(&T) -> bool> Cutter<'a, T, P> {
    fn before_separator(&mut self) -> Option<&'a mut [T]> {
        let found = if self.done { None } else { self.rest.iter().position(&mut self.predicate) };
        if let Some(at) = found { self.cut_front(at, at + 1) } else { self.finish() }
    }

    fn after_separator(&mut self) -> Option<&'a mut [T]> {
        let found = if self.done { None } else { self.rest.iter().rposition(&mut self.predicate) };
        if let Some(at) = found { self.cut_back(at, at + 1) } else { self.finish() }
    }

    fn separated_hint(&self) -> (usize, Option<usize>) {
        if self.done { (0, Some(0)) } else { (1, Some(self.rest.len() + 1)) }
    }

    fn first_inclusive(&mut self) -> Option<&'a mut [T]> {
        self.rest.first()?;
        let end = self.rest.iter().position(&mut self.predicate).map_or(self.rest.len(), |at| at + 1);
        self.cut_front(end, end)
    }

    fn last_inclusive(&mut self) -> Option<&'a mut [T]> {
        let start = self.rest.split_last()?.1.iter().rposition(&mut self.predicate).map_or(0, |at| at + 1);
        self.cut_back(start, start)
    }
}

impl<'a, T, P: FnMut(&T, &T) -> bool> Cutter<'a, T, P> {
    fn joins(&mut self, at: usize) -> bool {
        (self.predicate)(element(self.rest, at - 1), element(self.rest, at))
    }

    fn first_run(&mut self) -> Option<&'a mut [T]> {
        self.rest.first()?;
        let mut end = 1usize;
        while end < self.rest.len() && self.joins(end) {
            end += 1;
        }
        self.cut_front(end, end)
    }

    fn last_run(&mut self) -> Option<&'a mut [T]> {
        let mut start = self.rest.len().checked_sub(1)?;
        while start > 0 && self.joins(start) {
            start -= 1;
        }
        self.cut_back(start, start)
    }
}

/// An iterator in a shared and a mutable form, from the cutter's methods for each end and for the hint.
macro_rules! cutting {
    ($name:ident $method:ident, $name_mut:ident $method_mut:ident: $($how:tt)*) => {
        cutting!([] $name $method: $($how)*);
        cutting!([mut] $name_mut $method_mut: $($how)*);

        impl<'a, T, P: Clone> Clone for $name<'a, T, P> {
            fn clone(&self) -> Self {
                $name(Cutter { predicate: P::clone(&self.0.predicate), ..self.0 })
            }
        }
    };
    ([$($mut:tt)?] $name:ident $method:ident: ($($arg:ty),*) $front:ident $back:ident $hint:ident) => {
        pub struct $name<'a, T, P>(Cutter<'a, T, P>);

        impl<T> [T] {
            pub fn $method<P: FnMut($($arg),*) -> bool>(&$($mut)? self, predicate: P) -> $name<'_, T, P> {
                $name(Cutter { rest: &*self, predicate, done: false })
            }
        }

        impl<'a, T, P: FnMut($($arg),*) -> bool> Iterator for $name<'a, T, P> {
            type Item = &'a $($mut)? [T];

            fn next(&mut self) -> Option<Self::Item> {
                Some(self.0.$front()?)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.$hint()
            }
        }

        impl<'a, T, P: FnMut($($arg),*) -> bool> DoubleEndedIterator for $name<'a, T, P> {
            fn next_back(&mut self) -> Option<Self::Item> {
                Some(self.0.$back()?)
            }
        }
    };
}

cutting!(Split split, SplitMut split_mut: (&T) before_separator after_separator separated_hint);
cutting!(RSplit rsplit, RSplitMut rsplit_mut: (&T) after_separator before_separator separated_hint);
cutting!(SplitInclusive split_inclusive, SplitInclusiveMut split_inclusive_mut: (&T) first_inclusive last_inclusive hint);
cutting!(ChunkBy chunk_by, ChunkByMut chunk_by_mut: (&T, &T) first_run last_run hint);

/// An iterator over a limited number of pieces, of which the last is all that is left.
macro_rules! limited {
    ($([$($mut:tt)?] $name:ident $method:ident $next:ident;)*) => {$(
        pub struct $name<'a, T, P>(Cutter<'a, T, P>, usize);

        impl<T> [T] {
            pub fn $method<P: FnMut(&T) -> bool>(&$($mut)? self, count: usize, predicate: P) -> $name<'_, T, P> {
                $name(Cutter { rest: &*self, predicate, done: false }, count)
            }
        }

        impl<'a, T, P: FnMut(&T) -> bool> Iterator for $name<'a, T, P> {
            type Item = &'a $($mut)? [T];

            fn next(&mut self) -> Option<Self::Item> {
                self.1 = self.1.checked_sub(1)?;
                Some(if self.1 == 0 { self.0.finish()? } else { self.0.$next()? })
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                let (low, high) = self.0.separated_hint();
                (intrinsics::min(low, self.1), high.map(|high| intrinsics::min(high, self.1)))
            }
        }
    )*};
}

limited! {
    [] SplitN splitn before_separator;
    [mut] SplitNMut splitn_mut before_separator;
    [] RSplitN rsplitn after_separator;
    [mut] RSplitNMut rsplitn_mut after_separator;
}
