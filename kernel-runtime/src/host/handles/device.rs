//! The handle on a device, and the choice of one.

use super::buffer::Buffer;
use super::event;
use super::graph::Graph;
use super::pinned::Pinned;
use super::stream::Stream;
use crate::Plain;
use crate::driver::Driver;
use crate::error::{Error, Result};
use crate::host::backend::cpu::Rewrite;
use crate::host::memory::{self, Repairs, Storage, pool};
use crate::host::submit::Place;
use crate::host::tracking::{DEFAULT_TIMELINE, DeviceState, Id, Route, Timelines};
use crate::host::{setting, tell_user};
use std::cmp::Reverse;
use std::fmt;
use std::sync::Once;
use std::time::Duration;

/// A handle on a GPU or on the CPU.
///
/// All handles on one device share its buffers and its compiled kernels. Each handle, a clone too, has the
/// faults of its own launches. `Display` gives a line that describes the device.
///
/// A fault that was never collected is printed to stderr once its handle, and the buffers that it has reached, have
/// been dropped, or else when the process ends. Dropping a device's last handle waits for its launches.
pub struct Device {
    pub(crate) state: &'static DeviceState,
    pub(crate) id: Id,
    rewrite: Option<Rewrite>,
}

/// For tests: a handle on the CPU device, with which they run the IR that a GPU would get.
///
/// # Safety
///
/// The program does what the kernel does.
pub unsafe fn rewriting(rewrite: Rewrite) -> Device {
    let mut device = Device::cpu();
    device.rewrite = Some(rewrite);
    device
}

impl Device {
    pub(crate) fn new(state: &'static DeviceState) -> Device {
        Device { state, id: state.open_handle(), rewrite: None }
    }

    #[inline]
    pub(crate) fn place_at<'a>(&self, route: Route) -> Place<'a> {
        Place {
            device: self.state,
            handle: self.id,
            route,
            rewrite: self.rewrite,
            recorder: None,
            #[cfg(feature = "cudarc-0_19")]
            cudarc: None,
            #[cfg(feature = "cudarc-0_19")]
            recoverable: false,
        }
    }

    /// GPU `ordinal`, counting from 0 among those that `CUDA_VISIBLE_DEVICES` leaves.
    pub fn gpu(ordinal: usize) -> Result<Device> {
        DeviceState::of_gpu(ordinal).map(Device::new)
    }

    /// The CPU, which interprets kernels on all its cores and has an H100's limits.
    pub fn cpu() -> Device {
        Device::new(DeviceState::of_cpu(false))
    }

    /// The CPU, with checks for data races, reads of unwritten shared memory, and misused barriers. What they
    /// find comes back as [`Error::Fault`]. It is a device of its own, with its own buffers.
    pub fn checked() -> Device {
        Device::new(DeviceState::of_cpu(true))
    }

    /// The fastest GPU that can be opened.
    ///
    /// With no driver or no GPU it gives the CPU, and says so once on stderr. A broken driver is an error.
    /// `KERNEL_DEVICE` overrides the choice with `cpu`, `checked`, `gpu` or `gpu:N`.
    pub fn best() -> Result<Device> {
        let Some(name) = setting("KERNEL_DEVICE")? else {
            return Device::best_gpu().or_else(Device::fall_back);
        };
        log::info!("`KERNEL_DEVICE` is `{name}`");
        match (name.as_str(), name.strip_prefix("gpu:").map(str::parse)) {
            ("cpu", _) => Ok(Device::cpu()),
            ("checked", _) => Ok(Device::checked()),
            ("gpu", _) => Device::best_gpu(),
            (_, Some(Ok(ordinal))) => Device::gpu(ordinal),
            _ => Err(Error::invalid(format!(
                "`KERNEL_DEVICE` is `{name}`, which names no device\nhelp: set it to `cpu`, `checked`, `gpu` or \
                 `gpu:N`"
            ))),
        }
    }

    fn best_gpu() -> Result<Device> {
        let driver = Driver::get()?;
        let mut ordinals: Vec<_> = (0..driver.gpu_count).collect();
        ordinals.sort_by_cached_key(|&ordinal| {
            Reverse(driver.properties(ordinal).ok().map(|gpu| (gpu.gflops(), gpu.sm, gpu.memory)))
        });
        log::debug!("the GPUs, fastest first, are {ordinals:?}");
        // A driver without a GPU is an error above.
        Device::gpu(ordinals[0]).or_else(|error| {
            let Some(other) = ordinals[1..].iter().find_map(|&ordinal| Device::gpu(ordinal).ok()) else {
                return Err(error);
            };
            log::warn!(
                "using {}, because GPU {} cannot be opened: {error}",
                other.state.label(),
                ordinals[0]
            );
            Ok(other)
        })
    }

    fn fall_back(error: Error) -> Result<Device> {
        static NOTE: Once = Once::new();
        let Error::NoDevice(why) = error else { return Err(error) };
        log::info!("using the CPU device: {why}");
        NOTE.call_once(|| {
            let why = why.to_string();
            let cause = why.lines().next().unwrap_or_default();
            tell_user(format_args!("note: kernels run on the CPU, because {cause}"));
        });
        Ok(Device::cpu())
    }

