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

use crate::items::Taken;
use crate::world::{Role, World};
use fastrand::Rng;
use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const MODULES: [&str; 3] = ["a", "b", "math"];
/// No world has more probes.
pub const MAX_PROBES: usize = 512;

/// Rust 1.95 and its successors never end on most of our cycles, which have rival globs in them.
static ALLOWS_CYCLES: LazyLock<bool> = LazyLock::new(|| {
    Command::new("rustc").arg("-V").output().is_ok_and(|output| output.stdout.starts_with(b"rustc 1.88."))
});

/// The modules of a world, by their paths from its root.
pub struct Tree {
    pub root: String,
    modules: Vec<Vec<&'static str>>,
}

pub struct Generator {
    pub rng: Rng,
    pub own: Tree,
    pub dependency: Option<Tree>,
    edition: u32,
    world: World,
    /// How the path of a module that a glob reads compares with that of the glob's own, unless globs may form cycles.
    globs: Option<Ordering>,
    /// The `pub` items so far, each with its module.
    public: Vec<(Vec<&'static str>, String)>,
    numbers: u32,
    probes: usize,
}

/// A module that is being written.
pub struct Place {
    path: Vec<&'static str>,
    file: PathBuf,
}

impl Tree {
    fn new(root: String, rng: &mut Rng) -> Tree {
        let mut modules = vec![Vec::new()];
        for outer in MODULES {
            modules.push(vec![outer]);
            modules.extend(MODULES.into_iter().filter(|_| rng.u8(..3) == 0).map(|inner| vec![outer, inner]));
        }
        Tree { root, modules }
    }
}

/// The module `w{seed}`, in files of a folder of that name. One that has a world of the crate `dependency` to name also
/// has a kernel that runs its probes.
pub fn world(seed: u64, edition: u32, dependency: Option<u64>) -> World {
    let mut rng = Rng::with_seed(2 * seed + u64::from(dependency.is_some()));
    let own = Tree::new(format!("w{seed}"), &mut rng);
    let dependency = dependency.map(|seed| Tree::new(format!("w{seed}"), &mut Rng::with_seed(2 * seed)));
    let place = Place { path: Vec::new(), file: Path::new(&own.root).join("mod.rs") };
    let globs = [Some(Ordering::Less), Some(Ordering::Greater), None]
        [rng.usize(..if *ALLOWS_CYCLES { 3 } else { 2 })];
    let world = World::default();
    let mut generator =
        Generator { rng, own, dependency, edition, world, globs, public: Vec::new(), numbers: 0, probes: 0 };
    generator.module(&place);
    match generator.dependency {
        Some(_) => generator.kernel(&place),
        None => {
            let export = generator.exported(&format!("exported_{}", generator.own.root), &place);
            generator.line(&place, Role::Item, export);
        }
    }
    generator.world
}

impl Generator {
    pub fn pick(&mut self, from: &[&'static str]) -> &'static str {
        from[self.rng.usize(..from.len())]
    }

    /// One that no other item of the world or its dependency has.
    pub fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers + if self.dependency.is_some() { 100 } else { 5000 }
    }

    fn line(&mut self, place: &Place, role: Role, text: String) {
        self.world.push(&place.file, role, text);
    }

    pub fn visibility(&mut self, place: &Place) -> String {
        match self.pick(&["pub", "pub", "pub", "pub", "pub(crate)", "pub(super)", "pub(in", ""]) {
            "pub(in" => {
                let ancestor = &place.path[..self.rng.usize(..=place.path.len())];
                format!("pub(in {})", join(&format!("crate::{}", self.own.root), ancestor))
            }
            plain => plain.into(),
        }
    }

    /// Writes a module's items, and a function `all` that runs its probes and its children's.
    fn module(&mut self, place: &Place) {
        let is_child =
            |path: &&Vec<&str>| path.len() == place.path.len() + 1 && path.starts_with(&place.path);
        let mut children: Vec<&str> =
            self.own.modules.iter().filter(is_child).map(|path| path[path.len() - 1]).collect();
        let mut taken: Taken = children.iter().map(|name| format!("type {name}")).collect();
        let mut calls = Vec::new();
        for _ in 0..2 {
            let glob = format!("{} use {}::*;", self.visibility(place), self.glob_path(place));
            self.line(place, Role::Item, glob);
        }
        for index in 0..22 {
            if let Some(child) = children.pop_if(|_| index % 6 == 5) {
                self.child(place, child);
                calls.push((Role::Structure, format!("self::{child}::all(out);")));
            }
            if self.dependency.is_some() && (self.rng.u8(..3) == 0 || index > 20) {
                let (index, body) = self.probe(place);
                self.line(place, Role::Probe(index), format!("fn probe{index}() -> u32 {{ {body} }}"));
                calls.push((Role::Probe(index), format!("out[{index}] = probe{index}();")));
            } else if let (before, Some(item)) = (taken.len(), self.item(place, 0, &mut taken)) {
                let names = taken[before..].iter().filter_map(|key| key.split(' ').next_back());
                self.public.extend(
                    names.filter(|_| item.starts_with("pub ")).map(|it| (place.path.clone(), it.to_owned())),
                );
                self.place_item(place, item);
            }
        }
        self.function(place, "pub fn all", calls);
    }

    fn probe(&mut self, place: &Place) -> (usize, String) {
        self.probes += 1;
        (self.probes - 1, self.body(place))
    }

    fn place_item(&mut self, place: &Place, item: String) {
        if self.rng.u8(..40) > 0 {
            return self.line(place, Role::Item, item);
        }
        let name = format!("included{}.rs", self.number());
        self.world.push(&place.file.with_file_name(&name), Role::Item, item);
        self.line(place, Role::Item, format!("include!({name:?});"));
    }

    fn function(&mut self, place: &Place, head: &str, lines: Vec<(Role, String)>) {
        self.line(place, Role::Structure, format!("{head}(out: &mut [u32]) {{"));
        lines.into_iter().for_each(|(role, text)| self.line(place, role, text));
        self.line(place, Role::Structure, "}".into());
    }

    fn child(&mut self, place: &Place, name: &'static str) {
        let path = [&place.path[..], &[name]].concat();
        let folder: PathBuf = [&self.own.root[..]].iter().chain(&place.path).collect();
        let mut head = self.pick(&["", "", "#[macro_use]"]).to_owned();
        let file = match self.rng.u8(..7) {
            0 | 1 => place.file.clone(),
            2 | 3 => folder.join(format!("{name}.rs")),
            4 if place.path.is_empty() => {
                head += &format!(" #[path = \"{name}/other.rs\"]");
                folder.join(name).join("other.rs")
            }
            _ => folder.join(name).join("mod.rs"),
        };
        let visibility = if self.rng.u8(..8) == 0 { self.visibility(place) } else { "pub".into() };
        let is_inline = file == place.file;
        let end = if is_inline { " {" } else { ";" };
        self.line(place, Role::Structure, format!("{head} {visibility} mod {name}{end}"));
        self.module(&Place { path, file });
        if is_inline {
            self.line(place, Role::Structure, "}".into());
        }
    }

    /// A kernel with some probes of its own, and a function that gives the host's values.
    fn kernel(&mut self, place: &Place) {
        let mut lines = vec![(Role::Structure, "self::all(out);".to_owned())];
        for _ in 0..4 {
            let (index, body) = self.probe(place);
            lines.push((Role::Probe(index), format!("out[{index}] = {{ {body} }};")));
        }
        self.function(place, "#[cfg_attr(device, ::kernel_runtime::kernel)] pub fn probes", lines.clone());
        self.function(place, "pub fn on_host", lines);
    }

    /// A path to any module, as an import or an expression at `place` would write it.
    pub fn module_path(&mut self, place: &Place) -> String {
        match self.rng.u8(..12) {
            0 if !place.path.is_empty() => self.pick(&["self", "super"]).into(),
            1 if self.edition > 2015 => self.pick(&MODULES).into(),
            _ => self.path_to_one_of(&self.own.modules.clone(), place),
        }
    }

    /// A module that has one of `names` as `pub`, and that name.
    pub fn public_name(&mut self, place: &Place, names: &[&str]) -> Option<[String; 2]> {
        let known: Vec<_> =
            self.public.iter().filter(|(_, name)| names.contains(&name.as_str())).cloned().collect();
        let (module, name) = self.rng.choice(known)?;
        Some([join(&self.own_root(place), &module), name])
    }

    fn own_root(&mut self, place: &Place) -> String {
        match self.rng.bool() {
            true if self.edition == 2015 => format!("::{}", self.own.root),
            true => format!("crate::{}", self.own.root),
            false => join("self", &vec!["super"; place.path.len()]),
        }
    }

    /// A path to any module, from a macro that other crates call.
    pub fn dollar_crate_path(&mut self) -> String {
        join(
            &format!("$crate::{}", self.own.root),
            &self.own.modules[self.rng.usize(..self.own.modules.len())],
        )
    }

    pub fn glob_path(&mut self, place: &Place) -> String {
        let mut modules = self.own.modules.clone();
        modules
            .retain(|module| self.globs.map_or(*module != place.path, |way| module.cmp(&place.path) == way));
        self.path_to_one_of(&modules, place)
    }

    /// A path to one of `modules`, or to a module of another crate.
    fn path_to_one_of(&mut self, modules: &[Vec<&'static str>], place: &Place) -> String {
        let own = self.own_root(place);
        let (start, modules) = match (self.rng.u8(..12), &self.dependency) {
            (0 | 1, Some(tree)) => (format!("::dependency::{}", tree.root), &tree.modules[..]),
            (2, Some(_)) => return "::kernel_runtime::prelude".into(),
            (kind, _) if kind == 3 || modules.is_empty() => return "::std::ops".into(),
            _ => (own, modules),
        };
        join(&start, &modules[self.rng.usize(..modules.len())])
    }
}

fn join(start: &str, names: &[&str]) -> String {
    [&[start], names].concat().join("::")
}
