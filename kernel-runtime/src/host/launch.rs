//! What generated code calls to launch a kernel, and the checks that are the same on every device.

use super::allocation::Allocation;
use super::cpu;
use super::device::Device;
use super::engine::{Backend, Engine};
use super::grid::Grid;
use super::kernel::Kernel;
use super::ledger::Owner;
use super::plan::Planner;
use super::print;
use super::queue::{Place, Queue};
use super::schedule::{Route, Use};
use super::slice::sealed::{Guest, Source};
use super::slice::{Slice, SliceMut};
use crate::error::{Error, Result};
use kernel_ir::interface::{ABSENT, Interface, Param};
use std::sync::Arc;

/// One argument of a launch, borrowed until the launch is queued.
#[derive(Clone, Copy)]
pub struct Arg<'a>(pub(super) Payload<'a>, pub(super) Option<Guest<'a>>);

#[derive(Clone, Copy)]
pub(super) enum Payload<'a> {
    Value {
        data: *const u8,
        size: usize,
    },
    /// `None` has no allocation, and [`ABSENT`] as its length. Another library's slice has none either.
    Slice {
        address: u64,
        len: u64,
        element_size: usize,
        allocation: Option<&'a Arc<Allocation>>,
        mutable: bool,
    },
}

impl<'a> Arg<'a> {
    pub(super) fn new(payload: Payload<'a>) -> Self {
        Arg(payload, None)
    }

    /// For a parameter passed by value.
    pub fn value<T>(value: &'a T) -> Self {
        Arg::new(Payload::Value { data: std::ptr::from_ref(value).cast(), size: size_of::<T>() })
    }

    /// For `&[T]`.
    pub fn slice<T>(slice: &'a (impl Slice<T> + ?Sized)) -> Self {
        Arg::of(Some(slice.source()), false)
    }

    /// For `&mut [T]`.
    pub fn slice_mut<T>(slice: &'a mut (impl SliceMut<T> + ?Sized)) -> Self {
        Arg::of(Some(slice.source_mut()), true)
    }

    /// For `Option<&[T]>`.
    pub fn optional<T>(slice: Option<&'a (dyn Slice<T> + '_)>) -> Self {
        Arg::of(slice.map(|slice| slice.source()), false)
    }

    /// For `Option<&mut [T]>`.
    pub fn optional_mut<T>(slice: Option<&'a mut (dyn SliceMut<T> + '_)>) -> Self {
        Arg::of(slice.map(|slice| slice.source_mut()), true)
    }

    fn of<T>(source: Option<Source<'a, T>>, mutable: bool) -> Self {
        let (address, len, allocation, guest) = match source {
            None => (0, ABSENT, None, None),
            Some(Source::Ours(span)) => (span.address, span.len as u64, Some(span.allocation), None),
            Some(Source::Guest(guest, len)) => (0, len as u64, None, Some(guest)),
        };
        Arg(Payload::Slice { address, len, element_size: size_of::<T>(), allocation, mutable }, guest)
    }
}

/// A launch whose arguments fit its kernel and its device.
pub(super) struct Launch<'a> {
    pub device: &'a Device,
    pub route: Route,
    pub kernel: &'static Kernel,
    pub interface: &'a Interface,
    pub grid: Grid,
    pub args: &'a [Arg<'a>],
}

