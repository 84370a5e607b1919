//! What the algorithms' host sides share: their temporaries, and the check of their arguments.

use crate::host::handles::slice::sealed::{Readable, Writable};
use crate::host::submit::Source;
use crate::{Buffer, Error, Queue, Result, Slice, SliceMut};

/// Says that an algorithm's launcher starts a kernel that has been compiled to write its types.
#[derive(Clone, Copy)]
pub struct Vouched(());

impl Vouched {
    /// # Safety
    ///
    /// It goes with such a launcher. The compiler has then checked that any bytes are valid for those types, and each
    /// launch teaches their repairs.
    pub unsafe fn new() -> Vouched {
        Vouched(())
    }

    /// A buffer from the queue's pool, which is given to a launch before it is read.
    pub(super) fn uninit<T: 'static>(self, queue: &dyn Queue, len: usize) -> Result<Buffer<T>> {
        let place = queue.place()?;
        // SAFETY: `new` has the promise.
        unsafe { Buffer::uninit(place.device, place.storage(), len) }
    }
}

/// A buffer from the queue's pool. In a graph, each replay zeroes it.
pub fn zeros<T: crate::Plain>(queue: &dyn Queue, len: usize) -> Result<Buffer<T>> {
    let place = queue.place()?;
    // SAFETY: zeros are a valid `Plain` value, and nothing else has the buffer.
    unsafe {
        let buffer = Buffer::uninit(place.device, place.storage(), len)?;
        place.transfer(None, buffer.whole())?;
        Ok(buffer)
    }
}

/// Stands for a slice that a step of an algorithm does not use.
pub struct Empty;

impl<T> Readable<T> for Empty {
    fn source(&self) -> Source<'_, T> {
        Source::Empty
    }
}

impl<T> Slice<T> for Empty {}
impl<T> Writable<T> for Empty {}
impl<T> SliceMut<T> for Empty {}

pub fn same_len(algorithm: &str, len: usize, other: usize) -> Result<()> {
    if len == other {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "`{algorithm}!` needs slices of one length, and got {len} and {other} elements\nhelp: take a part of the \
         longer one, with `slice` or `slice_mut`"
    )))
}
