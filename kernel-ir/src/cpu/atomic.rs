//! Atomic operations, one lane after another.

use super::code::{Mask, Step};
use super::memory::{Memory, Refusal, Request};
use super::registers::Registers;
use crate::intrinsic::Intrinsic;
use crate::intrinsic::meaning::{self, BitsFn, OnBits};
use crate::ir::Type;
use std::sync::atomic::{AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    /// From the old value and the arguments to the new value. A load has none.
    update: Option<BitsFn>,
    pub size: u8,
    /// Whether the kernel uses the result.
    pub polls: bool,
    /// Whether the old value matters, to the kernel or to the new one.
    pub reads: bool,
    /// Whether it is a store, as opposed to an update.
    pub overwrites: bool,
    compares: bool,
}

/// What tells a thread that waits from one that works.
#[derive(Default)]
pub(super) struct Outcome {
    pub changed: bool,
    /// A digest of the addresses and what they held.
    pub seen: u64,
}

/// One value or a pair: a missing half is zero, and stays so.
fn add_bf16(old: u128, addend: u128, _: u128) -> u128 {
    let mul_add =
        meaning::operation::<OnBits>(Intrinsic::Bf16MulAdd, Type::U32, Type::U32).expect("it takes a pair");
    mul_add(addend, 0x3f80_3f80, old)
}

impl Atomic {
    pub fn new(intrinsic: Intrinsic, ty: Type, polls: bool) -> Option<Atomic> {
        let combine = |intrinsic| meaning::operation::<OnBits>(intrinsic, ty, ty);
        let (update, reads): (Option<BitsFn>, _) = match intrinsic {
            Intrinsic::AtomicAdd => (Some(combine(Intrinsic::Add)?), true),
            Intrinsic::AtomicF16Add => (Some(combine(Intrinsic::F16Add)?), true),
            Intrinsic::AtomicBf16Add => (Some(add_bf16), true),
            Intrinsic::AtomicMin => (Some(combine(Intrinsic::Min)?), true),
            Intrinsic::AtomicMax => (Some(combine(Intrinsic::Max)?), true),
            Intrinsic::AtomicAnd => (Some(combine(Intrinsic::And)?), true),
            Intrinsic::AtomicOr => (Some(combine(Intrinsic::Or)?), true),
            Intrinsic::AtomicXor => (Some(combine(Intrinsic::Xor)?), true),
            Intrinsic::AtomicExchange | Intrinsic::AtomicStore => (Some(|_, new, _| new), polls),
            Intrinsic::AtomicCompareExchange => {
                (Some(|old, expected, new| if old == expected { new } else { old }), true)
            }
            Intrinsic::AtomicLoad => (None, true),
            _ => return None,
        };
        let (overwrites, compares) =
            (intrinsic == Intrinsic::AtomicStore, intrinsic == Intrinsic::AtomicCompareExchange);
        Some(Atomic { update, size: ty.size() as u8, polls, reads, overwrites, compares })
    }

    pub fn writes(self) -> bool {
        self.update.is_some()
    }

    /// Gives the lanes whose comparison failed, which have only read.
    pub fn run(
        self,
        memory: &Memory,
        request: &Request,
        registers: &mut Registers,
        step: &Step,
        outcome: &mut Outcome,
    ) -> Result<Mask, Refusal> {
        assert!(
            request.size == self.size.into()
                && request.align == self.size.into()
                && request.writes == self.writes()
        );
        let mut failed = 0;
        macro_rules! run {
            ($word:ident, $atomic:ident) => {{
                memory.each(request, |lane, host, _| {
                    let first = registers.lanes::<$word>(step.args[1])[lane];
                    let second = registers.lanes::<$word>(step.args[2])[lane];
                    // SAFETY: `each` has checked the access, and a core that may write there uses atomics.
                    let word = unsafe { &*(host as *const $atomic) };
                    let mut old = word.load(SeqCst);
                    while let Some(update) = self.update {
                        let new = update(old as u128, first as u128, second as u128) as $word;
                        if new == old {
                            break;
                        }
                        match word.compare_exchange(old, new, SeqCst, SeqCst) {
                            Ok(_) => {
                                outcome.changed = true;
                                break;
                            }
                            Err(current) => old = current,
                        }
                    }
                    failed |= Mask::from(self.compares && old != first) << lane;
                    if self.polls {
                        registers.lanes_mut(step.to)[lane] = old;
                    }
                    outcome.seen = outcome
                        .seen
                        .wrapping_mul(31)
                        .wrapping_add(host as u64 ^ (old as u64).rotate_left(32));
                })?;
            }};
        }
        match self.size {
            2 => run!(u16, AtomicU16),
            4 => run!(u32, AtomicU32),
            _ => run!(u64, AtomicU64),
        }
        Ok(failed)
    }
}
