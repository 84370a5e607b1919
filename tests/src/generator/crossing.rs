//! Random types, and a kernel that takes their values from the host in each way.
//!
//! The types have no promised layout, and are rich in niches. Both sides make a digest of each value, with the same code.

use super::Generator;

const DECLARED: usize = 7;
const VALUES: usize = 6;

const LEAVES: [&str; 16] = [
    "u8", "i8", "u16", "u32", "i32", "u64", "u128", "f32", "f64", "bool", "bool", "char", "()", "Byte",
    "Word", "Ordering",
];

/// `make` turns random numbers into a value, and `digest` a value into a number.
const SUPPORT: &str = "
use core::cmp::Ordering;
use core::marker::PhantomData;
type Byte = core::num::NonZero<u8>;
type Word = core::num::NonZero<u32>;
pub struct Dice(pub u64);
impl Dice {
    fn roll(&mut self) -> u64 { self.0 = mix(self.0, 1); self.0 >> 8 }
}
fn mix(a: u64, b: u64) -> u64 { (a ^ b).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ 0x51 }
pub trait Value: Copy { fn make(dice: &mut Dice) -> Self; fn digest(&self) -> u64; }
macro_rules! leaves {
    ($($ty:ty: |$n:ident| $make:expr, |$x:ident| $digest:expr;)*) => {$(
        impl Value for $ty {
            fn make(dice: &mut Dice) -> Self { let $n = dice.roll(); $make }
            fn digest(&self) -> u64 { let $x = *self; $digest }
        }
    )*};
}
leaves! {
    u8: |n| n as u8, |x| x as u64; i8: |n| n as i8, |x| x as u64; u16: |n| n as u16, |x| x as u64;
    u32: |n| n as u32, |x| x as u64; i32: |n| n as i32, |x| x as u64; u64: |n| n, |x| x;
    u128: |n| n as u128 * n as u128, |x| mix(x as u64, (x >> 64) as u64);
    f32: |n| n as f32, |x| x.to_bits() as u64; f64: |n| n as f64, |x| x.to_bits();
    bool: |n| n % 2 == 0, |x| x as u64; char: |n| ['\\0', 'a', char::MAX][n as usize % 3], |x| x as u64;
    (): |n| (), |x| 3; PhantomData<u64>: |n| PhantomData, |x| 4;
    Byte: |n| Byte::new(n as u8 | 1).unwrap(), |x| x.get() as u64;
    Word: |n| Word::new(n as u32 | 2).unwrap(), |x| x.get() as u64;
    Ordering: |n| (n % 3).cmp(&1), |x| x as u64;
}
impl<T: Value> Value for Option<T> {
    fn make(dice: &mut Dice) -> Self { if dice.roll() % 3 == 0 { None } else { Some(T::make(dice)) } }
    fn digest(&self) -> u64 { self.as_ref().map_or(5, |x| mix(6, x.digest())) }
}
impl<T: Value, E: Value> Value for Result<T, E> {
    fn make(dice: &mut Dice) -> Self { if dice.roll() % 2 == 0 { Ok(T::make(dice)) } else { Err(E::make(dice)) } }
    fn digest(&self) -> u64 { match self { Ok(x) => mix(7, x.digest()), Err(x) => mix(8, x.digest()) } }
}
impl<T: Value, const N: usize> Value for [T; N] {
    fn make(dice: &mut Dice) -> Self { core::array::from_fn(|_| T::make(dice)) }
    fn digest(&self) -> u64 { self.iter().fold(9, |sum, x| mix(sum, x.digest())) }
}
impl<A: Value, B: Value, C: Value> Value for (A, B, C) {
    fn make(dice: &mut Dice) -> Self { (A::make(dice), B::make(dice), C::make(dice)) }
    fn digest(&self) -> u64 { mix(mix(self.0.digest(), self.1.digest()), self.2.digest()) }
}
";

