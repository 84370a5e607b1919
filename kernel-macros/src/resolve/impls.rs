//! Finds the impls in users' crates that may be for a type, wherever in a crate they stand.
//!
//! By the orphan rule, an impl is in the crate of its trait or of one of its types, so only those crates are read.
//! Their impls are filed by the path of the self type, without being parsed.

use super::{Res, ScopeRef};
use crate::crates::OWN;
use crate::program::{Def, Program, USERS};
use crate::read::{Keyword, SelfType};
use crate::syntax::ast::{ItemId, Namespace, Scalar, ScopeId};
use crate::types::{Head, Ty};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

const BYTEMUCK: [&str; 2] = ["Pod", "AnyBitPattern"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Adt(Def),
    Scalar(Scalar),
    /// As in [`crate::syntax::ast::ImplKey::head`]. With `""`, it may be any type.
    Mark(&'static str),
}

/// The impls of one crate.
#[derive(Default)]
pub struct Index {
    filed: RefCell<FxHashMap<Key, Vec<Rc<Filed>>>>,
    /// How many have been filed. A body or a derive that is read later adds more.
    count: Cell<usize>,
}

struct Filed {
    item: ItemId,
    scope: ScopeId,
    path: Option<Vec<String>>,
    of: OnceCell<Option<Res>>,
}

impl Program<'_> {
    /// The impls of the trait `of`, or the inherent ones, that may have `args`. The first of those is the self type,
    /// and a variable there is a number's. `open_in` is the crate that asks, if another is still a variable.
    pub fn users_impls(&self, of: Option<Def>, args: &[Ty], open_in: Option<u32>) -> Vec<Def> {
        let mut crates: Vec<u32> =
            of.into_iter().chain(args.iter().filter_map(adt)).filter_map(|it| self.krate(it)).collect();
        crates.extend(open_in);
        if open_in == Some(OWN) {
            crates.extend(self.names.impls.borrow().keys());
        }
        if crates.is_empty() {
            return Vec::new();
        }
        crates.sort_unstable();
        crates.dedup();
        let mut keys = match args[0].head {
            Head::Adt(def) => vec![Key::Adt(def)],
            Head::Scalar(scalar) => vec![Key::Scalar(scalar)],
            Head::Var(_) => Scalar::ALL.iter().map(|entry| Key::Scalar(entry.1)).collect(),
            Head::Str => vec![Key::Mark("str")],
            Head::Ref(_) => vec![Key::Mark("&")],
            Head::Ptr(_) => vec![Key::Mark("pointer")],
            Head::Array => vec![Key::Mark("array")],
            Head::Slice => vec![Key::Mark("slice")],
            _ => Vec::new(),
        };
        keys.push(Key::Mark(""));
        let mut found = Vec::new();
        for krate in crates {
            let index = self.index(krate);
            for key in &keys {
                let filed = index.filed.borrow().get(key).cloned().unwrap_or_default();
                let is_wanted = |filed: &&Rc<Filed>| match (&filed.path, of) {
                    (Some(path), Some(of)) => {
                        matches!(filed.of.get_or_init(|| self.type_at(filed.scope, path)), Some(Res::Item(def)) if *def == of)
                    }
                    (path, of) => path.is_none() && of.is_none(),
                };
                found.extend(
                    filed.iter().filter(is_wanted).map(|filed| Def { unit: USERS, item: filed.item }),
                );
            }
        }
        found
    }

    /// Whether a user's struct has our `Plain`, or bytemuck's `Pod` or `AnyBitPattern`, for whatever arguments.
    pub fn is_vouched_for(&self, def: Def) -> bool {
        let Some(krate) = self.krate(def) else { return false };
        let is_voucher = |of: Def| match self.krate(of) {
            Some(home) => self.crates.name(home) == "bytemuck" && BYTEMUCK.contains(&self.name(of)),
            None => self.name(of) == "Plain",
        };
        let vouches = |filed: &Rc<Filed>| {
            let of = filed.path.as_ref().and_then(|path| self.type_at(filed.scope, path));
            matches!(of, Some(Res::Item(of)) if is_voucher(of))
        };
        let impls = || self.index(krate).filed.borrow().get(&Key::Adt(def)).cloned().unwrap_or_default();
        self.reader.entry(def.item).is_some_and(|entry| BYTEMUCK.iter().any(|name| entry.derives(name)))
            || impls().iter().any(vouches)
    }

    fn type_at(&self, scope: ScopeId, path: &[String]) -> Option<Res> {
        let (root, names) = self.root_of(scope, path);
        let found =
            self.path(ScopeRef { unit: USERS, scope }, root, &names, Namespace::Type, &mut Vec::new())?;
        Some(found.res).filter(|_| found.rest == 0)
    }

    fn index(&self, krate: u32) -> Rc<Index> {
        let index = self.names.impls.borrow_mut().entry(krate).or_default().clone();
        self.reading().find_impls(krate);
        let impls = &self.reader.crates[krate].impls;
        while index.count.get() < impls.borrow().len() {
            let item = impls.borrow()[index.count.replace(index.count.get() + 1)];
            let entry = self.reader.entry(item).expect("an impl has an entry");
            let (head, scope) = (entry.impl_head(), entry.at.scope);
            let key = match head.ty {
                SelfType::Mark(mark) => Key::Mark(mark),
                SelfType::Path(path) => match self.type_at(scope, &path) {
                    Some(Res::Item(def)) if self.is_alias(def) => Key::Mark(""),
                    Some(Res::Item(def)) => Key::Adt(def),
                    Some(Res::Scalar(scalar)) => Key::Scalar(scalar),
                    Some(Res::Str) => Key::Mark("str"),
                    Some(_) => continue,
                    None => Key::Mark(""),
                },
            };
            let filed = Filed { item, scope, path: head.of, of: OnceCell::new() };
            index.filed.borrow_mut().entry(key).or_default().push(Rc::new(filed));
        }
        index
    }

    fn is_alias(&self, def: Def) -> bool {
        let in_library = || matches!(self.item(def).kind, crate::syntax::ast::ItemKind::Alias { .. });
        self.keyword(def).map_or_else(in_library, |keyword| keyword == Keyword::Type)
    }
}

/// The struct or enum that a type is, or refers to.
fn adt(ty: &Ty) -> Option<Def> {
    match ty.head {
        Head::Adt(def) => Some(def),
        Head::Ref(_) => adt(&ty.args[0]),
        _ => None,
    }
}
