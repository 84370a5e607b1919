//! Writes the wide copy of a loop.
//!
//! A turn copies its chunks of each stream to a local array, runs the body on each element there, and copies the
//! chunks back. LLVM spells out the elements, and so turns the arrays into registers.

use super::bulk::{Launch, Start};
use super::code::{Code, Turn};
use super::loops::Shape;
use super::streams::{Body, Stream, bytes};
use super::{ACCESS_BYTES, Plan};
use crate::intrinsic::Intrinsic::*;
use crate::ir::{Inst, Op, Region, Slot, SlotId, SlotSpace, Type, Unroll, Value};
use crate::passes::edit::{Renaming, duplicate, each};

/// Puts the wide copies before each of the plan's loops.
pub fn region(code: &mut Code, region: &mut Region, plan: &Plan, launch: &Launch) {
    each!(inst in &mut *region => if let Some(inner) = inst.op.region_mut() {
        self::region(code, inner, plan, launch);
    });
    let Some(Inst { op: Op::Loop { label, .. }, args, loc, .. }) = region.last_mut() else { return };
    let Some(at) = plan.loops.iter().position(|(shape, _)| shape.label == *label) else { return };
    let (shape, body) = &plan.loops[at];
    code.loc = *loc;
    let copies = code.nest(|code| {
        let (rank, all) = (args.remove(shape.counter), launch.chunks(code, shape.end));
        let (mut state, most) = ([&[rank], args.as_slice()].concat(), plan.chunks(shape, body));
        for chunks in [most, 1].into_iter().skip(usize::from(most == 1)) {
            let widener = Widener { shape, body, starts: &launch.starts[at], width: plan.width, chunks };
            state = widener.write(code, state, all);
        }
        let bulk = code.with(Mul, all, plan.width);
        *args = state.split_off(1);
        args.insert(shape.counter, code.op(Add, &[bulk, rank]));
    });
    let last = region.len() - 1;
    region.splice(last..last, copies);
}

struct Widener<'a> {
    shape: &'a Shape,
    body: &'a Body,
    starts: &'a [Start],
    width: u64,
    /// How many a turn takes.
    chunks: u64,
}

/// A stream in one turn.
struct Staged<'a> {
    stream: &'a Stream,
    /// Each chunk in the slice, and its place in `array`.
    chunks: Vec<[Value; 2]>,
    array: Value,
    /// Holds a bit for each byte of `array` that has been stored, unless that is known.
    dirty: Option<Value>,
}

/// An element in a turn.
struct Lane<'a> {
    turn: &'a Turn,
    staged: &'a [Staged<'a>],
}

