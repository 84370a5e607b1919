//! Says why a method was not found.

use super::Checker;
use crate::failure::{Failure, Kind};
use crate::syntax::ast::{Node, Scalar};
use crate::types::{Head, MAX_TYPE_SIZE, Ty, VarKind, too_large};
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};

/// Lines of `owner name`, with `heap` after one that allocates.
const MISSING: &str = include_str!("../../library/missing.txt");

impl Checker<'_, '_> {
    pub(super) fn no_member(&mut self, types: &[Ty], name: &str, node: Node) -> Failure {
        let site = self.site(node);
        if types.iter().any(|ty| ty.size > MAX_TYPE_SIZE) {
            return too_large(site);
        }
        for line in MISSING.lines() {
            let words: Vec<&str> = line.split(' ').collect();
            if words.get(1) == Some(&name)
                && let Some(ty) = types.iter().find(|ty| self.is_owner(ty, words[0]))
            {
                if words.get(2) == Some(&"heap") {
                    return site
                        .fail(Kind::Runtime(RuntimeCall { kind: RuntimeKind::Heap, name: name.into() }));
                }
                let owner = if words[0] == "Iterator" { "Iterator".into() } else { self.show(ty) };
                let message =
                    format!("`{name}` on `{owner}` is a method of `core` that device code does not have yet");
                return site.refuse(message, "write it as a function of your own, or compute it on the host");
            }
        }
        let ty = types.iter().find(|ty| !matches!(ty.head, Head::Ref(_))).unwrap_or(&types[0]);
        site.unseen(format!("`{name}` for `{}`", self.show(ty)))
    }

    fn is_owner(&mut self, ty: &Ty, owner: &str) -> bool {
        let kind = self.solver.var_kind(ty);
        match (owner, ty.head) {
            ("int", Head::Scalar(scalar)) => VarKind::Int.admits(scalar),
            ("float", Head::Scalar(scalar)) => matches!(scalar, Scalar::F32 | Scalar::F64),
            ("Iterator", _) => {
                self.solver.might(&ty.wrap(Head::Trait(self.program.library("core::iter::Iterator"))))
            }
            ("ToString" | "ToOwned", _) => true,
            (_, Head::Adt(def)) => self.program.built_in(def) == owner,
            _ => kind.is_none() && self.program.head_name(ty) == owner,
        }
    }
}
