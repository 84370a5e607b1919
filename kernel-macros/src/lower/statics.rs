//! Gives each static one address.
//!
//! A static is a table of its own. A table holds no pointers, so a static with a reference in it is built anew
//! wherever it is used. That shows only in its address, so a kernel that also looks at addresses is refused.

use super::constant::Constant;
use super::place::{At, Place};
use super::{Lowerer, Output};
use crate::failure::{Result, Site};
use crate::program::Def;
use crate::types::Ty;
use kernel_ir::ir::{Op, Table, TableId, Type, Value};

#[derive(Default)]
pub struct Statics {
    tables: Vec<(Def, TableId)>,
    /// The first use of one that has no single address.
    rebuilt: Option<(Def, Site)>,
    /// Whether anything compares pointers, or turns one into a number.
    pub addresses_observed: bool,
}

impl Statics {
    pub fn owner_of(&self, table: TableId) -> Option<Def> {
        self.tables.iter().find(|entry| entry.1 == table).map(|entry| entry.0)
    }

    pub fn note_rebuilt(&mut self, def: Def, site: Site) {
        self.rebuilt.get_or_insert((def, site));
    }
}

impl Output<'_, '_> {
    pub(super) fn check_addresses(&self) -> Result<()> {
        let Some((def, site)) = self.statics.rebuilt.filter(|_| self.statics.addresses_observed) else {
            return Ok(());
        };
        let message = format!(
            "the static `{}` holds a reference, so it has no single address in a kernel that compares pointers or \
             casts them to integers",
            self.program.name(def)
        );
        Err(site.refuse(message, "make it a `const`"))
    }
}

impl Lowerer<'_, '_, '_> {
    pub(super) fn static_place(&mut self, def: Def, ty: Ty) -> Result<Place> {
        if let Some(address) = self.static_address(def)? {
            return Ok(Place::new(ty, At::Memory(address)));
        }
        self.output.statics.note_rebuilt(def, self.site);
        let value = self.constant(def, Vec::new(), &ty)?;
        Ok(Place::holding(ty, value))
    }

    /// `None` for a static that holds a reference.
    pub(super) fn static_address(&mut self, def: Def) -> Result<Option<Value>> {
        let known = self.output.statics.tables.iter().find(|entry| entry.0 == def);
        let id = match known {
            Some(&(_, id)) => id,
            None => {
                let Some(table) = self.static_table(def)? else { return Ok(None) };
                let id = TableId(self.output.module.tables.len() as u32);
                self.output.module.tables.push(table);
                self.output.statics.tables.push((def, id));
                id
            }
        };
        Ok(Some(self.b().value(Op::Table(id), Vec::new(), Type::Ptr)))
    }

    fn static_table(&self, def: Def) -> Result<Option<Table>> {
        let layout = self.layout(&self.program.normal(&self.program.declared(def)?, self.site)?)?;
        let bytes = match &*self.program.constant(def, Vec::new()).map_err(|it| it.called_at(self.site))? {
            Constant::Bytes(bytes) => bytes.clone(),
            Constant::Scalars(scalars) => {
                let mut bytes = vec![0; layout.size as usize];
                layout.encode(scalars.iter().copied(), &mut bytes);
                bytes
            }
            Constant::Reference { .. } | Constant::Computed => return Ok(None),
        };
        Ok(Some(Table { bytes, align: layout.align }))
    }
}
