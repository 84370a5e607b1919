//! Looks up one name: in a scope's own names, then behind its globs, then further out, then in the preludes.

use super::globs::{Binding, Graph, Own, Query, Source};
use super::spread::narrower;
use super::{LIBRARY_ROOT, Res, ScopeRef, missing, primitive};
use crate::crates::Dependency;
use crate::program::{Def, LIBRARY, Program, USERS};
use crate::read::{Form, Keyword, Unexpanded};
use crate::syntax::ast::{DOLLAR_CRATE, ImportId, ItemKind, Name, Namespace, Target, Visibility};
use crate::syntax::expand::STANDARD_MACROS;

/// What a lookup went past on its way.
#[derive(Default)]
pub struct Trail {
    pub name: String,
    /// The macros that could not be expanded, in the scopes that had no such name of their own.
    pub passed: Vec<Unexpanded>,
    /// A glob imports from a module that cannot be listed.
    pub has_blind_glob: bool,
    /// What was found, for a name that stands alone or starts a path.
    pub found: Option<Found>,
    /// The glob that the last lookup went through first.
    pub glob: Option<ImportId>,
}

#[derive(Clone, PartialEq)]
pub struct Found {
    pub res: Res,
    pub namespace: Namespace,
    /// `None` for a prelude.
    pub scope: Option<ScopeRef>,
    pub glob: Option<ImportId>,
}

impl Trail {
    /// Whether a name that was not found could still be there.
    pub fn may_have_missed(&self, program: &Program) -> bool {
        let may_declare =
            |it: &Unexpanded| it.form != Form::Derive || program.seems_to_declare(it, &self.name);
        self.has_blind_glob || self.passed.iter().any(may_declare)
    }

    fn keep(mut self, name: &str, trails: &mut Vec<Trail>) {
        if self.has_blind_glob || !self.passed.is_empty() {
            self.name = name.to_owned();
            trails.push(self);
        }
    }
}

