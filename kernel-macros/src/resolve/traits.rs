//! Finds the traits whose methods can be called in a scope.

use super::globs::{Own, Query, Source};
use super::{Res, ScopeRef};
use crate::program::{Def, LIBRARY, Program, USERS};
use crate::read::Keyword;
use crate::syntax::ast::Namespace;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The prelude has these since edition 2021.
const NEWER: [&str; 3] = ["TryFrom", "TryInto", "FromIterator"];

/// The traits that a scope declares or imports.
#[derive(Default)]
pub struct Traits {
    pub certain: Vec<Def>,
    /// Of rivals that globs bring under one name, only the first to arrive is in scope, and that is no error.
    pub contested: Vec<Def>,
}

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
    pub fn imported_traits(&self, at: ScopeRef) -> Traits {
        let mut all = Traits::default();
        for scope in self.chain(at).filter(|_| at.unit == USERS) {
            let own = self.names.traits.get(&scope, || Ok(Rc::new(self.traits_of(scope))));
            let own = own.expect("it does not fail");
            all.certain.extend(&own.certain);
            for of in &own.contested {
                if !all.contested.contains(of) {
                    all.contested.push(*of);
                }
            }
        }
        all
    }

    fn traits_of(&self, at: ScopeRef) -> Traits {
        let load = |source| {
            if let Source::Scope(ScopeRef { unit: USERS, scope }) = source {
                self.reading().load(scope);
            }
            None
        };
        let (mut traits, mut graphs) = (Traits::default(), FxHashMap::default());
        let unnamed = Query { program: self, name: "_", ns: Namespace::Type, own: &load };
        for home in unnamed.solve(at).scopes() {
            let names = self.unit(home.unit).scopes.get(home.scope).names.borrow().clone();
            let names = names.iter().flat_map(|(text, names)| names.iter().map(move |&name| (text, name)));
            for (text, name) in names.filter(|(_, name)| self.can_see(at, home.unit, name.visibility)) {
                let Some(binding) = self.bound(home.unit, name, Namespace::Type) else { continue };
                let Res::Item(of) = binding.res else { continue };
                if !self.keyword(of).map_or_else(|| self.is_trait(of), |keyword| keyword == Keyword::Trait) {
                    continue;
                }
                // Each `_` is a name of its own.
                let name = (home.unit == USERS).then_some(name);
                let own =
                    |source| (source == Source::Scope(home)).then(|| Own { binding: binding.clone(), name });
                let graph = match text.as_str() {
                    "_" => &Query { own: &own, ..unnamed }.solve(at),
                    _ => graphs.entry(text.clone()).or_insert_with(|| self.graph(at, text, Namespace::Type)),
                };
                if graph.is_certain() && graph.candidates().all(|res| *res == binding.res) {
                    traits.certain.push(of);
                } else if graph.candidates().any(|res| *res == binding.res || *res == Res::Ambiguous) {
                    traits.contested.push(of);
                }
            }
        }
        traits
    }
}
