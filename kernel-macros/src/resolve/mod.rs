//! Finds what a path names, through scopes, imports and the links between units.

mod outside;

pub use outside::{Exit, classify};

use crate::failure::{Kind, Result, Site};
use crate::program::{Def, LIBRARY, Memo, OWN, Program};
use crate::syntax::ast::{Import, ItemKind, Namespace, Path, Scalar, Scope, ScopeId, Start, Visibility};
use std::cell::RefCell;

#[derive(Default)]
pub struct Memory {
    library: Memo<&'static str, Def>,
    /// The imports being resolved, none of which may resolve through itself.
    open: RefCell<Vec<*const Import>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeRef {
    pub unit: u32,
    pub scope: ScopeId,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Res {
    Item(Def),
    Variant(Def, u32),
    Scalar(Scalar),
    Str,
    Module(ScopeRef),
    /// Something beyond the unit, where only rustc can look.
    Outside(Outside),
}

/// A path as it reads in the scope of its unit's probes, with `globs` imported there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outside {
    pub globs: Vec<Vec<String>>,
    pub path: Vec<String>,
}

/// What the first segments of a path name, and how many follow them.
pub struct Resolved {
    pub res: Res,
    pub rest: usize,
    /// Set if the path leaves its unit.
    pub exit: Option<Exit>,
}

/// Whether a trait's methods can be called in some scope.
#[derive(Clone, Copy, PartialEq)]
pub enum Visible {
    Yes,
    /// It depends on imports that a macro cannot see.
    Maybe,
    No,
}

const LIBRARY_ROOT: ScopeRef = ScopeRef { unit: LIBRARY, scope: 0 };

impl<'a> Program<'a> {
    pub fn scope(&self, at: ScopeRef) -> &'a Scope {
        self.unit(at.unit).scopes.get(at.scope)
    }

    /// An item of the built-in library that the front end relies on.
    pub fn library(&self, path: &'static str) -> Def {
        let find = || match self.in_library(path.split("::"), Namespace::Type) {
            Some(Res::Item(def)) => Ok(def),
            _ => match self.in_library(path.split("::"), Namespace::Value) {
                Some(Res::Item(def)) => Ok(def),
                _ => unreachable!("the library has `{path}`"),
            },
        };
        self.names.library.get(&path, find).expect("found above")
    }

