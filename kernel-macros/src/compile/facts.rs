//! What we took to be true where rustc could know better. The expansion has rustc check each.

use super::Input;
use crate::infer::tree::Decoy;
use crate::lower::Constant;
use crate::program::{Def, OWN, Program};
use crate::resolve::{Exit, Outside, ScopeRef};
use crate::syntax::ast::{ItemKind, Namespace, Node, Scalar};
use crate::types::{Head, Ty};

/// How many literals of one body are checked. Each costs rustc an obligation that stays open to the end.
const MAX_LITERALS: usize = 64;

#[derive(Default)]
pub struct Facts {
    /// What paths that leave the unit mean.
    pub names: Vec<(Outside, Node, Claim)>,
    /// The paths to generic device functions, with how many lifetimes each takes.
    pub generic_calls: Vec<(Node, u32)>,
    /// The types of literals that have no suffix.
    pub literals: Vec<(Node, &'static str)>,
    /// For method calls, where rustc must find no other method first.
    pub decoys: Vec<(Node, Vec<Decoy>)>,
    /// For each type of a device module, the members of its traits that it has no inherent item for.
    pub inherited: Vec<(String, Vec<String>)>,
}

pub enum Claim {
    /// It is this path, as in [`crate::resolve::Guess::meaning`].
    BuiltIn(Vec<String>),
    /// It is a device function, which unlike a host function takes this many lifetimes.
    Function(u32),
    /// It is a const with this `guard::fingerprint`.
    Const(u64),
    /// It is a type with this `guard::Identity`.
    Type(u64),
    /// It makes a value of such a type, from this many fields if it is a function.
    Constructor(u64, Option<usize>),
}

/// Without `typed`, only the facts that need no inference.
pub fn collect(program: &Program, input: &Input, typed: bool) -> Facts {
    let mut facts = Facts::default();
    for (written, path) in input.mentions {
        let ns = program.namespace(path, *written);
        let resolved = program.try_resolve(OWN, path, ns);
        let Some(Exit { mut outside, link, guess }) = resolved.exit else { continue };
        let len = link.map_or(guess.as_ref().map_or(0, |guess| guess.len), |link| link.1);
        let is_value = ns == Namespace::Value && len == outside.path.len();
        outside.path.truncate(len);
        let function = link
            .and_then(|(def, _)| Some((def, program.function(def)?.early_lifetimes)))
            .filter(|found| found.1 > 0);
        let claim = match (guess, link, function) {
            (_, _, Some((def, lifetimes))) if program.arity(def) > 0 => {
                facts.generic_calls.push((path.node, lifetimes));
                None
            }
            _ if facts.names.iter().any(|known| known.0 == outside) => None,
            (_, _, Some((_, lifetimes))) => Some(Claim::Function(lifetimes)),
            // Aliases of `Result` are common, and mean the same wherever they fit.
            (Some(guess), ..) => (outside.path != ["Result"]).then_some(Claim::BuiltIn(guess.meaning)),
            (_, Some((def, _)), _) => claim(program, def, is_value),
            _ => None,
        };
        facts.names.extend(claim.map(|claim| (outside, path.node, claim)));
    }
    for def in program
        .items(OWN)
        .filter(|&def| typed && program.function(def).is_some() && program.body(def).is_some())
    {
        let Ok(body) = program.typed(def, None) else { continue };
        let named = |(node, ty): &(Node, Ty)| match body.resolve(ty).head {
            Head::Scalar(scalar) => Some((*node, scalar.name())),
            _ => None,
        };
        facts.literals.extend(body.inferred_literals.iter().filter_map(named).take(MAX_LITERALS));
        facts.decoys.extend_from_slice(&body.decoys);
    }
    facts.inherited = inherited(program);
    facts
}

fn claim(program: &Program, def: Def, is_value: bool) -> Option<Claim> {
    let ty = program
        .normal(&program.declared(def).ok().filter(|_| program.arity(def) == 0)?, program.site(def))
        .ok()?;
    match &program.item(def).kind {
        ItemKind::Adt(adt) if is_value => {
            let variant = adt.variants.first()?;
            Some(Claim::Constructor(
                identity(program, &ty)?,
                variant.is_tuple.then_some(variant.fields.len()),
            ))
        }
        ItemKind::Const { .. } => fingerprint(program, def, &ty).map(Claim::Const),
        _ => identity(program, &ty).map(Claim::Type),
    }
}

/// As `guard::Identity::ID`.
fn identity(program: &Program, ty: &Ty) -> Option<u64> {
    match (ty.head, ty.args.get(1).map(|len| len.head)) {
        (Head::Scalar(scalar), _) => Some(hash(scalar.name().as_bytes())),
        (Head::Array, Some(Head::Value(len))) => {
            Some(identity(program, &ty.args[0])?.wrapping_mul(31).wrapping_add(len as u64 + 1))
        }
        (Head::Adt(def), _) if program.built_in(def).is_empty() && program.item(def).scope <= 1 => {
            Some(type_id(program.unit(def.unit).id, program.name(def)))
        }
        _ => None,
    }
}

pub fn type_id(unit: u64, name: &str) -> u64 {
    unit ^ hash(name.as_bytes())
}

/// Only for scalars and arrays of them, which have no padding. A NaN's bits are not promised.
fn fingerprint(program: &Program, def: Def, ty: &Ty) -> Option<u64> {
    let element =
        std::iter::successors(Some(ty), |ty| ty.args.first().filter(|_| ty.head == Head::Array)).last()?;
    let Head::Scalar(scalar) = element.head else { return None };
    let size = program.layout(element, program.site(def)).ok()?.size as usize;
    let bytes = match &*program.constant(def, Vec::new()).ok()? {
        Constant::Scalars(bits) => bits[0].to_le_bytes()[..size].to_vec(),
        Constant::Bytes(bytes) => bytes.clone(),
        Constant::Reference { .. } | Constant::Computed => return None,
    };
    let is_nan = |bytes: &[u8]| match scalar {
        Scalar::F32 => bytes.try_into().is_ok_and(|bytes| f32::from_le_bytes(bytes).is_nan()),
        _ => bytes.try_into().is_ok_and(|bytes| f64::from_le_bytes(bytes).is_nan()),
    };
    (!scalar.is_float() || !bytes.chunks(size).any(is_nan)).then(|| hash(&bytes))
}

/// As `guard::hash`: FNV-1a, of at most about a thousand of the bytes.
fn hash(bytes: &[u8]) -> u64 {
    let sample = bytes.iter().step_by((bytes.len() / 1024) | 1);
    sample.fold(bytes.len() as u64, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn inherited(program: &Program) -> Vec<(String, Vec<String>)> {
    let module = Some(ScopeRef { unit: OWN, scope: 1 })
        .filter(|at| program.unit(OWN).scopes.len() > 1 && program.scope(*at).is_module);
    let impls = program.items(OWN).filter(|&def| matches!(program.item(def).kind, ItemKind::Impl { .. }));
    let impls: Vec<(Def, Ty)> = impls.filter_map(|def| Some((def, program.declared(def).ok()?))).collect();
    let members = |adt: Def| {
        let is_own = |name: &String| {
            impls.iter().any(|(def, ty)| ty.head == Head::Adt(adt) && program.member(*def, name).is_some())
        };
        let traits = impls.iter().filter_map(|(_, header)| {
            match (header.head, header.args.first().map(|ty| ty.head)) {
                (Head::Trait(of), Some(Head::Adt(def))) if def == adt => Some(of),
                (Head::Trait(of), Some(Head::Param(_))) => Some(of),
                _ => None,
            }
        });
        let values = traits.flat_map(|of| {
            program.members(of).iter().filter(move |member| {
                !matches!(program.item(of.sibling(member.1)).kind, ItemKind::Alias { .. })
            })
        });
        let mut names: Vec<String> =
            values.map(|member| member.0.clone()).filter(|name| !is_own(name)).collect();
        names.sort();
        names.dedup();
        (program.name(adt).to_owned(), names)
    };
    let adts = program.items(OWN).filter(|&def| {
        module.is_some() && program.item(def).scope == 1 && matches!(program.item(def).kind, ItemKind::Adt(_))
    });
    adts.map(members).filter(|entry| !entry.1.is_empty()).collect()
}
