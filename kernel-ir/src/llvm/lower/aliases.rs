//! Tells LLVM that a kernel's mutable slices never overlap, so that `a[i] += ..; b[i] += ..` in a loop keeps both in registers.
//!
//! `noalias` would say more: that no other thread writes the slice either. A tag for type-based alias analysis says only
//! that two tagged accesses with different "types" are apart. A barrier or an atomic has no tag, and so orders all.

use super::Writer;
use crate::analysis::roots::{Root, Roots};
use crate::interface::Param;
use crate::ir::{Function, Value};

/// For each value, the position among the function's parameters of the only mutable slice that it may point into.
/// Empty if there are not two to tell apart.
pub(super) fn slices(function: &Function, params: &[Param]) -> Vec<Option<u32>> {
    let is_mutable = |param: &Param| matches!(param, Param::Slice { mutable: true, .. });
    if params.iter().filter(|param| is_mutable(param)).count() < 2 {
        return Vec::new();
    }
    let declared: Vec<&Param> = Param::of_each_value(params).collect();
    let roots = Roots::new(function);
    let slice = |value| match *roots.of(Value(value)) {
        [Root::Param(at)] if declared.get(at).is_some_and(|param| is_mutable(param)) => Some(at as u32),
        _ => None,
    };
    (0..function.values.len() as u32).map(slice).collect()
}

impl Writer<'_> {
    /// What follows an access through `pointer`.
    pub(super) fn alias_tag(&self, pointer: Value) -> String {
        let Some(&Some(slice)) = self.slices.get(pointer.index()) else { return String::new() };
        let ty = format!(r#"!{{!"slice {slice}", !{{!"slices"}}, i64 0}}"#);
        format!(", !tbaa !{{{ty}, {ty}, i64 0}}")
    }
}
