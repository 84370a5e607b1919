//! The IR: structured SSA over scalars and byte-addressed memory. These comments are its specification.
//!
//! Control flow merges in two places only, at the end of an [`Op::Block`] and at the head of an
//! [`Op::Loop`]. Every [`Region`] ends in exactly one terminator. A value is visible from its definition to
//! the end of the region that defines it, nested regions included.

mod builder;
mod location;
mod snippet;
mod types;

pub use builder::Builder;
pub use location::{Loc, Location, Locations};
pub use snippet::{Input, Part, Snippet};
pub use types::Type;

use crate::foreign::Foreign;
use crate::interface::{Param, Repairs};
use crate::intrinsic::Intrinsic;
use crate::invalid::RuntimeCall;
use crate::message::Message;
use crate::tiles::Tiles;
use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the table that this id refers to.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An entry of [`Function::values`].
    Value;
    /// Names one `Block` or `Loop` of a function. Below [`Function::labels`].
    Label;
    /// An entry of [`Function::slots`].
    SlotId;
    /// An entry of [`Module::functions`].
    FuncId;
    /// An entry of [`Module::tables`].
    TableId;
    /// An entry of [`Module::messages`].
    MessageId;
}

/// One kernel and all that it calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Module {
    /// The kernel's name as users write it, such as `saxpy` or `fir::<f32, 3>`.
    pub name: String,
    pub params: Vec<Param>,
    pub repairs: Vec<Repairs>,
    /// The position of each view's slice among the parameters, and its rank. Its lengths follow it, and then its strides.
    pub views: Vec<(usize, usize)>,
    /// What the user calls each of `params`, for reports. It may be empty.
    pub param_names: Vec<String>,
    /// The Rust type of each, or of its elements, for a manifest. It may be empty.
    pub param_types: Vec<String>,
    pub options: Options,
    /// The first is the entry: it takes the values that `params` describes and returns nothing.
    pub functions: Vec<Function>,
    pub tables: Vec<Table>,
    pub messages: Vec<Message>,
    /// The `&str` literals. At run time a `&str` is a `u32` index into these, and can only be printed.
    pub strings: Vec<String>,
    pub snippets: Vec<Snippet>,
    /// A pass fills it in, for a kernel that has tiles.
    pub tiles: Option<Tiles>,
    pub locations: Locations,
    /// Where the kernel is declared.
    pub loc: Loc,
}

impl Module {
    /// The positions of the `u64` parameters that are 1 as a rule: the stride of each view's last axis.
    pub fn unit_strides(&self) -> impl Iterator<Item = usize> {
        self.views.iter().filter(|(_, rank)| *rank > 0).map(|(slice, rank)| slice + 2 * rank)
    }
}

/// What `#[kernel(...)]` asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The only block shape that the kernel may be launched with.
    pub block: Option<[u32; 3]>,
    /// The most threads in a block, where `block` is not given.
    pub max_threads: Option<u32>,
    /// How many blocks a multiprocessor should have the registers for.
    pub min_blocks: Option<u32>,
    /// The blocks in a cluster, on targets that have clusters.
    pub cluster: Option<[u32; 3]>,
    /// A float multiply and the add that uses it may round once.
    pub fma: bool,
    /// Float division and square root may be approximate. Implies `fma`.
    pub fast_math: bool,
    /// The lowest compute capability, as in `80`, and where it was asked for.
    pub min_sm: Option<(u32, Loc)>,
    /// If the PTX is to have line tables, the folder that the locations' paths are relative to.
    pub source_root: Option<String>,
}

/// Read-only bytes that hold no pointers.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Table {
    pub bytes: Vec<u8>,
    pub align: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    pub params: Vec<Value>,
    pub results: Vec<Type>,
    pub values: Vec<ValueData>,
    pub slots: Vec<Slot>,
    /// How many labels have been handed out.
    pub labels: u32,
    /// A GPU calls it, where any other function is inlined.
    pub out_of_line: bool,
    pub body: Region,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueData {
    pub ty: Type,
    pub kind: ValueKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ValueKind {
    /// Defined once: as a parameter of the function or of a loop, or as an instruction's result.
    Computed,
    /// These bits, zero-extended. Visible everywhere.
    Const(u128),
    /// A value that nothing depends on, such as the payload of `None`. Visible everywhere. A pass may put
    /// any value of the type in its place. It is never poison.
    Any,
}

/// Memory that starts unspecified, unless it is `cleared`. Inlining gives each call its own, and it lives until the kernel ends: a
/// function may return a pointer to its slot, as Rust's promoted constants need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    pub size: u64,
    pub align: u32,
    pub space: SlotSpace,
    /// Whether it starts as zeros, as dynamic shared memory does. Only a shared slot may.
    pub cleared: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SlotSpace {
    /// One for each thread.
    Local,
    /// One for each block.
    Shared,
}

/// Instructions in order. The last, and no other, is a terminator.
pub type Region = Vec<Inst>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub args: Vec<Value>,
    pub results: Vec<Value>,
    pub loc: Loc,
}

