//! Paths that leave their unit: they lead to another device item, to a built-in name, or to the host.

use super::{Outside, Res, Resolved, ScopeRef};
use crate::program::{Def, Program};
use crate::syntax::ast::{ItemKind, Namespace};
use kernel_ir::invalid::{RuntimeCall, RuntimeKind};

/// How a path left its unit.
#[derive(Clone, Debug, PartialEq)]
pub struct Exit {
    pub outside: Outside,
    /// The item that the path's first segments are linked to, and how many those are.
    pub link: Option<(Def, usize)>,
    pub guess: Option<Guess>,
}

/// A macro cannot see the imports around it, so it takes some names on trust, and has rustc check them.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    /// How many of the path's segments were guessed at.
    pub len: usize,
    /// What they are taken for. It starts with `core`, `runtime`, or `self` for the unit's own module.
    pub meaning: Vec<String>,
}

const FUNCTIONS: [(&str, &[&str]); 5] = [
    ("core::cmp", &["min", "max", "min_by", "max_by", "min_by_key", "max_by_key"]),
    ("core::mem", &["swap", "replace", "take", "transmute"]),
    ("core::iter", &["zip", "once", "repeat", "repeat_n", "repeat_with", "successors"]),
    ("core::hint", &["black_box", "spin_loop", "unreachable_unchecked"]),
    ("runtime::warp", &["shuffle", "shuffle_xor", "shuffle_up", "shuffle_down", "ballot"]),
];

const TYPE_MODULES: [&str; 6] =
    ["core::cmp", "core::ops", "core::num", "core::marker", "core::mem", "core::fmt"];

impl Program<'_> {
    pub(super) fn leave(&self, unit: u32, outside: Outside, ns: Namespace) -> Resolved {
        let names: Vec<&str> = outside.path.iter().map(String::as_str).collect();
        let (mut link, mut guess) = (None, None);
        let start = if let Some((def, len)) = self.linked(unit, &outside) {
            link = Some((def, len));
            Some((self.item_res(def), len))
        } else if let Some((res, taken)) = self.guess(unit, &names, ns) {
            Some((res, guess.insert(taken).len))
        } else {
            self.imported_variant(&names).map(|variant| (variant, 1))
        };
        let (res, rest) = match start {
            Some((res, len)) => self.walk(res, &names[len..], ns),
            None => (Res::Outside(outside.clone()), 0),
        };
        // A device module may pass on a name that it imported.
        let (res, rest) = match (res, link) {
            (Res::Outside(further), Some((def, _))) => {
                let again = self.nested(self.site(def), || Ok(self.leave(def.unit, further.clone(), ns)));
                again.map_or((Res::Outside(further), 0), |resolved| (resolved.res, resolved.rest))
            }
            found => (found.0, rest),
        };
        Resolved { res, rest, exit: Some(Exit { outside, link, guess }) }
    }

    fn linked(&self, unit: u32, outside: &Outside) -> Option<(Def, usize)> {
        let links = &self.unit(unit).links;
        (1..=if links.is_empty() { 0 } else { outside.path.len() }).rev().find_map(|len| {
            let key = outside.key(len);
            let link = links.iter().find(|link| link.path == key)?;
            let unit = self.user_units().find(|&unit| self.unit(unit).id == link.unit)?;
            let def = Def { unit, item: link.item };
            let is_value = matches!(self.item(def).kind, ItemKind::Fn(_) | ItemKind::Const { .. });
            (!is_value || len == outside.path.len()).then_some((def, len))
        })
    }

    fn guess(&self, unit: u32, names: &[&str], ns: Namespace) -> Option<(Res, Guess)> {
        let (&first, rest) = names.split_first()?;
        // A device module's `use super::Wide`, where its parent imports that.
        if let ("super", [name, rest @ ..]) = (first, rest)
            && let Some((res, guess)) =
                self.hinted(unit, name, if rest.is_empty() { ns } else { Namespace::Type }, true)
        {
            return Some((res, Guess { len: 2, ..guess }));
        }
        let first_ns = if rest.is_empty() { ns } else { Namespace::Type };
        let float = if self.unit(unit).doubles { "core::f64" } else { "core::f32" };
        let in_module = |module: &str| {
            let meaning: Vec<String> = module.split("::").chain([first]).map(str::to_owned).collect();
            let res = self.in_library(meaning.iter().map(String::as_str), first_ns)?;
            Some((res, Guess { len: 1, meaning }))
        };
        // A user's own `array` or `iter` module is told from `core`'s by what it holds.
        let holds_rest =
            |(res, _): &(Res, Guess)| !matches!(self.walk(res.clone(), rest, ns).0, Res::Outside(_));
        let capital = first.starts_with(char::is_uppercase);
        let found = in_module("runtime::prelude").or_else(|| in_module("core::prelude"));
        let found = self.hinted(unit, first, first_ns, true).filter(holds_rest).or(found);
        let found = found.or_else(|| self.hinted(unit, first, first_ns, false).filter(holds_rest));
        let found = found.or_else(|| match (first_ns, capital) {
            (Namespace::Type, false) if first == "consts" => in_module(float),
            (Namespace::Type, false) if first == "half" => in_module("runtime"),
            (Namespace::Type, false) if first.starts_with("c_") => in_module("core::ffi"),
            (Namespace::Type, false) => in_module("core"),
            (Namespace::Value, false) => {
                FUNCTIONS.iter().find(|f| f.1.contains(&first)).and_then(|f| in_module(f.0))
            }
            _ if first == "Hash" => in_module("core::hash"),
            _ if matches!(first, "Sum" | "Product") => in_module("core::iter"),
            _ if matches!(first, "Less" | "Equal" | "Greater") => in_module("core::cmp::Ordering"),
            _ => TYPE_MODULES
                .into_iter()
                .find_map(in_module)
                .or_else(|| in_module(&format!("{float}::consts"))),
        });
        found.filter(holds_rest).or_else(|| self.own_module(unit, names, ns))
    }

    /// What the file's imports `by_name`, or else its globs, make of `name`, if they agree.
    fn hinted(&self, unit: u32, name: &str, ns: Namespace, by_name: bool) -> Option<(Res, Guess)> {
        let hints =
            self.unit(unit).hints.iter().filter(|hint| hint.name.as_deref() == by_name.then_some(name));
        let mut meanings = hints.filter_map(|hint| {
            let meaning: Vec<String> =
                hint.path.iter().cloned().chain((!by_name).then(|| name.into())).collect();
            Some((self.in_library(meaning.iter().map(String::as_str), ns)?, Guess { len: 1, meaning }))
        });
        meanings.next().filter(|first| meanings.all(|other| other.0 == first.0))
    }

    /// `crate::shapes::Disc` inside `mod shapes`, whose carriers cannot wait for themselves.
    fn own_module(&self, unit: u32, names: &[&str], ns: Namespace) -> Option<(Res, Guess)> {
        let root = self.scope(ScopeRef { unit, scope: 0 }).names.first()?;
        let module @ Res::Module(_) = self.item_res(Def { unit, item: root.item }) else { return None };
        let len = names.iter().position(|&name| name == root.name)? + 1;
        let inside = !matches!(self.walk(module.clone(), &names[len..], ns).0, Res::Outside(_));
        (inside && matches!(names[0], "crate" | "super" | "$crate"))
            .then(|| (module, Guess { len, meaning: vec!["self".into()] }))
    }

    /// A variant that the host's scope imported, if only one gathered enum has the name.
    fn imported_variant(&self, names: &[&str]) -> Option<Res> {
        let [name] = names else { return None };
        let defs = self
            .user_units()
            .filter(|_| name.starts_with(char::is_uppercase))
            .flat_map(|unit| self.items(unit));
        let mut variants = defs.filter_map(|def| self.variant(def, name));
        variants.next().filter(|_| variants.next().is_none())
    }
}

