//! The texts that a variant passes through, for people to read. They are made anew, so that other builds keep nothing.

use super::variants::{asked_about, provides};
use super::{lower, machine};
use crate::ir::Module;
use crate::target::Target;
use crate::{Fast, Valid};

/// The stages of the variant for `target`, each with the ending for its file. `emit` has taken the kernel.
pub fn stages(valid: &Valid, target: Target) -> Result<Vec<(String, String)>, String> {
    let special = valid.specialize(&|query, sm| provides(target, asked_about(query, sm)));
    let mut stages = Vec::new();
    let mut add = |prefix: &str, valid: &Valid, lowered: lower::Lowered| {
        stages.push((format!("{prefix}ir"), functions(valid)));
        stages.push((format!("{prefix}opt.ll"), machine::optimized(&lowered.text)?));
        stages.push((format!("{prefix}ll"), lowered.text));
        Ok::<(), String>(())
    };
    add("", &special, lower::lower(&special, None)?)?;
    if let Some(Fast { valid, assumptions }) = special.fast() {
        add("fast.", valid, lower::lower(valid, Some(assumptions))?)?;
    }
    Ok(stages)
}

/// The entry, and then the functions that stay out of line.
fn functions(valid: &Valid) -> String {
    Module { functions: valid.gpu_functions().cloned().collect(), ..valid.module().clone() }.to_string()
}
