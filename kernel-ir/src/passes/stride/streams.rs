//! Finds the *streams* of a loop, the slices that it accesses at its index, and whether widening is safe and pays.

use super::ACCESS_BYTES;
use super::invariants::Invariants;
use super::loops::{MAX_SIZE, Shape, constant_turns};
use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Inst, Label, Module, Op, SlotSpace, Type, Value};
use std::collections::BTreeMap;

/// A set of bytes has eight bits for each stream's element.
const MAX_STREAMS: usize = 8;
/// Other loads whose address follows from the index get slower, because neighbouring threads are a chunk apart.
const MAX_STRAY_LOADS: u32 = 2;

pub struct Stream {
    /// The position of the slice's pointer among the function's parameters.
    pub root: usize,
    pub slice: Param,
    /// Index `i` is at `base + (i + offset) * stride`. All three are the same throughout the launch.
    pub base: Value,
    pub offset: Option<Value>,
    pub stride: u64,
    pub is_loaded: bool,
    /// The bytes of an element that some store writes.
    pub stored: u8,
    /// Each turn writes its whole element.
    pub is_always_stored: bool,
    /// Each store writes whole units of this size.
    pub unit: u64,
}

#[derive(Default)]
pub struct Body {
    pub streams: Vec<Stream>,
    /// The stream that a pointer is into, and how far into the element.
    pub places: BTreeMap<Value, (usize, u64)>,
    /// The conditions `i + offset < length` of the checks on streams, with the offset and the length.
    pub bounds: Vec<(Value, Option<Value>, Value)>,
    pub size: u64,
}

/// What a value depends on.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Source {
    Neither,
    Index,
    Data,
}

/// What holds at a point of a turn.
#[derive(Clone, Copy)]
struct Path {
    /// The bytes that every way here has stored.
    stored: u64,
    /// Some elements come here and others do not.
    is_conditional: bool,
}

struct Study<'a> {
    module: &'a Module,
    roots: &'a Roots,
    invariants: &'a Invariants<'a>,
    shape: &'a Shape,
    body: Body,
    sources: BTreeMap<Value, Source>,
    /// For each label, the bytes stored on every way to it, and the values that it merges.
    joins: BTreeMap<Label, (u64, &'a [Value])>,
    /// The bytes that are stored for all elements or for none.
    dense: u64,
    exits: bool,
    stray_loads: u32,
    /// The allocations that are accessed apart from the streams, and whether that writes.
    others: Vec<(Root, bool)>,
    checks: Vec<Value>,
}

pub fn study(module: &Module, roots: &Roots, invariants: &Invariants, shape: &Shape) -> Option<Body> {
    let mut study = Study {
        module,
        roots,
        invariants,
        shape,
        body: Body::default(),
        sources: BTreeMap::from([(shape.params[shape.counter], Source::Index)]),
        joins: BTreeMap::from([(shape.label, (u64::MAX, &[][..]))]),
        dense: 0,
        exits: false,
        stray_loads: 0,
        others: Vec::new(),
        checks: Vec::new(),
    };
    study.region(&shape.turn, Path { stored: 0, is_conditional: false }, 1)?;
    study.finish()
}

/// The set of `size` bytes from `offset` on.
pub fn bytes(offset: u64, size: u64) -> u8 {
    (((1u32 << size) - 1) << offset) as u8
}

impl<'a> Study<'a> {
    fn region(&mut self, region: &'a [Inst], mut path: Path, turns: u64) -> Option<()> {
        for inst in region {
            self.body.size += turns;
            match &inst.op {
                _ if self.body.size > MAX_SIZE => return None,
                Op::Block(label, inner) => {
                    self.open(*label, &inst.results);
                    self.region(inner, path, turns)?;
                    path.stored = self.joins[label].0;
                }
                Op::Loop { label, params, body, .. } => {
                    self.open(*label, params);
                    self.jump(*label, &inst.args, path)?;
                    let more =
                        constant_turns(&self.module.functions[0], inst, &|value| self.invariants.def(value))?;
                    self.region(body, path, turns * more)?;
                }
                Op::If(taken) => {
                    path.is_conditional |= !self.invariants.holds(inst.args[0]);
                    self.region(taken, path, turns)?;
                }
                Op::Break(label) | Op::Continue(label) => self.jump(*label, &inst.args, path)?,
                Op::Return => self.exits = true,
                _ => self.operation(inst, &mut path)?,
            }
        }
        Some(())
    }

