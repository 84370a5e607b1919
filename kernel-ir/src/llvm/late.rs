//! Unrolls the small loops whose number of turns only a launch knows, once LLVM's own passes are done.
//!
//! LLVM takes too few turns at a time, none if it must compute their number, and leaves the rest to a slow loop.
//! Asking it for a count up front would stop it from spelling out the loops that turn out to be constant.

use inkwell::llvm_sys::core;
use inkwell::module::Module;
use inkwell::values::AsValueRef;

/// The iterations that are taken together, for a loop with at most so many operations.
pub(super) const FACTORS: [(u32, usize); 2] = [(4, 44), (2, 100)];

/// The second round spells out the turns that are left over.
pub(super) const PASSES: &str = "function(loop-unroll<O3;no-partial;no-runtime;no-peeling>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-unroll<O3;no-partial;no-runtime;no-peeling>,\
    instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg)";

/// The properties of a loop around such a loop, which would look small enough to unroll.
pub(super) const AROUND: &str = r#"!{!"llvm.loop.unroll.runtime.disable"}"#;

/// The properties of such a loop. The first holds LLVM back until [`release`] renames it.
pub(super) fn hint(factor: u32) -> String {
    let (off, then) = (r#"!"llvm.loop.unroll.runtime.disable""#, r#"!"llvm.loop.unroll.followup"#);
    format!(
        r#"!{{{off}, i32 {factor}}}, !{{{then}_unrolled", !{{{off}}}}}, !{{{then}_remainder", !{{!"llvm.loop.unroll.enable"}}}}"#
    )
}

/// Gives whether any loop is still waiting.
pub(super) fn release(module: &Module<'_>) -> bool {
    let context = module.get_context();
    let [off, count] =
        ["runtime.disable", "count"].map(|name| context.metadata_string(&format!("llvm.loop.unroll.{name}")));
    let kind = context.get_kind_id("llvm.loop");
    let blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let loops = blocks.filter_map(|block| block.get_terminator()?.get_metadata(kind)?.get_node_values());
    let properties: Vec<_> = loops.flatten().collect();
    let mut is_waiting = false;
    for (factor, _) in FACTORS {
        // Equal nodes are one node, so this is the one in each of the loops.
        let held =
            context.metadata_node(&[off.into(), context.i32_type().const_int(factor.into(), false).into()]);
        if properties.contains(&held.into()) {
            is_waiting = true;
            // SAFETY: both belong to the module's context, and the node has an operand 0.
            unsafe {
                let count = core::LLVMValueAsMetadata(count.as_value_ref());
                core::LLVMReplaceMDNodeOperandWith(held.as_value_ref(), 0, count);
            }
        }
    }
    is_waiting
}
