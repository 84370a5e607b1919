//! A seeded generator of whole crates, for comparing what names mean in a kernel with what they mean to rustc.
//!
//! A *world* is a tree of modules that declare a few names again and again, each with another number: consts,
//! functions, macros, types with fields, traits with one method, and impls wherever Rust allows them. Globs, imports,
//! privacy and a dependency then decide which one a name is. *Probes* are functions that use a name:
//!
//! ```text
//! mod a { pub const N0: u32 = 1; pub trait T0 { fn m(&self) -> u32 { 2 } } impl T0 for u32 {} }
//! mod b { use super::a::*; pub fn probe0() -> u32 { const N0: u32 = 3; N0 } pub fn probe1() -> u32 { 5u32.m() } }
//! ```
//!
//! The generator does not know Rust's rules, which are what is tested. It writes each item on a line of its own, and
//! [`World::drop_line`] removes those that rustc rejects.

use fastrand::Rng;
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MODULES: [&str; 3] = ["a", "b", "math"];
const CONSTS: [&str; 3] = ["N0", "N1", "lower"];
const FUNCTIONS: [&str; 3] = ["f", "drop", "global_idx"];
const MACROS: [&str; 3] = ["m", "n", "line"];
const TYPES: [&str; 3] = ["S", "Grid", "Option"];
const TRAITS: [&str; 2] = ["T", "Float"];
const METHODS: [&str; 3] = ["get", "add", "count_ones"];

/// The lines of each file, by its path in the crate's folder.
#[derive(Default)]
pub struct World {
    pub files: BTreeMap<PathBuf, Vec<String>>,
}

struct Generator {
    rng: Rng,
    edition: u32,
    world: World,
    /// Those of the whole crate, from the world's root, and those of its dependency.
    modules: Vec<Vec<&'static str>>,
    foreign: Vec<Vec<&'static str>>,
    /// How the path of a module that a glob reads compares with that of the glob's own.
    globs: Ordering,
    root: String,
    numbers: u32,
}

/// A module that is being written.
#[derive(Clone)]
struct Place {
    path: Vec<&'static str>,
    file: PathBuf,
}

impl World {
    /// The module `w{seed}`, in files of a folder of that name. If it `has_dependency`, it may name the modules of the
    /// world of the same seed in the crate `dependency`, and has a kernel that runs its probes.
    pub fn new(seed: u64, edition: u32, has_dependency: bool) -> World {
        let foreign = if has_dependency { tree(&mut Rng::with_seed(2 * seed)) } else { Vec::new() };
        let mut rng = Rng::with_seed(2 * seed + u64::from(has_dependency));
        let modules = tree(&mut rng);
        let root = format!("w{seed}");
        let place = Place { path: Vec::new(), file: Path::new(&root).join("mod.rs") };
        let globs = if rng.bool() { Ordering::Less } else { Ordering::Greater };
        let mut generator =
            Generator { rng, edition, world: World::default(), modules, foreign, globs, root, numbers: 0 };
        let probes = generator.module(&place);
        if has_dependency {
            generator.kernel(&place, &probes);
        }
        generator.world
    }

    /// Blanks a line, which keeps the numbers of the others. False if it cannot go.
    pub fn drop_line(&mut self, file: &Path, line: usize) -> bool {
        let text = self.files.get_mut(file).and_then(|lines| lines.get_mut(line - 1));
        text.filter(|text| !text.is_empty() && !text.ends_with(STRUCTURE)).map(String::clear).is_some()
    }

    pub fn write(&self, folder: &Path) -> std::io::Result<()> {
        for (file, lines) in &self.files {
            let path = folder.join(file);
            std::fs::create_dir_all(path.parent().expect("it is in the folder"))?;
            std::fs::write(path, lines.join("\n"))?;
        }
        Ok(())
    }
}

/// Ends a line that must stay.
const STRUCTURE: &str = "//";

fn tree(rng: &mut Rng) -> Vec<Vec<&'static str>> {
    let mut modules = vec![Vec::new()];
    for outer in MODULES {
        modules.push(vec![outer]);
        modules.extend(MODULES.into_iter().filter(|_| rng.u8(..3) == 0).map(|inner| vec![outer, inner]));
    }
    modules
}

impl Generator {
    fn pick(&mut self, from: &[&'static str]) -> &'static str {
        from[self.rng.usize(..from.len())]
    }

    fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers + 1000 * u32::from(self.foreign.is_empty()) + 100
    }

    fn line(&mut self, place: &Place, text: String) {
        self.world.files.entry(place.file.clone()).or_default().push(text);
    }

    fn visibility(&mut self) -> &'static str {
        self.pick(&["pub", "pub", "pub", "pub(crate)", "pub(super)", ""])
    }

