//! Small edits and questions that several passes share.

use crate::intrinsic::{Effect, Intrinsic};
use crate::ir::{Function, Inst, Loc, Op, Region, Type, Value, ValueKind, walk};
use std::collections::BTreeMap;

/// Runs `$body` on each item of a slice. Users build this crate unoptimised, where a `for` loop makes several
/// calls for each item and a slice pattern makes none.
macro_rules! each {
    ($item:ident in &mut $items:expr => $body:expr) => {{
        let mut rest: &mut [_] = &mut $items;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body;
        }
    }};
    ($item:ident in &$items:expr => $body:expr) => {{
        let mut rest: &[_] = &$items;
        while let [$item, tail @ ..] = rest {
            rest = tail;
            $body;
        }
    }};
}
pub(crate) use each;

/// Whether `op` only computes a value, and may run where the source would not have run it.
pub fn is_speculable(op: &Op) -> bool {
    match op {
        Op::Slot(_) | Op::Table(_) | Op::Field(_) | Op::Element { .. } => true,
        Op::Intrinsic(intrinsic) => {
            matches!(
                intrinsic.info().effect,
                Effect::Pure | Effect::PerLaunch | Effect::PerBlock | Effect::PerThread
            )
        }
        _ => false,
    }
}

/// The operations that cost a GPU something.
pub fn size_of(region: &[Inst]) -> u64 {
    let mut size = 0;
    walk(region, &mut |inst| size += u64::from(inst.op != Op::Intrinsic(Intrinsic::Cast)));
    size
}

/// Whether control goes on after `inst`, and nowhere else.
pub fn is_self_contained(inst: &Inst) -> bool {
    let (mut labels, mut leaves) = (Vec::new(), false);
    walk(std::slice::from_ref(inst), &mut |inst| match inst.op {
        Op::Block(label, _) | Op::Loop { label, .. } => labels.push(label),
        Op::Break(label) | Op::Continue(label) => leaves |= !labels.contains(&label),
        Op::Return | Op::Check(_) | Op::Fault(_) | Op::Unreachable => leaves = true,
        _ => {}
    });
    !leaves
}

/// An instruction with no results.
pub fn effect(op: Op, args: Vec<Value>, loc: Loc) -> Inst {
    Inst { op, args, results: Vec::new(), loc }
}

/// A new value with the type of `like`.
pub fn fresh(function: &mut Function, like: Value) -> Value {
    function.new_value(function.ty(like), ValueKind::Computed)
}

/// Adds instructions to the end of a region.
pub struct Emitter<'a> {
    pub function: &'a mut Function,
    pub out: &'a mut Region,
    pub loc: Loc,
}

impl Emitter<'_> {
    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let result = self.function.new_value(ty, ValueKind::Computed);
        self.out.push(Inst { op, args: args.to_vec(), results: vec![result], loc: self.loc });
        result
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Value {
        self.value(Op::Intrinsic(intrinsic), args, ty)
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.function.new_value(ty, ValueKind::Const(ty.truncate(bits)))
    }
}

/// Calls `visit` on each instruction of `region`, an operation before what is inside it.
pub fn walk_mut(region: &mut [Inst], visit: &mut dyn FnMut(&mut Inst)) {
    each!(inst in &mut *region => {
        visit(inst);
        if let Some(inner) = inst.op.region_mut() {
            walk_mut(inner, visit);
        }
    });
}

/// A map from values to those that take their place.
#[derive(Default)]
pub struct Renaming {
    /// The new value's id plus one, or 0.
    to: Vec<u32>,
}

impl Renaming {
    pub fn set(&mut self, from: Value, to: Value) {
        if from.index() >= self.to.len() {
            let mut longer = vec![0; 2 * from.index() + 64];
            longer[..self.to.len()].copy_from_slice(&self.to);
            self.to = longer;
        }
        self.to[from.index()] = to.0 + 1;
    }

    pub fn get(&self, value: Value) -> Value {
        let mut one = [value];
        self.rename(&mut one);
        one[0]
    }

    pub fn rename(&self, values: &mut [Value]) {
        let to = self.to.as_slice();
        each!(value in &mut *values => {
            if value.index() < to.len() && to[value.index()] != 0 {
                value.0 = to[value.index()] - 1;
            }
        });
    }

    /// Replaces the uses of `from` in `region`, and then forgets about them.
    pub fn substitute(&mut self, region: &mut [Inst], from: &[Value], to: &[Value]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.set(from, to));
        walk_mut(region, &mut |inst| self.rename(&mut inst.args));
        from.iter().for_each(|from| self.to[from.index()] = 0);
    }
}

/// A copy of `region` with values and labels of its own.
pub fn duplicate(function: &mut Function, region: &[Inst]) -> Region {
    duplicate_with(function, region, &mut Renaming::default(), &mut |_, _| {})
}

/// The same, for a copy whose operands `renaming` may replace. That and `on_new` get each old value and its copy.
pub fn duplicate_with(
    function: &mut Function,
    region: &[Inst],
    renaming: &mut Renaming,
    on_new: &mut dyn FnMut(Value, Value),
) -> Region {
    let (mut copy, mut labels) = (region.to_vec(), BTreeMap::new());
    walk_mut(&mut copy, &mut |inst| {
        renaming.rename(&mut inst.args);
        let defined = match &mut inst.op {
            Op::Loop { params, .. } => params,
            _ => &mut inst.results,
        };
        each!(value in &mut *defined => {
            let old = std::mem::replace(value, fresh(function, *value));
            renaming.set(old, *value);
            on_new(old, *value);
        });
        match &mut inst.op {
            Op::Block(label, _) | Op::Loop { label, .. } => {
                *label = *labels.entry(*label).or_insert(function.new_label())
            }
            Op::Break(label) | Op::Continue(label) => *label = *labels.get(label).unwrap_or(label),
            _ => {}
        }
    });
    copy
}
