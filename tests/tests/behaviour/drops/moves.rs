//! Moves, whole and partial, and assignments.

use super::log::{Log, Noisy, logged};
use crate::prelude::*;
use core::mem::ManuallyDrop;

#[derive(Clone)]
struct Parts<'a> {
    first: Noisy<'a>,
    pair: (Noisy<'a>, Noisy<'a>),
    count: u8,
}

fn parts(log: &Log, id: u8) -> Parts<'_> {
    Parts { first: log.make(id), pair: (log.make(id + 1), log.make(id + 2)), count: 0 }
}

fn choose<T>(first: bool, a: T, b: T) -> T {
    if first { a } else { b }
}

struct Holder<'a>(Noisy<'a>);

impl Drop for Holder<'_> {
    fn drop(&mut self) {
        self.0 = self.0.log.make(50);
    }
}

union Either<'a> {
    noisy: ManuallyDrop<Noisy<'a>>,
}

struct Fatal(u8);

impl Drop for Fatal {
    fn drop(&mut self) {
        assert!(self.0 == 0, "this is never dropped");
    }
}

logged! {
    fn conditional_moves(log, a, b) {
        let (x, mut y) = (log.make(1), log.make(2));
        if a {
            drop(x);
        }
        for turn in 0..3 {
            if b && turn == 1 {
                drop(y);
                break;
            }
            drop(y);
            y = log.make(3 + turn);
        }
        let _chosen = choose(a, log.make(7), log.make(8));
        log.note(9);
    }

    fn partial_moves(log, a, b) {
        let mut whole = parts(log, 1);
        if a {
            drop(whole.pair.0);
        }
        if b {
            whole.pair = (log.make(4), log.make(5));
        }
        let other = parts(log, 6);
        let _updated = Parts { first: log.make(9), ..other };
        let _of_temporary = Parts { pair: (log.make(10), log.make(11)), ..parts(log, 12) };
        let _field = parts(log, 15).pair.1;
        let Parts { pair: (_, _second), first: _first, .. } = parts(log, 18).clone();
        log.note(21);
    }

    fn assignments(log, a, _) {
        let mut x = log.make(1);
        x = log.make(2);
        if a {
            drop(x);
        }
        x = log.make(3);
        *&mut x = log.make(4);
        x = x;
        let mut holder = Holder(log.make(5));
        holder.0 = log.make(6);
        let mut y = log.make(7);
        (x, _, y) = (y, log.make(8), log.make(9));
        _ = log.make(10);
        log.note(11);
    }

    fn patterns(log, a, b) {
        let pair = (a.then(|| log.make(1)), b.then(|| log.make(2)));
        match pair {
            (Some(_both), Some(Noisy { id: 0, .. })) => log.note(3),
            (Some(x), _) | (_, Some(x)) if x.id == 2 => log.note(4),
            (Some(_only), None) => log.note(5),
            _ => log.note(6),
        }
        let (Ok(_either) | Err(_either)) = if a { Ok(log.make(7)) } else { Err(log.make(8)) };
        let kept = Some(log.make(9));
        match kept {
            Some(x) if { if b { return } a } => log.note(10),
            whole @ Some(_) => log.note(11),
            None => {}
        }
        log.note(12);
    }

    fn array_patterns(log, a, _) {
        let array = [1, 2, 3, 4, 5].map(|id| log.make(id));
        let [Noisy { id, .. }, ref _seen, ..] = array;
        if a {
            let moved = array;
            let [_first, _middle @ .., _last] = moved;
        }
        log.note(6);
    }

    fn what_is_never_dropped(log, _, _) {
        const BORROWED: &Fatal = &Fatal(1);
        const EACH: [Fatal; 0] = [const { Fatal(1) }; 0];
        const HARMLESS: Fatal = Fatal(0);
        static KEPT: Fatal = Fatal(1);
        let _union = Either { noisy: ManuallyDrop::new(log.make(1)) };
        let _none = (EACH, [const { Fatal(1) }; 0], [HARMLESS; 2], core::marker::PhantomData::<Noisy>);
        log.note(BORROWED.0 + KEPT.0 + const { &Fatal(1) }.0);
    }
}
