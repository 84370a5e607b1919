//! Typed ranges of an allocation, and the copies that a buffer's own methods make on the default stream.

use super::allocation::{Allocation, out_of_memory};
use super::{ALIGN, Repairs};
use crate::driver::Current;
use crate::error::{Error, Result};
use crate::host::backend::{cpu, pointer};
use crate::host::lock;
use crate::host::tracking::{Access, DEFAULT_TIMELINE, Route};
use std::any::TypeId;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

/// `len` aligned values within an allocation.
pub struct Region<'a, T> {
    pub(crate) allocation: &'a Arc<Allocation>,
    pub(crate) address: u64,
    pub(crate) len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Region<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Region<'_, T> {}

impl<'a, T> Region<'a, T> {
    /// # Safety
    ///
    /// The allocation was made for `len` values of `T`.
    pub(crate) unsafe fn whole(allocation: &'a Arc<Allocation>, len: usize) -> Self {
        Region { allocation, address: allocation.address, len, element: PhantomData }
    }

    pub(crate) fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    /// `None` if `range` does not lie within the region.
    pub(crate) fn get(self, range: &impl RangeBounds<usize>) -> Option<Self> {
        let (start, end) = self.bounds(range);
        (start <= end && end <= self.len as u128).then(|| self.part(start as usize, (end - start) as usize))
    }

    #[track_caller]
    pub(crate) fn slice(self, range: &impl RangeBounds<usize>) -> Self {
        let Some(part) = self.get(range) else {
            let (start, end) = self.bounds(range);
            panic!("range {start}..{end} is out of bounds for a buffer or view of length {}", self.len)
        };
        part
    }

    fn bounds(self, range: &impl RangeBounds<usize>) -> (u128, u128) {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        (start, end)
    }

    pub(crate) fn part(self, start: usize, len: usize) -> Self {
        Region { address: self.address + (start * size_of::<T>()) as u64, len, ..self }
    }

    pub(crate) fn same_len(self, other: usize, what: &str) -> Result<()> {
        if self.len == other {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "cannot copy between a buffer or view of {} elements and {what} of {other}\nhelp: take a part of the \
             longer one",
            self.len
        )))
    }

    /// What work does to the allocation by setting each value of the region.
    pub(crate) fn access_to_set(self) -> Access {
        self.allocation.access_to_set(self.bytes())
    }

    /// Runs `on_gpu` or `on_cpu` in its turn, unless the region is empty. They may read `source` too.
    fn transfer(
        self,
        access: Access,
        source: Option<&Allocation>,
        on_gpu: impl FnOnce(&Current<'_>) -> Result<()>,
        on_cpu: impl FnOnce(),
    ) -> Result<()> {
        let device = self.allocation.device;
        let has_bytes = self.bytes() > 0;
        let uses =
            source.map(|source| source.used(Access::Read)).into_iter().chain([self.allocation.used(access)]);
        let _no_replay = device.hold_off_replays(uses.clone());
        let Some(scheduler) = device.scheduler() else {
            has_bytes.then(on_cpu);
            device.ran_on_cpu(uses, None);
            return Ok(());
        };
        // The copy may block, so it is made without the lock. The caller's borrows keep rival work away.
        let current = scheduler.gpu.context.enter()?;
        scheduler.schedule_with_room(DEFAULT_TIMELINE, 0, 2)?.admit(
            &current,
            Route::DEFAULT,
            uses.clone(),
        )?;
        if has_bytes {
            on_gpu(&current)?;
        }
        scheduler.schedule().queued(&current, Route::DEFAULT, uses)
    }

    /// Runs `read`, unless the allocation has a fault.
    fn unless_faulty(self, read: impl FnOnce() -> Result<()>) -> Result<()> {
        self.allocation.collect()?;
        read()?;
        // Another thread may have replayed a graph between the two.
        if self.allocation.history.is_captured() { self.allocation.collect() } else { Ok(()) }
    }
}

