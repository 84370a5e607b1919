//! Turns regions into basic blocks, and hands each other operation to the file that lowers it.

use super::{Writer, llvm_type};
use crate::intrinsic::Intrinsic;
use crate::ir::{Inst, Label, Loc, Op, Value};

impl<'a> Writer<'a> {
    pub(super) fn region(&mut self, region: &'a [Inst]) -> Result<(), String> {
        let mut loaded = Vec::new();
        for (at, inst) in region.iter().enumerate() {
            if self.module.options.source_root.is_some() {
                crate::llvm::lines::mark(&mut self.body, inst.loc);
            }
            self.keep_lanes_together(inst);
            match &inst.op {
                Op::Load { .. } => {
                    if !loaded.contains(&inst.results[0]) {
                        loaded = self.load_run(&region[at..]);
                    }
                    if loaded.is_empty() {
                        self.instruction(inst)?;
                    }
                }
                Op::Block(label, body) => {
                    self.region(body)?;
                    let results = self.merge(*label, &inst.results);
                    inst.results.iter().zip(results).for_each(|(&result, name)| self.define(result, name));
                }
                Op::If(body) => {
                    let otherwise = self.branch(&self.name(inst.args[0]));
                    self.region(body)?;
                    self.start(otherwise);
                }
                Op::Loop { label, params, body, unroll, ends } => {
                    let late_before = self.late_loops;
                    let is_watched = !ends || self.flow.waits(*label);
                    self.loop_head(*label, params, &inst.args, is_watched);
                    self.region(body)?;
                    let hint = self.loop_hint(inst, *label, *unroll, self.late_loops > late_before);
                    self.loop_latch(*label, params, &hint, is_watched.then_some(inst.loc));
                }
                _ => self.instruction(inst)?,
            }
        }
        Ok(())
    }

