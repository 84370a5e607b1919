//! Copies code for each lane, and writes the lanes' adjacent accesses in a row, where LLVM merges them.

use crate::ir::{Function, Inst, Op, Region, Type, Value};
use crate::passes::Guarantee;
use crate::passes::edit::{Emitter, Renaming, duplicate_with, effect, is_self_contained};
use crate::passes::fast::addresses::{Address, Addresses, Promises};
use std::collections::BTreeMap;

pub const ACCESS_BYTES: u64 = 16;

/// Adds code to a function whose values have promises.
pub struct Copier<'a> {
    pub function: &'a mut Function,
    pub guarantees: &'a mut Vec<Guarantee>,
}

impl Copier<'_> {
    /// `insts` with values and labels of their own. `lane` has the operands, and gets the results.
    pub fn copy(&mut self, insts: &[Inst], lane: &mut Renaming) -> Region {
        let guarantees = &mut *self.guarantees;
        duplicate_with(self.function, insts, lane, &mut |old, new| {
            if let Some(&promise) = guarantees.get(old.index()) {
                promise_of(guarantees, new, promise);
            }
        })
    }

    pub fn emitter<'e>(&'e mut self, out: &'e mut Region, at: &Inst) -> Emitter<'e> {
        Emitter { function: self.function, out, loc: at.loc }
    }
}

pub fn promise_of(guarantees: &mut Vec<Guarantee>, value: Value, promise: Guarantee) {
    guarantees.resize(guarantees.len().max(value.index() + 1), Guarantee::None);
    guarantees[value.index()] = promise;
}

/// The type that a load or a store moves.
pub fn accessed(function: &Function, inst: &Inst) -> Option<Type> {
    match inst.op {
        Op::Load { .. } => Some(function.ty(inst.results[0])),
        Op::Store { .. } => Some(function.ty(inst.args[1])),
        _ => None,
    }
}

/// Accesses whose addresses differ only by constants, for all lanes.
pub struct Run {
    ty: Type,
    /// The bytes from one lane's access to the next's.
    stride: u64,
    /// Each pointer, and its address's constant. The first is the first that the code uses.
    members: Vec<(Value, i64)>,
    /// What the first lane's addresses are multiples of, apart from those constants, if the promises hold.
    align: u64,
    pub promises: Promises,
}

impl Run {
    /// `start` is the first lane's address. `None` unless the lanes' accesses can be wider than they are.
    pub fn new(
        addresses: &mut Addresses,
        start: &Address,
        ty: Type,
        stride: u64,
        lanes: u64,
        members: Vec<(Value, i64)>,
    ) -> Option<Run> {
        let size = u64::from(ty.size());
        let is_dense = stride != 0 && stride <= size * members.len() as u64;
        let is_near = members.iter().all(|(_, offset)| offset.unsigned_abs() < 1 << 30);
        let widest = ACCESS_BYTES.min(1 << stride.wrapping_mul(lanes).trailing_zeros().min(4));
        let widths = std::iter::successors(Some(widest), |width| Some(width / 2));
        let mut widths = widths.take_while(|&width| width > size && is_dense && is_near);
        let (align, promises) = widths.find_map(|width| Some((width, addresses.promises(start, width)?)))?;
        Some(Run { ty, stride, members, align, promises })
    }

    fn members(&self) -> impl Iterator<Item = Value> {
        self.members.iter().map(|member| member.0)
    }

    pub fn covers(&self, function: &Function, access: &Inst) -> bool {
        accessed(function, access) == Some(self.ty) && self.members().any(|member| member == access.args[0])
    }

    /// Whether the lanes' accesses fill an aligned one between them.
    pub fn is_aligned(&self, lanes: u64) -> bool {
        let offsets = |member| (0..lanes as usize).map(move |lane| self.offset(member, lane));
        let (all, align) = (Vec::from_iter(self.members().flat_map(offsets)), self.align as i64);
        let is_filled =
            |start: i64| (start..start + align).step_by(self.ty.size() as usize).all(|at| all.contains(&at));
        all.iter().any(|&start| start.rem_euclid(align) == 0 && is_filled(start))
    }

    fn offset(&self, member: Value, lane: usize) -> i64 {
        let own = self.members.iter().find(|known| known.0 == member).expect("it is a member");
        own.1 + lane as i64 * self.stride as i64
    }

    /// Calls `access` with each offset's pointer and alignment, in the order of the addresses.
    fn each<T>(
        &self,
        emitter: &mut Emitter,
        first: Value,
        places: &mut BTreeMap<i64, T>,
        mut access: impl FnMut(&mut Emitter, Value, u32, &mut T),
    ) {
        let lowest = *places.keys().next().expect("a run has a member");
        let back = emitter.constant(Type::U64, (lowest - self.members[0].1) as u128);
        let base = emitter.value(Op::Element { stride: 1 }, &[first, back], Type::Ptr);
        for (&offset, place) in places {
            let pointer = emitter.value(Op::Field((offset - lowest) as u64), &[base], Type::Ptr);
            let align = 1 << (offset as u64 | self.align).trailing_zeros();
            access(emitter, pointer, self.ty.size().max(align), place);
        }
    }

    /// Loads all that the lanes will. `first` is the first lane's pointer for the first member.
    pub fn load(&self, emitter: &mut Emitter, first: Value, lanes: usize) -> BTreeMap<Value, Vec<Value>> {
        let offsets = |member| (0..lanes).map(move |lane| self.offset(member, lane));
        let mut loaded: BTreeMap<i64, Value> =
            self.members().flat_map(offsets).map(|at| (at, first)).collect();
        self.each(emitter, first, &mut loaded, |emitter, pointer, align, value| {
            *value = emitter.value(Op::Load { align }, &[pointer], self.ty)
        });
        self.members().map(|member| (member, offsets(member).map(|at| loaded[&at]).collect())).collect()
    }

    /// Stores each lane's value, for a run of one member.
    pub fn store(&self, emitter: &mut Emitter, first: Value, values: &[Value]) {
        let member = self.members[0].0;
        let mut places =
            values.iter().enumerate().map(|(lane, &value)| (self.offset(member, lane), value)).collect();
        self.each(emitter, first, &mut places, |emitter, pointer, align, value| {
            emitter.out.push(effect(Op::Store { align }, vec![pointer, *value], emitter.loc))
        });
    }
}

/// The pointers of the loads in `insts` whose addresses differ from that of the first instruction only by a constant,
/// as far as control is sure to get.
pub fn neighbours(function: &Function, addresses: &mut Addresses, insts: &[Inst]) -> Vec<(Value, i64)> {
    let (first, ty) = (addresses.of(insts[0].args[0]), accessed(function, &insts[0]));
    let mut members: Vec<(Value, i64)> = Vec::new();
    for inst in insts.iter().take_while(|inst| is_self_contained(inst)) {
        if matches!(inst.op, Op::Load { .. }) && accessed(function, inst) == ty {
            let address = addresses.of(inst.args[0]);
            let is_new = members.iter().all(|member| member.0 != inst.args[0]);
            if is_new && address.slice == first.slice && address.terms == first.terms {
                members.push((inst.args[0], address.offset as i64));
            }
        }
    }
    members
}