/// An operation. Each comment starts with its arguments and results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Op {
    /// As the table of intrinsics says.
    Intrinsic(Intrinsic),
    /// `() -> ptr`: the slot's address.
    Slot(SlotId),
    /// `() -> ptr`: the table's address.
    Table(TableId),
    /// `(ptr) -> ptr`: this many bytes further on, in the same allocation.
    Field(u64),
    /// `(ptr, index: u64) -> ptr`: `index * stride` bytes further on. The product wraps, so that an index
    /// can be a negative number.
    Element { stride: u64 },
    /// `(ptr) -> T`, little-endian. `align` is at least the size of `T`. Any byte but 0 loads as `true`.
    /// Whatever other threads write meanwhile, the result is one fixed value.
    Load { align: u32 },
    /// `(ptr, T) -> ()`.
    Store { align: u32 },
    /// `(to: ptr, from: ptr) -> ()`. The ranges are the same or do not overlap.
    Copy { size: u64, align: u32 },
    /// `(params) -> results`.
    Call(FuncId),
    /// `() -> ()`: something only a host can do. The validator refuses it.
    RuntimeCall(Box<RuntimeCall>),
    /// `(ok: bool, message arguments) -> ()`: a `Fault` unless `ok`.
    Check(MessageId),
    /// `(message arguments) -> ()`: adds to this thread's line of output, and ends the line if it is the `last`.
    Print { message: MessageId, last: bool },
    /// As [`Foreign::types`] says. It may access whatever the kernel has let it reach.
    Foreign(Box<Foreign>),
    /// `() -> results`: runs the region, and goes on from here when that breaks to the label.
    Block(Label, Region),
    /// `(condition: bool) -> ()`: runs the region if the condition holds. Its terminator leaves, so what
    /// follows runs only if the condition is false.
    If(Region),

    /// Terminator, `(first values of params)`: runs `body`, again each time that continues to the label. It may do
    /// so for ever, unless it `ends`, which only the passes for a GPU work out.
    Loop { label: Label, params: Vec<Value>, body: Region, unroll: Unroll, ends: bool },
    /// Terminator, `(the block's results)`: leaves an enclosing `Block`.
    Break(Label),
    /// Terminator, `(next values of params)`: restarts an enclosing `Loop`.
    Continue(Label),
    /// Terminator, `(the function's results)`. In the entry function it ends the thread.
    Return,
    /// Terminator, `(message arguments)`: a panic. Records the fault and ends the thread.
    Fault(MessageId),
    /// Terminator: no thread of a safe program gets here.
    Unreachable,
}

/// How many of a loop's turns the GPU's code should spell out. It changes no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unroll {
    Auto,
    /// All, if their number is a constant.
    Fully,
    By(u32),
}

impl Op {
    pub fn is_terminator(&self) -> bool {
        matches!(
            self,
            Op::Loop { .. } | Op::Break(_) | Op::Continue(_) | Op::Return | Op::Fault(_) | Op::Unreachable
        )
    }

    /// The region inside this operation.
    pub fn region(&self) -> Option<&Region> {
        match self {
            Op::Block(_, body) | Op::If(body) | Op::Loop { body, .. } => Some(body),
            _ => None,
        }
    }

    pub fn region_mut(&mut self) -> Option<&mut Region> {
        match self {
            Op::Block(_, body) | Op::If(body) | Op::Loop { body, .. } => Some(body),
            _ => None,
        }
    }
}

impl Function {
    pub fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    /// The bits of `value`, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u128> {
        match self.values[value.index()].kind {
            ValueKind::Const(bits) => Some(bits),
            ValueKind::Computed | ValueKind::Any => None,
        }
    }

    pub fn new_value(&mut self, ty: Type, kind: ValueKind) -> Value {
        self.values.push(ValueData { ty, kind });
        Value(self.values.len() as u32 - 1)
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }
}

/// Calls `visit` on each instruction of `region`, an operation before what is inside it.
pub fn walk<'a>(region: &'a [Inst], visit: &mut dyn FnMut(&'a Inst)) {
    for inst in region {
        visit(inst);
        if let Some(inner) = inst.op.region() {
            walk(inner, visit);
        }
    }
}

/// Whether some operation of `function` is `wanted`.
pub fn has(function: &Function, wanted: impl Fn(&Op) -> bool) -> bool {
    let mut found = false;
    walk(&function.body, &mut |inst| found |= wanted(&inst.op));
    found
}
