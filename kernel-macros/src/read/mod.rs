//! Reads crates as rustc does, but only as far as it is asked to.
//!
//! Each step is taken once, when something first needs it:
//!
//! | Step | Takes | Gives |
//! | --- | --- | --- |
//! | [`Reading::load`] | a module | an [`Entry`] and a name for each item, its macro calls' too |
//! | [`Reading::item`] | an entry | its header, as an [`Item`](crate::syntax::ast::Item) |
//! | [`Reading::open`] | a body | its macros expanded, and a scope with entries for each block |
//! | [`Reading::body`] | an open body | a [`Body`](crate::syntax::ast::Body) |
//!
//! Nothing here fails. What cannot be read gets a [`Flaw`], which is an error only where a kernel needs it. The build
//! script reads the built-in library in the same way.

mod attributes;
mod code;
mod declare;
mod inside;
mod items;
mod locate;
mod macros;
mod outline;
mod places;
mod sent;
mod skim;

pub use declare::{Expansion, Source};
pub use locate::Location;
pub use outline::{Keyword, SelfType};
pub use sent::Sent;

use crate::syntax::ast::{ImportId, ItemId, Needs, Node, ScopeId, Unit};
use crate::syntax::expand::{At, Value, marks::Marks};
use crate::syntax::table::Table;
use attributes::Attributes;
use code::File;
use outline::Outline;
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

/// What reading needs to know of the build, and of what paths name. The defaults do for the built-in library.
pub trait World {
    /// Whether `name` or `name = "value"` is set for a crate, or why that is not known.
    fn cfg(&self, _krate: u32, _name: &str, _value: Option<&str>) -> Result<bool, String> {
        Ok(false)
    }

    fn variable(&self, _krate: u32, _name: &str) -> Option<String> {
        None
    }

    /// What messages call a file.
    fn file_name(&self, path: &std::path::Path) -> String {
        path.display().to_string()
    }

    /// The macro that a path names, unless it is a `macro_rules!` further up in the text.
    fn find_macro(&self, _scope: ScopeId, path: &[String]) -> Option<Named> {
        path.last().cloned().map(Named::BuiltIn)
    }

    fn value(&self, _scope: ScopeId, _name: &str) -> Value {
        Value::Unknown
    }

    fn block_has_value(&self, _block: ScopeId, _name: &str) -> bool {
        false
    }
}

/// A macro.
pub enum Named {
    Rules(ItemId),
    BuiltIn(String),
    Procedural,
    /// It would be in this module or crate, or come by this import, which has a flaw.
    Flawed(ItemId),
}

/// Why an item or a body cannot be used.
#[derive(Clone)]
pub struct Flaw {
    pub node: Node,
    pub reason: Reason,
}

#[derive(Clone)]
pub enum Reason {
    /// It does not seem to be Rust.
    Malformed(String),
    /// It is Rust that a kernel cannot do. The text has a line of help, as has the next.
    Refused(String),
    /// Only rustc knows what it means.
    Unreadable(String),
    Host(Needs, String),
}

/// What the unit and the reader borrow from.
#[derive(Default)]
pub struct Storage {
    pub unit: Unit,
    /// The syntax that nodes point into.
    trees: Table<syn::Item>,
}

pub struct Reader<'a> {
    pub unit: &'a Unit,
    pub crates: Table<Crate>,
    /// One for each of the unit's scopes.
    pub homes: Table<Home>,
    trees: &'a Table<syn::Item>,
    entries: RefCell<FxHashMap<ItemId, Rc<Entry>>>,
    links: Table<macros::Link>,
    marks: Marks,
    places: places::Places<'a>,
    /// The macro calls that wait for others, in the order of the text.
    stalled: RefCell<Vec<macros::Call>>,
    /// How many modules are being loaded. Until it is 0 again, a name that is not found may still be declared.
    loading: Cell<u32>,
}

/// A reader at work.
#[derive(Clone, Copy)]
pub struct Reading<'r, 'a> {
    pub reader: &'r Reader<'a>,
    pub world: &'r dyn World,
}

pub struct Crate {
    pub root: ScopeId,
    pub edition: u32,
    /// The `extern crate`s at its root, by the names that they give all of its modules.
    pub renamed: RefCell<Vec<(String, ImportId)>>,
    /// Those with `#[macro_use]`, and the macros that it lists, if any.
    pub macro_use: RefCell<Vec<(ImportId, Vec<String>)>>,
    /// The impls that have been found so far.
    pub impls: RefCell<Vec<ItemId>>,
    recursion_limit: Cell<usize>,
    unloaded: RefCell<Vec<ScopeId>>,
    /// The functions, consts, impls and traits, and how many of them have been searched for impls.
    containers: RefCell<Vec<Rc<Entry>>>,
    searched: Cell<usize>,
    /// The functions with an attribute that may be `#[kernel]`.
    kernels: RefCell<Vec<Rc<Entry>>>,
}

