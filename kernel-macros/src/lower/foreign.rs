//! Calls of functions that an `extern "C"` block declares.

use super::layout::scalar_type;
use super::{Lowerer, Val};
use crate::failure::Result;
use crate::program::{Def, LIBRARY};
use crate::types::{Head, Ty};
use kernel_ir::foreign::{Foreign, Passed};
use kernel_ir::ir::{Op, SlotSpace, Type};

/// The largest struct that is passed by value. Each of its words is an operand of the call.
const MAX_BYTES: u64 = 1024;

impl Lowerer<'_, '_, '_> {
    pub(super) fn call_foreign(&mut self, def: Def, symbol: &str, args: &[Val], result: &Ty) -> Result<Val> {
        let (mut params, mut values) = (Vec::new(), Vec::new());
        for (ty, arg) in self.program.signature(def)?.params.iter().zip(args) {
            let ty = self.program.normal(ty, self.site)?;
            let passed = self.passed(&ty, symbol)?;
            params.push(passed);
            values.push(match (passed, arg) {
                (Passed::Bytes { .. }, Val::Scalars(_)) => self.spill(arg, &*self.layout(&ty)?),
                _ => arg.values()[0],
            });
        }
        let is_void = result.head == Head::Never || (result.head == Head::Tuple && result.args.is_empty());
        let returned = (!is_void).then(|| self.passed(result, symbol)).transpose()?;
        let layout = self.layout(result)?;
        let destination =
            matches!(returned, Some(Passed::Bytes { .. })).then(|| self.slot(&layout, SlotSpace::Local));
        values.extend(destination);

        let foreign = Foreign { symbol: symbol.to_owned(), params, result: returned, own: None };
        let ty = foreign.types().1;
        let results = self.b().push(Op::Foreign(Box::new(foreign)), values, ty.as_slice());
        Ok(destination.map_or(Val::Scalars(results), |address| self.load(address, &layout)))
    }

    fn passed(&self, ty: &Ty, symbol: &str) -> Result<Passed> {
        let layout = self.layout(ty)?;
        let bytes = Passed::Bytes { size: layout.size, align: layout.align };
        let help = match ty.head {
            Head::Scalar(_) if layout.size == 16 => return Ok(bytes),
            Head::Scalar(scalar) => return Ok(Passed::Scalar(scalar_type(scalar))),
            Head::Ref(_) | Head::Ptr(_) if ty.args[0].is_unsized() => "pass a pointer and a length",
            Head::Ref(_) | Head::Ptr(_) => {
                let target = self.layout(&ty.args[0])?;
                if target.size == 0 || (target.same_size && target.same_offsets) {
                    return Ok(Passed::Scalar(Type::Ptr));
                }
                "point to numbers, arrays or `#[repr(C)]` structs, or to `c_void` if the function only passes it on"
            }
            Head::Array => "pass a reference to the array, or put it in a `#[repr(C)]` struct",
            Head::Adt(def) if self.program.adt(def).is_enum => {
                "pass an integer in place of an enum, and a raw pointer in place of an `Option<&T>`"
            }
            Head::Adt(def) if self.program.adt(def).repr_c && layout.same_size && layout.same_offsets => {
                let only = layout.variants[0].iter().find(|field| field.layout.size > 0);
                match only {
                    None => "C has no empty structs: leave it out",
                    // The library's small floats are structs in CUDA C++.
                    Some(field) if self.program.adt(def).transparent && def.unit != LIBRARY => {
                        return self.passed(&field.ty, symbol);
                    }
                    _ if layout.size > MAX_BYTES => "pass a struct of more than 1,024 bytes by reference",
                    _ => return Ok(bytes),
                }
            }
            _ => "use numbers, `bool`, pointers, references, and `#[repr(C)]` structs of those",
        };
        let message =
            format!("the foreign function `{symbol}` cannot take or return `{}`", self.program.show(ty));
        Err(self.site.refuse(message, help))
    }
}
