//! Makes a loop that may never end look at the fault record now and then, and end its thread after another's panic.
//!
//! That serves two ends. A panic releases the threads that wait for its work, or that go round on what it left
//! undone. And the look is an effect, so the loop stays: ptxas deletes one that has none, although LLVM may have
//! dropped a later bounds check because of the loop's exit condition.

use super::Writer;
use crate::ir::Label;

/// The iterations between two looks. A loop that LLVM unrolls fully mostly has fewer, and so keeps no trace of them.
const PERIOD: u32 = 256;

const LOOK: &str = "{ .reg .pred faulted; .reg .b32 message; ld.volatile.global.b32 message, [$0]; \
                    setp.ne.b32 faulted, message, 0; @faulted exit; }";

impl Writer<'_> {
    /// Follows the loop's own `phi`s. `entry` is the basic block before the loop.
    pub(super) fn start_watch(&mut self, Label(id): Label, entry: &str) {
        put!(self, "%iterations{id} = phi i32 [0, %{entry}], [%iterated{id}, %latch{id}]");
    }

    /// Ends an iteration.
    pub(super) fn watch(&mut self, Label(id): Label) {
        put!(self, "%iterated{id} = add i32 %iterations{id}, 1");
        let phase = temp!(self, "urem i32 %iterated{id}, {PERIOD}");
        let is_due = temp!(self, "icmp eq i32 {phase}, 0");
        let after = self.branch(&is_due);
        let attributes = "nounwind memory(inaccessiblemem: readwrite)";
        put!(self, "call void asm sideeffect \"{LOOK}\", \"l\"(i64 %record) {attributes}");
        self.lanes_may_leave();
        put!(self, "br label %{after}");
        self.start(after);
    }
}
