//! A launch's arguments, and the check that they fit its kernel and its device.

use crate::error::{Error, Result};
use crate::host::backend::{Launch, Value};
use crate::host::lock;
use crate::host::memory::{ALIGN, Allocation, Operand, Region, Repairs};
use crate::host::tracking::{Access, DeviceState};
use kernel_ir::interface::{ABSENT, Interface, Param};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[cfg(feature = "cudarc-0_19")]
use super::guest::Guest;

#[cfg(not(feature = "cudarc-0_19"))]
#[derive(Clone, Copy)]
pub struct Guest<'a>(std::convert::Infallible, std::marker::PhantomData<&'a ()>);

/// The memory of a slice.
pub enum Source<'a, T> {
    Ours(Region<'a, T>),
    /// Another library's, with its length.
    Guest(Guest<'a>, usize),
    Empty,
}

impl<T> Clone for Source<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Source<'_, T> {}

impl<'a, T> Source<'a, T> {
    pub(crate) fn len(self) -> usize {
        match self {
            Source::Ours(region) => region.len,
            Source::Guest(_, len) => len,
            Source::Empty => 0,
        }
    }

    /// The same memory, only to read.
    pub(crate) fn shared(&self) -> Source<'_, T> {
        match self {
            #[cfg(feature = "cudarc-0_19")]
            Source::Guest(guest, len) => Source::Guest(guest.reborrow(), *len),
            _ => *self,
        }
    }

    /// Fails for another library's memory.
    pub(crate) fn region(self) -> Result<Region<'a, T>> {
        match self {
            Source::Ours(region) => Ok(region),
            Source::Guest(..) | Source::Empty => Err(Error::invalid(
                "cudarc's memory can only be passed to a launch\nhelp: use a `Buffer` here; to copy between the two, \
                 `cudarc_0_19::lend` the buffer to cudarc"
                    .to_owned(),
            )),
        }
    }
}

/// One argument of a launch, borrowed until the launch is queued.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub(crate) value: Value,
    /// That of a slice of ours.
    pub(crate) allocation: Option<&'a Arc<Allocation>>,
    /// Another library's slice, until its address has been added to that in `value`.
    #[cfg_attr(not(feature = "cudarc-0_19"), allow(dead_code))]
    pub(super) guest: Option<Guest<'a>>,
}

impl AsRef<Value> for Arg<'_> {
    #[inline]
    fn as_ref(&self) -> &Value {
        &self.value
    }
}

impl<'a> Arg<'a> {
    /// For a parameter passed by value.
    pub fn value<T>(value: &'a T) -> Self {
        let value = Value::Bytes { data: std::ptr::from_ref(value).cast(), size: size_of::<T>() };
        Arg { value, allocation: None, guest: None }
    }

    /// For a slice, which may be absent.
    pub(crate) fn of<T>(source: Option<Source<'a, T>>, mutable: bool) -> Self {
        let slice = |address, len| Value::Slice { address, len, element_size: size_of::<T>(), mutable };
        match source {
            None => Arg { value: slice(0, ABSENT), allocation: None, guest: None },
            Some(Source::Empty) => {
                Arg { value: slice(align_of::<T>().max(ALIGN) as u64, 0), allocation: None, guest: None }
            }
            Some(Source::Ours(region)) => Arg {
                value: slice(region.address, region.len as u64),
                allocation: Some(region.allocation),
                guest: None,
            },
            Some(Source::Guest(guest, len)) => {
                Arg { value: slice(0, len as u64), allocation: None, guest: Some(guest) }
            }
        }
    }

    /// A slice without its first `count` elements, which it has.
    pub(crate) fn skip(mut self, count: usize) -> Self {
        if let Value::Slice { address, len, element_size, .. } = &mut self.value {
            *address += (count * *element_size) as u64;
            *len -= count as u64;
        }
        self
    }

    #[inline]
    pub(super) fn is_mutable(&self) -> bool {
        matches!(self.value, Value::Slice { mutable: true, .. })
    }

    /// Which bytes of a slice have been written, if the checked device follows that.
    pub(super) fn written(&self) -> Option<&[AtomicBool]> {
        let Value::Slice { address, .. } = self.value else { return None };
        self.allocation?.written_from(address)
    }

