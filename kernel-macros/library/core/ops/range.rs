//! The range types. `iter/range.rs` iterates over them.

use self::Bound::{Excluded, Included, Unbounded};

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Range<Idx> {
    pub start: Idx,
    pub end: Idx,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeFrom<Idx> {
    pub start: Idx,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeTo<Idx> {
    pub end: Idx,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeToInclusive<Idx> {
    pub end: Idx,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RangeFull;

#[derive(Clone, PartialEq, Eq)]
pub struct RangeInclusive<Idx> {
    start: Idx,
    end: Idx,
    /// Right from the start, so that a loop has this one exit, which LLVM can count. Once iteration has set
    /// it, the bounds are unspecified, as in Rust.
    empty: bool,
}

impl<Idx: PartialOrd> Range<Idx> {
    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

impl<Idx: PartialOrd> RangeInclusive<Idx> {
    pub fn new(start: Idx, end: Idx) -> Self {
        let empty = !(start <= end);
        RangeInclusive { start, end, empty }
    }
}

impl<Idx> RangeInclusive<Idx> {
    pub fn start(&self) -> &Idx {
        &self.start
    }

    pub fn end(&self) -> &Idx {
        &self.end
    }

    pub fn into_inner(self) -> (Idx, Idx) {
        (self.start, self.end)
    }

    pub fn is_empty(&self) -> bool {
        self.empty
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound<T> {
    Included(T),
    Excluded(T),
    Unbounded,
}

impl<T> Bound<T> {
    pub fn as_ref(&self) -> Bound<&T> {
        match self {
            Included(value) => Included(value),
            Excluded(value) => Excluded(value),
            Unbounded => Unbounded,
        }
    }

    pub fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Bound<U> {
        match self {
            Included(value) => Included(f(value)),
            Excluded(value) => Excluded(f(value)),
            Unbounded => Unbounded,
        }
    }
}

impl<T: Clone> Bound<&T> {
    pub fn cloned(self) -> Bound<T> {
        self.map(<T as Clone>::clone)
    }
}

pub trait RangeBounds<T> {
    fn start_bound(&self) -> Bound<&T>;

    fn end_bound(&self) -> Bound<&T>;

    fn contains<U: PartialOrd<T>>(&self, item: &U) -> bool
    where
        T: PartialOrd<U>,
    {
        let from_start = match self.start_bound() {
            Included(start) => *start <= *item,
            Excluded(start) => *start < *item,
            Unbounded => true,
        };
        from_start
            && match self.end_bound() {
                Included(end) => *item <= *end,
                Excluded(end) => *item < *end,
                Unbounded => true,
            }
    }
}

macro_rules! bounds {
    ($($name:ident: |$range:ident, $item:ident| $start:expr, $end:expr, $contains:expr;)*) => {$(
        impl<Idx> $name<Idx> {
            pub fn contains<U: PartialOrd<Idx>>(&self, $item: &U) -> bool
            where
                Idx: PartialOrd<U>,
            {
                let $range = self;
                $contains
            }
        }

        impl<T> RangeBounds<T> for $name<T> {
            fn start_bound(&self) -> Bound<&T> {
                let $range = self;
                $start
            }

            fn end_bound(&self) -> Bound<&T> {
                let $range = self;
                $end
            }
        }
    )*};
}

bounds! {
    Range: |r, x| Included(&r.start), Excluded(&r.end), r.start <= *x && *x < r.end;
    RangeFrom: |r, x| Included(&r.start), Unbounded, r.start <= *x;
    RangeTo: |r, x| Unbounded, Excluded(&r.end), *x < r.end;
    RangeToInclusive: |r, x| Unbounded, Included(&r.end), *x <= r.end;
    RangeInclusive: |r, x| Included(&r.start), Included(&r.end), !r.empty && r.start <= *x && *x <= r.end;
}

impl<T> RangeBounds<T> for RangeFull {
    fn start_bound(&self) -> Bound<&T> {
        Unbounded
    }

    fn end_bound(&self) -> Bound<&T> {
        Unbounded
    }
}
