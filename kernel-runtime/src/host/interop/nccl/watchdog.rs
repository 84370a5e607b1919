//! Owns a communicator, and keeps a rank that has died from hanging this one.
//!
//! NCCL's kernels wait for their peers for ever, and so does whatever waits for those kernels. So a thread watches
//! the collectives that are under way. If NCCL reports an error or the oldest takes too long, it aborts the
//! communicator. That ends the kernels with whatever results, so each collective that had not been seen to end
//! becomes an error of the data that it wrote.
//!
//! The thread must not call the driver before it aborts: another may be waiting for those kernels in `cuMemFree`, and
//! hold the driver's lock. So the stream counts the collectives that have ended in a word of the host's memory.

use crate::driver::nccl::{Comm, Operation, Progress};
use crate::driver::{Current, RawStream};
use crate::error::{DriverError, Error, Result};
use crate::host::backend::pointer;
use crate::host::lock;
use crate::host::memory::{Allocation, Storage};
use crate::host::tracking::DeviceState;
use std::alloc::Layout;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const PERIOD: Duration = Duration::from_millis(50);
/// The timeout while a panicking thread waits in a drop. The others may be waiting for a call that it will never make.
const TIMEOUT_IN_PANIC: Duration = Duration::from_secs(2);
/// How long the others get to take what this rank has sent, once its own work has ended.
const TIMEOUT_TO_FINALIZE: Duration = Duration::from_secs(10);

struct Failure {
    error: Error,
    /// How many collectives had ended well by then.
    survivors: u64,
}

/// Names a collective.
pub(super) struct Ticket {
    number: u64,
    failure: Arc<OnceLock<Failure>>,
}

impl Ticket {
    /// Why it was cut short, if it was. The answer is final once its work has ended.
    pub fn failure(&self) -> Option<Error> {
        self.failure
            .get()
            .filter(|failure| self.number >= failure.survivors)
            .map(|failure| failure.error.clone())
    }
}

struct Group {
    device: &'static DeviceState,
    /// `None` once it has been aborted or destroyed.
    comm: Option<Comm>,
    timeout: Duration,
    /// How many collectives have been seen to end.
    ended: u64,
    started: u64,
    /// The low half of the number that have ended.
    counter: Arc<Allocation>,
    /// When the oldest that is under way became that.
    since: Instant,
    failure: Arc<OnceLock<Failure>>,
}

pub(super) struct Watchdog {
    group: Arc<Mutex<Group>>,
    thread: Option<JoinHandle<()>>,
    /// Pinned memory that each collective writes.
    pub counter: Arc<Allocation>,
}

impl Watchdog {
    pub fn join(
        device: &'static DeviceState,
        id: [u8; 128],
        rank: i32,
        ranks: i32,
        timeout: Duration,
    ) -> Result<Watchdog> {
        let counter = Allocation::new(device, Storage::Pinned, 1, Layout::new::<AtomicU32>())?;
        // SAFETY: that word was just allocated.
        unsafe { pointer(counter.address).cast::<u32>().write(0) };
        let comm = Some(Comm::join(&enter(device)?, id, rank, ranks)?);
        let failure = Arc::default();
        let mut group = Group {
            device,
            comm,
            timeout,
            ended: 0,
            started: 0,
            counter: Arc::clone(&counter),
            since: Instant::now(),
            failure,
        };
        group.guard(|group| group.complete_call(timeout, "join"))?;
        let mut watchdog = Watchdog { group: Arc::new(Mutex::new(group)), thread: None, counter };
        let group = Arc::clone(&watchdog.group);
        let thread = thread::Builder::new().name("kernel-nccl".to_owned()).spawn(move || {
            let _current = enter(device);
            while lock(&group).guard(Group::check).is_ok() {
                thread::park_timeout(PERIOD);
            }
        });
        watchdog.thread =
            Some(thread.map_err(|error| failed(format!("cannot start a thread to watch NCCL: {error}")))?);
        Ok(watchdog)
    }