/// What the reader knows of a scope.
#[derive(Default)]
pub struct Home {
    pub krate: u32,
    /// A module's own entry.
    pub item: Option<ItemId>,
    /// It is the root of a crate of procedural macros.
    pub is_procedural: bool,
    /// The macro calls, attributes and derives in it that only rustc can expand.
    pub unexpanded: RefCell<Vec<Unexpanded>>,
    pending: RefCell<Option<declare::Source>>,
    shares_macros: Cell<bool>,
    /// The textual scope at its end.
    end: Cell<Option<At>>,
}

#[derive(Clone)]
pub struct Unexpanded {
    pub item: ItemId,
    pub form: Form,
    /// As in "`m!`".
    pub name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Call,
    Attribute,
    Derive,
}

/// An item that has been found.
pub struct Entry {
    pub id: ItemId,
    pub at: At,
    outline: Outline,
    attributes: Attributes,
    setting: Setting,
    flaws: RefCell<Vec<Flaw>>,
    members: RefCell<Option<Vec<(String, ItemId)>>>,
    body: RefCell<items::Stage>,
    rules: OnceCell<syn::Result<Rc<crate::syntax::expand::Rules>>>,
    extent: OnceCell<Option<locate::Extent>>,
    /// It is the source of a kernel that has been compiled.
    is_claimed: Cell<bool>,
}

/// What an item takes from those around it.
#[derive(Clone, Default)]
struct Setting {
    krate: u32,
    folder: Rc<Folder>,
    /// The module, function, impl or macro call that it is directly in.
    within: Option<ItemId>,
    /// The impl or trait that it is a member of.
    owner: Option<ItemId>,
    flaw: Option<Reason>,
    /// It is in a kernel or under `#[device]`.
    is_device: bool,
    is_foreign: bool,
    /// It is among the tokens that rustc gave us.
    is_sent: bool,
    /// How many macro calls it is in, and what is left of the outermost one's fuel.
    recursion: usize,
    fuel: Option<Rc<Cell<usize>>>,
}

/// Where the files of modules are.
#[derive(Default)]
pub struct Folder {
    /// What `#[path]` starts from.
    path: PathBuf,
    /// In `name.rs`, other modules are in a folder of that name.
    below: Option<String>,
}

impl<'a> Reader<'a> {
    pub fn new(storage: &'a Storage) -> Self {
        Reader {
            unit: &storage.unit,
            crates: Table::default(),
            homes: Table::default(),
            trees: &storage.trees,
            entries: RefCell::default(),
            links: Table::default(),
            marks: Marks::default(),
            places: places::Places::default(),
            stalled: RefCell::default(),
            loading: Cell::new(0),
        }
    }

    /// `None` for what is a part of another item, as an array's length is.
    pub fn entry(&self, id: ItemId) -> Option<Rc<Entry>> {
        self.entries.borrow().get(&id).cloned()
    }

    pub fn krate(&self, scope: ScopeId) -> &Crate {
        &self.crates[self.homes[scope].krate]
    }

    pub fn is_loading(&self) -> bool {
        self.loading.get() > 0
    }

    /// What is known so far to be wrong with an item, apart from its body.
    pub fn flaws(&self, id: ItemId) -> Vec<Flaw> {
        self.entry(id).map(|entry| entry.flaws.borrow().clone()).unwrap_or_default()
    }

    fn add_flaw(&self, entry: &Entry, reason: Reason) {
        entry.flaws.borrow_mut().push(Flaw { node: self.places.of_code(&entry.outline.head), reason });
    }
}

impl Entry {
    pub fn keyword(&self) -> Keyword {
        self.outline.keyword
    }

    pub fn derives(&self, name: &str) -> bool {
        let mut derives = self.attributes.list.iter().filter(|attribute| attribute.name == "derive");
        let names_it = |list: &code::Atom| code::flatten(list.inside()).iter().any(|word| word.text == name);
        derives.any(|derive| derive.code.flat_atoms().get(1).is_some_and(names_it))
    }

    pub fn impl_head(&self) -> outline::ImplHead {
        outline::impl_head(&self.outline.head)
    }

    /// Whether its code has a keyword of an item and then `name`, as a macro's input that declares it would.
    pub fn seems_to_declare(&self, name: &str) -> bool {
        fn search(atoms: Vec<code::Atom>, name: &str) -> bool {
            let keywords = ["fn", "const", "static", "struct", "enum", "union", "type", "trait", "mod"];
            atoms.windows(2).any(|pair| pair[1].text == name && keywords.contains(&&*pair[0].text))
                || atoms.iter().any(|atom| search(atom.inside(), name))
        }
        self.keyword() == Keyword::MacroCall
            && self.outline.head.mentions(name)
            && search(self.outline.head.atoms(), name)
    }
}

impl<'a> std::ops::Deref for Reading<'_, 'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Reader<'a> {
        self.reader
    }
}
