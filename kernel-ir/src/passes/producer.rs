//! Warp specialisation: gives the block one more warpgroup, the *producer*, which does nothing but load tiles.
//!
//! The block's own threads, the *consumers*, then only wait for tiles and compute. The producer runs a slice of the same
//! kernel: all that the block's threads agree on, and the library's code between two `tile_producing` marks. Each of its
//! four warps has a copy of that slice, for its own sites.
//!
//! ```text
//! loop l(i) {                            if warp() == 8 {
//!   if tile_loads(0) {                     loop l(i) { load tile i + 3; barrier(); continue l(i + 1) }
//!     load tile i + 3            =>        return
//!   }                                    }
//!   multiply tile i; barrier()           loop l(i) { multiply tile i; barrier(); continue l(i + 1) }
//!   continue l(i + 1)
//! }
//! ```
//!
//! The producer takes part in each barrier, so it reads the same values from memory. Where the block splits, no tile is
//! loaded before it is whole again, so the producer takes any way that leads on.
//!
//! If it needs a value that only consumers have, or a pipeline's iterator has an effect that it would not repeat, there
//! is no producer. Each thread then has both roles.

use super::edit::{Emitter, Renaming, effect, is_speculable, walk_mut};
use super::tiles::rewrite;
use crate::analysis::roots::{Root, Roots};
use crate::analysis::uniformity::Uniformity;
use crate::intrinsic::Effect;
use crate::intrinsic::Intrinsic::{self, *};
use crate::ir::*;
use crate::target::{PtxVersion, Target};
use crate::tiles::{Role, WARPGROUP};

const WARPS: u32 = WARPGROUP / 32;
const REGISTERS: u32 = 64 << 10;
/// The fewest that a producer's thread keeps, and the most that any thread is given.
const PRODUCER_REGISTERS: u32 = 32;
const MAX_REGISTERS: u32 = 248;
/// Stands for a value that the producer lacks. A kernel that uses it has no producer anyway.
const LACKING: Intrinsic = GridShare;

/// Whether a module that is specialised and simplified has the products and the pipelines for a producer to pay, and
/// nothing that counts on its number of threads, or that orders memory without a barrier.
pub(super) fn may_have(module: &Module) -> bool {
    let (function, threads) = (&module.functions[0], threads(module));
    let (mut widest_product, mut objects) = (None, false);
    walk(&function.body, &mut |inst| {
        let mentions = |words: &[&str]| {
            let texts = module.snippet(function, inst).into_iter().flat_map(|(snippet, _)| &snippet.parts);
            texts
                .into_iter()
                .any(|part| matches!(part, Part::Text(text) if words.iter().any(|word| text.contains(word))))
        };
        widest_product = widest_product.max(mentions(&["wgmma"]).then_some(inst.results.len() as u32));
        objects |= mentions(&["bar.sync", "barrier.sync", "barrier.cluster", "setmaxnreg"]);
        objects |= matches!(inst.op, Op::Print { .. } | Op::Foreign(_) | Op::Intrinsic(GridBarrier));
        objects |= matches!(inst.op, Op::Intrinsic(op) if op.is_fence());
    });
    let has_pipeline = module.tiles.iter().flat_map(|tiles| &tiles.sites).any(|site| site.stages > 1);
    // ptxas needs room for a product within the registers that a thread starts with.
    let fits = widest_product.is_some_and(|sums| sums + 32 <= registers_at_start(module));
    has_pipeline && fits && threads.is_multiple_of(WARPGROUP) && threads <= 4 * WARPGROUP && !objects
}

fn threads(module: &Module) -> u32 {
    module.options.block.map_or(0, |block| block[0])
}

/// Those of each thread, in a block that has a producer.
fn registers_at_start(module: &Module) -> u32 {
    let resident = (threads(module) + WARPGROUP) * module.options.min_blocks.unwrap_or(1).max(1);
    REGISTERS / resident / 8 * 8
}

pub(super) fn assign(function: &mut Function, role: Role) {
    let (body, mut renaming) = (std::mem::take(&mut function.body), Renaming::default());
    function.body = rewrite(function, body, &mut |emitter, inst| match inst.op {
        Op::Intrinsic(TileRole) => renaming.set(inst.results[0], emitter.constant(Type::U32, role as u128)),
        Op::Intrinsic(TileLoads | TileProducing) if !matches!(role, Role::Producer) => {
            let loads = emitter.constant(Type::Bool, matches!(role, Role::Both).into());
            inst.results.iter().for_each(|&result| renaming.set(result, loads));
        }
        _ => emitter.out.push(inst),
    });
    walk_mut(&mut function.body, &mut |inst| renaming.rename(&mut inst.args));
}

