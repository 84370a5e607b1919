//! Collectives among GPUs, on one machine or many, through NCCL. This needs the feature `nccl`.
//!
//! Each *rank* is a process with one GPU. Rank 0 makes an [`Id`] and gives its bytes to the others, in any way.
//!
//! ```no_run
//! use kernel_runtime::nccl::{Communicator, Id, Reduce};
//!
//! # fn main() -> kernel_runtime::Result<()> {
//! # let (rank, ranks, id) = (0, 1, Id::new()?);
//! let dev = kernel_runtime::Device::gpu(rank)?;
//! let group = Communicator::new(&dev, id, rank, ranks)?;
//! let mut sums = dev.upload(&[1.0f32, 2.0])?;
//! group.all_reduce(&mut sums, Reduce::Sum)?;
//! assert_eq!(sums.to_vec()?, [ranks as f32, 2.0 * ranks as f32]);
//! # Ok(())
//! # }
//! ```

use super::cudarc::lend_span;
use super::device::Device;
use super::slice::{Slice, SliceMut};
use crate::Plain;
use crate::error::{DriverError, Error, Result};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream};
use cudarc::nccl::result::{NcclError, NcclStatus};
use cudarc::nccl::sys::ncclDataType_t;
use cudarc::nccl::{Comm, NcclType, ReduceOp};
use std::fmt;
use std::sync::Arc;

/// Names a group of ranks, and says where its rank 0 listens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id([u8; 128]);

impl Id {
    /// A new one, for rank 0. NCCL starts listening for the other ranks on a network interface, which
    /// `NCCL_SOCKET_IFNAME` can name.
    pub fn new() -> Result<Id> {
        load()?;
        let id = cudarc::nccl::Id::new().map_err(|error| failed("ncclGetUniqueId", error))?;
        Ok(Id(id.internal().map(|byte| byte.to_ne_bytes()[0])))
    }

    /// What to send to the other ranks.
    pub fn to_bytes(self) -> [u8; 128] {
        self.0
    }

    /// The id whose [`to_bytes`](Self::to_bytes) gave these.
    pub fn from_bytes(bytes: [u8; 128]) -> Id {
        Id(bytes)
    }
}

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduce {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Their sum, divided by the number of ranks.
    Mean,
}

impl Reduce {
    fn op(self) -> ReduceOp {
        match self {
            Reduce::Sum => ReduceOp::Sum,
            Reduce::Product => ReduceOp::Prod,
            Reduce::Min => ReduceOp::Min,
            Reduce::Max => ReduceOp::Max,
            Reduce::Mean => ReduceOp::Avg,
        }
    }
}

mod sealed {
    pub trait Sealed {
        const TYPE: super::ncclDataType_t;
    }
}

/// A number that NCCL can move and combine. The trait is sealed.
pub trait Element: Plain + sealed::Sealed {}

macro_rules! elements {
    ($($ty:ty: $name:ident),*) => {$(
        impl sealed::Sealed for $ty {
            const TYPE: ncclDataType_t = ncclDataType_t::$name;
        }

        impl Element for $ty {}
    )*};
}

elements!(i8: ncclInt8, u8: ncclUint8, i32: ncclInt32, u32: ncclUint32, i64: ncclInt64, u64: ncclUint64);
elements!(half::f16: ncclFloat16, half::bf16: ncclBfloat16, f32: ncclFloat32, f64: ncclFloat64);

/// An element as cudarc takes it. cudarc's own feature for the 16-bit floats would add several crates to a build.
#[repr(transparent)]
struct Wire<T>(T);

impl<T: Element> NcclType for Wire<T> {
    fn as_nccl_type() -> ncclDataType_t {
        T::TYPE
    }
}

/// One rank's membership of a group.
///
/// Every rank makes the same calls in the same order, with the same lengths. A call queues its work and returns.
/// The work has a stream of its own, and takes its turn with all else that uses its buffers. A fault stays on its
/// rank: the others get unspecified numbers, and no error. Dropping a communicator waits for its work.
pub struct Communicator {
    comm: Comm,
    stream: Arc<CudaStream>,
}

impl Communicator {
    /// Joins the group as `rank` of `ranks`, counting from 0. It waits until all have joined.
    pub fn new(device: &Device, id: Id, rank: usize, ranks: usize) -> Result<Communicator> {
        if rank >= ranks || i32::try_from(ranks).is_err() {
            return Err(no_such_rank(rank, ranks));
        }
        let Some(gpu) = device.engine.gpu() else {
            return Err(Error::unsupported(format!("NCCL needs a GPU, but this is {}", device.engine.label)));
        };
        load()?;
        let context = CudaContext::new(gpu.properties.ordinal).map_err(Error::of_cudarc)?;
        // SAFETY: the only slices in this context are lent buffers, which keep their own order.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream().map_err(Error::of_cudarc)?;
        let id = cudarc::nccl::Id::uninit(id.0.map(|byte| std::ffi::c_char::from_ne_bytes([byte])));
        let comm = Comm::from_rank(Arc::clone(&stream), rank, ranks, id);
        Ok(Communicator { comm: comm.map_err(|error| failed("ncclCommInitRank", error))?, stream })
    }

    /// This rank's number.
    pub fn rank(&self) -> usize {
        self.comm.rank()
    }

    /// How many ranks there are.
    pub fn ranks(&self) -> usize {
        self.comm.world_size()
    }

    /// Replaces each element with its combination over all ranks.
    pub fn all_reduce<T: Element>(&self, data: &mut (impl SliceMut<T> + ?Sized), how: Reduce) -> Result<()> {
        self.in_place("ncclAllReduce", data, |data| self.comm.all_reduce_in_place(data, &how.op()))
    }

