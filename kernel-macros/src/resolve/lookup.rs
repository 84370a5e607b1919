//! Looks up one name: in a scope's own names, then behind its globs, then further out, then in the preludes.

use super::{LIBRARY_ROOT, Res, ScopeRef, missing, primitive};
use crate::crates::Dependency;
use crate::program::{Def, LIBRARY, Program, USERS};
use crate::read::{Form, Unexpanded};
use crate::syntax::ast::{DOLLAR_CRATE, ImportId, Name, Namespace, Root, Target};
use crate::syntax::expand::STANDARD_MACROS;

/// What a lookup went past on its way.
#[derive(Default)]
pub struct Trail {
    pub name: String,
    /// The macros that could not be expanded, in the scopes that had no such name of their own.
    pub passed: Vec<Unexpanded>,
    /// A glob imports from a module that cannot be listed.
    has_blind_glob: bool,
    /// What was found, for a name that stands alone or starts a path.
    pub found: Option<Found>,
    /// The modules that globs have led to, and those that imported on the way to the current one.
    seen: Vec<ScopeRef>,
    importers: Vec<ScopeRef>,
    /// The glob that the last lookup went through first.
    glob: Option<ImportId>,
    /// This lookup only serves [`Program::has_unseen_rival`].
    is_for_rivals: bool,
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
        let in_scopes = self.chain(at).find_map(|scope| {
            let res = self.in_scope(scope, name, ns, &mut trail)?;
            Some(Found { res, namespace: ns, scope: Some(scope), glob: trail.glob })
        });
        let in_preludes =
            || Some(Found { res: self.in_preludes(at, name, ns)?, namespace: ns, scope: None, glob: None });
        trail.found = in_scopes.or_else(in_preludes);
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

