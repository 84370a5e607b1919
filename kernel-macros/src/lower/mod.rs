//! Lowers typed bodies to IR, one function for each instance that a kernel reaches.
//!
//! A value without arrays, unions, packed structs or cells is a list of scalars. Any other is the address of a temporary that its user owns.

mod bounds;
mod bytes;
mod call;
mod capture;
mod constant;
mod control;
mod crossing;
mod describe;
mod drop;
mod entry;
mod expr;
mod extension;
mod fault;
mod foreign;
mod host;
mod indirect;
mod layout;
mod moves;
mod operator;
mod parameters;
mod pattern;
mod place;
mod ptx;
mod recursion;
mod required;
mod rustc_layout;
mod scope;
mod statement;
mod statics;
mod tag;
#[cfg(test)]
mod tests;
mod uses;

pub use constant::Constant;
pub use entry::{Lowered, kernel};
pub use layout::{Field, Layout, length};
pub use parameters::{Declared, Parameter, Passed};

use crate::failure::{Result, Site};
use crate::infer::Typed;
use crate::infer::tree::{Expr, Pat};
use crate::program::{Def, LIBRARY, Memo, Program};
use crate::syntax::ast::{LabelId, LocalId};
use crate::syntax::expand::Position;
use crate::types::{Head, Ty};
use control::Join;
use kernel_ir::ir::{self, Builder, FuncId, Label, Loc, Location, Module, Op, Type, Value};
use place::Place;
use rustc_hash::{FxHashMap, FxHashSet};
use scope::{Scope, Scopes};
use std::cell::RefCell;
use std::rc::Rc;

/// How long a chain of calls to different instances may be.
const MAX_CALL_DEPTH: u32 = 1024;
/// How many instances of functions one kernel may use.
const MAX_INSTANCES: usize = 20_000;
/// How many parts the generic arguments of one may have.
const MAX_INSTANCE_SIZE: u32 = 20_000;

#[derive(Default)]
pub struct Memory {
    layouts: Memo<Ty, Rc<Layout>>,
    captures: Memo<Ty, Rc<[capture::Capture]>>,
    constants: Memo<Ty, Rc<Constant>>,
    const_blocks: Memo<(Ty, u32), Rc<Constant>>,
    /// The types whose `TypeId` was asked for. That is the index.
    type_ids: RefCell<Vec<Ty>>,
    /// The types that are laid out as rustc does it, because they come from the host. For others, registers come first.
    as_rustc: FxHashSet<Ty>,
}

impl Memory {
    pub fn laying_out_as_rustc(types: FxHashSet<Ty>) -> Memory {
        Memory { as_rustc: types, ..Memory::default() }
    }
}

#[derive(Clone)]
enum Val {
    Scalars(Vec<Value>),
    /// A temporary, which whoever gets it may change.
    Owned(Value),
    /// Memory that nothing writes.
    ReadOnly(Value),
}

impl Val {
    fn unit() -> Val {
        Val::Scalars(Vec::new())
    }

    fn one(value: Value) -> Val {
        Val::Scalars(vec![value])
    }

    /// What an instruction takes for it.
    fn values(&self) -> &[Value] {
        match self {
            Val::Scalars(values) => values,
            Val::Owned(address) | Val::ReadOnly(address) => std::slice::from_ref(address),
        }
    }
}

/// A module in the making.
struct Output<'p, 'a> {
    program: &'p Program<'a>,
    module: Module,
    /// What each [`Location::origin`] stands for.
    origins: Vec<Site>,
    locs: FxHashMap<Site, Loc>,
    ids: FxHashMap<Ty, FuncId>,
    /// One for each function of the module.
    requests: Vec<Request>,
    indirect: indirect::Indirect,
    statics: statics::Statics,
    /// See [`recursion`].
    evaluates_calls: bool,
}

/// A function, const or closure type, and the first call that asked for it.
struct Request {
    instance: Ty,
    caller: Option<(FuncId, Site)>,
    depth: u32,
}

