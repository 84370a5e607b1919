//! The test that the host makes at a launch, to see whether a kernel's fast module may run.
//!
//! It is arithmetic on whole numbers, without branches. If any step would overflow, the guard fails.

use crate::ir::Type;
use serde::{Deserialize, Serialize};

/// How many constants, inputs and steps a guard may have together, so that a byte can name each.
pub const MAX_NUMBERS: usize = 256;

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
    pub coarsening: Option<Coarsening>,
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
pub enum Input {
    /// An integer or `bool` that lies `offset` bytes into an argument, or the length of one that is a slice.
    /// A `u64` reads as an `i64`.
    Argument {
        param: u16,
        offset: u16,
        ty: Type,
    },
    /// Where the slice that is this argument starts.
    Address(u16),
    /// The number of blocks along an axis.
    Blocks(u8),
    /// The number of threads along an axis of a block.
    Threads(u8),
    DynamicSharedBytes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
        if !are_multiples(&self.multiples, &input) {
            return false;
        }
        let mut numbers = [0; MAX_NUMBERS];
        numbers[..self.constants.len()].copy_from_slice(&self.constants);
        for (place, wanted) in self.placed_inputs() {
            numbers[place] = input(wanted);
        }
        self.take_steps(&mut numbers)
    }

    /// Each input, after its place among the numbers.
    pub fn placed_inputs(&self) -> impl Iterator<Item = (usize, Input)> {
        (self.constants.len()..).zip(self.inputs.iter().copied())
    }

    /// All of the test but the `multiples`. `numbers` starts with the constants and the inputs, which stay.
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
