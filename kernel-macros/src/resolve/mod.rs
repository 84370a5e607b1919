//! Finds what a path names, by Rust's rules for scopes, imports, globs and preludes.
//!
//! rustc resolves all of a crate's imports to a fixed point. Here a name is looked up on demand, and loads only the
//! modules on its way.

mod globs;
mod hiding;
mod impls;
mod imports;
mod lookup;
mod missing;
mod order;
mod spread;
mod traits;

pub use hiding::Guard;

use crate::failure::{Failure, Result, Site};
use crate::program::{Def, LIBRARY, Memo, Program, USERS};
use crate::read::{Keyword, Named, World};
use crate::syntax::ast::{
    ImportId, ItemId, ItemKind, Namespace, Path, Root, Scalar, ScopeId, Start, Visibility,
};
use crate::syntax::expand::Value;
use globs::{Binding, Graph};
use lookup::Trail;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Default)]
pub struct Memory {
    library: Memo<&'static str, Def>,
    imports: RefCell<FxHashMap<(u32, ImportId, Namespace), Option<Binding>>>,
    /// The imports being resolved, none of which may resolve through itself.
    open: RefCell<Vec<(u32, ImportId, Namespace)>>,
    times: Memo<(ImportId, Namespace), order::Interval>,
    traits: Memo<ScopeRef, Rc<traits::Traits>>,
    impls: RefCell<FxHashMap<u32, Rc<impls::Index>>>,
    /// The scope of the kernel being compiled, where rustc can check names for us, and those that it must.
    pub kernel: Cell<Option<ScopeId>>,
    pub guards: RefCell<Vec<Guard>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeRef {
    pub unit: u32,
    pub scope: ScopeId,
}

/// [`Program::resolve`] gives only the first five.
#[derive(Clone, Debug, PartialEq)]
pub enum Res {
    Item(Def),
    Variant(Def, u32),
    Scalar(Scalar),
    Str,
    Module(ScopeRef),
    Macro(ItemId),
    BuiltInMacro(Rc<str>),
    ProceduralMacro,
    /// A path into `std` or `kernel_runtime` that the built-in library lacks.
    Missing(Rc<str>),
    /// What is behind this module or import, which has a flaw.
    Flawed(ItemId),
    /// It depends on the order in which rustc resolves globs.
    Ambiguous,
}

impl Res {
    /// It stands for something that we cannot see, perhaps in another namespace.
    fn is_unseen(&self) -> bool {
        matches!(self, Res::Missing(_) | Res::Flawed(_) | Res::Ambiguous)
    }

    fn is_built_in(&self) -> bool {
        match self {
            Res::Item(def) | Res::Variant(def, _) => def.unit == LIBRARY,
            Res::Module(module) => module.unit == LIBRARY,
            Res::Macro(_) | Res::ProceduralMacro | Res::Flawed(_) | Res::Ambiguous => false,
            Res::Scalar(_) | Res::Str | Res::BuiltInMacro(_) | Res::Missing(_) => true,
        }
    }
}

/// What the first segments of a path name, and how many follow them.
pub struct Resolved {
    pub res: Res,
    pub rest: usize,
}

const LIBRARY_ROOT: ScopeRef = ScopeRef { unit: LIBRARY, scope: 0 };

impl Program<'_> {
    /// An item of the built-in library that the front end relies on.
    pub fn library(&self, path: &'static str) -> Def {
        let names = || path.split("::").collect::<Vec<_>>();
        let in_namespace =
            |ns| if let Res::Item(def) = self.in_library(&names(), ns)? { Some(def) } else { None };
        let find = || in_namespace(Namespace::Type).or_else(|| in_namespace(Namespace::Value));
        let found =
            self.names.library.get(&path, || Ok(find().unwrap_or_else(|| unreachable!("no `{path}`"))));
        found.expect("found above")
    }

    fn in_library(&self, names: &[&str], ns: Namespace) -> Option<Res> {
        let found = self.walk(Res::Module(LIBRARY_ROOT), names, ns, &mut Vec::new())?;
        (found.rest == 0 && !matches!(found.res, Res::Missing(_))).then_some(found.res)
    }

