//! Functions that the front end supplies.
//!
//! Those in the first block it lowers itself. Those in the second are entries of `kernel-ir`'s table of
//! intrinsics, which says what they mean.

unsafe extern "intrinsic" {
    /// Refused for a type whose size differs from rustc's.
    pub fn size_of<T>() -> usize;
    pub fn align_of<T>() -> usize;
    pub fn size_of_val<T: ?Sized>(value: &T) -> usize;
    pub fn is_zero_sized<T>() -> bool;
    /// Its size in device code. Refused for a type that means nothing to another thread.
    pub fn sent_bytes<T>() -> usize;
    /// Whether other threads may write one.
    pub fn takes_any_bytes<T>() -> bool;
    pub fn is_copy<T>() -> bool;
    pub fn needs_drop<T: ?Sized>() -> bool;
    /// Equal for equal types. It is not rustc's number.
    pub fn type_id<T: ?Sized>() -> u32;
    /// Only `ptr::drop_in_place` may use it.
    pub fn drop_glue<T: ?Sized>(place: *mut T);
    /// A move out of `from`, and one into `to` that drops nothing.
    pub fn read<T>(from: *const T) -> T;
    pub fn write<T>(to: *mut T, value: T);
    /// `pointer as usize`, for a use that cannot tell two copies of a static apart.
    pub fn address<T>(pointer: *const T) -> usize;
    /// The same bytes as another type of the same size.
    pub fn transmute<T, U>(value: T) -> U;
    pub fn uninit<T>() -> T;
    /// The variant's discriminant, as `as` gives it.
    pub fn discriminant<T>(value: &T) -> i128;
    pub fn unreachable() -> !;
    pub fn slice_len<T>(slice: *const [T]) -> usize;
    pub fn slice_from_parts<T>(first: *const T, len: usize) -> *mut [T];
    /// `count` elements further on. A count above `isize::MAX` goes back.
    pub fn offset<T>(pointer: *const T, count: usize) -> *mut T;
    /// Calls a function pointer with the fields of a tuple. Only `lang::function_pointer` may use it.
    pub fn dispatch<F, A, R>(pointer: F, args: A) -> R;
    /// Only `str::as_bytes` may use it.
    pub fn string_bytes(text: &str) -> &[u8];
    /// Equal strings have the same index.
    pub fn string_index(text: &str) -> u32;
    /// One allocation in the block's memory for each inlined call. Refused unless the type takes any bytes.
    pub fn shared<T>() -> *mut T;
    /// The same, but not cleared: the caller writes each byte before it reads it.
    pub fn scratch<T>() -> *mut T;
    /// What `ptx!` expands to: its operands, with the outputs replaced.
    pub fn ptx<S, T>(spec: S, operands: T) -> T;
    /// Whether the kernel has the option. Only the taken branch of an `if` on it is compiled.
    pub fn fast_math() -> bool;
    /// What `#[unroll]` and `#[unroll(count)]` become, at the start of their loop's body.
    pub fn unroll();
    pub fn unroll_by<T>(count: T);
}

