//! Drives a kernel through the front end, and hands its instances to the back end.

mod back_end;
mod bounds;
pub mod crossing;
pub mod inspect;
mod instance;
pub mod options;
mod problem;
pub mod signature;
mod threads;
pub mod twins;

pub use back_end::{Batch, Compiled};
pub use instance::OPEN_KERNEL;
pub use problem::{Level, Problem};
#[cfg(test)]
pub use threads::with_program;

use crate::crates::OWN;
use crate::crates::host::{self, Host};
use crate::program::Program;
use crate::read::{Location, Sent, Source};
use crate::resolve::Guard;
use crate::syntax::ast::ScopeId;
use crate::syntax::convert;
use crate::syntax::expand::Position;
use crossing::Crossing;
use options::Options;
use std::rc::Rc;
use twins::Twins;

/// What `#[kernel]` asked for.
pub struct Request {
    pub name: String,
    /// The line of its attribute.
    pub line: u32,
    /// `None` for a type alias, which is an instance of the open kernel that it names.
    pub function: Option<Function>,
}

/// What the tokens of a kernel say.
pub struct Function {
    /// Each after the predicates of its `cfg`s.
    params: Vec<(Vec<String>, crate::lower::Declared)>,
    /// The name of each instance.
    instances: Vec<String>,
    fma: bool,
    fast_math: bool,
    min_sm: Option<u32>,
}

impl Function {
    pub fn new(sig: &syn::Signature, options: &Options) -> Function {
        let name = convert::name(&sig.ident);
        let instance = |args: &Vec<proc_macro2::TokenStream>| {
            let texts = args.iter().map(|arg| arg.to_string().trim_matches(['{', ' ', '}']).to_owned());
            if args.is_empty() {
                name.clone()
            } else {
                format!("{name}::<{}>", Vec::from_iter(texts).join(", "))
            }
        };
        Function {
            params: signature::declared(sig),
            instances: options.instances.iter().map(instance).collect(),
            fma: options.fma,
            fast_math: options.fast_math,
            min_sm: options.min_sm,
        }
    }
}

/// What we took to be true where rustc could know better. The expansion has rustc check each.
#[derive(Default)]
pub struct Claims {
    /// The path of the kernel's module, and the place of the macro call that wrote the kernel.
    pub module: Option<String>,
    pub call: Option<Position>,
    pub names: Vec<Guard>,
    /// For each instance, and each of its parameters.
    pub layouts: Vec<Vec<Option<Crossing>>>,
    /// For each instance that has layouts which are up to rustc.
    pub twins: Vec<Twins>,
}

pub struct Started {
    pub claims: Claims,
    pub batch: std::result::Result<Batch, Vec<Problem>>,
}

/// Takes a kernel as far as its IR, and starts the back end on that. `tokens` has the kernel, and then its
/// [`instance_items`].
pub fn start(tokens: proc_macro2::TokenStream, request: &Request) -> Started {
    let in_editor = host::host() == Host::Editor;
    let outcome = if in_editor {
        // The first root that has the kernel is the crate's. One that is not saved yet is in none.
        let guesses = host::guesses().into_iter().chain([host::bare_guess()]);
        let attempts = guesses.map(|guess| {
            let sent = Sent::new(tokens.clone());
            threads::alone(guess, |program| front_end(program, sent, request))
        });
        attempts.into_iter().find(|outcome| !matches!(outcome, Ok(None))).unwrap_or(Ok(None))
    } else {
        let sent = Sent::new(tokens);
        threads::front(|program| front_end(program, sent, request))
    };
    let refused = |problem| Started { claims: Claims::default(), batch: Err(vec![problem]) };
    match outcome {
        Ok(Some(Outcome { claims, instances })) => {
            Started { claims, batch: instances.and_then(|instances| Batch::start(instances, !in_editor)) }
        }
        Ok(None) => refused(Problem::not_found()),
        Err(cause) => refused(Problem::internal(&*cause)),
    }
}

struct Outcome {
    claims: Claims,
    instances: std::result::Result<Vec<back_end::Instance>, Vec<Problem>>,
}

/// Read, resolve, infer and lower. Each stage asks the one before it for what it needs. `None` if the kernel is not
/// in the crate's source.
fn front_end(program: &mut Program, sent: Sent, request: &Request) -> Option<Outcome> {
    let sent = Rc::new(sent);
    let (scope, mut claims) = declare(program, &sent, request)?;
    program.names.kernel.set(Some(scope));
    let instances = match instance::lower_all(program, scope, request, &mut claims) {
        Ok(lowered) => {
            Ok(lowered.into_iter().map(|it| back_end::Instance::new(program, &sent, it)).collect())
        }
        Err(failures) => {
            Err(failures.iter().map(|failure| Problem::of_failure(program, &sent, failure)).collect())
        }
    };
    claims.names = program.names.guards.take();
    if instances.is_err() {
        // A failure that is remembered has the place of the first kernel that met it.
        program.forget();
    }
    Some(Outcome { claims, instances })
}

/// Puts the kernel where it stands in its crate.
fn declare(program: &Program, sent: &Rc<Sent>, request: &Request) -> Option<(ScopeId, Claims)> {
    let (reading, own) = (program.reading(), program.crates.own());
    if reading.crates.len() == 0 {
        let doctest = || host::doctest(request.line).map(|(path, text)| Source::Text(path, text));
        let prelude = || Source::Text("".into(), "use kernel_runtime::prelude::*;".into());
        let source = own.input.clone().map(Source::File).or_else(doctest).unwrap_or_else(prelude);
        reading.add_crate(program.crates.name(OWN), own.edition, source);
    }
    let has_places = own.input.is_some() && !program.crates.is_guess;
    match reading.declare_kernel(sent, &request.name, has_places) {
        Some(Location { scope, module, call }) => {
            Some((scope, Claims { module: Some(module), call, ..Claims::default() }))
        }
        None if own.input.is_none() && program.crates.is_guess => {
            Some((reading.declare_stray(sent), Claims::default()))
        }
        None => None,
    }
}

/// The function that names an instance, and the consts of its launch bounds, which stand beside the kernel.
pub fn instance_items(index: usize) -> (String, [String; 4]) {
    (
        format!("__instance{index}"),
        ["BLOCK", "MAX_THREADS", "MIN_BLOCKS", "CLUSTER"].map(|name| format!("__{name}{index}")),
    )
}
