//! The CPU device, running a kernel's IR as a GPU would get it: after all passes, and fast where the guard holds.

use kernel_ir::Valid;
use kernel_ir::cpu::Program;
use kernel_ir::guard::{Geometry, Guard, Input};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::target::Target;
use kernel_runtime::{__private, Device};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;

struct Versions {
    general: Program,
    fast: Option<(Program, Guard)>,
    coarse: Option<Program>,
}

thread_local! {
    static VERSIONS: RefCell<HashMap<*const Valid, &'static Versions>> = RefCell::default();
    static WAS_FAST: Cell<bool> = const { Cell::new(false) };
    static WAS_COARSE: Cell<bool> = const { Cell::new(false) };
}

/// It shares its buffers with `Device::cpu()`.
pub fn device() -> Device {
    // SAFETY: the passes keep a kernel's meaning, which is what the tests are there to confirm.
    unsafe { __private::rewriting(choose) }
}

/// Whether this thread's last launch on such a device ran a fast version.
pub fn was_fast() -> bool {
    WAS_FAST.get()
}

/// Whether that was its coarse entry, which such a device takes for a grid of any size.
pub fn was_coarse() -> bool {
    WAS_COARSE.get()
}

fn choose(valid: &'static Valid, geometry: &mut Geometry, input: &dyn Fn(Input) -> i64) -> &'static Program {
    let make = || &*Box::leak(Box::new(Versions::new(valid)));
    let versions = VERSIONS.with_borrow_mut(|all| *all.entry(valid).or_insert_with(make));
    let fast = versions.fast.as_ref().filter(|(_, guard)| guard.holds(input));
    WAS_FAST.set(fast.is_some());
    let coarse = fast.and_then(|(_, guard)| guard.coarsening.as_ref()?.launch(*geometry, input));
    WAS_COARSE.set(coarse.is_some());
    *geometry = coarse.unwrap_or(*geometry);
    let fast = coarse.and(versions.coarse.as_ref()).or(fast.map(|(program, _)| program));
    fast.unwrap_or(&versions.general)
}

impl Versions {
    fn new(valid: &Valid) -> Versions {
        let lowest = valid.module().options.min_sm.map_or(Target::LOWEST, |(sm, _)| Target::plain(sm));
        // As on the CPU device, the answers lead around inline PTX.
        let reached = if valid.module().snippets.is_empty() { lowest.sm } else { 0 };
        let answer = |query, sm| query == Intrinsic::TargetAtLeast && sm <= reached;
        let special = valid.specialize_observed(&answer, &kernel_ir::passes::verify_after);
        let fast =
            special.fast().map(|fast| (Program::new(&fast.valid, lowest), fast.assumptions.guard.clone()));
        let coarse = special.fast().and_then(|fast| Some(Program::new(&fast.coarse.as_ref()?.0, lowest)));
        Versions { general: Program::new(&special, lowest), fast, coarse }
    }
}
