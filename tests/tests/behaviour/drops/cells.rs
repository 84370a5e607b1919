//! `RefCell` and `OnceCell`.

use super::log::logged;
use crate::prelude::*;
use core::cell::{OnceCell, Ref, RefCell, RefMut};

logged! {
    fn borrows_are_counted(log, a, b) {
        let cell = RefCell::new((1u8, [2u8, 3]));
        let state = || log.note(1 + cell.try_borrow().is_ok() as u8 + cell.try_borrow_mut().is_ok() as u8);
        cell.borrow_mut().0 += 4;
        let first = cell.borrow();
        let second = a.then(|| Ref::map(Ref::clone(&first), |pair| &pair.1[..]));
        drop(first);
        state();
        drop(second);
        let (mut left, right) = RefMut::map_split(cell.borrow_mut(), |pair| (&mut pair.0, &mut pair.1));
        *left += right[1];
        drop(left);
        if b {
            drop(right);
        }
        state();
    }

    fn a_guard_changes_the_matched_cell(log, a, b) {
        match (RefCell::new(1), RefCell::new(log.make(2))) {
            (cell, _) if cell.replace(3) == 1 && a => log.note(cell.into_inner()),
            (ref first, cell) | (ref first, cell) if cell.replace(log.make(4)).test(b) => log.note(*first.borrow()),
            (first, _second) => log.note(first.into_inner()),
        }
    }

    fn contents_are_dropped(log, a, _) {
        let (cell, other) = (RefCell::new(log.make(1)), RefCell::new(log.make(2)));
        *cell.borrow_mut() = log.make(3);
        cell.swap(&other);
        cell.replace_with(|old| old.clone());
        other.clone().into_inner();
        let once = OnceCell::new();
        if a {
            once.set(log.make(4));
        }
        log.note(once.get_or_init(|| log.make(5)).id + 10);
        once.set(log.make(6));
    }
}

#[test]
fn a_second_mutable_borrow_faults() -> Result<()> {
    #[kernel]
    fn borrow(out: &mut [u32]) {
        let cell = RefCell::new(1);
        let first = cell.borrow();
        *cell.borrow_mut() += 1;
        out[0] = *first;
    }

    let dev = test_device();
    borrow::launch(&dev, 1, &mut dev.zeros(1)?)?;
    assert!(fault(&dev).contains("RefCell already borrowed"));
    Ok(())
}
