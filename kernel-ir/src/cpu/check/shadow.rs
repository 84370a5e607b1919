//! Finds the page that stands for each byte of a region, and keeps that quick when every lane wants another.

use super::lock;
use super::order::Stamp;
use super::page::{PAGE_BYTES, Page, Visit};
use crate::cpu::code::{LANES, Mask, for_lanes};
use crate::cpu::memory::Region;
use crate::cpu::vectors::prefetch;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock};

/// Pages are made this many at a time. Side by side, they cost a scattered access few misses of the TLB.
const GROUP_PAGES: usize = 64;

/// The pages of one region, each group made when it is first accessed.
#[derive(Default)]
pub(super) struct Shadow {
    pages: usize,
    groups: Box<[OnceLock<Group>]>,
}

struct Group {
    pages: Box<[Mutex<Page>]>,
    /// Where each page last had its stamps, by kind of access. Only prefetching uses them, which so needs no lock.
    hints: Box<[[AtomicPtr<Stamp>; 4]]>,
}

/// The group that holds an offset, and the page in that.
#[inline(always)]
fn place(offset: u64) -> (usize, usize) {
    let page = (offset / PAGE_BYTES) as usize;
    (page / GROUP_PAGES, page % GROUP_PAGES)
}

impl Shadow {
    pub fn new(region: &Region) -> Self {
        let pages = region.len.div_ceil(PAGE_BYTES) as usize;
        Shadow { pages, groups: (0..pages.div_ceil(GROUP_PAGES)).map(|_| OnceLock::new()).collect() }
    }

    #[inline(always)]
    fn group(&self, index: usize) -> &Group {
        self.groups[index].get_or_init(|| {
            let pages = 0..GROUP_PAGES.min(self.pages - index * GROUP_PAGES);
            Group {
                pages: pages.clone().map(|_| Mutex::default()).collect(),
                hints: pages.map(|_| Default::default()).collect(),
            }
        })
    }

    #[inline(always)]
    pub fn lock(&self, offset: u64) -> MutexGuard<'_, Page> {
        let (group, page) = place(offset);
        lock(&self.group(group).pages[page])
    }

    /// Hands shared memory on to another block.
    pub fn restart(&self) {
        for group in self.groups.iter().filter_map(OnceLock::get) {
            group.pages.iter().for_each(|page| lock(page).restart());
        }
    }

    /// Starts to bring the pages and stamps of some lanes into the cache. Otherwise each miss would wait for the
    /// lock of the lane before.
    pub fn prefetch(&self, region: &Region, visit: &Visit, lanes: Mask) {
        for_lanes!(lane in lanes, {
            let offset = visit.addresses[lane].wrapping_sub(region.start);
            let ((group, page), cell) = (place(offset), (offset % PAGE_BYTES) >> visit.unit.trailing_zeros());
            if let Some(group) = self.groups.get(group).and_then(OnceLock::get) {
                prefetch(group.pages.as_ptr().wrapping_add(page).cast(), size_of::<Mutex<Page>>());
                for hint in group.hints.get(page).into_iter().flatten() {
                    let stamps = hint.load(Relaxed);
                    if !stamps.is_null() {
                        // A stamp may lie in two lines.
                        let stamp: *const u8 = stamps.wrapping_add(cell as usize).cast();
                        prefetch(stamp, 1);
                        prefetch(stamp.wrapping_add(size_of::<Stamp>() - 1), 1);
                    }
                }
            }
        });
    }

    /// Tells `prefetch` where the page at `offset` has just noted a visit.
    #[inline(always)]
    pub fn hint(&self, offset: u64, page: &Page, visit: &Visit) {
        let ((group, index), stamps) = (place(offset), page.stamps(visit.access).cast_mut());
        let hint = &self.group(group).hints[index][visit.access as usize];
        // A needless store would take the line from the other cores.
        if hint.load(Relaxed) != stamps {
            hint.store(stamps, Relaxed);
        }
    }

    /// Notes a plain access to global memory lane by lane, for as long as all is plainly well. Gives the lanes
    /// from the first that needs a closer look.
    pub fn visit_scattered(&self, region: &Region, visit: &Visit, align: u32, mut lanes: Mask) -> Mask {
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % LANES;
            let offset = visit.addresses[lane].wrapping_sub(region.start);
            if offset > region.len - visit.size || visit.addresses[lane] & (align as u64 - 1) != 0 {
                break;
            }
            let mut page = self.lock(offset);
            if !page.visit_lane(visit, lane, offset % PAGE_BYTES) {
                break;
            }
            self.hint(offset, &page, visit);
            lanes &= lanes - 1;
        }
        lanes
    }
}