    /// Queues `operations` as one collective. An error means that nothing was done, and a ticket may have one too.
    ///
    /// # Safety
    ///
    /// Each input and output has the size that its pattern calls for, and lasts until the work has ended, and no
    /// rival work uses it. The caller stamps the work on [`counter`](Self::counter).
    pub unsafe fn start(&self, operations: &[Operation], stream: RawStream) -> Result<Ticket> {
        let mut group = lock(&self.group);
        group.comm()?;
        let number = group.started;
        let _ = group.guard(|group| {
            let current = enter(group.device)?;
            // SAFETY: each call is completed under the lock, and the caller vouches for the rest.
            unsafe { group.comm()?.start(operations, stream) }?;
            group.complete_call(group.timeout, "connect")?;
            group.count_ended();
            if group.is_idle() {
                group.since = Instant::now();
            }
            group.started += 1;
            // SAFETY: the caller stamps the work on the counter too.
            unsafe { current.queue_store(stream, group.counter.address, group.started as u32) }
        });
        Ok(Ticket { number, failure: Arc::clone(&group.failure) })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let mut group = lock(&self.group);
        let _current = enter(group.device);
        let closed = group.guard(|group| {
            if thread::panicking() {
                return Err(failed("the communicator was aborted, because its thread panicked".to_owned()));
            }
            group.close()
        });
        if let Err(error) = closed {
            log::warn!("a communicator was aborted: {error}");
        }
        drop(group);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}

impl Group {
    fn comm(&self) -> Result<&Comm> {
        self.comm.as_ref().ok_or_else(|| match self.failure.get() {
            Some(failure) => failure.error.clone(),
            None => failed("the communicator is closed".to_owned()),
        })
    }

    /// Does `work`, and aborts the communicator if that fails.
    fn guard(&mut self, work: impl FnOnce(&mut Group) -> Result<()>) -> Result<()> {
        self.comm()?;
        let Err(error) = work(self) else { return Ok(()) };
        self.count_ended();
        // This comes first, so that whoever sees the work end sees why.
        let _ = self.failure.set(Failure { error: error.clone(), survivors: self.ended });
        if let Some(comm) = self.comm.take() {
            comm.abort();
        }
        Err(error)
    }

    fn count_ended(&mut self) {
        // SAFETY: the word lasts as long as `self`, and the GPU writes it whole.
        let count =
            unsafe { AtomicU32::from_ptr(pointer(self.counter.address).cast()) }.load(Ordering::Acquire);
        if let more @ 1.. = count.wrapping_sub(self.ended as u32) {
            self.ended += u64::from(more);
            self.since = Instant::now();
        }
    }

    fn is_idle(&self) -> bool {
        self.ended == self.started
    }

    fn check(&mut self) -> Result<()> {
        self.comm()?.progress()?;
        self.device.usable()?;
        self.count_ended();
        let is_unwinding = self.device.unwinding.load(Ordering::Relaxed) > 0;
        let timeout = if is_unwinding { self.timeout.min(TIMEOUT_IN_PANIC) } else { self.timeout };
        if !self.is_idle() && self.since.elapsed() > timeout {
            return Err(timed_out("finish a collective", timeout));
        }
        Ok(())
    }

    /// Waits until the last call has taken effect, for which the other ranks have to `act`.
    fn complete_call(&self, timeout: Duration, act: &str) -> Result<()> {
        let start = Instant::now();
        while self.comm()?.progress()? == Progress::Pending {
            match start.elapsed() {
                waited if waited > timeout => return Err(timed_out(act, timeout)),
                waited if waited > Duration::from_millis(1) => thread::sleep(Duration::from_millis(1)),
                _ => thread::yield_now(),
            }
        }
        Ok(())
    }

    /// An abort would lose what this rank has sent and the others have yet to get. The work has ended.
    fn close(&mut self) -> Result<()> {
        self.comm()?.finalize()?;
        self.complete_call(self.timeout.min(TIMEOUT_TO_FINALIZE), "leave")?;
        self.comm.take().map_or(Ok(()), Comm::destroy)
    }
}

fn enter(device: &DeviceState) -> Result<Current<'_>> {
    device.gpu().expect("a communicator has a GPU").context.enter()
}

fn failed(text: String) -> Error {
    Error::Driver(DriverError::of_nccl(text))
}

fn timed_out(act: &str, timeout: Duration) -> Error {
    failed(format!(
        "NCCL timed out: the other ranks did not {act} within {timeout:?}\nhelp: check that each is alive and makes the \
         same calls; `Communicator::with_timeout` allows more time"
    ))
}
