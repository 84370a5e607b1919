//! Paths to functions, consts, structs and variants.

use super::Checker;
use super::expr::Checked;
use super::tree::Kind;
use crate::failure::Result;
use crate::program::{Def, LIBRARY};
use crate::resolve::Res;
use crate::syntax::ast::{ItemKind, Namespace, Node, Path, Segment, Start};
use crate::types::{Head, Ty};

impl<'a> Checker<'_, 'a> {
    pub(super) fn value_path(&mut self, path: &Path) -> Checked<'a> {
        let (program, node) = (self.program, path.node);
        let Some(last) = path.segments.last() else { return self.bare_path(path) };
        let predicate = match &path.start {
            Start::Scope | Start::Extern | Start::Library => {
                let resolved = program.resolve(self.owner.unit, path, Namespace::Value)?;
                match (resolved.res, resolved.rest) {
                    (Res::Item(def), 0) if !matches!(program.item(def).kind, ItemKind::Adt(_)) => {
                        return self.item(def, Vec::new(), last, node);
                    }
                    (_, 0) => return self.constructor(path),
                    (Res::Item(of), 1) if program.is_trait(of) => {
                        let written =
                            path.segments.iter().nth_back(1).map_or(&[][..], |segment| &segment.args);
                        let ty = self.var();
                        Some(Ty::new(Head::Trait(of), self.written(|w| w.args(of, written, vec![ty], true))?))
                    }
                    _ => None,
                }
            }
            Start::Qualified(ty, Some(of)) if path.segments.len() == 1 => {
                let ty = self.ty(ty)?;
                Some(self.written(|written| written.trait_ref(ty, of))?)
            }
            _ => None,
        };
        if let Some(predicate) = predicate {
            let predicate = self.solver.normalize(&predicate);
            let member =
                if let Head::Trait(of) = predicate.head { program.member(of, &last.name) } else { None };
            let member = member.ok_or_else(|| self.no_member(&predicate.args[..1], &last.name, node))?;
            return self.item(member, predicate.args.clone(), last, node);
        }
        let ty = self.prefix_type(path)?;
        if matches!(ty.head, Head::Adt(def) if program.variant(def, &last.name).is_some()) {
            return self.constructor(path);
        }
        let member = self.find_associated(&ty, path.scope, &last.name, node)?;
        self.item(member.def, member.args, last, node)
    }

    /// `Self`, or a const parameter.
    fn bare_path(&mut self, path: &Path) -> Checked<'a> {
        let Start::Param(index) = path.start else { return self.constructor(path) };
        let declared = self.program.param(self.owner, index).and_then(|(_, param)| param.const_type.as_ref());
        let ty =
            self.ty(declared.ok_or_else(|| self.site(path.node).puzzle("expected a const parameter"))?)?;
        Ok((ty, Kind::ConstParam(index)))
    }

    /// The type that all but the last segment name.
    fn prefix_type(&mut self, path: &Path) -> Result<Ty> {
        let ty = self.written(|written| written.path(path, path.segments.len().saturating_sub(1), true))?;
        let ty = self.solver.normalize(&ty);
        Ok(self.head(&ty))
    }

    fn item(&mut self, def: Def, parent_args: Vec<Ty>, segment: &Segment, node: Node) -> Checked<'a> {
        let args = self.instantiate(def, parent_args, segment, node)?;
        match self.program.item(def).kind {
            ItemKind::Fn(_) => Ok((Ty::new(Head::Fn(def), args), Kind::Function)),
            ItemKind::Const { .. } => {
                Ok((self.solver.normalize(&self.program.declared(def)?.subst(&args)), Kind::Const(def, args)))
            }
            _ => Err(self.site(node).puzzle("expected a value")),
        }
    }

    /// Completes the generic arguments of a function or const, and requires its bounds.
    pub(super) fn instantiate(
        &mut self,
        def: Def,
        parent_args: Vec<Ty>,
        segment: &Segment,
        node: Node,
    ) -> Result<Vec<Ty>> {
        let args = self.written(|written| written.args(def, &segment.args, parent_args, true))?;
        self.solver.site = self.site(node);
        let args: Vec<Ty> = args.iter().map(|arg| self.solver.normalize(arg)).collect();
        for predicate in self.program.requirements(def)? {
            self.solver.require(&predicate.subst(&args));
        }
        if self.owner.unit != LIBRARY && def.unit != LIBRARY {
            self.mentions.push((node, Ty::new(Head::Fn(def), args.clone())));
        }
        Ok(args)
    }

    fn constructor(&mut self, path: &Path) -> Checked<'a> {
        let (ty, variant) = self.variant_path(path, Namespace::Value)?;
        match ty.head {
            Head::Adt(def) if self.program.adt(def).variants[variant as usize].is_tuple => {
                Ok((Ty::new(Head::Constructor(def, variant), ty.args.clone()), Kind::Function))
            }
            _ => Ok((ty, Kind::Build(variant, Vec::new(), None))),
        }
    }

    /// The struct or enum that `path` builds or matches, and which variant.
    pub(super) fn variant_path(&mut self, path: &Path, ns: Namespace) -> Result<(Ty, u32)> {
        let (program, site) = (self.program, self.site(path.node));
        let resolved = match path.start {
            Start::Scope | Start::Extern | Start::Library => {
                Some(program.resolve(self.owner.unit, path, ns)?)
            }
            _ => None,
        };
        let (ty, variant) = match resolved.filter(|resolved| resolved.rest == 0).map(|resolved| resolved.res)
        {
            Some(res) => {
                // A variant's generic arguments may stand on the enum or on itself.
                let mut segments = path.segments.iter().rev().take(2);
                let segment = segments.find(|segment| !segment.args.is_empty()).unwrap_or(&path.segments[0]);
                let ty = self.written(|written| written.named(site, &res, segment, true))?;
                (
                    self.solver.normalize(&ty),
                    if let Res::Variant(_, index) = res { Some(index) } else { None },
                )
            }
            None => {
                let ty = self.prefix_type(path)?;
                let variant = match (ty.head, path.segments.last()) {
                    (Head::Adt(def), Some(last)) => program.variant(def, &last.name),
                    _ => None,
                };
                match variant {
                    Some(Res::Variant(_, index)) => (ty, Some(index)),
                    _ => {
                        let ty = self.written(|written| written.path(path, path.segments.len(), true))?;
                        (self.solver.normalize(&ty), None)
                    }
                }
            }
        };
        let ty = self.known(&ty, path.node)?;
        match ty.head {
            Head::Adt(def) if variant.is_some() || !program.adt(def).is_enum => {
                program
                    .predicates(def)?
                    .iter()
                    .for_each(|predicate| self.solver.require(&predicate.subst(&ty.args)));
                Ok((ty, variant.unwrap_or(0)))
            }
            _ => Err(site.puzzle("expected a struct or a variant")),
        }
    }
}
