//! Says when rustc enters a name or starts to follow a glob, which decides between rival globs.
//!
//! rustc enters the items that are written out, tries each import in the order of the text, tries again those that had
//! to wait, and only then expands macros.
//!
//! ```text
//! use b::*;          // at its place: `b` is there from the start
//! use c::*;          // at its place or any time later: it waits for the next line
//! use b::inner as c;
//! mod b { .. }
//! m! { use d::*; }   // some time after all of those that did not wait
//! ```

use super::globs::Source;
use super::{Res, ScopeRef};
use crate::program::{Program, USERS};
use crate::read::{Expansion, Keyword};
use crate::syntax::ast::{ImportId, Name, Namespace, Root, Target};
use std::rc::Rc;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Time {
    Start,
    /// The first attempt at the import with this place in the text.
    Attempt(Rc<[u32]>),
    Expansion,
    End,
}

#[derive(Clone)]
pub struct Interval {
    pub earliest: Time,
    pub latest: Time,
}

impl Interval {
    pub const START: Interval = Interval { earliest: Time::Start, latest: Time::Start };
    const EXPANDED: Interval = Interval { earliest: Time::Expansion, latest: Time::End };
}

impl Program<'_> {
    /// When a user's name is entered in its scope.
    pub(super) fn time_of_name(&self, name: Name, ns: Namespace) -> Interval {
        match (self.reading().expansion(name.item), name.target) {
            (Expansion::InModule | Expansion::WithModule, _) => Interval::EXPANDED,
            (_, Target::Import(import)) if !self.is_extern_crate(name) => self.time_of_import(import, ns),
            // A `use` of a `macro_rules!` waits for the calls between the two.
            (_, Target::Macro(rules)) if rules != name.item => {
                let earliest = self.attempt(name.item, 0);
                let is_prompt = self.reading().has_no_calls_between(rules, name.item);
                Interval { latest: if is_prompt { earliest.clone() } else { Time::End }, earliest }
            }
            _ => Interval::START,
        }
    }

    /// A glob's is that of its path in the type namespace.
    pub(super) fn time_of_import(&self, id: ImportId, ns: Namespace) -> Interval {
        let time = self.names.times.get(&(id, ns), || Ok(self.find_time(id, ns)));
        time.expect("it does not fail")
    }

    /// When an import is found to bring nothing into a namespace. `None` if a macro writes it, and so it comes too late to
    /// hold anything back.
    pub(super) fn time_of_failure(&self, id: ImportId) -> Option<Interval> {
        let item = self.unit(USERS).imports.get(id).item;
        let is_written_out = self.reading().expansion(item) != Expansion::InModule;
        is_written_out.then(|| Interval { earliest: self.attempt(item, id), latest: Time::End })
    }

    fn find_time(&self, id: ImportId, ns: Namespace) -> Interval {
        let import = self.unit(USERS).imports.get(id);
        if self.reading().expansion(import.item) != Expansion::None {
            return Interval::EXPANDED;
        }
        let earliest = self.attempt(import.item, id);
        // A block may be in a macro's call, which is not recorded.
        let is_in_module = self.unit(USERS).scopes[import.scope].name.is_some();
        let is_prompt = is_in_module && (0..import.path.len()).all(|at| self.is_ready(id, at, ns, &earliest));
        Interval { latest: if is_prompt { earliest.clone() } else { Time::End }, earliest }
    }

    fn attempt(&self, item: u32, import: ImportId) -> Time {
        Time::Attempt(self.reading().place_in_text(item).into_iter().chain([import]).collect())
    }

    fn is_extern_crate(&self, name: Name) -> bool {
        self.reader.entry(name.item).is_some_and(|entry| entry.keyword() == Keyword::ExternCrate)
    }

    /// Whether segment `index` of an import's path is sure to be there by `now`.
    fn is_ready(&self, id: ImportId, index: usize, ns: Namespace, now: &Time) -> bool {
        let import = self.unit(USERS).imports.get(id);
        let at = ScopeRef { unit: USERS, scope: import.scope };
        let names: Vec<&str> = import.path.iter().map(String::as_str).collect();
        let (name, ns) = (names[index], if index + 1 == names.len() { ns } else { Namespace::Type });
        let krate = self.reader.homes[at.scope].krate;
        let owner = match (index, import.root) {
            _ if matches!(name, "self" | "super" | "crate") => return true,
            (0, Root::Extern) => return true,
            (0, Root::Scope) => Some(Res::Module(at)),
            (0, Root::Crate) => Some(self.root(krate)),
            _ => {
                self.path(at, import.root, &names[..index], Namespace::Type, &mut Vec::new()).map(|it| it.res)
            }
        };
        let module = match owner {
            Some(Res::Module(it)) if it.unit == USERS && self.reader.homes[it.scope].krate == krate => it,
            other => return other.is_some_and(|res| !res.is_unseen()),
        };
        let Some(own) = self.own_name(Source::Scope(module), name, ns).and_then(|own| own.name) else {
            return index == 0
                && self.imports_of(module, name).is_empty()
                && self.extern_prelude(at, name).is_some();
        };
        let is_above = |import| self.attempt(own.item, import) < *now;
        match own.target {
            Target::Import(import) if !self.is_extern_crate(own) && !is_above(import) => false,
            _ => self.time_of_name(own, ns).latest < *now,
        }
    }
}