    /// Replaces the elements with those that rank `root` has.
    pub fn broadcast<T: Element>(&self, data: &mut (impl SliceMut<T> + ?Sized), root: usize) -> Result<()> {
        let root = self.number(root)?;
        self.in_place("ncclBroadcast", data, |data| self.comm.broadcast_in_place(data, root))
    }

    /// Fills `whole` with each rank's `part`, in the order of the ranks.
    pub fn all_gather<T: Element>(
        &self,
        part: &(impl Slice<T> + ?Sized),
        whole: &mut (impl SliceMut<T> + ?Sized),
    ) -> Result<()> {
        self.check_parts(part.len(), whole.len())?;
        self.between("ncclAllGather", part, whole, |part, whole| self.comm.all_gather(part, whole))
    }

    /// Combines `whole` over all ranks, and leaves this rank's share of the result in `part`.
    pub fn reduce_scatter<T: Element>(
        &self,
        whole: &(impl Slice<T> + ?Sized),
        part: &mut (impl SliceMut<T> + ?Sized),
        how: Reduce,
    ) -> Result<()> {
        self.check_parts(part.len(), whole.len())?;
        self.between("ncclReduceScatter", whole, part, |whole, part| {
            self.comm.reduce_scatter(whole, part, &how.op())
        })
    }

    /// Sends `outgoing` to rank `to` while it fills `incoming` from rank `from`, as around a ring. Only these
    /// ranks take part, and each pair agrees on its length.
    pub fn exchange<T: Element>(
        &self,
        outgoing: &(impl Slice<T> + ?Sized),
        to: usize,
        incoming: &mut (impl SliceMut<T> + ?Sized),
        from: usize,
    ) -> Result<()> {
        let (to, from) = (self.number(to)?, self.number(from)?);
        self.between("ncclSend", outgoing, incoming, |outgoing, incoming| {
            cudarc::nccl::group_start()?;
            let queued = self.comm.send(outgoing, to).and_then(|()| self.comm.recv(incoming, from));
            queued.and(cudarc::nccl::group_end())
        })
    }

    fn number(&self, rank: usize) -> Result<i32> {
        if rank < self.ranks() { Ok(rank as i32) } else { Err(no_such_rank(rank, self.ranks())) }
    }

    fn check_parts(&self, part: usize, whole: usize) -> Result<()> {
        if part.checked_mul(self.ranks()) == Some(whole) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "{} parts of {part} elements do not make a whole of {whole}\nhelp: the whole has one part for each rank",
            self.ranks()
        )))
    }

    fn in_place<T: Element>(
        &self,
        name: &str,
        data: &mut (impl SliceMut<T> + ?Sized),
        call: impl FnOnce(&mut CudaSlice<Wire<T>>) -> Result<NcclStatus, NcclError>,
    ) -> Result<()> {
        // SAFETY: `data` is borrowed exclusively, and the call only queues work on it.
        unsafe { lend_span(&self.stream, data.span()?, true, call) }?
            .map(drop)
            .map_err(|error| failed(name, error))
    }

    fn between<T: Element>(
        &self,
        name: &str,
        from: &(impl Slice<T> + ?Sized),
        to: &mut (impl SliceMut<T> + ?Sized),
        call: impl FnOnce(&CudaSlice<Wire<T>>, &mut CudaSlice<Wire<T>>) -> Result<NcclStatus, NcclError>,
    ) -> Result<()> {
        let write = |from: &mut CudaSlice<_>| self.in_place(name, to, |to| call(from, to));
        // SAFETY: the call only queues work that reads `from`.
        unsafe { lend_span(&self.stream, from.span()?, false, write) }??;
        let (from, to) = (from.span()?.allocation, to.span()?.allocation);
        let gpu = to.engine.gpu().expect("it was lent to a GPU's stream");
        to.inherit_faults(from, Some(&mut gpu.schedule()));
        gpu.bound_journal(&to.engine.ledger)
    }
}

impl Drop for Communicator {
    fn drop(&mut self) {
        // cudarc aborts the communicator, which would leave other ranks waiting for work that it cut short. After
        // a panic the others may be waiting for a call that will never come, so aborting is best.
        if !std::thread::panicking() {
            let _ = self.stream.synchronize();
        }
    }
}

impl fmt::Debug for Communicator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Communicator of rank {} of {}", self.rank(), self.ranks())
    }
}

/// cudarc would panic without the library.
fn load() -> Result<()> {
    let name = libloading::library_filename("nccl");
    // SAFETY: a library of this name is NCCL.
    let library = unsafe { libloading::Library::new(&name) }.map_err(|_| {
        Error::unsupported(format!(
            "NCCL was not found (looked for `{0}`)\nhelp: install it; if you have only `libnccl.so.2`, as PyTorch \
             ships it, make a link to that named `{0}` in a folder on `LD_LIBRARY_PATH`",
            name.display()
        ))
    })?;
    std::mem::forget(library);
    Ok(())
}

fn failed(function: &str, NcclError(code): NcclError) -> Error {
    Error::Driver(DriverError::of_nccl(format!(
        "NCCL failed: `{function}` gave {code:?}\nhelp: set `NCCL_DEBUG=WARN` to see why; each rank needs a GPU of \
         its own, and the same `Id`"
    )))
}

fn no_such_rank(rank: usize, ranks: usize) -> Error {
    Error::invalid(format!("there is no rank {rank} among {ranks}\nhelp: ranks count from 0"))
}