/// Queues `kernel`.
///
/// # Safety
///
/// `kernel` is as `#[kernel]` made it, and `args` have the types that it was compiled for.
pub unsafe fn launch(
    queue: &(impl Queue + ?Sized),
    kernel: &'static Kernel,
    grid: Grid,
    args: &mut [Arg<'_>],
) -> Result<()> {
    // SAFETY: the contract is the same.
    unsafe { launch_anywhere(queue.place()?, kernel, grid, args) }
}

/// The part that is not generic, so that it is compiled once.
unsafe fn launch_anywhere(
    place: Place<'_>,
    kernel: &'static Kernel,
    grid: Grid,
    args: &mut [Arg<'_>],
) -> Result<()> {
    #[cfg(feature = "cudarc-0_19")]
    if place.cudarc.is_some() || args.iter().any(|arg| arg.1.is_some()) {
        // SAFETY: the contract is the same.
        return unsafe { super::cudarc::launch(place, kernel, grid, args) };
    }
    // SAFETY: the contract is the same.
    unsafe { launch_on(place, kernel, grid, args) }
}

/// # Safety
///
/// As for [`launch`]. Any slices of another library have their addresses, and are ready for the route's stream.
#[inline]
pub(super) unsafe fn launch_on(
    place: Place<'_>,
    kernel: &'static Kernel,
    grid: Grid,
    args: &[Arg<'_>],
) -> Result<()> {
    let Place { device, route, recorder, .. } = place;
    device.engine.usable()?;
    let launch = Launch { device, route, kernel, interface: kernel.interface()?, grid, args };
    launch.check_arguments()?;
    if grid.is_empty() {
        return Ok(());
    }
    if let Some(recorder) = recorder {
        return recorder.launch(&launch);
    }
    // A GPU's schedule puts launches and replays in order.
    let _no_replay = device.engine.gpu().is_none().then(|| device.engine.hold_off_replays(launch.uses()));
    // SAFETY: the caller vouches for the types.
    unsafe { launch.run() }
}

impl Payload<'_> {
    fn has_param(&self) -> bool {
        !matches!(self, Payload::Value { size: 0, .. })
    }

    #[inline]
    fn fits(&self, param: Param) -> bool {
        match (self, param) {
            (&Payload::Value { size, .. }, Param::Scalar(ty)) => size == ty.size() as usize,
            (&Payload::Value { size, .. }, Param::Bytes { size: wanted, .. }) => size as u64 == wanted,
            (
                &Payload::Slice { address, len, element_size: size, mutable: writable, .. },
                Param::Slice { element_size, align, mutable, optional },
            ) => {
                (size as u64, writable) == (element_size, mutable)
                    && address & (u64::from(align) - 1) == 0
                    && (optional || len != ABSENT)
            }
            _ => false,
        }
    }
}

impl<'a> Launch<'a> {
    /// One for each of the interface's parameters.
    pub fn payloads(&self) -> impl Iterator<Item = &'a Payload<'a>> {
        self.args.iter().map(|arg| &arg.0).filter(|payload| payload.has_param())
    }

    /// The one for a parameter that the user declared. The arguments have been checked.
    #[inline]
    pub fn payload(&self, param: usize) -> &'a Payload<'a> {
        // An argument of no size has no parameter, and a kernel that prints has two that may lack their arguments.
        if self.args.len() == self.interface.params.len() && !self.interface.prints {
            return &self.args[param].0;
        }
        self.payloads().nth(param).expect("the arguments fit the kernel")
    }

    /// # Safety
    ///
    /// The arguments have the types that the kernel was compiled for.
    #[inline]
    pub unsafe fn run(&self) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe { if self.interface.prints { print::launch(self) } else { self.start() } }
    }

    /// # Safety
    ///
    /// As for `run`, and a kernel that prints has its last two arguments too.
    #[inline]
    pub unsafe fn start(&self) -> Result<()> {
        // SAFETY: the contract is the same.
        unsafe {
            match &self.device.engine.backend {
                Backend::Cpu { checked } => cpu::launch(self, *checked),
                Backend::Gpu(gpu) => gpu.launch(self),
            }
        }
    }

    /// The memory that the kernel can reach.
    pub fn uses(&self) -> impl Iterator<Item = Use<'a>> + Clone + use<'a> {
        self.args.iter().filter_map(|arg| match arg.0 {
            Payload::Slice { allocation: Some(allocation), mutable, .. } => {
                Some(Use { allocation, writes: mutable })
            }
            _ => None,
        })
    }

    /// Who may collect this launch's fault.
    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        let written = self.uses().filter(|used| used.writes).map(|used| used.allocation.owner);
        std::iter::once(self.device.owner).chain(written)
    }

    pub fn planner(&self, kernel_threads: u32) -> Planner<'a> {
        let (engine, interface) = (self.device.engine, self.interface);
        let (device, limits) = (&engine.label, &engine.limits);
        Planner { kernel: self.kernel.name(), interface, device, limits, kernel_threads }
    }

    #[inline]
    pub fn check_arguments(&self) -> Result<()> {
        let mut params = self.interface.declared_params().iter();
        for Arg(payload, _) in self.args {
            if self.stranger(payload).is_some()
                || (payload.has_param() && !params.next().is_some_and(|&param| payload.fits(param)))
            {
                return Err(self.wrong_arguments());
            }
        }
        params.next().map_or(Ok(()), |_| Err(self.wrong_arguments()))
    }

    /// The device of an argument that is a buffer of another one.
    fn stranger(&self, payload: &Payload<'_>) -> Option<&'static Engine> {
        let Payload::Slice { allocation: Some(allocation), .. } = payload else { return None };
        Some(allocation.engine).filter(|&engine| !std::ptr::eq(engine, self.device.engine))
    }

    #[cold]
    fn wrong_arguments(&self) -> Error {
        let (name, here) = (self.kernel.name(), &self.device.engine.label);
        let stranger = (1..).zip(self.args).find_map(|(number, arg)| Some((number, self.stranger(&arg.0)?)));
        Error::invalid(match stranger {
            Some((number, Engine { label, .. })) => format!(
                "cannot launch kernel `{name}` on {here}: its argument {number} is a buffer of another device, \
                 {label}\nhelp: move the data with `to_vec` and `upload`"
            ),
            // rustc has checked the types. This is a layout on which it and the kernel's compiler disagree.
            None => format!(
                "the arguments of kernel `{name}` are not laid out as it was compiled to expect\nhelp: kernels \
                 need a 64-bit host; on one, this is a bug in `kernel-runtime`, so please report it"
            ),
        })
    }
}
