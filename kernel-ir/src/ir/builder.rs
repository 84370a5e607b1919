//! Builds a function in order, keeping its regions well formed.

use super::{Function, Inst, Label, Loc, Op, Region, Slot, SlotId, Type, Unroll, Value, ValueKind};
use crate::intrinsic::Intrinsic;

/// Whatever is added after a terminator is dropped, so a caller need not track dead code.
pub struct Builder {
    function: Function,
    open: Vec<OpenRegion>,
    /// For each label, whether live code breaks to it.
    reached: Vec<bool>,
    /// The location of the instructions added next.
    pub loc: Loc,
}

struct OpenRegion {
    insts: Region,
    live: bool,
    /// The operation that the region goes into.
    header: Option<Inst>,
}

impl Builder {
    pub fn new(name: impl Into<String>, params: &[Type], results: &[Type]) -> Self {
        let function = Function { name: name.into(), results: results.to_vec(), ..Function::default() };
        let body = OpenRegion { insts: Vec::new(), live: true, header: None };
        let mut builder = Builder { function, open: vec![body], reached: Vec::new(), loc: Loc::CALLER };
        builder.function.params = builder.computed(params);
        builder
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Whether a thread can get to the next instruction.
    pub fn is_live(&self) -> bool {
        self.open[self.open.len() - 1].live
    }

    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.function.new_value(ty, ValueKind::Const(ty.truncate(bits)))
    }

    pub fn any(&mut self, ty: Type) -> Value {
        self.function.new_value(ty, ValueKind::Any)
    }

    /// Adds a slot. [`Op::Slot`] gives its address.
    pub fn slot(&mut self, slot: Slot) -> SlotId {
        self.function.slots.push(slot);
        SlotId(self.function.slots.len() as u32 - 1)
    }

    /// Adds an operation that has no region.
    pub fn push(&mut self, op: Op, args: Vec<Value>, results: &[Type]) -> Vec<Value> {
        let results = self.computed(results);
        self.append(Inst { op, args, results: results.clone(), loc: self.loc });
        results
    }

    /// Adds an operation with one result.
    pub fn value(&mut self, op: Op, args: Vec<Value>, ty: Type) -> Value {
        let result = self.function.new_value(ty, ValueKind::Computed);
        self.append(Inst { op, args, results: vec![result], loc: self.loc });
        result
    }

    /// Adds an operation with no result.
    pub fn effect(&mut self, op: Op, args: Vec<Value>) {
        self.append(Inst { op, args, results: Vec::new(), loc: self.loc });
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value], ty: Type) -> Value {
        self.value(Op::Intrinsic(intrinsic), args.to_vec(), ty)
    }

    /// Opens an [`Op::Block`]. [`Builder::end`] gives its results.
    pub fn begin_block(&mut self, results: &[Type]) -> Label {
        let (label, results) = (self.label(), self.computed(results));
        self.begin(Op::Block(label, Vec::new()), Vec::new(), results);
        label
    }

    pub fn begin_if(&mut self, condition: Value) {
        self.begin(Op::If(Vec::new()), vec![condition], Vec::new());
    }

    /// Opens an [`Op::Loop`], and gives its label and parameters.
    pub fn begin_loop(&mut self, first: &[Value]) -> (Label, Vec<Value>) {
        let types: Vec<Type> = first.iter().map(|&value| self.function.ty(value)).collect();
        let (label, params) = (self.label(), self.computed(&types));
        let op =
            Op::Loop { label, params: params.clone(), body: Vec::new(), unroll: Unroll::Auto, ends: false };
        self.begin(op, first.to_vec(), Vec::new());
        (label, params)
    }

    /// Sets how the innermost open loop is unrolled.
    pub fn unroll(&mut self, how: Unroll) {
        for header in self.open.iter_mut().rev().flat_map(|region| &mut region.header) {
            if let Op::Loop { unroll, .. } = &mut header.op {
                return *unroll = how;
            }
        }
    }

    /// Closes the innermost open operation, whose region must have ended, and gives its results.
    pub fn end(&mut self) -> Vec<Value> {
        let region = self.open.pop().expect("the body is always open");
        assert!(!region.live, "a region needs a terminator");
        let mut inst = region.header.expect("`end` follows a `begin`");
        *inst.op.region_mut().expect("a header has a region") = region.insts;
        let never_left = matches!(inst.op, Op::Block(label, _) if !self.reached[label.index()]);
        let results = inst.results.clone();
        self.append(inst);
        if never_left {
            self.effect(Op::Unreachable, Vec::new());
        }
        results
    }

    pub fn finish(mut self) -> Function {
        let body = self.open.pop().expect("the body is always open");
        assert!(self.open.is_empty() && !body.live, "a function needs a terminator");
        self.function.body = body.insts;
        self.function
    }

    fn computed(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.function.new_value(ty, ValueKind::Computed)).collect()
    }

    fn label(&mut self) -> Label {
        self.reached.push(false);
        self.function.new_label()
    }

    fn begin(&mut self, op: Op, args: Vec<Value>, results: Vec<Value>) {
        let header = Some(Inst { op, args, results, loc: self.loc });
        self.open.push(OpenRegion { insts: Vec::new(), live: self.is_live(), header });
    }

    fn append(&mut self, inst: Inst) {
        let innermost = self.open.len() - 1;
        let region = &mut self.open[innermost];
        if region.live {
            if let Op::Break(label) = inst.op {
                self.reached[label.index()] = true;
            }
            region.live = !inst.op.is_terminator();
            region.insts.push(inst);
        }
    }
}
