//! Remembers the last accesses to each word of a page of memory that threads share.

use super::handover::Flags;
use super::journal::{Entry, Journal};
use super::order::{Horizon, Stamp};
use crate::cpu::code::{LANES, Mask, for_lanes};

/// Pages are counted from the start of their region.
pub(super) const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cpu) enum Access {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

impl Access {
    const ALL: [Access; 4] = [Access::Write, Access::Read, Access::AtomicWrite, Access::AtomicRead];

    /// The first of its two planes. Two accesses by different threads are enough for any third to race with one.
    #[inline(always)]
    fn plane(self) -> usize {
        2 * self as usize
    }

    /// A bit for each plane whose accesses can race with this one.
    #[inline(always)]
    fn rivals(self) -> u32 {
        match self {
            Access::Write => 0b11_11_11_11,
            Access::Read => 0b00_11_00_11,
            Access::AtomicWrite => 0b00_00_11_11,
            Access::AtomicRead => 0b00_00_00_11,
        }
    }
}

/// What some lanes of a warp do in one page.
pub(super) struct Visit<'a> {
    pub addresses: &'a [u64; LANES],
    /// The address at which the page starts.
    pub base: u64,
    pub lanes: Mask,
    pub size: u64,
    /// A power of two that divides the size, and each lane's place in the page.
    pub unit: u32,
    pub access: Access,
    /// It is an atomic update whose thread sees the old value, and so comes after all the updates before it.
    pub follows_updates: bool,
    pub shared: bool,
    pub horizon: Horizon,
}

/// An earlier access that no barrier puts before a lane's.
#[derive(Clone, Copy)]
pub(super) struct Rival {
    pub access: Access,
    pub stamp: Stamp,
    pub lane: usize,
    pub address: u64,
}

#[derive(Default)]
pub(super) struct Page {
    /// A cell has `1 << shift` bytes: as many as the smallest access so far. It is 0 while no plane is used.
    shift: u32,
    /// So far, whole warps have accessed whole cells, their lanes in order. A stamp is lane 0's, and stands for all.
    rows: bool,
    /// A stamp for each cell. A plane is empty until it is needed.
    planes: [Box<[Stamp]>; 8],
    /// A bit for each plane that is not empty.
    used: u32,
    /// In shared memory, the time of the block's last access of each kind.
    latest: [u32; 4],
    pub flags: Flags,
    /// What no plane has yet. It is empty once one is used.
    journal: Journal,
}

impl Page {
    /// Hands shared memory on to another block.
    pub fn restart(&mut self) {
        (self.latest, self.flags) = ([0; 4], Flags::new());
    }

    /// Where the first stamps of such accesses lie, or null.
    #[inline(always)]
    pub fn stamps(&self, access: Access) -> *const Stamp {
        if self.used >> access.plane() & 1 == 0 {
            std::ptr::null()
        } else {
            self.planes[access.plane()].as_ptr()
        }
    }

    /// Takes a whole warp's access to one aligned row of bytes as a single one, if the page allows and all is well.
    pub fn visit_row(&mut self, visit: &Visit) -> bool {
        self.close_journal();
        let shift = (visit.size * LANES as u64).trailing_zeros();
        if self.used == 0 {
            (self.rows, self.shift) = (true, shift);
        }
        if !self.rows || self.shift != shift {
            return false;
        }
        let (cell, now) = (((visit.addresses[0] - visit.base) >> shift) as usize, visit.horizon.stamp(0));
        let unwritten =
            visit.shared && visit.access == Access::Read && !self.is_written(cell, &visit.horizon);
        if unwritten
            || self
                .rival(self.used & visit.access.rivals(), cell, now, &visit.horizon, |_, _| false)
                .is_some()
        {
            return false;
        }
        self.latest[visit.access as usize] = now.time;
        self.make_plane(visit.access.plane());
        self.record(cell, visit.access, now, &visit.horizon);
        true
    }

    /// Takes one lane's plain access to global memory, if it fits the page as that is and has no rival.
    #[inline(always)]
    pub fn visit_lane(&mut self, visit: &Visit, lane: usize, offset: u64) -> bool {
        let Visit { access, size, ref horizon, .. } = *visit;
        if self.used == 0 {
            return self.journal.add(offset, size, access, horizon.stamp(lane));
        }
        let fits = (offset | size) & ((1 << self.shift) - 1) == 0 && offset + size <= PAGE_BYTES;
        if !fits || self.rows || self.used >> access.plane() & 1 == 0 {
            return false;
        }
        let (cells, now) =
            ((offset >> self.shift) as usize..((offset + size) >> self.shift) as usize, horizon.stamp(lane));
        for cell in cells.clone() {
            if self.rival(self.used & access.rivals(), cell, now, horizon, |_, _| false).is_some() {
                return false;
            }
        }
        for cell in cells {
            self.record(cell, access, now, horizon);
        }
        true
    }

    /// Notes the access, up to the first rival that is not `ordered` before it. In shared memory, gives the lanes
    /// whose bytes the block had written some of.
    pub fn visit(&mut self, visit: &Visit, mut ordered: impl FnMut(Rival) -> bool) -> Result<Mask, Rival> {
        // With the kind and the width known, each loop is a fraction as long.
        let single = self.prepare(visit);
        match visit.access {
            Access::Read if single => self.visit_cells(visit, Access::Read, 1, &mut ordered),
            Access::Write if single => self.visit_cells(visit, Access::Write, 1, &mut ordered),
            access => self.visit_cells(visit, access, (visit.size >> self.shift) as usize, &mut ordered),
        }
    }

