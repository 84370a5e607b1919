//! Words the defect of threads that wait at different places.

use super::code::Kind;
use super::fiber::Fiber;
use super::inputs::Inputs;
use super::{DefectKind, Error};

/// A fiber waits for a thread that is at another step.
#[cold]
pub(super) fn divergence(inputs: &Inputs, block: u64, waiting: &Fiber, step: u32, thread: u32) -> Error {
    let program = inputs.program;
    let both = [(waiting.next, waiting.thread(waiting.active)), (step, thread)];
    let [(site, barrier, first), (_, _, second)] = both.map(|(step, thread)| {
        let step = &program.code.steps[step as usize];
        let site = inputs.site(block, thread, step.loc);
        let barrier = step.kind.is_barrier();
        let what = match step.kind {
            _ if barrier => "barrier reached",
            Kind::Meet(_) => "warp operation reached",
            _ => "later write",
        };
        (site, barrier, format!("{what} by {}", site.describe(&program.module)))
    });
    let (message, help) = if barrier {
        (
            "divergent barrier",
            "help: every thread of a block that has not returned must reach the same `sync_threads()`",
        )
    } else {
        (
            "divergent warp operation",
            "help: every lane of a warp that has not returned must reach the same `warp::*` call",
        )
    };
    site.defect(&program.module, DefectKind::Divergence, message.into(), &[first, second, help.into()])
}
