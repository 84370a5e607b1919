//! The way from the front end's module to a valid kernel, and on to its form for one GPU target.

use crate::analysis::divergence::may_meet;
use crate::analysis::exhaustion::exhausts_its_strides;
use crate::interface::{Interface, Param};
use crate::intrinsic::{Effect, Intrinsic};
use crate::invalid::{InvalidIr, Violation};
use crate::ir::{Function, Loc, MessageId, Module, Op, Region, SlotSpace, Type, ValueKind, has, walk};
use crate::message::{Message, Piece};
use crate::passes::{Observer, Pipeline};
use crate::valid::{Valid, malformed, verify_kernel};
use crate::verify::{Malformed, has_kernel_signature, verify};
use crate::{foreign, passes, validate};

/// What only the way to PTX needs. It is not in a kernel's bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ForGpu {
    /// The entry as a GPU runs it, if that calls functions.
    outlined: Option<Function>,
    callees: Vec<passes::Callee>,
    fast: Option<Box<Fast>>,
}

/// A kernel's version for the launches that a guard on the host accepts.
#[derive(Clone, Debug, PartialEq)]
pub struct Fast {
    pub valid: Valid,
    pub assumptions: passes::Assumptions,
    /// A second entry, for the launches that the guard's `coarsening` takes, with its own promises to LLVM.
    pub coarse: Option<(Valid, Vec<passes::Guarantee>)>,
}

/// Validates and simplifies a kernel.
pub fn compile(module: Module) -> Result<Valid, InvalidIr> {
    compile_observed(module, &passes::unobserved)
}

pub fn compile_observed(mut module: Module, observer: Observer) -> Result<Valid, InvalidIr> {
    validate::inlinable(&module)?;
    verify(&module).map_err(|fault| internal(&module, &fault))?;
    if !has_kernel_signature(&module) {
        return Err(internal(&module, &malformed(&module, "the entry does not fit the kernel's parameters")));
    }
    passes::allocate_counters(&mut module);
    let outlined = Pipeline { module: &mut module, observer }.optimize();
    validate::without_runtime_calls(&module, &module.functions[..1])?;
    if let Some(parts) = &outlined {
        validate::without_runtime_calls(&module, parts.functions())?;
    }
    if passes::has_tiles(&module.functions[0]) {
        validate::tiles::before_allocation(&module)?;
        Pipeline { module: &mut module, observer }.allocate_tiles();
    }
    let prints = outlined
        .as_ref()
        .map_or_else(|| has(&module.functions[0], |op| matches!(op, Op::Print { .. })), |parts| parts.prints);
    if prints {
        add_output_params(&mut module);
    }
    if outlined.is_some() || has(&module.functions[0], may_meet) {
        module.messages.push(split_warp());
    }
    verify_kernel(&module).map_err(|fault| internal(&module, &fault))?;
    validate::simplified_kernel(&module)?;
    if module.tiles.is_some() {
        Pipeline { module: &mut module, observer }.drop_collectives();
    }
    let mut valid = Valid::new(interface(&module, prints), module);
    if let Some(passes::Outlined { entry, callees, .. }) = outlined {
        // Without its caller's constants, a function may keep code and memory that inlining drops.
        let shared_bytes = validate::memory_bytes(&entry, SlotSpace::Shared);
        (valid.gpu.outlined, valid.gpu.callees) = (Some(entry), callees);
        validate::out_of_line(&valid.module, valid.gpu_functions())?;
        valid.interface.foreign =
            foreign::called(valid.gpu_functions()).into_keys().map(str::to_owned).collect();
        valid.interface.static_shared_bytes = valid.interface.static_shared_bytes.max(shared_bytes);
        valid.interface.stride_share = 1;
    }
    validate::branches(&valid.module, valid.gpu_functions())?;
    Ok(valid)
}

/// What a GPU reports of a warp whose lanes wait at different places.
fn split_warp() -> Message {
    let text = "divergent warp operation: every lane of a warp that has not returned must reach the same `warp::*` \
                call or barrier";
    Message(vec![Piece::Text(text.to_owned())])
}

impl Module {
    /// A kernel has it if it has a barrier or a warp operation.
    pub fn split_warp_message(&self) -> Option<MessageId> {
        let wanted = split_warp();
        self.messages.iter().rposition(|message| *message == wanted).map(|at| MessageId(at as u32))
    }
}

/// See [`Interface::prints`].
fn add_output_params(module: &mut Module) {
    for _ in 0..2 {
        let value = module.functions[0].new_value(Type::U64, ValueKind::Computed);
        module.functions[0].params.push(value);
        module.params.push(Param::Scalar(Type::U64));
    }
}

fn internal(module: &Module, fault: &Malformed) -> InvalidIr {
    let help = "this is a bug in `kernel-runtime`: please report it with this kernel".to_owned();
    InvalidIr { violations: vec![Violation::at(module, fault.loc, format!("internal error: {fault}"), help)] }
}