impl<'p, 'a> Output<'p, 'a> {
    /// Lowers `root` with `lower_root`, and then all that it calls.
    fn build(
        program: &'p Program<'a>,
        root: Ty,
        lower_root: impl FnOnce(&mut Self) -> Result<ir::Function>,
    ) -> Result<Self> {
        let mut output = Output {
            program,
            module: Module::default(),
            origins: Vec::new(),
            locs: FxHashMap::default(),
            ids: FxHashMap::default(),
            requests: vec![Request { instance: root, caller: None, depth: 0 }],
            indirect: indirect::Indirect::default(),
            statics: statics::Statics::default(),
            evaluates_calls: false,
        };
        let first = lower_root(&mut output)?;
        output.module.functions.push(first);
        while let Some(id) = output.next_to_lower() {
            let function = output.function(id).map_err(|mut failure| {
                let caller = |id: FuncId| output.requests[id.index()].caller;
                failure
                    .callers
                    .extend(std::iter::successors(caller(id), |call| caller(call.0)).map(|call| call.1));
                failure
            })?;
            match output.module.functions.get_mut(id.index()) {
                Some(outdated) => *outdated = function,
                None => output.module.functions.push(function),
            }
        }
        Ok(output)
    }

    fn next_to_lower(&mut self) -> Option<FuncId> {
        let done = self.module.functions.len();
        if done < self.requests.len() { Some(FuncId(done as u32)) } else { self.outdated() }
    }

    fn request(&mut self, instance: Ty, caller: FuncId, site: Site) -> Result<FuncId> {
        if let Some(&id) = self.ids.get(&instance) {
            return Ok(id);
        }
        let (id, depth) = (FuncId(self.requests.len() as u32), self.requests[caller.index()].depth + 1);
        if depth > MAX_CALL_DEPTH || instance.size > MAX_INSTANCE_SIZE || id.index() > MAX_INSTANCES {
            let message = format!(
                "this needs more than {MAX_INSTANCES} instances of functions, calls {MAX_CALL_DEPTH} deep, or a \
                 type of {MAX_INSTANCE_SIZE} parts"
            );
            return Err(
                site.refuse(message, "a kernel cannot recurse, not even at a larger type: use a loop")
            );
        }
        self.ids.insert(instance.clone(), id);
        self.requests.push(Request { instance, caller: Some((caller, site)), depth });
        Ok(id)
    }

    fn function(&mut self, id: FuncId) -> Result<ir::Function> {
        let (program, instance) = (self.program, self.requests[id.index()].instance.clone());
        let (def, closure, args) = match instance.head {
            Head::Closure(def, index) => (def, Some(index), &instance.args[2..]),
            Head::Fn(def) => (def, None, &instance.args[..]),
            _ => unreachable!("only functions, consts and closures are requested"),
        };
        let site = program.site(def);
        let typed = match program.typed(def, None) {
            Ok(typed) => typed,
            Err(failure) => return self.stand_in(def, args, failure),
        };
        if def.unit == LIBRARY && closure.is_none() {
            program.check_bounds(def, args, site)?;
        }
        let source = closure.map_or(&typed.main, |index| &typed.closures[index as usize].function);
        let declared = match (closure, program.function(def)) {
            (Some(_), _) => instance.args[0].args.clone(),
            (None, Some(_)) => program.signature(def)?.params.iter().map(|ty| ty.subst(args)).collect(),
            (None, None) => Vec::new(),
        };
        let params = declared.iter().map(|ty| program.normal(ty, site)).collect::<Result<Vec<Ty>>>()?;
        let layouts = params.iter().map(|ty| program.layout(ty, site)).collect::<Result<Vec<_>>>()?;
        let result =
            program.layout(&program.normal(&typed.resolve(&source.body.ty).subst(args), site)?, site)?;

        // A closure's captures come first, and the place for a result in memory last.
        let mut types: Vec<Type> = closure.map(|_| Type::Ptr).into_iter().collect();
        types.extend(layouts.iter().flat_map(|layout| layout.passed_as()));
        types.extend(result.scalars.is_none().then_some(Type::Ptr));
        let builder = Builder::new(program.name(def), &types, &result.scalar_types());
        let mut incoming = builder.function().params.clone().into_iter();
        let mut lowerer = Lowerer::new(self, id, def, &typed, args, builder);
        lowerer.scopes.in_const = closure.is_none() && program.function(def).is_none();
        if closure.is_some() {
            lowerer.open_captures(&instance, incoming.next().expect("the first parameter"))?;
        }
        let next = |layout: &Rc<Layout>| match &layout.scalars {
            Some(scalars) => Val::Scalars(incoming.by_ref().take(scalars.len()).collect()),
            None => Val::Owned(incoming.next().expect("one for each parameter")),
        };
        let values: Vec<Val> = layouts.iter().map(next).collect();
        let value = lowerer.body(
            &source.params,
            &source.body,
            params.into_iter().zip(values),
            result,
            incoming.next(),
        )?;
        let function = lowerer.finish(if let Val::Scalars(values) = value { values } else { Vec::new() });
        let out_of_line = closure.is_none() && program.function(def).is_some_and(|it| it.out_of_line);
        Ok(ir::Function { out_of_line, ..function })
    }

