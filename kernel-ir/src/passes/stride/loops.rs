//! Recognises the loops that `grid_stride` becomes.

use crate::intrinsic::Intrinsic::{Add, Le, Lt, StrideStart, StrideStep};
use crate::ir::{Function, Inst, Label, Op, Region, Unroll, Value, walk};
use crate::passes::edit::{each, is_speculable};

/// A loop with more operations for each element does not wait for memory.
pub const MAX_SIZE: u64 = 200;

pub struct Shape {
    pub label: Label,
    pub params: Vec<Value>,
    /// The position of the index among `params`.
    pub counter: usize,
    /// The number of indices.
    pub end: Value,
    /// The loop's body for an index below `end`.
    pub turn: Region,
    pub unroll: Unroll,
}

/// `None` unless the kernel uses `grid_stride`, and only for small loops that take each of its indices in turn.
pub fn find(function: &Function) -> Option<Vec<Shape>> {
    let (mut starts, mut steps, mut users) = (Vec::new(), Vec::new(), Vec::new());
    walk(&function.body, &mut |inst| match inst.op {
        Op::Intrinsic(StrideStart) => starts.push(inst.results[0]),
        Op::Intrinsic(StrideStep) => steps.push(inst.results[0]),
        // It may have loops of its own.
        Op::Foreign(ref foreign) if foreign.own.is_some() => users.push(inst),
        _ => each!(start in &starts => each!(arg in &inst.args => if start.0 == arg.0 {
            users.push(inst);
        })),
    });
    let shape = |inst: &Inst| {
        let mut counters = (0..inst.args.len()).filter(|&at| starts.contains(&inst.args[at]));
        shape(inst, counters.next().filter(|_| counters.next().is_none())?, &steps)
    };
    if users.is_empty() { None } else { users.into_iter().map(shape).collect() }
}

fn shape(inst: &Inst, counter: usize, steps: &[Value]) -> Option<Shape> {
    let Op::Loop { label, ref params, ref body, unroll, .. } = inst.op else { return None };
    let (head, test, rest) = split(body)?;
    let index = params[counter];
    let comparison = head.iter().find(|inst| inst.results == test.args)?;
    let (end, turn) = match (&comparison.op, comparison.args.as_slice()) {
        (Op::Intrinsic(Le), &[end, at]) if at == index => (end, rest),
        (Op::Intrinsic(Lt), &[at, end]) if at == index => (end, test.op.region()?.as_slice()),
        _ => return None,
    };
    let mut size = 0;
    walk(turn, &mut |_| size += 1);
    let varies = params.contains(&end) || head.iter().any(|inst| inst.results == [end]);
    if size > MAX_SIZE || varies || unroll == Unroll::By(1) {
        return None;
    }

    // The next index goes to the next turn and nowhere else, so nothing can take the iterator up again.
    let (mut nexts, mut uses, mut turns) = (Vec::new(), 0, 0);
    walk(body, &mut |inst| {
        uses += inst.args.iter().filter(|arg| nexts.contains(*arg)).count();
        match (&inst.op, inst.args.as_slice()) {
            (Op::Intrinsic(Add), &[a, b])
                if (a == index && steps.contains(&b)) || (b == index && steps.contains(&a)) =>
            {
                nexts.push(inst.results[0])
            }
            (&Op::Continue(to), _) if to == label => turns += 1,
            _ => {}
        }
    });
    let mut advances = 0;
    walk(turn, &mut |inst| {
        advances += usize::from(inst.op == Op::Continue(label) && nexts.contains(&inst.args[counter]))
    });
    (advances == turns && uses == turns).then(|| Shape {
        label,
        params: params.clone(),
        counter,
        end,
        turn: [head, turn].concat(),
        unroll,
    })
}

/// What a loop computes before its first branch, that branch, and what follows it.
fn split(body: &[Inst]) -> Option<(&[Inst], &Inst, &[Inst])> {
    let at = body.iter().position(|inst| !is_speculable(&inst.op))?;
    matches!(body[at].op, Op::If(_)).then(|| (&body[..at], &body[at], &body[at + 1..]))
}

/// About how many turns a loop takes, if it starts by comparing a counter with a bound that is a constant away.
pub fn constant_turns<'a>(
    function: &Function,
    inst: &Inst,
    def: &dyn Fn(Value) -> Option<&'a Inst>,
) -> Option<u64> {
    let Op::Loop { params, body, .. } = &inst.op else { return None };
    let (head, test, _) = split(body)?;
    let comparison = head.iter().find(|inst| inst.results == test.args && inst.args.len() == 2)?;
    let first =
        |value: Value| params.iter().position(|&param| param == value).map_or(value, |at| inst.args[at]);
    // The simplifier puts a sum's constant last.
    let parts = |value: Value| match (function.constant(value), def(value)) {
        (Some(number), _) => (None, number),
        (_, Some(Inst { op: Op::Intrinsic(Add), args, .. })) => {
            function.constant(args[1]).map_or((Some(value), 0), |number| (Some(args[0]), number))
        }
        _ => (Some(value), 0),
    };
    let [a, b] = [0, 1].map(|at| parts(first(comparison.args[at])));
    (a.0 == b.0).then(|| a.1.abs_diff(b.1).clamp(1, MAX_SIZE.into()) as u64)
}