impl Widener<'_> {
    /// Takes a thread's next chunk and what the loop carries, and gives them again when too few of `all` are left.
    fn write(&self, code: &mut Code, state: Vec<Value>, all: Value) -> Vec<Value> {
        let threads = code.op(StrideStep, &[]);
        let (step, reach) = (code.with(Mul, threads, self.chunks), code.with(Mul, threads, self.chunks - 1));
        let reach = code.op(Min, &[all, reach]);
        let end = code.op(Sub, &[all, reach]);
        code.repeat(state, (end, step), Unroll::By(1), |code, turn| {
            let chunk = |code: &mut Code, nth: Value| {
                let apart = code.op(Mul, &[threads, nth]);
                code.op(Add, &[turn.params[0], apart])
            };
            let nths: Vec<Value> = (0..self.chunks).map(|nth| code.number(nth)).collect();
            let chunks: Vec<Value> = nths.into_iter().map(|nth| chunk(code, nth)).collect();
            let streams = self.body.streams.iter().zip(self.starts);
            let staged: Vec<_> =
                streams.map(|(stream, start)| self.stage(code, stream, start, &chunks)).collect();
            let carried = code.each(self.chunks * self.width, &turn.params[1..], |code, turn| {
                let (mut own, mut within) = (chunks[0], turn.params[0]);
                if self.chunks > 1 {
                    let nth = code.with(Div, within, self.width);
                    (own, within) = (chunk(code, nth), code.with(And, within, self.width - 1));
                }
                let first = code.with(Mul, own, self.width);
                let index = code.op(Add, &[first, within]);
                self.element(code, index, &Lane { turn, staged: &staged });
            });
            staged.iter().for_each(|staged| self.write_back(code, staged));
            turn.again(code, &carried);
        })
    }

    fn stage<'s>(&self, code: &mut Code, stream: &'s Stream, start: &Start, chunks: &[Value]) -> Staged<'s> {
        let size = self.width * stream.stride;
        let array = local(code, size * self.chunks);
        let places = |(nth, &chunk)| {
            [code.element(start.first, chunk, size), code.value(Op::Field(nth * size), &[array], Type::Ptr)]
        };
        let chunks: Vec<[Value; 2]> = (0..).zip(chunks).map(places).collect();
        let load = |code: &mut Code| chunks.iter().for_each(|&[far, near]| copy(code, near, far, size));
        match start.is_absent {
            _ if !stream.is_loaded => {}
            Some(is_absent) => code.unless(is_absent, load),
            None => load(code),
        }
        let dirty = (stream.stored != 0 && !stream.is_always_stored).then(|| {
            let (dirty, none) = (local(code, 8), code.number(0));
            code.effect(Op::Store { align: 8 }, &[dirty, none]);
            dirty
        });
        Staged { stream, chunks, array, dirty }
    }

    /// Writes only what the body stored, since another thread may own the rest.
    fn write_back(&self, code: &mut Code, staged: &Staged) {
        let Stream { stride, stored: 1.., unit, .. } = *staged.stream else { return };
        let size = self.width * stride;
        let whole =
            |code: &mut Code| staged.chunks.iter().for_each(|&[far, near]| copy(code, far, near, size));
        let Some(dirty) = staged.dirty else { return whole(code) };
        let dirty = code.value(Op::Load { align: 8 }, &[dirty], Type::U64);
        let is_partial = code.with(Ne, dirty, u64::MAX >> (64 - size * self.chunks));
        code.unless(is_partial, whole);
        let is_whole = code.op(Not, &[is_partial]);
        code.unless(is_whole, |code| {
            for (nth, &places) in (0..).zip(&staged.chunks) {
                code.each(size / unit, &[], |code, turn| {
                    let (first, byte) =
                        (code.number(1 << (nth * size)), code.with(Mul, turn.params[0], unit));
                    let bit = code.shift_left(first, byte);
                    let found = code.op(And, &[dirty, bit]);
                    let is_clean = code.with(Eq, found, 0);
                    code.unless(is_clean, |code| {
                        let [far, near] = places.map(|chunk| code.element(chunk, turn.params[0], unit));
                        copy(code, far, near, unit);
                    });
                    turn.again(code, &[]);
                });
            }
        });
    }

    /// The body for one index.
    fn element(&self, code: &mut Code, index: Value, lane: &Lane) {
        let mut body = self.redirect(code, &self.shape.turn, lane);
        let mut params = lane.turn.params[1..].to_vec();
        params.insert(self.shape.counter, index);
        Renaming::default().substitute(&mut body, &self.shape.params, &params);
        code.out.append(&mut duplicate(code.function, &body));
    }

    fn redirect(&self, code: &mut Code, region: &[Inst], lane: &Lane) -> Region {
        code.nest(|code| region.iter().for_each(|inst| self.instruction(code, inst.clone(), lane)))
    }

    fn instruction(&self, code: &mut Code, mut inst: Inst, lane: &Lane) {
        let place =
            |pointer: Value| self.body.places.get(&pointer).map(|&(at, offset)| (&lane.staged[at], offset));
        match inst.op {
            Op::Check(_) if self.body.bounds.iter().any(|bound| bound.0 == inst.args[0]) => return,
            Op::Element { .. } => {
                if let Some((staged, _)) = place(inst.results[0]) {
                    inst.args = vec![staged.array, lane.turn.params[0]];
                }
            }
            Op::Store { .. } => {
                mark(code, place(inst.args[0]), code.function.ty(inst.args[1]).size().into(), lane)
            }
            Op::Copy { size, .. } => mark(code, place(inst.args[0]), size, lane),
            Op::Continue(label) if label == self.shape.label => {
                inst.args.remove(self.shape.counter);
                return lane.turn.again(code, &inst.args);
            }
            _ => {
                if let Some(inner) = inst.op.region_mut() {
                    *inner = self.redirect(code, inner, lane);
                }
            }
        }
        code.out.push(inst);
    }
}

/// Notes a store of `size` bytes.
fn mark(code: &mut Code, place: Option<(&Staged, u64)>, size: u64, lane: &Lane) {
    let Some((&Staged { stream, dirty: Some(dirty), .. }, offset)) = place else { return };
    let (own, first) =
        (code.number(bytes(offset, size).into()), code.with(Mul, lane.turn.params[0], stream.stride));
    let (own, before) = (code.shift_left(own, first), code.value(Op::Load { align: 8 }, &[dirty], Type::U64));
    let after = code.op(Or, &[before, own]);
    code.effect(Op::Store { align: 8 }, &[dirty, after]);
}

fn local(code: &mut Code, size: u64) -> Value {
    let slot = SlotId(code.function.slots.len() as u32);
    code.function.slots.push(Slot {
        size,
        align: ACCESS_BYTES as u32,
        space: SlotSpace::Local,
        cleared: false,
    });
    code.value(Op::Slot(slot), &[], Type::Ptr)
}

fn copy(code: &mut Code, to: Value, from: Value, size: u64) {
    code.effect(Op::Copy { size, align: size as u32 }, &[to, from]);
}
