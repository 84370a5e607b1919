//! Lowers the intrinsics that say where a thread is.

use super::Writer;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::Type;

const AXES: [char; 3] = ['x', 'y', 'z'];
const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
const MAX_GRID: [u32; 3] = [(1 << 31) - 1, 65535, 65535];

type Reader<'a> = fn(&mut Writer<'a>, usize) -> String;

impl<'a> Writer<'a> {
    pub(super) fn position(&mut self, intrinsic: Intrinsic) -> Option<String> {
        let axis = AXES.iter().position(|&axis| intrinsic.info().name.ends_with(axis));
        Some(match intrinsic {
            ThreadIdxX | ThreadIdxY | ThreadIdxZ => self.thread_idx(axis?),
            BlockIdxX | BlockIdxY | BlockIdxZ => self.block_idx(axis?),
            BlockDimX | BlockDimY | BlockDimZ => self.block_dim(axis?),
            GridDimX | GridDimY | GridDimZ => self.grid_dim(axis?),
            Lane => self.register("laneid", 0, 32),
            StrideStart | StrideStep => {
                let threads = self.volume(Self::block_dim, Type::U32);
                let blocks = match intrinsic {
                    StrideStart => self.rank(Self::block_idx, Self::grid_dim, Type::U64),
                    _ => self.volume(Self::grid_dim, Type::U64),
                };
                let mut count = temp!(self, "mul nuw nsw i64 {blocks}, {threads}");
                if intrinsic == StrideStart {
                    let thread = self.rank(Self::thread_idx, Self::block_dim, Type::U32);
                    count = temp!(self, "add nuw nsw i64 {count}, {thread}");
                }
                count
            }
            DynamicShared => "%dynamic".to_owned(),
            GridCounter => {
                let offset = std::mem::offset_of!(crate::message::FaultRecord, grid_counter);
                let address = temp!(self, "add i64 %record, {offset}");
                let global = temp!(self, "inttoptr i64 {address} to ptr addrspace(1)");
                temp!(self, "addrspacecast ptr addrspace(1) {global} to ptr")
            }
            _ => return None,
        })
    }

    /// This thread's position in its block, and the number of threads there, as `u32`s.
    pub(super) fn place_in_block(&mut self) -> (String, String) {
        let rank = self.rank(Self::thread_idx, Self::block_dim, Type::U32);
        let threads = self.volume(Self::block_dim, Type::U32);
        (self.resize(rank, Type::U64, Type::U32), self.resize(threads, Type::U64, Type::U32))
    }

    fn thread_idx(&mut self, axis: usize) -> String {
        let end = self.module.options.block.unwrap_or(MAX_BLOCK)[axis];
        if axis == 0 && self.producers() > 0 {
            let raw = self.register("tid.x", 0, end + self.producers());
            return temp!(self, "urem i32 {raw}, {end}");
        }
        if end <= 1 { "0".to_owned() } else { self.register(&format!("tid.{}", AXES[axis]), 0, end) }
    }

    /// The threads that the block has beyond its declared ones. They get the indices of its first.
    pub(super) fn producers(&self) -> u32 {
        self.module.tiles.as_ref().filter(|tiles| tiles.has_producer).map_or(0, |_| crate::tiles::WARPGROUP)
    }

    pub(super) fn block_dim(&mut self, axis: usize) -> String {
        match self.module.options.block {
            Some(block) => block[axis].to_string(),
            None => self.register(&format!("ntid.{}", AXES[axis]), 1, MAX_BLOCK[axis] + 1),
        }
    }

    fn block_idx(&mut self, axis: usize) -> String {
        self.register(&format!("ctaid.{}", AXES[axis]), 0, MAX_GRID[axis])
    }

    fn grid_dim(&mut self, axis: usize) -> String {
        self.register(&format!("nctaid.{}", AXES[axis]), 1, MAX_GRID[axis] + 1)
    }

    fn register(&mut self, name: &str, start: u32, end: u32) -> String {
        temp!(self, "call noundef range(i32 {start}, {}) i32 @llvm.nvvm.read.ptx.sreg.{name}()", end as i32)
    }

    /// The product of three sizes as a `u64`. That of `y` and `z` fits 32 bits, and the whole fits `ty`.
    fn volume(&mut self, size: Reader<'a>, ty: Type) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| size(self, axis));
        let rows = temp!(self, "mul nuw i32 {y}, {z}");
        self.scale(rows, x, "0".to_owned(), ty)
    }

    /// A position among all three dimensions as a `u64`, with `x` running fastest.
    fn rank(&mut self, index: Reader<'a>, size: Reader<'a>, ty: Type) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| index(self, axis));
        let [width, height] = [0, 1].map(|axis| size(self, axis));
        let planes = temp!(self, "mul nuw i32 {z}, {height}");
        let row = temp!(self, "add nuw i32 {planes}, {y}");
        self.scale(row, width, x, ty)
    }

    /// `rows * width + column`, computed in `ty`.
    fn scale(&mut self, rows: String, width: String, column: String, ty: Type) -> String {
        let [rows, width, column] = [rows, width, column].map(|value| self.resize(value, Type::U32, ty));
        let whole = temp!(self, "mul nuw nsw i{} {rows}, {width}", ty.bits());
        let sum = temp!(self, "add nuw nsw i{} {whole}, {column}", ty.bits());
        self.resize(sum, ty, Type::U64)
    }
}
