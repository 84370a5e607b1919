//! Runs the steps for some lanes of a warp.
//!
//! A warp starts as one fiber, whose lanes part and meet again in the order of the code. Where that order would
//! hang, because the lanes behind wait for those ahead, the fiber splits into two that take turns.

use super::atomic::{Atomic, Outcome};
use super::check::Access;
use super::code::{Kind, LANES, Mask, Step};
use super::context::Context;
use super::lanes::with_size;
use super::memory::{Request, Space};
use super::registers::Registers;
use super::{DefectKind, Error};
use crate::message::{FaultRecord, push_words};

/// How many iterations of loops make a turn.
const TURN: i32 = 8192;
/// What an atomic costs of a turn if its result is used, and if it also finds nothing new.
const POLL: i32 = TURN / 256;
const IDLE_POLL: i32 = TURN / 4;
/// For how many turns lanes wait for others that seem to work, before they go on without them.
const PATIENCE: u32 = 64;

pub(super) enum Status {
    Ended,
    /// At a barrier or a warp operation.
    Waiting,
    /// Its turn is over. If `idle`, it was waiting for memory to change.
    Paused {
        idle: bool,
    },
}

#[derive(Clone)]
pub(super) struct Fiber {
    pub registers: Registers,
    /// The rank in its block of the warp's first thread.
    pub first_thread: u32,
    pub next: u32,
    pub active: Mask,
    pub waiting: bool,
    /// The other lanes, by the step that they go on from, which is after `next`. The nearest is last.
    parked: Vec<(u32, Mask)>,
    fuel: i32,
    /// The lanes that have run in this turn.
    ran: Mask,
    starved_turns: u32,
    /// What recent atomics found, and whether the last one found the same again.
    seen: [u64; 4],
    idle: bool,
}

impl Fiber {
    pub fn new(registers: Registers) -> Self {
        Fiber {
            registers,
            first_thread: 0,
            next: 0,
            active: 0,
            waiting: false,
            parked: Vec::new(),
            fuel: TURN,
            ran: 0,
            starved_turns: 0,
            seen: [0; 4],
            idle: false,
        }
    }

    /// Makes a fiber that is new or has ended the whole of a warp.
    pub fn start(&mut self, context: &Context, warp: usize) {
        self.active = context.inputs.start_warp(&mut self.registers, context.rank, context.index, warp);
        (self.first_thread, self.next, self.fuel) = ((warp * LANES) as u32, 0, TURN);
        (self.starved_turns, self.seen, self.idle) = (0, [0; 4], false);
    }

    pub fn run(&mut self, context: &mut Context) -> Result<Status, Error> {
        let steps: &[Step] = &context.inputs.program.code.steps;
        let mut next = self.next;
        self.ran = self.active;
        loop {
            let mut step = &steps[next as usize];
            // Most steps compute, and a loop of their own saves each the `match`'s jump, which is hard to predict.
            while let Kind::Compute(function, constant) = step.kind {
                // SAFETY: the step was lowered for this function, and the registers were made for its code.
                unsafe { function(self.registers.as_mut_ptr(), step, constant) };
                next += 1;
                step = &steps[next as usize];
            }
            next += 1;
            match step.kind {
                Kind::Compute(..) => unreachable!("the loop above has run it"),
                Kind::Pass { size, target } => {
                    let mask = if self.is_first_at(target) { Mask::MAX } else { self.active };
                    self.registers.blend(step.to, step.args[0], size, mask);
                }
                Kind::Load { size, align } => self.load(context, step, size, align)?,
                Kind::Store { size, align } => self.store(context, step, size, align)?,
                Kind::Copy { size, align } => self.copy(context, step, size, align)?,
                Kind::Atomic(atomic) => self.atomic(context, step, atomic)?,
                Kind::Fence(scope) => {
                    context.checker.iter_mut().for_each(|checker| checker.fence(self, scope))
                }
                Kind::NoteCopy(note) => {
                    if let Some(checker) = &mut context.checker {
                        checker.note_copy(&context.memory, self, note, step)?;
                    }
                }
                Kind::IsLocal => {
                    let is_local = |address| context.memory.space_of(address) == Some(Space::Local);
                    *self.registers.lanes_mut(step.to) =
                        self.registers.lanes(step.args[0]).map(is_local).map(u8::from);
                }
                Kind::Check { wide, panic } => {
                    let failed = self.active & !self.registers.holds(step.args[0], wide);
                    if failed != 0 {
                        return Err(self.fault(context, step, panic, failed));
                    }
                }
                Kind::Fault { panic } => return Err(self.fault(context, step, panic, self.active)),
                Kind::Print { message, last } => super::print::print(
                    context,
                    &self.registers,
                    (self.first_thread, self.active),
                    message,
                    last,
                ),
                Kind::JumpUnless { wide, target } => {
                    let staying = self.active & self.registers.holds(step.args[0], wide);
                    if staying == 0 {
                        next = self.jump(target);
                    } else if staying != self.active {
                        self.park(target, self.active & !staying);
                        self.active = staying;
                    }
                }
                Kind::Jump { target } | Kind::Repeat { target } => {
                    next = if target < next { step.index } else { self.jump(target) };
                    if let Kind::Repeat { target } = steps[next as usize].kind {
                        next = target;
                        self.fuel -= 1;
                        if self.fuel <= 0 {
                            (self.next, self.fuel) = (next, TURN);
                            return Ok(Status::Paused { idle: std::mem::take(&mut self.idle) });
                        }
                    }
                }
                Kind::Meet(_) => {
                    (self.next, self.waiting) = (next - 1, true);
                    return Ok(Status::Waiting);
                }
                Kind::Return => match self.unpark() {
                    Some(step) => next = step,
                    None => return Ok(Status::Ended),
                },
                Kind::Unreachable | Kind::Unsupported(_) => return Err(self.stuck(context, step)),
            }
        }
    }

