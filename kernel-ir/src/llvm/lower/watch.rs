//! Makes a loop that may never end look at the fault record now and then, and end its thread after another's panic.
//!
//! That serves two ends. A panic releases the threads that wait for its work, or that go round on what it left
//! undone. And the look is an effect, so the loop stays: ptxas deletes one that has none, although LLVM may have
//! dropped a later bounds check because of the loop's exit condition.

use super::Writer;
use super::table::Key;
use crate::intrinsic::{Form, Lowering};
use crate::ir::{Label, Loc};
use crate::target::{PtxVersion, Target};

/// The iterations between two looks. A loop that LLVM unrolls fully has no more, and so keeps no trace of them.
const PERIOD: u32 = 1024;

/// Takes the record and the number of iterations so far.
///
/// From `sm_70`, ptxas takes a loop with a volatile load for one that waits, and lets its lanes run apart: that made a
/// path tracer 2.3 times as slow. So there a fence makes a plain load fresh. A fence is dear, so the period doubles after
/// each. After 2^20 iterations the thread also sleeps, which lets the other lanes of its warp get to their panic.
const LOOK: Lowering = Lowering {
    feature: "a loop that may never end",
    forms: &[
        Form {
            types: &[],
            target: Target::LOWEST,
            version: PtxVersion::LOWEST,
            text: "{ .reg .pred faulted; .reg .b32 message; ld.volatile.global.b32 message, [$0]; \
                   setp.ne.b32 faulted, message, 0; @faulted exit; }",
        },
        Form {
            types: &[],
            target: Target::plain(70),
            version: PtxVersion::new(6, 3),
            text: "{ .reg .pred faulted, due, long; .reg .b32 message, rest; \
                   sub.u32 rest, $1, 1; and.b32 rest, rest, $1; setp.eq.u32 due, rest, 0; mov.b32 message, 0; \
                   @due membar.gl; @due ld.global.b32 message, [$0]; \
                   setp.ge.and.u32 long, $1, 0x100000, due; @long nanosleep.u32 0; \
                   setp.ne.b32 faulted, message, 0; @faulted exit; }",
        },
    ],
};

impl Writer<'_> {
    /// Follows the loop's own `phi`s. `entry` is the basic block before the loop.
    pub(super) fn start_watch(&mut self, Label(id): Label, entry: &str) {
        put!(self, "%iterations{id} = phi i32 [0, %{entry}], [%iterated{id}, %latch{id}]");
    }

    /// Ends an iteration.
    pub(super) fn watch(&mut self, Label(id): Label, loc: Loc) {
        put!(self, "%iterated{id} = add i32 %iterations{id}, 1");
        let phase = temp!(self, "urem i32 %iterated{id}, {PERIOD}");
        let is_due = temp!(self, "icmp eq i32 {phase}, 0");
        let after = self.branch(&is_due);
        let look = self.placeholder_for(Key::Watch, &LOOK, loc);
        let call = format!("asm sideeffect \"{look}, $0, $1;\", \"l,r\"(i64 %record, i32 %iterated{id})");
        put!(self, "call void {call} nounwind memory(inaccessiblemem: readwrite)");
        self.lanes_may_leave();
        put!(self, "br label %{after}");
        self.start(after);
    }
}
