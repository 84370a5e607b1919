//! The integers' methods, conversions and ranges.

macro_rules! integer {
    ($name:ident, $t:ident, $a:ident $b:ident $n:ident: $($more:expr;)*) => {
        cases! {
            $name($a: $t, $b: $t, $n: u32) in crate::inputs::numbers(|bits| bits as $t), {} =>
            ($t::MIN, $t::MAX, $t::BITS, $t::default());
            ($a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros());
            ($a.leading_ones(), $a.trailing_ones(), $a.swap_bytes(), $a.reverse_bits());
            ($a.rotate_left($n), $a.rotate_right($n), $a.unbounded_shl($n), $a.unbounded_shr($n));
            ($a.to_be(), $a.to_le(), $t::from_be($a), $t::from_le($a));
            ($a.to_be_bytes(), $a.to_le_bytes(), $a.to_ne_bytes());
            {
                let bytes = $a.to_le_bytes();
                ($t::from_be_bytes(bytes), $t::from_le_bytes(bytes), $t::from_ne_bytes(bytes))
            };
            ($a.overflowing_add($b), $a.checked_add($b), $a.wrapping_add($b), $a.saturating_add($b));
            ($a.overflowing_sub($b), $a.checked_sub($b), $a.wrapping_sub($b), $a.saturating_sub($b));
            ($a.overflowing_mul($b), $a.checked_mul($b), $a.wrapping_mul($b), $a.saturating_mul($b));
            ($a.overflowing_pow($n), $a.checked_pow($n), $a.wrapping_pow($n), $a.saturating_pow($n));
            ($a.overflowing_neg(), $a.checked_neg(), $a.wrapping_neg());
            ($a.overflowing_shl($n), $a.checked_shl($n), $a.wrapping_shl($n));
            ($a.overflowing_shr($n), $a.checked_shr($n), $a.wrapping_shr($n));
            ($a.checked_div($b), $a.checked_rem($b), $a.checked_div_euclid($b), $a.checked_rem_euclid($b));
            ($a.overflowing_div($b), $a.wrapping_div_euclid($b), $a.saturating_div($b));
            ($a.overflowing_rem($b), $a.wrapping_rem_euclid($b));
            $a / $b;
            $a % $b;
            $a.div_euclid($b);
            $a.rem_euclid($b);
            newer!($a.strict_add($b));
            newer!($a.strict_sub($b));
            newer!($a.strict_mul($b));
            newer!($a.strict_div($b));
            newer!($a.strict_rem_euclid($b));
            newer!($a.strict_neg());
            newer!($a.strict_shl($n));
            newer!($a.strict_shr($n));
            newer!($a.strict_pow($n));
            $a.isqrt();
            $a.ilog($b);
            ($a.ilog2(), $a.ilog10());
            ($a.checked_ilog($b), $a.checked_ilog2(), $a.checked_ilog10());
            ($a.abs_diff($b), $a.midpoint($b), $a.min($b), $a.max($b));
            ($n as $t).clamp($a, $b);
            ($a.cmp(&$b), $a.partial_cmp(&$b), &$a < &$b, $a.eq(&$b));
            (&$a & $b, $a | &$b, &$a ^ &$b, !&$a);
            (u8::try_from($a).ok(), i32::try_from($a).ok(), usize::try_from($a).ok(), i128::try_from($a).ok());
            ($a as f32, $a as f64);
            (ends($a..$b, $n as usize), leaps($a..$b, $n as usize));
            (ends($a..=$b, $n as usize), leaps($a..=$b, $n as usize));
            (items(($a..$b).step_by($n as usize)), items(($a..=$b).step_by($n as usize)));
            $($more;)*
        }
    };
}

macro_rules! integers {
    ($($signed_name:ident $s:ident $unsigned_name:ident $u:ident;)*) => {$(
        integer! {
            $signed_name, $s, a b n:
            (a.overflowing_abs(), a.checked_abs(), a.wrapping_abs(), a.saturating_abs());
            (a.unsigned_abs(), a.cast_unsigned(), a.saturating_neg(), (a / 2).abs());
            (a.signum(), a.is_positive(), a.is_negative(), a.checked_isqrt());
            (a.overflowing_add_unsigned(b as $u), a.checked_add_unsigned(b as $u));
            (a.wrapping_add_unsigned(b as $u), a.saturating_add_unsigned(b as $u));
            (a.overflowing_sub_unsigned(b as $u), a.checked_sub_unsigned(b as $u));
            (a.wrapping_sub_unsigned(b as $u), a.saturating_sub_unsigned(b as $u));
            newer!(a.strict_abs());
            newer!(a.strict_add_unsigned(b as $u));
            newer!(a.strict_sub_unsigned(b as $u));
        }
        integer! {
            $unsigned_name, $u, a b n:
            (a.overflowing_add_signed(b as $s), a.checked_add_signed(b as $s));
            (a.wrapping_add_signed(b as $s), a.saturating_add_signed(b as $s));
            newer!((a.overflowing_sub_signed(b as $s), a.checked_sub_signed(b as $s)));
            newer!((a.wrapping_sub_signed(b as $s), a.saturating_sub_signed(b as $s)));
            (a.cast_signed(), newer!(a.checked_signed_diff(b)), a.is_multiple_of(b), a.checked_next_multiple_of(b));
            (a.is_power_of_two(), a.checked_next_power_of_two(), (a / 2).next_power_of_two());
            newer!((a.carrying_add(b, n & 1 == 1), a.borrowing_sub(b, n & 1 == 1)));
            newer!((a.carrying_mul(b, n as $u), a.carrying_mul_add(b, a, b)));
            a.div_ceil(b);
            (a / 2).next_multiple_of(b);
            newer!(a.strict_add_signed(b as $s));
            newer!(a.strict_sub_signed(b as $s));
        }
    )*};
}

