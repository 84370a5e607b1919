//! The memory that a block sees.
//!
//! A kernel's pointer is never a host address. Its high bits name a region, and every access is checked against
//! that region, so that no pointer, however it was made, reaches anything else.

use super::code::{LANES, Mask, for_lanes};
use super::lanes::with_size;
use super::vectors::{prefetch, widest};
use crate::intrinsic::meaning::Number;
use crate::ir::Module;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed};

const OFFSET_BITS: u32 = 44;

/// What a region belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    Null,
    DynamicShared,
    GridCounter,
    Param(usize),
    Table(usize),
    Slot(usize),
}

impl Owner {
    /// A region starts in the middle of its addresses, so that a pointer before it still names it.
    pub fn address(self, module: &Module) -> u64 {
        // Slots come before tables, which a `Program` takes out of its module.
        let (params, slots) = (module.params.len(), module.functions[0].slots.len());
        let region = match self {
            Owner::Null => return 0,
            Owner::DynamicShared => 1,
            Owner::GridCounter => 2,
            Owner::Param(index) => 3 + index,
            Owner::Slot(index) => 3 + params + index,
            Owner::Table(index) => 3 + params + slots + index,
        };
        (2 * region as u64 + 1) << (OFFSET_BITS - 1)
    }
}

#[inline(always)]
pub(super) fn region_of(address: u64) -> usize {
    (address >> OFFSET_BITS) as usize
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    ReadOnly,
    /// Other cores write it too.
    Global,
    Shared,
    Local,
}

/// `host` is valid for `len` bytes, and again `thread_stride` bytes further on for each thread of the block.
/// It equals `start` modulo 16, so an aligned access is aligned on the host.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub owner: Owner,
    pub space: Space,
    pub start: u64,
    pub len: u64,
    pub host: *mut u8,
    pub thread_stride: usize,
    /// Null, or whether each byte has been written.
    pub written: *const AtomicBool,
}

impl Region {
    pub fn empty(owner: Owner, module: &Module) -> Region {
        let (start, host) = (owner.address(module), std::ptr::null_mut());
        Region {
            owner,
            space: Space::ReadOnly,
            start,
            len: 0,
            host,
            thread_stride: 0,
            written: std::ptr::null(),
        }
    }
}

/// An integer that other cores may write at any time.
pub(super) trait Word: Number {
    /// # Safety
    ///
    /// `from` must be aligned and valid, and other threads may access it only through this trait or atomics.
    unsafe fn load(from: *mut u8) -> Self;
    /// # Safety
    ///
    /// As for `load`.
    unsafe fn store(self, to: *mut u8);
}

macro_rules! words {
    ($($word:ident $atomic:ident),*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn load(from: *mut u8) -> Self {
                // SAFETY: the caller's promise.
                unsafe { &*(from as *const $atomic) }.load(Relaxed)
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut u8) {
                // SAFETY: the caller's promise.
                unsafe { &*(to as *const $atomic) }.store(self, Relaxed)
            }
        }
    )*};
}

words!(u8 AtomicU8, u16 AtomicU16, u32 AtomicU32, u64 AtomicU64);

impl Word for u128 {
    unsafe fn load(from: *mut u8) -> Self {
        // SAFETY: the caller's promise covers both halves.
        unsafe { u128::from(u64::load(from)) | u128::from(u64::load(from.add(8))) << 64 }
    }

    unsafe fn store(self, to: *mut u8) {
        // SAFETY: the caller's promise covers both halves.
        unsafe {
            (self as u64).store(to);
            ((self >> 64) as u64).store(to.add(8));
        }
    }
}

/// What some lanes of a warp ask of memory.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub addresses: &'a [u64; LANES],
    pub mask: Mask,
    /// The rank in its block of the warp's first thread.
    pub first_thread: u32,
    pub size: u64,
    pub align: u32,
    pub writes: bool,
}

/// The first lane's access that was refused.
pub(super) struct Refusal {
    pub lane: usize,
    pub address: u64,
    pub size: u64,
    pub writes: bool,
    pub reason: Reason,
}

pub(super) enum Reason {
    Outside,
    Misaligned(u32),
    ReadOnly,
}

/// The regions, in the order of their addresses.
pub(super) struct Memory(Box<[Region]>);