    fn open(&mut self, label: Label, merged: &'a [Value]) {
        self.joins.insert(label, (u64::MAX, merged));
    }

    fn jump(&mut self, label: Label, args: &[Value], path: Path) -> Option<()> {
        self.source(args)?;
        let Some((stored, merged)) = self.joins.get_mut(&label) else {
            self.exits = true;
            return Some(());
        };
        *stored &= path.stored;
        for (&merged, &arg) in merged.iter().zip(args) {
            self.sources.insert(merged, self.source(&[merged, arg])?);
        }
        Some(())
    }

    /// `None` if a pointer into a stream is among the values: only accesses may use one.
    fn source(&self, values: &[Value]) -> Option<Source> {
        values.iter().try_fold(Source::Neither, |all, value| {
            let own = self.sources.get(value).copied().unwrap_or(Source::Neither);
            (!self.body.places.contains_key(value)).then_some(all.max(own))
        })
    }

    fn operation(&mut self, inst: &Inst, path: &mut Path) -> Option<()> {
        let (args, function) = (inst.args.as_slice(), &self.module.functions[0]);
        let size = |value: Value| u64::from(function.ty(value).size());
        let source = match inst.op {
            Op::Element { stride } => match self.stream(args[0], args[1], stride) {
                Some(stream) => return self.place(inst, stream, 0),
                None => self.source(args)?,
            },
            Op::Field(further) => match self.body.places.get(&args[0]) {
                Some(&(stream, offset)) => return self.place(inst, stream, offset.checked_add(further)?),
                None => self.source(args)?,
            },
            Op::Load { .. } => self.access(args[0], size(inst.results[0]), None)?,
            Op::Store { .. } => {
                self.source(&args[1..]).and(self.access(args[0], size(args[1]), Some(path)))?
            }
            Op::Copy { size, .. } => {
                self.access(args[1], size, None).and(self.access(args[0], size, Some(path)))?
            }
            Op::Check(_) => {
                self.checks.push(args[0]);
                self.source(args)?
            }
            Op::Slot(_) | Op::Table(_) | Op::Fault(_) | Op::Unreachable => self.source(args)?,
            Op::Intrinsic(op) => match op.info().effect {
                // These order nothing without a fence, so the streams' accesses may pass them.
                Effect::Memory if op.info().name.starts_with("atomic_") => {
                    self.source(args)?;
                    self.other(args[0], op != Intrinsic::AtomicLoad).and(Some(Source::Data))?
                }
                Effect::Pure | Effect::Partial | Effect::Target => self.source(args)?,
                Effect::PerLaunch | Effect::PerBlock | Effect::PerThread => self.source(args)?,
                _ => return None,
            },
            _ => return None,
        };
        self.sources.extend(inst.results.iter().map(|&result| (result, source)));
        Some(())
    }

    fn place(&mut self, inst: &Inst, stream: usize, offset: u64) -> Option<()> {
        self.body.places.insert(inst.results[0], (stream, offset));
        (offset < self.body.streams[stream].stride).then_some(())
    }

    /// What `index` adds to the loop's index, if that is all it does.
    fn offset(&self, index: Value) -> Option<Option<Value>> {
        let counter = self.shape.params[self.shape.counter];
        if index == counter {
            return Some(None);
        }
        let sum = self.invariants.def(index).filter(|inst| inst.op == Op::Intrinsic(Intrinsic::Add))?;
        let other = sum.args[1 - sum.args.iter().position(|&arg| arg == counter)?];
        self.invariants.holds(other).then_some(Some(other))
    }

