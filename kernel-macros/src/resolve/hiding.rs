//! Fails closed where a macro that only rustc can expand may hide a name.
//!
//! ```text
//! use defaults::*;        // has a `GAIN`
//! settings! { .. }        // may declare another
//! fn f() -> u32 { GAIN }
//! ```
//!
//! A name that its scope declares or imports by name cannot be hidden there. One from a glob or an outer scope can.
//! In the kernel's own scope, rustc is made to check it. Elsewhere it is refused.
//!
//! That would leave nothing usable beside a derive or under `#[tokio::main]`. So a derive is trusted to add only
//! impls, an attribute not to hide the library's names, and any macro not to hide the language's outside the
//! kernel's scope, unless its input declares that name.

use super::lookup::{Found, Trail};
use super::{Res, ScopeRef};
use crate::failure::{Failure, Kind, Result, Site};
use crate::program::{Def, LIBRARY, Program, USERS};
use crate::read::{Form, Unexpanded};
use crate::syntax::ast::{DOLLAR_CRATE, Root};

/// Beside the kernel, `name` must be what a glob of `module` imports.
#[derive(Clone, PartialEq)]
pub struct Guard {
    /// Its first name is empty if it starts with `::`.
    pub module: Vec<String>,
    pub name: String,
}

impl Program<'_> {
    pub(super) fn seems_to_declare(&self, call: &Unexpanded, name: &str) -> bool {
        self.reader.entry(call.item).is_some_and(|entry| entry.seems_to_declare(name))
    }

    pub(super) fn check_not_hidden(&self, site: Site, trail: &Trail) -> Result<()> {
        let name = &trail.name;
        let is_in_prelude = trail.found.as_ref().is_some_and(|found| found.scope.is_none());
        let is_built_in = trail.found.as_ref().is_some_and(|found| {
            matches!(
                found.res,
                Res::Item(Def { unit: LIBRARY, .. }) | Res::Module(ScopeRef { unit: LIBRARY, .. })
            )
        });
        let suspect = trail.passed.iter().find(|call| match call.form {
            Form::Call => !is_in_prelude || self.seems_to_declare(call, name),
            Form::Attribute => !is_in_prelude && !is_built_in,
            Form::Derive => false,
        });
        let has_passed_a_call = trail.passed.iter().any(|call| call.form == Form::Call);
        if trail.passed.is_empty()
            || !has_passed_a_call && suspect.is_none() && (is_in_prelude || is_built_in)
        {
            return Ok(());
        }
        if let Some(guard) = trail.found.as_ref().and_then(|found| self.guard(trail, found)) {
            let mut guards = self.names.guards.borrow_mut();
            guards.retain(|known| *known != guard);
            guards.push(guard);
            return Ok(());
        }
        let Some(call) = suspect else { return Ok(()) };
        Err(site.fail(Kind::Unreadable {
            message: format!(
                "`{name}` may be hidden by what {} declares, which only rustc can tell",
                self.describe(call)
            ),
            help: format!(
                "import `{name}` by name beside that macro, or move the macro to a module of its own"
            ),
        }))
    }

    fn describe(&self, call: &Unexpanded) -> String {
        let at = self.place(self.site(Def { unit: USERS, item: call.item }));
        format!("{} at {}:{}", call.name, at.file, at.line)
    }

    /// `None` unless the name means the same at the kernel, past the same macros.
    fn guard(&self, trail: &Trail, found: &Found) -> Option<Guard> {
        let kernel = ScopeRef { unit: USERS, scope: self.names.kernel.get()? };
        let mut trails = Vec::new();
        self.lexical(kernel, &trail.name, found.namespace, &mut trails);
        let there = trails.pop()?;
        let is_passed = |call: &Unexpanded| there.passed.iter().any(|other| other.item == call.item);
        // An import of `f16` is ambiguous with rustc's unstable type, and one of edition 2015 starts at the root.
        let can_import = trail.name != "f16" && self.reader.krate(kernel.scope).edition > 2015;
        if there.found.as_ref() != Some(found) || !trail.passed.iter().all(is_passed) || !can_import {
            return None;
        }
        let module = match found.glob.map(|glob| self.unit(USERS).imports.get(glob)) {
            Some(glob) if glob.path.first()?.starts_with(DOLLAR_CRATE) => return None,
            // A macro in the module that it imports from would be on both sides of the check.
            Some(_) if !self.are_all_in_chain(kernel, &trail.passed) => return None,
            Some(glob) => {
                (glob.root == Root::Extern).then(String::new).into_iter().chain(glob.path.clone()).collect()
            }
            None if found.scope.is_none() => {
                self.prelude_of(&trail.name, found)?.split("::").map(String::from).collect()
            }
            None => self.unit(USERS).scopes[found.scope?.scope].name.as_ref().map(|_| vec!["self".into()])?,
        };
        Some(Guard { module, name: trail.name.clone() })
    }

    /// The module that has a name of Rust's preludes. None has those of crates.
    fn prelude_of(&self, name: &str, found: &Found) -> Option<&'static str> {
        match &found.res {
            Res::Scalar(_) | Res::Str => Some("::core::primitive"),
            res => self
                .in_library(&["core", "prelude", name], found.namespace)
                .filter(|it| it == res)
                .map(|_| "::core::prelude::rust_2024"),
        }
    }

    fn are_all_in_chain(&self, at: ScopeRef, calls: &[Unexpanded]) -> bool {
        let scope = |call: &Unexpanded| self.reader.entry(call.item).map(|entry| entry.at.scope);
        calls.iter().all(|call| self.chain(at).any(|outer| Some(outer.scope) == scope(call)))
    }

    pub(super) fn not_found(&self, site: Site, names: &[&str], trails: &[Trail]) -> Failure {
        let path = names.iter().map(|name| if name.starts_with(DOLLAR_CRATE) { "$crate" } else { name });
        let path = path.collect::<Vec<_>>().join("::");
        let calls =
            trails.last().filter(|trail| trail.found.is_none()).map_or(&[][..], |trail| &trail.passed);
        match calls.iter().find(|call| call.form == Form::Call).or(calls.first()) {
            Some(call) => site.doubt(
                format!(
                    "a kernel cannot use `{path}` if {} declares it, which only rustc can expand",
                    self.describe(call)
                ),
                "write the item out, or with a `macro_rules!` macro",
            ),
            None if trails.last().is_some_and(|trail| trail.may_have_missed(self)) => {
                super::missing::absent(site, &path)
            }
            None => site.puzzle(format!("cannot find `{path}`")),
        }
    }
}