unsafe extern "intrinsic" {
    pub fn mul_high<T>(a: T, b: T) -> T;
    pub fn high_word(a: u32, b: u32) -> u32;
    pub fn div<T>(a: T, b: T) -> T;
    pub fn rem<T>(a: T, b: T) -> T;
    pub fn min<T>(a: T, b: T) -> T;
    pub fn max<T>(a: T, b: T) -> T;
    pub fn rotate_left<T>(a: T, amount: u32) -> T;
    pub fn rotate_right<T>(a: T, amount: u32) -> T;
    pub fn count_ones<T>(a: T) -> u32;
    pub fn leading_zeros<T>(a: T) -> u32;
    pub fn trailing_zeros<T>(a: T) -> u32;
    pub fn reverse_bits<T>(a: T) -> T;
    pub fn swap_bytes<T>(a: T) -> T;

    pub fn sqrt<T>(a: T) -> T;
    pub fn abs<T>(a: T) -> T;
    pub fn floor<T>(a: T) -> T;
    pub fn ceil<T>(a: T) -> T;
    pub fn trunc<T>(a: T) -> T;
    pub fn round_ties_even<T>(a: T) -> T;
    pub fn mul_add<T>(a: T, b: T, c: T) -> T;
    pub fn saturate(a: f32) -> f32;

    pub fn exp2_approx(a: f32) -> f32;
    pub fn log2_approx(a: f32) -> f32;
    pub fn sin_approx(a: f32) -> f32;
    pub fn cos_approx(a: f32) -> f32;
    pub fn tanh_approx(a: f32) -> f32;
    pub fn sqrt_approx(a: f32) -> f32;
    pub fn rsqrt_approx(a: f32) -> f32;
    pub fn recip_approx<T>(a: T) -> T;

    pub fn select<T>(condition: bool, a: T, b: T) -> T;
    pub fn bitcast<T, U>(a: T) -> U;
    pub fn assume_uniform<T>(a: T) -> T;
    pub fn same_in_warp(a: u32) -> u32;

    pub fn f16_from_f32(a: f32) -> u16;
    pub fn bf16_from_f32(a: f32) -> u16;
    pub fn e4m3_from_f32(a: f32) -> u16;
    pub fn e5m2_from_f32(a: f32) -> u16;
    pub fn f16_to_f32(a: u16) -> f32;
    pub fn f16_add<T>(a: T, b: T) -> T;
    pub fn f16_sub<T>(a: T, b: T) -> T;
    pub fn f16_mul<T>(a: T, b: T) -> T;
    pub fn f16_mul_add<T>(a: T, b: T, c: T) -> T;
    pub fn bf16_mul_add<T>(a: T, b: T, c: T) -> T;
    pub fn dot_unsigned(a: u32, b: u32, sum: u32) -> u32;
    pub fn dot_signed(a: u32, b: u32, sum: u32) -> u32;
    pub fn permute(low: u32, high: u32, selector: u32) -> u32;

    pub fn thread_idx_x() -> u32;
    pub fn thread_idx_y() -> u32;
    pub fn thread_idx_z() -> u32;
    pub fn block_idx_x() -> u32;
    pub fn block_idx_y() -> u32;
    pub fn block_idx_z() -> u32;
    pub fn block_dim_x() -> u32;
    pub fn block_dim_y() -> u32;
    pub fn block_dim_z() -> u32;
    pub fn grid_dim_x() -> u32;
    pub fn grid_dim_y() -> u32;
    pub fn grid_dim_z() -> u32;
    pub fn stride_start() -> u64;
    pub fn stride_step() -> u64;
    pub fn dynamic_shared() -> *mut u8;
    pub fn dynamic_shared_bytes() -> u32;
    pub fn warpgroup_counters() -> *mut u32;
    pub fn tile_site(bytes: u32, stages: u32, wants_pair: bool) -> *mut u8;
    pub fn tile_control() -> *mut u8;
    pub fn tile_warp() -> u32;
    pub fn tile_role() -> u32;
    pub fn tile_loads(site: u32) -> bool;
    pub fn tile_meet();
    pub fn tile_producing(starts: bool);
    pub fn tile_map(
        data: *const u8,
        rows: u64,
        columns: u64,
        stride: u64,
        size: u32,
        down: u32,
        across: u32,
    ) -> u64;
    pub fn tile_slice(data: *const u8) -> u64;
    pub fn tile_knows(number: u64) -> bool;
    pub fn tile_collective(word: u64, rows: u32);
    pub fn is_local<T>(pointer: *const T) -> bool;
    pub fn is_uniform(word: u64) -> bool;
    pub fn is_literal<T>(parameter: T) -> bool;

    pub fn target_at_least(sm: u32) -> bool;
    pub fn target_exactly(sm: u32) -> bool;
    pub fn target_family(sm: u32) -> bool;

    pub fn barrier();
    pub fn full_barrier();
    pub fn grid_barrier();
    pub fn grid_counter() -> *mut u32;
    pub fn grid_share() -> u32;
    pub fn warp_barrier();
    pub fn lane() -> u32;
    pub fn shuffle(value: u32, lane: u32) -> u32;
    pub fn shuffle_xor(value: u32, lane: u32) -> u32;
    pub fn shuffle_up(value: u32, lane: u32) -> u32;
    pub fn shuffle_down(value: u32, lane: u32) -> u32;
    pub fn ballot(vote: bool) -> u32;
    pub fn lanes_in_step() -> u32;
    pub fn match_any(value: u32) -> u32;

    pub fn atomic_add<T>(place: *mut T, value: T) -> T;
    pub fn atomic_f16_add<T>(place: *mut T, value: T) -> T;
    pub fn atomic_bf16_add<T>(place: *mut T, value: T) -> T;
    pub fn atomic_min<T>(place: *mut T, value: T) -> T;
    pub fn atomic_max<T>(place: *mut T, value: T) -> T;
    pub fn atomic_and<T>(place: *mut T, value: T) -> T;
    pub fn atomic_or<T>(place: *mut T, value: T) -> T;
    pub fn atomic_xor<T>(place: *mut T, value: T) -> T;
    pub fn atomic_exchange<T>(place: *mut T, value: T) -> T;
    pub fn atomic_compare_exchange<T>(place: *mut T, current: T, new: T) -> T;
    pub fn atomic_load<T>(place: *const T) -> T;
    pub fn atomic_store<T>(place: *mut T, value: T);
    pub fn copy_begun<T>(to: *mut T, from: *const T, bytes: u32);
    pub fn copies_committed();
    pub fn copies_awaited(pending: u32);
    pub fn fence_block();
    pub fn fence_device();
    pub fn total_fence_block();
    pub fn total_fence_device();

    pub fn load_streaming<T>(place: *const T) -> T;
    pub fn load_past_l1<T>(place: *const T) -> T;
    pub fn prefetch(place: *const u8);
    pub fn store_streaming<T>(place: *mut T, value: T);
}
