//! A kernel's entry function, which turns the launch's parameters into Rust's.

use super::parameters::{Parameter, Part, Passed};
use super::place::Place;
use super::{Lowerer, Output, Val};
use crate::failure::{Result, Site};
use crate::program::{Def, Program};
use crate::types::{Head, Ty};
use kernel_ir::interface::{ABSENT, DESCRIPTOR, Param, Repairs};
use kernel_ir::intrinsic::Intrinsic;
use kernel_ir::ir::{Builder, FuncId, Module, Type, Value};

pub struct Lowered {
    pub module: Module,
    /// What each [`kernel_ir::ir::Location::origin`] stands for.
    pub origins: Vec<Site>,
}

type Incoming = std::vec::IntoIter<Value>;

/// Lowers the kernel `def` at the generic arguments `args`.
pub fn kernel(
    program: &Program,
    def: Def,
    args: &[Ty],
    parameters: &[Parameter],
    fast_math: bool,
) -> Result<Lowered> {
    let (typed, site) = (program.typed(def, None)?, program.site(def));
    let parts = parameters.iter().map(|it| program.parts(it, site)).collect::<Result<Vec<_>>>()?;
    let parts: Vec<Part> = parts.into_iter().flatten().collect();
    let build = |evaluates_calls| {
        Output::build(program, Ty::new(Head::Fn(def), args.to_vec()), |output| {
            output.evaluates_calls = evaluates_calls;
            output.module.options.fast_math = fast_math;
            let incoming: Vec<Type> = parts.iter().flat_map(|part| part.param.types()).collect();
            let builder = Builder::new(program.name(def), &incoming, &[]);
            let mut incoming = builder.function().params.clone().into_iter();
            let mut lowerer = Lowerer::new(output, FuncId(0), def, &typed, args, builder);
            let values =
                parameters.iter().map(|it| lowerer.receive(it, &mut incoming)).collect::<Result<Vec<_>>>()?;
            for ((pat, parameter), value) in typed.main.params.iter().zip(parameters).zip(values) {
                lowerer.bind_parameter(pat, parameter.ty.clone(), value)?;
            }
            lowerer.terminated(&typed.main.body)?;
            Ok(lowerer.finish(Vec::new()))
        })
    };
    let mut output = build(false)?;
    if super::recursion::has_recursion(&output.module) {
        output = build(true)?;
    }
    output.check_required_consts()?;
    output.check_addresses()?;
    output.module.loc = output.loc(site, program.name(def));
    for (index, part) in parts.into_iter().enumerate() {
        describe(program, &mut output.module, index, part, site)?;
    }
    Ok(Lowered { module: output.module, origins: output.origins })
}

/// Adds what the host must know of the parameter at `index`.
fn describe(program: &Program, module: &mut Module, index: usize, part: Part, site: Site) -> Result<()> {
    let layout = program.layout(&part.ty, site)?;
    let is_slice = matches!(part.param, Param::Slice { .. });
    // Any other value is taken apart into its scalars.
    if is_slice || layout.scalars.is_none() && part.param != DESCRIPTOR {
        let list = program.repairs(&part.ty, &layout, 0, is_slice);
        module.repairs.extend((!list.is_empty()).then_some(Repairs { param: index, list }));
    }
    module.views.extend(part.rank.map(|rank| (index, rank)));
    module.param_types.push(program.show(&part.ty));
    module.param_names.push(part.name);
    module.params.push(part.param);
    Ok(())
}

impl Lowerer<'_, '_, '_> {
    /// Takes the values of the parameter's parts from `incoming`.
    fn receive(&mut self, Parameter { ty, passed, .. }: &Parameter, incoming: &mut Incoming) -> Result<Val> {
        let layout = self.layout(ty)?;
        let mut take = |count: usize| incoming.by_ref().take(count).collect::<Vec<Value>>();
        Ok(match passed {
            Passed::Value if layout.size == 0 => self.undefined(&layout),
            Passed::Value if matches!(ty.head, Head::Scalar(_)) => Val::Scalars(take(1)),
            Passed::Value if layout.scalars.is_none() => Val::ReadOnly(take(1)[0]),
            Passed::Value => self.load(take(1)[0], &layout),
            Passed::Slice { optional: false, .. } => Val::Scalars(take(2)),
            Passed::Slice { optional: true, .. } => {
                let (slice, absent) = (take(2), self.usize(ABSENT));
                Val::Scalars(vec![
                    self.op(Intrinsic::Ne, &[slice[1], absent], Type::Bool),
                    slice[0],
                    slice[1],
                ])
            }
            Passed::Reference(target) => {
                let value = self.receive(target, incoming)?;
                self.borrow(&Place::holding(target.ty.clone(), value))?
            }
            Passed::Fields(fields) => {
                let receive = |(index, field)| Ok((index, self.receive(field, incoming)?));
                let values = (0..).zip(fields).map(receive).collect::<Result<_>>()?;
                self.assemble(&layout, 0, values)
            }
            &Passed::View { rank, .. } => {
                let (data, start) = (Val::Scalars(take(2)), Val::one(self.usize(0)));
                let per_axis = &layout.variants[0][2].layout;
                let [shape, strides] = [(); 2]
                    .map(|()| self.array(take(rank as usize).into_iter().map(Val::one).collect(), per_axis));
                self.assemble(&layout, 0, (0..).zip([data, start, shape, strides]).collect())
            }
            Passed::TensorMap(_) => {
                let mut values = take(6);
                values[0] = self.op(Intrinsic::ParamAddress, &values[..1], Type::U64);
                Val::one(self.spill(&Val::Scalars(values), &*self.layout(&ty.args[0])?))
            }
        })
    }
}
