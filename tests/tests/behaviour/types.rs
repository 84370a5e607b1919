//! Structs, enums, aliases, methods and derives.

use crate::prelude::*;
use model::{Account, Command, Level, Version, Window};

same_as_host! {
    structs_are_values(i32, f32) -> [f32; 4];
    tuple_and_unit_structs(u8, i64) -> [i64; 3];
    methods(u32, u32) -> [u32; 3];
    structs_hold_references([i32; 6], usize) -> [i32; 3];
    enums_with_data([u8; 6], i32) -> i32;
    variants_share_their_scalars([u8; 6], i32) -> [i32; 6];
    discriminants(u8, bool) -> [i32; 3];
    enums_as_their_integers(u8, bool) -> [i32; 3];
    derived_comparisons([u8; 2], [u8; 2]) -> [bool; 6];
    derived_comparisons_with_nan(f32, f32) -> [bool; 4];
    derived_defaults(u8, bool) -> [u32; 3];
    options_and_results(i32, i32) -> [i32; 4];
    arrays_of_structs(usize, usize) -> [i32; 3];
}

#[device]
mod model {
    #[derive(Clone, Default)]
    pub struct Account {
        balance: u32,
        pub refusals: u32,
        pub level: Level,
    }

    impl Account {
        pub const FEE: u32 = 2;

        pub fn new(balance: u32) -> Self {
            Self { balance, ..Self::default() }
        }

        pub fn balance(&self) -> u32 {
            self.balance
        }

        pub fn withdraw(&mut self, amount: u32) -> &mut Self {
            match self.balance.checked_sub(Self::with_fee(amount)) {
                Some(rest) => self.balance = rest,
                None => self.refusals += 1,
            }
            self
        }

        pub fn close(self) -> u32 {
            self.balance
        }

        fn with_fee(amount: u32) -> u32 {
            amount.saturating_add(Self::FEE)
        }
    }

    #[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
    #[repr(i8)]
    pub enum Level {
        High = 100,
        Low = -3,
        #[default]
        Middle,
    }

    impl Level {
        pub fn of(n: u8) -> Self {
            [Self::Low, Self::Middle, Self::High][usize::from(n % 3)]
        }
    }

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Version(pub u8, pub Option<u8>);

    pub struct Window<'a> {
        pub values: &'a [i32],
        pub reads: &'a mut i32,
    }

    impl<'a> Window<'a> {
        pub fn pop(&mut self) -> Option<&'a i32> {
            let (first, rest) = self.values.split_first()?;
            self.values = rest;
            *self.reads += 1;
            Some(first)
        }
    }

    #[derive(Clone, Copy)]
    pub enum Command {
        Negate,
        Add(i32),
        Scale { by: f64, then: Option<i8> },
        Pick([i16; 3]),
    }

    impl Command {
        pub fn decode(byte: u8) -> Self {
            match byte % 4 {
                0 => Self::Negate,
                1 => Self::Add(byte.into()),
                2 => Self::Scale { by: f64::from(byte) / 3.0, then: byte.try_into().ok() },
                _ => Self::Pick([1, -300, byte.into()]),
            }
        }

        pub fn apply(&self, n: i32) -> i32 {
            match self {
                Self::Negate => -n,
                Self::Add(m) => n + m,
                Self::Scale { by, then } => (n as f64 * by) as i32 + then.map_or(0, i32::from),
                Self::Pick(choices) => n ^ i32::from(choices[n as usize % 3]),
            }
        }
    }
}

#[device]
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Particle {
    id: i32,
    place: Place,
    alive: bool,
}

#[device]
type Place = [f32; 2];

#[device]
fn structs_are_values(id: i32, x: f32) -> [f32; 4] {
    let first = Particle { alive: id > 0, place: [x, 1.0], id };
    let mut second = first;
    second.place[1] += x;
    let third = Particle { id: 7, ..second };
    second.place = [0.0; 2];
    [first.place[1], second.place[0], third.place[1], if third.alive { third.id as f32 } else { -1.0 }]
}

#[device]
fn tuple_and_unit_structs(a: u8, b: i64) -> [i64; 3] {
    struct Metres(i64);
    struct Marker;
    struct Leg(Marker, Metres, (u8, ()));
    let mut leg = Leg(Marker, Metres(b), (a, ()));
    leg.1.0 *= 2;
    leg.2.0 += 200;
    let Leg(Marker, Metres(length), (count, ())) = leg;
    [length, count.into(), b.checked_neg().map(Metres).map_or(0, |metres| metres.0)]
}

#[device]
fn methods(balance: u32, amount: u32) -> [u32; 3] {
    let mut account = Account::new(balance);
    let before = account.clone();
    account.withdraw(amount).withdraw(Account::FEE);
    Account::withdraw(&mut account, 1);
    [before.balance(), account.refusals, account.close()]
}

#[device]
fn structs_hold_references(values: [i32; 6], start: usize) -> [i32; 3] {
    let mut reads = 0;
    let mut window = Window { values: &values[start % 7..], reads: &mut reads };
    let (first, second) = (window.pop(), window.pop());
    [*first.unwrap_or(&-1), second.copied().unwrap_or(-2), reads]
}