    /// Makes cells no larger than the access's unit. Gives whether it then takes just one.
    fn prepare(&mut self, visit: &Visit) -> bool {
        self.close_journal();
        let wanted = visit.unit.trailing_zeros();
        if self.used == 0 {
            (self.rows, self.shift) = (false, wanted);
        }
        if std::mem::take(&mut self.rows) {
            self.divide(LANES.ilog2(), 1);
        }
        if wanted < self.shift {
            self.divide(self.shift - wanted, 0);
        }
        self.make_plane(visit.access.plane());
        visit.size == 1 << self.shift
    }

    /// Moves what the journal has into planes.
    #[inline(always)]
    fn close_journal(&mut self) {
        if self.journal.size != 0 {
            let journal = std::mem::take(&mut self.journal);
            self.shift = journal.size.trailing_zeros();
            for Entry { cell, access, stamp } in journal.entries {
                self.make_plane(access.plane());
                self.planes[access.plane()][usize::from(cell)] = stamp;
            }
        }
    }

    /// Cuts each cell into `1 << bits`, whose threads are `step` apart.
    #[cold]
    fn divide(&mut self, bits: u32, step: u32) {
        let part = |stamp: Stamp, part: u32| match stamp.thread {
            0 => stamp,
            thread => Stamp { thread: thread + part * step, ..stamp },
        };
        for plane in &mut self.planes {
            let cells = 0..(plane.len() as u32) << bits;
            *plane = cells.map(|cell| part(plane[(cell >> bits) as usize], cell % (1 << bits))).collect();
        }
        self.shift -= bits;
    }

    #[inline(always)]
    fn visit_cells(
        &mut self,
        visit: &Visit,
        access: Access,
        cells: usize,
        ordered: &mut dyn FnMut(Rival) -> bool,
    ) -> Result<Mask, Rival> {
        let Visit { addresses, base, shared, horizon, .. } = *visit;
        let (shift, mut written) = (self.shift, 0);
        self.latest[access as usize] = horizon.stamp(0).time;
        let mut rivals = access.rivals();
        for kind in 0..4 {
            if shared && self.latest[kind] <= horizon.closed {
                rivals &= !(0b11 << (2 * kind));
            }
        }
        for_lanes!(lane in visit.lanes, {
            let (mut cell, now) = (((addresses[lane] - base) >> shift) as usize, horizon.stamp(lane));
            let end = cell + cells;
            while cell < end {
                if self.used & rivals != 0 {
                    let rival = |access, stamp| Rival { access, stamp, lane, address: base + ((cell as u64) << shift) };
                    let excuse = |access, stamp| ordered(rival(access, stamp));
                    if let Some((access, stamp)) = self.rival(self.used & rivals, cell, now, &horizon, excuse) {
                        return Err(rival(access, stamp));
                    }
                }
                if shared && !matches!(access, Access::Write) && self.is_written(cell, &horizon) {
                    written |= 1 << lane;
                }
                if matches!(access, Access::AtomicWrite) && visit.follows_updates {
                    for plane in &mut self.planes[access.plane()..][..2] {
                        plane.get_mut(cell).into_iter().for_each(|stamp| *stamp = Stamp::NONE);
                    }
                }
                self.record(cell, access, now, &horizon);
                cell += 1;
            }
        });
        Ok(written)
    }

    /// Whether a thread of the running block has written the cell.
    #[inline(always)]
    fn is_written(&self, cell: usize, horizon: &Horizon) -> bool {
        let (plain, atomic) =
            (&self.planes[Access::Write.plane()], &self.planes[Access::AtomicWrite.plane()]);
        (cell < plain.len() && horizon.is_own(plain[cell]))
            || (cell < atomic.len() && horizon.is_own(atomic[cell]))
    }

    /// An earlier access to the cell, in one of `planes`, that is neither settled nor excused.
    #[inline(always)]
    fn rival(
        &self,
        mut planes: u32,
        cell: usize,
        now: Stamp,
        horizon: &Horizon,
        mut excuse: impl FnMut(Access, Stamp) -> bool,
    ) -> Option<(Access, Stamp)> {
        while planes != 0 {
            let plane = planes.trailing_zeros() as usize % 8;
            let earlier = self.planes[plane][cell];
            if !horizon.is_settled(earlier, now) && !excuse(Access::ALL[plane / 2], earlier) {
                return Some((Access::ALL[plane / 2], earlier));
            }
            planes &= planes - 1;
        }
        None
    }

    /// The access's first plane is made.
    #[inline(always)]
    fn record(&mut self, cell: usize, access: Access, now: Stamp, horizon: &Horizon) {
        let first = access.plane();
        let kept = self.planes[first][cell];
        if matches!(access, Access::Write) || horizon.is_settled(kept, now) {
            self.planes[first][cell] = now;
            return;
        }
        self.make_plane(first + 1);
        // Accesses by two blocks are worth more than two by one, which its next barrier settles.
        let second = &mut self.planes[first + 1][cell];
        if horizon.is_own(*second) || !horizon.is_own(kept) || horizon.is_settled(*second, now) {
            *second = now;
        }
    }

    #[inline(always)]
    fn make_plane(&mut self, plane: usize) {
        if self.used >> plane & 1 == 0 {
            self.planes[plane] = [Stamp::NONE].repeat(PAGE_BYTES as usize >> self.shift).into();
            self.used |= 1 << plane;
        }
    }
}
