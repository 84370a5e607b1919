//! Writes the Rust by which rustc confirms the layouts that `lower/rustc_layout.rs` has predicted.
//!
//! A type may have private fields, or no name where the kernel is. So it gets a *twin*, with the same `repr` and the
//! twins of its fields. rustc lays a type out by those alone. For `Option<bool>`:
//!
//! ```text
//! enum T1 { V0, V1(T0) }
//! size_of::<T1>() == 1 && { let v = T1::V0; tag(&v, 0, 1) == 2 } && { let v = T1::V1(S0); /* its field is at 0 */ }
//! ```

use crate::failure::{Result, Site};
use crate::lower::{Layout, length};
use crate::program::Program;
use crate::syntax::ast::{Adt, Scalar};
use crate::types::{Head, Ty};

#[derive(Default)]
pub struct Twins {
    /// A type `__Tn` and a value `__Sn` for each. They expect `__guard` to be the runtime's module.
    pub items: String,
    /// The name of a type, and a const expression that holds if its layout is as predicted.
    pub checks: Vec<(String, String)>,
}

/// For a program that lays `types` out as rustc does.
pub fn write<'t>(program: &Program, types: impl Iterator<Item = &'t Ty>, site: Site) -> Result<Twins> {
    let mut types: Vec<&Ty> = types.collect();
    types.sort_by_cached_key(|ty| program.show(ty));
    let mut writer = Writer { program, site, known: Vec::new(), twins: Twins::default() };
    types.into_iter().try_for_each(|ty| writer.twin(ty).map(drop))?;
    Ok(writer.twins)
}

struct Writer<'w, 'a> {
    program: &'w Program<'a>,
    site: Site,
    known: Vec<Ty>,
    twins: Twins,
}

fn primitive(scalar: Scalar) -> String {
    let name = Scalar::ALL.iter().find(|entry| entry.1 == scalar).expect("all are listed").0;
    format!("::core::primitive::{name}")
}

/// `__T1, __T2, ` for the prefix `__T`.
fn list(prefix: &str, numbers: &[usize]) -> String {
    numbers.iter().map(|number| format!("{prefix}{number}, ")).collect()
}

fn attributes(adt: &Adt) -> String {
    let hints = [
        adt.transparent.then(|| "transparent".to_owned()),
        (adt.repr_c && !adt.transparent).then(|| "C".to_owned()),
        adt.discriminant.map(|scalar| primitive(scalar).replace("::core::primitive::", "")),
        adt.packed.map(|packed| format!("packed({packed})")),
        (adt.align > 1).then(|| format!("align({})", adt.align)),
    ];
    let hints: String = hints.into_iter().flatten().map(|hint| format!("#[repr({hint})]")).collect();
    format!("#[derive(::core::clone::Clone, ::core::marker::Copy)] {hints}")
}

impl Writer<'_, '_> {
    /// Gives its number.
    fn twin(&mut self, ty: &Ty) -> Result<usize> {
        if let Some(number) = self.known.iter().position(|known| known == ty) {
            return Ok(number);
        }
        let layout = self.program.layout(ty, self.site)?;
        let of_variant =
            |fields: &Vec<crate::lower::Field>| fields.iter().map(|it| self.twin(&it.ty)).collect();
        let fields: Vec<Vec<usize>> = layout.variants.iter().map(of_variant).collect::<Result<_>>()?;
        let number = self.known.len();
        self.known.push(ty.clone());
        let name = format!("__T{number}");
        let (declaration, sample, places) = self.declare(&name, ty, &layout, &fields)?;
        self.twins.items += &format!("{declaration} const __S{number}: {name} = {sample};\n");
        if let Some(places) = places {
            let Layout { size, align, .. } = *layout;
            let holds = format!(
                "__guard::has_layout(::core::marker::PhantomData::<{name}>, {size}, {align}) {places}"
            );
            self.twins.checks.push((self.program.show(ty), holds));
        }
        Ok(number)
    }

