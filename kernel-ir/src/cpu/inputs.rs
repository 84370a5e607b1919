//! What all blocks of a launch share: its shape, its arguments, and the registers that a warp starts with.

use super::check::LaunchChecker;
use super::code::{LANES, Mask, Operand, Source};
use super::error::{Site, place};
use super::memory::{Owner, Region, Space};
use super::registers::Registers;
use super::storage::Storage;
use super::{Arg, Error, Launch, MAX_BLOCK_THREADS, Program};
use crate::interface::{ABSENT, Param};
use crate::intrinsic::Intrinsic;
use crate::ir::{Loc, Type};

pub(super) struct Inputs<'a> {
    pub program: &'a Program,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub blocks: u64,
    /// In one block.
    pub threads: u32,
    pub dynamic_shared_bytes: u32,
    /// The regions of the grid's counter and of the parameters.
    pub regions: Vec<Region>,
    /// With the pinned registers that are the same for all threads.
    pub registers: Registers,
    pub checker: Option<LaunchChecker>,
    /// The other pinned registers.
    per_warp: Vec<(Intrinsic, Operand)>,
    /// For each warp of a block and each axis, the lanes' thread indices.
    thread_indices: Vec<[[u32; LANES]; 3]>,
    by_value: Vec<Storage>,
}

// SAFETY: only the regions' pointers stand in the way. `Memory` reads through them, or uses atomics.
unsafe impl Sync for Inputs<'_> {}

pub(super) fn is_geometry(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, ThreadIdxX | ThreadIdxY | ThreadIdxZ | BlockIdxX | BlockIdxY | BlockIdxZ)
        || matches!(intrinsic, BlockDimX | BlockDimY | BlockDimZ | GridDimX | GridDimY | GridDimZ)
        || matches!(intrinsic, StrideStart | StrideStep | Lane | DynamicShared | DynamicSharedBytes)
        || matches!(intrinsic, GridCounter | GridShare)
}

/// The index that has this rank, with `x` changing fastest.
pub(super) fn unrank(rank: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (width, height) = (u64::from(width), u64::from(height));
    [(rank % width) as u32, (rank / width % height) as u32, (rank / width / height) as u32]
}

impl<'a> Inputs<'a> {
    /// # Safety
    ///
    /// As for [`Program::run`], while the result lives.
    pub unsafe fn new(program: &'a Program, launch: &Launch) -> Result<Self, Error> {
        let Launch { grid, block, dynamic_shared_bytes, args, checked } = *launch;
        let [blocks, threads] =
            [grid, block].map(|sizes| sizes.into_iter().map(u128::from).product::<u128>());
        if threads > MAX_BLOCK_THREADS.into() {
            return Err(Error::Launch(format!(
                "a block has {threads} threads, and the limit is {MAX_BLOCK_THREADS}"
            )));
        }
        let (total, limit) = (blocks * threads, if checked { u32::MAX.into() } else { (1 << 62) - 1 });
        if total > limit {
            return Err(Error::Launch(format!(
                "the grid has {total} threads, and this device's limit is {limit}"
            )));
        }
        let mut inputs = Inputs {
            program,
            grid,
            block,
            blocks: blocks as u64,
            threads: threads as u32,
            dynamic_shared_bytes,
            regions: Vec::new(),
            registers: Registers::new(program.code.register_bytes),
            checker: None,
            per_warp: Vec::new(),
            thread_indices: vec![[[0; LANES]; 3]; (threads as usize).div_ceil(LANES)],
            by_value: Vec::new(),
        };
        let counter = Storage::copy_of(&[0; 4]);
        let region = Region::empty(Owner::GridCounter, &program.module);
        inputs.regions.push(Region { space: Space::Global, host: counter.as_ptr(), len: 4, ..region });
        inputs.by_value.push(counter);
        // SAFETY: the caller's promise.
        let values = unsafe { inputs.bind(args) };
        inputs.pin(&values.ok_or_else(|| Error::Launch("the arguments do not fit the parameters".into()))?);
        for thread in 0..threads as usize {
            let ([x, y, z], lane) = (&mut inputs.thread_indices[thread / LANES], thread % LANES);
            [x[lane], y[lane], z[lane]] = unrank(thread as u64, block);
        }
        inputs.checker = checked.then(|| LaunchChecker::new(&inputs.regions));
        Ok(inputs)
    }