fn interface(module: &Module, prints: bool) -> Interface {
    let entry = &module.functions[0];
    let stride_only = module.options.cluster.is_none() && is_stride_only(entry);
    Interface {
        cooperative: has(entry, |op| *op == Op::Intrinsic(Intrinsic::GridBarrier)),
        params: module.params.clone(),
        repairs: module.repairs.clone(),
        block: module.options.block,
        cluster: module.options.cluster,
        max_threads: module.options.max_threads,
        static_shared_bytes: validate::static_shared_bytes(module),
        tiles: module.tiles.clone(),
        prints,
        foreign: foreign::called([entry]).into_keys().map(str::to_owned).collect(),
        stride_only,
        stride_share: match stride_only {
            true => passes::indices_per_thread(passes::with_unit_strides(module).as_ref().unwrap_or(module)),
            false => 1,
        },
    }
}

fn is_stride_only(entry: &Function) -> bool {
    let (mut strides, mut sees_more) =
        (false, entry.slots.iter().any(|slot| slot.space == SlotSpace::Shared));
    walk(&entry.body, &mut |inst| match inst.op {
        Op::Intrinsic(Intrinsic::StrideStart | Intrinsic::StrideStep) => strides = true,
        Op::Intrinsic(Intrinsic::GridBarrier | Intrinsic::GridCounter | Intrinsic::GridShare) => {}
        Op::Foreign(_) => sees_more = true,
        Op::Intrinsic(intrinsic) => {
            let effect = intrinsic.info().effect;
            sees_more |= !matches!(effect, Effect::Pure | Effect::Partial | Effect::Target | Effect::Memory);
        }
        _ => {}
    });
    strides && !sees_more && exhausts_its_strides(entry)
}

impl Valid {
    /// The functions that stay out of line. Only a [specialised](Valid::specialize) module calls them.
    pub fn callees(&self) -> &[passes::Callee] {
        &self.gpu.callees
    }

    /// The entry as a GPU runs it, and then the callees.
    pub fn gpu_functions(&self) -> impl Iterator<Item = &Function> {
        let entry = self.gpu.outlined.as_ref().unwrap_or(&self.module.functions[0]);
        std::iter::once(entry).chain(self.gpu.callees.iter().map(|callee| &callee.function))
    }

    /// Only [`Valid::specialize`] makes one, and only where it pays.
    pub fn fast(&self) -> Option<&Fast> {
        self.gpu.fast.as_deref()
    }

    /// Each question that the kernel asks about its target, with its argument and the first place that asks.
    pub fn target_queries(&self) -> Vec<(Intrinsic, u32, Loc)> {
        let mut queries = Vec::new();
        for function in self.gpu_functions() {
            walk(&function.body, &mut |inst| {
                if let Op::Intrinsic(query) = inst.op
                    && query.info().effect == Effect::Target
                    && let Some(sm) = function.constant(inst.args[0])
                    && !queries.iter().any(|&(known, known_sm, _)| (known, known_sm) == (query, sm as u32))
                {
                    queries.push((query, sm as u32, inst.loc));
                }
            });
        }
        queries
    }

    /// The kernel for one GPU target, with its checks made cheap. It keeps the interface, and the ids of messages, strings and locations.
    pub fn specialize(&self, answer: &dyn Fn(Intrinsic, u32) -> bool) -> Valid {
        self.specialize_observed(answer, &passes::unobserved)
    }

    pub fn specialize_observed(&self, answer: &dyn Fn(Intrinsic, u32) -> bool, observer: Observer) -> Valid {
        let mut valid = self.clone();
        let asks = !self.target_queries().is_empty();
        let answer_all = |function: &mut Function| {
            let mut body = std::mem::take(&mut function.body);
            answer_queries(function, &mut body, answer);
            function.body = body;
        };
        if let Some(entry) = valid.gpu.outlined.take() {
            valid.module.functions[0] = entry;
        }
        let mut pipeline = Pipeline { module: &mut valid.module, observer };
        for callee in &mut valid.gpu.callees {
            answer_all(&mut callee.function);
            callee.optimize_for_gpu(&mut pipeline, asks);
        }
        answer_all(&mut pipeline.module.functions[0]);
        // The blocks of a cooperative launch are counted for one module's registers, and only one module is
        // linked. A kernel that prints is not there for its speed, and tiles check their edges themselves.
        let Interface { cooperative, foreign, prints, tiles, .. } = &self.interface;
        let wants_fast = !cooperative && foreign.is_empty() && !prints && tiles.is_none();
        let fast = pipeline.entry_for_gpu(asks, wants_fast);
        valid.gpu.fast = fast.map(|passes::FastVersion { module, assumptions, coarse }| {
            let coarse =
                coarse.map(|coarse| (Valid::new(self.interface.clone(), coarse.module), coarse.guarantees));
            let mut fast = Valid::new(self.interface.clone(), module);
            fast.gpu.callees.clone_from(&valid.gpu.callees);
            Box::new(Fast { valid: fast, assumptions, coarse })
        });
        valid
    }
}

fn answer_queries(function: &mut Function, region: &mut Region, answer: &dyn Fn(Intrinsic, u32) -> bool) {
    region.retain_mut(|inst| {
        if let Some(inner) = inst.op.region_mut() {
            answer_queries(function, inner, answer);
        } else if let Op::Intrinsic(query) = inst.op
            && query.info().effect == Effect::Target
            && let Some(sm) = function.constant(inst.args[0])
        {
            function.values[inst.results[0].index()].kind = ValueKind::Const(answer(query, sm as u32).into());
            return false;
        }
        true
    });
}
