//! The units that one kernel or device item can see, and what has been worked out about them.

use crate::failure::{Result, Site};
use crate::syntax::ast::{self, Item, ItemId, ItemKind, Unit};
use crate::syntax::table::word;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::LazyLock;

pub const LIBRARY: u32 = 0;
/// The unit under the attribute that is being expanded.
pub const OWN: u32 = 1;

/// How deep aliases, consts, layouts and trait bounds may nest.
const MAX_NESTING: u32 = 256;

static BUILT_IN: LazyLock<Unit> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/library.bin"));
    postcard::from_bytes(bytes).expect("the build script encoded the library")
});

/// An item of one of the units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Def {
    pub unit: u32,
    pub item: ItemId,
}

impl Def {
    /// Another item of the same unit.
    pub fn sibling(self, item: ItemId) -> Def {
        Def { unit: self.unit, item }
    }
}

thread_local! {
    static LIBRARY_ALONE: Rc<Program<'static>> = Rc::new(Program::new([]));
}

pub struct Program<'a> {
    pub units: Vec<&'a Unit>,
    pub names: crate::resolve::Memory,
    pub types: crate::types::Memory,
    pub bodies: Memo<Def, Rc<crate::infer::Typed<'a>>>,
    pub lowered: crate::lower::Memory,
    /// The library by itself, which remembers from one kernel to the next.
    library_alone: Option<Rc<Program<'static>>>,
    nesting: Cell<u32>,
}

impl<'a> Program<'a> {
    /// `units` starts with the one that is [`OWN`].
    pub fn new(units: impl IntoIterator<Item = &'a Unit>) -> Self {
        let units: Vec<_> = std::iter::once(&*BUILT_IN).chain(units).collect();
        Program {
            library_alone: (units.len() > 1).then(|| LIBRARY_ALONE.with(Rc::clone)),
            units,
            names: Default::default(),
            types: Default::default(),
            bodies: Memo::default(),
            lowered: Default::default(),
            nesting: Cell::new(0),
        }
    }

    /// Asks the library by itself, if the question names nothing of a user's: the orphan rule then keeps users'
    /// impls out of the answer. A failure is left to the caller, who knows the place to blame.
    pub fn remembered<T>(
        &self,
        is_built_in: bool,
        ask: impl FnOnce(&Program<'static>) -> Result<T>,
    ) -> Option<T> {
        ask(self.library_alone.as_ref().filter(|_| is_built_in)?).ok()
    }

    pub fn unit(&self, unit: u32) -> &'a Unit {
        self.units[unit as usize]
    }

    pub fn item(&self, def: Def) -> &'a Item {
        self.unit(def.unit).items.get(def.item)
    }

    pub fn name(&self, def: Def) -> &'a str {
        &self.item(def).name
    }

    pub fn site(&self, def: Def) -> Site {
        Site { unit: def.unit, node: self.item(def).node }
    }

    pub fn parent(&self, def: Def) -> Option<Def> {
        self.item(def).parent.map(|parent| def.sibling(parent))
    }

    pub fn items(&self, unit: u32) -> impl Iterator<Item = Def> + use<> {
        (0..self.unit(unit).items.len()).map(move |item| Def { unit, item })
    }

    /// The units that users wrote.
    pub fn user_units(&self) -> std::ops::Range<u32> {
        OWN..self.units.len() as u32
    }

    pub fn adt(&self, def: Def) -> &'a ast::Adt {
        match &self.item(def).kind {
            ItemKind::Adt(adt) => adt,
            _ => unreachable!("`{}` is not a struct or enum", self.name(def)),
        }
    }

    pub fn function(&self, def: Def) -> Option<&'a ast::Function> {
        if let ItemKind::Fn(function) = &self.item(def).kind { Some(function) } else { None }
    }

    pub fn body(&self, def: Def) -> Option<&'a ast::Body> {
        match self.item(def).kind {
            ItemKind::Fn(ast::Function { body, .. }) | ItemKind::Const { body, .. } => {
                Some(self.unit(def.unit).bodies.get(body?))
            }
            _ => None,
        }
    }

    pub fn is_trait(&self, def: Def) -> bool {
        matches!(self.item(def).kind, ItemKind::Trait { .. })
    }

    pub fn is_static(&self, def: Def) -> bool {
        matches!(self.item(def).kind, ItemKind::Const { is_static: true, .. })
    }

    pub fn members(&self, def: Def) -> &'a [(String, ItemId)] {
        match &self.item(def).kind {
            ItemKind::Trait { members } | ItemKind::Impl { members, .. } => members,
            _ => &[],
        }
    }

    pub fn member(&self, def: Def, name: &str) -> Option<Def> {
        self.members(def).iter().find(|member| member.0 == name).map(|member| def.sibling(member.1))
    }

    /// The name of an item of the built-in library, or `""`.
    pub fn built_in(&self, def: Def) -> &'a str {
        if def.unit == LIBRARY { self.name(def) } else { "" }
    }

    /// How many generic parameters an item has, with its parent's.
    pub fn arity(&self, def: Def) -> usize {
        let generics = &self.item(def).generics;
        generics.first as usize + generics.params.len()
    }

    /// The item that declares parameter `index` of `def`, and the declaration.
    pub fn param(&self, def: Def, index: u32) -> Option<(Def, &'a ast::GenericParam)> {
        let generics = &self.item(def).generics;
        match index.checked_sub(generics.first) {
            Some(own) => Some((def, generics.params.get(own as usize)?)),
            None => self.param(self.parent(def)?, index),
        }
    }

    /// The file, line and column.
    pub fn place(&self, site: Site) -> (&'a str, u32, u32) {
        let (unit, at) = (self.unit(site.unit), site.node as usize * 2);
        (&unit.file, word(&unit.places.0, at), word(&unit.places.0, at + 1))
    }

    /// Runs a step that may lead back to itself.
    pub fn nested<T>(&self, site: Site, step: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.nesting.get() == MAX_NESTING {
            let message = format!("types, consts or bounds nest more than {MAX_NESTING} deep here");
            return Err(site.doubt(message, "make the chain of definitions shorter"));
        }
        self.nesting.set(self.nesting.get() + 1);
        let result = step();
        self.nesting.set(self.nesting.get() - 1);
        result
    }
}

/// Remembers what a function gave, failures too.
pub struct Memo<K, V>(RefCell<FxHashMap<K, Result<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, key: &K, compute: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(known) = self.0.borrow().get(key) {
            return known.clone();
        }
        let value = compute();
        self.0.borrow_mut().insert(key.clone(), value.clone());
        value
    }
}
