//! The intrinsics that the portable folders are built on.

pub use intrinsics::{
    copies_awaited, copies_committed, copy_begun, cos_approx as cos, exp2_approx as exp2, high_word,
    is_local, is_uniform, lanes_in_step, log2_approx as log2, mul_add as fma, recip_approx as recip,
    rsqrt_approx as rsqrt, saturate, sin_approx as sin, sqrt_approx as sqrt, tile_collective, tile_control,
    tile_knows, tile_loads, tile_map, tile_meet, tile_producing, tile_role, tile_site, tile_slice, tile_warp,
    warpgroup_counters,
};

pub fn tanh(x: f32) -> f32 {
    if intrinsics::target_at_least(75) {
        intrinsics::tanh_approx(x)
    } else {
        super::math::single::common::exponential::tanh(x)
    }
}
