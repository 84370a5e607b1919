//! The passes, in order. An [`Observer`] sees the module after each, to verify or to print it.

use super::edit::Renaming;
use super::fast::{self, FastVersion};
use super::outline::{Outlined, outline};
use super::partition::partition;
use super::{
    align, block_rows, blocks, checks, denest, forward, inline, meetings, overlay, peel, prefetch, producer,
    promote, questions,
};
use super::{simplify, stride, strip, sweep, thread, tiles, warps};
use crate::guard::Input;
use crate::interface::Param;
use crate::intrinsic::Effect;
use crate::ir::{Function, Label, Module, Op, SlotSpace, Type, Value, ValueKind, has};
use crate::tiles::Role;
use std::cell::RefCell;

/// A kernel is right after any number of rounds. Only a contrived one is still changing after this many.
const MAX_ROUNDS: u32 = 64;

/// Gets the name of a pass, and the module after it.
pub type Observer<'a> = &'a dyn Fn(&str, &Module);

/// Panics if the pass has left the module ill formed.
pub fn verify_after(pass: &str, module: &Module) {
    if let Err(fault) = crate::verify::verify(module) {
        panic!("after `{pass}`: {fault}\n{module:#}");
    }
}

/// An observer that verifies, and adds the module to `text` after each pass that changed it.
pub fn record_in(text: &RefCell<String>) -> impl Fn(&str, &Module) {
    let latest = RefCell::new(String::new());
    move |pass, module| {
        verify_after(pass, module);
        let printed = module.to_string();
        if latest.replace(printed.clone()) != printed {
            *text.borrow_mut() += &format!("// After: {pass}\n{printed}\n");
        }
    }
}

/// The observer of an ordinary build. This crate's own tests always verify.
pub fn unobserved(pass: &str, module: &Module) {
    if cfg!(test) {
        verify_after(pass, module);
    }
}

/// The kernel for the launches in which the last axis of each view is contiguous, if it takes views.
pub fn with_unit_strides(module: &Module) -> Option<Module> {
    let mut contiguous = module.unit_strides().next().map(|_| module.clone())?;
    let function = &mut contiguous.functions[0];
    let value = |param: usize| function.params[Param::of_each_value(&module.params[..param]).count()];
    let strides: Vec<Value> = module.unit_strides().map(value).collect();
    let ones = vec![function.new_value(Type::U64, ValueKind::Const(1)); strides.len()];
    Renaming::default().substitute(&mut function.body, &strides, &ones);
    Pipeline { module: &mut contiguous, observer: &unobserved }.settle(false);
    Some(contiguous)
}

/// Runs passes on a module's first function.
pub struct Pipeline<'a> {
    pub module: &'a mut Module,
    pub observer: Observer<'a>,
}

