//! The fault records of launches in graphs that cudarc captures. Those can be replayed at any time, unseen, so
//! each launch keeps its record for ever.

use crate::driver::{Copying, RawStream};
use crate::error::{Error, Fault, Result};
use crate::host::device::Device;
use crate::host::gpu::Gpu;
use crate::host::kernel::Kernel;
use crate::host::launch::Launch;
use crate::host::lock;
use crate::host::schedule::RECORD_BYTES;
use kernel_ir::message::FaultRecord;

const CHUNK: usize = 1024;

#[derive(Default)]
pub(super) struct Captured {
    /// The address of each [`CHUNK`] records.
    chunks: Vec<u64>,
    kernels: Vec<&'static Kernel>,
}

impl Captured {
    /// # Safety
    ///
    /// The arguments have the types that the kernel was compiled for, and are cudarc's to keep alive.
    pub unsafe fn launch(&mut self, gpu: &Gpu, launch: &Launch<'_>, stream: RawStream) -> Result<()> {
        let current = gpu.context.enter()?;
        let ready = current.beside_capture(|| {
            if self.kernels.len() == self.chunks.len() * CHUNK {
                self.chunks.push(gpu.schedule().new_records(&current, CHUNK)?);
            }
            gpu.prepare(&current, launch)
        })?;
        let index = self.kernels.len();
        let record = self.chunks[index / CHUNK] + (index % CHUNK * RECORD_BYTES) as u64;
        // SAFETY: the record is this launch's alone and is never freed, and the caller vouches for the rest.
        unsafe { ready.issue(&current, launch, stream, record) }?;
        self.kernels.push(launch.kernel);
        Ok(())
    }

    /// Gives `device` the faults that the replays on `stream` have left.
    pub fn read(&self, gpu: &Gpu, device: &Device, stream: RawStream) -> Result<()> {
        for (&address, kernels) in self.chunks.iter().zip(self.kernels.chunks(CHUNK)) {
            let (current, mut records) = (gpu.context.enter()?, vec![FaultRecord::default(); kernels.len()]);
            let copy = |copying| {
                // SAFETY: both sides have that many records, and any bits are a record. The copy is waited for.
                unsafe { current.queue_copy(stream, copying, kernels.len() * RECORD_BYTES) }?;
                current.synchronize(stream)
            };
            copy(Copying::ToHost { to: records.as_mut_ptr().cast(), from: address })?;
            if records.iter().any(|record| record.message != 0) {
                copy(Copying::Zeros { to: address })?;
            }
            let time = gpu.schedule().now();
            for (kernel, record) in kernels.iter().zip(&records).filter(|(_, record)| record.message != 0) {
                let fault = Error::Fault(Fault::panic(kernel.valid()?.module(), record));
                lock(&device.engine.ledger).add(time, fault, vec![device.owner]);
            }
        }
        Ok(())
    }
}