/// The producer's warps that have sites to load.
pub(super) fn warps(module: &Module) -> std::ops::Range<u32> {
    0..module.tiles.as_ref().map_or(0, |tiles| tiles.sites.len() as u32).min(WARPS)
}

pub(super) fn choose_sites(function: &mut Function, warp: u32) {
    let (body, mut renaming) = (std::mem::take(&mut function.body), Renaming::default());
    function.body = rewrite(function, body, &mut |emitter, inst| {
        if inst.op != Op::Intrinsic(TileLoads) {
            return emitter.out.push(inst);
        }
        let [warps, warp] = [WARPS, warp].map(|number| emitter.constant(Type::U32, number.into()));
        let own = emitter.intrinsic(Rem, &[inst.args[0], warps], Type::U32);
        renaming.set(inst.results[0], emitter.intrinsic(Eq, &[own, warp], Type::Bool));
    });
    walk_mut(&mut function.body, &mut |inst| renaming.rename(&mut inst.args));
}

/// Cuts a function that has the producer's role down to its slice. False if the consumers would not make up for that.
pub(super) fn slice(function: &mut Function, consumer: &Function) -> bool {
    let source = function.clone();
    let mut slicer = Slicer {
        uniformity: Uniformity::new(&source),
        roots: Roots::new(&source),
        source: &source,
        labels: vec![LabelState::default(); source.labels as usize],
        is_producing: false,
        shared: Vec::new(),
    };
    function.body = slicer.region(function, &source.body);
    let mut done = Vec::new();
    walk(&consumer.body, &mut |inst| done.push((inst.loc, std::mem::discriminant(&inst.op))));
    slicer.shared.iter().all(|inst| done.contains(&(inst.loc, std::mem::discriminant(&inst.op))))
}

/// For a slice that has been simplified.
pub(super) fn is_complete(function: &Function) -> bool {
    !has(function, |op| *op == Op::Intrinsic(LACKING))
}

#[derive(Clone, Copy, Default)]
struct LabelState {
    /// Whether a jump to it may get to the kernel's end, or to the next iteration of a loop that stays.
    leads_on: bool,
    is_producing: bool,
}

struct Slicer<'a> {
    source: &'a Function,
    uniformity: Uniformity,
    roots: Roots,
    labels: Vec<LabelState>,
    is_producing: bool,
    /// What the consumers must do too: the effects that were cut, and the barriers.
    shared: Vec<&'a Inst>,
}

impl<'a> Slicer<'a> {
    fn region(&mut self, function: &mut Function, region: &'a [Inst]) -> Region {
        let mut out = Vec::new();
        for (at, inst) in region.iter().enumerate() {
            let (is_producing, rest) = (self.is_producing, &region[at + 1..]);
            let is_agreed = !self.uniformity.is_split_at(inst)
                && (inst.op.is_terminator() || inst.args.iter().all(|&arg| self.uniformity.is_uniform(arg)));
            let around =
                |op: Op| Inst { op, args: inst.args.clone(), results: inst.results.clone(), loc: inst.loc };
            match &inst.op {
                Op::Intrinsic(TileProducing) => {
                    self.is_producing = self.source.constant(inst.args[0]) == Some(1)
                }
                Op::Block(label, body) => {
                    self.labels[label.index()] = LabelState { leads_on: self.leads_on(rest), is_producing };
                    out.push(around(Op::Block(*label, self.region(function, body))));
                    self.is_producing = self.labels[label.index()].is_producing;
                }
                Op::If(body) if is_producing || is_agreed => {
                    out.push(around(Op::If(self.region(function, body))));
                    self.is_producing = is_producing;
                }
                Op::If(body) if self.leads_on(rest) => self.cut(body),
                Op::If(body) => {
                    self.cut(rest);
                    out.extend(self.region(function, body));
                    break;
                }
                &Op::Loop { label, ref params, ref body, unroll, ends } => {
                    let stays = is_producing || is_agreed;
                    self.labels[label.index()].leads_on = stays;
                    let body = self.region(function, body);
                    if stays {
                        out.push(around(Op::Loop { label, params: params.clone(), body, unroll, ends }));
                    } else {
                        params.iter().for_each(|&param| lack(function, &mut out, param, inst.loc));
                        out.extend(body);
                    }
                }
                Op::Continue(label) if !self.labels[label.index()].leads_on => {
                    out.push(effect(Op::Return, Vec::new(), inst.loc));
                }
                Op::Fault(_)
                    if !is_producing && !inst.args.iter().all(|&arg| self.uniformity.is_uniform(arg)) =>
                {
                    self.shared.push(inst);
                    out.push(effect(Op::Return, Vec::new(), inst.loc));
                }
                op if op.is_terminator() => {
                    if let Op::Break(label) = op {
                        self.labels[label.index()].is_producing = is_producing;
                    }
                    out.push(inst.clone());
                }
                _ if is_producing || self.keeps(inst, is_agreed) => {
                    self.shared
                        .extend(matches!(inst.op, Op::Intrinsic(Barrier | FullBarrier)).then_some(inst));
                    out.push(inst.clone());
                }
                _ => {
                    self.cut(std::slice::from_ref(inst));
                    inst.results.iter().for_each(|&result| lack(function, &mut out, result, inst.loc));
                }
            }
        }
        out
    }

