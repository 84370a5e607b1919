//! How the table of intrinsics spells an instruction in PTX, and the spellings too long for the table.

use crate::ir::Type;
use crate::target::{PtxVersion, Target};

/// The ways to write an intrinsic in PTX.
#[derive(Debug)]
pub struct Lowering {
    /// What users call it, for when it sets a kernel's floor.
    pub feature: &'static str,
    /// Lowest target first. A variant takes the last that it can, so the first is the floor.
    pub forms: &'static [Form],
}

#[derive(Debug)]
pub struct Form {
    /// The types of `T` that this form is for. Empty means all.
    pub types: &'static [Type],
    pub target: Target,
    pub version: PtxVersion,
    /// `$0`, `$1` and so on are the result, if there is one, and then the arguments. `.TYPE` stands for `T`,
    /// as in `.s32`, `.BITS` for its size, as in `.b32`, and `.SPACE` for the pointer's state space.
    pub text: &'static str,
}

impl Lowering {
    pub fn forms_for(&self, ty: Type) -> impl DoubleEndedIterator<Item = &'static Form> {
        self.forms.iter().filter(move |form| form.types.is_empty() || form.types.contains(&ty))
    }
}

/// A guard in a form's text. It is dropped in a kernel that has a fence, where an update may have to release.
pub const IF_CHANGED: &str = "IF_CHANGED ";

/// Applies `$operation` to the value at `$1` and `$2`, and leaves the old value in `$0`. Nothing is written
/// when nothing changes, which relaxed ordering allows: see [`IF_CHANGED`].
macro_rules! swap_loop {
    ($operation:literal) => {
        concat!(
            "{ .reg .pred again; .reg .BITS old, new, seen; ld.volatile.SPACE.BITS seen, [$1]; ",
            "RETRY: mov.BITS old, seen; ",
            $operation,
            " new, old, $2; setp.ne.BITS again, new, old; ",
            "IF_CHANGED atom.SPACE.cas.BITS seen, [$1], old, new; ",
            "setp.ne.BITS again, seen, old; @again bra RETRY; mov.BITS $0, old; }"
        )
    };
}

pub(super) const ADD_BY_SWAPPING: &str = swap_loop!("add.rn.TYPE");
pub(super) const MIN_BY_SWAPPING: &str = swap_loop!("min.TYPE");
pub(super) const MAX_BY_SWAPPING: &str = swap_loop!("max.TYPE");
pub(super) const AND_BY_SWAPPING: &str = swap_loop!("and.BITS");
pub(super) const OR_BY_SWAPPING: &str = swap_loop!("or.BITS");
pub(super) const XOR_BY_SWAPPING: &str = swap_loop!("xor.BITS");

/// Compares and swaps 16 bits through the word that they are in, whose other half it leaves as it is.
pub(super) const SWAP_HALF: &str = concat!(
    "{ .reg .pred again; .reg .b64 word; .reg .b32 at, own, wanted, bits, old, new, seen; ",
    "and.b64 word, $1, -4; cvt.u32.u64 at, $1; and.b32 at, at, 2; shl.b32 at, at, 3; ",
    "cvt.u32.u16 wanted, $2; cvt.u32.u16 bits, $3; ld.volatile.SPACE.b32 seen, [word]; ",
    "RETRY: bfi.b32 old, wanted, seen, at, 16; bfi.b32 new, bits, seen, at, 16; ",
    "atom.SPACE.cas.b32 seen, [word], old, new; bfe.u32 own, seen, at, 16; ",
    "setp.ne.b32 again, seen, old; setp.eq.and.b32 again, own, wanted, again; @again bra RETRY; ",
    "cvt.u16.u32 $0, own; }"
);

/// In global memory `atom.add.f32` flushes subnormals. With an addend of at least 2^-100 that cannot show: a subnormal in
/// memory is rounded away, and a sum that cancels is a multiple of 2^-124.
pub(super) const ADD_F32: &str = concat!(
    "{ .reg .pred tiny; .reg .f32 size; abs.f32 size, $2; setp.lt.f32 tiny, size, 0f0D800000; ",
    "@tiny bra TINY; atom.SPACE.add.f32 $0, [$1], $2; bra DONE; TINY: ",
    swap_loop!("add.rn.TYPE"),
    " DONE: }"
);

/// `ADD_F32` for an address that is known to be in shared memory, where nothing is flushed.
pub const ADD_F32_SHARED: &str = "atom.shared.add.f32 $0, [$1], $2;";

/// `ADD_F32` for one in global memory. Swapping is slow where threads contend, so a small addend swaps only while it,
/// the value in memory or their sum is subnormal. If another thread makes one so just before the `atom`, the old value
/// shows what was flushed, and that is added in turn.
pub const ADD_F32_GLOBAL: &str = concat!(
    "{ .reg .pred p, q, first; .reg .f32 size, addend, old, new, seen; ",
    "abs.f32 size, $2; setp.lt.f32 p, size, 0f0D800000; @p bra TINY; atom.global.add.f32 $0, [$1], $2; bra DONE; ",
    "TINY: mov.f32 addend, $2; setp.eq.u32 first, 0, 0; ",
    "LOAD: ld.volatile.global.f32 seen, [$1]; ",
    "TRY: mov.f32 old, seen; add.rn.f32 new, old, addend; ",
    "testp.subnormal.f32 p, old; testp.subnormal.f32 q, new; or.pred p, p, q; ",
    "testp.subnormal.f32 q, addend; or.pred p, p, q; @p bra SWAP; ",
    "atom.global.add.f32 old, [$1], addend; @first mov.f32 size, old; setp.ne.u32 first, 0, 0; ",
    "add.rn.f32 new, old, addend; testp.subnormal.f32 p, old; testp.subnormal.f32 q, new; ",
    "selp.f32 addend, old, new, p; or.pred p, p, q; @p bra LOAD; bra END; ",
    "SWAP: { .reg .b32 a, b, c; mov.b32 a, old; mov.b32 b, new; setp.ne.b32 p, a, b; mov.b32 c, a; ",
    "{ .reg .pred again; mov.pred again, p; IF_CHANGED atom.global.cas.b32 c, [$1], a, b; } ",
    "setp.ne.b32 p, c, a; mov.b32 seen, c; } @p bra TRY; @first mov.f32 size, old; ",
    "END: mov.f32 $0, size; DONE: }"
);

