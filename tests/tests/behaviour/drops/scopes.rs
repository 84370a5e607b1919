//! Where locals, parameters, temporaries and operands end.

use super::log::{Log, Noisy, logged};
use crate::prelude::*;

struct Outer<'a> {
    first: Noisy<'a>,
    second: Noisy<'a>,
}

impl Drop for Outer<'_> {
    fn drop(&mut self) {
        self.first.log.note(90);
    }
}

enum Shape<'a> {
    Empty,
    One(u8, Noisy<'a>),
    Two { left: Noisy<'a>, right: Noisy<'a> },
}

#[repr(C, packed)]
struct Packed<'a>(u8, Noisy<'a>);

impl<'a> core::ops::Add for Noisy<'a> {
    type Output = Noisy<'a>;

    fn add(self, other: Self) -> Self {
        self.log.make(self.id + other.id)
    }
}

impl PartialEq for Noisy<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

fn parameters_of(first: Noisy, _: Noisy, (kept, _): (Noisy, Noisy), (_, ref seen): (Noisy, Noisy)) -> u8 {
    let _local = first.log.make(7);
    first.log.make(8).get()
}

fn three<A, B, C>(_a: A, _b: B, _c: C) {}

fn tried(log: &Log, a: bool, b: bool) -> core::result::Result<Noisy<'_>, Noisy<'_>> {
    let step = |holds, id| if holds { Ok(log.make(id)) } else { Err(log.make(id + 1)) };
    let _first = log.make(1);
    three(log.make(2), &log.make(3), step(a, 4)?);
    let pair = (log.make(6), step(b, 7)?);
    Ok(pair.0)
}

logged! {
    fn locals(log, a, _) {
        let x = log.make(1);
        let x = log.make(2);
        let _ = log.make(3);
        let _ = x;
        log.make(4);
        let (late, never): (Noisy, Noisy);
        {
            let _inner = log.make(5);
            if a {
                late = log.make(6);
            }
        }
        let last = log.make(7);
        last;
        log.note(8);
    }

    fn fields_and_elements(log, a, b) {
        let _outer = Outer { second: log.make(1), first: log.make(2) };
        let _tuple = (log.make(3), 0, [log.make(4), log.make(5)]);
        let _shape = match (a, b) {
            (true, true) => Shape::Empty,
            (true, false) => Shape::One(0, log.make(6)),
            _ => Shape::Two { right: log.make(7), left: log.make(8) },
        };
        let _packed = Packed(1, log.make(9));
        let _none = [log.make(10); 0];
        let _one = [log.make(11); 1];
        let mut many: [Option<Noisy>; 70] = [const { None }; 70];
        many[69] = Some(log.make(12));
        many[usize::from(a)] = Some(log.make(13));
        log.note(14);
    }

    fn parameters(log, _, _) {
        parameters_of(log.make(1), log.make(2), (log.make(3), log.make(4)), (log.make(5), log.make(6)));
    }

    fn temporaries(log, a, b) {
        log.note(log.make(1).get() + log.make(2).id);
        if log.make(4).test(a) && log.make(5).test(b) || log.make(6).test(b) {
            log.note(7);
        }
        three(log.make(8).test(a) || log.make(9).test(b), log.note(10), log.make(11) == log.make(12));
        match log.make(13).get() {
            13 if log.make(14).test(a) => log.note(log.make(15).id + 1),
            _ => log.note(17),
        }
        three({ let _local = log.make(18); log.make(19).get() }, log.note(20), log.make(21) + log.make(22));
        three([log.make(23).get(); 2], log.note(24), if a { log.make(25).get() } else { 0 });
        assert!(log.make(26).test(true));
        assert_eq!(log.make(27).get(), log.make(27).id);
        three(matches!(log.make(28).some(a), Some(_)), log.note(29), ());
    }

    fn conditions(log, a, b) {
        if let Some(_) = log.make(1).some(a) { log.note(2) } else { log.note(3) }
        if let Some(_first) = a.then(|| log.make(4))
            && log.make(5).test(true)
            && let (_second, Some(_)) = (log.make(6), log.make(7).some(b))
        {
            log.note(8);
        } else {
            log.note(9);
        }
        let mut turns = 0;
        while let Some(_) = log.make(10).some(turns < 2) {
            log.note(11);
            turns += 1;
        }
        while log.make(12).test(turns < 3) {
            log.note(13);
            turns += 1;
        }
        let (Some(_kept), _) = (b.then(|| log.make(14)), log.make(15).get()) else { return log.note(16) };
        let Some(_seen) = &log.make(17).some(a).map(|_| log.make(18)) else { return log.note(19) };
        log.note(20);
    }

    fn extended_temporaries(log, _, _) {
        let _whole = &log.make(1);
        let _field = &log.make(2).id;
        let _inside = (&log.make(3), [&log.make(4)], log.make(5).get());
        let _not = core::convert::identity(&log.make(6)).id;
        let ref _by_pattern = log.make(7);
        let (ref _part, _) = (log.make(8), log.make(9));
        let _tail = { let _local = log.make(10); &log.make(11) };
        let _slice: &[Noisy] = &[log.make(12)];
        let _cast = &log.make(13) as *const Noisy;
        let _coerced: &[u8] = (log.make(14), &[0u8; 2]).1;
        let _receiver = log.make(15).get();
        log.note(16);
    }

    fn jumps(log, a, b) {
        let _outer = log.make(1);
        'turns: for turn in 0..log.make(2).get() {
            let _each = log.make(3 + turn);
            loop {
                let _inner = log.make(5);
                if a {
                    continue 'turns;
                }
                if b {
                    break 'turns;
                }
                break;
            }
            log.note(6);
        }
        let _value = 'block: {
            let local = log.make(7);
            if a {
                break 'block local;
            }
            log.make(8)
        };
        three(log.make(9), (&log.make(10), log.make(11), if b { return }), log.make(12));
    }

    fn unfinished_operands(log, a, b) {
        let _sum = log.make(1) + if a { return } else { log.make(2) };
        let mut array = [log.make(4)];
        array[if b { return } else { 0 }] = log.make(5);
    }

    fn question_mark(log, a, b) {
        let _result = tried(log, a, b);
        log.note(9);
    }
}

#[test]
fn a_kernel_drops_as_it_returns() -> Result<()> {
    struct Count<'a>(&'a mut u32);

    impl Drop for Count<'_> {
        fn drop(&mut self) {
            *self.0 += 1;
        }
    }

    #[kernel]
    fn count(out: &mut [u32]) {
        let i = thread_idx().x as usize;
        let count = Count(&mut out[i]);
        if i % 2 == 0 {
            return;
        }
        *count.0 += 10;
    }

    let dev = test_device();
    let mut out = dev.zeros(4)?;
    count::launch(&dev, Grid::new(1, 4), &mut out)?;
    assert_eq!(out.to_vec()?, [1, 11, 1, 11]);
    Ok(())
}
