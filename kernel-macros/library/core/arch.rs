//! The SSE and SSE2 instructions that vector libraries use by default on x86, one lane at a time.

pub use self::x86_64 as x86;

pub mod x86_64 {
    use super::lanes::{self, mask};

    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    pub struct __m128(f32, f32, f32, f32);

    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    pub struct __m128i(i32, i32, i32, i32);

    macro_rules! each_lane {
        ($from:ident -> $to:ident: $($name:ident($($arg:ident),*) = $value:expr;)*) => {$(
            pub fn $name($($arg: $from),*) -> $to {
                $to(
                    { $(let $arg = $arg.0;)* $value },
                    { $(let $arg = $arg.1;)* $value },
                    { $(let $arg = $arg.2;)* $value },
                    { $(let $arg = $arg.3;)* $value },
                )
            }
        )*};
    }

    each_lane! { __m128 -> __m128:
        _mm_add_ps(a, b) = a + b;
        _mm_sub_ps(a, b) = a - b;
        _mm_mul_ps(a, b) = a * b;
        _mm_div_ps(a, b) = a / b;
        _mm_sqrt_ps(a) = a.sqrt();
        _mm_fmadd_ps(a, b, c) = a.mul_add(b, c);
        _mm_fmsub_ps(a, b, c) = a.mul_add(b, -c);
        _mm_fnmadd_ps(a, b, c) = (-a).mul_add(b, c);
        _mm_min_ps(a, b) = if a < b { a } else { b };
        _mm_max_ps(a, b) = if a > b { a } else { b };
        _mm_and_ps(a, b) = f32::from_bits(a.to_bits() & b.to_bits());
        _mm_andnot_ps(a, b) = f32::from_bits(!a.to_bits() & b.to_bits());
        _mm_or_ps(a, b) = f32::from_bits(a.to_bits() | b.to_bits());
        _mm_xor_ps(a, b) = f32::from_bits(a.to_bits() ^ b.to_bits());
        _mm_cmpeq_ps(a, b) = mask(a == b);
        _mm_cmpneq_ps(a, b) = mask(a != b);
        _mm_cmplt_ps(a, b) = mask(a < b);
        _mm_cmple_ps(a, b) = mask(a <= b);
        _mm_cmpgt_ps(a, b) = mask(a > b);
        _mm_cmpge_ps(a, b) = mask(a >= b);
        _mm_cmpord_ps(a, b) = mask(!a.is_nan() && !b.is_nan());
        _mm_cmpunord_ps(a, b) = mask(a.is_nan() || b.is_nan());
    }

    each_lane! { __m128i -> __m128i:
        _mm_add_epi32(a, b) = a.wrapping_add(b);
        _mm_sub_epi32(a, b) = a.wrapping_sub(b);
        _mm_and_si128(a, b) = a & b;
        _mm_andnot_si128(a, b) = !a & b;
        _mm_or_si128(a, b) = a | b;
        _mm_xor_si128(a, b) = a ^ b;
        _mm_cmpeq_epi32(a, b) = -((a == b) as i32);
        _mm_cmplt_epi32(a, b) = -((a < b) as i32);
        _mm_cmpgt_epi32(a, b) = -((a > b) as i32);
    }

    each_lane! { __m128 -> __m128i:
        _mm_castps_si128(a) = a.to_bits() as i32;
        _mm_cvttps_epi32(a) = lanes::to_integer(a);
        _mm_cvtps_epi32(a) = lanes::to_integer(a.round_ties_even());
    }

    each_lane! { __m128i -> __m128:
        _mm_castsi128_ps(a) = f32::from_bits(a as u32);
        _mm_cvtepi32_ps(a) = a as f32;
    }

    macro_rules! first_lane {
        ($($name:ident $operator:tt)*) => {$(
            pub fn $name(a: __m128, b: __m128) -> __m128 {
                __m128(a.0 $operator b.0, a.1, a.2, a.3)
            }
        )*};
    }

    first_lane!(_mm_add_ss + _mm_sub_ss - _mm_mul_ss * _mm_div_ss /);

    pub fn _mm_setr_ps(a: f32, b: f32, c: f32, d: f32) -> __m128 {
        __m128(a, b, c, d)
    }

    pub fn _mm_set_ps(a: f32, b: f32, c: f32, d: f32) -> __m128 {
        __m128(d, c, b, a)
    }

    pub fn _mm_set1_ps(a: f32) -> __m128 {
        __m128(a, a, a, a)
    }

    pub use self::_mm_set1_ps as _mm_set_ps1;

    pub fn _mm_set_ss(a: f32) -> __m128 {
        __m128(a, 0.0, 0.0, 0.0)
    }

    pub fn _mm_setzero_ps() -> __m128 {
        _mm_set1_ps(0.0)
    }

    pub fn _mm_set_epi32(a: i32, b: i32, c: i32, d: i32) -> __m128i {
        __m128i(d, c, b, a)
    }

    pub fn _mm_set1_epi32(a: i32) -> __m128i {
        __m128i(a, a, a, a)
    }

    pub fn _mm_cvtss_f32(a: __m128) -> f32 {
        a.0
    }

    pub fn _mm_movemask_ps(a: __m128) -> i32 {
        let sign = |lane: f32| (lane.to_bits() >> 31) as i32;
        sign(a.0) | sign(a.1) << 1 | sign(a.2) << 2 | sign(a.3) << 3
    }

    pub fn _mm_movehl_ps(a: __m128, b: __m128) -> __m128 {
        __m128(b.2, b.3, a.2, a.3)
    }

    pub fn _mm_movelh_ps(a: __m128, b: __m128) -> __m128 {
        __m128(a.0, a.1, b.0, b.1)
    }

    pub fn _mm_unpacklo_ps(a: __m128, b: __m128) -> __m128 {
        __m128(a.0, b.0, a.1, b.1)
    }

    pub fn _mm_unpackhi_ps(a: __m128, b: __m128) -> __m128 {
        __m128(a.2, b.2, a.3, b.3)
    }

    pub fn _mm_shuffle_ps<const MASK: i32>(a: __m128, b: __m128) -> __m128 {
        lanes::shuffle(a, b, MASK)
    }

    pub unsafe fn _mm_loadu_ps(p: *const f32) -> __m128 {
        __m128(*p, *p.add(1), *p.add(2), *p.add(3))
    }

    pub unsafe fn _mm_storeu_ps(p: *mut f32, a: __m128) {
        (*p, *p.add(1), *p.add(2), *p.add(3)) = (a.0, a.1, a.2, a.3);
    }

    pub use self::{_mm_loadu_ps as _mm_load_ps, _mm_storeu_ps as _mm_store_ps};
}

mod lanes {
    use super::x86_64::__m128;

    pub fn mask(holds: bool) -> f32 {
        f32::from_bits(if holds { u32::MAX } else { 0 })
    }

    /// What does not fit becomes the least integer.
    pub fn to_integer(lane: f32) -> i32 {
        if lane < 2147483648.0 { lane as i32 } else { i32::MIN }
    }

    /// rustc lets `_mm_shuffle_ps` take its mask as a last argument too, and such a call comes here.
    pub fn shuffle(a: __m128, b: __m128, mask: i32) -> __m128 {
        let lane = |of: __m128, shift: i32| match mask >> shift & 3 {
            0 => of.0,
            1 => of.1,
            2 => of.2,
            _ => of.3,
        };
        __m128(lane(a, 0), lane(a, 2), lane(b, 4), lane(b, 6))
    }
}