    /// The device of a buffer that is not `device`'s.
    #[inline]
    fn stranger(&self, device: &DeviceState) -> Option<&'static DeviceState> {
        Some(self.allocation?.device).filter(|&owner| !std::ptr::eq(owner, device))
    }

    #[inline]
    fn fits(&self, param: Param) -> bool {
        match (self.value, param) {
            (Value::Bytes { size, .. }, Param::Scalar(ty)) => size == ty.size() as usize,
            (Value::Bytes { size, .. }, Param::Bytes { size: wanted, .. }) => size as u64 == wanted,
            (
                Value::Slice { address, len, element_size: size, mutable: writable },
                Param::Slice { element_size, align, mutable, optional },
            ) => {
                size as u64 == element_size
                    && writable == mutable
                    && address & (u64::from(align) - 1) == 0
                    && (optional || len != ABSENT)
            }
            _ => false,
        }
    }
}

/// The memory of ours that a kernel can reach through `args`.
#[inline]
pub(super) fn operands<'a>(args: &'a [Arg<'a>]) -> impl Iterator<Item = Operand<'a>> + Clone {
    args.iter().filter_map(|arg| {
        let access = if arg.is_mutable() { Access::Write } else { Access::Read };
        Some(Operand { allocation: arg.allocation?, access })
    })
}

#[inline]
pub(super) fn check(device: &DeviceState, launch: &Launch, args: &[Arg<'_>]) -> Result<()> {
    let mut params = launch.interface.declared_params().iter();
    let is_right = |arg: &Arg<'_>| {
        arg.stranger(device).is_none()
            && (!arg.value.has_param() || params.next().is_some_and(|&param| arg.fits(param)))
    };
    if args.iter().all(is_right) && params.next().is_none() {
        Ok(())
    } else {
        Err(explain(device, launch, args))
    }
}

#[cold]
fn explain(device: &DeviceState, launch: &Launch, args: &[Arg<'_>]) -> Error {
    let name = launch.kernel.name();
    let stranger = (1..).zip(args).find_map(|(number, arg)| Some((number, arg.stranger(device)?)));
    Error::invalid(match stranger {
        Some((number, other)) => format!(
            "cannot launch kernel `{name}` on {}: its argument {number} is a buffer of another device, {}\nhelp: move \
             the data with `to_vec` and `upload`",
            device.label(),
            other.label()
        ),
        // rustc has checked the types. This is a layout on which it and the kernel's compiler disagree.
        None => format!(
            "the arguments of kernel `{name}` are not laid out as it was compiled to expect\nhelp: kernels need a \
             64-bit host; on one, this is a bug in `kernel-runtime`, so please report it"
        ),
    })
}

/// Zeroes the padding that the kernel can see. For a value, it points the argument at a copy, which it gives.
///
/// # Safety
///
/// `args` fit `interface`, and are used for no longer than the result is kept.
#[inline]
pub(super) unsafe fn repair(
    interface: &'static Interface,
    args: &mut [Arg<'_>],
) -> Result<Vec<Vec<MaybeUninit<u8>>>> {
    let mut copies = Vec::new();
    for repairs in &interface.repairs {
        let Some(arg) = args.iter_mut().filter(|arg| arg.value.has_param()).nth(repairs.param) else {
            continue;
        };
        if let Value::Bytes { data, size } = &mut arg.value {
            // SAFETY: the argument has that many bytes, of the type that the repairs are for.
            unsafe {
                let mut copy = std::slice::from_raw_parts(data.cast::<MaybeUninit<u8>>(), *size).to_vec();
                repairs.list.iter().for_each(|repair| repair.apply(copy.as_mut_ptr().cast()));
                *data = copy.as_ptr().cast();
                copies.push(copy);
            }
        } else if let Some(allocation) = arg.allocation {
            let Some((element, _)) = *lock(&allocation.unrepaired) else { continue };
            // SAFETY: the slice has the allocation's own type, since a cast would have settled its repairs.
            unsafe { Repairs::learn_listed(element, &repairs.list) };
            crate::host::memory::repair(allocation)?;
        }
    }
    Ok(copies)
}