impl Memory {
    /// # Safety
    ///
    /// While this lives, each region must be as [`Region`] says. No other thread may write one that is not
    /// `Global`, read one that is `Shared` or `Local`, or access one that is `Global` but with atomics.
    pub unsafe fn new(regions: Vec<Region>) -> Self {
        Memory(regions.into())
    }

    #[inline(always)]
    pub fn regions(&self) -> &[Region] {
        &self.0
    }

    pub fn space_of(&self, address: u64) -> Option<Space> {
        self.0.get(region_of(address)).map(|region| region.space)
    }

    /// The region of one lane's access, if that is allowed.
    #[inline]
    pub fn locate(&self, request: &Request, lane: usize) -> Result<&Region, Refusal> {
        let Request { size, align, writes, .. } = *request;
        let address = request.addresses[lane];
        let region = &self.0[if region_of(address) < self.0.len() { region_of(address) } else { 0 }];
        let reason = if size > region.len || address.wrapping_sub(region.start) > region.len - size {
            Reason::Outside
        } else if address & (align as u64 - 1) != 0 {
            Reason::Misaligned(align)
        } else if writes && matches!(region.space, Space::ReadOnly) {
            Reason::ReadOnly
        } else {
            return Ok(region);
        };
        Err(Refusal { lane, address, size, writes, reason })
    }

    /// For a whole warp whose accesses are all allowed and in one region, that region, and whether each lane's
    /// bytes follow those of the lane before.
    #[inline(always)]
    fn survey(&self, request: &Request) -> Option<(&Region, bool)> {
        if request.mask != Mask::MAX {
            return None;
        }
        let Ok(region) = self.locate(request, 0) else { return None };
        let last = region.start + (region.len - request.size);
        if request.size == request.align as u64 && is_dense(request.addresses, request.size) {
            return if request.addresses[LANES - 1] <= last { Some((region, true)) } else { None };
        }
        if request.is_within(region.start, last) { Some((region, false)) } else { None }
    }

    /// Calls `visit` with each lane, its checked address on the host, and whether other cores may write there.
    #[inline(always)]
    pub fn each(
        &self,
        request: &Request,
        mut visit: impl FnMut(usize, *mut u8, bool),
    ) -> Result<(), Refusal> {
        let (addresses, low_bits, mut rest) = (request.addresses, request.align as u64 - 1, request.mask);
        while rest != 0 {
            // Lanes nearly always share a region, which is then looked up once.
            let region = self.locate(request, rest.trailing_zeros() as usize)?;
            let Region { start, len, host, thread_stride, space, .. } = *region;
            let (last, global) = (len - request.size, matches!(space, Space::Global));
            let host = host.wrapping_add(request.first_thread as usize * thread_stride);
            while rest != 0 {
                let lane = rest.trailing_zeros() as usize % LANES;
                let offset = addresses[lane].wrapping_sub(start);
                if offset > last || addresses[lane] & low_bits != 0 {
                    break;
                }
                visit(lane, host.wrapping_add(offset as usize + lane * thread_stride), global);
                rest &= rest - 1;
            }
        }
        Ok(())
    }

    /// As `each` for an access to one `T`, and faster for a whole warp.
    #[inline(always)]
    fn each_word<T>(
        &self,
        request: &Request,
        mut visit: impl FnMut(usize, *mut u8, bool),
    ) -> Result<(), Refusal> {
        assert!(request.size == size_of::<T>() as u64 && request.align as u64 >= request.size);
        let request = &Request { size: size_of::<T>() as u64, ..*request };
        let Some((region, dense)) = self.survey(request) else { return self.each(request, visit) };
        let Region { start, host, thread_stride, space, .. } = *region;
        let host =
            host.wrapping_add(request.first_thread as usize * thread_stride).wrapping_sub(start as usize);
        let addresses = request.addresses;
        // A loop for each case, so that each is simple enough to unroll or vectorise.
        macro_rules! lanes {
            ($lane:ident => $offset:expr, $global:expr) => {{
                let mut $lane = 0;
                while $lane < LANES {
                    visit($lane, host.wrapping_add($offset), $global);
                    $lane += 1;
                }
            }};
        }
        let (first, row) = (addresses[0] as usize, size_of::<[T; LANES]>());
        if dense && matches!(space, Space::Global | Space::ReadOnly) {
            // A warp that strides over the grid leaps too far for the processor to foresee. But what lies just
            // beyond its bytes is for the warps that run next.
            prefetch(host.wrapping_add(first + row), row);
        }
        if thread_stride != 0 {
            lanes!(lane => addresses[lane] as usize + lane * thread_stride, false)
        } else if matches!(space, Space::Global) {
            if dense {
                lanes!(lane => first + lane * size_of::<T>(), true)
            } else {
                lanes!(lane => addresses[lane] as usize, true)
            }
        } else if dense {
            lanes!(lane => first + lane * size_of::<T>(), false)
        } else {
            lanes!(lane => addresses[lane] as usize, false)
        }
        Ok(())
    }

