//! Lists the layouts that an instance assumes for its parameters, so that rustc can confirm them.

use crate::failure::Result;
use crate::lower::Layout;
use crate::program::{Def, Program, USERS};
use crate::resolve::ScopeRef;
use crate::syntax::ast::ScopeId;
use crate::types::{Head, Ty};

/// rustc finds offsets in a value that it makes, so a larger type has only its size and alignment confirmed.
const MAX_SIZE_WITH_OFFSETS: u64 = 1 << 20;

/// The type of a parameter or of its elements, if that has a struct in it.
pub struct Crossing {
    /// Whether it is mutable, if the parameter is a slice.
    pub slice: Option<bool>,
    pub is_optional: bool,
    pub name: String,
    pub size: u64,
    pub align: u32,
    /// Each field that the kernel can name, however deep.
    pub fields: Vec<Field>,
}

pub struct Field {
    /// `None` stands for an array's first element.
    pub path: Vec<Option<String>>,
    pub offset: u64,
    pub size: u64,
}

/// One for each parameter of a kernel that has been lowered.
pub fn parameters(
    program: &Program,
    kernel: Def,
    args: &[Ty],
    scope: ScopeId,
) -> Result<Vec<Option<Crossing>>> {
    let site = program.site(kernel);
    let crossing = |declared: &Ty| {
        let whole = program.normal(&declared.subst(args), site)?;
        let is_optional = whole.head == Head::Adt(program.library("core::option::Option"));
        let inner = if is_optional { &whole.args[0] } else { &whole };
        let (ty, slice) = match inner.head {
            Head::Ref(mutable) if inner.args[0].head == Head::Slice => {
                (&inner.args[0].args[0], Some(mutable))
            }
            _ => (inner, None),
        };
        if !has_struct(ty) {
            return Ok(None);
        }
        let (layout, mut fields) = (program.layout(ty, site)?, Vec::new());
        if layout.size <= MAX_SIZE_WITH_OFFSETS {
            let whole = Field { path: Vec::new(), offset: 0, size: layout.size };
            add_fields(program, ScopeRef { unit: USERS, scope }, ty, &layout, &whole, &mut fields);
        }
        Ok(Some(Crossing {
            slice,
            is_optional,
            name: program.show(ty),
            size: layout.size,
            align: layout.align,
            fields,
        }))
    };
    program.signature(kernel)?.params.iter().map(crossing).collect()
}

fn has_struct(ty: &Ty) -> bool {
    matches!(ty.head, Head::Adt(_)) || ty.head == Head::Array && has_struct(&ty.args[0])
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
            // The library's types have other fields than the real ones.
            Head::Adt(def) if def.unit == USERS => {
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
