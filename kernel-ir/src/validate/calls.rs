//! Walks the calls that a kernel reaches, to find what only a host can do and what is too large to inline.
//!
//! The module may be ill formed and of any depth, so nothing here trusts an id or recurses.

use super::outcome;
use crate::invalid::{InvalidIr, RuntimeCall, RuntimeKind, Violation};
use crate::ir::{Function, Inst, Loc, Module, Op, walk};

/// How many operations a kernel may have once every call is inlined.
const MAX_OPERATIONS: u64 = 1_000_000;
/// How deeply calls, branches and loops may nest, counted together.
pub const MAX_DEPTH: usize = 4096;

/// Reports the recursion that the first function reaches, and then refuses a kernel that
/// inlining would make too large or too deep.
pub(crate) fn inlinable(module: &Module) -> Result<(), InvalidIr> {
    let Walk { violations, states, .. } = Walk::run(module);
    outcome(violations)?;
    let Some(&State::Done(cost)) = states.first() else { return Ok(()) };
    let (message, help) = if cost.depth > MAX_DEPTH {
        (
            format!("calls, branches and loops nest more than {MAX_DEPTH} deep in this kernel"),
            "use a loop or a `match` in place of the nested code",
        )
    } else if cost.operations > MAX_OPERATIONS {
        (
            format!("this kernel has more than {MAX_OPERATIONS} operations once its calls are inlined"),
            "each call is a copy of its function: call large functions from a loop, or split the kernel",
        )
    } else {
        return Ok(());
    };
    outcome(vec![Violation::at(module, module.loc, message, help.to_owned())])
}

/// Reports the runtime calls that are left once calls are inlined and constants folded.
pub(crate) fn without_runtime_calls<'a>(
    module: &Module,
    functions: impl IntoIterator<Item = &'a Function>,
) -> Result<(), InvalidIr> {
    let mut violations = Vec::new();
    for function in functions {
        walk(&function.body, &mut |inst| {
            if let Op::RuntimeCall(call) = &inst.op {
                let (message, help) = explain(call);
                violations.push(Violation::at(module, inst.loc, message, help.into()));
            }
        });
    }
    outcome(violations)
}

/// The size of a function with its calls inlined.
#[derive(Clone, Copy, Default)]
struct Cost {
    operations: u64,
    depth: usize,
}

#[derive(Clone, Copy)]
enum State {
    Unseen,
    Open,
    Done(Cost),
}

/// A function that is being walked.
struct Visit<'a> {
    function: usize,
    call: Loc,
    /// What is left of each open region.
    regions: Vec<&'a [Inst]>,
    cost: Cost,
}

impl Visit<'_> {
    fn include(&mut self, inner: Cost) {
        self.cost.operations = self.cost.operations.saturating_add(inner.operations);
        if self.regions.len() + inner.depth > self.cost.depth {
            self.cost.depth = self.regions.len() + inner.depth;
        }
    }
}

struct Walk<'a> {
    module: &'a Module,
    states: Vec<State>,
    stack: Vec<Visit<'a>>,
    violations: Vec<Violation>,
}

impl<'a> Walk<'a> {
    fn run(module: &'a Module) -> Self {
        let states = vec![State::Unseen; module.functions.len()];
        let mut walk = Walk { module, states, stack: Vec::new(), violations: Vec::new() };
        walk.call(0, Loc::CALLER);
        while let [.., visit] = walk.stack.as_mut_slice() {
            match visit.regions.as_mut_slice() {
                [] => walk.leave(),
                [.., []] => _ = visit.regions.pop(),
                [.., region] => {
                    let [inst, rest @ ..] = *region else { continue };
                    *region = rest;
                    // Moving a wide aggregate is as much work as many operations.
                    let operations = 1 + (inst.args.len() + inst.results.len()) as u64 / 4;
                    visit.include(Cost { operations, depth: 0 });
                    match &inst.op {
                        Op::Call(callee) => walk.call(callee.index(), inst.loc),
                        Op::Block(_, body) | Op::If(body) | Op::Loop { body, .. } => visit.regions.push(body),
                        _ => {}
                    }
                }
            }
        }
        walk
    }

    fn call(&mut self, function: usize, call: Loc) {
        match self.states.get(function) {
            None => {}
            Some(State::Unseen) => {
                self.states[function] = State::Open;
                let regions = vec![&self.module.functions[function].body[..]];
                self.stack.push(Visit { function, call, regions, cost: Cost::default() });
            }
            Some(State::Open) => {
                let name = &self.module.functions[function].name;
                let help = "write it as a loop, with an array as the stack if it needs one";
                let message = format!("a kernel cannot recurse, and `{name}` calls itself");
                if self.violations.iter().all(|known| known.message != message) {
                    self.report(call, (message, help));
                }
            }
            Some(&State::Done(cost)) => self.charge(cost),
        }
    }

    fn leave(&mut self) {
        if let Some(visit) = self.stack.pop() {
            self.states[visit.function] = State::Done(visit.cost);
            self.charge(visit.cost);
        }
    }

    fn charge(&mut self, cost: Cost) {
        if let Some(caller) = self.stack.last_mut() {
            caller.include(cost);
        }
    }

    fn report(&mut self, loc: Loc, (message, help): (String, &str)) {
        let calls = self.stack.iter().rev().map(|visit| visit.call);
        self.violations.push(Violation::through(
            self.module,
            std::iter::once(loc).chain(calls),
            message,
            help.into(),
        ));
    }
}

/// How the message for [`RuntimeKind::Absent`] ends.
pub const ABSENT: &str = "is a part of `core` or `std` that device code does not have";

/// What is wrong with a runtime call, and what to do about it.
pub fn explain(RuntimeCall { kind, name }: &RuntimeCall) -> (String, &'static str) {
    match kind {
        RuntimeKind::Heap => (
            format!("`{name}` needs the heap, which a kernel does not have"),
            "use an array of a fixed size or `shared()`, or allocate a buffer on the host and pass it in",
        ),
        RuntimeKind::Print => (
            format!("`{name}` needs the host's output, which a kernel cannot reach"),
            "print a whole line with `kernel_runtime::kprintln!`, which takes the same arguments as `println!`",
        ),
        RuntimeKind::Io => (
            format!("`{name}` needs the operating system, which a kernel cannot reach"),
            "do this on the host, and pass the result to the kernel as an argument or in a buffer",
        ),
        RuntimeKind::Thread => (
            format!("`{name}` needs the host's threads, which a kernel cannot use"),
            "launch a larger grid for more threads, and coordinate them with `sync_threads()` or `atomic::*`",
        ),
        RuntimeKind::HostFunction => (
            format!("`{name}` has no Rust source, so a kernel cannot call it"),
            "call it on the host, or if it is CUDA code, put `#[device]` on its `extern` block",
        ),
        RuntimeKind::Absent => (
            format!("`{name}` {ABSENT}"),
            "write what the kernel needs of it yourself, or do this part on the host",
        ),
        RuntimeKind::Layout => (
            format!("the cast `{name}` relies on a layout that is another in device code than on the host"),
            "convert the value with a `match`, or with `as` for an enum without fields",
        ),
        RuntimeKind::Dynamic => (
            format!("`{name}` needs dynamic dispatch, which a kernel does not have"),
            "use a generic parameter or `impl Trait`, or an enum and a `match`",
        ),
    }
}
