//! Writes a kernel as LLVM's text, which LLVM keeps readable from version to version.
//!
//! An operation gets a flag only where a pass has proved it, and each load is frozen, so no value is ever poison.

/// Appends a line to the function's body.
macro_rules! put {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.body.push_str(&line);
        $writer.body.push('\n');
    }};
}

/// Appends an instruction, and gives the name of its result.
macro_rules! temp {
    ($writer:expr, $($format:tt)*) => {{
        let name = format!("%t{}", $writer.fresh());
        put!($writer, "{name} = {}", format_args!($($format)*));
        name
    }};
}

mod aliases;
mod arithmetic;
mod call;
mod clear;
mod control;
mod fault;
mod flow;
mod foreign;
mod grid;
mod meeting;
mod memory;
mod print;
mod signature;
mod snippet;
mod table;
mod unroll;
mod watch;
mod wide;

pub(super) use fault::PANIC_THREAD;
pub(super) use memory::MAX_DECLARED_SHARED;
pub(super) use table::Use;

use crate::guard::{COARSE_SUFFIX, Guard};
use crate::intrinsic::Intrinsic;
use crate::ir::{Function, Label, Module, Op, Type, Unroll, Value, ValueKind, has};
use crate::passes::{Callee, Guarantee};
use crate::{Fast, Valid};
use std::collections::BTreeMap;

pub(super) struct Lowered {
    /// A module, apart from its target.
    pub text: String,
    /// What each placeholder in it stands for.
    pub uses: Vec<Use>,
    /// The PTX that declares the foreign functions.
    pub declarations: String,
}

impl Lowered {
    /// The text alone does not tell two instructions with like operands apart.
    pub fn is_same(&self, other: &Lowered) -> bool {
        self.text == other.text && self.uses.iter().map(|it| it.key).eq(other.uses.iter().map(|it| it.key))
    }
}

struct Writer<'a> {
    module: &'a Module,
    function: &'a Function,
    callees: &'a [Callee],
    /// What this function adds to the location of a panic, if it is one of those.
    shift: Option<Value>,
    flow: flow::Flow,
    /// For each pointer, the mutable slice that it is known to point into.
    slices: Vec<Option<u32>>,
    meetings: meeting::Meetings,
    /// Some function of the kernel has a fence, or code that may hold one.
    has_fence: bool,
    guarantees: &'a [Guarantee],
    /// How each value is written as an operand.
    names: Vec<String>,
    steps: Vec<Option<wide::Step>>,
    /// The slices that a guard has found aligned, to how many bytes, and the last basic block that says so.
    aligned: Vec<(Value, u8, String)>,
    body: String,
    /// The loops to unroll otherwise than the IR says.
    unrolling: BTreeMap<Label, Unroll>,
    /// How many loops so far are left for `late` to unroll.
    late_loops: u32,
    /// The name of the basic block that `body` ends in.
    block: String,
    /// For each label, the basic blocks that jump to it and what they pass.
    jumps: Vec<Vec<(String, &'a [Value])>>,
    common: Common,
    /// The bytes of dynamic shared memory that the kernel's static part takes.
    reserved_shared: u64,
    /// The alignment that each slot's address is known to have.
    slot_aligns: Vec<u32>,
}

/// What the functions of a module add to.
#[derive(Default)]
struct Common {
    uses: Vec<Use>,
    /// The declarations of named types.
    types: String,
    /// The nodes that follow the functions. Number 0 is the first entry's annotations.
    metadata: String,
    counter: u32,
}

/// Lowers a kernel's general module.
pub(super) fn lower(valid: &Valid) -> Result<Lowered, String> {
    lower_entries(valid, &[Entry { valid, suffix: "", guarantees: &[] }], &Guard::default())
}