    /// Makes the arguments' regions, and gives the values of the entry's parameters.
    ///
    /// # Safety
    ///
    /// As for `new`.
    unsafe fn bind(&mut self, args: &[Arg]) -> Option<Vec<u128>> {
        let (module, mut values) = (&self.program.module, Vec::new());
        for (index, (&param, &arg)) in module.params.iter().zip(args).enumerate() {
            let owner = Owner::Param(index);
            let mut region = Region::empty(owner, module);
            match (param, arg) {
                (Param::Scalar(ty), Arg::Value(value)) => {
                    let mut bytes = [0; 16];
                    // SAFETY: the caller vouches for a value of this type.
                    unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(value, ty.size() as usize) };
                    let bits = u128::from_le_bytes(bytes);
                    values.push(if ty == Type::Bool { bits.min(1) } else { bits });
                }
                (Param::Bytes { size, .. }, Arg::Value(value)) => {
                    // SAFETY: the caller vouches for a value of this size.
                    let storage = unsafe { Storage::read(value, size as usize) };
                    (region.host, region.len) = (storage.as_ptr(), size);
                    self.by_value.push(storage);
                    values.push(region.start.into());
                }
                (
                    Param::Slice { element_size, mutable, .. },
                    Arg::Slice { data, len } | Arg::Watched { data, len, .. },
                ) => {
                    if let Arg::Watched { written, .. } = arg {
                        region.written = written;
                    }
                    (region.host, region.len) = (data, len.checked_mul(element_size)?);
                    // A GPU's buffers are aligned to 256 bytes, and a view keeps its offset from that.
                    region.start += data.addr() as u64 % 256;
                    region.space = if mutable { Space::Global } else { Space::ReadOnly };
                    values.extend([u128::from(region.start), len.into()]);
                }
                (Param::Slice { optional: true, .. }, Arg::Absent) => values.extend([0, u128::from(ABSENT)]),
                _ => return None,
            }
            self.regions.push(region);
        }
        (args.len() == module.params.len()).then_some(values)
    }

    fn pin(&mut self, params: &[u128]) {
        for &(source, operand) in &self.program.code.pinned {
            let bits = match source {
                Source::Constant(bits) => bits,
                Source::Param(index) => params[index],
                Source::Geometry(intrinsic) => match self.per_launch(intrinsic) {
                    Some(value) => value.into(),
                    None => {
                        self.per_warp.push((intrinsic, operand));
                        continue;
                    }
                },
            };
            self.registers.fill(operand, bits);
        }
    }

    fn per_launch(&self, intrinsic: Intrinsic) -> Option<u64> {
        Some(match intrinsic {
            Intrinsic::BlockDimX => self.block[0].into(),
            Intrinsic::BlockDimY => self.block[1].into(),
            Intrinsic::BlockDimZ => self.block[2].into(),
            Intrinsic::GridDimX => self.grid[0].into(),
            Intrinsic::GridDimY => self.grid[1].into(),
            Intrinsic::GridDimZ => self.grid[2].into(),
            Intrinsic::StrideStep => self.blocks * u64::from(self.threads),
            Intrinsic::DynamicShared => Owner::DynamicShared.address(&self.program.module),
            Intrinsic::GridCounter => Owner::GridCounter.address(&self.program.module),
            Intrinsic::DynamicSharedBytes => self.dynamic_shared_bytes.into(),
            _ => return None,
        })
    }

    /// Fills in a warp's indices, and gives the lanes that it has.
    pub fn start_warp(&self, registers: &mut Registers, rank: u64, block: [u32; 3], warp: usize) -> Mask {
        let first_thread = (warp * LANES) as u32;
        for &(intrinsic, operand) in &self.per_warp {
            let [x, y, z] = &self.thread_indices[warp];
            match intrinsic {
                Intrinsic::ThreadIdxX => *registers.lanes_mut(operand.reg) = *x,
                Intrinsic::ThreadIdxY => *registers.lanes_mut(operand.reg) = *y,
                Intrinsic::ThreadIdxZ => *registers.lanes_mut(operand.reg) = *z,
                Intrinsic::BlockIdxX => registers.fill(operand, block[0].into()),
                Intrinsic::BlockIdxY => registers.fill(operand, block[1].into()),
                Intrinsic::BlockIdxZ => registers.fill(operand, block[2].into()),
                Intrinsic::Lane => {
                    *registers.lanes_mut(operand.reg) = std::array::from_fn(|lane| lane as u32)
                }
                Intrinsic::GridShare => {
                    let share = if rank == 0 { 0x8000_0001u32.wrapping_sub(self.blocks as u32) } else { 1 };
                    let first = |lane| if (warp, lane) == (0, 0) { share } else { 0 };
                    *registers.lanes_mut(operand.reg) = std::array::from_fn(first);
                }
                Intrinsic::StrideStart => {
                    let first = rank * self.threads as u64 + first_thread as u64;
                    let lanes = registers.lanes_mut(operand.reg);
                    let mut lane = 0;
                    while lane < LANES {
                        lanes[lane] = first + lane as u64;
                        lane += 1;
                    }
                }
                _ => unreachable!("`per_launch` has the rest of the geometry"),
            }
        }
        Mask::MAX >> (LANES as u32).saturating_sub(self.threads - first_thread)
    }

    pub fn site(&self, block: u64, thread: u32, loc: Loc) -> Site {
        Site { loc, block: unrank(block, self.grid), thread: unrank(thread.into(), self.block) }
    }

    /// A region as a report names it.
    pub fn name(&self, owner: Owner, space: Space) -> String {
        let Program { module, code, .. } = self.program;
        match owner {
            Owner::Null => "any allocation".into(),
            Owner::DynamicShared => "`shared_slice()`".into(),
            Owner::GridCounter => "the counter of `grid::sync()`".into(),
            Owner::Param(index) => match module.param_names.get(index) {
                Some(name) => format!("`{name}`"),
                None => format!("argument {}", index + 1),
            },
            Owner::Table(_) => "a constant".into(),
            Owner::Slot(index) => {
                let what = if space == Space::Shared { "shared memory" } else { "local" };
                format!("the {what} at {}", place(module, code.slot_locs[index]))
            }
        }
    }
}
