//! The mock's functions that only cudarc calls for, and an NCCL whose collectives are copies within one rank.

use crate::state::{OTHER_CONTEXT, State, call, current_context};
use crate::work::Work;
use std::cell::Cell;

thread_local!(static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) });

/// Whether this thread may make any call during a capture.
pub fn is_relaxed() -> bool {
    CAPTURE_MODE.get() == 2
}

fn collective(state: &mut State, text: String, (from, to): (u64, u64), stream: usize) -> Result<(), u32> {
    state.last_collective = text;
    state.current()?.push(stream, Work::Copy { to, from: Some(from), bytes: 4 });
    Ok(())
}

exports! {
    fn cuDevicePrimaryCtxRelease_v2(_, _device: u32) {}

    fn cuCtxCreate_v3(state, context: *mut usize, _affinity: usize, _count: u32, _flags: u32, device: u32) {
        *context = (device + OTHER_CONTEXT * state.count("cuCtxCreate_v3")) as usize;
        current_context().set(*context);
    }

    fn cuCtxDestroy_v2(_, _context: usize) {}

    fn cuCtxSynchronize(state) {
        let gpu = state.current()?;
        for stream in gpu.streams.keys().copied().collect::<Vec<_>>() {
            let end = gpu.end(stream);
            gpu.run_until(end);
        }
    }

    #[cfg(not(lacks = "cuStreamIsCapturing"))]
    fn cuStreamIsCapturing(state, stream: usize, status: *mut u32) {
        *status = state.current()?.stream(stream).captured.is_some().into();
    }

    fn cuThreadExchangeStreamCaptureMode(_, mode: *mut u32) {
        *mode = CAPTURE_MODE.replace(*mode);
    }

    fn ncclGetUniqueId(_, id: *mut [u8; 128]) {
        *id = std::array::from_fn(|index| 2 * index as u8);
    }

    fn ncclCommInitRank(state, comm: *mut usize, ranks: u32, id: Id, rank: u32) {
        state.current()?;
        state.last_collective = format!("rank {rank} of {ranks} in {}", id.0[127]);
        *comm = 1;
    }

    fn ncclCommAbort(state, _comm: usize) {
        assert!(state.gpus[0].waiting().all(|work| !matches!(work, Work::Copy { .. })), "work was cut short");
    }

    fn ncclAllReduce(state, from: u64, to: u64, count: usize, ty: u32, op: u32, _comm: usize, stream: usize) {
        collective(state, format!("all-reduce {count} of type {ty} by {op}"), (from, to), stream)?;
    }

    fn ncclAllGather(state, from: u64, to: u64, count: usize, ty: u32, _comm: usize, stream: usize) {
        collective(state, format!("all-gather {count} of type {ty}"), (from, to), stream)?;
    }
}

#[repr(C)]
pub struct Id([u8; 128]);
