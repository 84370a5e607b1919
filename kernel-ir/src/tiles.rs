//! What a kernel with tiles needs of its launch: shared memory, and tensor maps of its views.
//!
//! The tiles have the block's dynamic shared memory. Each call that holds tiles there is a *site*, with a ring of
//! buffers. A launch gives the most *depth* that fits the GPU, and a site has as many buffers, up to its `stages`:
//!
//! ```text
//! | control | site 0: 4 stages | site 1: 1 stage | site 2: 4 stages |      at depth 2:
//! | 1,024 B |   a0   |   a1    |        q        |   b0   |   b1    |
//! ```
//!
//! The kernel works out the depth again from the size of that memory.

use serde::{Deserialize, Serialize};

/// The alignment of each buffer, which is the period of the hardware's swizzle. The control block has this size.
pub const ALIGN: u32 = 1024;
/// The most stages of all sites together. Each has its barriers in the control block.
pub const MAX_STAGES: u32 = 32;
/// The most tensor maps: one for each bit of the parameter that says which of them the host could make.
pub const MAX_MAPS: usize = 32;
/// The length that a tensor map gives an axis whose own the host does not know.
pub const UNBOUNDED: u64 = 1 << 31;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tiles {
    pub sites: Vec<Site>,
    /// Each is a descriptor among the entry's parameters, after the fault record. A `u32` follows them, with a bit for
    /// each that is valid.
    pub maps: Vec<Map>,
    /// The block has one more warpgroup, which loads the tiles. Only a module that is specialised for `sm_90a` says so.
    pub has_producer: bool,
}

/// The threads of a warpgroup.
pub const WARPGROUP: u32 = 128;

/// Stands for a warpgroup's meeting in PTX, until the place of the control block is filled in.
pub const MEET: &str = "meet;";

/// What a thread does about a pipeline. The library has the same numbers.
#[derive(Clone, Copy)]
pub enum Role {
    Both,
    Consumer,
    Producer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    /// Those of one buffer: a multiple of [`ALIGN`].
    pub bytes: u32,
    pub stages: u32,
    /// Two neighbours in a cluster load its tiles once for both, where they can.
    pub has_pair: bool,
}

/// A tensor map with three axes: a matrix's columns, its rows, and where it starts, in steps of 16 bytes from the
/// slice's address rounded down. So one map serves every matrix of that shape in the slice. A manifest has it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// A position among the parameters.
    pub slice: usize,
    pub rows: Product,
    pub columns: Product,
    /// From one row to the next, in elements.
    pub stride: Product,
    pub element_size: u32,
    /// What one copy moves. Its rows have as many bytes as its swizzle.
    pub tile_rows: u32,
    pub tile_columns: u32,
}

/// A constant times some unsigned parameters, modulo 2^64.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Product {
    pub factor: u64,
    pub params: Vec<usize>,
}

impl Tiles {
    /// The dynamic shared memory of a launch with this depth.
    pub fn bytes(&self, depth: u32) -> u64 {
        let rings = self.sites.iter().map(|site| u64::from(site.bytes) * u64::from(site.stages.min(depth)));
        u64::from(ALIGN) + rings.sum::<u64>()
    }

    /// The dynamic shared memory for each depth that makes a difference, from 1 up.
    pub fn sizes(&self) -> impl DoubleEndedIterator<Item = u64> {
        (1..=self.sites.iter().map(|site| site.stages).max().unwrap_or(1)).map(|depth| self.bytes(depth))
    }
}
