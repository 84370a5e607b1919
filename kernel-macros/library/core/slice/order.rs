//! Sorting slices, and searching sorted ones. All in place and without recursion.

use core::cmp::Ordering;
use core::mem::swap;
use core::slice::{element, to_move};

/// Up to this length Rust's unstable sort keeps equal elements in order, and so does ours.
const SHORT: usize = 20;

fn insertion_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut less: F) {
    for next in 1..to_move::<T>(slice.len()) {
        let value = intrinsics::read::<T>(element(slice, next));
        let mut hole = next;
        while hole > 0 && less(&value, element(slice, hole - 1)) {
            intrinsics::write::<T>(element(slice, hole), intrinsics::read::<T>(element(slice, hole - 1)));
            hole -= 1;
        }
        intrinsics::write::<T>(element(slice, hole), value);
    }
}

fn unstable_sort<T, F: FnMut(&T, &T) -> bool>(slice: &mut [T], mut less: F) {
    let mut heap = to_move::<T>(slice.len());
    if heap <= SHORT {
        return insertion_sort(slice, less);
    }
    // Heapsort: first makes a heap from the last parent down, then moves its top to the end.
    let mut parents = heap >> 1u32;
    while heap > 1 {
        if parents > 0 {
            parents -= 1;
        } else {
            heap -= 1;
            swap(element(slice, 0), element(slice, heap));
        }
        let mut node = parents;
        while node < heap >> 1u32 {
            let mut child = 2 * node + 1;
            if child + 1 < heap && less(element(slice, child), element(slice, child + 1)) {
                child += 1;
            }
            if !less(element(slice, node), element(slice, child)) {
                break;
            }
            swap(element(slice, node), element(slice, child));
            node = child;
        }
    }
}

/// Sorts the whole slice, which is one of the orders that selecting may leave.
fn select<T, F: FnMut(&T, &T) -> bool>(
    slice: &mut [T],
    index: usize,
    less: F,
) -> (&mut [T], &mut T, &mut [T]) {
    let len = slice.len();
    assert!(index < len, "partition_at_index index {} greater than length of slice {}", index, len);
    unstable_sort(slice, less);
    (&mut slice[..index], element(slice, index), &mut slice[index + 1..])
}

macro_rules! by_order {
    ($($plain:ident $by:ident $by_key:ident($($arg:ident)?) -> $result:ty = $sort:ident;)*) => {$(
        pub fn $plain(&mut self $(, $arg: usize)?) -> $result
        where
            T: Ord,
        {
            $sort(self, $($arg,)? |a: &T, b: &T| *a < *b)
        }

        pub fn $by<F: FnMut(&T, &T) -> Ordering>(&mut self, $($arg: usize,)? mut compare: F) -> $result {
            $sort(self, $($arg,)? |a: &T, b: &T| compare(a, b).is_lt())
        }

        pub fn $by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, $($arg: usize,)? mut key: F) -> $result {
            $sort(self, $($arg,)? |a: &T, b: &T| key(a) < key(b))
        }
    )*};
}

impl<T> [T] {
    by_order! {
        sort sort_by sort_by_key() -> () = insertion_sort;
        sort_unstable sort_unstable_by sort_unstable_by_key() -> () = unstable_sort;
        select_nth_unstable select_nth_unstable_by select_nth_unstable_by_key(index)
            -> (&mut [T], &mut T, &mut [T]) = select;
    }

    pub fn is_sorted(&self) -> bool
    where
        T: PartialOrd,
    {
        self.iter().is_sorted()
    }

    pub fn is_sorted_by<F: FnMut(&T, &T) -> bool>(&self, mut in_order: F) -> bool {
        self.iter().is_sorted_by(|a, b| in_order(*a, *b))
    }

    pub fn is_sorted_by_key<F: FnMut(&T) -> K, K: PartialOrd>(&self, key: F) -> bool {
        self.iter().is_sorted_by_key(key)
    }

    /// Takes the same number of steps in all threads. Of equal elements it finds the last, as Rust does.
    pub fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut compare: F) -> Result<usize, usize> {
        let (mut low, mut width) = (0usize, self.len());
        if width == 0 {
            return Err(0);
        }
        while width > 1 {
            let step = width >> 1u32;
            if compare(element(self, low + step)).is_le() {
                low += step;
            }
            width -= step;
        }
        match compare(element(self, low)) {
            Ordering::Equal => Ok(low),
            Ordering::Less => Err(low + 1),
            Ordering::Greater => Err(low),
        }
    }

    pub fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, wanted))
    }

    pub fn binary_search_by_key<B: Ord, F: FnMut(&T) -> B>(
        &self,
        wanted: &B,
        mut key: F,
    ) -> Result<usize, usize> {
        self.binary_search_by(|item| B::cmp(&key(item), wanted))
    }

    pub fn partition_point<P: FnMut(&T) -> bool>(&self, mut predicate: P) -> usize {
        match self.binary_search_by(|item| if predicate(item) { Ordering::Less } else { Ordering::Greater }) {
            Ok(index) | Err(index) => index,
        }
    }
}
