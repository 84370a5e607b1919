//! Works out which carriers a unit has to ask for.

use crate::program::{OWN, Program};
use crate::resolve::{Exit, Outside, ScopeRef, classify, may_be_const};
use crate::syntax::ast::{Namespace, Node, Path, Start};
use kernel_ir::invalid::RuntimeKind;

/// A path that leaves the unit, as far as an item that may have a carrier.
pub struct Need {
    pub outside: Outside,
    pub node: Node,
    pub role: Role,
    /// What it is taken for if it has no carrier: a built-in name, or a host type such as `Vec`.
    pub otherwise: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is named in this namespace. `None` if it is in both, or may be in either.
    Named(Option<Namespace>),
    /// It is imported, perhaps for a trait's methods.
    Imported,
    /// A glob imports from it, in the unit's outermost module or elsewhere.
    Glob { outermost: bool },
}

impl Need {
    pub fn key(&self) -> String {
        self.outside.key(self.outside.path.len())
    }

    pub fn last(&self) -> &str {
        self.outside.path.last().map_or("", String::as_str)
    }

    /// Whether it is a glob's source that is named as modules are.
    pub fn is_module(&self) -> bool {
        matches!(self.role, Role::Glob { .. }) && !is_capital(self.last())
    }
}

/// The built-in types that are named as modules are.
const SMALL_FLOATS: [&str; 7] = ["tf32", "f16", "bf16", "f16x2", "bf16x2", "f8e4m3", "f8e5m2"];

fn is_capital(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

pub fn needs(program: &Program, mentions: &[(Namespace, Path)]) -> Vec<Need> {
    let exit = |path, ns| program.try_resolve(OWN, path, ns).exit;
    let mut found: Vec<(Exit, Node, Role)> = Vec::new();
    found.extend(mentions.iter().filter_map(|(written, path)| {
        let ns = program.namespace(path, *written);
        Some((exit(path, ns)?, path.node, Role::Named((!may_be_const(path, ns)).then_some(ns))))
    }));
    for scope in 0..program.unit(OWN).scopes.len() {
        let declared = program.scope(ScopeRef { unit: OWN, scope });
        for import in &declared.imports {
            let is_trait = import.path.segments.last().is_some_and(|last| is_capital(&last.name));
            let role = match import.name {
                None => Role::Glob { outermost: declared.is_module && declared.parent == 0 },
                Some(_) if is_trait => Role::Imported,
                Some(_) => continue,
            };
            found.extend(program.import_exit(OWN, import).map(|exit| (exit, import.path.node, role)));
        }
    }

    // Nothing can be imported from a type, so a path is cut at the first. Its name or its uses give it away.
    let types: Vec<Vec<String>> = found
        .iter()
        .filter(|entry| entry.2 == Role::Named(Some(Namespace::Type)))
        .map(|entry| entry.0.outside.path.clone())
        .collect();
    let mut needs: Vec<Need> = Vec::new();
    for (Exit { mut outside, guess, .. }, node, mut role) in found {
        let otherwise = match (&guess, classify(&outside.path, Namespace::Type).map(|call| call.kind)) {
            (Some(guess), _) => Some(guess.meaning.join("::")),
            (_, Some(RuntimeKind::Heap | RuntimeKind::Io | RuntimeKind::Thread)) => Some("std".into()),
            _ => None,
        };
        let is_type = |len: &usize| {
            let name = outside.path[len - 1].as_str();
            is_capital(name)
                || SMALL_FLOATS.contains(&name)
                || types.iter().any(|ty| *ty == outside.path[..*len])
        };
        if let Some(len) = (1..outside.path.len()).find(is_type) {
            outside.path.truncate(len);
            role = if matches!(role, Role::Named(_)) { Role::Named(Some(Namespace::Type)) } else { role };
        }
        let need = Need { outside, node, role, otherwise };
        match needs.iter_mut().find(|known| known.outside == need.outside) {
            Some(known) if matches!(role, Role::Glob { .. }) => known.role = role,
            Some(known) if matches!(role, Role::Named(_)) && known.role != role => {
                known.role = Role::Named(None)
            }
            None if can_have_carrier(&need) => needs.push(need),
            _ => {}
        }
    }
    // A function may share its name with a module that another path starts at.
    let starts = |name: &str| {
        let is_start = |path: &Path| {
            matches!(path.start, Start::Scope) && path.segments.len() > 1 && path.segments[0].name == name
        };
        mentions.iter().any(|mention| is_start(&mention.1))
    };
    for need in needs
        .iter_mut()
        .filter(|need| need.role == Role::Named(Some(Namespace::Value)) && starts(need.last()))
    {
        need.role = Role::Named(None);
    }
    needs
}

fn can_have_carrier(need: &Need) -> bool {
    let is_built_in = |meaning: &str| {
        meaning == "self"
            // rustc has an unstable `f16` of its own, which makes importing ours from a glob ambiguous.
            || (meaning.starts_with("runtime::") && meaning.ends_with("::f16"))
            || meaning.starts_with("core::prelude")
            || meaning.starts_with("core::fmt")
            || meaning.starts_with("core::hash")
    };
    !matches!(need.outside.path.first().map(String::as_str), None | Some("std" | "kernel_runtime" | "Self"))
        && !matches!(need.last(), "self" | "super" | "crate" | "$crate")
        && !need.otherwise.as_deref().is_some_and(is_built_in)
}