    /// The declaration, a value, and the tests of its fields unless its layout follows from those of others.
    fn declare(
        &self,
        name: &str,
        ty: &Ty,
        layout: &Layout,
        fields: &[Vec<usize>],
    ) -> Result<(String, String, Option<String>)> {
        let alias = |target: String| format!("type {name} = {target};");
        let offsets = || {
            let real = layout.variants[0].iter().enumerate().filter(|(_, field)| field.layout.size > 0);
            Some(
                real.map(|(at, field)| {
                    format!("&& ::core::mem::offset_of!({name}, {at}) == {}", field.offset)
                })
                .collect(),
            )
        };
        let def = match ty.head {
            Head::Scalar(scalar) => {
                let zero = match scalar {
                    Scalar::Bool => "false".to_owned(),
                    _ => format!("0u8 as {name}"),
                };
                return Ok((alias(primitive(scalar)), zero, None));
            }
            Head::Array => {
                let (element, len) = (fields[0][0], length(ty));
                return Ok((alias(format!("[__T{element}; {len}]")), format!("[__S{element}; {len}]"), None));
            }
            Head::Adt(def) => def,
            _ => {
                let (types, values) = (list("__T", &fields[0]), list("__S", &fields[0]));
                return Ok((alias(format!("({types})")), format!("({values})"), offsets()));
            }
        };
        let adt = self.program.adt(def);
        let (attributes, types, values) = (attributes(adt), list("__T", &fields[0]), list("__S", &fields[0]));
        Ok(match self.program.built_in(def) {
            "NonZero" => (alias(format!("::core::num::NonZero<{types}>")), format!("{name}::MAX"), None),
            "MaybeUninit" => {
                (alias(format!("::core::mem::MaybeUninit<{types}>")), format!("{name}::uninit()"), None)
            }
            _ if adt.is_union => {
                let members: String =
                    fields[0].iter().enumerate().map(|(at, it)| format!("f{at}: __T{it},")).collect();
                let sample = format!("{name} {{ f0: __S{} }}", fields[0][0]);
                (format!("{attributes} union {name} {{ {members} }}"), sample, Some(String::new()))
            }
            _ if adt.is_enum => {
                let (variants, sample, places) = self.variants(name, def, layout, fields)?;
                (format!("{attributes} enum {name} {{ {variants} }}"), sample, Some(places))
            }
            _ if adt.may_be_unsized => {
                let (last, others) = fields[0].split_last().expect("it has a last field");
                let generic =
                    format!("struct {name}Of<__U: ?::core::marker::Sized>({} __U);", list("__T", others));
                let declaration = format!("{attributes} {generic} {}", alias(format!("{name}Of<__T{last}>")));
                (declaration, format!("{name}Of({values})"), offsets())
            }
            _ => (format!("{attributes} struct {name}({types});"), format!("{name}({values})"), offsets()),
        })
    }

    /// An enum's variants, a value of the first, and the tests of each.
    fn variants(
        &self,
        name: &str,
        def: crate::program::Def,
        layout: &Layout,
        fields: &[Vec<usize>],
    ) -> Result<(String, String, String)> {
        let has_numbers = self.program.adt(def).variants.iter().any(|it| it.discriminant.is_some());
        let discriminants = self.program.discriminants(def)?;
        let with = |at: usize, parts: String| {
            if parts.is_empty() { format!("V{at}") } else { format!("V{at}({parts})") }
        };
        let (mut variants, mut places) = (String::new(), String::new());
        for (at, own) in fields.iter().enumerate() {
            let number = if has_numbers { format!("= {}", discriminants[at]) } else { String::new() };
            variants += &format!("{} {number},", with(at, list("__T", own)));
            let real = layout.variants[at].iter().enumerate().filter(|(_, field)| field.layout.size > 0);
            let mut tests: String = real
                .map(|(index, it)| {
                    format!("&& __guard::is_field(__v, __f{index}, {}, {})", it.offset, it.layout.size)
                })
                .collect();
            if let Some(encoding) = &layout.encoding
                && let Some(value) = encoding.values[at]
            {
                tests +=
                    &format!("&& __guard::bits(__v, {}, {}) == {value}", encoding.offset, encoding.ty.size());
            }
            let (value, pattern) =
                (with(at, list("__S", own)), with(at, list("__f", &Vec::from_iter(0..own.len()))));
            places += &format!(
                "&& match &{name}::{value} {{ __v @ {name}::{pattern} => unsafe {{ true {tests} }}, _ => false }}"
            );
        }
        Ok((variants, format!("{name}::{}", with(0, list("__S", &fields[0]))), places))
    }
}