    /// Resolves a path that starts in a scope or at a root.
    pub fn resolve(&self, unit: u32, path: &Path, ns: Namespace) -> Result<Resolved> {
        let site = Site { unit, node: path.node };
        let names: Vec<&str> = path.segments.iter().map(|segment| segment.name.as_str()).collect();
        let at = ScopeRef { unit, scope: path.scope };
        let mut trails = Vec::new();
        let found = match path.start {
            Start::Library => self.walk(Res::Module(LIBRARY_ROOT), &names, ns, &mut trails),
            // The code of a derive is always of the newest edition, and starts at `::core`.
            Start::Extern if names[0] != "core" && self.edition(site) == 2015 => {
                self.path(at, Root::Crate, &names, ns, &mut trails)
            }
            Start::Extern => self.path(at, Root::Extern, &names, ns, &mut trails),
            _ => self.path(at, Root::Scope, &names, ns, &mut trails),
        };
        let Some(found) = found else { return Err(self.not_found(site, &names, &trails)) };
        match &found.res {
            Res::Missing(full) => return Err(missing::failure(site, full, &names.join("::"))),
            Res::Ambiguous => return Err(contested(site, &names.join("::"))),
            &Res::Flawed(item) => self.check(Def { unit: USERS, item }).map_err(|it| it.called_at(site))?,
            &Res::Item(def) | &Res::Variant(def, _) => self.check(def).map_err(|it| it.called_at(site))?,
            _ => {}
        }
        trails.iter().try_for_each(|trail| self.check_not_hidden(site, trail))?;
        Ok(found)
    }

    /// Adds to `trails` each segment's that passed a macro that only rustc can expand.
    fn path(
        &self,
        at: ScopeRef,
        root: Root,
        names: &[&str],
        ns: Namespace,
        trails: &mut Vec<Trail>,
    ) -> Option<Resolved> {
        let (&first, rest) = names.split_first()?;
        let first_ns = if rest.is_empty() { ns } else { Namespace::Type };
        let modules =
            || self.unit(at.unit).modules(at.scope).map(|scope| Res::Module(ScopeRef { scope, ..at }));
        let start = match (first, root) {
            ("self", _) => modules().next(),
            ("super", _) => modules().nth(1),
            ("crate", _) => modules().last(),
            _ if first.starts_with("__") && self.dollar_crate(first).is_some() => self.dollar_crate(first),
            (_, Root::Scope) => self.lexical(at, first, first_ns, trails),
            (_, Root::Extern) => self.extern_prelude(at, first),
            (_, Root::Crate) => {
                let found = self.walk(modules().last()?, &[first], first_ns, trails);
                found.map(|found| found.res).or_else(|| self.extern_prelude(at, first))
            }
        }?;
        if rest.is_empty() && ns != Namespace::Type && matches!(start, Res::Module(_)) {
            return None;
        }
        let found = self.walk(start.clone(), rest, ns, trails);
        // `f32::MAX` may mean the type's const or the module's, whichever of the two `f32` names.
        match (primitive(first), &start) {
            (Some(res), Res::Module(_) | Res::Missing(_))
                if root == Root::Scope
                    && first_ns == Namespace::Type
                    && rest != ["self"]
                    && found
                        .as_ref()
                        .is_none_or(|found| rest.is_empty() || matches!(found.res, Res::Missing(_))) =>
            {
                Some(Resolved { res, rest: rest.len() })
            }
            _ => found,
        }
    }

    /// Follows `names` from `res` for as long as they name members of modules and enums.
    fn walk(&self, mut res: Res, names: &[&str], ns: Namespace, trails: &mut Vec<Trail>) -> Option<Resolved> {
        for (index, &name) in names.iter().enumerate() {
            let here = if index + 1 == names.len() { ns } else { Namespace::Type };
            let stop = |res| Some(Resolved { res, rest: names.len() - index });
            res = match res {
                _ if name == "self" => Some(res).filter(|_| here == Namespace::Type)?,
                Res::Module(at) if name == "super" => {
                    Res::Module(ScopeRef { scope: self.unit(at.unit).modules(at.scope).nth(1)?, ..at })
                }
                Res::Module(at) => self.in_module(at, name, here, trails)?,
                Res::Missing(path) => missing::member(&path, name, here)?,
                Res::Flawed(_) | Res::Ambiguous => res,
                Res::Item(def) => match self.variant(def, name) {
                    Some(variant) => Some(variant).filter(|_| here != Namespace::Macro)?,
                    None => return stop(res),
                },
                _ => return stop(res),
            };
        }
        Some(Resolved { res, rest: 0 })
    }

    /// The keyword of a user's item, which is known before the item is parsed.
    fn keyword(&self, def: Def) -> Option<Keyword> {
        (def.unit == USERS).then(|| Some(self.reader.entry(def.item)?.keyword())).flatten()
    }

