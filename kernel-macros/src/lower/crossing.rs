//! The rules for values that the host and a kernel, or two threads, hand to each other.
//!
//! | Use | Needs |
//! | --- | --- |
//! | To be passed, read or shuffled | No reference, cell or destructor |
//! | To be written where other threads can | Also that all bytes are valid, since a race can tear a value |

use super::layout::{Layout, length};
use crate::failure::{Result, Site};
use crate::program::{Def, LIBRARY, Program, USERS};
use crate::resolve::ScopeRef;
use crate::syntax::ast::Scalar;
use crate::types::{Head, Ty};
use kernel_ir::interface::Repair;

/// A rule that a part of a type breaks.
struct Breach {
    /// The fields that lead to the part.
    path: Vec<String>,
    reason: String,
    help: &'static str,
}

type Rule<'r> = &'r dyn Fn(&Ty, &Layout) -> Option<(String, &'static str)>;

impl Program<'_> {
    /// Refuses a type that means nothing to another thread. `what` says what cannot be done, and ends in the type.
    pub(super) fn check_sendable(&self, ty: &Ty, what: &str, site: Site) -> Result<()> {
        self.refuse_breach(ty, &|ty, layout| self.unsendable(ty, layout), what, site)
    }

    /// Also refuses one whose bytes on the host are not known.
    pub(super) fn check_readable(&self, ty: &Ty, what: &str, site: Site) -> Result<()> {
        self.check_sendable(ty, what, site)?;
        self.refuse_breach(ty, &|ty, _| self.unknown_on_host(ty), what, site)
    }

    /// Also refuses one that has invalid values.
    pub(super) fn check_writable(&self, ty: &Ty, what: &str, site: Site) -> Result<()> {
        self.check_sendable(ty, what, site)?;
        self.refuse_breach(ty, &|ty, _| self.has_invalid_values(ty), what, site)
    }

    fn refuse_breach(&self, ty: &Ty, rule: Rule, what: &str, site: Site) -> Result<()> {
        let Some(Breach { path, reason, help }) = self.breach(ty, &*self.layout(ty, site)?, rule) else {
            return Ok(());
        };
        let part = if path.is_empty() { "it".into() } else { format!("its field `{}`", path.join(".")) };
        Err(site.refuse(format!("{what}: {part} {reason}"), help))
    }

    fn breach(&self, ty: &Ty, layout: &Layout, rule: Rule) -> Option<Breach> {
        if ty.head != Head::Array
            && let Some((reason, help)) = rule(ty, layout)
        {
            return Some(Breach { path: Vec::new(), reason, help });
        }
        let fields = layout.variants.iter().enumerate().flat_map(|(variant, fields)| {
            fields.iter().enumerate().map(move |(index, field)| (variant, index, field))
        });
        fields.into_iter().find_map(|(variant, index, field)| {
            let mut breach = self.breach(&field.ty, &field.layout, rule)?;
            match ty.head {
                Head::Array if breach.path.is_empty() => {
                    breach.reason = breach.reason.replacen("is ", "holds ", 1)
                }
                Head::Array => {}
                _ => breach.path.insert(0, self.field_name(ty, variant, index)),
            }
            Some(breach)
        })
    }

    pub(super) fn field_name(&self, ty: &Ty, variant: usize, index: usize) -> String {
        let Head::Adt(def) = ty.head else { return index.to_string() };
        let adt = self.adt(def);
        let (variant, field) = (&adt.variants[variant].name, &adt.variants[variant].fields[index].0);
        if adt.is_enum { format!("{variant}.{field}") } else { field.clone() }
    }

    fn unsendable(&self, ty: &Ty, layout: &Layout) -> Option<(String, &'static str)> {
        let (reason, help) = match ty.head {
            Head::Ref(_) | Head::Ptr(_) | Head::FnPtr => (
                "is a reference or a pointer",
                "hold the value itself, or an index; a launch also takes slices, and `#[device]` structs of them",
            ),
            Head::Adt(_) if layout.glue == super::drop::Glue::Destructor => {
                ("is a type with a destructor", "hand over the `Copy` values in it")
            }
            Head::Adt(def) if layout.has_cells && def.unit == LIBRARY && self.name(def).ends_with("Cell") => {
                ("is a cell", "hand over the value in it")
            }
            _ => return None,
        };
        Some((reason.into(), help))
    }

    fn unknown_on_host(&self, ty: &Ty) -> Option<(String, &'static str)> {
        let is_known = match ty.head {
            Head::Adt(def) if self.adt(def).variants.is_empty() => false,
            // The library's types need not have the private fields of the real ones.
            Head::Adt(def) if def.unit == LIBRARY => {
                self.is_open(def)
                    || matches!(self.name(def), "NonZero" | "MaybeUninit")
                    || self.adt(def).is_enum
            }
            Head::Adt(_) | Head::Scalar(_) | Head::Tuple => true,
            _ => false,
        };
        let reason = format!("is a `{}`, whose layout on the host is not known", self.show(ty));
        (!is_known).then_some((reason, "pass the numbers that it is made from"))
    }

    fn has_invalid_values(&self, ty: &Ty) -> Option<(String, &'static str)> {
        const NUMBERS: &str =
            "a race can leave any bytes there: store numbers, and convert them where they are read";
        let invalid =
            || Some((format!("is a `{}`, for which not all bytes are valid", self.show(ty)), NUMBERS));
        match ty.head {
            Head::Scalar(Scalar::Char) => invalid(),
            Head::Scalar(_) | Head::Tuple => None,
            Head::Adt(def) if self.adt(def).is_enum => invalid(),
            Head::Adt(def) if def.unit == LIBRARY => {
                if self.is_open(def) || self.name(def) == "MaybeUninit" {
                    None
                } else {
                    invalid()
                }
            }
            Head::Adt(def) => {
                let private = self.private_field(def)?;
                let help = "make the field `pub`, or derive `bytemuck::Pod`; another crate may have a feature for that";
                let reason = format!("has the private field `{private}`, which may guard an invariant");
                (!self.is_vouched_for(def)).then_some((reason, help))
            }
            _ => invalid(),
        }
    }

    /// Whether a struct of the library promises a layout, or has only public fields.
    fn is_open(&self, def: Def) -> bool {
        let adt = self.adt(def);
        adt.repr_c || adt.variants[0].visibilities.iter().all(Option::is_none)
    }

    /// A field that is less visible than its struct, and that the kernel cannot name.
    fn private_field(&self, def: Def) -> Option<&str> {
        let variant = &self.adt(def).variants[0];
        let kernel = self.names.kernel.get().map(|scope| ScopeRef { unit: USERS, scope });
        let is_private = |visibility| {
            visibility != self.item(def).visibility
                && !kernel.is_some_and(|kernel| self.can_see(kernel, USERS, visibility))
                && visibility.is_some()
        };
        let mut fields = variant.fields.iter().zip(&variant.visibilities);
        fields.find(|field| is_private(*field.1)).map(|field| field.0.0.as_str())
    }

    /// What the host must do to a value that starts at `start`: zero the padding that a cast could show, and with
    /// `bools` make those valid again after a kernel has written them.
    pub(super) fn repairs(&self, ty: &Ty, layout: &Layout, start: u64, bools: bool) -> Vec<Repair> {
        let of_variant = |variant: usize, bools: bool| -> Vec<Repair> {
            let fields = layout.variants[variant].iter();
            fields
                .flat_map(|field| self.repairs(&field.ty, &field.layout, start + field.offset, bools))
                .collect()
        };
        match (ty.head, &layout.encoding) {
            _ if layout.size == 0 => Vec::new(),
            (Head::Scalar(Scalar::Bool), _) if bools => vec![Repair::Bool(start)],
            (Head::Array, _) => {
                let element = &layout.variants[0][0].layout;
                let repairs = self.repairs(&ty.args[0], element, 0, bools);
                let needed = !repairs.is_empty();
                Vec::from_iter(needed.then(|| Repair::Each {
                    start,
                    stride: element.size,
                    count: length(ty),
                    repairs,
                }))
            }
            (_, Some(encoding)) => {
                let tag = start + encoding.offset..start + encoding.offset + u64::from(encoding.ty.size());
                let variant = |(index, value): (usize, &Option<u128>)| {
                    let repairs = Some(of_variant(index, false)).filter(|repairs| !repairs.is_empty())?;
                    let others = || encoding.values.iter().flatten().copied().collect();
                    let values = value.map_or_else(others, |value| vec![value]);
                    Some(Repair::Variant { tag: tag.clone(), values, is_among: value.is_some(), repairs })
                };
                encoding.values.iter().enumerate().filter_map(variant).collect()
            }
            (Head::Adt(def), _) if self.adt(def).is_union || self.built_in(def) == "MaybeUninit" => {
                Vec::new()
            }
            (Head::Adt(def), _) if self.adt(def).repr_c && layout.is_plain() => {
                let gaps =
                    layout.gaps().into_iter().map(|gap| Repair::Zero(start + gap.start..start + gap.end));
                gaps.chain(of_variant(0, bools)).collect()
            }
            (Head::Adt(_) | Head::Tuple, _) => of_variant(0, bools),
            _ => Vec::new(),
        }
    }
}
