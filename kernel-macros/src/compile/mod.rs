//! Runs the front end and the back end on gathered units. No token goes to the threads that do.

mod back_end;
mod bounds;
mod facts;
pub mod inspect;
mod problem;
mod threads;

pub use back_end::{Batch, Compiled};
pub use facts::{Claim, Facts, type_id};
pub use problem::{Level, Problem, distinct};

use crate::failure::Result;
use crate::infer::tree::{Kind, Stmt};
use crate::lower;
use crate::program::{Def, OWN, Program};
use crate::resolve::ScopeRef;
use crate::source::Source;
use crate::syntax::ast::{Namespace, Node, Path, Unit};
use crate::types::Ty;
use kernel_ir::ir::Options;

/// The parts of a [`Source`] that can go to another thread.
pub struct Input<'a> {
    pub mentions: &'a [(Namespace, Path)],
    runtime: &'a [(Node, String, String)],
    /// Some syntax was refused, and the names that it declared are missing.
    is_incomplete: bool,
}

/// Runs `work` on a large stack. A panic in it is our bug, and becomes an error.
pub fn run<T: Send>(source: &Source, work: impl FnOnce(&Program, &Input) -> T + Send) -> syn::Result<T> {
    let units: Vec<&Unit> =
        std::iter::once(&source.own.unit).chain(source.gathered.iter().map(|unit| &unit.0)).collect();
    let input = Input {
        mentions: &source.own.mentions,
        runtime: &source.own.runtime,
        is_incomplete: !source.errors.is_empty(),
    };
    threads::front(|| work(&Program::new(units), &input)).map_err(|cause| crate::internal_error(&*cause))
}

/// Runs `work`. If it fails, and an imported `PI` or its kin may be why, tries those at the other width.
pub fn either_float(
    source: &mut Source,
    work: impl Fn(&Program, &Input) -> Outcome + Sync,
) -> syn::Result<Outcome> {
    let first = run(source, &work)?;
    if first.problems.is_empty() || !first.facts.names.iter().any(|fact| is_float(&fact.2)) {
        return Ok(first);
    }
    source.own.unit.doubles ^= true;
    let second = run(source, &work)?;
    if second.problems.is_empty() {
        return Ok(second);
    }
    source.own.unit.doubles ^= true;
    Ok(first)
}

fn is_float(claim: &Claim) -> bool {
    matches!(claim, Claim::BuiltIn(meaning) if meaning.iter().any(|name| name == "consts"))
}

/// What `#[kernel]` asked for.
pub struct Request {
    pub name: String,
    pub params: Vec<String>,
    /// The name of each instance.
    pub instances: Vec<String>,
    pub options: Options,
    pub min_sm: Option<u32>,
}

#[derive(Default)]
pub struct Outcome {
    pub problems: Vec<Problem>,
    /// One for each instance, unless there are problems.
    pub lowered: Vec<lower::Lowered>,
    pub facts: Facts,
}

impl Outcome {
    /// After a kernel has failed at both widths of `PI`, rustc is not asked to confirm either. A device item has no
    /// such excuse, because kernels can use the parts of it that did not fail.
    pub fn without_doubtful_floats(mut self) -> Outcome {
        self.facts.names.retain(|fact| self.problems.is_empty() || !is_float(&fact.2));
        self
    }
}

/// Checks each name and each body of the unit.
pub fn check(program: &Program, input: &Input) -> Outcome {
    let mut problems = problem::in_names(program, input);
    let bodies =
        program.items(OWN).filter(|&def| program.body(def).is_some() && !program.name(def).is_empty());
    let failures: Vec<_> = bodies.flat_map(|def| program.check_body(def)).collect();
    // What inference stumbles on after a bad name is no news.
    let names_are_sound = problems.is_empty();
    let failed = failures.iter().map(|failure| Problem::of_failure(program, failure));
    problems.extend(failed.filter(|problem| names_are_sound || problem.level == Level::Certain));
    let facts = facts::collect(program, input, problems.is_empty());
    problems.retain(|problem| !input.is_incomplete || problem.level == Level::Certain);
    Outcome { problems: problem::distinct(program, problems), lowered: Vec::new(), facts }
}

pub fn kernel(program: &Program, input: &Input, request: &Request) -> Outcome {
    let mut outcome = check(program, input);
    if outcome.problems.is_empty() {
        match (0..request.instances.len()).map(|index| lower_instance(program, request, index)).collect() {
            Ok(lowered) => outcome.lowered = lowered,
            Err(failure) => outcome.problems.push(Problem::of_failure(program, &failure)),
        }
    }
    outcome
}

/// The function that names an instance, and the consts of its launch bounds, which stand beside the kernel.
pub fn instance_items(index: usize) -> (String, [String; 4]) {
    (
        format!("__instance{index}"),
        ["BLOCK", "MAX_THREADS", "MIN_BLOCKS", "CLUSTER"].map(|name| format!("__{name}{index}")),
    )
}

fn own_item(program: &Program, name: &str) -> Option<Def> {
    let names = &program.scope(ScopeRef { unit: OWN, scope: 0 }).names;
    names.iter().find(|entry| entry.name == name).map(|entry| Def { unit: OWN, item: entry.item })
}

fn lower_instance(program: &Program, request: &Request, index: usize) -> Result<lower::Lowered> {
    let (naming, bounds) = instance_items(index);
    let declared = |name: &str| own_item(program, name).expect("the attribute declared it");
    let mut lowered = lower::kernel(
        program,
        declared(&request.name),
        arguments(program, declared(&naming))?,
        &request.params,
        request.options.fast_math,
    )?;
    let module = &mut lowered.module;
    module.options = Options { min_sm: request.min_sm.map(|sm| (sm, module.loc)), ..request.options.clone() };
    module.options.source_root = inspect::source_root();
    bounds::evaluate(program, bounds.map(|name| own_item(program, &name)), &mut module.options)?;
    module.name.clone_from(&request.instances[index]);
    Ok(lowered)
}

/// The generic arguments in a function whose one statement names the kernel.
fn arguments(program: &Program, naming: Def) -> Result<Vec<Ty>> {
    let (typed, site) = (program.typed(naming, None)?, program.site(naming));
    match &typed.main.body.kind {
        Kind::Block(_, stmts, _) => match stmts.first() {
            Some(Stmt::Expr(named)) => Ok(program.normal(&typed.resolve(&named.ty), site)?.args.clone()),
            _ => unreachable!("the attribute wrote the statement"),
        },
        _ => unreachable!("a body is a block"),
    }
}
