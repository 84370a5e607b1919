//! `Cell` and `UnsafeCell`.
#![allow(clippy::undocumented_unsafe_blocks, reason = "nothing else refers to the cell's value")]

cases! {
    shared_mutation(v: [i32; 4], m: usize, n: usize) in crate::inputs::sequences::<4>(), {
        use core::cell::{Cell, UnsafeCell};
        #[derive(Clone, Default, PartialEq, PartialOrd)]
        struct Counter { step: i32, count: Cell<i32> }
        impl core::ops::Index<usize> for Counter {
            type Output = i32;
            fn index(&self, _: usize) -> &i32 { self.count.update(|count| count + 1); &self.step }
        }
        const FRESH: Cell<i32> = Cell::new(5);
        let (i, j) = (m % 4, n % 4);
        let (cell, counter) = (Cell::new(v[0]), Counter { step: v[1], count: 0.into() });
    } =>
    { let bump = || cell.set(cell.get() + 1); bump(); bump(); (cell.replace(9), cell.take(), cell.into_inner()) };
    ([counter[0], counter[1]], counter.count.get(), counter.clone() == counter, counter < Counter::default());
    { let read = || match counter { Counter { ref count, .. } => count.get() }; counter.count.set(7); read() };
    { let pair = (Cell::new(1), 2); let (ref first, _) = pair; first.set(v[i]); pair.0.into_inner() };
    { let next = move || { cell.set(cell.get() + 1); cell.get() }; (next(), next()) };
    { let fresh = FRESH; fresh.set(v[i]); (fresh.get(), FRESH.into_inner()) };
    { let cells = [FRESH; 6]; cells[i].set(1); cells[j].swap(&cells[i]); cells.map(Cell::into_inner) };
    { let cells = Cell::from_mut(&mut v[i..]).as_slice_of_cells(); cells.windows(2).for_each(|w| w[1].set(w[0].get() * 2)); v };
    { let (a, b) = (Cell::new(None), Cell::new(Some(&v[i]))); a.swap(&b); (a.get(), b.get(), a.cmp(&b)) };
    { let mut raw = UnsafeCell::new(m); unsafe { *raw.get() ^= n; *UnsafeCell::raw_get(&raw) += 1 }; *raw.get_mut() };
}
