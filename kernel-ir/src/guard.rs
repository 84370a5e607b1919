//! The test that the host makes at a launch, to see whether a kernel's fast module may run.
//!
//! It is arithmetic on whole numbers, without branches. If any step would overflow, the guard fails.
//!
//! An exported manifest has these types as JSON, and `python/rust_kernel/guard.py` evaluates them too.

use crate::ir::Type;
use serde::{Deserialize, Serialize};

/// How many constants, inputs and steps a guard may have together, so that a byte can name each.
pub const MAX_NUMBERS: usize = 256;
/// How many divisors a guard may have.
pub const MAX_DIVISORS: usize = 6;

/// Its numbers are the constants, then the inputs, then the results of the steps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Guard {
    pub constants: Vec<i64>,
    pub inputs: Vec<Input>,
    /// Each takes three earlier numbers, and ignores those that it has no use for.
    pub steps: Vec<(Step, [u8; 3])>,
    /// None of these numbers may be negative.
    pub naturals: Vec<u8>,
    /// Nor may these, which must also fit an `i32`.
    pub sizes: Vec<u8>,
    /// Each of these inputs must be a multiple of the power of two beside it.
    pub multiples: Vec<(Input, u8)>,
    /// Each of these arguments must be 1.
    pub units: Vec<Input>,
    pub coarsening: Option<Coarsening>,
    /// The module divides by these numbers. Unless there are none, its last parameter is an array of their
    /// [`Reciprocal`]s.
    pub divisors: Vec<u8>,
}

/// Divides any number below 2^31 by one divisor, as `(n * multiplier) >> shift` in 64 bits.
///
/// With `2^s` the least power of two that is not below the divisor `d`, the multiplier is `2^(31 + s) / d`, rounded up.
/// That adds less than `n / 2^(31 + s) < 1 / d` to `n / d`, which cannot carry it to the next whole number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Reciprocal {
    pub multiplier: u32,
    pub shift: u32,
}

impl Reciprocal {
    /// Zeros for a divisor outside `1..=2^31`, which no thread gets to divide by.
    pub fn of(divisor: i64) -> Reciprocal {
        let Ok(divisor @ 1..=0x8000_0000) = u64::try_from(divisor) else { return Reciprocal::default() };
        let shift = 31 + divisor.next_power_of_two().trailing_zeros();
        Reciprocal { multiplier: (1u64 << shift).div_ceil(divisor) as u32, shift }
    }
}

/// A fast module's second entry, in which a thread does the work of several neighbours along x.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coarsening {
    pub factor: u8,
    /// What its wide accesses need, as for [`Guard::multiples`].
    pub multiples: Vec<(Input, u8)>,
}

/// What follows the kernel's entry name in that of its second entry.
pub const COARSE_SUFFIX: &str = "_coarse";

/// The sizes of a grid and of its blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

fn are_multiples(multiples: &[(Input, u8)], input: impl Fn(Input) -> i64) -> bool {
    multiples.iter().all(|&(wanted, of)| input(wanted) & (i64::from(of) - 1) == 0)
}

impl Coarsening {
    /// The most threads in a block that is made of several.
    const JOINED_THREADS: u32 = 256;
    /// The most threads along a block's z, on every GPU.
    const MAX_DEPTH: u32 = 64;

