//! Lays out a kernel's slots and tables, and lowers loads, stores and copies.

use super::unroll::MAX_ARRAY_BYTES;
use super::{Writer, llvm_type};
use crate::interface::DYNAMIC_SHARED_ALIGN;
use crate::ir::{SlotSpace, Type, Unroll};
use crate::tiles;

/// The most shared memory that PTX can declare.
pub(in crate::llvm) const MAX_DECLARED_SHARED: u64 = 48 << 10;

/// No access is wider, so LLVM gains nothing from knowing of more alignment.
pub(super) const MAX_ACCESS: u32 = 16;

/// From this size on, NVPTX turns `memcpy` into a loop over single bytes.
const SLOW_MEMCPY: u64 = 128;

impl Writer<'_> {
    /// Defines `%slot0` and so on, and `%dynamic`. Gives the module's globals.
    pub(super) fn allocate(&mut self, shared_bytes: u64) -> String {
        let mut globals = String::new();
        for (index, table) in self.module.tables.iter().enumerate() {
            let (size, align) = (table.bytes.len().max(1), table.align);
            globals += &format!("@table_{index} = internal addrspace(1) constant [{size} x i8] c\"");
            for &byte in table.bytes.iter().chain(table.bytes.is_empty().then_some(&0)) {
                let digit = |nibble: u8| b"0123456789ABCDEF"[nibble as usize] as char;
                globals.push('\\');
                globals.push(digit(byte >> 4));
                globals.push(digit(byte & 15));
            }
            globals += &format!("\", align {align}\n");
        }

        let slots = &self.function.slots;
        let shared = || slots.iter().filter(|slot| slot.space == SlotSpace::Shared);
        let align = shared().map(|slot| slot.align).max().unwrap_or(1);
        let declare = |name: &str, size: u64, align: u32| {
            format!("@{name} = internal addrspace(3) global [{} x i8] undef, align {align}\n", size.max(1))
        };
        // LLVM can tell separate variables apart, but ptxas may order them so that they need more padding.
        let padded: u64 = shared().map(|slot| slot.size + u64::from(slot.align)).sum();
        // With 16-byte alignment, adjacent accesses can merge. It must not take the block over a limit.
        let aligned: u64 =
            shared().map(|slot| slot.size.next_multiple_of(slot.align.max(MAX_ACCESS).into())).sum();
        let has_room = aligned <= shared_bytes.next_multiple_of(DYNAMIC_SHARED_ALIGN.into());
        let least_align = if has_room && align <= MAX_ACCESS { MAX_ACCESS } else { 1 };
        let arena = if shared_bytes > MAX_DECLARED_SHARED {
            self.reserved_shared = shared_bytes.next_multiple_of(DYNAMIC_SHARED_ALIGN.into());
            Some("dynamic_shared")
        } else if padded > MAX_DECLARED_SHARED {
            globals += &declare("static_shared", shared_bytes, align.max(MAX_ACCESS));
            Some("static_shared")
        } else {
            None
        };
        let least = if self.module.tiles.is_some() { tiles::ALIGN } else { DYNAMIC_SHARED_ALIGN };
        let dynamic_align = least.max(if self.reserved_shared > 0 { align } else { 1 });
        globals +=
            &format!("@dynamic_shared = external addrspace(3) global [0 x i8], align {dynamic_align}\n");
        self.shared_address("%dynamic", "dynamic_shared", self.reserved_shared);

        let mut end: u64 = 0;
        for (index, slot) in slots.iter().enumerate() {
            let name = format!("%slot{index}");
            let known_align = match (slot.space, arena) {
                (SlotSpace::Local, _) => {
                    put!(self, "{name} = alloca [{} x i8], align {}", slot.size, slot.align);
                    slot.align
                }
                (SlotSpace::Shared, Some(arena)) => {
                    let offset = end.next_multiple_of(slot.align.into());
                    end = offset + slot.size;
                    self.shared_address(&name, arena, offset);
                    1 << (offset | u64::from(MAX_ACCESS)).trailing_zeros()
                }
                (SlotSpace::Shared, None) => {
                    let variable = format!("shared_{index}");
                    globals += &declare(&variable, slot.size, slot.align.max(least_align));
                    self.shared_address(&name, &variable, 0);
                    slot.align.max(least_align)
                }
            };
            self.slot_aligns.push(known_align);
        }
        globals
    }

    fn shared_address(&mut self, name: &str, variable: &str, offset: u64) {
        let start = format!("addrspacecast (ptr addrspace(3) @{variable} to ptr)");
        put!(self, "{name} = getelementptr i8, ptr {start}, i64 {offset}");
    }

    pub(super) fn is_local(&mut self, pointer: &str) -> String {
        temp!(self, "call i1 @llvm.nvvm.isspacep.local(ptr {pointer})")
    }

    /// `tag` is from [`Writer::alias_tag`], or empty.
    pub(super) fn load(&mut self, pointer: &str, ty: Type, align: u32, tag: &str) -> String {
        let stored = llvm_type(if ty == Type::Bool { Type::U8 } else { ty });
        let loaded = temp!(self, "load {stored}, ptr {pointer}, align {}{tag}", align.min(MAX_ACCESS));
        let frozen = temp!(self, "freeze {stored} {loaded}");
        if ty == Type::Bool { temp!(self, "icmp ne i8 {frozen}, 0") } else { frozen }
    }

    pub(super) fn store(&mut self, pointer: &str, value: String, ty: Type, align: u32, tag: &str) {
        let stored = if ty == Type::Bool { Type::U8 } else { ty };
        let value = self.resize(value, ty, stored);
        put!(
            self,
            "store {} {value}, ptr {pointer}, align {}{tag}",
            llvm_type(stored),
            align.min(MAX_ACCESS)
        );
    }

    pub(super) fn copy(&mut self, to: &str, from: &str, size: u64, align: u32) {
        let align = align.min(MAX_ACCESS);
        if size < SLOW_MEMCPY {
            let ends = format!("ptr align {align} {to}, ptr align {align} {from}");
            return put!(self, "call void @llvm.memcpy.p0.p0.i64({ends}, i64 {size}, i1 false)");
        }
        let step = align.min(1 << size.trailing_zeros().min(4));
        let unit = if step == 16 { "<4 x i32>".to_owned() } else { format!("i{}", 8 * step) };
        let (id, before) = (self.fresh(), self.block.clone());
        put!(self, "br label %copy{id}");
        self.start(format!("copy{id}"));
        let offset = temp!(self, "phi i64 [0, %{before}], [%copied{id}, %copy{id}]");
        let source = temp!(self, "getelementptr i8, ptr {from}, i64 {offset}");
        let place = temp!(self, "getelementptr i8, ptr {to}, i64 {offset}");
        let bytes = temp!(self, "load {unit}, ptr {source}, align {step}");
        put!(self, "store {unit} {bytes}, ptr {place}, align {step}");
        put!(self, "%copied{id} = add i64 {offset}, {step}");
        let more = temp!(self, "icmp ult i64 %copied{id}, {size}");
        // A loop would keep a local array out of registers.
        let is_small = size <= MAX_ARRAY_BYTES && size / u64::from(step) <= MAX_ARRAY_BYTES / 4;
        let hint = self.unroll_hint(if is_small { Unroll::Fully } else { Unroll::Auto });
        put!(self, "br i1 {more}, label %copy{id}, label %done{id}{hint}");
        self.start(format!("done{id}"));
    }
}