    fn stream(&mut self, base: Value, index: Value, stride: u64) -> Option<usize> {
        let (offset, &[Root::Param(root)]) = (self.offset(index)?, self.roots.of(base)) else { return None };
        let mut declared = Param::of_each_value(&self.module.params).copied();
        let slice = declared.nth(root).filter(|param| matches!(param, Param::Slice { .. }))?;
        // Buffers are aligned, so a constant step from the start of one seldom is.
        let skipped = offset.and_then(|offset| self.module.functions[0].constant(offset)).unwrap_or(0) as u64;
        let field =
            if let Some(Inst { op: Op::Field(bytes), .. }) = self.invariants.def(base) { *bytes } else { 0 };
        let is_aligned = skipped.wrapping_mul(stride).wrapping_add(field) % ACCESS_BYTES == 0;
        if !self.invariants.holds(base) || !matches!(stride, 1 | 2 | 4 | 8) || !is_aligned {
            return None;
        }
        let streams = &mut self.body.streams;
        let known = streams.iter().position(|it| (it.base, it.offset, it.stride) == (base, offset, stride));
        if known.is_none() && streams.len() < MAX_STREAMS {
            let (is_loaded, is_always_stored) = (false, false);
            streams.push(Stream {
                root,
                slice,
                base,
                offset,
                stride,
                is_loaded,
                stored: 0,
                is_always_stored,
                unit: stride,
            });
            return Some(streams.len() - 1);
        }
        known
    }

    /// Takes the path if it is a store. Gives what a loaded value depends on.
    fn access(&mut self, pointer: Value, size: u64, store: Option<&mut Path>) -> Option<Source> {
        let Some(&(at, offset)) = self.body.places.get(&pointer) else {
            return self.other(pointer, store.is_some());
        };
        let stream = &mut self.body.streams[at];
        if size > stream.stride - offset {
            return None;
        }
        stream.is_loaded |= store.is_none();
        if let Some(path) = store {
            stream.stored |= bytes(offset, size);
            stream.unit = 1 << (stream.unit | offset | size).trailing_zeros();
            let written = u64::from(bytes(offset, size)) << (8 * at);
            path.stored |= written;
            self.dense |= if path.is_conditional { 0 } else { written };
        }
        Some(Source::Data)
    }

    fn other(&mut self, pointer: Value, writes: bool) -> Option<Source> {
        let slots = &self.module.functions[0].slots;
        let is_local =
            |root: &Root| matches!(root, Root::Slot(slot) if slots[slot.index()].space == SlotSpace::Local);
        self.others.extend(self.roots.reach(pointer).map(|root| (root, writes)));
        match self.source(&[pointer])? {
            _ if self.roots.of(pointer).iter().all(is_local) => Some(Source::Data),
            Source::Index => {
                self.stray_loads += 1;
                (!writes && self.stray_loads <= MAX_STRAY_LOADS).then_some(Source::Data)
            }
            source => Some(source),
        }
    }

    fn finish(mut self) -> Option<Body> {
        // What a thread leaves undone must not depend on the device, and so not on which indices it gets.
        let streams_write = self.body.streams.iter().any(|stream| stream.stored != 0);
        if self.exits && (streams_write || self.others.iter().any(|other| other.1)) {
            return None;
        }
        let always = self.joins[&self.shape.label].0;
        for at in 0..self.body.streams.len() {
            let Stream { root, stride, stored, .. } = self.body.streams[at];
            let streams = self.body.streams.iter().filter(|other| other.root == root);
            let streams = streams.map(|stream| stream.stored != 0);
            let others = self.others.iter().filter(|other| other.0 == Root::Param(root)).map(|other| other.1);
            let writes: Vec<bool> = streams.chain(others).collect();
            let is_whole = |set: u64| (set >> (8 * at)) as u8 == bytes(0, stride);
            // A copy of a chunk would miss another way to the same bytes, and stores to parts of one are slow.
            if (writes.len() > 1 && writes.contains(&true)) || (stored != 0 && !is_whole(always | self.dense))
            {
                return None;
            }
            self.body.streams[at].is_always_stored = stored != 0 && is_whole(always);
        }
        let bounds = self.checks.iter().filter_map(|&condition| self.bound(condition)).collect();
        Some(Body { bounds, ..self.body })
    }

    fn bound(&self, condition: Value) -> Option<(Value, Option<Value>, Value)> {
        let test = self.invariants.def(condition).filter(|inst| inst.op == Op::Intrinsic(Intrinsic::Lt))?;
        let (offset, length) = (self.offset(test.args[0])?, test.args[1]);
        let is_used = self.body.streams.iter().any(|stream| stream.offset == offset);
        (is_used && self.invariants.holds(length) && self.module.functions[0].ty(length) == Type::U64)
            .then_some((condition, offset, length))
    }
}