    /// How many GPUs there are: 0 with no driver, and an error with a broken one.
    pub fn gpu_count() -> Result<usize> {
        match Driver::get() {
            Err(Error::NoDevice(_)) => Ok(0),
            driver => driver.map(|driver| driver.gpu_count),
        }
    }

    /// A new buffer with a copy of `values`.
    ///
    /// A kernel can read any type without references, cells or a destructor, and write one for which all bytes are valid.
    pub fn upload<T: Send + Sync + 'static>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: it is overwritten at once.
        let mut buffer = unsafe { Buffer::allocate(self.state, Storage::Device, values.len()) }?;
        buffer.copy_from_slice(values)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Repairs::learn_plain::<T>();
        // SAFETY: zeros are a valid `Plain` value.
        unsafe { Buffer::zeros(self.state, len) }
    }

    /// As [`zeros`](Self::zeros), for bytemuck's `Pod` types, such as glam's.
    pub fn zeroed<T: bytemuck::Pod + Send + Sync>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: zeros are a valid `Pod` value.
        unsafe { Buffer::zeros(self.state, len) }
    }

    /// A new buffer of `len` unspecified values, for an output that a launch fills.
    ///
    /// They may be what another buffer of this process held. [`Device::checked`] reports a read of one.
    pub fn uninit<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        Repairs::learn_plain::<T>();
        // SAFETY: any bytes are a valid `Plain` value, once repaired.
        unsafe { Buffer::uninit(self.state, Storage::Device, len) }
    }

    /// New host memory of `len` elements whose bytes are all zero, which a [`Stream`] copies to and from
    /// without making the host wait.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<T>> {
        Pinned::zeros(self.state, len)
    }

    /// A new queue, whose work can run beside that of the device's other queues.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self.clone())
    }

    /// Records the launches and copies that `work` asks of the stream that it is given, and runs none of them.
    ///
    /// Whatever else `work` does happens now and only once, as do a buffer's own methods, such as `fill`.
    pub fn capture(&self, work: impl FnOnce(&Stream) -> Result<()>) -> Result<Graph> {
        Graph::capture(self, work)
    }

    /// Gives the memory of dropped [pooled buffers](Stream::zeros) back to the driver, and says how many bytes
    /// that was. This also happens when a new buffer would not fit otherwise.
    pub fn release_pool(&self) -> Result<usize> {
        self.state.scheduler().map_or(Ok(0), pool::release)
    }

    /// Waits for all work on the device, on every stream.
    ///
    /// If launches through this handle have panicked, each call returns one of their faults, the oldest first.
    /// No buffer returns that fault afterwards.
    pub fn synchronize(&self) -> Result<()> {
        self.state.scheduler().map_or(Ok(()), |scheduler| scheduler.drain(DEFAULT_TIMELINE))?;
        self.state.collect_handle(self.id, Timelines::ALL)
    }

    /// How long the device takes over the launches and copies that `work` asks for. It ends with
    /// [`synchronize`](Self::synchronize).
    ///
    /// A GPU measures with its own clock. A kernel's first launch includes its compilation, so
    /// [`preload`](crate::Kernel::preload) it, or launch it once before.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let since = self.state.scheduler().map(|scheduler| (scheduler, scheduler.schedule().now()));
        let time = event::time(self.state, DEFAULT_TIMELINE, || {
            work()?;
            // The end is marked on the default stream, and some of the work may be on others.
            since.map_or(Ok(()), |(scheduler, since)| {
                scheduler.schedule().gather(&scheduler.gpu.context.enter()?, since)
            })
        })?;
        self.synchronize().map(|()| time)
    }

    /// The GPU's product name, `CPU` or `checked CPU`.
    pub fn name(&self) -> &str {
        &self.state.description().name
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.state.gpu().is_some()
    }

    /// A GPU's compute capability, such as `(9, 0)`. `None` for the CPU.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.state.gpu().map(|gpu| (gpu.properties.sm / 10, gpu.properties.sm % 10))
    }

    /// How many multiprocessors the GPU has, for a kernel that keeps one block on each. For the CPU, its cores.
    pub fn multiprocessors(&self) -> usize {
        match self.state.gpu() {
            Some(gpu) => gpu.properties.multiprocessors as usize,
            None => std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    /// The bytes of memory that are free now, which other processes can change. For the CPU it is the
    /// system's estimate, or `isize::MAX` where there is none.
    pub fn free_memory(&self) -> Result<usize> {
        memory::free_memory(self.state)
    }

    /// The most shared memory that a block can have, static and dynamic together, in bytes.
    pub fn max_shared_bytes(&self) -> usize {
        self.state.description().limits.shared_bytes as usize
    }
}

/// A new handle on the same device, with no faults of its own yet.
impl Clone for Device {
    fn clone(&self) -> Device {
        Device::new(self.state)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        self.state.close_handle(self.id);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.state.description().line)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.state.label()).finish()
    }
}
