//! What items declare: their types, signatures and bounds, in terms of their own parameters.

use super::{Head, Ty};
use crate::failure::Result;
use crate::program::{Def, LIBRARY, Program};
use crate::syntax::ast::{ImplKey, ItemKind};
use std::rc::Rc;

pub struct Signature {
    pub params: Vec<Ty>,
    pub result: Ty,
}

impl<'a> Program<'a> {
    pub fn signature(&self, def: Def) -> Result<Rc<Signature>> {
        self.types.signatures.get(&def, || {
            let function = self.function(def).ok_or_else(|| self.site(def).puzzle("expected a function"))?;
            self.written(def, |written| {
                let params = function.params.iter().map(|ty| written.ty(ty)).collect::<Result<_>>()?;
                Ok(Rc::new(Signature { params, result: written.ty(&function.result)? }))
            })
        })
    }

    /// The type of a struct, enum, alias or const. For an impl, the trait predicate that it makes true, or the
    /// type of an inherent one.
    pub fn declared(&self, def: Def) -> Result<Ty> {
        self.types.declared.get(&def, || {
            self.written(def, |written| match &self.item(def).kind {
                ItemKind::Adt(_) => Ok(Ty::new(Head::Adt(def), Ty::params(self.arity(def)))),
                ItemKind::Impl { of: Some(of), ty, .. } => {
                    let ty = written.ty(ty)?;
                    written.trait_ref(ty, of)
                }
                ItemKind::Alias { ty: Some(ty), .. }
                | ItemKind::Const { ty, .. }
                | ItemKind::Impl { ty, .. } => written.ty(ty),
                _ => Err(self.site(def).puzzle("expected a type")),
            })
        })
    }

    /// What `Self` means in an impl, struct or enum.
    pub fn self_type(&self, def: Def) -> Result<Ty> {
        match &self.item(def).kind {
            ItemKind::Impl { ty, .. } => self.written(def, |written| written.ty(ty)),
            _ => self.declared(def),
        }
    }

    pub fn fields(&self, adt: Def, variant: u32) -> Result<Rc<[Ty]>> {
        self.types.fields.get(&(adt, variant), || {
            let fields = &self.adt(adt).variants[variant as usize].fields;
            self.written(adt, |written| fields.iter().map(|field| written.ty(&field.1)).collect())
        })
    }

    /// An item's own bounds. Those of an associated or opaque type are what its users may assume.
    pub fn predicates(&self, def: Def) -> Result<Rc<[Ty]>> {
        self.types.predicates.get(&def, || {
            let (item, mut predicates) = (self.item(def), Vec::new());
            self.written(def, |written| {
                for (ty, bound) in &item.generics.bounds {
                    let ty = written.ty(ty)?;
                    written.bound(ty, bound, &mut predicates)?;
                }
                let (head, bounds) = match &item.kind {
                    ItemKind::Alias { bounds, .. } => (Head::Projection(def), bounds),
                    ItemKind::Opaque(bounds) => (Head::Opaque(def), bounds),
                    _ => return Ok(()),
                };
                let ty = Ty::new(head, Ty::params(self.arity(def)));
                bounds.iter().try_for_each(|bound| written.bound(ty.clone(), bound, &mut predicates))
            })?;
            Ok(predicates.into())
        })
    }

    /// What a use of `def` requires, and what its body may assume.
    pub fn requirements(&self, def: Def) -> Result<Vec<Ty>> {
        let mut all = Vec::new();
        match self.parent(def) {
            Some(of) if self.is_trait(of) => all.push(Ty::new(Head::Trait(of), Ty::params(self.arity(of)))),
            Some(parent) => all.extend_from_slice(&self.predicates(parent)?),
            None => {}
        }
        all.extend_from_slice(&self.predicates(def)?);
        Ok(all)
    }

    /// Adds what `predicates` imply through supertraits.
    pub fn elaborate(&self, mut predicates: Vec<Ty>) -> Result<Vec<Ty>> {
        /// Only a cycle of supertraits, which rustc refuses, implies more.
        const MAX_IMPLIED: usize = 2000;
        let mut next = 0;
        while let Some(predicate) = predicates.get(next).cloned().filter(|_| next < MAX_IMPLIED) {
            next += 1;
            let Head::Trait(of) = predicate.head else { continue };
            for implied in self.predicates(of)?.iter() {
                let implied = implied.subst(&predicate.args);
                if !predicates.contains(&implied) {
                    predicates.push(implied);
                }
            }
        }
        Ok(predicates)
    }

    /// The library's impls of a trait, or all its inherent ones, each with the head that it is filed under.
    pub fn library_impls(&self, of: Option<Def>) -> &'a [ImplKey] {
        let library = self.built_in_library;
        let group = match of {
            Some(of) if of.unit != LIBRARY => return &[],
            _ => of.map_or("", |of| self.name(of)),
        };
        library
            .impl_groups
            .iter()
            .position(|name| name == group)
            .map_or(&[], |index| library.impls.get(index as u32))
    }
}
