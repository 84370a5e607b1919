//! Finds the traits whose methods can be called in a scope.

use super::lookup::Trail;
use super::{Res, ScopeRef};
use crate::program::{Def, LIBRARY, Program, USERS};
use crate::read::Keyword;
use crate::syntax::ast::Namespace;
use std::rc::Rc;

/// The prelude has these since edition 2021.
const NEWER: [&str; 3] = ["TryFrom", "TryInto", "FromIterator"];

impl Program<'_> {
    /// The library's traits with a member `name` that need no import at `at`. In the library, none does.
    pub fn prelude_traits(&self, at: ScopeRef, name: &str, edition: impl Fn() -> u32) -> Vec<Def> {
        let members = self.built_in_library.trait_members.iter().filter(|member| member.0 == name);
        let is_in_prelude = |&of: &Def| {
            self.in_library(&["core", "prelude", self.name(of)], Namespace::Type) == Some(Res::Item(of))
                && (!NEWER.contains(&self.name(of)) || edition() >= 2021)
        };
        members
            .map(|member| Def { unit: LIBRARY, item: member.1 })
            .filter(|of| at.unit == LIBRARY || is_in_prelude(of))
            .collect()
    }

    /// Those that the scopes around `at` declare or import. This resolves all their imports.
    pub fn imported_traits(&self, at: ScopeRef) -> Vec<Def> {
        let scopes = self.chain(at).filter(|_| at.unit == USERS);
        scopes.flat_map(|scope| self.traits_of(scope).to_vec()).collect()
    }

    fn traits_of(&self, at: ScopeRef) -> Rc<[Def]> {
        let find = || {
            let mut found = Vec::new();
            self.collect_traits(at, &mut Vec::new(), &mut vec![at], &mut found);
            // A trait from a glob is not in scope if its name is hidden.
            let is_named = |name: &str, of| {
                self.in_scope(at, name, Namespace::Type, &mut Trail::default()) == Some(Res::Item(of))
            };
            Ok(found
                .into_iter()
                .filter(|(name, of)| name == "_" || is_named(name, *of))
                .map(|it| it.1)
                .collect())
        };
        self.names.traits.get(&at, find).expect("it does not fail")
    }

    fn collect_traits(
        &self,
        at: ScopeRef,
        importers: &mut Vec<ScopeRef>,
        seen: &mut Vec<ScopeRef>,
        found: &mut Vec<(String, Def)>,
    ) {
        if at.unit == USERS {
            self.reading().load(at.scope);
        }
        let scope = self.unit(at.unit).scopes.get(at.scope);
        let is_seen = |visibility, importers: &[ScopeRef]| {
            importers.iter().all(|&it| self.can_see(it, at.unit, visibility))
        };
        let names = scope.names.borrow().clone();
        for (name, bindings) in names {
            for binding in bindings.into_iter().filter(|binding| is_seen(binding.visibility, importers)) {
                if let Some(Res::Item(def)) = self.bound(at.unit, binding, Namespace::Type)
                    && self
                        .keyword(def)
                        .map_or_else(|| self.is_trait(def), |keyword| keyword == Keyword::Trait)
                {
                    found.push((name.clone(), def));
                }
            }
        }
        let globs = scope.globs.borrow().clone();
        for glob in globs {
            if is_seen(self.unit(at.unit).imports.get(glob).visibility, importers)
                && let Some(Res::Module(source)) = self.imported(at.unit, glob, Namespace::Type)
                && !seen.contains(&source)
            {
                seen.push(source);
                importers.push(at);
                self.collect_traits(source, importers, seen, found);
                importers.pop();
            }
        }
    }
}
