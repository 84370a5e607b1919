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

use super::Writer;
use super::memory::MAX_ACCESS;
use crate::Valid;
use crate::intrinsic::Intrinsic;
use crate::ir::{Op, Unroll, has};

/// `count` units of `width` bytes. The address and the count are `i32`s, which keeps LLVM from counting in 64 bits.
struct Stretch {
    start: String,
    count: String,
    width: u32,
}

impl Writer<'_> {
    /// Belongs before the entry's first operation, where no thread has left yet.
    pub(super) fn clear_shared(&mut self, valid: &Valid) {
        let mut stretches = Vec::new();
        for (index, slot) in self.function.slots.iter().enumerate().filter(|(_, slot)| slot.cleared) {
            let width = self.slot_aligns[index].min(MAX_ACCESS);
            let narrow = 1 << (slot.size | u64::from(width)).trailing_zeros();
            stretches.extend(self.stretches(&format!("%slot{index}"), &slot.size.to_string(), width, narrow));
        }
        let is_dynamic = |op: &Op| *op == Op::Intrinsic(Intrinsic::DynamicShared);
        let has_dynamic = valid.gpu_functions().any(|function| has(function, is_dynamic));
        if has_dynamic {
            let bytes = self.dynamic_shared_bytes(self.module.loc);
            stretches.extend(self.stretches("%dynamic", &bytes, MAX_ACCESS, 1));
        }
        if !stretches.is_empty() {
            let is_fixed = self.module.options.block.is_some() && !has_dynamic;
            self.clear_together(&stretches, if is_fixed { Unroll::Auto } else { Unroll::By(1) });
            self.barrier(self.module.loc);
        }
    }

    /// As many `wide` units as fit, and the rest in `narrow` ones.
    fn stretches(&mut self, pointer: &str, bytes: &str, wide: u32, narrow: u32) -> [Stretch; 2] {
        let shared = temp!(self, "addrspacecast ptr {pointer} to ptr addrspace(3)");
        let start = temp!(self, "ptrtoint ptr addrspace(3) {shared} to i32");
        let rest = temp!(self, "urem i32 {bytes}, {wide}");
        let offset = temp!(self, "sub i32 {bytes}, {rest}");
        let after = temp!(self, "add i32 {start}, {offset}");
        [
            Stretch { start, count: temp!(self, "udiv i32 {bytes}, {wide}"), width: wide },
            Stretch { start: after, count: temp!(self, "udiv i32 {rest}, {narrow}"), width: narrow },
        ]
    }

    /// Every thread takes as many iterations, so that LLVM can count them if the block is fixed.
    fn clear_together(&mut self, stretches: &[Stretch], unroll: Unroll) {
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
        let hint = self.unroll_hint(unroll);
        put!(self, "br i1 {more}, label %clear{id}, label %done{id}{hint}");
        self.start(format!("done{id}"));
    }

    fn clear_unit(&mut self, Stretch { start, count, width }: &Stretch, index: &str) {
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
