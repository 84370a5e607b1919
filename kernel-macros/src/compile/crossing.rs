//! Lists the layouts that an instance assumes for its parameters, so that rustc can confirm them.

use crate::failure::{Result, Site};
use crate::lower::{Layout, Parameter, Passed};
use crate::program::{Program, USERS};
use crate::resolve::ScopeRef;
use crate::syntax::ast::ScopeId;
use crate::types::{Head, Ty};

/// rustc finds offsets in a value that it makes, so a larger type has only its size and alignment confirmed.
const MAX_SIZE_WITH_OFFSETS: u64 = 1 << 20;

/// The type of a parameter or of its elements, if that has a struct in it.
pub struct Crossing {
    pub holder: Holder,
    pub name: String,
    pub size: u64,
    pub align: u32,
    /// Each field that the kernel can name, however deep.
    pub fields: Vec<Field>,
}

/// How the parameter has the type.
pub enum Holder {
    Value,
    Reference,
    Slice { mutable: bool, optional: bool },
}

pub struct Field {
    /// `None` stands for an array's first element.
    pub path: Vec<Option<String>>,
    pub offset: u64,
    pub size: u64,
}

/// One for each parameter. Of the types in a view or a struct of slices, the launch checks only the size.
pub fn confirmable(
    program: &Program,
    parameters: &[Parameter],
    scope: ScopeId,
    site: Site,
) -> Result<Vec<Option<Crossing>>> {
    let crossing = |parameter: &Parameter| {
        let (ty, holder) = match &parameter.passed {
            Passed::Value => (&parameter.ty, Holder::Value),
            Passed::Reference(target) if matches!(target.passed, Passed::Value) => {
                (&target.ty, Holder::Reference)
            }
            &Passed::Slice { ref element, mutable, optional } => {
                (element, Holder::Slice { mutable, optional })
            }
            _ => return Ok(None),
        };
        if !has_struct(ty) {
            return Ok(None);
        }
        let (layout, mut fields) = (program.layout(ty, site)?, Vec::new());
        if layout.size <= MAX_SIZE_WITH_OFFSETS {
            let whole = Field { path: Vec::new(), offset: 0, size: layout.size };
            add_fields(program, ScopeRef { unit: USERS, scope }, ty, &layout, &whole, &mut fields);
        }
        Ok(Some(Crossing { holder, name: program.show(ty), size: layout.size, align: layout.align, fields }))
    };
    parameters.iter().map(crossing).collect()
}

fn has_struct(ty: &Ty) -> bool {
    matches!(ty.head, Head::Adt(_) | Head::Tuple) || ty.head == Head::Array && has_struct(&ty.args[0])
}

fn add_fields(
    program: &Program,
    at: ScopeRef,
    ty: &Ty,
    layout: &Layout,
    outer: &Field,
    found: &mut Vec<Field>,
) {
    for (index, field) in layout.variants.iter().flatten().enumerate() {
        let name = match ty.head {
            Head::Array if layout.size > 0 && has_struct(ty) => None,
            _ if field.layout.size == 0 => continue,
            Head::Tuple => Some(index.to_string()),
            // The library's types have other fields than the real ones.
            Head::Adt(def) if def.unit == USERS && !program.adt(def).is_enum => {
                let variant = &program.adt(def).variants[0];
                if !program.can_see(at, USERS, variant.visibilities[index]) {
                    continue;
                }
                Some(variant.fields[index].0.clone())
            }
            _ => return,
        };
        let path = outer.path.iter().cloned().chain([name]).collect();
        let own = Field { path, offset: outer.offset + field.offset, size: field.layout.size };
        add_fields(program, at, &field.ty, &field.layout, &own, found);
        found.push(own);
    }
}