impl Program<'_> {
    /// The scopes that a name is looked up in, the innermost first.
    pub(super) fn chain(&self, at: ScopeRef) -> impl Iterator<Item = ScopeRef> {
        std::iter::successors(Some(at), |&at| {
            let scope = self.unit(at.unit).scopes.get(at.scope);
            Some(ScopeRef { scope: scope.parent.filter(|_| scope.name.is_none())?, ..at })
        })
    }

    pub(super) fn lexical(
        &self,
        at: ScopeRef,
        name: &str,
        ns: Namespace,
        trails: &mut Vec<Trail>,
    ) -> Option<Res> {
        let mut trail = Trail::default();
        // What the inner scopes may have, or may lack.
        let mut uncertain = Vec::new();
        let in_scopes = self.chain(at).find_map(|scope| {
            let Binding { res, is_certain, .. } = self.in_scope(scope, name, ns, &mut trail)?;
            let found = Found { res, namespace: ns, scope: Some(scope), glob: trail.glob };
            uncertain.extend((!is_certain).then(|| found.clone()));
            is_certain.then_some(found)
        });
        let in_preludes =
            || Some(Found { res: self.in_preludes(at, name, ns)?, namespace: ns, scope: None, glob: None });
        trail.found = in_scopes.or_else(in_preludes).or_else(|| uncertain.pop());
        if let Some(found) =
            trail.found.as_mut().filter(|found| uncertain.iter().any(|it| it.res != found.res))
        {
            found.res = Res::Ambiguous;
        }
        let res = trail.found.as_ref().map(|found| found.res.clone());
        trail.keep(name, trails);
        res
    }

    fn in_preludes(&self, at: ScopeRef, name: &str, ns: Namespace) -> Option<Res> {
        let standard =
            || self.in_library(&["core", "prelude", name], ns).or_else(|| missing::in_prelude(name, ns));
        match ns {
            // A crate named like a primitive type would take a look at Cargo's files to rule out.
            Namespace::Type => primitive(name).or_else(standard).or_else(|| self.extern_prelude(at, name)),
            Namespace::Value => standard(),
            Namespace::Macro => {
                let imports = self.reader.krate(at.scope).macro_use.borrow().clone();
                let imports = imports
                    .iter()
                    .rev()
                    .filter(|(_, listed)| listed.is_empty() || listed.contains(&name.into()));
                let (mut procedural, standard) =
                    (None, STANDARD_MACROS.split(' ').any(|known| known == name));
                for (import, _) in imports {
                    let Some(Res::Module(root)) = self.imported(USERS, *import, Namespace::Type) else {
                        continue;
                    };
                    match self.in_module(root, name, ns, &mut Vec::new()) {
                        // Such a crate seems to have every name.
                        unsure @ Some(Res::ProceduralMacro | Res::Flawed(_)) => procedural = unsure,
                        None => {}
                        found => return found,
                    }
                }
                standard.then(|| Res::BuiltInMacro(name.into())).or(procedural)
            }
        }
    }

    pub(super) fn extern_prelude(&self, at: ScopeRef, name: &str) -> Option<Res> {
        if at.unit == LIBRARY {
            return self.in_library(&[if name == "std" { "core" } else { name }], Namespace::Type);
        }
        let renamed =
            self.reader.krate(at.scope).renamed.borrow().iter().find(|it| it.0 == name).map(|it| it.1);
        renamed.and_then(|import| self.imported(USERS, import, Namespace::Type)).or_else(|| {
            match self.crates.dependency(self.reading(), self.reader.homes[at.scope].krate, name)? {
                Dependency::BuiltIn(path) => self.in_library(path, Namespace::Type),
                Dependency::Crate(krate) => Some(self.root(krate)),
            }
        })
    }

    pub(super) fn root(&self, krate: u32) -> Res {
        Res::Module(ScopeRef { unit: USERS, scope: self.reader.crates[krate].root })
    }

    pub(super) fn dollar_crate(&self, name: &str) -> Option<Res> {
        let krate = name.strip_prefix(DOLLAR_CRATE)?.parse().ok()?;
        (krate < self.reader.crates.len()).then(|| self.root(krate))
    }

    /// `module::name`.
    pub(super) fn in_module(
        &self,
        at: ScopeRef,
        name: &str,
        ns: Namespace,
        trails: &mut Vec<Trail>,
    ) -> Option<Res> {
        let mut trail = Trail::default();
        let found = self.in_scope(at, name, ns, &mut trail).map(|binding| binding.res);
        trail.keep(name, trails);
        if at.unit == USERS {
            let home = &self.reader.homes[at.scope];
            let flawed = || home.item.filter(|&item| !self.reader.flaws(item).is_empty()).map(Res::Flawed);
            let procedural = (home.is_procedural && ns == Namespace::Macro).then(|| {
                match (self.crates.name(home.krate), name) {
                    ("paste" | "pastey", "paste" | "item" | "expr") => Res::BuiltInMacro("paste".into()),
                    _ => Res::ProceduralMacro,
                }
            });
            return found.or(procedural).or_else(flawed);
        }
        if found.is_some() || at == LIBRARY_ROOT {
            return found;
        }
        let other = if ns == Namespace::Type { Namespace::Value } else { Namespace::Type };
        if ns != Namespace::Macro && self.in_scope(at, name, other, &mut Trail::default()).is_some() {
            return None;
        }
        match self.library_path(at).as_str() {
            "std::prelude" if name == "v1" || name.starts_with("rust_") => Some(Res::Module(at)),
            "std::prelude" if ns != Namespace::Macro => missing::in_prelude(name, ns),
            path => missing::member(path, name, ns),
        }
    }

    /// What users call a module of the library.
    fn library_path(&self, at: ScopeRef) -> String {
        let unit = self.unit(LIBRARY);
        let mut names: Vec<&str> =
            unit.ancestors(at.scope).filter_map(|it| unit.scopes.get(it).name.as_deref()).collect();
        names.pop();
        if let Some(root) = names.last_mut() {
            *root = if *root == "runtime" { "kernel_runtime" } else { "std" };
        }
        names.reverse();
        names.join("::")
    }

    /// A name that a scope declares or imports.
    pub(super) fn in_scope(
        &self,
        at: ScopeRef,
        name: &str,
        ns: Namespace,
        trail: &mut Trail,
    ) -> Option<Binding> {
        trail.glob = None;
        if let Some(own) = self.own_name(Source::Scope(at), name, ns) {
            return Some(Binding { is_certain: true, ..own.binding });
        }
        let own = |source| (source != Source::Scope(at)).then(|| self.own_name(source, name, ns)).flatten();
        let graph = Query { program: self, name, ns, own: &own }.solve(at);
        graph.trace(self, trail);
        graph.binding()
    }

    pub(super) fn graph(&self, at: ScopeRef, name: &str, ns: Namespace) -> Graph {
        Query { program: self, name, ns, own: &|source| self.own_name(source, name, ns) }.solve(at)
    }

    /// A name that `source` declares, or imports by name.
    pub(super) fn own_name(&self, source: Source, name: &str, ns: Namespace) -> Option<Own> {
        let plain =
            |res, visibility| Own { binding: Binding { res, visibility, is_certain: true }, name: None };
        let at = match source {
            Source::Scope(at) => at,
            Source::Enum(_) if ns == Namespace::Macro => return None,
            Source::Enum(def) => return Some(plain(self.variant(def, name)?, self.item(def).visibility)),
        };
        if at.unit == LIBRARY {
            let absent = || {
                if (name, ns) == ("algorithms", Namespace::Type) {
                    return self.algorithms(at);
                }
                missing::may_be_in_glob(name).then(|| missing::in_glob(&self.library_path(at), name, ns))?
            };
            let mut own = self.entered(at, name, ns).or_else(|| Some(plain(absent()?, None)))?;
            // The library has helpers that the real one lacks, but none in a prelude.
            own.binding.is_certain =
                self.unit(LIBRARY).scopes.get(at.scope).name.as_deref() == Some("prelude");
            return Some(own);
        }
        self.reading().load(at.scope);
        self.entered(at, name, ns).or_else(|| {
            // `#[macro_export]` puts a macro at the root, from anywhere in its crate.
            (ns == Namespace::Macro && self.reader.krate(at.scope).root == at.scope).then_some(())?;
            self.reading().load_crate(self.reader.homes[at.scope].krate);
            self.entered(at, name, ns)
        })
    }

    /// The one module of `kernel-runtime` that is not in the library, if `at` has it.
    fn algorithms(&self, at: ScopeRef) -> Option<Res> {
        matches!(self.library_path(at).as_str(), "kernel_runtime" | "kernel_runtime::prelude")
            .then_some(())?;
        let root = self.reader.crates[self.crates.algorithms(self.reading())?].root;
        let own = self.own_name(
            Source::Scope(ScopeRef { unit: USERS, scope: root }),
            "algorithms",
            Namespace::Type,
        );
        own.map(|own| own.binding.res)
    }

    /// Of an import that leads to what we cannot see, the namespace is not known. So any other goes first.
    fn entered(&self, at: ScopeRef, name: &str, ns: Namespace) -> Option<Own> {
        let names = self.unit(at.unit).scopes.get(at.scope).names.borrow().get(name)?.clone();
        let mut unseen = None;
        for name in names {
            let Some(binding) = self.bound(at.unit, name, ns) else { continue };
            let own = Own { binding, name: (at.unit == USERS).then_some(name) };
            if !own.binding.res.is_unseen() {
                return Some(own);
            }
            unseen = Some(own);
        }
        unseen
    }

    pub(super) fn bound(&self, unit: u32, name: Name, ns: Namespace) -> Option<Binding> {
        let (res, limit) = match name.target {
            Target::Item(Namespace::Value, item) if ns == Namespace::Value => {
                (Res::Item(Def { unit, item }), self.constructor_visibility(Def { unit, item }))
            }
            Target::Item(namespace, item) if namespace == ns => (Res::Item(Def { unit, item }), None),
            Target::Module(scope) if ns == Namespace::Type => (Res::Module(ScopeRef { unit, scope }), None),
            Target::Macro(item) if ns == Namespace::Macro => (Res::Macro(item), None),
            Target::Import(import) => self.import(unit, import, ns).map(|it| (it.res, it.visibility))?,
            _ => return None,
        };
        Some(Binding { res, visibility: narrower(name.visibility, limit), is_certain: true })
    }

    /// A tuple struct's function is no more visible than its fields.
    fn constructor_visibility(&self, def: Def) -> Visibility {
        matches!(self.keyword(def)?, Keyword::Struct { .. }).then_some(())?;
        let ItemKind::Adt(adt) = &self.item(def).kind else { return None };
        adt.variants[0].visibilities.iter().copied().fold(None, narrower)
    }
}
