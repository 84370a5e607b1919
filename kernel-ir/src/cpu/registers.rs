//! The values of one fiber.

use super::code::{LANES, Mask, Operand, Reg, for_lanes};
use super::lanes::with_size;
use crate::intrinsic::meaning::Number;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

#[derive(Clone)]
pub(super) struct Registers(Box<[Line]>);

impl Registers {
    pub fn new(bytes: usize) -> Self {
        Registers(vec![Line([0; 64]); bytes.div_ceil(size_of::<Line>())].into())
    }

    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        &raw mut *self.0 as *mut u8
    }

    #[inline(always)]
    fn offset<T>(&self, reg: Reg) -> usize {
        let offset = reg.0 as usize;
        assert!(offset + size_of::<T>() <= self.0.len() * size_of::<Line>());
        assert!(offset & (align_of::<T>() - 1) == 0);
        offset
    }

    #[inline(always)]
    fn array<T: Number, const N: usize>(&self, reg: Reg) -> &[T; N] {
        let offset = self.offset::<[T; N]>(reg);
        // SAFETY: it is in bounds and aligned, and any bits are a valid `Number`.
        unsafe { &*((&raw const *self.0 as *const u8).wrapping_add(offset) as *const [T; N]) }
    }

    #[inline(always)]
    fn array_mut<T: Number, const N: usize>(&mut self, reg: Reg) -> &mut [T; N] {
        let offset = self.offset::<[T; N]>(reg);
        // SAFETY: as in `array`.
        unsafe { &mut *(self.as_mut_ptr().wrapping_add(offset) as *mut [T; N]) }
    }

    #[inline(always)]
    pub fn lanes<T: Number>(&self, reg: Reg) -> &[T; LANES] {
        self.array(reg)
    }

    #[inline(always)]
    pub fn lanes_mut<T: Number>(&mut self, reg: Reg) -> &mut [T; LANES] {
        self.array_mut(reg)
    }

    /// Two registers that do not overlap, the first to write.
    #[inline(always)]
    pub fn pair<T: Number, U: Number>(&mut self, to: Reg, from: Reg) -> (&mut [T; LANES], &[U; LANES]) {
        let (to, from) = (self.offset::<[T; LANES]>(to), self.offset::<[U; LANES]>(from));
        assert!(to + size_of::<[T; LANES]>() <= from || from + size_of::<[U; LANES]>() <= to);
        let base = self.as_mut_ptr();
        // SAFETY: as in `array`, and they are apart.
        unsafe { (&mut *(base.wrapping_add(to) as *mut _), &*(base.wrapping_add(from) as *const _)) }
    }

    /// The lanes in which a `bool` holds, and perhaps some that are not running.
    #[inline(always)]
    pub fn holds(&self, reg: Reg, wide: bool) -> Mask {
        if !wide {
            return if self.array::<u8, 1>(reg)[0] == 0 { 0 } else { Mask::MAX };
        }
        let words = self.array::<u64, 4>(reg);
        let (mut mask, mut word) = (0, 0);
        while word < 4 {
            // The product gathers the low bit of each byte in its top byte.
            let bits =
                (words[word].to_le() & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            mask |= (bits as Mask) << (8 * word);
            word += 1;
        }
        mask
    }

    pub fn get(&self, Operand { reg, size, wide }: Operand, lane: usize) -> u128 {
        with_size!(
            T = size,
            if wide { self.lanes::<T>(reg)[lane] } else { self.array::<T, 1>(reg)[0] }.to_wide()
        )
    }

    pub fn fill(&mut self, Operand { reg, size, wide }: Operand, bits: u128) {
        with_size!(T = size, {
            if wide {
                *self.lanes_mut(reg) = [T::from_wide(bits); LANES];
            } else {
                *self.array_mut(reg) = [T::from_wide(bits)];
            }
        })
    }

    /// Copies the lanes of `mask`.
    #[inline]
    pub fn blend(&mut self, to: Reg, from: Reg, size: u32, mask: Mask) {
        with_size!(T = size, {
            let (to, from) = self.pair::<T, T>(to, from);
            if mask == Mask::MAX {
                *to = *from;
            } else {
                for_lanes!(lane in mask, { to[lane] = from[lane] });
            }
        })
    }
}