    fn root(&self, krate: u32) -> Res {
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
        let found = self.in_scope(at, name, ns, &mut trail);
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
    pub(super) fn in_scope(&self, at: ScopeRef, name: &str, ns: Namespace, trail: &mut Trail) -> Option<Res> {
        trail.seen.clear();
        trail.glob = None;
        self.search(at, name, ns, trail)
    }

    fn search(&self, at: ScopeRef, name: &str, ns: Namespace, trail: &mut Trail) -> Option<Res> {
        let is_seen = |visibility, trail: &Trail| {
            trail.importers.iter().all(|&it| self.can_see(it, at.unit, visibility))
        };
        if at.unit == USERS {
            self.reading().load(at.scope);
        }
        let mut own = self.own_name(at, name, ns);
        if own.is_none() && at.unit == LIBRARY && missing::may_be_in_glob(name) {
            return missing::in_glob(&self.library_path(at), name, ns);
        }
        // `#[macro_export]` puts a macro at the root, from anywhere in its crate.
        if own.is_none()
            && ns == Namespace::Macro
            && at.unit == USERS
            && self.reader.krate(at.scope).root == at.scope
        {
            self.reading().load_crate(self.reader.homes[at.scope].krate);
            own = self.own_name(at, name, ns);
        }
        if let Some((res, binding)) = own {
            return is_seen(binding.visibility, trail).then_some(res);
        }
        if at.unit == USERS {
            trail.passed.extend(self.reader.homes[at.scope].unexpanded.borrow().iter().cloned());
        }
        let globs = self.unit(at.unit).scopes.get(at.scope).globs.borrow().clone();
        let passed = trail.passed.len();
        // The library has helpers that the real one lacks, so a user's item goes first.
        let mut built_in = None;
        for &glob in &globs {
            if !is_seen(self.unit(at.unit).imports.get(glob).visibility, trail) {
                continue;
            }
            let before = trail.passed.len();
            let Some(res) = self.behind_glob(at, glob, name, ns, trail) else { continue };
            if at.unit == USERS && self.has_unseen_rival(at, &globs, name, ns, &res, trail) {
                return Some(Res::Ambiguous);
            }
            // What another glob brings could make the name ambiguous, but not hide it.
            trail.passed.drain(passed..before);
            if res.is_users() || at.unit == LIBRARY {
                trail.glob = Some(glob);
                return Some(res);
            }
            if matches!(built_in, None | Some((Res::Missing(_) | Res::Ambiguous, _))) {
                built_in = Some((res, glob));
            }
        }
        trail.glob = built_in.as_ref().map(|found| found.1);
        built_in.map(|found| found.0)
    }

    /// Whether another glob brings another item of this name, which the importers of `at` cannot see. What they get from
    /// rustc then depends on the order in which it resolves the two.
    ///
    /// ```text
    /// mod m { use a::*; pub use b::*; }   // If both have `N`, `use m::*` brings `b::N` or nothing.
    /// ```
    fn has_unseen_rival(
        &self,
        at: ScopeRef,
        globs: &[ImportId],
        name: &str,
        ns: Namespace,
        res: &Res,
        trail: &Trail,
    ) -> bool {
        let brings = |glob, importers: &[ScopeRef]| {
            let visibility = self.unit(at.unit).imports.get(glob).visibility;
            importers.iter().all(|&it| self.can_see(it, at.unit, visibility)).then_some(())?;
            let importers = importers.to_vec();
            let mut trail = Trail { seen: vec![at], importers, is_for_rivals: true, ..Trail::default() };
            self.behind_glob(at, glob, name, ns, &mut trail)
        };
        let is_rival = |other: Res| other.is_users() && other != *res;
        // A path from outside sees no more than an importer, and nothing says here where it starts.
        let visibility = |glob: ImportId| self.unit(at.unit).imports.get(glob).visibility;
        let is_direct = trail.importers.is_empty();
        let is_unseen_rival = |&glob: &ImportId| {
            brings(glob, &[]).is_some_and(is_rival) && (is_direct || brings(glob, &trail.importers).is_none())
        };
        let may_differ = !is_direct || globs.iter().any(|&glob| visibility(glob) != visibility(globs[0]));
        !trail.is_for_rivals && may_differ && globs.len() > 1 && globs.iter().any(is_unseen_rival)
    }

    fn behind_glob(
        &self,
        at: ScopeRef,
        glob: ImportId,
        name: &str,
        ns: Namespace,
        trail: &mut Trail,
    ) -> Option<Res> {
        match self.imported(at.unit, glob, Namespace::Type)? {
            Res::Module(source) if !trail.seen.contains(&source) => {
                trail.seen.push(source);
                trail.importers.push(at);
                let found = self.search(source, name, ns, trail);
                trail.importers.pop();
                let module = (source.unit == USERS).then(|| self.reader.homes[source.scope].item).flatten();
                trail.has_blind_glob |= module.is_some_and(|item| !self.reader.flaws(item).is_empty());
                found
            }
            Res::Item(def) if ns != Namespace::Macro => self.variant(def, name),
            Res::Missing(_) | Res::Flawed(_) | Res::Ambiguous => {
                trail.has_blind_glob = true;
                None
            }
            _ => None,
        }
    }

    pub(super) fn bindings(&self, at: ScopeRef, name: &str) -> Vec<Name> {
        self.unit(at.unit).scopes.get(at.scope).names.borrow().get(name).cloned().unwrap_or_default()
    }

    /// Of an import that leads to what we cannot see, the namespace is not known. So any other goes first.
    fn own_name(&self, at: ScopeRef, name: &str, ns: Namespace) -> Option<(Res, Name)> {
        let mut unsure = None;
        for binding in self.bindings(at, name) {
            match self.bound(at.unit, binding, ns) {
                Some(res @ (Res::Missing(_) | Res::Flawed(_) | Res::Ambiguous)) => {
                    unsure = Some((res, binding))
                }
                Some(res) => return Some((res, binding)),
                None => {}
            }
        }
        unsure
    }

    pub(super) fn bound(&self, unit: u32, binding: Name, ns: Namespace) -> Option<Res> {
        match binding.target {
            Target::Item(namespace, item) => (namespace == ns).then_some(Res::Item(Def { unit, item })),
            Target::Module(scope) => (ns == Namespace::Type).then_some(Res::Module(ScopeRef { unit, scope })),
            Target::Macro(item) => (ns == Namespace::Macro).then_some(Res::Macro(item)),
            Target::Import(import) => self.imported(unit, import, ns),
        }
    }

    /// What an import brings into a namespace, or a glob imports from.
    pub(super) fn imported(&self, unit: u32, id: ImportId, ns: Namespace) -> Option<Res> {
        let key = (unit, id, ns);
        if let Some(known) = self.names.imports.borrow().get(&key) {
            return known.clone();
        }
        if self.names.open.borrow().contains(&key) {
            return None;
        }
        let import = self.unit(unit).imports.get(id);
        let at = ScopeRef { unit, scope: import.scope };
        let names: Vec<&str> = import.path.iter().map(String::as_str).collect();
        self.names.open.borrow_mut().push(key);
        let found = match names[..] {
            _ if unit == USERS && !self.reader.flaws(import.item).is_empty() => {
                Some(Res::Flawed(import.item))
            }
            // `use *;` of edition 2015.
            [] if import.root == Root::Crate => Some(self.root(self.reader.homes[at.scope].krate)),
            _ => self
                .path(at, import.root, &names, ns, &mut Vec::new())
                .filter(|it| it.rest == 0)
                .map(|it| it.res),
        };
        self.names.open.borrow_mut().pop();
        // What is not found now may be later, if it is behind an import or a macro that is still at work.
        if found.is_some() || !self.reader.is_loading() && self.names.open.borrow().is_empty() {
            self.names.imports.borrow_mut().insert(key, found.clone());
        }
        found
    }
}