impl Generator {
    /// The module `crossing`, with a test.
    pub fn crossing(&mut self, seed: u64) -> String {
        let types: String = (0..DECLARED).map(|number| self.crossing_item(number)).collect();
        let [a, b, c] = [(); 3].map(|()| self.crossing_type(DECLARED, 0));
        let last = format!("T{}", DECLARED - 1);
        format!(
            "mod crossing {{
use kernel_runtime::prelude::*;
{SUPPORT}{types}
#[kernel(block = 32, min_sm = 35)]
fn take(value: ({a}, {b}, {last}), behind: &{c}, slice: &[({last}, {c}, {a})], out: &mut [[u64; 4]]) {{
    let i = thread_idx().x;
    let own = slice[i % {VALUES}];
    let made = <({last}, {c}, {a})>::make(&mut Dice(i as u64));
    let (own, made) = (warp::shuffle_xor(own, 1), if i % 2 == 0 {{ made }} else {{ own }});
    out[i] = [mix(value.digest(), behind.digest()), slice[i % {VALUES}].digest(), own.digest(), made.digest()];
}}

#[test]
fn values_arrive_whole() -> kernel_runtime::Result<()> {{
    let (dev, dice) = (kernel_tests::device(), &mut Dice({seed}));
    for _ in 0..4 {{
        let (value, behind, slice): (_, _, [_; {VALUES}]) = Value::make(dice);
        let (buffer, mut out) = (dev.upload(&slice)?, dev.zeros(32)?);
        take::launch(&dev, 32, value, &behind, &buffer, &mut out)?;
        for (i, digests) in out.to_vec()?.into_iter().enumerate() {{
            let made = if i % 2 == 0 {{ Value::make(&mut Dice(i as u64)) }} else {{ slice[i % {VALUES}] }};
            let slices = [i, i ^ 1].map(|at| slice[at % {VALUES}].digest());
            assert_eq!(digests, [mix(value.digest(), behind.digest()), slices[0], slices[1], made.digest()]);
        }}
        assert_eq!(<[_; {VALUES}]>::try_from(buffer.to_vec()?).ok().unwrap().digest(), slice.digest());
    }}
    Ok(())
}}
}}
"
        )
    }

    /// It may use the first `declared` items.
    fn crossing_type(&mut self, declared: usize, depth: usize) -> String {
        let inner = |this: &mut Self| this.crossing_type(declared, depth + 1);
        match self.rng.usize(..if depth < 2 { 16 } else { 11 }) {
            0..4 if declared > 0 => format!("T{}", self.rng.usize(..declared)),
            10 if self.rng.u8(..4) == 0 => "PhantomData<u64>".into(),
            11 | 12 => format!("Option<{}>", inner(self)),
            13 => format!("Result<{}, {}>", inner(self), inner(self)),
            14 => format!("[{}; {}]", inner(self), self.rng.usize(..4)),
            15 => format!("({}, {}, {})", inner(self), inner(self), inner(self)),
            _ => LEAVES[self.rng.usize(..LEAVES.len())].into(),
        }
    }

    /// A struct or an enum, with its impl of `Value`.
    fn crossing_item(&mut self, number: usize) -> String {
        let is_enum = self.rng.u8(..5) < 3;
        let count = if is_enum { self.rng.usize(1..5) } else { 1 };
        let most = if is_enum { [0, 2, 3][self.rng.usize(..3)] } else { 4 };
        let hints: &[&str] = match (is_enum, most) {
            (true, 0) => &["u8", "i16", "C", "align(4)"],
            (true, _) => &["u8", "C", "align(8)"],
            (false, _) => &["C", "packed", "packed(2)", "align(16)"],
        };
        // A packed type must not hold an aligned one.
        let hint = hints.get(self.rng.usize(..3 * hints.len())).copied();
        let declared = if hint.is_some_and(|hint| hint.starts_with("packed")) { 0 } else { number };
        let (mut variants, mut makes, mut digests) = (String::new(), String::new(), String::new());
        let first = (is_enum && most == 0 && self.rng.bool())
            .then(|| self.rng.i32(-2..9).max(if hint == Some("u8") { 0 } else { -2 }));
        for variant in 0..count {
            let fields: Vec<String> =
                (0..self.rng.usize(..=most)).map(|_| self.crossing_type(declared, 1)).collect();
            let path = if is_enum { format!("Self::V{variant}") } else { "Self".into() };
            let list = |each: &dyn Fn(usize) -> String| match Vec::from_iter((0..fields.len()).map(each)) {
                parts if parts.is_empty() => String::new(),
                parts => format!("({})", parts.join(", ")),
            };
            let types = list(&|at| fields[at].clone());
            variants += &match first.filter(|_| variant == 0) {
                _ if !is_enum => types,
                Some(first) => format!("V0 = {first}, "),
                None => format!("V{variant}{types}, "),
            };
            makes += &format!("{variant} => {path}{}, ", list(&|_| "Value::make(dice)".into()));
            let digest =
                (0..fields.len()).fold(format!("{variant}"), |sum, at| format!("mix({sum}, f{at}.digest())"));
            digests += &format!("{path}{} => {digest}, ", list(&|at| format!("f{at}")));
        }
        let repr = hint.map(|hint| format!("#[repr({hint})]")).unwrap_or_default();
        let item = if is_enum {
            format!("enum T{number} {{ {variants} }}")
        } else {
            format!("struct T{number}{variants};")
        };
        format!(
            "#[derive(Clone, Copy)] {repr} pub {item}
impl Value for T{number} {{
    fn make(dice: &mut Dice) -> Self {{ match dice.roll() % {count} {{ {makes} _ => unreachable!() }} }}
    fn digest(&self) -> u64 {{ match *self {{ {digests} }} }}
}}
"
        )
    }
}
