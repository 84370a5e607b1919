//! Launches that have one of cudarc's streams as their queue, or its slices among their arguments.

mod captured;
mod lend;
mod slices;
mod streams;

#[cfg(feature = "nccl")]
pub(super) use lend::lend_span;
pub use lend::{lend, lend_mut};
pub use slices::Guest;
pub(super) use streams::refuse_capture;
pub use streams::synchronize;

use super::allocation::ALIGN;
use super::grid::Grid;
use super::kernel::Kernel;
use super::launch::{Arg, Launch, Payload, launch_on};
use super::lock;
use super::queue::Place;
use super::schedule::DEFAULT_LANE;
use crate::driver::RawStream;
use crate::error::{Error, Result};
use cudarc::driver::CudaStream;
use std::sync::Arc;

/// # Safety
///
/// As for [`launch`](super::launch::launch).
pub(super) unsafe fn launch(
    mut place: Place<'_>,
    kernel: &'static Kernel,
    grid: Grid,
    args: &mut [Arg<'_>],
) -> Result<()> {
    check_guests(place, kernel, args)?;
    let (device, lane) = (place.device, place.route.lane);
    let gpu = device.engine.gpu().expect("the stream or a slice is of a GPU");
    // On a queue of ours, the launch goes into the stream of its first slice, between the queue's other work.
    let mut homes = args.iter().filter_map(|arg| arg.1.as_ref().map(Guest::home));
    let home = if place.cudarc.is_none() { homes.next().map(Arc::clone) } else { None };
    let stream = place.cudarc.or(home.as_deref()).expect("the stream or a slice is cudarc's");
    let raw = RawStream::of(stream);
    if home.is_some() && (lane, raw) != (DEFAULT_LANE, RawStream::DEFAULT) {
        place.route.via = Some(raw);
        refuse_capture(place, "launch through another queue")?;
        gpu.schedule().lead(&gpu.context.enter()?, lane, raw)?;
    }
    let capturing = home.is_none() && streams::is_capturing(place)?;
    with_addresses(stream, args, 0, &mut |args| {
        // cudarc keeps the failure of a wait for later.
        stream.context().check_err().map_err(Error::of_cudarc)?;
        if !capturing {
            // SAFETY: the caller vouches for the types, and cudarc has made the stream wait for its slices.
            return unsafe { launch_on(place, kernel, grid, args) };
        }
        let launch =
            Launch { device, route: place.route, kernel, interface: kernel.interface()?, grid, args };
        launch.check_arguments()?;
        if launch.uses().next().is_some() {
            refuse_capture(place, "use a buffer")?;
        }
        if launch.interface.prints {
            refuse_capture(place, "launch a kernel that prints")?;
        }
        if grid.is_empty() {
            return Ok(());
        }
        // SAFETY: as above, and the graph holds only cudarc's memory.
        unsafe { lock(&streams::adopt(stream)?.captured).launch(gpu, &launch, raw) }
    })
}

fn check_guests(place: Place<'_>, kernel: &Kernel, args: &[Arg<'_>]) -> Result<()> {
    let engine = place.device.engine;
    for (index, guest) in args.iter().enumerate().filter_map(|(index, arg)| Some((index, arg.1.as_ref()?))) {
        let problem = if !engine.gpu().is_some_and(|gpu| gpu.context.is(guest.home().context())) {
            "of another device or context\nhelp: launch on a stream of the slice's own context"
        } else if place.recorder.is_some() {
            "which a graph cannot keep alive\nhelp: use a `Buffer`, or capture with cudarc"
        } else {
            continue;
        };
        return Err(Error::invalid(format!(
            "cannot launch kernel `{}` on {}: its argument {} is a slice of cudarc's, {problem}",
            kernel.name(),
            engine.label,
            index + 1
        )));
    }
    Ok(())
}

/// Calls `work` once cudarc has given the address of each of its slices from `start` on. It recurses so that
/// cudarc's guards can lie on the stack.
fn with_addresses(
    stream: &CudaStream,
    args: &mut [Arg<'_>],
    start: usize,
    work: &mut dyn FnMut(&[Arg<'_>]) -> Result<()>,
) -> Result<()> {
    let Some((index, guest)) = (start..args.len()).find_map(|index| Some((index, args[index].1.take()?)))
    else {
        return work(args);
    };
    let mut go_on = |lent: u64| {
        if let Payload::Slice { address, .. } = &mut args[index].0 {
            // An empty slice of cudarc's may be null, which one of Rust's never is.
            *address = if lent == 0 { ALIGN as u64 } else { lent };
        }
        with_addresses(stream, args, index + 1, work)
    };
    // SAFETY: the guest was taken out of its argument.
    unsafe { guest.lend(stream, &mut go_on) }
}

/// A kernel may leave any byte in a `bool`. Our reads mend that, and cudarc's would hand it to safe code.
const fn refuse_bools<T: crate::Plain>() {
    assert!(!T::HAS_BOOL, "cudarc cannot safely read a `bool` that a kernel wrote: use `u8` in its place");
}
