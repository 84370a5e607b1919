//! Checks what inline PTX asks of its operands, and that its floor exists.

use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::invalid::Violation;
use crate::ir::{Input, Module, Op, SlotSpace, Snippet, walk};
use crate::target::{PtxVersion, Target};
use std::collections::BTreeSet;

pub(super) fn violations(module: &Module) -> Vec<Violation> {
    let (entry, mut violations) = (&module.functions[0], Vec::new());
    if module.snippets.is_empty() {
        return violations;
    }
    let roots = Roots::new(entry);
    let params: Vec<_> = Param::of_each_value(&module.params).collect();
    let is_in = |space: Input, root: Root| match root {
        Root::Slot(slot) => space == Input::Shared && entry.slots[slot.index()].space == SlotSpace::Shared,
        Root::DynamicShared => space == Input::Shared,
        Root::Param(at) => space == Input::Global && matches!(params[at], Param::Slice { .. }),
        Root::Table(_) | Root::GridCounter => space == Input::Global,
        Root::Unknown => true,
    };
    // A pointer of unknown origin is one that was stored, or else unsafe code has made it and answers for it.
    let mut stored: BTreeSet<&Root> = BTreeSet::new();
    walk(&entry.body, &mut |inst| {
        if let Op::Store { .. } = inst.op {
            stored.extend(roots.of(inst.args[1]));
        }
    });
    walk(&entry.body, &mut |inst| {
        let Some((snippet, values)) = module.snippet(entry, inst) else { return };
        let operands = snippet.inputs.iter().zip(values).filter_map(|(&input, &value)| {
            let own = roots.of(value);
            let loaded = stored.iter().copied().filter(|_| own.contains(&Root::Unknown));
            let strays = || own.iter().chain(loaded.clone()).any(|&root| !is_in(input, root));
            match input {
                Input::Constant if entry.constant(value).is_none() => Some((
                    "a `const` operand of `ptx!` must be a constant",
                    "it is written into the PTX: pass a literal, a `const` or a const parameter, or use `in(reg)`",
                )),
                Input::Shared if strays() => Some((
                    "this needs an address in shared memory, but may get another",
                    "pass a reference into `shared()` or `shared_slice()`",
                )),
                Input::Global if strays() => Some((
                    "this needs an address in global memory, but may get another",
                    "pass a reference into one of the kernel's slices",
                )),
                _ => None,
            }
        });
        let problems =
            operands.map(|(message, help)| (message.to_owned(), help.to_owned())).chain(floor(snippet));
        violations.extend(problems.map(|(message, help)| Violation::at(module, inst.loc, message, help)));
    });
    violations
}

/// A PTX version that is newer than the tables may well exist.
fn floor(snippet: &Snippet) -> Option<(String, String)> {
    let one_of = |known: Vec<String>| format!("use one of {}", known.join(", "));
    if snippet.target.lowest_ptx().is_none() {
        let known = Target::known().map(|target| target.to_string()).collect();
        return Some((format!("unknown target `{}`", snippet.target), one_of(known)));
    }
    let next = PtxVersion::known().find(|known| *known >= snippet.version)?;
    (next != snippet.version).then(|| {
        let known = PtxVersion::known().map(|version| version.to_string()).collect();
        (format!("unknown PTX version `{}`", snippet.version), one_of(known))
    })
}
