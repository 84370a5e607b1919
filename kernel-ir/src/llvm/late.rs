//! Unrolls the small loops whose number of turns only a launch knows, once LLVM's own passes are done.
//!
//! LLVM takes too few turns at a time, none if it must compute their number, and leaves the rest to a slow loop.
//! Asking it for a count up front would stop it from spelling out the loops that turn out to be constant.

use inkwell::llvm_sys::core;
use inkwell::module::Module;
use inkwell::values::AsValueRef;

const TURNS: u32 = 4;

/// The second round spells out the turns that are left over.
pub(super) const PASSES: &str = "function(loop-unroll<O3;no-partial;no-runtime;no-peeling>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-unroll<O3;no-partial;no-runtime;no-peeling>,\
    instcombine<no-verify-fixpoint>,loop-mssa(licm),simplifycfg)";

/// The properties of a loop around such a loop, which would look small enough to unroll.
pub(super) const AROUND: &str = r#"!{!"llvm.loop.unroll.runtime.disable"}"#;

/// The properties of such a loop. The first holds LLVM back until [`release`] renames it.
pub(super) fn hint() -> String {
    let (off, then) = (r#"!"llvm.loop.unroll.runtime.disable""#, r#"!"llvm.loop.unroll.followup"#);
    format!(
        r#"!{{{off}, i32 {TURNS}}}, !{{{then}_unrolled", !{{{off}}}}}, !{{{then}_remainder", !{{!"llvm.loop.unroll.enable"}}}}"#
    )
}

/// Gives whether any loop is still waiting.
pub(super) fn release(module: &Module<'_>) -> bool {
    let context = module.get_context();
    let [off, count] =
        ["runtime.disable", "count"].map(|name| context.metadata_string(&format!("llvm.loop.unroll.{name}")));
    // Equal nodes are one node, so this is the one in each of the loops.
    let held = context.metadata_node(&[off.into(), context.i32_type().const_int(TURNS.into(), false).into()]);
    let kind = context.get_kind_id("llvm.loop");
    let mut blocks = module.get_functions().flat_map(|function| function.get_basic_blocks());
    let is_waiting = blocks.any(|block| {
        let properties = block.get_terminator().and_then(|branch| branch.get_metadata(kind));
        properties.and_then(|node| node.get_node_values()).is_some_and(|all| all.contains(&held.into()))
    });
    if is_waiting {
        // SAFETY: both belong to the module's context, and the node has an operand 0.
        unsafe {
            core::LLVMReplaceMDNodeOperandWith(
                held.as_value_ref(),
                0,
                core::LLVMValueAsMetadata(count.as_value_ref()),
            );
        }
    }
    is_waiting
}
