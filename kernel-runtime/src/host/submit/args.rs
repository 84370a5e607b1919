//! A launch's arguments, and the check that they fit its kernel and its device.

use crate::error::{Error, Result};
use crate::host::backend::{Launch, Value};
use crate::host::memory::{Allocation, Operand, Region};
use crate::host::tracking::{Access, DeviceState};
use kernel_ir::interface::{ABSENT, Interface, Param};
use std::mem::MaybeUninit;
use std::sync::Arc;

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
}

/// One argument of a launch, borrowed until the launch is queued.
#[derive(Clone, Copy)]
pub struct Arg<'a> {
    pub(crate) value: Value,
    /// That of a slice of ours.
    pub(crate) allocation: Option<&'a Arc<Allocation>>,
    /// Another library's slice, until its address is in `value`.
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

    #[inline]
    pub(super) fn is_mutable(&self) -> bool {
        matches!(self.value, Value::Slice { mutable: true, .. })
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

/// Points each argument with padding that the kernel can see at a copy in which that is zero.
///
/// # Safety
///
/// `args` fit `interface`, and are used for no longer than the result is kept.
#[inline]
pub(super) unsafe fn zero_padding(interface: &Interface, args: &mut [Arg<'_>]) -> Vec<Vec<MaybeUninit<u8>>> {
    let mut copies = Vec::new();
    for padding in &interface.padding {
        let mut values = args.iter_mut().map(|arg| &mut arg.value).filter(|value| value.has_param());
        let Some(Value::Bytes { data, size }) = values.nth(padding.param) else { continue };
        // SAFETY: the argument has that many bytes.
        let mut copy = unsafe { std::slice::from_raw_parts(data.cast::<MaybeUninit<u8>>(), *size) }.to_vec();
        for gap in &padding.gaps {
            copy[gap.start as usize..gap.end as usize].fill(MaybeUninit::new(0));
        }
        *data = copy.as_ptr().cast();
        copies.push(copy);
    }
    copies
}
