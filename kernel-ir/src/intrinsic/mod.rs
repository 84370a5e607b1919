//! The table of intrinsics: every operation on values, and every instruction of the GPU that a kernel can use.
//!
//! The built-in library calls them by name. Arithmetic means what it means in a release build of Rust.
//!
//! An entry may end with its PTX: what users call it, then a line for each form, with the types that it is for,
//! its lowest target and its lowest PTX version. Such an entry needs no code in the back end.

pub mod meaning;

mod ptx;

pub use ptx::{ADD_F32_GLOBAL, ADD_F32_SHARED, Form, IF_CHANGED, Lowering};

use crate::ir::Type;
use crate::target::{PtxVersion, Target};
use serde::{Deserialize, Serialize};

/// What is known of an intrinsic.
#[derive(Debug)]
pub struct Info {
    pub name: &'static str,
    /// The types that [`Operand::T`] may stand for.
    pub class: Class,
    pub params: &'static [Operand],
    pub result: Option<Operand>,
    pub effect: Effect,
    /// `None` for what LLVM has operations of its own for, on every target.
    pub ptx: Option<Lowering>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One type of the intrinsic's class, the same throughout the signature.
    T,
    /// A second type, which the intrinsic's comment restricts.
    U,
    Is(Type),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The signature has no `T`.
    Fixed,
    Int,
    Float,
    /// Integers and floats.
    Number,
    /// Integers and `bool`.
    Bits,
    /// Integers of 32 and 64 bits.
    AtomicInt,
    /// Integers and floats of 32 and 64 bits.
    Atomic,
    /// Those and `u16`, which are what an atomic can move.
    Moved,
    /// `u16` for the bits of one 16-bit float, and `u32` for those of two.
    Halves,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The result depends on the arguments alone.
    Pure,
    /// As `Pure`, but undefined for some arguments, so it must stay behind the checks before it.
    Partial,
    /// Constant for a launch, given the arguments.
    PerLaunch,
    /// Constant for a block.
    PerBlock,
    /// Constant for a thread.
    PerThread,
    /// A question about the target. Its argument must be constant, and it is answered for each variant.
    Target,
    /// Reads or writes memory that other threads see.
    Memory,
    /// Convergent: the running lanes of a warp reach it together.
    Warp,
    /// Convergent: the running threads of a block reach it together.
    Block,
}

