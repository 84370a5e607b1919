//! Writes the items of a module or a block, and the probes that use them.

use crate::modules::{Generator, MODULES, Place};

/// Some of each are also the names of what Rust's prelude has, or ours.
const CONSTS: [&str; 3] = ["N0", "N1", "lower"];
const FUNCTIONS: [&str; 3] = ["f", "drop", "global_idx"];
const MACROS: [&str; 3] = ["m", "n", "column"];
const TYPES: [&str; 3] = ["S", "Grid", "Option"];
const TRAITS: [&str; 2] = ["T", "Float"];
const METHODS: [&str; 3] = ["get", "add", "count_ones"];

/// What every struct dereferences to, so that a field or a method which it lacks or hides is no error.
pub const LAST: &str = "pub struct Last { pub start: u32 }
    impl Last { pub fn get(&self) -> u32 { 8 } pub fn add(&self) -> u32 { 9 } pub fn count_ones(&self) -> u32 { 10 } }";

/// The names that a scope has, as in "value f". To declare one twice would only cost rustc an error.
pub type Taken = Vec<String>;

impl Generator {
    /// One of `names`, alone as a rule.
    fn path(&mut self, place: &Place, names: &[&'static str]) -> String {
        if self.rng.u8(..3) > 0 {
            self.pick(names).to_owned()
        } else {
            self.qualified(place, names).join("::")
        }
    }

    /// A module and one of `names`. It is often one that is there, since rustc takes long over each that is not.
    fn qualified(&mut self, place: &Place, names: &[&'static str]) -> [String; 2] {
        let known = self.rng.bool().then(|| self.public_name(place, names)).flatten();
        known.unwrap_or_else(|| [self.module_path(place), self.pick(names).to_owned()])
    }

    fn declare(
        &mut self,
        namespace: &str,
        names: &[&'static str],
        taken: &mut Taken,
    ) -> Option<&'static str> {
        let name = self.pick(names);
        let key = format!("{namespace} {name}");
        (!taken.contains(&key)).then(|| taken.push(key)).map(|()| name)
    }

    /// `None` if its name is taken.
    pub fn item(&mut self, place: &Place, depth: u32, taken: &mut Taken) -> Option<String> {
        let (visibility, number) = (self.visibility(place), self.number());
        let method = format!(
            "fn {}({}) -> u32 {{ {number} }}",
            self.pick(&METHODS),
            self.pick(&["self", "&self", "&mut self"])
        );
        Some(match self.rng.u8(..if depth < 2 { 23 } else { 19 }) {
            0 | 1 => {
                format!("{visibility} const {}: u32 = {number};", self.declare("value", &CONSTS, taken)?)
            }
            2 => format!(
                "{visibility} fn {}() -> u32 {{ {number} }}",
                self.declare("value", &FUNCTIONS, taken)?
            ),
            3 => {
                let name = self.declare("value", &FUNCTIONS, taken)?;
                format!(
                    "{visibility} fn {name}() -> u32 {{ {number} * 10000 + {} }}",
                    self.path(place, &CONSTS)
                )
            }
            4 => {
                let name = self.pick(&MACROS);
                let value = if self.rng.bool() { number.to_string() } else { self.path(place, &CONSTS) };
                let export = self.rng.bool().then(|| self.declare("macro", &[name], taken)).flatten();
                let export = export.map(|name| format!("pub(crate) use {name};")).unwrap_or_default();
                format!("macro_rules! {name} {{ () => {{ {value} }} }} {export}")
            }
            5 | 6 => {
                let (name, field) = (self.declare("type", &TYPES, taken)?, self.visibility(place));
                format!(
                    "{visibility} struct {name} {{ {field} start: u32 }} \
                     impl {name} {{ pub fn new() -> Self {{ {name} {{ start: {number} }} }} }} \
                     impl ::std::ops::Deref for {name} {{ type Target = crate::Last; \
                     fn deref(&self) -> &crate::Last {{ &crate::Last {{ start: 7 }} }} }}"
                )
            }
            7 | 8 => {
                let name = self.declare("type", &TRAITS, taken)?;
                let blocks =
                    ["impl<X> NAME for X {}", "impl NAME for u32 {}", "impl<'a> NAME for &'a u32 {}", ""];
                let block = self.pick(&blocks).replace("NAME", name);
                format!("{visibility} trait {name}: Sized {{ {method} }} {block}")
            }
            9 => format!("impl {} for {} {{}}", self.path(place, &TRAITS), self.path(place, &TYPES)),
            10 => format!("impl {} {{ {visibility} {method} }}", self.path(place, &TYPES)),
            11 => {
                let name = self.declare("type", &TYPES, taken)?;
                format!("{visibility} type {name} = {};", self.qualified(place, &TYPES).join("::"))
            }
            12 | 13 => format!("{visibility} use {}::*;", self.glob_path(place)),
            14..=16 => format!("{visibility} {}", self.import(place, taken)?),
            17 => self.rare_item(place, &visibility, taken)?,
            18 => {
                let (name, alias) =
                    (format!("{}_{number}", self.own.root), self.declare("macro", &MACROS, taken)?);
                format!("{} {visibility} use {name} as {alias};", self.exported(&name, place))
            }
            19 => format!("const _: () = {{ {} }};", self.item(place, depth + 1, &mut Vec::new())?),
            20 => format!("fn holder{number}() {{ {} }}", self.item(place, depth + 1, &mut Vec::new())?),
            21 => {
                let item = self.item(place, depth + 1, taken)?;
                format!("macro_rules! make{number} {{ () => {{ {item} }} }} make{number}!();")
            }
            _ => match self.pick(&["unix", "windows", "all()", "any()"]) {
                absent @ ("windows" | "any()") => {
                    format!("#[cfg({absent})] {}", self.item(place, 2, &mut Vec::new())?)
                }
                present => format!("#[cfg({present})] {}", self.item(place, depth + 1, taken)?),
            },
        })
    }

    fn import(&mut self, place: &Place, taken: &mut Taken) -> Option<String> {
        let kinds: [(&str, &[&str]); 6] = [
            ("value", &CONSTS),
            ("value", &FUNCTIONS),
            ("macro", &MACROS),
            ("type", &TYPES),
            ("type", &TRAITS),
            ("type", &TRAITS),
        ];
        let (namespace, names) = kinds[self.rng.usize(..kinds.len())];
        let alias = if self.rng.u8(..4) == 0 { "_" } else { self.declare(namespace, names, taken)? };
        let [module, name] = self.qualified(place, names);
        Some(match self.rng.u8(..8) {
            0 => format!(
                "use {module}::{{self as {}, {name} as {alias}}};",
                self.declare("type", &MODULES, taken)?
            ),
            1 => format!("use {}::{{{name} as {alias}, *}};", self.glob_path(place)),
            _ => format!("use {module}::{name} as {alias};"),
        })
    }

    /// One that puts a name into another namespace, or into two.
    fn rare_item(&mut self, place: &Place, visibility: &str, taken: &mut Taken) -> Option<String> {
        let number = self.number();
        Some(match self.rng.u8(..3) {
            0 => format!("{visibility} struct {} {{}}", self.declare("type", &FUNCTIONS, taken)?),
            1 => {
                let name = self.declare("type", &FUNCTIONS, taken)?;
                format!(
                    "{visibility} struct {}({} u32);",
                    self.declare("value", &[name], taken)?,
                    self.visibility(place)
                )
            }
            _ => {
                let (variant, glob) = (self.pick(&CONSTS), self.visibility(place));
                format!(
                    "{visibility} enum E{number} {{ {variant} = {number} }} {glob} use self::E{number}::*;"
                )
            }
        })
    }

    pub fn exported(&mut self, name: &str, place: &Place) -> String {
        let value = match self.rng.u8(..3) {
            0 => format!("{}::{}", self.dollar_crate_path(), self.pick(&CONSTS)),
            1 => self.path(place, &CONSTS),
            _ => self.number().to_string(),
        };
        format!("#[macro_export] macro_rules! {name} {{ () => {{ {value} }} }}")
    }

    /// That of a probe.
    pub fn body(&mut self, place: &Place) -> String {
        let mut taken = Vec::new();
        let items: Vec<String> =
            (0..self.rng.u8(..5).saturating_sub(2)).filter_map(|_| self.item(place, 1, &mut taken)).collect();
        let method = self.pick(&METHODS);
        let value = match self.rng.u8(..28) {
            0..=3 => format!("{} as u32", self.path(place, &CONSTS)),
            4..=7 => format!("{}()", self.path(place, &FUNCTIONS)),
            8..=11 => format!("{}!()", self.path(place, &MACROS)),
            12 | 13 => format!("{}::new().start", self.path(place, &TYPES)),
            14..=17 => format!("{}::new().{method}()", self.path(place, &TYPES)),
            18..=21 => {
                let receiver = self.pick(&["5u32", "(&5u32)", "[5u32].into_iter().next().unwrap()"]);
                format!("{receiver}.{method}()")
            }
            22 | 23 => format!("match 5 {{ {} => 1, _ => 2 }}", self.pick(&CONSTS)),
            24 => format!("<u32>::{method}({})", self.pick(&["5", "&5", "&mut 5"])),
            25 => format!("let lower = 3; lower * 100000 + {}!()", self.path(place, &MACROS)),
            26 => format!(
                "let f = || 4; {{ {} f() }}",
                self.item(place, 2, &mut Vec::new()).unwrap_or_default()
            ),
            _ => {
                let root =
                    self.dependency.as_ref().expect("only a world with a dependency has probes").root.clone();
                format!("{}exported_{root}!()", self.pick(&["", "::dependency::"]))
            }
        };
        format!("{} {value}", items.join(" "))
    }
}
