//! Launches that have one of cudarc's streams as their queue, or its slices, the *guests*, among their arguments.
//!
//! cudarc's reads never ask for faults. So unless the user has promised to, no fault may reach a guest that a launch
//! can write: the launch's own panic ends the context, and it first collects the faults of its buffers.

use super::Place;
use super::args::{self, Arg, operands};
use super::launch::Submission;
use crate::driver::RawStream;
use crate::error::{Error, Result};
use crate::host::backend::gpu::{self, OnPanic};
use crate::host::backend::{Launch, Value};
use crate::host::lock;
use crate::host::memory::{ALIGN, Operand};
use crate::host::tracking::{Access, DEFAULT_TIMELINE, Scheduler};
use cudarc::driver::CudaStream;
use std::ptr::NonNull;
use std::sync::Arc;

/// Queues work on the memory at an address.
pub(crate) type Work<'a> = &'a mut dyn FnMut(u64) -> Result<()>;

/// One of cudarc's slices. If it is tracking events, cudarc makes `stream` wait for the slice's before `work`, and
/// records them after it.
pub(crate) trait GuestSlice {
    /// The stream that the slice was made on, and will be freed on.
    fn home(&self) -> &Arc<CudaStream>;

    fn read(&self, stream: &CudaStream, work: Work<'_>) -> Result<()>;
}

pub(crate) trait GuestSliceMut: GuestSlice {
    fn write(&mut self, stream: &CudaStream, work: Work<'_>) -> Result<()>;
}

/// One of cudarc's slices, borrowed for `'a`.
#[derive(Clone, Copy)]
pub struct Guest<'a>(Borrow<'a>);

#[derive(Clone, Copy)]
enum Borrow<'a> {
    Shared(&'a dyn GuestSlice),
    Exclusive(NonNull<dyn GuestSliceMut + 'a>),
}

impl<'a> Guest<'a> {
    pub(crate) fn shared(slice: &'a dyn GuestSlice) -> Self {
        Guest(Borrow::Shared(slice))
    }

    pub(crate) fn exclusive(slice: &'a mut dyn GuestSliceMut) -> Self {
        Guest(Borrow::Exclusive(NonNull::from(slice)))
    }

    pub(super) fn reborrow(&self) -> Guest<'_> {
        match self.0 {
            Borrow::Shared(slice) => Guest::shared(slice),
            // SAFETY: the borrow lasts, and its owner is not used while it is borrowed itself.
            Borrow::Exclusive(slice) => Guest::shared(unsafe { slice.as_ref() }),
        }
    }

    fn home(&self) -> &Arc<CudaStream> {
        match self.0 {
            Borrow::Shared(slice) => slice.home(),
            // SAFETY: the borrow lasts, and `lend` is not using it.
            Borrow::Exclusive(slice) => unsafe { slice.as_ref().home() },
        }
    }

    /// # Safety
    ///
    /// No copy of the guest is used meanwhile.
    unsafe fn lend(self, stream: &CudaStream, work: Work<'_>) -> Result<()> {
        match self.0 {
            Borrow::Shared(slice) => slice.read(stream, work),
            // SAFETY: the borrow lasts, and the caller vouches that this is its only use.
            Borrow::Exclusive(mut slice) => unsafe { slice.as_mut().write(stream, work) },
        }
    }
}

/// # Safety
///
/// As for [`launch`](super::launch::launch), and the arguments have been checked.
pub(super) unsafe fn launch(mut place: Place<'_>, launch: &Launch, args: &mut [Arg<'_>]) -> Result<()> {
    check_guests(&place, launch, args)?;
    if launch.grid.is_empty() {
        return Ok(());
    }
    let device = place.device;
    let scheduler = device.scheduler().expect("the stream or a slice is of a GPU");
    let gpu = &scheduler.gpu;
    let first_home = args.iter().find_map(|arg| arg.guest.as_ref()).map(|guest| Arc::clone(guest.home()));
    let writes_guest = args.iter().any(|arg| arg.guest.is_some() && arg.is_mutable());
    let on_panic = if writes_guest && !place.recoverable { OnPanic::EndContext } else { OnPanic::EndThread };
    let access = if writes_guest && place.recoverable { Access::Write } else { Access::Read };
    let foreign = first_home.is_some().then_some(access);

    // On a queue of ours, the launch goes into the stream of its first slice, between the queue's other work.
    let stream = place.cudarc.or(first_home.as_deref()).expect("the stream or a slice is cudarc's");
    let raw = RawStream::of(stream);
    if place.cudarc.is_none() && (place.route.timeline != DEFAULT_TIMELINE || raw != RawStream::DEFAULT) {
        place.route.via = Some(raw);
        refuse_capture(&place, "launch through another queue")?;
        scheduler.schedule().lead(&gpu.context.enter()?, place.route.timeline, raw)?;
    }
    let is_captured = place.cudarc.is_some() && is_capturing(&place)?;
    if is_captured && operands(args).next().is_some() {
        return Err(being_captured("use a buffer"));
    }
    if is_captured && launch.interface.prints {
        return Err(being_captured("launch a kernel that prints"));
    }

    let _no_replay = device.hold_off_replays(operands(args).map(Operand::tracked));
    if on_panic == OnPanic::EndContext {
        for Operand { allocation, .. } in operands(args) {
            device.resolve_buffer(&allocation.history)?;
            device.with_faults(|faults| faults.take_from_buffer(allocation.history.id))?;
        }
    }
    Lender { scheduler, stream, is_captured }.with_addresses(args, 0, &mut |args| {
        // cudarc keeps the failure of a wait for later.
        stream.context().check_err().map_err(|error| gpu.context.error_of_cudarc(error))?;
        if foreign.is_some() {
            // The guests' alignment is known only now.
            args::check(device, launch, args)?;
        }
        let submission = Submission { place: &place, launch, args, on_panic, foreign };
        // SAFETY: the caller vouches for the types, and the stream has been made to wait for the guests.
        unsafe { if is_captured { capture(scheduler, &submission, raw) } else { submission.run() } }
    })
}

