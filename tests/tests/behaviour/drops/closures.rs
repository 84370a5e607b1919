//! What closures own, and which calls consume them.

use super::log::{Noisy, logged};
use crate::prelude::*;

fn once(call: bool, f: impl FnOnce(), log: &super::log::Log) {
    if call {
        (f(), log.note(80));
    }
    log.note(81);
}

fn twice(mut f: impl FnMut()) {
    f();
    f();
}

fn only_once<F: FnOnce()>(f: F) -> F {
    f
}

fn bump(count: &mut u8) {
    *count += 1;
}

fn counter(noisy: Noisy<'_>) -> impl Fn() -> u8 {
    move || noisy.get()
}

struct Deferred<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> Drop for Deferred<F> {
    fn drop(&mut self) {
        self.0.take().map(|f| f());
    }
}

struct Guard<'a>(Noisy<'a>, u8);

impl Drop for Guard<'_> {
    fn drop(&mut self) {
        self.0.log.note(90);
    }
}

logged! {
    fn borrowed_or_owned(log, a, _) {
        let (x, y, z) = (log.make(1), log.make(2), log.make(3));
        {
            let look = || x.get();
            let own = move || y.get();
            let eat = || drop(z);
            log.note(look() + own() + own() + 10);
            if a {
                eat();
            }
            log.note(4);
        }
        log.note(5);
    }

    fn parts_of_variables(log, a, _) {
        let pair = (log.make(1), log.make(2), log.make(3));
        let (guard, plain) = (Guard(log.make(4), 0), Guard(log.make(5), 0));
        let (whole, option) = ((log.make(6), log.make(7)), Some(log.make(8)));
        drop(|| { drop(pair.2); drop(pair.0) });
        drop(move || guard.0.get());
        drop(move || plain.1);
        let part = || { let _all = &whole; drop(whole.1); log.note(9) };
        if a {
            part();
        }
        drop(|| match option { Some(inner) => inner.id, _ => 0 });
        log.note(10);
    }

    fn through_bounds(log, a, b) {
        let (x, y, z, w) = (log.make(1), log.make(2), log.make(3), log.make(4));
        once(a, move || log.note(x.get() + 10), log);
        let again = move || log.note(y.get() + 10);
        again();
        once(b, again, log);
        twice(move || log.note(z.get() + 10));
        let declared = only_once(move || log.note(w.get() + 10));
        declared();
        let count = counter(log.make(5));
        log.note(count() + count());
        let last = log.make(6);
        let _deferred = Deferred(Some(|| drop(last)));
        log.note(7);
    }

    fn kinds_are_inferred(log, _, _) {
        let (mut first, mut second) = (0, 0);
        let (x, y, z) = (log.make(1), log.make(2), log.make(3));
        let (reborrowed, moved) = (&mut first, &mut second);
        let mut repeatable = move || { x.get(); bump(reborrowed) };
        repeatable();
        let consumed = move || { y.get(); let _taken = moved; };
        consumed();
        let nested = || { let inner = move || z.get(); inner(); log.note(4) };
        nested();
        log.note(5);
    }

    fn cloned_and_with_parameters(log, _, _) {
        let x = log.make(1);
        let f = move |_: Noisy, (_kept, _): (Noisy, Noisy)| { x.get(); };
        f.clone()(log.make(2), (log.make(3), log.make(4)));
        let pointer: fn(Noisy) = |noisy| noisy.log.note(5);
        pointer(log.make(6));
    }
}