impl Outside {
    /// Names the first `len` segments in a unit's links.
    pub fn key(&self, len: usize) -> String {
        let globs = self.globs.iter().map(|glob| glob.join("::") + "::* ");
        globs.chain([self.path[..len].join("::")]).collect()
    }
}

/// What kind of host code an unknown path names. `None` for a part of `core` that the library lacks.
pub fn classify(path: &[String], ns: Namespace) -> Option<RuntimeCall> {
    let in_std = path.first().is_some_and(|first| first == "std");
    // A user's own `io` module or `time` function is not the standard one, but the standard types are known by name.
    let mut telling = path
        .iter()
        .enumerate()
        .filter(|(index, _)| in_std || *index == 0)
        .map(|(_, name)| name)
        .filter(|name| path.len() > 1 || name.starts_with(char::is_uppercase));
    let kind = telling.find_map(|name| match name.as_str() {
        "Box" | "Vec" | "String" | "Rc" | "Arc" | "HashMap" | "HashSet" | "BTreeMap" | "BTreeSet"
        | "VecDeque" | "BinaryHeap" | "ToString" | "boxed" | "vec" | "string" | "rc" | "collections" => {
            Some(RuntimeKind::Heap)
        }
        "File" | "Instant" | "SystemTime" | "fs" | "io" | "net" | "env" | "process" | "time" => {
            Some(RuntimeKind::Io)
        }
        "Mutex" | "RwLock" | "thread" | "sync" => Some(RuntimeKind::Thread),
        _ => None,
    });
    let is_function = ns == Namespace::Value && path.iter().all(|name| !name.starts_with(char::is_uppercase));
    let other = if is_function { RuntimeKind::HostFunction } else { RuntimeKind::HostItem };
    let kind = kind.or((!in_std).then_some(other))?;
    let type_end = path.iter().position(|name| name.starts_with(char::is_uppercase));
    let len = type_end.filter(|_| kind == RuntimeKind::HostItem).map_or(path.len(), |at| at + 1);
    Some(RuntimeCall { kind, name: path[..len].join("::") })
}
