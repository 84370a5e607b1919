//! Resolves an import, once for each namespace.

use super::globs::Binding;
use super::lookup::Trail;
use super::{Res, ScopeRef};
use crate::program::{Program, USERS};
use crate::syntax::ast::{Import, ImportId, Name, Namespace, Root, Target};

impl Program<'_> {
    /// What an import brings into a namespace, or a glob imports from.
    pub(super) fn imported(&self, unit: u32, id: ImportId, ns: Namespace) -> Option<Res> {
        self.import(unit, id, ns).map(|binding| binding.res)
    }

    /// As [`Program::imported`], with the visibility that the name has where it comes from.
    pub(super) fn import(&self, unit: u32, id: ImportId, ns: Namespace) -> Option<Binding> {
        let key = (unit, id, ns);
        if let Some(known) = self.names.imports.borrow().get(&key) {
            return known.clone();
        }
        if self.names.open.borrow().contains(&key) {
            return None;
        }
        self.names.open.borrow_mut().push(key);
        let mut found = self.follow(unit, self.unit(unit).imports.get(id), ns);
        // An import brings something, but one namespace is enough.
        let is_needless = || {
            let others =
                [Namespace::Type, Namespace::Value, Namespace::Macro].into_iter().filter(|&it| it != ns);
            others
                .into_iter()
                .any(|other| self.follow(unit, self.unit(unit).imports.get(id), other).is_some())
        };
        if let Some(binding) = found.as_mut().filter(|binding| !binding.is_certain && is_needless()) {
            binding.res = Res::Ambiguous;
        }
        self.names.open.borrow_mut().pop();
        // What is not found now may be later, if it is behind an import or a macro that is still at work.
        if found.is_some() || !self.reader.is_loading() && self.names.open.borrow().is_empty() {
            self.names.imports.borrow_mut().insert(key, found.clone());
        }
        found
    }

    /// Whether an import is being resolved to give a scope this name. Until it is, the scope has nothing by that name,
    /// not even from a glob. One that a macro writes comes too late to hold anything back, and the innermost counts
    /// only with `counts_own`.
    pub(super) fn is_awaited(&self, at: ScopeRef, name: &str, ns: Namespace, counts_own: bool) -> bool {
        let open = self.names.open.borrow().clone();
        let Some((_, others)) = open.split_last().filter(|_| name != "_") else { return false };
        let open = if counts_own { &open[..] } else { others };
        let holds_back = |id| at.unit != USERS || self.time_of_failure(id).is_some();
        self.imports_of(at, name).into_iter().any(|id| open.contains(&(at.unit, id, ns)) && holds_back(id))
    }

    pub(super) fn imports_of(&self, at: ScopeRef, name: &str) -> Vec<ImportId> {
        let names = self.unit(at.unit).scopes.get(at.scope).names.borrow();
        let import = |name: &Name| if let Target::Import(id) = name.target { Some(id) } else { None };
        names.get(name).into_iter().flatten().filter_map(import).collect()
    }

    fn follow(&self, unit: u32, import: &Import, ns: Namespace) -> Option<Binding> {
        let at = ScopeRef { unit, scope: import.scope };
        let public = |res| Binding { res, visibility: None, is_certain: true };
        let path = |names: &[&str], ns| {
            self.path(at, import.root, names, ns, &mut Vec::new()).filter(|it| it.rest == 0).map(|it| it.res)
        };
        let names: Vec<&str> = import.path.iter().map(String::as_str).collect();
        match &names[..] {
            _ if unit != USERS => {}
            _ if !self.reader.flaws(import.item).is_empty() => return Some(public(Res::Flawed(import.item))),
            // `use *;` of edition 2015.
            [] if import.root == Root::Crate => {
                return Some(public(self.root(self.reader.homes[at.scope].krate)));
            }
            [module @ .., name] => {
                // It leaves out the namespaces in which the name is private.
                if let Some(Res::Module(module @ ScopeRef { unit: USERS, .. })) =
                    path(module, Namespace::Type)
                    && let Some(binding) = self.in_scope(module, name, ns, &mut Trail::default())
                {
                    return self.can_see(at, USERS, binding.visibility).then_some(binding);
                }
            }
            [] => {}
        }
        path(&names, ns).map(public)
    }
}
