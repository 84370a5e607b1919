//! What is worked out at build time: consts, tables, `const fn`, array lengths and macros.

use crate::prelude::*;

same_as_host! {
    tables(usize, u8) -> [u32; 4];
    array_lengths(usize, bool) -> [usize; 5];
    each_use_is_a_fresh_value(usize, u32) -> [u32; 2];
    structured_consts(usize, f32) -> f32;
    built_in_consts(f64, bool) -> [f64; 4];
    methods_in_const_blocks(usize, u32) -> u32;
    const_functions_inside(usize, u32) -> u32;
    macros(i32, i32) -> [i32; 4];
    each_static_has_one_address(usize, bool) -> [bool; 8];
    const_blocks(usize, bool) -> [u32; 4];
}

#[device]
const PRIMES: [u32; 6] = [2, 3, 5, 7, 11, 13];

#[device]
const fn crc_table() -> [u32; 256] {
    let mut table = [0; 256];
    let mut byte = 0;
    while byte < table.len() {
        let (mut crc, mut bit) = (byte as u32, 0);
        while bit < 8 {
            crc = if crc & 1 == 1 { (crc >> 1) ^ 0xedb8_8320 } else { crc >> 1 };
            bit += 1;
        }
        table[byte] = crc;
        byte += 1;
    }
    table
}

#[device]
const CRC: [u32; 256] = crc_table();

#[device]
fn tables(at: usize, byte: u8) -> [u32; 4] {
    const STEPS: &[(i8, u16)] = &[(-1, 300), (0, 20), (1, 1)];
    let (sign, size) = STEPS[at % STEPS.len()];
    [PRIMES[at % 7], CRC[usize::from(byte)], (sign as u32) * u32::from(size), PRIMES.iter().product()]
}

#[device]
const fn padded(len: usize, to: usize) -> usize {
    len.div_ceil(to) * to
}

#[device]
fn array_lengths(at: usize, _: bool) -> [usize; 5] {
    const SIDE: usize = 3;
    let square = [1; SIDE * SIDE + 1];
    #[cfg(not(older_rust))]
    let mut row: [usize; padded(SIDE, 4)] = [0; _];
    #[cfg(older_rust)]
    let mut row = [0; padded(SIDE, 4)];
    row[at % 4] = at;
    let bytes = [0u8; size_of::<u64>() * PRIMES.len()];
    let empty: [Option<u8>; 1 << 2] = [const { None }; 4];
    [square.iter().sum(), row[3], bytes.len(), empty.len(), const { padded(10, 8) }]
}

#[device]
fn each_use_is_a_fresh_value(at: usize, n: u32) -> [u32; 2] {
    let mut copy = PRIMES;
    copy[at % 6] = n;
    [copy[1], PRIMES[at % 6]]
}

#[device]
fn structured_consts(at: usize, x: f32) -> f32 {
    enum Curve {
        Flat,
        Line { slope: f32, through: Option<&'static [f32; 2]> },
    }
    const ORIGIN: [f32; 2] = [0.5, 1.0 / 3.0];
    const CURVES: [Curve; 3] = [
        Curve::Line { slope: 0.1 + 0.2, through: Some(&ORIGIN) },
        Curve::Flat,
        Curve::Line { slope: -(PRIMES[2] as f32), through: None },
    ];
    match &CURVES[at % 3] {
        Curve::Flat => 0.0,
        Curve::Line { slope, through: Some([x0, y0]) } => y0 + slope * (x - x0),
        Curve::Line { slope, through: None } => slope * x,
    }
}

#[device]
fn built_in_consts(x: f64, _: bool) -> [f64; 4] {
    use std::f64::consts::PI;
    [x * PI, core::f32::consts::SQRT_2.into(), f64::EPSILON + f64::from(u16::MAX), i64::BITS.into()]
}

#[device]
mod with_macros {
    macro_rules! twice {
        ($value:expr) => {
            $value * 2
        };
    }

    macro_rules! largest {
        ($only:expr) => { $only };
        ($first:expr, $($rest:expr),+) => {{
            let rest = largest!($($rest),+);
            if $first > rest { $first } else { rest }
        }};
    }

    macro_rules! accessors {
        ($($name:ident = $at:literal),*) => {$(
            fn $name(pair: [i32; 2]) -> i32 {
                pair[$at]
            }
        )*};
    }
    accessors!(left = 0, right = 1);

    pub fn macros(a: i32, rest: i32) -> [i32; 4] {
        [twice!(a + 1), largest!(rest, a, 4), left([a, rest]), right([a, rest])]
    }
}
use with_macros::macros;

#[device]
fn methods_in_const_blocks(at: usize, mask: u32) -> u32 {
    let powers = const {
        let (mut powers, mut i) = ([0; 4], 0);
        while i < powers.len() {
            powers[i] = 3u32.pow(i as u32);
            i += 1;
        }
        powers.swap(0, 1);
        powers
    };
    powers[at % powers.len()] ^ mask
}

#[device]
fn const_functions_inside(index: usize, value: u32) -> u32 {
    const fn squares<const N: usize>() -> [u32; N] {
        let (mut table, mut at) = ([0; N], 0);
        assert!(table.len() > 1, "too short");
        while at < table.len() {
            table[at] = (at as u32).pow(2);
            at += 1;
        }
        table
    }
    const SQUARES: [u32; squares::<3>()[2] as usize] = squares();
    SQUARES[index % 5] + value
}

#[device]
fn each_static_has_one_address(i: usize, first: bool) -> [bool; 8] {
    use core::ptr::eq;
    static A: [u32; 4] = [1, 2, 3, 4];
    static B: [u32; 4] = [1, 2, 3, 4];
    static ONE: u32 = 1;
    static PAIR: (u8, u32) = (1, 1);
    static TAIL: &[u32] = B.split_at(1).1;
    const TO_ONE: &u32 = &ONE;
    const BOTH: [&[u32; 4]; 2] = [&A, &B];
    fn one() -> &'static u32 {
        &ONE
    }
    [
        eq(&A, &B),
        eq(if first { &A } else { &B }, &A),
        eq(&ONE, one()),
        eq(&ONE, &PAIR.1),
        eq(&PAIR.1, &PAIR.1) && PAIR.0 == 1,
        eq(TO_ONE, &ONE),
        eq(&TAIL[0], &B[i % 4]),
        eq(BOTH[i % 2], &B),
    ]
}

#[device]
fn const_blocks(i: usize, first: bool) -> [u32; 4] {
    const fn fibonacci(n: usize) -> u32 {
        if n < 2 { 1 } else { fibonacci(n - 1) + fibonacci(n - 2) }
    }
    fn generic<const N: usize>() -> u32 {
        const { assert!(N > 1) };
        let inner = || const { fibonacci(N) + const { N as u32 } };
        inner()
    }
    let mut options = [const { None::<&u32> }; 3];
    options[1] = const { Some(&7) };
    let name = if first { const { "first" } } else { const { "other one" } };
    [
        generic::<9>(),
        generic::<2>(),
        *options[i % 3].unwrap_or(&0),
        name.len() as u32 + const { &[1, 2] }[i % 2],
    ]
}
