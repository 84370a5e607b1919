//! Types that only inference gives. Each result would differ if a type were guessed otherwise.

#![allow(arithmetic_overflow, reason = "where a sum wraps shows its type")]

use crate::prelude::*;

same_as_host! {
    from_a_later_use(u8, i64) -> [i64; 3];
    defaults(i32, f32) -> [f64; 4];
    through_containers(u8, u16) -> [u32; 4];
    from_the_result(u8, f32) -> [f64; 4];
    through_branches(u64, bool) -> [u64; 3];
    casts_guide_literals(u32, bool) -> [u64; 4];
    through_closures(u8, f32) -> [f32; 3];
    coercions_of_associated_types(u32, bool) -> [u8; 8];
    indices_are_usize([u8; 4], bool) -> [u64; 2];
}

#[device]
fn from_a_later_use(a: u8, b: i64) -> [i64; 3] {
    let small = 200;
    let doubled = small + small;
    let large = 1 << 40;
    let mut total = 0;
    for i in 0..4 {
        total += i * 100;
    }
    [(doubled ^ a).into(), large + b, a.wrapping_add(total) as i64]
}

#[device]
fn defaults(a: i32, b: f32) -> [f64; 4] {
    let mut int = 2_000_000_000;
    int += if a > 0 { 2_000_000_000 } else { 1 };
    let double = 0.1;
    let single = 0.1;
    // The amount of a shift says nothing of what is shifted.
    let shifted = 1 << (a as u8 as u64);
    [int as f64, (double * 3.0) as f32 as f64, (single * 3.0 + b) as f64, shifted as f64]
}

#[device]
fn through_containers(a: u8, b: u16) -> [u32; 4] {
    let mut best = None;
    let mut pair = (250, 65_000);
    let mut table = [255; 3];
    pair.0 += 10;
    pair.1 += 1000;
    table[1] += 2;
    if a > 3 {
        best = Some(b);
    }
    table[0] = a;
    pair = (pair.0 + a, pair.1 + b);
    [best.unwrap_or(!0).into(), pair.0.into(), pair.1.into(), table[1].into()]
}

#[device]
fn from_the_result(a: u8, b: f32) -> [f64; 4] {
    let wide: u16 = a.into();
    let sum: u8 = [a, 200, 100].iter().sum();
    let zero = Default::default();
    let narrow: i8 = a.try_into().unwrap_or(-1);
    [(wide * 300).into(), sum.into(), (b + if a > 1 { zero } else { b }).into(), narrow.into()]
}

#[device]
fn through_branches(a: u64, flag: bool) -> [u64; 3] {
    let chosen = if flag { !0 } else { a };
    let matched = match a % 3 {
        0 => 1 << 35,
        1 => return [0; 3],
        _ => a,
    };
    let mut n = 1;
    let looped = loop {
        n *= 1000;
        if n > a % 10_000_000_000 {
            break n;
        }
    };
    [chosen, matched, looped]
}

#[device]
#[allow(clippy::unnecessary_cast, reason = "it is the subject")]
fn casts_guide_literals(a: u32, _: bool) -> [u64; 4] {
    [5_000_000_000 as u64, !0 as u64, (1 << (a % 32)) as u64, 16_777_217.0 as f32 as u64]
}

#[device]
fn through_closures(a: u8, b: f32) -> [f32; 3] {
    let add = |x, y| x + y;
    let third = || 1.0 / 3.0;
    let total = (0..a % 5).fold(0.0, |sum, i| sum + 0.1 * i as f32);
    let sum: u8 = add(a, 250);
    [sum as f32, third() * b, total]
}

#[device]
fn indices_are_usize(bytes: [u8; 4], flag: bool) -> [u64; 2] {
    let at = if flag { 1 } else { 3 };
    let below_zero = at - 4;
    [bytes[at].into(), below_zero as u64 >> 8]
}

#[device]
fn coercions_of_associated_types(word: u32, which: bool) -> [u8; 8] {
    let mut bytes = [0; 8];
    bytes[..4].copy_from_slice(&word.to_be_bytes());
    let rows = [[1, 2], [3, 4]];
    let row: &[u8] = if which { &rows.into_iter().last().unwrap() } else { &bytes[..2] };
    let (wide, _): (&[u8], u8) = (&(word as f32).to_le_bytes(), 0);
    (bytes[4], bytes[5], bytes[6]) = (row[1], wide[3], (&word.to_le_bytes() as &[u8]).len() as u8);
    bytes
}
