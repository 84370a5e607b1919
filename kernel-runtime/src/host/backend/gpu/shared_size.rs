//! Lets the driver be asked for more dynamic shared memory than the kernel sees.
//!
//! The JIT may read adjacent words of shared memory as 16 aligned bytes, though the kernel needs only the first. So
//! a launch asks for a multiple of 16, and the exact size goes in a parameter of its own:
//!
//! ```text
//! .entry k(.param .u64 record)         .entry k(.param .u64 record, .param .u32 dynamic_shared_size)
//! mov.u32 %r1, %dynamic_smem_size;     ld.param.u32 %r1, [dynamic_shared_size];
//! ```

use kernel_ir::interface::{Interface, param_bytes};
use std::borrow::Cow;

const WIDEST_ACCESS: u32 = 16;
const REGISTER: &str = "%dynamic_smem_size";
const PARAMETER: &str = "dynamic_shared_size";
/// What every GPU has room for.
const MAX_PARAM_BYTES: u64 = 4096;

/// The text for the JIT, and the number to a multiple of which its launches round their dynamic shared memory.
pub(crate) fn rewrite<'a>(ptx: Cow<'a, str>, interface: &Interface) -> (Cow<'a, str>, u32) {
    if !ptx.contains(REGISTER) {
        return (ptx, WIDEST_ACCESS);
    }
    match with_parameter(&ptx).filter(|_| has_room(interface)) {
        Some(rewritten) => (rewritten.into(), WIDEST_ACCESS),
        None => (ptx, 1),
    }
}

/// `None` if a function other than the entry reads the size, since only the entry sees its parameters.
fn with_parameter(ptx: &str) -> Option<String> {
    let entry = ptx.find(".entry ")?;
    let (head, body) = ptx.split_at(entry + ptx[entry..].find(')')?);
    if head.contains(REGISTER) || body.find(".func ").is_some_and(|next| body[next..].contains(REGISTER)) {
        return None;
    }
    let mut rewritten = format!("{head}, .param .u32 {PARAMETER}");
    let mut rest = body;
    while let Some((before, after)) = rest.split_once(REGISTER) {
        let (before, target) = before.rsplit_once("mov.u32").filter(|(_, target)| !target.contains(';'))?;
        rewritten += &format!("{before}ld.param.u32{target}[{PARAMETER}]");
        rest = after;
    }
    Some(rewritten + rest)
}

/// A module with reciprocals leaves room for this too.
fn has_room(interface: &Interface) -> bool {
    param_bytes(&interface.params, interface.tiles.as_ref()) + 4 <= MAX_PARAM_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernel_ir::interface::Param;

    const READ: &str = "{ mov.u32 %r1, %dynamic_smem_size; }";

    #[test]
    fn the_entry_reads_the_size_from_its_last_parameter() {
        let ptx = format!(".entry k(.param .u64 record) {READ}");
        let wanted = ".entry k(.param .u64 record, .param .u32 dynamic_shared_size) \
                      { ld.param.u32 %r1, [dynamic_shared_size]; }";
        assert_eq!(rewrite(ptx.into(), &Interface::default()), (wanted.into(), 16));
    }

    #[test]
    fn a_module_that_cannot_take_the_parameter_gets_the_exact_size() {
        let entry = ".entry k(.param .u64 record)";
        let full = Interface { params: vec![Param::Bytes { size: 4088, align: 8 }], ..Interface::default() };
        for (ptx, interface) in [
            (format!(".func f() {READ} {entry} {{}}"), Interface::default()),
            (format!("{entry} {{}} .func f() {READ}"), Interface::default()),
            (format!("{entry} {READ}"), full),
        ] {
            assert_eq!(rewrite(ptx.as_str().into(), &interface), (ptx.as_str().into(), 1));
        }
    }
}