/// Converts between the 16 bits in one register and the `f32` in another.
macro_rules! convert {
    (f16 $bits:literal => $float:literal) => {
        concat!("cvt.f32.f16 ", $float, ", ", $bits, "; ")
    };
    (bf16 $bits:literal => $float:literal) => {
        concat!("cvt.u32.u16 ", $float, ", ", $bits, "; shl.b32 ", $float, ", ", $float, ", 16; ")
    };
    (x => f16 $bits:literal) => {
        concat!("cvt.rn.f16.f32 ", $bits, ", x; ")
    };
    (x => bf16 $bits:literal) => {
        concat!(
            "setp.nan.f32 test, x, x; bfe.u32 y, x, 16, 1; add.u32 x, x, y; add.u32 x, x, 0x7fff; ",
            "shr.u32 x, x, 16; selp.b32 x, 0x7fff, x, test; cvt.u16.u32 ",
            $bits,
            ", x; "
        )
    };
}

pub(super) const BF16_FROM_F32: &str =
    concat!("{ .reg .pred test; .reg .b32 x, y; mov.b32 x, $1; ", convert!(x => bf16 "$0"), "}");

/// The forms for one 16-bit float and for a pair. `$operation` gets the arguments as `x`, `y` and `z`, and
/// leaves its result in `x`. Each argument comes with the names for its halves.
macro_rules! through_f32 {
    ($format:ident, $operation:expr, $($arg:literal $low:literal $high:literal $float:literal),*) => {[
        concat!(
            "{ .reg .pred test; .reg .b32 x, y, z, down, up; ",
            $(convert!($format $arg => $float),)* $operation, convert!(x => $format "$0"), "}"
        ),
        concat!(
            "{ .reg .pred test; .reg .b32 x, y, z, down, up; .reg .b16 a0, a1, b0, b1, c0, c1; ",
            $("mov.b32 {", $low, ", ", $high, "}, ", $arg, "; ",)*
            $(convert!($format $low => $float),)* $operation, convert!(x => $format "a0"),
            $(convert!($format $high => $float),)* $operation, convert!(x => $format "a1"),
            "mov.b32 $0, {a0, a1}; }"
        ),
    ]};
    ($format:ident, $name:literal) => {
        through_f32!($format, concat!($name, ".rn.f32 x, x, y; "), "$1" "a0" "a1" "x", "$2" "b0" "b1" "y")
    };
    // An inexact result gets an odd last bit, so that the second rounding cannot take it for a tie.
    ($format:ident) => {
        through_f32!(
            $format,
            "fma.rm.f32 down, x, y, z; fma.rp.f32 up, x, y, z; fma.rz.f32 x, x, y, z; \
             setp.ne.f32 test, down, up; @test or.b32 x, x, 1; ",
            "$1" "a0" "a1" "x", "$2" "b0" "b1" "y", "$3" "c0" "c1" "z"
        )
    };
}

pub(super) const F16_ADD: [&str; 2] = through_f32!(f16, "add");
pub(super) const F16_SUB: [&str; 2] = through_f32!(f16, "sub");
pub(super) const F16_MUL: [&str; 2] = through_f32!(f16, "mul");
pub(super) const F16_MUL_ADD: [&str; 2] = through_f32!(f16);
pub(super) const BF16_MUL_ADD: [&str; 2] = through_f32!(bf16);

macro_rules! dot {
    ($ty:literal: $($bit:literal)*) => {
        concat!(
            "{ .reg .b32 x, y, sum; mov.b32 sum, $3; ",
            $("bfe.", $ty, " x, $1, ", $bit, ", 8; bfe.", $ty, " y, $2, ", $bit, ", 8; mad.lo.s32 sum, x, y, sum; ",)*
            "mov.b32 $0, sum; }"
        )
    };
}

pub(super) const DOT_UNSIGNED: &str = dot!("u32": 0 8 16 24);
pub(super) const DOT_SIGNED: &str = dot!("s32": 0 8 16 24);

pub(super) const GRID_SHARE: &str = concat!(
    "{ .reg .pred first; .reg .b32 x, y, z, share; ",
    "mov.b32 x, %nctaid.x; mov.b32 y, %nctaid.y; mov.b32 z, %nctaid.z; mul.lo.u32 x, x, y; mul.lo.u32 x, x, z; ",
    "sub.u32 share, 0x80000001, x; ",
    "mov.b32 x, %ctaid.x; mov.b32 y, %ctaid.y; mov.b32 z, %ctaid.z; or.b32 x, x, y; or.b32 x, x, z; ",
    "setp.eq.u32 first, x, 0; selp.b32 share, share, 1, first; ",
    "mov.b32 x, %tid.x; mov.b32 y, %tid.y; mov.b32 z, %tid.z; or.b32 x, x, y; or.b32 x, x, z; ",
    "setp.eq.u32 first, x, 0; selp.b32 $0, share, 0, first; }"
);