impl Pipeline<'_> {
    pub(super) fn run<T>(&mut self, name: &str, pass: impl FnOnce(&mut Module) -> T) -> T {
        let outcome = pass(self.module);
        (self.observer)(name, self.module);
        outcome
    }

    pub(super) fn on_function<T>(&mut self, name: &str, pass: impl FnOnce(&mut Function) -> T) -> T {
        self.run(name, |module| pass(&mut module.functions[0]))
    }

    /// Inlines and simplifies a well-formed module without recursion. Also gives it in parts, if a GPU is to call some
    /// of its functions.
    pub fn optimize(&mut self) -> Option<Outlined> {
        let source = self.run("inline", inline::inline);
        self.simplify_inlined();
        // Only the entry can name the tensor maps.
        let parts = (!tiles::has_tiles(&self.module.functions[0])).then(|| {
            let asked = outline(self.module, &source, self.observer);
            partition(self.module, &source, asked.as_ref(), self.observer).or(asked)
        });
        let parts = parts.flatten();
        if parts.is_none() {
            self.run("strip", strip::strip_module);
        }
        parts
    }

    pub fn allocate_tiles(&mut self) {
        self.run("allocate tiles", tiles::allocate);
        self.settle(true);
        self.run("strip", strip::strip_module);
    }

    /// Follows the validator.
    pub fn drop_collectives(&mut self) {
        self.on_function("drop collectives", tiles::drop_collectives);
        self.on_function("eliminate dead code", sweep::sweep);
    }

    pub(super) fn simplify_inlined(&mut self) {
        self.settle(true);
        if self.run("find the block's row", block_rows::drop_thread_parts) {
            self.settle(true);
        }
        if self.on_function("answer questions", questions::answer) {
            self.settle(true);
        }
        if self.run("forward copies", forward::forward_copies) {
            self.settle(true);
        }
        self.on_function("overlay slots", overlay::overlay_slots);
    }

    /// Runs the passes that feed each other until none finds more.
    fn settle(&mut self, strip_slots: bool) {
        let is_barrier = |op: &Op| matches!(op, Op::Intrinsic(op) if op.info().effect == Effect::Block);
        let has_barrier = has(&self.module.functions[0], is_barrier);
        let mut again = true;
        for _ in 0..MAX_ROUNDS {
            let promoted = self.on_function("replace scalars", |function| {
                let has_locals = function.slots.iter().any(|slot| slot.space == SlotSpace::Local);
                has_locals
                    && (promote::promote(function, false) || (!again && promote::promote(function, true)))
            });
            if !again && !promoted {
                break;
            }
            again = self.run("simplify", simplify::simplify);
            again |= self.on_function("eliminate dead code", sweep::sweep);
            again |= self.on_function("thread jumps", thread::thread);
            again |= self.on_function("denest", |function| denest::denest(function, has_barrier));
            strip::strip_function(&mut self.module.functions[0], strip_slots);
        }
    }

    /// One round of cleaning up.
    fn tidy(&mut self) {
        self.run("simplify", simplify::simplify);
        self.on_function("eliminate dead code", sweep::sweep);
    }

    /// Takes the entry on towards LLVM, and gives its fast version if it has one. Slots, messages and locations keep
    /// their ids.
    pub fn entry_for_gpu(&mut self, has_new_constants: bool, wants_fast: bool) -> Option<FastVersion> {
        let Some(mut contiguous) = wants_fast.then(|| with_unit_strides(self.module)).flatten() else {
            return self.versions(has_new_constants, wants_fast);
        };
        self.versions(has_new_constants, false);
        let observer: Observer =
            &|pass, module| (self.observer)(&format!("{pass}, with unit strides"), module);
        Pipeline { module: &mut contiguous, observer }.versions(false, true)
    }

    fn take_role(&mut self, role: Role) {
        self.on_function("assign a role", |function| producer::assign(function, role));
        self.settle(false);
    }

    /// The module with a producer for its tiles, if it can have one.
    fn with_producer(&self) -> Option<Module> {
        let mut consumer = producer::may_have(self.module).then(|| self.module.clone())?;
        let mut sliced = consumer.clone();
        Pipeline { module: &mut consumer, observer: self.observer }.take_role(Role::Consumer);
        let observer: Observer = &|pass, module| (self.observer)(&format!("{pass}, in the producer"), module);
        let mut pipeline = Pipeline { module: &mut sliced, observer };
        pipeline.take_role(Role::Producer);
        pipeline
            .on_function("slice", |function| producer::slice(function, &consumer.functions[0]))
            .then_some(())?;
        pipeline.settle(false);
        let for_warp = |warp| {
            let mut own = sliced.clone();
            let mut pipeline = Pipeline { module: &mut own, observer };
            pipeline.on_function("choose sites", |function| producer::choose_sites(function, warp));
            pipeline.settle(false);
            own.functions.pop().filter(producer::is_complete)
        };
        let warps = producer::warps(&consumer).map(for_warp).collect::<Option<_>>()?;
        producer::join(&mut consumer, warps);
        Some(consumer)
    }

    fn versions(&mut self, has_new_constants: bool, wants_fast: bool) -> Option<FastVersion> {
        if has_new_constants {
            self.settle(false);
        }
        if tiles::has_tiles(&self.module.functions[0]) {
            match self.with_producer() {
                Some(joined) => self.run("add a producer", |module| *module = joined),
                None => self.take_role(Role::Both),
            }
        }
        self.unroll_state_machines();
        if self.run("assume whole warps", warps::assume_whole) {
            self.tidy();
        }
        // What widening adds is no reason for a second module.
        let multiples = wants_fast.then(|| fast::wanted_multiples(self.module));
        let multiples = multiples.filter(|multiples| fast::may_pay(self.module, multiples));
        if self.run("widen strides", stride::widen) {
            self.tidy();
        }
        if wants_fast || !self.module.messages.is_empty() {
            let opened = self.on_function("open iterations", checks::open_turns);
            if self.on_function("form selects", checks::form_selects) || opened {
                self.tidy();
            }
        }
        self.run("prove termination", |module| checks::mark_ending_loops(module, &|_| false));
        self.on_function("join exits", checks::join_exits);
        self.run("raise alignments", align::raise_alignments);
        let fast = multiples.and_then(|multiples| self.fast_version(multiples));
        let fallbacks = self.cheapen_checks();
        if fast.is_none() {
            self.run("narrow", fast::narrow_fixed_loops);
            if self.run("prefetch", |module| prefetch::prefetch(module, &mut Vec::new(), &fallbacks)) {
                self.on_function("eliminate dead code", sweep::sweep);
            }
        }
        self.move_blocks(&mut Vec::new());
        if self.module.tiles.is_some() {
            self.on_function("hoist meetings", meetings::hoist);
        }
        fast
    }

    /// The same for a function that stays out of line.
    pub(super) fn callee_for_gpu(&mut self, has_new_constants: bool, meets: bool) {
        if has_new_constants {
            self.settle(false);
        }
        self.unroll_state_machines();
        self.run("prove termination", |module| checks::mark_ending_loops(module, &|_| false));
        // Arguments may differ between threads, so no guard here could promise to keep those together.
        let fallbacks = self.hoist_checks(!meets);
        self.merge_checks(&fallbacks);
        self.move_blocks(&mut Vec::new());
    }

    fn move_blocks(&mut self, guarantees: &mut Vec<fast::Guarantee>) {
        self.run("share and hoist blocks", |module| blocks::share_and_hoist(module, guarantees));
    }

    /// Changes nothing unless those loops go away.
    fn unroll_state_machines(&mut self) {
        let plan = peel::plan(&self.module.functions[0]);
        if plan.is_empty() {
            return;
        }
        let rolled = self.module.functions[0].clone();
        self.on_function("peel", |function| peel::peel(function, &plan));
        self.tidy();
        if peel::is_done(&self.module.functions[0], &plan) {
            self.settle(false);
        } else {
            self.on_function("undo peeling", |function| *function = rolled);
        }
    }

    /// Gives the loops that run when a guard on the device fails.
    fn hoist_checks(&mut self, may_copy: bool) -> Vec<Label> {
        let block = self.module.options.block;
        self.on_function("hoist checks", |function| checks::hoist(function, block, may_copy))
    }

    fn merge_checks(&mut self, fallbacks: &[Label]) {
        self.on_function("merge checks", |function| checks::merge(function, fallbacks));
        self.tidy();
    }

    /// Gives the loops that seldom run.
    fn cheapen_checks(&mut self) -> Vec<Label> {
        if self.module.messages.is_empty() {
            return Vec::new();
        }
        let mut fallbacks = self.hoist_checks(true);
        self.on_function("defer checks", |function| checks::defer(function, &mut fallbacks));
        self.merge_checks(&fallbacks);
        fallbacks
    }

    /// `None` unless it pays.
    fn fast_version(&mut self, multiples: Vec<(Input, u8)>) -> Option<FastVersion> {
        self.hoist_checks(false);
        let mut builder = fast::Builder::new(self.module, multiples)?;
        let mut module = self.module.clone();
        let observer: Observer =
            &|pass, module| (self.observer)(&format!("{pass}, in the fast module"), module);
        let mut fast = Pipeline { module: &mut module, observer };
        fast.run("drop decided checks", |module| builder.drop_checks(module));
        let fallbacks = fast.cheapen_checks();
        let vectors = fast::Vectors::plan(fast.module);
        let mut guarantees = fast.run("narrow", |module| builder.narrow(module));
        fast.on_function("eliminate dead code", sweep::sweep);
        let mut coarse = vectors.coarsen(fast.module, &guarantees);
        if let Some(coarse) = &mut coarse {
            blocks::share_and_hoist(&mut coarse.module, &mut coarse.guarantees);
            observer("coarsen threads", &coarse.module);
        }
        fast.run("widen rows", |module| vectors.widen_rows(module, &mut guarantees));
        fast.run("prefetch", |module| prefetch::prefetch(module, &mut guarantees, &fallbacks));
        fast.on_function("eliminate dead code", sweep::sweep);
        fast.move_blocks(&mut guarantees);
        builder.finish(module, guarantees, coarse)
    }
}
