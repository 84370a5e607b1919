//! Iterators made from values and closures.

/// These give at most one item, which is what an `Option`'s iterator does.
macro_rules! at_most_one {
    ($($name:ident)*) => {$(
        #[derive(Clone)]
        pub struct $name<T>(core::option::IntoIter<T>);

        impl<T> Iterator for $name<T> {
            type Item = T;

            fn next(&mut self) -> Option<T> {
                self.0.next()
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.0.size_hint()
            }
        }

        impl<T> DoubleEndedIterator for $name<T> {
            fn next_back(&mut self) -> Option<T> {
                self.0.next()
            }
        }

        impl<T> ExactSizeIterator for $name<T> {}
    )*};
}

at_most_one!(Empty Once);

pub fn empty<T>() -> Empty<T> {
    Empty(core::option::IntoIter(None))
}

pub fn once<T>(value: T) -> Once<T> {
    Once(core::option::IntoIter(Some(value)))
}

#[derive(Clone)]
pub struct OnceWith<F>(Option<F>);

pub fn once_with<T, F: FnOnce() -> T>(f: F) -> OnceWith<F> {
    OnceWith(Some(f))
}

impl<T, F: FnOnce() -> T> Iterator for OnceWith<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.take().map(|f| f())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.iter().size_hint()
    }
}

impl<T, F: FnOnce() -> T> DoubleEndedIterator for OnceWith<F> {
    fn next_back(&mut self) -> Option<T> {
        self.next()
    }
}

impl<T, F: FnOnce() -> T> ExactSizeIterator for OnceWith<F> {}

/// What repeats is the same from either end.
macro_rules! symmetric {
    ($($name:ident)*) => {$(
        impl<T: Clone> DoubleEndedIterator for $name<T> {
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
    )*};
}

symmetric!(Repeat RepeatN);

#[derive(Clone)]
pub struct Repeat<T>(T);

pub fn repeat<T: Clone>(value: T) -> Repeat<T> {
    Repeat(value)
}

impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(T::clone(&self.0))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }

    fn nth(&mut self, _n: usize) -> Option<T> {
        self.next()
    }

    fn __advance(&mut self, _n: usize) -> usize {
        0
    }

    fn count(self) -> usize {
        panic!("iterator is infinite")
    }

    fn last(self) -> Option<T> {
        panic!("iterator is infinite")
    }
}

#[derive(Clone)]
pub struct RepeatN<T> {
    value: T,
    left: usize,
}

pub fn repeat_n<T: Clone>(value: T, count: usize) -> RepeatN<T> {
    RepeatN { value, left: count }
}

impl<T: Clone> Iterator for RepeatN<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        if self.left == 0 {
            return None;
        }
        self.left -= 1;
        Some(if self.left == 0 { self.value } else { T::clone(&self.value) })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        self.__advance(n);
        self.next()
    }

    fn __advance(&mut self, n: usize) -> usize {
        let present = intrinsics::min(n, self.left);
        self.left -= present;
        n - present
    }

    fn count(self) -> usize {
        self.left
    }

    fn last(self) -> Option<T> {
        (self.left > 0).then_some(self.value)
    }
}

impl<T: Clone> ExactSizeIterator for RepeatN<T> {}

#[derive(Clone, Copy)]
pub struct RepeatWith<F>(F);

pub fn repeat_with<T, F: FnMut() -> T>(f: F) -> RepeatWith<F> {
    RepeatWith(f)
}

impl<T, F: FnMut() -> T> Iterator for RepeatWith<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some((self.0)())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

#[derive(Clone)]
pub struct FromFn<F>(F);

pub fn from_fn<T, F: FnMut() -> Option<T>>(f: F) -> FromFn<F> {
    FromFn(f)
}

impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (self.0)()
    }
}

#[derive(Clone)]
pub struct Successors<T, F> {
    next: Option<T>,
    f: F,
}

pub fn successors<T, F: FnMut(&T) -> Option<T>>(first: Option<T>, f: F) -> Successors<T, F> {
    Successors { next: first, f }
}

impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let Some(item) = self.next.take() else { return None };
        self.next = (self.f)(&item);
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.next.is_some() { (1, None) } else { (0, Some(0)) }
    }
}