    fn keeps(&self, inst: &Inst, is_agreed: bool) -> bool {
        match inst.op {
            Op::Intrinsic(AssumeUniform) => is_agreed,
            ref op if is_speculable(op) => true,
            Op::Intrinsic(op) => is_agreed && matches!(op.info().effect, Effect::Partial | Effect::Block),
            Op::Check(_) => is_agreed,
            // It waits for no tile.
            Op::Load { .. } => {
                is_agreed && !self.roots.reach(inst.args[0]).any(|root| root == Root::DynamicShared)
            }
            Op::Store { .. } | Op::Copy { .. } => {
                is_agreed
                    && self.is_local(inst.args[0])
                    && !self.roots.reach(inst.args[1]).any(|root| root == Root::DynamicShared)
            }
            _ => false,
        }
    }

    fn is_local(&self, pointer: Value) -> bool {
        let is_local = |root| matches!(root, Root::Slot(slot) if self.source.slots[slot.index()].space == SlotSpace::Local);
        self.roots.reach(pointer).all(is_local)
    }

    fn cut(&mut self, region: &'a [Inst]) {
        let mut effects = Vec::new();
        walk(region, &mut |inst| {
            let has_effect = match inst.op {
                Op::Store { .. } | Op::Copy { .. } => !self.is_local(inst.args[0]),
                Op::Intrinsic(op) => matches!(op.info().effect, Effect::Memory | Effect::Warp),
                ref op => matches!(op, Op::Check(_) | Op::Fault(_)),
            };
            effects.extend(has_effect.then_some(inst));
        });
        self.shared.extend(effects);
    }

    fn leads_on(&mut self, region: &[Inst]) -> bool {
        let mut leads_on = false;
        for inst in region.iter().rev() {
            leads_on = match &inst.op {
                Op::Return => true,
                Op::Break(label) | Op::Continue(label) => self.labels[label.index()].leads_on,
                Op::If(body) => leads_on || self.leads_on(body),
                Op::Block(label, body) => {
                    self.labels[label.index()].leads_on = leads_on;
                    self.leads_on(body)
                }
                Op::Loop { label, body, .. } => {
                    self.labels[label.index()].leads_on = false;
                    !self.uniformity.is_split_at(inst) || self.leads_on(body)
                }
                _ => leads_on,
            };
        }
        leads_on
    }
}

/// Defines `value` as one that the producer lacks.
fn lack(function: &mut Function, out: &mut Region, value: Value, loc: Loc) {
    let (ty, mut emitter) = (function.ty(value), Emitter { function, out, loc });
    let lacking = emitter.intrinsic(LACKING, &[], Type::U32);
    let wide = emitter.intrinsic(Cast, &[lacking], Type::U64);
    let (op, args) = match ty {
        Type::Bool => (Eq, vec![wide, emitter.constant(Type::U64, 1)]),
        Type::F32 | Type::F64 | Type::U64 => (Cast, vec![lacking]),
        _ => (Cast, vec![wide]),
    };
    out.push(Inst { op: Op::Intrinsic(op), args, results: vec![value], loc });
}

