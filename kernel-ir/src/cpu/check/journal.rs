//! Lists the scattered accesses to a page for as long as no two threads meet in a cell.
//!
//! Stamps in planes lie far apart, so each lane would miss the cache. A bit for each cell and the end of a list
//! stay in it.

use super::order::Stamp;
use super::page::{Access, PAGE_BYTES};
use crate::cpu::vectors::prefetch;

/// How far back to look for a thread's own access to a cell, as when it reads and then writes.
const RECENT: usize = 8;

pub(super) struct Entry {
    pub cell: u16,
    pub access: Access,
    pub stamp: Stamp,
}

/// All entries for a cell are of one thread, so none races with another.
#[derive(Default)]
pub(super) struct Journal {
    /// The size of every access, and so of a cell. It is 0 while there is none.
    pub size: u64,
    /// A bit for each cell that has an entry.
    touched: Box<[u64]>,
    pub entries: Vec<Entry>,
}

impl Journal {
    /// Gives whether it could take the access.
    #[inline(always)]
    pub fn add(&mut self, offset: u64, size: u64, access: Access, stamp: Stamp) -> bool {
        if !size.is_power_of_two() || offset & (size - 1) != 0 || (size != self.size && !self.open(size)) {
            return false;
        }
        let cell = (offset >> size.trailing_zeros()) as u16;
        let (word, bit) = (&mut self.touched[usize::from(cell / 64)], 1 << (cell % 64));
        if *word & bit != 0 {
            // The limit keeps a loop over one cell from filling the memory.
            let is_full = self.entries.len() as u64 >= 2 * (PAGE_BYTES >> size.trailing_zeros());
            let last = self.entries.iter_mut().rev().take(RECENT).find(|entry| entry.cell == cell);
            let Some(last) = last.filter(|last| last.stamp.thread == stamp.thread && !is_full) else {
                return false;
            };
            // Whatever races with the thread's earlier access also races with this one, unless that was the write.
            if access == Access::Write || last.access == Access::Read {
                (last.access, last.stamp) = (access, stamp);
                return true;
            }
        }
        *word |= bit;
        if self.entries.len() == self.entries.capacity() {
            self.entries.reserve_exact((3 * self.entries.len()).max(16));
        }
        self.entries.push(Entry { cell, access, stamp });
        // Unlocking the page waits for the store, so the next line had better be there.
        prefetch(self.entries.as_ptr_range().end.wrapping_add(4).cast(), 1);
        true
    }

    #[cold]
    fn open(&mut self, size: u64) -> bool {
        let fits = self.size == 0 && size <= PAGE_BYTES;
        if fits {
            (self.size, self.touched) = (size, vec![0; (PAGE_BYTES / size).div_ceil(64) as usize].into());
        }
        fits
    }
}
