//! The bytecode: steps that act on all lanes of a warp at once.
//!
//! Steps keep the IR's order, so every jump but [`Kind::Repeat`] goes forward. Running the lanes that are
//! furthest behind first therefore brings them together at the end of each block and of each iteration.

use super::atomic::Atomic;
use super::lanes::LaneFn;
use crate::intrinsic::Intrinsic;
use crate::ir::{Loc, MessageId};

pub(super) const LANES: usize = 32;

/// A bit for each lane.
pub(super) type Mask = u32;

/// Runs the body for each lane of a mask, lowest first. Unlike an iterator, it costs no calls unoptimised.
macro_rules! for_lanes {
    ($lane:ident in $mask:expr, $body:block) => {{
        let mut rest: u32 = $mask;
        while rest != 0 {
            let $lane = rest.trailing_zeros() as usize % 32;
            rest &= rest - 1;
            $body
        }
    }};
}
pub(super) use for_lanes;

/// A byte offset into a fiber's registers. A value that differs between lanes is an array of them, and a
/// uniform one is at least lane 0 of such an array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Reg(pub u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub reg: Reg,
    pub size: u32,
    /// Whether the register holds every lane, rather than one value for all.
    pub wide: bool,
}

pub(super) struct Code {
    pub steps: Box<[Step]>,
    pub register_bytes: usize,
    /// The registers that no step writes.
    pub pinned: Vec<(Source, Operand)>,
    pub panics: Vec<(MessageId, Vec<Operand>)>,
    /// Where each slot's address is first taken.
    pub slot_locs: Vec<Loc>,
    /// Whether the kernel uses the result of an atomic, as it must to wait for another thread.
    pub polls: bool,
    /// The scopes that its fences have.
    pub fence_scopes: Vec<Scope>,
}

/// The threads towards which a fence orders accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    Block,
    Device,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source {
    Constant(u128),
    /// A parameter of the entry function.
    Param(usize),
    /// An index or a dimension.
    Geometry(Intrinsic),
}

pub(super) struct Step {
    pub kind: Kind,
    /// Never one of `args`.
    pub to: Reg,
    pub args: [Reg; 3],
    pub loc: Loc,
    /// Its place in [`Code::steps`].
    pub index: u32,
}

/// A `target` is the index of a step. A condition is `wide` unless it is uniform.
#[derive(Clone, Copy)]
#[repr(u8)]
pub(super) enum Kind {
    /// Writes all lanes, running or not: no lane that waits further on still needs what `to` held.
    Compute(LaneFn, u64),
    /// Passes a value to the target of the next jump, leaving other lanes' values alone.
    Pass {
        size: u32,
        target: u32,
    },
    Load {
        size: u32,
        align: u32,
    },
    Store {
        size: u32,
        align: u32,
    },
    Copy {
        size: u64,
        align: u32,
    },
    Atomic(Atomic),
    /// Only for the checker: this device's atomics are all sequentially consistent.
    Fence(Scope),
    /// Only for the checker too: this device copies at once.
    NoteCopy(Intrinsic),
    IsLocal,
    Check {
        wide: bool,
        panic: u32,
    },
    Fault {
        panic: u32,
    },
    /// `message` is an entry of [`Code::panics`].
    Print {
        message: u32,
        last: bool,
    },
    JumpUnless {
        wide: bool,
        target: u32,
    },
    Jump {
        target: u32,
    },
    Repeat {
        target: u32,
    },
    /// A barrier or a warp operation, which the fiber cannot finish alone.
    Meet(Intrinsic),
    Return,
    Unreachable,
    Unsupported(Intrinsic),
}

impl Kind {
    /// Whether the whole block meets here.
    pub fn is_barrier(self) -> bool {
        matches!(self, Kind::Meet(Intrinsic::Barrier | Intrinsic::GridBarrier))
    }
}