pub(super) fn lower_fast(Fast { valid, assumptions, coarse }: &Fast) -> Result<Lowered, String> {
    let mut entries = vec![Entry { valid, suffix: "", guarantees: &assumptions.guarantees }];
    entries.extend(coarse.iter().map(|(valid, guarantees)| Entry {
        valid,
        suffix: COARSE_SUFFIX,
        guarantees,
    }));
    lower_entries(valid, &entries, &assumptions.guard)
}

struct Entry<'a> {
    valid: &'a Valid,
    /// What follows the kernel's own entry name.
    suffix: &'a str,
    guarantees: &'a [Guarantee],
}

/// `valid` is the first entry. A later one has the same tables, and neither slots nor callees.
fn lower_entries(valid: &Valid, entries: &[Entry], guard: &Guard) -> Result<Lowered, String> {
    let shared_bytes = valid.interface().static_shared_bytes;
    let mut meetings = meeting::survey(valid).into_iter();
    let has_fence = valid.gpu_functions().any(|function| has(function, may_fence));
    let (mut common, mut globals, mut functions) = (Common::default(), None, String::new());
    let callees = valid.callees().iter().enumerate().map(|callee| (&entries[0], Some(callee)));
    for (entry, callee) in entries.iter().map(|entry| (entry, None)).chain(callees) {
        let guarantees = if callee.is_some() { &[] } else { entry.guarantees };
        let fresh = Writer::new(entry.valid, callee.map(|callee| callee.1), guarantees);
        let mut writer = Writer { meetings: meetings.next().unwrap_or_default(), has_fence, common, ..fresh };
        writer.declare_flags();
        let own_globals = writer.allocate(shared_bytes);
        globals.get_or_insert(own_globals);
        let head = match callee {
            Some((index, _)) => writer.callee_signature(index),
            None => {
                let head = writer.signature(entry.suffix, guard.divisors.len());
                guard.multiples.iter().for_each(|&(input, of)| writer.assume_multiple(input, of));
                head
            }
        };
        functions += &writer.definition(&head, callee.is_none().then_some(entry.valid))?;
        common = writer.common;
    }
    let Common { uses, types, metadata, .. } = common;
    let mut text = format!("{types}{}{functions}{metadata}", globals.unwrap_or_default());
    if let Some(root) = &valid.module().options.source_root {
        text = super::lines::attach(&text, valid.module(), root);
    }
    Ok(Lowered { text, uses, declarations: foreign::declarations(valid) })
}

fn may_fence(op: &Op) -> bool {
    match op {
        Op::Intrinsic(op) => op.is_fence() || *op == Intrinsic::InlinePtx,
        Op::Foreign(foreign) => foreign.own.is_none(),
        _ => false,
    }
}

impl<'a> Writer<'a> {
    /// For the entry, if `callee` is `None`.
    fn new(valid: &'a Valid, callee: Option<&'a Callee>, guarantees: &'a [Guarantee]) -> Self {
        let module = valid.module();
        let function = callee.map_or(&module.functions[0], |callee| &callee.function);
        let params = callee.map_or_else(|| module.params.clone(), Callee::params);
        let name = |(index, value): (usize, &crate::ir::ValueData)| match value.kind {
            ValueKind::Computed => format!("%v{index}"),
            ValueKind::Const(bits) => constant(value.ty, bits),
            // Null would hide from LLVM where the pointer that this one merges with points.
            ValueKind::Any if value.ty == Type::Ptr => "undef".to_owned(),
            ValueKind::Any => constant(value.ty, 0),
        };
        let mut writer = Writer {
            module,
            function,
            callees: valid.callees(),
            shift: callee.map(|callee| function.params[callee.shift]),
            flow: flow::Flow::new(function, &params),
            slices: aliases::slices(function, &params),
            meetings: meeting::Meetings::default(),
            has_fence: false,
            guarantees,
            names: function.values.iter().enumerate().map(name).collect(),
            steps: vec![None; function.values.len()],
            aligned: Vec::new(),
            body: String::new(),
            late_loops: 0,
            unrolling: unroll::plan(function, &module.tables, !guarantees.is_empty()),
            block: String::new(),
            jumps: vec![Vec::new(); function.labels as usize],
            common: Common::default(),
            reserved_shared: 0,
            slot_aligns: Vec::new(),
        };
        writer.start("entry".to_owned());
        writer
    }