    /// Writes a module's items, and gives the paths of its probes.
    fn module(&mut self, place: &Place) -> Vec<String> {
        let is_child =
            |path: &&Vec<&str>| path.len() == place.path.len() + 1 && path.starts_with(&place.path);
        let mut children: Vec<&str> =
            self.modules.iter().filter(is_child).map(|path| path[path.len() - 1]).collect();
        let mut probes = Vec::new();
        for _ in 0..2 {
            let glob = format!("{} use {}::*;", self.visibility(), self.glob_path(place));
            self.line(place, glob);
        }
        for index in 0..36 {
            if let Some(child) = children.pop_if(|_| index % 8 == 7) {
                probes.extend(self.child(place, child));
            }
            let text = if self.rng.u8(..3) == 0 && !self.foreign.is_empty() || index > 32 {
                let number = self.number();
                probes.push(
                    place.path.iter().map(|name| format!("{name}::")).collect::<String>()
                        + &format!("probe{number}"),
                );
                format!("pub fn probe{number}() -> u32 {{ {} }}", self.body(place))
            } else {
                self.item(place, 0)
            };
            self.line(place, text);
        }
        probes
    }

    fn child(&mut self, place: &Place, name: &'static str) -> Vec<String> {
        let path = [&place.path[..], &[name]].concat();
        let attribute = self.pick(&["", "", "#[macro_use]"]);
        let folder: PathBuf = [&self.root[..]].iter().chain(&place.path).collect();
        let file = match self.rng.u8(..3) {
            0 => place.file.clone(),
            1 => folder.join(format!("{name}.rs")),
            _ => folder.join(name).join("mod.rs"),
        };
        let is_inline = file == place.file;
        self.line(
            place,
            format!("{attribute} pub mod {name}{} {STRUCTURE}", if is_inline { " {" } else { ";" }),
        );
        let probes = self.module(&Place { path, file });
        if is_inline {
            self.line(place, format!("}} {STRUCTURE}"));
        }
        probes
    }

    /// A path to any module, as an import or an expression at `place` would write it.
    fn module_path(&mut self, place: &Place) -> String {
        match self.rng.u8(..12) {
            0 => self.pick(&["self", "super"]).into(),
            1 if self.edition > 2015 => self.pick(&MODULES).into(),
            _ => self.path_to_one_of(&self.modules.clone(), place),
        }
    }

    /// The globs of a world all point one way, since rustc 1.95 never ends on some cycles of ambiguous globs.
    fn glob_path(&mut self, place: &Place) -> String {
        let mut modules = self.modules.clone();
        modules.retain(|module| module.cmp(&place.path) == self.globs);
        self.path_to_one_of(&modules, place)
    }