/// Adds a launch to the graph that cudarc is making of `stream`.
///
/// # Safety
///
/// The arguments have the types that the kernel was compiled for, and are cudarc's to keep alive.
unsafe fn capture(scheduler: &Scheduler, submission: &Submission<'_>, stream: RawStream) -> Result<()> {
    let Submission { place, launch, args, on_panic, .. } = *submission;
    let gpu = &scheduler.gpu;
    let current = gpu.context.enter()?;
    let (prepared, record) = current.beside_capture(|| {
        let prepared = gpu::prepare(gpu, launch, args, on_panic)?;
        let mut captured = lock(&scheduler.captured);
        captured.is_in_use = true;
        let own = || captured.take_record(scheduler, stream, launch.kernel, place.handle);
        Ok::<_, Error>((prepared, prepared.shared_record.map_or_else(own, Ok)?))
    })?;
    // SAFETY: the record lasts as long as the graph, and the caller vouches for the rest.
    unsafe { prepared.issue(&current, args, stream, record) }
        .map_err(|error| gpu::explain_failure(gpu, launch, prepared.function, error))
}

fn check_guests(place: &Place<'_>, launch: &Launch, args: &[Arg<'_>]) -> Result<()> {
    for (number, guest) in (1..).zip(args).filter_map(|(number, arg)| Some((number, arg.guest.as_ref()?))) {
        let problem = if !place.device.gpu().is_some_and(|gpu| gpu.context.is(guest.home().context())) {
            "of another device or context\nhelp: launch on a stream of the slice's own context"
        } else if place.recorder.is_some() {
            "which a graph cannot keep alive\nhelp: use a `Buffer`, or capture with cudarc"
        } else {
            continue;
        };
        return Err(Error::invalid(format!(
            "cannot launch kernel `{}` on {}: its argument {number} is a slice of cudarc's, {problem}",
            launch.kernel.name(),
            place.device.label(),
        )));
    }
    Ok(())
}

/// Borrows guests for work in one stream.
#[derive(Clone, Copy)]
struct Lender<'a> {
    scheduler: &'a Scheduler,
    stream: &'a CudaStream,
    is_captured: bool,
}

impl Lender<'_> {
    /// Calls `work` once cudarc has given the address of each guest from `start` on. It recurses so that cudarc's
    /// guards can lie on the stack.
    fn with_addresses(
        self,
        args: &mut [Arg<'_>],
        start: usize,
        work: &mut dyn FnMut(&[Arg<'_>]) -> Result<()>,
    ) -> Result<()> {
        let Some((index, guest)) =
            (start..args.len()).find_map(|index| Some((index, args[index].guest.take()?)))
        else {
            return work(args);
        };
        let mut go_on = |lent: u64| {
            if let Value::Slice { address, .. } = &mut args[index].value {
                // An empty slice of cudarc's may be null, which one of Rust's never is.
                *address += if lent == 0 { ALIGN as u64 } else { lent };
            }
            self.with_addresses(args, index + 1, work)
        };
        // SAFETY: the guest was taken out of its argument.
        unsafe { self.lend_in_order(guest, &mut go_on) }
    }

    /// cudarc's events are not enough for a slice that is used away from its home stream. It keeps none unless the
    /// slice's own `CudaContext` has made a stream, and it remembers only the last read. So the home stream waits for
    /// the work, and the slice's event is recorded there, where it follows every such read.
    ///
    /// # Safety
    ///
    /// No copy of the guest is used meanwhile.
    unsafe fn lend_in_order(self, guest: Guest<'_>, work: Work<'_>) -> Result<()> {
        let here = RawStream::of(self.stream);
        let there = RawStream::of(guest.home());
        if here == there || self.is_captured {
            // SAFETY: the contract is the same.
            return unsafe { guest.lend(self.stream, work) };
        }
        let home = Arc::clone(guest.home());
        let current = self.scheduler.gpu.context.enter()?;
        if current.is_capturing(there)? {
            return Err(being_captured("launch elsewhere with a slice that was made"));
        }
        if !home.context().is_managing_stream_synchronization() {
            self.scheduler.schedule().bridge(&current, there, here)?;
        }
        // SAFETY: the contract is the same.
        let queued = unsafe { guest.lend(self.stream, work) };
        let bridged = self.scheduler.schedule().bridge(&current, here, there);
        bridged.or_else(|_| current.synchronize(here))?;
        if matches!(guest.0, Borrow::Shared(_)) || !self.stream.context().is_managing_stream_synchronization()
        {
            // SAFETY: the first loan has ended.
            unsafe { guest.lend(&home, &mut |_| Ok(())) }?;
        }
        queued
    }
}

fn is_capturing(place: &Place<'_>) -> Result<bool> {
    let (Some(gpu), Some(via)) = (place.device.gpu(), place.route.via) else { return Ok(false) };
    gpu.context.enter()?.is_capturing(via)
}

/// Fails if cudarc is making a graph of the place's stream, whose replays could not be put in order.
pub(crate) fn refuse_capture(place: &Place<'_>, action: &str) -> Result<()> {
    if is_capturing(place)? { Err(being_captured(action)) } else { Ok(()) }
}

fn being_captured(action: &str) -> Error {
    Error::invalid(format!(
        "cannot {action} on a stream that cudarc is capturing\nhelp: its graphs can hold only plain launches on its \
         own slices; for more, use `Device::capture`"
    ))
}
