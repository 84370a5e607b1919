//! Makes a warp whose lanes wait at different barriers or warp operations panic, where a GPU would hang or pair them
//! up wrongly.
//!
//! After a branch that may [split](crate::analysis::divergence) a warp, each lane that comes to a meeting first
//! compares that meeting's number with the others', by `match.all.sync`. From `sm_70` that instruction waits for all
//! running lanes, in whichever place each executes it. Where they arrive in step, ptxas leaves one untaken branch of it.
//!
//! Two flags for each thread skip the checks that an earlier one has settled, and LLVM folds most of their tests:
//!
//! | Flag | Says | Cleared by |
//! | --- | --- | --- |
//! | `%together` | The running lanes have taken one way since they last met. | A splitting branch |
//! | `%in_step` | All 32 lanes are running, at this instruction. | Whatever may part lanes or end some |
//!
//! A flag is cleared before the branch, so the lanes always agree on it.

use super::Writer;
use super::table::Key;
use crate::Valid;
use crate::analysis::divergence::{Divergence, may_meet};
use crate::intrinsic::{Form, Intrinsic, Lowering};
use crate::ir::{Function, Inst, Op, has};
use crate::target::{PtxVersion, Target};

/// Before `sm_70` no lane waits for another, and those that are at an instruction together take it alone.
const COMPARE: Lowering = Lowering {
    feature: "a warp operation under a condition",
    forms: &[
        Form {
            types: &[],
            target: Target::LOWEST,
            version: PtxVersion::LOWEST,
            text: "setp.eq.u64 $0, $1, $1;",
        },
        Form {
            types: &[],
            target: Target::plain(70),
            version: PtxVersion::new(6, 0),
            text: "{ .reg .b32 lanes; match.all.sync.b64 lanes|$0, $1, -1; }",
        },
    ],
};

/// What one function needs of this.
#[derive(Default)]
pub(super) struct Meetings {
    /// `None` if it needs neither flag.
    divergence: Option<Divergence>,
    /// Some function of the kernel has a splitting branch.
    may_split: bool,
    asks_for_lanes: bool,
}

/// For the entry, and then for each callee.
pub(super) fn survey(valid: &Valid) -> Vec<Meetings> {
    let params = std::iter::once(Some(&valid.module().params[..])).chain(std::iter::repeat(None));
    let analyse = |(function, params)| has(function, may_meet).then(|| Divergence::new(function, params));
    let all: Vec<Option<Divergence>> = valid.gpu_functions().zip(params).map(analyse).collect();
    let may_split = all.iter().flatten().any(Divergence::any_splits);
    let meetings = |(function, divergence): (&Function, Option<Divergence>)| {
        let asks_for_lanes = has(function, |op| *op == Op::Intrinsic(Intrinsic::LanesInStep));
        Meetings { divergence: divergence.filter(|_| may_split || asks_for_lanes), may_split, asks_for_lanes }
    };
    valid.gpu_functions().zip(all).map(meetings).collect()
}

impl Writer<'_> {
    /// Belongs in a function's first basic block. A callee knows nothing of how its lanes came.
    pub(super) fn declare_flags(&mut self) {
        if self.meetings.divergence.is_none() {
            return;
        }
        let is_entry = self.shift.is_none();
        let has_whole_warps =
            self.module.options.block.is_some_and(|it| it.iter().product::<u32>() % 32 == 0);
        put!(self, "%together = alloca i1\nstore i1 {is_entry}, ptr %together");
        put!(self, "%in_step = alloca i1\nstore i1 {}, ptr %in_step", is_entry && has_whole_warps);
    }

    /// Comes before the code of each instruction.
    pub(super) fn keep_lanes_together(&mut self, inst: &Inst) {
        let Some(divergence) = &self.meetings.divergence else { return };
        let (splits, parts) = match inst.op {
            Op::If(_) => (divergence.splits(inst), divergence.varies(inst.args[0])),
            Op::Check(_) => (false, divergence.varies(inst.args[0])),
            Op::Foreign(_) => (may_meet(&inst.op), true),
            Op::Intrinsic(op) if op.is_meeting() && self.meetings.may_split => {
                return self.compare_meetings(inst);
            }
            _ => return,
        };
        if splits {
            put!(self, "store i1 false, ptr %together");
        }
        if parts {
            self.lanes_may_leave();
        }
    }

    pub(super) fn lanes_may_leave(&mut self) {
        if self.meetings.asks_for_lanes {
            put!(self, "store i1 false, ptr %in_step");
        }
    }

    fn compare_meetings(&mut self, inst: &Inst) {
        let is_together = temp!(self, "load i1, ptr %together");
        let is_unsure = temp!(self, "xor i1 {is_together}, true");
        let after = self.branch(&is_unsure);
        // The shift tells the calls of one function apart.
        let mut number = (u64::from(self.fresh()) << 32).to_string();
        if let Some(shift) = self.shift {
            let shift = temp!(self, "zext {} to i64", self.typed(shift));
            number = temp!(self, "or i64 {number}, {shift}");
        }
        let compare = self.placeholder_for(Key::Meeting, &COMPARE, inst.loc);
        let attributes = "convergent nounwind memory(inaccessiblemem: readwrite)";
        let call =
            format!("call i1 asm sideeffect \"{compare}, $0, $1;\", \"=b,l\"(i64 {number}) {attributes}");
        let is_same = temp!(self, "{call}");
        let differs = temp!(self, "xor i1 {is_same}, true");
        let agreed = self.branch(&differs);
        self.fault(self.module.split_warp_message().expect("a kernel with a meeting has it"), inst.loc, &[]);
        self.start(agreed);
        put!(self, "br label %{after}");
        self.start(after);
        put!(self, "store i1 true, ptr %together");
    }

    /// Asks the hardware only if lanes may have left since it was last asked.
    pub(super) fn lanes_in_step(&mut self, inst: &Inst) -> Result<Option<String>, String> {
        let is_known = temp!(self, "load i1, ptr %in_step");
        let is_unknown = temp!(self, "xor i1 {is_known}, true");
        let before = self.block.clone();
        let after = self.branch(&is_unknown);
        let asked = self.intrinsic(Intrinsic::LanesInStep, inst)?.ok_or("`lanes_in_step` gives a value")?;
        put!(self, "br label %{after}");
        let asking = self.block.clone();
        self.start(after);
        let lanes = temp!(self, "phi i32 [-1, %{before}], [{asked}, %{asking}]");
        let is_whole = temp!(self, "icmp eq i32 {lanes}, -1");
        put!(self, "store i1 {is_whole}, ptr %in_step");
        Ok(Some(lanes))
    }
}