#[device]
fn enums_with_data(program: [u8; 6], start: i32) -> i32 {
    let mut commands = program.map(Command::decode);
    if let Command::Add(n) = &mut commands[start as usize % 6] {
        *n *= 1000;
    }
    commands[0] = commands[usize::from(program[1]) % 6];
    commands.iter().fold(start, |n, command| command.apply(n))
}

#[device]
fn discriminants(n: u8, _: bool) -> [i32; 3] {
    let level = Level::of(n);
    [level as i32, level as u8 as i32, (level < Level::High) as i32]
}

#[device]
fn derived_comparisons(a: [u8; 2], b: [u8; 2]) -> [bool; 6] {
    let version = |[major, minor]: [u8; 2]| Version(major % 3, minor.checked_sub(5));
    let (old, new) = (version(a), version(b));
    [old == new, old != new, old < new, old >= new, old.max(new) == old, (a, old) <= (b, new)]
}

#[device]
fn derived_comparisons_with_nan(x: f32, y: f32) -> [bool; 4] {
    let a = Particle { id: 1, place: [1.0, x], alive: false };
    let b = Particle { place: [1.0, y], alive: x < 2.0, ..a };
    [a == b, a < b, a >= b, a.partial_cmp(&b).is_none()]
}

#[device]
fn derived_defaults(n: u8, _: bool) -> [u32; 3] {
    let account = Account::default();
    let (count, flags): (u32, [bool; 2]) = Default::default();
    [account.balance(), (account.level == Level::of(n)) as u32, count + flags[1] as u32]
}

#[device]
fn options_and_results(a: i32, b: i32) -> [i32; 4] {
    enum Problem {
        Zero,
        Inexact { rest: i32 },
    }
    fn divide(a: i32, b: i32) -> core::result::Result<i32, Problem> {
        match a.checked_rem(b).ok_or(Problem::Zero)? {
            0 => Ok(a / b),
            rest => Err(Problem::Inexact { rest }),
        }
    }
    let quotient = match divide(a, b) {
        Ok(n) => n,
        Err(Problem::Zero) => -1,
        Err(Problem::Inexact { rest }) => rest * 100,
    };
    let mut slot = (a > 0).then_some(a).filter(|n| n % 2 == 1);
    let taken = slot.take();
    let nested = divide(b, 2).ok().map(|half| half.checked_mul(a));
    [quotient, taken.unwrap_or_default(), *slot.get_or_insert(b), nested.flatten().unwrap_or(9)]
}

#[device]
fn arrays_of_structs(i: usize, j: usize) -> [i32; 3] {
    let mut grid = [[Particle { id: 0, place: [0.0; 2], alive: true }; 3]; 2];
    grid[i % 2][j % 3].id = 5;
    grid[j % 2][i % 3].place[i % 2] = 2.0;
    grid[0] = grid[i % 2];
    let [top, bottom] = grid;
    [top[j % 3].id, bottom[1].place[1] as i32, (top == bottom) as i32]
}

#[device]
fn variants_share_their_scalars(steps: [u8; 6], seed: i32) -> [i32; 6] {
    #[derive(Clone, Copy)]
    enum State {
        Triple((i32, i32, i32)),
        Mixed { small: u8, pair: (i32, i32), wide: i64, last: i32 },
        Nested(Option<i32>, i32, u8),
        Single(i32),
    }
    let mut kept = [State::Single(seed), State::Triple((1, seed, 3))];
    let mut state = kept[1];
    steps.map(|step| {
        let (next, seen) = match state {
            State::Triple((a, b, c)) => {
                (State::Mixed { small: step, pair: (c, a), wide: b as i64 - 9, last: 7 }, a ^ b ^ c)
            }
            State::Mixed { small, pair: (a, b), wide, last } => {
                (State::Nested((small > 9).then_some(b), a - last, small / 2), (wide >> 1) as i32 + a)
            }
            State::Nested(maybe, a, small) => (State::Single(maybe.unwrap_or(a)), a * 3 + small as i32),
            State::Single(a) => (State::Triple((step as i32, a, !a)), a),
        };
        state = core::mem::replace(&mut kept[step as usize % 2], next);
        if let State::Mixed { pair, last, .. } = &mut state {
            core::mem::swap(&mut pair.0, last);
        }
        seen
    })
}

#[device]
fn enums_as_their_integers(which: u8, _: bool) -> [i32; 3] {
    #[derive(Clone, Copy)]
    #[repr(i16)]
    #[allow(dead_code, reason = "`transmute` makes them")]
    enum Code {
        Low = -300,
        Next,
        High = Self::Next as i16 + 306,
    }
    // SAFETY: each of the three is a discriminant.
    let code = unsafe { core::mem::transmute::<i16, Code>([7, -299, -300][usize::from(which % 3)]) };
    // SAFETY: any two bytes are an array of them.
    let bytes = unsafe { core::mem::transmute::<Code, [u8; 2]>(code) };
    [code as i32, bytes[1].into(), size_of::<Code>() as i32]
}