macro_rules! intrinsics {
    (@operand T) => { Operand::T };
    (@operand U) => { Operand::U };
    (@operand $ty:ident) => { Operand::Is(Type::$ty) };
    (@result) => { None };
    (@result $ty:tt) => { Some(intrinsics!(@operand $ty)) };
    (@ptx) => { None };
    (@ptx $feature:literal { $($([$($ty:ident),*])? $kind:ident($sm:literal), $version:tt => $text:expr,)* }) => {
        Some(Lowering {
            feature: $feature,
            forms: const { &[$(Form {
                types: &[$($(Type::$ty),*)?],
                target: Target::$kind($sm),
                version: PtxVersion::new $version,
                text: $text,
            }),*] },
        })
    };
    ($(
        $(#[$doc:meta])*
        $variant:ident = $name:ident<$class:ident>($($param:tt),*) $(-> $result:tt)?, $effect:ident
        $(, $feature:literal $forms:tt)?;
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Intrinsic {
            $($(#[$doc])* $variant,)*
        }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$variant),*];

            pub fn info(self) -> &'static Info {
                match self {
                    $(Intrinsic::$variant => &const { Info {
                        name: stringify!($name),
                        class: Class::$class,
                        params: &[$(intrinsics!(@operand $param)),*],
                        result: intrinsics!(@result $($result)?),
                        effect: Effect::$effect,
                        ptx: intrinsics!(@ptx $($feature $forms)?),
                    } },)*
                }
            }

            pub fn named(name: &str) -> Option<Intrinsic> {
                match name {
                    $(stringify!($name) => Some(Intrinsic::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

intrinsics! {
    /// Integers wrap.
    Add = add<Number>(T, T) -> T, Pure;
    Sub = sub<Number>(T, T) -> T, Pure;
    Mul = mul<Number>(T, T) -> T, Pure;
    Neg = neg<Number>(T) -> T, Pure;
    /// The high half of the full product. Not for 128 bits.
    MulHigh = mul_high<Int>(T, T) -> T, Pure;
    /// As `mul_high`, but hidden from LLVM, which would widen a chain of them and their users to 64 bits.
    HighWord = high_word<Fixed>(U32, U32) -> U32, Pure, "random::Philox" {
        plain(20), (3, 2) => "mul.hi.u32 $0, $1, $2;",
    };
    /// Undefined for a zero divisor and for `MIN / -1`.
    Div = div<Int>(T, T) -> T, Partial;
    /// Undefined where `div` is.
    Rem = rem<Int>(T, T) -> T, Partial;
    /// For floats, skips a NaN, and orders -0 below +0.
    Min = min<Number>(T, T) -> T, Pure;
    Max = max<Number>(T, T) -> T, Pure;

    And = and<Bits>(T, T) -> T, Pure;
    Or = or<Bits>(T, T) -> T, Pure;
    Xor = xor<Bits>(T, T) -> T, Pure;
    Not = not<Bits>(T) -> T, Pure;
    /// The amount is taken modulo the width, here and in the next three.
    Shl = shl<Int>(T, U32) -> T, Pure;
    /// Arithmetic for signed types.
    Shr = shr<Int>(T, U32) -> T, Pure;
    RotateLeft = rotate_left<Int>(T, U32) -> T, Pure;
    RotateRight = rotate_right<Int>(T, U32) -> T, Pure;
    CountOnes = count_ones<Int>(T) -> U32, Pure;
    LeadingZeros = leading_zeros<Int>(T) -> U32, Pure;
    TrailingZeros = trailing_zeros<Int>(T) -> U32, Pure;
    ReverseBits = reverse_bits<Int>(T) -> T, Pure;
    SwapBytes = swap_bytes<Int>(T) -> T, Pure;

    FloatDiv = float_div<Float>(T, T) -> T, Pure;
    Sqrt = sqrt<Float>(T) -> T, Pure;
    /// Rounds once.
    MulAdd = mul_add<Float>(T, T, T) -> T, Pure;
    /// Clears the sign bit and keeps every other, a NaN's too.
    Abs = abs<Float>(T) -> T, Pure;
    Floor = floor<Float>(T) -> T, Pure;
    Ceil = ceil<Float>(T) -> T, Pure;
    Trunc = trunc<Float>(T) -> T, Pure;
    RoundTiesEven = round_ties_even<Float>(T) -> T, Pure;

    /// Clamps to between 0 and 1. NaN and -0 give 0.
    Saturate = saturate<Fixed>(F32) -> F32, Pure, "fast::saturate" {
        plain(20), (3, 2) => "cvt.sat.f32.f32 $0, $1;",
    };

    /// This and the others named `approx` may give any result within the error that PTX states, and take
    /// subnormal arguments and results for zero.
    Exp2Approx = exp2_approx<Fixed>(F32) -> F32, Pure, "fast::exp2" {
        plain(20), (3, 2) => "ex2.approx.ftz.f32 $0, $1;",
    };
    Log2Approx = log2_approx<Fixed>(F32) -> F32, Pure, "fast::log2" {
        plain(20), (3, 2) => "lg2.approx.ftz.f32 $0, $1;",
    };
    SinApprox = sin_approx<Fixed>(F32) -> F32, Pure, "fast::sin" {
        plain(20), (3, 2) => "sin.approx.ftz.f32 $0, $1;",
    };
    CosApprox = cos_approx<Fixed>(F32) -> F32, Pure, "fast::cos" {
        plain(20), (3, 2) => "cos.approx.ftz.f32 $0, $1;",
    };
    /// Keeps subnormals.
    TanhApprox = tanh_approx<Fixed>(F32) -> F32, Pure, "fast::tanh" {
        plain(75), (7, 0) => "tanh.approx.f32 $0, $1;",
    };
    SqrtApprox = sqrt_approx<Fixed>(F32) -> F32, Pure, "fast::sqrt" {
        plain(20), (3, 2) => "sqrt.approx.ftz.f32 $0, $1;",
    };
    RsqrtApprox = rsqrt_approx<Fixed>(F32) -> F32, Pure, "fast::rsqrt" {
        plain(20), (3, 2) => "rsqrt.approx.ftz.f32 $0, $1;",
    };
    /// For `f64`, it reads and writes only the high 32 bits.
    RecipApprox = recip_approx<Float>(T) -> T, Pure, "fast::recip" {
        plain(20), (3, 2) => "rcp.approx.ftz.TYPE $0, $1;",
    };

    Eq = eq<Any>(T, T) -> Bool, Pure;
    Ne = ne<Any>(T, T) -> Bool, Pure;
    Lt = lt<Any>(T, T) -> Bool, Pure;
    Le = le<Any>(T, T) -> Bool, Pure;
    /// The second argument if the first holds, or else the third.
    Select = select<Any>(Bool, T, T) -> T, Pure;
    /// Rust's `as`: between numbers, from `bool` to an integer, and between `ptr` and `u64`. Not between a
    /// float and 128 bits, which the library does.
    Cast = cast<Any>(T) -> U, Pure;
    /// The same bits as a number of the same size.
    Bitcast = bitcast<Number>(T) -> U, Pure;
    /// Its argument, which the user promises to be the same for all threads of a block.
    AssumeUniform = assume_uniform<Any>(T) -> T, Pure;
    /// Its argument, which the library knows to be the same for all lanes of a warp.
    SameInWarp = same_in_warp<Fixed>(U32) -> U32, Pure;

    /// This and the next round to nearest, and give the bits.
    F16FromF32 = f16_from_f32<Fixed>(F32) -> U16, Pure, "f16::from_f32" {
        plain(20), (3, 2) => "cvt.rn.f16.f32 $0, $1;",
    };
    Bf16FromF32 = bf16_from_f32<Fixed>(F32) -> U16, Pure, "bf16::from_f32" {
        plain(20), (3, 2) => ptx::BF16_FROM_F32,
        // The form for one value runs at a quarter of the rate of that for two.
        plain(80), (7, 0) => "{ .reg .b32 pair; cvt.rn.bf16x2.f32 pair, 0f00000000, $1; cvt.u16.u32 $0, pair; }",
    };
    /// This and the next round to the nearest finite value, and give its bits in the low byte.
    E4m3FromF32 = e4m3_from_f32<Fixed>(F32) -> U16, Pure, "f8e4m3::from_f32" {
        plain(89), (8, 1) => "cvt.rn.satfinite.e4m3x2.f32 $0, 0f00000000, $1;",
    };
    E5m2FromF32 = e5m2_from_f32<Fixed>(F32) -> U16, Pure, "f8e5m2::from_f32" {
        plain(89), (8, 1) => "cvt.rn.satfinite.e5m2x2.f32 $0, 0f00000000, $1;",
    };
    F16ToF32 = f16_to_f32<Fixed>(U16) -> F32, Pure, "f16::to_f32" {
        plain(20), (3, 2) => "cvt.f32.f16 $0, $1;",
    };
    F16Add = f16_add<Halves>(T, T) -> T, Pure, "f16 + f16" {
        [U16] plain(20), (3, 2) => ptx::F16_ADD[0],
        [U32] plain(20), (3, 2) => ptx::F16_ADD[1],
        [U16] plain(53), (4, 2) => "add.rn.f16 $0, $1, $2;",
        [U32] plain(53), (4, 2) => "add.rn.f16x2 $0, $1, $2;",
    };
    F16Sub = f16_sub<Halves>(T, T) -> T, Pure, "f16 - f16" {
        [U16] plain(20), (3, 2) => ptx::F16_SUB[0],
        [U32] plain(20), (3, 2) => ptx::F16_SUB[1],
        [U16] plain(53), (4, 2) => "sub.rn.f16 $0, $1, $2;",
        [U32] plain(53), (4, 2) => "sub.rn.f16x2 $0, $1, $2;",
    };
    F16Mul = f16_mul<Halves>(T, T) -> T, Pure, "f16 * f16" {
        [U16] plain(20), (3, 2) => ptx::F16_MUL[0],
        [U32] plain(20), (3, 2) => ptx::F16_MUL[1],
        [U16] plain(53), (4, 2) => "mul.rn.f16 $0, $1, $2;",
        [U32] plain(53), (4, 2) => "mul.rn.f16x2 $0, $1, $2;",
    };
    /// This and the next round once.
    F16MulAdd = f16_mul_add<Halves>(T, T, T) -> T, Pure, "f16::mul_add" {
        [U16] plain(20), (3, 2) => ptx::F16_MUL_ADD[0],
        [U32] plain(20), (3, 2) => ptx::F16_MUL_ADD[1],
        [U16] plain(53), (4, 2) => "fma.rn.f16 $0, $1, $2, $3;",
        [U32] plain(53), (4, 2) => "fma.rn.f16x2 $0, $1, $2, $3;",
    };
    /// It also adds and multiplies, which GPUs below 9.0 have no `bf16` instructions for.
    Bf16MulAdd = bf16_mul_add<Halves>(T, T, T) -> T, Pure, "bf16 arithmetic" {
        [U16] plain(20), (3, 2) => ptx::BF16_MUL_ADD[0],
        [U32] plain(20), (3, 2) => ptx::BF16_MUL_ADD[1],
        [U16] plain(80), (7, 0) => "fma.rn.bf16 $0, $1, $2, $3;",
        [U32] plain(80), (7, 0) => "fma.rn.bf16x2 $0, $1, $2, $3;",
    };
    /// The third argument plus the products of the bytes of the first two.
    DotUnsigned = dot_unsigned<Fixed>(U32, U32, U32) -> U32, Pure, "integer::dp4a_unsigned" {
        plain(20), (3, 2) => ptx::DOT_UNSIGNED,
        plain(61), (5, 0) => "dp4a.u32.u32 $0, $1, $2, $3;",
    };
    DotSigned = dot_signed<Fixed>(U32, U32, U32) -> U32, Pure, "integer::dp4a" {
        plain(20), (3, 2) => ptx::DOT_SIGNED,
        plain(61), (5, 0) => "dp4a.s32.s32 $0, $1, $2, $3;",
    };
    /// Each of the low four nibbles of the third argument picks a byte of the first two, modulo 8.
    Permute = permute<Fixed>(U32, U32, U32) -> U32, Pure, "integer::byte_permute" {
        plain(20), (3, 2) => "{ .reg .b32 picks; and.b32 picks, $3, 0x7777; prmt.b32 $0, $1, $2, picks; }",
    };

    ThreadIdxX = thread_idx_x<Fixed>() -> U32, PerThread;
    ThreadIdxY = thread_idx_y<Fixed>() -> U32, PerThread;
    ThreadIdxZ = thread_idx_z<Fixed>() -> U32, PerThread;
    BlockIdxX = block_idx_x<Fixed>() -> U32, PerBlock;
    BlockIdxY = block_idx_y<Fixed>() -> U32, PerBlock;
    BlockIdxZ = block_idx_z<Fixed>() -> U32, PerBlock;
    BlockDimX = block_dim_x<Fixed>() -> U32, PerLaunch;
    BlockDimY = block_dim_y<Fixed>() -> U32, PerLaunch;
    BlockDimZ = block_dim_z<Fixed>() -> U32, PerLaunch;
    GridDimX = grid_dim_x<Fixed>() -> U32, PerLaunch;
    GridDimY = grid_dim_y<Fixed>() -> U32, PerLaunch;
    GridDimZ = grid_dim_z<Fixed>() -> U32, PerLaunch;
    /// This thread's rank among all threads of the launch, in all three dimensions. With `stride_step` it is
    /// how `grid_stride` sees the grid, apart from the indices above so that passes can tell.
    StrideStart = stride_start<Fixed>() -> U64, PerThread;
    /// The number of threads in the launch, below 2^62.
    StrideStep = stride_step<Fixed>() -> U64, PerLaunch;
    DynamicShared = dynamic_shared<Fixed>() -> Ptr, PerBlock;
    DynamicSharedBytes = dynamic_shared_bytes<Fixed>() -> U32, PerLaunch, "shared_slice" {
        plain(20), (4, 1) => "mov.u32 $0, %dynamic_smem_size;",
    };

    /// The address of a `u32` for each warpgroup, in shared memory that starts as zeros. A pass allocates it.
    WarpgroupCounters = warpgroup_counters<Fixed>() -> Ptr, PerBlock;

    /// `passes/tiles.rs` replaces this and the next six. It gives this thread's state of a site whose buffers have so many
    /// bytes, which has so many stages, and which may want a pair.
    TileSite = tile_site<Fixed>(U32, U32, Bool) -> Ptr, Memory;
    /// The address of the block's control block.
    TileControl = tile_control<Fixed>() -> Ptr, PerBlock;
    /// The number of this thread's warp in its block.
    TileWarp = tile_warp<Fixed>() -> U32, PerThread;
    /// The generic address of a tensor map, or 0: for the slice that the pointer is into, a matrix's rows, columns and
    /// stride, and then the size of an element, and the rows and the columns of a copy.
    TileMap = tile_map<Fixed>(Ptr, U64, U64, U64, U32, U32, U32) -> U64, PerLaunch;
    /// The address of the slice parameter that the pointer is into, if there is one.
    TileSlice = tile_slice<Fixed>(Ptr) -> U64, PerLaunch;
    /// Whether the host can work out this number for a tensor map.
    TileKnows = tile_knows<Fixed>(U64) -> Bool, PerLaunch;
    /// Does nothing. The whole block must get here with one first argument, and have at least as many threads as the
    /// second says.
    TileCollective = tile_collective<Fixed>(U64, U32), Block;
    /// Which [`Role`](crate::tiles::Role) this thread has. `passes/producer.rs` answers it, and removes the next two.
    TileRole = tile_role<Fixed>() -> U32, PerLaunch;
    /// Whether this warp takes part in loading the tiles of the site with this constant number.
    TileLoads = tile_loads<Fixed>(U32) -> Bool, PerLaunch;
    /// Starts or ends code that is the producer's own.
    TileProducing = tile_producing<Fixed>(Bool), Memory;
    /// All 128 threads of a warpgroup pass it, or else none, because one of them has left.
    TileMeet = tile_meet<Fixed>(), Warp, "tile::dot" {
        arch(90), (8, 0) => crate::tiles::MEET,
    };
    /// The generic address of the kernel's tensor map with this constant number, or 0 if the launch has none.
    MapAddress = map_address<Fixed>(U32) -> U64, PerLaunch, "tile" {
        plain(20), (3, 2) => "mov.b64 $0, 0;",
        plain(90), (7, 8) => "mov.b64 $0, $1; cvta.param.u64 $0, $0;",
    };

    /// Whether the pointer is into memory of which each thread has its own.
    IsLocal = is_local<Fixed>(Ptr) -> Bool, PerLaunch;
    /// Whether the compiler finds the argument to be the same for all threads of a block. A pass answers it.
    IsUniform = is_uniform<Fixed>(U64) -> Bool, PerLaunch;
    /// Whether the argument is a parameter of this function, for which the call has a constant written out. The
    /// inliner answers it, the same whatever else is inlined. Before that it is false.
    IsLiteral = is_literal<Number>(T) -> Bool, PerLaunch;

    /// The generic address of an entry's parameter that is a [`DESCRIPTOR`](crate::interface::DESCRIPTOR), on a
    /// target that can use it, and otherwise 0.
    ParamAddress = param_address<Fixed>(Ptr) -> U64, PerLaunch, "TensorMap" {
        plain(20), (3, 2) => "mov.b64 $0, 0;",
        plain(90), (7, 8) => "mov.b64 $0, $1; cvta.param.u64 $0, $0;",
    };

    /// Whether the variant is for this compute capability, as in `80`, or a higher one.
    TargetAtLeast = target_at_least<Fixed>(U32) -> Bool, Target;
    /// Whether the variant is for exactly this compute capability: an `a` target.
    TargetExactly = target_exactly<Fixed>(U32) -> Bool, Target;
    /// Whether the variant is for this member of a family, or a higher one: an `f` target.
    TargetFamily = target_family<Fixed>(U32) -> Bool, Target;

    /// Waits for the block's running threads, and orders their accesses to memory.
    Barrier = barrier<Fixed>(), Block, "sync_threads" {
        plain(20), (3, 2) => "bar.sync 0;",
    };
    /// A `barrier` before which no thread of the block may have returned.
    FullBarrier = full_barrier<Fixed>(), Block, "block::reduce" {
        plain(20), (3, 2) => "bar.sync 0;",
    };
    /// A `full_barrier` that every block of the grid reaches as often. It makes the launch cooperative.
    GridBarrier = grid_barrier<Fixed>(), Block, "grid::sync" {
        plain(60), (5, 0) => "bar.sync 0;",
    };
    /// The address of a `u32` in global memory that is the launch's own. It starts as 0 or 2^31.
    GridCounter = grid_counter<Fixed>() -> Ptr, PerLaunch;
    /// 0 in all but the first thread of a block. There it is 1, except in the first block, where it makes the
    /// grid's sum 2^31. It is apart from the indices so that passes can tell.
    GridShare = grid_share<Fixed>() -> U32, PerThread, "grid::sync" {
        plain(60), (5, 0) => ptx::GRID_SHARE,
    };

    Lane = lane<Fixed>() -> U32, PerThread;
    /// The first argument as the lane that the second names, modulo 32, has it.
    Shuffle = shuffle<Fixed>(U32, U32) -> U32, Warp, "warp::shuffle" {
        plain(30), (3, 2) => "shfl.idx.b32 $0, $1, $2, 31;",
        plain(70), (6, 0) => "shfl.sync.idx.b32 $0, $1, $2, 31, -1;",
    };
    /// From this lane xor the low five bits of the second argument.
    ShuffleXor = shuffle_xor<Fixed>(U32, U32) -> U32, Warp, "warp::shuffle_xor" {
        plain(30), (3, 2) => "shfl.bfly.b32 $0, $1, $2, 31;",
        plain(70), (6, 0) => "shfl.sync.bfly.b32 $0, $1, $2, 31, -1;",
    };
    /// From this lane minus the low five bits of the second argument. Below lane 0, its own value.
    ShuffleUp = shuffle_up<Fixed>(U32, U32) -> U32, Warp, "warp::shuffle_up" {
        plain(30), (3, 2) => "shfl.up.b32 $0, $1, $2, 0;",
        plain(70), (6, 0) => "shfl.sync.up.b32 $0, $1, $2, 0, -1;",
    };
    /// From this lane plus the low five bits of the second argument. Above lane 31, its own value.
    ShuffleDown = shuffle_down<Fixed>(U32, U32) -> U32, Warp, "warp::shuffle_down" {
        plain(30), (3, 2) => "shfl.down.b32 $0, $1, $2, 31;",
        plain(70), (6, 0) => "shfl.sync.down.b32 $0, $1, $2, 31, -1;",
    };
    /// Waits for the warp's running lanes, and orders their accesses to memory.
    WarpBarrier = warp_barrier<Fixed>(), Warp, "warp::sync" {
        // Without the vote, ptxas sees no need to bring the lanes together again after a branch.
        plain(20), (3, 2) => "{ .reg .pred yes; setp.eq.u32 yes, 0, 0; vote.all.pred yes, yes; @yes membar.cta; }",
        plain(70), (6, 0) => "bar.warp.sync -1;",
    };
    /// A bit for each running lane whose argument holds.
    Ballot = ballot<Fixed>(Bool) -> U32, Warp, "warp::ballot" {
        plain(20), (3, 2) => "vote.ballot.b32 $0, $1;",
        plain(70), (6, 0) => "vote.sync.ballot.b32 $0, $1, -1;",
    };
    /// A bit for each running lane. From `sm_80`, only for those that go on in step with this one, as the matrix
    /// instructions need of all 32.
    LanesInStep = lanes_in_step<Fixed>() -> U32, Warp, "tensor::mma" {
        plain(20), (3, 2) => "{ .reg .pred yes; setp.eq.u32 yes, 0, 0; vote.ballot.b32 $0, yes; }",
        plain(70), (6, 0) => "{ .reg .pred yes; setp.eq.u32 yes, 0, 0; vote.sync.ballot.b32 $0, yes, -1; }",
        plain(80), (7, 0) => "bar.warp.sync -1; activemask.b32 $0;",
    };
    /// A bit for each running lane whose argument equals this lane's.
    MatchAny = match_any<Fixed>(U32) -> U32, Warp, "warp::match_any" {
        plain(70), (6, 0) => "match.any.sync.b32 $0, $1, -1;",
    };

    /// Runs the [`Snippet`](crate::ir::Snippet) that a constant first argument numbers, which says what the other
    /// arguments and the results are. It may read and write any memory that the kernel lets it reach.
    InlinePtx = inline_ptx<Fixed>(U32), Warp;

    /// Atomics are relaxed, cover the whole device, and give the old value. On a local they are plain.
    AtomicAdd = atomic_add<Atomic>(Ptr, T) -> T, Memory, "atomic::add" {
        [I32, U32] plain(20), (3, 2) => "atom.SPACE.add.u32 $0, [$1], $2;",
        [I64, U64] plain(20), (3, 2) => "atom.SPACE.add.u64 $0, [$1], $2;",
        [F32] plain(20), (3, 2) => ptx::ADD_F32,
        [F64] plain(20), (3, 2) => ptx::ADD_BY_SWAPPING,
        [F64] plain(60), (5, 0) => "atom.SPACE.add.f64 $0, [$1], $2;",
    };
    /// These two keep subnormals. The library asks for the target, and does not use them on a local.
    AtomicF16Add = atomic_f16_add<Halves>(Ptr, T) -> T, Memory, "atomic::add" {
        [U16] plain(70), (6, 3) => "atom.SPACE.add.noftz.f16 $0, [$1], $2;",
        [U32] plain(70), (6, 3) => "atom.SPACE.add.noftz.f16x2 $0, [$1], $2;",
    };
    AtomicBf16Add = atomic_bf16_add<Halves>(Ptr, T) -> T, Memory, "atomic::add" {
        [U16] plain(90), (7, 8) => "atom.SPACE.add.noftz.bf16 $0, [$1], $2;",
        [U32] plain(90), (7, 8) => "atom.SPACE.add.noftz.bf16x2 $0, [$1], $2;",
    };
    AtomicMin = atomic_min<Atomic>(Ptr, T) -> T, Memory, "atomic::min" {
        [I32, U32] plain(20), (3, 2) => "atom.SPACE.min.TYPE $0, [$1], $2;",
        [I64, U64, F32, F64] plain(20), (3, 2) => ptx::MIN_BY_SWAPPING,
        [I64, U64] plain(35), (3, 2) => "atom.SPACE.min.TYPE $0, [$1], $2;",
    };
    AtomicMax = atomic_max<Atomic>(Ptr, T) -> T, Memory, "atomic::max" {
        [I32, U32] plain(20), (3, 2) => "atom.SPACE.max.TYPE $0, [$1], $2;",
        [I64, U64, F32, F64] plain(20), (3, 2) => ptx::MAX_BY_SWAPPING,
        [I64, U64] plain(35), (3, 2) => "atom.SPACE.max.TYPE $0, [$1], $2;",
    };
    AtomicAnd = atomic_and<AtomicInt>(Ptr, T) -> T, Memory, "atomic::and" {
        [I32, U32] plain(20), (3, 2) => "atom.SPACE.and.b32 $0, [$1], $2;",
        [I64, U64] plain(20), (3, 2) => ptx::AND_BY_SWAPPING,
        [I64, U64] plain(35), (3, 2) => "atom.SPACE.and.b64 $0, [$1], $2;",
    };
    AtomicOr = atomic_or<AtomicInt>(Ptr, T) -> T, Memory, "atomic::or" {
        [I32, U32] plain(20), (3, 2) => "atom.SPACE.or.b32 $0, [$1], $2;",
        [I64, U64] plain(20), (3, 2) => ptx::OR_BY_SWAPPING,
        [I64, U64] plain(35), (3, 2) => "atom.SPACE.or.b64 $0, [$1], $2;",
    };
    AtomicXor = atomic_xor<AtomicInt>(Ptr, T) -> T, Memory, "atomic::xor" {
        [I32, U32] plain(20), (3, 2) => "atom.SPACE.xor.b32 $0, [$1], $2;",
        [I64, U64] plain(20), (3, 2) => ptx::XOR_BY_SWAPPING,
        [I64, U64] plain(35), (3, 2) => "atom.SPACE.xor.b64 $0, [$1], $2;",
    };
    AtomicExchange = atomic_exchange<Atomic>(Ptr, T) -> T, Memory, "atomic::exchange" {
        plain(20), (3, 2) => "atom.SPACE.exch.BITS $0, [$1], $2;",
    };
    /// Stores the third argument if memory has the bits of the second.
    AtomicCompareExchange = atomic_compare_exchange<Moved>(Ptr, T, T) -> T, Memory, "atomic::compare_exchange" {
        [I32, U32, I64, U64, F32, F64] plain(20), (3, 2) => "atom.SPACE.cas.BITS $0, [$1], $2, $3;",
        [U16] plain(20), (3, 2) => ptx::SWAP_HALF,
        [U16] plain(70), (6, 3) => "atom.SPACE.cas.b16 $0, [$1], $2, $3;",
    };
    AtomicLoad = atomic_load<Moved>(Ptr) -> T, Memory, "atomic::load" {
        plain(20), (3, 2) => "ld.volatile.SPACE.BITS $0, [$1];",
        plain(70), (6, 0) => "ld.relaxed.gpu.SPACE.BITS $0, [$1];",
    };
    AtomicStore = atomic_store<Moved>(Ptr, T), Memory, "atomic::store" {
        plain(20), (3, 2) => "st.volatile.SPACE.BITS [$0], $1;",
        plain(70), (6, 0) => "st.relaxed.gpu.SPACE.BITS [$0], $1;",
    };

    /// These three do nothing. They tell the checked device that a copy of so many bytes to the first pointer from
    /// the second, just done, stands for an asynchronous one; that a group of those ends; and that all groups but
    /// the latest so many are waited for.
    CopyBegun = copy_begun<Fixed>(Ptr, Ptr, U32), Memory;
    CopiesCommitted = copies_committed<Fixed>(), Memory;
    CopiesAwaited = copies_awaited<Fixed>(U32), Memory;

    /// Acquires and releases, towards the threads of this block.
    FenceBlock = fence_block<Fixed>(), Memory, "atomic::fence" {
        plain(20), (3, 2) => "membar.cta;",
        plain(70), (6, 0) => "fence.acq_rel.cta;",
    };
    FenceDevice = fence_device<Fixed>(), Memory, "atomic::fence" {
        plain(20), (3, 2) => "membar.gl;",
        plain(70), (6, 0) => "fence.acq_rel.gpu;",
    };
    /// Also takes a place in one order of all such fences.
    TotalFenceBlock = total_fence_block<Fixed>(), Memory, "atomic::fence" {
        plain(20), (3, 2) => "membar.cta;",
    };
    TotalFenceDevice = total_fence_device<Fixed>(), Memory, "atomic::fence" {
        plain(20), (3, 2) => "membar.gl;",
    };

    /// This and the next two are plain accesses, with a hint for the caches.
    LoadStreaming = load_streaming<Moved>(Ptr) -> T, Memory, "access::load_streaming" {
        plain(20), (3, 2) => "ld.SPACE.cs.BITS $0, [$1];",
    };
    LoadPastL1 = load_past_l1<Moved>(Ptr) -> T, Memory, "access::load_past_l1" {
        plain(20), (3, 2) => "ld.SPACE.cg.BITS $0, [$1];",
    };
    StoreStreaming = store_streaming<Moved>(Ptr, T), Memory, "access::store_streaming" {
        plain(20), (3, 2) => "st.SPACE.cs.BITS [$0], $1;",
    };
    /// Changes nothing but the time that a later load of global memory takes.
    Prefetch = prefetch<Fixed>(Ptr), Memory, "access::prefetch" {
        plain(20), (3, 2) => "prefetch.SPACE.L2 [$0];",
    };
}

impl Intrinsic {
    pub fn is_fence(self) -> bool {
        matches!(self, Self::FenceBlock | Self::FenceDevice | Self::TotalFenceBlock | Self::TotalFenceDevice)
    }

    /// Whether the running lanes of a warp wait for each other here. Inline PTX answers for itself.
    pub fn is_meeting(self) -> bool {
        matches!(self.info().effect, Effect::Warp | Effect::Block) && self != Self::InlinePtx
    }

    pub fn is_note_of_copy(self) -> bool {
        matches!(self, Self::CopyBegun | Self::CopiesCommitted | Self::CopiesAwaited)
    }

    /// Whether a pass replaces it, so that no back end sees it.
    #[cfg(test)]
    pub(crate) fn is_for_passes(self) -> bool {
        matches!(self, Self::WarpgroupCounters | Self::IsUniform | Self::IsLiteral) || self.is_for_tiles()
    }

    pub fn is_for_tiles(self) -> bool {
        matches!(self, Self::TileSite | Self::TileControl | Self::TileWarp | Self::TileCollective)
            || matches!(self, Self::TileMap | Self::TileSlice | Self::TileKnows)
            || matches!(self, Self::TileRole | Self::TileLoads | Self::TileProducing)
    }

    /// Whether this is a load or store that differs from a plain one only in how it is cached.
    pub fn is_hinted_access(self) -> bool {
        matches!(self, Self::LoadStreaming | Self::LoadPastL1 | Self::StoreStreaming)
    }
}

impl Class {
    pub fn contains(self, ty: Type) -> bool {
        let word = matches!(ty.size(), 4 | 8);
        match self {
            Class::Fixed => false,
            Class::Int => ty.is_int(),
            Class::Float => ty.is_float(),
            Class::Number => ty.is_int() || ty.is_float(),
            Class::Bits => ty.is_int() || ty == Type::Bool,
            Class::AtomicInt => ty.is_int() && word,
            Class::Atomic => (ty.is_int() || ty.is_float()) && word,
            Class::Moved => (ty.is_int() || ty.is_float()) && word || ty == Type::U16,
            Class::Halves => matches!(ty, Type::U16 | Type::U32),
            Class::Any => true,
        }
    }
}
