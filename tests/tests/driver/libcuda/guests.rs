//! The mock's functions that only cudarc calls for.

use crate::state::{OTHER_CONTEXT, State, call, current_context, pop_context, push_context};
use crate::work::Work;
use std::cell::Cell;
use std::sync::Arc;

thread_local!(static CAPTURE_MODE: Cell<u32> = const { Cell::new(0) });

/// Whether this thread may make any call during a capture.
pub fn is_relaxed() -> bool {
    CAPTURE_MODE.get() == 2
}

pub struct UserObject {
    data: usize,
    destroy: extern "C" fn(usize),
}

impl Drop for UserObject {
    fn drop(&mut self) {
        (self.destroy)(self.data);
    }
}

exports! {
    fn cuDevicePrimaryCtxRelease_v2(_, _device: u32) {}

    fn cuCtxCreate_v3(state, context: *mut usize, _affinity: usize, _count: u32, _flags: u32, device: u32) {
        *context = (device + OTHER_CONTEXT * state.count("cuCtxCreate_v3")) as usize;
        push_context(*context);
    }

    fn cuCtxDestroy_v2(state, context: usize) {
        state.destroyed.push(context);
        if current_context().get() == context {
            pop_context();
        }
    }

    fn cuCtxSynchronize(state) {
        let gpu = state.current()?;
        for stream in gpu.streams.keys().copied().collect::<Vec<_>>() {
            let end = gpu.end(stream);
            gpu.run_until(end)?;
        }
    }

    #[cfg(not(lacks = "cuStreamIsCapturing"))]
    fn cuStreamIsCapturing(state, stream: usize, status: *mut u32) {
        *status = state.current()?.stream(stream).captured.is_some().into();
    }

    fn cuThreadExchangeStreamCaptureMode(_, mode: *mut u32) {
        *mode = CAPTURE_MODE.replace(*mode);
    }

    /// The graph that is being captured goes by its stream's handle.
    fn cuStreamGetCaptureInfo_v2(state, stream: usize, status: *mut u32, id: *mut u64, graph: *mut usize) {
        (*status, *id, *graph) = (1, state.count("cuStreamBeginCapture_v2").into(), stream);
    }

    fn cuUserObjectCreate(_, object: *mut *mut UserObject, data: usize, destroy: extern "C" fn(usize)) {
        *object = Box::into_raw(Box::new(UserObject { data, destroy }));
    }

    fn cuGraphRetainUserObject(state, graph: usize, object: *mut UserObject) {
        state.current()?.push(graph, Work::Keep(Arc::from(Box::from_raw(object))));
    }
}
