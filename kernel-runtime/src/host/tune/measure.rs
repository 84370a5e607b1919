//! Times candidates on the user's own data, and puts that back as it was.

use crate::error::{Error, Result, code};
use crate::host::backend::Value;
use crate::host::handles::queue::sealed::Sealed;
use crate::host::handles::{Device, Stream};
use crate::host::memory::{Location, Transfer};
use crate::host::submit::Step;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

/// The timed runs of each candidate, after one that compiles its kernels. The interpreter is slow and steady.
const GPU_ROUNDS: usize = 9;
const CPU_ROUNDS: usize = 3;

/// Each candidate's median time, or why this device cannot run it.
///
/// # Safety
///
/// What the steps write is borrowed exclusively.
pub(super) unsafe fn measure(device: &Device, candidates: &[Vec<Step>]) -> Result<Vec<Result<Duration>>> {
    // A stream of its own keeps the candidates' faults apart from the user's.
    let stream = device.stream()?;
    let place = stream.place()?;
    let steps = || candidates.iter().flatten();
    // SAFETY: the ranges are those that the steps write.
    let backup = |Written { start, bytes }| unsafe { Transfer::backup(start, bytes) };
    let backups = written(steps()).into_iter().map(backup).collect::<Result<Vec<_>>>()?;
    let copy = |way: usize| backups.iter().try_for_each(|pair| pair[way].run(place.route));

    // The steps run as a graph's do, without the borrows that they were recorded with.
    let _alone = device.state.replays.write().unwrap_or_else(PoisonError::into_inner);
    if steps()
        .any(|step| matches!(step, Step::Transfer(copy) if copy.operands().any(|operand| operand.allocation.is_lent())))
    {
        return Err(Error::invalid(
            "cannot tune a copy of pinned memory that is lent out\nhelp: first drop what `read` gave"
                .to_owned(),
        ));
    }
    copy(0)?;
    let rounds = if device.is_gpu() { GPU_ROUNDS } else { CPU_ROUNDS };
    let times = take_turns(&stream, candidates, rounds, || copy(1));
    let restored = copy(1);
    // Only the first fault is reported, and no buffer is left with another.
    while matches!(stream.synchronize(), Err(Error::Fault(_))) {}
    restored.and(times)
}

/// In rounds, so that a change in the clock rate or in other load touches all alike.
fn take_turns(
    stream: &Stream,
    candidates: &[Vec<Step>],
    rounds: usize,
    restore: impl Fn() -> Result<()>,
) -> Result<Vec<Result<Duration>>> {
    let place = stream.place()?;
    let mut samples: Vec<Result<Vec<Duration>>> = candidates.iter().map(|_| Ok(Vec::new())).collect();
    for _ in 0..=rounds {
        for (steps, samples) in candidates.iter().zip(&mut samples) {
            let Ok(times) = samples else { continue };
            restore()?;
            match stream.time(|| steps.iter().try_for_each(|step| step.run(&place))) {
                Ok(time) => times.push(time),
                Err(error) if rules_out(&error) => *samples = stream.synchronize().map(|()| Err(error))?,
                Err(error) => return Err(error),
            }
        }
    }
    let median = |mut times: Vec<Duration>| {
        times[1..].sort();
        times[1 + rounds / 2]
    };
    Ok(samples.into_iter().map(|times| times.map(median)).collect())
}

/// Whether the error means only that a candidate does not suit this device or its kernel.
fn rules_out(error: &Error) -> bool {
    matches!(error, Error::Limit(_) | Error::Unsupported(_) | Error::Invalid(_))
        || error.driver_code() == Some(code::LAUNCH_OUT_OF_RESOURCES)
}

struct Written {
    start: Location,
    bytes: usize,
}

/// Each range that the steps can write, with those that overlap made one.
fn written<'a>(steps: impl Iterator<Item = &'a Step>) -> Vec<Written> {
    let mut ranges = Vec::new();
    for step in steps {
        match step {
            Step::Launch(kept) => ranges.extend(kept.args().iter().filter_map(|arg| {
                let Value::Slice { address, len, element_size, mutable: true } = arg.value else {
                    return None;
                };
                let start = Location { allocation: Arc::clone(arg.allocation?), address };
                Some(Written { start, bytes: len as usize * element_size })
            })),
            Step::Transfer(transfer) => {
                ranges.push(Written { start: transfer.to.clone(), bytes: transfer.bytes })
            }
        }
    }
    ranges.sort_by_key(|range| (Arc::as_ptr(&range.start.allocation), range.start.address));
    ranges.dedup_by(|next, kept| {
        let offset = next.start.address.wrapping_sub(kept.start.address) as usize;
        let joins = Arc::ptr_eq(&next.start.allocation, &kept.start.allocation) && offset <= kept.bytes;
        if joins {
            kept.bytes = kept.bytes.max(offset + next.bytes);
        }
        joins
    });
    ranges
}