// One source serves all widths. These are its corners: below a word, one word, two words and four.
integers! {
    of_i8 i8 of_u8 u8;
    of_i32 i32 of_u32 u32;
    of_i64 i64 of_u64 u64;
    of_i128 i128 of_u128 u128;
}

cases! {
    other_widths(a: i16, b: i16, n: u32) in crate::inputs::numbers(|bits| bits as i16), {
        let (c, d) = (a as u16, b as u16);
        let (e, f) = (((a as isize) << 48) ^ b as isize, b as usize);
    } =>
    ((i16::MIN, i16::MAX, i16::BITS), (u16::MIN, u16::MAX, u16::BITS));
    ((isize::MIN, isize::MAX, isize::BITS), (usize::MIN, usize::MAX, usize::BITS));
    (a.checked_mul(b), c.checked_mul(d), e.checked_mul(b as isize), f.checked_mul(e as usize));
    (a.to_be_bytes(), c.to_le_bytes(), e.to_be_bytes(), f.to_le_bytes());
    (a.abs_diff(b), c.cast_signed(), e.unsigned_abs(), f.checked_add_signed(e));
    (core::i16::MIN, core::u32::MAX, std::usize::MAX, (n % 5).pow(n % 13));
    (i64::from(a), usize::from(c), f32::from(a), f64::from(n));
    (u8::from(a < b), f32::from(a < b), char::from(a as u8), u64::from('é'));
    { let wide: u128 = c.into(); let narrow: Result<i8, _> = a.try_into(); (wide, narrow.ok()) };
    u8::try_from(a).unwrap();
    u64::try_from(c).unwrap();
}

cases! {
    wrappers(a: i32, b: i32, n: u32) in crate::inputs::numbers(|bits| bits as i32), {
        use core::num::{NonZero, NonZeroU32, Saturating, Wrapping};
        let (x, y, s, t) = (Wrapping(a), Wrapping(b), Saturating(a), Saturating(b));
    } =>
    ((x + y).0, (x - y).0, (x * y).0, (-x).0);
    ((x & y).0, (x | y).0, (x ^ y).0, (!x).0);
    ((x << n as usize).0, (x >> n as usize).0, x.reverse_bits().0, x < y);
    (x / y).0;
    (x % y).0;
    { let mut z = x; z += y; z *= b; z ^= x; z >>= 3; z.0 };
    ([x, y].into_iter().sum::<Wrapping<i32>>().0, [x, y].into_iter().product::<Wrapping<i32>>().0);
    ((s + t).0, (s - t).0, (s * t).0, (-s).0);
    (s / t).0;
    (s % t).0;
    NonZero::new(a).map(|a| (a.get(), a.leading_zeros(), a.trailing_zeros()));
    NonZeroU32::new(n).map(|n| (a as u32 / n, a as u32 % n, n.ilog2(), n.is_power_of_two()));
    { let mut z = &x * &y - &x; z ^= &y; (z.0, [x, y].iter().sum::<Wrapping<i32>>().0, newer!([Saturating(n); 2].iter().product::<Saturating<u32>>().0)) };
    (s.abs().0, s.pow(n).0, s.rotate_left(n).0, Saturating::<i8>::MIN.0);
    NonZero::try_from(a).ok().map(|a| (i32::from(a.wrapping_abs()), a.unsigned_abs().get(), a.checked_neg().map(NonZero::get)));
    NonZeroU32::new(n).map(|n| { let mut q = a as u32; q /= n; (q, n.saturating_add(q).get(), n.checked_mul(n).map(u32::from)) });
    (NonZeroU32::MIN.get(), NonZeroU32::MAX.get(), NonZero::<i8>::MIN.get(), NonZeroU32::BITS);
}
