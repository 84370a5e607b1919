//! The texts that a variant passes through, for people to read. They are made anew, so that other builds keep nothing.

use super::variants::{asked_about, provides};
use super::{lower, machine};
use crate::Valid;
use crate::ir::Module;
use crate::passes::record_in;
use crate::target::Target;
use std::cell::RefCell;

/// The stages of the variant for `target`, each with the ending for its file. `emit` has taken the kernel.
pub fn stages(valid: &Valid, target: Target) -> Result<Vec<(String, String)>, String> {
    let passes = RefCell::new(String::new());
    let answer = |query, sm| provides(target, asked_about(query, sm));
    let special = valid.specialize_observed(&answer, &record_in(&passes));
    let mut stages = vec![("passes.ir".to_owned(), passes.take())];
    let mut add = |prefix: &str, ir: String, lowered: lower::Lowered| {
        stages.push((format!("{prefix}ir"), ir));
        stages.push((format!("{prefix}opt.ll"), machine::optimized(&lowered.text)?));
        stages.push((format!("{prefix}ll"), lowered.text));
        Ok::<(), String>(())
    };
    add("", functions(&special), lower::lower(&special)?)?;
    if let Some(fast) = special.fast() {
        let coarse = fast.coarse.as_ref().map_or_else(String::new, |(valid, _)| functions(valid));
        add("fast.", functions(&fast.valid) + &coarse, lower::lower_fast(fast)?)?;
    }
    Ok(stages)
}

/// The entry, and then the functions that stay out of line.
fn functions(valid: &Valid) -> String {
    Module { functions: valid.gpu_functions().cloned().collect(), ..valid.module().clone() }.to_string()
}