impl<'a, T> Region<'a, T> {
    /// # Safety
    ///
    /// The bytes of any `T`s are valid `U`s, once repaired, and the other way round.
    pub(crate) unsafe fn cast<U>(self) -> Result<Region<'a, U>> {
        let (size, align, bytes) = (size_of::<U>(), align_of::<U>(), self.bytes());
        let offset = self.address - self.allocation.address;
        let problem = if align > ALIGN.max(align_of::<T>()) {
            format!("it must be aligned to {align} bytes, and a buffer is aligned to {ALIGN}")
        } else if !offset.is_multiple_of(align as u64) {
            format!("the view is misaligned: it starts at byte {offset}, which is not a multiple of {align}")
        } else if bytes.checked_rem(size) != Some(0) {
            format!("the view has {bytes} bytes, which is not a whole number of {size}-byte values")
        } else {
            let Region { allocation, address, .. } = self;
            repair(allocation)?;
            // A launch would take the repairs of `U` for those of the allocation's own type.
            *lock(&allocation.unrepaired) = None;
            return Ok(Region { allocation, address, len: bytes / size, element: PhantomData });
        };
        let [from, to] = [std::any::type_name::<T>(), std::any::type_name::<U>()];
        Err(Error::invalid(format!("cannot view `{from}`s as `{to}`: {problem}")))
    }
}

/// Zeroes the padding of what was uploaded before its type's repairs were learnt, if they are by now.
pub(crate) fn repair(allocation: &Arc<Allocation>) -> Result<()> {
    let mut unrepaired = lock(&allocation.unrepaired);
    let Some((repairs, element)) = unrepaired.and_then(|(id, element)| Some((Repairs::of(id)?, element)))
    else {
        return Ok(());
    };
    if repairs.has_padding {
        let bytes = allocation.bytes;
        let mut copy = Vec::<u8>::new();
        reserve(&mut copy, bytes + element.align())?;
        // SAFETY: the copy has aligned room for all elements. Only padding changes, which nothing has looked at yet.
        unsafe {
            let (whole, first) = (Region::<u8>::whole(allocation, bytes), copy.as_mut_ptr());
            let first = first.add(first.align_offset(element.align()));
            whole.read_bytes(first)?;
            repairs.apply(first, bytes / element.size(), element.size());
            whole.write_bytes(first, Access::Write)?;
        }
    }
    *unrepaired = None;
    Ok(())
}

fn reserve<T>(values: &mut Vec<T>, len: usize) -> Result<()> {
    let bytes = len as u128 * size_of::<T>() as u128;
    values
        .try_reserve_exact(len)
        .map_err(|_| out_of_memory("the host", bytes, cpu::free_memory().unwrap_or(0), "free"))
}