    pub fn variant(&self, def: Def, name: &str) -> Option<Res> {
        if self.keyword(def).is_some_and(|keyword| keyword != Keyword::Enum) {
            return None;
        }
        let ItemKind::Adt(adt) = &self.item(def).kind else { return None };
        let index = adt.variants.iter().position(|variant| adt.is_enum && variant.name == name)?;
        Some(Res::Variant(def, index as u32))
    }

    /// Whether what has `visibility` in `unit` can be named at `at`.
    pub fn can_see(&self, at: ScopeRef, unit: u32, visibility: Visibility) -> bool {
        let Some(module) = visibility else { return true };
        at.unit == unit && self.unit(unit).ancestors(at.scope).any(|scope| scope == module)
    }
}

/// For a name or a method whose meaning depends on the order in which rustc resolves globs.
pub fn contested(site: Site, name: &str) -> Failure {
    let message = format!("`{name}` comes through a module whose globs bring two items of one name");
    site.doubt(message, "in that module, import one of the two by its name")
}

fn primitive(name: &str) -> Option<Res> {
    Scalar::named(name).map(Res::Scalar).or((name == "str").then_some(Res::Str))
}

impl World for Program<'_> {
    fn cfg(&self, krate: u32, name: &str, value: Option<&str>) -> std::result::Result<bool, String> {
        self.crates.cfg(krate, name, value)
    }

    fn variable(&self, krate: u32, name: &str) -> Option<String> {
        self.crates.variable(krate, name)
    }

    fn file_name(&self, path: &std::path::Path) -> String {
        self.crates.file_name(path)
    }

    fn find_macro(&self, scope: ScopeId, path: &[String]) -> Option<Named> {
        let (root, names) = self.root_of(scope, path);
        match self.path(ScopeRef { unit: USERS, scope }, root, &names, Namespace::Macro, &mut Vec::new())?.res
        {
            Res::Macro(id) => Some(Named::Rules(id)),
            Res::BuiltInMacro(name) => Some(Named::BuiltIn(name.to_string())),
            Res::ProceduralMacro => Some(Named::Procedural),
            Res::Flawed(id) => Some(Named::Flawed(id)),
            _ => None,
        }
    }

    fn value(&self, scope: ScopeId, name: &str) -> Value {
        let (at, mut trails) = (ScopeRef { unit: USERS, scope }, Vec::new());
        let Some(res) = self.lexical(at, name, Namespace::Value, &mut trails) else {
            let may_have_missed = trails.iter().any(|trail| trail.may_have_missed(self));
            return if may_have_missed { Value::Unknown } else { Value::Absent };
        };
        // A pattern needs no item, so that it compiles does not show that one is there.
        let graphs = || self.chain(at).map(|at| self.graph(at, name, Namespace::Value));
        let has_constant = |graph: Graph| graph.candidates().any(|res| self.in_pattern(res) != Value::Other);
        match self.in_pattern(&res) {
            Value::Constant if res.is_built_in() || graphs().any(|graph| graph.is_certain()) => {
                Value::Constant
            }
            Value::Constant => Value::Contested,
            _ if res == Res::Ambiguous && graphs().any(has_constant) => Value::Contested,
            _ if res == Res::Ambiguous => Value::Other,
            value => value,
        }
    }

    fn block_has_value(&self, block: ScopeId, name: &str) -> bool {
        let at = ScopeRef { unit: USERS, scope: block };
        let found = self.in_scope(at, name, Namespace::Value, &mut Trail::default());
        matches!(found.map(|binding| binding.res), Some(Res::Item(_) | Res::Variant(..) | Res::Ambiguous))
    }
}

impl Program<'_> {
    /// What a pattern makes of a name for `res`.
    fn in_pattern(&self, res: &Res) -> Value {
        match *res {
            Res::Variant(def, index) if self.adt(def).variants[index as usize].is_tuple => Value::Other,
            Res::Variant(..) => Value::Constant,
            Res::Item(def) => match self.keyword(def) {
                Some(Keyword::Const | Keyword::Struct { is_unit: true, .. }) => Value::Constant,
                None if self.function(def).is_none() => Value::Constant,
                _ => Value::Other,
            },
            _ => Value::Unknown,
        }
    }

    /// Takes apart a path whose first name is empty if it starts with `::`.
    fn root_of<'p>(&self, scope: ScopeId, path: &'p [String]) -> (Root, Vec<&'p str>) {
        let root = match path.first().is_some_and(String::is_empty) {
            false => Root::Scope,
            true if self.reader.krate(scope).edition == 2015 => Root::Crate,
            true => Root::Extern,
        };
        (root, path.iter().skip(usize::from(root != Root::Scope)).map(String::as_str).collect())
    }
}