    pub fn load<T: Word>(&self, request: &Request, to: &mut [T; LANES]) -> Result<(), Refusal> {
        widest!(to, {
            self.each_word::<T>(
                request,
                #[inline(always)]
                |lane, host, global| {
                    // SAFETY: the access is checked, and a core that may write there uses atomics.
                    to[lane] = unsafe { if global { T::load(host) } else { *(host as *const T) } }
                },
            )
        })
    }

    pub fn store<T: Word>(&self, request: &Request, from: &[T; LANES]) -> Result<(), Refusal> {
        assert!(request.writes);
        let from = &mut { *from };
        widest!(from, {
            self.each_word::<T>(
                request,
                // SAFETY: the access is checked, and a core that may read there uses atomics.
                #[inline(always)]
                |lane, host, global| unsafe {
                    if global { from[lane].store(host) } else { *(host as *mut T) = from[lane] }
                },
            )
        })
    }

    pub fn copy(&self, request: &Request, from: &[u64; LANES]) -> Result<(), Refusal> {
        assert!(request.writes);
        let (mut sources, mut targets) =
            ([(std::ptr::null_mut(), false); LANES], [(std::ptr::null_mut(), false); LANES]);
        let read = Request { addresses: from, writes: false, ..*request };
        self.each(&read, |lane, host, global| sources[lane] = (host, global))?;
        self.each(request, |lane, host, global| targets[lane] = (host, global))?;
        let (size, unit) = (request.size as usize, request.unit());
        for_lanes!(lane in request.mask, {
            let ((from, global_from), (to, global_to)) = (sources[lane], targets[lane]);
            if global_from || global_to {
                for offset in (0..size).step_by(unit as usize) {
                    let (from, to) = (from.wrapping_add(offset), to.wrapping_add(offset));
                    // SAFETY: both ranges are checked, and `unit` divides their size and alignment.
                    with_size!(T = unit, unsafe { T::load(from).store(to) });
                }
            } else {
                // SAFETY: both ranges are checked, and no other core writes one or reads `to`.
                unsafe { to.copy_from(from, size) };
            }
        });
        Ok(())
    }
}

/// Whether each lane's `size` bytes follow those of the lane before.
#[inline(always)]
pub(super) fn is_dense(addresses: &[u64; LANES], size: u64) -> bool {
    if addresses[LANES - 1].wrapping_sub(addresses[0]) != (LANES as u64 - 1) * size {
        return false;
    }
    let (mut gaps, mut next, mut lane) = (0, addresses[0], 0);
    while lane < LANES {
        gaps |= addresses[lane] ^ next;
        next = next.wrapping_add(size);
        lane += 1;
    }
    gaps == 0
}

impl Request<'_> {
    #[inline(always)]
    pub fn for_lanes(self, mask: Mask) -> Self {
        Request { mask, ..self }
    }

    /// Whether the address of every lane, running or not, is aligned and in `first..=last`, which lies below 2^62.
    #[inline(always)]
    pub fn is_within(&self, first: u64, last: u64) -> bool {
        let low_bits = self.align as u64 - 1;
        let (first, last, mut bits, mut lane) = ((first + low_bits) & !low_bits, last & !low_bits, 0, 0);
        while lane < LANES {
            // An address outside sets the top bit of one of the differences.
            bits |= self.addresses[lane].wrapping_sub(first) | last.wrapping_sub(self.addresses[lane]);
            lane += 1;
        }
        bits & (1 << 63 | low_bits) == 0
    }

    /// The size of the largest aligned words that make up the access.
    #[inline(always)]
    pub fn unit(&self) -> u32 {
        1 << (self.size as u32 | self.align | 16).trailing_zeros()
    }
}
