//! Copies every call's body into its place, so that one function is left.

use super::edit::each;
use crate::intrinsic::Intrinsic;
use crate::ir::*;

/// Gives the functions as they were. The module must be well formed and free of recursion.
pub fn inline(module: &mut Module) -> Vec<Function> {
    let entry = inlined(&module.functions, 0, &mut module.locations, module.loc);
    std::mem::replace(&mut module.functions, vec![entry])
}

/// The function at `index` without its calls. `loc` is what [`Loc::CALLER`] stands for in it.
pub fn inlined(functions: &[Function], index: usize, locations: &mut Locations, loc: Loc) -> Function {
    let entry = &functions[index];
    let out = Function {
        name: entry.name.clone(),
        results: entry.results.clone(),
        out_of_line: index != 0,
        ..Function::default()
    };
    let mut inliner = Inliner { functions, locations, out };
    let params: Vec<Value> =
        entry.params.iter().map(|&p| inliner.out.new_value(entry.ty(p), ValueKind::Computed)).collect();
    let mut body = Vec::new();
    let mut instance = inliner.instance(entry, &params, loc, None);
    inliner.region(&mut instance, &entry.body, &mut body);
    Function { params, body, ..inliner.out }
}

struct Inliner<'a> {
    functions: &'a [Function],
    locations: &'a mut Locations,
    out: Function,
}

/// One copy of a function.
struct Instance<'a> {
    function: &'a Function,
    /// What each of its values has become, once it has been met.
    values: Vec<Option<Value>>,
    first_label: u32,
    first_slot: u32,
    /// What [`Loc::CALLER`] stands for.
    call: Loc,
    /// The block that its returns break to. The entry has none.
    exit: Option<Label>,
    /// The parameters for which the call has a constant.
    literals: Vec<Value>,
    /// The last location translated, and its translation: neighbours often share one.
    recent: (Loc, Loc),
}

impl<'a> Inliner<'a> {
    fn instance(
        &mut self,
        function: &'a Function,
        args: &[Value],
        call: Loc,
        exit: Option<Label>,
    ) -> Instance<'a> {
        let mut values = vec![None; function.values.len()];
        for index in 0..args.len() {
            values[function.params[index].index()] = Some(args[index]);
        }
        let (first_label, first_slot) = (self.out.labels, self.out.slots.len() as u32);
        self.out.labels += function.labels;
        self.out.slots.extend_from_slice(&function.slots);
        Instance {
            function,
            values,
            first_label,
            first_slot,
            call,
            exit,
            literals: Vec::new(),
            recent: (Loc::CALLER, call),
        }
    }

    fn value(&mut self, instance: &mut Instance, value: Value) -> Value {
        let entry = &mut instance.values[value.index()];
        if let Some(known) = *entry {
            return known;
        }
        self.out.values.push(instance.function.values[value.index()]);
        *entry.insert(Value(self.out.values.len() as u32 - 1))
    }

    fn values(&mut self, instance: &mut Instance, values: &[Value]) -> Vec<Value> {
        match *values {
            [] => Vec::new(),
            [a] => vec![self.value(instance, a)],
            [a, b] => vec![self.value(instance, a), self.value(instance, b)],
            _ => values.iter().map(|&value| self.value(instance, value)).collect(),
        }
    }

    fn loc(&mut self, instance: &mut Instance, loc: Loc) -> Loc {
        if loc.0 != instance.recent.0.0 {
            let translated = match self.locations.get(loc) {
                None => instance.call,
                Some(_) if instance.exit.is_none() => loc,
                Some(&location) => {
                    let caller = Some(self.loc(instance, location.caller.unwrap_or(Loc::CALLER)));
                    self.locations.add(Location { caller, ..location })
                }
            };
            instance.recent = (loc, translated);
        }
        instance.recent.1
    }

    fn region(&mut self, instance: &mut Instance<'a>, region: &[Inst], out: &mut Region) {
        let first_label = instance.first_label;
        let label = |label: &Label| Label(first_label + label.0);
        for inst in region {
            let (args, loc) = (self.values(instance, &inst.args), self.loc(instance, inst.loc));
            let mut op = match &inst.op {
                Op::Call(callee) => {
                    self.call(instance, &self.functions[callee.index()], &args, inst, loc, out);
                    continue;
                }
                Op::Intrinsic(Intrinsic::IsLiteral) => {
                    let answer = ValueKind::Const(instance.literals.contains(&inst.args[0]).into());
                    instance.values[inst.results[0].index()] = Some(self.out.new_value(Type::Bool, answer));
                    continue;
                }
                Op::Slot(slot) => Op::Slot(SlotId(instance.first_slot + slot.0)),
                Op::Block(name, _) => Op::Block(label(name), Vec::new()),
                Op::If(_) => Op::If(Vec::new()),
                Op::Loop { label: name, params, unroll, ends, .. } => {
                    let params = self.values(instance, params);
                    Op::Loop { label: label(name), params, body: Vec::new(), unroll: *unroll, ends: *ends }
                }
                Op::Break(name) => Op::Break(label(name)),
                Op::Continue(name) => Op::Continue(label(name)),
                Op::Return => instance.exit.map_or(Op::Return, Op::Break),
                other => other.clone(),
            };
            if let (Some(from), Some(to)) = (inst.op.region(), op.region_mut()) {
                self.region(instance, from, to);
            }
            out.push(Inst { op, args, results: self.values(instance, &inst.results), loc });
        }
    }

    fn call(
        &mut self,
        caller: &mut Instance,
        callee: &'a Function,
        args: &[Value],
        call: &Inst,
        loc: Loc,
        out: &mut Region,
    ) {
        let exit = self.out.new_label();
        let mut instance = self.instance(callee, args, loc, Some(exit));
        let mut at = 0;
        each!(arg in &call.args => {
            if !callee.out_of_line && caller.function.constant(*arg).is_some() {
                instance.literals.push(callee.params[at]);
            }
            at += 1;
        });
        let (last, rest) = callee.body.split_last().expect("a region has a terminator");
        if matches!(last.op, Op::Return) && !returns(rest) {
            self.region(&mut instance, rest, out);
            for (result, &value) in call.results.iter().zip(&last.args) {
                caller.values[result.index()] = Some(self.value(&mut instance, value));
            }
        } else {
            let mut body = Vec::new();
            self.region(&mut instance, &callee.body, &mut body);
            out.push(Inst {
                op: Op::Block(exit, body),
                args: Vec::new(),
                results: self.values(caller, &call.results),
                loc,
            });
        }
    }
}

fn returns(region: &[Inst]) -> bool {
    region
        .iter()
        .any(|inst| matches!(inst.op, Op::Return) || inst.op.region().is_some_and(|inner| returns(inner)))
}