    fn in_library<'s>(&self, path: impl Iterator<Item = &'s str>, ns: Namespace) -> Option<Res> {
        let path: Vec<&str> = path.collect();
        let (res, rest) = self.walk(Res::Module(LIBRARY_ROOT), &path, ns);
        (rest == 0 && !matches!(res, Res::Outside(_))).then_some(res)
    }

    /// Resolves a path that starts in a scope or at a root. What is not a device item stays [`Res::Outside`].
    pub fn try_resolve(&self, unit: u32, path: &Path, ns: Namespace) -> Resolved {
        let (res, rest) = self.within_unit(unit, path, ns);
        match res {
            Res::Outside(outside) if unit != LIBRARY => self.leave(unit, outside, ns),
            res => Resolved { res, rest, exit: None },
        }
    }

    /// What a mention turns out to be. The `N` of `f::<N>()` is written as a type, but may be a const.
    pub fn namespace(&self, path: &Path, written: Namespace) -> Namespace {
        let found = |ns| self.try_resolve(OWN, path, ns).res;
        let is_const = |res: &Res| matches!(*res, Res::Item(def) if def.unit != LIBRARY && matches!(self.item(def).kind, ItemKind::Const { .. }));
        let is_no_type = |res: Res| matches!(res, Res::Outside(_)) || is_const(&res);
        if may_be_const(path, written) && is_no_type(found(written)) && is_const(&found(Namespace::Value)) {
            return Namespace::Value;
        }
        written
    }

    /// As [`Program::try_resolve`], for the paths that were checked when their unit was declared.
    pub fn resolve(&self, unit: u32, path: &Path, ns: Namespace) -> Result<Resolved> {
        let (resolved, site) = (self.try_resolve(unit, path, ns), Site { unit, node: path.node });
        match &resolved.res {
            Res::Outside(outside) if unit == LIBRARY => {
                Err(site.puzzle(format!("no `{}`", outside.path.join("::"))))
            }
            Res::Outside(_) => Err(site.fail(Kind::Echo)),
            _ => Ok(resolved),
        }
    }

    fn within_unit(&self, unit: u32, path: &Path, ns: Namespace) -> (Res, usize) {
        let names: Vec<&str> = path.segments.iter().map(|segment| segment.name.as_str()).collect();
        let Some((&first, rest)) = names.split_first() else { return (Res::Outside(Outside::default()), 0) };
        let (at, first_ns) =
            (ScopeRef { unit, scope: path.scope }, if rest.is_empty() { ns } else { Namespace::Type });
        let start = match (&path.start, first) {
            (Start::Library, _) => return self.walk(Res::Module(LIBRARY_ROOT), &names, ns),
            (Start::Extern, _) => self.crate_root(unit, first).unwrap_or_else(|| outside(&["", first])),
            (_, "self") => self.module_of(at),
            (_, "super") => return self.walk(self.module_of(at), &names, ns),
            (_, "crate") if unit == LIBRARY => Res::Module(LIBRARY_ROOT),
            (_, "crate" | "$crate") => outside(&[first]),
            _ => self.lexical(at, first, first_ns),
        };
        let found = self.walk(start.clone(), rest, ns);
        // `f32::MAX` may mean the type's const or the module's, whichever of the two `f32` names.
        match (Scalar::named(first), &start, rest) {
            (Some(_), Res::Scalar(_), ["consts", ..]) => self.walk(self.core(), &names, ns),
            (Some(scalar), Res::Module(_), _) if ns == Namespace::Type && rest.is_empty() => {
                (Res::Scalar(scalar), 0)
            }
            (Some(scalar), Res::Module(_), _) if matches!(found.0, Res::Outside(_)) => {
                (Res::Scalar(scalar), rest.len())
            }
            // The library has no module `str`, but importing it must not hide the type.
            (None, Res::Outside(module), _)
                if first == "str"
                    && module.path == ["std", "str"]
                    && (rest.is_empty() || ns == Namespace::Value) =>
            {
                (Res::Str, rest.len())
            }
            _ => found,
        }
    }

    fn core(&self) -> Res {
        self.walk(Res::Module(LIBRARY_ROOT), &["core"], Namespace::Type).0
    }

    fn crate_root(&self, unit: u32, name: &str) -> Option<Res> {
        let module = match name {
            "core" | "std" | "alloc" => "core",
            "lang" | "intrinsics" | "runtime" if unit == LIBRARY => name,
            _ if name == self.unit(unit).runtime => "runtime",
            _ => return None,
        };
        self.in_library(std::iter::once(module), Namespace::Type)
    }

    /// What `self` names in a scope.
    fn module_of(&self, mut at: ScopeRef) -> Res {
        while !self.scope(at).is_module {
            if at.scope == 0 {
                return outside(&["self"]);
            }
            at.scope = self.scope(at).parent;
        }
        Res::Module(at)
    }

    /// The scopes that a name is looked up in, the innermost first.
    fn chain(&self, at: ScopeRef) -> impl Iterator<Item = ScopeRef> {
        std::iter::successors(Some(at), |&at| {
            let scope = self.scope(at);
            (!scope.is_module && at.scope != 0).then_some(ScopeRef { unit: at.unit, scope: scope.parent })
        })
    }

    fn lexical(&self, at: ScopeRef, name: &str, ns: Namespace) -> Res {
        let (mut globs, mut sealed) = (Vec::new(), false);
        for scope in self.chain(at) {
            if let Some(res) = self.lookup(scope, name, ns, at, &mut globs) {
                return res;
            }
            sealed = self.scope(scope).is_module;
        }
        if ns == Namespace::Type {
            let primitive = Scalar::named(name).map(Res::Scalar).or((name == "str").then_some(Res::Str));
            if let Some(res) = primitive.or_else(|| self.crate_root(at.unit, name)) {
                return res;
            }
        }
        if sealed
            && globs.is_empty()
            && let Some(res) = self.in_library(["core", "prelude", name].into_iter(), ns)
        {
            return res;
        }
        Res::Outside(Outside { globs, path: vec![name.to_owned()] })
    }

    /// A name of one scope, as `viewer` sees it. The globs that lead out of the unit are added to `globs`.
    fn lookup(
        &self,
        at: ScopeRef,
        name: &str,
        ns: Namespace,
        viewer: ScopeRef,
        globs: &mut Vec<Vec<String>>,
    ) -> Option<Res> {
        let scope = self.scope(at);
        let hidden = |private: bool| private && !self.encloses(at, viewer);
        for entry in &scope.names {
            if entry.name == name && entry.namespace == ns {
                return (!hidden(entry.private))
                    .then(|| self.item_res(Def { unit: at.unit, item: entry.item }));
            }
        }
        for import in &scope.imports {
            if import.name.as_deref() == Some(name)
                && !hidden(import.private)
                && let Some(res) = self.through(import, || self.imported(at.unit, import, ns, viewer.unit))
            {
                return Some(res);
            }
        }
        let open = scope.imports.iter().filter(|import| import.name.is_none() && !hidden(import.private));
        open.into_iter().find_map(|import| {
            self.through(import, || match self.glob_source(at.unit, import) {
                Res::Module(source) => self.lookup(source, name, ns, at, globs),
                Res::Item(def) => self.variant(def, name),
                Res::Outside(source) => {
                    globs.extend((at.unit == viewer.unit).then_some(source.path));
                    None
                }
                _ => None,
            })
        })
    }

    fn through<T>(&self, import: &Import, resolve: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.names.open.borrow().contains(&std::ptr::from_ref(import)) {
            return None;
        }
        self.names.open.borrow_mut().push(import);
        let res = resolve();
        self.names.open.borrow_mut().pop();
        res
    }

    fn imported(&self, unit: u32, import: &Import, ns: Namespace, viewer: u32) -> Option<Res> {
        let attempt = |ns| self.within_unit(unit, &import.path, ns);
        match attempt(ns) {
            (Res::Outside(outside), _) => {
                let other = if ns == Namespace::Type { Namespace::Value } else { Namespace::Type };
                if !matches!(attempt(other).0, Res::Outside(_)) {
                    return None;
                }
                // Its own unit's links are the ones that know the way.
                Some(if unit == viewer { Res::Outside(outside) } else { self.leave(unit, outside, ns).res })
            }
            (res, rest) => (rest == 0).then_some(res),
        }
    }

    /// How an import's own path leaves the unit.
    pub fn import_exit(&self, unit: u32, import: &Import) -> Option<Exit> {
        self.through(import, || {
            let exit = self.try_resolve(unit, &import.path, Namespace::Type).exit?;
            // It may be a const of the unit's own.
            matches!(self.within_unit(unit, &import.path, Namespace::Value).0, Res::Outside(_))
                .then_some(exit)
        })
    }

    /// The module or enum that a glob imports from.
    pub fn glob_source(&self, unit: u32, import: &Import) -> Res {
        match self.within_unit(unit, &import.path, Namespace::Type).0 {
            Res::Outside(outside) => match self.leave(unit, outside.clone(), Namespace::Type) {
                Resolved { res: res @ (Res::Module(_) | Res::Item(_)), rest: 0, .. } => res,
                _ => Res::Outside(outside),
            },
            res => res,
        }
    }

    /// Whether private names of `outer` can be used in `inner`.
    pub fn encloses(&self, outer: ScopeRef, mut inner: ScopeRef) -> bool {
        if outer.unit != inner.unit || outer.unit == LIBRARY {
            return outer.unit == inner.unit;
        }
        while inner != outer && inner.scope != 0 {
            inner.scope = self.scope(inner).parent;
        }
        inner == outer
    }

    /// Whether a field of the struct `def` can be named at `at`.
    pub fn field_visible(&self, def: Def, index: u32, at: ScopeRef) -> Visible {
        let declared = ScopeRef { unit: def.unit, scope: self.item(def).scope };
        let home = self.chain(declared).last().unwrap_or(declared);
        match self.adt(def).variants[0].visibility[index as usize] {
            Visibility::Public => Visible::Yes,
            _ if self.encloses(home, at) => Visible::Yes,
            Visibility::Crate if def.unit == at.unit => Visible::Yes,
            Visibility::Private if def.unit == at.unit => Visible::No,
            _ if def.unit == LIBRARY => Visible::No,
            // Another unit may stand in the same module, or in another crate.
            _ => Visible::Maybe,
        }
    }

    fn item_res(&self, def: Def) -> Res {
        match self.item(def).kind {
            ItemKind::Module(scope) => Res::Module(ScopeRef { unit: def.unit, scope }),
            _ => Res::Item(def),
        }
    }

    pub fn variant(&self, def: Def, name: &str) -> Option<Res> {
        let ItemKind::Adt(adt) = &self.item(def).kind else { return None };
        let index = adt.variants.iter().position(|variant| adt.is_enum && variant.name == name)?;
        Some(Res::Variant(def, index as u32))
    }

    /// Follows `names` from `res` for as long as they name members of modules and enums.
    fn walk(&self, mut res: Res, names: &[&str], ns: Namespace) -> (Res, usize) {
        for (index, &name) in names.iter().enumerate() {
            let (rest, here) = (&names[index..], if index + 1 == names.len() { ns } else { Namespace::Type });
            res = match res {
                Res::Module(at) if name == "super" => {
                    let parent = ScopeRef { unit: at.unit, scope: self.scope(at).parent };
                    // Probes stand inside a device module, so its parent is their `super`.
                    if parent.scope == 0 && at.unit != LIBRARY {
                        outside(&["super"])
                    } else {
                        self.module_of(parent)
                    }
                }
                Res::Module(at) => {
                    let mut globs = Vec::new();
                    match self.lookup(at, name, here, at, &mut globs) {
                        Some(res) => res,
                        None => return (self.beyond(at, globs, rest), 0),
                    }
                }
                Res::Outside(mut outside) => {
                    outside.path.extend(rest.iter().map(|&name| name.to_owned()));
                    return (Res::Outside(outside), 0);
                }
                Res::Item(def) => match self.variant(def, name) {
                    Some(variant) => variant,
                    None => return (res, rest.len()),
                },
                res => return (res, rest.len()),
            };
        }
        (res, 0)
    }

    /// Stands for `names`, which the module `at` does not declare.
    fn beyond(&self, at: ScopeRef, globs: Vec<Vec<String>>, names: &[&str]) -> Res {
        let mut path = Vec::new();
        if at.unit == LIBRARY {
            let mut scope = at;
            while scope.scope != 0 {
                let parent = ScopeRef { unit: LIBRARY, scope: self.scope(scope).parent };
                let is_it = |item| self.item_res(Def { unit: LIBRARY, item }) == Res::Module(scope);
                path.splice(
                    ..0,
                    self.scope(parent).names.iter().find(|n| is_it(n.item)).map(|n| n.name.clone()),
                );
                scope = parent;
            }
            if let Some(root) = path.first_mut() {
                *root = if root == "runtime" { "kernel_runtime" } else { "std" }.to_owned();
            }
        }
        path.extend(names.iter().map(|&name| name.to_owned()));
        Res::Outside(Outside { globs, path })
    }

    /// Whether `of`, a trait, is in scope at `at`.
    pub fn trait_visible(&self, at: ScopeRef, of: Def) -> Visible {
        if at.unit == LIBRARY {
            return if of.unit == LIBRARY { Visible::Yes } else { Visible::No };
        }
        let (name, wanted) = (self.name(of), Some(Res::Item(of)));
        if of.unit == LIBRARY {
            let is_newer =
                self.unit(at.unit).edition < 2021 && matches!(name, "TryFrom" | "TryInto" | "FromIterator");
            if !is_newer && self.in_library(["core", "prelude", name].into_iter(), Namespace::Type) == wanted
            {
                return Visible::Yes;
            }
            if self.in_library(["lang", name].into_iter(), Namespace::Type) == wanted {
                return Visible::No;
            }
        }
        let (mut globs, mut sealed) = (Vec::new(), false);
        for scope in self.chain(at) {
            let mut imports = self.scope(scope).imports.iter().filter(|import| import.name.is_some());
            if self.lookup(scope, name, Namespace::Type, at, &mut globs) == wanted
                || imports.any(|import| {
                    self.try_resolve(at.unit, &import.path, Namespace::Type).res == Res::Item(of)
                })
            {
                return Visible::Yes;
            }
            sealed = self.scope(scope).is_module;
        }
        if sealed && globs.is_empty() { Visible::No } else { Visible::Maybe }
    }
}

/// Whether what is written as a type is one name, in the style of a const's.
pub fn may_be_const(path: &Path, written: Namespace) -> bool {
    written == Namespace::Type
        && matches!(&path.segments[..], [only] if !only.name.bytes().any(|byte| byte.is_ascii_lowercase()))
}

fn outside(path: &[&str]) -> Res {
    Res::Outside(Outside { globs: Vec::new(), path: path.iter().map(|&name| name.to_owned()).collect() })
}
