//! Typed ranges of an allocation, and the copies that a buffer's own methods make on the default stream.

use super::allocation::{ALIGN, Allocation, out_of_memory};
use super::cpu::{self, pointer};
use super::schedule::{Route, Use};
use crate::Plain;
use crate::driver::Current;
use crate::error::{Error, Result};
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

/// `len` aligned values within an allocation.
pub struct Span<'a, T> {
    pub(super) allocation: &'a Arc<Allocation>,
    pub(super) address: u64,
    pub(super) len: usize,
    element: PhantomData<fn(T) -> T>,
}

impl<T> Clone for Span<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<'_, T> {}

impl<'a, T> Span<'a, T> {
    /// # Safety
    ///
    /// The allocation was made for `len` values of `T`.
    pub(super) unsafe fn whole(allocation: &'a Arc<Allocation>, len: usize) -> Self {
        Span { allocation, address: allocation.address, len, element: PhantomData }
    }

    pub(super) fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    /// `None` if `range` does not lie within the span.
    pub(super) fn get(self, range: &impl RangeBounds<usize>) -> Option<Self> {
        let (start, end) = self.bounds(range);
        (start <= end && end <= self.len as u128).then(|| self.part(start as usize, (end - start) as usize))
    }

    #[track_caller]
    pub(super) fn slice(self, range: &impl RangeBounds<usize>) -> Self {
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

    fn part(self, start: usize, len: usize) -> Self {
        Span { address: self.address + (start * size_of::<T>()) as u64, len, ..self }
    }

    pub(super) fn same_len(self, other: usize, what: &str) -> Result<()> {
        if self.len == other {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "cannot copy between a buffer or view of {} elements and {what} of {other}\nhelp: take a part of the \
             longer one",
            self.len
        )))
    }

    /// Runs `on_gpu` or `on_cpu` in its turn, unless there is nothing to do. They write the span or only read
    /// it, and may read `source`.
    fn transfer(
        self,
        writes: bool,
        source: Option<&Arc<Allocation>>,
        on_gpu: impl FnOnce(&Current<'_>) -> Result<()>,
        on_cpu: impl FnOnce(),
    ) -> Result<()> {
        let engine = self.allocation.engine;
        if self.bytes() == 0 {
            return engine.usable();
        }
        let uses = source.map(Use::read).into_iter().chain([Use { allocation: self.allocation, writes }]);
        let _no_replay = engine.hold_off_replays(uses.clone());
        let Some(gpu) = engine.gpu() else {
            on_cpu();
            return Ok(());
        };
        // The copy may block, so it is made without the lock. The caller's borrows keep rival work away.
        let current = gpu.context.enter()?;
        gpu.schedule().admit(&current, Route::DEFAULT, uses.clone())?;
        on_gpu(&current)?;
        gpu.schedule().stamp(&current, Route::DEFAULT, uses).map(drop)
    }

    /// Fails with a fault of a launch that could have written the allocation.
    fn collect(self) -> Result<()> {
        self.allocation.collect()
    }
}

impl<'a> Span<'a, u8> {
    pub(super) fn cast<U: Plain>(self) -> Result<Span<'a, U>> {
        let (name, size, align) = (std::any::type_name::<U>(), size_of::<U>(), align_of::<U>());
        let offset = self.address - self.allocation.address;
        let problem = if align > ALIGN {
            format!("it must be aligned to {align} bytes, and a buffer of bytes is aligned to {ALIGN}")
        } else if !offset.is_multiple_of(align as u64) {
            format!("the view is misaligned: it starts at byte {offset}, which is not a multiple of {align}")
        } else if self.len.checked_rem(size) != Some(0) {
            format!("the view has {} bytes, which is not a whole number of {size}-byte values", self.len)
        } else {
            let Span { allocation, address, len, .. } = self;
            return Ok(Span { allocation, address, len: len / size, element: PhantomData });
        };
        Err(Error::invalid(format!("cannot view bytes as `{name}`: {problem}")))
    }
}

