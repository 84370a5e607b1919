//! What a row of the benchmark declares.

use super::Bench;
use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Row {
    pub name: &'static str,
    pub group: Group,
    /// Chosen so that the data is several times as large as a GPU's L2 cache, where memory is the limit.
    pub size: usize,
    /// That size in words, for the table.
    pub data: &'static str,
    /// A size that the CPU device checks in a moment.
    pub small: usize,
    /// Makes the data for `Bench::size`, and hands it to `Bench::measure`.
    pub run: fn(&mut Bench) -> Result<()>,
    /// The same algorithm in CUDA C++. It counts only in a group that has twins.
    pub twin: Source,
    pub peers: &'static [Peer],
    /// The bytes that a launch of this size must move, or the operations that it must do.
    pub work: fn(f64) -> f64,
    /// What 10^9 of those in a second are called.
    pub unit: &'static str,
}

impl Row {
    /// A row of the suite that moves bytes and has no peers. End a row with `..Row::DEFAULT`.
    pub const DEFAULT: Row = Row {
        name: "",
        group: Group::Suite,
        size: 0,
        data: "",
        small: 37,
        run: |_| Ok(()),
        twin: Source::exact(""),
        peers: &[],
        work: |n| n,
        unit: "GB/s",
    };

    /// A row of the ports, whose table has no rates. End one with `..Row::PORT`.
    pub const PORT: Row = Row { group: Group::Ports, ..Row::DEFAULT };
}

/// Each has a table and a mean of its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Suite,
    /// A function of the device library in a loop, beside NVIDIA's.
    Library,
    /// Plain CUDA C++ in the idiom of a public suite, beside a line-by-line port that nobody tuned.
    Ports,
    /// An algorithm or a kernel on views, beside its peers alone.
    Algorithms,
    /// A kernel on tiles, beside its peers alone.
    Tiles,
}

impl Group {
    pub const ALL: [Group; 5] = [Group::Suite, Group::Ports, Group::Library, Group::Algorithms, Group::Tiles];

    pub fn has_twins(self) -> bool {
        !matches!(self, Group::Algorithms | Group::Tiles)
    }

    /// The word that selects all of its rows.
    pub fn name(self) -> &'static str {
        match self {
            Group::Suite => "suite",
            Group::Library => "library",
            Group::Ports => "ports",
            Group::Algorithms => "algorithms",
            Group::Tiles => "tiles",
        }
    }
}

/// CUDA C++ that includes `twin.cuh` and defines its `launch`.
#[derive(Clone, Copy)]
pub struct Source {
    pub text: &'static str,
    /// For nvcc, after `-O3`.
    pub flags: &'static [&'static str],
}

impl Source {
    /// The twin of a kernel that does not fuse.
    pub const fn exact(text: &'static str) -> Source {
        Source { text, flags: &["-fmad=false"] }
    }

    /// The twin of a kernel that says `fma`.
    pub const fn fused(text: &'static str) -> Source {
        Source { text, flags: &["-fmad=true"] }
    }
}

/// Another way to do a row's job.
#[derive(Clone, Copy)]
pub enum Peer {
    /// A copy within the device that moves as many bytes as the row's `work`.
    Copy,
    /// A call of a library.
    Cuda { name: &'static str, source: Source },
    /// A function of `peers/peers.py`.
    Python { name: &'static str, function: &'static str },
}

impl Peer {
    pub fn name(&self) -> &'static str {
        match self {
            Peer::Copy => "device copy",
            Peer::Cuda { name, .. } | Peer::Python { name, .. } => name,
        }
    }
}
