//! Applies `cfg` and `cfg_attr` to an item's attributes, and tells what the others mean to us.

use super::code::{self, Atom, Code, split_at_commas, text};
use super::{Reading, Reason};

/// What rustc handles by itself, and the tools that it leaves attributes to.
const INERT: &str = "inline must_use doc allow derive repr expect warn deny forbid cold track_caller deprecated test \
    ignore should_panic bench non_exhaustive macro_use macro_export path no_mangle export_name link link_name \
    link_section link_ordinal used unsafe target_feature automatically_derived global_allocator panic_handler \
    proc_macro proc_macro_derive proc_macro_attribute no_implicit_prelude no_link collapse_debuginfo coverage \
    instruction_set debugger_visualizer naked optimize thread_local rustfmt clippy diagnostic miri rust_analyzer";

pub struct Attribute {
    /// The last name in its path, or a tool's name.
    pub name: String,
    pub code: Code,
}

#[derive(Default)]
pub struct Attributes {
    /// All but docs.
    pub list: Vec<Attribute>,
    /// Why it is not known whether the item is there, or which attributes it has.
    pub undecided: Option<Reason>,
}

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&Code> {
        self.list.iter().find(|attribute| attribute.name == name).map(|attribute| &attribute.code)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// The value of `#[name = "value"]`.
    pub fn string(&self, name: &str) -> Option<String> {
        self.get(name)?.flat_atoms().get(2)?.string()
    }

    /// Whether any is a macro, ours and rustc's own included.
    pub fn are_expanded(&self) -> bool {
        let is_macro =
            |name| !is_inert(name) || matches!(name, "derive" | "test" | "bench" | "global_allocator");
        self.list.iter().any(|attribute| is_macro(&attribute.name))
    }

    /// The first that is a procedural macro, other than ours. After a derive, an unknown one may be its helper.
    pub fn procedural(&self) -> Option<&Attribute> {
        let mut before_derive = self.list.iter().take_while(|attribute| attribute.name != "derive");
        before_derive.find(|it| !is_inert(&it.name) && it.name != "device" && it.name != "kernel")
    }
}

fn is_inert(name: &str) -> bool {
    name == "inline" || INERT.split(' ').any(|known| known == name)
}

impl Reading<'_, '_> {
    /// `None` if the item is configured out.
    pub(super) fn attributes(self, krate: u32, written: &[Code]) -> Option<Attributes> {
        let mut attributes = Attributes::default();
        written
            .iter()
            .all(|code| self.apply(krate, &code.flat_atoms(), &mut attributes))
            .then_some(attributes)
    }

    fn apply(self, krate: u32, atoms: &[Atom], attributes: &mut Attributes) -> bool {
        let (first, "(") = (text(atoms, 0), text(atoms, 1)) else { return keep(atoms, attributes) };
        if first != "cfg" && first != "cfg_attr" {
            return keep(atoms, attributes);
        }
        let inside = code::flatten(atoms[1].inside());
        let mut parts = split_at_commas(&inside);
        let Some(predicate) = parts.next() else { return true };
        match self.holds(krate, predicate) {
            Ok(true) => parts.all(|attribute| self.apply(krate, attribute, attributes)),
            Ok(false) => first == "cfg_attr",
            Err(reason) => {
                let is_harmless =
                    |it: &[Atom]| matches!(text(it, 0), "doc" | "inline" | "allow" | "must_use" | "cold");
                if first == "cfg" || !parts.all(is_harmless) {
                    attributes.undecided = Some(Reason::Unreadable(reason));
                }
                true
            }
        }
    }

    pub fn cfg_holds(self, krate: u32, predicate: &str) -> Result<bool, String> {
        self.holds(krate, &Code::Tokens(predicate.parse().unwrap_or_default()).flat_atoms())
    }

    /// The value of a predicate, or why it has none.
    pub(super) fn holds(self, krate: u32, predicate: &[Atom]) -> Result<bool, String> {
        match (text(predicate, 0), text(predicate, 1)) {
            (operator @ ("all" | "any" | "not"), "(") => {
                let inside = code::flatten(predicate[1].inside());
                let decisive = operator != "all";
                let mut value = Ok(!decisive);
                for part in split_at_commas(&inside) {
                    match self.holds(krate, part) {
                        Ok(found) if found != decisive => {}
                        Ok(found) => {
                            value = Ok(found);
                            break;
                        }
                        undecided => value = undecided,
                    }
                }
                value.map(|value| value != (operator == "not"))
            }
            (literal @ ("true" | "false"), _) => Ok(literal == "true"),
            (name, _) => self.world.cfg(krate, name, predicate.get(2).and_then(Atom::string).as_deref()),
        }
    }
}

fn keep(atoms: &[Atom], attributes: &mut Attributes) -> bool {
    let mut path = code::path(atoms).0;
    let is_tool = path.len() > 1 && is_inert(&path[0]);
    path.truncate(if is_tool { 1 } else { path.len() });
    if let Some(mut name) = path.pop().filter(|name| name != "doc") {
        // `tokio::test` is not rustc's.
        if let Some(owner) = path.pop().filter(|_| is_inert(&name) && !path.contains(&"prelude".into())) {
            name = format!("{owner}::{name}");
        }
        attributes.list.push(Attribute { name, code: Code::of(atoms) });
    }
    true
}