/// Reading needs a shared borrow of the span's memory, which every span is. The `unsafe` methods write, and
/// need the caller to hold an exclusive one.
impl<T: Plain> Span<'_, T> {
    pub(super) fn to_vec(self) -> Result<Vec<T>> {
        self.collect()?;
        let mut values = Vec::new();
        values.try_reserve_exact(self.len).map_err(|_| {
            out_of_memory("the host", self.bytes() as u128, cpu::free_memory().unwrap_or(0), "free")
        })?;
        // SAFETY: the vector has room for `len` values, and the download fills it.
        unsafe {
            self.download(values.as_mut_ptr())?;
            values.set_len(self.len);
        }
        Ok(values)
    }

    pub(super) fn copy_to_slice(self, to: &mut [T]) -> Result<()> {
        self.same_len(to.len(), "a slice")?;
        self.collect()?;
        // SAFETY: `to` has `len` values, which need no drop.
        unsafe { self.download(to.as_mut_ptr()) }
    }

    /// # Safety
    ///
    /// `to` has room for `len` values.
    unsafe fn download(self, to: *mut T) -> Result<()> {
        let (from, bytes) = (self.address, self.bytes());
        // SAFETY: the span is within its allocation, and the caller vouches for `to`.
        let result = unsafe {
            self.transfer(
                false,
                None,
                |gpu| gpu.download(to.cast(), from, bytes),
                || pointer(from).copy_to_nonoverlapping(to.cast(), bytes),
            )
        };
        if T::HAS_BOOL {
            // SAFETY: each value is in `to`. A failed copy may have left any bytes, so it is overwritten.
            unsafe {
                if result.is_err() {
                    to.write_bytes(0, self.len);
                }
                (0..self.len).for_each(|index| T::normalize(to.add(index)));
            }
        }
        result
    }

    pub(super) unsafe fn copy_from_slice(self, from: &[T]) -> Result<()> {
        self.same_len(from.len(), "a slice")?;
        let (to, from, bytes) = (self.address, from.as_ptr().cast::<u8>(), self.bytes());
        // SAFETY: both have `bytes` bytes, and no host slice lies in an allocation.
        unsafe {
            self.transfer(
                true,
                None,
                |gpu| gpu.upload(to, from, bytes),
                || pointer(to).copy_from(from, bytes),
            )
        }
    }

    pub(super) unsafe fn copy_from(self, from: Span<'_, T>) -> Result<()> {
        self.same_len(from.len, "one")?;
        let (here, there) = (self.allocation.engine, from.allocation.engine);
        if !std::ptr::eq(here, there) {
            return Err(Error::invalid(format!(
                "cannot copy to a buffer of {} from a buffer of another device, {}\nhelp: move the data with \
                 `to_vec` and `copy_from_slice`",
                here.label, there.label
            )));
        }
        from.collect()?;
        // SAFETY: the caller's borrow is exclusive, so the two do not overlap.
        unsafe { self.copy_within_device(from) }
    }

    /// # Safety
    ///
    /// `from` starts with as many values, on this device and outside the span.
    unsafe fn copy_within_device(self, from: Span<'_, T>) -> Result<()> {
        let (to, bytes, source, from) = (self.address, self.bytes(), from.allocation, from.address);
        // SAFETY: the span is within its allocation, and the caller vouches for `from`.
        unsafe {
            self.transfer(
                true,
                Some(source),
                |gpu| gpu.copy(to, from, bytes),
                || pointer(to).copy_from(pointer(from), bytes),
            )
        }
    }

    pub(super) unsafe fn fill_zero(self) -> Result<()> {
        let (to, bytes) = (self.address, self.bytes());
        // SAFETY: the span is within its allocation, and zeros are a valid `Plain` value.
        unsafe { self.transfer(true, None, |gpu| gpu.zero(to, bytes), || pointer(to).write_bytes(0, bytes)) }
    }

    /// Uploads one value, then doubles what is filled, which works for values of any size.
    pub(super) unsafe fn fill(self, value: &T) -> Result<()> {
        let mut filled = self.len.min(1);
        // SAFETY: each part is within the span, and each copy's source ends where its target starts or before.
        unsafe {
            self.part(0, filled).copy_from_slice(&std::slice::from_ref(value)[..filled])?;
            while filled < self.len {
                let count = filled.min(self.len - filled);
                self.part(filled, count).copy_within_device(self)?;
                filled += count;
            }
        }
        Ok(())
    }
}