    /// Whether no other lane is at `target` or on its way there.
    #[inline(always)]
    fn is_first_at(&self, target: u32) -> bool {
        match *self.parked {
            [.., (nearest, _)] => nearest > target,
            [] => true,
        }
    }

    /// Sends the active lanes to `target`, and gives the step to run next.
    #[inline(always)]
    fn jump(&mut self, target: u32) -> u32 {
        if self.is_first_at(target) {
            return target;
        }
        self.park(target, self.active);
        self.unpark().unwrap_or(target)
    }

    fn park(&mut self, step: u32, lanes: Mask) {
        let parked: &mut [(u32, Mask)] = &mut self.parked;
        let mut index = parked.len();
        while index > 0 && parked[index - 1].0 < step {
            index -= 1;
        }
        if index > 0 && parked[index - 1].0 == step {
            parked[index - 1].1 |= lanes;
        } else {
            self.parked.insert(index, (step, lanes));
        }
    }

    fn unpark(&mut self) -> Option<u32> {
        let (step, lanes) = self.parked.pop()?;
        self.active = lanes;
        self.ran |= lanes;
        Some(step)
    }

    /// Lets the parked lanes go that the active ones may be waiting for.
    pub fn split(&mut self, status: &Status) -> Option<Fiber> {
        let parked = self.parked.iter().fold(0, |all, &(_, lanes)| all | lanes);
        let leaving = match *status {
            Status::Paused { idle } => {
                let starved = parked & !self.ran;
                self.starved_turns = if starved == 0 { 0 } else { self.starved_turns + 1 };
                if idle || self.starved_turns >= PATIENCE { starved } else { 0 }
            }
            Status::Waiting | Status::Ended => parked,
        };
        if leaving == 0 {
            return None;
        }
        self.starved_turns = 0;
        let mut other = Fiber { waiting: false, ..self.clone() };
        for (fiber, kept) in [(&mut *self, !leaving), (&mut other, leaving)] {
            fiber.parked.retain_mut(|(_, lanes)| {
                *lanes &= kept;
                *lanes != 0
            });
        }
        other.next = other.unpark()?;
        Some(other)
    }

    /// The rank in its block of the lowest of `lanes`.
    pub fn thread(&self, lanes: Mask) -> u32 {
        self.first_thread + lanes.trailing_zeros()
    }