    /// The launch of the second entry that does the work of `asked`, if there is one.
    ///
    /// A block is `factor` times as narrow. To fill it again, neighbouring blocks along x become its layers along y, so
    /// that a warp still spans adjacent memory, and its rows move to z: `[32, 8, 1]` runs as `[8, 4, 8]`.
    pub fn launch(&self, asked: Geometry, input: impl Fn(Input) -> i64) -> Option<Geometry> {
        let ([width, height, depth], factor) = (asked.block, u32::from(self.factor));
        if depth != 1
            || height > Self::MAX_DEPTH
            || width % factor != 0
            || !are_multiples(&self.multiples, input)
        {
            return None;
        }
        let most = (Self::JOINED_THREADS / (width / factor * height)).clamp(1, 16);
        let layers = (1..=most).rfind(|&layers| asked.grid[0].is_multiple_of(layers))?;
        let [blocks, rows, planes] = asked.grid;
        Some(Geometry { grid: [blocks / layers, rows, planes], block: [width / factor, layers, height] })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// An integer or `bool` that lies `offset` bytes into an argument, or the length of one that is a slice.
    /// A `u64` reads as an `i64`.
    Argument {
        param: u16,
        offset: u16,
        ty: Type,
    },
    /// Where the slice that is this argument starts. It appears only among the multiples.
    Address(u16),
    /// The number of blocks along an axis.
    Blocks(u8),
    /// The number of threads along an axis of a block.
    Threads(u8),
    DynamicSharedBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    MulAdd,
    Max,
    /// Rounds down. It gives 0 unless both numbers are above 0.
    Div,
    /// This and the next give 1 or 0.
    Le,
    Eq,
}

impl Guard {
    pub fn holds(&self, input: impl Fn(Input) -> i64) -> bool {
        self.numbers(input).is_some()
    }

    /// Its numbers, if it holds.
    pub fn numbers(&self, input: impl Fn(Input) -> i64) -> Option<[i64; MAX_NUMBERS]> {
        if !are_multiples(&self.multiples, &input) || self.units.iter().any(|&unit| input(unit) != 1) {
            return None;
        }
        let mut numbers = [0; MAX_NUMBERS];
        numbers[..self.constants.len()].copy_from_slice(&self.constants);
        for (place, wanted) in self.placed_inputs() {
            numbers[place] = input(wanted);
        }
        self.take_steps(&mut numbers).then_some(numbers)
    }

    /// Each input, after its place among the numbers.
    pub fn placed_inputs(&self) -> impl Iterator<Item = (usize, Input)> {
        (self.constants.len()..).zip(self.inputs.iter().copied())
    }

    /// All of the test but the `multiples` and the `units`. `numbers` starts with the constants and the inputs, which stay.
    pub fn take_steps(&self, numbers: &mut [i64; MAX_NUMBERS]) -> bool {
        let first = self.constants.len() + self.inputs.len();
        for (place, &(step, [a, b, c])) in (first..).zip(&self.steps) {
            let (a, b) = (numbers[a as usize], numbers[b as usize]);
            numbers[place] = match step {
                Step::MulAdd => match a.checked_mul(b).and_then(|ab| ab.checked_add(numbers[c as usize])) {
                    Some(number) => number,
                    None => return false,
                },
                Step::Max => a.max(b),
                Step::Div if a > 0 && b > 0 => a / b,
                Step::Div => 0,
                Step::Le => (a <= b).into(),
                Step::Eq => (a == b).into(),
            };
        }
        let bits = |places: &[u8]| places.iter().fold(0, |bits, &at| bits | numbers[at as usize]);
        bits(&self.naturals) >= 0 && bits(&self.sizes) >> 31 == 0
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("a guard is plain data")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Guard, crate::DecodeError> {
        Ok(postcard::from_bytes(bytes)?)
    }
}

#[cfg(test)]
mod tests {
    use super::Reciprocal;

    #[test]
    fn a_reciprocal_divides_exactly_where_it_is_nearest_to_failing() {
        let most = u64::from(i32::MAX.cast_unsigned());
        let near_powers = (1..=31).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]);
        for divisor in (1..5000).chain(near_powers).filter(|&divisor| divisor <= most + 1) {
            let Reciprocal { multiplier, shift } = Reciprocal::of(divisor as i64);
            let last = most / divisor * divisor;
            for n in [0, 1, divisor - 1, divisor.min(most), last.saturating_sub(1), last, most] {
                assert_eq!((n * u64::from(multiplier)) >> shift, n / divisor, "{n} / {divisor}");
            }
        }
    }
}
