//! The memory of an evaluation. A pointer is an allocation's number above a byte offset.

use super::ErrorKind;
use crate::ir::{Slot, Table, TableId, Type};

const OFFSET_BITS: u32 = 38;

/// Allocation 0 is empty, for the null pointer. The tables follow, then the slots in order of their calls.
#[derive(Debug)]
pub(super) struct Memory {
    bytes: Vec<u8>,
    /// Where in `bytes` each allocation starts, then where the last ends.
    bounds: Vec<usize>,
    /// The bytes before this are tables.
    first_writable: usize,
    tables: usize,
    /// Allocations from this one on are known only to the values of running calls.
    first_private: usize,
}

#[inline(always)]
pub(super) fn address(allocation: usize) -> u128 {
    (allocation as u128) << OFFSET_BITS
}

pub(super) fn table_address(table: TableId) -> u128 {
    address(1 + table.index())
}

impl Memory {
    pub fn new(tables: &[Table]) -> Self {
        let (mut bytes, mut bounds) = (Vec::new(), vec![0, 0]);
        for table in tables {
            bytes.extend_from_slice(&table.bytes);
            bounds.push(bytes.len());
        }
        Memory { first_writable: bytes.len(), tables: tables.len(), first_private: 0, bytes, bounds }
    }

    /// Adds zeroed allocations, as long as all memory stays within `limit`, and gives the first's number.
    pub fn allocate(&mut self, slots: &[Slot], limit: usize) -> Result<usize, ErrorKind> {
        let (first, start) = (self.bounds.len() - 1, self.bytes.len());
        let mut end = start;
        for slot in slots {
            end = end.saturating_add(slot.size as usize);
            self.bounds.push(end);
        }
        if end.saturating_add(self.bounds.len() * size_of::<usize>()) > limit {
            return Err(ErrorKind::TooMuchMemory);
        }
        // Unoptimised, `resize` would write byte by byte.
        static ZEROS: [u8; 4096] = [0; 4096];
        while self.bytes.len() < end {
            self.bytes.extend_from_slice(&ZEROS[..ZEROS.len().min(end - self.bytes.len())]);
        }
        Ok(first)
    }

    /// If the value is a pointer, makes its allocation outlive its call.
    #[inline(always)]
    pub fn keep(&mut self, ty: Type, bits: u128) {
        if matches!(ty, Type::Ptr) {
            let after = (bits >> OFFSET_BITS) as usize + 1;
            self.first_private = self.first_private.max(after.min(self.bounds.len() - 1));
        }
    }

    /// Frees the allocations from `first` on, except where a pointer to one may remain.
    pub fn release(&mut self, first: usize) {
        let first = first.max(self.first_private);
        self.bytes.truncate(self.bounds[first]);
        self.bounds.truncate(first + 1);
    }

    pub fn table_at(&self, pointer: u128) -> Option<(TableId, u64)> {
        let table =
            ((pointer >> OFFSET_BITS) as usize).checked_sub(1).filter(|&table| table < self.tables)?;
        Some((TableId(table as u32), (pointer & ((1 << OFFSET_BITS) - 1)) as u64))
    }

    pub fn load(&self, pointer: u128, ty: Type) -> Option<u128> {
        let (bytes, size): (&[u8], _) = (&self.bytes, ty.size() as usize);
        let start = self.locate(pointer, size as u64)?;
        let (mut bits, mut at) = (0, start + size);
        while at > start {
            at -= 1;
            bits = bits << 8 | bytes[at] as u128;
        }
        Some(if matches!(ty, Type::Bool) { (bits != 0) as u128 } else { bits })
    }

    pub fn store(&mut self, pointer: u128, ty: Type, mut bits: u128) -> Result<(), ErrorKind> {
        self.keep(ty, bits);
        let mut at = self.locate_writable(pointer, ty.size() as u64)?;
        let (bytes, end): (&mut [u8], _) = (&mut self.bytes, at + ty.size() as usize);
        while at < end {
            bytes[at] = bits as u8;
            bits >>= 8;
            at += 1;
        }
        Ok(())
    }

    pub fn copy(&mut self, to: u128, from: u128, size: u64) -> Result<(), ErrorKind> {
        if size > 0 {
            let from = self.locate(from, size).ok_or(ErrorKind::OutOfBounds)?;
            let to = self.locate_writable(to, size)?;
            self.bytes.copy_within(from..from + size as usize, to);
        }
        Ok(())
    }

    #[inline(always)]
    fn locate(&self, pointer: u128, size: u64) -> Option<usize> {
        let (allocation, offset) = (pointer >> OFFSET_BITS, pointer & ((1 << OFFSET_BITS) - 1));
        let bounds: &[usize] = &self.bounds;
        if allocation + 1 >= bounds.len() as u128 {
            return None;
        }
        let start = bounds[allocation as usize] as u128 + offset;
        if start + size as u128 <= bounds[allocation as usize + 1] as u128 {
            Some(start as usize)
        } else {
            None
        }
    }

    #[inline(always)]
    fn locate_writable(&self, pointer: u128, size: u64) -> Result<usize, ErrorKind> {
        match self.locate(pointer, size) {
            Some(start) if start >= self.first_writable => Ok(start),
            Some(_) => Err(ErrorKind::Undefined("writes to a constant")),
            None => Err(ErrorKind::OutOfBounds),
        }
    }
}