    #[inline(always)]
    fn request<'a>(&self, addresses: &'a [u64; LANES], size: u64, align: u32, writes: bool) -> Request<'a> {
        Request { addresses, mask: self.active, first_thread: self.first_thread, size, align, writes }
    }

    #[inline(always)]
    fn load(&mut self, context: &mut Context, step: &Step, size: u32, align: u32) -> Result<(), Error> {
        let (mask, first_thread) = (self.active, self.first_thread);
        with_size!(T = size, {
            let (to, addresses) = self.registers.pair::<T, u64>(step.to, step.args[0]);
            let request = Request { addresses, mask, first_thread, size: size as u64, align, writes: false };
            context.watch(&request, Access::Read, step)?;
            context.memory.load(&request, to)
        })
        .map_err(|refusal| context.refused(refusal, first_thread, step.loc))
    }

    fn store(&self, context: &mut Context, step: &Step, size: u32, align: u32) -> Result<(), Error> {
        let request = self.request(self.registers.lanes(step.args[0]), size as u64, align, true);
        context.watch(&request, Access::Write, step)?;
        with_size!(T = size, context.memory.store::<T>(&request, self.registers.lanes(step.args[1])))
            .map_err(|refusal| context.refused(refusal, self.first_thread, step.loc))
    }

    fn copy(&self, context: &mut Context, step: &Step, size: u64, align: u32) -> Result<(), Error> {
        let (to, from) = (self.registers.lanes(step.args[0]), self.registers.lanes(step.args[1]));
        let request = self.request(to, size, align, true);
        context.watch(&self.request(from, size, align, false), Access::Read, step)?;
        context.watch(&request, Access::Write, step)?;
        context
            .memory
            .copy(&request, from)
            .map_err(|refusal| context.refused(refusal, self.first_thread, step.loc))
    }

    fn atomic(&mut self, context: &mut Context, step: &Step, atomic: Atomic) -> Result<(), Error> {
        let addresses = *self.registers.lanes(step.args[0]);
        let request = self.request(&addresses, atomic.size.into(), atomic.size.into(), atomic.writes());
        let (mut outcome, mut refusal) = (Outcome::default(), None);
        let mut run = |mask| {
            let result = atomic.run(
                &context.memory,
                &request.for_lanes(mask),
                &mut self.registers,
                step,
                &mut outcome,
            );
            result.map_err(|found| refusal = Some(found)).ok()
        };
        match &mut context.checker {
            Some(checker) => checker.atomic(&context.memory, &request, atomic, step, &mut run)?,
            None => _ = run(request.mask),
        }
        if let Some(refusal) = refusal {
            return Err(context.refused(refusal, self.first_thread, step.loc));
        }
        context.progress |= outcome.changed;
        if atomic.polls {
            let before = std::mem::replace(&mut self.seen[step.index as usize % 4], outcome.seen);
            self.idle = before == outcome.seen && !outcome.changed;
            self.fuel = self.fuel.saturating_sub(if self.idle { IDLE_POLL } else { POLL }).max(0);
        }
        Ok(())
    }

    #[cold]
    fn fault(&self, context: &Context, step: &Step, panic: u32, lanes: Mask) -> Error {
        let (message, operands) = &context.inputs.program.code.panics[panic as usize];
        let site = context.inputs.site(context.rank, self.thread(lanes), step.loc);
        let mut words = Vec::new();
        for &operand in operands {
            push_words(
                &mut words,
                operand.size,
                self.registers.get(operand, lanes.trailing_zeros() as usize),
            );
        }
        let (block, thread) = (site.block, site.thread);
        let mut record =
            FaultRecord { message: message.0 + 1, loc: step.loc.0, block, thread, ..Default::default() };
        record.words[..words.len()].copy_from_slice(&words);
        Error::Fault(Box::new(record))
    }

    #[cold]
    fn stuck(&self, context: &Context, step: &Step) -> Error {
        let (kind, message, help) = match step.kind {
            Kind::Unsupported(crate::intrinsic::Intrinsic::InlinePtx) => (
                DefectKind::Unsupported,
                "the CPU device cannot run inline PTX".to_owned(),
                "put it behind a test from `target`, with a portable branch beside it, or run this kernel on a GPU",
            ),
            Kind::Unsupported(intrinsic) => (
                DefectKind::Unsupported,
                format!("the CPU device cannot run `{}`", intrinsic.info().name),
                "run this kernel on a GPU",
            ),
            _ => (
                DefectKind::Unreachable,
                "entered code that cannot be reached".to_owned(),
                "check what the kernel's `unsafe` code assumes",
            ),
        };
        context.defect(kind, message, self.thread(self.active), step.loc, help)
    }
}