/// Puts the functions of the producer's warps before the module's own, which has the consumer's role.
pub(super) fn join(module: &mut Module, warps: Vec<Function>) {
    let (threads, at_start, loc) = (threads(module), registers_at_start(module), module.loc);
    let pool = at_start * (threads + WARPGROUP);
    let consumers = ((pool - PRODUCER_REGISTERS * WARPGROUP) / threads / 8 * 8).min(MAX_REGISTERS);
    let producers = (pool - consumers * threads) / WARPGROUP / 8 * 8;
    let [mut producer, mut grow] = [Vec::new(), Vec::new()];
    if at_start < MAX_REGISTERS {
        // Only with this does ptxas start from the number that was assumed.
        module.options.min_blocks.get_or_insert(1);
        producer.push(snippet(module, &format!("setmaxnreg.dec.sync.aligned.u32 {producers};"), None));
        grow.push(snippet(module, &format!("setmaxnreg.inc.sync.aligned.u32 {consumers};"), None));
    }
    let own = module.functions[0].new_value(Type::U32, ValueKind::Computed);
    let text =
        ".reg .b32 own; mov.u32 own, %tid.x; shr.u32 own, own, 5; shfl.sync.idx.b32 $, own, 0, 31, -1;";
    let mut code = vec![snippet(module, text, Some(own))];

    let function = &mut module.functions[0];
    let mut emitter = Emitter { function, out: &mut code, loc };
    // Each side has the same barriers, so to the later passes the block does not split here.
    let own = emitter.intrinsic(SameInWarp, &[own], Type::U32);
    let own = emitter.intrinsic(AssumeUniform, &[own], Type::U32);
    let first = emitter.constant(Type::U32, (threads / 32).into());
    let is_producer = emitter.intrinsic(Le, &[first, own], Type::Bool);
    for (number, warp) in (threads / 32..).zip(warps) {
        let body = adopt(function, warp);
        let mut emitter = Emitter { function, out: &mut producer, loc };
        let number = emitter.constant(Type::U32, number.into());
        let is_own = emitter.intrinsic(Eq, &[own, number], Type::Bool);
        producer.push(effect(Op::If(body), vec![is_own], loc));
    }
    producer.push(effect(Op::Return, Vec::new(), loc));
    code.push(effect(Op::If(producer), vec![is_producer], loc));
    function.body.splice(..0, code.into_iter().chain(grow));
    module.tiles.iter_mut().for_each(|tiles| tiles.has_producer = true);
}

/// The body of `other`, with values and labels of `function`. Both have the same parameters and slots.
fn adopt(function: &mut Function, mut other: Function) -> Region {
    let (values, labels) = (function.values.len() as u32, function.labels);
    let moved = |value: &mut Value| {
        let param = other.params.iter().position(|param| param == value);
        *value = param.map_or(Value(value.0 + values), |at| function.params[at]);
    };
    walk_mut(&mut other.body, &mut |inst| {
        inst.args.iter_mut().chain(&mut inst.results).for_each(moved);
        if let Op::Loop { params, .. } = &mut inst.op {
            params.iter_mut().for_each(moved);
        }
        if let Op::Block(label, _) | Op::Loop { label, .. } | Op::Break(label) | Op::Continue(label) =
            &mut inst.op
        {
            label.0 += labels;
        }
    });
    function.values.append(&mut other.values);
    function.labels += other.labels;
    other.body
}

/// Inline PTX without inputs. `$` stands for its result.
fn snippet(module: &mut Module, text: &str, result: Option<Value>) -> Inst {
    let number = module.functions[0].new_value(Type::U32, ValueKind::Const(module.snippets.len() as u128));
    let pieces = text.split('$').flat_map(|piece| [Part::Operand(0), Part::Text(piece.to_owned())]);
    module.snippets.push(Snippet {
        parts: pieces.skip(1).collect(),
        inputs: Vec::new(),
        late: result.iter().map(|_| true).collect(),
        target: Target::arch(90),
        version: PtxVersion::new(8, 0),
        pure: false,
        reads: false,
        writes: false,
    });
    Inst {
        op: Op::Intrinsic(InlinePtx),
        args: vec![number],
        results: result.into_iter().collect(),
        loc: module.loc,
    }
}
