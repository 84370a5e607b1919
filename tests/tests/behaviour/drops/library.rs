//! The functions of `core` that take values, or that drop them.

use super::log::{Log, Noisy, logged};
use crate::prelude::*;
use core::cell::Cell;
use core::mem::{self, ManuallyDrop, MaybeUninit};
use core::{iter, ptr};

fn four(log: &Log, first: u8) -> [Noisy<'_>; 4] {
    core::array::from_fn(|i| log.make(first + i as u8))
}

logged! {
    fn memory(log, _, _) {
        let (mut x, mut y) = (log.make(1), Some(log.make(2)));
        mem::swap(&mut x, y.as_mut().unwrap());
        mem::replace(&mut x, log.make(3));
        mem::take(&mut y);
        mem::forget(log.make(4));
        let mut manual = [5, 6, 7].map(|id| ManuallyDrop::new(log.make(id)));
        let mut slot = MaybeUninit::uninit();
        slot.write(log.make(8));
        slot.write(log.make(9));
        let mut array = ManuallyDrop::new(four(log, 10));
        // SAFETY: each is dropped at most once.
        unsafe {
            ManuallyDrop::drop(&mut manual[0]);
            ManuallyDrop::take(&mut manual[1]);
            slot.assume_init_drop();
            ptr::drop_in_place(&mut array[1..3]);
            ptr::write(&mut x, ptr::read(&array[0]));
        }
        let cell = Cell::new(log.make(14));
        cell.set(log.make(15));
        cell.replace(log.make(16));
        let needs = [mem::needs_drop::<(u8, Noisy)>(), mem::needs_drop::<[Noisy]>(), mem::needs_drop::<&Noisy>()];
        needs.iter().for_each(|&needs| log.note(20 + needs as u8));
    }

    fn options_and_results(log, a, b) {
        let option = |holds: bool, id| holds.then_some(log.make(id));
        option(a, 1).or(option(b, 2));
        option(a, 3).and(option(b, 4));
        option(a, 5).xor(option(b, 6));
        option(a, 7).zip(option(b, 8));
        option(a, 9).filter(|_| b).unwrap_or(log.make(10));
        option(a, 11).map_or(log.make(12), |x| x.clone());
        option(a, 13).ok_or(log.make(14)).map_err(|x| x.clone()).ok();
        option(a, 15).ok_or(log.make(16)).and(option(b, 17).ok_or(log.make(18)));
        let mut held = option(a, 19);
        held.get_or_insert(log.make(20));
        held.insert(log.make(21));
        held.replace(log.make(22));
        held.take_if(|_| b);
    }

    fn arrays_by_value(log, a, b) {
        for x in four(log, 1) {
            if a && x.id == 2 {
                break;
            }
        }
        let mut rest = four(log, 5).into_iter();
        let _second = rest.nth(1);
        rest.clone().nth_back(usize::from(b));
        four(log, 9).into_iter().last();
        four(log, 13).into_iter().count();
        let (_, _kept, _, _) = four(log, 17).into();
        four(log, 21).map(|x| x.clone());
    }

    fn adapters(log, a, _) {
        four(log, 1).into_iter().skip(1).step_by(2).for_each(|x| log.note(x.id + 50));
        four(log, 5).into_iter().rev().take(2).enumerate().filter(|(i, _)| *i == usize::from(a)).count();
        four(log, 9).into_iter().zip([log.make(13)]).last();
        four(log, 14).into_iter().chain(iter::once(log.make(18))).find(|x| x.id == 16);
        four(log, 19).into_iter().max_by_key(|x| x.id % 3);
        let mut ahead = four(log, 23).into_iter().peekable();
        ahead.next_if(|_| a);
        ahead.peek();
        iter::successors(Some(log.make(27)), |x| Some(log.make(x.id + 1))).nth(1);
    }

    fn split_in_two(log, a, _) {
        #[derive(Default)]
        struct Last<T>(Option<T>);

        impl<T> Extend<T> for Last<T> {
            fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
                items.into_iter().for_each(|item| self.0 = Some(item));
            }
        }

        let items = |first| four(log, first).map(Some).into_iter();
        let _parts: (Last<_>, Last<_>) = items(1).partition(|x| x.as_ref().is_some_and(|x| (x.id < 3) == a));
        let _halves: (Last<_>, Last<_>) = items(5).zip(items(9)).unzip();
    }

    fn slices(log, a, _) {
        let mut array = four(log, 1);
        array.swap(0, usize::from(a));
        array.rotate_left(1);
        array[..3].sort_unstable_by_key(|x| 9 - x.id);
        array[..2].fill(log.make(5));
        array[1..].fill_with(|| log.make(6));
        array.clone_from_slice(&four(log, 7));
    }
}