/// Reading needs a shared borrow of the region's memory, which every region is, and a type whose values may be
/// duplicated. The other `unsafe` methods write, and need the caller to hold an exclusive borrow.
impl<T: 'static> Region<'_, T> {
    pub(crate) unsafe fn to_vec(self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        reserve(&mut values, self.len)?;
        // SAFETY: the vector has room for `len` values, and the download fills it.
        unsafe {
            self.unless_faulty(|| self.download(values.as_mut_ptr()))?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    pub(crate) unsafe fn copy_to_slice(self, to: &mut [T]) -> Result<()> {
        self.same_len(to.len(), "a slice")?;
        // SAFETY: `to` has `len` values, which need no drop.
        self.unless_faulty(|| unsafe { self.download(to.as_mut_ptr()) })
    }

    /// # Safety
    ///
    /// `to` has room for `len` values.
    unsafe fn download(self, to: *mut T) -> Result<()> {
        self.allocation.check_written(self.address, self.len, size_of::<T>())?;
        // SAFETY: the caller vouches for `to`.
        let result = unsafe { self.read_bytes(to.cast()) };
        if let Some(repairs) = Repairs::of(TypeId::of::<T>()).filter(|repairs| repairs.has_bool) {
            // SAFETY: each value is in `to`. A failed copy has left the old or the new bytes, in which only a `bool`
            // can be invalid.
            unsafe { repairs.apply(to.cast(), self.len, size_of::<T>()) };
        }
        result
    }

    unsafe fn read_bytes(self, to: *mut u8) -> Result<()> {
        let (from, bytes) = (self.address, self.bytes());
        // SAFETY: the region is within its allocation, and the caller vouches for `to`.
        unsafe {
            self.transfer(
                Access::Read,
                None,
                |gpu| gpu.download(to, from, bytes),
                || pointer(from).copy_to_nonoverlapping(to, bytes),
            )
        }
    }

    unsafe fn write_bytes(self, from: *const u8, access: Access) -> Result<()> {
        let (to, bytes) = (self.address, self.bytes());
        // SAFETY: both have `bytes` bytes, and no host slice lies in an allocation.
        unsafe {
            self.transfer(
                access,
                None,
                |gpu| gpu.upload(to, from, bytes),
                || pointer(to).copy_from(from, bytes),
            )
        }
    }

    pub(crate) unsafe fn copy_from_slice(self, from: &[T]) -> Result<()> {
        self.same_len(from.len(), "a slice")?;
        self.allocation.note_write(self.address, self.bytes(), None);
        let (mut copy, mut first) = (Vec::<T>::new(), from.as_ptr());
        // SAFETY: the copy has room for the values. Its length stays 0, so they are never used as values.
        unsafe {
            if let Some(repairs) = Repairs::of(TypeId::of::<T>()).filter(|repairs| repairs.has_padding) {
                reserve(&mut copy, self.len)?;
                copy.as_mut_ptr().copy_from_nonoverlapping(first, self.len);
                repairs.apply(copy.as_mut_ptr().cast(), self.len, size_of::<T>());
                first = copy.as_ptr();
            }
            self.write_bytes(first.cast(), self.access_to_set())
        }
    }

    pub(crate) unsafe fn copy_from(self, from: Region<'_, T>) -> Result<()> {
        self.same_len(from.len, "one")?;
        let here = self.allocation.device;
        let there = from.allocation.device;
        if !std::ptr::eq(here, there) {
            return Err(Error::invalid(format!(
                "cannot copy to a buffer of {} from a buffer of another device, {}\nhelp: move the data with \
                 `to_vec` and `copy_from_slice`",
                here.label(),
                there.label()
            )));
        }
        from.allocation.collect()?;
        repair(from.allocation)?;
        // SAFETY: the caller's borrow is exclusive, so the two do not overlap.
        unsafe { self.copy_within_device(from) }
    }

    /// # Safety
    ///
    /// `from` starts with as many values, on this device and outside the region.
    unsafe fn copy_within_device(self, from: Region<'_, T>) -> Result<()> {
        let to = self.address;
        let bytes = self.bytes();
        let Region { allocation: source, address: from, .. } = from;
        self.allocation.note_write(to, bytes, Some((source, from)));
        // SAFETY: the region is within its allocation, and the caller vouches for `from`.
        unsafe {
            self.transfer(
                self.access_to_set(),
                Some(source),
                |gpu| gpu.copy(to, from, bytes),
                || pointer(to).copy_from(pointer(from), bytes),
            )
        }
    }

    pub(crate) unsafe fn fill_zero(self) -> Result<()> {
        let to = self.address;
        let bytes = self.bytes();
        self.allocation.note_write(to, bytes, None);
        // SAFETY: the region is within its allocation, and the caller vouches that zeros are valid.
        unsafe {
            self.transfer(
                self.access_to_set(),
                None,
                |gpu| gpu.zero(to, bytes),
                || pointer(to).write_bytes(0, bytes),
            )
        }
    }

    /// Uploads one value, then doubles what is filled, which works for values of any size.
    pub(crate) unsafe fn fill(self, value: &T) -> Result<()> {
        let mut filled = self.len.min(1);
        // SAFETY: each part is within the region, and each copy's source ends where its target starts or before.
        unsafe {
            self.part(0, filled).copy_from_slice(&std::slice::from_ref(value)[..filled])?;
            while filled < self.len {
                let count = filled.min(self.len - filled);
                self.part(filled, count).copy_within_device(self)?;
                filled += count;
            }
        }
        // The parts together may have overwritten the whole.
        self.transfer(self.access_to_set(), None, |_| Ok(()), || ())
    }
}
