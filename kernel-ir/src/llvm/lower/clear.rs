//! Zeroes a block's shared memory as the block starts, so that no kernel sees what an earlier block left there.
//!
//! The threads take 16 bytes each in turn, and then wait for each other. For a tile of 4,224 bytes:
//!
//! ```text
//! for first in (0..264).step_by(threads) {
//!     if first + rank < 264 { chunks[first + rank] = 0 }
//! }
//! barrier()
//! ```

use super::Writer;
use super::memory::MAX_ACCESS;
use crate::Valid;
use crate::intrinsic::Intrinsic;
use crate::ir::{Op, Unroll, has};

impl Writer<'_> {
    /// Belongs before the entry's first operation, where no thread has left yet.
    pub(super) fn clear_shared(&mut self, valid: &Valid) {
        let is_dynamic = |op: &Op| *op == Op::Intrinsic(Intrinsic::DynamicShared);
        let has_dynamic = valid.gpu_functions().any(|function| has(function, is_dynamic));
        let slots = &self.function.slots;
        if !has_dynamic && !slots.iter().any(|slot| slot.cleared) {
            return;
        }
        let unroll = if self.module.options.block.is_some() { Unroll::Auto } else { Unroll::By(1) };
        for (index, slot) in slots.iter().enumerate().filter(|(_, slot)| slot.cleared) {
            let start = format!("%slot{index}");
            let width = self.slot_aligns[index].min(MAX_ACCESS);
            if slot.size >= width.into() {
                self.clear_chunks(&start, &slot.size.to_string(), width, unroll);
            }
            if slot.size % u64::from(width) != 0 {
                self.clear_rest(&start, &slot.size.to_string(), width);
            }
        }
        if has_dynamic {
            let bytes = self.dynamic_shared_bytes(self.module.loc);
            self.clear_chunks("%dynamic", &bytes, MAX_ACCESS, Unroll::By(4));
            self.clear_rest("%dynamic", &bytes, MAX_ACCESS);
        }
        self.barrier(self.module.loc);
    }

    /// The whole chunks of `width` bytes among the first `bytes`.
    fn clear_chunks(&mut self, start: &str, bytes: &str, width: u32, unroll: Unroll) {
        let count = temp!(self, "udiv i32 {bytes}, {width}");
        self.clear_together(start, &count, width, unroll);
    }

    /// The bytes that follow those chunks.
    fn clear_rest(&mut self, start: &str, bytes: &str, width: u32) {
        let count = temp!(self, "urem i32 {bytes}, {width}");
        let offset = temp!(self, "sub i32 {bytes}, {count}");
        let rest = temp!(self, "getelementptr i8, ptr {start}, i32 {offset}");
        self.clear_together(&rest, &count, 1, Unroll::By(1));
    }

    fn clear_together(&mut self, start: &str, count: &str, width: u32, unroll: Unroll) {
        let unit = if width > 4 { format!("<{} x i32>", width / 4) } else { format!("i{}", 8 * width) };
        let (rank, threads) = self.place_in_block();
        let id = self.fresh();
        let before = self.block.clone();
        put!(self, "br label %clear{id}");
        self.start(format!("clear{id}"));
        let first = temp!(self, "phi i32 [0, %{before}], [%cleared{id}, %clearing{id}]");
        let index = temp!(self, "add nuw nsw i32 {first}, {rank}");
        let is_inside = temp!(self, "icmp ult i32 {index}, {count}");
        put!(self, "br i1 {is_inside}, label %zero{id}, label %clearing{id}");
        self.start(format!("zero{id}"));
        let place = temp!(self, "getelementptr {unit}, ptr {start}, i32 {index}");
        put!(self, "store {unit} zeroinitializer, ptr {place}, align {width}");
        put!(self, "br label %clearing{id}");
        self.start(format!("clearing{id}"));
        put!(self, "%cleared{id} = add nuw nsw i32 {first}, {threads}");
        let more = temp!(self, "icmp ult i32 %cleared{id}, {count}");
        let hint = self.unroll_hint(unroll);
        put!(self, "br i1 {more}, label %clear{id}, label %done{id}{hint}");
        self.start(format!("done{id}"));
    }
}