    /// Apart from `region`, so that deep nesting takes little stack.
    fn instruction(&mut self, inst: &'a Inst) -> Result<(), String> {
        self.note_address(inst);
        if let Op::Field(_) | Op::Element { .. } = inst.op {
            self.assume_aligned(inst.args[0]);
        }
        if let Op::Copy { size, align } = inst.op
            && self.copy_vector(inst.args[0], inst.args[1], size, align)
        {
            return Ok(());
        }
        let arg = |index: usize| self.name(inst.args[index]);
        let mut result = None;
        match inst.op {
            Op::Intrinsic(Intrinsic::InlinePtx) => self.snippet(inst)?,
            Op::Intrinsic(Intrinsic::LanesInStep) => result = self.lanes_in_step(inst)?,
            Op::Intrinsic(Intrinsic::IsLocal) => result = Some(self.is_local(&arg(0))),
            Op::Intrinsic(note) if note.is_note_of_copy() => {}
            Op::Intrinsic(intrinsic) => result = self.intrinsic(intrinsic, inst)?,
            Op::Slot(slot) => result = Some(format!("%slot{}", slot.0)),
            Op::Table(table) => {
                result = Some(format!("addrspacecast (ptr addrspace(1) @table_{} to ptr)", table.0));
            }
            Op::Field(offset) => {
                let base = arg(0);
                result = Some(temp!(self, "getelementptr i8, ptr {base}, i64 {}", offset as i64));
            }
            Op::Element { stride } => {
                let (base, index) = (arg(0), arg(1));
                result = Some(temp!(self, "getelementptr [{stride} x i8], ptr {base}, i64 {index}"));
            }
            Op::Load { align } => {
                let (ty, tag) = (self.function.ty(inst.results[0]), self.alias_tag(inst.args[0]));
                result = Some(self.load(&arg(0), ty, align, &tag));
            }
            Op::Store { align } => {
                let (ty, tag) = (self.function.ty(inst.args[1]), self.alias_tag(inst.args[0]));
                self.store(&arg(0), arg(1), ty, align, &tag);
            }
            Op::Copy { size, align } => self.copy(&arg(0), &arg(1), size, align),
            Op::Check(message) => {
                let ok = arg(0);
                let failed = temp!(self, "xor i1 {ok}, true");
                let passed = self.branch(&failed);
                self.fault(message, inst.loc, &inst.args[1..]);
                self.start(passed);
            }
            Op::Fault(message) => self.fault(message, inst.loc, &inst.args),
            Op::Print { message, last } => self.print(message, last, &inst.args),
            Op::Foreign(ref foreign) => {
                result = match foreign.own {
                    Some(own) => self.call(own.index, inst),
                    None => self.foreign(foreign, inst),
                }
            }
            Op::Return if self.shift.is_some() => self.return_to_caller(&inst.args),
            Op::Break(label) | Op::Continue(label) => {
                self.jumps[label.index()].push((self.block.clone(), &inst.args));
                put!(self, "br label %merge{}", label.0);
            }
            // LLVM would let a thread that returns early share its last instructions with the others, and the
            // barriers in between would become divergent. It never merges inline PTX whose text differs.
            Op::Return if self.flow.converges => {
                let id = self.fresh();
                put!(self, r#"call void asm sideeffect "exit; // {id}", "~{{memory}}"() nounwind"#);
                put!(self, "ret void");
            }
            // LLVM would join the like ends of two copies of a kernel, and so part a late load from the others.
            Op::Return => put!(
                self,
                "call void asm sideeffect \"\", \"\"() nounwind memory(inaccessiblemem: readwrite)\nret void"
            ),
            Op::Unreachable => put!(self, "unreachable"),
            Op::Call(_) | Op::RuntimeCall(_) => unreachable!("a valid kernel has no calls"),
            Op::Block(..) | Op::If(_) | Op::Loop { .. } => unreachable!("`region` takes these"),
        }
        if let Some(name) = result {
            self.define(inst.results[0], name);
        }
        Ok(())
    }

    /// Starts the basic block in which the jumps to `label` meet, and gives what they pass for `values`.
    fn merge(&mut self, label: Label, values: &[Value]) -> Vec<String> {
        self.start(format!("merge{}", label.0));
        let jumps = std::mem::take(&mut self.jumps[label.index()]);
        let mut merged = Vec::new();
        for (index, &value) in values.iter().enumerate() {
            merged.push(match &jumps[..] {
                // No thread gets here.
                [] => "undef".to_owned(),
                [(_, args)] => self.name(args[index]),
                _ => {
                    let edge = |(from, args): &(String, &[Value])| {
                        format!("[{}, %{from}]", self.names[args[index].index()])
                    };
                    let edges = jumps.iter().map(edge).collect::<Vec<_>>().join(", ");
                    temp!(self, "phi {} {edges}", llvm_type(self.function.ty(value)))
                }
            });
        }
        merged
    }

    /// Every `Continue` goes through one latch, so the head can be written before they are known.
    fn loop_head(&mut self, Label(id): Label, params: &[Value], firsts: &[Value], is_watched: bool) {
        put!(self, "br label %loop{id}");
        let from = std::mem::take(&mut self.block);
        self.start(format!("loop{id}"));
        for (&param, &first) in params.iter().zip(firsts) {
            let (ty, first, param) = (llvm_type(self.function.ty(param)), self.name(first), param.0);
            put!(self, "%v{param} = phi {ty} [{first}, %{from}], [%next{param}, %latch{id}]");
        }
        if is_watched {
            self.start_watch(Label(id), &from);
        }
    }

    fn loop_latch(&mut self, label: Label, params: &[Value], hint: &str, watched_at: Option<Loc>) {
        let nexts = self.merge(label, params);
        if let Some(loc) = watched_at {
            self.watch(label, loc);
        }
        put!(self, "br label %latch{}", label.0);
        self.start(format!("latch{}", label.0));
        for (&param, next) in params.iter().zip(nexts) {
            let ty = llvm_type(self.function.ty(param));
            put!(self, "%next{} = bitcast {ty} {next} to {ty}", param.0);
        }
        put!(self, "br label %loop{}{hint}", label.0);
    }
}
