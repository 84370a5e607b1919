//! What the host must know of a kernel to launch it.

use crate::ir::Type;
#[cfg(feature = "compile")]
use crate::ir::Value;
use crate::tiles::Tiles;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One parameter as the user declared it.
///
/// In PTX each value below is one `.param`, in order. One more follows them all: the global address of the
/// launch's [`FaultRecord`](crate::message::FaultRecord).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Param {
    /// One value. A `bool` is passed as a byte.
    Scalar(Type),
    /// An array or struct, passed by value and never empty. The entry gets a pointer to read-only bytes.
    Bytes { size: u64, align: u32 },
    /// Two values: a pointer to global memory and a `u64` number of elements. Nothing writes the elements
    /// of one that is not `mutable` while the kernel runs. An `optional` one may have [`ABSENT`] as length.
    Slice { element_size: u64, align: u32, mutable: bool, optional: bool },
}

/// What the host must do to a [`Param::Bytes`], or to each element of a [`Param::Slice`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repairs {
    /// Its position among the parameters.
    pub param: usize,
    pub list: Vec<Repair>,
}

/// Offsets count from the start of the value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Repair {
    /// Padding that the kernel can look at, which must be zero before it runs.
    Zero(Range<u64>),
    /// A `bool`, in which the kernel may leave any byte.
    Bool(u64),
    /// Each element of an array.
    Each { start: u64, stride: u64, count: u64, repairs: Vec<Repair> },
    /// The variant of an enum that has one of `values` in its `tag`, or with `is_among` false none of them.
    Variant { tag: Range<u64>, values: Vec<u128>, is_among: bool, repairs: Vec<Repair> },
}

impl Repair {
    /// Whether it, or one inside it, is `wanted`.
    pub fn any(&self, wanted: fn(&Repair) -> bool) -> bool {
        match self {
            Repair::Each { repairs, .. } | Repair::Variant { repairs, .. } => {
                repairs.iter().any(|it| it.any(wanted))
            }
            _ => wanted(self),
        }
    }

    /// # Safety
    ///
    /// `value` is valid for reads and writes of the type that this is for, and only its padding is uninitialised.
    pub unsafe fn apply(&self, value: *mut u8) {
        // SAFETY: each offset lies within the value.
        unsafe {
            let at = |offset: u64| value.add(offset as usize);
            match self {
                Repair::Zero(gap) => at(gap.start).write_bytes(0, (gap.end - gap.start) as usize),
                &Repair::Bool(offset) => at(offset).write(at(offset).read().min(1)),
                Repair::Each { start, stride, count, repairs } => {
                    (0..*count)
                        .for_each(|index| repairs.iter().for_each(|it| it.apply(at(start + index * stride))));
                }
                Repair::Variant { tag, values, is_among, repairs } => {
                    let bits =
                        tag.clone().rev().fold(0, |bits, offset| bits << 8 | u128::from(at(offset).read()));
                    if values.contains(&bits) == *is_among {
                        repairs.iter().for_each(|it| it.apply(value));
                    }
                }
            }
        }
    }
}

/// A tensor map's descriptor, which the hardware reads from among the parameters.
pub const DESCRIPTOR: Param = Param::Bytes { size: 128, align: 64 };

/// The length that stands for `None` in an optional slice.
pub const ABSENT: u64 = u64::MAX;

/// The alignment of dynamic shared memory.
pub const DYNAMIC_SHARED_ALIGN: u32 = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    pub params: Vec<Param>,
    pub repairs: Vec<Repairs>,
    /// The only block shape allowed.
    pub block: Option<[u32; 3]>,
    /// The most threads that a block may have.
    pub max_threads: Option<u32>,
    /// Each side of the grid must be a multiple of this many blocks.
    pub cluster: Option<[u32; 3]>,
    /// The bytes that the kernel's `shared()` calls take, with padding.
    pub static_shared_bytes: u64,
    /// The kernel sees the grid only through `grid_stride`, and takes every index that this gives it. So fewer
    /// threads give the same result.
    pub stride_only: bool,
    /// How many indices a thread of such a kernel should get on a GPU. Above 1, it takes them in chunks.
    pub stride_share: u32,
    /// The kernel waits for its whole grid, so all blocks must run at once.
    pub cooperative: bool,
    /// The kernel prints, so `params` ends with two `u64`s that the user did not declare: the address of a
    /// [buffer](crate::message::output), and the launch's number in it.
    pub prints: bool,
    /// The symbols of the foreign functions that the kernel calls.
    pub foreign: Vec<String>,
    pub tiles: Option<Tiles>,
}

impl Param {
    /// The parameter that each of the entry's values comes from. A slice has two: its address and its length.
    #[cfg(feature = "compile")]
    pub(crate) fn of_each_value(params: &[Param]) -> impl Iterator<Item = &Param> {
        params.iter().flat_map(|param| param.types().map(move |_| param))
    }

    /// The address, the length and the declaration of each slice among an entry's `values`.
    #[cfg(feature = "compile")]
    pub(crate) fn slices<'a>(
        params: &'a [Param],
        values: &'a [Value],
    ) -> impl Iterator<Item = (Value, Value, &'a Param)> {
        let mut rest = values;
        params.iter().filter_map(move |param| match *rest.split_off(..param.types().count())? {
            [start, len] => Some((start, len, param)),
            _ => None,
        })
    }

    /// The types of the values that the entry function takes for this parameter.
    pub fn types(self) -> impl Iterator<Item = Type> {
        let first = if let Param::Scalar(ty) = self { ty } else { Type::Ptr };
        std::iter::once(first).chain(matches!(self, Param::Slice { .. }).then_some(Type::U64))
    }
}

impl Interface {
    /// The parameters that the user declared.
    pub fn declared_params(&self) -> &[Param] {
        &self.params[..self.params.len().saturating_sub(if self.prints { 2 } else { 0 })]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("an interface is plain data")
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Interface, crate::DecodeError> {
        Ok(postcard::from_bytes(bytes)?)
    }
}

/// What the start of an entry's parameters is aligned to.
const MAX_PARAM_ALIGN: u32 = 16;

/// The size of an entry's parameters, with padding, the address of the fault record and the maps of its tiles.
pub fn param_bytes(params: &[Param], tiles: Option<&Tiles>) -> u64 {
    let layout = |param: &Param| match *param {
        Param::Scalar(ty) => (ty.size().into(), ty.size()),
        Param::Bytes { size, align } if *param == DESCRIPTOR => (size, align),
        Param::Bytes { size, align } => (size, align.min(MAX_PARAM_ALIGN)),
        Param::Slice { .. } => (16, 8),
    };
    let maps = tiles.map_or(0, |tiles| tiles.maps.len());
    let maps = std::iter::repeat_n(layout(&DESCRIPTOR), maps).chain((maps > 0).then_some((4, 4)));
    let layouts = params.iter().map(layout).chain([(8, 8)]).chain(maps);
    layouts.fold(0, |end: u64, (size, align)| end.next_multiple_of(align.into()) + size)
}