    fn loc(&mut self, site: Site, function: &str) -> Loc {
        if site.unit == LIBRARY {
            return Loc::CALLER;
        }
        *self.locs.entry(site).or_insert_with(|| {
            let Position { file, line, column } = self.program.place(site);
            let locations = &mut self.module.locations;
            let (file, function) = (locations.intern(&file), locations.intern(function));
            self.origins.push(site);
            locations.add(Location {
                file,
                function,
                line,
                column,
                origin: self.origins.len() as u32 - 1,
                caller: None,
            })
        })
    }
}

/// Lowers one instance.
struct Lowerer<'l, 'p, 'a> {
    output: &'l mut Output<'p, 'a>,
    program: &'p Program<'a>,
    id: FuncId,
    def: Def,
    typed: &'l Typed<'a>,
    args: &'l [Ty],
    builder: Builder,
    /// The expression being lowered.
    site: Site,
    /// The site that the builder's location stands for.
    located: Option<Site>,
    locals: Vec<Option<Place>>,
    /// The locals whose memory is set aside, for a pattern that binds them inside a region to store to.
    declared: Vec<LocalId>,
    /// Whether a pattern's locals stand for the matched places themselves.
    binds_in_place: bool,
    /// In a closure: each captured local, the fields that lead to what was captured, and that.
    captured: Vec<(LocalId, Vec<u32>, Place)>,
    /// Where `break` and `continue` go.
    breakable: Vec<(LabelId, Join, Option<Label>)>,
    /// Where `return` goes. A kernel has no such place: its threads end, and so hold up no barrier.
    exit: Option<Join>,
    scopes: Scopes,
}

impl<'l, 'p, 'a> Lowerer<'l, 'p, 'a> {
    fn new(
        output: &'l mut Output<'p, 'a>,
        id: FuncId,
        def: Def,
        typed: &'l Typed<'a>,
        args: &'l [Ty],
        builder: Builder,
    ) -> Self {
        let program = output.program;
        Lowerer {
            output,
            program,
            id,
            def,
            typed,
            args,
            builder,
            site: program.site(def),
            located: None,
            locals: vec![None; typed.mutable.len()],
            declared: Vec::new(),
            binds_in_place: false,
            captured: Vec::new(),
            breakable: Vec::new(),
            exit: None,
            scopes: Scopes { open: vec![Scope::Temporaries], ..Scopes::default() },
        }
    }

    /// Binds the parameters and runs the body. A result in memory goes to `destination`, if there is one.
    fn body(
        &mut self,
        patterns: &[Pat<'a>],
        body: &Expr<'a>,
        params: impl Iterator<Item = (Ty, Val)>,
        result: Rc<Layout>,
        destination: Option<Value>,
    ) -> Result<Val> {
        for (pat, (ty, value)) in patterns.iter().zip(params) {
            self.bind_parameter(pat, ty, value)?;
        }
        let exit = self.begin_join_at(result, destination);
        self.exit = Some(exit.clone());
        let value = self.terminated(body)?;
        self.jump(&exit, &value)?;
        let value = self.end_join(&exit);
        self.drop_scopes(0)?;
        Ok(value)
    }

    fn finish(mut self, results: Vec<Value>) -> ir::Function {
        self.b().effect(Op::Return, results);
        self.builder.finish()
    }

    /// The builder, at the place of the expression being lowered.
    fn b(&mut self) -> &mut Builder {
        if self.site.unit != LIBRARY && self.located != Some(self.site) {
            self.located = Some(self.site);
            self.builder.loc = self.output.loc(self.site, self.program.name(self.def));
        }
        &mut self.builder
    }

    /// A type of the body, as it is in this instance.
    fn ty(&self, ty: &Ty) -> Result<Ty> {
        self.program.normal(&self.typed.resolve(ty).subst(self.args), self.site)
    }

    fn layout(&self, ty: &Ty) -> Result<Rc<Layout>> {
        self.program.layout(ty, self.site)
    }
}

/// The index of `entry` in `list`, which gets it if it is new.
fn position_or_push<T: PartialEq>(list: &mut Vec<T>, entry: T) -> u32 {
    list.iter().position(|known| *known == entry).unwrap_or_else(|| {
        list.push(entry);
        list.len() - 1
    }) as u32
}
