//! Takes turns among the fibers of a warp, and does the shuffles and ballots at which they meet.

use super::code::{Kind, LANES, Mask, Step, for_lanes};
use super::context::Context;
use super::divergence::divergence;
use super::fiber::{Fiber, Status};
use super::{DefectKind, Error};
use crate::intrinsic::Intrinsic;

/// For how many turns in a row a warp may go on while its lanes hand a lock to each other.
const STREAK: u32 = 128;

/// What an absent lane holds. It is not 0, so that a library that fails to mask it fails here as on a GPU.
const JUNK: u32 = 0xcdcd_cdcd;

/// The fibers that have not ended.
#[derive(Default)]
pub(super) struct Warp(pub Vec<Fiber>);

impl Warp {
    /// Runs until all lanes have ended or wait at a barrier, which gives `None`, or until the turn is over, which
    /// gives whether a fiber was idle. Fibers that end go to `spare`.
    pub fn run(&mut self, context: &mut Context, spare: &mut Vec<Fiber>) -> Result<Option<bool>, Error> {
        let (mut streak, mut progress) = (0, false);
        let paused = loop {
            progress |= std::mem::take(&mut context.progress);
            match self.round(context, spare)? {
                Some(true) if context.progress && streak < STREAK => streak += 1,
                None if self.meet(context)? => {}
                paused => break paused,
            }
        };
        context.progress |= progress;
        Ok(paused)
    }

    fn round(&mut self, context: &mut Context, spare: &mut Vec<Fiber>) -> Result<Option<bool>, Error> {
        let (mut paused, mut index) = (None, 0);
        while let Some(fiber) = self.0.get_mut(index) {
            if !fiber.waiting {
                let status = fiber.run(context)?;
                match status {
                    Status::Ended => {
                        spare.push(self.0.remove(index));
                        continue;
                    }
                    Status::Paused { idle } => paused = Some(idle || paused == Some(true)),
                    Status::Waiting => {}
                }
                if let Some(other) = fiber.split(&status) {
                    context.progress = true;
                    self.0.push(other);
                }
            }
            index += 1;
        }
        Ok(paused)
    }

    /// With every fiber waiting, does the warp operation that they wait at. `false` if there is none.
    fn meet(&mut self, context: &mut Context) -> Result<bool, Error> {
        let steps = &context.inputs.program.code.steps;
        let at_warp_operation = self.0.iter().filter_map(|fiber| match steps[fiber.next as usize].kind {
            kind @ Kind::Meet(intrinsic) if !kind.is_barrier() => Some((fiber, intrinsic)),
            _ => None,
        });
        let Some((first, intrinsic)) = at_warp_operation.min_by_key(|(fiber, _)| fiber.next) else {
            return Ok(false);
        };
        if let Some(other) = self.0.iter().find(|fiber| fiber.next != first.next) {
            return Err(divergence(
                context.inputs,
                context.rank,
                first,
                other.next,
                other.thread(other.active),
            ));
        }
        let (at, step) = (first.next, &steps[first.next as usize]);
        if intrinsic == Intrinsic::WarpBarrier {
            if let Some(checker) = &mut context.checker {
                checker.warp_barrier(first.thread(first.active));
            }
            for fiber in &mut self.0 {
                (fiber.next, fiber.waiting) = (at + 1, false);
            }
            return Ok(true);
        }
        let (mut present, mut votes, mut values) = (0, 0, [JUNK; LANES]);
        for fiber in &self.0 {
            present |= fiber.active;
            if intrinsic == Intrinsic::Ballot {
                votes |= fiber.active & fiber.registers.holds(step.args[0], true);
            } else if intrinsic != Intrinsic::LanesInStep {
                let own = fiber.registers.lanes(step.args[0]);
                for_lanes!(lane in fiber.active, { values[lane] = own[lane] });
            }
        }
        for fiber in &mut self.0 {
            *fiber.registers.lanes_mut(step.to) = match intrinsic {
                Intrinsic::Ballot => [votes; LANES],
                Intrinsic::LanesInStep => [present; LANES],
                Intrinsic::MatchAny => values.map(|own| {
                    present & values.iter().rfold(0, |same, &other| same << 1 | u32::from(other == own))
                }),
                _ => shuffle(context, fiber, step, intrinsic, &values, present)?,
            };
            (fiber.next, fiber.waiting) = (at + 1, false);
        }
        Ok(true)
    }
}

fn shuffle(
    context: &Context,
    fiber: &Fiber,
    step: &Step,
    intrinsic: Intrinsic,
    values: &[u32; LANES],
    present: Mask,
) -> Result<[u32; LANES], Error> {
    let (operands, mut results) = (fiber.registers.lanes::<u32>(step.args[1]), [0; LANES]);
    let forbidden = if context.checker.is_some() { !present } else { 0 };
    for_lanes!(lane in fiber.active, {
        let operand = operands[lane] as usize % LANES;
        let source = match intrinsic {
            Intrinsic::ShuffleXor => lane ^ operand,
            Intrinsic::ShuffleUp => if operand <= lane { lane - operand } else { lane },
            Intrinsic::ShuffleDown => if lane + operand < LANES { lane + operand } else { lane },
            _ => operand,
        };
        if forbidden >> source & 1 != 0 {
            let message = format!("lane {lane} shuffles from absent lane {source}, which has no value to give");
            let help = "a lane is absent if it has returned or the block ends before it: keep all 32 lanes running, \
                        or name only lanes of `warp::ballot(true)`";
            return Err(context.defect(DefectKind::AbsentLane, message, fiber.thread(1 << lane), step.loc, help));
        }
        results[lane] = values[source];
    });
    Ok(results)
}