    /// `kernel` is given for an entry.
    fn definition(&mut self, head: &str, kernel: Option<&Valid>) -> Result<String, String> {
        let body = &self.function.body[..];
        let stretches = kernel.map(|kernel| self.uncleared(kernel)).unwrap_or_default();
        let (before, after) = body.split_at(if stretches.is_empty() { 0 } else { self.first_loads(body) });
        self.region(before)?;
        self.clear_shared(&stretches);
        self.region(after)?;
        Ok(format!("{head} {{\n{}}}\n", self.body))
    }

    fn fresh(&mut self) -> u32 {
        self.common.counter += 1;
        self.common.counter
    }

    fn start(&mut self, block: String) {
        put!(self, "{block}:");
        self.block = block;
    }

    /// Branches on `condition` and starts the basic block for when it holds. Gives the name of the other.
    fn branch(&mut self, condition: &str) -> String {
        let id = self.fresh();
        put!(self, "br i1 {condition}, label %then{id}, label %else{id}");
        self.start(format!("then{id}"));
        format!("else{id}")
    }

    fn name(&self, value: Value) -> String {
        self.names[value.index()].clone()
    }

    /// The value with its type in front.
    fn typed(&self, value: Value) -> String {
        format!("{} {}", llvm_type(self.function.ty(value)), self.names[value.index()])
    }

    fn define(&mut self, value: Value, name: String) {
        self.names[value.index()] = name;
    }

    /// Converts between integer types as `as` does.
    fn resize(&mut self, value: String, from: Type, to: Type) -> String {
        let operation = match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => "trunc",
            std::cmp::Ordering::Less if from.is_signed() => "sext",
            std::cmp::Ordering::Less => "zext",
        };
        temp!(self, "{operation} {} {value} to {}", llvm_type(from), llvm_type(to))
    }

    /// PTX whose result depends on its arguments alone.
    fn pure_ptx(&mut self, text: &str, result: Type, from: Type, args: &[&str]) -> String {
        let (mut constraints, mut list) = (format!("={}", constraint(result)), Vec::new());
        for arg in args {
            constraints.extend([',', constraint(from)]);
            list.push(format!("{} {arg}", llvm_type(from)));
        }
        temp!(
            self,
            "call {} asm \"{text}\", \"{constraints}\"({}) {PURE}",
            llvm_type(result),
            list.join(", ")
        )
    }
}

const PURE: &str = "nounwind willreturn nosync memory(none)";

fn llvm_type(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "i1",
        Type::I8 | Type::U8 => "i8",
        Type::I16 | Type::U16 => "i16",
        Type::I32 | Type::U32 => "i32",
        Type::I64 | Type::U64 => "i64",
        Type::I128 | Type::U128 => "i128",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Ptr => "ptr",
    }
}

/// The kind of register in which inline PTX gets a value.
fn constraint(ty: Type) -> char {
    match ty {
        Type::Bool => 'b',
        Type::I8 | Type::U8 => 'c',
        Type::I16 | Type::U16 => 'h',
        Type::I32 | Type::U32 => 'r',
        Type::I64 | Type::U64 | Type::Ptr => 'l',
        Type::I128 | Type::U128 => 'q',
        Type::F32 => 'f',
        Type::F64 => 'd',
    }
}

fn constant(ty: Type, bits: u128) -> String {
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::F32 => format!("bitcast (i32 {} to float)", bits as i32),
        Type::F64 => format!("bitcast (i64 {} to double)", bits as i64),
        Type::Ptr => format!("inttoptr (i64 {} to ptr)", bits as i64),
        _ => ty.sign_extend(bits).to_string(),
    }
}