    /// A path to one of `modules`, or to a module of another crate.
    fn path_to_one_of(&mut self, modules: &[Vec<&'static str>], place: &Place) -> String {
        let root = &self.root;
        let (start, modules) = match self.rng.u8(..12) {
            0 | 1 if !self.foreign.is_empty() => (format!("::dependency::{root}"), &self.foreign[..]),
            2 if !self.foreign.is_empty() => return "::kernel_runtime::prelude".into(),
            kind if kind == 3 || modules.is_empty() => return "::std::ops".into(),
            4..=7 if self.edition == 2015 => (format!("::{root}"), modules),
            4..=7 => (format!("crate::{root}"), modules),
            _ => (
                ["self"].into_iter().chain(place.path.iter().map(|_| "super")).collect::<Vec<_>>().join("::"),
                modules,
            ),
        };
        let module = &modules[self.rng.usize(..modules.len())];
        [start].into_iter().chain(module.iter().map(|&name| name.to_owned())).collect::<Vec<_>>().join("::")
    }

    /// One of `names`, alone as a rule.
    fn path(&mut self, place: &Place, names: &[&'static str]) -> String {
        let name = self.pick(names);
        if self.rng.u8(..3) > 0 { name.to_owned() } else { format!("{}::{name}", self.module_path(place)) }
    }

    fn item(&mut self, place: &Place, depth: u32) -> String {
        let (visibility, number) = (self.visibility(), self.number());
        let method = self.pick(&METHODS);
        let receiver = self.pick(&["self", "&self", "&mut self"]);
        match self.rng.u8(..if depth < 2 { 20 } else { 16 }) {
            0 | 1 => format!("{visibility} const {}: u32 = {number};", self.pick(&CONSTS)),
            2 => format!("{visibility} fn {}() -> u32 {{ {number} }}", self.pick(&FUNCTIONS)),
            3 => format!(
                "{visibility} fn {}() -> u32 {{ {number} * 10000 + {} }}",
                self.pick(&FUNCTIONS),
                self.path(place, &CONSTS)
            ),
            4 => {
                let name = self.pick(&MACROS);
                let value = if self.rng.bool() { number.to_string() } else { self.path(place, &CONSTS) };
                let export = if self.rng.bool() { format!("pub(crate) use {name};") } else { String::new() };
                format!("macro_rules! {name} {{ () => {{ {value} }} }} {export}")
            }
            5 | 6 => {
                let (name, field) = (self.pick(&TYPES), self.visibility());
                format!(
                    "{visibility} struct {name} {{ {field} start: u32 }} \
                     impl {name} {{ pub fn new() -> Self {{ {name} {{ start: {number} }} }} }} \
                     impl ::std::ops::Deref for {name} {{ type Target = ::std::ops::RangeFrom<u32>; \
                     fn deref(&self) -> &Self::Target {{ const R: &::std::ops::RangeFrom<u32> = &(7..); R }} }}"
                )
            }
            7 | 8 => {
                let name = self.pick(&TRAITS);
                let block = self.pick(&[
                    "impl<X> NAME for X {}",
                    "impl NAME for u32 {}",
                    "impl<'a> NAME for &'a u32 {}",
                    "",
                ]);
                let block = block.replace("NAME", name);
                format!(
                    "{visibility} trait {name}: Sized {{ fn {method}({receiver}) -> u32 {{ {number} }} }} {block}"
                )
            }
            9 => format!("impl {} for {} {{}}", self.path(place, &TRAITS), self.path(place, &TYPES)),
            10 => format!(
                "impl {} {{ {visibility} fn {method}({receiver}) -> u32 {{ {number} }} }}",
                self.path(place, &TYPES)
            ),
            11 => format!("{visibility} type {} = {};", self.pick(&TYPES), self.path(place, &TYPES)),
            12 | 13 => format!("{visibility} use {}::*;", self.glob_path(place)),
            14 | 15 => {
                let names: &[&str] =
                    [&CONSTS[..], &FUNCTIONS, &MACROS, &TYPES, &TRAITS, &TRAITS][self.rng.usize(..6)];
                let alias = if self.rng.u8(..4) == 0 { "_" } else { self.pick(names) };
                format!("{visibility} use {}::{} as {alias};", self.module_path(place), self.pick(names))
            }
            16 => format!("const _: () = {{ {} }};", self.item(place, depth + 1)),
            17 => format!("fn holder{number}() {{ {} }}", self.item(place, depth + 1)),
            18 => format!(
                "macro_rules! make{number} {{ () => {{ {} }} }} make{number}!();",
                self.item(place, depth + 1)
            ),
            _ => format!(
                "#[cfg({})] {}",
                self.pick(&["unix", "windows", "all()", "any()"]),
                self.item(place, depth + 1)
            ),
        }
    }

    fn body(&mut self, place: &Place) -> String {
        let items: Vec<String> =
            (0..self.rng.u8(..5).saturating_sub(2)).map(|_| self.item(place, 1)).collect();
        let method = self.pick(&METHODS);
        let value = match self.rng.u8(..12) {
            0 | 1 => self.path(place, &CONSTS),
            2 | 3 => format!("{}()", self.path(place, &FUNCTIONS)),
            4 | 5 => format!("{}!()", self.path(place, &MACROS)),
            6 => format!("{}::new().start", self.path(place, &TYPES)),
            7 | 8 => format!("{}::new().{method}()", self.path(place, &TYPES)),
            9 | 10 => format!(
                "{}.{method}()",
                self.pick(&["5u32", "(&5u32)", "[5u32].into_iter().next().unwrap()"])
            ),
            _ => format!("match 5 {{ {} => 1, _ => 2 }}", self.pick(&CONSTS)),
        };
        format!("{} {value}", items.join(" "))
    }

    /// A kernel, and a function that gives the host's values. A probe that rustc rejects takes its calls along.
    fn kernel(&mut self, place: &Place, probes: &[String]) {
        let heads = [
            "#[cfg_attr(device, ::kernel_runtime::kernel)] pub fn probes(out: &mut [u32]) {",
            "pub fn on_host(out: &mut [u32]) {",
        ];
        for head in heads {
            self.line(place, format!("{head} {STRUCTURE}"));
            for (index, probe) in probes.iter().enumerate() {
                self.line(place, format!("out[{index}] = self::{probe}();"));
            }
            self.line(place, format!("}} {STRUCTURE}"));
        }
    }
}
