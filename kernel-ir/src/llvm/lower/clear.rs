//! Zeroes a block's shared memory as the block starts, so that no kernel sees what an earlier block left there.
//!
//! One loop clears every allocation, and the threads then wait for each other. For 4,224 bytes and 20:
//!
//! ```text
//! for i in (rank..264).step_by(threads) {
//!     first[i] = 0u128
//!     if i < 1 { second[i] = 0u128 }
//!     if i < 1 { (second + 16)[i] = 0u32 }
//! }
//! barrier()
//! ```
//!
//! A block that is sure to [write it all](crate::analysis::coverage) first skips both.

use super::Writer;
use super::flow::{GLOBAL, SHARED, spaces};
use super::memory::MAX_ACCESS;
use crate::Valid;
use crate::analysis::coverage::Coverage;
use crate::intrinsic::Intrinsic;
use crate::ir::{Inst, Op, SlotId, Unroll, has, walk};
use crate::passes::{is_self_contained, is_speculable};

/// `count` units of `width` bytes. The address and the count are `i32`s, which keeps LLVM from counting in 64 bits.
pub(super) struct Stretch {
    start: String,
    count: String,
    width: u32,
    /// It holds if this block writes them all anyway.
    is_covered: String,
}

impl Writer<'_> {
    /// The shared memory that must start as zeros.
    pub(super) fn uncleared(&mut self, kernel: &Valid) -> Vec<Stretch> {
        let is_dynamic = |op: &Op| *op == Op::Intrinsic(Intrinsic::DynamicShared);
        // Tiles are written before they are read.
        let has_dynamic =
            self.module.tiles.is_none() && kernel.gpu_functions().any(|function| has(function, is_dynamic));
        let (slots, mut stretches) = (&self.function.slots, Vec::new());
        if !has_dynamic && !slots.iter().any(|slot| slot.cleared) {
            return stretches;
        }
        let (coverage, threads) = (Coverage::new(self.function), self.block_dim(0));
        for (index, slot) in (0..).zip(slots).filter(|(_, slot)| slot.cleared) {
            let enough = coverage.threads_for(SlotId(index)).unwrap_or(i32::MAX as u64);
            let is_covered = temp!(self, "icmp uge i32 {threads}, {enough}");
            let wide = self.slot_aligns[index as usize].min(MAX_ACCESS);
            let widths = [wide, 1 << (slot.size | u64::from(wide)).trailing_zeros()];
            stretches.extend(self.stretches(
                &format!("%slot{index}"),
                &slot.size.to_string(),
                widths,
                &is_covered,
            ));
        }
        if has_dynamic {
            let bytes = self.dynamic_shared_bytes(self.module.loc);
            let covered = temp!(self, "mul i32 {threads}, {}", coverage.dynamic_stride());
            let is_covered = temp!(self, "icmp uge i32 {covered}, {bytes}");
            stretches.extend(self.stretches("%dynamic", &bytes, [MAX_ACCESS, 1], &is_covered));
        }
        stretches
    }

    /// How many instructions at the start of the entry only compute and load, and wait for no load. Every thread gets
    /// past those, and the clearing goes on while their loads are in flight.
    pub(super) fn first_loads(&self, body: &[Inst]) -> usize {
        let spaces = spaces(self.function, &self.module.params);
        let (mut pending, mut count) = (Vec::new(), 0);
        for (at, outer) in body.iter().enumerate() {
            let (mut may_precede, mut loads) = (is_self_contained(outer), false);
            walk(std::slice::from_ref(outer), &mut |inst| {
                may_precede &= !inst.args.iter().any(|arg| pending.contains(arg));
                may_precede &= match inst.op {
                    Op::Load { .. } => spaces[inst.args[0].index()] & SHARED == 0,
                    Op::Block(..) | Op::If(_) | Op::Break(_) => true,
                    ref op => is_speculable(op),
                };
                loads |= matches!(inst.op, Op::Load { .. }) && spaces[inst.args[0].index()] == GLOBAL;
            });
            if !may_precede {
                break;
            }
            if loads {
                pending.extend(&outer.results);
                count = at + 1;
            }
        }
        count
    }

    pub(super) fn clear_shared(&mut self, stretches: &[Stretch]) {
        let flags = stretches.iter().map(|stretch| stretch.is_covered.clone());
        let Some(is_covered) = flags.reduce(|a, b| temp!(self, "and i1 {a}, {b}")) else { return };
        let is_needed = temp!(self, "xor i1 {is_covered}, true");
        let after = self.branch(&is_needed);
        self.clear_together(stretches);
        self.barrier(self.module.loc);
        put!(self, "br label %{after}");
        self.start(after);
    }

    /// As many `wide` units as fit, and the rest in `narrow` ones.
    fn stretches(
        &mut self,
        pointer: &str,
        bytes: &str,
        [wide, narrow]: [u32; 2],
        is_covered: &str,
    ) -> [Stretch; 2] {
        let shared = temp!(self, "addrspacecast ptr {pointer} to ptr addrspace(3)");
        let start = temp!(self, "ptrtoint ptr addrspace(3) {shared} to i32");
        let rest = temp!(self, "urem i32 {bytes}, {wide}");
        let offset = temp!(self, "sub i32 {bytes}, {rest}");
        let after = temp!(self, "add i32 {start}, {offset}");
        [(start, bytes, wide), (after, &rest, narrow)].map(|(start, bytes, width)| {
            let count = temp!(self, "udiv i32 {bytes}, {width}");
            Stretch { start, count, width, is_covered: is_covered.to_owned() }
        })
    }

    /// Every thread takes as many iterations, so that LLVM can count them if the block is fixed.
    fn clear_together(&mut self, stretches: &[Stretch]) {
        let (rank, threads) = self.place_in_block();
        let mut longest = "0".to_owned();
        for Stretch { count, .. } in stretches {
            longest = temp!(self, "call i32 @llvm.umax.i32(i32 {longest}, i32 {count})");
        }
        let id = self.fresh();
        let before = self.block.clone();
        put!(self, "br label %clear{id}");
        self.start(format!("clear{id}"));
        let first = temp!(self, "phi i32 [0, %{before}], [%cleared{id}, %clearing{id}]");
        let index = temp!(self, "add nuw nsw i32 {first}, {rank}");
        stretches.iter().for_each(|stretch| self.clear_unit(stretch, &index));
        put!(self, "br label %clearing{id}");
        self.start(format!("clearing{id}"));
        put!(self, "%cleared{id} = add nuw nsw i32 {first}, {threads}");
        let more = temp!(self, "icmp ult i32 %cleared{id}, {longest}");
        let hint =
            self.unroll_hint(if self.module.options.block.is_some() { Unroll::Auto } else { Unroll::By(1) });
        put!(self, "br i1 {more}, label %clear{id}, label %done{id}{hint}");
        self.start(format!("done{id}"));
    }

    fn clear_unit(&mut self, Stretch { start, count, width, .. }: &Stretch, index: &str) {
        let offset = temp!(self, "mul nuw nsw i32 {index}, {width}");
        let address = temp!(self, "add i32 {start}, {offset}");
        let is_inside = temp!(self, "icmp ult i32 {index}, {count}");
        let after = self.branch(&is_inside);
        let store = match width {
            16 => "v4.b32 [$0], {0, 0, 0, 0}".to_owned(),
            _ => format!("b{} [$0], 0", 8 * width),
        };
        put!(
            self,
            r#"call void asm sideeffect "st.shared.{store};", "r,~{{memory}}"(i32 {address}) nounwind"#
        );
        put!(self, "br label %{after}");
        self.start(after);
    }
}
