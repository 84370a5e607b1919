//! Names types in messages.

use super::{Head, Ty};
use crate::program::{Def, Program};

/// Longer names are cut short.
const MAX_HEADS: u32 = 40;

impl Program<'_> {
    /// As in "`T` is `f32` and `N` is `3`".
    pub fn show_arguments(&self, def: Def, args: &[Ty]) -> String {
        let show = |(index, arg): (u32, &Ty)| {
            format!(
                "`{}` is `{}`",
                self.param(def, index).map_or("_", |(_, param)| &param.name),
                self.show(arg)
            )
        };
        (0..).zip(args).map(show).collect::<Vec<_>>().join(" and ")
    }

    pub fn show(&self, ty: &Ty) -> String {
        let arg = |index: usize| if ty.size > MAX_HEADS { "..".into() } else { self.show(&ty.args[index]) };
        let list = |from: usize| (from..ty.args.len()).map(arg).collect::<Vec<_>>().join(", ");
        let generic = |def, from: usize| match ty.args.len() > from {
            true => format!("{}<{}>", self.name(def), list(from)),
            false => self.name(def).to_owned(),
        };
        match ty.head {
            Head::Scalar(_) | Head::Str => self.head_name(ty).to_owned(),
            Head::Never => "!".into(),
            Head::Tuple if ty.args.len() == 1 => format!("({},)", arg(0)),
            Head::Tuple => format!("({})", list(0)),
            Head::Array => format!("[{}; {}]", arg(0), arg(1)),
            Head::Slice => format!("[{}]", arg(0)),
            Head::Ref(mutable) => format!("&{}{}", if mutable { "mut " } else { "" }, arg(0)),
            Head::Ptr(mutable) => format!("*{} {}", if mutable { "mut" } else { "const" }, arg(0)),
            Head::Adt(def) => generic(def, 0),
            Head::Fn(def) | Head::Constructor(def, _) => format!("fn {}", self.name(def)),
            Head::Closure(..) => "{closure}".into(),
            Head::FnPtr => format!("fn{} -> {}", arg(0).replace(",)", ")"), arg(1)),
            Head::Param(_) | Head::Var(_) | Head::Error => "_".into(),
            Head::Projection(def) => format!("{}::{}", arg(0), self.name(def)),
            Head::Opaque(_) => "impl Trait".into(),
            Head::Value(bits) => bits.to_string(),
            Head::Trait(def) => format!("{}: {}", arg(0), generic(def, 1)),
            Head::Equals => format!("{} = {}", arg(0), arg(1)),
        }
    }

    /// What impls for this type are filed under. See [`crate::syntax::ast::ImplKey::head`].
    pub fn head_name(&self, ty: &Ty) -> &str {
        match ty.head {
            Head::Scalar(scalar) => scalar.name(),
            Head::Str => "str",
            Head::Tuple => "tuple",
            Head::Array => "array",
            Head::Slice => "slice",
            Head::Ref(_) => "&",
            Head::Ptr(_) => "pointer",
            Head::Adt(def) => self.name(def),
            _ => "",
        }
    }
}
