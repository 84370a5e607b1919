//! Lowers each instance that a `#[kernel]` asks for: those of its lists, or the one that a type alias names.

use super::options::Options;
use super::{Claims, Function, Request, bounds, crossing, inspect, instance_items, twins};
use crate::failure::{Failure, Result};
use crate::infer::tree::{Kind, Stmt};
use crate::lower::{self, Declared, Lowered, Memory};
use crate::program::{Def, Program, USERS};
use crate::resolve::Res;
use crate::syntax::ast::{ItemKind, Namespace, ScopeId, Target, Type};
use crate::types::Ty;
use quote::quote;

/// What an alias's [`instance_items`] call the kernel that it names.
pub const OPEN_KERNEL: &str = "__open_kernel";

/// A kernel's function, in a block with the items that hold its options.
#[derive(Clone, Copy)]
struct Kernel<'k> {
    def: Def,
    block: ScopeId,
    function: &'k Function,
}

/// `scope` is the block that has the tokens of the request.
pub fn lower_all(
    program: &mut Program,
    scope: ScopeId,
    request: &Request,
    claims: &mut Claims,
) -> std::result::Result<Vec<Lowered>, Vec<Failure>> {
    let own = item(program, scope, &request.name).expect("the attribute declared it");
    let opened;
    let kernel = match &request.function {
        Some(function) => Kernel { def: own, block: scope, function },
        None => {
            let (def, block, function) = open(program, own, scope).map_err(|failure| vec![failure])?;
            opened = Function { instances: vec![request.name.clone()], ..function };
            Kernel { def, block, function: &opened }
        }
    };
    program.check_body(kernel.def)?;
    let lower = |index| lower_one(program, &kernel, index, scope, claims);
    (0..kernel.function.instances.len()).map(lower).collect::<Result<_>>().map_err(|failure| vec![failure])
}

fn item(program: &Program, scope: ScopeId, name: &str) -> Option<Def> {
    match program.unit(USERS).scopes[scope].names.borrow().get(name)?.first()?.target {
        Target::Item(_, item) => Some(Def { unit: USERS, item }),
        _ => None,
    }
}

/// Declares the kernel that `alias` names once more, as a function, and lets `scope` name that.
fn open(program: &Program, alias: Def, scope: ScopeId) -> Result<(Def, ScopeId, Function)> {
    program.check(alias)?;
    let named = match &program.item(alias).kind {
        ItemKind::Alias { ty: Some(Type::Path(path)), .. } => {
            Some(program.resolve(USERS, path, Namespace::Type)?.res)
        }
        _ => None,
    };
    let found = || {
        let Some(Res::Item(def @ Def { unit: USERS, .. })) = named else { return None };
        let (options, tokens) = program.reading().kernel_source(def.item)?;
        let sig = syn::parse2::<syn::ItemFn>(tokens.clone()).ok()?.sig;
        let options = Options::parse(options, &sig.generics).ok().filter(|options| options.open)?;
        let sizes = options.generic_items(&sig);
        let block = program.reading().declare_beside(def.item, quote!(#tokens #sizes));
        Some((item(program, block, program.name(def))?, block, Function::new(&sig, &options)))
    };
    let (def, block, function) = found().ok_or_else(|| {
        let help = "name a generic function that has `#[kernel(open)]`, with an argument for each parameter";
        program.site(alias).refuse("this alias is no instance of an open kernel", help)
    })?;
    let declared = program.unit(USERS).scopes[block].names.borrow()[program.name(def)].clone();
    let visible = declared.into_iter().map(|name| crate::syntax::ast::Name { visibility: None, ..name });
    program.unit(USERS).scopes[scope].names.borrow_mut().insert(OPEN_KERNEL.into(), visible.collect());
    Ok((def, block, function))
}

fn lower_one(
    program: &mut Program,
    kernel: &Kernel,
    index: usize,
    scope: ScopeId,
    claims: &mut Claims,
) -> Result<Lowered> {
    let (Kernel { def, block, function }, site) = (*kernel, program.site(kernel.def));
    let (naming, sizes) = instance_items(index);
    let args = arguments(program, item(program, scope, &naming).expect("the attribute declared it"))?;
    let parameters = program.parameters(def, &args, &present(program, def, function))?;
    let from_host = program.laid_out_by_rustc(&parameters, site)?;

    // Consts and captures depend on layouts too, so such an instance shares nothing that has been lowered.
    let usual = (!from_host.is_empty())
        .then(|| std::mem::replace(&mut program.lowered, Memory::laying_out_as_rustc(from_host.clone())));
    let lowered =
        lower::kernel(program, def, &args, &parameters, function.fast_math).and_then(|mut lowered| {
            if block == scope {
                claims.layouts.push(crossing::confirmable(program, &parameters, scope, site)?);
            }
            if !from_host.is_empty() {
                claims.twins.push(twins::write(program, from_host.iter(), site)?);
            }
            let module = &mut lowered.module;
            module.name.clone_from(&function.instances[index]);
            module.options.fma = function.fma;
            module.options.min_sm = function.min_sm.map(|sm| (sm, module.loc));
            module.options.source_root = inspect::source_root();
            bounds::evaluate(
                program,
                sizes.map(|name| item(program, block, &name)),
                &args,
                &mut module.options,
            )?;
            Ok(lowered)
        });
    if let Some(usual) = usual {
        program.lowered = usual;
    }
    lowered
}

/// The parameters that no `cfg` removes.
fn present<'f>(program: &Program, kernel: Def, function: &'f Function) -> Vec<&'f Declared> {
    let krate = program.krate(kernel).expect("a kernel is a user's");
    let holds = |predicate: &String| program.reading().cfg_holds(krate, predicate) != Ok(false);
    function.params.iter().filter(|(cfgs, _)| cfgs.iter().all(holds)).map(|(_, declared)| declared).collect()
}

/// The generic arguments in a function whose one statement names the kernel.
fn arguments(program: &Program, naming: Def) -> Result<Vec<Ty>> {
    let (typed, site) = (program.typed(naming, None)?, program.site(naming));
    match &typed.main.body.kind {
        Kind::Block(_, stmts, _) => match stmts.first() {
            Some(Stmt::Expr(named)) => Ok(program.normal(&typed.resolve(&named.ty), site)?.args.clone()),
            _ => Err(site.puzzle("an instance has a type that only the host has")),
        },
        _ => unreachable!("a body is a block"),
    }
}
