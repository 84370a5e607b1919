//! The CPU devices, which interpret a kernel's IR.

use super::device::Device;
use super::engine::{Backend, Engine};
use super::launch::{Launch, Payload};
use super::plan::{Limits, Plan};
use super::{fast, lock};
use crate::error::{Error, Fault, Result};
use kernel_ir::guard::Input;
use kernel_ir::{Valid, cpu};
use std::sync::{Mutex, OnceLock};

/// An H100's limits.
pub(super) const LIMITS: Limits = Limits {
    threads: 1024,
    block: [1024, 1024, 64],
    grid: [i32::MAX as u32, 65_535, 65_535],
    shared_bytes: 227 << 10,
    // Enough blocks to share out among many cores. It does not depend on their number, so that every machine
    // gives each thread the same indices. A stride of a power of two would keep a warp to a few sets of each cache.
    stride_threads: 251 * 256,
    wide_stride_threads: [251 * 256; 2],
};

pub(super) fn engine(checked: bool) -> &'static Engine {
    static ENGINES: [OnceLock<&Engine>; 2] = [OnceLock::new(), OnceLock::new()];
    ENGINES[usize::from(checked)].get_or_init(|| {
        let name = if checked { "checked CPU" } else { "CPU" };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let plural = if cores == 1 { "" } else { "s" };
        let engine = Engine {
            backend: Backend::Cpu { checked },
            name: name.to_owned(),
            label: format!("the {name} device"),
            line: format!("{name} (interpreter, {cores} core{plural})"),
            memory: memory_info("MemTotal:").unwrap_or(isize::MAX as usize),
            limits: LIMITS,
            ledger: Mutex::default(),
            replays: Default::default(),
            handles: 0.into(),
        };
        engine.install()
    })
}

/// Gives the program to run in place of a kernel's own, given a reader of a guard's inputs.
pub type Rewrite = fn(&'static Valid, &dyn Fn(Input) -> i64) -> &'static cpu::Program;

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

/// In bytes, where the system says.
pub(super) fn free_memory() -> Option<usize> {
    memory_info("MemAvailable:")
}

fn memory_info(key: &str) -> Option<usize> {
    let text = std::fs::read_to_string("/proc/meminfo").ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    value.trim().strip_suffix(" kB")?.parse::<usize>().ok()?.checked_mul(1024)
}

pub(super) fn plan(launch: &Launch<'_>) -> Result<Plan> {
    let planner = launch.planner(LIMITS.threads);
    let mut plan = planner.plan(&launch.grid)?;
    if launch.interface.cooperative {
        // An H100 has 132 multiprocessors, each with room for 64 warps in at most 32 blocks.
        let warps = plan.block.iter().product::<u32>().div_ceil(32);
        planner.fit_at_once(&mut plan, &launch.grid, 132 * (64 / warps).min(32))?;
    }
    Ok(plan)
}

/// Runs the kernel to its end. A fault is kept for later, as on a GPU.
///
/// # Safety
///
/// The arguments have the types that the kernel was compiled for.
pub(super) unsafe fn launch(launch: &Launch<'_>, checked: bool) -> Result<()> {
    let kernel = launch.kernel;
    let plan = plan(launch)?;
    let arg = |payload: &Payload<'_>| match *payload {
        Payload::Value { data, .. } => cpu::Arg::Value(data),
        Payload::Slice { allocation: None, .. } => cpu::Arg::Absent,
        Payload::Slice { address, len, .. } => cpu::Arg::Slice { data: pointer(address), len },
    };
    let args: Vec<_> = launch.payloads().map(arg).collect();
    let (grid, block, dynamic_shared_bytes) = (plan.grid, plan.block, plan.dynamic_shared_bytes);
    let run = cpu::Launch { grid, block, dynamic_shared_bytes, args: &args, checked };
    let program = match launch.device.rewrite {
        Some(rewrite) => rewrite(kernel.valid()?, &|input| fast::read(input, launch, &plan)),
        None => kernel.program()?,
    };
    // SAFETY: the slices are aligned, in this device's memory, and borrowed until the run has ended.
    let Err(error) = (unsafe { program.run(&run) }) else { return Ok(()) };
    let module = kernel.valid()?.module();
    let fault = match error {
        cpu::Error::Fault(record) => Fault::panic(module, &record),
        cpu::Error::Defect(defect) => Fault::defect(module, &defect),
        cpu::Error::Launch(why) => {
            return Err(Error::invalid(format!("cannot launch kernel `{}`: {why}", kernel.name())));
        }
    };
    lock(&launch.device.engine.ledger).add(0, Error::Fault(fault), launch.owners().collect());
    Ok(())
}

/// An address in a CPU device's memory as a pointer.
pub(super) fn pointer(address: u64) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
