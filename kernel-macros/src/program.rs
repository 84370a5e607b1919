//! The built-in library and users' crates, and what has been worked out about them.

use crate::crates::Crates;
use crate::failure::{Failure, Result, Site};
use crate::read::{Reader, Reading, Sent};
use crate::syntax::ast::{self, Item, ItemId, ItemKind, Library, Unit};
use crate::syntax::expand::Position;
use crate::syntax::table::word;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::ops::RangeInclusive;
use std::rc::Rc;

/// The two units.
pub const LIBRARY: u32 = 0;
pub const USERS: u32 = 1;

/// How deep aliases, consts, layouts and trait bounds may nest.
const MAX_NESTING: u32 = 256;

pub fn built_in_library() -> Library {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/library.bin"));
    postcard::from_bytes(bytes).expect("the build script encoded the library")
}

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

pub struct Program<'a> {
    pub built_in_library: &'a Library,
    pub reader: &'a Reader<'a>,
    pub crates: &'a Crates,
    pub names: crate::resolve::Memory,
    pub types: crate::types::Memory,
    pub bodies: Memo<Def, Rc<crate::infer::Typed<'a>>>,
    pub lowered: crate::lower::Memory,
    nesting: Cell<u32>,
}

impl<'a> Program<'a> {
    pub fn new(built_in_library: &'a Library, reader: &'a Reader<'a>, crates: &'a Crates) -> Self {
        Program {
            built_in_library,
            reader,
            crates,
            names: Default::default(),
            types: Default::default(),
            bodies: Memo::default(),
            lowered: Default::default(),
            nesting: Cell::new(0),
        }
    }

    /// Drops all that has been worked out, and keeps what has been read.
    pub fn forget(&mut self) {
        *self = Program::new(self.built_in_library, self.reader, self.crates);
    }

    pub fn reading(&self) -> Reading<'_, 'a> {
        Reading { reader: self.reader, world: self }
    }

    pub fn unit(&self, unit: u32) -> &'a Unit {
        if unit == LIBRARY { &self.built_in_library.unit } else { self.reader.unit }
    }

    pub fn item(&self, def: Def) -> &'a Item {
        if def.unit == LIBRARY {
            self.built_in_library.unit.items.get(def.item)
        } else {
            self.reading().item(def.item)
        }
    }

    /// Fails if an item cannot be used, whatever its body is.
    pub fn check(&self, def: Def) -> Result<()> {
        if def.unit == LIBRARY {
            return Ok(());
        }
        self.item(def);
        self.reader.flaws(def.item).into_iter().next().map_or(Ok(()), |flaw| Err(flaw.into()))
    }

    /// The crate of a user's item.
    pub fn krate(&self, def: Def) -> Option<u32> {
        (def.unit == USERS).then(|| self.reader.homes[self.item(def).scope].krate)
    }

    /// That of the crate that wrote the code at `site`.
    pub fn edition(&self, site: Site) -> u32 {
        if site.unit == LIBRARY {
            return 2024;
        }
        self.reader.crates[self.reader.writer(site.node).unwrap_or(crate::crates::OWN)].edition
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

    #[cfg(test)]
    pub fn library_items(&self) -> impl Iterator<Item = Def> + use<> {
        (0..self.unit(LIBRARY).items.len()).map(move |item| Def { unit: LIBRARY, item })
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

    /// The body of a function or const, or all that is wrong with it.
    pub fn body(&self, def: Def) -> std::result::Result<&'a ast::Body, Vec<Failure>> {
        self.check(def).map_err(|failure| vec![failure])?;
        let (ItemKind::Fn(ast::Function { body: Some(index), .. })
        | ItemKind::Const { body: Some(index), .. }) = self.item(def).kind
        else {
            return Err(vec![self.site(def).puzzle(format!("`{}` has no body", self.name(def)))]);
        };
        if def.unit == LIBRARY {
            return Ok(self.unit(LIBRARY).bodies.get(index));
        }
        self.reading().body(def.item, index).map_err(|flaws| flaws.into_iter().map(Failure::from).collect())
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

    pub fn place(&self, site: Site) -> Position {
        if site.unit == USERS {
            return self.reader.position(site.node);
        }
        Position { line: word(&self.built_in_library.lines.0, site.node as usize), ..Position::default() }
    }

    /// The numbers of the tokens at `site`, if they are among `sent`.
    pub fn tokens(&self, site: Site, sent: &Rc<Sent>) -> Option<RangeInclusive<usize>> {
        (site.unit == USERS).then(|| self.reader.sent_range(site.node, sent)).flatten()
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
