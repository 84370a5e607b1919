//! The mock's functions for streams, events, graphs and pinned memory.

use crate::state::{State, call};
use crate::work::{Point, Stream, Work};
use crate::{INVALID_VALUE, require};
use std::alloc::Layout;

const NOT_READY: u32 = 600;

/// Once it is recorded: its point, and the number of launches so far.
type Event = Option<(Point, u32)>;

fn pinned_layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 256).unwrap()
}

exports! {
    fn cuMemHostAlloc(state, address: *mut *mut u8, bytes: usize, _flags: u32) {
        require(bytes > 0, INVALID_VALUE)?;
        *address = std::alloc::alloc(pinned_layout(bytes));
        (*address).write_bytes(0xa5, bytes);
        state.current()?.pinned.insert(*address as u64, bytes);
    }

    #[cfg(not(lacks = "cuMemHostRegister_v2"))]
    fn cuMemHostRegister_v2(_, address: usize, _bytes: usize, _flags: u32) {
        require(address % 4096 == 0, INVALID_VALUE)?;
    }

    fn cuMemHostGetDevicePointer_v2(_, mapped: *mut u64, address: u64, _flags: u32) {
        *mapped = address;
    }

    fn cuMemFreeHost(state, address: *mut u8) {
        let gpu = state.current()?;
        let bytes = gpu.pinned.remove(&(address as u64)).expect("freed what is not pinned");
        assert!(!gpu.in_use(address as u64, bytes), "freed in use");
        std::alloc::dealloc(address, pinned_layout(bytes));
    }

    fn cuMemcpyHtoDAsync_v2(state, to: u64, from: u64, bytes: usize, stream: usize) {
        state.current()?.bytes(to, bytes);
        state.current()?.push(stream, Work::Copy { to, from: Some(from), bytes });
    }

    fn cuMemcpyDtoHAsync_v2(state, to: u64, from: u64, bytes: usize, stream: usize) {
        state.current()?.bytes(from, bytes);
        state.current()?.push(stream, Work::Copy { to, from: Some(from), bytes });
    }

    fn cuMemcpyDtoDAsync_v2(state, to: u64, from: u64, bytes: usize, stream: usize) {
        let gpu = state.current()?;
        [to, from].into_iter().for_each(|address| _ = gpu.bytes(address, bytes));
        gpu.push(stream, Work::Copy { to, from: Some(from), bytes });
    }

    fn cuMemsetD8Async(state, to: u64, value: u8, bytes: usize, stream: usize) {
        assert_eq!(value, 0);
        state.current()?.push(stream, Work::Copy { to, from: None, bytes });
    }

    /// Only a collective is followed by one, and runs without being waited for.
    fn cuMemsetD32Async(state, to: u64, value: u32, _words: usize, stream: usize) {
        let gpu = state.current()?;
        gpu.push(stream, Work::Store { to, value });
        let end = gpu.end(stream);
        let _ = gpu.run_until(end);
    }

    fn cuStreamCreate(state, stream: *mut usize, flags: u32) {
        assert_eq!(flags, 1, "only streams that ignore the default stream are played");
        *stream = 100 + state.count("cuStreamCreate") as usize;
        state.current()?.streams.insert(*stream, Stream::default());
    }

    fn cuStreamDestroy_v2(state, stream: usize) {
        // Its work goes on.
        state.current()?.stream(stream);
    }

    fn cuStreamSynchronize(state, stream: usize) {
        let gpu = state.current()?;
        let end = gpu.end(stream);
        gpu.run_until(end)?;
    }

    fn cuStreamWaitEvent(state, stream: usize, event: *const Event, _flags: u32) {
        if let Some((point, _)) = *event {
            state.current()?.push(stream, Work::Follow(point));
        }
    }

    fn cuEventCreate(state, event: *mut *mut Event, _flags: u32) {
        state.current()?;
        *event = Box::into_raw(Box::new(None));
    }

    fn cuEventRecord(state, event: *mut Event, stream: usize) {
        *event = Some((state.current()?.end(stream), state.count("cuLaunchKernel")));
    }

    fn cuEventQuery(state, event: *const Event) {
        require(state.current()?.has_reached((*event).unwrap().0), NOT_READY)?;
    }

    fn cuEventSynchronize(state, event: *const Event) {
        state.current()?.run_until((*event).unwrap().0)?;
    }

    /// Each launch takes a millisecond.
    fn cuEventElapsedTime(state, milliseconds: *mut f32, start: *const Event, end: *const Event) {
        let (gpu, start, end) = (state.current()?, (*start).ok_or(400u32)?, (*end).ok_or(400u32)?);
        require(gpu.has_reached(start.0) && gpu.has_reached(end.0), NOT_READY)?;
        *milliseconds = end.1 as f32 - start.1 as f32;
    }

    fn cuEventDestroy_v2(_, event: *mut Event) {
        drop(Box::from_raw(event));
    }

    #[cfg(not(lacks = "cuStreamBeginCapture_v2"))]
    fn cuStreamBeginCapture_v2(state, stream: usize, _mode: u32) {
        require(stream != 0, 900)?;
        state.current()?.stream(stream).captured = Some(Vec::new());
    }

    fn cuStreamEndCapture(state, stream: usize, graph: *mut *mut Vec<Work>) {
        *graph = Box::into_raw(Box::new(state.current()?.stream(stream).captured.take().ok_or(401u32)?));
    }

    fn cuGraphInstantiateWithFlags(_, executable: *mut *mut Vec<Work>, graph: *const Vec<Work>, _flags: u64) {
        *executable = Box::into_raw(Box::new((*graph).clone()));
    }

    fn cuGraphLaunch(state, executable: *const Vec<Work>, stream: usize) {
        let gpu = state.current()?;
        (*executable).iter().for_each(|work| gpu.push(stream, work.clone()));
    }

    fn cuGraphDestroy(_, graph: *mut Vec<Work>) {
        drop(Box::from_raw(graph));
    }

    fn cuGraphExecDestroy(_, executable: *mut Vec<Work>) {
        drop(Box::from_raw(executable));
    }
}
